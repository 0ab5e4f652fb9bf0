//! Rewrites the few things in a kernel that SPIR-V has no form for, and finds what its pointers point to.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Call, Symbol, Type, Value, at, flag, op as ir};
use spvdx_model::spirv::{
    ExecutionMode, ExtSet, Extension, FPFastMathMode, FunctionParameterAttribute as Attribute, op,
};
use spvdx_model::{Id, InstRef, Role};

use super::{Dialects, is_wanted};
use crate::hub::{DataLayout, Emitter, Hub, Operation, Step, fast_math};
use crate::llvm_ir::layout::{find_part, is_odd_vector};
use crate::llvm_ir::relayout;
use crate::lower::spirv::needs::allows;
use crate::lower::spirv::prepare::lanes;
use crate::operations::OPERATIONS;
use crate::{Failure, Options, Result, opencl, passes};

pub const ANY_WIDTH: [Extension; 2] =
    [Extension::SPV_ALTERA_arbitrary_precision_integers, Extension::SPV_INTEL_arbitrary_precision_integers];

pub fn prepare(mut hub: Hub, options: &Options) -> Result<(Hub, Dialects)> {
    hub = passes::specialise(hub, options, false)?;
    if let Some(name) = &options.entry {
        hub = passes::keep_entry(hub, name)?;
    }
    hub = super::globals::move_private_globals(hub);
    let dialects = choose_dialects(&hub, options);
    if !dialects.has_any_width {
        hub = passes::expand_wide_integers(hub, 64)?;
    }
    let is_lacking = if dialects.has_any_lanes { is_pointer_vector } else { lacks_vector };
    hub = pad_arrays_for_vectors(lanes::split(hub, is_lacking)?, is_lacking)?;
    if hub.module.insts().any(|inst| opencl::scope_position(Value(inst)).is_some()) {
        hub = hub.map(|out, inst| opencl::atomic_as_native(out, Value(inst)))?;
    }
    hub = passes::wrap_kernels(hub, |_, _| false)?.map(|out, inst| rewrite(out, Value(inst), dialects))?;
    hub = passes::remove_dead_code(hub)?;
    find_parameter_pointees(&mut hub);
    Ok((hub, dialects))
}

/// Whether it is a vector that kernels lack: of pointers, or with an odd number of lanes.
pub fn lacks_vector(ty: Type<'_>) -> bool {
    is_pointer_vector(ty) || ty.lanes().is_some_and(|lanes| !matches!(lanes, 1..=4 | 8 | 16))
}

pub fn is_pointer_vector(ty: Type<'_>) -> bool {
    ty.is_vector() && ty.scalar().is_pointer()
}

/// A vector that becomes an array keeps its size in memory, which is rounded up to a power of two.
fn pad_arrays_for_vectors(hub: Hub, is_lacking: fn(Type<'_>) -> bool) -> Result<Hub> {
    if !hub.module.insts().map(Type).any(is_lacking) {
        return Ok(hub);
    }
    let vectors = hub.description.data_layout;
    let arrays = DataLayout { aligns_vectors: false, ..vectors };
    let new = |ty: Type<'_>| if is_lacking(ty) { arrays } else { vectors }.size_and_alignment(ty);
    relayout(hub, &|ty| vectors.size_and_alignment(ty), &new)
}

fn choose_dialects(hub: &Hub, options: &Options) -> Dialects {
    let description = &hub.description;
    let is_declared = |extension: Extension| description.extensions.iter().any(|name| name == extension.name());
    let has_default = description.entry_points.iter().any(|it| it.mode(ExecutionMode::FPFastMathDefault).is_some());
    let controls = Extension::SPV_KHR_float_controls2;
    Dialects {
        has_any_width: ANY_WIDTH.iter().any(|&extension| allows(options, extension))
            && (ANY_WIDTH.into_iter().any(is_declared) || passes::has_wide_integers(hub)),
        has_fast_default: description
            .entry_points
            .iter()
            .flat_map(|entry| &entry.modes)
            .any(super::hints::is_fast_default),
        has_bit_instructions: allows(options, Extension::SPV_KHR_bit_instructions),
        has_any_lanes: is_declared(Extension::SPV_EXT_long_vector) && allows(options, Extension::SPV_EXT_long_vector),
        has_float_controls: !description.is_amdgcn
            && allows(options, controls)
            && (has_default
                || is_wanted(description, options, controls)
                || hub.module.insts().any(needs_float_controls)),
    }
}

/// Whether its flags let it be reordered, but not in every way, which only that extension can say.
fn needs_float_controls(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), ir::FAdd | ir::FSub | ir::FMul | ir::FDiv) && {
        let mode = fast_math::mode_of(inst.word(at::FAdd::flags));
        mode.has(FPFastMathMode::AllowReassoc) && !mode.has(FPFastMathMode::Fast)
    }
}

fn rewrite(out: &mut Emitter, inst: Value<'_>, dialects: Dialects) -> Result<Step> {
    let operand = inst.operand(0);
    Ok(match inst.op() {
        ir::Freeze if operand.is_undef() => Step::Replace(out.zero(inst.type_id())),
        // SPIR-V has no poison, and what it computes from an undefined value is the same for every user.
        ir::Freeze => Step::Replace(operand.result()),
        ir::ICmp if operand.ty().is_pointer() => {
            let size = opencl::size_type(out);
            let [left, right] = [0, 1].map(|index| out.cast(ir::PtrToInt, inst.id(index), size));
            Step::Replace(out.compare(inst.word(at::ICmp::predicate), left, right))
        }
        ir::Load | ir::Store if !dialects.has_any_width => access_by_bytes(out, inst)?,
        ir::Native if !dialects.has_bit_instructions && reverses_whole_bytes(inst) => {
            Step::Replace(reverse_by_masks(out, Operation::argument(inst.0, 0)))
        }
        ir::Native => native(out, inst.0)?,
        _ => Step::Keep,
    })
}

fn reverses_whole_bytes(inst: Value<'_>) -> bool {
    Operation::of(inst.0) == Some(op::BitReverse.into()) && matches!(inst.ty().scalar().bits(), Some(8 | 16 | 32 | 64))
}

/// Swaps neighbouring bits, then pairs, and so on up to the halves.
fn reverse_by_masks(out: &mut Emitter, value: Value<'_>) -> Id {
    let steps = value.ty().scalar().bits().map_or(0, u32::ilog2);
    (0..steps).map(|step| 1 << step).fold(value.result(), |value, distance| {
        let mask = u64::MAX / ((1 << distance) + 1);
        let (low, lowered) = (out.binary_with(ir::And, value, mask), out.binary_with(ir::LShr, value, distance));
        let (raised, high) = (out.binary_with(ir::Shl, low, distance), out.binary_with(ir::And, lowered, mask));
        out.binary(ir::Or, raised, high)
    })
}

fn native(out: &mut Emitter, inst: InstRef<'_>) -> Result<Step> {
    if let Some(operation @ Operation::Extended(ExtSet::Glsl, _)) = Operation::of(inst) {
        let own = OPERATIONS.iter().find(|row| row.hub == operation).and_then(|row| row.kernel);
        let own = own.ok_or_else(|| Failure::unsupported(inst, format!("GLSL.std.450 in a kernel: {operation}")))?;
        let arguments: Vec<_> = inst.ids_from(at::Native::arguments).collect();
        return Ok(Step::Replace(out.native(own, inst.type_id(), &arguments)));
    }
    opencl::note_pointees(out, inst);
    Ok(Step::Keep)
}

/// An integer of a width that SPIR-V lacks is in only as many bytes as it needs.
fn access_by_bytes(out: &mut Emitter, inst: Value<'_>) -> Result<Step> {
    let is_load = inst.op() == ir::Load;
    let (ty, alignment, flags) = match is_load {
        true => (inst.ty(), at::Load::alignment, at::Load::flags),
        false => (inst.operand(at::Store::value).ty(), at::Store::alignment, at::Store::flags),
    };
    let refusal = |ty| Failure::unsupported(inst.0, format!("integers of odd widths in memory: {ty}"));
    if let Some(vector) = find_part(ty, is_odd_vector) {
        return Err(refusal(vector));
    }
    let is_volatile = inst.word(flags) & flag::VOLATILE != 0;
    let bits = match ty.scalar().int_bits() {
        None | Some(1 | 8 | 16 | 32 | 64) => return Ok(Step::Keep),
        Some(bits) if !ty.is_vector() && (!is_volatile || matches!(bits.div_ceil(8), 1 | 2 | 4 | 8)) => bits,
        _ => return Err(refusal(ty)),
    };
    // A volatile access stays one.
    let (width, count) = if is_volatile { (bits.next_multiple_of(8), 1) } else { (8, bits.div_ceil(8)) };
    let piece = out.int_type(width);
    let mut pieces = if is_load { Vec::new() } else { out.regroup(&[inst.id(at::Store::value)], width, count) };
    for index in 0..count {
        let mut operands = inst.operands().to_vec();
        if !is_volatile {
            (operands[0], operands[alignment]) = (out.offset_by_bytes(inst.id(0), index).0, 1);
        }
        if is_load {
            pieces.push(out.emit(ir::Load, piece, &operands));
        } else {
            operands[at::Store::value] = pieces[index as usize].0;
            out.emit(ir::Store, Id::NONE, &operands);
        }
    }
    Ok(if is_load { Step::Replace(out.regroup(&pieces, bits, 1)[0]) } else { Step::Remove })
}

/// A parameter that the input says nothing about points to what it is first accessed as. One of a function whose
/// address is taken points to bytes, as those of every indirect call do.
fn find_parameter_pointees(hub: &mut Hub) {
    let (mut found, mut taken) = (FxHashMap::default(), Vec::new());
    for inst in hub.module.insts().map(Value) {
        let pointer = if inst.op() == ir::Native { Operation::argument(inst.0, 0) } else { inst.operand(0) };
        let accessed = match inst.op() {
            ir::Native => {
                Type(hub.module.def(*hub.description.argument_pointees.get(&(inst.result(), 0)).unwrap_or(&Id::NONE)))
            }
            ir::Load => inst.ty(),
            ir::Store => inst.operand(at::Store::value).ty(),
            ir::GetElementPtr => Type(inst.arg(at::GetElementPtr::source_type)),
            _ => Type(hub.module.def(Id::NONE)),
        };
        if accessed.scalar().bits() > Some(1) && !lacks_vector(accessed) && pointer.op() == ir::Parameter {
            found.entry(pointer.result()).or_insert(accessed.result());
        }
        if inst.role() != Role::Metadata && inst.op() != ir::Native {
            let operands = if inst.op() == ir::Call { Call(inst.0).first_argument() } else { 0 };
            inst.for_each_id(|index, id| {
                taken.extend(Some(hub.module.def(id)).filter(|it| index >= operands && it.op() == ir::Function));
            });
        }
    }
    let description = &mut hub.description;
    for (parameter, pointee) in found {
        description.pointees.entry(parameter).or_insert(pointee);
    }
    for function in taken.into_iter().map(Symbol) {
        for value in function.parameters().chain([function.value()]) {
            if ![Attribute::ByVal, Attribute::Sret].iter().any(|&it| description.has_attribute(value.result(), it)) {
                description.pointees.remove(&value.result());
            }
        }
    }
}
