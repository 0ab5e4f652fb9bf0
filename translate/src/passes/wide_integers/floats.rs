//! Conversions between lists of limbs and floats.

use spvdx_model::Id;
use spvdx_model::llvm::{int_predicate as int, op};

use super::limbs::Arithmetic;

impl Arithmetic<'_> {
    /// A `double` for a `double`, and otherwise a `float`, with its bits and those of its fraction.
    fn working_float(&mut self, type_id: Id) -> (Id, u32, u32) {
        let is_double = self.out.ty(type_id).bits() == Some(64);
        let (bits, digits) = if is_double { (64, f64::MANTISSA_DIGITS) } else { (32, f32::MANTISSA_DIGITS) };
        (self.out.float_type(bits), bits, digits - 1)
    }

    /// Shifts the number down until an integer as wide as the float holds it. Its lowest bit remembers whether any
    /// was lost, so that it rounds as the whole number would.
    pub fn round_to_float(&mut self, limbs: &[Id], type_id: Id, is_signed: bool) -> Id {
        let (float, window, _) = self.working_float(type_id);
        let signed = is_signed.then(|| self.magnitude(limbs));
        let mut limbs = signed.as_ref().map_or(limbs, |(magnitude, _)| magnitude).to_vec();
        let (zero, one) = (self.zero(), self.out.float(float, 1.0));
        let mut scale = one;
        for step in (0..=(self.bits - window).ilog2()).rev().map(|power| 1 << power) {
            let (above, lost) =
                (self.shift_by(op::LShr, &limbs, window + step - 1), self.shift_by(op::Shl, &limbs, self.bits - step));
            let (is_large, is_inexact) = (self.compare(int::NE, &above, &zero), self.compare(int::NE, &lost, &zero));
            let (mut lowered, sticky) =
                (self.shift_by(op::LShr, &limbs, step), self.out.resize(is_inexact, self.limb, false));
            lowered[0] = self.out.binary(op::Or, lowered[0], sticky);
            limbs = self.select(is_large, &lowered, &limbs);
            let power = self.out.float(float, 2f64.powi(step as i32));
            let factor = self.out.select(is_large, power, one);
            scale = self.out.binary(op::FMul, scale, factor);
        }
        let digits = self.out.regroup(&limbs, window, 1)[0];
        let rounded = self.out.cast(op::UIToFP, digits, float);
        let mut value = self.out.binary(op::FMul, rounded, scale);
        if let Some((_, is_negative)) = signed {
            let negated = self.out.fneg(value);
            value = self.out.select(is_negative, negated, value);
        }
        self.out.cast(op::FPTrunc, value, type_id)
    }

    /// The whole part of a float that is in range, of either sign.
    pub fn truncate_float(&mut self, value: Id) -> Vec<Id> {
        let (float, bits, fraction) = self.working_float(self.out.type_of(value));
        let (out, exponents) = (&mut *self.out, (1 << (bits - fraction - 1)) - 1);
        let (widened, word) = (out.cast(op::FPExt, value, float), out.int_type(bits));
        let (raw, zero) = (out.cast(op::BitCast, widened, word), out.zero(word));
        let (low, high) =
            (out.binary_with(op::And, raw, (1 << fraction) - 1), out.binary_with(op::LShr, raw, fraction.into()));
        let (digits, biased) = (out.binary_with(op::Or, low, 1 << fraction), out.binary_with(op::And, high, exponents));
        // The value is its digits times two to this power.
        let power = out.binary_with(op::Sub, biased, exponents / 2 + u64::from(fraction));
        let (has_fraction, down, most) = (
            out.compare(int::SLT, power, zero),
            out.binary(op::Sub, zero, power),
            out.number(word, u64::from(bits - 1)),
        );
        let is_near = out.compare(int::ULT, down, most);
        let down = out.select(is_near, down, most);
        let lowered = out.binary(op::LShr, digits, down);
        let (whole, up) = (out.select(has_fraction, lowered, digits), out.select(has_fraction, zero, power));
        let (is_negative, up) = (out.compare(int::SLT, raw, zero), out.resize(up, self.limb, false));
        let limbs = self.out.regroup(&[whole], self.limb_bits, self.count() as u32);
        let raised = self.binary(op::Shl, &limbs, &[up]);
        self.negated_if(is_negative, &raised)
    }
}
