//! What each kind of SRV, UAV and sampler may declare.

use super::label;
use crate::dxil::prelude::*;

rules! {
    /// An SRV or a UAV is a buffer, a texture or an acceleration structure.
    ///
    /// Constant buffers and samplers have lists of their own.
    RESOURCE_KIND = "dxil-resource-kind" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.InvalidResourceKind"],
        example: "
            ; srv: Sampler
        ",
    }

    /// A UAV is not a cube texture.
    ///
    /// View the cube as a `RWTexture2DArray`.
    UAV_CUBE = "dxil-uav-cube" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.InvalidTextureKindOnUAV"],
        example: "
            ; uav: TextureCube
        ",
    }

    /// The elements of a typed buffer or a texture are integers or floats, and take at most 16 bytes.
    ///
    /// Only 32-bit floats may be `snorm` or `unorm`.
    RESOURCE_ELEMENT = "dxil-resource-element" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.InvalidResourceCompType", "Meta.TextureType"],
        example: "
            ; srv: Texture2D type=SNormF64 symbol=%Wide* undef
            %Wide = type { <4 x double> }
        ",
    }

    /// Only a multisampled texture has a sample count.
    ///
    /// For other kinds it is 0.
    RESOURCE_SAMPLE_COUNT = "dxil-resource-sample-count" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.SampleCountOnlyOn2DMS"],
        example: "
            ; srv: Texture2D samples=4
        ",
    }

    /// A feedback texture records either the lowest mip level or the mip regions that are used.
    ///
    /// Those are types 0 and 1.
    FEEDBACK_TYPE = "dxil-feedback-type" {
        section: "DXIL, Validation Rules",
        references: ["Sm.InvalidSamplerFeedbackType"],
        example: "
            ; profile: ps_6_5
            ; uav: FeedbackTexture2D feedback=2
        ",
    }

    /// A structured buffer's stride is at most 2048 bytes, and a multiple of 4.
    ///
    /// With native 16-bit types it need not be a multiple of 4.
    RESOURCE_STRIDE = "dxil-resource-stride" {
        section: "DXIL, Metadata resource records",
        references: ["Meta.StructBufAlignment", "Meta.StructBufAlignmentOutOfBound"],
        example: "
            ; srv: StructuredBuffer stride=2050
        ",
    }

    /// Only a structured buffer has a counter, and then it is not coherent.
    ///
    /// Append and consume buffers have one, and so does any on which `IncrementCounter` or `DecrementCounter` is
    /// called.
    UAV_COUNTER = "dxil-uav-counter" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.CounterOnlyOnStructBuf", "Meta.CoherenceNotOnAppendConsume"],
        example: "
            ; uav: RawBuffer counter=1 coherent=1
        ",
    }

    /// Only pixel shaders and libraries have rasterizer-ordered views.
    ///
    /// The order is that of the primitives that cover a pixel.
    UAV_RASTERIZER_ORDERED = "dxil-uav-rasterizer-ordered" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.ROVOnlyInPS"],
        example: "
            ; uav: Texture2D ordered=1
        ",
    }

    /// `reordercoherent` needs Shader Model 6.9.
    ///
    /// It comes with the reordering of threads.
    UAV_REORDER_COHERENT = "dxil-uav-reorder-coherent" {
        section: "DXIL, Validation Rules",
        references: ["Instr.ReorderCoherentRequiresSM69"],
        example: "
            ; uav: RawBuffer reorder=1
        ",
    }

    /// A sampler's mode is default, comparison or mono.
    ///
    /// Those are 0, 1 and 2.
    SAMPLER_MODE = "dxil-sampler-mode" {
        section: "DXIL, Metadata resource records",
        references: ["Meta.ValidSamplerMode"],
        example: "
            ; sampler: Invalid
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

const MAX_ELEMENT_BYTES: u64 = 16;
const MAX_STRIDE: u32 = 2048;

fn check(cx: &Context<'_>) {
    for resource in cx.program.resources.all() {
        if matches!(resource.class, ResourceClass::Srv | ResourceClass::Uav) {
            check_kind(cx, resource);
            check_element(cx, resource);
        }
        if resource.class == ResourceClass::Uav {
            check_uav(cx, resource);
        }
        let has_mode = resource.sampler_kind != SamplerKind::Invalid;
        ensure!(cx, has_mode, SAMPLER_MODE, resource.node, "the mode of {} is Invalid", label(resource));
    }
}

fn check_kind(cx: &Context<'_>, resource: &Resource) {
    let &Resource { node, kind, sample_count, feedback_type, .. } = resource;
    let is_view =
        kind.name().is_some() && ![ResourceKind::Invalid, ResourceKind::CBuffer, ResourceKind::Sampler].contains(&kind);
    ensure!(cx, is_view, RESOURCE_KIND, node, "{} cannot be of kind {kind}", label(resource));
    let ignores_samples = !is_view || kind.is_multisampled() || kind >= ResourceKind::RTAccelerationStructure;
    ensure!(
        cx,
        ignores_samples || sample_count == 0,
        RESOURCE_SAMPLE_COUNT,
        node,
        "{} is a {kind}, but has {sample_count} samples",
        label(resource)
    );
    let is_known = !kind.is_feedback() || feedback_type.name().is_some();
    ensure!(
        cx,
        is_known,
        FEEDBACK_TYPE,
        node,
        "the feedback type of {} must be 0 or 1, not {feedback_type}",
        label(resource)
    );
}

fn check_element(cx: &Context<'_>, resource: &Resource) {
    use ComponentType as Component;
    let &Resource { node, kind, component_type: ty, stride, .. } = resource;
    let has_format =
        (Component::I16..=Component::F64).contains(&ty) || matches!(ty, Component::SNormF32 | Component::UNormF32);
    ensure!(
        cx,
        has_format || kind.is_raw_or_structured() || kind.is_feedback(),
        RESOURCE_ELEMENT["Sm.InvalidResourceCompType"],
        node,
        "{} is a {kind}, which cannot have the component type {ty}",
        label(resource)
    );
    if kind.is_typed() {
        let message = match resource.element_type(cx.module) {
            Some(element) if cx.sizes.size(element) <= MAX_ELEMENT_BYTES => return,
            Some(element) => {
                format!("{} has elements of {element}, which is over {MAX_ELEMENT_BYTES} bytes", label(resource))
            }
            None => format!("the type of {} must be a struct that starts with its element", label(resource)),
        };
        cx.report(error(&RESOURCE_ELEMENT, node, message).cite("Meta.TextureType"));
    } else if kind == ResourceKind::StructuredBuffer {
        for (fits, reference, limit) in [
            (stride % 4 == 0 || !cx.program.uses_min_precision(), "Meta.StructBufAlignment", "a multiple of 4"),
            (stride <= MAX_STRIDE, "Meta.StructBufAlignmentOutOfBound", "at most 2048"),
        ] {
            ensure!(
                cx,
                fits,
                RESOURCE_STRIDE[reference],
                node,
                "the stride of {} must be {limit}, not {stride}",
                label(resource)
            );
        }
    }
}

fn check_uav(cx: &Context<'_>, uav: &Resource) {
    let &Resource { node, kind, .. } = uav;
    ensure!(cx, !kind.is_cube(), UAV_CUBE, node, "the UAV {} cannot be a {kind}", label(uav));
    if uav.has_counter {
        let is_structured = kind == ResourceKind::StructuredBuffer;
        ensure!(
            cx,
            is_structured,
            UAV_COUNTER["Sm.CounterOnlyOnStructBuf"],
            node,
            "{} is a {kind}, which cannot have a counter",
            label(uav)
        );
        let is_coherent = uav.is_globally_coherent || uav.is_reorder_coherent;
        ensure!(
            cx,
            !is_coherent,
            UAV_COUNTER["Meta.CoherenceNotOnAppendConsume"],
            node,
            "{} has a counter, so it cannot be coherent",
            label(uav)
        );
    }
    let has_pixels = matches!(cx.program.kind, ShaderKind::Pixel | ShaderKind::Library);
    for (is_set, is_available, rule, what) in [
        (uav.is_rasterizer_ordered, has_pixels, &UAV_RASTERIZER_ORDERED, "rasterizer-ordered"),
        (uav.is_reorder_coherent, cx.shader_model_at_least(9), &UAV_REORDER_COHERENT, "reordercoherent"),
    ] {
        if is_set && !is_available {
            cx.report(error(rule, node, format!("{} cannot be {what} in {}", label(uav), cx.program.profile())));
        }
    }
}
