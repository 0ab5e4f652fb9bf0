//! HLSL through clang, for each triple and with and without optimisation, to both formats.

mod addressing;
mod operations;

use std::io::Write;
use std::process::{Command, Stdio};

use spvdx::{Binding, Descriptor, Target, TranslateOptions, Translation};

use crate::pipeline::{Pipeline, explain};

/// What `run.hlsli` has, in the HLSL that clang 22 takes. `INTRINSIC` declares one that it has no built-in for,
/// under a name that LLVM 22 does not check.
const HARNESS: &str = r#"
#ifdef __spirv__
#define INTRINSIC(name) __asm("LLVM.spv." name)
#else
#define INTRINSIC(name) __asm("LLVM.dx." name)
#endif
StructuredBuffer<uint4> cases : register(t0);
RWStructuredBuffer<uint> results : register(u1);
static uint cursor;
uint4 begin(uint thread) { cursor = thread * 128; return cases[thread]; }
void put(uint value) { results[cursor++] = value; }
void put(int value) { put(asuint(value)); }
void put(bool value) { put(value ? 1u : 0u); }
void put(float value) { put(asuint(value)); }
template <typename T, int N> void putAll(vector<T, N> values) { for (int i = 0; i < N; i++) put(values[i]); }
#define MAIN \
    void test(uint4 words, uint thread); \
    [numthreads(32, 1, 1)] void main(uint thread : SV_DispatchThreadID) { test(begin(thread), thread); } \
    void test(uint4 words, uint thread)
"#;

/// Where DXIL has push constants.
const PUSHED_REGISTER: &str = "b0:1000";
const SPIRV: &str = "spirv1.6-unknown-vulkan1.3";
const DXIL: &str = "dxil-pc-shadermodel6.6";

/// One way from HLSL to what the driver runs.
#[derive(Clone, Copy, Debug)]
struct Way {
    platform: &'static str,
    flags: [&'static str; 2],
    target: Target,
}

fn ways() -> impl Iterator<Item = Way> {
    let inputs = [
        (SPIRV, ["-O3", "-emit-llvm"]),
        (SPIRV, ["-O0", "-emit-llvm-bc"]),
        (DXIL, ["-O3", "-emit-llvm-bc"]),
        (DXIL, ["-disable-llvm-passes", "-emit-llvm"]),
    ];
    let to_both = |(platform, flags)| [Target::Spirv, Target::Dxil].map(|target| Way { platform, flags, target });
    inputs.into_iter().flat_map(to_both)
}

impl Way {
    fn lower(self, stage: &str, source: &str) -> Vec<u8> {
        let prelude = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/src/prelude.hlsli");
        let mut clang = Command::new("clang");
        clang.args(["-cc1", "-x", "hlsl", "-triple", &format!("{}-{stage}", self.platform), "-include", prelude]);
        clang.args(["-fnative-half-type", "-fnative-int16-type", "-w", "-o", "-", "-"]).args(self.flags);
        clang.args((stage != "library").then_some(["-hlsl-entry", "main"]).into_iter().flatten());
        let mut clang = clang.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("clang is on PATH");
        clang.stdin.take().unwrap().write_all(format!("{HARNESS}{source}").as_bytes()).unwrap();
        let output = clang.wait_with_output().unwrap();
        assert!(output.status.success(), "{self:?}");
        let mut ir = output.stdout;
        while let Some(at) = ir.windows(5).position(|name| name == b"LLVM.") {
            ir[at..][..5].make_ascii_lowercase();
        }
        ir
    }

    /// A register's number is its binding.
    fn translate(self, ir: &[u8], entry: &str) -> Translation {
        let mut options = TranslateOptions::default();
        options.entry = Some(entry.to_owned());
        options.bindings.push(Binding::new(PUSHED_REGISTER.parse().unwrap(), Descriptor { set: 0, binding: 9 }, false));
        let translate = |bytes: &[u8], target| {
            spvdx::translate(bytes, target, &options).unwrap_or_else(|error| panic!("{self:?}: {}", explain(error)))
        };
        let mut translation = translate(ir, self.target);
        if self.target == Target::Dxil {
            translation = translate(&translation.bytes, Target::Spirv);
        }
        let bound =
            |(binding, name): (u32, &str)| Binding::new(name.parse().unwrap(), Descriptor { set: 0, binding }, false);
        translation.bindings.extend((0..).zip(["t0", "u1", "b2", "u3", "u4"]).map(bound));
        translation
    }

    /// The `main` of each stage.
    fn pipeline(self, stages: &[(&str, &str)]) -> Pipeline {
        stages.iter().fold(Pipeline::default(), |pipeline, (stage, source)| {
            pipeline.stage(&format!("{self:?}"), self.translate(&self.lower(stage, source), "main"))
        })
    }
}

fn compute(source: &str) -> impl Iterator<Item = Pipeline> {
    ways().map(move |way| way.pipeline(&[("compute", source)]))
}
