//! `GLSL.std.450` and `OpenCL.std`.

use super::signature::{Frame, Signature, Slot, Want};
use super::{ExtInst, glsl, opencl};
use crate::spirv::prelude::*;

rules! {
    /// The result and the operands of a `GLSL.std.450` or `OpenCL.std` instruction have the types that it defines.
    ///
    /// Most work on each component, and their operands have the result's type. GLSL and OpenCL C let a scalar stand
    /// beside a vector, as in `min(v, 0.0)`; the compiler has to make a vector of it with `OpCompositeConstruct`.
    EXT_INST_TYPE = "ext-inst-type" {
        section: "GLSL.std.450; OpenCL.std",
        example: "%least = OpExtInst %v4float %glsl FMin %null_v4float %float_0",
    }

    /// `GLSL.std.450` and `OpenCL.std` do not work on bfloat16 and 8-bit floats.
    ///
    /// Convert to an IEEE type first. `SPV_INTEL_bfloat16_arithmetic` lifts this for bfloat16.
    EXT_INST_ENCODING = "ext-inst-encoding" {
        section: "SPV_KHR_bfloat16; SPV_EXT_float8",
        example: "
            OpCapability BFloat16TypeKHR
            OpExtension \"SPV_KHR_bfloat16\"
            %bfloat = OpTypeFloat 16 BFloat16KHR
            %size = OpExtInst %bfloat %glsl FAbs %null_bfloat
        ",
    }

    /// The `InterpolateAt…` instructions are for fragment shaders with the `InterpolationFunction` capability.
    ///
    /// They interpolate an input afresh, which only the rasteriser's stage can do.
    INTERPOLATE_STAGE = "interpolate-stage" {
        section: "GLSL.std.450",
        example: "
            ; stage: Vertex
            OpCapability InterpolationFunction
            %shade = OpVariable %_ptr_Input_float Input
            %value = OpExtInst %float %glsl InterpolateAtCentroid %shade
        ",
    }

    /// `GLSL.std.450`'s `IMix` is reserved.
    ///
    /// It has a number and no meaning. Use `OpSelect`.
    EXT_INST_RESERVED = "ext-inst-reserved" {
        section: "GLSL.std.450",
        example: "%mixed = OpExtInst %int %glsl IMix %int_0 %int_1 %int_1",
    }

    /// Kernels do not use `GLSL.std.450`.
    ///
    /// OpenCL consumers know only `OpenCL.std`. The usual cause is a shader intrinsic, such as
    /// `llvm.spv.unpackhalf2x16`, in code that is compiled as a kernel.
    GLSL_IN_KERNEL = "glsl-in-kernel" {
        level: Strict,
        section: "OpenCL SPIR-V Environment, Extended Instruction Sets",
        example: "
            ; stage: Kernel
            %halves = OpExtInst %v2float %glsl UnpackHalf2x16 %uint_0
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

pub fn check<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    let signature = if ext.set == ExtSet::Glsl {
        require!(ext.number() != ext::Glsl::IMix, EXT_INST_RESERVED, ext.inst, "IMix is reserved");
        cx.check(check_not_in_kernel(cx, ext));
        cx.check(check_interpolation(cx, ext));
        glsl::signature(ext.number())
    } else {
        opencl::signature(cx, ext.number())
    };
    if cx.has_any(&[Capability::BFloat16TypeKHR, Capability::Float8EXT]) {
        check_encodings(cx, ext)?;
    }
    check_types(cx, ext, signature)
}

fn slots(ext: ExtInst<'_>) -> impl Iterator<Item = Slot> {
    std::iter::once(Slot::Result).chain((0..ext.count()).map(Slot::Operand))
}

#[cold]
fn describe(ext: ExtInst<'_>, slot: Slot) -> String {
    match slot {
        Slot::Result => format!("the result of {}", ext.name()),
        Slot::Operand(index) => format!("the operand {} of {}", ext.operand_name(index), ext.name()),
    }
}

fn is_interpolation(ext: ExtInst<'_>) -> bool {
    ext.set == ExtSet::Glsl
        && (ext::Glsl::InterpolateAtCentroid..=ext::Glsl::InterpolateAtOffset).contains(&ext.number())
}

fn check_types<'m>(cx: &Context<'m>, ext: ExtInst<'m>, signature: &Signature) -> Check {
    let key = ext.type_in(signature.key);
    let mut frame = Frame { cx, key, previous: key };
    for slot in std::iter::once(signature.key).chain(slots(ext).filter(|&slot| slot != signature.key)) {
        let (want, mut ty) = (signature.want(slot), ext.type_in(slot));
        if let (Want::Length, Slot::Operand(index)) = (want, slot) {
            let (given, count) = (u64::from(ext.word(index)), key.count().unwrap_or(0));
            require!(
                given == count,
                EXT_INST_TYPE,
                ext.inst,
                "{} must be {count}, as in {}, not {given}",
                describe(ext, slot),
                cx.name(key)
            );
        }
        // Legalisation puts the pointer in the place of what is loaded from it.
        if cx.options.before_hlsl_legalization
            && slot == Slot::Operand(0)
            && is_interpolation(ext)
            && ext.arg(0).op() == op::Load
        {
            ty = ext.arg(0).arg_ty(0);
        }
        if !frame.accepts(want, ty) {
            return Err(mismatch(&frame, ext, slot, want, ty));
        }
        frame.previous = ty;
    }
    Ok(())
}

#[cold]
fn mismatch<'m>(frame: &Frame<'_, 'm>, ext: ExtInst<'m>, slot: Slot, want: Want, ty: Type<'m>) -> Finding {
    let found = match slot {
        Slot::Operand(index) if !ty.exists() => format!("an {}", ext.arg(index).op()),
        _ => format!("a {}", frame.cx.name(ty)),
    };
    let finding = error(
        &EXT_INST_TYPE,
        ext.inst,
        format!("{} must be {}, not {found}", describe(ext, slot), frame.describe(want)),
    );
    let is_unsplatted = matches!(want, Want::Same) && frame.key.is_vector() && ty == frame.key.component();
    if is_unsplatted { finding.help("make a vector of the scalar with OpCompositeConstruct") } else { finding }
}

fn check_encodings<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    let is_id = |slot: &Slot| !matches!(*slot, Slot::Operand(index) if ext.info.operands.get(index).is_some_and(|spec| !spec.kind.is_id()));
    for slot in slots(ext).filter(is_id) {
        let Some(encoding) = ext.type_in(slot).scalar().encoding() else { continue };
        let is_supported = match encoding {
            FPEncoding::BFloat16KHR => cx.has(Capability::BFloat16ArithmeticINTEL),
            other => !matches!(other, FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT),
        };
        require!(
            is_supported,
            EXT_INST_ENCODING,
            ext.inst,
            "{} cannot have the encoding {encoding}",
            describe(ext, slot)
        );
    }
    Ok(())
}

fn check_interpolation<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    if !is_interpolation(ext) {
        return Ok(());
    }
    let (inst, name) = (ext.inst, ext.name());
    require!(
        cx.has(Capability::InterpolationFunction),
        INTERPOLATE_STAGE,
        inst,
        "{name} needs the InterpolationFunction capability"
    );
    cx.for_entry_points(inst, |entry| {
        require!(
            entry.model == ExecutionModel::Fragment,
            INTERPOLATE_STAGE,
            inst,
            "{name} is not available in a {} shader",
            entry.model
        );
        Ok(())
    })
}

fn check_not_in_kernel<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    let is_reached = || cx.entry_points_reaching(ext.inst).any(|entry| entry.model == ExecutionModel::Kernel);
    let is_in_kernel = cx.has(Capability::Kernel) && (!cx.has(Capability::Shader) || is_reached());
    require!(!is_in_kernel, GLSL_IN_KERNEL, ext.inst, "{} is from GLSL.std.450, which kernels do not have", ext.name());
    Ok(())
}
