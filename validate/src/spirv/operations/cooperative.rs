//! Operations on whole cooperative matrices, and the shapes of cooperative matrices and vectors.

use CooperativeMatrixUse as Use;

use super::scopes::constant_word;
use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// The matrices of a cooperative multiply-add must fit together.
    ///
    /// A is M×K, B is K×N, and C and the result are M×N, all in one scope. With the `KHR` type, their uses are
    /// `MatrixA`, `MatrixB` and `MatrixAccumulator`.
    COOPERATIVE_MULTIPLY = "cooperative-matrix-multiply" {
        section: "SPV_KHR_cooperative_matrix; SPV_NV_cooperative_matrix",
        example: "
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension \"SPV_KHR_cooperative_matrix\"
            %sum = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_2
            %product = OpCooperativeMatrixMulAddKHR %sum %null_sum %null_sum %null_sum
        ",
    }

    /// The cooperative matrices of an `OpIMul` have the result's scope, size and use.
    ///
    /// `spirv-val` compares them for every other arithmetic instruction, but not for this one.
    COOPERATIVE_FACTOR_SHAPE = "cooperative-matrix-factor-shape" {
        level: Strict,
        section: "SPV_KHR_cooperative_matrix",
        example: "
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension \"SPV_KHR_cooperative_matrix\"
            %square = OpTypeCooperativeMatrixKHR %uint %uint_3 %uint_16 %uint_16 %uint_2
            %wide = OpTypeCooperativeMatrixKHR %uint %uint_3 %uint_8 %uint_16 %uint_2
            %product = OpIMul %square %null_square %null_wide
        ",
    }

    /// A cooperative matrix changes its use only to or from an accumulator.
    ///
    /// `OpCooperativeMatrixConvertUseEXT` turns an accumulator into an A or B matrix of the same component type, or
    /// with `CooperativeMatrixConversionsEXT` back again. A transpose starts from an accumulator; the `NV` one gives a
    /// B matrix.
    COOPERATIVE_USE = "cooperative-matrix-use-change" {
        section: "SPV_NV_cooperative_matrix2; SPV_EXT_cooperative_matrix_maintenance1",
        example: "
            OpCapability CooperativeMatrixKHR
            OpCapability CooperativeMatrixConversionsNV
            OpCapability VulkanMemoryModel
            OpExtension \"SPV_KHR_cooperative_matrix\"
            OpExtension \"SPV_NV_cooperative_matrix2\"
            %sum = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_2
            %turned = OpCooperativeMatrixTransposeNV %sum %null_sum
        ",
    }

    /// A reduction or a per-element operation must fit its matrix and its function.
    ///
    /// A reduction takes and gives accumulators, keeps the dimension that it does not reduce or halves both, and
    /// combines two components into one. A per-element function takes a row, a column, a component and one parameter
    /// for each further operand, and returns a component.
    COOPERATIVE_FUNCTION = "cooperative-matrix-function" {
        section: "SPV_NV_cooperative_matrix2; SPV_EXT_cooperative_matrix_maintenance1",
        example: "
            OpCapability CooperativeMatrixKHR
            OpCapability CooperativeMatrixReductionsNV
            OpCapability VulkanMemoryModel
            OpExtension \"SPV_KHR_cooperative_matrix\"
            OpExtension \"SPV_NV_cooperative_matrix2\"
            %sum = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_2
            %rows = OpCooperativeMatrixReduceEXT %sum %null_sum Row %main
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const NV: Want = want("an OpTypeCooperativeMatrixNV", |value| value.ty().op() == op::TypeCooperativeMatrixNV);
const A: Want = want("a cooperative matrix with the use MatrixA", |value| use_of(value.ty()) == Some(Use::MatrixAKHR));
const B: Want = want("a cooperative matrix with the use MatrixB", |value| use_of(value.ty()) == Some(Use::MatrixBKHR));
const C: Want = want("a cooperative matrix with the use MatrixAccumulator", |value| {
    use_of(value.ty()) == Some(Use::MatrixAccumulatorKHR)
});
const ACCUMULATOR: Want = want("a cooperative matrix with the use MatrixAccumulator", |value| {
    value.ty().op() == op::TypeCooperativeMatrixKHR && may_accumulate(value.ty())
});
const FUNCTION: Want = want("a function", |def| def.op() == op::Function);

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&COOPERATIVE_MULTIPLY, &[op::CooperativeMatrixMulAddNV], NV, &[any(NV); 3]).then(check_multiply),
    signature(&COOPERATIVE_MULTIPLY, &[op::CooperativeMatrixMulAddKHR], COOPERATIVE_MATRIX, &[any(A), any(B), any(C)])
        .then(check_multiply),
    signature(&COOPERATIVE_USE, &[op::CooperativeMatrixConvertUseEXT, op::CooperativeMatrixTransposeNV],
        COOPERATIVE_MATRIX, &[any(COOPERATIVE_MATRIX)]).then(check_use_change),
    signature(&COOPERATIVE_FUNCTION, &[op::CooperativeMatrixReduceEXT],
        ACCUMULATOR, &[any(ACCUMULATOR), UNCHECKED, any(FUNCTION)])
        .then(check_reduce),
    signature(&COOPERATIVE_FUNCTION, &[op::CooperativeMatrixPerElementOpEXT],
        COOPERATIVE_MATRIX, &[AS_RESULT, any(FUNCTION)])
        .then(check_per_element),
];

/// An operand of a cooperative matrix type.
#[derive(Clone, Copy, Debug)]
pub enum Trait {
    Scope = 1,
    Rows = 2,
    Columns = 3,
    Use = 4,
}

impl Trait {
    /// None where it may be specialised.
    pub fn of(self, matrix: Type<'_>) -> Option<u64> {
        constant_word(matrix.0.arg(self as usize)).map(u64::from)
    }
}

pub fn use_of(ty: Type<'_>) -> Option<Use> {
    Trait::Use.of(ty).filter(|_| ty.op() == op::TypeCooperativeMatrixKHR).map(|value| Use(value as u32))
}

fn may_accumulate(ty: Type<'_>) -> bool {
    use_of(ty).is_none_or(|found| found == Use::MatrixAccumulatorKHR)
}

fn may_be_factor(ty: Type<'_>) -> bool {
    matches!(use_of(ty), None | Some(Use::MatrixAKHR | Use::MatrixBKHR))
}

fn may_differ_in_use(one: Type<'_>, other: Type<'_>) -> bool {
    one.0.id(Trait::Use as usize) != other.0.id(Trait::Use as usize)
}

fn check_agree<'m>(it: Operation<'_, 'm>, one: (Type<'m>, Trait), other: (Type<'m>, Trait)) -> Check {
    it.require(may_equal(one.1.of(one.0), other.1.of(other.0)), || {
        let tell =
            |(ty, which): (Type, Trait)| format!("the {which:?} of {} ({})", it.name(ty), which.of(ty).unwrap_or(0));
        format!("in {}, {} must equal {}", it.op, tell(one), tell(other))
    })
}

/// All but the use of a cooperative matrix.
fn check_extent(it: Operation<'_, '_>, index: usize, is_transposed: bool) -> Check {
    let (from, to) = (it.ty(index), it.result);
    let is_cooperative = |ty: Type| ty.is_cooperative_matrix() || ty.op() == op::TypeVectorIdEXT;
    if !is_cooperative(from) && !is_cooperative(to) {
        return it.has_count_of(index, to);
    }
    let is_alike = from.op() == to.op() && may_equal(from.count(), to.count());
    it.demand(is_alike, index, || format!("have the shape of {}", it.name(to)))?;
    if to.is_vector() {
        return Ok(());
    }
    let (rows, columns) = if is_transposed { (Trait::Columns, Trait::Rows) } else { (Trait::Rows, Trait::Columns) };
    check_agree(it, (from, Trait::Scope), (to, Trait::Scope))?;
    check_agree(it, (from, Trait::Rows), (to, rows))?;
    check_agree(it, (from, Trait::Columns), (to, columns))
}

/// An operand has the result's shape, where either may be cooperative.
pub fn check_same_shape(it: Operation<'_, '_>, index: usize) -> Check {
    if it.op == op::IMul && it.result.is_cooperative_matrix() && it.ty(index).is_cooperative_matrix() {
        it.cx.check(check_shape(it.under(&COOPERATIVE_FACTOR_SHAPE), index));
        return Ok(());
    }
    check_shape(it, index)
}

fn check_shape(it: Operation<'_, '_>, index: usize) -> Check {
    check_extent(it, index, false)?;
    match it.result.op() {
        op::TypeCooperativeMatrixKHR => check_agree(it, (it.ty(index), Trait::Use), (it.result, Trait::Use)),
        _ => Ok(()),
    }
}

/// As [`check_same_shape`] for a conversion's operand, which may also be transposed or change its use.
pub fn check_converted_shape(it: Operation<'_, '_>) -> Check {
    let (cx, from, to) = (it.cx, it.ty(0), it.result);
    if to.op() != op::TypeCooperativeMatrixKHR {
        return check_extent(it, 0, false);
    }
    let is_transposed = it.op == op::CooperativeMatrixTransposeNV
        || cx.decorations.has(it.inst.result(), Decoration::CooperativeMatrixTransposeEXT);
    check_extent(it, 0, is_transposed)?;
    let (goes_both_ways, leaves_accumulator) =
        (cx.has(Capability::CooperativeMatrixConversionsEXT), may_accumulate(from) && may_be_factor(to));
    let is_allowed = if is_transposed && goes_both_ways {
        leaves_accumulator && may_differ_in_use(from, to)
    } else {
        may_equal(Trait::Use.of(from), Trait::Use.of(to))
            || (leaves_accumulator && (goes_both_ways || cx.has(Capability::CooperativeMatrixConversionsNV)))
            || (goes_both_ways && may_be_factor(from) && may_accumulate(to))
    };
    check_uses(it, is_allowed)
}

fn check_uses(it: Operation<'_, '_>, is_allowed: bool) -> Check {
    let tell = |ty| use_of(ty).map_or_else(|| it.name(ty), |found| found.to_string());
    require!(
        is_allowed,
        COOPERATIVE_USE,
        it.inst,
        "this {} cannot go from {} to {}",
        it.op,
        tell(it.ty(0)),
        tell(it.result)
    );
    Ok(())
}

fn check_use_change(it: Operation<'_, '_>) -> Check {
    check_converted_shape(it)?;
    let (from, to) = (it.ty(0), it.result);
    let is_allowed = if it.op == op::CooperativeMatrixTransposeNV {
        may_accumulate(from) && use_of(to).is_none_or(|found| found == Use::MatrixBKHR)
    } else {
        let is_same_integer = from.scalar().is_int() && to.scalar().is_int_of(from.width());
        it.demand(from.scalar() == to.scalar() || is_same_integer, 0, || {
            format!("be made of {}", it.name(to.scalar()))
        })?;
        (may_accumulate(from) && may_be_factor(to))
            || (it.cx.has(Capability::CooperativeMatrixConversionsEXT) && may_be_factor(from) && may_accumulate(to))
    };
    check_uses(it, is_allowed && may_differ_in_use(from, to))
}

fn check_multiply(it: Operation<'_, '_>) -> Check {
    let (a, b, c, d) = (it.ty(0), it.ty(1), it.ty(2), it.result);
    let sharers: [(Trait, &[Type]); 3] =
        [(Trait::Scope, &[a, b, c, d]), (Trait::Rows, &[a, c, d]), (Trait::Columns, &[b, c, d])];
    for (shared, matrices) in sharers {
        let known = matrices.iter().copied().find(|&matrix| shared.of(matrix).is_some()).unwrap_or(d);
        matrices.iter().try_for_each(|&matrix| check_agree(it, (matrix, shared), (known, shared)))?;
    }
    check_agree(it, (a, Trait::Columns), (b, Trait::Rows))
}

/// `fits` judges each parameter by its position.
fn check_callback<'m>(
    it: Operation<'_, 'm>,
    index: usize,
    count: usize,
    fits: impl Fn(usize, Type<'m>) -> bool,
) -> Check {
    let (function, component) = (it.arg(index), it.result.scalar());
    let signature = function.arg(1);
    it.require(signature.id(0) == component.id() && signature.operand_count() == count + 1, || {
        format!("{} must take {count} parameters and return {}", it.name(function), it.name(component))
    })?;
    (0..count).try_for_each(|at| {
        let ty = Type(signature.arg(at + 1));
        it.require(fits(at, ty), || {
            format!("parameter {} of {} cannot be a {}", at + 1, it.name(function), it.name(ty))
        })
    })
}

fn check_reduce(it: Operation<'_, '_>) -> Check {
    use CooperativeMatrixReduce as Reduce;
    const BOTH: Reduce = Reduce(Reduce::Row.0 | Reduce::Column.0);
    let (from, to, component) = (it.ty(0), it.result, it.result.scalar());
    it.demand(from.scalar() == component, 0, || format!("be made of {}", it.name(component)))?;
    check_agree(it, (from, Trait::Scope), (to, Trait::Scope))?;
    match Reduce(it.inst.word(1)) {
        Reduce::Row => check_agree(it, (from, Trait::Rows), (to, Trait::Rows))?,
        Reduce::Column => check_agree(it, (from, Trait::Columns), (to, Trait::Columns))?,
        Reduce::_2x2 => {
            let is_halved = |side: Trait| may_equal(side.of(from), side.of(to).map(|count| count * 2));
            let holds = is_halved(Trait::Rows) && is_halved(Trait::Columns);
            it.demand(holds, 0, || format!("have twice the rows and columns of {}", it.name(to)))?;
        }
        other => it.require(other == BOTH, || format!("a reduction is by Row, Column, both or 2x2, not {other}"))?,
    }
    check_callback(it, 2, 2, |_, ty| ty == component)
}

fn check_per_element(it: Operation<'_, '_>) -> Check {
    let extra = 2..it.inst.operand_count();
    let is_matrix = |index: &usize| it.ty(*index).is_cooperative_matrix();
    extra.clone().filter(is_matrix).try_for_each(|index| it.has_type(index, it.result))?;
    check_callback(it, 1, 3 + extra.len(), |at, ty| match at {
        0 | 1 => ty.is_int_of(32),
        _ if at == 2 || is_matrix(&(at - 1)) => ty == it.result.scalar(),
        _ => ty == it.ty(at - 1),
    })
}
