//! `OpLoad`, `OpStore` and their predicated forms.

use rustc_hash::FxHashSet;

use super::logical_pointers::check_origin;
use super::memory_operands::{self, Direction};
use super::{heaps, is_read_only, without_array};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A load or store moves a value of exactly the type that its pointer points to.
    ///
    /// Two structs with the same members are still two types: convert with `OpCopyLogical`, or pass
    /// `--relax-struct-store`. An untyped pointer takes any type.
    ACCESS_TYPE = "access-type" {
        section: "SPIR-V 3.3.8",
        example: "
            %counter = OpVariable %_ptr_Function_uint Function
            OpStore %counter %float_1
        ",
    }

    /// A runtime array cannot be loaded, nor can anything that holds one.
    ///
    /// It has no size. Load its elements through an access chain.
    LOAD_RUNTIME_ARRAY = "load-runtime-array" {
        section: "SPIR-V 3.3.8",
        example: "
            %floats = OpTypeRuntimeArray %float
            %data = OpVariable %_ptr_Workgroup_floats Workgroup
            %all = OpLoad %floats %data
        ",
    }

    /// A mesh shader must not read its outputs.
    ///
    /// Keep a copy of what it needs again in a variable of its own.
    LOAD_MESH_OUTPUT = "load-mesh-output" {
        section: "SPV_EXT_mesh_shader",
        references: ["VUID-StandaloneSpirv-MeshEXT-07107"],
        example: "
            ; stage: MeshEXT
            %weights = OpTypeArray %float %uint_3
            %out = OpVariable %_ptr_Output_weights Output
            %back = OpLoad %weights %out
        ",
    }

    /// Read-only memory must not be stored to.
    ///
    /// `Input`, `UniformConstant`, `PushConstant` and `ShaderRecordBufferKHR` are read-only, and so are hit attributes
    /// outside the intersection shader. In Vulkan, so is a `Block` in `Uniform`.
    STORE_READ_ONLY = "store-read-only" {
        section: "SPIR-V 3.2.7",
        references: ["VUID-StandaloneSpirv-HitAttributeKHR-04703", "VUID-StandaloneSpirv-Uniform-06925"],
        example: "
            ; stage: Vertex
            %weight = OpVariable %_ptr_Input_float Input
            OpStore %weight %float_1
        ",
    }

    /// In Vulkan, images, samplers and acceleration structures must not be stored.
    ///
    /// Load the handle again where it is needed. HLSL compilers remove such stores during legalisation, and
    /// `--before-hlsl-legalization` skips this rule.
    STORE_OPAQUE = "store-opaque" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OpTypeImage-06924"],
        example: "
            ; --target-env vulkan1.3
            %sampler = OpTypeSampler
            %copy = OpVariable %_ptr_Function_sampler Function
            OpStore %copy %undef_sampler
        ",
    }

    /// A predicated load or store moves numbers under a Boolean predicate, and is not volatile.
    ///
    /// The default value of a load has the result's type.
    PREDICATED_ACCESS = "predicated-access" {
        section: "SPV_INTEL_predicated_io",
        example: r#"
            ; stage: Kernel
            OpCapability PredicatedIOINTEL
            OpExtension "SPV_INTEL_predicated_io"
            %cell = OpVariable %_ptr_Function_uint Function
            OpPredicatedStoreINTEL %cell %uint_1 %uint_1
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::Load]), check_load),
        (On::Ops(&[op::Store]), check_store),
        (On::Ops(&[op::PredicatedLoadINTEL, op::PredicatedStoreINTEL]), check_predicated),
    ],
    whole_module: &[check_uniform_stores],
};

/// Checks that operand 0 is a pointer through which a `value` can pass, and gives its class.
#[inline(always)]
fn check_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>, value: Type<'m>) -> Check<StorageClass> {
    let pointer = inst.arg_ty(0);
    if !pointer.is_pointer() {
        cx.expect(&ACCESS_TYPE, inst).operand(0, POINTER)?;
    }
    check_origin(cx, inst, 0)?;
    let is_relaxed =
        || inst.op() == op::Store && cx.options.relax_struct_store && have_same_layout(cx, pointer.pointee(), value);
    require!(
        pointer.0.id(1) == value.id() || pointer.op() != op::TypePointer || is_relaxed(),
        ACCESS_TYPE,
        inst,
        "{} points to a {}, but {} moves a {}",
        cx.name(inst.id(0)),
        cx.name(pointer.pointee()),
        inst.op(),
        cx.name(value)
    );
    Ok(StorageClass(pointer.0.word(0)))
}

/// Whether two structs have the same members, or such structs again, at no different offsets.
#[cold]
fn have_same_layout<'m>(cx: &Context<'m>, a: Type<'m>, b: Type<'m>) -> bool {
    let offset = |ty: Type, index| {
        cx.decorations.find_member(ty.id(), index, Decoration::Offset).map(|found| found.value().into())
    };
    let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        let count = a.members().len();
        let has_same_offsets = || (0..count as u32).all(|index| may_equal(offset(a, index), offset(b, index)));
        if !(a.is_struct() && b.is_struct() && count == b.members().len() && has_same_offsets()) {
            return false;
        }
        // `spirv-val` does not compare the types of the last members.
        let pairs = a.members().zip(b.members()).take(count.saturating_sub(1));
        pending.extend(pairs.filter(|(a, b)| a != b && seen.insert((a.id(), b.id()))));
    }
    true
}

#[inline(always)]
fn check_memory_operands<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    at: usize,
    direction: Direction,
    class: StorageClass,
) {
    if inst.operand_count() > at || class == StorageClass::PhysicalStorageBuffer {
        cx.check(memory_operands::check(cx, inst, at, direction, 0));
    }
}

fn check_load<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let ty = inst.ty();
    let class = check_pointer(cx, inst, ty)?;
    check_memory_operands(cx, inst, 1, Direction::Read, class);
    let is_sized = !cx.holds(ty, Holds::RUNTIME_ARRAY) || cx.options.before_hlsl_legalization;
    require!(is_sized, LOAD_RUNTIME_ARRAY, inst, "{} is or holds a runtime array", cx.name(ty));
    match class {
        StorageClass::Output if cx.has(Capability::MeshShadingEXT) => cx.for_entry_points(inst, |entry| {
            require!(
                entry.model != ExecutionModel::MeshEXT,
                LOAD_MESH_OUTPUT,
                inst,
                "a mesh shader cannot read an output"
            );
            Ok(())
        }),
        _ if cx.has(Capability::DescriptorHeapEXT) => heaps::check_load(cx, inst),
        _ => Ok(()),
    }
}

fn check_store<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let ty = inst.arg_ty(1);
    require!(
        ty.exists() && !ty.is_void(),
        ACCESS_TYPE,
        inst,
        "OpStore needs a value, but {}",
        cx.describe(inst.arg(1))
    );
    let class = check_pointer(cx, inst, ty)?;
    check_memory_operands(cx, inst, 2, Direction::Write, class);
    cx.check(check_writable(cx, inst, class));
    let handles = Holds::IMAGE_OR_SAMPLER | Holds::SAMPLED_IMAGE | Holds::ACCELERATION_STRUCTURE;
    let is_allowed = !cx.is_vulkan() || !cx.reaches(ty, handles) || cx.options.before_hlsl_legalization;
    require!(is_allowed, STORE_OPAQUE, inst, "{} is or holds an opaque handle, so it cannot be stored", cx.name(ty));
    Ok(())
}

fn check_writable<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass) -> Check {
    match class {
        _ if is_read_only(class) => Err(error(
            &STORE_READ_ONLY,
            inst,
            format!("{} points to {class} memory, which is read-only", cx.name(inst.id(0))),
        )),
        StorageClass::HitAttributeKHR => cx.for_entry_points(inst, |entry| {
            let is_reader = matches!(entry.model, ExecutionModel::AnyHitKHR | ExecutionModel::ClosestHitKHR);
            require!(
                !is_reader,
                STORE_READ_ONLY[4703],
                inst,
                "hit attributes are read-only in {} shaders",
                entry.model
            );
            Ok(())
        }),
        _ => Ok(()),
    }
}

/// Finds the stores into uniform blocks in one pass, by noting the variable that each `Uniform` pointer comes from.
fn check_uniform_stores(cx: &Context<'_>) {
    let is_uniform = |pointer: InstRef| pointer.ty().storage_class() == Some(StorageClass::Uniform);
    let is_uniform_store = |inst: InstRef| inst.op() == op::Store && is_uniform(inst.arg(0));
    if !cx.is_vulkan() || !cx.may_have_class(StorageClass::Uniform) || !cx.module.insts().any(is_uniform_store) {
        return;
    }
    let mut blocks = cx.module.id_map::<Option<Inst>>();
    for inst in cx.module.insts() {
        let block = match inst.op() {
            op::Variable if is_uniform(inst) => {
                cx.decorations.has(without_array(inst.ty().pointee()).id(), Decoration::Block).then_some(inst.handle())
            }
            op::AccessChain
            | op::InBoundsAccessChain
            | op::PtrAccessChain
            | op::InBoundsPtrAccessChain
            | op::CopyObject
            | op::Store => *blocks.get(inst.id(0)),
            _ => None,
        };
        match block {
            Some(_) if inst.op() != op::Store => *blocks.entry(inst.result()) = block,
            Some(block) if cx.is_sound(inst) => {
                let finding = error(&STORE_READ_ONLY, inst, "a uniform buffer is read-only").vuid(6925);
                cx.report(finding.related(block, "the buffer").help("put a buffer that is written in StorageBuffer"));
            }
            _ => {}
        }
    }
}

fn check_predicated<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const MASK: usize = 3;
    let (expect, is_load) = (cx.expect(&PREDICATED_ACCESS, inst), inst.op() == op::PredicatedLoadINTEL);
    let (value, predicate, direction) = if is_load { (2, 1, Direction::Read) } else { (1, 2, Direction::Write) };
    cx.check(expect.operand(predicate, BOOL));
    expect.operand(value, NUMBERS)?;
    let ty = inst.arg_ty(value);
    let matches_result = !is_load || ty == inst.ty();
    require!(
        matches_result,
        PREDICATED_ACCESS,
        inst,
        "the default is a {}, but the result a {}",
        cx.name(ty),
        cx.name(inst.ty())
    );
    check_pointer(cx, inst, ty)?;
    let is_volatile = MemoryAccess(inst.word(MASK)).has(MemoryAccess::Volatile);
    require!(!is_volatile, PREDICATED_ACCESS, inst, "{} cannot be Volatile", inst.op());
    memory_operands::check(cx, inst, MASK, direction, 0)
}
