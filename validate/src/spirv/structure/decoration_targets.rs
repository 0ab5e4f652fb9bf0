//! What each decoration may be applied to.

use Decoration as D;
use StorageClass as S;

use crate::spirv::expect::one_of;
use crate::spirv::prelude::*;

rules! {
    /// A decoration must suit its target.
    ///
    /// `Block` belongs on a struct type, `Location` on a variable or a member, `MatrixStride` only on a member,
    /// `SpecId` on a scalar specialisation constant, and so on. The message says what this one takes.
    DECORATION_TARGET = "decoration-target" {
        section: "SPIR-V 3.2.19",
        example: "OpDecorate %uint_1 SpecId 0",
    }

    /// A decoration that a group applies must suit its target too.
    ///
    /// `spirv-val` holds only a direct decoration to its kind of target and, in Vulkan, to its storage class.
    DECORATION_TARGET_INDIRECT = "decoration-target-indirect" {
        level: Strict,
        section: "SPIR-V 3.2.19",
        example: "
            ; --strict
            OpDecorate %group Flat
            %group = OpDecorationGroup
            OpGroupDecorate %group %sum
            %sum = OpIAdd %uint %uint_1 %uint_1
        ",
    }

    /// In Vulkan, a decoration that ties a variable to the pipeline must suit its storage class.
    ///
    /// Locations and interpolation are for stage inputs and outputs, and bindings for resources.
    DECORATION_STORAGE_CLASS = "decoration-storage-class" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-Flat-04670",
            "VUID-StandaloneSpirv-DescriptorSet-06491",
            "VUID-StandaloneSpirv-Location-06672",
            "VUID-StandaloneSpirv-InputAttachmentIndex-06678",
            "VUID-StandaloneSpirv-PerVertexKHR-06777",
        ],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %count Binding 0
            %count = OpVariable %_ptr_Private_uint Private
        ",
    }

    /// Vulkan does not have the `GLSLShared` and `GLSLPacked` layouts.
    ///
    /// Give each member an `Offset` instead.
    DECORATION_GLSL_LAYOUT = "decoration-glsl-layout" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-GLSLShared-04669"],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %pair GLSLShared
            %pair = OpTypeStruct %uint %uint
        ",
    }

    /// A decoration's parameter must make sense.
    ///
    /// `AllowTransform` in an `FPFastMathMode` needs `AllowContract` and `AllowReassoc`. `ArrayStrideIdEXT` and
    /// `OffsetIdEXT` take a 32-bit integer, and the stride is not zero.
    DECORATION_PARAMETER = "decoration-parameter" {
        section: "SPV_KHR_float_controls2; SPV_EXT_descriptor_heap",
        example: "
            OpCapability FloatControls2
            OpExtension \"SPV_KHR_float_controls2\"
            OpDecorate %sum FPFastMathMode AllowTransform
            %sum = OpFAdd %float %float_1 %float_1
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::Decorate]), check_decorate),
        (On::Ops(&[op::DecorateId]), check_decorate_id),
        (On::Ops(&[op::MemberDecorate, op::MemberDecorateIdEXT]), check_member_decorate),
    ],
    whole_module: &[check_groups],
};

#[rustfmt::skip]
const NOT_FOR_MEMBERS: &[Decoration] = &[
    D::Block, D::BufferBlock, D::GLSLShared, D::GLSLPacked, D::CPacked, D::ArrayStride, D::ArrayStrideIdEXT,
    D::Binding, D::DescriptorSet, D::Index, D::InputAttachmentIndex, D::CounterBuffer, D::SpecId, D::Constant,
    D::LinkageAttributes, D::FuncParamAttr, D::Aliased, D::AliasedPointer, D::RestrictPointer,
    D::Alignment, D::AlignmentId, D::MaxByteOffset, D::MaxByteOffsetId, D::Uniform, D::UniformId, D::NonUniform,
    D::FPFastMathMode, D::FPRoundingMode, D::NoContraction, D::NoSignedWrap, D::NoUnsignedWrap, D::SaturatedConversion,
];

#[rustfmt::skip]
pub const LOCATED: &[StorageClass] = &[
    S::Input, S::Output, S::RayPayloadKHR, S::IncomingRayPayloadKHR, S::HitAttributeKHR, S::CallableDataKHR,
    S::IncomingCallableDataKHR, S::ShaderRecordBufferKHR, S::HitObjectAttributeNV, S::HitObjectAttributeEXT,
    S::TileImageEXT,
];

fn is_member_only(kind: Decoration) -> bool {
    matches!(kind, D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT)
}

fn declares_memory_object(target: InstRef<'_>) -> bool {
    let is_declaration = matches!(target.role(), Role::Variable | Role::Parameter)
        || matches!(target.op(), op::RawAccessChainNV | op::BufferPointerEXT);
    is_declaration && target.ty().is_pointer()
}

fn converts_cooperative_matrix(target: InstRef<'_>) -> bool {
    let is_conversion =
        (op::ConvertFToU..=op::FConvert).contains(&target.op()) || target.op() == op::CooperativeMatrixConvertUseEXT;
    is_conversion && [target.ty(), target.arg_ty(0)].iter().all(|ty| ty.op() == op::TypeCooperativeMatrixKHR)
}

fn holds_descriptor(ty: Type<'_>) -> bool {
    ty.holds(|part| {
        let part = if part.op() == op::TypeSampledImage { part.part(0) } else { part };
        matches!(
            part.op(),
            op::TypeBufferEXT | op::TypeImage | op::TypeSampler | op::TypeTensorARM | op::TypeAccelerationStructureKHR
        )
    })
}

/// Whether an `OpDecorate` suits its target, and what would.
#[rustfmt::skip]
fn suitability(cx: &Context<'_>, inst: InstRef<'_>, target: InstRef<'_>) -> (bool, &'static str) {
    let kind = Decoration(inst.word(1));
    match kind {
        D::BuiltIn if inst.word(2) == BuiltIn::WorkgroupSize.0 && cx.has(Capability::Shader) => {
            (target.role() == Role::Constant, "a constant, when it is WorkgroupSize")
        }
        D::BuiltIn | D::Location | D::Index | D::Invariant | D::Constant | D::Binding | D::DescriptorSet
        | D::InputAttachmentIndex => (target.role() == Role::Variable, "a variable"),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample | D::Patch | D::PerPrimitiveEXT | D::Component
        | D::Stream | D::XfbBuffer | D::XfbStride | D::Restrict | D::Aliased | D::RestrictPointer | D::AliasedPointer
        | D::Volatile | D::Coherent | D::NonWritable | D::NonReadable => {
            (declares_memory_object(target), "a variable or a pointer parameter")
        }
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked =>
            (Type(target).is_struct(), "a struct type"),
        D::ArrayStride => (Type(target).is_array() || Type(target).is_pointer(), "an array or pointer type"),
        D::UTFEncodedKHR =>
            (Type(target).is_array() && Type(target).element().is_int_of(8), "an array type of 8-bit integers"),
        D::SpecId => (
            matches!(target.op(),
                op::SpecConstant | op::SpecConstantTrue | op::SpecConstantFalse | op::SpecConstantDataKHR),
            "a scalar specialisation constant",
        ),
        D::CooperativeMatrixTransposeEXT =>
            (converts_cooperative_matrix(target), "a conversion of a cooperative matrix"),
        _ => (!is_member_only(kind), "a struct member"),
    }
}

#[cold]
fn unsuitable<'m>(cx: &Context<'m>, inst: InstRef<'m>, kind: Decoration, wanted: &str) -> Finding {
    let target = inst.arg(0);
    error(&DECORATION_TARGET, inst, mismatch(cx, target, kind, wanted)).related(target, "defined here")
}

fn mismatch<'m>(cx: &Context<'m>, target: InstRef<'m>, kind: Decoration, wanted: &str) -> String {
    format!("{kind} must decorate {wanted}, not the {} {}", target.op(), cx.name(target))
}

fn check_groups(cx: &Context<'_>) {
    if !cx.has_op(op::GroupDecorate) {
        return;
    }
    let is_by_group = |it: &Decorated| it.applier.op() == op::GroupDecorate && it.inst.op() == op::Decorate;
    for Decorated { target, kind, inst, applier, .. } in cx.decorations.all().filter(is_by_group) {
        let target = cx.def(target);
        if ![inst, applier, target].into_iter().all(|it| cx.is_sound(it)) {
            continue;
        }
        let fault = match suitability(cx, inst, target) {
            (false, wanted) => Some(mismatch(cx, target, kind, wanted)),
            (true, _) => wrong_storage_class(cx, target, kind).map(|(message, _)| message),
        };
        if let Some(message) = fault {
            cx.report(error(&DECORATION_TARGET_INDIRECT, applier, message).related(target, "defined here"));
        }
    }
}

fn check_decorate<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (target, kind) = (inst.arg(0), Decoration(inst.word(1)));
    let is_glsl_layout = matches!(kind, D::GLSLShared | D::GLSLPacked);
    require!(!(is_glsl_layout && cx.is_vulkan()), DECORATION_GLSL_LAYOUT, inst, "Vulkan has no {kind} layout");
    if kind == D::FPFastMathMode {
        use FPFastMathMode as Mode;
        let mode = Mode(inst.word(2));
        require!(
            !mode.has(Mode::AllowTransform) || (mode.has(Mode::AllowContract) && mode.has(Mode::AllowReassoc)),
            DECORATION_PARAMETER,
            inst,
            "AllowTransform also needs AllowContract and AllowReassoc"
        );
    }
    match suitability(cx, inst, target) {
        _ if target.op() == op::DecorationGroup => Ok(()),
        (false, wanted) => Err(unsuitable(cx, inst, kind, wanted)),
        _ => wrong_storage_class(cx, target, kind).map_or(Ok(()), |(message, vuid)| {
            Err(error(&DECORATION_STORAGE_CLASS, inst, message).vuid(vuid).related(target, "defined here"))
        }),
    }
}

/// What Vulkan has against it, with the number of its rule.
fn wrong_storage_class<'m>(cx: &Context<'m>, target: InstRef<'m>, kind: Decoration) -> Option<(String, u32)> {
    let (allowed, vuid): (&[StorageClass], _) = match kind {
        _ if !cx.is_vulkan() => return None,
        D::Location | D::Component => (LOCATED, 6672),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => (&[S::Input, S::Output], 4670),
        D::Index => (&[S::Output], 0),
        D::PerVertexKHR => (&[S::Input], 6777),
        D::InputAttachmentIndex => (&[S::UniformConstant], 6678),
        D::Binding | D::DescriptorSet if target.op() == op::Variable => {
            (&[S::UniformConstant, S::Uniform, S::StorageBuffer, S::TileAttachmentQCOM], 6491)
        }
        _ => return None,
    };
    let class = target.ty().storage_class();
    if class.is_some_and(|class| allowed.contains(&class)) {
        return None;
    }
    let found = class.map_or_else(|| "is not a pointer".to_owned(), |class| format!("is in {class}"));
    Some((format!("{kind} is for the storage class {}, but {} {found}", one_of(allowed), cx.name(target)), vuid))
}

fn check_decorate_id<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (target, kind) = (Type(inst.arg(0)), Decoration(inst.word(1)));
    match kind {
        D::OffsetIdEXT => Err(unsuitable(cx, inst, kind, "a struct member")),
        D::ArrayStrideIdEXT if !target.is_array() || !holds_descriptor(target) => {
            Err(unsuitable(cx, inst, kind, "an array of descriptors"))
        }
        D::ArrayStrideIdEXT => {
            require!(inst.arg(2).constant_bits() != Some(0), DECORATION_PARAMETER, inst, "the stride must not be zero");
            check_size_parameter(cx, inst, kind, inst.arg(2))
        }
        _ => Ok(()),
    }
}

fn check_member_decorate<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (target, kind) = (Type(inst.arg(0)), Decoration(inst.word(2)));
    if kind == D::Offset || !target.is_struct() {
        return Ok(());
    }
    require!(!NOT_FOR_MEMBERS.contains(&kind), DECORATION_TARGET, inst, "{kind} cannot decorate a struct member");
    match (inst.op(), kind) {
        (op::MemberDecorateIdEXT, D::OffsetIdEXT) if holds_descriptor(target) => {
            check_size_parameter(cx, inst, kind, inst.arg(3))
        }
        (op::MemberDecorateIdEXT, D::OffsetIdEXT) => {
            Err(unsuitable(cx, inst, kind, "a member of a struct that holds a descriptor"))
        }
        _ => Ok(()),
    }
}

fn check_size_parameter<'m>(cx: &Context<'m>, inst: InstRef<'m>, kind: Decoration, size: InstRef<'m>) -> Check {
    require!(
        size.ty().is_int_of(32),
        DECORATION_PARAMETER,
        inst,
        "{kind} takes a 32-bit integer, but {} has type {}",
        cx.name(size),
        cx.name(size.ty())
    );
    Ok(())
}
