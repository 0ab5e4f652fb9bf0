//! The passes that leave only what DXIL has a form for.

use spvdx_model::llvm::{Type, Value};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{ExtSet, op};
use spvdx_model::{Id, InstRef};

use super::values::held_bits;
use super::{resources, stages};
use crate::hub::{Hub, Operation, Step};
use crate::{Failure, Options, Result, passes};

pub fn prepare(mut hub: Hub, options: &Options) -> Result<Hub> {
    if hub.description.is_kernel {
        let feature = "kernels: DXIL has neither pointers nor parameters of entry points".to_owned();
        return Err(Failure::Unsupported { feature, offset: 0 });
    }
    hub = crate::debug::strip(hub);
    if let Some(name) = &options.entry {
        hub = passes::keep_entry(hub, name)?;
    }
    hub = passes::inline(passes::specialise(hub, options, true)?, |_| true)?;
    hub = passes::simplify(passes::promote(hub)?)?;
    hub = passes::promote(stages::prepare(resources::prepare(hub)?, options)?)?;
    hub = widen_operations(passes::expand_wide_integers(hub, u64::BITS)?)?;
    passes::remove_dead_code(passes::branch_on_choices(passes::merge_indices(hub)?)?)
}

fn is_odd(ty: Type<'_>) -> bool {
    ty.scalar().int_bits().is_some_and(|bits| held_bits(bits) > bits)
}

fn has_odd_integer(inst: InstRef<'_>) -> bool {
    Operation::of(inst).is_some() && Operation::arguments(inst).chain([Value(inst)]).any(|value| is_odd(value.ty()))
}

/// Whether an operation reads its integers as signed; none unless it gives the same in a wider type.
fn reads_signed(operation: Operation) -> Option<bool> {
    match operation {
        Operation::Extended(ExtSet::Glsl, Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp)
        | Operation::Core(op::SMod | op::SDot | op::GroupNonUniformSMin | op::GroupNonUniformSMax) => Some(true),
        Operation::Extended(ExtSet::Glsl, Glsl::UMin | Glsl::UMax | Glsl::UClamp)
        | Operation::Core(
            op::UDot
            | op::GroupNonUniformAllEqual
            | op::GroupNonUniformBroadcast
            | op::GroupNonUniformBroadcastFirst
            | op::GroupNonUniformShuffle
            | op::GroupNonUniformShuffleXor
            | op::GroupNonUniformShuffleUp
            | op::GroupNonUniformShuffleDown
            | op::GroupNonUniformIAdd
            | op::GroupNonUniformIMul
            | op::GroupNonUniformUMin
            | op::GroupNonUniformUMax
            | op::GroupNonUniformBitwiseAnd
            | op::GroupNonUniformBitwiseOr
            | op::GroupNonUniformBitwiseXor
            | op::GroupNonUniformQuadBroadcast
            | op::GroupNonUniformQuadSwap,
        ) => Some(false),
        _ => None,
    }
}

/// Does each `Native` instruction on 8-bit integers, and on other widths that DXIL lacks, in a wider type.
fn widen_operations(hub: Hub) -> Result<Hub> {
    if !hub.module.insts().any(has_odd_integer) {
        return Ok(hub);
    }
    passes::widen_bit_operations(hub)?.map(|out, inst| {
        let Some(operation) = Operation::of(inst).filter(|_| has_odd_integer(inst)) else { return Ok(Step::Keep) };
        // The first lane of an exclusive scan gets the wider type's greatest or least number.
        let is_exclusive = matches!(operation, Operation::Core(op::GroupNonUniformSMin | op::GroupNonUniformSMax))
            && Operation::literal(Operation::argument(inst, 1))
                == Some(spvdx_model::spirv::GroupOperation::ExclusiveScan.0);
        let is_signed = reads_signed(operation).filter(|_| !is_exclusive);
        let is_signed = is_signed
            .ok_or_else(|| Failure::unsupported(inst, format!("operation on narrow integers: {operation}")))?;
        let wide = |out: &mut crate::hub::Emitter, ty: Type<'_>| -> Id {
            let Some(bits) = ty.scalar().int_bits().filter(|_| is_odd(ty)) else { return ty.result() };
            let scalar = out.int_type(held_bits(bits));
            out.shaped_like(ty.result(), scalar)
        };
        let widen = |argument: Value<'_>| {
            let ty = wide(out, argument.ty());
            out.resize(argument.result(), ty, is_signed)
        };
        let arguments: Vec<_> = Operation::arguments(inst).map(widen).collect();
        let ty = wide(out, Value(inst).ty());
        let result = out.native(operation, ty, &arguments);
        Ok(Step::Replace(out.resize(result, inst.type_id(), is_signed)))
    })
}
