//! Splits LLVM text into tokens that borrow from it. Keywords are left to the parser, so no version is assumed.

use std::borrow::Cow;

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit0, digit1, hex_digit1, one_of};
use nom::combinator::opt;

/// Text between quotes or after a sigil, with its `\XX` escapes still in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Escaped<'t>(pub &'t str);

impl<'t> Escaped<'t> {
    pub fn bytes(self) -> Cow<'t, [u8]> {
        let mut rest = self.0.as_bytes();
        if !rest.contains(&b'\\') {
            return Cow::Borrowed(rest);
        }
        let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
        let mut bytes = Vec::with_capacity(rest.len());
        loop {
            let (byte, length) = match *rest {
                [] => return Cow::Owned(bytes),
                [b'\\', b'\\', ..] => (b'\\', 2),
                [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                    (digit(high) << 4 | digit(low), 3)
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
    }
}

/// What follows `%` or `@`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name<'t> {
    Number(u32),
    Text(Escaped<'t>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'t> {
    /// A keyword, or punctuation.
    Word(&'t str),
    /// `name:`, of a block or of a metadata field.
    Label(Escaped<'t>),
    Local(Name<'t>),
    Global(Name<'t>),
    /// `$name`
    Comdat(Escaped<'t>),
    /// `!name`. Before a number, a string or a brace, `!` is a word of its own.
    MetadataName(Escaped<'t>),
    /// `#0`
    AttributeGroup(u32),
    /// `#dbg_value`, without its `#`.
    DebugRecord(&'t str),
    /// Decimal, or hexadecimal after `u0x` or `s0x`.
    Integer(&'t str),
    /// Decimal with a point, or the bits after `0x`.
    Float(&'t str),
    String(Escaped<'t>),
    End,
    /// What is no token, described.
    Invalid(&'static str),
}

#[derive(Clone, Copy)]
pub struct Lexer<'t> {
    text: &'t str,
    /// Where the latest token starts.
    pub start: usize,
    end: usize,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

/// How many bytes at the start of `text` match. nom's `recognize` miscounts digits that end the text.
fn length_of<'t>(mut pattern: impl Parser<&'t str, Error = ()>, text: &'t str) -> Option<usize> {
    pattern.parse(text).ok().map(|(rest, _)| text.len() - rest.len())
}

fn float(text: &str) -> Option<usize> {
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    length_of((tag("0x"), opt(one_of("HKLMR")), hex_digit1), text)
        .or_else(|| length_of((opt(one_of("+-")), digit1, char('.'), digit0, opt(exponent)), text))
}

fn integer(text: &str) -> Option<usize> {
    length_of((opt(char('-')), digit1), text).or_else(|| length_of((one_of("us"), tag("0x"), hex_digit1), text))
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, start: 0, end: 0 }
    }

    /// The latest token as it is written.
    pub fn spelling(&self) -> &'t str {
        &self.text[self.start..self.end]
    }

    pub fn next_token(&mut self) -> Token<'t> {
        self.skip_blanks_and_comments();
        self.start = self.end;
        let Some(first) = self.peek() else { return Token::End };
        match first {
            b'=' | b',' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|' => {
                Token::Word(self.take(1))
            }
            b'%' => self.after_sigil().map_or_else(Token::Invalid, Token::Local),
            b'@' => self.after_sigil().map_or_else(Token::Invalid, Token::Global),
            b'#' => match self.after_sigil() {
                Ok(Name::Number(number)) => Token::AttributeGroup(number),
                Ok(Name::Text(Escaped(name))) if name.starts_with("dbg_") => Token::DebugRecord(name),
                _ => Token::Invalid("a `#` without the number of an attribute group"),
            },
            b'!' => self.exclamation(),
            b'"' => match self.quoted() {
                Ok(text) if self.eat(b':') => Token::Label(text),
                text => text.map_or_else(Token::Invalid, Token::String),
            },
            _ => self.label().unwrap_or_else(|| self.word_or_number(first)),
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.end).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.end += usize::from(is_next);
        is_next
    }

    fn take(&mut self, length: usize) -> &'t str {
        self.end += length;
        &self.text[self.end - length..self.end]
    }

    /// `belongs` accepts either no byte beyond ASCII or all of them, so that no character is split.
    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'t str {
        self.take(self.text.as_bytes()[self.end..].iter().take_while(|&&byte| belongs(byte)).count())
    }

    fn skip_blanks_and_comments(&mut self) {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0));
            let rest = &self.text[self.end..];
            if let Some(length) = rest.strip_prefix("/*").and_then(|comment| comment.find("*/")) {
                self.take(length + "/**/".len());
                continue;
            }
            // An entry of the summary for linking is one line, and says nothing about the program.
            let is_summary =
                matches!(rest.as_bytes(), [b'^', b'0'..=b'9', ..]) && self.text[..self.end].ends_with('\n');
            if !(is_summary || self.eat(b';')) {
                return;
            }
            self.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
        }
    }

    fn quoted(&mut self) -> Result<Escaped<'t>, &'static str> {
        self.take(1);
        let text = self.take_while(|byte| byte != b'"');
        if self.eat(b'"') { Ok(Escaped(text)) } else { Err("a string without its closing quote") }
    }

    fn after_sigil(&mut self) -> Result<Name<'t>, &'static str> {
        self.take(1);
        match self.peek() {
            Some(b'"') => match self.quoted()? {
                text if text.bytes().contains(&0) => Err("a name with a zero byte in it"),
                text => Ok(Name::Text(text)),
            },
            Some(b'0'..=b'9') => {
                let digits = self.take_while(|byte| byte.is_ascii_digit());
                digits.parse().map(Name::Number).map_err(|_| "a value number of more than 32 bits")
            }
            Some(byte) if is_name_byte(byte) => Ok(Name::Text(Escaped(self.take_while(is_name_byte)))),
            _ => Err("a sigil without a name"),
        }
    }

    fn exclamation(&mut self) -> Token<'t> {
        let mark = self.take(1);
        let belongs = |byte| is_name_byte(byte) || byte == b'\\';
        match self.peek() {
            Some(byte) if belongs(byte) && !byte.is_ascii_digit() => {
                Token::MetadataName(Escaped(self.take_while(belongs)))
            }
            _ => Token::Word(mark),
        }
    }

    fn label(&mut self) -> Option<Token<'t>> {
        let name = self.take_while(is_name_byte);
        if !name.is_empty() && self.eat(b':') {
            return Some(Token::Label(Escaped(name)));
        }
        self.end = self.start;
        None
    }

    fn word_or_number(&mut self, first: u8) -> Token<'t> {
        let rest = &self.text[self.end..];
        if let Some(length) = float(rest) {
            Token::Float(self.take(length))
        } else if let Some(length) = integer(rest) {
            Token::Integer(self.take(length))
        } else if let Some(length) = length_of((char('i'), digit1), rest) {
            // A word may follow an integer type without a space.
            Token::Word(self.take(length))
        } else if first.is_ascii_alphabetic() || first == b'_' {
            Token::Word(self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
        } else if first == b'$' {
            match self.after_sigil() {
                Ok(Name::Text(name)) => Token::Comdat(name),
                _ => Token::Invalid("a `$` without the name of a comdat"),
            }
        } else if rest.starts_with("...") {
            Token::Word(self.take("...".len()))
        } else {
            Token::Invalid("a character that starts no token")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Token::*, *};

    fn tokens(text: &str) -> Vec<Token<'_>> {
        let mut lexer = Lexer::new(text);
        std::iter::from_fn(|| Some(lexer.next_token()).filter(|token| !matches!(token, End | Invalid(_)))).collect()
    }

    #[test]
    fn every_kind_of_token_is_told_apart() {
        let text = |text| Name::Text(Escaped(text));
        assert_eq!(
            tokens("a.b-1: ; é\r\n%1 @\"x y\" $c !dx.v !2 #3 -4 u0xF 1.5e+01 0xH3C00 \"s\" \"q\": i32*..."),
            [
                Label(Escaped("a.b-1")),
                Local(Name::Number(1)),
                Global(text("x y")),
                Comdat(Escaped("c")),
                MetadataName(Escaped("dx.v")),
                Word("!"),
                Integer("2"),
                AttributeGroup(3),
                Integer("-4"),
                Integer("u0xF"),
                Float("1.5e+01"),
                Float("0xH3C00"),
                String(Escaped("s")),
                Label(Escaped("q")),
                Word("i32"),
                Word("*"),
                Word("..."),
            ]
        );
    }

    #[test]
    fn escapes_are_undone() {
        assert_eq!(*Escaped(r"\01?a\\b\5c\zz\").bytes(), *b"\x01?a\\b\\\\zz\\");
    }
}
