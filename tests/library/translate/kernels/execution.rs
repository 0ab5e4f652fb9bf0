//! Runs lifted kernels on the host, and compares what they write with what the same source does.

use std::path::{Path, PathBuf};

use spvdx::{BuiltInSpelling, Target, TranslateOptions};

use super::{tool, translated};

const OPENCL: [&str; 6] =
    ["-cc1", "-cl-std=CL2.0", "-finclude-default-header", "-fdeclare-opencl-builtins", "-ffp-contract=off", "-w"];

fn source(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/translate/kernels").join(name)).unwrap()
}

fn compile(name: &str, triple: &str, flags: &[&str]) -> Vec<u8> {
    let headers =
        String::from_utf8(tool("clang", &["-print-resource-dir"], b"")).unwrap().trim().to_owned() + "/include";
    tool(
        "clang",
        &[&OPENCL[..], &["-internal-isystem", &headers, "-triple", triple, "-x", "cl", "-", "-o", "-"], flags].concat(),
        &source(name),
    )
}

/// The IR without what ties it to SPIR.
fn for_host(ir: &[u8]) -> String {
    let lines = str::from_utf8(ir).unwrap().lines().filter(|line| !line.starts_with("target "));
    lines.map(|line| line.replace(" spir_func ", " ").replace(" spir_kernel ", " ") + "\n").collect()
}

struct Host {
    folder: tempfile::TempDir,
    /// A line for each kernel, from the host's own compiler.
    expected: Vec<String>,
}

impl Host {
    fn new(flags: &[&str]) -> Self {
        let triple = String::from_utf8(tool("clang", &["-dumpmachine"], b"")).unwrap();
        let kernels =
            String::from_utf8(compile("values.cl", triple.trim(), &[flags, &["-emit-llvm"]].concat())).unwrap();
        let heads = kernels.lines().filter(|line| line.starts_with("define") && line.contains("!kernel_arg_type"));
        let names = heads.filter_map(|line| line.split(['@', '(']).nth(1)).filter(|name| !name.starts_with("__"));
        let list = format!("-DKERNELS={}", names.map(|name| format!("K({name})")).collect::<String>());
        let mut host = Self { folder: tempfile::tempdir().unwrap(), expected: Vec::new() };
        host.put(
            "driver",
            &tool("clang", &["-w", "-S", "-emit-llvm", &list, "-x", "c", "-", "-o", "-"], &source("driver.c")),
        );
        host.put("built_ins", &compile("built_ins.cl", triple.trim(), &["-emit-llvm", "-cl-ext=+all"]));
        host.expected = host.run(kernels.as_bytes());
        host.put("built_ins", &compile("built_ins.cl", "spir64", &["-emit-llvm"]));
        host
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name).with_extension("ll")
    }

    fn put(&self, name: &str, ir: &[u8]) {
        std::fs::write(self.path(name), for_host(ir)).unwrap();
    }

    fn run(&self, kernels: &[u8]) -> Vec<String> {
        self.put("kernels", kernels);
        let [built_ins, kernels, driver] =
            ["built_ins", "kernels", "driver"].map(|name| self.path(name).display().to_string());
        let printed = tool("lli", &["-O0", "--extra-module", &built_ins, "--extra-module", &kernels, &driver], b"");
        String::from_utf8(printed).unwrap().lines().map(str::to_owned).collect()
    }

    /// Lifts SPIR-V and runs it, then again after a trip back and a second lift. Gives the first lift.
    fn check(&self, spirv: &[u8], options: &TranslateOptions) -> Vec<u8> {
        let first = translated(spirv, Target::Llvm, options);
        let second = translated(&translated(&first, Target::Spirv, options), Target::Llvm, options);
        for (ir, which) in [(&first, "first"), (&second, "second")] {
            let printed = self.run(ir);
            let wrong: Vec<_> =
                self.expected.iter().zip(&printed).filter(|(expected, found)| expected != found).collect();
            assert!(wrong.is_empty() && printed.len() == self.expected.len(), "after the {which} lift: {wrong:#?}");
        }
        first
    }
}

#[test]
#[ignore = "needs LLVM"]
fn reference_kernels_compute_the_right_values() {
    let (host, mut options) = (Host::new(&[]), TranslateOptions::default());
    assert!(host.expected.len() >= 30);
    assert!(host.expected.iter().all(|line| line.split(' ').skip(1).any(|word| word != "0")), "each writes something");

    let lifted = host.check(&compile("values.cl", "spirv64", &["-O0", "-emit-obj"]), &options);
    let optimised = tool("opt", &["-O2"], &lifted);
    host.check(&translated(&optimised, Target::Spirv, &options), &options);

    options.built_ins = BuiltInSpelling::OpenCl20;
    let ir = compile("values.cl", "spir64", &["-O2", "-emit-llvm"]);
    host.check(&translated(&ir, Target::Spirv, &options), &options);

    // Khronos' translator 19 gives a phi one pair for each edge of a switch, so it gets code without such phis.
    options.llvm_version = Some(19);
    let ir = compile("values.cl", "spir64", &["-O0", "-emit-llvm"]);
    let bitcode = translated(&ir, Target::LlvmBitcode, &options);
    host.check(&tool("llvm-spirv-19", &["-", "-o", "-"], &bitcode), &options);
}

#[test]
#[ignore = "needs LLVM"]
fn reference_int128() {
    let (host, mut options) = (Host::new(&["-DWIDE"]), TranslateOptions::default());
    let ir = compile("values.cl", "spir64", &["-DWIDE", "-O1", "-emit-llvm"]);
    host.check(&translated(&ir, Target::Spirv, &options), &options);
    options.extensions = Some(Vec::new());
    let expanded = host.check(&translated(&ir, Target::Spirv, &options), &options);
    assert!(!String::from_utf8(expanded).unwrap().contains(" i128"));
}
