//! Whatever is done to a file, each operation gives a result or an error with its place.
//!
//! `SPVDX_DAMAGE_CASES` sets how many files each test makes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use spvdx::{DisassemblyOptions, Error, Info, Options, Shader, Validator, disassemble, roundtrip, strip};
use spvdx_model::dxil::PartName;
use spvdx_model::llvm::bitcode::codes::block;
use spvdx_readers::dxil::read_container;
use spvdx_writers::dxil::container_bytes;

use crate::bitcode::layouts::respelled;
use crate::support::{corpus_path, files_under};

const CASES: usize = 60;
/// Larger files only take longer.
const SAMPLE_BYTES: usize = 12_000;
const NUMBERS: [u32; 14] = [0, 1, 2, 3, 4, 7, 17, 33, 255, 0xffff, 1 << 16, 1 << 31, u32::MAX - 3, u32::MAX];

/// The choices that make one change.
type Change = [Index; 4];

fn samples(extensions: &[&str]) -> Vec<Vec<u8>> {
    let files = extensions.iter().flat_map(|extension| files_under(&corpus_path("valid"), extension));
    files.map(|(_, bytes)| bytes).filter(|bytes| bytes.len() < SAMPLE_BYTES).collect()
}

/// Runs every case, so that one run shows every panic.
fn for_each_case<T>(samples: &[T], check: impl Fn(&T, &[Change])) {
    let cases = std::env::var("SPVDX_DAMAGE_CASES").map_or(CASES, |count| count.parse().unwrap());
    let (mut runner, strategy) =
        (TestRunner::deterministic(), (any::<Index>(), prop::collection::vec(any::<Change>(), 1..3)));
    let fails = |_: &usize| {
        let (sample, changes) = strategy.new_tree(&mut runner).unwrap().current();
        catch_unwind(AssertUnwindSafe(|| check(sample.get(samples), &changes))).is_err()
    };
    assert_eq!((0..cases).filter(fails).collect::<Vec<_>>(), [0; 0], "these cases fail");
}

fn placed<T>(result: Result<T, Error>, input: &[u8]) -> Option<T> {
    result.inspect_err(|error| assert!(error.offset <= input.len(), "{error}")).ok()
}

fn run_everything(bytes: &[u8]) {
    placed(disassemble(bytes, &DisassemblyOptions::default()), bytes);
    placed(Info::from_bytes(bytes), bytes);
    placed(strip(bytes), bytes);
    placed(roundtrip(bytes), bytes);
    Validator::new(Options::default()).validate(bytes);
}

fn change_word(bytes: &mut [u8], [kind, place, number, other]: Change) {
    let words = bytes.as_chunks_mut::<4>().0;
    let [old, other] = [place, other].map(|index| u32::from_le_bytes(*index.get(words)));
    let new = match kind.index(5) {
        0 => *number.get(&NUMBERS),
        1 => old ^ 1 << number.index(32),
        2 => old.wrapping_add(number.index(9) as u32).wrapping_sub(4),
        3 => old & 0xffff_0000 | other & 0xffff,
        _ => number.index(100) as u32,
    };
    *place.get_mut(words) = new.to_le_bytes();
}

#[test]
fn spirv_with_changed_words_also_survives_text() {
    let mut raw = DisassemblyOptions::default();
    raw.raw_ids = true;
    for_each_case(&samples(&["spv"]), |sample, changes| {
        let mut bytes = sample.clone();
        changes.iter().for_each(|&change| change_word(&mut bytes, change));
        run_everything(&bytes);
        if let Ok(text) = disassemble(&bytes, &raw) {
            assert!(Shader::from_text(text).unwrap().to_bytes().unwrap() == bytes, "the words changed");
        }
    });
}

#[test]
fn containers_with_changed_parts() {
    for_each_case(&samples(&["dxil"]), |sample, changes| {
        let (mut bytes, container) = (sample.clone(), read_container(sample).unwrap());
        let first_module = container.parts().iter().find(|part| container.program(part.name).is_some()).unwrap();
        changes.iter().for_each(|&change| change_word(&mut bytes[..first_module.offset + 24], change));
        run_everything(&bytes);
    });
}

#[test]
fn bitcode_with_changed_records() {
    let mut files = samples(&["dxil"]);
    files.extend(std::iter::repeat_n(crate::bitcode::everything(), files.len() / 2));
    for_each_case(&files, |sample, changes| {
        let changed = |bitcode: &[u8]| changes.iter().fold(bitcode.to_vec(), |bytes, &it| change_record(&bytes, it));
        let Ok(mut container) = read_container(sample) else { return run_everything(&changed(sample)) };
        for name in [PartName::DXIL, PartName::ILDB, PartName::STAT] {
            if let Some((bitcode, _)) = container.bitcode(name) {
                container.set_bitcode(name, changed(bitcode));
            }
        }
        run_everything(&container_bytes(&container));
    });
}

fn change_record(bitcode: &[u8], [kind, place, number, operand]: Change) -> Vec<u8> {
    let mut records = 0;
    respelled(bitcode, |_, _, _, _| records += 1);
    let mut left = place.index(records);
    respelled(bitcode, |_, block, _, operands| {
        if left == 0 && block != block::INFO && !operands.is_empty() {
            let operand = operand.get_mut(operands);
            *operand = match kind.index(3) {
                0 => (*number.get(&NUMBERS)).into(),
                1 => operand.wrapping_add(number.index(5) as u64).wrapping_sub(2),
                _ => number.index(64) as u64,
            };
        }
        left = left.wrapping_sub(1);
    })
}

#[test]
fn text_with_changed_words() {
    let mut files = samples(&["spv", "dxil"]);
    files.extend(std::iter::repeat_n(crate::bitcode::everything(), files.len() / 4));
    for_each_case(&files, |sample, changes| {
        let text = disassemble(sample, &DisassemblyOptions::default()).unwrap();
        let code = text.lines().filter(|line| !line.starts_with(';')).map(str::trim).collect::<Vec<_>>().join(" \n ");
        let mut words: Vec<_> = code.split_inclusive([' ', ',', '(', ')']).collect();
        for [kind, place, number, other] in changes {
            // A word that starts like the old one is more often read.
            let start = place.get(&words).chars().next();
            let alike: Vec<_> = words.iter().copied().filter(|word| word.chars().next() == start).collect();
            *place.get_mut(&mut words) = match kind.index(8) {
                0 => *number.get(&["", "0 ", "-1 ", "4294967295 ", "18446744073709551615 ", "\"", "é", "{ "]),
                1 => *other.get(&words),
                _ => *other.get(&alike),
            };
        }
        let text = words.concat();
        if let Some(bytes) = placed(Shader::from_text(&text).and_then(|it| it.to_bytes()), text.as_bytes()) {
            run_everything(&bytes);
        }
    });
}
