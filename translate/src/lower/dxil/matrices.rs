//! The matrices that linked functions pass by value. DXIL can make and take apart such a struct only in memory.

use spvdx_model::Id;
use spvdx_model::llvm::{Symbol, Type, Value, flag, op};

use super::Lowering;
use crate::Result;
use crate::passes::Body;

/// Whether it is DXC's type for a matrix, and the output spells it as DXC does.
pub fn is_matrix(ty: Type<'_>) -> bool {
    let row = ty.member(0).filter(|rows| rows.is_array() && ty.members().len() == 1).and_then(Type::element);
    let is_row = |row: Type<'_>| matches!((row.lanes(), row.scalar().bits()), (Some(2..=4), Some(16 | 32 | 64)));
    // Those of minimum precision have become wider than DXC's.
    ty.name().strip_prefix(b"class.matrix.").is_some_and(|scalar| !scalar.starts_with(b"min"))
        && row.is_some_and(is_row)
}

impl<'h> Lowering<'h> {
    /// One variable for each type that a function is given, passes on, gets back or returns.
    pub(super) fn allocate_matrices(&mut self, body: Body<'h>) -> Result {
        self.matrices.clear();
        let calls = body.insts().filter_map(|inst| Value(inst).as_call()?.function());
        let signatures = calls.chain([Symbol(body.head())]).map(Symbol::value_type);
        for ty in signatures.flat_map(|it| it.parameters().chain(it.return_type())).filter(|&ty| is_matrix(ty)) {
            let ty = self.memory_type(ty)?;
            if !self.matrices.contains_key(&ty) {
                let variable = self.alloca(ty);
                self.matrices.insert(ty, variable);
            }
        }
        Ok(())
    }

    /// The type of the rows of such a variable, and a pointer to each.
    fn rows_of_matrix(&mut self, ty: Id) -> (Id, Vec<Id>) {
        let rows = self.out.ty(ty).member(0);
        let (row, count) = rows.and_then(|rows| Some((rows.element()?.result(), rows.length()?))).unwrap_or_default();
        let (variable, pointer, zero) = (self.matrices[&ty], self.out.pointer_type(row, 0), self.out.u32(0));
        let point = |index| {
            let index = self.out.u32(index as u32);
            self.out.emit(op::GetElementPtr, pointer, &[variable.0, ty.0, flag::IN_BOUNDS, zero.0, zero.0, index.0])
        };
        (row, (0..count).map(point).collect())
    }

    /// Scalars as one value of a type that linked functions pass.
    pub(super) fn join_passed(&mut self, ty: Id, scalars: &[Id]) -> Id {
        if !self.out.ty(ty).is_struct() {
            return if self.out.ty(ty).is_vector() { self.out.compose(ty, scalars) } else { scalars[0] };
        }
        let (row, pointers) = self.rows_of_matrix(ty);
        for (&pointer, lanes) in pointers.iter().zip(scalars.chunks(scalars.len() / pointers.len())) {
            let vector = self.out.compose(row, lanes);
            self.out.store(pointer, vector);
        }
        self.out.load(ty, self.matrices[&ty])
    }

    /// The reverse.
    pub(super) fn split_passed(&mut self, value: Id) -> Vec<Id> {
        let ty = self.out.type_of(value);
        if !self.out.ty(ty).is_struct() {
            return self.out.lanes(value);
        }
        self.out.store(self.matrices[&ty], value);
        let (row, pointers) = self.rows_of_matrix(ty);
        let lanes = |pointer| {
            let vector = self.out.load(row, pointer);
            self.out.lanes(vector)
        };
        pointers.into_iter().flat_map(lanes).collect()
    }
}
