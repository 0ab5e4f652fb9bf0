//! Splits an instruction's raw words into operands, by the grammar.

use std::fmt;

use super::{EnumKind, ExtInstInfo, ExtSet, Kind, OperandSpec, Quantity, is_non_semantic, mask_bits, op, opcode_info};
use crate::strings::string_words;
use crate::{InstRef, Op};

/// One operand of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Never one of the pairs.
    pub kind: Kind,
    /// Its first word, among the instruction's operands.
    pub index: usize,
    pub words: usize,
    /// The specification's name for it.
    pub name: &'static str,
}

/// Why the words from `index` on cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandError {
    pub index: usize,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    UnknownOpcode(Op),
    /// The type or the result is 0, or the instruction ends before them.
    NoTypeOrResult,
    Missing(&'static str),
    Surplus,
    UnterminatedString,
    UnknownEnumerant(EnumKind, u32),
    /// The set is not an import, or has no grammar and is not a non-semantic one.
    UnknownExtSet,
    UnknownExtInst(ExtSet, u32),
    /// The type that gives a literal its width is not an integer or floating-point type.
    LiteralOfNoNumberType,
}

impl Fault {
    /// Whether newer tables might decode it.
    pub fn is_unknown_value(self) -> bool {
        matches!(
            self,
            Self::UnknownOpcode(_) | Self::UnknownEnumerant(..) | Self::UnknownExtSet | Self::UnknownExtInst(..)
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnknownOpcode(op) => write!(f, "{} is not a known opcode", op.0),
            Self::NoTypeOrResult => f.write_str("the result id or its type is 0 or missing"),
            Self::Missing(name) => write!(f, "the instruction ends before its {name} operand"),
            Self::Surplus => f.write_str("the instruction goes on after its last operand"),
            Self::UnterminatedString => f.write_str("a string has no terminating zero within the instruction"),
            Self::UnknownEnumerant(kind, value) if kind.info().is_mask => {
                write!(f, "{value:#x} is not a known {} bit", kind.info().name)
            }
            Self::UnknownEnumerant(kind, value) => write!(f, "{value} is not a known {}", kind.info().name),
            Self::UnknownExtSet => f.write_str("the Set operand is not the import of a known instruction set"),
            Self::UnknownExtInst(set, number) => write!(f, "{} has no instruction {number}", set.info().import),
            Self::LiteralOfNoNumberType => f.write_str("a literal number needs an integer or floating-point type"),
        }
    }
}

const ANY_IDS: &[OperandSpec] = &[OperandSpec { kind: Kind::Id, quantity: Quantity::Many, name: "Operand" }];

/// Visits the operands in order, up to the first that cannot be decoded.
#[inline]
pub fn decode(inst: InstRef<'_>, visit: impl FnMut(Operand)) -> Result<(), OperandError> {
    let mut decoder = Decoder { inst, words: inst.operands(), at: 0, visit };
    let outcome = match opcode_info(inst.op()) {
        None => Err(Fault::UnknownOpcode(inst.op())),
        Some(info) if info.has_result && inst.result().is_none() => Err(Fault::NoTypeOrResult),
        Some(info) => decoder.list(info.operands),
    };
    match outcome {
        Ok(()) if decoder.at == decoder.words.len() => Ok(()),
        Ok(()) => Err(OperandError { index: decoder.at, fault: Fault::Surplus }),
        Err(fault) => Err(OperandError { index: decoder.at, fault }),
    }
}

/// The type that says how wide an instruction's [`Kind::TypedNumber`] operands are, and how to read them.
pub fn literal_type(inst: InstRef<'_>) -> InstRef<'_> {
    if inst.op() == op::Switch { inst.arg(0).type_def() } else { inst.type_def() }
}

/// The set and the grammar's row for an `OpExtInst`, where both are known.
pub fn ext_inst_of(inst: InstRef<'_>) -> Option<(ExtSet, &'static ExtInstInfo)> {
    if !matches!(inst.op(), op::ExtInst | op::ExtInstWithForwardRefsKHR) {
        return None;
    }
    let set = ExtSet::imported_by(inst.arg(0))?;
    Some((set, set.instruction(inst.word(1))?))
}

struct Decoder<'m, F> {
    inst: InstRef<'m>,
    words: &'m [u32],
    at: usize,
    visit: F,
}

impl<F: FnMut(Operand)> Decoder<'_, F> {
    // Only the common operands are inlined into the caller's loop over instructions.
    #[inline(always)]
    fn list(&mut self, specs: &[OperandSpec]) -> Result<(), Fault> {
        for spec in specs {
            if self.at == self.words.len() && spec.quantity == Quantity::One {
                return Err(Fault::Missing(spec.name));
            }
            while let Some(&word) = self.words.get(self.at) {
                match spec.kind {
                    Kind::Id => self.emit(Kind::Id, 1, spec)?,
                    Kind::Integer => self.emit(Kind::Integer, 1, spec)?,
                    Kind::Enum(kind) if !kind.info().is_mask => self.enumerant(kind, word, spec)?,
                    _ => self.operand(word, spec)?,
                }
                if spec.quantity != Quantity::Many {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The operands that an operand brings with it.
    #[inline(never)]
    fn inner_list(&mut self, specs: &[OperandSpec]) -> Result<(), Fault> {
        self.list(specs)
    }

    // Inlined, the visitor's match on a constant kind folds away.
    #[inline(always)]
    fn emit(&mut self, kind: Kind, words: usize, spec: &OperandSpec) -> Result<(), Fault> {
        if words > self.words.len() - self.at {
            return Err(Fault::Missing(spec.name));
        }
        (self.visit)(Operand { kind, index: self.at, words, name: spec.name });
        self.at += words;
        Ok(())
    }

    #[inline(never)]
    fn operand(&mut self, word: u32, spec: &OperandSpec) -> Result<(), Fault> {
        let (first, second) = match spec.kind {
            Kind::Id | Kind::ScopeId | Kind::SemanticsId | Kind::Integer | Kind::Float => {
                return self.emit(spec.kind, 1, spec);
            }
            Kind::String => {
                let words = string_words(&self.words[self.at..]).ok_or(Fault::UnterminatedString)?;
                return self.emit(Kind::String, words, spec);
            }
            Kind::TypedNumber => return self.emit(Kind::TypedNumber, self.literal_words()?, spec),
            Kind::Enum(kind) => return self.mask(kind, word, spec),
            Kind::ExtInstNumber => return self.ext_inst(word, spec),
            Kind::SpecOpcode => {
                let inner = opcode_info(Op(word)).ok_or(Fault::UnknownOpcode(Op(word)))?;
                self.emit(Kind::SpecOpcode, 1, spec)?;
                // One inside another would recurse as deep as the instruction is long.
                return self.inner_list(if inner.op == op::SpecConstantOp { ANY_IDS } else { inner.operands });
            }
            Kind::NumberThenId => ((Kind::TypedNumber, self.literal_words()?), Kind::Id),
            Kind::IdThenInteger => ((Kind::Id, 1), Kind::Integer),
            Kind::IdThenId => ((Kind::Id, 1), Kind::Id),
        };
        self.emit(first.0, first.1, spec)?;
        self.emit(second, 1, spec)
    }

    fn literal_words(&self) -> Result<usize, Fault> {
        let ty = literal_type(self.inst);
        let is_number = ty.op() == op::TypeInt || (ty.op() == op::TypeFloat && self.inst.op() != op::Switch);
        if is_number && ty.word(0) != 0 {
            Ok(ty.word(0).div_ceil(32) as usize)
        } else {
            Err(Fault::LiteralOfNoNumberType)
        }
    }

    #[inline(always)]
    fn enumerant(&mut self, kind: EnumKind, word: u32, spec: &OperandSpec) -> Result<(), Fault> {
        let parameters = kind.enumerant(word).ok_or(Fault::UnknownEnumerant(kind, word))?.parameters;
        self.emit(Kind::Enum(kind), 1, spec)?;
        if parameters.is_empty() { Ok(()) } else { self.inner_list(parameters) }
    }

    fn mask(&mut self, kind: EnumKind, word: u32, spec: &OperandSpec) -> Result<(), Fault> {
        let known = |value| kind.enumerant(value).ok_or(Fault::UnknownEnumerant(kind, value));
        mask_bits(word).try_for_each(|bit| known(bit).map(drop))?;
        self.emit(Kind::Enum(kind), 1, spec)?;
        mask_bits(word).try_for_each(|bit| self.inner_list(known(bit)?.parameters))
    }

    fn ext_inst(&mut self, number: u32, spec: &OperandSpec) -> Result<(), Fault> {
        let import = self.inst.arg(0);
        let set = ExtSet::imported_by(import);
        // A non-semantic set may grow by instructions and operands, all of them ids, without a new grammar.
        let is_open = is_non_semantic(import);
        let operands = match set.and_then(|set| set.instruction(number)) {
            Some(row) if !matches!(set, Some(ExtSet::DebugPrintf | ExtSet::DebugBreak)) => row.operands,
            _ if is_open => ANY_IDS,
            _ => return Err(set.map_or(Fault::UnknownExtSet, |set| Fault::UnknownExtInst(set, number))),
        };
        self.emit(Kind::ExtInstNumber, 1, spec)?;
        self.inner_list(operands)?;
        if is_open || self.at == self.words.len() { Ok(()) } else { Err(Fault::Surplus) }
    }
}
