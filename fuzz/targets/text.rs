//! Text of any kind, and the binary that it assembles to. The seeds decide which parser it reaches.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    spvdx_fuzz::assembled(text).inspect(|bytes| spvdx_fuzz::check_binary(bytes));
});
