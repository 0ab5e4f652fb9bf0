//! SPIR-V binaries, which also come back from their text word for word.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use spvdx::{DisassemblyOptions, Format};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    if Format::sniff(bytes) != Some(Format::Spirv) {
        return Corpus::Reject;
    }
    spvdx_fuzz::check_binary(bytes);
    let mut raw = DisassemblyOptions::default();
    raw.raw_ids = true;
    if let Ok(text) = spvdx::disassemble(bytes, &raw) {
        assert!(spvdx_fuzz::assembled(text.as_bytes()).as_deref() == Some(bytes), "the words changed");
    }
    Corpus::Keep
});
