//! Damaged bitcode gives an error with its place, or a module that everything else can take.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use spvdx_model::llvm::bitcode::codes::{attributes, block, constants, metadata, module, types};
use spvdx_model::llvm::bitcode::{Step, Stream};
use spvdx_readers::llvm::bitcode::{read, read_stream};
use spvdx_writers::llvm::bitcode::{to_bytes, to_stream};

use super::layouts::respelled;
use super::{bitcode_of, broken_rules, everything, parse, without_layout};

const BASE: usize = 500;

static SAMPLES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| [everything(), bitcode_of("valid/histogram.dxil")]);

fn records(stream: &Stream) -> Vec<(Step, &[u64])> {
    let records = stream.entries.iter().filter(|entry| matches!(entry.step, Step::Record { .. }));
    records.map(|entry| (entry.step, stream.operands(entry))).collect()
}

fn assert_handled(bytes: &[u8]) {
    match read(bytes, BASE) {
        Err(error) => assert!((BASE..=BASE + bytes.len()).contains(&error.offset), "{error}"),
        Ok(module) => {
            let (original, written) = (read_stream(bytes, 0).unwrap().0, to_stream(&module).unwrap());
            assert_eq!(records(&original), records(&written));
            let is_valid = broken_rules(&module).is_empty();
            let again = to_bytes(&without_layout(module)).and_then(|bytes| read(&bytes, 0));
            assert!(again.is_ok() || !is_valid, "{again:?}");
        }
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn truncated(sample in 0..2usize, length: Index) {
        let bytes = &SAMPLES[sample][..length.index(SAMPLES[sample].len())];
        let error = read(bytes, BASE).unwrap_err();
        prop_assert!((BASE..=BASE + bytes.len()).contains(&error.offset));
    }

    #[test]
    fn with_a_flipped_bit(sample in 0..2usize, byte: Index, bit in 0..8) {
        let mut bytes = SAMPLES[sample].clone();
        *byte.get_mut(&mut bytes) ^= 1u8 << bit;
        assert_handled(&bytes);
    }

    /// Most flipped bits stop at the bitstream, so this one goes past it.
    #[test]
    fn with_a_changed_record(
        target: Index,
        operand: Index,
        number in prop_oneof![4 => 0..48u64, 1 => Just(u32::MAX.into()), 1 => Just(1 << 32), 1 => Just(u64::MAX)],
        change in 0..8,
    ) {
        let (mut target, sample) = (target.index(records(&read_stream(&SAMPLES[0], 0).unwrap().0).len()), &SAMPLES[0]);
        assert_handled(&respelled(sample, |_, block, code, operands| {
            match change {
                _ if target != 0 || block == block::INFO => {}
                0 => *code = number as u32,
                1 => operands.push(number),
                2 => drop(operands.pop()),
                _ if operands.is_empty() => {}
                _ => *operand.get_mut(operands) = number,
            }
            target = target.wrapping_sub(1);
        }));
    }
}

#[test]
fn a_type_or_a_constant_cannot_contain_itself() {
    let bytes = to_bytes(&parse("%S = type { i32 }\n@g = global %S { i32 1 }").unwrap()).unwrap();
    // The struct is the second type, and its constant the third value.
    for (record, field, itself) in
        [((block::TYPES, types::NAMED_STRUCT), 1, 1), ((block::CONSTANTS, constants::AGGREGATE), 0, 2)]
    {
        let cyclic = respelled(&bytes, |_, block, code, operands| {
            if (block, *code) == record {
                operands[field] = itself;
            }
        });
        assert!(read(&cyclic, 0).unwrap_err().message.contains("contains itself"));
    }
}

#[test]
fn a_global_without_its_section_is_malformed() {
    let short = respelled(&SAMPLES[0], |_, block, code, operands| {
        if (block, *code) == (block::MODULE, module::GLOBAL) {
            operands.truncate(5);
        }
    });
    assert!(read(&short, 0).unwrap_err().message.contains("too few operands"));
}

#[test]
fn a_record_that_is_old_or_unknown_is_unsupported() {
    for (record, other_code, feature) in [
        ((block::METADATA, metadata::TUPLE), metadata::OLD_NODE, "LLVM 3.5"),
        ((block::ATTRIBUTE_LISTS, attributes::LIST), attributes::OLD_LIST, "LLVM 3.2"),
        ((block::MODULE, module::TRIPLE), module::PURGE, "takes back values"),
        ((block::CONSTANTS, constants::INT), 99, "constant 99"),
    ] {
        let changed = respelled(&SAMPLES[1], |_, block, code, _| {
            if (block, *code) == record {
                *code = other_code;
            }
        });
        let error = read(&changed, 0).unwrap_err();
        assert!(error.unsupported_feature().is_some_and(|it| it.contains(feature)), "{error}");
    }
}
