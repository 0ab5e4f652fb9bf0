//! Chooses how to lift each instruction in a block, and passes on those that LLVM has nothing for.

use spvdx_model::llvm::{followed_by, op as ir};
use spvdx_model::spirv::ext::{DebugPrintf, Glsl};
use spvdx_model::spirv::{
    self, Class, Decoration, EnumKind, ExtSet, ImageOperands, Kind, MemoryAccess, Scope, Type, op, opcode_info,
};
use spvdx_model::{Id, InstRef, Op, Role};

use super::Lifter;
use super::memory::Access;
use super::pointers::ChainForm;
use crate::hub::{Marks, Operation};
use crate::{Failure, Result};

const ALIAS_OPERANDS: u32 = MemoryAccess::AliasScopeINTELMask.0 | MemoryAccess::NoAliasINTELMask.0;

/// An instruction, or the one within an `OpSpecConstantOp`.
#[derive(Clone, Copy)]
pub(super) struct Code<'m> {
    pub inst: InstRef<'m>,
    pub op: Op,
    pub words: &'m [u32],
}

impl<'m> Code<'m> {
    pub fn of(inst: InstRef<'m>) -> Self {
        match inst.op() {
            op::SpecConstantOp => Self { inst, op: Op(inst.word(0)), words: inst.operands_from(1) },
            op => Self { inst, op, words: inst.operands() },
        }
    }

    pub fn result(self) -> Id {
        self.inst.result()
    }

    pub fn ty(self) -> Type<'m> {
        self.inst.ty()
    }

    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).copied().unwrap_or(0)
    }

    pub fn arg(self, index: usize) -> InstRef<'m> {
        self.inst.module().def(Id(self.word(index)))
    }

    pub fn args_from(self, first: usize) -> impl Iterator<Item = InstRef<'m>> {
        (first..self.words.len()).map(move |index| self.arg(index))
    }
}

/// Each becomes one instruction of the hub, which DXIL has at minimum precision.
const NARROWED: [Op; 7] =
    [op::IAdd, op::ISub, op::IMul, op::ConvertFToS, op::ConvertFToU, op::ConvertSToF, op::ConvertUToF];

impl<'m> Lifter<'m> {
    pub(super) fn instruction(&mut self, inst: InstRef<'m>) -> Result {
        let (source, type_id) = (inst.result(), self.value_type(inst.ty())?);
        self.out.marks = self.marks(source) | self.precision_of(inst);
        if self.out.marks.has(Marks::RELAXED) && NARROWED.contains(&inst.op()) {
            self.out.marks = self.out.marks | Marks::NARROW;
        }
        let first_new = self.out.module().bound();
        let id = self.lift_code(Code::of(inst), type_id)?;
        if id.is_none() || source.is_none() {
            return Ok(());
        }
        *self.ids.entry(source) = id;
        if id.0 >= first_new && !self.out.value(id).is_constant() {
            self.describe_result(source, id)?;
            if super::matrices::is_product(inst.op()) && !self.is_kernel() {
                self.pass_fast_math_on(source, first_new..id.0);
            }
        } else if self.is_kernel() && inst.ty().is_pointer() && self.is_decorated(source) {
            // A cast that changes nothing in the hub may still say something about its pointer.
            let (byte, zero) = (self.out.int_type(8), self.out.u32(0));
            let copy = self.out.emit(ir::GetElementPtr, type_id, &[id.0, byte.0, 0, zero.0]);
            *self.ids.entry(source) = copy;
            self.describe_result(source, copy)?;
        }
        self.pass_non_uniform_on(source, id);
        Ok(())
    }

    pub(super) fn describe_result(&mut self, source: Id, id: Id) -> Result {
        self.pass_name_on(source, id);
        let held: &[_] = match self.out.value(id).op() {
            ir::Native => &[],
            // Its initialiser has become a store.
            ir::Alloca => &[Decoration::Alignment, Decoration::NonWritable],
            _ if self.is_kernel() => {
                &[Decoration::NoSignedWrap, Decoration::NoUnsignedWrap, Decoration::FPFastMathMode]
            }
            _ => &[Decoration::NoSignedWrap, Decoration::NoUnsignedWrap],
        };
        self.pass_decorations_on(source, id, held)
    }

    /// Gives the instruction's value, or none.
    pub(super) fn lift_code(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        if ChainForm::of(code.op).is_some() || matches!(code.op, op::ArrayLength | op::UntypedArrayLengthKHR) {
            // Addresses and sizes need all their bits, whatever precision the result has.
            self.out.marks = Marks::NONE;
        }
        if let Some(form) = ChainForm::of(code.op) {
            return self.access_chain(code, form);
        }
        match code.op {
            op::Nop | op::CompositeConstructContinuedINTEL => Ok(Id::NONE),
            op::Undef | op::PoisonKHR => Ok(self.out.undef(type_id)),
            op::FreezeKHR => self.value(code.arg(0)).map(|value| self.out.emit(ir::Freeze, type_id, &[value.0])),
            op::Variable | op::UntypedVariableKHR => self.local_variable(code.inst),
            op::Load => self.load(code),
            op::Store => self.store(code).map(|()| Id::NONE),
            op::CopyMemory => self.copy_memory(code).map(|()| Id::NONE),
            op::RawAccessChainNV => self.raw_chain(code),
            op::ArrayLength | op::UntypedArrayLengthKHR => self.array_length(code, type_id),
            op::PtrDiff => self.pointer_difference(code, type_id),
            op::SizeOf => {
                let pointer = if code.arg(0).role() == Role::Type { Type(code.arg(0)) } else { code.arg(0).ty() };
                let ty = if pointer.pointee().exists() { pointer.pointee() } else { pointer };
                self.natural_size(ty).map(|bytes| self.out.number(type_id, bytes))
            }
            op::CopyObject | op::Bitcast if self.pointers.contains_key(&Id(code.word(0))) && self.keeps_class(code) => {
                self.pointer(code.arg(0)).map(|pointer| self.define_pointer(code.inst, pointer))
            }
            op::CopyObject => self.value(code.arg(0)),
            op::UntypedImageTexelPointerEXT => {
                let image = self.load_from(code.arg(1), Type(code.arg(0)), Access::plain(code.inst))?;
                let rest = self.values(code.args_from(2))?;
                Ok(self.out.native(op::ImageTexelPointer, type_id, &[&[image], &rest[..]].concat()))
            }
            op::FunctionCall | op::FunctionPointerCallINTEL | op::AsmCallINTEL => self.call(code, type_id),
            op::ExtInst | op::ExtInstWithForwardRefsKHR => self.extended(code, type_id),
            op::CompositeConstruct => self.composite_construct(code.inst, type_id),
            _ => {
                let lifted = match opcode_info(code.op).map(|info| info.class) {
                    Some(Class::Atomic) => return self.atomic(code, type_id),
                    Some(Class::Composite) => self.composite(code, type_id)?,
                    _ => self.arithmetic(code, type_id)?,
                };
                lifted.map_or_else(|| self.native(code, type_id), Ok)
            }
        }
    }

    fn keeps_class(&self, code: Code<'m>) -> bool {
        code.ty().storage_class() == code.arg(0).ty().storage_class()
    }

    fn call(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        if code.op == op::FunctionPointerCallINTEL && !code.arg(0).ty().is_pointer() {
            return Err(Failure::unsupported(code.inst, "calls through what is no pointer"));
        }
        let parameters = code.args_from(1).map(|argument| self.type_id(argument.ty())).collect::<Result<Vec<_>>>()?;
        let result = self.type_id(code.ty())?;
        let (function_type, values) =
            (self.out.function_type(result, &parameters, false), self.values(code.args_from(0))?);
        Ok(self.out.emit(ir::Call, type_id, &followed_by(&[values[0].0, function_type.0, 0, 0, 0], &values[1..])))
    }

    fn extended(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        let (import, number) = (code.arg(0), code.word(1));
        match (ExtSet::imported_by(import), number) {
            (Some(ExtSet::Glsl), Glsl::Modf) => self.with_pointer_result(code, type_id, Glsl::ModfStruct),
            (Some(ExtSet::Glsl), Glsl::Frexp) => self.with_pointer_result(code, type_id, Glsl::FrexpStruct),
            (Some(ExtSet::DebugPrintf), DebugPrintf::DebugPrintf) => self.print(code, type_id),
            (Some(set), _)
                if !spirv::is_non_semantic(import) || matches!(set, ExtSet::DebugPrintf | ExtSet::DebugBreak) =>
            {
                self.emit_native(code, Operation::Extended(set, number), type_id)
            }
            _ if spirv::is_non_semantic(import) => {
                self.leave_out_non_semantic(code.inst);
                Ok(if type_id.is_some() { self.out.undef(type_id) } else { Id::NONE })
            }
            _ => Err(Failure::unsupported(code.inst, format!("instruction sets: {}", import.string(0)))),
        }
    }

    /// What prints a narrow integer extends it by the sign of its type, which the hub does not keep.
    fn print(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        if let Some(nothing) = code.args_from(2).find(|named| named.ty().is_void()) {
            return Err(Failure::unsupported(nothing, "printing what has no value"));
        }
        let mut arguments = self.native_arguments(code)?;
        for (argument, ty) in arguments.iter_mut().zip(code.args_from(2).map(|named| named.ty().scalar())) {
            if ty.is_signed() && ty.width() < u32::BITS {
                let (narrow, int) = (self.out.type_of(*argument), self.out.int_type(u32::BITS));
                let wide = self.out.shaped_like(narrow, int);
                *argument = self.out.resize(*argument, wide, true);
            }
        }
        Ok(self.out.native(Operation::Extended(ExtSet::DebugPrintf, DebugPrintf::DebugPrintf), type_id, &arguments))
    }

    /// An instruction that gives its second result through a pointer, as the one that gives both in a struct.
    fn with_pointer_result(&mut self, code: Code<'m>, type_id: Id, number: u32) -> Result<Id> {
        let (value, pointer) = (self.value(code.arg(2))?, code.arg(3));
        let ty = match pointer.ty().pointee() {
            ty if ty.exists() => ty,
            _ if number == Glsl::ModfStruct => code.ty(),
            _ => return self.emit_native(code, Operation::glsl(Glsl::Frexp), type_id),
        };
        let second_type = self.type_id(ty)?;
        let pair_type = self.out.struct_type(&[type_id, second_type], false);
        let pair = self.out.native(Operation::glsl(number), pair_type, &[value]);
        // The precision is that of the result alone.
        let marks = std::mem::take(&mut self.out.marks);
        let second = self.out.extract(pair, 1);
        self.store_to(pointer, ty, second, Access::plain(code.inst))?;
        self.out.marks = marks;
        Ok(self.out.extract(pair, 0))
    }

    pub(super) fn native(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        self.emit_native(code, code.op.into(), type_id)
    }

    fn emit_native(&mut self, code: Code<'m>, operation: Operation, type_id: Id) -> Result<Id> {
        let (arguments, pointees) = self.arguments_and_pointees(code)?;
        let id = self.out.native(operation, type_id, &arguments);
        self.out.description.argument_pointees.extend(pointees.into_iter().map(|(position, ty)| ((id, position), ty)));
        self.keep_pointee(id, code.ty())?;
        Ok(id)
    }

    pub(super) fn keep_pointee(&mut self, id: Id, ty: Type<'m>) -> Result {
        if ty.pointee().exists() && !self.is_descriptor(ty.storage_class(), ty.pointee())? {
            let pointee = self.type_id(ty.pointee())?;
            self.out.description.pointees.insert(id, pointee);
        }
        Ok(())
    }

    pub(super) fn native_arguments(&mut self, code: Code<'m>) -> Result<Vec<Id>> {
        self.arguments_and_pointees(code).map(|(arguments, _)| arguments)
    }

    /// The arguments, and in a kernel the position and the pointee of each that is a pointer.
    #[expect(clippy::type_complexity, reason = "two lists")]
    fn arguments_and_pointees(&mut self, code: Code<'m>) -> Result<(Vec<Id>, Vec<(usize, Id)>)> {
        let inst = code.inst;
        let first = match inst.op() {
            op::SpecConstantOp => 1,
            op::ExtInst | op::ExtInstWithForwardRefsKHR => 2,
            _ => 0,
        };
        let mut operands = Vec::with_capacity(code.words.len());
        spirv::decode(inst, |operand| operands.extend((operand.index >= first).then_some(operand)))
            .map_err(|error| Failure::unsupported(inst, format!("unknown instructions: {}", error.fault)))?;
        let (mut arguments, mut pointees) = (Vec::with_capacity(operands.len()), Vec::new());
        for operand in operands {
            let (word, named) = (inst.word(operand.index), inst.arg(operand.index));
            match operand.kind {
                kind if kind.is_id() && named.op() == op::AliasScopeListDeclINTEL => {}
                kind if kind.is_id() => {
                    if self.is_kernel() && named.ty().pointee().exists() {
                        pointees.push((arguments.len(), self.type_id(named.ty().pointee())?));
                    }
                    arguments.push(self.native_argument(code, named)?);
                }
                Kind::Enum(EnumKind::MemoryAccess) => {
                    let coherent = [MemoryAccess::NonPrivatePointer, MemoryAccess::Volatile];
                    self.note_coherence(
                        &arguments,
                        !self.is_kernel() && coherent.iter().any(|&it| MemoryAccess(word).has(it)),
                    );
                    arguments.push(self.out.literal(word & !ALIAS_OPERANDS));
                }
                Kind::Enum(EnumKind::ImageOperands) => {
                    let coherent = [ImageOperands::NonPrivateTexel, ImageOperands::VolatileTexel];
                    self.note_coherence(&arguments, coherent.iter().any(|&it| ImageOperands(word).has(it)));
                    arguments.push(self.out.literal(word));
                }
                _ => arguments.extend((0..operand.words).map(|at| self.out.literal(inst.word(operand.index + at)))),
            }
        }
        Ok((arguments, pointees))
    }

    fn note_coherence(&mut self, arguments: &[Id], is_coherent: bool) {
        if let (true, Some(&accessed)) = (is_coherent, arguments.first()) {
            self.make_coherent(accessed, Scope::Device);
        }
    }

    fn native_argument(&mut self, code: Code<'m>, named: InstRef<'m>) -> Result<Id> {
        if named.role() == Role::Type {
            return self.type_id(Type(named));
        }
        let (value, mut pointee) = (self.value(named)?, named.ty().pointee());
        if named.ty().op() == op::TypeUntypedPointerKHR {
            let matrices = [code.ty(), code.arg(1).ty()];
            pointee = matrices.into_iter().find(|ty| ty.is_cooperative_matrix()).map_or(pointee, Type::element);
        }
        let counts_in_pointees = || code.op.name().is_some_and(|name| name.starts_with("OpCooperative"));
        if self.is_kernel() || !pointee.exists() || !counts_in_pointees() {
            return Ok(value);
        }
        let (pointee, pointer_type) = (self.type_id(pointee)?, self.out.type_of(value));
        Ok(self.out.native(op::UntypedAccessChainKHR, pointer_type, &[pointee, value]))
    }
}
