//! What each operand of `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo` is. The two share their numbers.
#![allow(non_upper_case_globals, reason = "the instructions are named as the grammar names them")]

use spvdx_model::Op;
use spvdx_model::spirv::ext::ShaderDebugInfo::*;
use spvdx_model::spirv::op;

use Want::*;

#[derive(Clone, Copy)]
pub enum Want {
    Anything,
    /// A literal in the OpenCL set, and an unsigned 32-bit `OpConstant` in the shader set.
    Number,
    /// The same, from 1 to 4.
    ComponentCount,
    /// An unsigned 32-bit constant that may be specialised.
    SpecNumber,
    Core(&'static [Op]),
    /// One of these, or `DebugInfoNone`.
    CoreOrNone(&'static [Op]),
    Debug(&'static [u32]),
    Type,
    TypeOrParameter,
    ReturnType,
    /// A composite that is no union.
    Class,
    PositiveConstant,
    ArrayLength,
    /// An integer value.
    Index,
    /// An integer constant or debug variable.
    StaticIndex,
}

const STRING: Want = Core(&[op::String]);
const CONSTANT: Want = Core(&[op::Constant]);
const CONSTANT_OR_NONE: Want = CoreOrNone(&[op::Constant]);
const SOURCE: Want = Debug(&[DebugSource]);
const BASIC: Want = Debug(&[DebugTypeBasic]);
const SIGNATURE: Want = Debug(&[DebugTypeFunction]);
const DECLARATION: Want = Debug(&[DebugFunctionDeclaration]);
const LOCAL: Want = Debug(&[DebugLocalVariable]);
const EXPRESSION: Want = Debug(&[DebugExpression]);
const INLINED_AT: Want = Debug(&[DebugInlinedAt]);
const SCOPE: Want = Debug(&[DebugCompilationUnit, DebugFunction, DebugLexicalBlock, DebugTypeComposite]);
const MEMBER: Want = Debug(&[DebugTypeMember, DebugFunction, DebugTypeInheritance]);
const GLOBAL: Want = CoreOrNone(&[
    op::Variable,
    op::Constant,
    op::ConstantTrue,
    op::ConstantFalse,
    op::ConstantComposite,
    op::ConstantSampler,
    op::ConstantNull,
    op::SpecConstant,
    op::SpecConstantTrue,
    op::SpecConstantFalse,
    op::SpecConstantComposite,
    op::SpecConstantOp,
]);

/// An instruction's first operands, and those that repeat after them.
#[rustfmt::skip]
pub fn operands(number: u32, is_shader_set: bool) -> (&'static [Want], &'static [Want]) {
    match number {
        DebugCompilationUnit => (&[Number, Number, SOURCE, Number], &[]),
        DebugSource => (&[STRING, STRING], &[]),
        DebugSourceContinued | DebugStoragePath => (&[STRING], &[]),
        DebugBuildIdentifier => (&[STRING, Number], &[]),
        DebugEntryPoint => (&[Debug(&[DebugFunction]), Debug(&[DebugCompilationUnit]), STRING, STRING], &[]),

        DebugTypeBasic => (&[STRING, CONSTANT, Number, Number, Number], &[]),
        DebugTypePointer | DebugTypeQualifier => (&[Type, Number, Number], &[]),
        DebugTypeArray => (&[Type], &[ArrayLength]),
        DebugTypeVector => (&[BASIC, ComponentCount], &[]),
        DebugTypeVectorIdEXT | DebugTypeCooperativeMatrixKHR => (&[BASIC, SpecNumber, SpecNumber, SpecNumber, SpecNumber], &[]),
        DebugTypeMatrix => (&[Debug(&[DebugTypeVector]), ComponentCount], &[]),
        DebugTypedef => (&[STRING, BASIC, SOURCE, Number, Number, SCOPE], &[]),
        DebugTypeFunction => (&[Number, ReturnType], &[TypeOrParameter]),
        DebugTypeEnum => (&[STRING, Type, SOURCE, Number, Number, SCOPE, PositiveConstant, Number], &[CONSTANT, STRING]),
        DebugTypeComposite => (&[STRING, Anything, SOURCE, Number, Number, SCOPE, STRING, CONSTANT_OR_NONE, Number], &[MEMBER]),
        DebugTypeMember if is_shader_set => {
            (&[STRING, TypeOrParameter, SOURCE, Number, Number, CONSTANT, CONSTANT, Number, CONSTANT], &[])
        }
        DebugTypeMember => {
            (&[STRING, TypeOrParameter, SOURCE, Number, Number, Debug(&[DebugTypeComposite]), CONSTANT, CONSTANT, Number, CONSTANT], &[])
        }
        DebugTypeInheritance if is_shader_set => (&[Class, CONSTANT, CONSTANT, Number], &[]),
        DebugTypeInheritance => (&[Class, Class, CONSTANT, CONSTANT, Number], &[]),
        DebugTypeTemplate => (
            &[Debug(&[DebugTypeComposite, DebugFunction])],
            &[Debug(&[DebugTypeTemplateParameter, DebugTypeTemplateTemplateParameter])],
        ),
        DebugTypeTemplateParameter => (&[STRING, Type, CONSTANT_OR_NONE, SOURCE, Number, Number], &[]),

        DebugFunctionDeclaration => (&[STRING, SIGNATURE, SOURCE, Number, Number, SCOPE, STRING, Number], &[]),
        DebugFunction if is_shader_set => {
            (&[STRING, SIGNATURE, SOURCE, Number, Number, SCOPE, STRING, Number, Number, DECLARATION], &[])
        }
        DebugFunction => {
            (&[STRING, SIGNATURE, SOURCE, Number, Number, SCOPE, STRING, Number, Number, CoreOrNone(&[op::Function]), DECLARATION], &[])
        }
        DebugFunctionDefinition => (&[Debug(&[DebugFunction]), Core(&[op::Function])], &[]),
        DebugLexicalBlock => (&[SOURCE, Number, Number, SCOPE, STRING], &[]),
        DebugScope => (&[SCOPE, INLINED_AT], &[]),
        DebugInlinedAt => (&[Number, SCOPE, INLINED_AT], &[]),
        DebugLine => (&[SOURCE, Number, Number, Number, Number], &[]),

        DebugGlobalVariable => {
            (&[STRING, Type, SOURCE, Number, Number, SCOPE, STRING, GLOBAL, Anything, Debug(&[DebugTypeMember])], &[])
        }
        DebugLocalVariable => (&[STRING, TypeOrParameter, SOURCE, Number, Number, SCOPE, Number, Number], &[]),
        DebugDeclare => (&[LOCAL, Core(&[op::Variable, op::FunctionParameter]), EXPRESSION], &[Index]),
        DebugValue => (&[LOCAL, Anything, EXPRESSION], &[StaticIndex]),
        DebugExpression => (&[], &[Debug(&[DebugOperation])]),
        DebugOperation => (&[], &[Number]),
        _ => (&[], &[]),
    }
}

/// Where an instruction has a `DebugSource`, with a line and a column after it.
pub fn position_operand(number: u32) -> Option<usize> {
    match number {
        DebugLexicalBlock => Some(0),
        DebugTypedef | DebugTypeEnum | DebugTypeComposite | DebugTypeMember => Some(2),
        DebugFunction | DebugFunctionDeclaration | DebugLocalVariable | DebugGlobalVariable => Some(2),
        DebugTypeTemplateParameter => Some(3),
        _ => None,
    }
}
