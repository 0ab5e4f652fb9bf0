//! Functions and their control flow.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{Block, Function, Functions, Graph};
use spvdx_model::llvm::{self, at, followed_by, linkage, op as ir};
use spvdx_model::spirv::{Decoration, Type, op};
use spvdx_model::{Id, Inst, InstRef, Role};

use super::code::Code;
use super::loops::find_holds;
use super::pointers::{Pointer, Target};
use super::{Lifter, debug};
use crate::hub::Marks;
use crate::passes::Holds;
use crate::{Failure, Result};

/// The state of one function's body.
struct Flow<'f, 'm> {
    functions: &'f Functions,
    successors: Graph,
    /// How many edges from blocks that are reached lead to each block.
    edge_counts: Vec<usize>,
    /// For each block's label, the phis that it gives a value, and that value.
    outgoing: FxHashMap<Id, Vec<(InstRef<'m>, InstRef<'m>)>>,
    /// The operands of each phi, so far.
    incoming: FxHashMap<Id, Vec<u32>>,
    holds: Holds,
}

impl<'m> Lifter<'m> {
    pub(super) fn function(&mut self, functions: &Functions, function: &Function) -> Result {
        let head = self.module.inst(function.insts.start);
        (self.out.offset, self.out.marks) = (head.offset() as u32, Marks::NONE);
        self.function_head(head, function)?;
        if function.parameters(self.module).count() + 1 != head.arg(1).operand_count() {
            return Err(Failure::invalid(head, "the function lacks some parameters of its type"));
        }
        for parameter in function.parameters(self.module) {
            self.parameter(parameter, *self.ids.get(function.id))?;
        }
        if !function.is_declaration() {
            self.body(functions, function)?;
        }
        self.out.end_function();
        Ok(())
    }

    fn function_head(&mut self, head: InstRef<'m>, function: &Function) -> Result {
        let (id, function_type) = (*self.ids.get(function.id), self.type_id(Type(head.arg(1)))?);
        let (mut name, mut linkage, _) = self.linkage(function.id);
        if let Some(entry) = self.entry_names.get(&function.id).filter(|_| linkage == linkage::INTERNAL) {
            (name, linkage) = (entry.clone().into_bytes(), linkage::EXTERNAL);
        }
        let mut operands = vec![0; llvm::info(ir::Function).map_or(0, |info| info.fields.len())];
        operands[at::Function::value_type] = function_type.0;
        operands[at::Function::linkage] = if function.is_declaration() { linkage::EXTERNAL } else { linkage };
        let (pointer, marks) = (self.out.pointer_in(self.function_space), self.marks(function.id));
        self.out.define(id, ir::Function, pointer, &operands);
        self.out.tables().set_name(id, &name);
        self.out.description.mark(id, marks);
        self.fast_math.function = id;
        self.keep_control(id, &[head.word(0)]);
        self.keep_pointee(id, head.ty())?;
        self.pass_decorations_on(function.id, id, &[])
    }

    fn parameter(&mut self, parameter: InstRef<'m>, function: Id) -> Result {
        let (source, ty) = (parameter.result(), parameter.ty());
        let (type_id, marks) = (self.type_id(ty)?, self.marks(source));
        let id = self.out.push(ir::Parameter, type_id, &[]);
        *self.ids.entry(source) = id;
        self.out.description.mark(id, marks);
        self.pass_name_on(source, id);
        self.pass_non_uniform_on(source, id);
        self.keep_pointee(id, ty)?;
        if ty.pointee().is_array() && self.is_descriptor(ty.storage_class(), ty.pointee())? {
            self.inlined.insert(function);
        }
        if self.has(source, Decoration::Coherent) || self.has(source, Decoration::Volatile) {
            self.untraced.coherent.insert(type_id);
        }
        if self.is_kernel() && ty.is_pointer() && self.has(source, Decoration::Volatile) {
            self.pointers.insert(source, Pointer { target: Target::Plain(id), is_volatile: true });
        }
        self.pass_decorations_on(source, id, &[])
    }

    fn body(&mut self, functions: &Functions, function: &Function) -> Result {
        let (blocks, successors) = (functions.blocks(function), functions.cfg(self.module, function));
        let mut reached = successors.post_order(0);
        reached.sort_unstable();
        let (mut edge_counts, mut outgoing) = (vec![0; blocks.len()], FxHashMap::<_, Vec<_>>::default());
        for block in reached.iter().map(|&block| &blocks[block as usize]) {
            *self.ids.entry(block.label) = self.out.reserve();
            successors.successors(block.index).iter().for_each(|&next| edge_counts[next as usize] += 1);
            let head = self.module.range(block.insts.clone()).skip(1);
            for phi in head.take_while(|&it| it.op() == op::Phi || debug::is_debug(it)).filter(|it| it.op() == op::Phi)
            {
                for &[value, from] in phi.operands().as_chunks().0 {
                    outgoing.entry(Id(from)).or_default().push((phi, self.module.def(Id(value))));
                }
            }
        }
        let holds = match self.is_kernel() {
            true => Holds::default(),
            false => find_holds(self.module, functions, function, &successors, self.loop_risks, &mut self.out),
        };
        let mut flow = Flow { functions, successors, edge_counts, outgoing, incoming: FxHashMap::default(), holds };
        for block in reached.iter().map(|&block| &blocks[block as usize]) {
            self.open_debug_block(function, block);
            self.block(&mut flow, block)?;
        }
        for (phi, pairs) in flow.incoming {
            let operands = self.out.operands_mut(*self.ids.get(phi));
            if operands.len() != pairs.len() {
                return Err(Failure::invalid(
                    self.module.def(phi),
                    "the phi does not have one value for each predecessor",
                ));
            }
            operands.copy_from_slice(&pairs);
        }
        Ok(())
    }

    fn block(&mut self, flow: &mut Flow<'_, 'm>, block: &Block) -> Result {
        let label = *self.ids.get(block.label);
        self.computed.clear();
        self.out.offset = self.module.inst(block.insts.start).offset() as u32;
        self.out.label(label);
        self.pass_name_on(block.label, label);
        let (mut is_past_phis, mut selection) = (false, &[][..]);
        for inst in self.module.range(Inst(block.insts.start.0 + 1)..block.insts.end) {
            (self.out.offset, self.out.marks) = (inst.offset() as u32, Marks::NONE);
            if debug::is_debug(inst) {
                self.debug_instruction(inst);
                continue;
            }
            if inst.op() != op::Phi {
                if !std::mem::replace(&mut is_past_phis, true) {
                    flow.holds.emit_token(&mut self.out, block.index);
                }
                self.emit_debug_records();
            }
            match inst.op() {
                op::Phi => self.phi(inst, flow.edge_counts[block.index as usize])?,
                op::LoopMerge => self.keep_control(label, inst.operands_from(2)),
                op::LoopControlINTEL => {
                    self.keep_control(*self.ids.get(block.last(self.module).id(0)), inst.operands())
                }
                op::SelectionMerge => selection = inst.operands_from(1),
                _ if inst.role() == Role::Terminator => {
                    let terminator = self.terminator(flow, block, inst)?;
                    self.keep_control(terminator, selection);
                }
                _ => self.instruction(inst)?,
            }
        }
        Ok(())
    }

    /// Its operands are filled in once the whole function is there.
    fn phi(&mut self, phi: InstRef<'m>, edges: usize) -> Result {
        let type_id = self.type_id(phi.ty())?;
        self.out.marks = self.marks(phi.result());
        let id = self.out.emit(ir::Phi, type_id, &vec![0; edges * 2]);
        *self.ids.entry(phi.result()) = id;
        self.pass_non_uniform_on(phi.result(), id);
        self.describe_result(phi.result(), id)
    }

    fn give_phis_their_values(&mut self, flow: &mut Flow<'_, 'm>, block: &Block) -> Result {
        let Some(outgoing) = flow.outgoing.remove(&block.label) else { return Ok(()) };
        let mut edges = FxHashMap::<u32, usize>::default();
        flow.successors.successors(block.index).iter().for_each(|&next| *edges.entry(next).or_default() += 1);
        for (phi, value) in outgoing {
            let (pair, pairs) =
                ([self.value(value)?.0, self.out.block().0], flow.incoming.entry(phi.result()).or_default());
            let count = flow.functions.block_of(phi).and_then(|home| edges.get(&home.index));
            if pairs.last() != Some(&pair[1]) {
                pairs.extend(pair.repeat(count.copied().unwrap_or(0)));
            }
        }
        Ok(())
    }

    fn terminator(&mut self, flow: &mut Flow<'_, 'm>, block: &Block, inst: InstRef<'m>) -> Result<Id> {
        self.give_phis_their_values(flow, block)?;
        let values = |this: &mut Self, count: usize| this.values((0..count).map(|index| inst.arg(index)));
        let (op, operands) = match inst.op() {
            op::Branch => (ir::Br, values(self, 1)?),
            op::BranchConditional => (ir::CondBr, values(self, 3)?),
            op::Return | op::ReturnValue => (ir::Ret, values(self, inst.operand_count())?),
            op::Unreachable => (ir::Unreachable, Vec::new()),
            op::Switch => {
                let (mut operands, selector) = (values(self, 2)?, inst.arg_ty(0));
                let (type_id, words) = (self.type_id(selector)?, selector.width().div_ceil(u32::BITS) as usize);
                for case in inst.operands_from(2).chunks_exact(words + 1) {
                    operands.extend([self.number(type_id, &case[..words]), *self.ids.get(Id(case[words]))]);
                }
                let mut cases = FxHashSet::default();
                if !operands[2..].iter().step_by(2).all(|&case| cases.insert(case)) {
                    return Err(Failure::invalid(inst, "two cases of the switch have one value"));
                }
                (ir::Switch, operands)
            }
            op::AbortKHR if !self.has_natural_layout(Type(inst.arg(0)))? => {
                return Err(Failure::unsupported(inst, "aborts whose message has padding or row-major matrices"));
            }
            _ => {
                self.native(Code::of(inst), Id::NONE)?;
                (ir::Unreachable, Vec::new())
            }
        };
        flow.holds.emit_hold(&mut self.out, block.index);
        Ok(self.out.emit(op, Id::NONE, &followed_by(&[], &operands)))
    }
}
