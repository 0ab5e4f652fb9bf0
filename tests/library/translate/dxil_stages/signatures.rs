//! Semantics and registers, and stages that link by them.

use spvdx_model::dxil::{PartName, Program};

use super::*;
use crate::translate::fixtures;

#[test]
fn semantics_and_registers_are_those_of_dxc() {
    let mut compared = 0;
    for (path, spirv) in files_under(&corpus_path("valid"), "spv") {
        let Ok(dxil) = std::fs::read(path.with_extension("dxil")) else { continue };
        let [theirs] = &entry_points(&dxil)[..] else { continue };
        if theirs.inputs.len() + theirs.outputs.len() > 0 {
            let sorted = |entry: &EntryPoint| {
                [&entry.inputs, &entry.outputs].map(|elements| BTreeSet::from_iter(describe(elements)))
            };
            let agrees = |packing| {
                sorted(&entry_points(&translate(&spirv, |it| it.packing = packing).bytes)[0]) == sorted(theirs)
            };
            let has_position_elsewhere = theirs.stage == Stage::Pixel
                && theirs.inputs.first().is_some_and(|first| first.semantic.as_deref() != Some("SV_Position"));
            assert!(agrees(SignaturePacking::Declared), "{}", path.display());
            assert!(agrees(SignaturePacking::Linked) || has_position_elsewhere, "{}", path.display());
            compared += 1;
        }
    }
    assert!(compared >= 20, "only {compared} were compared");
}

/// So no packing gives DXC's signatures for both. The default gives those of the one that links with the usual vertex shader.
#[test]
#[ignore = "needs DXC"]
fn dxc_gives_the_same_spirv_with_an_unused_position_and_without_one() {
    let compile = |parameters: &str, flags: &[&str]| {
        let source = format!("float4 main({parameters} float4 tint : TINT) : SV_Target {{ return tint; }}");
        compile_with_dxc(&source, "ps_6_0", flags)
    };
    let sources = ["float4 at : SV_Position,", ""];
    let [spirv, other] = sources.map(|it| compile(it, &["-spirv"]));
    assert_eq!(spirv, other);
    let inputs = |dxil: &[u8]| BTreeSet::from_iter(describe(&entry_points(dxil)[0].inputs));
    let agrees = sources.map(|it| inputs(&compile(it, &[])) == inputs(&translate(&spirv, |_| {}).bytes));
    assert_eq!(agrees, [true, false]);
}

#[test]
#[ignore = "needs DXC"]
fn dxc_stages_link_in_whatever_order_the_entry_point_lists_their_variables() {
    let link = "struct Link { float4 at : SV_Position; float4 pair[2] : PAIR; float4 last : LAST; };";
    let [vertex, pixel] = [
        ("Link main(float4 at : AT) { Link link = { at, at, at, at }; return link; }", "vs_6_0"),
        ("float4 main(Link link) : SV_Target { return ddx(link.last) + link.pair[uint(link.last.x) & 1]; }", "ps_6_0"),
    ]
    .map(|(code, profile)| {
        compile_with_dxc(&format!("{link}{code}"), profile, &["-spirv", "-fspv-preserve-interface"])
    });
    assert_eq!(link_errors(&[&translate(&vertex, |_| {}), &translate(&pixel, |_| {})]), [""; 0]);
}

#[test]
#[ignore = "needs DXC"]
fn dxc_a_point_size_moves_no_other_output_unless_it_is_packed_as_declared() {
    let first = r#"struct Link { float4 at : SV_Position; [[vk::builtin("PointSize")]] float size : PSIZE; float2 uv : UV; };
        Link main(float4 at : AT) { Link link = { at, at.xyz }; return link; }"#;
    let last = "float4 main(float4 at : SV_Position, float2 uv : UV) : SV_Target { return uv.xyxy; }";
    let [vertex, pixel] =
        [(first, "vs_6_0"), (last, "ps_6_0")].map(|(source, profile)| compile_with_dxc(source, profile, &["-spirv"]));
    assert_eq!(link_errors(&[&translate(&vertex, |_| {}), &translate(&pixel, |_| {})]), [""; 0]);
    let outputs = |dxil: &[u8]| describe(&entry_points(dxil)[0].outputs);
    let declared = translate(&vertex, |options| options.packing = SignaturePacking::Declared);
    assert_eq!(outputs(&declared.bytes), outputs(&compile_with_dxc(first, "vs_6_0", &[])));
}

#[test]
fn a_point_size_gives_way_to_the_other_outputs() {
    let pair = |count: usize, has_distances: bool| {
        let locations: Vec<_> = (0..count).map(|location| format!("Location {location}")).collect();
        let passed = |class| {
            let distances = has_distances.then_some(("", class, "floats2", "BuiltIn ClipDistance"));
            locations.iter().map(|it| ("", class, "float4", &**it)).chain(distances).collect::<Vec<_>>()
        };
        let own = [("", "Output", "float4", "BuiltIn Position"), ("", "Output", "float", "BuiltIn PointSize")];
        [stage("Vertex", &[&own[..], &passed("Output")].concat()), stage("Fragment", &passed("Input"))]
            .map(|spirv| translate(&spirv, |_| {}))
    };
    for (count, has_distances, row) in [(1, true, Some(28)), (29, true, Some(31)), (31, false, None)] {
        let [vertex, pixel] = pair(count, has_distances);
        assert_eq!(link_errors(&[&vertex, &pixel]), [""; 0]);
        let outputs = entry_points(&vertex.bytes).remove(0).outputs;
        assert_eq!(outputs.iter().find(|it| it.semantic.as_deref() == Some("PSIZE")).and_then(|it| it.location), row);
        assert_eq!(vertex.warnings.iter().any(|it| it.contains("no register is left")), row.is_none());
    }
}

#[test]
fn semantics_of_hlsl_link() {
    assert_eq!(link_errors(&[&of_corpus("semantics.vertex"), &of_corpus("semantics.pixel")]), [""; 0]);
    assert_eq!(link_errors(&[&of_corpus("terrain-hull"), &of_corpus("terrain-domain")]), [""; 0]);
    assert_eq!(link_errors(&[&of_corpus("hair.tesc"), &of_corpus("hair.tese")]), [""; 0]);
}

#[test]
fn stages_link_though_dxc_has_left_out_unused_inputs() {
    let vertex = stage(
        "Vertex",
        &[
            ("out.var.COLOR0", "Output", "float4", "Location 0"),
            ("out.var.UV", "Output", "float2", "Location 1"),
            ("out.var.LIGHT3", "Output", "float2", "Location 2"),
            ("", "Output", "float4", "BuiltIn Position"),
        ],
    );
    let pixel = stage(
        "Fragment",
        &[("in.var.UV", "Input", "float2", "Location 1"), ("in.var.LIGHT3", "Input", "float2", "Location 2")],
    );
    for (packing, links, inputs) in [
        (
            SignaturePacking::Linked,
            true,
            &["UV0 float2 2.0", "LIGHT3 float2 2.2", "SV_Position0 float4 0.0 noperspective"][..],
        ),
        (SignaturePacking::Declared, false, &["UV0 float2 0.0", "LIGHT3 float2 0.2"]),
        (SignaturePacking::Locations, true, &["TEXCOORD1 float2 2.0", "TEXCOORD2 float2 3.0"]),
    ] {
        let [vertex, pixel] = [&vertex, &pixel].map(|spirv| translate(spirv, |it| it.packing = packing));
        assert_eq!(describe(&entry_points(&pixel.bytes)[0].inputs), inputs);
        assert_eq!(link_errors(&[&vertex, &pixel]).is_empty(), links, "{packing:?}");
        assert_eq!(pixel.warnings.is_empty(), packing != SignaturePacking::Linked);
    }
}

#[test]
fn stages_link_though_both_skip_a_location() {
    // The second leaves no room for whole registers in between.
    for location in ["Location 3", "Location 31"] {
        let position = ("", "Output", "float4", "BuiltIn Position");
        let outputs =
            [("out.var.A", "Output", "float4", "Location 0"), ("out.var.B", "Output", "float4", location), position];
        let inputs = [("in.var.A", "Input", "float4", "Location 0"), ("in.var.B", "Input", "float4", location)];
        let [vertex, pixel] = [stage("Vertex", &outputs), stage("Fragment", &inputs)].map(|it| translate(&it, |_| {}));
        assert_eq!(link_errors(&[&vertex, &pixel]), [""; 0], "{location}");
    }
}

#[test]
fn a_system_value_with_a_location_leaves_no_gap() {
    let outputs = [
        ("out.var.A", "Output", "float4", "Location 0"),
        ("out.var.SV_IsFrontFace", "Output", "uint", "Location 1"),
        ("out.var.B", "Output", "float4", "Location 2"),
        ("", "Output", "float4", "BuiltIn Position"),
    ];
    let modes = ["InputPoints", "OutputPoints", "OutputVertices 1"].map(|it| format!("OpExecutionMode %main {it}\n"));
    let geometry = translate(&shader("Geometry", &modes.concat(), &outputs, "OpReturn"), |_| {});
    assert!(describe(&entry_points(&geometry.bytes)[0].outputs).contains(&"B0 float4 2.0".to_owned()));
}

#[test]
fn any_of_the_outputs_of_glsl_link_as_inputs() {
    let passed = [
        ("float2", "Location 0"),
        ("float", "Location 0;Component 3"),
        ("rows2", "Location 4;NoPerspective"),
        ("double3", "Location 7;Flat"),
        ("floats5", "BuiltIn ClipDistance"),
        ("floats2", "BuiltIn CullDistance"),
        ("uint", "BuiltIn Layer;Flat"),
    ];
    let mut outputs: Vec<_> = passed.iter().map(|&(ty, decorations)| ("", "Output", ty, decorations)).collect();
    outputs.push(("", "Output", "float4", "BuiltIn Position"));
    let vertex = translate(&stage("Vertex", &outputs), |_| {});
    assert_eq!(
        describe(&entry_points(&vertex.bytes)[0].outputs),
        [
            "TEXCOORD0 float2 1.0",
            "TEXCOORD_W0 float 1.3",
            "TEXCOORD4 float4[2] 5.0",
            "TEXCOORD7 uint4[2] 8.0 flat",
            "SV_ClipDistance0 float4 30.0",
            "SV_ClipDistance1 float 31.0",
            "SV_CullDistance0 float2 31.2",
            "SV_RenderTargetArrayIndex0 uint 29.0 flat",
            "SV_Position0 float4 0.0 noperspective",
        ]
    );
    for subset in 0..1_u32 << passed.len() {
        let chosen = passed.iter().enumerate().filter(|(index, _)| subset >> index & 1 != 0);
        let mut inputs: Vec<_> = chosen.map(|(_, &(ty, decorations))| ("", "Input", ty, decorations)).collect();
        inputs.push(if subset % 3 == 0 {
            ("", "Input", "float4", "BuiltIn FragCoord")
        } else {
            ("", "Input", "bool", "BuiltIn FrontFacing")
        });
        assert_eq!(link_errors(&[&vertex, &translate(&stage("Fragment", &inputs), |_| {})]), [""; 0], "{inputs:?}");
    }
}

#[test]
fn attributes_and_targets_keep_their_locations() {
    let vertex = stage(
        "Vertex",
        &[
            ("", "Input", "uint", "BuiltIn VertexIndex"),
            ("", "Input", "float", "Location 2;Component 2"),
            ("", "Input", "float2", "Location 2"),
            ("", "Input", "rows2", "Location 0"),
        ],
    );
    assert_eq!(
        describe(&entry_points(&translate(&vertex, |_| {}).bytes)[0].inputs),
        ["SV_VertexID0 uint 3.0", "TEXCOORD2 float3 2.0", "TEXCOORD0 float4 0.0", "TEXCOORD1 float4 1.0"]
    );
    let modes = "OpExecutionMode %main DepthReplacing\nOpExecutionMode %main DepthGreater";
    let variables = [
        ("", "Input", "float4", "BuiltIn FragCoord"),
        ("", "Output", "float4", "Location 0;Index 1"),
        ("", "Output", "rows2", "Location 2"),
        ("", "Output", "float", "BuiltIn FragDepth"),
    ];
    let pixel = &entry_points(&translate(&shader("Fragment", modes, &variables, "OpReturn"), |_| {}).bytes)[0];
    assert_eq!(describe(&pixel.inputs), ["SV_Position0 float4 0.0 noperspective centroid"]);
    assert_eq!(
        describe(&pixel.outputs),
        ["SV_Target1 float4 1.0", "SV_Target2 float4 2.0", "SV_Target3 float4 3.0", "SV_DepthGreaterEqual0 float"]
    );
}

#[test]
fn a_depth_that_is_declared_and_never_written_replaces_nothing() {
    let variables = [("", "Output", "float", "BuiltIn FragDepth"), ("", "Output", "float4", "Location 0")];
    let written = shader("Fragment", "OpExecutionMode %main DepthGreater", &variables, "OpReturn");
    let text = listing(&written);
    let first_store = text.lines().find(|line| line.contains("OpStore")).unwrap();
    let spirv = Shader::from_text(text.replace(first_store, "")).unwrap().to_bytes().unwrap();
    assert_eq!(describe(&entry_points(&translate(&spirv, |_| {}).bytes)[0].outputs), ["SV_Target0 float4 0.0"]);
}

#[test]
fn a_pixel_shader_links_with_the_vertices_and_primitives_of_a_mesh_shader() {
    let modes = ["LocalSize 1 1 1", "OutputTrianglesEXT", "OutputVertices 2", "OutputPrimitivesEXT 2"];
    let modes = modes.map(|mode| format!("OpExecutionMode %main {mode}\n")).concat();
    for [uv, face] in [["", ""], ["var.UV", "var.FACE"]] {
        let names = ["out.", "in."].map(|way| [uv, face].map(|name| format!("{way}{name}")));
        let outputs = [
            ("", "Output", "rows2", "BuiltIn Position"),
            (&names[0][0][..], "Output", "floats2", "Location 0"),
            (&names[0][1][..], "Output", "rows2", "Location 1;PerPrimitiveEXT"),
        ];
        let text = listing(&shader("MeshEXT", &modes, &outputs, "OpReturn"));
        let text = text.replacen("OpStore", "OpSetMeshOutputsEXT %uint_2 %uint_2\nOpStore", 1);
        let mesh = translate(&Shader::from_text(&text).unwrap().to_bytes().unwrap(), |_| {});
        for (ty, links) in [("float4", true), ("uint", false)] {
            let inputs = [
                (&names[1][0][..], "Input", "float", "Location 0"),
                (&names[1][1][..], "Input", ty, "Location 1;Flat"),
            ];
            let errors = link_errors(&[&mesh, &translate(&stage("Fragment", &inputs), |_| {})]);
            assert_eq!(errors.is_empty(), links, "{errors:?}");
        }
    }
}

#[test]
fn a_store_outside_an_output_does_not_count_as_writing_it() {
    let variables = [("mask", "Output", "words1", "BuiltIn SampleMask")];
    let text = listing(&shader("Fragment", "", &variables, "OpReturn"));
    let store = text.lines().find(|line| line.contains("OpStore")).unwrap();
    let text = text.replace(store, "%far = OpAccessChain %word %mask %far_index\nOpStore %far %uint_1").replace(
        "%mask = OpVariable",
        "%word = OpTypePointer Output %uint\n%far_index = OpConstant %uint 1000\n%mask = OpVariable",
    );
    let spirv = Shader::from_text(&text).unwrap().to_bytes().unwrap();
    assert_eq!(argument_of_each(&translate(&spirv, |_| {}), "storeOutput", 4), ["0"]);
}

#[test]
fn a_pixel_shader_reads_distances_as_it_says_they_are_interpolated() {
    for (decorations, expected) in [("", ""), (";NoPerspective", "NoPerspective"), (";Flat", "Flat")] {
        let decorations = format!("BuiltIn ClipDistance{decorations}");
        let variables = [("clip", "Input", "floats2", &*decorations), ("colour", "Output", "float", "Location 0")];
        let code = "%first = OpCompositeExtract %float %x0 0\nOpStore %v1 %first\nOpReturn";
        let dxil = translate(&shader("Fragment", "", &variables, code), |_| {});
        let back = spvdx::translate(&dxil.bytes, Target::Spirv, &TranslateOptions::default()).unwrap();
        let text = listing(&back.bytes);
        let modes = ["Flat", "NoPerspective"].into_iter().filter(|mode| text.contains(mode));
        assert_eq!(modes.collect::<String>(), expected, "{text}");
    }
}

#[test]
fn a_second_blend_source_does_not_share_its_target() {
    let outcome = |variables: &[Variable<'_>]| {
        spvdx::translate(&stage("Fragment", variables), Target::Dxil, &TranslateOptions::default())
    };
    let [first, second, next, misplaced] = ["Location 0", "Location 0;Index 1", "Location 1", "Location 1;Index 1"]
        .map(|place| ("", "Output", "float4", place));
    assert!(outcome(&[first, second]).is_ok() && outcome(&[first, next]).is_ok());
    for variables in [&[first, second, next][..], &[next, second], &[misplaced]] {
        assert!(outcome(variables).unwrap_err().to_string().contains("second blend source"));
    }
}

#[test]
fn a_displaced_system_value_keeps_clear_of_the_position() {
    let written = [
        ("", "Output", "float4", "BuiltIn Position"),
        ("", "Output", "float4", "Location 28"),
        ("", "Output", "uint", "BuiltIn Layer"),
    ];
    let read = [("", "Input", "float4", "Location 28"), ("", "Input", "uint", "BuiltIn Layer;Flat")];
    let [vertex, pixel] = [stage("Vertex", &written), stage("Fragment", &read)].map(|it| translate(&it, |_| {}));
    assert!([&vertex, &pixel].iter().all(|it| it.warnings[0].contains("has taken the register")));
    let places = [&entry_points(&vertex.bytes)[0].outputs, &entry_points(&pixel.bytes)[0].inputs]
        .map(|it| it.iter().find(|it| it.built_in.as_deref() == Some("SV_RenderTargetArrayIndex")).unwrap().location);
    assert_eq!(places, [Some(27); 2]);
}

#[test]
fn a_vertex_id_after_the_last_register_takes_the_first_that_no_array_covers() {
    let variables = [
        ("in.var.A", "Input", "floats2", "Location 0"),
        ("in.var.B", "Input", "float4", "Location 31"),
        ("", "Input", "uint", "BuiltIn VertexIndex"),
    ];
    let entry = entry_points(&translate(&stage("Vertex", &variables), |_| {}).bytes).remove(0);
    assert_eq!(entry.inputs.iter().find(|it| it.built_in.is_some()).unwrap().location, Some(2));
}

#[test]
fn a_vertex_shader_may_fill_its_registers_in_any_way() {
    let variables = [
        ("", "Input", "float4", "Location 31"),
        ("", "Input", "uint", "BuiltIn VertexIndex"),
        ("", "Output", "float", "Location 0"),
        ("", "Output", "uint", "Location 0;Component 1"),
    ];
    let entry = entry_points(&translate(&stage("Vertex", &variables), |_| {}).bytes).remove(0);
    let places =
        |elements: &[Element]| elements.iter().map(|it| (it.location.unwrap(), it.component)).collect::<BTreeSet<_>>();
    assert_eq!([places(&entry.inputs), places(&entry.outputs)], [[(0, 0), (31, 0)].into(), [(1, 0), (1, 1)].into()]);
}

#[test]
fn a_geometry_shader_whose_position_may_have_been_dropped_gets_a_warning() {
    let modes =
        ["InputLines", "OutputPoints", "OutputVertices 1"].map(|mode| format!("OpExecutionMode %main {mode}\n"));
    let inputs = [("in.var.WORLD", "Input", "rows2", "Location 0"), ("", "Input", "rows2", "BuiltIn Position")];
    for count in [1, 2] {
        let dxil = translate(&shader("Geometry", &modes.concat(), &inputs[..count], "OpReturn"), |_| {});
        assert_eq!(dxil.warnings.iter().any(|it| it.contains("no position")), count == 1);
    }
}

/// Of the first input and the first output: a bit for each column that is used.
fn used_columns(dxil: &Translation) -> [Option<u32>; 2] {
    let container = spvdx_readers::dxil::read_container(&dxil.bytes).unwrap();
    let module = spvdx_readers::llvm::bitcode::read(container.bitcode(PartName::DXIL).unwrap().0, 0).unwrap();
    let entry = Program::read(&module).entry_points.remove(0);
    [entry.inputs, entry.outputs].map(|elements| elements.first().map(|it| it.usage_mask))
}

#[test]
fn a_stage_claims_to_read_only_what_it_needs_and_writes_all_that_may_be_read() {
    let variables = [("", "Input", "float4", "Location 0"), ("", "Output", "float", "Location 0")];
    let code = "%y = OpCompositeExtract %float %x0 1\nOpStore %v1 %y\nOpReturn";
    assert_eq!(used_columns(&translate(&shader("Fragment", "", &variables, code), |_| {})), [Some(0b10), Some(1)]);

    let text = listing(&stage("Vertex", &[("v", "Output", "float4", "Location 0")]));
    let unwritten: Vec<_> = text.lines().filter(|line| !line.contains("OpStore")).collect();
    let vertex = translate(&Shader::from_text(unwritten.join("\n")).unwrap().to_bytes().unwrap(), |_| {});
    assert_eq!(used_columns(&vertex), [None, Some(0b1111)]);
}

#[test]
fn a_lane_that_no_branch_changes_has_no_phi() {
    let variables = [("", "Input", "float4", "Location 0"), ("", "Output", "float4", "Location 0")];
    let code = "%x = OpCompositeExtract %float %x0 0\n%w = OpCompositeExtract %float %x0 3
        %less = OpFOrdLessThan %bool %x %w\nOpSelectionMerge %after None\nOpBranchConditional %less %then %after
        %then = OpLabel\n%changed = OpCompositeInsert %float4 %w %x0 0\nOpBranch %after
        %after = OpLabel\n%either = OpPhi %float4 %x0 %entry %changed %then\nOpStore %v1 %either\nOpReturn";
    let dxil = translate(&shader("Fragment", "", &variables, code), |_| {});
    assert_eq!(listing(&dxil.bytes).matches(" phi ").count(), 1);
}

#[test]
fn a_component_that_is_read_must_be_written() {
    let passed = |class| [("in.var.UV", class, "float2", "Location 0"), ("", class, "float4", "BuiltIn Position")];
    let text = listing(&stage("Vertex", &passed("Output")));
    let unwritten: Vec<_> = text.lines().filter(|line| !line.contains("OpStore %in_var_UV")).collect();
    let [whole, partial] = [text.clone(), unwritten.join("\n")].map(|text| {
        translate(&Shader::from_text(text.replace("in.var", "out.var")).unwrap().to_bytes().unwrap(), |_| {})
    });
    let variables = [passed("Input")[0], ("out.var.SV_Target", "Output", "float2", "Location 0")];
    let pixel = translate(&shader("Fragment", "", &variables, "OpStore %v1 %x0\nOpReturn"), |_| {});
    assert_eq!(link_errors(&[&whole, &pixel]), [""; 0]);
    assert!(link_errors(&[&partial, &pixel])[0].contains("never writes it"));
}

#[test]
fn a_geometry_shader_must_give_the_primitive_s_id() {
    let modes =
        ["InputPoints", "OutputPoints", "OutputVertices 1"].map(|mode| format!("OpExecutionMode %main {mode}\n"));
    let outputs = [("", "Output", "float4", "BuiltIn Position"), ("", "Output", "uint", "BuiltIn PrimitiveId")];
    let pixel = translate(&stage("Fragment", &[("", "Input", "uint", "BuiltIn PrimitiveId;Flat")]), |_| {});
    let errors = |spirv: Vec<u8>| link_errors(&[&translate(&spirv, |_| {}), &pixel]).len();
    assert_eq!([1, 2].map(|count| errors(shader("Geometry", &modes.concat(), &outputs[..count], "OpReturn"))), [1, 0]);
    assert_eq!(errors(stage("Vertex", &outputs[..1])), 0);
}

#[test]
fn a_pixel_shader_is_linked_to_the_first_stream_alone() {
    let head = "OpCapability Geometry\nOpCapability GeometryStreams";
    let modes =
        ["InputPoints", "OutputPoints", "OutputVertices 1"].map(|mode| format!("OpExecutionMode %main {mode}\n"));
    let declarations = "%Own = OpTypePointer Output %float\n%own = OpVariable %Own Output";
    let pixel = translate(&stage("Fragment", &[("", "Input", "float", "Location 0")]), |_| {});
    for stream in [0, 1] {
        let notes = format!("{}OpDecorate %own Location 0\nOpDecorate %own Stream {stream}", modes.concat());
        let spirv = fixtures::shader("Geometry", head, &notes, declarations, &format!("OpEmitStreamVertex %u{stream}"));
        let errors = link_errors(&[&translate(&spirv, |_| {}), &pixel]);
        assert!(errors.len() == 1 && errors[0].contains(["no SV_Position", "no output for"][stream]), "{errors:?}");
    }
}

#[test]
fn a_matrix_that_is_packed_as_declared_gets_a_warning() {
    let notes = "OpName %own \"out.var.M\"\nOpDecorate %own Location 0";
    for (ty, warns) in [("OpTypeMatrix %float4 2", true), ("OpTypeArray %float4 %u2", false)] {
        let declarations = format!("%Rows = {ty}\n%Own = OpTypePointer Output %Rows\n%own = OpVariable %Own Output");
        let spirv = fixtures::shader("Vertex", "", notes, &declarations, "");
        let dxil = translate(&spirv, |options| options.packing = SignaturePacking::Declared);
        assert_eq!(dxil.warnings.iter().any(|it| it.contains("row_major")), warns);
    }
}
