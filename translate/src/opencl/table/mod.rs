//! The built-in functions that are one SPIR-V instruction each. Of the rows that fit, the first counts.

mod arithmetic;
mod cooperation;

pub(super) use arithmetic::ROUNDINGS;

use super::row::{Generic, Gives, Kind, Number, Row, Shape, Slot, Usage};
use crate::hub::Operation;

pub fn rows() -> impl Iterator<Item = &'static Row> {
    let families = [
        arithmetic::MATH,
        arithmetic::INTEGERS,
        arithmetic::RELATIONS,
        arithmetic::VECTOR_MEMORY,
        cooperation::ATOMICS,
        cooperation::BARRIERS,
        cooperation::GROUPS,
        cooperation::SUB_GROUPS,
        cooperation::PIPES,
        cooperation::EVENTS,
    ];
    families.into_iter().flatten()
}

const fn any_shape(number: Number) -> Generic {
    Generic { number, shape: Shape::Any }
}

const FLOAT: Generic = any_shape(Number::Float);
const SIGNED: Generic = any_shape(Number::Signed);
const UNSIGNED: Generic = any_shape(Number::Unsigned);
const INTEGER: Generic = any_shape(Number::Integer);
const NUMBER: Generic = any_shape(Number::Any);
const PLAIN: Generic = any_shape(Number::None);

impl Generic {
    const fn scalar(self) -> Self {
        Self { shape: Shape::Scalar, ..self }
    }

    const fn vector(self) -> Self {
        Self { shape: Shape::Vector, ..self }
    }

    const fn word(self) -> Self {
        Self { shape: Shape::Word, ..self }
    }
}

/// The generic type, as the first, second and third argument.
const X: Slot = Slot::Argument(0, Kind::Generic);
const Y: Slot = Slot::Argument(1, Kind::Generic);
const Z: Slot = Slot::Argument(2, Kind::Generic);

const fn core(name: &'static str, op: spvdx_model::Op, generic: Generic, slots: &'static [Slot], gives: Gives) -> Row {
    Row { name, operation: Operation::Core(op), generic, slots, gives, usage: Usage::Both }
}

impl Row {
    const fn only_read(self) -> Self {
        Self { usage: Usage::Read, ..self }
    }

    const fn only_written(self) -> Self {
        Self { usage: Usage::Written, ..self }
    }

    const fn legacy(self) -> Self {
        Self { usage: Usage::Legacy, ..self }
    }

    const fn giving(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }
}
