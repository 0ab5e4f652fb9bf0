//! Bare bitcode, of DXIL and of current LLVM.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !bytes.starts_with(b"BC") {
        return Corpus::Reject;
    }
    spvdx_fuzz::check_binary(bytes);
    Corpus::Keep
});
