//! Bitcode that other writers than DXC give: it means the same, and comes back as it was.

use spvdx_model::llvm::bitcode::codes::{block, constants, function, module, packed, types};
use spvdx_model::llvm::bitcode::{Piece, Span, Step, Stream, WRAPPER_MAGIC};
use spvdx_readers::llvm::bitcode::{read, read_stream};
use spvdx_writers::llvm::bitcode::{to_bytes, write_stream};

use super::{bitcode_of, broken_rules, everything, text};

fn record(code: u32) -> Step {
    Step::Record { code, abbreviation: None }
}

/// Bitcode in which `change` may alter each record, given its block, or add to the stream ahead of it.
pub(crate) fn respelled(bytes: &[u8], mut change: impl FnMut(&mut Stream, u32, &mut u32, &mut Vec<u64>)) -> Vec<u8> {
    let (original, mut open) = (read_stream(bytes, 0).unwrap().0, Vec::new());
    let mut stream = Stream { pieces: original.pieces.clone(), ..Stream::default() };
    for entry in &original.entries {
        match entry.step {
            Step::Record { mut code, .. } => {
                let mut operands = original.operands(entry).to_vec();
                change(&mut stream, *open.last().unwrap(), &mut code, &mut operands);
                stream.push_record(record(code), &operands);
                continue;
            }
            Step::Enter { block, .. } => open.push(block),
            Step::End => drop(open.pop()),
            Step::Define(_) => {}
        }
        stream.push(entry.step);
    }
    write_stream(&stream).unwrap()
}

fn assert_same_module_and_kept(original: &[u8], other: &[u8]) {
    let module = read(other, 0).unwrap();
    assert_ne!(original, other);
    assert_eq!(text(&module), text(&read(original, 0).unwrap()));
    assert_eq!(to_bytes(&module).unwrap(), other);
}

#[test]
fn older_and_looser_spellings_come_back() {
    let (original, mut announced) = (bitcode_of("valid/bvh-walk.dxil"), Vec::new());
    let other = respelled(&original, |stream, block, code, operands| match (block, *code) {
        (block::MODULE, module::FUNCTION) => operands.truncate(10),
        (block::MODULE, module::GLOBAL) => operands.resize(12, 0),
        (block::TYPES, types::POINTER) if operands[1] == 0 => operands.truncate(1),
        (block::CONSTANTS, constants::SET_TYPE) => announced.clone_from(operands),
        (block::CONSTANTS, constants::INT) => stream.push_record(record(constants::SET_TYPE), &announced),
        (block::FUNCTION, function::COMPARE) => *code = function::OLD_COMPARE,
        (block::FUNCTION, function::BINARY) if operands.len() == 3 => operands.push(0),
        (block::FUNCTION, function::LOAD) => drop(operands.remove(1)),
        (block::FUNCTION, function::CALL) => {
            operands[1] &= !u64::from(packed::CALL_HAS_TYPE);
            operands.remove(2);
        }
        _ => {}
    });
    assert_same_module_and_kept(&original, &other);
}

#[test]
fn a_second_copy_of_a_type_is_the_same_type() {
    let original = to_bytes(&super::parse("@a = external global i32\n@b = external global float").unwrap()).unwrap();
    let other = respelled(&original, |_, block, code, operands| {
        // The float becomes another `i32`, so that the pointers to the two are equal as well.
        if block == block::TYPES && operands.is_empty() {
            (*code, *operands) = (types::INT, vec![32]);
        }
    });
    let module = read(&other, 0).unwrap();
    let types: Vec<_> = spvdx_model::llvm::symbols(&module).map(|global| global.type_id()).collect();
    assert_eq!(types, [types[0]; 2]);
    assert_eq!(to_bytes(&module).unwrap(), other);
}

#[test]
fn a_type_that_is_only_implied_is_not_written() {
    let mut stream = Stream::default();
    stream.push(Step::Enter { block: block::MODULE, width: 3 });
    stream.push_record(record(module::VERSION), &[1]);
    stream.push(Step::Enter { block: block::TYPES, width: 2 });
    stream.push_record(record(types::COUNT), &[1]);
    stream.push_record(record(types::INT), &[32]);
    stream.push(Step::End);
    stream.push_record(record(module::GLOBAL), &[0, packed::GLOBAL_HAS_TYPE.into(), 0, 0, 0, 0]);
    stream.push(Step::End);
    let bytes = write_stream(&stream).unwrap();
    let module = read(&bytes, 0).unwrap();
    assert_eq!(spvdx_model::llvm::symbols(&module).next().unwrap().value().ty().to_string(), "i32*");
    assert_eq!(to_bytes(&module).unwrap(), bytes);
}

#[test]
fn an_unknown_block_is_kept_and_reported_but_not_carried_through_an_edit() {
    let original = everything();
    let other = respelled(&original, |stream, block, code, _| {
        if (block, *code) == (block::MODULE, module::VERSION) {
            stream.push(Step::Enter { block: 99, width: 5 });
            stream.define(&[Piece::Literal(7), Piece::Fixed(64), Piece::Blob]);
            stream.push_record(record(7), &[u64::MAX, 255, 254, 253, 252, 251, 250, 249, 248, 247, 246, 245]);
            stream.push(Step::End);
        }
    });
    assert_same_module_and_kept(&original, &other);
    let mut module = read(&other, 0).unwrap();
    assert_eq!(broken_rules(&module), ["llvm-bitcode-unused"]);
    module.llvm_mut().unwrap().set_name(spvdx_model::Id(1), b"changed");
    assert!(to_bytes(&module).unwrap_err().message.contains("cannot be kept"));
}

#[test]
fn a_wrapper_and_padding_come_back() {
    let bare = everything();
    let header = [0, 20, bare.len() as u32, 7].map(u32::to_le_bytes).concat();
    for file in [[&WRAPPER_MAGIC[..], &header, &bare, &[0; 8]].concat(), [&bare[..], &[0; 4]].concat()] {
        assert_same_module_and_kept(&bare, &file);
        assert_eq!(broken_rules(&read(&file, 0).unwrap()), ["llvm-bitcode-unused"]);
    }
}

#[test]
fn an_llvm_between_the_two_is_refused_by_name() {
    let mut stream = Stream::default();
    stream.push(Step::Enter { block: block::IDENTIFICATION, width: 5 });
    stream.push_record(record(1), &b"LLVM14.0.6".map(u64::from));
    for step in [Step::End, Step::Enter { block: block::STRINGS, width: 3 }, Step::End] {
        stream.push(step);
    }
    assert!(read(&write_stream(&stream).unwrap(), 0).unwrap_err().message.contains("LLVM14.0.6"));
}

#[test]
fn a_few_bits_cannot_stand_for_any_number_of_operands() {
    let mut stream = Stream { pieces: vec![Piece::Literal(0); 2000], ..Stream::default() };
    stream.push(Step::Enter { block: block::MODULE, width: 3 });
    stream.push(Step::Define(Span::new(0, 2000)));
    (0..200).for_each(|_| stream.push_record(record(0), &[0; 1999]));
    stream.push(Step::End);
    assert!(read(&write_stream(&stream).unwrap(), 0).unwrap_err().message.contains("too many operands"));
}

#[test]
fn a_short_cmpxchg_gives_the_value_that_it_read() {
    let function = |more: &str| {
        let text = format!(
            "define i32 @f(i32* %p, i32 %n) {{
                br label %again
            again:
                %before = phi i32 [ 0, %0 ], [ %sum, %again ]
                %1 = cmpxchg i32* %p, i32 %n, i32 %before acq_rel acquire
                {more}
                %sum = add i32 %n, %before
                br label %again
            }}"
        );
        to_bytes(&spvdx_readers::llvm::text::parse(&text).unwrap()).unwrap()
    };
    for length in [6, 7] {
        let short = respelled(&function(""), |_, block, code, operands| {
            if (block, *code) == (block::FUNCTION, function::CMPXCHG) {
                *code = function::OLD_CMPXCHG;
                operands.truncate(length);
            }
        });
        assert_same_module_and_kept(&function("%2 = extractvalue { i32, i1 } %1, 0"), &short);
    }
}
