//! Types, as values and plain memory have them.

use spvdx_model::llvm::{WIDEST_INT, followed_by, op as ir};
use spvdx_model::spirv::{self, Capability, Decoration, FPEncoding, StorageClass, Type, op};
use spvdx_model::{Id, Inst, InstRef, Op, Role, limits};

use super::Lifter;
use crate::hub::{Scalar, space};
use crate::{Failure, Result};

/// The length by which a module for amdgcn declares dynamic shared memory.
const AMDGCN_DYNAMIC_LENGTH: u64 = u32::MAX as u64;

/// The decorations of a member that say where it is, which only the layout of a buffer heeds.
const PLACEMENT: [Decoration; 5] =
    [Decoration::Offset, Decoration::OffsetIdEXT, Decoration::MatrixStride, Decoration::RowMajor, Decoration::ColMajor];

/// The operands of an instruction and of those that continue it.
pub(super) fn continued_operands(inst: InstRef<'_>) -> Vec<InstRef<'_>> {
    const CONTINUATIONS: [Op; 4] = [
        op::TypeStructContinuedINTEL,
        op::ConstantCompositeContinuedINTEL,
        op::SpecConstantCompositeContinuedINTEL,
        op::CompositeConstructContinuedINTEL,
    ];
    let module = inst.module();
    let following = module.range(Inst(inst.handle().0 + 1)..Inst(module.len() as u32));
    let all = [inst].into_iter().chain(following.take_while(|next| CONTINUATIONS.contains(&next.op())));
    all.flat_map(|inst| inst.ids_from(0)).map(|id| module.def(id)).collect()
}

/// How an interface declares the scalars of a type. What is no ordinary number is its bits.
pub(super) fn declared_scalar(ty: Type<'_>) -> Scalar {
    let scalar = ty.without_arrays().scalar();
    match scalar.op() {
        op::TypeBool => Scalar::Bool,
        op::TypeInt if scalar.is_signed() => Scalar::Signed(scalar.width()),
        op::TypeFloat if scalar.encoding().is_none() => Scalar::Float(scalar.width()),
        op::TypeInt | op::TypeFloat => Scalar::Unsigned(scalar.width()),
        _ => Scalar::Unsigned(u64::BITS),
    }
}

impl<'m> Lifter<'m> {
    /// The type of a value; none for void.
    pub(super) fn value_type(&mut self, ty: Type<'m>) -> Result<Id> {
        if ty.is_void() || !ty.exists() { Ok(Id::NONE) } else { self.type_id(ty) }
    }

    pub(super) fn type_id(&mut self, ty: Type<'m>) -> Result<Id> {
        let known = *self.ids.get(ty.id());
        if known.is_some() {
            return Ok(known);
        }
        let id = self.nested(ty.0, limits::TYPE_NESTING, |this| this.new_type(ty))?;
        self.weights.add(ty.0, ty.parts().map(Type::id))?;
        *self.ids.entry(ty.id()) = id;
        Ok(id)
    }

    pub(super) fn is_native(&self, type_id: Id) -> bool {
        self.out.ty(type_id).op() == ir::TypeNative
    }

    fn new_type(&mut self, ty: Type<'m>) -> Result<Id> {
        Ok(match (ty.op(), ty.encoding()) {
            (op::TypeVoid, _) => self.out.simple_type(ir::TypeVoid),
            (op::TypeBool, _) => self.out.bool_type(),
            (op::TypeInt, _) if !(1..=WIDEST_INT).contains(&ty.width()) => {
                return Err(Failure::unsupported(ty.0, format!("integers of this width: {} bits", ty.width())));
            }
            (op::TypeInt, _) => self.out.int_type(ty.width()),
            (op::TypeFloat, None) if matches!(ty.width(), 16 | 32 | 64) => self.out.float_type(ty.width()),
            (op::TypeFloat, Some(FPEncoding::BFloat16KHR)) => self.out.simple_type(ir::TypeBFloat),
            (op::TypeVectorIdEXT, _) if self.declares(Capability::CooperativeVectorNV) => self.native_type(ty)?,
            (op::TypeVector | op::TypeVectorIdEXT, _) => {
                let (component, lanes) = (self.type_id(ty.element())?, self.length(ty)?);
                if lanes == 0 {
                    let feature = "specialisation constants at values that are not valid: a vector has no components";
                    return Err(Failure::unsupported(ty.0, feature));
                }
                self.part_count(ty.0, lanes)?;
                if self.is_native(component) {
                    self.native_type(ty)?
                } else {
                    self.out.vector_type(component, lanes as u32)
                }
            }
            (op::TypeMatrix | op::TypeArray | op::TypeRuntimeArray, _) => {
                let (element, length) = (self.type_id(ty.element())?, self.length(ty)?);
                let is_dynamic = self.out.description.is_amdgcn && length == AMDGCN_DYNAMIC_LENGTH;
                self.out.array_type(element, if is_dynamic { 0 } else { length })
            }
            (op::TypeStruct, _) => self.struct_type(ty)?,
            (op::TypeOpaque, _) => {
                let id = self.out.push(ir::TypeOpaque, Id::NONE, &[]);
                self.out.tables().set_name(id, ty.0.string(0).as_bytes());
                id
            }
            (op::TypePointer | op::TypeUntypedPointerKHR, _) => self.pointer_type(ty)?,
            (op::TypeFunction, _) => {
                let types = (0..ty.0.operand_count()).map(|index| self.type_id(Type(ty.0.arg(index))));
                let types = types.collect::<Result<Vec<_>>>()?;
                self.out.function_type(types[0], &types[1..], false)
            }
            _ if ty.exists() => self.native_type(ty)?,
            _ => return Err(Failure::invalid(ty.0, "a type is needed here")),
        })
    }

    /// How many elements, columns or components; 0 for an array without a length.
    pub(super) fn length(&mut self, ty: Type<'m>) -> Result<u64> {
        match ty.op() {
            op::TypeArray | op::TypeVectorIdEXT => self.fixed_number(ty.0.arg(1)),
            _ => Ok(ty.count().unwrap_or(0)),
        }
    }

    /// How many parts a value has that is taken apart or put together one part at a time.
    pub(super) fn part_count(&self, at: InstRef<'_>, length: u64) -> Result<u32> {
        if length > limits::SPIRV_COMPOSITE_PARTS as u64 || self.out.module().len() > limits::INLINED_INSTRUCTIONS {
            return Err(Failure::unsupported(at, "huge composites: their parts pass spvdx's limits"));
        }
        Ok(length as u32)
    }

    fn struct_type(&mut self, ty: Type<'m>) -> Result<Id> {
        let members = continued_operands(ty.0).into_iter().map(|member| self.type_id(Type(member)));
        let members = members.collect::<Result<Vec<_>>>()?;
        let mut decorations = Vec::new();
        if self.is_kernel() {
            for decorated in self.decorations.with_members(ty.id()).collect::<Vec<_>>() {
                let Some(member) = decorated.member else { continue };
                let list = self.other_decorations([decorated], &PLACEMENT)?;
                decorations.extend(list.into_iter().map(|(kind, literals)| (member, kind, literals)));
            }
        }
        let (name, is_packed) = (self.name(ty.id()), self.has(ty.id(), Decoration::CPacked));
        // Text spells a literal struct out at each use.
        const MOST_LITERAL_MEMBERS: usize = 64;
        if name.is_empty() && decorations.is_empty() && members.len() <= MOST_LITERAL_MEMBERS {
            return Ok(self.out.struct_type(&members, is_packed));
        }
        let id = self.out.named_struct(&name, &members, is_packed);
        if !decorations.is_empty() {
            self.out.description.member_decorations.insert(id, decorations);
        }
        Ok(id)
    }

    /// Whether it is an image, a sampler or the like, or arrays of them, that a shader's descriptors hold.
    pub(super) fn is_descriptor(&mut self, class: Option<StorageClass>, held: Type<'m>) -> Result<bool> {
        if class != Some(StorageClass::UniformConstant) || self.is_kernel() || !held.exists() {
            return Ok(false);
        }
        self.type_id(held.without_arrays()).map(|element| self.is_native(element))
    }

    /// A pointer to a descriptor is what the descriptor holds.
    fn pointer_type(&mut self, ty: Type<'m>) -> Result<Id> {
        if !ty.pointee().is_array() && self.is_descriptor(ty.storage_class(), ty.pointee())? {
            return self.type_id(ty.pointee());
        }
        Ok(self.out.pointer_in(self.space_of(StorageClass(ty.0.word(0)), ty.pointee())))
    }

    pub(super) fn space_of(&self, class: StorageClass, held: Type<'_>) -> u32 {
        let is_storage =
            class == StorageClass::Uniform && self.has(held.without_arrays().id(), Decoration::BufferBlock);
        if is_storage { space::STORAGE_BUFFER } else { space::of_class(class) }
    }

    fn native_type(&mut self, ty: Type<'m>) -> Result<Id> {
        let mut found = Vec::new();
        spirv::decode(ty.0, |operand| found.push(operand))
            .map_err(|it| Failure::invalid(ty.0, it.fault.to_string()))?;
        let mut operands = Vec::new();
        for operand in found {
            let named = ty.0.arg(operand.index);
            match operand.kind.is_id() {
                true if named.role() == Role::Type => operands.push(self.type_id(Type(named))?),
                true => operands.push(self.fixed_value(named)?),
                false => operands.extend((0..operand.words).map(|at| self.out.literal(ty.0.word(operand.index + at)))),
            }
        }
        let is_signed = ty.op() != op::TypeFloat && ty.part(0).is_signed() && ty.0.operand_count() > 0;
        if ty.op() == op::TypeNodePayloadArrayAMDX {
            operands.extend(self.payload_operands(ty)?);
        }
        Ok(self.out.intern(ir::TypeNative, Id::NONE, &followed_by(&[ty.op().0, is_signed.into()], &operands)))
    }
}
