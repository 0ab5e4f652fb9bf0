//! Reads and writes of texels, and questions about a resource.

use spvdx_model::dxil::ResourceKind as Kind;
use spvdx_model::llvm::{at, flag, int_predicate, op};
use spvdx_model::spirv::{ImageOperands, StorageClass, op as spv};
use spvdx_model::{Id, Op};

use super::{Lifter, Site};
use crate::Result;
use crate::hub::{ImageType, Scalar, space};
use crate::lift::direct3d::{Operands, with_operands};
use crate::lift::dxil::handles::{Bound, Takes};
use crate::lift::dxil::resources::dimension;

/// The member of a result that says whether the texels were resident.
const STATUS: usize = 4;

/// In sixteenths of a pixel from its centre. The pattern of `n` samples starts at index `n`.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0], [0, 0], [4, 4], [-4, -4], [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// An image that is open.
#[derive(Clone, Copy)]
pub struct Image {
    pub value: Id,
    pub ty: ImageType,
    pub kind: Kind,
}

impl Image {
    pub fn open(l: &mut Lifter<'_>, site: &Site<'_>, bound: Bound) -> Result<Self> {
        let value = l.open(bound);
        let ty = ImageType::of(l.out.type_view(value)).ok_or_else(|| site.refuse("resource that is no texture"))?;
        Ok(Self { value, ty, kind: bound.kind() })
    }

    /// How many coordinates it has without an array's layer.
    pub fn axes(self) -> usize {
        dimension(self.kind).1
    }

    fn has_wide_texels(self, l: &Lifter<'_>) -> bool {
        l.out.ty(self.ty.sampled_type).bits() == Some(64)
    }
}

/// The coordinates that start at an argument, with an array's layer.
pub fn coordinates(l: &mut Lifter<'_>, site: &Site<'_>, kind: Kind, first: usize) -> Vec<Id> {
    (0..dimension(kind).1 + usize::from(kind.is_array())).map(|axis| l.or_zero(site, first + axis)).collect()
}

/// An instruction that reads texels.
pub struct Access {
    /// Without and with the residency.
    pub opcodes: (Op, Op),
    pub arguments: Vec<Id>,
    pub operands: Operands,
    pub lanes: u32,
}

impl Access {
    /// Gives the texel, and its residency if the shader asks for that.
    pub fn emit(self, l: &mut Lifter<'_>, site: &Site<'_>, image: Image) -> (Id, Id) {
        let (ty, int) = (l.out.lanes_of(image.ty.sampled_type, self.lanes), l.int());
        let arguments = with_operands(&mut l.out, self.arguments, self.operands);
        if !l.uses(site, STATUS) {
            return (l.out.native(self.opcodes.0, ty, &arguments), Id::NONE);
        }
        let pair = l.out.struct_type(&[int, ty], false);
        let both = l.out.native(self.opcodes.1, pair, &arguments);
        (l.out.extract(both, 1), l.out.extract(both, 0))
    }
}

pub fn give_texel(l: &mut Lifter<'_>, site: &Site<'_>, (texel, status): (Id, Id)) -> Result<Id> {
    l.give(site, |l, member| {
        if member == STATUS {
            return Ok(status);
        }
        let component = l.out.extract(texel, member as u32);
        Ok(l.convert(component, site.ty, false))
    })
}

/// `level` is a mip level or a sample.
pub fn read(l: &mut Lifter<'_>, site: &Site<'_>, bound: Bound, coordinates: Id, level: Option<Id>) -> Result<Id> {
    let (image, is_storage) = (Image::open(l, site, bound)?, bound.properties.is_uav());
    let operand = match level {
        Some(sample) if image.ty.is_multisampled => Some((ImageOperands::Sample, vec![sample])),
        Some(level) if !is_storage => Some((ImageOperands::Lod, vec![level])),
        _ => None,
    };
    let opcodes =
        if is_storage { (spv::ImageRead, spv::ImageSparseRead) } else { (spv::ImageFetch, spv::ImageSparseFetch) };
    let access =
        Access { opcodes, arguments: vec![image.value, coordinates], operands: Vec::from_iter(operand), lanes: 4 };
    let (mut texel, status) = access.emit(l, site, image);
    if image.has_wide_texels(l) {
        let (number, pair) = (l.out.extract(texel, 0), l.lanes_type(Scalar::Unsigned(32), 2));
        let halves = l.out.cast(op::BitCast, number, pair);
        let lanes = [l.out.extract(halves, 0), l.out.extract(halves, 1), l.out.u32(0), l.out.u32(1)];
        texel = l.out.vector(&lanes);
    }
    give_texel(l, site, (texel, status))
}

/// The four components start at the argument `first`.
pub fn write(
    l: &mut Lifter<'_>,
    site: &Site<'_>,
    bound: Bound,
    coordinates: Id,
    first: usize,
    sample: Option<Id>,
) -> Result<Id> {
    let image = Image::open(l, site, bound)?;
    let ImageType { sampled_type, is_signed, .. } = image.ty;
    let mut lanes = [0, 1, 2, 3].map(|index| l.argument(site, first + index, is_signed));
    if image.has_wide_texels(l) {
        let halves = l.out.vector(&lanes[..2]);
        lanes = [l.out.cast(op::BitCast, halves, sampled_type); 4];
    }
    let lanes = lanes.map(|lane| l.convert(lane, sampled_type, is_signed));
    let sample =
        image.ty.is_multisampled.then(|| (ImageOperands::Sample, vec![sample.unwrap_or_else(|| l.out.u32(0))]));
    let arguments = vec![image.value, coordinates, l.out.vector(&lanes)];
    let arguments = with_operands(&mut l.out, arguments, Vec::from_iter(sample));
    Ok(l.out.native(spv::ImageWrite, Id::NONE, &arguments))
}

pub fn load(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    const OFFSETS: usize = 6;
    let bound = l.bind_only(site, 1, Takes::IndexedTexture)?;
    let mut lanes = coordinates(l, site, bound.kind(), 3);
    for (axis, lane) in lanes.iter_mut().enumerate().take(dimension(bound.kind()).1) {
        let offset = l.or_zero(site, OFFSETS + axis);
        let offset = l.low_bits(offset, 4, true);
        *lane = l.sum(*lane, offset);
    }
    let (coordinates, level) = (l.out.vector(&lanes), l.or_zero(site, 2));
    read(l, site, bound, coordinates, Some(level))
}

pub fn store(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let bound = l.bind_only(site, 1, Takes::IndexedTexture)?;
    let lanes = coordinates(l, site, bound.kind(), 2);
    let coordinates = l.out.vector(&lanes);
    write(l, site, bound, coordinates, 5, site.position("sampleIdx").map(|index| site[index]))
}

/// A texel for an atomic operation, and its type.
pub fn texel_pointer(l: &mut Lifter<'_>, site: &Site<'_>, bound: Bound, first: usize) -> Result<(Id, Id)> {
    let (image, lanes) = (Image::open(l, site, bound)?, coordinates(l, site, bound.kind(), first));
    let is_one_number = bound.properties.components() == 1 || image.has_wide_texels(l);
    if !is_one_number || l.out.ty(image.ty.sampled_type).bits() != l.out.ty(site.ty).bits() {
        return Err(site.refuse("atomic on a part of a texel"));
    }
    let (arguments, pointer) =
        ([image.value, l.out.vector(&lanes), l.out.u32(0)], l.out.pointer_in(space::of_class(StorageClass::Image)));
    Ok((l.out.native(spv::ImageTexelPointer, pointer, &arguments), image.ty.sampled_type))
}

pub fn is_resident(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    Ok(l.out.native(spv::ImageSparseTexelsResident, site.ty, &[site[1]]))
}

pub fn dimensions(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    const LEVELS_OR_SAMPLES: usize = 3;
    let (bound, zero) = (l.bind(site, 1)?, l.out.u32(0));
    if bound.kind().is_raw_or_structured() {
        let (buffer, is_raw) = (l.open(bound), bound.kind() == Kind::RawBuffer);
        let bytes = l.out.emit(op::BufferSize, site.ty, &[buffer.0]);
        let size =
            if is_raw { bytes } else { l.out.binary_with(op::UDiv, bytes, bound.properties.bytes().max(1).into()) };
        return l.give_all(site, &[size, zero, zero, zero]);
    }
    let image = Image::open(l, site, bound)?;
    let count = if image.kind.is_cube() { 2 } else { image.axes() } + usize::from(image.ty.is_array);
    let has_levels = image.kind.is_texture() && !image.ty.is_multisampled && !bound.properties.is_uav();
    let (ty, level) = (l.out.lanes_of(site.ty, count as u32), l.or_zero(site, 2));
    let size = match has_levels {
        true => l.out.native(spv::ImageQuerySizeLod, ty, &[image.value, level]),
        false => l.out.native(spv::ImageQuerySize, ty, &[image.value]),
    };
    l.give(site, |l, member| {
        Ok(match member {
            _ if member < count => l.out.extract(size, member as u32),
            LEVELS_OR_SAMPLES if has_levels => l.out.native(spv::ImageQueryLevels, site.ty, &[image.value]),
            LEVELS_OR_SAMPLES if image.ty.is_multisampled => {
                l.out.native(spv::ImageQuerySamples, site.ty, &[image.value])
            }
            LEVELS_OR_SAMPLES => l.out.u32(1),
            _ => zero,
        })
    })
}

/// A sample that the texture does not have is at the centre.
pub fn sample_position(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let bound = l.bind_only(site, 1, Takes::MultisampledTexture)?;
    let (int, pair) = (l.int(), l.out.vector_type(site.ty, 2));
    let table_type = l.out.array_type(pair, SAMPLE_POSITIONS.len() as u64);
    let table = l.shared_variable("samplePositions", StorageClass::Private, table_type);
    let positions = SAMPLE_POSITIONS.map(|position| {
        let lanes = position.map(|sixteenths| l.out.float(site.ty, f64::from(sixteenths) / 16.0));
        l.out.vector(&lanes)
    });
    let initializer = l.out.aggregate(table_type, &positions);
    let operands = l.out.operands_mut(table);
    (operands[at::Global::initializer], operands[at::Global::flags]) = (initializer.0, flag::CONSTANT);

    let (image, zero) = (l.open(bound), l.out.u32(0));
    let count = l.out.native(spv::ImageQuerySamples, int, &[image]);
    let (index, exists) = (l.out.binary(op::Add, count, site[2]), l.out.compare(int_predicate::ULT, site[2], count));
    let is_listed = l.compare_with(int_predicate::ULT, index, SAMPLE_POSITIONS.len() as u64);
    let is_known = l.out.binary(op::And, exists, is_listed);
    let index = l.out.select(is_known, index, zero);
    let pointer = l.out.gep(table_type, table, &[zero, index]);
    let position = l.out.load(pair, pointer);
    l.give_lanes(site, position)
}
