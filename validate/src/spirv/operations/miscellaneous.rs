//! Hints, clocks, lifetimes, vertex streams and other instructions that belong to no family.

use super::scopes::check_scope;
use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::memory::is_logical;
use crate::spirv::prelude::*;

rules! {
    /// An instruction's operands and result must have the types that it works on.
    ///
    /// This covers instructions that belong to no family: `OpUndef` is not void, an assumption is a Boolean, an
    /// expectation has its value's type, a clock gives 64 bits, a vertex stream is an integer constant, and an abort's
    /// message has the structure of its Message Type, which is made of numbers and physical pointers.
    OPERAND_TYPE = "operand-type" {
        section: "SPIR-V 3.3.1, 3.3.19; SPV_KHR_expect_assume; SPV_KHR_shader_clock; SPV_KHR_abort",
        example: "%nothing = OpUndef %void",
    }

    /// A clock must be read at a scope that has one.
    ///
    /// Vulkan has `Subgroup` and `Device` clocks. OpenCL has those and a `Workgroup` one.
    CLOCK_SCOPE = "clock-scope" {
        section: "Vulkan, Standalone SPIR-V Validation; OpenCL SPIR-V Environment 5",
        references: ["VUID-StandaloneSpirv-OpReadClockKHR-04652"],
        example: "
            ; --target-env vulkan1.3
            OpCapability ShaderClockKHR
            OpExtension \"SPV_KHR_shader_clock\"
            %now = OpReadClockKHR %ulong %uint_2
        ",
    }

    /// A lifetime belongs to an object in `Function` storage.
    ///
    /// Its size is 0 unless the module has the capability `Addresses`.
    LIFETIME = "lifetime-operand" {
        section: "SPIR-V 3.3.17",
        example: "
            ; stage: Kernel
            %shared = OpVariable %_ptr_Workgroup_uint Workgroup
            OpLifetimeStart %shared 0
        ",
    }
}

pub static TOPIC: Topic =
    Topic { rules: RULES, instructions: &[(On::Ops(&[op::ReadClockKHR]), check_clock)], whole_module: &[] };

const EXPECTED: Want = want("an integer or Boolean scalar or vector", |value| {
    value.ty().component().is_int() || value.ty().component().is_bool()
});
const LOCAL: Want = want("a typed Function pointer", |value| {
    value.ty().op() == op::TypePointer && value.ty().storage_class() == Some(StorageClass::Function)
});

pub static SIGNATURES: &[Signature] = &[
    signature(&OPERAND_TYPE, &[op::Undef, op::PoisonKHR], VALUE, &[]),
    signature(&OPERAND_TYPE, &[op::AssumeTrueKHR], ANYTHING, &[any(BOOL)]),
    signature(&OPERAND_TYPE, &[op::ExpectKHR], EXPECTED, &[AS_RESULT; 2]),
    signature(&OPERAND_TYPE, &[op::IsHelperInvocationEXT], BOOL, &[]),
    signature(&OPERAND_TYPE, &[op::ReadClockKHR], HANDLE, &[]),
    signature(&OPERAND_TYPE, &[op::EmitStreamVertex, op::EndStreamPrimitive], ANYTHING, &[any(INT_CONSTANT)]),
    signature(&OPERAND_TYPE, &[op::AbortKHR], ANYTHING, &[any(TYPE)]).then(check_abort),
    signature(&LIFETIME, &[op::LifetimeStart, op::LifetimeStop], ANYTHING, &[any(LOCAL)]).then(check_lifetime),
];

fn check_clock<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(scope) = check_scope(cx, inst, 0)? else { return Ok(()) };
    let has_clock = match scope {
        Scope::Subgroup | Scope::Device => true,
        Scope::Workgroup => !cx.is_vulkan(),
        _ => !cx.is_vulkan() && !cx.env.is_opencl(),
    };
    require!(has_clock, CLOCK_SCOPE, inst, "{} has no {scope} clock", cx.env);
    Ok(())
}

fn check_abort(it: Operation<'_, '_>) -> Check {
    let stated = Type(it.arg(0));
    let is_abstract = |part: Type| match part.storage_class() {
        Some(class) => class != StorageClass::PhysicalStorageBuffer && is_logical(it.cx),
        None => !(part.is_number() || part.is_vector() || part.is_matrix() || part.is_array() || part.is_struct()),
    };
    it.require(!stated.holds(is_abstract), || {
        format!("the Message Type must be made of numbers and physical pointers, and {} is not", it.name(stated))
    })?;
    it.demand(match_logically(it.ty(1), stated, |_, _| true), 1, || {
        format!("have the structure of {}", it.name(stated))
    })
}

fn check_lifetime(it: Operation<'_, '_>) -> Check {
    let size = it.inst.word(1);
    it.require(size == 0 || it.cx.has(Capability::Addresses), || {
        format!("a size of {size} needs the capability Addresses")
    })
}
