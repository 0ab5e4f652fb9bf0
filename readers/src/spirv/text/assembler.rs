//! Turns tokens into words, led by the grammar.

use spvdx_model::spirv::{
    EnumKind, ExtSet, FloatFormat, Header, Kind, NumberType, OperandSpec, Quantity, mask_bits, op, shape,
};
use spvdx_model::{Dialect, Id, IdMap, Malformed, Module, Op, pack_string};

use super::ids::Ids;
use super::lexer::{Lexer, Token, unquote};
use super::numbers::{describe, parse_number, parse_word};
use super::vocabulary;

type Outcome = Result<(), Malformed>;

/// No result is written in fewer bytes, which bounds the tables by the size of the text.
const BYTES_PER_RESULT: usize = 12;
const SINGLE: NumberType = NumberType::Float(FloatFormat::SINGLE);
const RESULT_TYPE: OperandSpec = OperandSpec { kind: Kind::Id, quantity: Quantity::One, name: "Result Type" };
const ANY_IDS: &[OperandSpec] = &[OperandSpec { kind: Kind::Id, quantity: Quantity::Many, name: "Operand" }];

/// Where an instruction starts, among the words and in the text.
pub struct Start {
    pub word: usize,
    pub offset: usize,
}

/// The words after the header.
pub struct Assembled {
    pub words: Vec<u32>,
    pub starts: Vec<Start>,
    pub bound: u32,
}

pub fn assemble(text: &str) -> Result<Assembled, Malformed> {
    let mut lexer = Lexer::new(text);
    let mut assembler = Assembler {
        token: lexer.next(),
        lexer,
        ids: Ids::new(text),
        words: Vec::with_capacity(text.len() / BYTES_PER_RESULT),
        declarations: Module::new(Dialect::Spirv(Header::default())),
        types: IdMap::with_dense_ids(text.len() / BYTES_PER_RESULT),
        op: op::Nop,
        opcode_offset: 0,
        start: 0,
        is_raw: false,
        string: Vec::new(),
    };
    let mut starts = Vec::new();
    while !assembler.token.text.is_empty() {
        starts.push(Start { word: assembler.words.len(), offset: assembler.token.offset });
        assembler.instruction()?;
    }
    Ok(Assembled { bound: assembler.ids.bound(), words: assembler.words, starts })
}

struct Assembler<'t> {
    /// The next token to use. The lexer is past it.
    token: Token<'t>,
    lexer: Lexer<'t>,
    ids: Ids<'t>,
    words: Vec<u32>,
    /// The number types and imports so far, which decide how later operands are read.
    declarations: Module,
    /// The type of each value so far.
    types: IdMap<Id>,
    /// The opcode of the instruction at hand, its place in the text, and the instruction's first word.
    op: Op,
    opcode_offset: usize,
    start: usize,
    /// After a `!number`, the grammar no longer applies to the instruction.
    is_raw: bool,
    string: Vec<u8>,
}

impl<'t> Assembler<'t> {
    #[inline]
    fn advance(&mut self) -> Token<'t> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    /// Whether the next token is not the start of another instruction.
    #[inline]
    fn has_operand(&self) -> bool {
        match self.token.text.as_bytes() {
            [] => false,
            [b'%', ..] => !self.lexer.is_before_equals_sign(),
            _ => !self.token.is_opcode(),
        }
    }

    fn instruction(&mut self) -> Outcome {
        let first = self.token;
        if first.text.starts_with('!') {
            return self.raw_operands();
        }
        let mut result = None;
        if self.has_operand() {
            return Err(first.is_not(match self.words.len() {
                0 => "an opcode, or `%result =`".to_owned(),
                _ => format!("the next instruction, since {} takes no more operands", self.op),
            }));
        } else if !first.is_opcode() {
            result = Some(self.advance());
            self.advance();
        }
        let name = self.advance();
        (self.opcode_offset, self.start, self.is_raw) = (name.offset, self.words.len(), false);
        if name.text == "OpUnknown" && result.is_none() {
            return self.unknown_instruction(name);
        }
        let info = name.text.strip_prefix("Op").and_then(vocabulary::opcode).ok_or_else(|| name.is_not("an opcode"))?;
        if info.has_result != result.is_some() {
            let problem = if info.has_result { "needs `%result =` before it" } else { "has no result" };
            return Err(Malformed::new(first.offset, format!("{} {problem}", name.text)));
        }
        self.op = info.op;
        self.words.push(0);
        if info.has_type {
            self.operand(&RESULT_TYPE)?;
        }
        if let Some(result) = result {
            self.words.push(self.ids.resolve(result)?.0);
        }
        self.list(info.operands)?;
        if self.is_raw {
            self.raw_operands()?;
        }
        self.finish(first)
    }

    /// `OpUnknown(opcode, word count)`, then all the other words.
    fn unknown_instruction(&mut self, name: Token<'t>) -> Outcome {
        let mut half_word_after = |punctuation: &str, what: &str| {
            self.expect(punctuation)?;
            let token = self.advance();
            parse_word(token.text).filter(|&word| word <= u16::MAX.into()).ok_or_else(|| token.is_not(what))
        };
        let opcode = half_word_after("(", "a 16-bit opcode number")?;
        let count = half_word_after(",", "a 16-bit word count")? as usize;
        self.expect(")")?;
        self.op = Op(opcode);
        self.words.push(0);
        while self.words.len() - self.start < count && self.has_operand() {
            self.raw_operand()?;
        }
        match self.words.len() - self.start {
            given if given == count => self.finish(name),
            given => Err(Malformed::new(name.offset, format!("OpUnknown declares {count} words, but has {given}"))),
        }
    }

    fn expect(&mut self, punctuation: &str) -> Outcome {
        let token = self.advance();
        if token.text == punctuation { Ok(()) } else { Err(token.is_not(format_args!("`{punctuation}`"))) }
    }

    /// Fills in the first word, and notes what later instructions need to know.
    fn finish(&mut self, first: Token<'t>) -> Outcome {
        let (op, words) = (self.op, &mut self.words[self.start..]);
        let count = u16::try_from(words.len()).map_err(|_| {
            Malformed::new(first.offset, format!("{op} takes {} words, and SPIR-V allows 65535", words.len()))
        })?;
        words[0] = u32::from(count) << 16 | op.0;
        match (op, &words[1..]) {
            (op::TypeInt | op::TypeFloat | op::ExtInstImport, [result, operands @ ..]) => {
                self.declarations.push(op, Id::NONE, Id(*result), operands, 0);
            }
            (_, &[type_id, result, ..]) if shape(op).leading_ids == 2 && self.types.get(Id(result)).is_none() => {
                *self.types.entry(Id(result)) = Id(type_id);
            }
            _ => {}
        }
        Ok(())
    }

    fn list(&mut self, specs: &[OperandSpec]) -> Outcome {
        for spec in specs {
            match spec.quantity {
                Quantity::One => self.operand(spec)?,
                Quantity::Optional if self.has_operand() => self.operand(spec)?,
                Quantity::Optional => {}
                Quantity::Many => {
                    while !self.is_raw && self.has_operand() {
                        self.operand(spec)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, spec: &OperandSpec) -> Outcome {
        let (first, second) = match spec.kind {
            Kind::NumberThenId => (Kind::TypedNumber, Kind::Id),
            Kind::IdThenInteger => (Kind::Id, Kind::Integer),
            Kind::IdThenId => (Kind::Id, Kind::Id),
            kind => return self.single(kind, spec),
        };
        self.single(first, spec)?;
        self.single(second, spec)
    }

    fn single(&mut self, kind: Kind, spec: &OperandSpec) -> Outcome {
        if self.is_raw {
            return Ok(());
        }
        if !self.has_operand() {
            let message = format!("{} ends before its {} operand", self.op, spec.name);
            return Err(Malformed::new(self.opcode_offset, message));
        }
        if self.token.text.starts_with('!') {
            self.is_raw = true;
            return self.raw_operand();
        }
        let (token, op) = (self.advance(), self.op);
        let mismatch = |expected: &str| token.is_not(format_args!("{expected} for the {} operand of {op}", spec.name));
        match kind {
            Kind::Integer => {
                self.words.push(parse_word(token.text).ok_or_else(|| mismatch("an unsigned 32-bit integer"))?)
            }
            Kind::String if token.text.starts_with('"') => self.string(token)?,
            Kind::String => return Err(mismatch("a quoted string")),
            Kind::Float | Kind::TypedNumber => {
                let ty = if kind == Kind::Float { SINGLE } else { self.literal_type(token)? };
                parse_number(token.text, ty, &mut self.words).ok_or_else(|| mismatch(&describe(ty)))?;
            }
            Kind::Enum(kind) => self.enumerant(kind, token)?,
            Kind::ExtInstNumber => self.ext_inst(token)?,
            Kind::SpecOpcode => {
                let inner = vocabulary::opcode(token.text).ok_or_else(|| mismatch("an opcode without its `Op`"))?;
                self.words.push(inner.op.0);
                // One inside another would recurse as deep as the instruction is long.
                self.list(if inner.op == op::SpecConstantOp { ANY_IDS } else { inner.operands })?;
            }
            _ if token.text.starts_with('%') => self.words.push(self.ids.resolve(token)?.0),
            _ => return Err(mismatch("an %id")),
        }
        Ok(())
    }

    /// A word of the instruction at hand, as an id.
    fn id_at(&self, word: usize) -> Id {
        self.words.get(self.start + word).map_or(Id::NONE, |&word| Id(word))
    }

    fn literal_type(&self, token: Token<'t>) -> Result<NumberType, Malformed> {
        let (ty, need) = match self.op {
            op::Switch => (*self.types.get(self.id_at(1)), "a selector that is defined before it, as an integer"),
            _ => (self.id_at(1), "an integer or floating-point type that is declared before it"),
        };
        NumberType::declared_by(self.declarations.def(ty))
            .ok_or_else(|| Malformed::new(token.offset, format!("{} needs {need}, or its words as `!number`", self.op)))
    }

    fn string(&mut self, token: Token<'t>) -> Outcome {
        unquote(token, &mut self.string)?;
        pack_string(&self.string, &mut self.words);
        Ok(())
    }

    fn enumerant(&mut self, kind: EnumKind, token: Token<'t>) -> Outcome {
        let op = self.op;
        let named = |name| {
            let expected = || token.is_not(format_args!("a name of {} in {op}, or `!number`", kind.info().name));
            vocabulary::enumerant(kind, name).ok_or_else(expected)
        };
        if !kind.info().is_mask {
            let row = named(token.text)?;
            self.words.push(row.value);
            return self.list(row.parameters);
        }
        let mask = token.text.split('|').try_fold(0, |mask, name| named(name).map(|row| mask | row.value))?;
        self.words.push(mask);
        mask_bits(mask).filter_map(|bit| kind.enumerant(bit)).try_for_each(|row| self.list(row.parameters))
    }

    fn ext_inst(&mut self, token: Token<'t>) -> Outcome {
        let set = ExtSet::imported_by(self.declarations.def(self.id_at(3)));
        if let Some(row) = set.and_then(|set| vocabulary::ext_inst(set, token.text)) {
            self.words.push(row.number);
            return self.list(row.operands);
        }
        let number = parse_word(token.text).ok_or_else(|| match set {
            Some(set) => token.is_not(format_args!("an instruction of {}", set.info().import.trim_end_matches('.'))),
            None => token.is_not("an instruction's number, since the set is not an earlier import of a known one"),
        })?;
        self.words.push(number);
        Ok(())
    }

    fn raw_operands(&mut self) -> Outcome {
        while self.has_operand() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// An operand whose own form says what it is.
    fn raw_operand(&mut self) -> Outcome {
        let token = self.advance();
        let (text, ty) = match token.text.as_bytes() {
            [b'"', ..] => return self.string(token),
            [b'%', ..] => return self.ids.resolve(token).map(|id| self.words.push(id.0)),
            [b'!', ..] => (&token.text[1..], NumberType::Integer { width: 32, is_signed: false }),
            bytes if bytes.contains(&b'.') => (token.text, SINGLE),
            bytes => (token.text, NumberType::Integer { width: 32, is_signed: bytes.starts_with(b"-") }),
        };
        parse_number(text, ty, &mut self.words)
            .ok_or_else(|| token.is_not("a 32-bit number, an %id or a string, since no grammar applies here"))
    }
}
