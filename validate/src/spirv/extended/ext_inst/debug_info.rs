//! `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`.

use spvdx_model::spirv::ext::ShaderDebugInfo as debug;

use super::debug_operands::{Want, operands};
use super::{ExtInst, is_uint_constant};
use crate::spirv::prelude::*;

rules! {
    /// Each operand of a debug instruction is the kind of thing that its set defines.
    ///
    /// Names are `OpString`s; types, sources and scopes are other debug instructions, not SPIR-V's own types. In
    /// `NonSemantic.Shader.DebugInfo` every number is the id of an unsigned 32-bit `OpConstant`.
    DEBUG_INFO_OPERAND = "debug-info-operand" {
        section: "NonSemantic.Shader.DebugInfo; OpenCL.DebugInfo.100",
        example: "
            %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
            %file = OpString \"blur.hlsl\"
            %line = OpExtInst %void %debug DebugLine %file %uint_1 %uint_1 %uint_0 %uint_0
        ",
    }

    /// A `DebugFunctionDefinition` is in the first block of the function that it names.
    ///
    /// When a function is inlined, its `DebugFunctionDefinition` must not be copied with the rest of its body.
    DEBUG_FUNCTION_DEFINITION = "debug-function-definition" {
        section: "NonSemantic.Shader.DebugInfo",
        example: "
            OpCapability Shader
            OpCapability Linkage
            %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
            OpMemoryModel Logical GLSL450
            %name = OpString \"blur\"
            %source = OpExtInst %void %debug DebugSource %name
            %unit = OpExtInst %void %debug DebugCompilationUnit %uint_1 %uint_4 %source %uint_5
            %type = OpExtInst %void %debug DebugTypeFunction %uint_0 %void
            %about = OpExtInst %void %debug DebugFunction %name %type %source %uint_1 %uint_1 %unit %name %uint_0 %uint_1
            %blur = OpFunction %void None %fn_void
            %first = OpLabel
            OpBranch %second
            %second = OpLabel
            %definition = OpExtInst %void %debug DebugFunctionDefinition %about %blur
            OpReturn
            OpFunctionEnd
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

pub const SETS: &[ExtSet] = &[ExtSet::OpenClDebugInfo, ExtSet::ShaderDebugInfo];

/// The newest version of the shader set that the tables describe.
const LATEST_VERSION: u32 = 101;

// Values of `DebugBaseTypeAttributeEncoding` and `DebugCompositeType`.
const SIGNED: u32 = 4;
const UNSIGNED: u32 = 6;
const CLASS: u32 = 0;
const STRUCTURE: u32 = 1;

impl ExtInst<'_> {
    /// A number that is a literal in one set and a constant in the other.
    pub(super) fn debug_number(self, index: usize) -> Option<u32> {
        match self.set {
            ExtSet::ShaderDebugInfo => is_uint_constant(self.arg(index)).then(|| self.arg(index).word(0)),
            _ => Some(self.word(index)),
        }
    }
}

/// The instruction, if it is of either set and has one of these numbers.
fn as_debug<'m>(inst: InstRef<'m>, numbers: &[u32]) -> Option<ExtInst<'m>> {
    numbers.contains(&inst.word(1)).then(|| ExtInst::new(inst))?.filter(|ext| SETS.contains(&ext.set))
}

pub fn check<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    if matches!(ext.number(), debug::DebugTypeVectorIdEXT | debug::DebugTypeCooperativeMatrixKHR) {
        ext.require_version(LATEST_VERSION)?;
    }
    let (first, repeated) = operands(ext.number(), ext.set == ExtSet::ShaderDebugInfo);
    let wants = first.iter().chain(repeated.iter().cycle());
    let mut all_fit = true;
    for (index, &want) in wants.take(checked_operands(ext)).enumerate() {
        if !accepts(ext, index, want) {
            all_fit = false;
            cx.report(mismatch(cx, ext, index, want));
        }
    }
    if all_fit && ext.number() == debug::DebugFunctionDefinition { check_definition(cx, ext) } else { Ok(()) }
}

/// A later version of a non-semantic set may add operands. After those of a known one, nothing has a known meaning.
fn checked_operands(ext: ExtInst<'_>) -> usize {
    let (known, last) = (ext.info.operands.len(), ext.info.operands.last().map(|spec| spec.quantity));
    match last {
        _ if ext.count() <= known => ext.count(),
        Some(Quantity::Many) => ext.count(),
        Some(Quantity::Optional) if ext.version() <= LATEST_VERSION => known - 1,
        _ => known,
    }
}

fn accepts(ext: ExtInst<'_>, index: usize, want: Want) -> bool {
    const PARAMETERS: &[u32] = &[debug::DebugTypeTemplateParameter, debug::DebugTypeTemplateTemplateParameter];
    let operand = ext.arg(index);
    match want {
        Want::Anything => true,
        Want::Number => ext.debug_number(index).is_some(),
        Want::ComponentCount => matches!(ext.debug_number(index), Some(1..=4)),
        Want::SpecNumber => {
            is_uint_constant(operand)
                || (operand.is_spec_constant() && operand.ty().is_int_of(32) && operand.ty().is_unsigned())
        }
        Want::Core(ops) => ops.contains(&operand.op()),
        Want::CoreOrNone(ops) => ops.contains(&operand.op()) || as_debug(operand, &[debug::DebugInfoNone]).is_some(),
        Want::Debug(numbers) => as_debug(operand, numbers).is_some(),
        Want::Type => is_type(ext, operand),
        Want::TypeOrParameter => is_type(ext, operand) || as_debug(operand, PARAMETERS).is_some(),
        Want::ReturnType => operand.op() == op::TypeVoid || accepts(ext, index, Want::TypeOrParameter),
        Want::Class => as_debug(operand, &[debug::DebugTypeComposite])
            .is_some_and(|composite| matches!(composite.debug_number(1), Some(CLASS | STRUCTURE))),
        Want::PositiveConstant => operand.op() == op::Constant && operand.ty().is_int() && operand.word(0) != 0,
        Want::ArrayLength => is_array_length(ext, operand),
        Want::Index => operand.ty().is_int(),
        Want::StaticIndex => {
            let is_integer = |ty: ExtInst| matches!(ty.debug_number(2), Some(SIGNED | UNSIGNED));
            (operand.op() == op::Constant && operand.ty().is_int())
                || basic_type_of_variable(operand).is_some_and(is_integer)
        }
    }
}

fn is_type(user: ExtInst<'_>, operand: InstRef<'_>) -> bool {
    let Some(ty) = ExtInst::new(operand).filter(|ty| SETS.contains(&ty.set)) else { return false };
    match ty.number() {
        debug::DebugInfoNone | debug::DebugTypeBasic..=debug::DebugTypeTemplate => true,
        debug::DebugTypeMatrix => user.set == ty.set,
        debug::DebugTypeVectorIdEXT | debug::DebugTypeCooperativeMatrixKHR => user.version() >= LATEST_VERSION,
        _ => false,
    }
}

fn basic_type_of_variable(inst: InstRef<'_>) -> Option<ExtInst<'_>> {
    let variable = as_debug(inst, &[debug::DebugLocalVariable, debug::DebugGlobalVariable])?;
    as_debug(variable.arg(1), &[debug::DebugTypeBasic])
}

fn is_array_length(user: ExtInst<'_>, operand: InstRef<'_>) -> bool {
    let is_shader_set = user.set == ExtSet::ShaderDebugInfo;
    if operand.ty().is_int_of(32) || operand.ty().is_int_of(64) {
        // In the shader set, 0 is the length of a runtime array.
        let is_constant = operand.op() == op::Constant && (is_shader_set || operand.word(0) != 0);
        return is_constant || (is_shader_set && operand.is_spec_constant());
    }
    basic_type_of_variable(operand)
        .is_some_and(|ty| ty.debug_number(2) == Some(UNSIGNED) && matches!(ty.arg(1).constant_bits(), Some(32 | 64)))
}

#[cold]
fn mismatch(cx: &Context<'_>, ext: ExtInst<'_>, index: usize, want: Want) -> Finding {
    let name_of = |number: &u32| ExtSet::ShaderDebugInfo.instruction(*number).map_or("", |info| info.name);
    let wanted = match want {
        Want::Core(ops) => format!("an {}", one_of(ops)),
        Want::CoreOrNone(ops) => format!("DebugInfoNone or an {}", one_of(ops)),
        Want::Debug(numbers) => format!("a {}", one_of(&numbers.iter().map(name_of).collect::<Vec<_>>())),
        Want::Anything | Want::Number => "an unsigned 32-bit OpConstant".into(),
        Want::ComponentCount => "a number from 1 to 4".into(),
        Want::SpecNumber => "an unsigned 32-bit constant".into(),
        Want::Type => "a debug type".into(),
        Want::TypeOrParameter => "a debug type or a template parameter".into(),
        Want::ReturnType => "OpTypeVoid, a debug type or a template parameter".into(),
        Want::Class => "a DebugTypeComposite that is a class or a structure".into(),
        Want::PositiveConstant => "an integer OpConstant above 0".into(),
        Want::ArrayLength => "a 32 or 64-bit length: an integer constant, or an unsigned debug variable".into(),
        Want::Index => "an integer".into(),
        Want::StaticIndex => "an integer OpConstant or debug variable".into(),
    };
    let operand = ext.arg(index);
    let is_literal = ext.set != ExtSet::ShaderDebugInfo && matches!(want, Want::ComponentCount);
    let found = match ExtInst::new(operand) {
        _ if is_literal => ext.word(index).to_string(),
        Some(other) => format!("the {} {}", other.name(), cx.name(operand)),
        None => format!("the {} {}", operand.op(), cx.name(operand)),
    };
    let message = format!("the {} of {} must be {wanted}, not {found}", ext.operand_name(index), ext.name());
    error(&DEBUG_INFO_OPERAND, ext.inst, message)
}

fn check_definition<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    let Some(block) = cx.functions.block_of(ext.inst) else { return Ok(()) };
    let (owner, named) = (cx.functions.all()[block.function as usize].id, ext.arg(1).result());
    require!(
        owner == named,
        DEBUG_FUNCTION_DEFINITION,
        ext.inst,
        "this defines {}, and is in {}",
        cx.name(named),
        cx.name(owner)
    );
    require!(
        block.index == 0,
        DEBUG_FUNCTION_DEFINITION,
        ext.inst,
        "this must be in the first block of {}",
        cx.name(owner)
    );
    Ok(())
}
