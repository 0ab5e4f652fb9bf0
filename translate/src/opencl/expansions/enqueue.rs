//! Kernels that enqueue kernels: ranges, and the functions that clang calls for a block.

use spvdx_model::llvm::{Type, Value, at, op as ir};
use spvdx_model::spirv::{Decoration, FunctionParameterAttribute, op};
use spvdx_model::{Id, InstRef};

use crate::hub::Operation::{self, Core};
use crate::hub::{Emitter, space};
use crate::opencl::read::Request;
use crate::opencl::write::{Effect, Writer};
use crate::opencl::{Parameter, Qualifiers, mangle, types};

/// By their number of dimensions.
pub const RANGE_NAMES: [&str; 3] = ["ndrange_1D", "ndrange_2D", "ndrange_3D"];

/// `ndrange_t`: its dimensions, and an offset, a global size and a local size for each of three.
fn range_type(out: &mut Emitter) -> Id {
    let size = types::size_type(out);
    let (int, sizes) = (out.int_type(32), out.array_type(size, 3));
    out.struct_type(&[int, sizes, sizes, sizes], false)
}

/// The first argument is where the range goes. The others are an optional offset, the global size, and an optional
/// local size.
pub fn read_range(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let dimensions = RANGE_NAMES.iter().position(|&name| name == request.name)? as u64 + 1;
    let size = types::size_type(out);
    let is_given =
        |index| if dimensions == 1 { request.ty(index).result() == size } else { request.ty(index).is_pointer() };
    if !(request.ty(0).is_pointer() && (2..=4).contains(&request.count()) && (1..request.count()).all(is_given)) {
        return None;
    }
    let sizes = if dimensions == 1 { size } else { out.array_type(size, dimensions) };
    let given = (1..request.count()).map(|index| request.id(index));
    let given: Vec<_> = given.map(|value| if dimensions == 1 { value } else { out.load(sizes, value) }).collect();
    let zero = out.zero(sizes);
    let operands = match given[..] {
        [offset, global, local] => [global, local, offset],
        [global, local] => [global, local, zero],
        _ => [given[0], zero, zero],
    };
    let type_id = range_type(out);
    let range = out.native(op::BuildNDRange, type_id, &operands);
    out.store(request.id(0), range);
    Some(Id::NONE)
}

/// A pointer to a value, which may be one already.
fn in_memory(out: &mut Emitter, value: Value<'_>) -> Id {
    if value.ty().is_pointer() {
        return value.result();
    }
    let slot = out.alloca(value.type_id());
    out.store(slot, value.result());
    slot
}

pub fn write_range(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let [global, local, offset] = [0, 1, 2].map(|position| Operation::argument(inst, position));
    let name = RANGE_NAMES.get((global.ty().length().unwrap_or(1) as usize).checked_sub(1)?)?;
    let size = types::size_type(out);
    let element = Some(global.ty().element().unwrap_or(global.ty())).filter(|element| element.result() == size)?;
    let (mut parameter, range) = (Parameter::of(element, false), out.alloca(inst.type_id()));
    let mut values = vec![range];
    values.extend([offset, global, local].map(|it| if it.ty().is_int() { it.result() } else { in_memory(out, it) }));
    if !global.ty().is_int() {
        parameter = parameter.pointer_with(Qualifiers { is_const: true, ..Qualifiers::default() });
    }
    let parameter = parameter.in_spaces(writer.spaces);
    let symbol = mangle(name, &[parameter.clone(), parameter.clone(), parameter]);
    let call = writer.call_symbol(out, &symbol, &[], &values, Id::NONE, Effect::Memory)?;
    let result = out.value(call).as_call()?.function()?.parameters().next()?.result();
    out.description
        .decorations
        .insert(result, vec![(Decoration::FuncParamAttr, vec![FunctionParameterAttribute::Sret.0])]);
    out.description.pointees.insert(result, inst.type_id());
    Some(out.load(inst.type_id(), range))
}

/// The object or function that a pointer is a cast of.
fn without_casts(mut pointer: Value<'_>) -> Value<'_> {
    while let (ir::AddrSpaceCast | ir::BitCast, first) = pointer.operation() {
        pointer = pointer.operand(first);
    }
    pointer
}

/// A block's kernel, its literal, and that literal's size and alignment.
fn read_block(out: &mut Emitter, request: Request<'_>, first: usize) -> Option<[Id; 4]> {
    let [kernel, object] = [first, first + 1].map(|index| without_casts(request.call.argument(index)));
    if kernel.op() != ir::Function || !object.ty().is_pointer() {
        return None;
    }
    let (literal, int) = (request.id(first + 1), out.int_type(32));
    let declared = match object.op() {
        ir::Alloca => Some((object.arg(at::Alloca::allocated_type), object.word(at::Alloca::alignment))),
        ir::Global => Some((object.arg(at::Global::value_type), object.word(at::Global::alignment))),
        _ => None,
    };
    let [size, alignment] = match declared {
        Some((ty, alignment)) => {
            let (size, natural) = out.description.data_layout.size_and_alignment(Type(ty));
            [size as u32, alignment.max(natural as u32)].map(|number| out.u32(number))
        }
        // A literal starts with the two numbers.
        None => [0, 4].map(|offset| {
            let field = out.offset_by_bytes(literal, offset);
            out.load(int, field)
        }),
    };
    Some([kernel.result(), literal, size, alignment])
}

fn read_range_at(out: &mut Emitter, request: Request<'_>, index: usize) -> Option<Id> {
    let type_id = range_type(out);
    request.ty(index).is_pointer().then(|| out.load(type_id, request.id(index)))
}

/// The kernel and the literal, as generic pointers.
fn write_block(out: &mut Emitter, inst: InstRef<'_>, first: usize) -> [Id; 2] {
    let generic = out.pointer_in(space::GENERIC);
    [first, first + 1]
        .map(|position| out.cast(ir::AddrSpaceCast, Operation::argument(inst, position).result(), generic))
}

/// Each with whether it takes events, and sizes of local memory.
const LAUNCHES: [(&str, bool, bool); 4] = [
    ("__enqueue_kernel_basic", false, false),
    ("__enqueue_kernel_basic_events", true, false),
    ("__enqueue_kernel_varargs", false, true),
    ("__enqueue_kernel_events_varargs", true, true),
];
/// The positions of `OpEnqueueKernel`'s operands.
const RANGE: usize = 2;
const EVENTS: usize = 3;
const BLOCK: usize = 6;
const LOCAL_SIZES: usize = 10;
/// More arguments in local memory than a device takes.
const MOST_LOCAL_SIZES: u64 = 1024;

pub fn read_launch(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let &(_, has_events, has_sizes) = LAUNCHES.iter().find(|row| row.0 == request.name)?;
    let first = if has_events { BLOCK } else { EVENTS };
    let sizes =
        if has_sizes { request.call.argument(first + 2).int().filter(|&it| it <= MOST_LOCAL_SIZES)? } else { 0 };
    if request.count() != first + if has_sizes { 4 } else { 2 } {
        return None;
    }
    let mut operands = vec![request.id(0), request.id(1), read_range_at(out, request, RANGE)?];
    let generic = out.pointer_in(space::GENERIC);
    let none = [out.u32(0), out.zero(generic), out.zero(generic)];
    operands.extend((0..3).map(|index| if has_events { request.id(EVENTS + index) } else { none[index] }));
    operands.extend(read_block(out, request, first)?);
    let (size, int) = (types::size_type(out), out.int_type(32));
    for index in 0..sizes as u32 {
        let index = out.u32(index);
        let element = out.gep(size, request.id(first + 3), &[index]);
        let bytes = out.load(size, element);
        operands.push(out.resize(bytes, int, false));
    }
    Some(out.native(op::EnqueueKernel, request.call.type_id(), &operands))
}

pub fn write_launch(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let argument = |position| Operation::argument(inst, position);
    let sizes: Vec<_> = Operation::arguments(inst).skip(LOCAL_SIZES).collect();
    let has_events = !(EVENTS..BLOCK).all(|position| argument(position).is_zero());
    let (name, ..) = LAUNCHES.iter().find(|row| row.1 == has_events && row.2 != sizes.is_empty())?;
    let mut values = vec![argument(0).result(), argument(1).result(), in_memory(out, argument(RANGE))];
    values.extend((EVENTS..BLOCK).filter(|_| has_events).map(|position| argument(position).result()));
    values.extend(write_block(out, inst, BLOCK));
    if let Some(first) = sizes.first() {
        values.push(out.u32(sizes.len() as u32));
        // Khronos' translator passes a pointer into an array for each.
        values.push(if first.ty().is_pointer() { first.result() } else { size_array(out, &sizes) });
    }
    writer.call_symbol(out, name, &[], &values, inst.type_id(), Effect::Memory)
}

fn size_array(out: &mut Emitter, sizes: &[Value<'_>]) -> Id {
    let size = types::size_type(out);
    let array = out.array_type(size, sizes.len() as u64);
    let (elements, slot): (Vec<_>, _) =
        (sizes.iter().map(|it| out.resize(it.result(), size, false)).collect(), out.alloca(array));
    let whole = out.compose(array, &elements);
    out.store(slot, whole);
    slot
}

/// The last two take a range before the block.
pub const QUERY_NAMES: [&str; 4] = [
    "__get_kernel_work_group_size_impl",
    "__get_kernel_preferred_work_group_size_multiple_impl",
    "__get_kernel_sub_group_count_for_ndrange_impl",
    "__get_kernel_max_sub_group_size_for_ndrange_impl",
];
pub const QUERY_OPERATIONS: [Operation; 4] = [
    Core(op::GetKernelWorkGroupSize),
    Core(op::GetKernelPreferredWorkGroupSizeMultiple),
    Core(op::GetKernelNDrangeSubGroupCount),
    Core(op::GetKernelNDrangeMaxSubGroupSize),
];

fn takes_range(query: usize) -> bool {
    QUERY_NAMES[query].contains("ndrange")
}

pub fn read_query(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let query = QUERY_NAMES.iter().position(|&name| name == request.name)?;
    let mut operands = if takes_range(query) { vec![read_range_at(out, request, 0)?] } else { Vec::new() };
    operands.extend(read_block(out, request, operands.len())?);
    Some(out.native(QUERY_OPERATIONS[query], request.call.type_id(), &operands))
}

pub fn write_query(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let query = QUERY_OPERATIONS.iter().position(|&operation| Some(operation) == Operation::of(inst))?;
    let mut values: Vec<_> =
        takes_range(query).then(|| in_memory(out, Operation::argument(inst, 0))).into_iter().collect();
    values.extend(write_block(out, inst, values.len()));
    writer.call_symbol(out, QUERY_NAMES[query], &[], &values, inst.type_id(), Effect::Memory)
}
