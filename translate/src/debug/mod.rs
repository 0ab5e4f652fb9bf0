//! What the lifts, passes and lowerings share about debug information. The [hub](crate::hub) says how it is held.

mod copy;
pub mod expression;
mod settle;
pub mod table;
pub mod types;
mod upgrade;

use std::collections::BTreeMap;
use std::iter::successors;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Builder, Class, DebugLocation, Metadata, at, dwarf, op};
use spvdx_model::{Id, Module, limits};

pub use copy::Copier;
pub use settle::settle;

use crate::hub::{Description, Emitter, Hub};

/// How far a chain of scopes, of inlined calls or of qualifiers is followed.
pub const LONGEST_CHAIN: usize = limits::TYPE_NESTING;

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// Each `DICompileUnit`.
    pub units: Vec<Id>,
    /// The `DISubprogram` of each function that has one.
    pub subprograms: BTreeMap<Id, Id>,
    /// Globals, each with a `DIGlobalVariableExpression`.
    pub globals: Vec<(Id, Id)>,
}

impl DebugInfo {
    /// Without a unit there are no other nodes, no locations and no `DebugVariable`.
    #[inline]
    pub fn exists(&self) -> bool {
        !self.units.is_empty()
    }
}

/// `what` is a plural.
pub fn leave_out(description: &mut Description, what: &str) {
    description.warn(left_out(what));
}

pub fn left_out(what: &str) -> String {
    format!("the debug information is without its {what}")
}

/// Removes all of it, with a warning.
pub fn strip(mut hub: Hub) -> Hub {
    if hub.description.debug.exists() {
        hub.description.debug = DebugInfo::default();
        hub.description.warnings.retain(|warning| !warning.starts_with(&left_out("")));
        hub.description.warn("the debug information is left out");
        hub.module.retain(|inst| inst.op() != op::DebugVariable && Class::of(inst.op()) != Class::DebugNode);
        if let Some(tables) = hub.module.llvm_mut() {
            tables.clear_locations();
        }
    }
    hub
}

/// A node from the position and the value of each field that fits in a word.
pub fn node(out: &mut Builder, node: spvdx_model::Op, fields: &[(usize, u32)]) -> Id {
    out.debug_node(node, &fields.iter().map(|&(index, word)| (index, word.into())).collect::<Vec<_>>())
}

/// A node's text, which is none if it is empty.
pub fn text(out: &mut Builder, bytes: &[u8]) -> Id {
    if bytes.is_empty() { Id::NONE } else { out.metadata_string(bytes) }
}

/// The definition that a scope in a function's body belongs to.
pub fn subprogram_of(scope: Metadata<'_>) -> Option<Metadata<'_>> {
    let parent = |&scope: &Metadata<'_>| matches!(scope.op(), op::DILexicalBlock | op::DILexicalBlockFile);
    let scopes = successors(Some(scope), |scope| parent(scope).then(|| Metadata(scope.arg(at::DILexicalBlock::scope))));
    scopes.take(LONGEST_CHAIN).last().filter(|last| last.op() == op::DISubprogram && last.is_definition())
}

/// A location, and then those of the calls that it was inlined at.
pub fn frames(module: &Module, location: DebugLocation) -> impl Iterator<Item = DebugLocation> {
    successors(Some(location), |frame| Metadata(module.def(frame.inlined_at)).as_location()).take(LONGEST_CHAIN)
}

/// A subprogram for a function that has lines, and no description.
pub fn plain_subprogram(out: &mut Builder, name: &[u8], unit: Id, file: Id, line: u32) -> Id {
    use at::DISubprogram as field;
    let (name, types) = (text(out, name), out.tuple(&[]));
    let signature = node(out, op::DISubroutineType, &[(at::DISubroutineType::types, types.0)]);
    let fields = [
        (field::distinct, 1),
        (field::name, name.0),
        (field::scope, file.0),
        (field::file, file.0),
        (field::line, line),
        (field::r#type, signature.0),
        (field::scopeLine, line),
        (field::spFlags, dwarf::SUBPROGRAM_DEFINITION),
        (field::unit, unit.0),
    ];
    node(out, op::DISubprogram, &fields)
}

/// Emits a `DebugVariable` at a location of its own.
pub fn emit_variable(
    out: &mut Emitter,
    location: DebugLocation,
    [value, variable, expression]: [Id; 3],
    is_address: bool,
) {
    let outer = std::mem::replace(&mut out.location, location);
    out.emit(op::DebugVariable, Id::NONE, &[value.0, variable.0, expression.0, is_address.into()]);
    out.location = outer;
}

/// Moves locations into one call.
pub struct CallSite {
    /// What each `inlinedAt` has become. None becomes the call itself.
    moved: FxHashMap<Id, Id>,
}

impl CallSite {
    pub fn new(out: &mut Builder, call: DebugLocation) -> Self {
        Self { moved: FxHashMap::from_iter([(Id::NONE, distinct_location(out, call))]) }
    }

    pub fn inline(&mut self, out: &mut Builder, location: DebugLocation) -> DebugLocation {
        let unmoved = frames(out.module(), location).take_while(|frame| !self.moved.contains_key(&frame.inlined_at));
        for call in unmoved.map(|frame| frame.inlined_at).collect::<Vec<_>>().into_iter().rev() {
            if let Some(frame) = Metadata(out.module().def(call)).as_location() {
                let moved = distinct_location(out, self.with_moved_call(frame));
                self.moved.insert(call, moved);
            }
        }
        self.with_moved_call(location)
    }

    fn with_moved_call(&self, location: DebugLocation) -> DebugLocation {
        let inlined_at = *self.moved.get(&location.inlined_at).unwrap_or(&self.moved[&Id::NONE]);
        DebugLocation { inlined_at, ..location }
    }
}

/// Two calls may have the same line and column.
fn distinct_location(out: &mut Builder, location: DebugLocation) -> Id {
    use at::DILocation::{column, distinct, inlinedAt, line, scope};
    let place = [(distinct, 1), (line, location.line), (column, location.column)];
    node(out, op::DILocation, &[&place[..], &[(scope, location.scope.0), (inlinedAt, location.inlined_at.0)]].concat())
}
