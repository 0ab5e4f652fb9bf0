//! What the manual tells the reader to run, and the tests that it links to.

use std::path::Path;
use std::process::Command;

use crate::support::{PROGRAM, Scratch};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs");

/// The text of a page from a heading to the next.
fn section(page: &str, heading: &str) -> String {
    let text = std::fs::read_to_string(Path::new(DOCS).join(page)).unwrap();
    text.split("\n## ").find_map(|section| section.strip_prefix(heading)).expect(heading).to_owned()
}

fn blocks(text: &str, language: &str) -> String {
    text.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
#[ignore = "needs clang and LLVM"]
fn reference_the_guide_to_clang_runs() {
    let (guide, scratch) = (section("clang.md", "Guide"), Scratch::new());
    scratch.write("total.hlsl", blocks(&guide, "hlsl"));
    scratch.write("corpus/src/prelude.hlsli", include_str!("../../../corpus/src/prelude.hlsli"));
    // A difference is what the guide's `diff` is there to find.
    let expecting = |line: &str| {
        if line.starts_with("spvdx diff") { format!("{line} || test $? = 1\n") } else { format!("{line}\n") }
    };
    let script: String = blocks(&guide, "sh").lines().map(expecting).collect();
    let inherited = std::env::var_os("PATH").unwrap();
    let folders =
        [Path::new(PROGRAM).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).current_dir(scratch.path("")).env("PATH", std::env::join_paths(folders).unwrap());
    let output = shell.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
    assert!(stdout.contains("OpGroupNonUniformUMax"), "{stdout}");
    assert!(String::from_utf8(scratch.read("again.ll")).unwrap().contains("@llvm.spv.wave.reduce.sum"));
}

#[test]
fn each_feature_links_to_a_test_of_its_name() {
    for (heading, count) in [("Shader operations", 8), ("Logical addressing", 8), ("Kernels and extensions", 17)] {
        let table = section("features.md", heading);
        let rows: Vec<_> = table.lines().filter_map(|line| line.strip_prefix("| ")).skip(1).collect();
        assert_eq!(rows.len(), count, "{heading}");
        for row in rows {
            let links = row.split("[`").skip(1).map(|link| link.split_once(')').unwrap().0.split_once("`](").unwrap());
            for (test, path) in links.clone() {
                let code = std::fs::read_to_string(Path::new(DOCS).join(path)).expect(path);
                let before =
                    code.split_once(&format!("\nfn {test}() {{")).unwrap_or_else(|| panic!("{path} lacks {test}")).0;
                assert!(before.lines().rev().take(2).any(|line| line == "#[test]"), "{test} is no test");
            }
            let feature = row.split_once(' ').unwrap().0.replace('-', "_");
            assert!(links.into_iter().any(|(test, _)| test == feature), "{feature} has no test of its name");
        }
    }
}
