//! The text of LLVM 3.7: what is read, how it is printed, and what is said of a mistake.

use std::fmt::Write;

use spvdx::{DisassemblyOptions, Shader};

use super::{assert_same_code, code, disassemble};
use crate::support::{Scratch, assemble};

const SYNTAX: &str = include_str!("syntax.ll");

/// What `dis` makes of the bitcode of `text`.
fn reprinted(text: &str) -> String {
    disassemble(&assemble(&format!("; .bitcode\n{text}")))
}

#[test]
fn every_construct_comes_back_as_it_was_written() {
    assert_same_code(&disassemble(&assemble(SYNTAX)), SYNTAX, "syntax.ll");
}

#[test]
#[ignore = "needs DXC"]
fn dxc_reads_every_construct_as_it_was_written() {
    // It drops a collector, and its printer fails on a call that is not direct.
    let is_direct = |line: &&str| !line.ends_with("()\n");
    let text: String = SYNTAX.replace(" gc \"shadow-stack\"", "").split_inclusive('\n').filter(is_direct).collect();
    let scratch = Scratch::new();
    scratch.write("syntax.bc", assemble(&text));
    assert_same_code(&scratch.run_program("dxc", &["-dumpbin", "syntax.bc"], &[]).stdout, &text, "DXC's text");
}

#[test]
fn line_endings_and_encodings_change_nothing() {
    let windows = SYNTAX.replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(assemble(&windows), assemble(SYNTAX));
    assert_eq!(Shader::from_text(utf16).unwrap().to_bytes().unwrap(), assemble(SYNTAX));
}

#[test]
fn other_spellings_give_the_usual_one() {
    for (written, printed) in [
        ("@g = global i8 255", "@g = global i8 -1"),
        ("@g = global i16 s0x5", "@g = global i16 -3"),
        ("@g = global i64 18446744073709551615", "@g = global i64 -1"),
        ("@g = global i64 u0x100000000", "@g = global i64 4294967296"),
        ("@g = global half -2.0", "@g = global half 0xHC000"),
        ("@g = global float zeroinitializer", "@g = global float 0.000000e+00"),
        ("@g = global [2 x i32] [i32 0, i32 0]", "@g = global [2 x i32] zeroinitializer"),
        ("@g = global <2 x i32> <i32 undef, i32 undef>", "@g = global <2 x i32> undef"),
        ("@g = global [2 x i8] [i8 104, i8 105]", "@g = global [2 x i8] c\"hi\""),
        ("%word = type i32 global %word 1", "@0 = global i32 1"),
        ("declare void @f() align 4 readnone #7", "declare void @f() #0 align 4\nattributes #0 = { readnone }"),
        ("!a = !{!5} !a = !{!5} !5 = !{!{}} !6 = !{i1 0}", "!a = !{!0, !0}\n!0 = !{!1}\n!1 = !{}"),
        ("!a = !{!0} !0 = !{!0}", "!a = !{!0}\n!0 = distinct !{!0}"),
        ("define void @f() { br label %4 4: br label %4 }", "define void @f() {\n  br label %1\n  br label %1\n}"),
        ("define void @f() { 4: ret void }", "define void @f() {\n\"4\":\n  ret void\n}"),
        ("define i8 @f() { %7 = add i8 1, 2 ret i8 %7 }", "define i8 @f() {\n  %1 = add i8 1, 2\n  ret i8 %1\n}"),
    ] {
        assert_eq!(code(&reprinted(written)).join("\n"), printed);
    }
}

#[test]
fn what_only_a_validator_objects_to_is_kept() {
    for body in [
        "  %1 = add i32 %1, %2\n  %2 = add i32 1, 1\n  ret void",
        "  %1 = phi i32 [ 0, %0 ]\n  ret i32 %1",
        "  call void (i8) @g(i32 1)\n  ret void",
    ] {
        let text = format!("define void @f() {{\n{body}\n}}\ndeclare void @g(i8)");
        assert_eq!(code(&reprinted(&text)).join("\n"), text);
    }
}

/// `^` marks where the error is.
#[test]
fn an_error_has_its_place_and_what_was_expected() {
    for (marked, message) in [
        ("target ^cpu = \"x\"", "expected `triple` or `datalayout`, found `cpu`"),
        ("@g = global i32 ^1.0", "expected a value of type `i32`, found `1.0`"),
        ("@g = global float ^0.1", "expected a number that `float` holds exactly, found `0.1`"),
        ("@g = global [2 x i8] ^c\"abc\"", "expected 2 elements for `[2 x i8]`, found 3"),
        ("@g = global { i8 } { ^i16 1 }", "expected a value of type `i8`, found one of type `i16`"),
        ("@g = global i8 0, align ^3", "expected an alignment: a power of two up to 2^29, found `3`"),
        ("@g = global i8 0\n^@g = global i8 1", "`@g` is defined twice"),
        ("@g = global i8* ^@h\n@h = global i16 0", "`@h` is used as `i8*`, and defined as `i16*`"),
        ("@g = external global ^%t", "the type `%t` is used and never defined"),
        ("@g = external global void^*", "nothing points to `void`: use `i8*`"),
        ("target triple = \"dxil-ms-dx\"\n@g = global ^ptr null", "found `ptr`, which LLVM 3.7"),
        ("@g = global i8 0, section ^\"é", "expected a string, found a string without its closing quote"),
        ("^%t = type { [1 x %t] }", "a struct holds itself"),
        ("!a = !{^!1}", "the metadata node `!1` is used and never defined"),
        ("!0 = !DIFile(^name: \"\")", "expected a further field of `DIFile`, found `name:`"),
        ("!0 = !DIBasicType(tag: ^DW_TAG_x)", "expected a number or a known `DW_TAG_` name, found `DW_TAG_x`"),
        ("define void @f() {\n  %a = add i8 1, 1\n^}", "expected an instruction that ends the block"),
        ("define void @f() {\n  br label ^%gone\n}", "`%gone` is used and never defined"),
        ("define void @f() {\n  ^%0 = add i8 1, 1", "expected a number from 1 on, found `%0`"),
        ("define void @f() {\n  %a = add ^float 1.0, 1.0", "expected an integer operand for `add`"),
        ("define void @f() {\n  ^%a = call void @f()", "this `call` has no result to name"),
        ("define void @f() {\n  %a = extractvalue { i8 } undef, ^1", "`{ i8 }` has no member 1"),
        ("define void @f() {\n  ret void, !dbg ^!{}\n}", "expected a `DILocation` with a scope"),
        ("define void @f() {\n  ret ^", "expected a type, found the end of the text"),
        ("; .part RTS0\n^; .data 0g", "expected pairs of hexadecimal digits"),
    ] {
        let error = Shader::from_text(marked.replace('^', "")).unwrap_err();
        assert!(error.message.contains(message), "{marked}: {error}");
        assert_eq!(Some(error.offset), marked.find('^'), "{marked}: {error}");
    }
}

#[test]
fn the_command_gives_the_line_and_column_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("bad.ll", "define void @f() {\r\n  rett void\r\n}");
    let run = scratch.run(&["asm", "bad.ll", "-o", "bad.dxil"]);
    assert_eq!((run.status, scratch.path("bad.dxil").exists()), (1, false));
    assert!(run.stderr.contains("line 2, column 3: expected an instruction, found `rett`"), "{}", run.stderr);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth: usize| {
        let around = |open: &str, inside: &str, close: &str| open.repeat(depth) + inside + &close.repeat(depth);
        [
            format!("@g = external global {}", around("[1 x ", "i8", "]")),
            format!("@g = external global {}", around("", "i8", "*")),
            format!("@g = external global {}", around("{ ", "i8", " }")),
            format!("@g = global i32 {}", around("xor (i32 1, i32 ", "1", ")")),
            format!("!a = !{{{}}}", around("!{", "", "}")),
        ]
    };
    for (shallow, deep) in nested(100).into_iter().zip(nested(50_000)) {
        assert!(code(&reprinted(&shallow)).concat().len() >= shallow.len());
        assert!(Shader::from_text(deep).unwrap_err().message.contains("nests more than"));
    }
}

#[test]
fn a_type_whose_text_is_exponential_is_refused() {
    let mut text = "; .bitcode\n%0 = type i8\n".to_owned();
    (0..60).for_each(|level| writeln!(text, "%{} = type %{level} (%{level})*", level + 1).unwrap());
    let error = spvdx::disassemble(&assemble(&(text + "@g = external global %60")), &Default::default()).unwrap_err();
    assert!(error.message.contains("repeats its parts too often"), "{error}");
}

#[test]
fn colour_adds_only_colour() {
    let (binary, mut options) = (assemble(SYNTAX), DisassemblyOptions::default());
    options.color = true;
    let coloured = spvdx::disassemble(&binary, &options).unwrap();
    assert!(coloured.contains('\x1b'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), disassemble(&binary));
}

#[test]
fn no_mutant_of_a_text_panics() {
    const MUTANTS: usize = 500;
    let words: Vec<&str> = SYNTAX.split_inclusive([' ', '\n', '(', ',']).collect();
    let mut seed = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    let mut assembled = 0;
    for _ in 0..MUTANTS {
        let (mut mutant, at) = (words.clone(), below(words.len()));
        match below(4) {
            0 => mutant[at] = "",
            1 => mutant[at] = &words[at][below(words[at].len())..],
            2 => mutant.swap(at, below(words.len())),
            _ => mutant[at] = words[below(words.len())],
        }
        if let Ok(binary) = Shader::from_text(mutant.concat()).and_then(|shader| shader.to_bytes()) {
            assembled += usize::from(spvdx::disassemble(&binary, &Default::default()).is_ok());
        }
    }
    assert!((MUTANTS / 50..MUTANTS / 2).contains(&assembled), "{assembled}");
}
