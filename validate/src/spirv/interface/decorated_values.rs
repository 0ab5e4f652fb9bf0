//! Decorations that only suit some types, storage classes or instructions.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::{Variable, describe_target, without_array};
use crate::spirv::operations::scopes::{check_execution_scope, check_scope_in_stages};
use crate::spirv::prelude::*;
use crate::spirv::structure::decoration_targets::LOCATED;

rules! {
    /// A decoration must suit the kind of value that it is on.
    ///
    /// `Uniform` and `UniformId` are for values, and `RelaxedPrecision` is for anything but a whole type.
    /// `NoSignedWrap` and `NoUnsignedWrap` are for integer addition, subtraction, multiplication, negation and left
    /// shifts, and for extended instructions. `Component` is for `Input` and `Output` variables and for members.
    DECORATION_UNSUITED = "decoration-unsuited" {
        section: "SPIR-V 3.2.19",
        example: "
            OpDecorate %half_of NoSignedWrap
            %half_of = OpSDiv %int %int_4 %int_2
        ",
    }

    /// In Vulkan, what has a `Component` fits in the rest of its location.
    ///
    /// It is a numeric scalar or vector, or an array of those. A location has components 0 to 3. A 64-bit number takes
    /// two of them, and starts at 0 or 2.
    COMPONENT_FIT = "component-fit" {
        section: "Vulkan, Location and Component Assignment",
        references: [
            "VUID-StandaloneSpirv-Component-04920",
            "VUID-StandaloneSpirv-Component-04921",
            "VUID-StandaloneSpirv-Component-04922",
            "VUID-StandaloneSpirv-Component-04923",
            "VUID-StandaloneSpirv-Component-07703",
            "VUID-StandaloneSpirv-Component-10583",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %normal Location 0
            OpDecorate %normal Component 2
            %normal = OpVariable %_ptr_Input_v3float Input
        ",
    }

    /// `NonWritable` and `NonReadable` are for memory that the shader could otherwise write or read.
    ///
    /// That is a storage image, a tensor, a tile attachment, or a uniform or storage block. From SPIR-V 1.4 on,
    /// `Private` and `Function` variables may be `NonWritable` too.
    ACCESS_DECORATION_TARGET = "access-decoration-target" {
        section: "SPIR-V 3.2.19",
        example: "
            OpDecorate %shared NonWritable
            %shared = OpVariable %_ptr_Workgroup_uint Workgroup
        ",
    }

    /// `FPRoundingMode` is for conversions.
    ///
    /// In a kernel that is any conversion to or from floating point and, with `RoundedDivideSqrtINTEL`, division and
    /// square root. In a shader it is only an `OpFConvert` whose 16-bit result is stored to a buffer or a stage
    /// variable, and Vulkan has only the modes `RTE` and `RTZ`.
    ROUNDING_MODE_TARGET = "rounding-mode-target" {
        section: "SPIR-V 2.16.2, 2.16.3",
        references: ["VUID-StandaloneSpirv-FPRoundingMode-04675"],
        example: "
            ; stage: Kernel
            OpDecorate %sum FPRoundingMode RTZ
            %sum = OpFAdd %float %float_1 %float_2
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_decorations] };

/// The commonest of the decorations about which nothing is said here.
fn is_judged_elsewhere(kind: Decoration) -> bool {
    use Decoration as D;
    matches!(kind, D::Offset | D::ArrayStride | D::Binding | D::DescriptorSet | D::BuiltIn)
}

fn check_decorations(cx: &Context<'_>) {
    let block_pointers = LazyCell::new(|| block_pointers(cx));
    for decorated in cx.decorations.all().filter(|decorated| !is_judged_elsewhere(decorated.kind)) {
        let target = cx.def(decorated.target);
        if target.op() == op::DecorationGroup || !cx.is_sound(target) || !cx.is_sound(decorated.inst) {
            continue;
        }
        cx.check(match decorated.kind {
            Decoration::Component => check_component(cx, decorated, target),
            Decoration::FPRoundingMode => check_rounding_mode(cx, decorated, target),
            // The rules for `OpMemberDecorate` itself see to the plain cases.
            Decoration::Uniform | Decoration::UniformId | Decoration::NoSignedWrap | Decoration::NoUnsignedWrap
                if decorated.member.is_some() && decorated.applier != decorated.inst =>
            {
                check_kind_of_value(cx, decorated, target)
            }
            _ if decorated.member.is_some() => continue,
            Decoration::UniformId => check_kind_of_value(cx, decorated, target)
                .and_then(|()| check_execution_scope(cx, decorated.inst, 2))
                .and_then(|()| check_scope_in_stages(cx, target, decorated.inst.arg(2))),
            Decoration::NonWritable | Decoration::NonReadable => {
                check_access(cx, decorated, target, |ty| block_pointers.contains(&ty.id()))
            }
            _ => check_kind_of_value(cx, decorated, target),
        });
    }
}

fn check_kind_of_value<'m>(cx: &Context<'m>, decorated: Decorated<'m>, target: InstRef<'m>) -> Check {
    const MAY_WRAP: &[Op] =
        &[op::IAdd, op::ISub, op::IMul, op::SNegate, op::ShiftLeftLogical, op::ExtInst, op::ExtInstWithForwardRefsKHR];
    // The rules for `OpDecorate` itself see to the plain cases of the last three.
    let is_from_group = decorated.applier != decorated.inst;
    let (suits, wanted) = match decorated.kind {
        Decoration::Uniform | Decoration::UniformId => (target.ty().exists() && !target.ty().is_void(), "values"),
        Decoration::NoSignedWrap | Decoration::NoUnsignedWrap => {
            (MAY_WRAP.contains(&target.op()), "arithmetic that can wrap")
        }
        Decoration::RelaxedPrecision => (target.role() != Role::Type, "values and members"),
        Decoration::Block | Decoration::BufferBlock if is_from_group => (target.op() == op::TypeStruct, "structs"),
        Decoration::Location if is_from_group || target.role() == Role::Variable => {
            (target.op() == op::Variable, "typed variables and members")
        }
        _ => return Ok(()),
    };
    if suits { Ok(()) } else { Err(unsuited(cx, decorated, wanted)) }
}

#[cold]
fn unsuited(cx: &Context<'_>, decorated: Decorated<'_>, wanted: &str) -> Finding {
    let target = cx.def(decorated.target);
    let message = format!("{} is for {wanted}, which excludes the {} {}", decorated.kind, target.op(), cx.name(target));
    error(&DECORATION_UNSUITED, decorated.applier, message).related(target, "the target")
}

fn check_component<'m>(cx: &Context<'m>, decorated: Decorated<'m>, target: InstRef<'m>) -> Check {
    let is_stage_io = matches!(StorageClass(target.word(0)), StorageClass::Input | StorageClass::Output);
    let is_refused_as_target = target.role() != Role::Variable
        || (cx.is_vulkan() && target.ty().storage_class().is_none_or(|class| !LOCATED.contains(&class)));
    let mut ty = match (decorated.member, target.op()) {
        (Some(index), _) => Type(target).part(index as usize),
        (None, op::Variable) if is_stage_io => target.ty().pointee(),
        (None, op::FunctionParameter) if target.ty().is_pointer() => target.ty().pointee(),
        (None, op::FunctionParameter) => target.ty(),
        _ if is_refused_as_target && decorated.applier == decorated.inst => return Ok(()),
        _ => return Err(unsuited(cx, decorated, "Input and Output variables")),
    };
    if !cx.is_vulkan() || !ty.exists() {
        return Ok(());
    }
    while ty.op() == op::TypeArray {
        ty = ty.element();
    }
    let (place, first, name) = (decorated.applier, u64::from(decorated.value()), || describe_target(cx, decorated));
    require!(
        ty.component().is_number(),
        COMPONENT_FIT[10583],
        place,
        "{} holds a {}, not a numeric scalar or vector",
        name(),
        cx.name(ty)
    );
    require!(first <= 3, COMPONENT_FIT[4920], place, "a location has components 0 to 3, and no component {first}");
    let count = ty.count().unwrap_or(0);
    let (taken, vuid) = match ty.width() {
        16 | 32 => (count, 4921),
        64 => {
            require!(
                count <= 2,
                COMPONENT_FIT[7703],
                place,
                "{} takes more than one location, so it cannot have a Component",
                name()
            );
            require!(
                first % 2 == 0,
                COMPONENT_FIT[4923],
                place,
                "{} has 64 bits, so it starts at component 0 or 2, not {first}",
                name()
            );
            (count * 2, 4922)
        }
        _ => return Ok(()),
    };
    require!(
        taken <= 4 - first,
        COMPONENT_FIT[vuid],
        place,
        "{} takes {taken} components, and from {first} on there are {}",
        name(),
        4 - first
    );
    Ok(())
}

/// The pointer types of the module's uniform and storage blocks.
fn block_pointers(cx: &Context<'_>) -> FxHashSet<Id> {
    let is_block = |variable: &Variable| {
        let has = |kind| cx.decorations.has(without_array(variable.data).id(), kind);
        match variable.class {
            StorageClass::Uniform => has(Decoration::Block) || has(Decoration::BufferBlock),
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => has(Decoration::Block),
            _ => false,
        }
    };
    Variable::all(cx).filter(is_block).map(|variable| variable.inst.type_id()).collect()
}

fn check_access<'m>(
    cx: &Context<'m>,
    decorated: Decorated<'m>,
    target: InstRef<'m>,
    points_to_block: impl Fn(Type<'m>) -> bool,
) -> Check {
    const STORAGE_IMAGE: u32 = 2;
    let (pointer, is_non_writable) = (target.ty(), decorated.kind == Decoration::NonWritable);
    let (is_variable, data) = (target.role() == Role::Variable, without_array(pointer.pointee()));
    let suits = match (target.op(), pointer.storage_class()) {
        (op::RawAccessChainNV, _) => true,
        (op::BufferPointerEXT, class) => !(is_non_writable && class == Some(StorageClass::Uniform)),
        (other, _) if !is_variable && other != op::FunctionParameter => decorated.applier == decorated.inst,
        (_, Some(StorageClass::Function | StorageClass::Private)) => {
            is_variable && is_non_writable && cx.version >= Version::V1_4
        }
        (_, Some(StorageClass::TileAttachmentQCOM)) => is_variable,
        (_, Some(StorageClass::UniformConstant)) => {
            data.op() == op::TypeTensorARM || (data.op() == op::TypeImage && data.0.word(5) == STORAGE_IMAGE)
        }
        _ => points_to_block(pointer),
    };
    if suits {
        return Ok(());
    }
    let message = format!("{} is a {}, which cannot be {}", cx.name(target), cx.name(pointer), decorated.kind);
    Err(error(&ACCESS_DECORATION_TARGET, decorated.applier, message).related(target, "the target"))
}

fn check_rounding_mode<'m>(cx: &Context<'m>, decorated: Decorated<'m>, target: InstRef<'m>) -> Check {
    const CONVERSIONS: &[Op] = &[op::FConvert, op::ConvertFToU, op::ConvertFToS, op::ConvertSToF, op::ConvertUToF];
    let reject = |message: String| {
        Err(error(&ROUNDING_MODE_TARGET, decorated.applier, message).vuid(0).related(target, "the target"))
    };
    if cx.has(Capability::Shader) {
        if target.op() != op::FConvert {
            return reject(format!("in a shader only OpFConvert has a rounding mode, not {}", target.op()));
        }
        let mode = FPRoundingMode(decorated.value());
        let is_available = !cx.is_vulkan() || matches!(mode, FPRoundingMode::RTE | FPRoundingMode::RTZ);
        require!(is_available, ROUNDING_MODE_TARGET, decorated.inst, "Vulkan rounds by RTE or RTZ, not {mode}");
        let mut users = cx.uses_of(target).map(|used| (cx.module.inst(used.user), used.index));
        if let Some((user, _)) = users.find(|&(user, index)| !may_take_rounded(user, index)) {
            let message = format!(
                "{} has a rounding mode, so it can only be stored as a 16-bit float to a buffer or a stage variable",
                cx.name(target)
            );
            return reject(message).map_err(|finding| finding.related(user, "used otherwise here"));
        }
    }
    if !cx.has(Capability::Kernel) || CONVERSIONS.contains(&target.op()) {
        return Ok(());
    }
    let is_root =
        ext_inst_of(target).is_some_and(|(set, row)| set == ExtSet::OpenCl && row.number == ext::OpenCl::sqrt);
    match is_root || target.op() == op::FDiv {
        true if cx.has(Capability::RoundedDivideSqrtINTEL) => Ok(()),
        true => reject(
            "a rounding mode on a division or a square root needs the RoundedDivideSqrtINTEL capability".to_owned(),
        ),
        false => reject(format!("only floating-point conversions have a rounding mode, not {}", target.op())),
    }
}

fn may_take_rounded(user: InstRef<'_>, index: u16) -> bool {
    const CLASSES: &[StorageClass] = &[
        StorageClass::StorageBuffer,
        StorageClass::PhysicalStorageBuffer,
        StorageClass::Uniform,
        StorageClass::PushConstant,
        StorageClass::Input,
        StorageClass::Output,
    ];
    match user.op() {
        op::Store => {
            let pointer = user.arg_ty(0);
            let data = if pointer.op() == op::TypePointer { pointer.pointee() } else { user.arg_ty(1) };
            index == 1
                && data.component().is_float_of(16)
                && pointer.storage_class().is_some_and(|class| CLASSES.contains(&class))
        }
        op::FConvert => true,
        op::ExtInst | op::ExtInstWithForwardRefsKHR => is_non_semantic(user.arg(0)),
        _ => matches!(user.role(), Role::Debug | Role::Annotation),
    }
}
