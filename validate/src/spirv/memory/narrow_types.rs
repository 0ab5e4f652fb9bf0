//! Numbers that a shader may store and convert, but not compute with.

use super::number_types::{STORAGE_8, STORAGE_16, may_declare_half};
use super::without_array;
use crate::spirv::prelude::*;

rules! {
    /// A variable that holds narrow numbers needs the storage capability for its class.
    ///
    /// Without `Int8`, `Int16` or `Float16`, a shader can have those types only in buffers, push constants, interfaces
    /// and workgroup blocks, each under its own capability. Floats of 4 and 6 bits are only in `Function` and `Private`.
    NARROW_STORAGE = "narrow-storage" {
        section: "SPV_KHR_16bit_storage; SPV_KHR_8bit_storage",
        example: "
            OpCapability StorageBuffer16BitAccess
            %f16 = OpTypeFloat 16
            %value = OpVariable %_ptr_Private_f16 Private
        ",
    }

    /// With only a storage capability, 8-bit and 16-bit values can only be loaded, stored and converted.
    ///
    /// They are loaded as scalars, vectors or matrices, and there are no constants of them. Convert to 32 bits first,
    /// or declare `Int8`, `Int16` or `Float16`.
    NARROW_USE = "narrow-use" {
        section: "SPIR-V 2.16.2",
        example: "
            OpCapability StorageBuffer16BitAccess
            %f16 = OpTypeFloat 16
            %one = OpConstant %f16 1
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_uses] };

/// The narrow types that the module may store but not compute with. One that it may not even declare has had its report.
fn limited(cx: &Context<'_>) -> Holds {
    let lacks = |capability| cx.has(Capability::Shader) && !cx.has(capability);
    Holds::INT8.when(lacks(Capability::Int8) && cx.has_any(STORAGE_8))
        | Holds::INT16.when(lacks(Capability::Int16) && cx.has_any(STORAGE_16))
        | Holds::FLOAT16.when(lacks(Capability::Float16) && may_declare_half(cx))
}

/// The capability that lets a storage class hold numbers of 8 or 16 bits.
pub fn storage_capability(class: StorageClass, bits: u32) -> Option<Capability> {
    use Capability as C;
    let (for_8, for_16) = match class {
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
            (Some(C::StorageBuffer8BitAccess), C::StorageBuffer16BitAccess)
        }
        StorageClass::Uniform => (Some(C::UniformAndStorageBuffer8BitAccess), C::UniformAndStorageBuffer16BitAccess),
        StorageClass::PushConstant => (Some(C::StoragePushConstant8), C::StoragePushConstant16),
        StorageClass::Workgroup => {
            (Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR), C::WorkgroupMemoryExplicitLayout16BitAccessKHR)
        }
        StorageClass::Input | StorageClass::Output => (None, C::StorageInputOutput16),
        _ => return None,
    };
    if bits == 8 { for_8 } else { Some(for_16) }
}

/// Follows a pointer type to the memory at its end.
fn behind_pointers(mut class: StorageClass, mut data: Type<'_>) -> (StorageClass, Type<'_>) {
    while data.op() == op::TypePointer && data.pointee().0.handle() < data.0.handle() {
        (class, data) = (StorageClass(data.0.word(0)), data.pointee());
    }
    (class, data)
}

pub fn check_variable<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass, held: Type<'m>) -> Check {
    let narrow = Holds::INT8 | Holds::INT16 | Holds::FLOAT16 | Holds::SUB_BYTE_FLOAT;
    if !cx.reaches(held, narrow) || !cx.has(Capability::Shader) {
        return Ok(());
    }
    let limited = limited(cx);
    let (class, data) = behind_pointers(class, held);
    let is_own = matches!(class, StorageClass::Function | StorageClass::Private);
    let is_allowed = is_own || !cx.reaches(held, Holds::SUB_BYTE_FLOAT);
    require!(is_allowed, NARROW_STORAGE, inst, "{class} memory cannot hold floats of 4 or 6 bits");

    let is_buffer_block =
        class == StorageClass::Uniform && cx.decorations.has(without_array(data).id(), Decoration::BufferBlock);
    let kinds = [
        (Holds::INT8, 8, Capability::Int8),
        (Holds::INT16, 16, Capability::Int16),
        (Holds::FLOAT16, 16, Capability::Float16),
    ];
    for (_, bits, full) in kinds.into_iter().filter(|&(kind, ..)| limited.any(kind) && cx.reaches(held, kind)) {
        let storage = storage_capability(if is_buffer_block { StorageClass::StorageBuffer } else { class }, bits);
        let needed = storage.unwrap_or(full);
        require!(
            cx.has(needed),
            NARROW_STORAGE,
            inst,
            "{bits}-bit numbers in {class} memory need the capability {needed}"
        );
    }
    Ok(())
}

#[cold]
fn report<'m>(cx: &Context<'m>, inst: InstRef<'m>, ty: Type<'m>, action: &str) {
    let kinds =
        [(Holds::INT8, Capability::Int8), (Holds::INT16, Capability::Int16), (Holds::FLOAT16, Capability::Float16)];
    let lacking = kinds.into_iter().find(|&(kind, capability)| cx.reaches(ty, kind) && !cx.has(capability));
    if let Some((_, capability)) = lacking.filter(|_| cx.is_sound(inst)) {
        let message = format!("{} cannot {action} a {} without the capability {capability}", inst.op(), cx.name(ty));
        cx.report(error(&NARROW_USE, inst, message));
    }
}

/// The limited type that an instruction makes out of nothing or of other types. Using a limited value is reported apart.
fn made_type<'m>(cx: &Context<'m>, inst: InstRef<'m>, limited: Holds) -> Option<Type<'m>> {
    let is_made = match inst.op() {
        op::Undef | op::PoisonKHR => !inst.ty().is_pointer(),
        op::ConvertFToU | op::ConvertFToS | op::ConvertSToF | op::ConvertUToF | op::Bitcast => true,
        op::CompositeConstruct | op::CompositeConstructReplicateEXT => true,
        _ => false,
    };
    let is_limited = |ty: &Type| cx.reaches(*ty, limited);
    let uses_limited = || inst.ids_from(0).map(|id| cx.def(id).ty()).any(|ty| !ty.is_pointer() && is_limited(&ty));
    let cast_from = (inst.op() == op::Bitcast).then(|| inst.arg_ty(0));
    (is_made && !uses_limited()).then(|| [inst.ty()].into_iter().chain(cast_from).find(is_limited))?
}

fn check_uses(cx: &Context<'_>) {
    let limited = limited(cx);
    if limited == Holds::NOTHING || !cx.contents().anywhere.any(limited) {
        return;
    }
    let is_limited = |ty: Type| !ty.is_pointer() && cx.reaches(ty, limited);
    for inst in cx.module.insts() {
        let ty = inst.ty();
        if inst.role() == Role::Constant && is_limited(ty) {
            report(cx, inst, ty, "make");
        } else if let Some(ty) = made_type(cx, inst, limited) {
            report(cx, inst, ty, "make");
        } else if inst.op() == op::Load && is_limited(ty) && !ty.component().is_number() && !ty.is_matrix() {
            report(cx, inst, ty, "load");
        } else if matches!(inst.op(), op::CopyMemory | op::CopyMemorySized) {
            let (_, copied) = behind_pointers(StorageClass::Function, inst.arg_ty(0));
            if is_limited(copied) {
                report(cx, inst, copied, "copy");
            }
        }
    }
    const MOVERS: &[Op] =
        &[op::Store, op::CopyObject, op::FConvert, op::SConvert, op::UConvert, op::Decorate, op::DecorateId];
    for uses in cx.uses().chunk_by(|a, b| a.user == b.user) {
        let user = cx.module.inst(uses[0].user);
        // A constant has had its own report.
        let mut values = uses.iter().map(|used| cx.module.inst(used.def)).filter(|def| def.role() != Role::Constant);
        if let Some(value) = values.find(|value| is_limited(value.ty())).filter(|_| !MOVERS.contains(&user.op())) {
            report(cx, user, value.ty(), "use");
        }
    }
}
