//! `memcpy`, `memmove` and `memset`.
//!
//! How best to cut one into loads and stores depends on the objects that it goes between, which may be known only
//! after inlining. So each stays an `OpCopyMemorySized` with a source that may be a byte, and then two literals: the
//! alignment, and the flags below. [`expand`] removes those.

use rustc_hash::FxHashSet;
use spvdx_model::llvm::{Type, Value, at, attribute, flag, int_predicate as int, op};
use spvdx_model::spirv::{self, MemoryAccess};
use spvdx_model::{Id, InstRef};

use super::calls::Site;
use super::{Author, Lifter, WORD_BYTES};
use crate::hub::{Address, DataLayout, Emitter, Hub, Layout, Operation, ResourceKind, Span, Step};
use crate::llvm_ir::layout::find_part;
use crate::{Failure, Result, passes};

/// Among the flags, beside `flag::VOLATILE`.
const MAY_OVERLAP: u32 = 1;
/// A longer copy is a loop.
const MOST_PIECES: usize = 256;

pub fn note<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let (call, is_fill) = (site.call, site.name.starts_with("memset"));
    let is_source =
        if is_fill { call.argument(1).ty().int_bits() == Some(8) } else { call.argument(1).ty().is_pointer() };
    if !(is_source && call.argument(0).ty().is_pointer() && call.argument(2).ty().is_int()) {
        return Err(site.wrong());
    }
    let alignments = (1..if is_fill { 2 } else { 3 }).map(|index| call.attributes().number(index, attribute::ALIGN));
    let alignment = alignments.min().flatten().unwrap_or(1) as u32;
    let volatile = if call.argument(3).int() == Some(1) { flag::VOLATILE } else { 0 };
    let literals = match (site.name, l.is_kernel()) {
        // SPIR-V has no copy of nothing, and an undefined length may be 0.
        _ if call.argument(2).is_zero() || call.argument(2).is_undef() => return Ok(Id::NONE),
        ("memcpy" | "memcpy.inline", true) => {
            vec![MemoryAccess::Aligned.0 | if volatile != 0 { MemoryAccess::Volatile.0 } else { 0 }, alignment]
        }
        (name, _) => {
            l.has_copies = true;
            vec![0, alignment, volatile | if name == "memmove" { MAY_OVERLAP } else { 0 }]
        }
    };
    let literals: Vec<_> = literals.into_iter().map(|word| l.out.literal(word)).collect();
    Ok(l.out.native(spirv::op::CopyMemorySized, Id::NONE, &[&site.arguments[..3], &literals].concat()))
}

pub struct Copy<'m> {
    pub target: Value<'m>,
    /// A pointer, or the byte to fill with.
    pub source: Value<'m>,
    pub size: Value<'m>,
    alignment: u64,
    flags: u32,
}

impl<'m> Copy<'m> {
    /// A true `OpCopyMemorySized` has no literals after an empty mask, but for a second mask.
    pub fn of(inst: InstRef<'m>) -> Option<Self> {
        let argument = |index| Operation::argument(inst, index);
        let literal = |index| Operation::literal(argument(index));
        let is_noted = Operation::of(inst)? == spirv::op::CopyMemorySized.into() && literal(3)? == 0;
        let (target, source, size) = (argument(0), argument(1), argument(2));
        is_noted.then_some(Self { target, source, size, alignment: literal(4)?.into(), flags: literal(5)? })
    }

    fn pointers(&self) -> impl Iterator<Item = Value<'m>> {
        [self.target, self.source].into_iter().filter(|value| value.ty().is_pointer())
    }
}

pub fn expand(mut hub: Hub, author: Author) -> Result<Hub> {
    let is_unknown =
        |pointer: Value| matches!(pointer.module().def(Address::root_of(pointer)).op(), op::Parameter | op::Load);
    if !hub.description.is_kernel && hub.module.insts().filter_map(Copy::of).any(|copy| copy.pointers().any(is_unknown))
    {
        hub = passes::inline(hub, |function| function.value_type().parameters().any(Type::is_pointer))?;
        hub = passes::promote(hub)?;
    }
    let padding = Padding::of(&hub, author);
    hub.map(|out, inst| {
        let Some(copy) = Copy::of(inst) else { return Ok(Step::Keep) };
        match pieces(out, &copy, &padding) {
            Some(pieces) => copy.in_pieces(out, &pieces),
            None => copy.in_a_loop(out, inst)?,
        }
        Ok(Step::Remove)
    })
}

/// Expands only those that a variable's type says how to cut, so that the variable can be promoted.
pub fn expand_by_type(hub: Hub, author: Author) -> Result<Hub> {
    let padding = Padding::of(&hub, author);
    hub.map(|out, inst| {
        let Some((pieces, copy)) = Copy::of(inst).and_then(|copy| Some((typed_pieces(out, &copy, &padding)?, copy)))
        else {
            return Ok(Step::Keep);
        };
        copy.in_pieces(out, &pieces);
        Ok(Step::Remove)
    })
}

/// Decides whether a copy has to move what a type calls padding.
struct Padding {
    /// Only in HLSL is there nothing in it.
    may_hold_data: bool,
    /// The objects of atomic operations.
    atomic: FxHashSet<Id>,
}

impl Padding {
    fn of(hub: &Hub, author: Author) -> Self {
        if author != Author::Other {
            return Self { may_hold_data: false, atomic: FxHashSet::default() };
        }
        let atomics = hub.module.insts().filter(|inst| matches!(inst.op(), op::AtomicRmw | op::CmpXchg));
        let atomic = atomics.map(|inst| Address::root_of(Value(inst).operand(0))).collect();
        Self { may_hold_data: true, atomic }
    }

    /// That makes a variable an array of words, which cannot hold a pointer, nor serve every atomic operation.
    fn is_moved(&self, copy: &Copy<'_>, objects: &[Option<Object<'_>>]) -> bool {
        let can_be_words = || {
            !objects.iter().flatten().any(|object| find_part(object.ty, |part| part.is_pointer()).is_some())
                && !copy.pointers().any(|pointer| self.atomic.contains(&Address::root_of(pointer)))
        };
        objects.iter().flatten().any(|object| !object.is_certain) || self.may_hold_data && can_be_words()
    }
}

/// The offset and the type of each part to move, if they are few.
fn pieces(out: &mut Emitter, copy: &Copy<'_>, padding: &Padding) -> Option<Vec<(u64, Id)>> {
    typed_pieces(out, copy, padding).or_else(|| {
        let (size, unit) = (copy.size.int()?, copy.unit(out));
        let ty = out.int_type(unit as u32 * 8);
        (size / unit <= MOST_PIECES as u64).then(|| (0..size / unit).map(|index| (index * unit, ty)).collect())
    })
}

fn typed_pieces(out: &Emitter, copy: &Copy<'_>, padding: &Padding) -> Option<Vec<(u64, Id)>> {
    let (size, layout) = (copy.size.int()?, out.description.data_layout);
    let objects: Vec<_> = copy.pointers().map(|pointer| object_at(pointer, size, layout)).collect();
    let is_whole = |object: &Option<Object>| object.is_some_and(|it| it.start == 0 && layout.size(it.ty) == size);
    let types: Vec<_> = objects.iter().map(|object| object.map(|it| it.ty)).collect();
    let is_plain = copy.source.ty().is_pointer() || copy.source.is_zero();
    let moves_padding = padding.is_moved(copy, &objects);
    let is_enough = |pieces: &[(u64, Id)]| {
        !moves_padding || pieces.iter().map(|piece| held_bytes(out.ty(piece.1), layout)).sum::<u64>() == size
    };
    if !out.description.is_kernel {
        if is_plain && objects.iter().all(is_whole) && types.iter().all(|&ty| ty == types[0]) {
            return types[0].map(|ty| vec![(0, ty.result())]).filter(|whole| is_enough(whole));
        }
        for Object { ty, start, .. } in objects.into_iter().flatten() {
            let mut pieces = Vec::new();
            let is_cut = leaves(ty, -(start as i64), size as i64, layout, &mut pieces).is_some() && is_enough(&pieces);
            if is_cut && (is_plain || pieces.iter().all(|piece| out.ty(piece.1).scalar().bits() >= Some(8))) {
                return Some(pieces);
            }
        }
    }
    None
}

/// The bytes that a value of the type keeps whole.
fn held_bytes(ty: Type<'_>, layout: DataLayout) -> u64 {
    match ty.element() {
        Some(element) => held_bytes(element, layout).saturating_mul(ty.length().unwrap_or(0)),
        None if ty.is_struct() => ty.members().map(|member| held_bytes(member, layout)).fold(0, u64::saturating_add),
        None => ty.bits().map_or(layout.size(ty), |bits| (bits / 8).into()),
    }
}

/// The innermost part of a variable that holds so many bytes from a pointer on.
#[derive(Clone, Copy)]
pub struct Object<'m> {
    pub ty: Type<'m>,
    /// Where in it they start. In an array that may be too early by whole elements.
    pub start: u64,
    /// Whether the pointer cannot lead to another member of a struct than its constant alone does, as it can once `opt`
    /// has taken the -1 out of `items[i - 1]`. If it can, what looks like padding may be data.
    pub is_certain: bool,
}

pub fn object_at(pointer: Value<'_>, size: u64, layout: DataLayout) -> Option<Object<'_>> {
    let Address { root, constant, terms } = Address::of(pointer, layout);
    let mut ty = Value(pointer.module().def(root)).variable_type()?;
    let (mut start, mut spans) = (u64::try_from(constant).ok()?, Span::of_terms(pointer, &terms, layout));
    let mut is_certain = true;
    while !(spans.is_empty() && start == 0 && layout.size(ty) == size) {
        let (part, offset) = match ty.element().filter(|_| ty.is_array()) {
            Some(element) => {
                let stride = layout.size(element).max(1);
                spans.retain(|span| span.term.stride.unsigned_abs() % stride != 0);
                (element, start / stride * stride)
            }
            None => match ty.members().zip(layout.member_offsets(ty)).take_while(|member| member.1 <= start).last() {
                Some(member) => member,
                None => break,
            },
        };
        let fits = |start: u64| start.saturating_add(size) <= layout.size(part);
        if !fits(start - offset) {
            break;
        }
        is_certain &= ty.is_array() || Span::farthest((start - offset) as i64, spans.iter().copied()).is_some_and(fits);
        (ty, start) = (part, start - offset);
    }
    (spans.is_empty() && start.saturating_add(size) <= layout.size(ty)).then_some(Object { ty, start, is_certain })
}

/// Lists the scalars and vectors of a type at `offset` that lie in `0..end`. None if one is cut, or they are too many.
fn leaves(ty: Type<'_>, offset: i64, end: i64, layout: DataLayout, found: &mut Vec<(u64, Id)>) -> Option<()> {
    let stride = i64::try_from(layout.size(ty.element().unwrap_or(ty))).ok()?.max(1);
    let extent = ty.lanes().map_or(layout.size(ty) as i64, |lanes| stride.saturating_mul(lanes as i64));
    if offset >= end || offset.saturating_add(extent) <= 0 || extent == 0 {
        return Some(());
    }
    if ty.is_array() && ty.element()?.int_bits() == Some(8) {
        // `opt` gives this type to what is left of a struct that it has taken apart.
        return None;
    }
    let is_inside = offset >= 0 && offset.saturating_add(extent) <= end;
    if let Some(element) = ty.element().filter(|_| ty.is_array() || !is_inside) {
        let indices = (-offset).max(0) / stride..(ty.length()? as i64).min((end - offset - 1) / stride + 1);
        return indices.into_iter().try_for_each(|index| leaves(element, offset + index * stride, end, layout, found));
    }
    if ty.is_struct() {
        let mut members = ty.members().zip(layout.member_offsets(ty));
        return members
            .try_for_each(|(member, within)| leaves(member, offset.saturating_add(within as i64), end, layout, found));
    }
    found.push((offset as u64, ty.result()));
    (is_inside && found.len() <= MOST_PIECES).then_some(())
}

/// The bytes of the narrowest scalar.
pub fn narrowest(layout: &Layout) -> u64 {
    match layout {
        Layout::Scalar(scalar) | Layout::Vector(scalar, _) | Layout::Matrix { scalar, .. } => {
            (scalar.bits() / 8).into()
        }
        Layout::Array { element, .. } => narrowest(element),
        Layout::Struct { members, .. } => members.iter().map(|member| narrowest(&member.layout)).min().unwrap_or(1),
    }
}

impl Copy<'_> {
    /// The bytes of the widest integer, up to a word, that the size and the addresses are known to be multiples of.
    fn unit(&self, out: &Emitter) -> u64 {
        let layout = out.description.data_layout;
        let of_address = |pointer| {
            let address = Address::of(pointer, layout).expanded(self.size.module());
            let is_object = matches!(self.size.module().def(address.root).op(), op::Resource | op::Alloca | op::Global);
            let bits = address.terms.iter().fold(address.constant, |bits, term| bits | term.stride);
            // A shader's objects start at a word.
            let known = if is_object && !out.description.is_kernel { bits.trailing_zeros() } else { 0 };
            let root = self.size.module().def(address.root);
            let buffer =
                out.description.resources.get(&root.id(at::Resource::variable)).filter(|_| root.op() == op::Resource);
            // A choice between pointers hides their offsets, which are still those of the buffer's scalars.
            let declared = match buffer.map(|buffer| &buffer.kind) {
                Some(ResourceKind::Buffer(layout)) if address.terms.iter().any(|term| term.stride == 1) => {
                    narrowest(layout)
                }
                _ => 1,
            };
            known.max(self.alignment.max(declared).trailing_zeros())
        };
        let zeros = self.pointers().map(of_address).chain([crate::hub::zero_bits(self.size)]).min();
        1 << zeros.unwrap_or(0).min(WORD_BYTES.ilog2())
    }

    /// That of a part, which in a shader may have been cut to fit only one of the two objects.
    fn alignment_at(&self, out: &Emitter, index: Id, stride: u64) -> u32 {
        let offset = out.value(index).int().filter(|_| stride == 1 && !out.description.is_kernel);
        offset.map_or(0, |offset| 1 << (offset | self.alignment.max(1)).trailing_zeros())
    }

    /// What goes to the target: a part of the source, or the byte in every byte of the type.
    fn part(&self, out: &mut Emitter, ty: Id, index: Id, stride: u64) -> Id {
        if self.source.ty().is_pointer() {
            let pointer = out.offset_by(self.source.result(), index, stride);
            return out.emit(
                op::Load,
                ty,
                &[pointer.0, self.alignment_at(out, index, stride), self.flags & flag::VOLATILE, 0, 0],
            );
        }
        const EVERY_BYTE: u64 = u64::MAX / 0xff;
        match self.source.int() {
            Some(0) => out.zero(ty),
            Some(byte) => out.splat_bits(ty, byte * EVERY_BYTE),
            None => {
                let (scalar, lanes) = (out.ty(ty).scalar().result(), out.ty(ty).lanes().unwrap_or(1));
                let width = out.ty(scalar).bits().unwrap_or(8);
                let int = out.int_type(width);
                let byte = out.resize(self.source.result(), int, false);
                let bits = out.binary_with(op::Mul, byte, EVERY_BYTE);
                let lane = out.cast(op::BitCast, bits, scalar);
                out.vector(&vec![lane; lanes as usize])
            }
        }
    }

    fn store(&self, out: &mut Emitter, value: Id, index: Id, stride: u64) {
        let pointer = out.offset_by(self.target.result(), index, stride);
        out.emit(
            op::Store,
            Id::NONE,
            &[pointer.0, value.0, self.alignment_at(out, index, stride), self.flags & flag::VOLATILE, 0, 0],
        );
    }

    /// Every load comes before the first store, so that the two may overlap.
    fn in_pieces(&self, out: &mut Emitter, pieces: &[(u64, Id)]) {
        let load = |&(offset, ty): &(u64, Id)| {
            let offset = out.u32(offset as u32);
            (self.part(out, ty, offset, 1), offset)
        };
        let parts: Vec<_> = pieces.iter().map(load).collect();
        parts.into_iter().for_each(|(value, offset)| self.store(out, value, offset, 1));
    }

    fn in_a_loop(&self, out: &mut Emitter, place: InstRef<'_>) -> Result {
        let (unit, is_kernel) = (self.unit(out), out.description.is_kernel);
        // An index has a sign, and a size has none.
        let counter = if is_kernel { crate::opencl::size_type(out) } else { out.int_type(32) };
        let (ty, size) = (out.int_type(unit as u32 * 8), out.resize(self.size.result(), counter, false));
        let (count, zero) = (out.binary_with(op::LShr, size, unit.ilog2().into()), out.zero(counter));
        let is_backward = (self.flags & MAY_OVERLAP != 0).then(|| self.target_is_later(out, place)).transpose()?;
        let [before, header, body, after, next] =
            [out.block(), out.reserve(), out.reserve(), out.reserve(), out.reserve()];
        out.branch(header);
        out.label(header);
        let done = out.phi(counter, &[(zero, before), (next, body)]);
        let goes_on = out.compare(int::ULT, done, count);
        out.branch_if(goes_on, body, after);
        out.label(body);
        let one = out.number(counter, 1);
        out.emit_as(next, op::Add, counter, &[done.0, one.0, 0]);
        let index = is_backward.map_or(done, |is_backward| {
            let from_end = out.binary(op::Sub, count, next);
            out.select(is_backward, from_end, done)
        });
        let value = self.part(out, ty, index, unit);
        self.store(out, value, index, unit);
        out.branch(header);
        out.label(after);
        Ok(())
    }

    /// Whether the target starts after the source, if the two overlap.
    fn target_is_later(&self, out: &mut Emitter, place: InstRef<'_>) -> Result<Id> {
        let layout = out.description.data_layout;
        if out.description.is_kernel {
            let int = out.int_type(layout.pointer_bytes as u32 * 8);
            let generic = out.pointer_in(crate::hub::space::GENERIC);
            let is_mixed = self.target.ty() != self.source.ty() && self.pointers().any(|it| it.type_id() == generic);
            let [target, source] = [self.target, self.source].map(|pointer| {
                let can_be_generic = is_mixed && pointer.ty().address_space() != Some(crate::hub::space::CONSTANT);
                let pointer = if can_be_generic {
                    out.cast(op::AddrSpaceCast, pointer.result(), generic)
                } else {
                    pointer.result()
                };
                out.cast(op::PtrToInt, pointer, int)
            });
            return Ok(out.compare(int::UGT, target, source));
        }
        let addresses = [self.target, self.source].map(|pointer| Address::of(pointer, layout));
        if addresses
            .iter()
            .any(|it| !matches!(place.module().def(it.root).op(), op::Resource | op::Alloca | op::Global))
        {
            return Err(Failure::unsupported(place, "memmove: its pointers lead to no one object"));
        }
        let [target, source] = addresses.map(|address| address.offset(out));
        Ok(out.compare(int::SGT, target, source))
    }
}
