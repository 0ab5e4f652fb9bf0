//! What DXIL's stages and resources become in SPIR-V.

use crate::translate::listing;

/// Whether a line of the listing has all these words.
fn has_line(listing: &str, words: &str) -> bool {
    listing.lines().any(|line| words.split(' ').all(|word| line.split_whitespace().any(|found| found == word)))
}

#[test]
fn each_stage_has_its_modes_and_variables() {
    let cases: [(&str, &[&str]); 8] = [
        ("terrain-hull", &["TessellationControl", "OpControlBarrier", "BuiltIn TessLevelOuter", "OpDecorate Patch"]),
        ("terrain-domain", &["TessellationEvaluation", "BuiltIn TessCoord"]),
        ("particle-streams", &["OpEmitStreamVertex", "OpDecorate Stream 1"]),
        ("meshlet-cull", &["OpEmitMeshTasksEXT", "OpVariable TaskPayloadWorkgroupEXT"]),
        ("meshlet-draw", &["OpSetMeshOutputsEXT", "BuiltIn PrimitiveTriangleIndicesEXT"]),
        ("path-tracer", &["OpVariable RayPayloadKHR", "OpVariable IncomingRayPayloadKHR", "OpTraceRayKHR"]),
        ("fullscreen", &["BuiltIn VertexIndex", "BuiltIn BaseVertex", "OpISub"]),
        ("descriptor-heap", &["OpName \"ResourceDescriptorHeap\"", "OpTypeRuntimeArray"]),
    ];
    for (name, lines) in cases {
        let text = listing(name, &[]);
        lines.iter().for_each(|words| assert!(has_line(&text, words), "{name} lacks {words}:\n{text}"));
    }
}

#[test]
fn a_hull_shader_is_one_function() {
    assert_eq!(listing("terrain-hull", &[]).matches("OpFunctionEnd").count(), 1);
}

#[test]
fn entry_points_have_the_names_of_the_source() {
    let text = listing("path-tracer", &[]);
    let entries: Vec<_> = text.lines().filter(|line| line.contains("OpEntryPoint")).collect();
    assert!(entries.len() > 1 && entries.iter().all(|line| !line.contains("@@")), "{entries:?}");
}
