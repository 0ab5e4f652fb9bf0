//! Comparisons, the scalar forms of functions on vectors, `printf` and `get_fence`.

use spvdx_model::llvm::{float_predicate as float, int_predicate, op as ir};
use spvdx_model::spirv::ext::OpenCl as Cl;
use spvdx_model::spirv::{ExtSet, op};
use spvdx_model::{Id, InstRef};

use crate::hub::{Emitter, Operation, space};
use crate::opencl::read::{Request, compare_with_zero, truth};
use crate::opencl::write::{Effect, Writer};
use crate::opencl::{Parameter, memory_order as order};

pub const COMPARISON_NAMES: [&str; 9] = [
    "isequal",
    "isnotequal",
    "isgreater",
    "isgreaterequal",
    "isless",
    "islessequal",
    "islessgreater",
    "isordered",
    "isunordered",
];
const PREDICATES: [u32; 9] =
    [float::OEQ, float::UNE, float::OGT, float::OGE, float::OLT, float::OLE, float::ONE, float::ORD, float::UNO];

fn takes_two_floats(request: Request<'_>) -> bool {
    request.count() == 2 && request.ty(0).scalar().is_float() && request.ty(0) == request.ty(1)
}

pub fn read_comparison(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let result = request.result();
    let fits = takes_two_floats(request) && result.scalar().is_int() && result.lanes() == request.ty(0).lanes();
    let position = COMPARISON_NAMES.iter().position(|&name| fits && name == request.name)?;
    let holds = out.compare(PREDICATES[position], request.id(0), request.id(1));
    Some(truth(out, holds, result.result()))
}

pub fn read_top_bit(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    (request.count() == 1 && request.ty(0).is_int() && request.result().is_int()).then(|| {
        let is_set = compare_with_zero(out, int_predicate::SLT, request.id(0));
        truth(out, is_set, request.result().result())
    })
}

pub fn read_product(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let fits = takes_two_floats(request) && request.result() == request.ty(0) && !request.ty(0).is_vector();
    fits.then(|| out.binary(ir::FMul, request.id(0), request.id(1)))
}

pub fn read_printf(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let arguments: Vec<_> = request.call.arguments().map(|argument| argument.result()).collect();
    let fits = request.ty(0).is_pointer() && request.result().int_bits() == Some(32);
    fits.then(|| out.native(Operation::Extended(ExtSet::OpenCl, Cl::printf), request.call.type_id(), &arguments))
}

pub fn write_printf(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let values: Vec<_> = Operation::arguments(inst).map(|argument| argument.result()).collect();
    let format = Some(Operation::argument(inst, 0).ty()).filter(|ty| ty.address_space() == Some(space::CONSTANT))?;
    let parameters = [Parameter::of(format, true), Parameter::Ellipsis];
    writer.call_symbol(out, "printf", &parameters, &values, inst.type_id(), Effect::Memory)
}

pub fn read_fence(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let fits = request.count() == 1 && request.ty(0).is_pointer() && request.result().int_bits() == Some(32);
    fits.then(|| {
        let generic = out.pointer_in(space::GENERIC);
        let pointer = out.cast(ir::AddrSpaceCast, request.id(0), generic);
        let semantics = out.native(op::GenericPtrMemSemantics, request.call.type_id(), &[pointer]);
        order::fences_to_opencl(out, semantics)
    })
}

pub fn write_fence(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let pointer = (Operation::argument(inst, 0).result(), Parameter::Void.pointer_in(space::GENERIC));
    let flags = writer.call(out, "get_fence", &[pointer], inst.type_id(), Effect::Pure)?;
    Some(order::fences_to_spirv(out, flags))
}
