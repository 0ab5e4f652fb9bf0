//! What only SPIR-V has, run after a translation to DXIL and back.

use spvdx::{Binding, Descriptor, Target, TranslateOptions};

use crate::assembly::{assemble, words};
use crate::pipeline::{Pipeline, THREADS, explain};
use crate::values::numbered;
use crate::vulkan::{Resource, wave_size};

/// As [`assemble`].
fn pipeline(head: &str, notes: &str, declarations: &str, code: &str, results: usize) -> Pipeline {
    let spirv = assemble(head, notes, declarations, code, results);
    let translate = |bytes: &[u8], target, options| {
        spvdx::translate(bytes, target, &options).unwrap_or_else(|error| panic!("{}", explain(error)))
    };
    let (dxil, mut options) =
        (translate(&spirv, Target::Dxil, TranslateOptions::default()), TranslateOptions::default());
    options.bindings = vec![Binding::new("b0:1000".parse().unwrap(), Descriptor { set: 0, binding: 5 }, false)];
    Pipeline::default().stage("text", translate(&dxil.bytes, Target::Spirv, options))
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_push_constants_are_read_at_their_own_stride() {
    let notes = "OpDecorate %Packed ArrayStride 4\nOpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 8";
    let declarations = "%Packed = OpTypeArray %uint %u9
        %Push = OpTypeStruct %Packed
        %PushPointer = OpTypePointer PushConstant %Push
        %PushWord = OpTypePointer PushConstant %uint
        %push = OpVariable %PushPointer PushConstant";
    let code = "%index = OpUMod %uint %x %u9
        %chosen = OpAccessChain %PushWord %push %u0 %index
        %r0 = OpLoad %uint %chosen
        %fixed = OpAccessChain %PushWord %push %u0 %u3
        %r1 = OpLoad %uint %fixed";
    (pipeline("", notes, declarations, code, 2).bind("b0:1000", Resource::Constants((100..112).collect())))
        .check(&numbered(THREADS), |[x, ..]| words([102 + x % 9, 105]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_bytes_wrap_keep_their_sign_and_are_stored_alone() {
    let notes = "OpDecorate %Bytes ArrayStride 1
        OpDecorate %ByteBuffer Block
        OpMemberDecorate %ByteBuffer 0 Offset 0
        OpDecorate %bytes DescriptorSet 0
        OpDecorate %bytes Binding 2";
    let declarations = "%byte = OpTypeInt 8 0
        %b3 = OpConstant %byte 3
        %b37 = OpConstant %byte 37
        %Bytes = OpTypeRuntimeArray %byte
        %ByteBuffer = OpTypeStruct %Bytes
        %ByteBufferPointer = OpTypePointer StorageBuffer %ByteBuffer
        %Byte = OpTypePointer StorageBuffer %byte
        %bytes = OpVariable %ByteBufferPointer StorageBuffer";
    let code = "%place = OpAccessChain %Byte %bytes %u0 %x
        %old = OpLoad %byte %place
        %new = OpIMul %byte %old %b37
        OpStore %place %new
        %r0 = OpUConvert %uint %new
        %r1 = OpSConvert %uint %new
        %shifted = OpShiftRightArithmetic %byte %new %b3
        %r2 = OpUConvert %uint %shifted";
    let new = |thread: u32| (thread as u8).wrapping_mul(37);
    let packed = |byte: &dyn Fn(u32) -> u8| {
        (0..8).map(|word| u32::from_le_bytes([0, 1, 2, 3].map(|at| byte(4 * word + at)))).collect::<Vec<_>>()
    };
    let done = pipeline("OpCapability Int8\nOpCapability StorageBuffer8BitAccess", notes, declarations, code, 3)
        .bind("u2", Resource::Storage(packed(&|thread| thread as u8)))
        .check(&numbered(THREADS), |[x, ..]| {
            words([new(x).into(), new(x) as i8 as u32, (new(x) as i8 >> 3) as u8 as u32])
        });
    assert_eq!(done.words("u2"), packed(&new));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_zeroed_workgroup_memory_takes_floating_point_atomics() {
    let head = "OpCapability AtomicFloat32AddEXT\nOpExtension \"SPV_EXT_shader_atomic_float_add\"";
    let declarations = "%Sums = OpTypeArray %float %u70
        %SumsPointer = OpTypePointer Workgroup %Sums
        %Sum = OpTypePointer Workgroup %float
        %zeros = OpConstantNull %Sums
        %order = OpConstant %uint 264
        %sums = OpVariable %SumsPointer Workgroup %zeros";
    let code = "%last = OpAccessChain %Sum %sums %u69
        %amount = OpConvertUToF %float %x
        %old = OpAtomicFAddEXT %float %last %u2 %u0 %amount
        OpControlBarrier %u2 %u2 %order
        %sum = OpLoad %float %last
        %r0 = OpConvertFToU %uint %sum";
    pipeline(head, "", declarations, code, 1).check(&numbered(THREADS), |_| words([(0..THREADS as u32).sum()]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_variable_of_mixed_widths_is_indexed_at_run_time() {
    let declarations = "%ulong = OpTypeInt 64 0
        %Pair = OpTypeStruct %uint %ulong
        %Pairs = OpTypeArray %Pair %u2
        %PairsPointer = OpTypePointer Private %Pairs
        %PairPointer = OpTypePointer Private %Pair
        %near = OpConstant %ulong 21474836487
        %far = OpConstant %ulong 38654705675
        %pair0 = OpConstantComposite %Pair %u1 %near
        %pair1 = OpConstantComposite %Pair %u2 %far
        %table = OpConstantComposite %Pairs %pair0 %pair1
        %pairs = OpVariable %PairsPointer Private %table";
    let code = "%index = OpBitwiseAnd %uint %x %u1
        %place = OpAccessChain %PairPointer %pairs %index
        %pair = OpLoad %Pair %place
        %r0 = OpCompositeExtract %uint %pair 0
        %wide = OpCompositeExtract %ulong %pair 1
        %r1 = OpUConvert %uint %wide
        %high = OpShiftRightLogical %ulong %wide %u32
        %r2 = OpUConvert %uint %high";
    pipeline("OpCapability Int64", "", declarations, code, 3)
        .check(&numbered(THREADS), |[x, ..]| words([[1, 7, 5], [2, 11, 9]][x as usize % 2]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_fp16_vector_atomics_in_dxil() {
    let head = "OpCapability Float16
        OpCapability StorageBuffer16BitAccess
        OpCapability AtomicFloat16VectorNV
        OpExtension \"SPV_NV_shader_atomic_fp16_vector\"";
    let notes = "OpDecorate %Sum Block
        OpMemberDecorate %Sum 0 Offset 0
        OpDecorate %sum DescriptorSet 0
        OpDecorate %sum Binding 2";
    let declarations = "%half = OpTypeFloat 16
        %half2 = OpTypeVector %half 2
        %one = OpConstant %half 1
        %Sum = OpTypeStruct %half2
        %SumPointer = OpTypePointer StorageBuffer %Sum
        %Pair = OpTypePointer StorageBuffer %half2
        %sum = OpVariable %SumPointer StorageBuffer";
    let code = "%place = OpAccessChain %Pair %sum %u0
        %own = OpConvertUToF %half %x
        %amount = OpCompositeConstruct %half2 %one %own
        %old = OpAtomicFAddEXT %half2 %place %u1 %u0 %amount
        %r0 = OpCopyObject %uint %x";
    let done = (pipeline(head, notes, declarations, code, 1).bind("u2", Resource::Storage(vec![0])))
        .check(&numbered(THREADS), |[x, ..]| words([x]));
    // 32 and 496, as halves.
    assert_eq!(done.words("u2"), [0x5FC0_5000]);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_bytes_keep_their_signs_in_dot_products_and_scans() {
    let head = "OpCapability Int8
        OpCapability DotProduct
        OpCapability DotProductInput4x8Bit
        OpCapability GroupNonUniformArithmetic";
    let declarations = "%byte = OpTypeInt 8 0
        %byte4 = OpTypeVector %byte 4
        %b200 = OpConstant %byte 200
        %all = OpConstantComposite %byte4 %b200 %b200 %b200 %b200";
    let code = "%r0 = OpSUDot %uint %all %all
        %least = OpGroupNonUniformSMin %byte %u3 ExclusiveScan %b200
        %r1 = OpUConvert %uint %least
        %r2 = OpCopyObject %uint %x";
    let first = |x: u32| (x as usize).is_multiple_of(wave_size());
    pipeline(head, "", declarations, code, 3)
        .check(&numbered(THREADS), |[x, ..]| words([(4 * -56_i32 * 200) as u32, if first(x) { 127 } else { 200 }, x]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_fused_product_and_sum_rounds_once() {
    // 641 × 6700417 is 2^32 + 1, so with these the exact sum lies just beside halfway between two floats.
    const FACTORS: [f32; 2] = [641.0, 6_700_417.0];
    let declarations = format!("%left = OpConstant %float {}\n%right = OpConstant %float {}", FACTORS[0], FACTORS[1]);
    let code = "%addend = OpBitcast %float %x
        %sum = OpFmaKHR %float %left %right %addend
        %r0 = OpBitcast %uint %sum
        %negated = OpFNegate %float %left
        %difference = OpFmaKHR %float %negated %right %addend
        %r1 = OpBitcast %uint %difference";
    let addends = (0..4).flat_map(|step| [1.0, -1.0].map(|sign| (sign * 2f32.powi(56)).to_bits() + step));
    let addends = addends.chain([0.0, 1.5, -2f32.powi(32), 1e-20, f32::INFINITY].map(f32::to_bits));
    let cases: Vec<_> = addends.cycle().take(THREADS).map(|bits| [bits, 0, 0, 0]).collect();
    pipeline("OpCapability FMAKHR\nOpExtension \"SPV_KHR_fma\"", "", &declarations, code, 2)
        .check(&cases, |[x, ..]| {
            words([FACTORS[0], -FACTORS[0]].map(|left| left.mul_add(FACTORS[1], f32::from_bits(x)).to_bits()))
        });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_fused_sum_of_halves_rounds_once() {
    // The product is 1 + 2^-18, and from 2048 on halves are 2 apart.
    const FIRST_ADDEND: u32 = 0x6800;
    let head = "OpCapability FMAKHR\nOpCapability Float16\nOpCapability Int16\nOpExtension \"SPV_KHR_fma\"";
    let declarations = format!(
        "%half = OpTypeFloat 16\n%short = OpTypeInt 16 0
        %left0 = OpConstant %half 0.939453125\n%left1 = OpConstant %half -0.939453125
        %right = OpConstant %half 1.064453125
        %start = OpConstant %uint {FIRST_ADDEND}"
    );
    let sum = |n| {
        format!(
            "%sum{n} = OpFmaKHR %half %left{n} %right %addend\n%bits{n} = OpBitcast %short %sum{n}\n%r{n} = OpUConvert %uint %bits{n}\n"
        )
    };
    let addend = "%word = OpIAdd %uint %start %x\n%bits = OpUConvert %short %word\n%addend = OpBitcast %half %bits";
    pipeline(head, "", &declarations, &format!("{addend}\n{}{}", sum(0), sum(1)), 2)
        .check(&numbered(THREADS), |[x, ..]| words([FIRST_ADDEND + x + 1, FIRST_ADDEND + x - 1]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_an_exponent_of_any_width_keeps_its_sign() {
    let head = "OpCapability Int8\nOpCapability Int64\n%glsl = OpExtInstImport \"GLSL.std.450\"";
    let declarations = "%byte = OpTypeInt 8 1\n%long = OpTypeInt 64 1
        %far = OpConstant %long -4294967296
        %one = OpConstant %float 1";
    let code = "%down = OpSNegate %uint %x
        %narrow = OpSConvert %byte %down
        %small = OpExtInst %float %glsl Ldexp %one %narrow
        %r0 = OpBitcast %uint %small
        %wide = OpSConvert %long %x
        %huge = OpIMul %long %wide %far
        %nothing = OpExtInst %float %glsl Ldexp %one %huge
        %r1 = OpBitcast %uint %nothing";
    pipeline(head, "", declarations, code, 2)
        .check(&numbered(THREADS), |[x, ..]| words([0.5f32.powi(x as i32), f32::from(x == 0)].map(f32::to_bits)));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_the_root_of_a_double_nan_is_nan_and_infinities_have_an_angle() {
    let head = "OpCapability Float64\nOpCapability SignedZeroInfNanPreserve\n%glsl = OpExtInstImport \"GLSL.std.450\"";
    let modes = "OpExecutionMode %main SignedZeroInfNanPreserve 32\nOpExecutionMode %main SignedZeroInfNanPreserve 64";
    let declarations = "%bool = OpTypeBool\n%double = OpTypeFloat 64\n%top = OpConstant %uint 0x7f800000\n%hundred = OpConstant %float 100";
    let code = "%bits = OpIAdd %uint %top %x
        %special = OpBitcast %float %bits
        %wide = OpFConvert %double %special
        %root = OpExtInst %double %glsl Sqrt %wide
        %lost = OpIsNan %bool %root
        %r0 = OpSelect %uint %lost %u1 %u0
        %angle = OpExtInst %float %glsl Atan2 %special %special
        %scaled = OpFMul %float %angle %hundred
        %none = OpIsNan %bool %angle
        %whole = OpConvertFToU %uint %scaled
        %r1 = OpSelect %uint %none %u0 %whole";
    pipeline(head, modes, declarations, code, 2)
        .check(&numbered(THREADS), |[x, ..]| words(if x == 0 { [0, 78] } else { [1, 0] }));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_group_operations_within_a_wave_are_wave_operations() {
    let head = "OpCapability Groups\nOpExtension \"SPV_AMD_shader_ballot\"";
    let code = "%r0 = OpGroupIAddNonUniformAMD %uint %u3 ExclusiveScan %u1\n%r1 = OpGroupUMin %uint %u3 Reduce %x";
    let lanes = wave_size() as u32;
    pipeline(head, "", "", code, 2).check(&numbered(THREADS), |[x, ..]| words([x % lanes, x - x % lanes]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_matrix_of_halves_is_inverted_though_its_determinant_is_no_half() {
    let head = "OpCapability Float16\n%glsl = OpExtInstImport \"GLSL.std.450\"";
    let declarations = "%half = OpTypeFloat 16
        %Column = OpTypeVector %half 2
        %Matrix = OpTypeMatrix %Column 2
        %zero = OpConstant %half 0
        %large = OpConstant %half 512";
    let code = "%power = OpUMod %uint %x %u4
        %factor = OpShiftLeftLogical %uint %u1 %power
        %narrow = OpConvertUToF %half %factor
        %scale = OpFMul %half %narrow %large
        %left = OpCompositeConstruct %Column %scale %zero
        %right = OpCompositeConstruct %Column %zero %scale
        %matrix = OpCompositeConstruct %Matrix %left %right
        %inverse = OpExtInst %Matrix %glsl MatrixInverse %matrix
        %corner = OpCompositeExtract %half %inverse 1 1
        %wide = OpFConvert %float %corner
        %r0 = OpBitcast %uint %wide";
    pipeline(head, "", declarations, code, 1)
        .check(&numbered(THREADS), |[x, ..]| words([((512 << (x % 4)) as f32).recip().to_bits()]));
}
