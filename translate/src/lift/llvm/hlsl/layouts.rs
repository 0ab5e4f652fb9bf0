//! What a buffer's type says of where its contents are.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvdx_model::dxil::ROW_BYTES;
use spvdx_model::llvm::{Type, op};
use spvdx_model::{Id, InstRef};

use super::bit_fields::{Packer, is_fourth_lane};
use crate::hub::{Layout, Member, Scalar, Span, Term};
use crate::lift::dxil::layouts::array;
use crate::llvm_ir::layout::TargetLayout;
use crate::{Failure, Result};

const ROW: u64 = ROW_BYTES as u64;

/// How the bytes that the code counts relate to those of the buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Packing {
    /// They are the same.
    Plain,
    /// A constant buffer. clang 22 pads one as if a vector of three ended with its lanes, but for SPIR-V counts
    /// offsets by a data layout that gives it a fourth.
    Rows,
    /// Within a `Layout` type of clang 20 or 21, whose arrays give each element a row without saying so.
    Implied,
    /// A structured buffer or push constants from clang, where Direct3D aligns each member to its scalars.
    Scalars,
}

/// A type as it lies in a buffer.
pub struct Part {
    /// Its stride by the data layout, which is how the code counts.
    pub size: u64,
    alignment: u64,
    /// The bytes that the code, and that the buffer, have before whatever follows it in a constant buffer.
    counted: u64,
    extent: u64,
    /// Its stride in a buffer that is packed by [scalars](Packing::Scalars), and the bytes of those.
    pub packed: u64,
    pub narrowest: u64,
    widest: u64,
    /// None if it holds no number.
    pub layout: Option<Rc<Layout>>,
    /// Whether everything in it is where the code counts it.
    pub is_same: bool,
    /// Whether it has an array of scalars without padding, other than the sixteen of a 4 by 4 matrix.
    pub has_flat_matrix: bool,
    inner: Inner,
}

enum Inner {
    Leaf,
    Padding,
    Array {
        element: Rc<Part>,
        stride: u64,
    },
    /// Without its padding.
    Struct(Vec<Field>),
}

pub struct Field {
    /// Among all the members, with the padding.
    pub position: u32,
    pub counted: u64,
    pub offset: u64,
    pub part: Rc<Part>,
}

/// The bytes of a `Padding` type.
pub fn padding(ty: Type<'_>) -> Option<u32> {
    let is_padding = matches!(ty.target_name()?, b"dx.Padding" | b"spirv.Padding");
    ty.target_integers().first().copied().filter(|_| is_padding)
}

/// The struct of a `Layout` type, with its size and the offsets of its members.
pub fn explicit(ty: Type<'_>) -> Option<(Type<'_>, &[u32])> {
    let is_layout = matches!(ty.target_name()?, b"dx.Layout" | b"spirv.Layout");
    ty.target_types().next().filter(|_| is_layout).map(|inner| (inner, ty.target_integers()))
}

/// The padded element and the length of `<{ [N-1 x <{ T, padding }>], T }>`.
fn peeled(ty: Type<'_>) -> Option<(Type<'_>, u64)> {
    let (leading, last) =
        ty.member(0).zip(ty.member(1)).filter(|_| ty.op() == op::TypeStruct && ty.length() == Some(2))?;
    let padded = leading.element().filter(|it| it.is_struct() && it.length() == Some(2))?;
    let is_peeled = padded.member(0) == Some(last) && padded.member(1).and_then(padding).is_some();
    is_peeled.then_some((padded, leading.length()?.saturating_add(1)))
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

pub struct Layouts {
    pub target: TargetLayout,
    /// That of structured buffers and push constants.
    pub storage: Packing,
    pub has_guessed_bit_fields: bool,
    known: FxHashMap<(Id, Packing), Rc<Part>>,
}

impl Layouts {
    pub fn new(target: TargetLayout, is_clang: bool) -> Self {
        let storage = if is_clang { Packing::Scalars } else { Packing::Plain };
        Self { target, storage, has_guessed_bit_fields: false, known: FxHashMap::default() }
    }

    pub fn part(&mut self, ty: Type<'_>, packing: Packing, place: InstRef<'_>) -> Result<Rc<Part>> {
        if let Some(known) = self.known.get(&(ty.result(), packing)) {
            return Ok(known.clone());
        }
        let part = if let Some(bytes) = padding(ty) {
            Part::leaf((bytes.into(), 1), bytes.into(), None, Inner::Padding)
        } else if let Some((inner, numbers)) = explicit(ty) {
            self.of_struct(inner, Packing::Implied, numbers.get(1..), place)?
        } else if let Some((padded, length)) = peeled(ty) {
            let whole = self.of_struct(ty, packing, None, place)?;
            Part { size: whole.size, counted: whole.counted, ..self.of_array(padded, length, packing, place)? }
        } else if let Some(element) = ty.element().filter(|_| ty.is_array()) {
            self.of_array(element, ty.length().unwrap_or(0), packing, place)?
        } else if ty.is_struct() {
            self.of_struct(ty, packing, None, place)?
        } else {
            self.of_numbers(ty, packing, place)?
        };
        if part.size.max(part.extent).max(part.packed) > u32::MAX.into() {
            return Err(Failure::unsupported(place, format!("buffers of more than 4 GiB: {ty}")));
        }
        Ok(self.known.entry((ty.result(), packing)).or_insert(Rc::new(part)).clone())
    }

    fn of_numbers(&self, ty: Type<'_>, packing: Packing, place: InstRef<'_>) -> Result<Part> {
        let scalar = match (ty.scalar().op(), ty.scalar().bits()) {
            (op::TypeHalf | op::TypeFloat | op::TypeDouble, Some(bits)) => Scalar::Float(bits),
            (op::TypeInt, Some(bits @ (8 | 16 | 32 | 64))) => Scalar::Unsigned(bits),
            (op::TypeInt, Some(1)) if self.target.size_and_alignment(ty).0 == 4 && !ty.is_vector() => Scalar::Bool,
            _ => return Err(Failure::unsupported(place, format!("contents of a buffer: {ty}"))),
        };
        let layout = match ty.lanes() {
            None | Some(1) => Layout::Scalar(scalar),
            Some(lanes @ 2..=4) => Layout::Vector(scalar, lanes as u32),
            Some(lanes) => array(Layout::Scalar(scalar), Some(lanes as u32), scalar.bits() / 8),
        };
        let leaf = Part::leaf(self.target.size_and_alignment(ty), layout.extent(), Some(Rc::new(layout)), Inner::Leaf);
        let bytes = u64::from(scalar.bits() / 8);
        Ok(Part {
            packed: if packing == Packing::Scalars { leaf.extent } else { leaf.size },
            narrowest: bytes,
            widest: bytes,
            ..leaf
        })
    }

    fn of_array(&mut self, ty: Type<'_>, length: u64, packing: Packing, place: InstRef<'_>) -> Result<Part> {
        let element = self.part(ty, packing, place)?;
        let has_own_rows = packing == Packing::Implied || packing == Packing::Rows && !element.is_same;
        let stride = if has_own_rows { round_up(element.extent, ROW) } else { element.packed };
        // clang pads between the members of a struct with bytes.
        let held = element.layout.clone().filter(|_| ty.int_bits() != Some(8));
        let layout = held.map(|element| {
            // clang does not pad a last element, so an only one does not show its row.
            let stride = if length == 1 && packing == Packing::Rows { round_up(stride, ROW) } else { stride };
            Rc::new(Layout::Array { element, length: (length > 0).then_some(length as u32), stride: stride as u32 })
        });
        let size = element.size.saturating_mul(length);
        Ok(Part {
            size,
            alignment: element.alignment,
            counted: size,
            extent: length.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(element.extent)),
            packed: element.packed.saturating_mul(length),
            narrowest: element.narrowest,
            widest: element.widest,
            layout,
            is_same: element.is_same && stride == element.size,
            has_flat_matrix: element.has_flat_matrix
                || ty.bits() > Some(8)
                    && stride < ROW
                    && ((2..16).contains(&length) || length == 16 && stride * 4 < ROW),
            inner: Inner::Array { element, stride },
        })
    }

    fn of_struct(&mut self, ty: Type<'_>, packing: Packing, given: Option<&[u32]>, place: InstRef<'_>) -> Result<Part> {
        // The ends so far: by the data layout, as clang counted while it padded, of its last member there, and really.
        let (mut end, mut padded_end, mut counted_end, mut extent) = (0u64, 0u64, 0u64, 0u64);
        let (mut fields, mut alignment, mut is_same) = (Vec::new(), 1, true);
        // A struct that spells out its padding means it.
        let packs = packing == Packing::Scalars && ty.members().all(|member| padding(member).is_none());
        let mut packer = Packer::new(ty);
        self.has_guessed_bit_fields |= packs && packer.is_guess;
        for (position, member) in (0..).zip(ty.members()) {
            let part = self.part(member, packing, place)?;
            let aligned_to = if ty.is_packed() { 1 } else { part.alignment };
            let (counted, stated) = (round_up(end, aligned_to), round_up(padded_end, aligned_to));
            (end, padded_end) = (counted.saturating_add(part.size), stated.saturating_add(part.counted));
            alignment = alignment.max(aligned_to);
            if matches!(part.inner, Inner::Padding) || packs && is_fourth_lane(ty, position, &self.target) {
                continue;
            }
            let offset = match given {
                Some(given) => given.get(fields.len()).map(|&offset| offset.into()),
                None if packs => Some(packer.place(position as usize, part.packed, part.widest)),
                None if packing != Packing::Rows => Some(counted),
                None if !is_same && stated == part.next_place(counted_end) => Some(part.next_place(extent)),
                None => Some(stated),
            };
            let offset =
                offset.ok_or_else(|| Failure::invalid(place, format!("the layout of {ty} lacks an offset")))?;
            (counted_end, extent) = (padded_end, extent.max(offset.saturating_add(part.extent)));
            is_same &= part.is_same && offset == counted;
            fields.push(Field { position, counted, offset, part });
        }
        // Padding at the end keeps its bytes, whatever comes before it.
        is_same &= packing != Packing::Rows || padded_end == end;
        let (size, layout) = (round_up(end, alignment), layout_of(ty, &fields));
        let has_flat_matrix = fields.iter().any(|field| field.part.has_flat_matrix);
        let narrowest = fields.iter().map(|field| field.part.narrowest).min().unwrap_or(1);
        let widest = fields.iter().map(|field| field.part.widest).max().unwrap_or(1);
        let ((packed, widest), inner) =
            (if packs { packer.finish(widest) } else { (size, widest) }, Inner::Struct(fields));
        Ok(Part {
            size,
            alignment,
            counted: size,
            extent,
            packed,
            narrowest,
            widest,
            layout,
            is_same,
            has_flat_matrix,
            inner,
        })
    }
}

fn layout_of(ty: Type<'_>, fields: &[Field]) -> Option<Rc<Layout>> {
    match fields {
        [only] if ty.op() == op::TypeStruct && only.offset == 0 && ty.length() > Some(1) => only.part.layout.clone(),
        _ => {
            let name = String::from_utf8_lossy(ty.name());
            let name = ["struct.", "class.", "__cblayout_"].iter().fold(&*name, |name, it| name.trim_start_matches(it));
            struct_of(name, fields.iter().map(|field| (field, String::new())))
        }
    }
}

/// Each field is given with its name.
pub fn struct_of<'f>(name: &str, fields: impl Iterator<Item = (&'f Field, String)>) -> Option<Rc<Layout>> {
    let member = |(field, name): (&Field, String)| {
        // A bit-field may lie where no member can be declared.
        let layout = field.part.layout.clone().filter(|_| field.offset % field.part.narrowest == 0)?;
        Some(Member::new(name, field.offset as u32, layout))
    };
    let mut members: Vec<_> = fields.filter_map(member).collect();
    members.sort_by_key(|member| member.offset);
    (!members.is_empty()).then(|| Rc::new(Layout::Struct { name: name.to_owned(), members }))
}

impl Part {
    fn leaf((size, alignment): (u64, u64), extent: u64, layout: Option<Rc<Layout>>, inner: Inner) -> Self {
        Self {
            size,
            alignment,
            counted: extent,
            extent,
            packed: size,
            narrowest: 1,
            widest: 1,
            layout,
            is_same: true,
            has_flat_matrix: false,
            inner,
        }
    }

    /// Where clang puts it in a constant buffer, after so many bytes, unless it is told an offset.
    fn next_place(&self, end: u64) -> u64 {
        let shares_row = matches!(self.inner, Inner::Leaf) && (end % ROW).saturating_add(self.extent) <= ROW;
        round_up(end, if shares_row { self.alignment } else { ROW })
    }

    pub fn fields(&self) -> &[Field] {
        if let Inner::Struct(fields) = &self.inner { fields } else { &[] }
    }

    /// That of an array, with its stride in the buffer.
    pub fn element(&self) -> Option<(&Self, u64)> {
        if let Inner::Array { element, stride } = &self.inner { Some((element, *stride)) } else { None }
    }

    /// Whether an array of it is not where the code counts it.
    pub fn is_repacked(&self) -> bool {
        !self.is_same || self.packed != self.size
    }

    /// Where in the buffer a byte is that the code counts so, unless it is padding, and how many bytes go on likewise.
    pub fn find(&self, counted: u64) -> (Option<u64>, u64) {
        let held = self.packed.min(self.size);
        let (start, part, within) = match &self.inner {
            Inner::Array { element, stride } if !self.is_same => {
                let size = element.size.max(1);
                (counted / size * stride, element, counted % size)
            }
            Inner::Struct(fields) if !self.is_same => {
                let (before, after) = fields.split_at(fields.partition_point(|field| field.counted <= counted));
                match before.last().filter(|field| counted - field.counted < field.part.size) {
                    Some(field) => (field.offset, &field.part, counted - field.counted),
                    None => {
                        return (None, after.first().map_or(self.size, |next| next.counted).saturating_sub(counted));
                    }
                }
            }
            _ if counted < held => return (Some(counted), held - counted),
            _ => return (None, self.size.saturating_sub(counted)),
        };
        let (offset, run) = part.find(within);
        (offset.map(|offset| start + offset), run)
    }

    /// Where in the buffer the bytes are that the code counts so: a constant and terms. None if they may lie in another
    /// part than the constant alone, as they do once `opt` has taken the -1 out of `items[i - 1]`.
    pub fn locate(&self, mut counted: i64, mut spans: Vec<Span>) -> Option<(i64, Vec<Term>)> {
        let (mut part, mut offset, mut terms) = (self, 0i64, Vec::new());
        while !part.is_same {
            match &part.inner {
                Inner::Array { element, stride } => {
                    let (size, stride) = (element.size.max(1) as i64, *stride as i64);
                    for Span { term, .. } in spans.extract_if(.., |span| span.term.stride % size == 0) {
                        terms.push(Term { stride: (term.stride / size).checked_mul(stride)?, ..term });
                    }
                    offset = offset.checked_add(counted.div_euclid(size).checked_mul(stride)?)?;
                    (part, counted) = (element, counted.rem_euclid(size));
                }
                _ => {
                    let fields = part.fields();
                    let field = fields[..fields.partition_point(|field| field.counted as i64 <= counted)].last()?;
                    offset = offset.checked_add(field.offset as i64)?;
                    (part, counted) = (&field.part, counted - field.counted as i64);
                }
            }
            if !spans.is_empty() && Span::farthest(counted, spans.iter().copied())? >= part.size {
                return None;
            }
        }
        terms.extend(spans.iter().map(|span| span.term));
        Some((offset.checked_add(counted)?, terms))
    }
}
