//! The fields of debug-info nodes.

use spvdx_model::llvm::dwarf::{self, Names};
use spvdx_model::llvm::{self, Kind, Shape, at, op};
use spvdx_model::{Id, Malformed, Op};

use super::lexer::Token;
use super::{Parsed, Parser};

/// The fields that a subprogram may still have in place of `spFlags`, with the bits that each stands for.
const SUBPROGRAM_FIELDS: [(&str, Kind, u32); 4] = [
    ("isLocal", Kind::Bool, dwarf::SUBPROGRAM_LOCAL),
    ("isDefinition", Kind::Bool, dwarf::SUBPROGRAM_DEFINITION),
    ("isOptimized", Kind::Bool, dwarf::SUBPROGRAM_OPTIMIZED),
    ("virtuality", Kind::DwarfVirtuality, dwarf::SUBPROGRAM_VIRTUALITY),
];

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Vec<u32>> {
        let elements = self.list("(", ")", |parser| {
            let encoding = parser.optional_keyword(|word| dwarf::ENCODINGS.number(word));
            encoding.map_or_else(|| parser.dwarf_number(&dwarf::OPERATIONS), Ok)
        })?;
        Ok(elements.into_iter().flat_map(llvm::wide).collect())
    }

    /// The operands after `distinct`. Text gives them by name, in any order.
    pub fn fields(&mut self, shape: &Shape) -> Parsed<Vec<u32>> {
        let (mut values, mut repeated) = (vec![None; shape.slots.len()], Vec::new());
        let (has_flags, mut flags) = (shape.op == op::DISubprogram && self.is_current(), dwarf::SUBPROGRAM_DEFINITION);
        self.list("(", ")", |parser| {
            let label = if let Token::Label(label) = parser.token { label.0 } else { "" };
            let index = shape.slots.iter().position(|slot| slot.field.name == label);
            if let Some(index) = index.filter(|&index| values[index].is_none()) {
                parser.advance();
                values[index] = Some(parser.field(shape.op, shape.slots[index].field.kind)?);
            } else if let Some(&(_, kind, mask)) = SUBPROGRAM_FIELDS.iter().find(|row| has_flags && row.0 == label) {
                parser.advance();
                flags = flags & !mask | (parser.field(shape.op, kind)? as u32) << mask.trailing_zeros() & mask;
            } else if (shape.op, label) == (op::GenericDINode, "operands") {
                parser.advance();
                repeated = parser.list("{", "}", Self::metadata_or_null)?;
            } else {
                return Err(parser.unexpected(&format!("a further field of `{}`", shape.op)));
            }
            Ok(())
        })?;
        let mut operands = vec![0; shape.words()];
        for (slot, value) in shape.slots.iter().zip(values) {
            let is_flags = has_flags && slot.index == at::DISubprogram::spFlags;
            slot.set(
                &mut operands,
                value.unwrap_or_else(|| if is_flags { flags.into() } else { dwarf::implied(shape.op, slot) }),
            );
        }
        Ok([&operands[1..], &repeated].concat())
    }

    fn field(&mut self, node: Op, kind: Kind) -> Parsed<u64> {
        let offset = self.offset();
        let value = match (kind, Names::of(kind)) {
            (Kind::Bound, _) if matches!(self.token, Token::Integer(_)) => self.constant_bound(node)?.0.into(),
            (Kind::Node | Kind::Bound, _) => self.metadata_or_null()?.into(),
            (Kind::Text, _) => match &*self.string()? {
                [] => Id::NONE.0.into(),
                text => self.builder.metadata_string(text).0.into(),
            },
            (Kind::Bool, _) => self.keyword(|word| word.parse::<bool>().ok(), "`true` or `false`")?.into(),
            (Kind::Signed, _) if self.is_current() => self.integer().map_or_else(|| self.signed(), Ok)?,
            (Kind::Signed | Kind::Count, _) => self.signed()?,
            (Kind::Optional, _) => u64::from(self.unsigned::<u32>()?.wrapping_add(1)),
            (_, Some(names)) => {
                let mut value = self.dwarf_number(names)?;
                while matches!(kind, Kind::DebugFlags | Kind::SubprogramFlags) && self.eat("|") {
                    value |= self.dwarf_number(names)?;
                }
                value
            }
            (_, None) => self.unsigned()?,
        };
        if kind.words() == 1 && value > u32::MAX.into() {
            return Err(Malformed::new(offset, format!("expected an unsigned 32-bit integer, found {value}")));
        }
        Ok(value)
    }

    fn signed(&mut self) -> Parsed<u64> {
        Ok(self.integer::<i64>().ok_or_else(|| self.unexpected("a signed 64-bit integer"))? as u64)
    }

    fn constant_bound(&mut self, node: Op) -> Parsed<Id> {
        let bound = self.signed()?;
        Ok(match node {
            op::DIGenericSubrange => self.builder.debug_expression(&[dwarf::OP_CONSTANT, bound]),
            _ => self.builder.metadata_int(u64::BITS, bound),
        })
    }

    fn dwarf_number(&mut self, names: &Names) -> Parsed<u64> {
        let number = self.integer().or_else(|| self.optional_keyword(|word| names.number(word)));
        number.ok_or_else(|| self.unexpected(&format!("a number or a known `{}` name", names.prefix)))
    }
}
