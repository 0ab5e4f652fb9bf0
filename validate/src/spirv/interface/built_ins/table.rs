//! What Vulkan asks of each built-in. The numbers are those of its VUIDs, and 0 where there is none.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spvdx_model::spirv::{BuiltIn as B, Capability as C, ExecutionMode as M, ExecutionModel as S, StorageClass};

use super::super::WORKGROUP_STAGES as WORKGROUP;
use super::shape::Shape::{self, *};
use Demand::*;

pub struct Row {
    pub built_in: B,
    /// Empty for every stage.
    pub stages: &'static [S],
    /// Empty for every class.
    pub classes: &'static [StorageClass],
    pub shape: Shape,
    pub stage_vuid: u32,
    pub class_vuid: u32,
    pub type_vuid: u32,
    pub demands: &'static [Demand],
}

/// What only some built-ins need.
pub enum Demand {
    /// It is no input of these stages.
    NotInput(&'static [S], u32),
    NotOutput(&'static [S], u32),
    /// These stages need one of these capabilities.
    Capabilities(&'static [S], &'static [C], u32),
    /// The entry point has this mode.
    Mode(M, u32),
    /// It is decorated with `Patch`.
    Patch,
    /// It is no member of a struct.
    Whole,
    Constant(u32),
    /// Stages that see several vertices may have an array of it. Its type is checked where it is used.
    PerVertex,
    /// A `MeshEXT` shader has one for each primitive. Its type is checked where it is used.
    PerPrimitive {
        shape: u32,
        length: u32,
        block_length: u32,
        decoration: u32,
    },
    /// In other stages too, the variable may be an array of it.
    MayBeArray,
    /// It is an array with an element for each of a mesh's primitives.
    Indices(u32),
    /// A mesh shader has only one.
    Single(u32),
}

const ANY: &[S] = &[];
const VERTEX: &[S] = &[S::Vertex];
const FRAGMENT: &[S] = &[S::Fragment];
const MESH: &[S] = &[S::MeshEXT];
const CONTROL: &[S] = &[S::TessellationControl];
const EVALUATION: &[S] = &[S::TessellationEvaluation];
const TESSELLATION: &[S] = &[S::TessellationControl, S::TessellationEvaluation];
const TILE: &[S] = &[S::Fragment, S::GLCompute];
/// The stages that have no earlier stage's vertices to read.
const FIRST: &[S] = &[S::Vertex, S::MeshEXT, S::MeshNV];
const DRAW: &[S] = &[S::Vertex, S::TaskEXT, S::MeshEXT, S::TaskNV, S::MeshNV];
const HIT: &[S] = &[S::AnyHitKHR, S::ClosestHitKHR];
const OBJECT: &[S] = &[S::IntersectionKHR, S::AnyHitKHR, S::ClosestHitKHR];
const RAY: &[S] = &[S::IntersectionKHR, S::AnyHitKHR, S::ClosestHitKHR, S::MissKHR];
const LAUNCH: &[S] =
    &[S::RayGenerationKHR, S::IntersectionKHR, S::AnyHitKHR, S::ClosestHitKHR, S::MissKHR, S::CallableKHR];
const VERTICES: &[S] =
    &[S::Vertex, S::TessellationControl, S::TessellationEvaluation, S::Geometry, S::MeshEXT, S::MeshNV];
const DISTANCES: &[S] =
    &[S::Vertex, S::TessellationControl, S::TessellationEvaluation, S::Geometry, S::MeshEXT, S::MeshNV, S::Fragment];
const LAYER_WRITERS: &[S] = &[S::Vertex, S::TessellationEvaluation, S::Geometry, S::MeshEXT, S::MeshNV];
const LAYERS: &[S] = &[S::Vertex, S::TessellationEvaluation, S::Geometry, S::MeshEXT, S::MeshNV, S::Fragment];
const BEFORE_GEOMETRY: &[S] = &[S::Vertex, S::TessellationEvaluation];
const RATE_WRITERS: &[S] = &[S::Vertex, S::Geometry, S::MeshEXT, S::MeshNV];
#[rustfmt::skip]
const PRIMITIVE_READERS: &[S] = &[
    S::TessellationControl, S::TessellationEvaluation, S::Fragment, S::IntersectionKHR, S::AnyHitKHR, S::ClosestHitKHR,
];
#[rustfmt::skip]
const PRIMITIVES: &[S] = &[
    S::TessellationControl, S::TessellationEvaluation, S::Geometry, S::MeshEXT, S::MeshNV, S::Fragment,
    S::IntersectionKHR, S::AnyHitKHR, S::ClosestHitKHR,
];
#[rustfmt::skip]
const NOT_COMPUTE: &[S] = &[
    S::Vertex, S::TessellationControl, S::TessellationEvaluation, S::Geometry, S::Fragment, S::TaskEXT, S::MeshEXT,
    S::TaskNV, S::MeshNV, S::RayGenerationKHR, S::IntersectionKHR, S::AnyHitKHR, S::ClosestHitKHR, S::MissKHR,
    S::CallableKHR,
];

const IN: &[StorageClass] = &[StorageClass::Input];
const OUT: &[StorageClass] = &[StorageClass::Output];
const BOTH: &[StorageClass] = &[StorageClass::Input, StorageClass::Output];

const fn row(
    built_in: B,
    stages: &'static [S],
    classes: &'static [StorageClass],
    shape: Shape,
    [stage_vuid, class_vuid, type_vuid]: [u32; 3],
    demands: &'static [Demand],
) -> Row {
    Row { built_in, stages, classes, shape, stage_vuid, class_vuid, type_vuid, demands }
}

#[rustfmt::skip]
static ROWS: &[Row] = &[
    row(B::Position, VERTICES, BOTH, Floats(4), [4318, 4320, 4321], &[PerVertex, NotInput(FIRST, 4319)]),
    row(B::PointSize, VERTICES, BOTH, Float, [4314, 4316, 4317], &[PerVertex, NotInput(VERTEX, 4315)]),
    row(B::ClipDistance, DISTANCES, BOTH, Array(&Float, None), [4187, 4190, 4191], &[
        PerVertex, NotInput(FIRST, 4188), NotOutput(FRAGMENT, 4189),
    ]),
    row(B::CullDistance, DISTANCES, BOTH, Array(&Float, None), [4196, 4199, 4200], &[
        PerVertex, NotInput(FIRST, 4197), NotOutput(FRAGMENT, 4198),
    ]),
    row(B::VertexIndex, VERTEX, IN, Int, [4398, 4399, 4400], &[]),
    row(B::InstanceIndex, VERTEX, IN, Int, [4263, 4264, 4265], &[]),
    row(B::BaseVertex, VERTEX, IN, Int, [4184, 4185, 4186], &[]),
    row(B::BaseInstance, VERTEX, IN, Int, [4181, 4182, 4183], &[]),
    row(B::DrawIndex, DRAW, IN, Int, [4207, 4208, 4209], &[]),
    row(B::ViewIndex, NOT_COMPUTE, IN, Int, [4401, 4402, 4403], &[]),
    row(B::DeviceIndex, ANY, IN, Int, [0, 4205, 4206], &[]),

    row(B::InvocationId, &[S::TessellationControl, S::Geometry], IN, Int, [4257, 4258, 4259], &[]),
    row(B::PatchVertices, TESSELLATION, IN, Int, [4308, 4309, 4310], &[]),
    row(B::TessCoord, EVALUATION, IN, Floats(3), [4387, 4388, 4389], &[]),
    row(B::TessLevelOuter, TESSELLATION, BOTH, Array(&Float, Some(4)), [4390, 0, 4393], &[
        Patch, NotInput(CONTROL, 4391), NotOutput(EVALUATION, 4392),
    ]),
    row(B::TessLevelInner, TESSELLATION, BOTH, Array(&Float, Some(2)), [4394, 0, 4397], &[
        Patch, NotInput(CONTROL, 4395), NotOutput(EVALUATION, 4396),
    ]),

    row(B::PrimitiveId, PRIMITIVES, BOTH, Int, [4330, 0, 4337], &[
        MayBeArray, NotOutput(PRIMITIVE_READERS, 4334),
        Capabilities(FRAGMENT, &[C::Geometry, C::Tessellation, C::MeshShadingEXT, C::MeshShadingNV], 4333),
        PerPrimitive { shape: 10595, length: 10596, block_length: 10597, decoration: 7040 },
    ]),
    row(B::Layer, LAYERS, BOTH, Int, [4272, 0, 4276], &[
        MayBeArray, NotInput(LAYER_WRITERS, 4274), NotOutput(FRAGMENT, 4275),
        Capabilities(BEFORE_GEOMETRY, &[C::ShaderLayer, C::ShaderViewportIndexLayerEXT], 4273),
        PerPrimitive { shape: 10592, length: 10593, block_length: 10594, decoration: 7039 },
    ]),
    row(B::ViewportIndex, LAYERS, BOTH, Int, [4404, 0, 4408], &[
        MayBeArray, NotInput(LAYER_WRITERS, 4406), NotOutput(FRAGMENT, 4407),
        Capabilities(BEFORE_GEOMETRY, &[C::ShaderViewportIndex, C::ShaderViewportIndexLayerEXT], 4405),
        PerPrimitive { shape: 10601, length: 10602, block_length: 10603, decoration: 7060 },
    ]),
    row(B::PrimitiveShadingRateKHR, RATE_WRITERS, OUT, Int, [4484, 4485, 4486], &[
        PerPrimitive { shape: 10598, length: 10599, block_length: 10600, decoration: 7059 },
    ]),
    row(B::CullPrimitiveEXT, MESH, OUT, Bool, [7034, 7035, 7036], &[
        Single(10591), PerPrimitive { shape: 7036, length: 10589, block_length: 10590, decoration: 7038 },
    ]),
    row(B::PrimitivePointIndicesEXT, MESH, OUT, Array(&Int, None), [7041, 7043, 7044], &[
        Mode(M::OutputPoints, 7042), Indices(7046),
    ]),
    row(B::PrimitiveLineIndicesEXT, MESH, OUT, Array(&Ints(2), None), [7047, 7049, 7050], &[
        Mode(M::OutputLinesEXT, 7048), Indices(7052),
    ]),
    row(B::PrimitiveTriangleIndicesEXT, MESH, OUT, Array(&Ints(3), None), [7053, 7055, 7056], &[
        Mode(M::OutputTrianglesEXT, 7054), Indices(7058),
    ]),

    row(B::FragCoord, FRAGMENT, IN, Floats(4), [4210, 4211, 4212], &[]),
    row(B::FragDepth, FRAGMENT, OUT, Float, [4213, 4214, 4215], &[Mode(M::DepthReplacing, 4216)]),
    row(B::FragStencilRefEXT, FRAGMENT, OUT, AnyInt, [4223, 4224, 4225], &[]),
    row(B::FragInvocationCountEXT, FRAGMENT, IN, Int, [4217, 4218, 4219], &[]),
    row(B::FragSizeEXT, FRAGMENT, IN, Ints(2), [4220, 4221, 4222], &[]),
    row(B::FrontFacing, FRAGMENT, IN, Bool, [4229, 4230, 4231], &[]),
    row(B::FullyCoveredEXT, FRAGMENT, IN, Bool, [4232, 4233, 4234], &[]),
    row(B::HelperInvocation, FRAGMENT, IN, Bool, [4239, 4240, 4241], &[]),
    row(B::PointCoord, FRAGMENT, IN, Floats(2), [4311, 4312, 4313], &[]),
    row(B::SampleId, FRAGMENT, IN, Int, [4354, 4355, 4356], &[]),
    row(B::SampleMask, FRAGMENT, BOTH, Array(&Int, None), [4357, 4358, 4359], &[]),
    row(B::SamplePosition, FRAGMENT, IN, Floats(2), [4360, 4361, 4362], &[]),
    row(B::ShadingRateKHR, FRAGMENT, IN, Int, [4490, 4491, 4492], &[]),
    row(B::BaryCoordKHR, FRAGMENT, IN, Floats(3), [4154, 4155, 4156], &[]),
    row(B::BaryCoordNoPerspKHR, FRAGMENT, IN, Floats(3), [4160, 4161, 4162], &[]),

    row(B::GlobalInvocationId, WORKGROUP, IN, Ints(3), [4236, 4237, 4238], &[]),
    row(B::LocalInvocationId, WORKGROUP, IN, Ints(3), [4281, 4282, 4283], &[]),
    row(B::LocalInvocationIndex, WORKGROUP, IN, Int, [4284, 4285, 4286], &[]),
    row(B::NumWorkgroups, WORKGROUP, IN, Ints(3), [4296, 4297, 4298], &[]),
    row(B::WorkgroupId, WORKGROUP, IN, Ints(3), [4422, 4423, 4424], &[]),
    row(B::WorkgroupSize, WORKGROUP, &[], Ints(3), [4425, 0, 4427], &[Constant(4426)]),
    row(B::NumSubgroups, WORKGROUP, IN, Int, [4293, 4294, 4295], &[Whole]),
    row(B::SubgroupId, WORKGROUP, IN, Int, [4367, 4368, 4369], &[Whole]),
    row(B::SubgroupSize, ANY, IN, Int, [0, 4382, 4383], &[Whole]),
    row(B::SubgroupLocalInvocationId, ANY, IN, Int, [0, 4380, 4381], &[Whole]),
    row(B::SubgroupEqMask, ANY, IN, Ints(4), [0, 4370, 4371], &[Whole]),
    row(B::SubgroupGeMask, ANY, IN, Ints(4), [0, 4372, 4373], &[Whole]),
    row(B::SubgroupGtMask, ANY, IN, Ints(4), [0, 4374, 4375], &[Whole]),
    row(B::SubgroupLeMask, ANY, IN, Ints(4), [0, 4376, 4377], &[Whole]),
    row(B::SubgroupLtMask, ANY, IN, Ints(4), [0, 4378, 4379], &[Whole]),

    row(B::LaunchIdKHR, LAUNCH, IN, Ints(3), [4266, 4267, 4268], &[]),
    row(B::LaunchSizeKHR, LAUNCH, IN, Ints(3), [4269, 4270, 4271], &[]),
    row(B::WorldRayOriginKHR, RAY, IN, Floats(3), [4431, 4432, 4433], &[]),
    row(B::WorldRayDirectionKHR, RAY, IN, Floats(3), [4428, 4429, 4430], &[]),
    row(B::RayTminKHR, RAY, IN, Float, [4351, 4352, 4353], &[]),
    row(B::RayTmaxKHR, RAY, IN, Float, [4348, 4349, 4350], &[]),
    row(B::IncomingRayFlagsKHR, RAY, IN, Int, [4248, 4249, 4250], &[]),
    row(B::CullMaskKHR, RAY, IN, Int, [6735, 6736, 6737], &[]),
    row(B::ObjectRayOriginKHR, OBJECT, IN, Floats(3), [4302, 4303, 4304], &[]),
    row(B::ObjectRayDirectionKHR, OBJECT, IN, Floats(3), [4299, 4300, 4301], &[]),
    row(B::ObjectToWorldKHR, OBJECT, IN, Transform, [4305, 4306, 4307], &[]),
    row(B::WorldToObjectKHR, OBJECT, IN, Transform, [4434, 4435, 4436], &[]),
    row(B::InstanceId, OBJECT, IN, Int, [4254, 4255, 4256], &[]),
    row(B::InstanceCustomIndexKHR, OBJECT, IN, Int, [4251, 4252, 4253], &[]),
    row(B::RayGeometryIndexKHR, OBJECT, IN, Int, [4345, 4346, 4347], &[]),
    row(B::HitKindKHR, HIT, IN, Int, [4242, 4243, 4244], &[]),
    row(B::HitTNV, HIT, IN, Float, [4245, 4246, 4247], &[]),
    row(B::HitTriangleVertexPositionsKHR, HIT, IN, Array(&Floats(3), Some(3)), [8747, 8748, 8749], &[]),

    row(B::TileOffsetQCOM, TILE, IN, Uints(2), [10626, 10627, 10628], &[]),
    row(B::TileDimensionQCOM, TILE, IN, Uints(3), [10629, 10630, 10631], &[]),
    row(B::TileApronSizeQCOM, TILE, IN, Uints(2), [10632, 10633, 10634], &[]),
    row(B::CoreIDARM, ANY, IN, Int, [0; 3], &[]),
    row(B::CoreCountARM, ANY, IN, Int, [0; 3], &[]),
    row(B::CoreMaxIDARM, ANY, IN, Int, [0; 3], &[]),
    row(B::WarpIDARM, ANY, IN, Int, [0; 3], &[]),
    row(B::WarpMaxIDARM, ANY, IN, Int, [0; 3], &[]),
    row(B::WarpsPerSMNV, ANY, IN, Int, [0; 3], &[]),
    row(B::SMCountNV, ANY, IN, Int, [0; 3], &[]),
    row(B::WarpIDNV, ANY, IN, Int, [0; 3], &[]),
    row(B::SMIDNV, ANY, IN, Int, [0; 3], &[]),
    row(B::SamplerHeapEXT, ANY, &[], Anything, [0; 3], &[Whole]),
    row(B::ResourceHeapEXT, ANY, &[], Anything, [0; 3], &[Whole]),
];

pub fn find(built_in: B) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.built_in == built_in)
}

/// Which rule a VUID belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    Stage,
    Class,
    Type,
    Setting,
    Declaration,
    Length,
}

pub const PATCH_VUID: u32 = 10880;

impl Row {
    fn vuids(&self) -> Vec<(Aspect, u32)> {
        let mut vuids =
            vec![(Aspect::Stage, self.stage_vuid), (Aspect::Class, self.class_vuid), (Aspect::Type, self.type_vuid)];
        for demand in self.demands {
            match *demand {
                NotInput(_, vuid) | NotOutput(_, vuid) => vuids.push((Aspect::Class, vuid)),
                Capabilities(.., vuid) | Mode(_, vuid) => vuids.push((Aspect::Setting, vuid)),
                Constant(vuid) | Single(vuid) => vuids.push((Aspect::Declaration, vuid)),
                Patch => vuids.push((Aspect::Declaration, PATCH_VUID)),
                Indices(vuid) => vuids.push((Aspect::Length, vuid)),
                PerPrimitive { shape, length, block_length, decoration } => vuids.extend([
                    (Aspect::Type, shape),
                    (Aspect::Length, length),
                    (Aspect::Length, block_length),
                    (Aspect::Declaration, decoration),
                ]),
                Whole | PerVertex | MayBeArray => {}
            }
        }
        vuids
    }
}

/// The whole VUIDs of one aspect of all built-ins.
pub fn references(aspect: Aspect) -> Vec<&'static str> {
    static ALL: LazyLock<FxHashMap<Aspect, Vec<String>>> = LazyLock::new(|| {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        for row in ROWS {
            for (aspect, number) in row.vuids().into_iter().filter(|vuid| vuid.1 != 0) {
                let vuid = match number {
                    PATCH_VUID => format!("VUID-StandaloneSpirv-TessLevelInner-{number}"),
                    4333 => format!("VUID-{}-Fragment-{number:05}", row.built_in),
                    _ => format!("VUID-{0}-{0}-{number:05}", row.built_in),
                };
                let list = all.entry(aspect).or_default();
                if !list.contains(&vuid) {
                    list.push(vuid);
                }
            }
        }
        all
    });
    ALL[&aspect].iter().map(String::as_str).collect()
}
