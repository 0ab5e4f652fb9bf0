//! No damage to a module makes the validator panic or fall silent. `PROPTEST_CASES` makes the search longer.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spvdx::{Options, Rule, Severity, Validator};

use crate::support::corpus_files;

const HEADER_WORDS: usize = 5;
const NUMBERS: [u32; 9] = [0, 1, 2, 3, 4, 64, 65_535, 1 << 31, u32::MAX];

/// The smaller files of the corpus, and the rules' examples, which have the rare instructions.
static MODULES: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| {
    let files = corpus_files("spv").into_iter().map(|file| file.1).filter(|bytes| bytes.len() < 4096);
    let groups = spvdx_validate::groups().into_iter().filter(|group| group.name.starts_with("spirv"));
    let texts = groups.flat_map(|group| group.rules.into_iter().filter_map(group.example));
    let examples =
        texts.filter(|example| example.text.len() < 4096).map(|example| crate::support::assemble(&example.text));
    let words = |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    files.chain(examples).map(words).collect()
});

static ALL_ALLOWED: LazyLock<Vec<(String, Severity)>> =
    LazyLock::new(|| Rule::all().map(|rule| (rule.id().to_owned(), Severity::Warning)).collect());

/// Drops, repeats or moves an instruction, or changes its opcode or one operand.
fn damage(insts: &mut Vec<Vec<u32>>, bound: u32, [kind, victim, place, value]: [Index; 4]) {
    let (at, other) = (victim.index(insts.len()), place.index(insts.len()));
    let operand = place.index(insts[at].len());
    match kind.index(8) {
        0 if insts.len() > 1 => drop(insts.remove(at)),
        1 => insts.insert(other, insts[at].clone()),
        2 => insts.swap(at, other),
        _ if operand == 0 => insts[at][0] ^= 1 + value.index(7) as u32,
        3 | 4 => insts[at][operand] = *value.get(&NUMBERS),
        _ => insts[at][operand] = value.index(bound.max(1) as usize) as u32,
    }
}

fn damaged(words: &[u32], changes: &[[Index; 4]]) -> Vec<u8> {
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let mut insts = Vec::new();
    while let Some(inst) = rest.first().and_then(|first| rest.split_off(..(first >> 16) as usize)) {
        insts.push(inst.to_vec());
    }
    changes.iter().for_each(|&change| damage(&mut insts, header[3], change));
    header.iter().chain(insts.iter().flatten()).flat_map(|word| word.to_le_bytes()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn an_allowed_fault_is_still_reported(
        choice: Index,
        env in prop::sample::select(&["spv1.6", "vulkan1.3"][..]),
        changes in prop::collection::vec(any::<[Index; 4]>(), 1..4),
    ) {
        let (bytes, mut options) = (damaged(&MODULES[choice.index(MODULES.len())], &changes), Options::default());
        options.env = env.parse().unwrap();
        let report = Validator::new(options.clone()).validate(&bytes);
        options.severities = ALL_ALLOWED.clone();
        let lenient = Validator::new(options).validate(&bytes);
        prop_assert_eq!(report.diagnostics.is_empty(), lenient.diagnostics.is_empty());
        prop_assert!(lenient.diagnostics.iter().all(|found| found.severity == Severity::Warning || found.rule.is_fatal()));
    }
}
