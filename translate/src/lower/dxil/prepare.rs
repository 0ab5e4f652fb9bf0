//! The passes that leave only what DXIL has a form for.

use rustc_hash::FxHashSet;
use spvdx_model::llvm::{Symbol, Type, Value, at, linkage, op as ir, symbols};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{Capability, Decoration, ExtSet, SourceLanguage, op};
use spvdx_model::{Id, InstRef};

use super::values::held_bits;
use super::{resources, stages};
use crate::hub::{Emitter, Hub, Operation, Step, space};
use crate::{Failure, Options, Result, passes};

pub fn prepare(mut hub: Hub, options: &Options) -> Result<Hub> {
    if hub.description.is_kernel {
        let feature = "kernels: DXIL has neither pointers nor parameters of entry points".to_owned();
        return Err(Failure::Unsupported { feature, offset: 0 });
    }
    refuse_imported_variables(&hub)?;
    hub = crate::debug::strip(hub);
    if let Some(name) = &options.entry {
        hub = passes::keep_entry(hub, name)?;
    }
    hub = passes::inline(passes::specialise(hub, options, true)?, |_| true)?;
    hub = passes::simplify(passes::promote(hub)?)?;
    hub = passes::promote(stages::prepare(resources::prepare(hub)?, options)?)?;
    hub = widen_operations(passes::expand_wide_integers(hub, u64::BITS)?)?;
    passes::remove_dead_code(passes::branch_on_choices(passes::merge_indices(hub)?)?).map(join_written_aliases)
}

/// No barrier orders a read at `t` after a write at `u`, so a read-only view of a buffer that is written is at `u` too.
/// DXC puts `t0` and `u0` on one binding, and two arrays may hold different buffers, unless they say otherwise.
fn join_written_aliases(mut hub: Hub) -> Hub {
    let description = &hub.description;
    let is_hlsl = matches!(description.source, Some((SourceLanguage::HLSL | SourceLanguage::Slang, _)));
    let opened =
        hub.module.insts().filter(|inst| inst.op() == ir::Resource).map(|inst| inst.arg(at::Resource::variable));
    let aliases = opened.filter_map(|global| {
        let resource = description.resources.get(&global.result()).filter(|it| it.hlsl_type.is_none())?;
        let is_alias =
            description.decoration(global.result(), Decoration::Aliased).is_some() || !(is_hlsl || resource.is_array);
        let is_buffer = Symbol(global).address_space() == space::STORAGE_BUFFER && resource.register.is_none();
        Some((global.result(), resource.descriptor.filter(|_| is_alias && is_buffer)?, resource.is_writable))
    });
    let (writable, read_only): (Vec<_>, Vec<_>) = aliases.partition(|alias| alias.2);
    let written: FxHashSet<_> = writable.into_iter().map(|alias| alias.1).collect();
    for (global, ..) in read_only.into_iter().filter(|alias| written.contains(&alias.1)) {
        hub.description.resources.entry(global).and_modify(|resource| resource.is_writable = true);
    }
    hub
}

fn refuse_imported_variables(hub: &Hub) -> Result {
    let is_imported =
        |it: &Symbol| it.address_space() == space::PRIVATE && it.is_declaration() && !linkage::is_local(it.linkage());
    let links = hub.description.capabilities.contains(&Capability::Linkage);
    symbols(&hub.module).take_while(|_| links).find(is_imported).map_or(Ok(()), |global| {
        Err(Failure::unsupported(*global, format!("imported variable: {}", global.value().name_text())))
    })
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
        | Operation::Core(op::SMod | op::SDot | op::SUDot | op::GroupNonUniformSMin | op::GroupNonUniformSMax) => {
            Some(true)
        }
        Operation::Extended(ExtSet::Glsl, Glsl::UMin | Glsl::UMax | Glsl::UClamp)
        | Operation::Core(
            op::UDot
            | op::ExpectKHR
            | op::GroupNonUniformPartitionEXT
            | op::GroupNonUniformRotateKHR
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
        let is_signed = reads_signed(operation)
            .ok_or_else(|| Failure::unsupported(inst, format!("operation on narrow integers: {operation}")))?;
        let wide = |out: &mut Emitter, ty: Type<'_>| -> Id {
            let Some(bits) = ty.scalar().int_bits().filter(|_| is_odd(ty)) else { return ty.result() };
            let scalar = out.int_type(held_bits(bits));
            out.shaped_like(ty.result(), scalar)
        };
        let widen = |(index, argument): (usize, Value<'_>)| {
            let ty = wide(out, argument.ty());
            out.resize(argument.result(), ty, is_signed && (operation, index) != (op::SUDot.into(), 1))
        };
        let arguments: Vec<_> = Operation::arguments(inst).enumerate().map(widen).collect();
        let ty = wide(out, Value(inst).ty());
        let mut result = out.native(operation, ty, &arguments);
        // The first lane of an exclusive scan gets the wider type's greatest or least number.
        if let Operation::Core(op::GroupNonUniformSMin | op::GroupNonUniformSMax) = operation {
            let greatest = (1 << (Value(inst).ty().scalar().int_bits().unwrap_or(1) - 1)) - 1;
            let [least, greatest] = [!greatest, greatest].map(|bound| out.splat_bits(ty, bound));
            result = out.glsl(Glsl::SClamp, &[result, least, greatest]);
        }
        Ok(Step::Replace(out.resize(result, inst.type_id(), is_signed)))
    })
}
