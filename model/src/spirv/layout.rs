//! The size and alignment of types in memory whose layout is given by `Offset` and stride decorations.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Decorated, Decoration, Decorations, Type, op};
use crate::{Id, InstRef};

/// The bytes in a row of a uniform buffer: what the extended rules round up to, and what a vector must not straddle.
pub const ROW_BYTES: u64 = 16;

/// The rules for alignment, from Vulkan's "Offset and Stride Assignment".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// Everything is aligned as its scalars are.
    Scalar,
    /// GLSL's `std430`.
    Base,
    /// GLSL's `std140`: arrays, matrices and structs are aligned to whole rows.
    Extended,
    /// As `Base`, but a vector in a struct is aligned as its components are.
    RelaxedBase,
    /// As `Extended`, with the same exception.
    RelaxedExtended,
}

const PACKINGS: [Packing; 5] =
    [Packing::Scalar, Packing::Base, Packing::Extended, Packing::RelaxedBase, Packing::RelaxedExtended];

impl Packing {
    pub fn is_relaxed(self) -> bool {
        matches!(self, Self::RelaxedBase | Self::RelaxedExtended)
    }

    pub fn is_extended(self) -> bool {
        matches!(self, Self::Extended | Self::RelaxedExtended)
    }

    /// The alignment of an aggregate whose parts need `alignment`.
    fn of_aggregate(self, alignment: u64) -> u64 {
        if self.is_extended() { alignment.next_multiple_of(ROW_BYTES) } else { alignment }
    }

    fn of_vector(self, component_bytes: u64, count: u64) -> u64 {
        let components = match count {
            _ if self == Self::Scalar => 1,
            ..=2 => count.max(1),
            _ => 4,
        };
        component_bytes.max(1) * components
    }
}

/// The bytes that a type takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// Up to the end of its last part, without padding. An array of unknown length counts as empty.
    pub size: u64,
    alignments: [u64; PACKINGS.len()],
}

impl Extent {
    fn new(size: u64, alignment: impl Fn(Packing) -> u64) -> Self {
        Self { size, alignments: PACKINGS.map(|packing| alignment(packing).max(1)) }
    }

    /// Of a type that is aligned alike under all rules.
    pub fn fixed(size: u32, alignment: u32) -> Self {
        Self::new(size.into(), |_| alignment.into())
    }

    /// What its offset in a struct must be a multiple of. Never 0.
    pub fn alignment(self, packing: Packing) -> u64 {
        self.alignments[packing as usize]
    }
}

/// What the device decides.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub pointer: Extent,
    /// Also of an acceleration structure.
    pub buffer: Extent,
    pub image: Extent,
    pub sampler: Extent,
    pub tensor: Extent,
    /// Of an image, a sampler or both as a bindless handle, where the module uses those.
    pub handle: Option<Extent>,
}

impl Default for Device {
    /// 64-bit pointers, and descriptors of unknown size.
    fn default() -> Self {
        let unknown = Extent::fixed(0, 1);
        let pointer = Extent::fixed(8, 8);
        Self { pointer, buffer: unknown, image: unknown, sampler: unknown, tensor: unknown, handle: None }
    }
}

impl Device {
    fn descriptor(&self, ty: Type<'_>) -> Option<Extent> {
        match ty.op() {
            op::TypeBufferEXT | op::TypeAccelerationStructureKHR => Some(self.buffer),
            op::TypeImage => Some(self.image),
            op::TypeSampler => Some(self.sampler),
            op::TypeTensorARM => Some(self.tensor),
            _ => None,
        }
    }
}

/// How the matrices in a member are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// 0 without a `MatrixStride`.
    pub stride: u32,
    pub is_row_major: bool,
}

impl MatrixLayout {
    /// What of it holds inside a type. A struct's members have their own.
    pub fn within(self, ty: Type<'_>) -> Self {
        if ty.is_struct() { Self::default() } else { self }
    }
}

/// An offset or an array stride.
#[derive(Clone, Copy, Debug)]
pub struct Distance<'m> {
    pub decoration: Decorated<'m>,
    /// None where specialisation decides, and for `u32::MAX`, at which nothing can lie.
    pub bytes: Option<u32>,
}

/// What a struct's decorations say about one member.
#[derive(Clone, Copy, Debug)]
pub struct Member<'m> {
    pub index: u32,
    pub ty: Type<'m>,
    pub offset: Option<Distance<'m>>,
    pub matrix: MatrixLayout,
    /// Whether it is `RowMajor` or `ColMajor`.
    pub has_major_order: bool,
}

impl Member<'_> {
    pub fn offset_bytes(&self) -> Option<u32> {
        self.offset?.bytes
    }
}

/// Works out each aggregate's [`Extent`] once.
pub struct Layouts<'a, 'm> {
    decorations: &'a Decorations<'m>,
    device: Device,
    aggregates: RefCell<FxHashMap<(Id, MatrixLayout), Extent>>,
}

impl<'a, 'm> Layouts<'a, 'm> {
    pub fn new(decorations: &'a Decorations<'m>, device: Device) -> Self {
        Self { decorations, device, aggregates: RefCell::default() }
    }

    /// A struct's members, in the order of their declaration.
    pub fn members(&self, ty: Type<'m>) -> impl Iterator<Item = Member<'m>> {
        let mut decorations = self.decorations.with_members(ty.id()).peekable();
        ty.members().zip(0..).map(move |(ty, index)| {
            let mut member =
                Member { index, ty, offset: None, matrix: MatrixLayout::default(), has_major_order: false };
            while let Some(decorated) = decorations.next_if(|decorated| decorated.member <= Some(index)) {
                match decorated.kind {
                    _ if decorated.member.is_none() => {}
                    Decoration::Offset | Decoration::OffsetIdEXT => member.offset = Some(self.distance(decorated)),
                    Decoration::MatrixStride => member.matrix.stride = decorated.value(),
                    Decoration::RowMajor | Decoration::ColMajor => {
                        member.has_major_order = true;
                        member.matrix.is_row_major = decorated.kind == Decoration::RowMajor;
                    }
                    _ => {}
                }
            }
            member
        })
    }

    pub fn array_stride(&self, ty: Type<'m>) -> Option<Distance<'m>> {
        let is_stride =
            |found: &Decorated| matches!(found.kind, Decoration::ArrayStride | Decoration::ArrayStrideIdEXT);
        self.decorations.of(ty.id()).find(is_stride).map(|decorated| self.distance(decorated))
    }

    /// An array's length, unless specialisation or the bound buffer decides it.
    pub fn array_length(&self, ty: Type<'m>) -> Option<u64> {
        if ty.op() == op::TypeArray { self.constant(ty.0.arg(1)) } else { None }
    }

    #[inline]
    fn distance(&self, decoration: Decorated<'m>) -> Distance<'m> {
        let bytes = match decoration.kind {
            Decoration::Offset | Decoration::ArrayStride => Some(decoration.value()),
            _ => self.constant(decoration.inst.module().def(Id(decoration.value()))).and_then(|n| n.try_into().ok()),
        };
        Distance { decoration, bytes: bytes.filter(|&bytes| bytes != u32::MAX) }
    }

    #[inline(never)]
    fn constant(&self, inst: InstRef<'m>) -> Option<u64> {
        if inst.op() != op::ConstantSizeOfEXT {
            return inst.constant_bits();
        }
        self.device.descriptor(Type(inst.arg(0))).map(|extent| extent.size).filter(|&size| size != 0)
    }

    /// `matrix` is that of the nearest struct member around the type.
    pub fn extent(&self, ty: Type<'m>, matrix: MatrixLayout) -> Extent {
        let scalar_bytes = || u64::from(ty.width() / 8);
        match ty.op() {
            op::TypeInt | op::TypeFloat => Extent::fixed(ty.width() / 8, ty.width() / 8),
            op::TypeVector | op::TypeVectorIdEXT => {
                let (bytes, count) = (scalar_bytes(), ty.count().unwrap_or(0));
                let alignment =
                    |packing: Packing| if packing.is_relaxed() { bytes } else { packing.of_vector(bytes, count) };
                Extent::new(bytes.saturating_mul(count), alignment)
            }
            op::TypeMatrix => {
                let (bytes, (vectors, length)) = (scalar_bytes(), stored_vectors(ty, matrix));
                let last = if matrix.is_row_major { bytes.saturating_mul(length) } else { matrix.stride.into() };
                let size = vectors.saturating_sub(1).saturating_mul(matrix.stride.into()).saturating_add(last);
                Extent::new(size, |packing| packing.of_aggregate(packing.of_vector(bytes, length)))
            }
            _ if is_nesting(ty) => self.aggregate_extent(ty, matrix),
            op::TypeArray | op::TypeRuntimeArray => self.array_extent(ty, matrix),
            op::TypePointer | op::TypeUntypedPointerKHR => self.device.pointer,
            op::TypeImage | op::TypeSampler | op::TypeSampledImage if let Some(handle) = self.device.handle => handle,
            op::TypeTensorARM => Extent::fixed(0, 1),
            _ => self.device.descriptor(ty).unwrap_or(Extent::fixed(0, 1)),
        }
    }

    fn known(&self, ty: Type<'m>, matrix: MatrixLayout) -> Option<Extent> {
        self.aggregates.borrow().get(&(ty.id(), matrix.within(ty))).copied()
    }

    /// Works from the innermost aggregates outward, so that deep nesting needs no deep stack.
    fn aggregate_extent(&self, outermost: Type<'m>, outer_matrix: MatrixLayout) -> Extent {
        let is_unknown = |&(ty, matrix): &(Type<'m>, _)| is_nesting(ty) && self.known(ty, matrix).is_none();
        let mut pending = Vec::new();
        loop {
            if let Some(extent) = self.known(outermost, outer_matrix) {
                return extent;
            }
            pending.truncate(pending.iter().rposition(is_unknown).map_or(0, |last| last + 1));
            let ((ty, matrix), waiting) = (pending.last().copied().unwrap_or((outermost, outer_matrix)), pending.len());
            let parts = self.members(ty).map(|member| (member.ty, member.matrix)).chain([(ty.element(), matrix)]);
            pending.extend(parts.filter(is_unknown));
            if pending.len() == waiting {
                let extent = if ty.is_struct() { self.struct_extent(ty) } else { self.array_extent(ty, matrix) };
                self.aggregates.borrow_mut().insert((ty.id(), matrix.within(ty)), extent);
            }
        }
    }

    fn array_extent(&self, ty: Type<'m>, matrix: MatrixLayout) -> Extent {
        let (element, extent) = (ty.element(), self.extent(ty.element(), matrix));
        let stride = self.array_stride(ty).and_then(|stride| stride.bytes).unwrap_or(0);
        let size = |length: u64| length.saturating_sub(1).saturating_mul(stride.into()).saturating_add(extent.size);
        Extent::new(self.array_length(ty).map_or(0, size), |packing| {
            // The relaxed rules do not reach a vector in an array.
            let inner = if element.is_vector() && packing.is_relaxed() { Packing::Base } else { packing };
            packing.of_aggregate(extent.alignment(inner))
        })
    }

    fn struct_extent(&self, ty: Type<'m>) -> Extent {
        let (mut whole, mut last_offset) = (Extent::fixed(0, 1), 0);
        for member in self.members(ty) {
            let extent = self.extent(member.ty, member.matrix);
            let offset = member.offset_bytes();
            if offset.unwrap_or(u32::MAX) >= last_offset {
                last_offset = offset.unwrap_or(u32::MAX);
                whole.size = offset.map_or(0, |offset| extent.size.saturating_add(offset.into()));
            }
            whole = Extent::new(whole.size, |packing| {
                packing.of_aggregate(whole.alignment(packing).max(extent.alignment(packing)))
            });
        }
        whole
    }
}

/// Whether a type is a struct or an array of aggregates. Any other type's extent is quicker to work out than to keep.
fn is_nesting(ty: Type<'_>) -> bool {
    ty.is_struct() || (ty.is_array() && (ty.part(0).is_struct() || ty.part(0).is_array()))
}

/// How many vectors a matrix is stored as, and how many components each has.
pub fn stored_vectors(ty: Type<'_>, matrix: MatrixLayout) -> (u64, u64) {
    let (columns, rows) = (ty.count().unwrap_or(0), ty.element().count().unwrap_or(0));
    if matrix.is_row_major { (rows, columns) } else { (columns, rows) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::Header;
    use crate::{Dialect, Module, Op};

    const FLOAT: u32 = 1;
    const VEC3: u32 = 2;
    const MAT2X3: u32 = 3;
    const UINT: u32 = 4;
    const FIVE: u32 = 5;
    const FLOATS: u32 = 6;
    const BLOCK: u32 = 7;

    fn module() -> Module {
        let mut module = Module::new(Dialect::Spirv(Header::default()));
        let insts: &[(Op, u32, u32, &[u32])] = &[
            (op::Decorate, 0, 0, &[FLOATS, Decoration::ArrayStride.0, 16]),
            (op::MemberDecorate, 0, 0, &[BLOCK, 0, Decoration::Offset.0, 16]),
            (op::MemberDecorate, 0, 0, &[BLOCK, 1, Decoration::Offset.0, 0]),
            (op::TypeFloat, 0, FLOAT, &[32]),
            (op::TypeVector, 0, VEC3, &[FLOAT, 3]),
            (op::TypeMatrix, 0, MAT2X3, &[VEC3, 2]),
            (op::TypeInt, 0, UINT, &[32, 0]),
            (op::Constant, UINT, FIVE, &[5]),
            (op::TypeArray, 0, FLOATS, &[FLOAT, FIVE]),
            (op::TypeStruct, 0, BLOCK, &[FLOATS, VEC3]),
        ];
        for &(op, ty, result, operands) in insts {
            module.push(op, Id(ty), Id(result), operands, 0);
        }
        module
    }

    fn measure(id: u32, is_row_major: bool) -> (u64, [u64; 5]) {
        let module = module();
        let decorations = Decorations::new(&module);
        let matrix = MatrixLayout { stride: 16, is_row_major };
        let extent = Layouts::new(&decorations, Device::default()).extent(Type(module.def(Id(id))), matrix);
        (extent.size, PACKINGS.map(|packing| extent.alignment(packing)))
    }

    #[test]
    fn three_components_are_aligned_as_four_unless_relaxed() {
        assert_eq!(measure(VEC3, false), (12, [4, 16, 16, 4, 4]));
    }

    #[test]
    fn a_matrix_is_aligned_as_its_stored_vectors() {
        assert_eq!(measure(MAT2X3, false), (32, [4, 16, 16, 16, 16]));
        assert_eq!(measure(MAT2X3, true), (40, [4, 8, 16, 8, 16]));
    }

    #[test]
    fn an_array_ends_with_its_last_element() {
        assert_eq!(measure(FLOATS, false), (68, [4, 4, 16, 4, 16]));
    }

    #[test]
    fn deep_and_shared_nesting_is_worked_out_once() {
        const DEPTH: u32 = 20_000;
        let mut module = module();
        for outer in BLOCK + 1..=BLOCK + DEPTH {
            module.push(op::MemberDecorate, Id::NONE, Id::NONE, &[outer, 0, Decoration::Offset.0, 0], 0);
            module.push(op::MemberDecorate, Id::NONE, Id::NONE, &[outer, 1, Decoration::Offset.0, 16], 0);
            module.push(op::TypeStruct, Id::NONE, Id(outer), &[outer - 1, outer - 1], 0);
        }
        let (decorations, outermost) = (Decorations::new(&module), Type(module.def(Id(BLOCK + DEPTH))));
        let extent = Layouts::new(&decorations, Device::default()).extent(outermost, MatrixLayout::default());
        assert_eq!(extent.size, 84 + 16 * u64::from(DEPTH));
    }

    #[test]
    fn a_struct_ends_with_the_member_at_the_highest_offset() {
        assert_eq!(measure(BLOCK, false), (84, [4, 16, 16, 4, 16]));
    }
}
