//! A view of metadata.

use super::{Class, DebugLocation, LocationHints, Value, at, bytes_at, dwarf, for_each_operand, op, view};
use crate::Module;

/// The kinds of attachment that LLVM 3.7 numbers ahead of a module's own, in that order.
pub static FIXED_KINDS: [&str; 14] = [
    "dbg",
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "llvm.mem.parallel_loop_access",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
];

view! {
    /// Any metadata. `null`, and an element past the last, do not exist.
    Metadata
}

impl<'m> Metadata<'m> {
    #[inline]
    pub fn is_null(self) -> bool {
        !self.exists()
    }

    #[inline]
    pub fn is_tuple(self) -> bool {
        self.op() == op::MetadataTuple
    }

    /// Whether it is a tuple or a debug-info node.
    #[inline]
    pub fn is_node(self) -> bool {
        self.is_tuple() || Class::of(self.op()) == Class::DebugNode
    }

    pub fn is_distinct(self) -> bool {
        self.is_node() && self.word(at::MetadataTuple::distinct) != 0
    }

    /// The bytes of a string.
    #[inline]
    pub fn bytes(self) -> Option<&'m [u8]> {
        (self.op() == op::MetadataString).then(|| bytes_at(self.0, at::MetadataString::text).0)
    }

    /// A string, if it is UTF-8.
    pub fn text(self) -> Option<&'m str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// The name of named metadata or of a kind, or nothing.
    pub fn name(self) -> &'m [u8] {
        if matches!(self.op(), op::NamedMetadata | op::MetadataKind) { bytes_at(self.0, 0).0 } else { &[] }
    }

    /// The value that it wraps.
    #[inline]
    pub fn value(self) -> Option<Value<'m>> {
        (self.op() == op::MetadataValue).then(|| Value(self.arg(at::MetadataValue::value)))
    }

    /// The integer constant that it wraps, zero-extended.
    #[inline]
    pub fn int(self) -> Option<u64> {
        self.value()?.int()
    }

    /// The fields of a `DILocation`.
    pub fn as_location(self) -> Option<DebugLocation> {
        (self.op() == op::DILocation).then(|| DebugLocation {
            line: self.word(at::DILocation::line),
            column: self.word(at::DILocation::column),
            scope: self.id(at::DILocation::scope),
            inlined_at: self.id(at::DILocation::inlinedAt),
        })
    }

    /// The other fields of a `DILocation`.
    pub fn location_hints(self) -> LocationHints {
        LocationHints {
            is_implicit: self.word(at::DILocation::isImplicitCode) != 0,
            atom_group: self.wide(at::DILocation::atomGroup),
            atom_rank: self.word(at::DILocation::atomRank),
        }
    }

    /// Whether a `DISubprogram` of any version is a definition.
    pub fn is_definition(self) -> bool {
        self.word(at::DISubprogram::isDefinition) != 0
            || self.word(at::DISubprogram::spFlags) & dwarf::SUBPROGRAM_DEFINITION != 0
    }

    /// How many elements a `DISubrange` of any version has, if that is a known number.
    pub fn subrange_count(self) -> Option<u64> {
        let count = match super::Version::of(self.module()).is_current() || self.id(at::DISubrange::count_).is_some() {
            true => Self(self.arg(at::DISubrange::count_)).value()?.signed_int()?,
            false => self.wide(at::DISubrange::count) as i64,
        };
        count.try_into().ok()
    }

    /// The operand at which the elements start.
    #[inline]
    fn first_element(self) -> usize {
        match self.op() {
            op::MetadataTuple => at::MetadataTuple::elements,
            op::NamedMetadata => bytes_at(self.0, at::NamedMetadata::name).1,
            _ => self.operand_count(),
        }
    }

    /// The elements of a tuple or of named metadata; none for anything else.
    #[inline]
    pub fn elements(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<'m> {
        self.0.ids_from(self.first_element()).map(move |id| Self(self.module().def(id)))
    }

    #[inline]
    pub fn element(self, index: usize) -> Self {
        Self(self.arg(self.first_element().saturating_add(index)))
    }

    /// Where a debug-info node has the field of that name, such as `line`, whatever its opcode.
    pub fn position_of(self, name: &str) -> Option<usize> {
        let mut found = None;
        for_each_operand(self.0, |index, field| found = found.or((field.name == name).then_some(index)));
        found
    }

    /// The metadata in a debug-info node's field, such as `file`.
    pub fn field(self, name: &str) -> Self {
        Self(self.arg(self.position_of(name).unwrap_or(usize::MAX)))
    }
}

/// The named metadata of that name, such as `dx.entryPoints`.
pub fn named_metadata<'m>(module: &'m Module, name: &str) -> Option<Metadata<'m>> {
    let head = module.insts().take_while(|inst| inst.op() != op::Function);
    head.filter(|inst| inst.op() == op::NamedMetadata).map(Metadata).find(|named| named.name() == name.as_bytes())
}
