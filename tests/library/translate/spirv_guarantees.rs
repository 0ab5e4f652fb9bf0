//! From SPIR-V: the signs, modes, coherence and sizes that the hub does not hold in its instructions.

use spvdx::{Target, TranslateError};

use super::fixtures::{compute, shader, text, translated, with_values};
use crate::support::assert_has;

#[test]
fn a_signed_integer_is_not_relaxed_as_an_unsigned_one() {
    let relaxed = |ty: &str| {
        let code = format!(
            "%word = OpLoad %uint %first\n%less = OpISub %{ty} %word %u5\n%half = OpSDiv %uint %less %u2\nOpStore %first %half"
        );
        let module = compute("", "OpDecorate %less RelaxedPrecision", "%int = OpTypeInt 32 1", &code);
        text(&translated(&module, Target::Spirv)).contains("RelaxedPrecision")
    };
    assert!(relaxed("uint") && !relaxed("int"));
}

/// A shader that reads or writes `%other`, which has one member.
fn with_member(head: &str, notes: &str, member: &str, code: &str) -> String {
    let notes = format!(
        "{notes}\nOpDecorate %Other Block\nOpMemberDecorate %Other 0 Offset 0
        OpDecorate %other DescriptorSet 0\nOpDecorate %other Binding 1"
    );
    let declarations = format!(
        "%int = OpTypeInt 32 1\n%Member = {member}\n%Other = OpTypeStruct %Member
        %OtherPointer = OpTypePointer StorageBuffer %Other\n%MemberPointer = OpTypePointer StorageBuffer %Member
        %other = OpVariable %OtherPointer StorageBuffer"
    );
    let code = format!("%member = OpAccessChain %MemberPointer %other %u0\n{code}");
    text(&translated(&compute(head, &notes, &declarations, &code), Target::Spirv))
}

#[test]
fn signed_narrow_integers_that_are_only_stored_need_no_arithmetic() {
    let code = "%read = OpLoad %Member %member\n%wide = OpSConvert %int %read\n%sum = OpIAdd %int %wide %wide
        %narrow = OpSConvert %Member %sum\nOpStore %member %narrow";
    let text = with_member("OpCapability StorageBuffer16BitAccess", "", "OpTypeInt 16 1", code);
    assert!(text.contains("OpSConvert %short") && !text.contains("Int16"), "{text}");
}

#[test]
fn a_buffer_that_is_only_read_keeps_its_coherence() {
    let code = "%read = OpLoad %Member %member MakePointerVisible|NonPrivatePointer %u5
        %wide = OpUConvert %uint %read\nOpStore %first %wide";
    let head = "OpCapability VulkanMemoryModel\nOpCapability Int64\nOpMemoryModel Logical Vulkan";
    let text = with_member(head, "OpDecorate %other NonWritable", "OpTypeInt 64 0", code);
    assert_has(&text, &["MakePointerVisible"]);
}

#[test]
fn each_step_of_a_product_has_its_fast_math_mode() {
    let head = "OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"";
    let notes = "OpMemberDecorate %Other 0 ColMajor\nOpMemberDecorate %Other 0 MatrixStride 16
        OpDecorate %square FPFastMathMode None";
    let code = "%read = OpLoad %Member %member\n%column = OpCompositeExtract %float4 %read 0
        %square = OpOuterProduct %Member %column %column\nOpStore %member %square";
    let text = with_member(head, notes, "OpTypeMatrix %float4 4", code);
    assert_eq!([text.matches("OpFMul").count(), text.matches("FPFastMathMode").count()], [4, 4], "{text}");
}

#[test]
fn indices_of_64_bits_are_refused() {
    let head = "OpCapability Shader64BitIndexingEXT\nOpExtension \"SPV_EXT_shader_64bit_indexing\"";
    let outcome =
        with_values(&compute(head, "OpExecutionMode %main Shader64BitIndexingEXT", "", ""), Target::Spirv, &[]);
    assert!(
        matches!(outcome, Err(TranslateError::Unsupported { feature, .. }) if feature.starts_with("64-bit indexing"))
    );
}

#[test]
fn the_offset_of_a_raw_chain_is_unsigned() {
    let head = "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses\nOpCapability RawAccessChainsNV
        OpExtension \"SPV_NV_raw_access_chains\"\nOpMemoryModel PhysicalStorageBuffer64 GLSL450";
    let declarations = "%ulong = OpTypeInt 64 0\n%at = OpConstant %ulong 4096
        %Far = OpTypePointer PhysicalStorageBuffer %uint";
    let code = "%offset = OpLoad %uint %first\n%base = OpConvertUToPtr %Far %at
        %far = OpRawAccessChainNV %Far %base %u0 %u0 %offset\nOpStore %far %u1 Aligned 4";
    let text = text(&translated(&compute(head, "", declarations, code), Target::Spirv));
    assert!(text.contains("OpUConvert %ulong") && !text.contains("OpSConvert"), "{text}");
}

const RAYS: &str = "OpCapability RayTracingKHR\nOpExtension \"SPV_KHR_ray_tracing\"";

#[test]
fn a_payload_that_is_not_used_keeps_its_type() {
    let declarations =
        "%Payload = OpTypeStruct %float4 %float4\n%Pointer = OpTypePointer IncomingRayPayloadKHR %Payload
        %payload = OpVariable %Pointer IncomingRayPayloadKHR";
    let miss = shader("MissKHR", RAYS, "", declarations, "");
    for input in [translated(&miss, Target::Llvm).bytes, translated(&miss, Target::Spirv).bytes, miss] {
        assert_has(&text(&translated(&input, Target::Dxil)), &["{ <4 x float>, <4 x float> }"]);
    }
}

#[test]
fn a_shader_record_may_end_in_an_array_without_a_length() {
    let notes = "OpDecorate %Record Block\nOpMemberDecorate %Record 0 Offset 0\nOpMemberDecorate %Record 1 Offset 4
        OpDecorate %Floats ArrayStride 4";
    let declarations = "%Floats = OpTypeRuntimeArray %float\n%Record = OpTypeStruct %uint %Floats
        %Pointer = OpTypePointer ShaderRecordBufferKHR %Record\n%Float = OpTypePointer ShaderRecordBufferKHR %float
        %record = OpVariable %Pointer ShaderRecordBufferKHR\n%Payload = OpTypePointer IncomingRayPayloadKHR %float
        %payload = OpVariable %Payload IncomingRayPayloadKHR";
    let code = "%at = OpAccessChain %Float %record %u1 %u6\n%read = OpLoad %float %at\nOpStore %payload %read";
    let output = translated(&shader("MissKHR", RAYS, notes, declarations, code), Target::Spirv);
    assert_has(&text(&output), &["OpTypeArray %uint %uint_16384", " %uint_0 %uint_7"]);
}

#[test]
fn a_load_past_the_end_of_a_uniform_buffer_is_zero() {
    let notes = "OpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0\nOpMemberDecorate %Block 1 Offset 16
        OpDecorate %Rows ArrayStride 16\nOpDecorate %block DescriptorSet 0\nOpDecorate %block Binding 1";
    let declarations = "%Rows = OpTypeArray %uint %u2\n%Block = OpTypeStruct %uint %Rows
        %Pointer = OpTypePointer Uniform %Block\n%Row = OpTypePointer Uniform %uint\n%block = OpVariable %Pointer Uniform";
    let code = "%at = OpAccessChain %Row %block %u1 %u2\n%read = OpLoad %uint %at\nOpStore %first %read";
    assert!(!text(&translated(&compute("", notes, declarations, code), Target::Spirv)).contains("OpLoad"));
}

#[test]
fn a_derivative_of_a_half_keeps_its_extension() {
    let head = "OpCapability Float16\nOpExtension \"SPV_AMD_gpu_shader_half_float\"";
    let notes = "OpExecutionMode %main OriginUpperLeft\nOpDecorate %tint Location 0";
    let declarations = "%half = OpTypeFloat 16\n%Tint = OpTypePointer Output %float\n%tint = OpVariable %Tint Output";
    let code = "%read = OpLoad %float %tint\n%narrow = OpFConvert %half %read\n%slope = OpDPdx %half %narrow
        %wide = OpFConvert %float %slope\nOpStore %tint %wide";
    let output = translated(&shader("Fragment", head, notes, declarations, code), Target::Spirv);
    assert_has(&text(&output), &["SPV_AMD_gpu_shader_half_float"]);
}

#[test]
fn an_index_into_descriptors_that_is_not_constant_has_its_capability() {
    let notes = "OpDecorate %buffers DescriptorSet 0\nOpDecorate %buffers Binding 1";
    let declarations = "%Buffers = OpTypeArray %Buffer %u4\n%Pointer = OpTypePointer StorageBuffer %Buffers
        %buffers = OpVariable %Pointer StorageBuffer";
    for (descriptor, word, is_dynamic) in [("%index", "%u1", true), ("%u1", "%index", false)] {
        let code = format!(
            "%index = OpLoad %uint %first\n%word = OpAccessChain %Word %buffers {descriptor} %u0 {word}\nOpStore %word %u1"
        );
        let text = text(&translated(&compute("", notes, declarations, &code), Target::Spirv));
        assert_eq!(text.contains("StorageBufferArrayDynamicIndexing"), is_dynamic, "{text}");
    }
}

#[test]
fn the_size_of_a_group_comes_before_a_matrix_of_that_group() {
    let notes = "OpExecutionModeId %main LocalSizeId %width %u1 %u1\nOpDecorate %width SpecId 0";
    let declarations = "%width = OpSpecConstant %uint 64
        %Matrix = OpTypeCooperativeMatrixKHR %uint %u2 %u8 %u8 %u2\n%ones = OpConstantComposite %Matrix %u1";
    let module = compute(MATRICES, notes, declarations, "OpCooperativeMatrixStoreKHR %first %ones %u0 %u8");
    assert_has(&text(&translated(&module, Target::Spirv)), &["LocalSizeId", "OpCooperativeMatrixStoreKHR"]);
}

#[test]
fn different_defaults_for_one_id_get_a_warning_unless_it_has_a_value() {
    let warnings = |second: u32, values: &[(u32, &str)]| {
        let declarations = format!("%a = OpSpecConstant %uint 1\n%b = OpSpecConstant %uint {second}");
        let code = "%sum = OpIAdd %uint %a %b\nOpStore %first %sum";
        let module = compute("", "OpDecorate %a SpecId 0\nOpDecorate %b SpecId 0", &declarations, code);
        with_values(&module, Target::Dxil, values).unwrap().warnings.concat()
    };
    assert_has(&warnings(32, &[]), &["constant 0 is declared with different defaults"]);
    assert_eq!([warnings(1, &[]), warnings(32, &[(0, "8")])], [""; 2]);
}

#[test]
fn a_mixed_dot_product_is_computed_in_32_bits() {
    let head = "OpCapability Float16\nOpCapability DotProductFloat16AccFloat32VALVE
        OpExtension \"SPV_VALVE_mixed_float_dot_product\"";
    let code = "%word = OpLoad %uint %first\n%pair = OpBitcast %half2 %word\n%so_far = OpBitcast %float %word
        %sum = OpFDot2MixAcc32VALVE %float %pair %pair %so_far\n%bits = OpBitcast %uint %sum\nOpStore %first %bits";
    let module = compute(head, "", "%half = OpTypeFloat 16\n%half2 = OpTypeVector %half 2", code);
    assert_has(&text(&translated(&module, Target::Dxil)), &["fpext half", "@dx.op.dot2.f32", "fadd fast float"]);
}

/// The types and alignments of the loads that come of one from a device address, which LLVM IR gives that alignment.
fn loads_at_address(ty: &str, alignment: u32) -> Vec<String> {
    let head = "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses\nOpMemoryModel PhysicalStorageBuffer64 GLSL450";
    let declarations = format!(
        "%ulong = OpTypeInt 64 0\n%Far = OpTypePointer PhysicalStorageBuffer %{ty}\n%address = OpConstant %ulong 4100"
    );
    let code =
        format!("%far = OpConvertUToPtr %Far %address\n%x = OpLoad %{ty} %far Aligned 32\nOpStore %far %x Aligned 32");
    let ir = text(&translated(&compute(head, "", &declarations, &code), Target::Llvm));
    let text = text(&translated(ir.replace("align 32", &format!("align {alignment}")).as_bytes(), Target::Spirv));
    let loads = text.lines().filter_map(|line| line.split_once("OpLoad ")).map(|it| Vec::from_iter(it.1.split(' ')));
    loads.map(|words| format!("{} {}", words[0], words[3])).collect()
}

#[test]
fn an_access_through_a_device_address_claims_the_alignment_that_it_has() {
    assert_eq!(loads_at_address("float4", 16), ["%v4float 16"]);
    assert_eq!(loads_at_address("ulong", 8), ["%ulong 8"]);
    assert_eq!(loads_at_address("ulong", 4), ["%uint 4"; 2]);
}

const MATRICES: &str = "OpCapability VulkanMemoryModel\nOpCapability CooperativeMatrixKHR
    OpExtension \"SPV_KHR_cooperative_matrix\"\nOpMemoryModel Logical Vulkan";

#[test]
fn a_type_that_is_only_asked_for_its_length_has_its_capability() {
    let declarations = "%half = OpTypeFloat 16\n%Matrix = OpTypeCooperativeMatrixKHR %half %u3 %u8 %u8 %u2";
    let code = "%length = OpCooperativeMatrixLengthKHR %uint %Matrix\nOpStore %first %length";
    let module = compute(&format!("OpCapability Float16\n{MATRICES}"), "", declarations, code);
    assert_has(&text(&translated(&module, Target::Spirv)), &["OpCapability Float16"]);
}

#[test]
fn a_function_is_applied_to_each_component_of_signed_matrices() {
    let head = format!("OpCapability CooperativeMatrixPerElementOperationsNV\n{MATRICES}")
        .replace("OpMemoryModel", "OpExtension \"SPV_NV_cooperative_matrix2\"\nOpMemoryModel");
    let declarations = "%int = OpTypeInt 32 1\n%Matrix = OpTypeCooperativeMatrixKHR %int %u3 %u8 %u8 %u2
        %Map = OpTypeFunction %int %uint %uint %int %int
        %subtract = OpFunction %int None %Map
        %row = OpFunctionParameter %uint\n%column = OpFunctionParameter %uint\n%x = OpFunctionParameter %int
        %y = OpFunctionParameter %int\n%body = OpLabel\n%z = OpISub %int %x %y\nOpReturnValue %z\nOpFunctionEnd";
    let code = "%before = OpCooperativeMatrixLoadKHR %Matrix %first %u0 %u8
        %other = OpCooperativeMatrixLoadKHR %Matrix %first %u1 %u8
        %after = OpCooperativeMatrixPerElementOpNV %Matrix %before %subtract %other
        OpCooperativeMatrixStoreKHR %first %after %u0 %u8";
    let text = text(&translated(&compute(&head, "", declarations, code), Target::Spirv));
    assert!(text.contains("PerElementOp") && text.matches("OpBitcast").count() == 3, "{text}");
}

#[test]
fn a_cooperative_vector_is_loaded_from_a_device_address() {
    let head = "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses\nOpCapability VulkanMemoryModel
        OpCapability CooperativeVectorNV\nOpExtension \"SPV_NV_cooperative_vector\"
        OpMemoryModel PhysicalStorageBuffer64 Vulkan";
    let declarations = "%ulong = OpTypeInt 64 0\n%address = OpConstant %ulong 4096
        %Far = OpTypePointer PhysicalStorageBuffer %Words\n%Vector = OpTypeCooperativeVectorNV %uint %u8";
    let code = "%far = OpConvertUToPtr %Far %address\n%vector = OpCooperativeVectorLoadNV %Vector %far %u0 Aligned 16
        %lane = OpCompositeExtract %uint %vector 1\nOpStore %first %lane";
    let text = text(&translated(&compute(head, "", declarations, code), Target::Spirv));
    assert_has(&text, &["OpTypePointer PhysicalStorageBuffer %_runtimearr_uint", "OpCooperativeVectorLoadNV"]);
}
