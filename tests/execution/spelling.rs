//! What lavapipe computes alike either way, but other drivers do not: checked in the output's text.

use spvdx::{DisassemblyOptions, TranslateOptions};

use crate::pipeline::translate;

fn text_with(name: &str, options: &TranslateOptions) -> String {
    spvdx::disassemble(&translate(name, options).bytes, &DisassemblyOptions::default()).unwrap()
}

fn text(name: &str) -> String {
    text_with(name, &TranslateOptions::default())
}

/// For each instruction with that opcode, its result and then its operands.
fn instructions<'t>(text: &'t str, opcode: &str) -> Vec<Vec<&'t str>> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let found = lines.filter(|words| words.iter().take(3).any(|&word| word == opcode));
    found.map(|words| words.into_iter().filter(|&word| word != "=" && word != opcode).collect()).collect()
}

fn is_decorated(text: &str, id: &str, decoration: &str) -> bool {
    instructions(text, "OpDecorate").iter().any(|words| words[..2] == [id, decoration])
}

#[test]
fn instructions_are_those_that_vulkan_defines_as_direct3d_does() {
    let rows: [(&str, &[&str], &[&str]); _] = [
        (
            "run-arithmetic.nans",
            &["NMin", "NMax", "NClamp", "OpFUnordNotEqual", "SignedZeroInfNanPreserve"],
            &["FMin", "FMax", "FClamp"],
        ),
        ("run-arithmetic.rounding", &["RoundEven"], &["Round"]),
        ("run-arithmetic.remainders", &["OpFRem"], &["OpFMod", "OpSMod", "OpSRem"]),
        ("run-arithmetic.minimum", &["RelaxedPrecision"], &["Float16", "Int16"]),
        ("run-arithmetic.narrow", &["Float16", "Int16"], &["RelaxedPrecision"]),
        ("run-waves.lanes", &["OpGroupNonUniformShuffle", "MaximallyReconvergesKHR"], &["OpGroupNonUniformBroadcast"]),
        ("run-stages.discards", &["OpDemoteToHelperInvocation"], &["OpKill", "OpTerminateInvocation"]),
        ("wave-match", &["OpGroupNonUniformPartitionEXT", "OpIsHelperInvocationEXT", "OpBitwiseAnd"], &[]),
        ("run-stages.slopes", &["OpDPdxCoarse", "OpDPdyCoarse", "OpDPdxFine", "OpDPdyFine"], &["OpDPdx", "OpDPdy"]),
    ];
    for (name, present, absent) in rows {
        let text = text(name);
        let has = |word: &&&str| text.split_whitespace().any(|found| found == **word);
        assert_eq!(present.iter().find(|word| !has(word)), None, "{name} lacks it");
        assert_eq!(absent.iter().find(has), None, "{name} has it");
    }
}

#[test]
fn maximal_reconvergence_can_be_left_out() {
    let mut options = TranslateOptions::default();
    options.no_maximal_reconvergence = true;
    assert!(!text_with("run-waves.lanes", &options).to_lowercase().contains("reconverge"));
}

#[test]
fn no_wave_operation_is_inside_a_switch() {
    let text = text("run-waves.switches");
    assert_eq!(text.matches(" Reduce ").count(), 3);
    for (before, after) in text.match_indices("OpSwitch ").map(|(at, _)| text.split_at(at)) {
        let merge = instructions(before, "OpSelectionMerge").pop().unwrap()[0];
        assert!(!after.split_once(&format!("{merge} = OpLabel")).unwrap().0.contains("OpGroupNonUniform"));
    }
}

#[test]
fn precise_arithmetic_is_not_contracted() {
    let text = text("run-arithmetic.unfused");
    for opcode in ["OpFMul", "OpFAdd", "OpFSub"] {
        let found = instructions(&text, opcode);
        assert!(
            !found.is_empty() && found.iter().all(|words| is_decorated(&text, words[0], "NoContraction")),
            "{opcode}"
        );
    }
}

#[test]
fn non_uniform_is_on_what_is_used() {
    let text = text("run-memory.arrays");
    for (opcode, operand) in [("OpImageSampleExplicitLod", 2), ("OpImageWrite", 0)] {
        assert!(is_decorated(&text, instructions(&text, opcode)[0][operand], "NonUniform"), "{opcode}");
    }
    let chains = instructions(&text, "OpAccessChain");
    let marks = |array| {
        let into_it = chains.iter().filter(|words| words[2] == array);
        into_it.map(|words| is_decorated(&text, words[0], "NonUniform")).collect::<Vec<_>>()
    };
    assert_eq!((marks("%sources"), marks("%singles")), (vec![true, false], vec![true]));
}

#[test]
fn a_barrier_makes_plain_uavs_coherent() {
    assert!(is_decorated(&text("run-memory.exchange"), "%cells", "Coherent"));
    assert!(!is_decorated(&text("run-memory.counters"), "%rising", "Coherent"));
}

#[test]
fn group_barrier() {
    // The semantics are `AcquireRelease` with groupshared memory, with buffers and images, or with all three.
    let modes = [["%uint_2", "%uint_264"], ["%uint_1", "%uint_2120"], ["%uint_1", "%uint_2376"]];
    let text = text("group-barrier");
    assert_eq!(instructions(&text, "OpMemoryBarrier"), modes);
    assert_eq!(instructions(&text, "OpControlBarrier"), modes.map(|[scope, semantics]| ["%uint_2", scope, semantics]));
    let library = self::text("group-barrier.library");
    assert!(library.contains("LinkageAttributes"), "{library}");
    assert_eq!(instructions(&library, "OpControlBarrier").len(), modes.len() + 1);
}

#[test]
fn an_index_made_of_a_byte_offset_wraps_as_that_does() {
    let text = text("run-memory.flagged");
    let index = instructions(&text, "OpAccessChain").into_iter().find(|words| words[2] == "%bytes").unwrap()[4];
    assert!(
        instructions(&text, "OpBitwiseAnd").iter().any(|words| (words[0], words[3]) == (index, "%uint_1073741823"))
    );
}

#[test]
fn dead_code() {
    let text = text("run-memory.constants");
    let results = text.lines().filter_map(|line| Some(line.split_once(" = ")?.0.trim()));
    let code: Vec<_> = text.lines().filter(|line| !line.contains("Name ") && !line.contains("Decorate")).collect();
    let mentions = |id: &str| code.iter().flat_map(|line| line.split_whitespace()).filter(|&word| word == id).count();
    // Nothing refers to a function's first block.
    assert_eq!(results.filter(|id| mentions(id) == 1).collect::<Vec<_>>(), instructions(&text, "OpLabel")[0]);
}

#[test]
fn names() {
    let text = text("run-memory.exchange");
    let mut names: Vec<_> = instructions(&text, "OpName").iter().map(|words| words[1].trim_matches('"')).collect();
    names.sort_unstable();
    assert_eq!(names, ["cases", "cells", "exchange", "results", "type.cases", "type.cells", "type.results"]);
}
