//! The shape of each input and output, and what the code does with it.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Type, Value, at, op};
use spvdx_model::{Id, InstRef};

use crate::hub::{Address, Description, Operation, StageVariable};

/// A variable's type: for each vertex, `vectors` of `lanes` scalars.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The length of an outermost array over vertices or primitives.
    pub vertices: Option<u64>,
    pub vectors: u64,
    pub lanes: u32,
    pub scalar_bytes: u32,
}

impl Shape {
    pub fn of(global: Value<'_>, variable: &StageVariable, description: &Description) -> Self {
        let mut ty = Type(global.arg(at::Global::value_type));
        let vertices = ty.length().filter(|_| variable.is_arrayed && ty.is_array());
        ty = ty.element().filter(|_| vertices.is_some()).unwrap_or(ty);
        let mut vectors = 1_u64;
        while let Some(element) = ty.element().filter(|_| ty.is_array()) {
            (vectors, ty) = (vectors.saturating_mul(ty.length().unwrap_or(0)), element);
        }
        let scalar_bytes = description.data_layout.size(ty.scalar()).clamp(1, 16) as u32;
        Self { vertices, vectors, lanes: ty.lanes().unwrap_or(1) as u32, scalar_bytes }
    }

    pub fn vector_bytes(self) -> u64 {
        u64::from(self.lanes) * u64::from(self.scalar_bytes)
    }

    pub fn vertex_bytes(self) -> u64 {
        self.vectors.saturating_mul(self.vector_bytes()).max(1)
    }

    /// As [`Usage::stored`], for an access of so many bytes. None if it may be to any part.
    fn parts_at(self, address: &Address, bytes: u64) -> Option<u128> {
        let (unit, stride, row) = (u64::from(self.scalar_bytes.min(4)), self.vertex_bytes(), self.vector_bytes());
        let steps = address.terms.iter().map(|term| term.stride.unsigned_abs());
        let mut within = steps.filter(|step| self.vertices.is_none() || !step.is_multiple_of(stride));
        let (period, copies) = match within.clone().next() {
            None => (stride, 1),
            Some(_) if self.lanes > 1 && within.all(|step| step.is_multiple_of(row)) => (row, self.vectors),
            Some(_) => return None,
        };
        let first = address.constant.rem_euclid(period.try_into().ok()?) as u64;
        let fits = stride / unit < u128::BITS.into() && first.saturating_add(bytes) <= period;
        let in_copy = |copy: u64| ((1 << (bytes / unit)) - 1) << ((copy * period + first) / unit);
        fits.then(|| (0..copies).map(in_copy).fold(0, |all, parts: u128| all | parts))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub is_used: bool,
    /// A bit for each scalar of a vertex, or each word of a wider one, that some store may write.
    pub stored: u128,
    /// One more than the highest vertex that is named by a constant.
    pub named_vertices: u64,
}

#[derive(Default)]
pub struct Uses(FxHashMap<Id, Usage>);

impl Uses {
    pub fn survey<'m>(code: impl Iterator<Item = InstRef<'m>>, description: &Description) -> Self {
        let mut uses = Self::default();
        for inst in code {
            let pointer = match inst.op() {
                op::Load | op::Store => Value(inst).operand(0),
                op::Native => Operation::argument(inst, 0),
                _ => continue,
            };
            if pointer.ty().is_pointer() {
                uses.note(inst, &Address::of(pointer, description.data_layout), description);
            }
        }
        uses
    }

    fn note(&mut self, access: InstRef<'_>, address: &Address, description: &Description) {
        let Some(variable) = description.stage_variables.get(&address.root) else { return };
        let shape = Shape::of(Value(access.module().def(address.root)), variable, description);
        let (usage, stride) = (self.0.entry(address.root).or_default(), shape.vertex_bytes());
        usage.is_used = true;
        usage.named_vertices = usage.named_vertices.max(address.constant.max(0) as u64 / stride + 1);
        // A store outside the variable is dropped.
        let is_outside = address.terms.is_empty() && shape.vertices.is_none() && address.constant as u64 >= stride;
        // An undefined index becomes a constant, and so reaches only one part.
        let is_undefined = address.terms.iter().any(|term| Value(access.module().def(term.index)).is_undef());
        if access.op() == op::Store && !is_outside && !is_undefined {
            let bytes = description.data_layout.size(Value(access).operand(at::Store::value).ty());
            usage.stored |= shape.parts_at(address, bytes).unwrap_or(u128::MAX);
        }
    }

    pub fn of(&self, global: Id) -> Usage {
        self.0.get(&global).copied().unwrap_or_default()
    }
}
