//! What only SPIR-V has an instruction for, run after a translation from SPIR-V to SPIR-V.

use spvdx::{Binding, Descriptor, Target, TranslateOptions};

use crate::assembly::{assemble, words};
use crate::pipeline::{Pipeline, THREADS, explain};
use crate::values::{bits, numbered};
use crate::vulkan::{self, Resource};

/// As [`assemble`], with any third buffer at `t2`.
fn pipeline(head: &str, notes: &str, declarations: &str, code: &str, results: usize) -> Pipeline {
    let spirv = assemble(head, notes, declarations, code, results);
    let translation = spvdx::translate(&spirv, Target::Spirv, &TranslateOptions::default());
    let mut translation = translation.unwrap_or_else(|error| panic!("{}", explain(error)));
    let bind = |(binding, register): (u32, &str)| {
        Binding::new(register.parse().unwrap(), Descriptor { set: 0, binding }, false)
    };
    translation.bindings = (0..).zip(["t0", "u1", "t2"]).map(bind).collect();
    Pipeline::default().stage("text", translation)
}

const THIRD_BUFFER: &str =
    "OpDecorate %third DescriptorSet 0\nOpDecorate %third Binding 2\nOpDecorate %third NonWritable";

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_each_remainder_takes_its_own_sign() {
    let code = "%a = OpISub %uint %x %u16
        %odd = OpBitwiseAnd %uint %x %u1
        %step = OpIMul %uint %odd %u10
        %b = OpISub %uint %step %u5
        %r0 = OpSMod %uint %a %b
        %r1 = OpSRem %uint %a %b
        %fa = OpConvertSToF %float %a
        %fb = OpConvertSToF %float %b
        %mod = OpFMod %float %fa %fb
        %rem = OpFRem %float %fa %fb
        %r2 = OpConvertFToS %uint %mod
        %r3 = OpConvertFToS %uint %rem
        %long = OpSConvert %ulong %a
        %shifted = OpShiftRightLogical %ulong %long %u40
        %r4 = OpUConvert %uint %shifted";
    pipeline("OpCapability Int64", "", "%ulong = OpTypeInt 64 0", code, 5).check(&numbered(THREADS), |[x, ..]| {
        let (a, b) = (x as i32 - 16, if x % 2 == 1 { 5 } else { -5 });
        let modulo = (a % b + b) % b;
        words([modulo, a % b, modulo, a % b, (i64::from(a) as u64 >> 40) as i32].map(|it| it as u32))
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_matrices_are_read_in_their_own_order_and_at_their_own_stride() {
    let notes = format!(
        "{THIRD_BUFFER}
        OpDecorate %Third Block
        OpMemberDecorate %Third 0 Offset 0
        OpMemberDecorate %Third 1 Offset 112
        OpMemberDecorate %Pair 0 Offset 0
        OpMemberDecorate %Pair 0 RowMajor
        OpMemberDecorate %Pair 0 MatrixStride 16
        OpMemberDecorate %Pair 1 Offset 48
        OpMemberDecorate %Pair 1 ColMajor
        OpMemberDecorate %Pair 1 MatrixStride 32
        OpDecorate %Tail ArrayStride 8"
    );
    let declarations = "%float2 = OpTypeVector %float 2
        %float3 = OpTypeVector %float 3
        %matrix = OpTypeMatrix %float3 2
        %Pair = OpTypeStruct %matrix %matrix
        %Plain = OpTypeStruct %matrix %matrix
        %Tail = OpTypeRuntimeArray %float
        %Third = OpTypeStruct %Pair %Tail
        %ThirdPointer = OpTypePointer StorageBuffer %Third
        %PairPointer = OpTypePointer StorageBuffer %Pair
        %Column = OpTypePointer StorageBuffer %float3
        %one = OpConstant %float 1
        %hundred = OpConstant %float 100
        %weights = OpConstantComposite %float2 %one %hundred
        %third = OpVariable %ThirdPointer StorageBuffer";
    let code = "%column = OpBitwiseAnd %uint %x %u1
        %row = OpUMod %uint %x %u3
        %place = OpAccessChain %Column %third %u0 %u0 %column
        %across = OpLoad %float3 %place
        %f0 = OpVectorExtractDynamic %float %across %row
        %whole = OpAccessChain %PairPointer %third %u0
        %pair = OpLoad %Pair %whole
        %plain = OpCopyLogical %Plain %pair
        %second = OpCompositeExtract %matrix %plain 1
        %product = OpMatrixTimesVector %float3 %second %weights
        %f1 = OpVectorExtractDynamic %float %product %row
        %dots = OpVectorTimesMatrix %float2 %across %second
        %f2 = OpCompositeExtract %float %dots 1
        %r0 = OpConvertFToU %uint %f0
        %r1 = OpConvertFToU %uint %f1
        %r2 = OpConvertFToU %uint %f2
        %r3 = OpArrayLength %uint %third 1";
    let counting = Resource::Storage(bits((0..38u8).map(f32::from)));
    pipeline("", &notes, declarations, code, 4).bind("t2", counting).check(&numbered(THREADS), |[x, ..]| {
        let (first, second) = (|column: u32, row: u32| 4 * row + column, |column: u32, row: u32| 12 + 8 * column + row);
        let dot = (0..3).map(|row| first(x % 2, row) * second(1, row)).sum();
        words([first(x % 2, x % 3), second(0, x % 3) + 100 * second(1, x % 3), dot, 5])
    });
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_variable_pointer_chooses_between_buffers() {
    let notes = format!("{THIRD_BUFFER}\nOpDecorate %Word ArrayStride 4");
    let declarations = "%bool = OpTypeBool\n%third = OpVariable %BufferPointer StorageBuffer";
    let code = "%other = OpAccessChain %Word %third %u0 %u1
        %odd = OpBitwiseAnd %uint %x %u1
        %isOdd = OpIEqual %bool %odd %u1
        %chosen = OpSelect %Word %isOdd %other %casePointer
        %r0 = OpLoad %uint %chosen
        %moved = OpPtrAccessChain %Word %other %x
        %either = OpSelect %Word %isOdd %moved %other
        %r1 = OpLoad %uint %either
        %r2 = OpPtrDiff %uint %either %other
        %isSame = OpPtrEqual %bool %chosen %other
        %r3 = OpSelect %uint %isSame %u1 %u0";
    (pipeline("OpCapability VariablePointers", &notes, declarations, code, 4)
        .bind("t2", Resource::Storage((100..140).collect())))
    .check(&numbered(THREADS), |[x, ..]| words(if x % 2 == 1 { [101, 101 + x, x, 1] } else { [x, 101, 0, 0] }));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_phi_has_one_value_for_a_switch_that_reaches_it_twice() {
    let code = "OpSelectionMerge %after None
        OpSwitch %x %after 1 %after 2 %own 3 %after
        %own = OpLabel
        OpBranch %after
        %never = OpLabel
        OpBranch %after
        %after = OpLabel
        %r0 = OpPhi %uint %x %entry %u50 %own %u60 %never";
    pipeline("", "", "", code, 1).check(&numbered(THREADS), |[x, ..]| words([if x == 2 { 50 } else { x }]));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn reference_a_wave_operation_before_a_break_stays_in_its_loop_construct() {
    let code = "%turn = OpBitwiseAnd %uint %x %u1
        OpBranch %header
        %header = OpLabel
        %i = OpPhi %uint %u0 %entry %next %latch
        OpLoopMerge %after %latch None
        OpBranch %body
        %body = OpLabel
        %isMine = OpIEqual %bool %i %turn
        OpSelectionMerge %stays None
        OpBranchConditional %isMine %leaving %stays
        %stays = OpLabel
        OpBranch %latch
        %leaving = OpLabel
        %r0 = OpGroupNonUniformIAdd %uint %u3 Reduce %u1
        OpBranch %after
        %latch = OpLabel
        %next = OpIAdd %uint %i %u1
        OpBranch %header
        %after = OpLabel";
    let half = vulkan::wave_size().min(THREADS) as u32 / 2;
    pipeline("OpCapability GroupNonUniformArithmetic", "", "%bool = OpTypeBool", code, 1)
        .check(&numbered(THREADS), |_| words([half]));
}
