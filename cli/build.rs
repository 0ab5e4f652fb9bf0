//! How the command is linked. On Linux it starts quickly: it has a fixed address, and one shared library fewer.
//!
//! A build system starts one process for each shader. As a position-independent executable, each would spend longer
//! on relocating the pointers in the instruction and rule tables than on its shader.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key, value: &str| var(key).is_ok_and(|found| found == value);
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder, which would otherwise be loaded from libgcc_s.
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
    }
    // The main thread gets `spvdx::STACK_BYTES`, as it does elsewhere. Windows' own 1 MiB is too little.
    if is("CARGO_CFG_TARGET_ENV", "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
}
