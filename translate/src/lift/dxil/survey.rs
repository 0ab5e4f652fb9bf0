//! What must be known of the whole module before any of it is lifted.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::Functions;
use spvdx_model::dxil::{Opcode, Operation};
use spvdx_model::llvm::{Call, Symbol, Value, at, op, symbols};
use spvdx_model::{Id, IdMap, InstRef, Module, Role};

use super::flow::is_break_condition;
use super::values::is_hit_object;

/// In a mask of members: the struct itself is used.
pub const WHOLE: u32 = u32::MAX;

#[derive(Default)]
pub struct Survey {
    /// A bit for each member of a call's result that is extracted.
    pub used_members: IdMap<u32>,
    /// The functions that take derivatives, and those with quad operations.
    pub with_derivatives: FxHashSet<Id>,
    pub with_quads: FxHashSet<Id>,
    /// Each function and input that `AttributeAtVertex` reads.
    pub per_vertex_inputs: FxHashSet<(Id, u64)>,
    /// The number of each call that allocates a ray query.
    pub ray_queries: FxHashMap<Id, u32>,
    /// Whether a ray query is chosen at run time.
    pub indexes_ray_queries: bool,
    /// How many operations take each hit object.
    pub hit_uses: FxHashMap<Id, u32>,
    /// Whether DXC's flag for a `break` is used other than as the condition of a branch.
    pub hides_breaks: bool,
    /// The functions that give a library's static variables their first values.
    pub constructors: Vec<Id>,
}

impl Survey {
    pub fn new(module: &Module, functions: &Functions) -> Self {
        let mut survey = Self { used_members: module.id_map(), ..Self::default() };
        for function in functions.all() {
            for inst in module.range(function.insts.clone()).filter(|inst| inst.role().is_executed()) {
                match Opcode::of_value(Value(inst)).and_then(|(opcode, call)| Some((opcode.operation()?, call))) {
                    Some((operation, call)) => survey.note_operation(function.id, operation, call),
                    None => survey.note_uses(inst),
                }
            }
        }
        let list = symbols(module).find(|symbol| symbol.name() == b"llvm.global_ctors").and_then(Symbol::initializer);
        if let Some(list) = list.filter(|list| list.op() == op::ConstantAggregate) {
            survey.constructors = list.ids_from(0).map(|record| module.def(record).id(1)).collect();
        }
        survey
    }

    fn note_uses(&mut self, inst: InstRef<'_>) {
        let member = (inst.op() == op::ExtractValue).then(|| inst.word(at::ExtractValue::indices));
        let mask = member.and_then(|member| 1u32.checked_shl(member)).unwrap_or(WHOLE);
        inst.for_each_id(|_, id| {
            let operand = Value(inst.module().def(id));
            if operand.role() == Role::Call {
                *self.used_members.entry(id) |= mask;
            }
            self.hides_breaks |= inst.op() != op::CondBr && is_break_condition(operand);
        });
    }

    fn note_operation(&mut self, function: Id, operation: &Operation, call: Call<'_>) {
        let allocates = |opcode| matches!(opcode, Opcode::AllocateRayQuery | Opcode::AllocateRayQuery2);
        match operation.opcode {
            _ if operation.is_gradient() => _ = self.with_derivatives.insert(function),
            Opcode::QuadOp | Opcode::QuadReadLaneAt | Opcode::QuadVote => _ = self.with_quads.insert(function),
            Opcode::AttributeAtVertex => self.per_vertex_inputs.extend(call.argument(1).int().map(|id| (function, id))),
            opcode if allocates(opcode) => _ = self.ray_queries.insert(call.result(), self.ray_queries.len() as u32),
            _ if operation.parameters.first().is_some_and(|first| first.name == "rayQueryHandle") => {
                let is_direct = Opcode::of_value(call.argument(1)).is_some_and(|(opcode, _)| allocates(opcode));
                self.indexes_ray_queries |= !is_direct;
            }
            _ if is_hit_object(call.argument(1).ty()) => {
                *self.hit_uses.entry(call.argument(1).result()).or_default() += 1
            }
            _ => {}
        }
    }
}
