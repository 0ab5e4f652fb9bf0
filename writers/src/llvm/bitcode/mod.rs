//! A module to the bitcode of its version, in two steps: [`to_stream`] gives its records, and [`write_stream`] their bytes.
//!
//! Records always come from the model. A module that is as it was read is numbered and laid out as its file was.
//! Any other is numbered afresh and laid out as DXC would, without the types, constants and metadata that nothing uses.
//!
//! After LLVM 3.7 each record takes the oldest form that says the same, since LLVM reads all of them. So debug records
//! are calls, which LLVM turns back into records.

mod abbreviations;
mod attributes;
mod bitstream;
mod constants;
mod function;
mod identification;
mod instructions;
mod layout;
mod metadata;
mod module;
mod order;
mod reach;
mod sink;
mod writer;

pub use bitstream::write_stream;
use spvdx_model::llvm::bitcode::{Encoding, Foreign, Stream, fingerprint};
use spvdx_model::llvm::{Tables, with_debug_calls};
use spvdx_model::{Malformed, Module};

use order::Order;

pub fn to_bytes(module: &Module) -> Result<Vec<u8>, Malformed> {
    let bitcode = write_stream(&to_stream(module)?)?;
    Ok(match unchanged(module) {
        Some(encoding) => [&encoding.header[..], &bitcode, &encoding.trailer].concat(),
        None => bitcode,
    })
}

pub fn to_stream(module: &Module) -> Result<Stream, Malformed> {
    let tables = module.llvm().ok_or_else(|| Malformed::new(0, "only an LLVM module can be written as bitcode"))?;
    if tables.version.is_current() {
        super::check_version(module)?;
        let with_calls = with_debug_calls(module);
        let module = with_calls.as_ref().unwrap_or(module);
        return module::records(module, &Order::afresh(module)?);
    }
    if let Some(encoding) = unchanged(module) {
        return layout::arrange(&module::records(module, &Order::as_read(module, encoding))?, encoding);
    }
    let foreign = tables.encoding.iter().flat_map(|encoding| &encoding.foreign).find(|it| it.1 != Foreign::Bytes);
    if let Some(&(offset, _)) = foreign {
        let message = "the bitcode has a block or record that LLVM 3.7 does not, which cannot be kept through a change";
        return Err(Malformed::new(offset, message));
    }
    module::records(module, &Order::afresh(module)?)
}

fn unchanged(module: &Module) -> Option<&Encoding> {
    Tables::of(module).encoding.as_ref().filter(|encoding| encoding.fingerprint == fingerprint(module))
}
