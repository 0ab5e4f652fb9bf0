//! The types of the ray tracing instructions' results and operands.

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

fn is_floats(ty: Type<'_>, count: u64) -> bool {
    ty.is_vector() && ty.count() == Some(count) && ty.component().is_float_of(32)
}

/// The element of an array of that length.
fn element_of(value: InstRef<'_>, length: u64) -> Option<Type<'_>> {
    (value.ty().op() == op::TypeArray && value.ty().count() == Some(length)).then(|| value.ty().element())
}

const FLOAT32_X2: Want = want("a vector of two 32-bit floats", |value| is_floats(value.ty(), 2));
const POINT: Want = want("a vector of three 32-bit floats", |value| is_floats(value.ty(), 3));
const TRANSFORM: Want = want("a matrix of four columns of three 32-bit floats", |value| {
    value.ty().is_matrix() && value.ty().count() == Some(4) && is_floats(value.ty().element(), 3)
});
const TRIANGLE: Want = want("an array of three vectors of three 32-bit floats", |value| {
    element_of(value, 3).is_some_and(|point| is_floats(point, 3))
});
const END_POINTS: Want = want("an array of two vectors of three floats", |value| {
    element_of(value, 2).is_some_and(|point| point.component().is_float() && point.count() == Some(3))
});
const RADII: Want = want("an array of two floats", |value| element_of(value, 2).is_some_and(Type::is_float));

const SCENE: Want = want("an acceleration structure", |value| value.ty().op() == op::TypeAccelerationStructureKHR);
const ANY_QUERY: Want = want("a pointer to a ray query", |value| value.ty().pointee().op() == op::TypeRayQueryKHR);
const QUERY: Want = want("a variable, parameter or access chain that points to a ray query", |value| {
    matches!(value.op(), op::Variable | op::FunctionParameter | op::AccessChain | op::InBoundsAccessChain)
        && value.ty().pointee().op() == op::TypeRayQueryKHR
});
const NV: Want = want("a pointer to an OpTypeHitObjectNV", |value| value.ty().pointee().op() == op::TypeHitObjectNV);
const EXT: Want = want("a pointer to an OpTypeHitObjectEXT", |value| value.ty().pointee().op() == op::TypeHitObjectEXT);

const PAYLOAD: Want = want("a RayPayloadKHR or IncomingRayPayloadKHR variable", |value| {
    is_variable_in(value, &[StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR])
});
const OWN_PAYLOAD: Want =
    want("a RayPayloadKHR variable", |value| is_variable_in(value, &[StorageClass::RayPayloadKHR]));
const CALLABLE_DATA: Want = want("a CallableDataKHR or IncomingCallableDataKHR variable", |value| {
    is_variable_in(value, &[StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR])
});
const ATTRIBUTES_NV: Want =
    want("a HitObjectAttributeNV variable", |value| is_variable_in(value, &[StorageClass::HitObjectAttributeNV]));
const ATTRIBUTES_EXT: Want =
    want("a HitObjectAttributeEXT variable", |value| is_variable_in(value, &[StorageClass::HitObjectAttributeEXT]));

/// Origin, least distance, direction and greatest distance.
const RAY: &[Want] = &[POINT, FLOAT32, POINT, FLOAT32];
/// Scene, flags, cull mask, record offset, record stride and miss index.
const TRACE: &[Want] = &[SCENE, INT32, UINT32, UINT32, UINT32, UINT32];
const TRACE_OF_ANY_SIGN: &[Want] = &[SCENE, INT32, INT32, INT32, INT32, INT32];
/// Scene, instance, primitive, geometry and hit kind.
const HIT: &[Want] = &[SCENE, INT32, INT32, INT32, UINT32];
const TIME: &[Want] = &[FLOAT32];
const HINT: &[Want] = &[INT32, INT32];

/// A result, and runs of operands.
type Signature = (Want, &'static [&'static [Want]]);

pub fn signature(op: Op) -> Option<Signature> {
    let without_result = |operands| (ANYTHING, operands);
    command(op).map(without_result).or_else(|| query_getter(op)).or_else(|| hit_object_getter(op))
}

fn command(op: Op) -> Option<&'static [&'static [Want]]> {
    Some(match op {
        op::TraceRayKHR => &[TRACE_OF_ANY_SIGN, RAY, &[PAYLOAD]],
        op::ExecuteCallableKHR => &[&[UINT32, CALLABLE_DATA]],
        op::RayQueryInitializeKHR => &[&[QUERY, SCENE, INT32, INT32], RAY],
        op::RayQueryTerminateKHR | op::RayQueryConfirmIntersectionKHR => &[&[QUERY]],
        op::RayQueryGenerateIntersectionKHR => &[&[QUERY, FLOAT32]],
        op::ReorderThreadWithHintNV | op::ReorderThreadWithHintEXT => &[HINT],

        op::ReorderThreadWithHitObjectNV => &[&[NV], HINT],
        op::HitObjectTraceRayNV => &[&[NV], TRACE, RAY, &[PAYLOAD]],
        op::HitObjectTraceRayMotionNV => &[&[NV], TRACE, RAY, TIME, &[PAYLOAD]],
        op::HitObjectRecordEmptyNV => &[&[NV]],
        op::HitObjectRecordMissNV => &[&[NV, UINT32], RAY],
        op::HitObjectRecordHitNV => &[&[NV], HIT, &[UINT32, UINT32], RAY, &[ATTRIBUTES_NV]],
        op::HitObjectRecordHitWithIndexNV => &[&[NV], HIT, &[UINT32], RAY, &[ATTRIBUTES_NV]],
        op::HitObjectExecuteShaderNV => &[&[NV, OWN_PAYLOAD]],
        op::HitObjectGetAttributesNV => &[&[NV, ATTRIBUTES_NV]],

        op::ReorderThreadWithHitObjectEXT => &[&[EXT], HINT],
        op::HitObjectTraceRayEXT | op::HitObjectTraceReorderExecuteEXT => &[&[EXT], TRACE, RAY, &[PAYLOAD], HINT],
        op::HitObjectTraceRayMotionEXT | op::HitObjectTraceMotionReorderExecuteEXT => {
            &[&[EXT], TRACE, RAY, TIME, &[PAYLOAD], HINT]
        }
        op::HitObjectRecordEmptyEXT => &[&[EXT]],
        op::HitObjectRecordMissEXT | op::HitObjectRecordMissMotionEXT => &[&[EXT, INT32, UINT32], RAY, TIME],
        op::HitObjectRecordFromQueryEXT => &[&[EXT, ANY_QUERY, INT32, ATTRIBUTES_EXT, UINT32]],
        op::HitObjectExecuteShaderEXT | op::HitObjectReorderExecuteShaderEXT => &[&[EXT, PAYLOAD], HINT],
        op::HitObjectGetAttributesEXT => &[&[EXT, ATTRIBUTES_EXT]],
        op::HitObjectSetShaderBindingTableRecordIndexEXT => &[&[EXT, INT32]],
        _ => return None,
    })
}

/// Those that `spirv-val` passes over.
pub fn nvidia_command(op: Op) -> Option<&'static [&'static [Want]]> {
    Some(match op {
        op::TraceNV => &[TRACE_OF_ANY_SIGN, RAY, &[INT32]],
        op::TraceMotionNV => &[TRACE_OF_ANY_SIGN, RAY, TIME, &[INT32]],
        op::TraceRayMotionNV => &[TRACE_OF_ANY_SIGN, RAY, TIME, &[PAYLOAD]],
        op::ExecuteCallableNV => &[&[INT32, INT32]],
        _ => return None,
    })
}

fn query_getter(op: Op) -> Option<Signature> {
    let result = match op {
        op::ReportIntersectionKHR => return Some((BOOL, &[&[FLOAT32, UINT32]])),
        op::RayQueryProceedKHR
        | op::RayQueryGetIntersectionFrontFaceKHR
        | op::RayQueryGetIntersectionCandidateAABBOpaqueKHR
        | op::RayQueryIsSphereHitNV
        | op::RayQueryIsLSSHitNV => BOOL,
        op::RayQueryGetRayFlagsKHR
        | op::RayQueryGetIntersectionTypeKHR
        | op::RayQueryGetIntersectionInstanceIdKHR
        | op::RayQueryGetIntersectionInstanceCustomIndexKHR
        | op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
        | op::RayQueryGetIntersectionGeometryIndexKHR
        | op::RayQueryGetIntersectionPrimitiveIndexKHR
        | op::RayQueryGetIntersectionClusterIdNV => INT32,
        op::RayQueryGetRayTMinKHR
        | op::RayQueryGetIntersectionTKHR
        | op::RayQueryGetIntersectionSphereRadiusNV
        | op::RayQueryGetIntersectionLSSHitValueNV => FLOAT32,
        op::RayQueryGetIntersectionBarycentricsKHR => FLOAT32_X2,
        op::RayQueryGetWorldRayOriginKHR
        | op::RayQueryGetWorldRayDirectionKHR
        | op::RayQueryGetIntersectionObjectRayOriginKHR
        | op::RayQueryGetIntersectionObjectRayDirectionKHR
        | op::RayQueryGetIntersectionSpherePositionNV => POINT,
        op::RayQueryGetIntersectionObjectToWorldKHR | op::RayQueryGetIntersectionWorldToObjectKHR => TRANSFORM,
        op::RayQueryGetIntersectionTriangleVertexPositionsKHR => TRIANGLE,
        op::RayQueryGetIntersectionLSSPositionsNV => END_POINTS,
        op::RayQueryGetIntersectionLSSRadiiNV => RADII,
        _ => return None,
    };
    Some((result, &[&[QUERY, INT32_CONSTANT]]))
}

fn hit_object_getter(op: Op) -> Option<Signature> {
    // The two extensions differ only in their suffix, and in the type of the object.
    let name = op.name()?.strip_prefix("OpHitObject")?;
    let (property, object): (_, &[&[Want]]) = match name.strip_suffix("NV") {
        Some(property) => (property, &[&[NV]]),
        None => (name.strip_suffix("EXT")?, &[&[EXT]]),
    };
    let result = match property {
        "IsEmpty" | "IsHit" | "IsMiss" | "IsSphereHit" | "IsLSSHit" => BOOL,
        "GetHitKind" | "GetRayFlags" | "GetPrimitiveIndex" | "GetGeometryIndex" | "GetClusterId" => INT32,
        "GetInstanceId" | "GetInstanceCustomIndex" | "GetShaderBindingTableRecordIndex" => INT32,
        "GetShaderRecordBufferHandle" => INT32_X2,
        "GetCurrentTime" | "GetRayTMin" | "GetRayTMax" | "GetSphereRadius" => FLOAT32,
        "GetWorldRayOrigin" | "GetWorldRayDirection" | "GetObjectRayOrigin" | "GetObjectRayDirection" => POINT,
        "GetSpherePosition" => POINT,
        "GetObjectToWorld" | "GetWorldToObject" => TRANSFORM,
        "GetIntersectionTriangleVertexPositions" => TRIANGLE,
        "GetLSSPositions" => END_POINTS,
        "GetLSSRadii" => RADII,
        _ => return None,
    };
    Some((result, object))
}
