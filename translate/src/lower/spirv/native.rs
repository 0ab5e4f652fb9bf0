//! The SPIR-V instructions that the hub holds as they are. They differ only in signs, matrices and pointers.

use spvdx_model::llvm::{Type, Value, at};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{Class, Decoration, ExtSet, StorageClass, TensorOperands, op, opcode_info};
use spvdx_model::{Id, Op, Role, limits};

use super::Lowering;
use super::out::{with_string, words};
use super::shapes::is_address;
use crate::hub::{ImageType, Operation, Scalar, VECTOR_LANES, native_opcode};
use crate::passes::has_effect;
use crate::{Failure, Result};

/// Whether the arrays that it takes or gives are matrices.
fn is_about_matrices(operation: Operation) -> bool {
    match operation {
        Operation::Extended(set, number) => {
            set == ExtSet::Glsl && matches!(number, Glsl::Determinant | Glsl::MatrixInverse)
        }
        Operation::Core(op::Transpose | op::OuterProduct) => true,
        Operation::Core(op) => op
            .name()
            .filter(|name| !name.starts_with("OpCooperative"))
            .is_some_and(|name| ["Matrix", "ObjectToWorld", "WorldToObject"].iter().any(|part| name.contains(part))),
    }
}

/// Whether it gives a texel, or a residency code and a texel.
fn gives_texel(operation: Operation) -> bool {
    let Operation::Core(op) = operation else { return false };
    operation.class() == Some(Class::Image)
        && op.name().is_some_and(|name| ["Sample", "Fetch", "Gather", "Read"].iter().any(|part| name.contains(part)))
        && op != op::SampledImage
        && op != op::ImageQuerySamples
}

/// Whether it is a cooperative matrix or vector of signed integers.
fn has_signed_components(ty: Type<'_>) -> bool {
    native_opcode(ty).is_some() && ty.word(at::TypeNative::signed) != 0
}

fn is_signed_value(value: Value<'_>) -> bool {
    value.role() != Role::Type && has_signed_components(value.ty())
}

/// Whether an argument is what is written to a tensor of signed integers, or what is read outside one.
fn is_signed_tensor_element(inst: Value<'_>, operation: Operation, position: usize) -> bool {
    let argument = |index| Operation::argument(inst.0, index);
    let has_default = |mask| TensorOperands(mask).has(TensorOperands::OutOfBoundsValueARM);
    let is_element = match operation {
        Operation::Core(op::TensorWriteARM) => position == 2,
        Operation::Core(op::TensorReadARM) => position == 3 && Operation::literal(argument(2)).is_some_and(has_default),
        _ => false,
    };
    is_element && has_signed_components(argument(0).ty())
}

impl<'h> Lowering<'h> {
    pub(super) fn native(&mut self, inst: Value<'h>) -> Result<Id> {
        let operation = Operation::of(inst.0).ok_or_else(|| Failure::Internal(format!("{:?} is unknown", inst.0)))?;
        if operation == op::ImageTexelPointer.into() {
            return self.texel_pointer(inst);
        }
        if operation == op::UntypedAccessChainKHR.into() {
            return self.component_pointer(inst);
        }
        let is_aggregate = |ty: Type<'_>| ty.is_array() || ty.is_struct();
        if operation == op::AbortKHR.into() && is_aggregate(Operation::argument(inst.0, 1).ty()) {
            return Err(Failure::unsupported(inst.0, "aborts whose message has a layout"));
        }
        if operation.class() == Some(Class::Atomic) {
            return self.native_atomic(inst, operation);
        }
        let (opcode, mut operands) = match operation {
            Operation::Core(opcode) => (opcode, Vec::new()),
            Operation::Extended(set, number) => {
                let import =
                    self.out.intern(op::ExtInstImport, Id::NONE, &with_string(&[], set.info().import.as_bytes()));
                (op::ExtInst, vec![import.0, number])
            }
        };
        for (position, argument) in Operation::arguments(inst.0).enumerate() {
            operands.push(match Operation::literal(argument) {
                Some(word) => word,
                None => self.native_argument(inst, operation, position)?.0,
            });
        }
        if opcode_info(opcode).is_some_and(|info| !info.has_result) {
            self.out.statement(opcode, &operands);
            return Ok(Id::NONE);
        }
        if opcode == op::AllocateNodePayloadsAMDX {
            let payloads = self.object(inst)?.shape.id;
            let pointer = self.out.pointer_type(StorageClass::NodePayloadAMDX, payloads);
            let result = self.out.emit(opcode, pointer, &operands);
            self.out.kept.push(result);
            return Ok(result);
        }
        let (plain, declared) = (self.type_id(inst.ty())?, self.native_result_type(inst, operation)?);
        if opcode.role() == Role::Constant {
            return Ok(self.out.intern(opcode, declared, &operands));
        }
        // A texel buffer has lost its sampler.
        if matches!(opcode, op::SampledImage | op::Image) && self.out.type_of(Id(operands[0])) == declared {
            return Ok(Id(operands[0]));
        }
        if Operation::arguments(inst.0).any(|it| it.role() == Role::Function)
            && (is_signed_value(inst) || Operation::arguments(inst.0).any(is_signed_value))
        {
            return Ok(self.on_unsigned_matrices(inst, opcode, declared, operands));
        }
        let result = self.out.emit(opcode, declared, &operands);
        if has_effect(inst.0) {
            self.out.kept.push(result);
        }
        if matches!(opcode, op::SampledImage | op::Image)
            && operands.iter().any(|&id| self.non_uniform.contains(&Id(id)))
        {
            self.mark_non_uniform(result);
        }
        Ok(self.out.retype(result, plain))
    }

    /// For an instruction that calls a function on the components of matrices, since a function's integers have no sign.
    fn on_unsigned_matrices(&mut self, inst: Value<'h>, opcode: Op, type_id: Id, mut operands: Vec<u32>) -> Id {
        for (operand, _) in operands.iter_mut().zip(Operation::arguments(inst.0)).filter(|it| is_signed_value(it.1)) {
            let unsigned = self.unsigned_matrix_type(self.out.type_of(Id(*operand)));
            *operand = self.out.pure(op::Bitcast, unsigned, &[*operand]).0;
        }
        let result = if has_signed_components(inst.ty()) { self.unsigned_matrix_type(type_id) } else { type_id };
        let value = self.out.emit(opcode, result, &operands);
        self.out.kept.push(value);
        if result == type_id { value } else { self.out.pure(op::Bitcast, type_id, &[value.0]) }
    }

    fn unsigned_matrix_type(&mut self, signed: Id) -> Id {
        let matrix = self.out.def(signed);
        let (declaration, bits, mut parts) = (matrix.op(), matrix.arg(0).word(0), matrix.operands().to_vec());
        parts[0] = self.out.scalar_type(Scalar::Unsigned(bits)).0;
        self.out.intern(declaration, Id::NONE, &parts)
    }

    pub(super) fn mark_non_uniform(&mut self, id: Id) {
        if self.non_uniform.insert(id) {
            self.out.decorate(id, Decoration::NonUniform, &[]);
        }
    }

    fn native_argument(&mut self, inst: Value<'h>, operation: Operation, position: usize) -> Result<Id> {
        let argument = Operation::argument(inst.0, position);
        if argument.as_symbol().is_some_and(|callback| callback.parameters().any(|it| it.ty().is_pointer())) {
            return Err(self.unsupported(format!("functions that take pointers as operands of {operation}")));
        }
        if argument.role() == Role::Type {
            return self.type_id(Type(argument.0));
        }
        if Operation::of(argument.0) == Some(op::UntypedAccessChainKHR.into())
            && self.values.get(argument.result()).is_none()
        {
            return self.typed_pointer(argument);
        }
        if argument.ty().is_pointer() && !is_address(argument.ty()) && argument.role() != Role::Function {
            // An interpolant has the result's type, and so has the whole part of `Modf`.
            let gives_pointee = matches!(operation, Operation::Extended(_, number) if number != Glsl::Frexp);
            return self.pointer_argument(argument, gives_pointee.then(|| inst.ty()));
        }
        let mut value = self.value(argument)?;
        if !self.spec_constants.is_empty() {
            value = self.as_constant(value, &mut { limits::CONSTANT_NESTING }).unwrap_or(value);
        }
        let image =
            ImageType::of(Operation::argument(inst.0, 0).ty()).filter(|_| operation.class() == Some(Class::Image));
        let is_texel = operation == op::ImageWrite.into() && position == 2;
        // A constant after the mask of image operands is an offset, which may be negative, or a level or a sample.
        let follows_mask = || Operation::arguments(inst.0).take(position).any(|it| Operation::literal(it).is_some());
        let is_component =
            matches!(operation, Operation::Core(op::CompositeConstruct | op::CompositeInsert | op::MatrixTimesScalar))
                && has_signed_components(inst.ty())
                && argument.ty().is_int();
        if is_component || is_signed_tensor_element(inst, operation, position) {
            return self.signed_type(argument.ty()).map(|signed| self.out.retype(value, signed));
        }
        Ok(match image {
            Some(image) if is_texel && image.is_signed => {
                let signed = self.signed_type(argument.ty())?;
                self.out.retype(value, signed)
            }
            Some(_)
                if argument.role() == Role::Constant && argument.ty().scalar().bits() != Some(1) && follows_mask() =>
            {
                let signed = self.shape_with(argument.ty(), signed_scalar(argument.ty()))?;
                self.constant(argument, &signed)?
            }
            _ if argument.ty().is_array() && is_about_matrices(operation) => {
                let matrix = self.matrix_type(argument.ty())?;
                self.out.retype(value, matrix)
            }
            _ => value,
        })
    }

    fn native_result_type(&mut self, inst: Value<'h>, operation: Operation) -> Result<Id> {
        let ty = inst.ty();
        if ty.is_array() && is_about_matrices(operation) {
            return self.matrix_type(ty);
        }
        if matches!(operation, Operation::Core(op::CompositeExtract | op::TensorReadARM))
            && has_signed_components(Operation::argument(inst.0, 0).ty())
        {
            return self.signed_type(ty);
        }
        let image = ImageType::of(Operation::argument(inst.0, 0).ty());
        if !(image.is_some_and(|image| image.is_signed) && gives_texel(operation)) {
            return self.type_id(ty);
        }
        match (ty.is_struct(), ty.member(0), ty.member(1)) {
            (true, Some(code), Some(texel)) => {
                let members = [self.type_id(code)?, self.signed_type(texel)?];
                Ok(self.out.intern(op::TypeStruct, Id::NONE, &words(&members)))
            }
            _ => self.signed_type(ty),
        }
    }

    fn signed_type(&mut self, ty: Type<'_>) -> Result<Id> {
        Ok(self.shape_with(ty, signed_scalar(ty))?.id)
    }

    /// The matrix for an array of vectors.
    pub(super) fn matrix_type(&mut self, ty: Type<'_>) -> Result<Id> {
        let Some(columns @ 2..=VECTOR_LANES) = ty.length() else {
            return Err(Failure::invalid(*ty, format!("{ty} is no matrix, which has 2, 3 or 4 columns")));
        };
        let column = self.type_id(ty.element().unwrap_or(ty))?;
        Ok(self.out.intern(op::TypeMatrix, Id::NONE, &[column.0, columns as u32]))
    }
}

/// For integers, or vectors or arrays of them.
fn signed_scalar(ty: Type<'_>) -> Option<Scalar> {
    ty.element().map_or_else(|| ty.int_bits().map(Scalar::Signed), signed_scalar)
}
