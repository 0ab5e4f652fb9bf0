//! Where the parts of a type lie in memory that has an explicit layout.

use std::rc::Rc;

use spvdx_model::spirv::{Decorated, Decoration, StorageClass, Type, op};
use spvdx_model::{Id, limits, unpack_string};

use super::Lifter;
use super::types::declared_scalar;
use crate::hub::{Layout, Member};
use crate::{Failure, Result};

/// The bytes between a matrix's columns and between their components, which the member that holds it declares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Strides {
    column: Option<u32>,
    component: Option<u32>,
}

impl Strides {
    pub const NATURAL: Self = Self { column: None, component: None };

    /// Whether a vector's components follow one another.
    pub fn is_contiguous(self) -> bool {
        self.component.is_none()
    }

    /// Whether the type alone says where the parts of a value are.
    pub fn are_implied_by(self, ty: Type<'_>) -> bool {
        let ty = ty.without_arrays();
        let is_tight = |column| column == scalar_bytes(ty) * ty.element().count().unwrap_or(0) as u32;
        ty.is_scalar() || self.is_contiguous() && (!ty.is_matrix() || self.column.is_none_or(is_tight))
    }
}

/// A number of bytes, which a constant gives where only the driver knows the size of a descriptor.
#[derive(Clone, Copy)]
pub(super) enum Distance {
    Bytes(u32),
    Constant(Id),
}

pub(super) fn scalar_bytes(ty: Type<'_>) -> u32 {
    declared_scalar(ty).bits().div_ceil(8)
}

impl<'m> Lifter<'m> {
    pub(super) fn has_explicit_layout(&self, class: StorageClass) -> bool {
        match class {
            _ if self.is_kernel() => false,
            StorageClass::Workgroup => self.workgroup_blocks.is_some(),
            StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR
            | StorageClass::PhysicalStorageBuffer => true,
            _ => false,
        }
    }

    pub(super) fn natural_size(&mut self, ty: Type<'m>) -> Result<u64> {
        let type_id = self.type_id(ty)?;
        Ok(self.out.description.data_layout.size(self.out.ty(type_id)))
    }

    /// Whether the hub's type alone puts every part where the decorations do.
    pub(super) fn has_natural_layout(&mut self, ty: Type<'m>) -> Result<bool> {
        let (declared, type_id) = (self.layout(ty, Strides::NATURAL)?, self.type_id(ty)?);
        Ok(declared.places_as(&Layout::of(self.out.ty(type_id), self.out.description.data_layout)))
    }

    /// Between the elements of an array, a matrix or a vector, or between those that a pointer steps over.
    pub(super) fn stride(&mut self, ty: Type<'m>, element: Type<'m>, strides: Strides) -> Result<Distance> {
        let declared = match ty.op() {
            op::TypeMatrix => strides.column,
            op::TypeVector | op::TypeVectorIdEXT => strides.component,
            _ => match self.decoration(ty.id(), Decoration::ArrayStrideIdEXT) {
                Some(decorated) => return Ok(Distance::Constant(Id(decorated.value()))),
                None => self.decoration(ty.id(), Decoration::ArrayStride).map(Decorated::value),
            },
        };
        Ok(Distance::Bytes(match declared {
            Some(bytes) => bytes,
            None => u32::try_from(self.natural_size(element)?).unwrap_or(u32::MAX),
        }))
    }

    /// A member's offset and its strides.
    pub(super) fn member_place(&mut self, ty: Type<'m>, index: u32) -> Result<(Distance, Strides)> {
        let (mut offset, mut stride, mut is_row_major) = (None, None, false);
        for decorated in self.decorations.of_member(ty.id(), index) {
            match decorated.kind {
                Decoration::Offset => offset = Some(Distance::Bytes(decorated.value())),
                Decoration::OffsetIdEXT => offset = Some(Distance::Constant(Id(decorated.value()))),
                Decoration::MatrixStride => stride = Some(decorated.value()),
                Decoration::RowMajor => is_row_major = true,
                _ => {}
            }
        }
        let member = ty.part(index as usize).without_arrays();
        let strides = match (member.is_matrix(), is_row_major) {
            (false, _) => Strides::NATURAL,
            (true, false) => Strides { column: stride, component: None },
            (true, true) => {
                let tight = scalar_bytes(member) * member.count().unwrap_or(0) as u32;
                Strides { column: Some(scalar_bytes(member)), component: Some(stride.unwrap_or(tight)) }
            }
        };
        let offset = match offset {
            Some(offset) => offset,
            None => {
                let type_id = self.type_id(ty)?;
                let offsets = self.out.description.data_layout.member_offsets(self.out.ty(type_id));
                Distance::Bytes(offsets.get(index as usize).map_or(0, |&offset| offset as u32))
            }
        };
        Ok((offset, strides))
    }

    fn known_bytes(&mut self, distance: Distance) -> Result<u32> {
        match distance {
            Distance::Bytes(bytes) => Ok(bytes),
            Distance::Constant(id) => self.fixed_number(self.module.def(id)).map(|bytes| bytes as u32),
        }
    }

    /// That of a whole buffer, which is always a struct.
    pub(super) fn buffer_layout(&mut self, ty: Type<'m>) -> Result<Rc<Layout>> {
        let layout = self.layout(ty, Strides::NATURAL)?;
        if ty.is_struct() {
            return Ok(layout);
        }
        let members = vec![Member::new(String::new(), 0, layout)];
        Ok(Rc::new(Layout::Struct { name: String::new(), members }))
    }

    pub(super) fn layout(&mut self, ty: Type<'m>, strides: Strides) -> Result<Rc<Layout>> {
        if let Some(known) = self.layouts.get(&(ty.id(), strides)) {
            return Ok(known.clone());
        }
        self.type_id(ty)?;
        let layout = Rc::new(self.nested(ty.0, limits::TYPE_NESTING, |this| this.new_layout(ty, strides))?);
        self.layouts.insert((ty.id(), strides), layout.clone());
        Ok(layout)
    }

    fn new_layout(&mut self, ty: Type<'m>, strides: Strides) -> Result<Layout> {
        let scalar = declared_scalar(ty);
        let length = u32::try_from(self.length(ty)?);
        let length =
            length.map_err(|_| Failure::unsupported(ty.0, "huge arrays: a buffer's has over 2^32 elements"))?;
        Ok(match ty.op() {
            op::TypeStruct => {
                let (mut members, mut followers) = (Vec::new(), Vec::new());
                for (index, member) in (0..).zip(ty.members()) {
                    let (offset, strides) = self.member_place(ty, index)?;
                    let (offset, layout) = (self.known_bytes(offset)?, self.layout(member, strides)?);
                    let find = |kind| self.decorations.find_member(ty.id(), index, kind);
                    let is_relaxed = find(Decoration::RelaxedPrecision).is_some();
                    let mut member =
                        Member { is_relaxed, ..Member::new(self.member_name(ty.id(), index), offset, layout) };
                    let note =
                        find(Decoration::UserSemantic).map(|it| unpack_string(it.parameters()).collect::<Vec<_>>());
                    followers
                        .extend(note.into_iter().flat_map(|note| member.read_note(&String::from_utf8_lossy(&note))));
                    members.push(member);
                }
                // After the others, whose indices are SPIR-V's.
                members.append(&mut followers);
                Layout::Struct { name: self.name_text(ty.id()), members }
            }
            op::TypeArray | op::TypeRuntimeArray => {
                let (stride, element) = (self.stride(ty, ty.element(), strides)?, self.layout(ty.element(), strides)?);
                Layout::Array { element, length: (length > 0).then_some(length), stride: self.known_bytes(stride)? }
            }
            // HLSL's rows are SPIR-V's columns.
            op::TypeMatrix => {
                let between_columns = self.stride(ty, ty.element(), strides)?;
                let stride = strides.component.map_or_else(|| self.known_bytes(between_columns), Ok)?;
                let columns = ty.element().count().unwrap_or(0) as u32;
                Layout::Matrix { scalar, rows: length, columns, row_major: strides.is_contiguous(), stride }
            }
            op::TypeVector | op::TypeVectorIdEXT => Layout::Vector(scalar, length),
            _ => Layout::Scalar(scalar),
        })
    }
}
