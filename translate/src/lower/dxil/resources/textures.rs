//! Reads and writes of texels, and questions about an image.

use spvdx_model::Id;
use spvdx_model::dxil::{ComponentType, Opcode, ResourceClass, ResourceKind as Kind};
use spvdx_model::llvm::{Value, int_predicate, op as ir};
use spvdx_model::spirv::{Dim, ImageOperands as O, MemorySemantics, op};

use super::handles::Handle;
use super::{Lowering, View};
use crate::Result;
use crate::hub::{ImageType, Operation};
use crate::lower::dxil::operations::barriers::before_volatile_read;

/// The member of an operation's result that says whether the texels were resident.
const STATUS: u32 = 4;
const CUBE_FACES: u32 = 6;

/// Each image operand, with how many values follow it. Those that only concern the memory model, the sign or caches
/// need nothing more.
const OPERANDS: [(O, usize); 16] = [
    (O::Bias, 1),
    (O::Lod, 1),
    (O::Grad, 2),
    (O::ConstOffset, 1),
    (O::Offset, 1),
    (O::ConstOffsets, 1),
    (O::Sample, 1),
    (O::MinLod, 1),
    (O::MakeTexelAvailable, 1),
    (O::MakeTexelVisible, 1),
    (O::NonPrivateTexel, 0),
    (O::VolatileTexel, 0),
    (O::SignExtend, 0),
    (O::ZeroExtend, 0),
    (O::Nontemporal, 0),
    (O::Offsets, 1),
];

/// An instruction's image operands, each with the scalars of its values as 32-bit numbers.
pub struct Operands(Vec<(O, Vec<Id>)>);

impl Operands {
    /// Their mask, which is the first literal, and the position of the argument after it.
    pub fn mask(inst: Value<'_>) -> (O, usize) {
        let mut arguments = Operation::arguments(*inst).zip(1..);
        arguments.find_map(|(argument, next)| Some((O(Operation::literal(argument)?), next))).unwrap_or((O(0), 0))
    }

    pub fn of<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Self> {
        let (O(mut mask), mut next) = Self::mask(inst);
        let mut found = Vec::new();
        for (operand, count) in OPERANDS {
            if mask & operand.0 != 0 {
                let values = (next..next + count).map(|index| numbers(l, inst, index)).collect::<Result<Vec<_>>>()?;
                found.push((operand, values.concat()));
                (mask, next) = (mask & !operand.0, next + count);
            }
        }
        if mask == 0 { Ok(Self(found)) } else { Err(l.refuse(format!("image operand: {mask:#x}"))) }
    }

    pub fn all(&self, operand: O) -> Option<&[Id]> {
        self.0.iter().find(|(known, _)| *known == operand).map(|(_, values)| &values[..])
    }

    pub fn one(&self, operand: O) -> Option<Id> {
        self.all(operand)?.first().copied()
    }

    pub fn offset(&self) -> Option<&[Id]> {
        self.all(O::ConstOffset).or(self.all(O::Offset))
    }
}

/// The scalars of an argument as `float` or `i32`.
pub fn numbers<'h>(l: &mut Lowering<'h>, inst: Value<'h>, index: usize) -> Result<Vec<Id>> {
    let float = l.out.float_type(32);
    let parts = l.argument(inst, index)?.into_iter();
    Ok(parts
        .map(|part| if l.out.type_view(part).is_float() { convert(l, part, float, true) } else { l.word(part, true) })
        .collect())
}

/// A number at another width, or its bits as the other kind of number.
pub fn convert(l: &mut Lowering<'_>, value: Id, to: Id, is_signed: bool) -> Id {
    let (from, wanted) = (l.out.type_view(value), l.out.ty(to));
    match (from.is_float(), wanted.is_float()) {
        (false, false) => l.out.resize(value, to, is_signed),
        (true, true) => {
            let operation = if from.bits() < wanted.bits() { ir::FPExt } else { ir::FPTrunc };
            l.out.cast(operation, value, to)
        }
        _ => l.out.cast(ir::BitCast, value, to),
    }
}

/// An image that is open.
#[derive(Clone, Copy)]
pub struct Image {
    pub handle: Handle,
    pub kind: Kind,
    pub component: ComponentType,
    is_uav: bool,
    pub is_wide: bool,
}

impl Image {
    /// The instruction's first argument.
    pub fn open<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Self> {
        let handle = l.open(Operation::argument(*inst, 0), View::Data)?;
        let range = &l.resources.ranges[handle.range];
        let (kind, component) = (range.resource.kind, range.component);
        Ok(Self { handle, kind, component, is_uav: range.resource.class == ResourceClass::Uav, is_wide: range.is_wide })
    }

    /// How many coordinates it has without an array's layer.
    pub fn axes(self) -> usize {
        match self.kind {
            Kind::Texture1D | Kind::Texture1DArray | Kind::TypedBuffer => 1,
            Kind::Texture3D | Kind::TextureCube | Kind::TextureCubeArray => 3,
            _ => 2,
        }
    }

    /// As many of `values` as it has coordinates, and then none.
    pub fn coordinates<const N: usize>(self, values: &[Id]) -> [Id; N] {
        padded(&values[..values.len().min(self.axes() + usize::from(self.kind.is_array()))])
    }

    /// The type of the components that its operations move.
    pub fn component_type(self, l: &mut Lowering<'_>) -> Id {
        let bits = self.component.bits();
        if self.component.is_float() { l.out.float_type(bits) } else { l.out.int_type(bits) }
    }

    /// The scalars of `inst`'s result, from the struct that an operation gave for each of them. A residency code is
    /// 1 or 0, since DXIL's may only be tested at once.
    pub fn result<'h>(self, l: &mut Lowering<'h>, inst: Value<'h>, components: [(Id, u32); 4]) -> Result<Vec<Id>> {
        let (mut types, mut parts) = (l.part_types(inst.ty())?, Vec::new());
        if inst.ty().is_struct() {
            let mut is_resident = Id::NONE;
            for (index, &(loaded, _)) in
                components.iter().enumerate().filter(|(index, it)| *index == 0 || it.0 != components[0].0)
            {
                let status = l.out.extract(loaded, STATUS);
                let is_mapped = l.call_on(Opcode::CheckAccessFullyMapped, &[status])?;
                is_resident = if index == 0 { is_mapped } else { l.out.binary(ir::And, is_resident, is_mapped) };
            }
            parts.push(l.out.cast(ir::ZExt, is_resident, types.remove(0)));
        }
        let values = components.map(|(loaded, member)| l.out.extract(loaded, member));
        for (index, (ty, value)) in types.into_iter().zip(values).enumerate() {
            parts.push(match index {
                _ if !self.is_wide => convert(l, value, ty, self.component.is_signed_integer()),
                0 => l.join_bits(&values[..2], 32, ty)?,
                _ => l.out.number(ty, (index == 3).into()),
            });
        }
        Ok(parts)
    }
}

/// The four components of one result, for [`Image::result`].
pub fn all_of(loaded: Id) -> [(Id, u32); 4] {
    [0, 1, 2, 3].map(|member| (loaded, member))
}

pub fn padded<const N: usize>(values: &[Id]) -> [Id; N] {
    std::array::from_fn(|index| values.get(index).copied().unwrap_or_default())
}

/// The coordinates of a read or a write, with its offset added.
fn position<'h>(l: &mut Lowering<'h>, inst: Value<'h>, image: Image, operands: &Operands) -> Result<[Id; 3]> {
    let mut coordinates = numbers(l, inst, 1)?;
    if coordinates.iter().any(|&it| l.out.type_view(it).is_float()) || image.is_uav && operands.one(O::Lod).is_some() {
        return Err(l.refuse("storage image access with a level or floating-point coordinates"));
    }
    for (coordinate, &offset) in coordinates.iter_mut().zip(operands.offset().unwrap_or_default()) {
        *coordinate = l.sum(*coordinate, offset);
    }
    Ok(image.coordinates(&coordinates))
}

pub fn read<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    let (image, operands) = (Image::open(l, inst)?, Operands::of(l, inst)?);
    let ([x, y, z], ty) = (position(l, inst, image, &operands)?, image.component_type(l));
    if image.is_uav && Operands::mask(inst).0.has(O::VolatileTexel) {
        before_volatile_read(l, MemorySemantics::ImageMemory, 0..1)?;
    }
    let loaded = if image.kind == Kind::TypedBuffer {
        l.call(Opcode::BufferLoad, ty, &[image.handle.id, x])?
    } else {
        let has_level = !image.is_uav || image.kind.is_multisampled();
        let level = operands.one(O::Sample).or(operands.one(O::Lod)).or_else(|| has_level.then(|| l.out.u32(0)));
        l.call(Opcode::TextureLoad, ty, &[image.handle.id, level.unwrap_or_default(), x, y, z])?
    };
    image.result(l, inst, all_of(loaded))
}

pub fn write<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    let (image, operands) = (Image::open(l, inst)?, Operands::of(l, inst)?);
    let ([x, y, z], ty) = (position(l, inst, image, &operands)?, image.component_type(l));
    let mut values = l.argument(inst, 2)?;
    if image.is_wide {
        values = l.split_bits(values[0], 64, 32)?;
    }
    // A typed store has all four components, whatever the format.
    values.resize(4, values[0]);
    let values: Vec<_> =
        values.into_iter().map(|value| convert(l, value, ty, image.component.is_signed_integer())).collect();
    let (opcode, head) = match image.kind {
        Kind::TypedBuffer => (Opcode::BufferStore, &[image.handle.id, x, y][..]),
        kind if kind.is_multisampled() => (Opcode::TextureStoreSample, &[image.handle.id, x, y, z][..]),
        _ => (Opcode::TextureStore, &[image.handle.id, x, y, z][..]),
    };
    let tail = [l.out.u32(0b1111), operands.one(O::Sample).unwrap_or_default()];
    l.call(opcode, ty, &[head, &values, &tail].concat()).map(|_| Vec::new())
}

/// The image and the coordinates of an `OpImageTexelPointer`.
pub fn texel<'h>(l: &mut Lowering<'h>, pointer: Value<'h>) -> Result<(Handle, [Id; 3])> {
    let image = Image::open(l, pointer)?;
    if image.kind.is_multisampled() || !image.is_uav {
        return Err(l.refuse("atomics on a multisampled or sampled image"));
    }
    Ok((image.handle, image.coordinates(&numbers(l, pointer, 1)?)))
}

pub fn is_resident<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    let (code, zero) = (numbers(l, inst, 0)?, l.out.u32(0));
    Ok(vec![l.out.compare(int_predicate::NE, code[0], zero)])
}

pub fn query<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    const LEVELS_OR_SAMPLES: u32 = 3;
    let (image, operation) = (Image::open(l, inst)?, Operation::of(*inst));
    let level = match image.kind {
        kind if kind == Kind::TypedBuffer || kind.is_multisampled() => Id::NONE,
        _ if operation == Some(op::ImageQuerySizeLod.into()) => numbers(l, inst, 1)?[0],
        _ => l.out.u32(0),
    };
    let sizes = l.call(Opcode::GetDimensions, Id::NONE, &[image.handle.id, level])?;
    let is_count = matches!(operation, Some(Operation::Core(op::ImageQueryLevels | op::ImageQuerySamples)));
    let declared = ImageType::of(Operation::argument(*inst, 0).ty());
    let counts_faces = image.is_uav && declared.is_some_and(|declared| declared.dim == Dim::Cube);
    let types = (0..).zip(l.part_types(inst.ty())?);
    let answers = types.map(|(axis, ty)| {
        let size = l.out.extract(sizes, if is_count { LEVELS_OR_SAMPLES } else { axis });
        let size = l.with_constant(ir::UDiv, size, if counts_faces && axis == 2 { CUBE_FACES } else { 1 });
        l.out.resize(size, ty, false)
    });
    Ok(answers.collect())
}
