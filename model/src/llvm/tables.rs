//! What an LLVM module keeps outside its instructions, keyed by result id.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::bitcode::Encoding;
use super::{Version, scope};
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

/// What versions after LLVM 3.7 add to a location, for coverage tools and for stepping in a debugger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LocationHints {
    pub is_implicit: bool,
    pub atom_group: u64,
    pub atom_rank: u32,
}

/// Metadata on an instruction, a function or a global. A symbol may have several of one kind, and its `!dbg` is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// A `MetadataKind`.
    pub kind: Id,
    pub node: Id,
}

/// The ids of an LLVM module are dense, since they all come from [`Module::fresh_id`], so vectors serve.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// Which LLVM it is for. A reader of text cannot tell the versions after LLVM 3.7 apart, and says the latest.
    pub version: Version,
    /// What bitcode says wrote it, or nothing.
    pub producer: String,
    /// How the bitcode that it was read from was laid out.
    pub encoding: Option<Encoding>,
    /// The start and the length of each name in `text`.
    names: Vec<(u32, u32)>,
    text: Vec<u8>,
    locations: Vec<DebugLocation>,
    attachments: FxHashMap<Id, Vec<Attachment>>,
    location_hints: FxHashMap<Id, LocationHints>,
    phi_flags: FxHashMap<Id, u32>,
    /// The names of the scopes from [`scope::FIRST_OTHER`] on, and the reverse.
    scope_names: Vec<Vec<u8>>,
    scopes: FxHashMap<Vec<u8>, u32>,
}

/// Room for a small shader, so that a table need not grow in many steps.
const USUAL_IDS: usize = 256;

fn grown_entry<T: Clone + Default>(table: &mut Vec<T>, id: Id) -> &mut T {
    let index = id.0 as usize;
    if index >= table.len() {
        table.reserve((index + 1 - table.len()).max(USUAL_IDS));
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
        self.text.reserve(USUAL_IDS);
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

    pub fn location_hints(&self, id: Id) -> LocationHints {
        self.location_hints.get(&id).copied().unwrap_or_default()
    }

    pub fn set_location_hints(&mut self, id: Id, hints: LocationHints) {
        if hints != LocationHints::default() {
            self.location_hints.insert(id, hints);
        }
    }

    /// The fast-math flags of a phi, whose operands are all edges.
    pub fn phi_flags(&self, phi: Id) -> u32 {
        self.phi_flags.get(&phi).copied().unwrap_or(0)
    }

    pub fn set_phi_flags(&mut self, phi: Id, flags: u32) {
        self.phi_flags.insert(phi, flags);
    }

    /// The `scope` operand for `syncscope("name")`.
    pub fn scope(&mut self, name: &[u8]) -> u32 {
        if let Some(row) = scope::NAMED.iter().find(|row| row.1.as_bytes() == name) {
            return row.0;
        }
        *self.scopes.entry(name.to_vec()).or_insert_with(|| {
            self.scope_names.push(name.to_vec());
            scope::FIRST_OTHER + self.scope_names.len() as u32 - 1
        })
    }

    /// The name of a `scope` operand, which is empty for [`scope::SYSTEM`].
    pub fn scope_name(&self, number: u32) -> Option<&[u8]> {
        match number.checked_sub(scope::FIRST_OTHER) {
            Some(other) => self.scope_names.get(other as usize).map(Vec::as_slice),
            None => scope::NAMED.iter().find(|row| row.0 == number).map(|row| row.1.as_bytes()),
        }
    }

    /// False only if no instruction has a location.
    pub fn has_locations(&self) -> bool {
        !self.locations.is_empty()
    }

    pub fn clear_locations(&mut self) {
        self.locations.clear();
    }

    /// Everything attached to an instruction but its location, or to a symbol.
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
