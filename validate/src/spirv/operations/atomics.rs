//! Atomic instructions.

use Capability as C;
use StorageClass as S;

use super::scopes::check_memory_scope;
use super::semantics::{check_semantics, check_unequal};
use super::signature::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// An atomic instruction works on one scalar, whose type its pointer, its values and its result share.
    ///
    /// Loads, stores and exchanges take integers and floats, the `F` instructions floats, and the rest integers. A flag
    /// is a 32-bit integer behind a typed pointer. With `AtomicFloat16VectorNV`, exchanges and the `F` instructions
    /// also take vectors of two or four halves.
    ATOMIC_TYPE = "atomic-type" {
        section: "SPIR-V 3.3.18; SPV_NV_shader_atomic_fp16_vector",
        example: "
            %count = OpVariable %_ptr_Workgroup_uint Workgroup
            %old = OpAtomicIAdd %int %count %uint_2 %uint_0 %int_1
        ",
    }

    /// An atomic instruction needs the capability for its type.
    ///
    /// 64-bit integers need `Int64Atomics`. In a shader, each width of float has one capability for adding and another
    /// for the minimum and maximum.
    ATOMIC_CAPABILITY = "atomic-capability" {
        section: "SPIR-V 3.2.30",
        example: "
            %count = OpVariable %_ptr_Workgroup_ulong Workgroup
            %old = OpAtomicIIncrement %ulong %count %uint_2 %uint_0
        ",
    }

    /// Atomic instructions work only on memory that invocations can share.
    ///
    /// In Vulkan that is buffers, images, workgroup memory and task payloads. OpenCL has `CrossWorkgroup`, `Workgroup`,
    /// `Function` and, from 2.0 on, `Generic`. No shader has atomics on `Function` or `Private` variables.
    ATOMIC_STORAGE_CLASS = "atomic-storage-class" {
        section: "SPIR-V 2.16.1; Vulkan, Standalone SPIR-V Validation; OpenCL SPIR-V Environment 4",
        references: ["VUID-StandaloneSpirv-None-04686"],
        example: "
            %count = OpVariable %_ptr_Private_uint Private
            %old = OpAtomicIIncrement %uint %count %uint_2 %uint_0
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Where(|info| info.class == Class::Atomic), check_memory)],
    whole_module: &[],
};

const NUMBER: Want = want("an integer or float scalar", |value| value.ty().is_number());
const EXCHANGED: Want = want("a numeric scalar, or a vector of two or four halves", |value| {
    value.ty().is_number() || is_halves(value.ty())
});
const ADDED: Want =
    want("a float scalar, or a vector of two or four halves", |value| value.ty().is_float() || is_halves(value.ty()));
const FLAG: Want = want("a pointer to a 32-bit integer", |value| value.ty().pointee().is_int_of(32));

const UPDATE: &[Slot] = &[any(POINTER), UNCHECKED, UNCHECKED, AS_RESULT];

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&ATOMIC_TYPE, &[op::AtomicLoad], NUMBER, UPDATE).then(check_data),
    signature(&ATOMIC_TYPE, &[op::AtomicStore], ANYTHING, &[any(POINTER), UNCHECKED, UNCHECKED, any(NUMBER)])
        .then(check_data),
    signature(&ATOMIC_TYPE, &[op::AtomicExchange], EXCHANGED, UPDATE).then(check_data),
    signature(&ATOMIC_TYPE, &[op::AtomicFAddEXT, op::AtomicFMinEXT, op::AtomicFMaxEXT], ADDED, UPDATE).then(check_data),
    signature(&ATOMIC_TYPE, &[
        op::AtomicIIncrement, op::AtomicIDecrement, op::AtomicIAdd, op::AtomicISub, op::AtomicSMin, op::AtomicSMax,
        op::AtomicUMin, op::AtomicUMax, op::AtomicAnd, op::AtomicOr, op::AtomicXor,
    ], INT, UPDATE).then(check_data),
    signature(&ATOMIC_TYPE, &[op::AtomicCompareExchange, op::AtomicCompareExchangeWeak],
        INT, &[any(POINTER), UNCHECKED, UNCHECKED, UNCHECKED, AS_RESULT, AS_RESULT]).then(check_data),
    signature(&ATOMIC_TYPE, &[op::AtomicFlagTestAndSet], BOOL, &[any(FLAG)]),
    signature(&ATOMIC_TYPE, &[op::AtomicFlagClear], ANYTHING, &[any(FLAG)]),
];

fn is_halves(ty: Type<'_>) -> bool {
    ty.component().is_float_of(16) && matches!(ty.count(), Some(2 | 4))
}

fn check_data(it: Operation<'_, '_>) -> Check {
    let (cx, pointer) = (it.cx, it.ty(0));
    let data = if it.op == op::AtomicStore { it.ty(3) } else { it.result };
    it.demand(pointer.op() != op::TypePointer || pointer.pointee() == data, 0, || {
        format!("point to a {}", it.name(data))
    })?;
    let needed = match (it.op, data.width()) {
        _ if data.is_int_of(64) => C::Int64Atomics,
        _ if data.is_vector() => C::AtomicFloat16VectorNV,
        _ if !cx.has(C::Shader) || data.encoding().is_some() => return Ok(()),
        (op::AtomicFAddEXT, 16) => C::AtomicFloat16AddEXT,
        (op::AtomicFAddEXT, 32) => C::AtomicFloat32AddEXT,
        (op::AtomicFAddEXT, 64) => C::AtomicFloat64AddEXT,
        (op::AtomicFMinEXT | op::AtomicFMaxEXT, 16) => C::AtomicFloat16MinMaxEXT,
        (op::AtomicFMinEXT | op::AtomicFMaxEXT, 32) => C::AtomicFloat32MinMaxEXT,
        (op::AtomicFMinEXT | op::AtomicFMaxEXT, 64) => C::AtomicFloat64MinMaxEXT,
        _ => return Ok(()),
    };
    require!(
        cx.has(needed),
        ATOMIC_CAPABILITY,
        it.inst,
        "{} of a {} needs the capability {needed}",
        it.op,
        it.name(data)
    );
    Ok(())
}

fn check_memory<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    if let Some(class) = inst.arg_ty(0).storage_class().filter(|&class| !has_atomics(cx, class)) {
        let message = format!("{} cannot work on {class} memory in {}", inst.op(), cx.env);
        cx.report(error(&ATOMIC_STORAGE_CLASS, inst, message));
    }
    cx.check(check_memory_scope(cx, inst, 1));
    cx.check(check_semantics(cx, inst, 2, 1));
    if matches!(inst.op(), op::AtomicCompareExchange | op::AtomicCompareExchangeWeak) {
        check_semantics(cx, inst, 3, 1)?;
        check_unequal(cx, inst, 2)?;
    }
    Ok(())
}

fn has_atomics(cx: &Context<'_>, class: StorageClass) -> bool {
    let is_vulkan_shader = cx.is_vulkan() && cx.has(C::Shader);
    match class {
        S::Workgroup => true,
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::Image | S::TaskPayloadWorkgroupEXT => {
            !cx.env.is_opencl()
        }
        S::AtomicCounter => !is_vulkan_shader && !cx.env.is_opencl(),
        S::Generic if cx.env.is_opencl() => cx.env.api_version >= (2, 0),
        S::CrossWorkgroup | S::Generic => !is_vulkan_shader,
        S::Function => !cx.has(C::Shader),
        _ => false,
    }
}
