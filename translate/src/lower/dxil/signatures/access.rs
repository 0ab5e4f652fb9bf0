//! Reads and writes of elements.

use spvdx_model::Id;
use spvdx_model::dxil::{ComponentType, Opcode as D, SemanticKind, ShaderKind, SignatureElement, SignatureKind};
use spvdx_model::llvm::{Type, Value, op};

use super::{Lowering, Place, Slot};
use crate::Result;
use crate::hub::Operation;
use crate::lower::dxil::memory::Pointer;

/// The steps of a pixel in which `EvalSnapped` takes its offset, and the least and the greatest offset.
const SNAPS: (f64, f64, f64) = (16.0, -8.0, 7.0);
const TRIANGLE_VERTICES: u32 = 3;

/// One place that an access may mean.
#[derive(Clone, Copy)]
struct Target {
    signature: SignatureKind,
    element: usize,
    row: Id,
    column: u32,
    /// None in a variable that is not over vertices.
    vertex: Id,
    /// When it is the one that is meant; none if it always is.
    condition: Id,
}

impl Lowering<'_> {
    fn slot(&self, pointer: &Pointer<'_>) -> &Slot {
        &self.stage.signatures.slots[self.stage.signatures.slot_of[&pointer.root.result()]]
    }

    fn element(&mut self, target: Target) -> &mut SignatureElement {
        &mut self.stage.signatures.elements[target.signature as usize][target.element]
    }

    /// A column is always a constant, so an index that may choose one gives a target for each.
    fn targets(&mut self, pointer: &Pointer<'_>) -> Vec<Target> {
        let (&Slot { signature, shape, is_regular, .. }, mut pointer) = (self.slot(pointer), pointer.clone());
        let unit = shape.scalar_bytes.min(4);
        let (stride, row_bytes) = (shape.vertex_bytes(), shape.vector_bytes() as i64);
        if shape.vertices.is_some() && pointer.terms.iter().any(|term| term.1 % i64::from(unit) != 0) {
            let bytes = pointer.offset(self, 1);
            let [vertex, within] = [op::UDiv, op::URem].map(|part| self.with_constant(part, bytes, stride as u32));
            (pointer.constant, pointer.terms) = (0, vec![(vertex, stride as i64), (within, 1)]);
        }
        let vertex = if shape.vertices.is_some() { pointer.take_index(self, stride) } else { Id::NONE };
        let is_by_row = !pointer.terms.is_empty() && pointer.terms.iter().all(|term| term.1 % row_bytes == 0);
        let row = (is_by_row && is_regular).then(|| pointer.take_index(self, row_bytes as u64));
        let (index, places) = (pointer.offset(self, unit), self.slot(&pointer).places.clone());
        let known = self.out.value(index).int();
        let column = |index: i64| (index * i64::from(unit)).rem_euclid(row_bytes);
        let may_be = |&(at, _): &(u64, Place)| match known {
            Some(known) => at == known,
            None => !is_by_row || column(at as i64) == pointer.constant.rem_euclid(row_bytes),
        };
        let rows = places.last().map_or(0, |last| last.row + 1);
        // Vulkan has more tessellation levels than the domain needs.
        let is_within = row.filter(|_| u64::from(rows) < shape.vectors && rows > 0).map(|row| {
            let count = self.out.u32(rows);
            self.out.compare(spvdx_model::llvm::int_predicate::ULT, row, count)
        });
        let target = |(at, place): (u64, Place)| {
            let condition =
                is_within.unwrap_or_else(|| if known.is_some() { Id::NONE } else { self.equals(index, at) });
            let row = row.unwrap_or_else(|| self.out.u32(place.row));
            Target { signature, element: place.element, row, column: place.column, vertex, condition }
        };
        (0..).zip(places).filter(may_be).map(target).collect()
    }

    /// The type of the element's operations, and their first three arguments.
    fn address(&mut self, target: Target) -> (Id, [Id; 3]) {
        let element = self.element(target);
        let (is_float, bits) = (element.component_type.is_float(), element.component_type.bits());
        let ty = match element.component_type {
            ComponentType::I1 => self.out.int_type(32),
            _ if is_float => self.out.float_type(bits),
            _ => self.out.int_type(bits),
        };
        (ty, [self.out.u32(target.element as u32), target.row, self.out.u32(target.column)])
    }

    fn read(&mut self, target: Target) -> Result<Id> {
        let opcode = match (target.signature, self.element(target).kind) {
            (SignatureKind::Input, _) if self.stage.kind == ShaderKind::Pixel && target.vertex.is_some() => {
                D::AttributeAtVertex
            }
            (SignatureKind::Input, _) => D::LoadInput,
            (SignatureKind::PatchOrPrimitive, _) if self.stage.kind == ShaderKind::Domain => D::LoadPatchConstant,
            (SignatureKind::Output, _) if self.stage.kind == ShaderKind::Hull && self.is_library => {
                return Err(self.refuse(
                    "stage's limits: a library's hull shader cannot read its control points; choose it with --entry",
                ));
            }
            (SignatureKind::Output, _) if self.stage.kind == ShaderKind::Hull => D::LoadOutputControlPoint,
            (_, kind) => {
                return Err(
                    self.refuse(format!("outputs that are read: {kind} of a {} shader", self.stage.kind.describe()))
                );
            }
        };
        if opcode == D::AttributeAtVertex && self.element(target).interpolation.is_linear() {
            return Err(self.refuse("inputs that are interpolated in one stage and given for each vertex in another"));
        }
        let (ty, [element, row, column]) = self.address(target);
        let count = match opcode {
            D::AttributeAtVertex => TRIANGLE_VERTICES,
            D::LoadOutputControlPoint => self.stage.tessellation.output_control_points,
            _ => self.stage.input_vertices,
        };
        let mut at = |vertex| self.call(opcode, ty, &[element, row, column, vertex]);
        if target.vertex.is_none() {
            return at(Id::NONE);
        }
        match self.out.value(target.vertex).int() {
            Some(vertex) if vertex >= count.into() => Ok(self.out.zero(ty)),
            None if opcode == D::AttributeAtVertex => {
                let each = (0..count).map(|vertex| {
                    let vertex = self.out.u32(vertex);
                    self.call(opcode, ty, &[element, row, column, vertex])
                });
                let values = each.collect::<Result<Vec<_>>>()?;
                Ok(self.choose(target.vertex, &values))
            }
            _ => self.call(opcode, ty, &[element, row, column, target.vertex]),
        }
    }

    fn write(&mut self, target: Target, value: Id) -> Result {
        let opcode = match (target.signature, self.stage.kind) {
            (SignatureKind::Output, ShaderKind::Mesh) => D::StoreVertexOutput,
            (_, ShaderKind::Mesh) => D::StorePrimitiveOutput,
            (SignatureKind::Output, _) => D::StoreOutput,
            _ => D::StorePatchConstant,
        };
        let (ty, [element, row, column]) = self.address(target);
        let value = if value.is_none() { self.out.zero(ty) } else { self.retyped(target, value, ty)? };
        self.only_if(target.condition, |l| l.call(opcode, ty, &[element, row, column, value, target.vertex]).map(drop))
    }

    fn only_if(&mut self, condition: Id, emit: impl FnOnce(&mut Self) -> Result) -> Result {
        if condition.is_none() {
            return emit(self);
        }
        let [inside, after] = [(); 2].map(|()| self.out.reserve());
        self.out.branch_if(condition, inside, after);
        self.out.label(inside);
        emit(self)?;
        self.out.branch(after);
        self.out.label(after);
        Ok(())
    }

    /// Converts to or from minimum precision, and otherwise keeps the bits.
    fn retyped(&mut self, target: Target, value: Id, ty: Id) -> Result<Id> {
        let (mut value, declared) = (self.for_memory(value, 32), self.element(target).component_type);
        if declared.bits() == 16 && !self.has_native_16_bit {
            let [from, to] = [self.out.type_of(value), ty].map(|ty| self.out.ty(ty).bits().unwrap_or(32));
            value = self.formula(|code| {
                let value = code
                    .val(value)
                    .cast(op::BitCast, if declared.is_float() { code.float(from) } else { code.int(from) });
                value.resize(to, declared == ComponentType::I16).id
            })?;
        }
        if self.out.type_view(value).bits() != self.out.ty(ty).bits() {
            return Err(self.refuse("inputs and outputs that are accessed as another type"));
        }
        Ok(self.out.cast(op::BitCast, value, ty))
    }

    /// The value of whichever target is meant, as a `ty`.
    fn gather(
        &mut self,
        pointer: &Pointer<'_>,
        ty: Id,
        mut read: impl FnMut(&mut Self, Target) -> Result<Id>,
    ) -> Result<Id> {
        let zero = self.out.zero(ty);
        self.targets(pointer).into_iter().try_fold(zero, |other, target| {
            let value = read(self, target)?;
            let value = self.retyped(target, value, ty)?;
            Ok(if target.condition.is_none() { value } else { self.out.select(target.condition, value, other) })
        })
    }
}

/// `change` is given each scalar as it is read, and its column.
pub fn load<'h>(
    l: &mut Lowering<'h>,
    pointer: &Pointer<'h>,
    ty: Type<'h>,
    change: impl Fn(&mut Lowering<'h>, Id, u32) -> Result<Id>,
) -> Result<Id> {
    let (held, bits) = l.stored_type(ty)?;
    if bits == 64 {
        let word = l.out.int_type(32);
        let words = [l.gather(pointer, word, Lowering::read)?, l.gather(&pointer.plus(4), word, Lowering::read)?];
        return l.join_bits(&words, 32, held);
    }
    let value =
        l.gather(pointer, held, |l, target| l.read(target).and_then(|value| change(l, value, target.column)))?;
    Ok(l.loaded(value, ty))
}

pub fn store<'h>(l: &mut Lowering<'h>, pointer: &Pointer<'h>, value: Id) -> Result {
    let bits = l.out.type_view(value).bits().unwrap_or(32);
    for (offset, word) in (0..).step_by(4).zip(l.split_bits(value, bits, bits.min(32))?) {
        for target in l.targets(&pointer.plus(offset)) {
            let is_last_stage = l.stage.kind != ShaderKind::Hull;
            let is_y = l.element(target).kind == SemanticKind::Position && target.column == 1;
            let word = if is_y && is_last_stage && l.options.invert_y { l.fneg(word) } else { word };
            l.write(target, word)?;
        }
    }
    Ok(())
}

/// Direct3D wants a store for each column of a system value, and of any output that the next stage reads, so one that
/// has none gets zero. `vertex` and `condition` may be none.
pub fn fill_unwritten(l: &mut Lowering<'_>, signature: SignatureKind, vertex: Id, condition: Id) -> Result {
    let (elements, slots) = (&l.stage.signatures.elements[signature as usize], &l.stage.signatures.slots);
    let mut stored = vec![0_u32; elements.len()];
    for slot in slots.iter().filter(|slot| slot.signature == signature) {
        let places = slot
            .places
            .iter()
            .enumerate()
            .filter(|(index, _)| slot.stored >> (*index).min(u128::BITS as usize - 1) & 1 != 0);
        places.for_each(|(_, place)| stored[place.element] |= 1 << place.column);
    }
    let is_control_point = l.stage.kind == ShaderKind::Hull && signature == SignatureKind::Output;
    let needed = elements.iter().enumerate().filter(|(_, it)| match it.kind {
        SemanticKind::Target => false,
        _ if it.is_system_value() && !is_control_point => true,
        // HLSL has the same rule as the output.
        _ => !l.stage.is_from_hlsl,
    });
    let columns = needed.flat_map(|(element, it)| (0..it.columns).map(move |column| (element, column)));
    let missing: Vec<_> = columns.filter(|&(element, column)| stored[element] >> column & 1 == 0).collect();
    missing.into_iter().try_for_each(|(element, column)| {
        let row = l.out.u32(0);
        l.write(Target { signature, element, row, column, vertex, condition }, Id::NONE)
    })
}

pub fn interpolate<'h>(l: &mut Lowering<'h>, inst: Value<'h>, opcode: D) -> Result<Vec<Id>> {
    let pointer = l.pointer(Operation::argument(*inst, 0))?;
    if !l.stage.signatures.has_slot(pointer.root.result()) {
        return Err(l.refuse("interpolation of this input"));
    }
    let place = match opcode {
        D::EvalCentroid => Vec::new(),
        D::EvalSampleIndex => vec![l.index(Operation::argument(*inst, 1), true)?],
        _ => l.argument(inst, 1)?.into_iter().map(|offset| snapped(l, offset)).collect::<Result<_>>()?,
    };
    let (ty, bytes) = (l.scalar_type(inst.ty())?, l.description.data_layout.size(inst.ty().scalar()));
    let evaluate = |l: &mut Lowering<'h>, target: Target| match l.element(target) {
        element if element.kind == SemanticKind::Position => Err(l.refuse("interpolation of this input: the position")),
        element if !element.interpolation.is_linear() => l.read(target),
        _ => {
            let (ty, address) = l.address(target);
            l.call(opcode, ty, &[&address[..], &place].concat())
        }
    };
    (0..inst.ty().lanes().unwrap_or(1)).map(|lane| l.gather(&pointer.plus(lane * bytes), ty, evaluate)).collect()
}

fn snapped(l: &mut Lowering<'_>, offset: Id) -> Result<Id> {
    let (steps, least, most) = SNAPS;
    if let Some(known) = l.out.value(offset).float() {
        return Ok(l.out.u32((known * steps).floor().clamp(least, most) as i32 as u32));
    }
    l.formula(|code| {
        let snaps = (code.val(offset) * steps).dx(D::Round_ni, &[]);
        snaps.dx(D::FMax, &[snaps.like(least)]).dx(D::FMin, &[snaps.like(most)]).cast(op::FPToSI, code.int(32)).id
    })
}
