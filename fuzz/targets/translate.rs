//! Any input to every target. Text is assembled first, since a change to it is far more often valid than one to bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    spvdx_fuzz::check_translations(spvdx_fuzz::assembled(bytes).as_deref().unwrap_or(bytes));
});
