//! Arguments that must be constants, or lie in a range.

use std::ops::Range;

use super::Site;
use crate::dxil::code::instructions::UNDEFINED;
use crate::dxil::prelude::*;

rules! {
    /// Arguments that choose what an operation does are constants.
    ///
    /// These include the opcode, a barrier's mode, a store's mask, a stream, and an element and its column. Branch
    /// between calls to choose at run time.
    NOT_CONSTANT = "dxil-argument-not-constant" {
        section: "DXIL, Operations",
        references: ["Instr.OpConst"],
        example: "
            %mode = add i32 8, 1
            call void @dx.op.barrier(i32 80, i32 %mode)
        ",
    }

    /// A constant row, column, vertex, stream or component is one that exists.
    ///
    /// Rows and columns count from the start of the element, not of the packed signature.
    ARGUMENT_RANGE = "dxil-argument-range" {
        section: "DXIL, Operations",
        references: ["Instr.OperandRange"],
        example: "
            ; profile: vs_6_0
            ; input: COLOR
            %red = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 1, i8 0, i32 undef)
        ",
    }

    /// An alignment or an offset is a multiple of its unit.
    ///
    /// A matrix in a buffer has an alignment of 128 bytes or a multiple of that. An offset in a hit's local root table
    /// is a multiple of 4.
    ARGUMENT_ALIGNMENT = "dxil-argument-alignment" {
        section: "DXIL, Operations",
        references: ["Instr.ParamMultiple"],
        example: "
            ; profile: lib_6_9
            %hit = call %dx.types.HitObject @dx.op.hitObject_MakeNop(i32 266)
            %constant = call i32 @dx.op.hitObject_LoadLocalRootTableConstant(i32 288, %dx.types.HitObject %hit, i32 2)
        ",
    }

    /// `Asin`, `Acos`, `Log` and the derivatives are not given a constant infinity.
    ///
    /// It usually comes from a division by zero that the compiler has folded.
    ARGUMENT_INFINITE = "dxil-argument-infinite" {
        section: "DXIL, Operations",
        references: [
            "Instr.NoIndefiniteAsin", "Instr.NoIndefiniteAcos", "Instr.NoIndefiniteLog", "Instr.NoIndefiniteDsxy",
        ],
        example: "
            ; profile: ps_6_0
            %arc_sine = call float @dx.op.unary.f32(i32 16, float 0x7FF0000000000000)
            %arc_cosine = call float @dx.op.unary.f32(i32 15, float 0x7FF0000000000000)
            %logarithm = call float @dx.op.unary.f32(i32 23, float 0x7FF0000000000000)
            %slope = call float @dx.op.unary.f32(i32 83, float 0x7FF0000000000000)
        ",
    }

    /// An argument that chooses among an operation's kinds is a constant that names one.
    ///
    /// `WaveActiveOp` has sum 0, product 1, min 2 and max 3, and signed 0 or unsigned 1. Other wave, quad, atomic and
    /// packing operations have such lists too. `dxv` does not check them, but any other value has no meaning.
    ARGUMENT_KIND = "dxil-argument-kind" {
        level: Strict,
        section: "DXIL, Operations",
        example: "
            ; flags: 524288
            %total = call i32 @dx.op.waveActiveOp.i32(i32 119, i32 1, i8 4, i8 0)
        ",
    }
}

impl Site<'_, '_> {
    /// An argument that must be a constant integer.
    pub(super) fn constant(&self, index: usize) -> Option<u64> {
        let (value, opcode) = (self.argument(index).int(), self.opcode);
        demand!(self, value.is_some(), NOT_CONSTANT, "the {} of {opcode} must be a constant", self.parameter(index));
        value
    }

    /// Checks an argument if it is a constant.
    pub(super) fn check_range(&self, index: usize, range: Range<u32>) {
        if self.argument(index).int().is_some_and(|value| !range.contains(&(value as u32))) {
            let (what, found) = (self.parameter(index), self.argument(index).signed_int().unwrap_or_default());
            let message = format!("the {what} of {} must be below {}, not {found}", self.opcode, range.end);
            self.fail(&ARGUMENT_RANGE, None, message);
        }
    }

    /// Checks an argument if it is a constant.
    pub(super) fn check_multiple(&self, index: usize, unit: u64) {
        let (value, what) = (self.argument(index).int().unwrap_or(0), self.parameter(index));
        demand!(self, value % unit == 0, ARGUMENT_ALIGNMENT, "{what} must be a multiple of {unit}, not {value}");
    }

    pub(super) fn check_defined(&self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            demand!(self, self.is_given(index), UNDEFINED, "{} needs a defined {}", self.opcode, self.parameter(index));
        }
    }

    fn check_kind<T>(&self, index: usize, kinds: &[(T, &str)]) {
        let argument = self.argument(index);
        if argument.int().is_none_or(|value| value >= kinds.len() as u64) {
            let names: Vec<_> = (0..).zip(kinds).map(|(value, (_, name))| format!("{name} ({value})")).collect();
            let found = argument.signed_int().map_or("is no constant".into(), |value| format!("is {value}"));
            let message = format!("the {} of {} {found}", self.parameter(index), self.opcode);
            self.cx.report(error(&ARGUMENT_KIND, self.call, message).help(format!("use {}", names.join(", "))));
        }
    }

    fn check_finite(&self, reference: &'static str) {
        let is_infinite = self.argument(1).float().is_some_and(f64::is_infinite);
        demand!(self, !is_infinite, ARGUMENT_INFINITE[reference], "{} is given infinity", self.opcode);
    }
}

pub fn check(site: &Site<'_, '_>) {
    match site.opcode {
        Opcode::Asin => site.check_finite("Instr.NoIndefiniteAsin"),
        Opcode::Acos => site.check_finite("Instr.NoIndefiniteAcos"),
        Opcode::Log => site.check_finite("Instr.NoIndefiniteLog"),
        Opcode::DerivCoarseX | Opcode::DerivCoarseY | Opcode::DerivFineX | Opcode::DerivFineY => {
            site.check_finite("Instr.NoIndefiniteDsxy");
        }
        Opcode::WaveActiveOp | Opcode::WavePrefixOp => {
            site.check_kind(2, WaveOp::NAMED);
            site.check_kind(3, Signedness::NAMED);
        }
        Opcode::WaveMultiPrefixOp => {
            site.check_kind(6, WaveMultiPrefixOp::NAMED);
            site.check_kind(7, Signedness::NAMED);
        }
        Opcode::WaveActiveBit => site.check_kind(2, WaveBitOp::NAMED),
        Opcode::QuadOp => site.check_kind(2, QuadOp::NAMED),
        Opcode::QuadVote => site.check_kind(2, QuadVoteOp::NAMED),
        Opcode::AtomicBinOp => site.check_kind(2, AtomicOp::NAMED),
        Opcode::Pack4x8 => site.check_kind(1, PackMode::NAMED),
        Opcode::Unpack4x8 => site.check_kind(1, UnpackMode::NAMED),
        _ => {}
    }
}
