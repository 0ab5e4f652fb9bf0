//! Operands: names, and constants spelled out in place.

use spvdx_model::llvm::{Type, Value, at, bytes_at, op};
use spvdx_model::{InstRef, Role};

use super::output::Output;
use crate::style::Paint;

impl<'m> Output<'_, 'm> {
    /// An operand after its type.
    pub fn typed(&mut self, value: InstRef<'m>) {
        self.type_of(value);
        self.put(" ");
        self.value(value);
    }

    pub fn type_of(&mut self, value: InstRef<'m>) {
        match value.role() {
            Role::Label => self.painted(Paint::Type, "label"),
            Role::Metadata => self.painted(Paint::Type, "metadata"),
            _ => self.ty(Value(value).ty()),
        }
    }

    pub fn value(&mut self, value: InstRef<'m>) {
        match value.role() {
            Role::Constant => self.nested(value, |out| out.constant(Value(value))),
            Role::Metadata => self.metadata_operand(value),
            Role::Type => self.ty(Type(value)),
            _ => self.name(Paint::Id, value),
        }
    }

    fn constant(&mut self, constant: Value<'m>) {
        let ty = constant.ty();
        match constant.op() {
            op::ConstantNull if ty.op() == op::TypeToken => self.number("none"),
            op::Poison if !self.is_current() => self.number("undef"),
            op::ConstantNull => self.number(if ty.is_pointer() { "null" } else { "zeroinitializer" }),
            op::ConstantInt | op::ConstantFloat => self.scalar(ty, constant.operands()),
            op::ConstantAggregate => {
                self.elements(ty, constant.ids_from(0), |out, id| out.typed(out.printer.def(id)));
            }
            op::ConstantData => self.data(constant),
            op::ConstantExpr => self.operation(constant),
            op::BlockAddress => {
                self.put("blockaddress(");
                self.list(constant.ids_from(0), |out, id| out.name(Paint::Id, out.printer.def(id)));
                self.put(")");
            }
            op::InlineAsm => self.inline_assembly(*constant),
            other => self.number(other),
        }
    }

    fn elements<T>(&mut self, ty: Type<'m>, items: impl ExactSizeIterator<Item = T>, write: impl FnMut(&mut Self, T)) {
        if ty.is_struct() {
            return self.braced(ty.is_packed(), items, write);
        }
        self.put(if ty.is_vector() { "<" } else { "[" });
        self.list(items, write);
        self.put(if ty.is_vector() { ">" } else { "]" });
    }

    fn data(&mut self, data: Value<'m>) {
        let (ty, elements) = (data.ty(), data.operands().chunks(2));
        let element = Type(ty.arg(at::TypeArray::element));
        if ty.is_array() && element.int_bits() == Some(8) {
            self.put("c");
            return self.string(&elements.map(|words| words[0] as u8).collect::<Vec<_>>());
        }
        self.elements(ty, elements, |out, words| {
            out.ty(element);
            out.put(" ");
            out.scalar(element, words);
        });
    }

    fn scalar(&mut self, ty: Type<'m>, words: &[u32]) {
        let bits = low_bits(words);
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match (ty.op(), ty.bits().unwrap_or(u64::BITS)) {
            (op::TypeHalf, _) => self.number(format_args!("0xH{low:04X}")),
            (op::TypeBFloat, _) => self.number(format_args!("0xR{low:04X}")),
            (op::TypeFloat, _) => self.double(widen(low as u32)),
            (op::TypeDouble, _) => self.double(f64::from_bits(low)),
            (op::TypeX86Fp80, _) => self.number(format_args!("0xK{bits:020X}")),
            (op::TypeFp128, _) => self.number(format_args!("0xL{low:016X}{high:016X}")),
            (op::TypePpcFp128, _) => self.number(format_args!("0xM{low:016X}{high:016X}")),
            (_, 1) => self.number(bits & 1 != 0),
            (_, width) => self.integer(width, words),
        }
    }

    pub fn integer(&mut self, width: u32, words: &[u32]) {
        let bits = low_bits(words);
        match width {
            1..=i128::BITS => {
                let unused = i128::BITS - width;
                self.number((bits << unused) as i128 >> unused);
            }
            _ if words.iter().skip(4).all(|&word| word == 0) => self.number(bits),
            // Decimal would take quadratic time.
            _ => {
                let digits: String = words.iter().rev().map(|word| format!("{word:08X}")).collect();
                self.number(format_args!("u0x{digits}"));
            }
        }
    }

    /// Seven digits where they are exact, and otherwise the bits.
    fn double(&mut self, value: f64) {
        let decimal = format!("{value:.6e}");
        let parts = decimal.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
        match parts.filter(|_| decimal.parse() == Ok(value)) {
            Some((digits, power)) => self.number(format_args!("{digits}e{power:+03}")),
            None => self.number(format_args!("0x{:X}", value.to_bits())),
        }
    }

    fn inline_assembly(&mut self, assembly: InstRef<'m>) {
        self.keyword("asm");
        for (index, keyword) in [" sideeffect", " alignstack", " inteldialect"].into_iter().enumerate() {
            self.put(if assembly.word(at::InlineAsm::side_effects + index) != 0 { keyword } else { "" });
        }
        let (text, next) = bytes_at(assembly, at::InlineAsm::text);
        self.put(" ");
        self.list([text, bytes_at(assembly, next).0], Self::string);
    }
}

fn low_bits(words: &[u32]) -> u128 {
    words.iter().take(4).rev().fold(0, |bits, &word| bits << 32 | u128::from(word))
}

/// Text has a `float` as the equal `double`. A conversion would make a signalling NaN quiet.
fn widen(bits: u32) -> f64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return value.into();
    }
    let (sign, payload) = (u64::from(bits >> 31) << 63, u64::from(bits & !(-f32::INFINITY).to_bits()));
    f64::from_bits(sign | f64::INFINITY.to_bits() | payload << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS))
}
