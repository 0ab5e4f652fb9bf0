//! Every intrinsic that clang emits for HLSL, under each name that it has had.

use spvdx_model::spirv::BuiltIn as B;

use super::How::{Computes, Input, Instruction, Makes, Reads, Stage, Uses};
use super::{How, Making, Row, arithmetic, buffers, textures, waves};
use crate::lift::llvm::hlsl::stages::Stages;

const fn row(names: &'static [&'static str], takes: &'static str, how: How) -> Row {
    Row { names, takes, how }
}

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    row(&["frac", "rsqrt", "degrees", "radians", "length", "normalize", "isnan", "isinf"], "F", Instruction),
    row(&["ddx", "ddy", "fwidth", "ddx.coarse", "ddy.coarse", "ddx.fine", "ddy.fine"], "F", Instruction),
    row(&["cross", "distance", "reflect", "step"], "F=", Instruction),
    row(&["lerp", "smoothstep", "faceforward", "nclamp"], "F==", Instruction),
    row(&["sclamp", "uclamp"], "I==", Instruction),
    row(&["refract"], "F=f", Computes(arithmetic::refract)),
    row(&["saturate"], "F", Computes(arithmetic::saturate)),
    row(&["sign"], "N", Computes(arithmetic::sign)),
    row(&["all", "any"], "A", Computes(arithmetic::vote)),
    row(&["isfinite", "isnormal"], "F", Computes(arithmetic::classify)),
    row(&["imad", "umad"], "I==", Computes(arithmetic::multiply_add)),
    row(&["fdot", "sdot", "udot"], "N=", Computes(arithmetic::dot)),
    row(&["dot2", "dot3", "dot4"], "F=|f===|f=====|f=======", Computes(arithmetic::dot)),
    row(&["dot2add"], "sffff", Computes(arithmetic::dot_add)),
    row(&["dot4add.i8packed", "dot4add.u8packed"], "www", Computes(arithmetic::dot_add_packed)),
    row(&["firstbitlow", "firstbituhigh", "firstbitshigh"], "I", Computes(arithmetic::first_bit)),
    row(&["asdouble"], "W=", Computes(arithmetic::make_double)),
    row(&["splitdouble"], "D", Computes(arithmetic::split_double)),
    row(&["legacyf16tof32"], "I", Computes(arithmetic::from_half_bits)),
    row(&["legacyf32tof16"], "S", Computes(arithmetic::to_half_bits)),
    row(&["unpackhalf2x16"], "w", Computes(arithmetic::unpack_halves)),
    row(&["packhalf2x16"], "S", Computes(arithmetic::pack_halves)),
    row(&["pack.u8", "pack.s8", "pack.clamp.u8", "pack.clamp.s8"], "I", Computes(arithmetic::pack_bytes)),

    row(&["wave.all", "wave.any"], "b", Instruction),
    row(&["wave.is.first.lane"], "", Instruction),
    row(&["wave.readlane"], "Aw", Instruction),
    row(&["wave.ballot", "subgroup.ballot"], "b", Computes(waves::ballot)),
    row(&["wave.active.countbits", "wave.prefix.bit.count", "subgroup.prefix.bit.count"], "b", Computes(waves::count)),
    row(&["wave.all.equal"], "A", Computes(waves::all_equal)),
    row(&["wave.reduce.sum", "wave.reduce.usum", "wave.active.sum", "wave.active.usum"], "N", Computes(waves::combine)),
    row(&["wave.reduce.max", "wave.reduce.umax", "wave.active.max", "wave.active.umax"], "N", Computes(waves::combine)),
    row(&["wave.reduce.min", "wave.reduce.umin", "wave.product", "wave.uproduct"], "N", Computes(waves::combine)),
    row(&["wave.reduce.and", "wave.reduce.or", "wave.reduce.xor"], "I", Computes(waves::combine)),
    row(&["wave.prefix.sum", "wave.prefix.usum", "wave.prefix.product", "wave.prefix.uproduct"], "N", Computes(waves::combine)),
    row(&["quad.read.across.x", "quad.read.across.y", "quad.read.across.diagonal"], "A", Computes(waves::across)),
    row(&["group.memory.barrier", "group.memory.barrier.with.group.sync"], "", Computes(waves::barrier)),
    row(&["device.memory.barrier", "device.memory.barrier.with.group.sync"], "", Computes(waves::barrier)),
    row(&["all.memory.barrier", "all.memory.barrier.with.group.sync"], "", Computes(waves::barrier)),
    row(&["interlocked.add", "interlocked.and", "interlocked.or", "interlocked.xor"], "pi", Computes(waves::interlocked)),
    row(&["discard"], "|b", Computes(waves::discard)),

    row(&["thread.id", "thread.id.in.group", "group.id", "num.workgroups"], "w", Input),
    row(&["flattened.thread.id.in.group", "subgroup.id", "num.subgroups"], "", Input),
    row(&["wave.getlaneindex", "subgroup.local.invocation.id"], "", Reads(B::SubgroupLocalInvocationId)),
    row(&["wave.get.lane.count", "subgroup.size"], "", Reads(B::SubgroupSize)),
    row(&["view.id"], "", Reads(B::ViewIndex)),
    row(&["coverage"], "", Reads(B::SampleMask)),
    row(&["load.input"], "wwiw|wwwiw", Stage(Stages::load)),
    row(&["store.output"], "wwi_|wwwiw_", Stage(Stages::store)),

    row(&["resource.handlefrombinding", "handle.fromBinding"], "wwwwp|wwwwb|wwwwbp", Makes(Making::Bound { is_implicit: false })),
    row(&["resource.handlefromimplicitbinding"], "wwwwp|wwwwb|wwwwbp", Makes(Making::Bound { is_implicit: true })),
    row(&["resource.handlefromheap"], "w|wb", Makes(Making::Heap)),
    row(&["resource.counterhandlefrombinding"], "hww", Makes(Making::Counter { is_implicit: Some(false) })),
    row(&["resource.counterhandlefromimplicitbinding"], "hww", Makes(Making::Counter { is_implicit: Some(true) })),
    row(&["resource.counterhandlefromheap"], "h", Makes(Making::Counter { is_implicit: None })),
    row(&["resource.nonuniformindex"], "w", Makes(Making::NonUniform)),

    row(&["resource.getpointer", "resource.getbasepointer"], "hI|h", Uses(buffers::pointer)),
    row(&["resource.load.typedbuffer", "typedBufferLoad", "resource.load.rawbuffer"], "hw|hww", Uses(buffers::load)),
    row(&["resource.store.typedbuffer", "typedBufferStore", "resource.store.rawbuffer"], "hwN|hwwN", Uses(buffers::store)),
    row(&["resource.store.texture"], "hWN", Uses(buffers::store)),
    row(&["resource.load.cbufferrow.2", "resource.load.cbufferrow.4", "resource.load.cbufferrow.8"], "hw", Uses(buffers::load_row)),
    row(&["resource.updatecounter", "bufferUpdateCounter"], "hi", Uses(buffers::update_counter)),
    row(&["resource.getdimensions.x", "resource.getdimensions.xy", "resource.getdimensions.xyz"], "h", Uses(textures::dimensions)),
    row(&["resource.getdimensions.ms.xy", "resource.getdimensions.ms.xyz"], "h", Uses(textures::dimensions)),
    row(&["resource.getdimensions.levels.x", "resource.getdimensions.levels.xy", "resource.getdimensions.levels.xyz"], "hw", Uses(textures::dimensions)),
    row(&["resource.load.level", "resource.load.ms"], "hWwW", Uses(textures::load)),
    row(&["resource.sample"], "hhSW", Uses(textures::sample)),
    row(&["resource.sample.clamp"], "hhSWs", Uses(textures::sample)),
    row(&["resource.samplebias", "resource.samplelevel", "resource.samplecmp", "resource.samplecmplevelzero"], "hhSsW", Uses(textures::sample)),
    row(&["resource.samplebias.clamp", "resource.samplecmp.clamp"], "hhSsWs", Uses(textures::sample)),
    row(&["resource.samplegrad"], "hhSSSW", Uses(textures::sample)),
    row(&["resource.samplegrad.clamp"], "hhSSSWs", Uses(textures::sample)),
    row(&["resource.gather"], "hhSwW", Uses(textures::gather)),
    row(&["resource.gather.cmp"], "hhSsW|hhSswW", Uses(textures::gather)),
    row(&["resource.calculate.lod", "resource.calculate.lod.unclamped"], "hhS", Uses(textures::level_of_detail)),
];
