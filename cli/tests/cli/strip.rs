//! `strip`, for both formats.

use spvdx::{Options, Validator};

use crate::dxil_text::{code, disassemble, parts};
use crate::support::{Scratch, assemble, corpus_file, corpus_files};

/// What is stripped follows a `-`.
const MARKED_SPIRV: &str = r#"; Version: 1.3
OpCapability Shader
OpCapability Linkage
-OpExtension "SPV_GOOGLE_hlsl_functionality1"
-OpExtension "SPV_GOOGLE_user_type"
-OpExtension "SPV_KHR_non_semantic_info"
OpExtension "SPV_KHR_storage_buffer_storage_class"
%1 = OpExtInstImport "GLSL.std.450"
-%2 = OpExtInstImport "NonSemantic.Anything"
OpMemoryModel Logical GLSL450
-%3 = OpString "a.hlsl"
-OpSource HLSL 600 %3
-OpName %8 "kept"
-OpMemberName %6 0 "member"
-OpModuleProcessed "by a tool"
-OpDecorateString %11 UserTypeGOOGLE "buffer"
-OpDecorateId %11 CounterBuffer %11
-OpMemberDecorateString %6 0 UserSemantic "COLOR"
OpMemberDecorate %6 0 Offset 0
%4 = OpTypeVoid
%5 = OpTypeInt 32 1
%6 = OpTypeStruct %5
-%7 = OpConstant %5 7
%8 = OpConstant %5 8
%9 = OpConstant %5 9
%10 = OpTypePointer Private %6
%11 = OpVariable %10 Private
-%12 = OpExtInst %4 %2 1 %3 %7 %9
%13 = OpTypeFunction %5
%14 = OpFunction %5 None %13
%15 = OpLabel
-OpLine %3 1 1
%16 = OpExtInst %5 %1 SAbs %9
-%17 = OpExtInst %4 %2 2 %12 %16
-OpNoLine
OpReturnValue %16
OpFunctionEnd"#;

fn stripped(binary: &[u8]) -> Vec<u8> {
    spvdx::strip(binary).unwrap().bytes
}

fn is_valid(binary: &[u8]) -> bool {
    Validator::new(Options::default()).validate(binary).valid
}

fn assert_strips_what_is_marked(marked: &str) {
    let all: Vec<_> = marked.lines().map(|line| line.trim_start_matches('-')).collect();
    let kept: Vec<_> = marked.lines().filter(|line| !line.starts_with('-')).collect();
    let (found, expected) = (stripped(&assemble(&all.join("\n"))), assemble(&kept.join("\n")));
    assert_eq!(code(&disassemble(&found)), code(&disassemble(&expected)));
}

#[test]
fn spirv_loses_exactly_what_no_driver_reads() {
    assert_strips_what_is_marked(MARKED_SPIRV);
}

#[test]
fn spirv_keeps_what_another_instruction_still_needs() {
    assert_strips_what_is_marked(
        r#"; Version: 1.0
OpExtension "SPV_GOOGLE_hlsl_functionality1"
%1 = OpString "domain"
-%2 = OpString "unused"
OpDecorateId %3 AlignmentId %4
%3 = OpAliasDomainDeclINTEL %1"#,
    );
}

#[test]
fn the_spirv_of_the_corpus_stays_valid() {
    for (name, binary) in corpus_files("spv") {
        let once = stripped(&binary);
        assert!(is_valid(&once) || !is_valid(&binary), "{name}");
        assert_eq!(stripped(&once), once, "{name}");
        let text = disassemble(&once);
        for mark in ["OpName", "OpLine", "OpSource", "NonSemantic", "DebugInfo", "GOOGLE", "UserSemantic"] {
            assert!(!text.contains(mark), "{mark} in {name}");
        }
    }
}

#[test]
fn the_containers_of_the_corpus_keep_their_program_and_are_signed() {
    for (name, binary) in corpus_files("dxil") {
        let once = spvdx::strip(&binary).unwrap();
        assert!(once.unsigned_because.is_none(), "{name}");
        assert_eq!(spvdx::sign(&once.bytes).unwrap(), once.bytes, "{name}");
        assert_eq!(stripped(&once.bytes), once.bytes, "{name}");
        let (before, after) = (disassemble(&binary), disassemble(&once.bytes));
        let kept = parts(&before).into_iter().filter(|part| !["ILDB", "ILDN", "STAT"].contains(part));
        assert_eq!(parts(&after), kept.collect::<Vec<_>>(), "{name}");
        assert_eq!(after.matches("@dx.op.").count(), before.matches("@dx.op.").count(), "{name}");
    }
}

#[test]
fn reflection_and_names_go_from_the_program_too() {
    // What is assembled from a debug listing has them in its `DXIL` part.
    let before = assemble(&disassemble(&corpus_file("valid/root-signature.debug.dxil")));
    let mut options = spvdx::DisassemblyOptions::default();
    options.part = Some(spvdx::ModulePart::Dxil);
    let [before, after] = [&before, &stripped(&before)].map(|binary| spvdx::disassemble(binary, &options).unwrap());
    for mark in ["!dx.typeAnnotations", "!\"palettes\"", "%AtomicAdd"] {
        assert!(before.contains(mark) && !after.contains(mark), "{mark}");
    }
}

#[test]
fn bare_bitcode_is_stripped() {
    let listing = "; .bitcode\n".to_owned() + &disassemble(&corpus_file("valid/gaussian-blur.debug.dxil"));
    let text = disassemble(&stripped(&assemble(&listing)));
    assert!(text.starts_with("; LLVM bitcode") && text.contains("@dx.op.") && !text.contains("!dbg"));
}

#[test]
fn an_invalid_container_is_stripped_and_not_signed() {
    let scratch = Scratch::new();
    let listing = disassemble(&corpus_file("valid/gaussian-blur.debug.dxil"));
    scratch.write("in.dxil", assemble(&(listing + "; .part SFI0\n; .data ff000000 00000000\n")));
    let run = scratch.run(&["strip", "in.dxil", "-o", "out.dxil"]);
    assert!(run.status == 0 && run.stderr.contains("out.dxil is not valid, so it was not signed"), "{}", run.stderr);
    let text = disassemble(&scratch.read("out.dxil"));
    assert!(text.starts_with("; DXIL container, unsigned") && !parts(&text).contains(&"ILDB"));
}

#[test]
fn a_truncated_file_leaves_the_output_alone() {
    let scratch = Scratch::new();
    for name in ["valid/fullscreen.dxil", "valid/fullscreen.spv"] {
        scratch.write("in", &corpus_file(name)[..101]);
        scratch.write("out", "earlier");
        assert_eq!((scratch.run(&["strip", "in", "-o", "out"]).status, scratch.read("out")), (1, b"earlier".to_vec()));
    }
}

/// The tool accepts each stripped file whose original it accepts.
fn assert_stays_valid_for(tool: &str, flags: &[&str], extension: &str) {
    let scratch = Scratch::new();
    let accepts = |binary: &[u8]| {
        scratch.write("shader", binary);
        scratch.run_program(tool, &[flags, &["shader"]].concat(), &[]).status == 0
    };
    let accepted: Vec<_> = corpus_files(extension).into_iter().filter(|(_, binary)| accepts(binary)).collect();
    assert!(!accepted.is_empty());
    accepted.iter().for_each(|(name, binary)| assert!(accepts(&stripped(binary)), "{name}"));
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn reference_accepts_stripped_spirv() {
    assert_stays_valid_for("spirv-val", &["--scalar-block-layout"], "spv");
}

#[test]
#[ignore = "needs DXC"]
fn dxc_accepts_stripped_containers() {
    assert_stays_valid_for("dxv", &[], "dxil");
}
