//! Any binary against itself, and against a real one of each format.

#![no_main]

use spvdx::diff::{Options, compare};

const REAL: [&[u8]; 2] =
    [include_bytes!("../../corpus/valid/tonemap.spv"), include_bytes!("../../corpus/valid/tonemap.dxil")];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(same) = compare(bytes, bytes, &Options::default()) {
        assert!(same.changes.is_empty(), "a file differs from itself");
        REAL.iter().for_each(|real| _ = compare(real, bytes, &Options::default()));
    }
});
