//! Whose fault it is that the output is not valid: the input's, which makes it a refusal, or else a bug in spvdx.

use spvdx_model::diagnostic::Level;
use spvdx_model::spirv::{HEADER_WORDS, op, shape};
use spvdx_model::{InstRef, Module};
use spvdx_translate::Failure;
use spvdx_validate::llvm::is_debug_rule;

use super::output::{self, environment};
use super::source::Source;
use super::{Target, TranslateError, TranslateOptions, asked, explain, rejection};
use crate::{Diagnostic, Report, Severity, TargetEnv};

/// The starts of the ids of the rules that cannot judge a specialisation constant, and then a type that depends on one.
const RULES_OF_SIZES: [&str; 5] =
    ["workgroup-size-zero", "array-length", "cooperative-", "tensor-", "mesh-output-limit"];
const RULES_OF_LENGTHS: [&str; 4] = ["built-in-length", "composite-constituents", "location-overlap", "vector-length"];
/// The same for those about how large a module may be.
const RULES_OF_LIMITS: [&str; 2] = ["universal-limit", "limit-"];
/// These want constants where DXIL takes any value, or has one once the specialisation constants are fixed.
const RULES_OF_CONSTANTS: [&str; 3] = ["image-operand-type", "group-constant", "cluster-size"];

/// The refusal, if the input is to blame for this output.
pub(super) fn on_input(
    input: &[u8],
    source: &Source,
    output: &(Report, Vec<u8>),
    target: Target,
    options: &TranslateOptions,
    inner: &spvdx_translate::Options,
) -> Option<TranslateError> {
    let (report, is_spirv) = (&output.0, target == Target::Spirv);
    let found = match (is_spirv, source.spirv()) {
        (true, Some(_)) => inherited_fault(input, output, options).or_else(|| specialised_fault(source, report)),
        (true, None) => lowered_again(source, inner)
            .and_then(|module| spelled_fault(source, report, &module))
            .or_else(|| opencl_fault(output, options)),
        (false, _) => None,
    };
    found.or_else(|| asked_fault(source, report, target, inner))
}

/// The refusal, if the input is SPIR-V that the specification forbids, although `spirv-val` passes it.
pub(super) fn on_lenience(input: &[u8], source: &Source, options: &TranslateOptions) -> Option<TranslateError> {
    let env = environment(source.spirv()?, options).unwrap_or_default();
    let report = rejection(input, options, |it| (it.env, it.strict, it.scalar_block_layout) = (env, true, true))?;
    let fault = report
        .diagnostics
        .into_iter()
        .find(|fault| fault.severity == Severity::Error && fault.rule.0.level == Level::Strict)?;
    let feature = format!("what the specification does not allow: {}", fault.message);
    Some(TranslateError::Unsupported { feature, location: Box::new(fault.location) })
}

/// The first fault, if it is that the output is too large.
pub(super) fn limit_fault(output: &Report) -> Option<&Diagnostic> {
    first_fault(output).filter(|fault| RULES_OF_LIMITS.iter().any(|start| fault.rule.id().starts_with(start)))
}

fn first_fault(output: &Report) -> Option<&Diagnostic> {
    first_fault_of(output, |_| true)
}

pub(super) fn first_fault_of(output: &Report, is_wanted_rule: impl Fn(&str) -> bool) -> Option<&Diagnostic> {
    output.diagnostics.iter().find(|fault| fault.severity == Severity::Error && is_wanted_rule(fault.rule.0.id))
}

/// The first fault of output whose debug information is wrong. No validator checks all of that in an input.
pub(super) fn debug_fault(error: &TranslateError) -> Option<String> {
    let TranslateError::Internal { output: Some(output), .. } = error else { return None };
    let fault = first_fault(&output.0)?;
    let is_in_debug_node = fault.location.instruction.as_deref().and_then(|text| text.split_once(" = "));
    let is_in_debug_node = is_in_debug_node.is_some_and(|it| it.1.trim_start_matches("distinct ").starts_with("!DI"));
    let is_of_debug_info = fault.rule.0.id.starts_with("debug-") || is_debug_rule(fault.rule.0) || is_in_debug_node;
    is_of_debug_info.then(|| fault.message.clone())
}

/// For SPIR-V output that is not valid: the refusal, if the fault is in a size that was a specialisation constant.
fn specialised_fault(source: &Source, output: &Report) -> Option<TranslateError> {
    let fault = first_fault(output)?;
    let (module, breaks) = (source.spirv()?, |rules: &[&str]| rules.iter().any(|it| fault.rule.id().starts_with(it)));
    let is_specialised = |inst: InstRef<'_>| inst.op() == op::SpecConstant || inst.op() == op::SpecConstantOp;
    let has_such_length =
        |inst: InstRef<'_>| matches!(inst.op(), op::TypeArray | op::TypeVectorIdEXT) && is_specialised(inst.arg(1));
    let is_of_size = breaks(&RULES_OF_SIZES) && module.insts().any(is_specialised)
        || breaks(&RULES_OF_LENGTHS) && module.insts().any(has_such_length);
    let feature = format!("specialisation constants at values that are not valid: {}", fault.message);
    is_of_size.then(|| TranslateError::Unsupported { feature, location: Box::default() })
}

/// For SPIR-V output that is not valid: the refusal, if the first fault is in what LLVM IR spells out as SPIR-V.
fn spelled_fault(source: &Source, output: &Report, lowered: &Module) -> Option<TranslateError> {
    let fault = first_fault(output)?;
    let inst = spirv_at(lowered, fault.location.offset)?;
    let feature = format!("SPIR-V that the input spells out and that is not valid: {}", fault.message);
    source.spells_out(inst).then(|| explain(Failure::Unsupported { feature, offset: inst.offset() }, source))
}

/// Nothing but SPIR-V's validator knows the rules of what LLVM IR spells out, so it is asked before DXIL relies on them.
pub(super) fn check_spelled(source: &Source, options: &TranslateOptions) -> Result<(), TranslateError> {
    if options.skip_validation || !source.spells_out_any() {
        return Ok(());
    }
    let inner =
        spvdx_translate::Options { spirv_version: None, extensions: None, ..options.for_translator(Target::Dxil) };
    let lowered = source.lift(Target::Spirv, &inner).and_then(|hub| output::lower(hub, Target::Spirv, &inner));
    let module = match lowered {
        Ok(lowered) => lowered.module,
        Err(invalid @ Failure::Invalid { .. }) => return Err(explain(invalid, source)),
        Err(_) => return Ok(()),
    };
    let bytes = spvdx_writers::spirv::to_bytes(&module).ok();
    let report = bytes.and_then(|bytes| rejection(&bytes, options, |it| it.scalar_block_layout = true));
    let Some(mut report) = report else { return Ok(()) };
    report.diagnostics.retain(|fault| !RULES_OF_CONSTANTS.contains(&fault.rule.id()));
    spelled_fault(source, &report, &module).map_or(Ok(()), Err)
}

/// For output that is not valid: the refusal, if the shader [asks](asked) for what the target forbids.
fn asked_fault(
    source: &Source,
    output: &Report,
    target: Target,
    options: &spvdx_translate::Options,
) -> Option<TranslateError> {
    let in_hlsl =
        |fault: &Diagnostic| source.hlsl_entry_point(fault.location.function.as_deref().or(options.entry.as_deref()));
    let (fault, entry) = asked::fault(output)
        .and_then(|fault| Some((fault, in_hlsl(fault)?)))
        .or_else(|| asked::fault_of_any_format(output).map(|fault| (fault, 0)))?;
    let module = (target == Target::Spirv).then(|| lowered_again(source, options)).flatten();
    let origin = module.as_ref().and_then(|module| spirv_at(module, fault.location.offset)).map(InstRef::offset);
    let feature = format!("what the target does not allow: {}", fault.message);
    Some(explain(Failure::Unsupported { feature, offset: origin.filter(|&it| it != 0).unwrap_or(entry) }, source))
}

/// The SPIR-V output, whose instructions have their places in the input.
fn lowered_again(source: &Source, options: &spvdx_translate::Options) -> Option<Module> {
    Some(output::lower(source.lift(Target::Spirv, options).ok()?, Target::Spirv, options).ok()?.module)
}

/// The instruction that is encoded at that byte.
fn spirv_at(module: &Module, offset: usize) -> Option<InstRef<'_>> {
    let mut end = HEADER_WORDS;
    module.insts().find(|inst| {
        end += 1 + usize::from(shape(inst.op()).leading_ids) + inst.operand_count();
        end * size_of::<u32>() > offset
    })
}

/// For SPIR-V output that breaks its environment's rules: the refusal, if the input does too.
fn inherited_fault(
    input: &[u8],
    (output, bytes): &(Report, Vec<u8>),
    options: &TranslateOptions,
) -> Option<TranslateError> {
    let env = environment(&spvdx_readers::spirv::read(bytes).ok()?, options)?;
    let report =
        rejection(input, options, |validation| (validation.env, validation.scalar_block_layout) = (env, true))?;
    let is_shared = |fault: &Diagnostic| output.diagnostics.iter().any(|own| own.rule == fault.rule);
    let errors = report.diagnostics.into_iter().filter(|fault| fault.severity == Severity::Error);
    let fault = errors.min_by_key(|fault| !is_shared(fault))?;
    Some(TranslateError::Unsupported { feature: beyond_environment(&fault), location: Box::new(fault.location) })
}

/// For a kernel that is valid SPIR-V: the refusal, since only what it uses can be beyond that version of OpenCL.
fn opencl_fault((output, bytes): &(Report, Vec<u8>), options: &TranslateOptions) -> Option<TranslateError> {
    let fault = first_fault(output).filter(|_| options.env.is_some_and(TargetEnv::is_opencl))?;
    let is_valid = rejection(bytes, options, |_| {}).is_none();
    is_valid.then(|| TranslateError::Unsupported { feature: beyond_environment(fault), location: Box::default() })
}

fn beyond_environment(fault: &Diagnostic) -> String {
    format!("what the target environment does not allow: {}; --target-env chooses another", fault.message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rule, Shader};

    #[test]
    fn each_name_is_still_a_rule() {
        for start in [&RULES_OF_SIZES[..], &RULES_OF_LENGTHS, &RULES_OF_LIMITS, &asked::RULES].concat() {
            assert!(Rule::all().any(|rule| rule.id().starts_with(start)), "{start}");
        }
        for id in asked::OF_ANY_FORMAT.into_iter().chain(RULES_OF_CONSTANTS) {
            assert!(Rule::all().any(|rule| rule.id() == id), "{id}");
        }
    }

    #[test]
    fn a_faulty_kernel_is_not_blamed_on_vulkan() {
        let text = "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL";
        let kernel = Shader::from_text(text).unwrap().to_bytes().unwrap();
        let output = (Report::new(None, Vec::new()), kernel.clone());
        assert!(inherited_fault(&kernel, &output, &TranslateOptions::default()).is_none());
    }
}
