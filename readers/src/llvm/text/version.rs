//! Tells the text of LLVM 3.7 from that of later versions.

use spvdx_model::llvm::Version;

use super::lexer::{Lexer, Name, Token};

/// Words that LLVM 3.7 does not have.
pub(super) const LATER_WORDS: [&str; 10] = [
    "source_filename",
    "ptr",
    "poison",
    "noundef",
    "dso_local",
    "local_unnamed_addr",
    "fneg",
    "freeze",
    "splat",
    "memory",
];
const DXIL_TRIPLE: &str = "dxil-ms-dx";

/// Whether a text starts as LLVM IR does, and nothing in it says that it is DXIL.
pub fn is_current(text: &str) -> bool {
    let mut lexer = Lexer::new(text);
    let is_ir = matches!(
        [lexer.next_token(), lexer.next_token(), lexer.next_token()],
        [Token::Word("define" | "declare"), ..]
            | [Token::Word("target"), Token::Word("triple" | "datalayout"), _]
            | [Token::Word("module"), Token::Word("asm"), _]
            | [Token::Word("attributes"), Token::AttributeGroup(_), _]
            | [Token::Word("source_filename") | Token::Global(_) | Token::Comdat(_), Token::Word("="), _]
            | [Token::MetadataName(_), Token::Word("="), _]
            | [Token::Local(_), Token::Word("="), Token::Word("type")]
            | [Token::Word("!"), Token::Integer(_), Token::Word("=")]
    );
    is_ir && version_of(text) != Some(Version::DXIL)
}

/// The version to parse a text as, if anything in it says.
pub fn version_of(text: &str) -> Option<Version> {
    if crate::dxil::read_directives(text).is_ok_and(|directives| directives.is_bitcode) {
        return Some(Version::DXIL);
    }
    let (mut lexer, mut found, mut is_in_triple) = (Lexer::new(text), None, false);
    loop {
        match lexer.next_token() {
            Token::End | Token::Invalid(_) => return found,
            Token::Word(word) if LATER_WORDS.contains(&word) => return Some(Version::LATEST),
            Token::DebugRecord(_) => return Some(Version::LATEST),
            Token::Global(Name::Text(name)) if name.0.starts_with("llvm.dx.") => return Some(Version::LATEST),
            Token::Word("triple") => is_in_triple = true,
            Token::String(triple) if std::mem::take(&mut is_in_triple) => match triple.0 {
                DXIL_TRIPLE => return Some(Version::DXIL),
                _ => found = found.or(Some(Version::LATEST)),
            },
            Token::MetadataName(name) if name.0.starts_with("dx.") => found = Some(Version::DXIL),
            _ => {}
        }
    }
}
