//! Functions, their control flow, and the choice of how to lower each instruction.

use rustc_hash::FxHashSet;
use spvdx_model::llvm::{self, Call, Class, Symbol, Value, at, op as ir};
use spvdx_model::spirv::{Decoration, FPFastMathMode, FunctionControl, StorageClass, op};
use spvdx_model::{Id, Inst};

use super::out::words;
use super::shapes::is_address;
use super::{Lowering, is_linked};
use crate::Result;
use crate::hub::{Marks, space};
use crate::passes::Body;

/// The instructions that a driver could fuse or reorder.
const CONTRACTIBLE: [spvdx_model::Op; 12] = [
    op::FAdd,
    op::FSub,
    op::FMul,
    op::FDiv,
    op::FRem,
    op::FMod,
    op::Dot,
    op::VectorTimesScalar,
    op::MatrixTimesScalar,
    op::VectorTimesMatrix,
    op::MatrixTimesVector,
    op::MatrixTimesMatrix,
];

/// Without the byte by which LLVM marks a name that is mangled already.
pub(super) fn plain_name(value: Value<'_>) -> &[u8] {
    value.name().strip_prefix(b"\x01").unwrap_or(value.name())
}

fn is_reference(value: Value<'_>) -> bool {
    value.ty().is_pointer() && !is_address(value.ty())
}

impl<'h> Lowering<'h> {
    pub(super) fn function(&mut self, body: Body<'_>) -> Result {
        let hub = self.hub;
        self.note_origin(body.head());
        self.function_head(Symbol(hub.def(body.function.id)))?;
        let (first_label, is_interlocked) = (self.out.code.len(), self.needs_interlock(body));
        let mut phis = Vec::new();
        for (position, inst) in body.insts().map(|inst| Value(hub.inst(inst.handle()))).enumerate() {
            self.out.offset = inst.offset() as u32;
            self.note_origin(*inst);
            if is_interlocked && inst.op() == ir::Ret {
                self.out.statement(op::EndInvocationInterlockEXT, &[]);
            }
            if inst.op() == ir::Phi {
                phis.push((inst, self.phi(inst)?));
            } else {
                self.instruction(inst)?;
            }
            if self.description.is_kernel && position == 0 {
                self.kernel_prologue(body)?;
            }
            if is_interlocked && position == 0 {
                self.out.statement(op::BeginInvocationInterlockEXT, &[]);
            }
        }
        for (phi, emitted) in phis {
            self.out.offset = phi.offset() as u32;
            let operands = self.incoming(phi).into_iter().map(|id| self.value(id)).collect::<Result<Vec<_>>>()?;
            self.out.module.operands_mut(emitted).copy_from_slice(&words(&operands));
        }
        let after_label = self.out.code.len().min(first_label + 1);
        self.out.code.splice(after_label..after_label, std::mem::take(&mut self.out.locals));
        self.out.statement(op::FunctionEnd, &[]);
        Ok(())
    }

    fn function_head(&mut self, function: Symbol<'h>) -> Result {
        self.out.offset = function.offset() as u32;
        if self.description.is_kernel {
            return self.kernel_function_head(function);
        }
        if function.value_type().is_variadic() {
            return Err(self.unsupported("variadic functions"));
        }
        let result = self.type_id(function.value_type().return_type().unwrap_or(function.value_type()))?;
        let mut types = vec![result];
        for parameter in function.parameters() {
            types.push(if is_reference(parameter) {
                let pointee = self.parameter_object(parameter)?;
                self.out.pointer_type(StorageClass::Function, pointee)
            } else {
                self.type_id(parameter.ty())?
            });
        }
        let (id, function_type) =
            (self.value(function.value())?, self.out.intern(op::TypeFunction, Id::NONE, &words(&types)));
        let control = self.description.controls.get(&function.result()).and_then(|words| words.first());
        self.out.emit_as(
            id,
            op::Function,
            result,
            &[control.copied().unwrap_or(FunctionControl::None.0), function_type.0],
        );
        self.describe(function.value(), id);
        if is_linked(&self.stages, function) {
            self.link(function, id)?;
        }
        self.parameters(function, &types[1..]);
        Ok(())
    }

    pub(super) fn parameters(&mut self, function: Symbol<'h>, types: &[Id]) {
        for (parameter, &type_id) in function.parameters().zip(types) {
            let id = self.out.emit(op::FunctionParameter, type_id, &[]);
            *self.values.entry(parameter.result()) = id;
            self.describe(parameter, id);
        }
    }

    /// The type that a pointer parameter points to.
    fn parameter_object(&mut self, parameter: Value<'h>) -> Result<Id> {
        if !matches!(parameter.ty().address_space(), Some(space::FUNCTION | space::PRIVATE)) {
            return Err(self.unsupported("resources as parameters: an exported or imported function takes a buffer"));
        }
        Ok(self.object(parameter)?.shape.id)
    }

    /// Gives a global, a function, a parameter, a local variable or a block its name and its decorations.
    pub(super) fn describe(&mut self, source: Value<'_>, id: Id) {
        self.out.name(id, plain_name(source));
        self.copy_decorations(source, id);
    }

    fn copy_decorations(&mut self, source: Value<'_>, id: Id) {
        // An address is an integer here, which cannot have a pointer's decorations.
        let own = self.description.decorations.get(&source.result()).filter(|_| !is_address(source.ty()));
        for (decoration, literals) in own.into_iter().flatten() {
            self.out.decorate(id, *decoration, literals);
        }
        let mut ty = source.as_symbol().map_or(source.ty(), Symbol::value_type);
        while let Some(element) = ty.element() {
            ty = element;
        }
        if self.description.marks(source.result()).has(Marks::RELAXED) && ty.bits() == Some(32) {
            self.out.decorate(id, Decoration::RelaxedPrecision, &[]);
            self.out.relaxed.insert(id);
        }
    }

    /// A phi's values and blocks, with one pair for each predecessor.
    fn incoming(&self, phi: Value<'h>) -> Vec<Value<'h>> {
        let mut seen = FxHashSet::default();
        let pairs = phi.operands().as_chunks::<2>().0.iter().filter(|[_, block]| seen.insert(*block));
        pairs.flatten().map(|&id| self.def(Id(id))).collect()
    }

    /// Its operands are filled in once the whole function has its ids.
    fn phi(&mut self, phi: Value<'h>) -> Result<Inst> {
        let (id, type_id) = (self.out.module.fresh_id(), self.type_id(phi.ty())?);
        *self.values.entry(phi.result()) = id;
        self.describe(phi, id);
        Ok(self.out.emit_as(id, op::Phi, type_id, &vec![0; self.incoming(phi).len()]))
    }

    fn instruction(&mut self, inst: Value<'h>) -> Result {
        let first = self.out.code.len();
        let id = self.lower_instruction(inst)?;
        if id.is_none() {
            return Ok(());
        }
        if self.description.is_kernel {
            return self.finish_kernel_value(inst, id, first);
        }
        *self.values.entry(inst.result()) = id;
        let emitted = self.out.def(id);
        // A value that was there before has users that must not inherit this one's marks.
        if self.out.code[first..].last() == Some(&emitted.handle()) && emitted.op() != op::Bitcast {
            let is_contractible =
                CONTRACTIBLE.contains(&emitted.op()) || emitted.op() == op::ExtInst && inst.ty().scalar().is_float();
            if is_contractible && self.description.marks(inst.result()).has(Marks::PRECISE) {
                self.forbid_contraction(inst, id);
            }
            self.copy_decorations(inst, id);
        }
        Ok(())
    }

    /// `NoContraction` cannot stand beside fast-math modes.
    fn forbid_contraction(&mut self, inst: Value<'_>, id: Id) {
        let mut own = self.description.decorations.get(&inst.result()).into_iter().flatten();
        if own.any(|decoration| decoration.0 == Decoration::FPFastMathMode) {
            return;
        }
        if self.has_fast_math_default {
            self.out.decorate(id, Decoration::FPFastMathMode, &[FPFastMathMode::None.0]);
        } else {
            self.out.decorate(id, Decoration::NoContraction, &[]);
        }
    }

    /// Gives the instruction's value, or none.
    fn lower_instruction(&mut self, inst: Value<'h>) -> Result<Id> {
        if let Some(id) = self.description.is_kernel.then(|| self.kernel_instruction(inst)).flatten() {
            return id;
        }
        match inst.op() {
            ir::Label | ir::Br | ir::CondBr | ir::Switch | ir::Ret | ir::Unreachable => {
                self.control_flow(inst).map(|()| Id::NONE)
            }
            ir::GetElementPtr if is_address(inst.ty()) => self.address_arithmetic(inst),
            // A pointer is worked out by each access through it.
            ir::Alloca | ir::GetElementPtr | ir::DebugVariable => Ok(Id::NONE),
            ir::Resource if inst.ty().is_pointer() => Ok(Id::NONE),
            ir::Resource => self.load_handle(inst),
            ir::BufferSize => self.buffer_size(inst),
            ir::Load | ir::Store | ir::AtomicRmw | ir::CmpXchg | ir::Fence => self.access(inst),
            ir::Native => self.native(inst),
            ir::SpecConstant => self.spec_constant(inst),
            ir::Call => self.call(Call(inst.0)),
            ir::ICmp | ir::FCmp => self.compare(inst),
            ir::InsertElement | ir::InsertValue => self.insert(inst),
            ir::ExtractElement | ir::ExtractValue => self.extract(inst),
            ir::ShuffleVector => self.shuffle(inst),
            ir::Select => {
                let [condition, if_true, if_false] = [0, 1, 2].map(|index| self.value(inst.operand(index)));
                Ok(self.select(condition?, if_true?, if_false?))
            }
            ir::Freeze => {
                // Each use of an `OpUndef` may see another value.
                let value = self.value(inst.operand(0))?;
                Ok(if self.out.def(value).op() == op::Undef { self.out.null(self.out.type_of(value)) } else { value })
            }
            ir::FNeg => {
                let value = self.value(inst.operand(0))?;
                Ok(self.out.emit(op::FNegate, self.out.type_of(value), &[value.0]))
            }
            other if llvm::info(other).is_some_and(|info| info.class == Class::Cast) => self.cast(inst),
            _ => self.binary(inst),
        }
    }

    fn control_flow(&mut self, inst: Value<'h>) -> Result {
        let opcode = match inst.op() {
            ir::Label => {
                let id = self.value(inst)?;
                self.out.emit_as(id, op::Label, Id::NONE, &[]);
                self.out.name(id, inst.name());
                return Ok(());
            }
            ir::Switch => return self.switch(inst),
            ir::Br => op::Branch,
            ir::CondBr => op::BranchConditional,
            ir::Ret if inst.operand_count() == 0 => op::Return,
            ir::Ret => op::ReturnValue,
            _ => op::Unreachable,
        };
        // `OpKill` and its like have ended the block already.
        let last = self.out.code.last().map(|&last| self.out.module.inst(last).role());
        if last != Some(spvdx_model::Role::Terminator) {
            let operands = (0..inst.operand_count()).map(|index| self.value(inst.operand(index)));
            let operands = operands.collect::<Result<Vec<_>>>()?;
            self.out.statement(opcode, &words(&operands));
        }
        Ok(())
    }

    fn switch(&mut self, inst: Value<'h>) -> Result {
        // Nothing may come between the merge instruction and the switch.
        let merge = self.out.code.pop_if(|_| !self.description.is_kernel);
        let selector = self.widened(inst.operand(at::Switch::selector), false)?;
        self.out.code.extend(merge);
        let words = self.out.def(selector).type_def().word(0).div_ceil(32) as usize;
        let mut operands = vec![selector.0, self.value(inst.operand(at::Switch::default))?.0];
        for &[case, target] in inst.operands_from(at::Switch::case).as_chunks().0 {
            let case = self.def(Id(case));
            operands.extend((0..words).map(|index| case.word(index)));
            operands.push(self.value(self.def(Id(target)))?.0);
        }
        self.out.statement(op::Switch, &operands);
        Ok(())
    }

    /// A pointer argument must be a whole variable, so a copy stands in for any other.
    fn call(&mut self, call: Call<'h>) -> Result<Id> {
        let callee = call.function().ok_or_else(|| self.unsupported("indirect calls"))?;
        let (mut operands, mut copies) = (vec![self.value(callee.value())?], Vec::new());
        for (argument, parameter) in call.arguments().zip(callee.parameters()) {
            if !is_reference(parameter) {
                operands.push(self.value(argument)?);
                continue;
            }
            let (place, shape) = (self.place(argument)?, self.object(parameter)?.shape.clone());
            if let Some(variable) = self.whole_local(&place, &shape)? {
                operands.push(variable);
                continue;
            }
            let (copy, value) =
                (self.out.variable(shape.id, StorageClass::Function, None), self.load(&place, &shape, false)?);
            self.out.statement(op::Store, &[copy.0, value.0]);
            operands.push(copy);
            copies.push((place, shape, copy));
        }
        let type_id = self.type_id(Value(call.0).ty())?;
        let result = self.out.emit(op::FunctionCall, type_id, &words(&operands));
        self.out.kept.push(result);
        for (place, shape, copy) in copies.into_iter().filter(|(place, ..)| place.object.is_writable) {
            let value = self.out.emit(op::Load, shape.id, &[copy.0]);
            self.store(&place, &shape, value, false)?;
        }
        Ok(result)
    }
}
