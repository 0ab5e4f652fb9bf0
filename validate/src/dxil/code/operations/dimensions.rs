//! `GetDimensions`, and the members of its result that are read.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::at;

use super::Site;
use super::handles::describe;
use crate::dxil::prelude::*;

rules! {
    /// `GetDimensions` is given a texture or a buffer, and no mip level for a buffer.
    ///
    /// Constant buffers, samplers, feedback textures and acceleration structures have no size to ask for.
    DIMENSIONS_RESOURCE = "dxil-dimensions-resource" {
        section: "DXIL, GetDimensions",
        references: ["Instr.ResourceKindForGetDim", "Instr.MipLevelForGetDimension"],
        example: "
            ; cbuffer: size=16
            ; srv: RawBuffer
            %constants = call %dx.types.Dimensions @dx.op.getDimensions(i32 72, %dx.types.Handle %cbuffer0, i32 undef)
            %bytes = call %dx.types.Dimensions @dx.op.getDimensions(i32 72, %dx.types.Handle %srv0, i32 0)
        ",
    }

    /// Only the dimensions that a resource has are read, each with `extractvalue`.
    ///
    /// A buffer has x. A texture has its width, height, and depth or layers as far as it has those, and its count of
    /// levels or samples in w.
    DIMENSIONS_READ = "dxil-dimensions-read" {
        section: "DXIL, GetDimensions",
        references: ["Instr.UndefResultForGetDimension", "Instr.DxilStructUser", "Instr.DxilStructUserOutOfBound"],
        example: "
            ; srv: Texture1D
            %dx.types.Dimensions = type { i32, i32, i32, i32, i32, i32 }
            %size = call %dx.types.Dimensions @dx.op.getDimensions(i32 72, %dx.types.Handle %srv0, i32 0)
            %height = extractvalue %dx.types.Dimensions %size, 1
            %sixth = extractvalue %dx.types.Dimensions %size, 5
            %copy = select i1 true, %dx.types.Dimensions %size, %dx.types.Dimensions %size
        ",
    }
}

/// The members of a result, with the one that a load's result would have next.
const MEMBERS: [&str; 5] = ["x", "y", "z", "w", "status"];

pub fn check(site: &Site<'_, '_>) {
    if site.opcode != Opcode::GetDimensions {
        return;
    }
    let resource = site.resource(1);
    let kind = resource.kind();
    let defined = match kind {
        ResourceKind::Texture1D => 0b1001,
        ResourceKind::Texture1DArray | ResourceKind::Texture2D | ResourceKind::Texture2DMS => 0b1011,
        ResourceKind::TextureCube => 0b1011,
        ResourceKind::TypedBuffer
        | ResourceKind::RawBuffer
        | ResourceKind::StructuredBuffer
        | ResourceKind::TBuffer => {
            let reference = "Instr.MipLevelForGetDimension";
            demand!(site, !site.is_given(2), DIMENSIONS_RESOURCE[reference], "for a {kind}, mipLevel must be undef");
            0b0001
        }
        _ => {
            let reference = "Instr.ResourceKindForGetDim";
            demand!(site, kind.is_texture(), DIMENSIONS_RESOURCE[reference], "{} has no size", describe(resource));
            0b1111
        }
    };
    let read = site.state.dimensions_read.get_or_init(|| find_reads(site.cx)).get(&site.call.result());
    let undefined = read.unwrap_or(&0) & !defined;
    for (_, member) in MEMBERS.iter().enumerate().filter(|(index, _)| undefined >> index & 1 != 0) {
        let message = format!("{member} of the result is read, but a {kind} has none");
        site.fail(&DIMENSIONS_READ, Some("Instr.UndefResultForGetDimension"), message);
    }
}

/// Follows every result through phis to the members that are read, and reports any other use.
fn find_reads(cx: &Context<'_>) -> FxHashMap<Id, u32> {
    let calls = cx.operations.iter().filter(|(opcode, _)| *opcode == Opcode::GetDimensions);
    let mut pending: Vec<_> = calls.map(|(_, call)| Value(call.0)).collect();
    let (mut read, mut reads) = (FxHashMap::default(), Vec::new());
    while let Some(value) = pending.pop() {
        if read.insert(value.result(), 0).is_some() {
            continue;
        }
        for user in cx.users(value) {
            let member = user.word(at::ExtractValue::indices);
            let (reference, message) = match user.op() {
                op::Phi => {
                    pending.push(user);
                    continue;
                }
                op::ExtractValue if (member as usize) < MEMBERS.len() => {
                    reads.push((value, 1 << member));
                    continue;
                }
                op::ExtractValue => ("Instr.DxilStructUserOutOfBound", format!("there is no dimension {member}")),
                other => ("Instr.DxilStructUser", format!("{other} cannot use the result of GetDimensions")),
            };
            cx.report(error(&DIMENSIONS_READ, user, message).cite(reference));
        }
    }
    while let Some((value, member)) = reads.pop() {
        if let Some(members) = read.get_mut(&value.result()).filter(|members| **members & member == 0) {
            *members |= member;
            if value.op() == op::Phi {
                reads.extend(value.ids_from(0).step_by(2).map(|id| (Value(cx.module.def(id)), member)));
            }
        }
    }
    read
}
