//! Valid SPIR-V of kinds that DXC does not emit, and other producers do.

use spvdx::Target;

use super::fixtures::{compute, refusal, shader, text, translated};

const TARGETS: [Target; 3] = [Target::Spirv, Target::Dxil, Target::Llvm];

/// What follows `decoration` for each variable of the SPIR-V output, by its name.
fn decorated(spirv: &[u8], decoration: &str) -> Vec<String> {
    let text = text(&translated(spirv, Target::Spirv));
    let lines = text.lines().filter_map(|line| line.trim().strip_prefix("OpDecorate %")?.split_once(decoration));
    lines.map(|(name, rest)| format!("{}{rest}", name.trim())).collect()
}

#[test]
fn an_endless_loop_gets_an_exit_that_is_never_taken() {
    let endless = "OpBranch %loop
        %loop = OpLabel
        OpLoopMerge %never %loop None
        OpBranch %loop
        %never = OpLabel";
    let code = format!(
        "%x = OpLoad %uint %first
        %is_stuck = OpIEqual %bool %x %u7
        OpSelectionMerge %after None
        OpBranchConditional %is_stuck %stuck %after
        %stuck = OpLabel\n{endless}\nOpBranch %after
        %after = OpLabel
        OpStore %first %u1"
    );
    let dxil = translated(&compute("", "", "", &code), Target::Dxil);
    assert!(text(&dxil).contains("@dx.break.cond") && text(&dxil).matches("ret void").count() == 2);
    assert_eq!(text(&translated(&dxil.bytes, Target::Spirv)).matches("OpLoopMerge").count(), 1);
    let head = "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"";
    let task = shader("TaskEXT", head, "OpExecutionMode %main LocalSize 1 1 1", "", endless);
    assert!(refusal(&task, Target::Dxil).starts_with("endless loops in a task shader"));
}

#[test]
fn only_the_entry_points_that_use_zeroed_workgroup_memory_clear_it() {
    let declarations = "%Shared = OpTypePointer Workgroup %uint
        %zero = OpConstantNull %uint
        %shared = OpVariable %Shared Workgroup %zero
        %other = OpFunction %void None %fn\n%start = OpLabel\nOpReturn\nOpFunctionEnd";
    let notes = "OpEntryPoint Vertex %other \"other\"\nOpExecutionMode %main LocalSize 4 1 1";
    let spirv = shader("GLCompute", "", notes, declarations, "%old = OpAtomicIIncrement %uint %shared %u2 %u0");
    assert_eq!(text(&translated(&spirv, Target::Dxil)).matches("call void @dx.op.barrier").count(), 1);
}

#[test]
fn a_split_barrier_waits_in_its_second_half() {
    let head = "OpCapability SplitBarrierINTEL\nOpExtension \"SPV_INTEL_split_barrier\"";
    let orders = "%release = OpConstant %uint 260\n%acquire = OpConstant %uint 258";
    let code = "OpControlBarrierArriveINTEL %u2 %u2 %release\nOpControlBarrierWaitINTEL %u2 %u2 %acquire";
    let text = text(&translated(&compute(head, "", orders, code), Target::Dxil));
    let modes = text.lines().filter_map(|line| line.split_once("barrier(i32 80, i32 ")?.1.split(')').next());
    assert_eq!(modes.collect::<Vec<_>>(), ["8", "9"]);
}

#[test]
fn a_variable_of_type_void_is_left_out() {
    let code = "%nothing = OpVariable %Nothing Function";
    let spirv = shader("Vertex", "", "", "%Nothing = OpTypePointer Function %void", code);
    assert!(!text(&translated(&spirv, Target::Spirv)).contains("OpVariable"));
    assert!(!text(&translated(&spirv, Target::Dxil)).contains("alloca"));
    assert!(!text(&translated(&spirv, Target::Llvm)).contains("alloca void"));
}

#[test]
fn members_are_not_interpolated_into_a_render_target() {
    let notes = "OpExecutionMode %main OriginUpperLeft
        OpName %out \"out\"
        OpDecorate %out Location 0
        OpMemberDecorate %Pair 1 Centroid";
    let declarations = "%Pair = OpTypeStruct %float %float
        %Pointer = OpTypePointer Output %Pair
        %out = OpVariable %Pointer Output";
    assert!(decorated(&shader("Fragment", "", notes, declarations, ""), "Centroid").is_empty());
    let notes = notes.split_once('\n').unwrap().1;
    assert_eq!(decorated(&shader("Vertex", "", notes, declarations, ""), "Centroid"), ["out_1"]);
}

#[test]
fn transform_feedback_captures_each_member_at_its_place() {
    let head = "OpCapability TransformFeedback\nOpCapability Float64";
    let notes = "OpExecutionMode %main Xfb
        OpName %s \"s\"
        OpName %b \"b\"
        OpDecorate %s Location 0\nOpDecorate %s XfbBuffer 0\nOpDecorate %s XfbStride 64\nOpDecorate %s Offset 8
        OpDecorate %b Location 8\nOpDecorate %b XfbBuffer 1\nOpDecorate %b XfbStride 16
        OpDecorate %Block Block\nOpMemberDecorate %Block 1 Offset 4";
    let declarations = "%double = OpTypeFloat 64
        %Inner = OpTypeStruct %float %double %float
        %Outer = OpTypeStruct %float %Inner %float4
        %Block = OpTypeStruct %float %float
        %Blocks = OpTypeArray %Block %u2
        %OuterPointer = OpTypePointer Output %Outer
        %BlocksPointer = OpTypePointer Output %Blocks
        %s = OpVariable %OuterPointer Output
        %b = OpVariable %BlocksPointer Output";
    let spirv = shader("Vertex", head, notes, declarations, "");
    let offsets = ["s_0 8", "s_1_0 16", "s_1_1 24", "s_1_2 32", "s_2 40", "b_0_1 4", "b_1_1 4"];
    assert_eq!(decorated(&spirv, "Offset"), offsets);
    assert_eq!(decorated(&spirv, "XfbBuffer")[5..], ["b_0_0 1", "b_0_1 1", "b_1_0 2", "b_1_1 2"]);
}

#[test]
fn a_tensor_of_signed_integers_moves_signed_ones() {
    let head = "OpCapability TensorsARM\nOpExtension \"SPV_ARM_tensors\"";
    let declarations = "%int = OpTypeInt 32 1
        %outside = OpConstant %int -1
        %Place = OpTypeArray %uint %u1
        %place = OpConstantNull %Place
        %Tensor = OpTypeTensorARM %int %u1
        %Pointer = OpTypePointer UniformConstant %Tensor
        %variable = OpVariable %Pointer UniformConstant";
    let code = "%tensor = OpLoad %Tensor %variable
        %read = OpTensorReadARM %int %tensor %place OutOfBoundsValueARM %outside
        %twice = OpIAdd %int %read %read
        OpTensorWriteARM %tensor %place %twice";
    let notes = "OpDecorate %variable DescriptorSet 0\nOpDecorate %variable Binding 1";
    let text = text(&translated(&compute(head, notes, declarations, code), Target::Spirv));
    assert!(text.contains("OpTensorReadARM %int"), "{text}");
}

#[test]
fn a_resource_without_a_name_is_reported_by_its_descriptor() {
    let notes = "OpDecorate %many DescriptorSet 2\nOpDecorate %many Binding 3
        OpDecorate %next DescriptorSet 2\nOpDecorate %next Binding 4";
    let declarations = "%Many = OpTypeArray %Buffer %u4
        %ManyPointer = OpTypePointer StorageBuffer %Many
        %many = OpVariable %ManyPointer StorageBuffer
        %next = OpVariable %BufferPointer StorageBuffer";
    let code = "%word = OpAccessChain %Word %many %u1 %u0 %u0\nOpStore %word %u1";
    let warnings = translated(&compute("", notes, declarations, code), Target::Dxil).warnings;
    assert!(warnings[0].starts_with("set 2, binding 3 would overlap"), "{warnings:?}");
}

fn image_in_struct(code: &str) -> Vec<u8> {
    let declarations = "%Image = OpTypeImage %float Buffer 0 0 0 1 Unknown
        %Holder = OpTypeStruct %Image
        %HolderPointer = OpTypePointer UniformConstant %Holder
        %Pointer = OpTypePointer UniformConstant %Image
        %holder = OpVariable %HolderPointer UniformConstant";
    let code = format!(
        "%member = OpAccessChain %Pointer %holder %u0
        %image = OpLoad %Image %member
        %size = OpImageQuerySize %uint %image\n{code}"
    );
    let notes = "OpDecorate %holder DescriptorSet 0\nOpDecorate %holder Binding 1";
    compute("OpCapability SampledBuffer\nOpCapability ImageQuery", notes, declarations, &code)
}

#[test]
fn dead_code_may_use_an_image_in_a_struct() {
    for target in TARGETS {
        let text = text(&translated(&image_in_struct("OpStore %first %u1"), target));
        assert!(!text.contains("QuerySize") && !text.contains("getDimensions"), "{text}");
    }
}

fn aborting(offset: u32) -> Vec<u8> {
    compute(
        "OpCapability AbortKHR\nOpExtension \"SPV_KHR_abort\"",
        &format!("OpMemberDecorate %Message 0 Offset {offset}"),
        "%Message = OpTypeStruct %uint\n%message = OpConstantNull %Message",
        "OpAbortKHR %Message %message\n%rest = OpLabel",
    )
}

#[test]
fn llvm_ir_holds_an_abort_s_message_without_padding() {
    assert!(text(&translated(&aborting(0), Target::Llvm)).contains("AbortKHR"));
    assert_eq!(refusal(&aborting(0), Target::Spirv), "aborts whose message has a layout");
}

#[test]
fn a_group_operation_includes_helper_lanes_as_a_wave_operation_does() {
    let head = "OpCapability Groups
        OpExtension \"SPV_AMD_shader_ballot\"
        OpExtension \"SPV_KHR_maximal_reconvergence\"";
    let notes = "OpExecutionMode %main OriginUpperLeft
        OpExecutionMode %main MaximallyReconvergesKHR
        OpDecorate %out Location 0";
    let declarations = "%Pointer = OpTypePointer Output %uint\n%out = OpVariable %Pointer Output";
    let code = "%sum = OpGroupIAddNonUniformAMD %uint %u3 Reduce %u1\nOpStore %out %sum";
    let text = text(&translated(&shader("Fragment", head, notes, declarations, code), Target::Dxil));
    assert!(text.contains("waveops-include-helper-lanes"), "{text}");
}

#[test]
fn what_the_hub_cannot_hold_is_refused_by_name() {
    let extension = |capability: &str, name: &str| format!("OpCapability {capability}\nOpExtension \"SPV_{name}\"");
    let empty_vector = compute(
        &extension("LongVectorEXT", "EXT_long_vector"),
        "OpDecorate %lanes SpecId 0",
        "%lanes = OpSpecConstant %uint 0\n%Long = OpTypeVectorIdEXT %uint %lanes\n%zero = OpConstantNull %Long",
        "%sum = OpIAdd %Long %zero %zero",
    );
    let matrix_length = compute(
        &extension("CooperativeMatrixNV", "NV_cooperative_matrix"),
        "",
        "%Matrix = OpTypeCooperativeMatrixNV %float %u3 %u8 %u8
        %length = OpSpecConstantOp %uint CooperativeMatrixLengthNV %Matrix
        %Array = OpTypeArray %uint %length
        %Pointer = OpTypePointer Private %Array
        %array = OpVariable %Pointer Private",
        "",
    );
    let processing = compute(
        &extension("TextureBlockMatch2QCOM", "QCOM_image_processing2"),
        "OpDecorate %one BlockMatchSamplerQCOM",
        "%Sampler = OpTypeSampler
        %Holder = OpTypeArray %Sampler %u2
        %HolderPointer = OpTypePointer UniformConstant %Holder
        %Pointer = OpTypePointer UniformConstant %Sampler
        %holder = OpVariable %HolderPointer UniformConstant",
        "%one = OpAccessChain %Pointer %holder %u0",
    );
    for (spirv, name) in [
        (empty_vector, "a vector has no components"),
        (matrix_length, "OpCooperativeMatrixLengthNV in a declaration"),
        (image_in_struct("OpStore %first %size"), "images and samplers in structs"),
        (processing, "image processing"),
        (aborting(4), "aborts whose message has padding"),
    ] {
        for feature in TARGETS.map(|target| refusal(&spirv, target)) {
            assert!(feature.contains(name), "{feature}");
        }
    }
}

#[test]
fn only_an_image_that_is_declared_for_storage_is_written_in_dxil() {
    let write = "%loaded = OpLoad %image %texels\nOpImageWrite %loaded %u1 %u7";
    let add = "%texel = OpImageTexelPointer %in_image %texels %u1 %none
        %old = OpAtomicIAdd %uint %texel %u1 %none %u7";
    for code in [write, add] {
        let with_sampled = |sampled: u32| {
            let declarations = format!(
                "%image = OpTypeImage %uint Buffer 0 0 0 {sampled} R32ui
                %handle = OpTypePointer UniformConstant %image
                %in_image = OpTypePointer Image %uint
                %none = OpConstantNull %uint
                %texels = OpVariable %handle UniformConstant"
            );
            let place = "OpDecorate %texels DescriptorSet 0\nOpDecorate %texels Binding 9";
            compute("OpCapability ImageBuffer", place, &declarations, code)
        };
        assert!(text(&translated(&with_sampled(2), Target::Dxil)).contains("RWBuffer"));
        assert_eq!(refusal(&with_sampled(0), Target::Dxil), "writes to an image that is not declared for storage");
    }
}

#[test]
fn a_payload_that_only_its_location_names_is_kept() {
    let head = "; Version: 1.3\nOpCapability RayTracingNV\nOpExtension \"SPV_NV_ray_tracing\"";
    let source = format!(
        r#"{head}
        OpMemoryModel Logical GLSL450
        OpEntryPoint RayGenerationKHR %main "main"
        OpName %named "named"
        OpName %other "other"
        OpDecorate %named Location 2
        OpDecorate %other Location 3
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %two = OpConstant %uint 2
        %Data = OpTypePointer CallableDataKHR %uint
        %named = OpVariable %Data CallableDataKHR
        %other = OpVariable %Data CallableDataKHR
        %inner = OpFunction %void None %fn
        %start = OpLabel
        OpExecuteCallableNV %two %two
        OpReturn
        OpFunctionEnd
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %called = OpFunctionCall %void %inner
        OpReturn
        OpFunctionEnd"#
    );
    let spirv = spvdx::Shader::from_text(source).unwrap().to_bytes().unwrap();
    for input in [translated(&spirv, Target::Llvm).bytes, spirv] {
        let again = text(&translated(&input, Target::Spirv));
        assert!(again.contains("%named Location 2") && !again.contains("%other"), "{again}");
        assert!(text(&translated(&input, Target::Dxil)).contains("callShader"));
    }
}

#[test]
fn an_unused_input_of_eight_bits_has_its_capability() {
    let declarations = "%byte = OpTypeInt 8 0\n%Input = OpTypePointer Input %byte\n%unused = OpVariable %Input Input";
    let spirv = shader("Vertex", "OpCapability Int8", "OpDecorate %unused Location 0", declarations, "");
    assert!(text(&translated(&spirv, Target::Spirv)).contains("OpCapability Int8"));
}

#[test]
fn a_library_drops_a_resource_that_only_an_unused_lane_reads() {
    let head = "OpCapability RayTracingKHR\nOpExtension \"SPV_KHR_ray_tracing\"";
    let bound =
        |name: &str, binding| format!("OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}\n");
    let notes = format!(
        "OpName %idle \"idle\"\nOpName %busy \"busy\"\nOpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0\n{}{}",
        bound("idle", 0),
        bound("busy", 1)
    );
    let declarations = "%uint2 = OpTypeVector %uint 2
        %Block = OpTypeStruct %uint
        %Buffer = OpTypePointer StorageBuffer %Block
        %Word = OpTypePointer StorageBuffer %uint
        %idle = OpVariable %Buffer StorageBuffer
        %busy = OpVariable %Buffer StorageBuffer";
    let code = "%left = OpAccessChain %Word %idle %u0
        %right = OpAccessChain %Word %busy %u0
        %x = OpLoad %uint %left
        %y = OpLoad %uint %right
        %pair = OpCompositeConstruct %uint2 %x %y
        %squares = OpIMul %uint2 %pair %pair
        %second = OpCompositeExtract %uint %squares 1
        OpStore %right %second";
    let dxil = translated(&shader("RayGenerationKHR", head, &notes, declarations, code), Target::Dxil);
    assert_eq!(Vec::from_iter(dxil.bindings.iter().map(|it| (&it.name[..], it.register.number))), [("busy", 1)]);
}

#[test]
fn a_volatile_or_coherent_parameter_that_is_a_device_address_is_read_as_volatile() {
    let head = "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses
        OpMemoryModel PhysicalStorageBuffer64 GLSL450";
    let declarations = "%ulong = OpTypeInt 64 0\n%address = OpConstant %ulong 4096
        %Far = OpTypePointer PhysicalStorageBuffer %uint
        %Read = OpTypeFunction %uint %Far
        %read = OpFunction %uint None %Read\n%from = OpFunctionParameter %Far
        %body = OpLabel\n%same = OpCopyObject %Far %from\n%word = OpLoad %uint %same Aligned 4\nOpReturnValue %word\nOpFunctionEnd";
    let code = "%far = OpConvertUToPtr %Far %address\n%got = OpFunctionCall %uint %read %far\nOpStore %first %got";
    for (decoration, is_volatile) in [("Volatile", true), ("Coherent", true), ("RelaxedPrecision", false)] {
        let spirv =
            compute(head, &format!("OpDecorate %from Aliased\nOpDecorate %from {decoration}"), declarations, code);
        assert_eq!(
            text(&translated(&spirv, Target::Spirv)).contains("Volatile|Aligned 4"),
            is_volatile,
            "{decoration}"
        );
    }
}

#[test]
fn a_tensor_of_bytes_has_its_capability_though_no_byte_is_read() {
    let head = "OpCapability Int8\nOpCapability TensorsARM\nOpExtension \"SPV_ARM_tensors\"";
    let declarations = "%uchar = OpTypeInt 8 0
        %Tensor = OpTypeTensorARM %uchar %u2
        %Pointer = OpTypePointer UniformConstant %Tensor
        %tensor = OpVariable %Pointer UniformConstant";
    let code = "%loaded = OpLoad %Tensor %tensor\n%size = OpTensorQuerySizeARM %uint %loaded %u0\nOpStore %first %size";
    let spirv = compute(head, "OpDecorate %tensor DescriptorSet 0\nOpDecorate %tensor Binding 1", declarations, code);
    assert!(text(&translated(&spirv, Target::Spirv)).contains("OpCapability Int8"));
}

#[test]
fn a_store_at_an_undefined_index_leaves_no_distance_unwritten() {
    let declarations = "%Pair = OpTypeArray %float %u2
        %Distances = OpTypePointer Output %Pair
        %Distance = OpTypePointer Output %float
        %distances = OpVariable %Distances Output
        %one = OpConstant %float 1";
    let code = "%index = OpUndef %uint\n%some = OpAccessChain %Distance %distances %index\nOpStore %some %one";
    let notes = "OpDecorate %distances BuiltIn ClipDistance";
    let dxil =
        text(&translated(&shader("Vertex", "OpCapability ClipDistance", notes, declarations, code), Target::Dxil));
    assert!(dxil.contains("i8 1, float 0.000000e+00)"), "{dxil}");
}
