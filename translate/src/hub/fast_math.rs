//! LLVM's fast-math flags against SPIR-V's `FPFastMathMode`.

use spvdx_model::Id;
use spvdx_model::llvm::flag;
use spvdx_model::spirv::{Decoration, FPFastMathMode as Mode};

use super::Emitter;

const BITS: [(u32, Mode); 6] = [
    (flag::NO_NANS, Mode::NotNaN),
    (flag::NO_INFINITIES, Mode::NotInf),
    (flag::NO_SIGNED_ZEROS, Mode::NSZ),
    (flag::ALLOW_RECIPROCAL, Mode::AllowRecip),
    (flag::ALLOW_CONTRACT, Mode::AllowContract),
    (flag::REASSOCIATE, Mode::AllowReassoc),
];

pub fn mode_of(flags: u32) -> Mode {
    let fast = if flags & flag::UNSAFE_ALGEBRA != 0 { Mode::Fast.0 } else { 0 };
    Mode(BITS.iter().filter(|row| fast != 0 || flags & row.0 != 0).fold(fast, |mode, row| mode | row.1.0))
}

/// The flags that a `Native`'s decorations stand for.
pub fn flags_of(decorations: &[(Decoration, Vec<u32>)]) -> u32 {
    let literals = decorations.iter().find(|(decoration, _)| *decoration == Decoration::FPFastMathMode);
    flags_for(Mode(literals.and_then(|(_, literals)| literals.first().copied()).unwrap_or(0)))
}

pub fn flags_for(mode: Mode) -> u32 {
    if mode.has(Mode::Fast) || mode.has(Mode::AllowTransform) && BITS.iter().all(|row| mode.has(row.1)) {
        return flag::FAST_MATH;
    }
    BITS.iter().filter(|row| mode.has(row.1)).fold(0, |flags, row| flags | row.0)
}

/// Gives a `Native` the flags of the call that it stands for.
pub fn decorate(out: &mut Emitter, native: Id, flags: u32) {
    if let Mode(mode @ 1..) = mode_of(flags) {
        out.description.decorations.entry(native).or_default().push((Decoration::FPFastMathMode, vec![mode]));
    }
}
