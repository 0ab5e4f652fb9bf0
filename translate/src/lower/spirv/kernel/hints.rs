//! What only permits optimisations. A hint is left out where it would need an extension or a version of its own.

use spvdx_model::Id;
use spvdx_model::llvm::{Class, Value, at, flag, op as ir};
use spvdx_model::spirv::{Decoration, ExecutionMode, Extension, FPFastMathMode as Mode, FunctionControl, Version, op};

use super::is_wanted;
use crate::hub::fast_math;
use crate::lower::spirv::Lowering;

const WRAPS: [(u32, Decoration); 2] =
    [(flag::NO_SIGNED_WRAP, Decoration::NoSignedWrap), (flag::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap)];

impl Lowering<'_> {
    pub(super) fn function_control(&self, control: FunctionControl) -> FunctionControl {
        let extensions = [Extension::SPV_EXT_optnone, Extension::SPV_INTEL_optnone];
        let has_optnone = extensions.into_iter().any(|extension| is_wanted(self.description, self.options, extension));
        FunctionControl(if has_optnone { control.0 } else { control.0 & !FunctionControl::OptNoneEXT.0 })
    }

    /// `id` is the last of the instructions emitted for it.
    pub(super) fn decorate_with_hints(&mut self, inst: Value<'_>, id: Id) {
        let own = self.description.decorations.get(&inst.result()).map_or(&[][..], Vec::as_slice);
        let has_flags = matches!(Class::of(inst.op()), Class::IntBinary | Class::FloatBinary) || inst.op() == ir::FCmp;
        let mut flags = if has_flags { inst.word(at::Add::flags) } else { fast_math::flags_of(own) };
        flags |= if inst.op() == ir::FNeg { inst.word(at::FNeg::flags) } else { 0 };
        for (decoration, literals) in own.iter().filter(|(decoration, _)| *decoration != Decoration::FPFastMathMode) {
            match WRAPS.iter().find(|row| row.1 == *decoration) {
                Some(row) => flags |= row.0,
                None => self.out.decorate(id, *decoration, literals),
            }
        }
        let opcode = self.out.def(id).op();
        if matches!(opcode, op::IAdd | op::ISub | op::IMul | op::ShiftLeftLogical) && self.keeps_wraps() {
            WRAPS.iter().filter(|row| flags & row.0 != 0).for_each(|row| self.out.decorate(id, row.1, &[]));
        }
        let is_arithmetic = matches!(opcode, op::FAdd | op::FSub | op::FMul | op::FDiv | op::FRem | op::FMod);
        let is_other = matches!(inst.op(), ir::FNeg | ir::FCmp) && opcode != op::LogicalOr && opcode != op::LogicalNot
            || opcode == op::ExtInst && inst.ty().scalar().is_float();
        if is_arithmetic || is_other && (self.version >= Version::V1_6 || self.kernel.dialects.has_float_controls) {
            self.fast_math_mode(flags)
                .into_iter()
                .for_each(|mode| self.out.decorate(id, Decoration::FPFastMathMode, &[mode]));
        }
    }

    fn keeps_wraps(&self) -> bool {
        self.version >= Version::V1_4
            || is_wanted(self.description, self.options, Extension::SPV_KHR_no_integer_wrap_decoration)
    }

    fn fast_math_mode(&self, flags: u32) -> Option<u32> {
        let mode = fast_math::mode_of(flags);
        if !self.kernel.dialects.has_float_controls {
            return Some(mode.0 & !(Mode::AllowContract.0 | Mode::AllowReassoc.0)).filter(|&mode| mode != 0);
        }
        let mode = if mode.has(Mode::Fast) { mode.0 & !Mode::Fast.0 | Mode::AllowTransform.0 } else { mode.0 };
        // An instruction without flags must not inherit an entry point's.
        (mode != 0 || self.kernel.dialects.has_fast_default).then_some(mode)
    }
}

/// Whether an entry point's mode lets instructions without a decoration be inexact.
pub fn is_fast_default((mode, literals): &(ExecutionMode, Vec<u32>)) -> bool {
    *mode == ExecutionMode::FPFastMathDefault && literals.last() != Some(&0)
}
