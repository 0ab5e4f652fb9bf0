//! What a row of the [table](super::table) can say.

use spvdx_model::Op;
use spvdx_model::spirv::Scope;

use crate::hub::Operation;

/// A built-in function that is one SPIR-V instruction.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Each `*` is the name that the next [`Slot::Named`] chooses, and `#` the number of lanes of the generic type.
    pub name: &'static str,
    pub operation: Operation,
    pub(super) generic: Generic,
    pub(super) slots: &'static [Slot],
    pub(super) gives: Gives,
    pub(super) usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Both,
    /// Another row is the one to write.
    Read,
    /// Another row is the one to read.
    Written,
    /// Written only for OpenCL C 1.2.
    Legacy,
}

/// The types that a function is overloaded for. The generic type is that of the first [`Kind::Generic`] argument, or
/// else that of the result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Generic {
    pub number: Number,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    Float,
    Signed,
    Unsigned,
    /// Of either sign.
    Integer,
    Any,
    /// The function has no generic type.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Any,
    Scalar,
    Vector,
    /// A scalar of 32 bits.
    Word,
}

/// An operand of the instruction. A number is the position of one of the function's arguments.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    Argument(usize, Kind),
    Constant(u32),
    Literal(u32),
    /// A constant that is part of the function's name.
    Named(Names),
    NamedLiteral(Names),
    /// A vector of that many `size_t` arguments, after the first argument.
    Coordinates(usize),
    /// A `size_t` that is 1.
    UnitStride,
    /// A `memory_scope`, and what it is if the call leaves it out.
    Scope(usize, Scope),
    /// A scope that the function implies. It serves for a narrower one too.
    AtMost(Scope),
    /// The semantics of an atomic operation, from a `memory_order`.
    Order(usize),
    Relaxed,
    /// The semantics of a barrier or a fence, from the `cl_mem_fence_flags` that are the first argument.
    Fence(FenceOrder),
}

pub(super) type Names = &'static [(&'static str, u32)];

#[derive(Clone, Copy, Debug)]
pub(super) enum FenceOrder {
    Barrier,
    Fixed(u32),
    Argument(usize),
}

/// The type of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Generic,
    /// The generic type, or one scalar for all its lanes.
    Splat,
    /// The generic type, which the instruction takes negated.
    Negated,
    /// An `int` for each lane of the generic type, or one for all.
    Ints,
    /// An unsigned integer with the width of the generic type's scalars for each lane of the result.
    Bits,
    Int,
    Uint,
    Size,
    /// An `int` where SPIR-V has a `bool`.
    Predicate,
    /// Signed integers, whose top bits SPIR-V has as `bool`s.
    TopBits,
    /// A `uint4`.
    Ballot,
    /// A `char4` or a `uchar4`, by whether it is signed.
    Bytes(bool),
    Pointer,
    ConstPointer,
    VolatilePointer,
    AtomicPointer,
    /// Of that SPIR-V type.
    Opaque(Op),
    /// With that access qualifier.
    Pipe(u32),
}

/// The type of the function's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gives {
    Nothing,
    Generic,
    /// The scalar of the generic type.
    Scalar,
    /// An `int` or a `uint`, where SPIR-V allows any width.
    Int,
    /// 1 in an `int`, or all ones in a lane, where SPIR-V has true.
    Truth,
    /// What the instruction gives.
    Other,
}

impl Slot {
    /// The arguments that it stands for: how many there are up to its last, and whether a call may leave that out.
    pub fn arguments(self) -> (usize, bool) {
        match self {
            Self::Argument(index, _) | Self::Fence(FenceOrder::Argument(index)) => (index + 1, false),
            Self::Scope(index, _) | Self::Order(index) => (index + 1, true),
            Self::Coordinates(count) => (count + 1, false),
            Self::Fence(_) => (1, false),
            _ => (0, false),
        }
    }

    pub fn names(self) -> Option<Names> {
        if let Self::Named(names) | Self::NamedLiteral(names) = self { Some(names) } else { None }
    }
}

/// The numbers of lanes that OpenCL C has.
pub(super) const LANES: Names = &[("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];

impl Row {
    /// The values that a name chooses for the named slots, if it is one of this row's.
    pub(super) fn choices_in(&self, name: &str) -> Option<Vec<u32>> {
        // Most rows are ruled out by their first letter.
        if !self.name.starts_with('*') && self.name.bytes().next() != name.bytes().next() {
            return None;
        }
        choose(self.name, name, self.slots)
    }

    /// The name, given what each named slot has chosen.
    pub(super) fn spelled(&self, choices: &[&str], lanes: u64) -> String {
        let named = choices.iter().fold(self.name.to_owned(), |name, choice| name.replacen('*', choice, 1));
        if named.contains('#') { named.replace('#', &lanes.to_string()) } else { named }
    }

    /// Whether its symbol is mangled: those that only a compiler calls are not.
    pub(super) fn is_mangled(&self) -> bool {
        !self.name.starts_with("__")
    }
}

fn choose(pattern: &str, name: &str, slots: &[Slot]) -> Option<Vec<u32>> {
    let Some(wildcard) = pattern.find(['*', '#']) else {
        // An atomic function without the suffix has the default order and scope.
        return (pattern == name || pattern.strip_suffix("_explicit") == Some(name)).then(Vec::new);
    };
    let (name, rest) = (name.strip_prefix(&pattern[..wildcard])?, &pattern[wildcard + 1..]);
    if pattern[wildcard..].starts_with('#') {
        return LANES.iter().find_map(|(lanes, _)| choose(rest, name.strip_prefix(lanes)?, slots));
    }
    let (position, names) = slots.iter().enumerate().find_map(|(position, slot)| Some((position, slot.names()?)))?;
    names.iter().find_map(|&(choice, value)| {
        let later = choose(rest, name.strip_prefix(choice)?, &slots[position + 1..])?;
        Some([value].into_iter().chain(later).collect())
    })
}
