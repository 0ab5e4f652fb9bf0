//! Which LLVM a module is for.

use std::fmt;

use super::{Tables, op};
use crate::{Module, Op};

/// A major version of LLVM, or [`Version::DXIL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

impl Version {
    /// LLVM 3.7.
    pub const DXIL: Self = Self(3);
    pub const OLDEST_READ: Self = Self(15);
    pub const OLDEST_WRITTEN: Self = Self(17);
    pub const LATEST: Self = Self(22);

    #[inline]
    pub fn of(module: &Module) -> Self {
        Tables::of(module).version
    }

    /// Whether it is later than DXIL's, so that pointers are opaque.
    #[inline]
    pub fn is_current(self) -> bool {
        self > Self::DXIL
    }

    /// Whether it has that opcode. [`Shape`](super::Shape) says the same of debug-info nodes.
    #[inline]
    pub fn has(self, opcode: Op) -> bool {
        match opcode {
            op::TypeBFloat | op::TypeToken | op::TypeTarget | op::Poison | op::FNeg | op::Freeze => self.is_current(),
            op::SourceFileName | op::OperandBundle | op::DIArgList => self.is_current(),
            op::DebugVariable | op::DebugAssign | op::DebugLabel => self.is_current(),
            op::PtrToAddr => self.0 >= 22,
            op::TypeNative | op::Literal | op::Native | op::Resource | op::BufferSize | op::SpecConstant => false,
            op::LoopToken | op::InLoop => false,
            _ => true,
        }
    }

    /// The first version with `number`, where each row has the highest number of a version.
    pub(super) fn first_with(number: u32, highest: &[(u32, u32)]) -> Self {
        Self(highest.iter().find(|row| number <= row.1).map_or(u32::MAX, |row| row.0))
    }
}

impl Default for Version {
    fn default() -> Self {
        Self::DXIL
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_current() { write!(f, "LLVM {}", self.0) } else { f.write_str("LLVM 3.7") }
    }
}
