//! SPIR-V that `spirv-val` passes although it makes no sense is refused, and is not taken for a fault of spvdx.

use spvdx::{Target, Validator};

use super::fixtures::{compute, refusal, shader};

#[track_caller]
fn assert_refused(spirv: &[u8], target: Target, words: &str) {
    assert!(Validator::new(Default::default()).validate(spirv).valid);
    let feature = refusal(spirv, target);
    assert!(feature.contains(words), "{feature}");
}

#[test]
fn what_breaks_a_strict_rule_is_named() {
    let quads = "OpCapability QuadControlKHR\nOpExtension \"SPV_KHR_quad_control\"";
    let code =
        "%vote = OpGroupNonUniformQuadAnyKHR %bool %half\n%word = OpSelect %uint %vote %u1 %u2\nOpStore %first %word";
    assert_refused(
        &compute(quads, "", "%half = OpConstant %float 0.5", code),
        Target::Dxil,
        "the specification does not allow",
    );

    let notes = "OpDecorate %group Flat\n%group = OpDecorationGroup\nOpGroupDecorate %group %main";
    assert_refused(&compute("", notes, "", ""), Target::Spirv, "Flat must decorate a variable");
}

#[test]
fn a_length_that_is_wrong_once_it_is_computed_is_the_input_s_fault() {
    let head = "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"";
    let modes = ["LocalSize 1 1 1", "OutputVertices 3", "OutputPrimitivesEXT 1", "OutputTrianglesEXT"];
    let notes = modes.map(|mode| format!("OpExecutionMode %main {mode}\n")).concat();
    let declarations = "%two = OpSpecConstantOp %uint IAdd %u1 %u1";
    let mesh = shader("MeshEXT", head, &notes, declarations, "OpSetMeshOutputsEXT %u3 %two");
    assert_refused(&mesh, Target::Spirv, "specialisation constants at values that are not valid");
}

#[test]
fn an_input_or_an_output_is_neither_a_resource_nor_void() {
    let void = "%Nothing = OpTypePointer Output %void\n%nothing = OpVariable %Nothing Output";
    let modules = [
        shader("Vertex", "", "OpDecorate %nothing Location 0", void, ""),
        compute("", "OpDecorate %buffer BuiltIn PointSize", "", "OpStore %first %u1"),
    ];
    for spirv in modules {
        assert_refused(&spirv, Target::Llvm, "inputs and outputs that are resources, or void");
    }
}

#[test]
fn an_undefined_pointer_leads_to_no_descriptor() {
    let declarations = "%Image = OpTypeImage %uint Buffer 0 0 0 2 R32ui
        %Images = OpTypeArray %Image %u4
        %Array = OpTypePointer UniformConstant %Images
        %One = OpTypePointer UniformConstant %Image";
    let code = "%array = OpUndef %Array
        %one = OpAccessChain %One %array %u1
        %image = OpLoad %Image %one
        OpImageWrite %image %u0 %u0";
    assert_refused(&compute("OpCapability ImageBuffer", "", declarations, code), Target::Llvm, "no one array");
}

#[test]
fn what_has_no_value_is_not_printed() {
    let head = "%printf = OpExtInstImport \"NonSemantic.DebugPrintf\"";
    let notes = "OpExecutionMode %main LocalSize 1 1 1\n%format = OpString \"%u\"";
    let code = "%done = OpExtInst %void %printf DebugPrintf %format %u1
        %again = OpExtInst %void %printf DebugPrintf %format %done";
    assert_refused(&compute(head, notes, "", code), Target::Llvm, "printing what has no value");
}

#[test]
fn no_depth_is_compared_in_a_volume() {
    let declarations = "%Image = OpTypeImage %float 3D 1 0 0 1 Unknown
        %Combined = OpTypeSampledImage %Image
        %Pointer = OpTypePointer UniformConstant %Combined
        %volume = OpVariable %Pointer UniformConstant
        %zero = OpConstant %float 0
        %origin = OpConstantNull %float4";
    let code = "%combined = OpLoad %Combined %volume
        %lit = OpImageSampleDrefExplicitLod %float %combined %origin %zero Lod %zero
        %bits = OpBitcast %uint %lit
        OpStore %first %bits";
    let notes = "OpDecorate %volume DescriptorSet 0\nOpDecorate %volume Binding 1";
    assert_refused(&compute("", notes, declarations, code), Target::Dxil, "3D texture");
}

#[test]
fn a_kernel_has_no_storage_buffer() {
    let notes = "OpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 16";
    let declarations = "%Block = OpTypeStruct %uint
        %Pointer = OpTypePointer StorageBuffer %Block
        %buffer = OpVariable %Pointer StorageBuffer";
    let kernel = shader("Kernel", "OpCapability Kernel", notes, declarations, "");
    assert_refused(&kernel, Target::Spirv, "a shader's buffers in a kernel");
}
