//! What follows the keyword of an attribute.

use spvdx_model::llvm::attribute::{self, Form};
use spvdx_model::llvm::attribute_values::{self as values, captures, memory};
use spvdx_model::llvm::{self, Attribute};
use spvdx_model::{Id, Malformed, limits};

use super::constants::integer_bits;
use super::lexer::{Escaped, Token};
use super::{Parsed, Parser};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Argument {
    Number(u64),
    Type(Id),
    Ranges(u32, Vec<u32>),
}

impl Argument {
    pub fn of(&self, kind: u32) -> Attribute<'_> {
        match self {
            Self::Number(value) => Attribute::Known(kind, *value),
            Self::Type(ty) => Attribute::Typed(kind, *ty),
            Self::Ranges(bits, bounds) => Attribute::Ranges(kind, *bits, bounds),
        }
    }

    pub fn number(self) -> Option<u64> {
        if let Self::Number(value) = self { Some(value) } else { None }
    }
}

fn named(rows: &[(u64, &str)], word: &str) -> Option<u64> {
    rows.iter().find(|row| row.1 == word).map(|row| row.0)
}

impl Parser<'_> {
    pub fn attribute_argument(&mut self, kind: u32) -> Parsed<Argument> {
        Ok(match attribute::form(kind, self.builder.version()) {
            Form::Plain => Argument::Number(0),
            Form::Number => Argument::Number(self.attribute_number(kind)?),
            Form::Type => Argument::Type(self.parenthesised(Self::ty)?),
            Form::Ranges if kind == attribute::RANGE => self.parenthesised(Self::range)?,
            Form::Ranges => {
                let ranges = self.list("(", ")", |parser| parser.parenthesised(|parser| parser.bounds(u64::BITS)))?;
                Argument::Ranges(u64::BITS, ranges.concat())
            }
        })
    }

    fn attribute_number(&mut self, kind: u32) -> Parsed<u64> {
        match kind {
            attribute::ALIGN if self.is("(") => self.parenthesised(Self::alignment).map(u64::from),
            attribute::ALIGN => {
                self.eat("=");
                self.alignment().map(u64::from)
            }
            attribute::UNWIND_TABLE if !self.is("(") => Ok(values::ASYNCHRONOUS_TABLE),
            _ if self.eat("=") => self.unsigned(),
            _ => self.parenthesised(|parser| match kind {
                attribute::MEMORY => parser.memory_effects(),
                attribute::CAPTURES => parser.captured(),
                attribute::NO_FP_CLASS => parser.float_classes(),
                attribute::ALLOCATION_KIND => parser.allocation_kinds(),
                attribute::UNWIND_TABLE => {
                    let tables = [(values::SYNCHRONOUS_TABLE, "sync"), (values::ASYNCHRONOUS_TABLE, "async")];
                    parser.keyword(|word| named(&tables, word), "`sync` or `async`")
                }
                attribute::ALLOCATION_SIZE | attribute::VSCALE_RANGE => {
                    let first: u32 = parser.unsigned()?;
                    let absent = if kind == attribute::VSCALE_RANGE { first } else { values::NO_COUNT };
                    let second = if parser.eat(",") { parser.unsigned()? } else { absent };
                    Ok(u64::from(first) << u32::BITS | u64::from(second))
                }
                _ => parser.unsigned(),
            }),
        }
    }

    fn memory_effects(&mut self) -> Parsed<u64> {
        let mut effects = memory::NONE;
        loop {
            let kind = self.take(|token| memory::KINDS.iter().position(|row| token == Token::Label(Escaped(row.0))));
            let access = self
                .keyword(|word| memory::ACCESSES.iter().position(|&it| it == word), "an access, such as `read`")?
                as u64;
            effects = match kind {
                Some(kind) => effects & !memory::only(kind, memory::READ_WRITE) | memory::only(kind, access),
                None => memory::all(access),
            };
            if !self.eat(",") {
                return Ok(effects);
            }
        }
    }

    fn captured(&mut self) -> Parsed<u64> {
        let (mut other, mut result) = (captures::NONE, None);
        loop {
            if self.take(|token| (token == Token::Label(Escaped("ret"))).then_some(())).is_some() {
                result = Some(captures::NONE);
            }
            let part = |word: &str| named(&captures::PARTS, word).or((word == "none").then_some(captures::NONE));
            *result.as_mut().unwrap_or(&mut other) |= self.keyword(part, "what is captured, such as `address`")?;
            if !self.eat(",") {
                return Ok(other << captures::BITS | result.unwrap_or(other));
            }
        }
    }

    fn float_classes(&mut self) -> Parsed<u64> {
        let mut classes = self.integer().unwrap_or(0);
        while classes == 0 || !self.is(")") {
            classes |= self.keyword(|word| named(&values::FLOAT_CLASSES, word), "a class of floats, such as `nan`")?;
        }
        Ok(classes)
    }

    fn allocation_kinds(&mut self) -> Parsed<u64> {
        self.require("kinds of allocation, such as `\"alloc,zeroed\"`", |token| {
            let Token::String(kinds) = token else { return None };
            kinds.0.split(',').try_fold(0, |all, word| Some(all | named(&values::ALLOCATION_KINDS, word)?))
        })
    }

    fn range(&mut self) -> Parsed<Argument> {
        let (offset, ty) = (self.offset(), self.ty()?);
        let bits = self.builder.ty(ty).int_bits().filter(|&bits| bits <= limits::LITERAL_BITS);
        let bits = bits.ok_or_else(|| {
            Malformed::new(offset, format!("expected an integer type of at most {} bits", limits::LITERAL_BITS))
        })?;
        Ok(Argument::Ranges(bits, self.bounds(bits)?))
    }

    /// `start, end`
    fn bounds(&mut self, bits: u32) -> Parsed<Vec<u32>> {
        let bound = |token| if let Token::Integer(digits) = token { Some(integer_bits(digits, bits)) } else { None };
        let start = self.require("an integer", bound)?;
        self.expect(",")?;
        Ok(start.into_iter().chain(self.require("an integer", bound)?).flat_map(llvm::wide).collect())
    }
}
