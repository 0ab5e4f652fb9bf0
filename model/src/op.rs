//! Opcodes of both dialects, and what the shared analyses need to know about them.

use std::fmt;

use crate::{llvm, spirv};

/// An opcode: SPIR-V's own 16-bit number, known or not, or one of [`llvm::op`], which lie above those.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(pub u32);

/// What an instruction is to the structure of a module, in either dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Says something about the whole module: a capability, an entry point, the target triple.
    Setting,
    /// Names, sources and lines. Removing them changes no behaviour.
    Debug,
    /// A decoration, or an LLVM attribute list.
    Annotation,
    /// LLVM metadata.
    Metadata,
    Type,
    Constant,
    /// A SPIR-V variable at any scope, or an LLVM global.
    Variable,
    /// Opens a function. A declaration has no label before its end.
    Function,
    Parameter,
    FunctionEnd,
    /// Opens a block.
    Label,
    /// Its operands are pairs of a value and a block.
    Phi,
    /// Its first operand is the callee.
    Call,
    /// Ends a block. Those of its operands that are labels are the block's successors.
    Terminator,
    /// Any other instruction, and any unknown one.
    Other,
}

impl Role {
    /// Whether it is that of an instruction which a block executes, after its label.
    #[inline]
    pub const fn is_executed(self) -> bool {
        matches!(self, Self::Phi | Self::Call | Self::Terminator | Self::Other)
    }
}

impl Op {
    /// The number of the first LLVM opcode.
    pub const FIRST_LLVM: u32 = 1 << 16;

    #[inline]
    pub const fn is_llvm(self) -> bool {
        self.0 >= Self::FIRST_LLVM
    }

    #[inline]
    pub fn role(self) -> Role {
        self.role_and_row().0
    }

    #[inline]
    pub(crate) fn role_and_row(self) -> (Role, u16) {
        let shape = spirv::shape(self);
        (if self.is_llvm() { llvm::role(self) } else { shape.role }, shape.row)
    }

    /// The name in the dialect's text, if the opcode is known.
    pub fn name(self) -> Option<&'static str> {
        if self.is_llvm() { llvm::name(self) } else { spirv::opcode_info(self).map(|info| info.name) }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "opcode {}", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
