//! Binaries to text and back.

use spvdx_model::spirv::Header;
use spvdx_model::{Dialect, Module};
use spvdx_readers as readers;
use spvdx_writers::spirv::text::{Printer, Unfinished};
use spvdx_writers::style::TextOptions;

use crate::format::{Encoding, decode_text};
use crate::shader::Body;
use crate::{Error, Shader};

/// How to print a binary.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DisassemblyOptions {
    /// Prints numbers for names.
    pub raw_ids: bool,
    /// Adds terminal colours, and escapes control characters.
    pub color: bool,
}

/// The text of a binary: what `spirv-as` reads for SPIR-V, and LLVM 3.7's for DXIL.
///
/// For a damaged SPIR-V module, the error has the text up to the damage in [`Error::partial_text`].
pub fn disassemble(bytes: &[u8], options: &DisassemblyOptions) -> Result<String, Error> {
    let style = TextOptions { raw_ids: options.raw_ids, color: options.color };
    match Encoding::of(bytes)? {
        Encoding::Spirv => disassemble_spirv(bytes, style),
        Encoding::Container | Encoding::Bitcode => Err(Error::malformed(0, "DXIL text is not supported yet")),
    }
}

fn disassemble_spirv(bytes: &[u8], style: TextOptions) -> Result<String, Error> {
    let mut module = Module::new(Dialect::Spirv(Header::default()));
    let read = readers::spirv::read_into(bytes, &mut module);
    let (text, error) = match (Printer::new(&module, style).module(), read) {
        (Ok(text), Ok(())) => return Ok(text),
        (Err(Unfinished { text, error }), _) | (Ok(text), Err(error)) => (text, error),
    };
    let has_header = !module.pool().is_empty();
    Err(Error { partial_text: has_header.then_some(text), ..error.into() })
}

impl Shader {
    /// Assembles the text of either format, in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn from_text(text: impl AsRef<[u8]>) -> Result<Self, Error> {
        let text = decode_text(text.as_ref())?;
        let body = if is_spirv_text(&text) {
            readers::spirv::text::parse(&text).map(Body::Module).map_err(Error::from)
        } else {
            Err(Error::malformed(0, "DXIL text is not supported yet"))
        };
        body.map(Self).map_err(|error| error.in_text(&text))
    }
}

/// Whether the first instruction is SPIR-V's: `OpName`, `%id = OpName`, or a raw word such as `!0x00020011`.
fn is_spirv_text(text: &str) -> bool {
    let mut words = text.lines().flat_map(|line| line.split(';').next().unwrap_or_default().split_whitespace());
    match [words.next(), words.next(), words.next()] {
        [None, ..] => true,
        [_, Some("="), Some(opcode)] => opcode.starts_with("Op"),
        [Some(first), ..] => first.starts_with("Op") || first.starts_with("!0x"),
    }
}
