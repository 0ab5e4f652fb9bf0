//! What an LLVM module keeps outside its instructions, keyed by result id.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::bitcode::Encoding;
use crate::{Id, Module};

/// An instruction's `!dbg`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DebugLocation {
    pub line: u32,
    pub column: u32,
    pub scope: Id,
    /// A `DILocation`, or none.
    pub inlined_at: Id,
}

/// Metadata on an instruction or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// A `MetadataKind`.
    pub kind: Id,
    pub node: Id,
}

/// The ids of an LLVM module are dense, since they all come from [`Module::fresh_id`], so vectors serve.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// How the bitcode that it was read from was laid out.
    pub encoding: Option<Encoding>,
    /// The start and the length of each name in `text`.
    names: Vec<(u32, u32)>,
    text: Vec<u8>,
    locations: Vec<DebugLocation>,
    attachments: FxHashMap<Id, Vec<Attachment>>,
}

fn grown_entry<T: Clone + Default>(table: &mut Vec<T>, id: Id) -> &mut T {
    let index = id.0 as usize;
    if index >= table.len() {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

impl Tables {
    /// The tables of a module, which are empty for SPIR-V.
    #[inline]
    pub fn of(module: &Module) -> &Self {
        static EMPTY: std::sync::LazyLock<Tables> = std::sync::LazyLock::new(Tables::default);
        module.llvm().unwrap_or_else(|| &EMPTY)
    }

    /// The name of a value, a block or a struct, without `%` or `@`. Empty if it has none.
    #[inline]
    pub fn name(&self, id: Id) -> &[u8] {
        let (start, length) = self.names.get(id.0 as usize).copied().unwrap_or_default();
        &self.text[start as usize..][..length as usize]
    }

    /// An empty name removes it.
    pub fn set_name(&mut self, id: Id, name: &[u8]) {
        *grown_entry(&mut self.names, id) = (self.text.len() as u32, name.len() as u32);
        self.text.extend_from_slice(name);
    }

    #[inline]
    pub fn location(&self, id: Id) -> Option<DebugLocation> {
        self.locations.get(id.0 as usize).copied().filter(|location| location.scope.is_some())
    }

    /// A location without a scope removes it.
    pub fn set_location(&mut self, id: Id, location: DebugLocation) {
        *grown_entry(&mut self.locations, id) = location;
    }

    /// False only if no instruction has a location.
    pub fn has_locations(&self) -> bool {
        !self.locations.is_empty()
    }

    pub fn clear_locations(&mut self) {
        self.locations.clear();
    }

    /// Everything attached to an instruction but its location, or to a function.
    #[inline]
    pub fn attachments(&self, id: Id) -> &[Attachment] {
        self.attachments.get(&id).map_or(&[], Vec::as_slice)
    }

    pub(super) fn hash_contents(&self, hasher: &mut impl Hasher) {
        // Naming only ever appends to the text, and taking a name away shows in the lengths.
        hasher.write_usize(self.text.len());
        hasher.write_u64(self.names.iter().map(|name| u64::from(name.1)).sum());
        self.locations.hash(hasher);
        self.attachments.iter().for_each(|attachments| attachments.hash(hasher));
    }

    pub fn attachments_mut(&mut self, id: Id) -> &mut Vec<Attachment> {
        self.attachments.entry(id).or_default()
    }
}
