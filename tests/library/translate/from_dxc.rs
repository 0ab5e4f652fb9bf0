//! DXIL to SPIR-V, where DXC's output says less than its source.

use spvdx::{Target, TranslateOptions};

use crate::support::compile_with_dxc;

/// The text, and the warnings.
fn translate(source: &str, profile: &str, flags: &[&str]) -> (String, Vec<String>) {
    let dxil = compile_with_dxc(source, profile, flags);
    let spirv = spvdx::translate(&dxil, Target::Spirv, &TranslateOptions::default()).unwrap();
    (spvdx::disassemble(&spirv.bytes, &Default::default()).unwrap(), spirv.warnings)
}

#[test]
#[ignore = "needs DXC"]
fn dxc_textures_from_a_heap_have_the_width_that_their_use_shows() {
    for (texel, code, format) in [
        ("uint64_t", "if (image[at] < value) InterlockedMax(image[at], value);", "R64ui"),
        ("uint64_t", "image[at] = value;", "R64ui"),
        ("uint64_t", "words[0] = image[at] >> 40;", "R64ui"),
        ("uint64_t2", "image[at] = uint64_t2(value, value + 1);", "Rgba32ui"),
        ("double", "image[at] *= 2;", "Rg32ui"),
        ("uint", "image[at] += value;", "R32ui"),
        ("uint2", "image[at] += uint2(value, 1);", "Rg32ui"),
    ] {
        let source = format!(
            "uint64_t value; RWStructuredBuffer<uint> words;
            [numthreads(8, 8, 1)] void main(uint2 at : SV_DispatchThreadID) {{
                RWTexture2D<{texel}> image = ResourceDescriptorHeap[3]; {code}
            }}"
        );
        let (text, _) = translate(&source, "cs_6_6", &[]);
        let images: Vec<_> = text.lines().filter(|line| line.contains("= OpTypeImage")).collect();
        assert!(images.len() == 1 && images[0].ends_with(format), "{texel}, {code}: {images:?}");
    }
}

#[test]
#[ignore = "needs DXC"]
fn dxc_minimum_precision_without_reflection_has_the_sign_of_its_type_or_a_warning() {
    let stored = |element: &str, member: &str| {
        let source = format!(
            "struct Item {{ min16uint size; }}; RWStructuredBuffer<{element}> items;
            [numthreads(1, 1, 1)] void main() {{ items[0]{member} = 40000; }}"
        );
        translate(&source, "cs_6_0", &["-Qstrip_reflect"])
    };
    let (text, warnings) = stored("min16uint", "");
    assert!(text.contains("OpConstant %int 40000") && warnings.is_empty(), "{warnings:?}\n{text}");
    assert!(stored("Item", ".size").1[0].contains("without reflection"));
}

/// Else a loop that takes the least index as the next turn would never end for them.
#[test]
#[ignore = "needs DXC"]
fn dxc_helper_lanes_that_are_alone_count_in_a_minimum() {
    let (text, _) =
        translate("uint main(uint index : INDEX) : SV_Target { return WaveActiveMin(index); }", "ps_6_0", &[]);
    assert!(text.contains("OpIsHelperInvocationEXT") && text.contains("OpGroupNonUniformAll "), "{text}");
}

#[test]
#[ignore = "needs DXC"]
fn dxc_one_descriptor_of_a_heap_has_a_view_for_each_width() {
    for (texel, format, is_ambiguous) in [("float4", "Rgba32f", false), ("uint", "R32ui", true)] {
        let source = format!(
            "uint slot, choice; [numthreads(8, 8, 1)] void main(uint2 at : SV_DispatchThreadID) {{
                RWTexture2D<uint64_t> wide = ResourceDescriptorHeap[slot];
                RWTexture2D<{texel}> narrow = ResourceDescriptorHeap[slot];
                if (choice) InterlockedMax(wide[at], 5); else narrow[at] = at.x;
            }}"
        );
        let (text, warnings) = translate(&source, "cs_6_6", &[]);
        assert!(text.contains("R64ui") && text.contains(format), "{text}");
        assert_eq!(warnings.iter().any(|it| it.contains("32-bit and 64-bit")), is_ambiguous, "{warnings:?}");
    }
}

#[test]
#[ignore = "needs DXC"]
fn dxc_base_classes_stay_out_of_the_debug_information() {
    let source = "struct A { float x; }; struct B : A { float y; };
        float main(float a : A) : SV_Target { B b; b.x = a; b.y = 2; return b.x * b.y; }";
    let (text, warnings) = translate(source, "ps_6_0", &["-Od", "-Zi", "-Qembed_debug"]);
    assert!(text.contains("DebugTypeComposite") && !text.contains("DebugTypeInheritance"), "{text}");
    assert!(warnings.iter().any(|it| it.contains("base classes")), "{warnings:?}");
}

/// Direct3D ignores the low bits of the offset.
#[test]
#[ignore = "needs DXC"]
fn dxc_a_store_at_an_odd_offset_stays_whole_through_llvm_ir() {
    let source = "RWByteAddressBuffer bytes; [numthreads(1, 1, 1)] void main() { bytes.Store(5, 0x11223344); }";
    let translate = |bytes: &[u8], target| spvdx::translate(bytes, target, &Default::default()).unwrap().bytes;
    let spirv = translate(&translate(&compile_with_dxc(source, "cs_6_0", &[]), Target::Llvm), Target::Spirv);
    let text = spvdx::disassemble(&spirv, &Default::default()).unwrap();
    assert_eq!(text.matches("OpStore").count(), 1, "{text}");
}
