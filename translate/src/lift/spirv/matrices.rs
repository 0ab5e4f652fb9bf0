//! Products of matrices and vectors, as arithmetic on columns.

use spvdx_model::llvm::op as ir;
use spvdx_model::spirv::op;
use spvdx_model::{Id, Op};

use super::Lifter;
use super::code::Code;

pub(super) fn is_product(op: Op) -> bool {
    matches!(
        op,
        op::VectorTimesScalar
            | op::MatrixTimesScalar
            | op::VectorTimesMatrix
            | op::MatrixTimesVector
            | op::MatrixTimesMatrix
            | op::OuterProduct
    )
}

impl Lifter<'_> {
    /// The columns of a matrix, or the components of a vector.
    fn parts(&mut self, whole: Id) -> Vec<Id> {
        (0..self.out.type_view(whole).length().unwrap_or(0) as u32)
            .map(|index| self.out.extract(whole, index))
            .collect()
    }

    pub(super) fn product(&mut self, code: Code<'_>, left: Id, right: Id, type_id: Id) -> Id {
        let flags = self.float_flags(code);
        let parts: Vec<_> = match code.op {
            op::VectorTimesScalar => return self.scaled(left, right, flags),
            op::MatrixTimesVector => {
                let columns = self.parts(left);
                return self.combination(&columns, right, flags);
            }
            op::MatrixTimesScalar => self.parts(left).into_iter().map(|it| self.scaled(it, right, flags)).collect(),
            op::OuterProduct => self.parts(right).into_iter().map(|it| self.scaled(left, it, flags)).collect(),
            op::VectorTimesMatrix => {
                let scalar = self.out.ty(type_id).scalar().result();
                self.parts(right).into_iter().map(|column| self.out.native(op::Dot, scalar, &[left, column])).collect()
            }
            _ => {
                let columns = self.parts(left);
                self.parts(right).into_iter().map(|weights| self.combination(&columns, weights, flags)).collect()
            }
        };
        self.out.compose(type_id, &parts)
    }

    fn scaled(&mut self, vector: Id, scalar: Id, flags: u32) -> Id {
        let (type_id, lanes) = (self.out.type_of(vector), self.out.type_view(vector).lanes().unwrap_or(1));
        let factors = self.out.compose(type_id, &vec![scalar; lanes as usize]);
        self.out.emit(ir::FMul, type_id, &[vector.0, factors.0, flags])
    }

    /// The sum of the columns, each times one component of `weights`.
    fn combination(&mut self, columns: &[Id], weights: Id, flags: u32) -> Id {
        let mut sum = Id::NONE;
        for (&column, weight) in columns.iter().zip(self.parts(weights)) {
            let (term, type_id) = (self.scaled(column, weight, flags), self.out.type_of(column));
            sum = if sum.is_none() { term } else { self.out.emit(ir::FAdd, type_id, &[sum.0, term.0, flags]) };
        }
        sum
    }

    pub(super) fn transpose(&mut self, matrix: Id, type_id: Id) -> Id {
        let columns: Vec<_> = self.parts(matrix).into_iter().map(|column| self.parts(column)).collect();
        let rows = (0..columns.first().map_or(0, Vec::len)).map(|row| {
            let components: Vec<_> = columns.iter().map(|column| column[row]).collect();
            self.out.vector(&components)
        });
        let rows: Vec<_> = rows.collect();
        self.out.compose(type_id, &rows)
    }
}
