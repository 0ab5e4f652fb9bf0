//! Each `llvm.dx.*` and `llvm.spv.*` intrinsic that clang emits, on each kind of type.

use super::{BOTH, assert_has, assert_refused, both, shader};

/// Names, then the result and the parameters, where `T` is each of the types and `B` and `W` are `i1` and `i32` in its
/// shape and `E` its scalar.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &[&str])] = &[
    ("frac rsqrt degrees radians saturate rcp", "T; T", FLOATS),
    ("normalize", "T; T", &["<3 x float>", "<2 x half>"]),
    ("length", "E; T", &["float", "<3 x float>", "<2 x half>"]),
    ("distance fdot", "E; T; T", &["<3 x float>", "<2 x half>"]),
    ("reflect step", "T; T; T", &["float", "<3 x float>", "<2 x half>"]),
    ("refract", "T; T; T; E", &["float", "<3 x float>", "<2 x half>"]),
    ("cross", "T; T; T", &["<3 x float>", "<3 x half>"]),
    ("lerp smoothstep nclamp clamp", "T; T; T; T", FLOATS),
    ("faceforward", "T; T; T; T", &["float", "<3 x float>", "<2 x half>"]),
    ("isinf isnan isfinite isnormal", "B; T", NUMBERS.split_at(6).0),
    ("sclamp uclamp clamp imad umad", "T; T; T; T", INTEGERS),
    ("sign", "W; T", NUMBERS),
    ("all any", "i1; T", &["i1", "<1 x i1>", "<4 x i1>", "<16 x i1>", "half", "<3 x double>", "<2 x i64>"]),
    ("sdot udot", "E; T; T", &["<2 x i16>", "<4 x i32>", "<3 x i64>"]),
    ("dot2", "T; T; T; T; T", &["half", "float"]),
    ("dot2add", "float; float; T; T; T; T", &["half"]),
    ("dot4add.i8packed dot4add.u8packed", "T; T; T; T", &["i32"]),
    ("firstbitlow firstbituhigh firstbitshigh", "W; T", INTEGERS),
    ("asdouble", "T; W; W", &["double", "<3 x double>"]),
    ("legacyf16tof32", "T; W", &["float", "<3 x float>"]),
    ("legacyf32tof16", "W; T", &["float", "<3 x float>"]),
    ("packhalf2x16", "i32; T", &["<2 x float>"]),
    ("pack.u8 pack.s8 pack.clamp.u8 pack.clamp.s8", "i32; T", &["<4 x i16>", "<4 x i32>"]),
    ("wave.all wave.any quad.all quad.any", "T; T", &["i1"]),
    ("wave.active.countbits wave.prefix.bit.count subgroup.prefix.bit.count", "i32; T", &["i1"]),
    ("wave.ballot subgroup.ballot", "<4 x i32>; T", &["i1"]),
    ("wave.getlaneindex wave.get.lane.count subgroup.size subgroup.local.invocation.id", "T", &["i32"]),
    ("wave.all.equal", "B; T", VALUES),
    ("wave.readlane quad.read.lane.at", "T; T; i32", VALUES),
    ("wave.readlane.first quad.read.across.x quad.read.across.y quad.read.across.diagonal", "T; T", VALUES),
    ("wave.reduce.sum wave.product wave.reduce.min wave.prefix.sum wave.prefix.product", "T; T", NUMBERS),
    ("wave.reduce.and wave.reduce.or wave.reduce.xor wave.uproduct wave.prefix.usum", "T; T", INTEGERS),
    ("subgroup.multi.prefix.sum wave.multi.prefix.product", "T; T; i32; i32; i32; i32", &["float", "<2 x i64>"]),
    ("subgroup.multi.prefix.bit.and wave.multi.prefix.bit.xor", "T; T; i32; i32; i32; i32", &["i16", "<2 x i32>"]),
];

const NUMBERS: &[&str] = &[
    "half",
    "<1 x float>",
    "<3 x float>",
    "<6 x float>",
    "double",
    "<2 x double>",
    "i16",
    "<3 x i32>",
    "<5 x i32>",
    "<2 x i64>",
];
const FLOATS: &[&str] = NUMBERS.split_at(4).0;
const INTEGERS: &[&str] = NUMBERS.split_at(6).1;
const VALUES: &[&str] = &["i1", "<2 x i1>", "half", "<5 x float>", "double", "i16", "<2 x i64>"];

fn exported(name: &str, signature: &str, ty: &str) -> String {
    let scalar = ty.trim_end_matches('>').rsplit(' ').next().unwrap();
    let [bools, words] = ["i1", "i32"].map(|other| ty.replace(scalar, other));
    let signature = signature.replace('T', ty).replace('E', scalar).replace('B', &bools).replace('W', &words);
    let mut types = signature.split("; ");
    let result = types.next().unwrap();
    let parameters = types.enumerate().map(|(index, ty)| format!("{ty} %x{index}")).collect::<Vec<_>>().join(", ");
    format!("define {result} @f({parameters}) {{\n%y = call {result} @llvm.{name}({parameters})\nret {result} %y\n}}")
}

#[test]
fn each_on_numbers_has_a_valid_form_in_both_targets() {
    let mut failures = Vec::new();
    for &(names, signature, types) in ROWS {
        for (name, (index, ty)) in names.split(' ').flat_map(|name| types.iter().enumerate().map(move |it| (name, it)))
        {
            let ir = exported(&format!("{}.{name}", ["dx", "spv"][index % 2]), signature, ty);
            for &target in super::BOTH {
                let output = super::attempt(&ir, target, &Default::default());
                failures.extend(output.err().map(|error| format!("{name} on {ty} to {target:?}: {error}")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn all_64_bits_are_reversed() {
    assert_has(
        &both(&exported("bitreverse", "T; T", "i64").replace("define", "target triple = \"dxil\"\ndefine"))[1],
        &["unary.i64(i32 30"],
    );
}

#[test]
fn those_that_give_structs() {
    let [spirv, dxil] = both(
        "define i32 @f(double %x, i1 %vote) {
        %halves = call { i32, i32 } @llvm.dx.splitdouble.i32(double %x)
        %mask = call { i32, i32, i32, i32 } @llvm.dx.wave.ballot.i32(i1 %vote)
        %high = extractvalue { i32, i32 } %halves, 1
        %last = extractvalue { i32, i32, i32, i32 } %mask, 3
        %sum = add i32 %high, %last
        ret i32 %sum
        }",
    );
    assert_has(&spirv, &["OpBitcast %v2uint", "OpGroupNonUniformBallot"]);
    assert_has(&dxil, &["@dx.op.splitDouble", "@dx.op.waveActiveBallot"]);
}

/// A name and the arguments after the texture, then what SPIR-V and DXIL have for it.
#[rustfmt::skip]
const ON_TEXTURES: &[(&str, &str, &str, &str)] = &[
    ("<4 x float> sample", "S, C, O", "OpImageSampleImplicitLod", "sample.f32"),
    ("<4 x float> sample.clamp", "S, C, O, float %x", "ConstOffset|MinLod", "sample.f32"),
    ("<4 x float> samplebias", "S, C, float %x, O", "Bias|ConstOffset", "sampleBias"),
    ("<4 x float> samplebias.clamp", "S, C, float %x, O, float %x", "Bias|ConstOffset|MinLod", "sampleBias"),
    ("<4 x float> samplelevel", "S, C, float %x, O", "Lod|ConstOffset", "sampleLevel"),
    ("<4 x float> samplegrad", "S, C, C, C, O", "Grad|ConstOffset", "sampleGrad"),
    ("<4 x float> samplegrad.clamp", "S, C, C, C, O, float %x", "Grad|ConstOffset|MinLod", "sampleGrad"),
    ("float samplecmp", "S, C, float %x, O", "OpImageSampleDrefImplicitLod", "sampleCmp.f32"),
    ("float samplecmp.clamp", "S, C, float %x, O, float %x", "MinLod", "sampleCmp.f32"),
    ("float samplecmplevelzero", "S, C, float %x, O", "OpImageSampleDrefExplicitLod", "sampleCmpLevelZero"),
    ("<4 x float> gather", "S, C, i32 2, O", "OpImageGather", "textureGather.f32"),
    ("<4 x float> gather.cmp", "S, C, float %x, O", "OpImageDrefGather", "textureGatherCmp"),
    ("float calculate.lod", "S, C", "OpImageQueryLod", "calculateLOD"),
    ("float calculate.lod.unclamped", "S, C", "OpImageQueryLod", "calculateLOD"),
    ("<4 x float> load.level", "O, i32 1, O", "OpImageFetch", "textureLoad"),
    ("<3 x i32> getdimensions.levels.xy", "i32 1", "OpImageQueryLevels", "getDimensions"),
];

#[test]
fn each_on_textures_has_a_valid_form_in_both_targets() {
    let families = [
        ("dx", r#"target("dx.Texture", <4 x float>, 0, 0, 0, 2)"#, r#"target("dx.Sampler", 0)"#),
        ("spv", r#"target("spirv.Image", float, 1, 2, 0, 0, 1, 0)"#, r#"target("spirv.Sampler")"#),
    ];
    for ((prefix, texture, sampler), row) in
        families.into_iter().flat_map(|it| ON_TEXTURES.iter().map(move |row| (it, row)))
    {
        let (result, name) = row.0.rsplit_once(' ').unwrap();
        let arguments = row.1.replace('C', "<2 x float> %place").replace('O', "<2 x i32> <i32 1, i32 2>");
        let arguments = arguments.replace('S', &format!("{sampler} %sampler"));
        let [spirv, dxil] = both(&format!(
            "define {result} @f(<2 x float> %place, float %x) {{
            %texture = call {texture} @llvm.{prefix}.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
            %sampler = call {sampler} @llvm.{prefix}.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
            %y = call {result} @llvm.{prefix}.resource.{name}({texture} %texture, {arguments})
            ret {result} %y
            }}"
        ));
        assert_has(&spirv, &[row.2]);
        assert_has(&dxil, &[&format!("@dx.op.{}", row.3)]);
    }
}

#[test]
fn each_on_buffers_has_a_valid_form_in_both_targets() {
    let [typed, raw] =
        [r#"target("dx.TypedBuffer", <2 x i32>, 1, 0, 1)"#, r#"target("dx.RawBuffer", { i32, float }, 1, 0, 0)"#];
    let [spirv, dxil] = both(&format!(
        "define i1 @f(i32 %i) {{
        %index = call i32 @llvm.dx.resource.nonuniformindex(i32 %i)
        %typed = call {typed} @llvm.dx.resource.handlefromimplicitbinding(i32 0, i32 0, i32 4, i32 %index, ptr null)
        %raw = call {raw} @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, i1 false)
        %texel = call {{ <2 x i32>, i1 }} @llvm.dx.resource.load.typedbuffer({typed} %typed, i32 %i)
        %pair = extractvalue {{ <2 x i32>, i1 }} %texel, 0
        %resident = extractvalue {{ <2 x i32>, i1 }} %texel, 1
        %next = call i32 @llvm.dx.resource.updatecounter({raw} %raw, i8 1)
        call void @llvm.dx.resource.store.typedbuffer({typed} %typed, i32 %next, <2 x i32> %pair)
        %member = call {{ float, i1 }} @llvm.dx.resource.load.rawbuffer({raw} %raw, i32 %i, i32 4)
        %float = extractvalue {{ float, i1 }} %member, 0
        call void @llvm.dx.resource.store.rawbuffer({raw} %raw, i32 0, i32 4, float %float)
        %pointer = call ptr @llvm.dx.resource.getpointer({raw} %raw, i32 %i)
        %old = call i32 @llvm.dx.interlocked.add(ptr %pointer, i32 1)
        ret i1 %resident
        }}"
    ));
    assert_has(&spirv, &["OpImageSparseRead", "OpImageWrite", "NonUniform", "OpAtomicIAdd"]);
    assert_has(&dxil, &["checkAccessFullyMapped", "bufferUpdateCounter", "atomicBinOp", "rawBufferStore.f32"]);
}

#[test]
fn a_kernel_reads_the_built_ins_that_clang_has_intrinsics_for() {
    let ir = r#"target triple = "spirv64-unknown-unknown"
        define spir_kernel void @f(ptr addrspace(1) %out) {
        %size = call i64 @llvm.spv.workgroup.size.i64(i32 1)
        %lanes = call i32 @llvm.spv.subgroup.max.size()
        %generic = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
        %global = call ptr addrspace(1) @llvm.spv.generic.cast.to.ptr.explicit.p1(ptr addrspace(4) %generic)
        store i64 %size, ptr addrspace(1) %global
        store i32 %lanes, ptr addrspace(1) %out
        ret void
        }"#;
    let spirv = super::attempt(ir, spvdx::Target::Spirv, &Default::default()).unwrap();
    assert_has(&spirv, &["BuiltIn WorkgroupSize", "BuiltIn SubgroupMaxSize", "OpGenericCastToPtrExplicit"]);
}

#[test]
fn a_rounding_intrinsic_that_llvm_lacks_names_its_line() {
    for (call, reason) in [
        ("half @llvm.experimental.constrained.fptrunc.round(float 1.0, float 2.0)", "unknown intrinsic"),
        ("double @llvm.fptrunc.round.f64.f32(float 1.0, metadata !\"round.tonearest\")", "does not take"),
    ] {
        assert_refused(&shader("", &format!("%x = call {call}")), BOTH, reason, "%x = call");
    }
}
