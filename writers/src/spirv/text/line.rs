//! Prints one instruction. What has no spelling that assembles to the same words is printed as `!number`.

use std::fmt::Write;

use spvdx_model::spirv::{
    EnumKind, ExtSet, Fault, FloatFormat, Kind, Names, NumberType, Operand, decode, is_non_semantic, literal_type,
    mask_bits, op,
};
use spvdx_model::{Id, InstRef, Malformed, Op, printable, unpack_string};

use super::Findings;
use crate::style::{Paint, TextOptions};

/// What precedes an opcode. A result and its ` = ` are aligned to the right in it.
const INDENT: &str = "               ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Must assemble to the same words.
    Assembler,
    /// The same layout, but strings are always readable.
    Terminal,
    /// One readable line.
    Message,
}

pub(super) struct Line<'a> {
    pub inst: InstRef<'a>,
    pub names: &'a Names,
    pub options: TextOptions,
    pub purpose: Purpose,
    pub findings: &'a mut Findings,
    pub out: &'a mut String,
    /// After one `!number`, an assembler reads only ids, strings and 32-bit numbers.
    pub is_raw: bool,
    /// A comment for the end of the line.
    pub note: String,
}

impl Line<'_> {
    pub fn print(mut self) -> Result<(), Malformed> {
        let inst = self.inst;
        self.opening();
        let outcome = decode(inst, |operand| self.operand(operand));
        if let Err(error) = outcome {
            let rest = inst.operands_from(error.index);
            self.raw(rest);
            let may_be_ids = if matches!(error.fault, Fault::UnknownEnumerant(..)) { &rest[1..] } else { rest };
            self.findings.bare_ids.extend(may_be_ids.iter().map(|&word| Id(word)));
        }
        if !self.note.is_empty() {
            self.options.paint(self.out, Paint::Comment, |out| _ = write!(out, " ; {}", self.note));
        }
        match outcome {
            // A literal's type, or a switch's selector, may come from an opcode that is newer than the tables.
            Err(error) if !error.fault.is_unknown_value() && error.fault != Fault::LiteralOfNoNumberType => {
                Err(Malformed::new(inst.offset(), format!("{} is malformed: {}", inst.op(), error.fault)))
            }
            _ => Ok(()),
        }
    }

    /// The result, the opcode and the type.
    fn opening(&mut self) {
        let inst = self.inst;
        // `spirv-as` refuses an encoding that it does not know, even as a number.
        let has_new_encoding = || inst.get(1).is_some_and(|word| EnumKind::FPEncoding.enumerant(word).is_none());
        let is_new_float = inst.op() == op::TypeFloat && self.purpose == Purpose::Assembler && has_new_encoding();
        let Some(name) = inst.op().name().filter(|_| !is_new_float) else { return self.opening_by_number() };
        if inst.result().is_some() {
            let mut digits = itoa::Buffer::new();
            let result = self.names.friendly(inst.result()).unwrap_or_else(|| digits.format(inst.result().0));
            self.indent("% = ".len() + result.len());
            self.options.paint(self.out, Paint::Result, |out| out.extend(["%", result]));
            self.out.push_str(" = ");
            self.findings.highest_id = self.findings.highest_id.max(inst.result().0);
        } else {
            self.indent(0);
        }
        self.options.paint(self.out, Paint::Opcode, |out| out.push_str(name));
        if inst.type_id().is_some() {
            self.id(inst.type_id());
        }
    }

    fn opening_by_number(&mut self) {
        let inst = self.inst;
        let leading = [inst.type_id(), inst.result()].into_iter().filter(|id| id.is_some());
        let words = 1 + leading.clone().count() + inst.operand_count();
        self.indent(0);
        self.options.paint(self.out, Paint::Opcode, |out| _ = write!(out, "OpUnknown({}, {words})", inst.op().0));
        self.is_raw = true;
        leading.for_each(|id| self.id(id));
    }

    fn indent(&mut self, taken: usize) {
        if self.purpose != Purpose::Message {
            self.out.push_str(INDENT.get(taken..).unwrap_or_default());
        }
    }

    fn operand(&mut self, operand: Operand) {
        let words = &self.inst.operands()[operand.index..][..operand.words];
        let word = words[0];
        match operand.kind {
            Kind::Id if operand.index == 0 && self.uses_unreadable_set() => {
                self.findings.bare_ids.push(Id(word));
                self.raw(words);
            }
            Kind::Id | Kind::ScopeId | Kind::SemanticsId => self.id(Id(word)),
            Kind::String => self.string(words),
            Kind::Integer => self.token(Paint::Number, itoa::Buffer::new().format(word)),
            _ if self.is_raw => self.raw(words),
            Kind::Float => self.number(Some(NumberType::Float(FloatFormat::SINGLE)), words),
            Kind::TypedNumber => self.number(self.literal_type(), words),
            Kind::Enum(kind) => self.enumerant(kind, word),
            Kind::ExtInstNumber => self.ext_inst(word),
            Kind::SpecOpcode => self.token(Paint::Opcode, &Op(word).name().unwrap_or("Op")["Op".len()..]),
            Kind::NumberThenId | Kind::IdThenInteger | Kind::IdThenId => self.raw(words),
        }
    }

    #[inline]
    fn token(&mut self, paint: Paint, text: &str) {
        self.out.push(' ');
        self.options.paint(self.out, paint, |out| out.push_str(text));
    }

    fn raw(&mut self, words: &[u32]) {
        self.is_raw = true;
        for &word in words {
            self.out.push(' ');
            self.options.paint(self.out, Paint::Number, |out| {
                let _ = if word <= u32::from(u16::MAX) { write!(out, "!{word}") } else { write!(out, "!{word:#010x}") };
            });
        }
    }

    #[inline]
    fn id(&mut self, id: Id) {
        // To an assembler `%0` is a name like any other.
        if id.is_none() && self.purpose == Purpose::Assembler {
            return self.raw(&[0]);
        }
        self.findings.highest_id = self.findings.highest_id.max(id.0);
        self.out.push(' ');
        self.options.paint(self.out, Paint::Id, |out| {
            out.push('%');
            match self.names.friendly(id) {
                Some(name) => out.push_str(name),
                None => out.push_str(itoa::Buffer::new().format(id.0)),
            }
        });
    }

    /// An assembler knows only what comes before an instruction.
    fn is_known(&self, other: InstRef<'_>) -> bool {
        self.purpose != Purpose::Assembler || other.handle() < self.inst.handle()
    }

    fn literal_type(&self) -> Option<NumberType> {
        let ty = literal_type(self.inst);
        let has_selector = self.inst.op() != op::Switch || self.is_known(self.inst.arg(0));
        NumberType::declared_by(ty).filter(|_| has_selector && self.is_known(ty))
    }

    fn number(&mut self, ty: Option<NumberType>, words: &[u32]) {
        let (start, mut is_spelled) = (self.out.len(), false);
        self.out.push(' ');
        self.options.paint(self.out, Paint::Number, |out| is_spelled = ty.is_some_and(|ty| ty.spell(words, out)));
        if !is_spelled {
            self.out.truncate(start);
            self.raw(words);
        }
    }

    fn enumerant(&mut self, kind: EnumKind, word: u32) {
        if let Some(row) = kind.enumerant(word) {
            return self.token(Paint::Type, row.name);
        }
        if word == 0 {
            return self.raw(&[0]);
        }
        self.out.push(' ');
        self.options.paint(self.out, Paint::Type, |out| {
            mask_bits(word).filter_map(|bit| kind.enumerant(bit)).for_each(|row| out.extend([row.name, "|"]));
            out.pop();
        });
    }

    /// Whether this is an `OpExtInst` of a set that `spirv-as` would not have taken note of.
    fn uses_unreadable_set(&self) -> bool {
        let is_readable = |import| self.is_known(import) && is_readable_import(import);
        self.purpose == Purpose::Assembler
            && matches!(self.inst.op(), op::ExtInst | op::ExtInstWithForwardRefsKHR)
            && !is_readable(self.inst.arg(0))
    }

    fn ext_inst(&mut self, number: u32) {
        let import = self.inst.arg(0);
        let set = ExtSet::imported_by(import);
        match set.and_then(|set| set.instruction(number)) {
            _ if !self.is_known(import) => self.raw(&[number]),
            // `spirv-as` takes the instructions of these two sets only by number.
            Some(row)
                if self.purpose == Purpose::Assembler
                    && matches!(set, Some(ExtSet::DebugPrintf | ExtSet::DebugBreak)) =>
            {
                self.note.push_str(row.name);
                self.token(Paint::Number, itoa::Buffer::new().format(number));
            }
            Some(row) => self.token(Paint::Opcode, row.name),
            None => self.token(Paint::Number, itoa::Buffer::new().format(number)),
        }
    }

    fn string(&mut self, words: &[u32]) {
        let bytes: Vec<u8> = unpack_string(words).collect();
        let text = String::from_utf8_lossy(&bytes);
        let is_refused_import = self.inst.op() == op::ExtInstImport && !is_readable_import(self.inst);
        if self.purpose == Purpose::Assembler && (is_refused_import || !is_quotable(&bytes, words)) {
            quote(&text, false, &mut self.note);
            return self.raw(words);
        }
        self.out.push(' ');
        self.options.paint(self.out, Paint::String, |out| quote(&text, self.purpose != Purpose::Message, out));
    }
}

fn is_readable_import(import: InstRef<'_>) -> bool {
    ExtSet::imported_by(import).is_some() || is_non_semantic(import)
}

/// Splits off the tabs and line ends, which are the only control characters that are printed as they are.
fn between_layout(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_inclusive(['\n', '\t']).map(|piece| {
        let body = piece.strip_suffix("\r\n").or(piece.strip_suffix(['\n', '\t'])).unwrap_or(piece);
        piece.split_at(body.len())
    })
}

/// Whether quoting the string keeps all its words, and is safe to display.
fn is_quotable(bytes: &[u8], words: &[u32]) -> bool {
    let is_padded_with_zeros = words.last().is_some_and(|last| last >> (bytes.len() % 4 * 8) == 0);
    let is_plain = |text| between_layout(text).all(|(body, _)| printable(body).len() == body.len());
    is_padded_with_zeros
        && (bytes.iter().all(|byte| (b' '..=b'~').contains(byte)) || str::from_utf8(bytes).is_ok_and(is_plain))
}

fn quote(text: &str, keeps_layout: bool, out: &mut String) {
    let escaped;
    let mut text = text;
    if text.contains(['"', '\\']) {
        escaped = text.replace('\\', r"\\").replace('"', "\\\"");
        text = &escaped;
    }
    out.push('"');
    if keeps_layout {
        between_layout(text).for_each(|(body, end)| out.extend([&printable(body), end]));
    } else {
        out.push_str(&printable(text));
    }
    out.push('"');
}
