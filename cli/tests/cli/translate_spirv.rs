//! What every translation to SPIR-V promises, on the corpus.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use spvdx::{Options, Target, TranslateError, TranslateOptions, Validator};

use crate::support::{Scratch, assemble, corpus_files};
use crate::translate::{listing, to_spirv};

/// The corpus files that use what SPIR-V lacks.
const REFUSED: [&str; 2] = ["texture-streaming", "work-graph"];

struct Output {
    name: String,
    input: Vec<u8>,
    bytes: Vec<u8>,
    /// The words of each instruction's text.
    lines: Vec<Vec<String>>,
}

static OUTPUTS: LazyLock<Vec<Output>> = LazyLock::new(|| {
    let translated = corpus_files("dxil").into_iter().filter_map(|(name, input)| {
        let outcome = spvdx::translate(&input, Target::Spirv, &TranslateOptions::default());
        if REFUSED.iter().any(|refused| name.contains(refused)) {
            assert!(matches!(outcome, Err(TranslateError::Unsupported { .. })), "{name}");
            return None;
        }
        let bytes = outcome.unwrap_or_else(|error| panic!("{name}: {error:?}")).bytes;
        let text = spvdx::disassemble(&bytes, &Default::default()).unwrap();
        let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with(';'));
        let lines = lines.map(|line| line.split_whitespace().map(str::to_owned).collect()).collect();
        Some(Output { name, input, bytes, lines })
    });
    translated.collect()
});

/// The result and the opcode of a line that has a result.
fn definition(line: &[String]) -> Option<(&str, &str)> {
    (line.get(1)? == "=").then(|| (line[0].as_str(), line[2].as_str()))
}

#[test]
fn the_output_is_the_same_on_every_run() {
    for Output { name, input, bytes, .. } in &*OUTPUTS {
        assert!(
            spvdx::translate(input, Target::Spirv, &TranslateOptions::default()).unwrap().bytes == *bytes,
            "{name}"
        );
    }
}

#[test]
fn no_capability_or_extension_can_be_left_out() {
    // The specifications require these, but no validator does.
    let is_unchecked = |name: &str| name.ends_with("NonUniformIndexing") || name == "Shader";
    let mut options = Options::default();
    options.scalar_block_layout = true;
    for Output { name, lines, .. } in &*OUTPUTS {
        let is_library = lines.iter().any(|line| line[..] == ["OpCapability", "Linkage"]);
        options.env = if is_library { Default::default() } else { "vulkan1.3".parse().unwrap() };
        let mut validator = Validator::new(options.clone());
        let is_declaration = |line: &&Vec<String>| matches!(line[0].as_str(), "OpCapability" | "OpExtension");
        for left_out in lines.iter().filter(is_declaration).filter(|line| !is_unchecked(&line[1])) {
            let rest: Vec<_> = lines.iter().filter(|line| *line != left_out).map(|line| line.join(" ")).collect();
            let mut bytes = assemble(&rest.join("\n"));
            // The version is the second word of the header.
            bytes[4..8].copy_from_slice(&OUTPUTS.iter().find(|it| it.name == *name).unwrap().bytes[4..8]);
            assert!(!validator.validate(&bytes).valid, "{name} is valid without {left_out:?}");
        }
    }
}

#[test]
fn dead_code() {
    let has_effect = |op: &str| {
        op.starts_with("OpAtomic")
            || op.starts_with("OpFunction")
            || ["OpLabel", "OpRayQueryProceedKHR", "OpReportIntersectionKHR"].contains(&op)
    };
    for Output { name, lines, .. } in &*OUTPUTS {
        let users = lines.iter().filter(|line| {
            !["Name", "Decorate"].iter().any(|note| line[0].starts_with("Op") && line[0].contains(note))
        });
        let used: HashSet<_> = users.flat_map(|line| &line[1..]).map(String::as_str).collect();
        for (result, op) in lines.iter().filter_map(|line| definition(line)) {
            assert!(used.contains(result) || has_effect(op), "{name}: nothing uses {result} = {op}");
        }
    }
}

#[test]
fn names() {
    let nameable = ["OpVariable", "OpFunction", "OpFunctionParameter", "OpPhi", "OpLabel"];
    for Output { name, lines, .. } in &*OUTPUTS {
        let ops: HashMap<_, _> = lines.iter().filter_map(|line| definition(line)).collect();
        for line in lines.iter().filter(|line| line[0] == "OpName") {
            assert!(nameable.contains(&ops[line[1].as_str()]), "{name}: {line:?}");
        }
    }
    let text = listing("parallax", &[]);
    assert!(["\"heights\"", "\"anisotropic\"", "\"depthScale\""].iter().all(|name| text.contains(name)), "{text}");
}

#[test]
fn older_environments_get_their_own_forms_or_a_refusal() {
    for env in ["vulkan1.0", "vulkan1.1", "vulkan1.2"] {
        let mut options = TranslateOptions::default();
        options.env = env.parse().ok();
        for Output { name, input, .. } in &*OUTPUTS {
            match spvdx::translate(input, Target::Spirv, &options) {
                Err(TranslateError::Unsupported { feature, .. }) => {
                    assert!(feature.contains("later SPIR-V"), "{name}: {feature}")
                }
                outcome => assert!(outcome.is_ok(), "{name} for {env}: {outcome:?}"),
            }
        }
    }
    let text = listing("particle-update", &["--target-env", "vulkan1.0"]);
    assert!(text.contains("BufferBlock") && !text.contains("OpExtension"), "{text}");
}

#[test]
fn a_library_gets_the_lowest_version_that_serves() {
    let scratch = Scratch::new();
    assert_eq!(to_spirv(&scratch, "noise-library", &[]).status, 0);
    assert_eq!(scratch.read("out.spv")[4..8], [0, 0, 1, 0]);
    assert!(scratch.run(&["dis", "out.spv"]).stdout.contains(" Export"));
}

#[test]
fn flags_and_marks_show_in_the_output() {
    let cases: [(&str, &[&str], &str, bool); 8] = [
        ("wave-reduce", &[], "MaximallyReconvergesKHR", true),
        ("wave-reduce", &["--no-maximal-reconvergence"], "MaximallyReconvergesKHR", false),
        ("parallax", &[], "MaximallyReconvergesKHR", false),
        ("fullscreen", &[], "OpFNegate", false),
        ("fullscreen", &["--invert-y"], "OpFNegate", true),
        ("ordered-blend", &[], "OpEndInvocationInterlockEXT", true),
        ("bindless-materials", &[], "SampledImageArrayNonUniformIndexing", true),
        ("bindless-materials", &[], "%materials NonWritable", true),
    ];
    for (name, flags, text, is_there) in cases {
        assert_eq!(listing(name, flags).contains(text), is_there, "{name} {flags:?}: {text}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn reference_accepts_every_translation() {
    let scratch = Scratch::new();
    for Output { name, bytes, lines, .. } in &*OUTPUTS {
        let env = if lines.iter().any(|line| line[..] == ["OpCapability", "Linkage"]) { "spv1.6" } else { "vulkan1.3" };
        let run = scratch.run_program("spirv-val", &["--scalar-block-layout", "--target-env", env, "-"], bytes);
        assert_eq!(run.status, 0, "{name}: {}", run.stderr);
    }
}
