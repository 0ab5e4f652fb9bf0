//! Structured control flow, on seeded random functions and on very deep ones.

use std::process::Command;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{Scratch, assemble};

const HEAD: &str = "; Version: 1.3
    OpCapability Shader
    OpCapability Linkage
    OpMemoryModel Logical GLSL450
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %true = OpConstantTrue %bool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %main = OpFunction %void None %fn
";

/// Writes a function's blocks. Block `n` has the label `%bn`.
struct Generator {
    random: TestRng,
    text: String,
    blocks: u32,
}

impl Generator {
    fn function(seed: u8) -> Self {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut generator = Self { random, text: String::new(), blocks: 2 };
        generator.region(0, 1, &[], 0);
        generator.block(1, "OpReturn");
        generator
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    fn labels<const N: usize>(&mut self) -> [u32; N] {
        self.blocks += N as u32;
        std::array::from_fn(|index| self.blocks - 1 - index as u32)
    }

    fn block(&mut self, label: u32, code: &str) {
        self.text += &format!("%b{label} = OpLabel\n{code}\n");
    }

    /// Code from the block `start` that goes on to `next`, or leaves by one of the `exits`.
    fn region(&mut self, start: u32, next: u32, exits: &[u32], depth: u32) {
        let form = if depth > 2 { 3 } else { self.below(if depth == 0 { 3 } else { 6 }) };
        if form > 2 {
            let choice = self.below(exits.len() + 3);
            return self.block(start, &format!("OpBranch %b{}", exits.get(choice).unwrap_or(&next)));
        }
        let [merge, first, second] = self.labels();
        let selection = format!("OpSelectionMerge %b{merge} None\n");
        match form {
            0 => {
                self.block(start, &format!("{selection}OpBranchConditional %true %b{first} %b{second}"));
                self.region(first, merge, exits, depth + 1);
                self.region(second, merge, exits, depth + 1);
            }
            1 => {
                let falls_through = self.below(2) == 0;
                self.block(start, &format!("{selection}OpSwitch %zero %b{merge} 1 %b{first} 2 %b{second}"));
                self.region(first, if falls_through { second } else { merge }, &[merge], depth + 1);
                self.region(second, merge, &[merge], depth + 1);
            }
            _ => {
                let [header] = self.labels();
                self.block(start, &format!("OpBranch %b{header}"));
                self.block(header, &format!("OpLoopMerge %b{merge} %b{second} None\nOpBranch %b{first}"));
                self.region(first, second, &[merge, second], depth + 1);
                self.block(second, &format!("OpBranchConditional %true %b{header} %b{merge}"));
            }
        }
        self.region(merge, next, exits, depth + 2);
    }

    /// Points one branch or merge operand at a random block.
    fn redirect(&mut self) {
        let operands: Vec<_> = self.text.match_indices(" %b").map(|(at, found)| at + found.len()).collect();
        let start = operands[self.below(operands.len())];
        let digits = self.text[start..].bytes().take_while(u8::is_ascii_digit).count();
        let target = self.below(self.blocks as usize);
        self.text.replace_range(start..start + digits, &target.to_string());
    }
}

fn module(blocks: &str) -> Vec<u8> {
    assemble(&format!("{HEAD}{blocks}OpFunctionEnd"))
}

#[test]
fn nested_constructs_are_valid() {
    let scratch = Scratch::new();
    (0..100).for_each(|seed| scratch.write(format!("{seed}.spv"), module(&Generator::function(seed).text)));
    let run = scratch.run(&["validate", "."]);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
}

#[test]
fn nesting_is_bounded_only_by_its_flag() {
    const DEPTH: u32 = 10_000;
    let open = (0..DEPTH).map(|at| {
        format!("%h{at} = OpLabel\nOpSelectionMerge %m{at} None\nOpBranchConditional %true %h{} %m{at}\n", at + 1)
    });
    let close = (1..DEPTH).rev().map(|at| format!("OpBranch %m{at}\n%m{at} = OpLabel\n"));
    let (open, close) = (open.collect::<String>(), close.collect::<String>());
    let scratch = Scratch::new();
    scratch.write(
        "deep.spv",
        module(&format!("{open}%h{DEPTH} = OpLabel\n{close}OpBranch %m0\n%m0 = OpLabel\nOpReturn\n")),
    );

    let reports = scratch.run(&["validate", "--format=json", "deep.spv"]).json_lines();
    let rules: Vec<_> = reports[0]["diagnostics"].as_array().unwrap().iter().map(|found| &found["rule"]).collect();
    assert_eq!(rules, ["universal-limit"]);
    assert_eq!(scratch.run(&["validate", "--max-control-flow-nesting-depth", "10000", "deep.spv"]).status, 0);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn reference_agrees_on_redirected_branches() {
    let scratch = Scratch::new();
    for seed in 0..=u8::MAX {
        let mut generator = Generator::function(seed);
        generator.redirect();
        scratch.write("mutant.spv", module(&generator.text));
        let reference = Command::new("spirv-val").arg(scratch.path("mutant.spv")).output().unwrap();
        assert_eq!(
            Some(scratch.run(&["validate", "mutant.spv"]).status),
            reference.status.code(),
            "{}",
            generator.text
        );
    }
}
