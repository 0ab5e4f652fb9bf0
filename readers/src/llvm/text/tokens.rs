//! Taking tokens, and saying what was expected in place of one.

use std::borrow::Cow;

use spvdx_model::llvm::flag;
use spvdx_model::{Malformed, limits, printable};

use super::lexer::Token;
use super::{Parsed, Parser};

/// Words that mark text as that of an LLVM after 3.7.
const LATER_WORDS: [&str; 7] =
    ["source_filename", "ptr", "poison", "noundef", "dso_local", "local_unnamed_addr", "fneg"];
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
            Token::Word(word) if LATER_WORDS.contains(&word) => {
                format!("`{word}`: only the text of LLVM 3.7, on which DXIL is based, is supported")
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
        while let Some(bit) = self.optional_keyword(|word| flag::from_name(word).filter(|bit| bit & allowed != 0)) {
            flags |= if bit == flag::UNSAFE_ALGEBRA { flag::FAST } else { bit };
        }
        flags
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
        const LARGEST: u32 = 1 << 29;
        self.require("an alignment: a power of two up to 2^29", |token| match token {
            Token::Integer(digits) => digits.parse().ok().filter(|&it: &u32| it.is_power_of_two() && it <= LARGEST),
            _ => None,
        })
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
