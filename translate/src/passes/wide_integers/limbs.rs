//! Integer arithmetic on lists of limbs.

use spvdx_model::llvm::{int_predicate as int, op};
use spvdx_model::{Id, Op};

use super::NATIVE_BITS;
use crate::hub::Emitter;

/// Emits operations on integers of `bits` bits. Operands and results have just enough limbs, with spare bits zero.
pub struct Arithmetic<'e> {
    pub out: &'e mut Emitter,
    pub bits: u32,
    pub limb_bits: u32,
    pub limb: Id,
}

impl<'e> Arithmetic<'e> {
    pub fn new(out: &'e mut Emitter, bits: u32, limb_bits: u32) -> Self {
        Self { limb: out.int_type(limb_bits), out, bits, limb_bits }
    }

    pub fn count(&self) -> usize {
        self.bits.div_ceil(self.limb_bits) as usize
    }

    pub fn constant(&mut self, bits: u64) -> Id {
        self.out.number(self.limb, bits)
    }

    pub fn zero(&mut self) -> Vec<Id> {
        vec![self.constant(0); self.count()]
    }

    fn spare_bits(&self) -> u32 {
        self.count() as u32 * self.limb_bits - self.bits
    }

    /// From a vector of limbs, or from an integer that is not wide.
    pub fn split(&mut self, value: Id) -> Vec<Id> {
        if self.bits <= NATIVE_BITS {
            return self.out.regroup(&[value], self.limb_bits, self.count() as u32);
        }
        let count = self.count();
        let limb = |index| match self.out.value(value).element_bits(index) {
            Some(bits) => self.constant(bits),
            None => self.out.extract(value, index as u32),
        };
        (0..count).map(limb).collect()
    }

    pub fn join(&mut self, limbs: &[Id], type_id: Id) -> Id {
        let Some(lanes) = self.out.ty(type_id).lanes() else { return self.out.regroup(limbs, self.bits, 1)[0] };
        let mut limbs = limbs.to_vec();
        limbs.resize(lanes as usize, self.constant(0));
        self.out.compose(type_id, &limbs)
    }

    pub fn masked(&mut self, mut limbs: Vec<Id>) -> Vec<Id> {
        if let (Some(top), spare @ 1..) = (limbs.last_mut(), self.spare_bits()) {
            *top = self.out.binary_with(op::And, *top, u64::MAX >> (64 - self.limb_bits + spare));
        }
        limbs
    }

    /// With the sign in the spare bits, and a limb that is full of it.
    fn with_sign(&mut self, limbs: &[Id]) -> (Vec<Id>, Id) {
        let (mut limbs, top) = (limbs.to_vec(), self.count() - 1);
        if let spare @ 1.. = self.spare_bits() {
            let raised = self.out.binary_with(op::Shl, limbs[top], spare.into());
            limbs[top] = self.out.binary_with(op::AShr, raised, spare.into());
        }
        let sign = self.out.binary_with(op::AShr, limbs[top], u64::from(self.limb_bits - 1));
        (limbs, sign)
    }

    /// At another width.
    pub fn extended(&mut self, limbs: &[Id], bits: u32, is_signed: bool) -> Vec<Id> {
        let (mut limbs, fill) = if is_signed { self.with_sign(limbs) } else { (limbs.to_vec(), self.constant(0)) };
        let mut target = Arithmetic::new(self.out, bits, self.limb_bits);
        limbs.resize(target.count(), fill);
        target.masked(limbs)
    }

    pub fn select(&mut self, condition: Id, if_true: &[Id], if_false: &[Id]) -> Vec<Id> {
        if_true
            .iter()
            .zip(if_false)
            .map(|(&if_true, &if_false)| self.out.select(condition, if_true, if_false))
            .collect()
    }

    pub fn binary(&mut self, opcode: Op, left: &[Id], right: &[Id]) -> Vec<Id> {
        let limbs = match opcode {
            op::Add | op::Sub => self.add(opcode, left, right),
            op::Mul => self.multiply(left, right),
            op::Shl | op::LShr | op::AShr => self.shift(opcode, left, right[0]),
            op::UDiv => self.divide(left, right).0,
            op::URem => self.divide(left, right).1,
            op::SDiv | op::SRem => {
                let ((left, is_negative), (right, is_other_negative)) = (self.magnitude(left), self.magnitude(right));
                let (quotient, remainder) = self.divide(&left, &right);
                let differ = self.out.binary(op::Xor, is_negative, is_other_negative);
                let (result, is_negative) =
                    if opcode == op::SDiv { (quotient, differ) } else { (remainder, is_negative) };
                self.negated_if(is_negative, &result)
            }
            _ => left.iter().zip(right).map(|(&left, &right)| self.out.binary(opcode, left, right)).collect(),
        };
        self.masked(limbs)
    }

    /// A sum or a difference of two limbs, and 1 if it wrapped.
    fn with_carry(&mut self, opcode: Op, left: Id, right: Id) -> (Id, Id) {
        let result = self.out.binary(opcode, left, right);
        let wrapped = self.out.compare(if opcode == op::Add { int::ULT } else { int::UGT }, result, left);
        (result, self.out.resize(wrapped, self.limb, false))
    }

    fn add(&mut self, opcode: Op, left: &[Id], right: &[Id]) -> Vec<Id> {
        let mut carry = None;
        let limb = |(&left, &right): (&Id, &Id)| {
            let (mut result, mut carried) = self.with_carry(opcode, left, right);
            if let Some(carry) = carry {
                let (with_carry, again) = self.with_carry(opcode, result, carry);
                (result, carried) = (with_carry, self.out.binary(op::Or, carried, again));
            }
            carry = Some(carried);
            result
        };
        left.iter().zip(right).map(limb).collect()
    }

    pub fn negated_if(&mut self, condition: Id, limbs: &[Id]) -> Vec<Id> {
        let zero = self.zero();
        let negated = self.binary(op::Sub, &zero, limbs);
        self.select(condition, &negated, limbs)
    }

    /// And whether it is negative.
    pub fn magnitude(&mut self, limbs: &[Id]) -> (Vec<Id>, Id) {
        let ((_, sign), zero) = (self.with_sign(limbs), self.constant(0));
        let is_negative = self.out.compare(int::NE, sign, zero);
        (self.negated_if(is_negative, limbs), is_negative)
    }

    /// The high limb of a product, from those of the halves.
    fn high_product(&mut self, left: Id, right: Id) -> Id {
        let (out, half) = (&mut *self.out, u64::from(self.limb_bits / 2));
        let halves = |out: &mut Emitter, limb| {
            (out.binary_with(op::And, limb, (1 << half) - 1), out.binary_with(op::LShr, limb, half))
        };
        let multiply_add = |out: &mut Emitter, left, right, summand| {
            let product = out.binary(op::Mul, left, right);
            out.binary(op::Add, product, summand)
        };
        let ((left_low, left_high), (right_low, right_high)) = (halves(out, left), halves(out, right));
        let lowest = out.binary(op::Mul, left_low, right_low);
        let carry = out.binary_with(op::LShr, lowest, half);
        let first = multiply_add(out, left_high, right_low, carry);
        let (first_low, first_high) = halves(out, first);
        let second = multiply_add(out, left_low, right_high, first_low);
        let (second_high, highest) =
            (out.binary_with(op::LShr, second, half), multiply_add(out, left_high, right_high, first_high));
        out.binary(op::Add, highest, second_high)
    }

    fn multiply(&mut self, left: &[Id], right: &[Id]) -> Vec<Id> {
        let mut sum = self.zero();
        for (row, &factor) in right.iter().enumerate() {
            let mut carry = self.constant(0);
            for (place, &limb) in (row..sum.len()).zip(left) {
                let low = self.out.binary(op::Mul, limb, factor);
                let (with_sum, first) = self.with_carry(op::Add, low, sum[place]);
                let (whole, second) = self.with_carry(op::Add, with_sum, carry);
                sum[place] = whole;
                if place + 1 < sum.len() {
                    let (high, both) = (self.high_product(limb, factor), self.out.binary(op::Add, first, second));
                    carry = self.out.binary(op::Add, high, both);
                }
            }
        }
        sum
    }

    /// The spare bits of the result may be set.
    pub fn shift(&mut self, opcode: Op, limbs: &[Id], amount: Id) -> Vec<Id> {
        let (mut limbs, fill) =
            if opcode == op::AShr { self.with_sign(limbs) } else { (limbs.to_vec(), self.constant(0)) };
        // Either way, bits now move toward the start of the list.
        let (toward, away) = if opcode == op::Shl { (op::Shl, op::LShr) } else { (op::LShr, op::Shl) };
        if opcode == op::Shl {
            limbs.reverse();
        }
        let moved = |limbs: &[Id], by: usize| {
            (by..by + limbs.len()).map(|at| *limbs.get(at).unwrap_or(&fill)).collect::<Vec<_>>()
        };
        let last_bit = u64::from(self.limb_bits - 1);
        let within = match self.out.value(amount).int() {
            Some(amount) => {
                limbs = moved(&limbs, (amount / (last_bit + 1)).min(limbs.len() as u64) as usize);
                self.constant(amount & last_bit)
            }
            None => {
                for by in (0..self.count().next_power_of_two().ilog2()).map(|power| 1 << power) {
                    let (bit, zero) = (self.out.binary_with(op::And, amount, by * (last_bit + 1)), self.constant(0));
                    let is_set = self.out.compare(int::NE, bit, zero);
                    limbs = self.select(is_set, &moved(&limbs, by as usize), &limbs);
                }
                self.out.binary_with(op::And, amount, last_bit)
            }
        };
        if !self.out.value(within).is_zero() {
            // In two steps, since a shift by a whole limb is undefined.
            let rest = self.out.binary_with(op::Xor, within, last_bit);
            for (index, next) in moved(&limbs, 1).into_iter().enumerate() {
                let (own, next) = (self.out.binary(toward, limbs[index], within), self.out.binary_with(away, next, 1));
                let carried = self.out.binary(away, next, rest);
                limbs[index] = self.out.binary(op::Or, own, carried);
            }
        }
        if opcode == op::Shl {
            limbs.reverse();
        }
        limbs
    }

    pub fn shift_by(&mut self, opcode: Op, limbs: &[Id], amount: u32) -> Vec<Id> {
        let amount = self.constant(amount.into());
        self.binary(opcode, limbs, &[amount])
    }

    pub fn compare(&mut self, predicate: u32, left: &[Id], right: &[Id]) -> Id {
        let is_signed = predicate >= int::SGT;
        let unsigned = if is_signed { predicate - (int::SGT - int::UGT) } else { predicate };
        let [left, right] = [left, right].map(|limbs| if is_signed { self.with_sign(limbs).0 } else { limbs.to_vec() });
        // The highest limbs that differ decide.
        let mut holds = self.out.compare(unsigned, left[0], right[0]);
        for index in 1..left.len() {
            let own =
                self.out.compare(if index + 1 == left.len() { predicate } else { unsigned }, left[index], right[index]);
            let is_equal = self.out.compare(int::EQ, left[index], right[index]);
            holds = self.out.select(is_equal, holds, own);
        }
        holds
    }

    /// The quotient and the remainder, by a loop that finds a bit each time.
    fn divide(&mut self, dividend: &[Id], divisor: &[Id]) -> (Vec<Id>, Vec<Id>) {
        let (before, body, after) = (self.out.block(), self.out.reserve(), self.out.reserve());
        let starts = [&[self.constant(self.bits.into())], dividend, &self.zero()].concat();
        self.out.branch(body);
        self.out.label(body);
        let phis: Vec<_> =
            starts.iter().map(|&start| self.out.phi(self.limb, &[(start, before), (start, body)])).collect();
        let (quotient, remainder) = phis[1..].split_at(self.count());
        // The dividend leaves the quotient's limbs as the quotient enters them.
        let (next_bit, mut remainder) =
            (self.shift_by(op::LShr, quotient, self.bits - 1), self.shift_by(op::Shl, remainder, 1));
        remainder[0] = self.out.binary(op::Or, remainder[0], next_bit[0]);
        let (goes_in, reduced) =
            (self.compare(int::UGE, &remainder, divisor), self.binary(op::Sub, &remainder, divisor));
        let (remainder, mut quotient) =
            (self.select(goes_in, &reduced, &remainder), self.shift_by(op::Shl, quotient, 1));
        let bit = self.out.resize(goes_in, self.limb, false);
        quotient[0] = self.out.binary(op::Or, quotient[0], bit);
        let (steps_left, zero) = (self.out.binary_with(op::Sub, phis[0], 1), self.constant(0));
        for (&phi, next) in phis.iter().zip([&[steps_left], &quotient[..], &remainder].concat()) {
            self.out.operands_mut(phi)[2] = next.0;
        }
        let goes_on = self.out.compare(int::NE, steps_left, zero);
        self.out.branch_if(goes_on, body, after);
        self.out.label(after);
        (quotient, remainder)
    }
}
