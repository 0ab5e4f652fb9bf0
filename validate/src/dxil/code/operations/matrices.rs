//! Linear algebra: the matrices that each operation takes and gives.

use std::fmt::Display;

use spvdx_model::diagnostic::Rule;
use spvdx_model::dxil::Type as Slot;

use super::{Site, matrix_memory};
use crate::dxil::module::types::MATRIX_PREFIX;
use crate::dxil::prelude::*;

rules! {
    /// A matrix's type has a record in `!dx.targetTypes`, with a component type and a depth that matrices may have.
    ///
    /// Components are integers or floats of 8 to 64 bits, not normalised or packed. The depth K, which is the columns
    /// of an A matrix and the rows of a B matrix, is 4 to 128, or 1 to 1024 at thread group scope.
    MATRIX_TYPE = "dxil-matrix-type" {
        section: "DXIL, Validation Rules",
        references: ["Instr.LinAlgMetadataMissing", "Instr.LinAlgIllegalKDim", "Instr.LinAlgIllegalComponentType"],
        example: "
            ; profile: cs_6_10
            %dx.types.LinAlgMatrixA = type { i8* }
            %dx.types.LinAlgMatrixB = type { i8* }
            %a = call %dx.types.LinAlgMatrixA @dx.op.linAlgFillMatrix.mA.f32(i32 -2147483636, float 0.0)
            %b = call %dx.types.LinAlgMatrixB @dx.op.linAlgFillMatrix.mB.f32(i32 -2147483636, float 0.0)
            !dx.targetTypes = !{!0}
            !0 = !{%dx.types.LinAlgMatrixA undef, i32 1, i32 4, i32 2, i32 0, i32 1}
        ",
    }

    /// Each matrix of an operation has the use and the scope that its place needs, and all have one scope.
    ///
    /// A product takes an A and a B and gives an accumulator. A product with a vector takes an A of thread scope. Most
    /// other operations need wave or thread group scope.
    MATRIX_ROLE = "dxil-matrix-role" {
        section: "DXIL, Validation Rules",
        references: [
            "Instr.LinAlgMatrixScopeMismatch", "Instr.LinAlgMatrixScopeMismatch2", "Instr.LinAlgMatrixUseMismatch",
            "Instr.LinAlgMatrixUseMismatch2", "Instr.LinAlgMatrixScopeMustMatch3", "Instr.LinAlgMatrixScopeMustMatch4",
            "Instr.LinAlgMatrix2PartsMustMatch",
        ],
        example: "
            ; profile: cs_6_10
            %dx.types.LinAlgMatrixC = type { i8* }
            %dx.types.LinAlgMatrixT = type { i8* }
            %c = call %dx.types.LinAlgMatrixC @dx.op.linAlgFillMatrix.mC.f32(i32 -2147483636, float 0.0)
            %t = call %dx.types.LinAlgMatrixT @dx.op.linAlgMatrixMultiply.mT.mC.mC(i32 -2147483625, %dx.types.LinAlgMatrixC %c, %dx.types.LinAlgMatrixC %c)
            %fused = call %dx.types.LinAlgMatrixT @dx.op.linAlgMatrixMultiplyAccumulate.mT.mC.mC.mC(i32 -2147483637, %dx.types.LinAlgMatrixC %c, %dx.types.LinAlgMatrixC %c, %dx.types.LinAlgMatrixC %c)
            %sum = call %dx.types.LinAlgMatrixC @dx.op.linAlgMatrixAccumulate.mC.mC.mT(i32 -2147483624, %dx.types.LinAlgMatrixC %c, %dx.types.LinAlgMatrixT %t)
            %vector = call <4 x float> @dx.op.linAlgMatVecMul.v4f32.mC.v4f32(i32 -2147483623, %dx.types.LinAlgMatrixC %c, i1 true, <4 x float> zeroinitializer, i32 9)
            !dx.targetTypes = !{!0, !1}
            !0 = !{%dx.types.LinAlgMatrixC undef, i32 9, i32 4, i32 4, i32 2, i32 1}
            !1 = !{%dx.types.LinAlgMatrixT undef, i32 9, i32 4, i32 4, i32 2, i32 0}
        ",
    }

    /// The shapes of an operation's matrices agree.
    ///
    /// M×K times K×N gives M×N. A sum has the shape of what is added, and the very type of what it is added to. A copy
    /// has the shape of its source, turned if it is transposed.
    MATRIX_SHAPE = "dxil-matrix-shape" {
        section: "DXIL, Validation Rules",
        references: [
            "Instr.LinAlgMatrixMatrixKDimMustMatch", "Instr.LinAlgMatrixMatrixResDimMustMatch",
            "Instr.LinAlgMatrix2PartsMustMatch", "Instr.LinAlgMatrixNotExactMatch",
        ],
        example: "
            ; profile: cs_6_10
            %dx.types.LinAlgMatrixA = type { i8* }
            %dx.types.LinAlgMatrixB = type { i8* }
            %dx.types.LinAlgMatrixC = type { i8* }
            %a = call %dx.types.LinAlgMatrixA @dx.op.linAlgFillMatrix.mA.f32(i32 -2147483636, float 0.0)
            %b = call %dx.types.LinAlgMatrixB @dx.op.linAlgFillMatrix.mB.f32(i32 -2147483636, float 0.0)
            %c = call %dx.types.LinAlgMatrixC @dx.op.linAlgMatrixMultiply.mC.mA.mB(i32 -2147483625, %dx.types.LinAlgMatrixA %a, %dx.types.LinAlgMatrixB %b)
            %sum = call %dx.types.LinAlgMatrixC @dx.op.linAlgMatrixAccumulate.mC.mA.mB(i32 -2147483624, %dx.types.LinAlgMatrixA %a, %dx.types.LinAlgMatrixB %b)
            !dx.targetTypes = !{!0, !1, !2}
            !0 = !{%dx.types.LinAlgMatrixA undef, i32 9, i32 4, i32 4, i32 0, i32 1}
            !1 = !{%dx.types.LinAlgMatrixB undef, i32 9, i32 8, i32 8, i32 1, i32 1}
            !2 = !{%dx.types.LinAlgMatrixC undef, i32 9, i32 4, i32 4, i32 2, i32 1}
        ",
    }

    /// The vectors in a product with an M×K matrix fit it.
    ///
    /// The input has K values, which are packed four to a component if they have 8 bits and two if they are
    /// `BFloat16`. The result and the bias have M components of one type, and a float result is signed.
    MATRIX_VECTOR = "dxil-matrix-vector" {
        section: "DXIL, Validation Rules",
        references: [
            "Instr.LinAlgMatrixDimKVecKMismatch", "Instr.LinAlgMatrixDimVectorMismatch",
            "Instr.LinAlgMatrixOutputBiasVecMismatch", "Instr.LinAlgMatrixUnsignedFloatTypeNotAllowed",
        ],
        example: "
            ; profile: cs_6_10
            %dx.types.LinAlgMatrixA = type { i8* }
            %vector = call <2 x float> @dx.op.linAlgMatVecMulAdd.v2f32.mA.v2f32.v4i32(i32 -2147483622, %dx.types.LinAlgMatrixA zeroinitializer, i1 false, <2 x float> zeroinitializer, i32 9, <4 x i32> zeroinitializer)
            !dx.targetTypes = !{!0}
            !0 = !{%dx.types.LinAlgMatrixA undef, i32 9, i32 4, i32 4, i32 0, i32 0}
        ",
    }
}

/// A matrix's position, which for the result is 0, and the scopes and the uses that it may have. None means any.
type Role = (usize, &'static [MatrixScope], &'static [MatrixUse]);

pub const RESULT: usize = 0;
const SHARED: &[MatrixScope] = &[MatrixScope::Wave, MatrixScope::ThreadGroup];
const A: &[MatrixUse] = &[MatrixUse::A];
const B: &[MatrixUse] = &[MatrixUse::B];
const ACCUMULATOR: &[MatrixUse] = &[MatrixUse::Accumulator];

fn roles(opcode: Opcode) -> &'static [Role] {
    match opcode {
        Opcode::LinAlgMatrixLength
        | Opcode::LinAlgMatrixGetCoordinate
        | Opcode::LinAlgMatrixGetElement
        | Opcode::LinAlgMatrixStoreToDescriptor => &[(1, SHARED, &[])],
        Opcode::LinAlgFillMatrix => &[(RESULT, SHARED, &[])],
        Opcode::LinAlgMatrixSetElement | Opcode::LinAlgCopyConvertMatrix => &[(RESULT, SHARED, &[]), (1, SHARED, &[])],
        Opcode::LinAlgMatVecMul | Opcode::LinAlgMatVecMulAdd => &[(1, &[MatrixScope::Thread], A)],
        Opcode::LinAlgMatrixAccumulateToDescriptor => &[(1, &[], ACCUMULATOR)],
        Opcode::LinAlgMatrixAccumulate => &[(RESULT, SHARED, ACCUMULATOR), (2, SHARED, &[MatrixUse::A, MatrixUse::B])],
        Opcode::LinAlgMatrixMultiply => &[(RESULT, SHARED, ACCUMULATOR), (1, SHARED, A), (2, SHARED, B)],
        Opcode::LinAlgMatrixMultiplyAccumulate => {
            &[(RESULT, SHARED, ACCUMULATOR), (1, SHARED, A), (2, SHARED, B), (3, SHARED, ACCUMULATOR)]
        }
        _ => &[],
    }
}

impl<'m> Site<'_, 'm> {
    fn type_at(&self, position: usize) -> Type<'m> {
        if position == RESULT { self.result_type() } else { self.argument(position).ty() }
    }

    fn name_at(&self, position: usize) -> &'static str {
        if position == RESULT { "the result" } else { self.parameter(position) }
    }

    pub(super) fn matrix(&self, position: usize) -> Option<MatrixType> {
        self.cx.program.annotations.matrix_types.get(&self.type_at(position).result()).copied()
    }

    /// Checks that something is one of `allowed`, unless that is empty.
    pub(super) fn check_among<T: PartialEq + Display>(
        &self,
        (rule, reference): (&'static Rule, &'static str),
        what: impl Display,
        found: T,
        allowed: &[T],
    ) {
        if !allowed.is_empty() && !allowed.contains(&found) {
            let expected = allowed.iter().map(T::to_string).collect::<Vec<_>>().join(" or ");
            self.fail(rule, Some(reference), format!("in {}, {what} must be {expected}, not {found}", self.opcode));
        }
    }
}

pub fn check(site: &Site<'_, '_>) {
    if !site.opcode.is_experimental() || !site.operation.class.starts_with("linAlg") {
        return;
    }
    let (operation, arguments) = (site.operation, 1..=site.operation.parameters.len());
    site.check_defined(arguments.clone());
    if operation.result == Slot::T0 && operation.overloads[0].allows(Overloads::OBJECT) {
        check_type(site, RESULT);
    }
    arguments.filter(|&at| site.type_at(at).name().starts_with(MATRIX_PREFIX)).for_each(|at| check_type(site, at));
    roles(site.opcode).iter().for_each(|role| check_role(site, role));
    // Each of these gives up at a matrix without a record.
    _ = match site.opcode {
        Opcode::LinAlgMatrixMultiply => check_product(site, "Instr.LinAlgMatrixScopeMustMatch3"),
        Opcode::LinAlgMatrixMultiplyAccumulate => check_product(site, "Instr.LinAlgMatrixScopeMustMatch4"),
        Opcode::LinAlgMatVecMul | Opcode::LinAlgMatVecMulAdd => check_vectors(site),
        Opcode::LinAlgCopyConvertMatrix => check_alike(site, 1, site.constant(2) == Some(1)),
        Opcode::LinAlgMatrixAccumulate => {
            let (sum, addend, reference) = (site.result_type(), site.type_at(1), "Instr.LinAlgMatrixNotExactMatch");
            demand!(site, sum == addend, MATRIX_SHAPE[reference], "the result is a {sum}, but matrixLHS a {addend}");
            check_alike(site, 2, false)
        }
        _ => matrix_memory::check(site),
    };
}

fn check_type(site: &Site<'_, '_>, position: usize) {
    let what = site.name_at(position);
    let Some(matrix) = site.matrix(position) else {
        let message = format!("{}, the type of {what}, is not in !dx.targetTypes", site.type_at(position));
        return site.fail(&MATRIX_TYPE, Some("Instr.LinAlgMetadataMissing"), message);
    };
    let depth = if matrix.usage == MatrixUse::A { matrix.columns } else { matrix.rows };
    let (least, most) = if matrix.scope == MatrixScope::ThreadGroup { (1, 1024) } else { (4, 128) };
    demand!(
        site,
        matrix.usage == MatrixUse::Accumulator || (least..=most).contains(&depth),
        MATRIX_TYPE["Instr.LinAlgIllegalKDim"],
        "the depth K of {what} must be {least} to {most}, not {depth}"
    );
    check_component(site, what, matrix.component_type);
}

fn check_component(site: &Site<'_, '_>, what: &str, component: ComponentType) {
    let is_plain = (ComponentType::I16..=ComponentType::F64).contains(&component)
        || (ComponentType::I8..=ComponentType::BFloat16).contains(&component);
    demand!(site, is_plain, MATRIX_TYPE["Instr.LinAlgIllegalComponentType"], "{what} cannot be of {component}");
}

fn check_role(site: &Site<'_, '_>, &(position, scopes, uses): &Role) {
    let Some(matrix) = site.matrix(position) else { return };
    let what = site.name_at(position);
    let reference =
        if scopes.len() == 1 { "Instr.LinAlgMatrixScopeMismatch" } else { "Instr.LinAlgMatrixScopeMismatch2" };
    site.check_among((&MATRIX_ROLE, reference), format_args!("the scope of {what}"), matrix.scope, scopes);
    let reference = if uses.len() == 1 { "Instr.LinAlgMatrixUseMismatch" } else { "Instr.LinAlgMatrixUseMismatch2" };
    site.check_among((&MATRIX_ROLE, reference), format_args!("the use of {what}"), matrix.usage, uses);
}

fn check_scope(site: &Site<'_, '_>, position: usize, reference: &'static str) -> Option<()> {
    let (what, found, expected) = (site.name_at(position), site.matrix(position)?.scope, site.matrix(RESULT)?.scope);
    demand!(site, found == expected, MATRIX_ROLE[reference], "{what} has {found} scope, but the result {expected}");
    Some(())
}

fn check_shape(site: &Site<'_, '_>, position: usize, shape: [u32; 2], reference: &'static str) -> Option<()> {
    let (MatrixType { rows, columns, .. }, what, [m, n]) = (site.matrix(position)?, site.name_at(position), shape);
    demand!(site, [rows, columns] == shape, MATRIX_SHAPE[reference], "{what} must be {m}×{n}, not {rows}×{columns}");
    Some(())
}

/// The result has the scope and the shape of an argument.
fn check_alike(site: &Site<'_, '_>, position: usize, is_transposed: bool) -> Option<()> {
    let (MatrixType { rows, columns, .. }, reference) = (site.matrix(position)?, "Instr.LinAlgMatrix2PartsMustMatch");
    check_scope(site, position, reference);
    check_shape(site, RESULT, if is_transposed { [columns, rows] } else { [rows, columns] }, reference)
}

fn check_product(site: &Site<'_, '_>, scope_reference: &'static str) -> Option<()> {
    let (a, b, count) = (site.matrix(1)?, site.matrix(2)?, site.operation.parameters.len());
    for position in 1..=count {
        check_scope(site, position, scope_reference);
    }
    check_shape(site, 2, [a.columns, b.columns], "Instr.LinAlgMatrixMatrixKDimMustMatch");
    for position in [RESULT].into_iter().chain(3..=count) {
        check_shape(site, position, [a.rows, b.columns], "Instr.LinAlgMatrixMatrixResDimMustMatch");
    }
    Some(())
}

fn check_vectors(site: &Site<'_, '_>) -> Option<()> {
    const IS_SIGNED: usize = 2;
    const INPUT: usize = 3;
    const INTERPRETATION: usize = 4;
    const BIAS: usize = 5;
    let (matrix, element) = (site.matrix(1)?, site.result_type().scalar());
    let check_length = |position, expected: u32, reference| {
        let (what, found) = (site.name_at(position), site.type_at(position).lanes().unwrap_or(1));
        demand!(
            site,
            found == expected.into(),
            MATRIX_VECTOR[reference],
            "{what} needs {expected} components, not {found}"
        );
    };
    let interpretation = site.constant(INTERPRETATION).map(|number| ComponentType(number as u32));
    interpretation.into_iter().for_each(|component| check_component(site, "the input", component));
    let packed = match interpretation.unwrap_or_default() {
        ComponentType::BFloat16 => 2,
        plain if (ComponentType::I16..=ComponentType::F64).contains(&plain) => 1,
        _ => 4,
    };
    check_length(INPUT, matrix.columns.div_ceil(packed), "Instr.LinAlgMatrixDimKVecKMismatch");
    check_length(RESULT, matrix.rows, "Instr.LinAlgMatrixDimVectorMismatch");
    let is_unsigned_float = site.constant(IS_SIGNED) == Some(0) && element.is_float();
    let reference = "Instr.LinAlgMatrixUnsignedFloatTypeNotAllowed";
    demand!(site, !is_unsigned_float, MATRIX_VECTOR[reference], "a result of {element} must be signed");
    if site.opcode == Opcode::LinAlgMatVecMulAdd {
        check_length(BIAS, matrix.rows, "Instr.LinAlgMatrixDimVectorMismatch");
        let (bias, reference) = (site.type_at(BIAS).scalar(), "Instr.LinAlgMatrixOutputBiasVecMismatch");
        demand!(site, bias == element, MATRIX_VECTOR[reference], "the bias is of {bias}, but the result of {element}");
    }
    Some(())
}
