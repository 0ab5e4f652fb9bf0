//! The rows of the generated tables, and look-ups in them.

use std::fmt;

use super::{Capability, ENUMS, EXT_SETS, EXTENSIONS, EnumKind, ExtSet, Extension, Version};
use crate::{InstRef, Op};

/// What an operand's words mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Id,
    ScopeId,
    SemanticsId,
    Integer,
    Float,
    String,
    /// A number as wide as a type: a constant's own, or a switch's selector's.
    TypedNumber,
    ExtInstNumber,
    /// The opcode inside an `OpSpecConstantOp`.
    SpecOpcode,
    Enum(EnumKind),
    // Pairs occur only in the grammar: `decode` reports their halves.
    NumberThenId,
    IdThenInteger,
    IdThenId,
}

impl Kind {
    #[inline]
    pub const fn is_id(self) -> bool {
        matches!(self, Self::Id | Self::ScopeId | Self::SemanticsId)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    One,
    Optional,
    Many,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandSpec {
    pub kind: Kind,
    pub quantity: Quantity,
    /// The specification's name for it.
    pub name: &'static str,
}

/// What a module must declare to use an opcode or an enumerant.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// Any one of these. For a capability, those that it implies.
    pub capabilities: &'static [Capability],
    /// Any one of these, in versions before `since`.
    pub extensions: &'static [Extension],
    /// The first version that has it without an extension.
    pub since: Option<Version>,
    /// The last version that has it, if it was removed.
    pub until: Option<Version>,
}

impl Needs {
    /// Whether it is in every version, and asks for no capability.
    pub const fn is_none(&self) -> bool {
        self.capabilities.is_empty() && matches!((self.since, self.until), (Some(Version::V1_0), None))
    }
}

/// The section of the specification that lists an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Miscellaneous,
    Debug,
    Annotation,
    Extension,
    ModeSetting,
    TypeDeclaration,
    ConstantCreation,
    Memory,
    Function,
    Image,
    Conversion,
    Composite,
    Arithmetic,
    Bit,
    RelationalAndLogical,
    Derivative,
    ControlFlow,
    Atomic,
    Primitive,
    Barrier,
    Group,
    DeviceSideEnqueue,
    Pipe,
    NonUniform,
    Tensor,
    Graph,
    Reserved,
}

#[derive(Debug)]
pub struct OpcodeInfo {
    pub op: Op,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub class: Class,
    pub has_type: bool,
    pub has_result: bool,
    /// Those after the type and the result.
    pub operands: &'static [OperandSpec],
    pub needs: Needs,
}

#[derive(Debug)]
pub struct EnumInfo {
    pub kind: EnumKind,
    pub name: &'static str,
    pub is_mask: bool,
    /// In order of value.
    pub enumerants: &'static [EnumerantInfo],
}

#[derive(Debug)]
pub struct EnumerantInfo {
    pub value: u32,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The operands that follow when this value or bit is present.
    pub parameters: &'static [OperandSpec],
    pub needs: Needs,
}

#[derive(Debug)]
pub struct ExtSetInfo {
    pub set: ExtSet,
    /// The name that `OpExtInstImport` gives. One that ends in a dot is followed by a version.
    pub import: &'static str,
    /// In order of number.
    pub instructions: &'static [ExtInstInfo],
}

#[derive(Debug)]
pub struct ExtInstInfo {
    pub number: u32,
    pub name: &'static str,
    pub operands: &'static [OperandSpec],
    pub needs: Needs,
}

/// Searches rows in order of their number, after trying the one at `guess`.
#[inline]
fn by_number<T>(rows: &[T], guess: usize, number: u32, number_of: impl Fn(&T) -> u32) -> Option<&T> {
    #[inline(never)]
    fn search<T>(rows: &[T], number: u32, number_of: impl Fn(&T) -> u32) -> Option<&T> {
        rows.binary_search_by_key(&number, number_of).ok().map(|index| &rows[index])
    }
    rows.get(guess).filter(|row| number_of(row) == number).or_else(|| search(rows, number, number_of))
}

/// Most operands have a value below this. Those of extensions are far above it.
const SMALL_VALUES: u32 = 64;
const SLOTS_FOR_LARGE_VALUES: u32 = 191;

#[inline]
const fn slot_of(value: u32) -> usize {
    (if value < SMALL_VALUES { value } else { SMALL_VALUES + value % SLOTS_FOR_LARGE_VALUES }) as usize
}

/// For each kind of enumerant, the row of the least value that has each slot.
static GUESSES: [[u16; (SMALL_VALUES + SLOTS_FOR_LARGE_VALUES) as usize]; ENUMS.len()] = {
    let (mut guesses, mut kind) = ([[0; _]; _], 0);
    while kind < ENUMS.len() {
        let mut row = ENUMS[kind].enumerants.len();
        while row > 0 {
            row -= 1;
            guesses[kind][slot_of(ENUMS[kind].enumerants[row].value)] = row as u16;
        }
        kind += 1;
    }
    guesses
};

/// The set bits of a mask, lowest first.
pub fn mask_bits(mask: u32) -> impl Iterator<Item = u32> {
    let nonzero = |rest: u32| (rest != 0).then_some(rest);
    std::iter::successors(nonzero(mask), move |rest| nonzero(rest & (rest - 1))).map(|rest| rest & rest.wrapping_neg())
}

impl EnumKind {
    #[inline]
    pub fn info(self) -> &'static EnumInfo {
        &ENUMS[self as usize]
    }

    /// The enumerant with this value; for a mask, this single bit.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static EnumerantInfo> {
        by_number(self.info().enumerants, GUESSES[self as usize][slot_of(value)].into(), value, |row| row.value)
    }

    /// A value as the text format writes it, with numbers for what has no name.
    pub fn spell(self, value: u32) -> String {
        let name = |value| self.enumerant(value).map_or_else(|| value.to_string(), |row| row.name.to_owned());
        if self.info().is_mask && value != 0 {
            mask_bits(value).map(name).collect::<Vec<_>>().join("|")
        } else {
            name(value)
        }
    }
}

impl Extension {
    pub fn named(name: &str) -> Option<Self> {
        EXTENSIONS.binary_search_by_key(&name, |row| row.0).ok().map(|index| EXTENSIONS[index].1)
    }

    pub fn name(self) -> &'static str {
        EXTENSIONS[self as usize].0
    }

    /// The version of SPIR-V before which `spirv-val` refuses it, if there is one.
    pub fn first_version(self) -> Option<Version> {
        match self {
            Self::SPV_KHR_vulkan_memory_model | Self::SPV_QCOM_cooperative_matrix_conversion => Some(Version::V1_3),
            Self::SPV_EXT_mesh_shader
            | Self::SPV_EXT_shader_invocation_reorder
            | Self::SPV_KHR_opacity_micromap
            | Self::SPV_KHR_workgroup_memory_explicit_layout
            | Self::SPV_NV_cluster_acceleration_structure
            | Self::SPV_NV_linear_swept_spheres
            | Self::SPV_NV_shader_invocation_reorder
            | Self::SPV_QCOM_image_processing
            | Self::SPV_QCOM_image_processing2 => Some(Version::V1_4),
            _ => None,
        }
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Whether the name of an `OpExtInstImport` starts with `prefix`. Compares words, since each `OpExtInst` asks.
#[inline(always)]
fn import_starts_with(import: InstRef<'_>, prefix: &str) -> bool {
    let (whole, rest) = prefix.as_bytes().as_chunks();
    let Some((last, words)) = import.operands().get(..=whole.len()).and_then(<[u32]>::split_last) else { return false };
    // Without an early exit, a known prefix compiles to a few wide comparisons.
    whole.iter().zip(words).fold(0, |differ, (&chunk, &word)| differ | (u32::from_le_bytes(chunk) ^ word)) == 0
        && last.to_le_bytes().starts_with(rest)
}

#[inline(always)]
fn imports(import: InstRef<'_>, name: &str) -> bool {
    let length = name.len();
    let ends_there = || import.word(length / 4).to_le_bytes()[length % 4] == 0;
    import_starts_with(import, name) && (name.ends_with('.') || ends_there())
}

/// Whether an `OpExtInstImport` names a set that a consumer may ignore.
pub fn is_non_semantic(import: InstRef<'_>) -> bool {
    import.op() == super::op::ExtInstImport && import_starts_with(import, "NonSemantic.")
}

impl ExtSet {
    /// The set that an `OpExtInstImport` names, if it has a grammar.
    pub fn imported_by(import: InstRef<'_>) -> Option<Self> {
        if import.op() != super::op::ExtInstImport {
            return None;
        }
        match import.word(0).to_le_bytes() {
            [b'G', ..] if imports(import, const { Self::Glsl.info().import }) => Some(Self::Glsl),
            [b'N', ..] if imports(import, const { Self::ShaderDebugInfo.info().import }) => Some(Self::ShaderDebugInfo),
            [b'O', ..] if imports(import, const { Self::OpenCl.info().import }) => Some(Self::OpenCl),
            [b'O', ..] if imports(import, const { Self::OpenClDebugInfo.info().import }) => Some(Self::OpenClDebugInfo),
            _ => Self::search_for(import),
        }
    }

    #[inline(never)]
    fn search_for(import: InstRef<'_>) -> Option<Self> {
        let may_be = |row: &&ExtSetInfo| row.import.len() / 4 < import.operand_count();
        EXT_SETS.iter().filter(may_be).find(|row| imports(import, row.import)).map(|row| row.set)
    }

    pub const fn info(self) -> &'static ExtSetInfo {
        &EXT_SETS[self as usize]
    }

    pub fn instruction(self, number: u32) -> Option<&'static ExtInstInfo> {
        // Most sets start without gaps.
        by_number(self.info().instructions, number as usize, number, |row| row.number)
    }
}
