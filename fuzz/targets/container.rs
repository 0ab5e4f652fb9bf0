//! DXIL containers and their parts.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !bytes.starts_with(b"DXBC") {
        return Corpus::Reject;
    }
    spvdx_fuzz::check_binary(bytes);
    _ = spvdx::sign(bytes);
    Corpus::Keep
});
