//! Does arithmetic on vectors of lengths that the target lacks one lane at a time. As values they stay whole, as arrays.

use spvdx_model::limits::INLINED_INSTRUCTIONS;
use spvdx_model::llvm::{self, Class, Type, Value, op as ir};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{self, ExtSet, op};
use spvdx_model::{Id, InstRef, Op};

use crate::hub::{Emitter, Hub, Operation, Step, VECTOR_LANES};
use crate::lower::spirv::shapes::container_bits;
use crate::{Failure, Result};

/// Whether the target lacks a vector.
type Lacks = fn(Type<'_>) -> bool;

/// Whether it is too long for a shader.
pub fn is_long(ty: Type<'_>) -> bool {
    ty.lanes() > Some(VECTOR_LANES)
}

fn needs_split(inst: InstRef<'_>, is_long: Lacks) -> bool {
    let value = Value(inst);
    let is_odd = |ty: Type| ty.scalar().int_bits().is_some_and(|bits| container_bits(bits) != bits);
    match inst.op() {
        ir::BitCast => [value.ty(), value.operand(0).ty()].into_iter().any(|ty| is_long(ty) || is_odd(ty)),
        ir::Native => is_long(value.ty()) || Operation::arguments(inst).any(|argument| is_long(argument.ty())),
        ir::Select => value.operand(0).ty().is_vector() && is_long(value.ty()),
        ir::FNeg | ir::ICmp | ir::FCmp | ir::PtrToInt => is_long(value.operand(0).ty()),
        op => {
            is_long(value.ty())
                && llvm::info(op)
                    .is_some_and(|it| matches!(it.class, Class::IntBinary | Class::FloatBinary | Class::Cast))
        }
    }
}

pub fn split(hub: Hub, lacks: Lacks) -> Result<Hub> {
    let is_split = |inst: InstRef<'_>| needs_split(inst, lacks);
    hub.map_if(is_split, |out, inst| {
        if is_split(inst) { split_one(out, Value(inst), lacks).map(Step::Replace) } else { Ok(Step::Keep) }
    })
}

fn split_one(out: &mut Emitter, inst: Value<'_>, is_long: Lacks) -> Result<Id> {
    if out.module().len() > INLINED_INSTRUCTIONS {
        return Err(Failure::unsupported(inst.0, "huge vectors: their lanes pass spvdx's limits"));
    }
    let first = Operation::argument(inst.0, 0).result();
    match Operation::of(inst.0) {
        None if inst.op() == ir::BitCast => Ok(regroup(out, inst)),
        Some(Operation::Core(op::Any)) => Ok(reduce(out, ir::Or, first)),
        Some(Operation::Core(op::All)) => Ok(reduce(out, ir::And, first)),
        Some(Operation::Core(op::Dot)) => {
            let (left, right) = (out.lanes(first), out.lanes(Operation::argument(inst.0, 1).result()));
            Ok(dot(out, &left, &right))
        }
        Some(Operation::Extended(ExtSet::Glsl, number @ (Glsl::Length | Glsl::Distance | Glsl::Normalize))) => {
            let mut lanes = out.lanes(first);
            if number == Glsl::Distance {
                let pairs = lanes.into_iter().zip(out.lanes(Operation::argument(inst.0, 1).result()));
                lanes = pairs.map(|(left, right)| out.binary(ir::FSub, left, right)).collect();
            }
            let square = dot(out, &lanes, &lanes);
            if number != Glsl::Normalize {
                return Ok(out.glsl(Glsl::Sqrt, &[square]));
            }
            let factor = out.glsl(Glsl::InverseSqrt, &[square]);
            let scaled: Vec<_> = lanes.into_iter().map(|lane| out.binary(ir::FMul, lane, factor)).collect();
            Ok(out.compose(inst.type_id(), &scaled))
        }
        Some(Operation::Core(op::GroupNonUniformAllEqual)) => {
            let lanes = each_lane(out, inst, Operation::argument(inst.0, 1).ty());
            Ok(fold(out, ir::And, &lanes))
        }
        Some(operation) if !is_long(inst.ty()) || !works_on_each_lane(operation) => {
            Err(Failure::unsupported(inst.0, format!("vectors of lengths that the target lacks: {operation}")))
        }
        _ => {
            let lanes = each_lane(out, inst, inst.ty());
            Ok(out.compose(inst.type_id(), &lanes))
        }
    }
}

fn works_on_each_lane(operation: Operation) -> bool {
    use spirv::Class::{Arithmetic, Bit, Conversion, Derivative, NonUniform, RelationalAndLogical};
    match operation {
        Operation::Extended(ExtSet::OpenCl, number) => {
            use spirv::ext::OpenCl as Cl;
            !matches!(number, Cl::fract | Cl::frexp | Cl::lgamma_r | Cl::modf | Cl::remquo | Cl::sincos)
                && !matches!(number, Cl::cross..=Cl::fast_normalize | Cl::vloadn..=Cl::prefetch)
        }
        Operation::Extended(set, number) => set == ExtSet::Glsl && !(Glsl::Length..=Glsl::Refract).contains(&number),
        Operation::Core(op::VectorTimesScalar) => false,
        Operation::Core(_) => matches!(
            operation.class(),
            Some(Arithmetic | Bit | Conversion | Derivative | NonUniform | RelationalAndLogical)
        ),
    }
}

fn each_lane(out: &mut Emitter, inst: Value<'_>, vector: Type<'_>) -> Vec<Id> {
    let lane = |lane| {
        let mut operands = inst.operands().to_vec();
        inst.for_each_id(|position, id| {
            if Value(inst.module().def(id)).ty().lanes() == vector.lanes() {
                operands[position] = out.extract(id, lane).0;
            }
        });
        let result = out.emit(inst.op(), inst.ty().scalar().result(), &operands);
        let decorations = &mut out.description.decorations;
        decorations.extend(decorations.get(&inst.result()).cloned().map(|list| (result, list)));
        result
    };
    (0..vector.lanes().unwrap_or(1) as u32).map(lane).collect()
}

fn fold(out: &mut Emitter, op: Op, values: &[Id]) -> Id {
    values[1..].iter().fold(values[0], |sum, &value| out.binary(op, sum, value))
}

fn dot(out: &mut Emitter, left: &[Id], right: &[Id]) -> Id {
    let products: Vec<_> = left.iter().zip(right).map(|(&left, &right)| out.binary(ir::FMul, left, right)).collect();
    fold(out, ir::FAdd, &products)
}

fn reduce(out: &mut Emitter, op: Op, vector: Id) -> Id {
    let lanes = out.lanes(vector);
    fold(out, op, &lanes)
}

/// A `bitcast`, by shifting the bits of each old lane to their place in each new one.
fn regroup(out: &mut Emitter, inst: Value<'_>) -> Id {
    let (source, scalar) = (inst.operand(0), inst.ty().scalar());
    let [from, to] = [source.ty().scalar(), scalar].map(|ty| ty.bits().unwrap_or(64));
    let old_type = out.int_type(from);
    let old: Vec<_> =
        out.lanes(source.result()).into_iter().map(|lane| out.cast(ir::BitCast, lane, old_type)).collect();
    let new = out.regroup(&old, to, inst.ty().lanes().unwrap_or(1) as u32);
    let lanes: Vec<_> = new.into_iter().map(|bits| out.cast(ir::BitCast, bits, scalar.result())).collect();
    if inst.ty().is_vector() { out.compose(inst.type_id(), &lanes) } else { lanes[0] }
}
