//! Writing for an older version of LLVM.

use spvdx_model::Module;
use spvdx_model::llvm::Version;
use spvdx_readers::llvm::bitcode::read;
use spvdx_writers::llvm::bitcode::to_bytes;
use spvdx_writers::llvm::text::to_text;

use super::{EVERYTHING, as_llvm_sees_it, llvm_tool, parse, text};

fn for_version(text: &str, version: u32) -> Module {
    let mut module = parse(text);
    module.llvm_mut().unwrap().version = Version(version);
    module
}

#[test]
fn each_spelling_starts_with_its_version() {
    let first_versions = [
        ("disjoint", 18),
        ("zext nneg", 18),
        ("writable", 18),
        ("#dbg_value", 19),
        ("nusw", 19),
        ("trunc nuw", 19),
        (" range(", 19),
        ("initializes", 19),
        ("samesign", 20),
        ("fptrunc nnan", 20),
        ("captures(none)", 21),
        ("errnomem", 21),
        ("atomGroup", 21),
        ("keyInstructions", 21),
        ("nocreateundeforpoison", 22),
    ];
    for version in Version::OLDEST_WRITTEN.0..=Version::LATEST.0 {
        let module = for_version(EVERYTHING, version);
        let from_bitcode = read(&to_bytes(&module).unwrap(), 0).unwrap();
        assert_eq!(Version::of(&from_bitcode), Version(version));
        for printed in [text(&module), text(&from_bitcode)] {
            for (word, since) in first_versions {
                assert_eq!(printed.contains(word), version >= since, "{word} in {version}");
            }
            assert_eq!(
                printed.contains("call addrspace(0) void @llvm.dbg.declare(metadata ptr %private"),
                version < 19
            );
            assert_eq!(printed.contains("nocapture"), version < 21);
            // Writing `errno` counts as writing other memory.
            assert_eq!(printed.contains("memory(readwrite, inaccessiblemem: read)"), version < 21);
        }
    }
}

#[test]
fn what_cannot_be_left_out_is_refused() {
    for (body, since, word) in [
        ("%r = atomicrmw usub_sat ptr %p, i32 1 monotonic", 20, "usub_sat"),
        ("%r = atomicrmw fadd ptr %p, <2 x half> undef monotonic", 19, "atomicrmw"),
        ("%r = load atomic <2 x i32>, ptr %p monotonic, align 8", 22, "atomic"),
        ("%r = ptrtoaddr ptr %p to i64", 22, "ptrtoaddr"),
        ("call void @f(ptr %p) sanitize_type", 20, "sanitize_type"),
    ] {
        let source = format!("define void @f(ptr %p) {{\n{body}\nret void\n}}");
        assert!(text(&for_version(&source, since)).contains(word));
        let older = for_version(&source, since - 1);
        for error in [to_text(&older, Default::default()).unwrap_err(), to_bytes(&older).unwrap_err()] {
            assert!(error.unsupported_feature().is_some_and(|feature| feature.contains(word)), "{error}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn reference_llvm_19_reads_what_is_for_it_or_older() {
    for version in Version::OLDEST_WRITTEN.0..=19 {
        let module = for_version(EVERYTHING, version);
        let expected = as_llvm_sees_it("opt-19", text(&module).as_bytes());
        assert_eq!(as_llvm_sees_it("opt-19", &to_bytes(&module).unwrap()), expected);
        let theirs = read(&llvm_tool(&["llvm-as-19"], text(&module).as_bytes()).unwrap(), 0).unwrap();
        assert_eq!(as_llvm_sees_it("opt-19", text(&theirs).as_bytes()), expected);
    }
}
