//! Which stages, shader models and functions have an operation.

use super::Site;
use crate::dxil::prelude::*;

rules! {
    /// An operation is used in a stage and a shader model that have it.
    ///
    /// Derivatives, for example, need lanes that form quads. A library's function that is no entry point may use what
    /// does not depend on one stage's inputs.
    OPERATION_UNAVAILABLE = "dxil-operation-unavailable" {
        section: "DXIL, Operations",
        references: ["Sm.Opcode"],
        example: "
            ; profile: vs_6_0
            %slope = call float @dx.op.unary.f32(i32 83, float 1.0)
        ",
    }

    /// Some uses of an operation need a later shader model than the operation itself.
    ///
    /// 64-bit values in raw buffers need 6.3. 64-bit atomics need 6.6, and so do derivatives in compute, mesh and
    /// amplification shaders. Testing a `half` for infinity or NaN needs 6.9.
    OPERATION_TOO_EARLY = "dxil-operation-too-early" {
        section: "DXIL, Operations",
        references: ["Sm.OpcodeInInvalidFunction", "Sm.64bitRawBufferLoadStore", "Sm.IsSpecialFloat"],
        example: "
            ; profile: cs_6_2
            ; srv: RawBuffer
            %slope = call float @dx.op.unary.f32(i32 83, float 1.0)
            %wide = call %dx.types.ResRet.i64 @dx.op.rawBufferLoad.i64(i32 139, %dx.types.Handle %srv0, i32 0, i32 undef, i8 1, i32 8)
            %is_nan = call i1 @dx.op.isSpecialFloat.f16(i32 8, half 1.0)
        ",
    }

    /// An operation is in the kind of function that it is meant for.
    ///
    /// `CreateHandleForLib` is for libraries, and `CreateHandle` for other shaders before DXIL 1.6. Of a hull shader's
    /// two functions, the entry point has `OutputControlPointID`, and the patch constant function has
    /// `LoadOutputControlPoint` and `StorePatchConstant`.
    OPERATION_MISPLACED = "dxil-operation-misplaced" {
        section: "DXIL, Operations",
        references: ["Sm.OpcodeInInvalidFunction"],
        example: "
            ; profile: hs_6_0
            call void @dx.op.storePatchConstant.f32(i32 106, i32 0, i32 0, i8 0, float 1.0)
        ",
    }

    /// A node reads only the thread ids that its launch type has.
    ///
    /// A broadcasting node has them all, a coalescing node those within its group, and a thread node none.
    NODE_THREAD_ID = "dxil-node-thread-id" {
        section: "DXIL, Validation Rules",
        references: ["Instr.SVConflictingLaunchMode"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 15, i32 13, i32 3, i32 4, !{i32 1, i32 1, i32 1}
            %group = call i32 @dx.op.groupId.i32(i32 94, i32 0)
        ",
    }
}

/// Says whether the stage and the shader model have the operation at all.
pub fn check(site: &Site<'_, '_>) -> bool {
    let (opcode, program, stages) = (site.opcode, &site.cx.program, site.operation.stages);
    let first = site.operation.shader_model();
    if program.shader_model < first {
        let message = format!("{opcode} needs Shader Model {first}, but the profile is {}", program.profile());
        site.fail(&OPERATION_UNAVAILABLE, None, message);
        return false;
    }
    if stages != Stages::ALL && !stages.contains(site.body.stage) {
        let message = format!("{} has no {opcode}", site.body.describe_stage());
        site.cx.report(error(&OPERATION_UNAVAILABLE, site.call, message).help(format!("it is for: {stages}")));
        return false;
    }
    check_use(site);
    true
}

fn check_use(site: &Site<'_, '_>) {
    let (opcode, program) = (site.opcode, &site.cx.program);
    let needs = |minor, reference, what| {
        let is_late = site.cx.shader_model_at_least(minor);
        demand!(site, is_late, OPERATION_TOO_EARLY[reference], "{opcode} {what} needs Shader Model 6.{minor}");
    };
    let is_wide = |ty: Option<Type<'_>>| ty.and_then(Type::bits) == Some(64);
    match opcode {
        Opcode::RawBufferLoad if is_wide(site.result_type().member(0)) => {
            needs(3, "Sm.64bitRawBufferLoadStore", "of 64 bits");
        }
        Opcode::RawBufferStore if is_wide(Some(site.argument(4).ty())) => {
            needs(3, "Sm.64bitRawBufferLoadStore", "of 64 bits");
        }
        Opcode::IsNaN | Opcode::IsInf | Opcode::IsFinite | Opcode::IsNormal
            if site.argument(1).ty().scalar().bits() == Some(16) =>
        {
            needs(9, "Sm.IsSpecialFloat", "on half");
        }
        Opcode::AtomicBinOp | Opcode::AtomicCompareExchange => {
            check_atomic_width(site.cx, Value(site.call.0), site.result_type());
        }
        Opcode::CreateHandleForLib => {
            demand!(site, program.is_library(), OPERATION_MISPLACED, "only a library may use {opcode}");
        }
        Opcode::CreateHandle => {
            let is_old = !program.is_library() && program.dxil_version.major == 1 && program.dxil_version.minor < 6;
            let successor = if program.is_library() { "CreateHandleForLib" } else { "CreateHandleFromBinding" };
            demand!(site, is_old, OPERATION_MISPLACED, "{} has {successor} in place of {opcode}", program.profile());
        }
        Opcode::ThreadId | Opcode::GroupId => check_launch(site, &[NodeLaunchType::Broadcasting]),
        Opcode::ThreadIdInGroup | Opcode::FlattenedThreadIdInGroup => {
            check_launch(site, &[NodeLaunchType::Broadcasting, NodeLaunchType::Coalescing]);
        }
        _ if site.operation.is_gradient() && program.kind.has_thread_group() => {
            needs(6, "Sm.OpcodeInInvalidFunction", "takes derivatives, which outside a pixel shader");
        }
        _ => {}
    }
}

/// For an atomic instruction or operation on a value of that type.
pub fn check_atomic_width(cx: &Context<'_>, atomic: Value<'_>, ty: Type<'_>) {
    ensure!(
        cx,
        ty.int_bits() != Some(64) || cx.shader_model_at_least(6),
        OPERATION_TOO_EARLY["Sm.OpcodeInInvalidFunction"],
        atomic,
        "a 64-bit atomic needs Shader Model 6.6"
    );
}

fn check_launch(site: &Site<'_, '_>, allowed: &[NodeLaunchType]) {
    if let Some(entry) = site.body.entry.filter(|_| site.body.stage == ShaderKind::Node) {
        let launch = entry.work_graph.launch;
        demand!(site, allowed.contains(&launch), NODE_THREAD_ID, "a node with {launch} launch has no {}", site.opcode);
    }
}
