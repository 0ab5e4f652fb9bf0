//! Linear algebra: matrices in buffers.

use super::Site;
use super::handles::describe;
use super::matrices::RESULT;
use crate::dxil::prelude::*;

rules! {
    /// A matrix in a buffer has a layout that its scope allows, and an alignment that is not 0.
    ///
    /// Stores, and everything at wave or thread group scope, are by rows or by columns. A thread accumulates in a
    /// layout that is optimal for outer products. The optimal layouts have a stride of 0.
    MATRIX_LAYOUT = "dxil-matrix-layout" {
        section: "DXIL, Validation Rules",
        references: [
            "Instr.LinAlgMatrixRequiresLayout2", "Instr.LinAlgMatrixScopeReqLayout2",
            "Instr.LinAlgMatrixLayoutReqStride", "Instr.ParamMinimumValue",
        ],
        example: "
            ; profile: cs_6_10
            ; uav: RawBuffer
            %dx.types.LinAlgMatrixA = type { i8* }
            %a = call %dx.types.LinAlgMatrixA @dx.op.linAlgMatrixLoadFromDescriptor.mA(i32 -2147483634, %dx.types.Handle %uav0, i32 0, i32 16, i32 2, i32 0)
            call void @dx.op.linAlgMatrixStoreToDescriptor.mA(i32 -2147483628, %dx.types.LinAlgMatrixA %a, %dx.types.Handle %uav0, i32 0, i32 0, i32 2, i32 128)
            !dx.targetTypes = !{!0}
            !0 = !{%dx.types.LinAlgMatrixA undef, i32 9, i32 4, i32 4, i32 0, i32 1}
        ",
    }

    /// A matrix is written to an `RWByteAddressBuffer`, and a thread's own is loaded from a `ByteAddressBuffer`.
    ///
    /// Its offset and stride count bytes.
    MATRIX_BUFFER = "dxil-matrix-buffer" {
        section: "DXIL, Validation Rules",
        references: ["Instr.LinAlgMatrixRequiresRWBAB", "Instr.LinAlgMatrixLoadThreadRequiresBAB"],
        example: "
            ; profile: cs_6_10
            ; srv: StructuredBuffer
            %dx.types.LinAlgMatrixC = type { i8* }
            %c = call %dx.types.LinAlgMatrixC @dx.op.linAlgMatrixLoadFromDescriptor.mC(i32 -2147483634, %dx.types.Handle %srv0, i32 0, i32 16, i32 0, i32 128)
            call void @dx.op.linAlgMatrixAccumulateToDescriptor.mC(i32 -2147483621, %dx.types.LinAlgMatrixC %c, %dx.types.Handle %srv0, i32 0, i32 0, i32 4, i32 128)
            !dx.targetTypes = !{!0}
            !0 = !{%dx.types.LinAlgMatrixC undef, i32 9, i32 4, i32 4, i32 2, i32 0}
        ",
    }
}

const LINEAR: &[MatrixLayout] = &[MatrixLayout::RowMajor, MatrixLayout::ColumnMajor];
const OUTER_PRODUCT: &[MatrixLayout] = &[MatrixLayout::OuterProductOptimal, MatrixLayout::OuterProductOptimalTranspose];
const ALIGNMENT_UNIT: u64 = 128;

/// Gives up at a matrix without a record.
pub fn check(site: &Site<'_, '_>) -> Option<()> {
    let position = match site.opcode {
        Opcode::LinAlgMatrixLoadFromDescriptor => RESULT,
        Opcode::LinAlgMatrixStoreToDescriptor | Opcode::LinAlgMatrixAccumulateToDescriptor => 1,
        _ => return None,
    };
    // The matrix is followed by the handle, the offset, the stride, the layout and the alignment.
    let [handle, stride, layout, alignment] = [1, 3, 4, 5].map(|after| position + after);
    let scope = site.matrix(position)?.scope;
    if let Some(layout) = site.constant(layout) {
        check_layout(site, scope, MatrixLayout(layout as u32), stride);
    }
    let is_zero = site.constant(alignment) == Some(0);
    demand!(site, !is_zero, MATRIX_LAYOUT["Instr.ParamMinimumValue"], "align must be at least {ALIGNMENT_UNIT}, not 0");
    site.check_multiple(alignment, ALIGNMENT_UNIT);
    let (class, expected, reference) = match (position, scope) {
        (RESULT, MatrixScope::Thread) => (ResourceClass::Srv, "read-only", "Instr.LinAlgMatrixLoadThreadRequiresBAB"),
        (RESULT, _) => return Some(()),
        _ => (ResourceClass::Uav, "writable", "Instr.LinAlgMatrixRequiresRWBAB"),
    };
    let buffer = site.resource(handle);
    let is_right = buffer.class() == class && buffer.kind() == ResourceKind::RawBuffer;
    demand!(site, is_right, MATRIX_BUFFER[reference], "this needs a {expected} RawBuffer, not {}", describe(buffer));
    Some(())
}

fn check_layout(site: &Site<'_, '_>, scope: MatrixScope, layout: MatrixLayout, stride: usize) {
    if site.opcode == Opcode::LinAlgMatrixStoreToDescriptor {
        return site.check_among((&MATRIX_LAYOUT, "Instr.LinAlgMatrixRequiresLayout2"), "the layout", layout, LINEAR);
    }
    let allowed = match scope {
        MatrixScope::Wave | MatrixScope::ThreadGroup => LINEAR,
        MatrixScope::Thread if site.opcode == Opcode::LinAlgMatrixAccumulateToDescriptor => OUTER_PRODUCT,
        _ => &[],
    };
    let rule = (&MATRIX_LAYOUT, "Instr.LinAlgMatrixScopeReqLayout2");
    site.check_among(rule, format_args!("the layout at {scope} scope"), layout, allowed);
    if !LINEAR.contains(&layout)
        && let Some(stride @ 1..) = site.constant(stride)
    {
        let message = format!("the layout {layout} has a stride of 0, not {stride}");
        site.fail(&MATRIX_LAYOUT, Some("Instr.LinAlgMatrixLayoutReqStride"), message);
    }
}
