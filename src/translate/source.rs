//! The input of a translation: reads it, checks it, lifts it, and finds places in it.

use spvdx_model::dxil::derive::subobjects_of;
use spvdx_model::dxil::parts::Content;
use spvdx_model::dxil::{Container, PartName, Program, ShaderKind, Subobject, metadata_name};
use spvdx_model::llvm::{Metadata, Value, Version, debug_calls_to_records, named_metadata, symbols, triple};
use spvdx_model::strip::llvm::remove_debug_info;
use spvdx_model::{InstRef, Malformed, Module};
use spvdx_translate::hub::Hub;
use spvdx_translate::{Failure, HullShader, Options, lift};

use super::{Target, TranslateError, TranslateOptions, llvm_verdict, rejection, validation};
use crate::format::{Encoding, parse_llvm};
use crate::info::reflection_in;
use crate::shader::Body;
use crate::validate::TextLines;
use crate::validate::dxil::{programs_in, validate_container};
use crate::{Error, Format, Location, Report, Shader};

pub(super) struct Source {
    module: Module,
    /// A DXIL container's module with names and layouts.
    reflection: Option<Module>,
    /// A DXIL container's `RTS0` part.
    root_signature: Option<Vec<u8>>,
    /// Those of its `RDAT` part.
    subobjects: Vec<Subobject>,
    /// The same program with debug information.
    described: Option<Module>,
    /// The input, where that is LLVM IR as text.
    text: Option<String>,
    /// What the user should know about the input.
    pub warnings: Vec<String>,
}

impl Source {
    pub fn read(bytes: &[u8], options: &TranslateOptions) -> Result<Self, TranslateError> {
        if let Encoding::LlvmText(text) = Encoding::of(bytes)? {
            let module = parse_llvm(&text).map_err(|error| unreadable(error, Some(&text)))?;
            return Self::of_llvm(module, Some(text.into_owned()), options);
        }
        let shader = match Shader::from_bytes(bytes).map_err(|error| unreadable(error, None))? {
            Shader(Body::Module(module)) if Version::of(&module).is_current() => {
                return Self::of_llvm(module, None, options);
            }
            other => other,
        };
        let mut source = match shader.0 {
            Body::Module(module) => Self::of_module(module, bytes, options)?,
            Body::Container(container) => Self::of_container(&container, options)?,
        };
        if let Some(described) = &mut source.described {
            debug_calls_to_records(described);
        }
        Ok(source)
    }

    fn plain(module: Module) -> Self {
        let (subobjects, warnings) = Default::default();
        Self { module, reflection: None, root_signature: None, subobjects, described: None, text: None, warnings }
    }

    /// SPIR-V, or DXIL in no container.
    fn of_module(module: Module, bytes: &[u8], options: &TranslateOptions) -> Result<Self, TranslateError> {
        // Whatever offsets the buffers declare are carried over as they are.
        if let Some(report) = rejection(bytes, options, |validation| validation.scalar_block_layout = true) {
            return Err(TranslateError::Invalid(report));
        }
        let described = module.llvm().and_then(|_| named_metadata(&module, "llvm.dbg.cu")).map(|_| module.clone());
        Ok(Self { described, ..Self::plain(module) })
    }

    fn of_container(container: &Container, options: &TranslateOptions) -> Result<Self, TranslateError> {
        let programs = programs_in(container);
        let found = validation(options).map(|validation| validate_container(container, &programs, &validation));
        let report = Report::new(Some(Format::Dxil), found.unwrap_or_default());
        if !report.valid {
            return Err(TranslateError::Invalid(report));
        }
        let ([module, described], mut warnings) = (programs, Vec::new());
        let module = module?.ok_or_else(|| {
            let feature = "a container without a program".to_owned();
            TranslateError::Unsupported { feature, location: Box::default() }
        })?;
        let described = described.unwrap_or_else(|error| {
            warnings.push(format!("the debug information is left out: {}", error.message));
            None
        });
        let root_signature = container.content(PartName::RTS0).map(spvdx_writers::dxil::part_bytes);
        let subobjects = match container.content(PartName::RDAT) {
            Some(Content::RuntimeData(data)) => subobjects_of(data).unwrap_or_default(),
            _ => Vec::new(),
        };
        let has_resources = named_metadata(&module, metadata_name::RESOURCES).is_some();
        // Without a signature, only reflection says how the entry point was declared.
        let is_bare = |entry: Metadata<'_>| entry.element(0).exists() && !entry.element(2).exists();
        let is_bare = named_metadata(&module, metadata_name::ENTRY_POINTS).is_some_and(|all| is_bare(all.element(0)));
        let reflection = match has_resources {
            true => reflection_in(container)?,
            false => is_bare.then(|| reflection_in(container).ok().flatten()).flatten(),
        };
        Ok(Self { module, reflection, root_signature, subobjects, described, text: None, warnings })
    }

    pub fn spirv(&self) -> Option<&Module> {
        self.module.spirv().map(|_| &self.module)
    }

    pub fn format(&self) -> Format {
        Format::of_module(&self.module)
    }

    /// None unless it is DXIL with just one.
    pub fn hull_shader(&self) -> Option<HullShader> {
        let program = (self.format() == Format::Dxil).then(|| Program::read(&self.module))?;
        let mut hulls = program.entry_points.iter().filter(|entry| entry.kind == ShaderKind::Hull);
        let entry = hulls.next().filter(|_| hulls.next().is_none())?.clone();
        let is_narrow = entry.outputs.iter().chain(&entry.patch_or_primitive).any(|it| it.component_type.bits() == 16);
        Some(HullShader { entry, has_native_16_bit: is_narrow.then(|| !program.uses_min_precision()) })
    }

    /// Whether it is LLVM IR that leaves its target to the options.
    pub fn lacks_triple(&self) -> bool {
        self.format() == Format::Llvm && triple(&self.module).is_empty()
    }

    pub fn spells_out_any(&self) -> bool {
        self.format() == Format::Llvm && lift::llvm::spells_out_any(&self.module)
    }

    /// Whether an instruction of the output is the input's own `__spirv_*` call, metadata or target type.
    pub fn spells_out(&self, output: InstRef<'_>) -> bool {
        let mut origins = self.module.insts().filter(|inst| inst.offset() == output.offset()).map(Value);
        Version::of(&self.module).is_current() && lift::llvm::describes(&self.module, output.op())
            || origins.any(|origin| lift::llvm::spells_out(origin, output.op()))
    }

    /// The offset of the entry point of that name, or else of the first, if the input is LLVM IR with `hlsl.shader`.
    pub fn hlsl_entry_point(&self, name: Option<&str>) -> Option<usize> {
        self.module.llvm()?;
        let entries = symbols(&self.module).filter(|symbol| symbol.attributes().text("hlsl.shader").is_some());
        entries.min_by_key(|entry| Some(entry.name()) != name.map(str::as_bytes)).map(|entry| entry.offset())
    }

    /// As LLVM does, it drops debug information that is wrong.
    fn of_llvm(mut module: Module, text: Option<String>, options: &TranslateOptions) -> Result<Self, TranslateError> {
        let (report, mut warnings) = (llvm_verdict(&module, text.as_deref(), options, false), Vec::new());
        if !report.valid {
            return Err(TranslateError::Invalid(report));
        }
        if let Some(fault) = report.diagnostics.iter().find(|found| spvdx_validate::llvm::is_debug_rule(found.rule.0)) {
            warnings.push(format!("the debug information is left out, since it is not valid: {}", fault.message));
            remove_debug_info(&mut module);
        }
        Ok(Self { text, warnings, ..Self::plain(module) })
    }

    pub fn lift(&self, target: Target, options: &Options) -> Result<Hub, Failure> {
        if self.spirv().is_some() {
            return lift::spirv::lift(&self.module, options);
        }
        if Version::of(&self.module).is_current() {
            return lift::llvm::lift(&self.module, options);
        }
        match (lift::dxil::lift(&self.module, self.reflection.as_ref(), self.described.as_ref(), options), target) {
            (Err(Failure::Unsupported { feature, .. }), Target::Llvm | Target::LlvmBitcode) => {
                let mut hub = lift::dxil::keep(&self.module, &feature);
                if self.described.is_some() {
                    hub.description.warn("the debug information is left out");
                }
                Ok(hub)
            }
            (lifted, _) => lifted.map(|mut hub| {
                let notes = &mut hub.description.program_notes;
                if let Some(bytes) = &self.root_signature {
                    notes.root_signature.clone_from(bytes);
                }
                if options.entry.is_some() {
                    notes.subobjects.clear();
                } else if notes.subobjects.is_empty() {
                    notes.subobjects.clone_from(&self.subobjects);
                }
                hub
            }),
        }
    }

    /// What a lift found wrong with the input.
    pub fn error(&self, offset: usize, message: String) -> Error {
        let error = Error::malformed(offset, message);
        if let Some(text) = &self.text { error.in_text(text) } else { error }
    }

    /// The instruction at an offset, for a person to read.
    pub fn location(&self, offset: usize) -> Location {
        let is_there = |inst: &InstRef| offset != 0 && inst.offset() == offset;
        let found =
            self.module.insts().rfind(is_there).map(|inst| crate::validate::locate(&self.module, inst.handle()));
        in_text(found.unwrap_or(Location { offset, ..Location::default() }), self.text.as_deref())
    }
}

fn in_text(mut location: Location, text: Option<&str>) -> Location {
    if let Some(text) = text {
        TextLines::new(text).place(&mut location);
    }
    location
}

fn unreadable(error: Error, text: Option<&str>) -> TranslateError {
    let location = || Box::new(in_text(Location { offset: error.offset, ..Location::default() }, text));
    match Malformed::new(error.offset, &error.message).unsupported_feature() {
        Some(feature) => TranslateError::Unsupported { feature: feature.to_owned(), location: location() },
        None => error.into(),
    }
}
