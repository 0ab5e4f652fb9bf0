//! Makes locations and variables agree with the code, as LLVM's verifier and SPIR-V's validator demand.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{Dominators, Functions};
use spvdx_model::llvm::{Builder, DebugLocation, Metadata, Value, at, op};
use spvdx_model::{Id, InstRef, Module, Role};

use super::expression::{Expression, Piece};
use super::types::{size_of, type_of_variable};
use super::{CallSite, frames, leave_out, plain_subprogram, subprogram_of};
use crate::hub::Hub;
use crate::passes::Body;

/// Afterwards, each function with locations has a subprogram of its own, in which they all end; each call there has a
/// location; and each `DebugVariable` is in its variable's subprogram, with a value that dominates it, or none.
pub fn settle(hub: Hub) -> Hub {
    if !hub.description.debug.exists() {
        return hub;
    }
    let Hub { module, mut description } = hub;
    let (functions, mut out) = (Functions::new(&module), Builder::extending(module.clone()));
    let (mut taken, mut removed) = (FxHashSet::default(), FxHashSet::default());
    let (unit, subprograms) = (Metadata(module.def(description.debug.units[0])), &mut description.debug.subprograms);
    subprograms.retain(|&function, &mut subprogram| {
        let has_body = functions.opened_by(module.def(function)).is_some_and(|it| !it.is_declaration());
        has_body && owner(&module, subprogram) == Some(subprogram) && taken.insert(subprogram)
    });
    let mut has_misfits = false;
    for body in Body::all(&module, &functions).filter(|body| !body.function.is_declaration()) {
        let mut roots = body.insts().filter_map(|inst| root(&module, Value(inst).location()?)).peekable();
        if !subprograms.contains_key(&body.function.id) && roots.peek().is_some() {
            let own = roots.next().filter(|&first| taken.insert(first)).unwrap_or_else(|| {
                plain_subprogram(&mut out, Value(body.head()).name(), unit.result(), unit.field("file").result(), 0)
            });
            subprograms.insert(body.function.id, own);
        }
        let mut settler = Settler {
            body,
            out: &mut out,
            subprogram: subprograms.get(&body.function.id).copied().unwrap_or_default(),
            dominators: None,
            call_site: None,
            roots: FxHashMap::default(),
            arguments: FxHashMap::default(),
            has_misfits: &mut has_misfits,
        };
        removed.extend(body.insts().filter(|&inst| settler.instruction(inst).is_none()).map(InstRef::result));
    }
    if has_misfits {
        leave_out(&mut description, "values that do not fit their variables");
    }
    let mut module = out.finish();
    module.retain(|inst| !removed.contains(&inst.result()));
    Hub { module, description }
}

fn owner(module: &Module, scope: Id) -> Option<Id> {
    subprogram_of(Metadata(module.def(scope))).map(|subprogram| subprogram.result())
}

/// The subprogram that everything else of a location was inlined into. None if the location is malformed.
fn root(module: &Module, location: DebugLocation) -> Option<Id> {
    let outermost =
        frames(module, location).try_fold(None, |_, frame| Some(Some((owner(module, frame.scope)?, frame))));
    outermost.flatten().filter(|(_, frame)| frame.inlined_at.is_none()).map(|(subprogram, _)| subprogram)
}

struct Settler<'a> {
    body: Body<'a>,
    out: &'a mut Builder,
    subprogram: Id,
    dominators: Option<Dominators>,
    /// Where what belongs to another subprogram counts as inlined.
    call_site: Option<CallSite>,
    /// By scope and `inlinedAt`.
    roots: FxHashMap<(Id, Id), Option<Id>>,
    /// The variable of each parameter's number.
    arguments: FxHashMap<u32, Id>,
    has_misfits: &'a mut bool,
}

impl Settler<'_> {
    /// None for a `DebugVariable` that has to go.
    fn instruction(&mut self, inst: InstRef<'_>) -> Option<()> {
        let mut location = Value(inst).location();
        if inst.op() == op::DebugVariable {
            location = Some(self.variable_location(inst).filter(|_| self.subprogram.is_some())?);
        }
        let fallback = (inst.role() == Role::Call).then(|| self.start());
        let settled = location.and_then(|location| self.rooted(location)).or(fallback);
        if settled != Value(inst).location() {
            self.out.tables().set_location(inst.result(), settled.unwrap_or_default());
        }
        if inst.op() == op::DebugVariable { self.variable(inst, settled?) } else { Some(()) }
    }

    fn start(&self) -> DebugLocation {
        DebugLocation { scope: self.subprogram, ..DebugLocation::default() }
    }

    fn rooted(&mut self, location: DebugLocation) -> Option<DebugLocation> {
        let (module, start) = (self.body.module, self.start());
        let root =
            (*self.roots.entry((location.scope, location.inlined_at)).or_insert_with(|| root(module, location)))?;
        if root == self.subprogram {
            return Some(location);
        }
        Some(self.call_site.get_or_insert_with(|| CallSite::new(self.out, start)).inline(self.out, location))
    }

    /// A location in the subprogram of a record's variable.
    fn variable_location(&self, record: InstRef<'_>) -> Option<DebugLocation> {
        let (module, variable) = (self.body.module, record.arg(at::DebugVariable::variable));
        let scope = variable.id(at::DILocalVariable::scope);
        let home = owner(module, scope).filter(|_| variable.op() == op::DILocalVariable)?;
        let mut frames = Value(record).location().into_iter().flat_map(|location| frames(module, location));
        let declared = DebugLocation { line: variable.word(at::DILocalVariable::line), scope, ..Default::default() };
        Some(frames.find(|frame| owner(module, frame.scope) == Some(home)).unwrap_or(declared))
    }

    fn variable(&mut self, record: InstRef<'_>, location: DebugLocation) -> Option<()> {
        use at::DebugVariable as field;
        let (value, variable) = (Value(record.arg(field::value)), record.arg(field::variable));
        let (mut expression, mut operands) =
            (Expression::of(record.arg(field::expression))?, record.operands().to_vec());
        let whole = Piece { offset: 0, size: size_of(type_of_variable(variable)) };
        expression.piece.take_if(|piece| *piece == whole);
        let is_outside =
            expression.piece.is_some_and(|piece| piece.size == 0 || whole.size != 0 && !whole.holds(piece));
        let number = variable.word(at::DILocalVariable::arg);
        let is_second = number != 0
            && location.inlined_at.is_none()
            && *self.arguments.entry(number).or_insert(variable.result()) != variable.result();
        let (is_address, is_known) = (record.word(field::is_address) != 0, self.is_available(value, record));
        *self.has_misfits |= is_outside || is_second;
        if is_outside || is_second || is_address && !(is_known && value.ty().is_pointer()) {
            return None;
        }
        if !is_known {
            (operands[field::value], expression.operations) = (Id::NONE.0, Vec::new());
        }
        operands[field::expression] = expression.write(self.out).0;
        self.out.operands_mut(record.result()).copy_from_slice(&operands);
        Some(())
    }

    fn is_available(&mut self, value: Value<'_>, record: InstRef<'_>) -> bool {
        let body = self.body;
        if value.type_id().is_none() || value.is_undef() || value.op() == op::Function {
            return false;
        }
        let Some(function) = body.functions.function_of(*value) else { return true };
        match (body.block_of(value.result()), body.block_of(record.result())) {
            _ if function.id != body.function.id => false,
            (Some(home), Some(block)) if home != block && value.op() != op::Alloca => {
                self.dominators.get_or_insert_with(|| body.flow().dominators).dominates(home, block)
            }
            _ => value.handle() < record.handle() || value.op() == op::Alloca,
        }
    }
}
