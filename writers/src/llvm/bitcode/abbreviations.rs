//! The abbreviations of a module that is laid out afresh. They are those that drivers are used to from DXC.

use spvdx_model::llvm::bitcode::Piece::{self, Array, Char6, Fixed, Variable};
use spvdx_model::llvm::bitcode::codes::{block, constants, function, info, metadata, symbols, types};

use super::writer::Writer;

pub(super) const fn code(code: u32) -> Piece {
    Piece::Literal(code as u64)
}

/// A field that holds any number up to `count`.
fn index(count: usize) -> Piece {
    Fixed((usize::BITS - count.leading_zeros()).max(1) as u8)
}

/// How wide the abbreviation ids of a block are.
pub(super) fn id_width(block: u32) -> u32 {
    match block {
        block::INFO => 2,
        block::TYPES | block::CONSTANTS | block::FUNCTION | block::SYMBOLS => 4,
        _ => 3,
    }
}

impl Writer<'_> {
    pub(super) fn define(&mut self, abbreviations: &[&[Piece]]) {
        abbreviations.iter().for_each(|pieces| self.stream.define(pieces));
    }

    fn share(&mut self, block: u32, abbreviations: &[&[Piece]]) {
        self.push(block);
        self.record(info::SET_BLOCK);
        self.define(abbreviations);
    }

    /// The block-info block, for the kinds of block that there are many of.
    #[rustfmt::skip]
    pub(super) fn shared_abbreviations(&mut self) {
        let (ty, value) = (index(self.order.types.len()), Variable(6));
        self.enter(block::INFO);
        self.share(block::SYMBOLS, &[
            &[Fixed(3), Variable(8), Array, Fixed(8)],
            &[code(symbols::VALUE), Variable(8), Array, Fixed(7)],
            &[code(symbols::VALUE), Variable(8), Array, Char6],
            &[code(symbols::BLOCK), Variable(8), Array, Char6],
        ]);
        self.share(block::CONSTANTS, &[
            &[code(constants::SET_TYPE), ty],
            &[code(constants::INT), Variable(8)],
            &[code(constants::CAST), Fixed(4), ty, Variable(8)],
            &[code(constants::NULL)],
        ]);
        self.share(block::FUNCTION, &[
            &[code(function::LOAD), value, ty, Variable(4), Fixed(1)],
            &[code(function::BINARY), value, value, Fixed(4)],
            &[code(function::BINARY), value, value, Fixed(4), Fixed(7)],
            &[code(function::CAST), value, ty, Fixed(4)],
            &[code(function::RET)],
            &[code(function::RET), value],
            &[code(function::UNREACHABLE)],
            &[code(function::GEP), Fixed(1), ty, Array, value],
        ]);
        self.leave();
    }

    pub(super) fn type_abbreviations(&mut self) {
        let ty = index(self.order.types.len());
        self.define(&[
            &[code(types::POINTER), ty, Piece::Literal(0)],
            &[code(types::FUNCTION), Fixed(1), Array, ty],
            &[code(types::STRUCT), Fixed(1), Array, ty],
            &[code(types::NAME), Array, Char6],
            &[code(types::NAMED_STRUCT), Fixed(1), Array, ty],
            &[code(types::ARRAY), Variable(8), ty],
        ]);
    }

    pub(super) fn constant_abbreviations(&mut self) {
        self.define(&[
            &[code(constants::AGGREGATE), Array, index(self.order.values.len())],
            &[code(constants::STRING), Array, Fixed(8)],
            &[code(constants::C_STRING), Array, Fixed(7)],
            &[code(constants::C_STRING), Array, Char6],
        ]);
    }

    pub(super) fn metadata_abbreviations(&mut self) {
        self.define(&[&[code(metadata::STRING), Array, Fixed(8)], &[code(metadata::NAME), Array, Fixed(8)]]);
    }
}
