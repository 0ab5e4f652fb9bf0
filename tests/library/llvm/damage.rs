//! Damaged IR gives an error with its place, or a module that everything else can take.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use spvdx::{Info, Options, Validator, diff, disassemble, roundtrip, strip};
use spvdx_model::llvm::bitcode::Step;
use spvdx_model::llvm::bitcode::codes::block;
use spvdx_readers::llvm::bitcode::{read, read_stream};
use spvdx_writers::llvm::bitcode::to_bytes;

use super::{EVERYTHING, llvm_tool, parse};
use crate::bitcode::layouts::respelled;

static BITCODE: LazyLock<Vec<u8>> = LazyLock::new(|| to_bytes(&parse(EVERYTHING)).unwrap());
/// It has the records that spvdx reads and does not write.
static LLVM_BITCODE: LazyLock<Vec<u8>> = LazyLock::new(|| llvm_tool(&["llvm-as"], EVERYTHING.as_bytes()).unwrap());

fn assert_handled(bytes: &[u8]) {
    let report = Validator::new(Options::default()).validate(bytes);
    assert!(report.diagnostics.iter().all(|found| found.location.offset <= bytes.len()));
    let errors = [
        disassemble(bytes, &Default::default()).err(),
        Info::from_bytes(bytes).err(),
        roundtrip(bytes).err(),
        strip(bytes).err(),
    ];
    assert!(errors.iter().flatten().all(|error| error.offset <= bytes.len()), "{errors:?}");
    if report.valid {
        diff::compare(bytes, &BITCODE, &Default::default()).unwrap();
    }
}

/// Most flipped bits stop at the bitstream, so this goes past it.
fn with_changed_record(sample: &[u8], (target, operand, number, change): (Index, Index, u64, u8)) -> Vec<u8> {
    let entries = read_stream(sample, 0).unwrap().0.entries;
    let mut target = target.index(entries.iter().filter(|entry| matches!(entry.step, Step::Record { .. })).count());
    respelled(sample, |_, block, code, operands| {
        match change {
            _ if target != 0 || block == block::INFO => {}
            0 => *code = number as u32,
            1 => operands.push(number),
            2 => drop(operands.pop()),
            _ if operands.is_empty() => {}
            _ => *operand.get_mut(operands) = number,
        }
        target = target.wrapping_sub(1);
    })
}

fn record_change() -> impl Strategy<Value = (Index, Index, u64, u8)> {
    let number = prop_oneof![4 => 0..70u64, 1 => Just(u32::MAX.into()), 1 => Just(1 << 32), 1 => Just(u64::MAX)];
    (any::<Index>(), any::<Index>(), number, 0..8u8)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn truncated_bitcode(length: Index) {
        let bytes = &BITCODE[..length.index(BITCODE.len())];
        prop_assert!(read(bytes, 0).unwrap_err().offset <= bytes.len());
    }

    #[test]
    fn truncated_text(length: Index) {
        assert_handled(&EVERYTHING.as_bytes()[..length.index(EVERYTHING.len())]);
    }

    #[test]
    fn with_a_flipped_bit(byte: Index, bit in 0..8) {
        let mut bytes = BITCODE.clone();
        *byte.get_mut(&mut bytes) ^= 1u8 << bit;
        assert_handled(&bytes);
    }

    #[test]
    fn with_a_word_in_place_of_another(target: Index, source: Index) {
        let mut words: Vec<&str> = EVERYTHING.split_inclusive([' ', '\n', '(']).collect();
        *target.get_mut(&mut words) = *source.get(&words);
        assert_handled(words.concat().as_bytes());
    }

    #[test]
    fn with_a_changed_record(change in record_change()) {
        assert_handled(&with_changed_record(&BITCODE, change));
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn reference_bitcode_with_a_changed_record(change in record_change()) {
        assert_handled(&with_changed_record(&LLVM_BITCODE, change));
    }
}
