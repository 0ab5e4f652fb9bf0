//! One format to another: validates the input, lifts it, lowers it, and validates the output.

mod asked;
mod blame;
mod idle;
mod options;
mod output;
mod source;

use spvdx_model::Module;
use spvdx_translate::hub::Hub;
use spvdx_translate::{Binding, Descriptor, Failure, Heap, HullShader};

use crate::{Error, Format, Location, Options, Report, Validator};
pub use options::{Target, TranslateOptions};
use source::Source;

/// A translated shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The output file.
    pub bytes: Vec<u8>,
    /// The place of each resource in both APIs, where the translation went from one to the other.
    pub bindings: Vec<Binding>,
    /// Where each descriptor heap went that the shader uses.
    pub heaps: Vec<(Heap, Descriptor)>,
    /// What the user must know to use it, such as a device feature that it needs.
    pub warnings: Vec<String>,
}

/// Why there is no translation.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TranslateError {
    /// The input cannot be decoded, or is LLVM IR that makes no sense.
    #[error(transparent)]
    Malformed(#[from] Error),
    /// The report says what is wrong with the input.
    #[error("the input is not valid")]
    Invalid(Report),
    /// The input is valid, but the target, or spvdx, cannot express something in it.
    #[error("unsupported: {feature}")]
    #[non_exhaustive]
    Unsupported {
        /// What cannot be expressed.
        feature: String,
        /// Where the input uses it.
        location: Box<Location>,
    },
    /// The options do not fit the input.
    #[error("{0}")]
    Usage(String),
    /// A bug in spvdx.
    #[error("internal error: {message}")]
    #[non_exhaustive]
    Internal {
        /// What went wrong.
        message: String,
        /// Where the output failed validation: the verdict on it, and the output itself.
        output: Option<Box<(Report, Vec<u8>)>>,
    },
}

/// Translates a shader of any format to `target`. The same format is emitted afresh.
pub fn translate(bytes: &[u8], target: Target, options: &TranslateOptions) -> Result<Translation, TranslateError> {
    let source = Source::read(bytes, options)?;
    translate_source(bytes, &source, target, options).map_err(|error| match error {
        TranslateError::Internal { .. } => blame::on_lenience(bytes, &source, options).unwrap_or(error),
        other => other,
    })
}

fn translate_source(
    bytes: &[u8],
    source: &Source,
    target: Target,
    options: &TranslateOptions,
) -> Result<Translation, TranslateError> {
    if target == Target::Dxil {
        blame::check_spelled(source, options)?;
    }
    let mut inner = options.for_translator(target);
    let hull = options.hull_shader.as_deref().filter(|_| target == Target::Dxil);
    inner.hull_shader = hull.map(|bytes| read_hull_shader(bytes, options)).transpose()?;
    let mesh =
        options.mesh_shader.as_deref().filter(|_| target != Target::Dxil).map(|it| lift_mesh_shader(it, options));
    let mesh = mesh.transpose()?;
    let attempt = |prepare: fn(Hub) -> Hub| {
        let mut hub = prepare(source.lift(target, &inner).map_err(|failure| explain(failure, source))?);
        if let Some(mesh) = &mesh {
            hub = spvdx_translate::lower::spirv::follow_mesh_shader(hub, mesh).map_err(|it| explain(it, source))?;
        }
        // They describe a whole library.
        let subobjects =
            if options.entry.is_none() { hub.description.program_notes.subobjects.clone() } else { Vec::new() };
        let idle = idle::options(source, &hub.description, target, options);
        let mut lowered = output::lower(hub, target, &inner).map_err(|failure| explain(failure, source))?;
        lowered.warnings.splice(..0, source.warnings.iter().cloned().chain(idle));
        if target == Target::Dxil {
            lowered.warnings.extend(idle::counters(&options.bindings, &lowered.bindings));
        }
        Ok::<_, TranslateError>(output::encode(lowered, subobjects, target, options))
    };
    let mut encoded = attempt(|hub| hub)?;
    if let Some(fault) = encoded.as_ref().err().and_then(blame::debug_fault) {
        encoded = attempt(spvdx_translate::strip_debug_info)?;
        if let Ok(translation) = &mut encoded {
            translation.warnings.push(format!("the debug information is not valid: {fault}"));
        }
    }
    encoded.map_err(|error| match error {
        TranslateError::Unsupported { feature, location } => {
            explain(Failure::Unsupported { feature, offset: location.offset }, source)
        }
        TranslateError::Internal { output: Some(ref own), .. } => {
            blame::on_input(bytes, source, own, target, options, &inner).unwrap_or(error)
        }
        other => other,
    })
}

/// Its faults are not the input's, and have no place there.
fn lift_mesh_shader(bytes: &[u8], options: &TranslateOptions) -> Result<Hub, TranslateError> {
    let whole = spvdx_translate::Options { entry: None, ..options.for_translator(Target::Spirv) };
    let lift = |source: Source| source.lift(Target::Spirv, &whole).map_err(|failure| explain(failure, &source));
    Source::read(bytes, options)
        .and_then(lift)
        .map_err(|error| TranslateError::Usage(format!("--mesh-shader: {error}")))
}

fn read_hull_shader(bytes: &[u8], options: &TranslateOptions) -> Result<HullShader, TranslateError> {
    let wrong = |cause: &dyn std::fmt::Display| TranslateError::Usage(format!("--hull-shader: {cause}"));
    let source = Source::read(bytes, options).map_err(|error| wrong(&error))?;
    source.hull_shader().ok_or_else(|| wrong(&"it needs DXIL with one hull shader"))
}

fn explain(failure: Failure, source: &Source) -> TranslateError {
    match failure {
        Failure::Unsupported { feature, offset } => {
            TranslateError::Unsupported { feature, location: Box::new(source.location(offset)) }
        }
        Failure::Invalid { message, offset } => source.error(offset, message).into(),
        Failure::Usage(message) => TranslateError::Usage(message),
        Failure::Internal(message) => TranslateError::Internal { message, output: None },
    }
}

/// The user's severities; none if validation is off.
fn validation(options: &TranslateOptions) -> Option<Options> {
    let mut validation = Options::default();
    validation.severities.clone_from(&options.severities);
    (!options.skip_validation).then_some(validation)
}

/// The verdict under what `adjust` sets; none if it is valid, or validation is off.
fn rejection(bytes: &[u8], options: &TranslateOptions, adjust: impl FnOnce(&mut Options)) -> Option<Report> {
    let mut validation = validation(options)?;
    adjust(&mut validation);
    Some(Validator::new(validation).validate(bytes)).filter(|report| !report.valid)
}

/// The verdict on a module of current LLVM IR. It is empty if validation is off.
fn llvm_verdict(module: &Module, text: Option<&str>, options: &TranslateOptions, is_strict: bool) -> Report {
    let found = validation(options).map(|mut validation| {
        validation.strict = is_strict;
        crate::validate::llvm::validate(module, text, &validation)
    });
    Report::new(Some(Format::Llvm), found.unwrap_or_default())
}
