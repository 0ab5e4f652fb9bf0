//! A kernel's types.

use spvdx_model::Id;
use spvdx_model::llvm::{Type, op as ir};
use spvdx_model::spirv::{Decoration, FPEncoding, FunctionParameterAttribute, StorageClass, op};

use super::prepare::{is_pointer_vector, lacks_vector};
use crate::Result;
use crate::hub::{Scalar, space};
use crate::lower::spirv::Lowering;
use crate::lower::spirv::out::{with_string, words};

impl Lowering<'_> {
    pub(in crate::lower::spirv) fn kernel_type(&mut self, ty: Type<'_>) -> Result<Id> {
        if let Some(&known) = self.kernel.types.get(&ty.result()) {
            return Ok(known);
        }
        let id = match ty.op() {
            ir::TypeInt if ty.bits() == Some(1) => self.out.scalar_type(Scalar::Bool),
            ir::TypeInt => self.out.scalar_type(Scalar::Unsigned(self.container_bits(ty.bits().unwrap_or(32)))),
            ir::TypeHalf | ir::TypeFloat | ir::TypeDouble => {
                self.out.scalar_type(Scalar::Float(ty.bits().unwrap_or(32)))
            }
            ir::TypeBFloat => self.out.intern(op::TypeFloat, Id::NONE, &[16, FPEncoding::BFloat16KHR.0]),
            ir::TypePointer => self.pointer_to(ty, None)?,
            ir::TypeVector => self.kernel_vector(ty)?,
            ir::TypeArray => self.kernel_array(ty)?,
            ir::TypeStruct | ir::TypeNamedStruct => self.kernel_struct(ty)?,
            ir::TypeOpaque => self.out.intern(op::TypeOpaque, Id::NONE, &with_string(&[], ty.name())),
            ir::TypeNative => self.native_type(ty)?,
            ir::TypeFunction if !ty.is_variadic() => {
                let types = ty.return_type().into_iter().chain(ty.parameters()).map(|part| self.type_id(part));
                let types = types.collect::<Result<Vec<_>>>()?;
                self.out.intern(op::TypeFunction, Id::NONE, &words(&types))
            }
            ir::TypeFunction => return Err(self.unsupported("variadic functions")),
            _ => return Err(self.unsupported(format!("types that SPIR-V lacks: {ty}"))),
        };
        self.kernel.types.insert(ty.result(), id);
        Ok(id)
    }

    pub(super) fn storage_class(&self, pointer: Type<'_>) -> Result<StorageClass> {
        let class = pointer.address_space().and_then(space::class_of);
        class.ok_or_else(|| self.unsupported(format!("address spaces that SPIR-V lacks: {pointer}")))
    }

    /// A pointer in the same space, to the output's `pointee` or else to bytes.
    pub(super) fn pointer_to(&mut self, pointer: Type<'_>, pointee: Option<Id>) -> Result<Id> {
        let pointee = pointee.unwrap_or_else(|| self.out.scalar_type(Scalar::Unsigned(8)));
        Ok(self.out.pointer_type(self.storage_class(pointer)?, pointee))
    }

    /// The type of a parameter or a result, with what the description says that `key` points to.
    pub(super) fn declared_type(&mut self, ty: Type<'_>, key: Id) -> Result<Id> {
        let pointee = self.description.pointees.get(&key).map(|&pointee| Type(self.hub.def(pointee)));
        let pointee = match pointee.filter(|&pointee| ty.is_pointer() && !pointee.is_void()) {
            Some(pointee) if self.has_same_layout(pointee) => self.type_id(pointee)?,
            Some(pointee) if self.description.has_attribute(key, FunctionParameterAttribute::ByVal) => {
                self.block_like(pointee)?
            }
            _ => return self.type_id(ty),
        };
        self.pointer_to(ty, Some(pointee))
    }

    /// An array of integers with the size of a type, and with its alignment up to eight bytes.
    fn block_like(&mut self, ty: Type<'_>) -> Result<Id> {
        let (size, alignment) = self.description.data_layout.size_and_alignment(ty);
        let unit = alignment.clamp(1, 8);
        let length = u32::try_from(size / unit).ok().filter(|&length| length > 0);
        let length = length.ok_or_else(|| self.unsupported(format!("zero-length arrays: {ty} is passed by value")))?;
        let integer = self.out.scalar_type(Scalar::Unsigned(unit as u32 * 8));
        Ok(self.out.array_type(integer, Some(length)))
    }

    fn is_array_for_vector(&self, ty: Type<'_>) -> bool {
        is_pointer_vector(ty) || lacks_vector(ty) && !self.kernel.dialects.has_any_lanes
    }

    /// Whether SPIR-V has the type, with each of its parts in the same place.
    pub(super) fn has_same_layout(&self, ty: Type<'_>) -> bool {
        if ty.is_struct() && self.kernel.types.contains_key(&ty.result()) {
            return true;
        }
        let is_empty_array = ty.is_array() && ty.length() == Some(0);
        let mut parts = ty.element().into_iter().chain(ty.members());
        !is_empty_array && !self.is_array_for_vector(ty) && parts.all(|part| self.has_same_layout(part))
    }

    fn kernel_vector(&mut self, ty: Type<'_>) -> Result<Id> {
        let (scalar, lanes) = (self.type_id(ty.scalar())?, ty.lanes().unwrap_or(1) as u32);
        Ok(match lanes {
            1 => scalar,
            _ if self.is_array_for_vector(ty) => self.out.array_type(scalar, Some(lanes)),
            _ => self.out.intern(op::TypeVector, Id::NONE, &[scalar.0, lanes]),
        })
    }

    /// The type of an element or a member.
    fn part_type(&mut self, part: Type<'_>) -> Result<Id> {
        if self.is_array_for_vector(part) {
            return Err(self.unsupported(format!("vectors that SPIR-V lacks, in aggregates: {part}")));
        }
        self.type_id(part)
    }

    fn kernel_array(&mut self, ty: Type<'_>) -> Result<Id> {
        let element = self.part_type(ty.element().unwrap_or(ty))?;
        let length = match ty.length().unwrap_or(0) {
            0 if self.description.is_amdgcn => self.out.uint(u32::MAX),
            0 => return Err(self.unsupported(format!("zero-length arrays: a kernel cannot use {ty}"))),
            length => {
                let bits = if u32::try_from(length).is_ok() { 32 } else { 64 };
                let integer = self.out.scalar_type(Scalar::Unsigned(bits));
                self.out.splat(integer, length)
            }
        };
        Ok(self.out.intern(op::TypeArray, Id::NONE, &[element.0, length.0]))
    }

    fn kernel_struct(&mut self, ty: Type<'_>) -> Result<Id> {
        let members = ty.members().map(|member| self.part_type(member)).collect::<Result<Vec<_>>>()?;
        if members.len() > spvdx_model::limits::SPIRV_COMPOSITE_PARTS {
            return Err(
                self.unsupported(format!("huge structs: one instruction cannot hold {} members", members.len()))
            );
        }
        let id = self.out.global(op::TypeStruct, Id::NONE, &words(&members));
        self.out.name(id, ty.name());
        if ty.is_packed() {
            self.out.decorate(id, Decoration::CPacked, &[]);
        }
        for (member, decoration, literals) in
            self.description.member_decorations.get(&ty.result()).into_iter().flatten()
        {
            self.out.annotate(op::MemberDecorate, &[&[id.0, *member, decoration.0], &literals[..]].concat());
        }
        Ok(id)
    }
}
