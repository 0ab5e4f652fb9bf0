//! Values: names, and constants in the one form that LLVM gives each.

use spvdx_model::llvm::{self, Type, op};
use spvdx_model::{Id, Malformed, Op, limits};

use super::lexer::Token;
use super::names::Scope;
use super::{Parsed, Parser, Typed};

impl Parser<'_> {
    /// A type, then a value of it.
    pub fn typed(&mut self) -> Parsed<Typed> {
        let (offset, ty) = (self.offset(), self.ty()?);
        Ok(Typed { id: self.value(ty)?, ty, offset })
    }

    /// Reads where no function's own values can be named.
    pub fn outside_function<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let function = std::mem::take(&mut self.function);
        let result = self.nested(read);
        self.function = function;
        result
    }

    pub fn value(&mut self, ty: Id) -> Parsed<Id> {
        let (offset, view) = (self.offset(), self.builder.ty(ty));
        let id = match self.token {
            Token::Local(name) if self.function.is_some() => {
                self.use_name(Scope::Local(self.function), name, ty, offset)?
            }
            Token::Local(_) => return Err(self.unexpected("a constant")),
            _ if matches!(view.op(), op::TypeLabel | op::TypeMetadata | op::TypeFunction) => {
                return Err(self.no_value(ty));
            }
            Token::Global(name) => self.use_name(Scope::Global, name, ty, offset)?,
            Token::Integer(digits) if view.is_int() => self.integer_constant(ty, digits)?,
            Token::Float(digits) if view.is_float() => self.float_constant(ty, digits)?,
            Token::Word(word @ ("true" | "false")) if view.int_bits() == Some(1) => {
                self.builder.number(ty, (word == "true").into())
            }
            Token::Word("null") if view.is_pointer() => self.builder.zero(ty),
            Token::Word("zeroinitializer") => self.builder.zero(ty),
            Token::Word("undef") => self.builder.undef(ty),
            Token::Word("poison") if self.is_current() => self.builder.poison(ty),
            Token::Word("none") if view.op() == op::TypeToken => self.builder.zero(ty),
            _ => return self.outside_function(|parser| parser.compound_constant(ty)),
        };
        self.advance();
        Ok(id)
    }

    #[cold]
    fn no_value(&self, ty: Id) -> Malformed {
        self.unexpected(&format!("a value of type `{}`", self.builder.ty(ty)))
    }

    fn compound_constant(&mut self, ty: Id) -> Parsed<Id> {
        let view = self.builder.ty(ty);
        match self.token {
            Token::Word("[") if view.is_array() => self.aggregate(ty),
            Token::Word("<") if view.is_vector() || view.is_packed() => self.aggregate(ty),
            Token::Word("{") if view.is_struct() && !view.is_packed() => self.aggregate(ty),
            Token::Word("splat") if view.is_vector() && self.is_current() => self.splat(ty),
            Token::Word("c") if view.is_array() => self.string_constant(ty),
            Token::Word("asm") if view.is_pointer() => {
                let operands = self.inline_assembly()?;
                Ok(self.builder.intern(op::InlineAsm, ty, &operands))
            }
            Token::Word("blockaddress") if view.is_pointer() => {
                self.advance();
                let operands = self.parenthesised(Self::block_of_function)?;
                Ok(self.builder.intern(op::BlockAddress, ty, &operands))
            }
            _ => {
                let expression = self.constant_expression()?.ok_or_else(|| self.no_value(ty))?;
                self.check_type(expression, ty).map(Id)
            }
        }
    }

    /// `@function, %block`
    pub fn block_of_function(&mut self) -> Parsed<[u32; 2]> {
        let Token::Global(name) = self.token else { return Err(self.unexpected("the name of a function")) };
        let function = self.use_name(Scope::Global, name, Id::NONE, self.offset())?;
        self.advance();
        self.expect(",")?;
        let outer = std::mem::replace(&mut self.function, function);
        let block = self.block()?;
        self.function = outer;
        Ok([function.0, block])
    }

    fn aggregate(&mut self, ty: Id) -> Parsed<Id> {
        let offset = self.offset();
        let elements = match self.builder.ty(ty).op() {
            op::TypeArray => self.list("[", "]", Self::typed)?,
            op::TypeVector => self.list("<", ">", Self::typed)?,
            _ => self.braced(Self::typed)?.0,
        };
        self.check_length(ty, elements.len(), offset)?;
        let member = |index: usize| {
            let view = self.builder.ty(ty);
            view.id(if view.is_struct() { llvm::at::TypeStruct::members + index } else { llvm::at::TypeArray::element })
        };
        let checked = elements.iter().enumerate().map(|(index, &it)| self.check_type(it, member(index)).map(Id));
        let ids = checked.collect::<Parsed<Vec<_>>>()?;
        Ok(self.simplest_aggregate(ty, &ids))
    }

    fn splat(&mut self, ty: Id) -> Parsed<Id> {
        let lanes = self.builder.ty(ty).lanes().unwrap_or(0);
        if lanes > limits::SPLAT_LANES {
            return Err(Malformed::unsupported(
                self.offset(),
                format!("a splat of more than {} lanes", limits::SPLAT_LANES),
            ));
        }
        let left = self.splat_lanes_left.checked_sub(lanes);
        self.splat_lanes_left =
            left.ok_or_else(|| Malformed::unsupported(self.offset(), "splats whose lanes in all pass spvdx's limit"))?;
        self.advance();
        let element = self.parenthesised(Self::typed)?;
        self.check_type(element, self.builder.ty(ty).id(llvm::at::TypeVector::element))?;
        Ok(self.simplest_aggregate(ty, &vec![element.id; lanes as usize]))
    }

    fn check_length(&self, ty: Id, found: usize, offset: usize) -> Parsed {
        let view = self.builder.ty(ty);
        match view.length().unwrap_or(0) {
            length if length == found as u64 => Ok(()),
            length => Err(Malformed::new(offset, format!("expected {length} elements for `{view}`, found {found}"))),
        }
    }

    fn simplest_aggregate(&mut self, ty: Id, ids: &[Id]) -> Id {
        let elements = ids.iter().map(|&id| self.builder.value(id));
        let is_packable = |element: Type| {
            matches!(element.int_bits(), Some(8 | 16 | 32 | 64))
                || matches!((element.float_bits(), self.is_current()), (Some(32 | 64), _) | (Some(16), true))
        };
        if elements.clone().all(|element| element.is_zero()) {
            self.builder.zero(ty)
        } else if elements.clone().all(|element| element.op() == op::Poison) {
            self.builder.poison(ty)
        } else if elements.clone().all(|element| element.op() == op::Undef) {
            self.builder.undef(ty)
        } else if self.builder.ty(ty).element().is_some_and(is_packable)
            && elements.clone().all(|element| matches!(element.op(), op::ConstantInt | op::ConstantFloat))
        {
            let words: Vec<u32> = elements.flat_map(|element| llvm::wide(element.wide(0))).collect();
            self.builder.intern(op::ConstantData, ty, &words)
        } else {
            self.builder.aggregate(ty, ids)
        }
    }

    fn string_constant(&mut self, ty: Id) -> Parsed<Id> {
        let offset = self.offset();
        if self.builder.ty(ty).element().and_then(Type::int_bits) != Some(8) {
            return Err(self.no_value(ty));
        }
        self.advance();
        let bytes = self.string()?;
        self.check_length(ty, bytes.len(), offset)?;
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(self.builder.zero(ty));
        }
        let words: Vec<u32> = bytes.iter().flat_map(|&byte| llvm::wide(byte.into())).collect();
        Ok(self.builder.intern(op::ConstantData, ty, &words))
    }

    pub fn inline_assembly(&mut self) -> Parsed<Vec<u32>> {
        self.advance();
        let mut operands = ["sideeffect", "alignstack", "inteldialect"].map(|word| self.eat(word).into()).to_vec();
        llvm::push_bytes(&self.string()?, &mut operands);
        self.expect(",")?;
        llvm::push_bytes(&self.string()?, &mut operands);
        Ok(operands)
    }

    /// As in LLVM, bits beyond the type's width are dropped.
    fn integer_constant(&mut self, ty: Id, digits: &str) -> Parsed<Id> {
        let width = self.builder.ty(ty).bits().unwrap_or(0);
        match digits.parse::<i64>() {
            Ok(small) if width <= u64::BITS || small >= 0 => Ok(self.builder.number(ty, small as u64)),
            _ if width <= limits::LITERAL_BITS => {
                Ok(self.wide_number(op::ConstantInt, ty, integer_bits(digits, width)))
            }
            _ => Err(self.unexpected(&format!("an integer of at most {} bits", limits::LITERAL_BITS))),
        }
    }

    fn wide_number(&mut self, kind: Op, ty: Id, mut limbs: Vec<u64>) -> Id {
        while limbs.len() > 1 && limbs.last() == Some(&0) {
            limbs.pop();
        }
        self.builder.intern(kind, ty, &limbs.into_iter().flat_map(llvm::wide).collect::<Vec<_>>())
    }

    fn float_constant(&mut self, ty: Id, digits: &str) -> Parsed<Id> {
        let view = self.builder.ty(ty);
        let Some(bits) = float_bits(view.op(), digits) else {
            return Err(self.unexpected(&format!("a number that `{view}` holds exactly")));
        };
        Ok(self.wide_number(op::ConstantFloat, ty, vec![bits as u64, (bits >> u64::BITS) as u64]))
    }
}

/// The low `width` bits of an integer token, 64 at a time.
pub fn integer_bits(token: &str, width: u32) -> Vec<u64> {
    let (digits, radix) = token.split_once("0x").map_or((token, 10), |(_, digits)| (digits, 16));
    let mut limbs = vec![0u64; width.div_ceil(u64::BITS) as usize];
    let multiply_add = |limbs: &mut [u64], factor: u32, mut carry: u64| {
        limbs.iter_mut().for_each(|limb| (*limb, carry) = limb.carrying_mul(factor.into(), carry));
    };
    for digit in digits.chars().filter_map(|digit| digit.to_digit(radix)) {
        multiply_add(&mut limbs, radix, digit.into());
    }
    if token.starts_with('-') {
        limbs.iter_mut().for_each(|limb| *limb = !*limb);
        multiply_add(&mut limbs, 1, 1);
    } else if let Some(top) = limbs.iter().rposition(|&limb| limb != 0).filter(|_| token.starts_with('s')) {
        // After `s0x`, the highest bit that is set is the sign.
        limbs[top] |= u64::MAX << limbs[top].ilog2();
        limbs[top + 1..].fill(u64::MAX);
    }
    if let Some(last) = limbs.last_mut() {
        *last &= u64::MAX >> (width.next_multiple_of(u64::BITS) - width);
    }
    limbs
}

/// The bits of a float token in that type, if no rounding is needed. Without a letter after `0x`, it is a `double`.
fn float_bits(ty: Op, token: &str) -> Option<u128> {
    let hexadecimal = |prefix, width: u32| {
        u128::from_str_radix(token.strip_prefix(prefix)?, 16).ok().filter(|bits| bits.unbounded_shr(width) == 0)
    };
    // LLVM reads fewer digits from the left, and never writes them.
    let whole = |prefix: &'static str, width: u32| {
        hexadecimal(prefix, width).filter(|&bits| bits == 0 || token.len() == prefix.len() + width as usize / 4)
    };
    let double = || hexadecimal("0x", 64).map(|bits| f64::from_bits(bits as u64)).or_else(|| token.parse().ok());
    match ty {
        op::TypeHalf => hexadecimal("0xH", 16).or_else(|| {
            let (value, narrow) = (double()?, half::f16::from_f64(double()?));
            (narrow.to_f64().to_bits() == value.to_bits()).then_some(narrow.to_bits().into())
        }),
        op::TypeBFloat => hexadecimal("0xR", 16).or_else(|| {
            narrow(double()?).filter(|bits| bits.trailing_zeros() >= u16::BITS).map(|bits| (bits >> u16::BITS).into())
        }),
        op::TypeFloat => narrow(double()?).map(u128::from),
        op::TypeDouble => Some(double()?.to_bits().into()),
        op::TypeX86Fp80 => whole("0xK", 80),
        op::TypeFp128 => whole("0xL", 128).map(|bits| bits.rotate_left(u64::BITS)),
        _ => whole("0xM", 128).map(|bits| bits.rotate_left(u64::BITS)),
    }
}

/// The bits of the `float` that equals `value`. A conversion would make a signalling NaN quiet.
fn narrow(value: f64) -> Option<u32> {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    if !value.is_nan() {
        return (f64::from(value as f32) == value).then(|| (value as f32).to_bits());
    }
    let payload = value.to_bits() & !f64::NEG_INFINITY.to_bits();
    let infinity = if value.is_sign_negative() { f32::NEG_INFINITY } else { f32::INFINITY };
    (payload.trailing_zeros() >= DROPPED).then(|| infinity.to_bits() | (payload >> DROPPED) as u32)
}
