//! Taking tokens, and saying what was expected in place of one.

use std::borrow::Cow;

use spvdx_model::llvm::bitcode::{ALIGNMENT_BITS, CURRENT_ALIGNMENT_BITS};
use spvdx_model::llvm::flag;
use spvdx_model::{Malformed, limits, printable};

use super::lexer::{Escaped, Token};
use super::version::LATER_WORDS;
use super::{Parsed, Parser};

/// The words, nodes and fields of current LLVM IR that the model does not hold.
#[rustfmt::skip]
const UNSUPPORTED: [&str; 27] = [
    "vscale", "x86_amx", "ifunc", "partition", "code_model", "callbr", "catchswitch", "catchpad", "catchret", "cleanuppad",
    "cleanupret", "dso_local_equivalent", "no_cfi", "ptrauth", "unwind", "riscv_vls_cc", "dbg_declare_value",
    "DISubrangeType", "DIFixedPointType", "num_extra_inhabitants", "specification", "enumKind", "bitStride", "ptrAuthKey",
    "sourceLanguageName", "sourceLanguageVersion", "coroSuspendIdx",
];
const CHARACTERS_QUOTED: usize = 40;

/// The start of a token or a name, safe for a terminal.
pub fn excerpt(text: &str) -> String {
    let end = text.char_indices().nth(CHARACTERS_QUOTED).map_or(text.len(), |(end, _)| end);
    format!("{}{}", printable(&text[..end]), if end < text.len() { "…" } else { "" })
}

impl<'t> Parser<'t> {
    /// Where the next token starts.
    pub fn offset(&self) -> usize {
        self.lexer.start
    }

    pub fn advance(&mut self) {
        self.token = self.lexer.next_token();
    }

    /// The token after the next.
    pub fn second_token(&self) -> Token<'t> {
        { self.lexer }.next_token()
    }

    pub fn is(&self, word: &str) -> bool {
        self.token == Token::Word(word)
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.is(word);
        if is_next {
            self.advance();
        }
        is_next
    }

    pub fn expect(&mut self, word: &str) -> Parsed {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    /// Takes a comma, unless it is the one before an instruction's attachments.
    pub fn eat_operand_comma(&mut self) -> bool {
        self.is(",") && !matches!(self.second_token(), Token::MetadataName(_)) && self.eat(",")
    }

    #[cold]
    pub fn unexpected(&self, expected: &str) -> Malformed {
        let found = match self.token {
            Token::End => "the end of the text".to_owned(),
            Token::Invalid(description) => description.to_owned(),
            Token::Word(word)
            | Token::DebugRecord(word)
            | Token::Label(Escaped(word))
            | Token::MetadataName(Escaped(word))
                if self.is_current() && UNSUPPORTED.contains(&word) =>
            {
                return Malformed::unsupported(self.offset(), format!("`{word}` in LLVM IR"));
            }
            Token::Word(word) if !self.is_current() && LATER_WORDS.contains(&word) => {
                format!("`{word}`, which LLVM 3.7, on which DXIL is based, does not have")
            }
            _ => format!("`{}`", excerpt(self.lexer.spelling())),
        };
        Malformed::new(self.offset(), format!("expected {expected}, found {found}"))
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(Token<'t>) -> Option<T>) -> Option<T> {
        read(self.token).inspect(|_| self.advance())
    }

    pub fn require<T>(&mut self, expected: &str, read: impl FnOnce(Token<'t>) -> Option<T>) -> Parsed<T> {
        self.take(read).ok_or_else(|| self.unexpected(expected))
    }

    pub fn optional_keyword<T>(&mut self, from_name: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        self.take(|token| if let Token::Word(word) = token { from_name(word) } else { None })
    }

    pub fn keyword<T>(&mut self, from_name: impl FnOnce(&str) -> Option<T>, expected: &str) -> Parsed<T> {
        self.optional_keyword(from_name).ok_or_else(|| self.unexpected(expected))
    }

    /// Any of the `allowed` bits of [`flag`], in any order.
    pub fn flags(&mut self, allowed: u32) -> u32 {
        let mut flags = 0;
        while allowed != 0
            && let Some(bit) = self.optional_keyword(|word| flag::from_name(word).filter(|bit| bit & allowed != 0))
        {
            flags |= bit;
        }
        flag::completed(flags, self.builder.version())
    }

    /// As [`Self::flags`], with further ones that are allowed after LLVM 3.7.
    pub fn flags_or_later(&mut self, allowed: u32, later: u32) -> u32 {
        self.flags(if self.is_current() { allowed | later } else { allowed })
    }

    /// Takes a word that only versions after LLVM 3.7 have.
    pub fn eat_later(&mut self, word: &str) -> bool {
        self.is_current() && self.eat(word)
    }

    pub fn string(&mut self) -> Parsed<Cow<'t, [u8]>> {
        self.require("a string", |token| if let Token::String(text) = token { Some(text.bytes()) } else { None })
    }

    pub fn integer<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.take(|token| if let Token::Integer(digits) = token { digits.parse().ok() } else { None })
    }

    pub fn unsigned<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        self.integer().ok_or_else(|| self.unexpected(&format!("an unsigned {}-bit integer", size_of::<T>() * 8)))
    }

    /// The number after `align`.
    pub fn alignment(&mut self) -> Parsed<u32> {
        let (most, expected) = match self.is_current() {
            true => (CURRENT_ALIGNMENT_BITS, "an alignment: a power of two up to 2^32"),
            false => (ALIGNMENT_BITS, "an alignment: a power of two up to 2^29"),
        };
        let bytes = self.require(expected, |token| match token {
            Token::Integer(digits) => digits.parse().ok().filter(|&it: &u64| it.is_power_of_two() && it <= 1 << most),
            _ => None,
        })?;
        Ok(bytes.min(1 << ALIGNMENT_BITS) as u32)
    }

    pub fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inside = read(self)?;
        self.expect(")").map(|()| inside)
    }

    /// Any number of items with commas between them, from `open` through `close`.
    pub fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads what may hold more of its kind.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::TEXT_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let inside = read(self);
        self.depth -= 1;
        inside
    }

    #[cold]
    pub fn too_deep(&self) -> Malformed {
        Malformed::new(self.offset(), format!("the text nests more than {} deep", limits::TEXT_NESTING))
    }
}
