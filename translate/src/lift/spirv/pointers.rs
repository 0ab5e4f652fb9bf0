//! What a pointer is in the hub, and access chains.

use std::rc::Rc;

use spvdx_model::llvm::{at, flag, followed_by, op as ir};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{Decoration, StorageClass, Type, op};
use spvdx_model::{Id, InstRef, Op};

use super::Lifter;
use super::code::Code;
use super::layouts::{Distance, Strides};
use super::stage::{Node, Part};
use crate::hub::{Hub, Operation, space};
use crate::{Failure, Result, passes};

/// What the hub can say of a whole resource, but not of one element of an array.
const PROCESSED: [Decoration; 3] =
    [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM, Decoration::BlockMatchSamplerQCOM];

#[derive(Clone)]
pub(super) struct Pointer {
    pub target: Target,
    pub is_volatile: bool,
}

#[derive(Clone)]
pub(super) enum Target {
    /// Memory that is laid out as its LLVM type is.
    Plain(Id),
    Declared(Place),
    /// A resource, with the index so far and the number of arrays that are still to be indexed.
    Descriptors {
        global: Id,
        result_type: Id,
        index: Option<Id>,
        dimensions: u32,
    },
    /// What a descriptor holds.
    Handle(Id),
    /// Several stage variables.
    Stage {
        node: Rc<Node>,
        path: Vec<Id>,
    },
}

/// Some bytes past an address, in memory with an explicit layout.
#[derive(Clone, Copy)]
pub(super) struct Place {
    address: Id,
    offset: i64,
    pub strides: Strides,
    pub is_volatile: bool,
}

impl Target {
    /// The handle, or the address that a place in a buffer is counted from.
    fn value(&self) -> Option<Id> {
        if let Self::Handle(value) | Self::Declared(Place { address: value, .. }) = self { Some(*value) } else { None }
    }

    pub fn declared(address: Id) -> Self {
        Self::Declared(Place { address, offset: 0, strides: Strides::NATURAL, is_volatile: false })
    }
}

impl Pointer {
    /// The global of a resource.
    pub fn resource(&self) -> Option<Id> {
        if let Target::Descriptors { global, .. } = self.target { Some(global) } else { None }
    }
}

/// Which of the eight access chains an instruction is.
#[derive(Clone, Copy)]
pub(super) struct ChainForm {
    is_untyped: bool,
    /// Whether its first index steps over whole objects.
    pub has_element: bool,
    pub is_in_bounds: bool,
}

impl ChainForm {
    pub fn of(op: Op) -> Option<Self> {
        let (is_untyped, has_element, is_in_bounds) = match op {
            op::AccessChain => (false, false, false),
            op::InBoundsAccessChain => (false, false, true),
            op::PtrAccessChain => (false, true, false),
            op::InBoundsPtrAccessChain => (false, true, true),
            op::UntypedAccessChainKHR => (true, false, false),
            op::UntypedInBoundsAccessChainKHR => (true, false, true),
            op::UntypedPtrAccessChainKHR => (true, true, false),
            op::UntypedInBoundsPtrAccessChainKHR => (true, true, true),
            _ => return None,
        };
        Some(Self { is_untyped, has_element, is_in_bounds })
    }

    pub fn base(self, code: Code<'_>) -> InstRef<'_> {
        code.arg(self.is_untyped.into())
    }

    pub fn base_type(self, code: Code<'_>) -> Type<'_> {
        if self.is_untyped { Type(code.arg(0)) } else { code.arg(0).ty().component().pointee() }
    }

    pub fn indices(self, code: Code<'_>) -> impl Iterator<Item = InstRef<'_>> {
        code.args_from(usize::from(self.is_untyped) + 1)
    }
}

/// The hub has no form for an image or a sampler in a struct, so only dead code may select one.
pub(super) fn remove_opaque_members(hub: Hub) -> Result<Hub> {
    let hub = passes::remove_dead_code(passes::simplify(passes::promote(passes::inline(hub, |_| true)?)?)?)?;
    let is_member = |inst: &InstRef<'_>| {
        Operation::of(*inst) == Some(op::UntypedAccessChainKHR.into()) && inst.ty().op() == ir::TypeNative
    };
    let refusal =
        hub.module.insts().find(is_member).map(|it| Failure::unsupported(it, "images and samplers in structs"));
    refusal.map_or(Ok(hub), Err)
}

impl<'m> Lifter<'m> {
    pub(super) fn pointer(&mut self, inst: InstRef<'m>) -> Result<Pointer> {
        let Some(known) = self.pointers.get(&inst.result()).cloned() else {
            let value = self.value(inst)?;
            let is_volatile = match inst.ty().storage_class() {
                Some(StorageClass::StorageBuffer | StorageClass::Workgroup) => {
                    self.untraced.may_be_volatile && !self.is_kernel()
                }
                Some(StorageClass::PhysicalStorageBuffer) => self.untraced.has_volatile_address,
                _ => false,
            };
            return Ok(Pointer { target: self.target_of(inst.ty(), value)?, is_volatile });
        };
        Ok(Pointer { target: self.opened(known.target), ..known })
    }

    /// For a pointer about which only its type is known.
    fn target_of(&mut self, ty: Type<'m>, value: Id) -> Result<Target> {
        let class = ty.storage_class().unwrap_or(StorageClass::Function);
        if self.is_descriptor(Some(class), ty.pointee())? {
            let arrays = std::iter::successors(Some(ty.pointee()), |ty| Some(ty.element()));
            let dimensions = arrays.take_while(|ty| ty.is_array()).count() as u32;
            let result_type = self.type_id(ty.pointee().without_arrays())?;
            let descriptors = Target::Descriptors { global: value, result_type, index: None, dimensions };
            return Ok(if dimensions == 0 { Target::Handle(value) } else { descriptors });
        }
        let is_heap = class == StorageClass::UniformConstant && !ty.pointee().exists() && !self.is_kernel();
        Ok(if is_heap || self.has_explicit_layout(class) { Target::declared(value) } else { Target::Plain(value) })
    }

    /// The buffer or the handle, once every array of descriptors has its index.
    pub(super) fn opened(&mut self, target: Target) -> Target {
        let Target::Descriptors { global, result_type, index, dimensions: 0 } = target else { return target };
        let (index, marks) = (index.unwrap_or_else(|| self.out.u32(0)), std::mem::take(&mut self.out.marks));
        let resource = self.out.emit(ir::Resource, result_type, &[global.0, index.0]);
        self.out.marks = marks;
        if self.is_native(result_type) { Target::Handle(resource) } else { Target::declared(resource) }
    }

    /// A pointer as one value, for a call, a phi or a `Native`.
    pub(super) fn pointer_value(&mut self, inst: InstRef<'m>) -> Result<Id> {
        let part = match self.pointer(inst)?.target {
            Target::Handle(_) if !inst.ty().pointee().exists() => "a descriptor, and has no type",
            Target::Plain(value) | Target::Handle(value) => return Ok(value),
            Target::Descriptors { global, index: None, .. } => return Ok(global),
            Target::Declared(place) if place.strides.are_implied_by(inst.ty().pointee()) => {
                return Ok(self.address(place));
            }
            Target::Declared(_) => "a matrix with a layout of its own",
            Target::Descriptors { .. } => "part of an array of descriptors",
            Target::Stage { .. } => "a struct in a stage's interface",
        };
        Err(Failure::unsupported(inst, format!("pointers as values: this one is to {part}")))
    }

    /// Gives an instruction a pointer as its result. Returns the value that stands for it, if one does.
    pub(super) fn define_pointer(&mut self, inst: InstRef<'_>, pointer: Pointer) -> Id {
        if self.has(inst.result(), Decoration::NonUniform) {
            pointer.target.value().into_iter().for_each(|value| self.mark_non_uniform(value));
        }
        let value = match pointer.target {
            Target::Plain(value) if !pointer.is_volatile || inst.op() == op::SpecConstantOp => return value,
            Target::Plain(value) => value,
            _ => Id::NONE,
        };
        self.pointers.insert(inst.result(), pointer);
        value
    }

    pub(super) fn address(&mut self, place: Place) -> Id {
        let bits = if i32::try_from(place.offset).is_ok() { 32 } else { 64 };
        let offset = self.out.int(bits, place.offset as u64);
        let marks = std::mem::take(&mut self.out.marks);
        let address = self.out.offset_by(place.address, offset, 1);
        self.out.marks = marks;
        address
    }

    pub(super) fn access_chain(&mut self, code: Code<'m>, form: ChainForm) -> Result<Id> {
        let (mut pointer, mut ty) = (self.pointer(form.base(code))?, form.base_type(code));
        if let Some(kind) = PROCESSED.into_iter().find(|&kind| self.has(code.result(), kind)) {
            return Err(Failure::unsupported(code.inst, format!("arrays of descriptors for image processing: {kind}")));
        }
        let indices = self.values(form.indices(code))?;
        let mut rest = &indices[..];
        // Only a strict rule asks this of `OpInBoundsPtrAccessChain`.
        if form.has_element && form.indices(code).take(1).any(|element| !element.ty().is_int()) {
            return Err(Failure::invalid(code.inst, "the Element of the access chain is not an integer"));
        }
        if form.has_element && ty.is_void() {
            return Err(Failure::unsupported(code.inst, "steps of a pointer to void, which has no size"));
        }
        if form.has_element && !matches!(pointer.target, Target::Plain(_)) {
            pointer.target = self.step_over(code, form, pointer.target, indices[0])?;
            rest = &rest[1..];
        }
        let (mut is_non_uniform, mut sources) = (false, form.indices(code).skip(indices.len() - rest.len()));
        while let (Target::Descriptors { .. }, [index, later @ ..]) = (&pointer.target, rest) {
            is_non_uniform |= sources.next().is_some_and(|source| self.is_non_uniform(source));
            pointer.target = self.descriptor(pointer.target, ty, *index)?;
            if let Some(value) = pointer.target.value().filter(|_| is_non_uniform) {
                self.mark_non_uniform(value);
            }
            (ty, rest) = (ty.element(), later);
        }
        pointer.target = match pointer.target {
            Target::Plain(address) => Target::Plain(self.plain_chain(code, form, address, &indices)?),
            Target::Declared(mut place) => {
                for &index in rest {
                    (place, ty) = self.step_into(place, ty, index)?;
                }
                Target::Declared(place)
            }
            Target::Stage { node, mut path } => {
                path.extend(rest);
                let address = self.stage_address(Part { node: &node, vertex: None, path: &path });
                address.map_or(Target::Stage { node, path }, Target::Plain)
            }
            other => other,
        };
        Ok(self.define_pointer(code.inst, pointer))
    }

    /// Indexes the outermost of the arrays of descriptors that are left, which the hub has as one.
    pub(super) fn descriptor(&mut self, target: Target, array: Type<'m>, index: Id) -> Result<Target> {
        let Target::Descriptors { global, result_type, index: outer, dimensions } = target else { return Ok(target) };
        let int = self.out.int_type(32);
        let mut index = self.out.resize(index, int, true);
        if let Some(outer) = outer {
            let length = self.length(array)?;
            let first = self.out.binary_with(ir::Mul, outer, length);
            index = self.out.binary(ir::Add, first, index);
        }
        Ok(self.opened(Target::Descriptors { global, result_type, index: Some(index), dimensions: dimensions - 1 }))
    }

    fn step_over(&mut self, code: Code<'m>, form: ChainForm, target: Target, element: Id) -> Result<Target> {
        let (base, ty) = (form.base(code), form.base_type(code));
        match target {
            _ if self.out.value(element).is_zero() => Ok(target),
            Target::Declared(place)
                if !self.has(ty.id(), Decoration::Block) || self.has(base.type_id(), Decoration::ArrayStride) =>
            {
                let stride = self.stride(base.ty(), ty, place.strides)?;
                self.advance(place, element, stride, None).map(Target::Declared)
            }
            _ => Err(Failure::unsupported(code.inst, "pointer arithmetic on descriptors or stage variables")),
        }
    }

    pub(super) fn step_into(&mut self, place: Place, ty: Type<'m>, index: Id) -> Result<(Place, Type<'m>)> {
        if !ty.is_struct() {
            let (stride, length) = (self.stride(ty, ty.element(), place.strides)?, self.length(ty)?);
            return Ok((self.advance(place, index, stride, Some(length))?, ty.element()));
        }
        let member = self.out.value(index).int().unwrap_or(0) as u32;
        let (offset, strides) = self.member_place(ty, member)?;
        // A device address has no resource that could be coherent.
        let is_address = self.out.type_view(place.address).address_space()
            == Some(space::of_class(StorageClass::PhysicalStorageBuffer));
        let is_volatile = (self.decorations.of_member(ty.id(), member))
            .any(|it| it.kind == Decoration::Volatile || is_address && it.kind == Decoration::Coherent);
        let (place, one) = (Place { strides, is_volatile: is_volatile || place.is_volatile, ..place }, self.out.u32(1));
        Ok((self.advance(place, one, offset, None)?, ty.part(member as usize)))
    }

    /// Adds `index × stride`. With `length`, the index lies within an array of so many elements.
    fn advance(&mut self, place: Place, index: Id, stride: Distance, length: Option<u64>) -> Result<Place> {
        let address = match (stride, self.out.value(index).signed_int(), length) {
            (Distance::Bytes(stride), Some(index), _) => {
                return Ok(Place { offset: place.offset.wrapping_add(index.wrapping_mul(stride.into())), ..place });
            }
            (Distance::Bytes(stride), None, None) => {
                let start = self.address(place);
                self.out.offset_by(start, index, stride.into())
            }
            (Distance::Bytes(stride), None, Some(length)) => {
                let (start, byte, zero) = (self.address(place), self.out.int_type(8), self.out.u32(0));
                let element = self.out.array_type(byte, stride.into());
                let array = self.out.array_type(element, length);
                self.out.gep(array, start, &[zero, index])
            }
            (Distance::Constant(stride), ..) => {
                let (start, stride) = (self.address(place), self.value(self.module.def(stride))?);
                let index = self.out.resize(index, self.out.type_of(stride), true);
                let bytes = self.out.binary(ir::Mul, index, stride);
                self.out.offset_by(start, bytes, 1)
            }
        };
        Ok(Place { address, offset: 0, ..place })
    }

    /// The indices of a `getelementptr` for as many of a chain's as lead through LLVM's types, and where those end.
    pub(super) fn element_indices(&mut self, mut type_id: Id, has_element: bool, chain: &[Id]) -> (Vec<Id>, Id) {
        let mut indices = vec![if has_element { chain[0] } else { self.out.u32(0) }];
        for &index in &chain[has_element.into()..] {
            let (ty, known) = (self.out.ty(type_id), self.out.value(index).int().unwrap_or(0));
            let (is_struct, Some(inner)) = (ty.is_struct(), ty.member(known)) else { break };
            type_id = inner.result();
            indices.push(if is_struct { self.out.u32(known as u32) } else { index });
        }
        (indices, type_id)
    }

    fn plain_chain(&mut self, code: Code<'m>, form: ChainForm, mut address: Id, mut chain: &[Id]) -> Result<Id> {
        let (mut type_id, pointer_type) = (self.type_id(form.base_type(code))?, self.type_id(code.ty())?);
        if self.is_native(pointer_type) {
            self.has_opaque_members = true;
            let arguments = [&[type_id, address], chain].concat();
            return Ok(self.out.native(op::UntypedAccessChainKHR, pointer_type, &arguments));
        }
        let (flags, mut has_element) = (if form.is_in_bounds { flag::IN_BOUNDS } else { 0 }, form.has_element);
        loop {
            let (indices, end) = self.element_indices(type_id, has_element, chain);
            if has_element || indices.len() > 1 {
                let operands = followed_by(&[address.0, type_id.0, flags], &indices);
                address = self.out.emit(ir::GetElementPtr, pointer_type, &operands);
            }
            let [index, rest @ ..] = &chain[indices.len() - usize::from(!has_element)..] else { return Ok(address) };
            address = self.out.native(op::UntypedAccessChainKHR, pointer_type, &[end, address, *index]);
            (type_id, chain, has_element) = (self.out.ty(end).id(at::TypeNative::operands), rest, false);
        }
    }

    /// `OpRawAccessChainNV`: a stride, an index and an offset, all unsigned.
    pub(super) fn raw_chain(&mut self, code: Code<'m>) -> Result<Id> {
        let (mut pointer, mut operands) = (self.pointer(code.arg(0))?, self.values(code.args_from(1).take(3))?);
        if code.ty().storage_class() == Some(StorageClass::PhysicalStorageBuffer) {
            let long = self.out.int_type(u64::BITS);
            operands.iter_mut().for_each(|operand| *operand = self.out.resize(*operand, long, false));
        }
        let (Target::Declared(place), 0) = (pointer.target, code.word(4)) else {
            return Err(Failure::unsupported(code.inst, "robustness operands of OpRawAccessChainNV"));
        };
        let stride = Distance::Bytes(self.fixed_number(code.arg(1))? as u32);
        let element = self.advance(Place { strides: Strides::NATURAL, ..place }, operands[1], stride, None)?;
        pointer.target = Target::Declared(self.advance(element, operands[2], Distance::Bytes(1), None)?);
        Ok(self.define_pointer(code.inst, pointer))
    }

    pub(super) fn array_length(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        let form = ChainForm { is_untyped: code.op != op::ArrayLength, has_element: false, is_in_bounds: false };
        let (block, member) = (form.base_type(code), code.words.last().copied().unwrap_or(0));
        let (buffer, array) = (self.value(form.base(code))?, block.part(member as usize));
        let (offset, strides) = self.member_place(block, member)?;
        let (Distance::Bytes(offset), Distance::Bytes(stride)) =
            (offset, self.stride(array, array.element(), strides)?)
        else {
            return Err(Failure::unsupported(code.inst, "lengths of arrays of descriptors"));
        };
        let int = self.out.int_type(32);
        let size = self.out.emit(ir::BufferSize, int, &[buffer.0]);
        let mut bytes = size;
        if offset != 0 {
            // The bound range may end in the padding before the array.
            let start = self.out.u32(offset);
            let end = self.out.glsl(Glsl::UMax, &[size, start]);
            bytes = self.out.binary(ir::Sub, end, start);
        }
        let length = self.out.binary_with(ir::UDiv, bytes, stride.max(1).into());
        Ok(self.out.resize(length, type_id, false))
    }

    pub(super) fn pointer_difference(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        let (pointer, wide) = (code.arg(0).ty(), self.out.description.data_layout.pointer_bytes as u32 * 8);
        let is_laid_out = pointer.storage_class().is_some_and(|class| self.has_explicit_layout(class));
        let stride = match self.decoration(pointer.id(), Decoration::ArrayStride) {
            Some(decorated) if is_laid_out => decorated.value().into(),
            _ if pointer.pointee().exists() => self.natural_size(pointer.pointee())?,
            _ => 1,
        };
        let (pointers, int) = (self.values(code.args_from(0))?, self.out.int_type(wide));
        let [left, right] = [0, 1].map(|index| self.out.emit(ir::PtrToInt, int, &[pointers[index].0, 0]));
        let bytes = self.out.binary(ir::Sub, left, right);
        let elements = self.out.binary_with(ir::SDiv, bytes, stride.max(1));
        Ok(self.out.resize(elements, type_id, true))
    }
}
