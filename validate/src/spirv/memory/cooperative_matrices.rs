//! Cooperative matrix types, and their loads and stores.

use super::logical_pointers::check_origin;
use super::memory_operands::{self, Direction};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A cooperative matrix type has numeric components, and integer constants for its scope, size and use.
    ///
    /// Components of bfloat16 and of 8-bit floats each need their own cooperative matrix capability.
    COOPERATIVE_MATRIX_TYPE = "cooperative-matrix-type" {
        section: "SPV_KHR_cooperative_matrix",
        example: r#"
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix"
            %matrix = OpTypeCooperativeMatrixKHR %bool %uint_3 %uint_16 %uint_16 %uint_0
        "#,
    }

    /// A cooperative matrix is spread over a subgroup or a workgroup.
    ///
    /// For a workgroup, every entry point must give its size by `LocalSize`, or by `LocalSizeId` with constants that
    /// come before the type.
    COOPERATIVE_MATRIX_SCOPE = "cooperative-matrix-scope" {
        section: "SPV_KHR_cooperative_matrix",
        references: ["VUID-StandaloneSpirv-Scope-12243"],
        example: r#"
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix"
            %matrix = OpTypeCooperativeMatrixKHR %float %uint_1 %uint_16 %uint_16 %uint_0
        "#,
    }

    /// A cooperative matrix load, store or query must have operands of the right types.
    ///
    /// The matrix is of the instruction's own extension, the pointer points to a scalar or vector of numbers, the
    /// layout is a constant and the stride is an integer.
    COOPERATIVE_MATRIX_OPERAND = "cooperative-matrix-operand" {
        section: "SPV_KHR_cooperative_matrix; SPV_NV_cooperative_matrix",
        example: r#"
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix"
            %length = OpCooperativeMatrixLengthKHR %uint %float
        "#,
    }

    /// Cooperative matrices and vectors are loaded from and stored to buffers or workgroup memory.
    ///
    /// The invocations that share the access must all be able to reach the memory.
    COOPERATIVE_STORAGE_CLASS = "cooperative-storage-class" {
        section: "SPV_KHR_cooperative_matrix; SPV_NV_cooperative_vector",
        references: ["VUID-StandaloneSpirv-Pointer-08973"],
        example: r#"
            ; --target-env vulkan1.3
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix"
            %matrix = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_0
            %cell = OpVariable %_ptr_Private_float Private
            %loaded = OpCooperativeMatrixLoadKHR %matrix %cell %uint_0 %uint_16
        "#,
    }

    /// A cooperative matrix's memory layout must have the stride that it needs.
    ///
    /// Row-major and column-major layouts need one. The blocked layouts of `CooperativeMatrixLayoutsARM` need the
    /// constant 1, 2 or 4, and a matrix of whole blocks.
    COOPERATIVE_MATRIX_LAYOUT = "cooperative-matrix-layout" {
        section: "SPV_KHR_cooperative_matrix; SPV_ARM_cooperative_matrix_layouts",
        example: r#"
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix"
            %matrix = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_0
            %cell = OpVariable %_ptr_Workgroup_float Workgroup
            %loaded = OpCooperativeMatrixLoadKHR %matrix %cell %uint_0
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeCooperativeMatrixKHR, op::TypeCooperativeMatrixNV]), check_type),
        (On::Ops(&[op::CooperativeMatrixLoadKHR, op::CooperativeMatrixStoreKHR]), check_access),
        (On::Ops(&[op::CooperativeMatrixLoadNV, op::CooperativeMatrixStoreNV]), check_access),
        (On::Ops(&[op::CooperativeMatrixLengthKHR, op::CooperativeMatrixLengthNV, op::SpecConstantOp]), check_length),
        (On::Ops(&[op::CooperativeMatrixGetCoordinateEXT]), check_coordinate),
    ],
    whole_module: &[],
};

pub const KHR_MATRIX: Want = want("a KHR cooperative matrix", |value| value.ty().op() == op::TypeCooperativeMatrixKHR);
const NV_MATRIX: Want = want("an NV cooperative matrix", |value| value.ty().op() == op::TypeCooperativeMatrixNV);

fn check_type<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&COOPERATIVE_MATRIX_TYPE, inst);
    expect.operand(0, NUMBER_TYPE).map_err(Finding::poisons)?;
    (1..inst.operand_count()).try_for_each(|index| expect.operand(index, INT_CONSTANT)).map_err(Finding::poisons)?;
    cx.check(check_scope(cx, inst));
    let component = Type(inst).element();
    let needed = match component.encoding() {
        Some(FPEncoding::BFloat16KHR) => Capability::BFloat16CooperativeMatrixKHR,
        Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => Capability::Float8CooperativeMatrixEXT,
        _ => return Ok(()),
    };
    require!(
        cx.has(needed),
        COOPERATIVE_MATRIX_TYPE,
        inst,
        "a matrix of {} needs the capability {needed}",
        cx.name(component)
    );
    Ok(())
}

fn check_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    match inst.arg(1).constant_bits().map(|bits| Scope(bits as u32)) {
        None | Some(Scope::Subgroup) => return Ok(()),
        Some(Scope::Workgroup) => {}
        Some(other) => {
            return Err(error(
                &COOPERATIVE_MATRIX_SCOPE,
                inst,
                format!("the scope must be Subgroup or Workgroup, not {other}"),
            ));
        }
    }
    let is_sized = |entry: &&EntryPoint| match entry.mode(ExecutionMode::LocalSizeId) {
        Some(mode) => mode.ids_from(2).all(|id| cx.def(id).handle() < inst.handle()),
        None => entry.has_mode(ExecutionMode::LocalSize),
    };
    let Some(entry) = cx.entry_points.iter().find(|entry| !is_sized(entry)) else { return Ok(()) };
    let finding = error(&COOPERATIVE_MATRIX_SCOPE, inst, "the size of the workgroup must be known before this type");
    Err(finding
        .vuid(0)
        .related(entry.inst, "this entry point has no LocalSize, nor a LocalSizeId of earlier constants"))
}

/// Checks that an operand, known to be a pointer, points to memory that invocations share.
pub fn check_shared_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    const SHARED: &[StorageClass] =
        &[StorageClass::Workgroup, StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer];
    check_origin(cx, inst, index)?;
    let class = StorageClass(inst.arg_ty(index).0.word(0));
    let is_khr = matches!(inst.op(), op::CooperativeMatrixLoadKHR | op::CooperativeMatrixStoreKHR);
    let is_tensor = matches!(inst.op(), op::CooperativeMatrixLoadTensorNV | op::CooperativeMatrixStoreTensorNV);
    let vuid = if is_khr || is_tensor { 8973 } else { 0 };
    require!(
        SHARED.contains(&class) || (is_khr && !cx.is_vulkan()),
        COOPERATIVE_STORAGE_CLASS[vuid],
        inst,
        "{} needs a pointer to {}, not to {class}",
        inst.op(),
        one_of(SHARED)
    );
    Ok(())
}

fn check_access<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const TO_NUMBERS: Want =
        want("a pointer to a scalar or vector of numbers", |value| value.ty().pointee().component().is_number());
    let is_khr = matches!(inst.op(), op::CooperativeMatrixLoadKHR | op::CooperativeMatrixStoreKHR);
    let (is_load, expect) = (inst.result().is_some(), cx.expect(&COOPERATIVE_MATRIX_OPERAND, inst));
    let (matrix, layout) = if is_khr { (KHR_MATRIX, [INT_CONSTANT, INT]) } else { (NV_MATRIX, [INT, BOOL_CONSTANT]) };
    let (first, direction) = if is_load { (1, Direction::Read) } else { (2, Direction::Write) };
    let has_matrix = cx.check(if is_load { expect.result(matrix) } else { expect.operand(1, matrix) });
    if expect.operands(first, &layout) && has_matrix && is_khr {
        cx.check(check_layout(cx, inst, first, if is_load { inst.ty() } else { inst.arg_ty(1) }));
    }
    if !(is_khr && inst.arg_ty(0).op() == op::TypeUntypedPointerKHR) {
        expect.operand(0, TO_NUMBERS)?;
    }
    check_shared_pointer(cx, inst, 0)?;
    inst.get(first + 2).map_or(Ok(()), |_| memory_operands::check(cx, inst, first + 2, direction, 0))
}

fn check_layout<'m>(cx: &Context<'m>, inst: InstRef<'m>, at: usize, matrix: Type<'m>) -> Check {
    use CooperativeMatrixLayout as Layout;
    const BLOCK_ROWS: u64 = 4;
    const BLOCK_ROW_BITS: u64 = 128;
    let Some(layout) = inst.arg(at).constant_bits().map(|bits| Layout(bits as u32)) else { return Ok(()) };
    let is_blocked = matches!(layout, Layout::RowBlockedInterleavedARM | Layout::ColumnBlockedInterleavedARM);
    let needs_stride = is_blocked || matches!(layout, Layout::RowMajorKHR | Layout::ColumnMajorKHR);
    require!(!needs_stride || inst.get(at + 1).is_some(), COOPERATIVE_MATRIX_LAYOUT, inst, "{layout} needs a Stride");
    if !is_blocked {
        return Ok(());
    }
    let needed = Capability::CooperativeMatrixLayoutsARM;
    require!(cx.has(needed), COOPERATIVE_MATRIX_LAYOUT, inst, "{layout} needs the capability {needed}");
    cx.expect(&COOPERATIVE_MATRIX_LAYOUT, inst).operand(at + 1, CONSTANT)?;
    let Some(stride) = inst.arg(at + 1).constant_bits() else { return Ok(()) };
    require!(
        matches!(stride, 1 | 2 | 4),
        COOPERATIVE_MATRIX_LAYOUT,
        inst,
        "{layout} needs a Stride of 1, 2 or 4, not {stride}"
    );
    let block_columns = (BLOCK_ROW_BITS / u64::from(matrix.width().max(1))).max(1);
    let (down, across) = if layout == Layout::RowBlockedInterleavedARM { (1, stride) } else { (stride, 1) };
    for (index, unit, name) in [(2, BLOCK_ROWS * down, "rows"), (3, block_columns * across, "columns")] {
        let count = matrix.0.arg(index).constant_bits().unwrap_or(0);
        require!(
            count.is_multiple_of(unit),
            COOPERATIVE_MATRIX_LAYOUT,
            inst,
            "this {layout} needs a multiple of {unit} {name}, not {count}"
        );
    }
    Ok(())
}

fn check_length<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (operation, index) = if inst.op() == op::SpecConstantOp { (Op(inst.word(0)), 1) } else { (inst.op(), 0) };
    let ty = match operation {
        op::CooperativeMatrixLengthKHR => {
            want("a KHR cooperative matrix type", |def| def.op() == op::TypeCooperativeMatrixKHR)
        }
        op::CooperativeMatrixLengthNV => {
            want("an NV cooperative matrix type", |def| def.op() == op::TypeCooperativeMatrixNV)
        }
        _ => return Ok(()),
    };
    let expect = cx.expect(&COOPERATIVE_MATRIX_OPERAND, inst);
    cx.check(expect.result(UINT32));
    expect.operand(index, ty)
}

fn check_coordinate<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&COOPERATIVE_MATRIX_OPERAND, inst);
    expect.operands(0, &[KHR_MATRIX, INT32]);
    expect.result(INT32_X2)
}
