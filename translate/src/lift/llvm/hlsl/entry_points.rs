//! Entry points: the functions with an `hlsl.shader` attribute.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Metadata, Symbol, Type, at, flag, linkage, named_metadata, op, symbols};
use spvdx_model::spirv::{BuiltIn, Class, ExecutionMode as Mode, ExecutionModel as Model, SourceLanguage, op as spv};
use spvdx_model::{Id, InstRef, printable};

use super::Hlsl;
use super::root_signature::{ROOT_SIGNATURES, serialise};
use super::stages::split_semantic;
use crate::hub::{EntryPoint, Hub, Operation, StageVariable, space};
use crate::lift::direct3d::quad_mode;
use crate::lift::dxil::stages::OUTPUT_MODES;
use crate::lift::llvm::values::shown;
use crate::lift::llvm::{Lifter, Triple};
use crate::llvm_ir::{STAGES, records};
use crate::{Failure, Result};

/// As DXC writes it in `OpSource`.
const SOURCE_VERSION: u32 = 600;

fn stage_named(name: &[u8]) -> Option<(Model, &'static str)> {
    STAGES.into_iter().find(|row| row.1.as_bytes() == name)
}

/// The three numbers of an attribute, if the function has it.
fn numbers(function: Symbol<'_>, key: &str) -> Result<Option<[u32; 3]>> {
    let parse = |text| {
        let numbers = str::from_utf8(text).ok()?.split(',').map(|number| number.trim().parse().ok());
        numbers.collect::<Option<Vec<u32>>>()?.try_into().ok()
    };
    let wrong = || Failure::invalid(*function, format!("the attribute {key} must be three numbers"));
    function.attributes().text(key).map(|text| parse(text).ok_or_else(wrong)).transpose()
}

/// With the input's function.
fn read_entry_point(function: Symbol<'_>, stage: &[u8], triple: Triple<'_>) -> Result<EntryPoint> {
    let name = shown(function.value());
    let invalid = |fault: &str| Err(Failure::invalid(*function, format!("the entry point {name} {fault}")));
    let Some((model, stage)) = stage_named(stage) else {
        return Err(Failure::unsupported(*function, format!("stage: {}", printable(&String::from_utf8_lossy(stage)))));
    };
    if let Some((_, expected)) = stage_named(triple.last_part()).filter(|triple| triple.0 != model) {
        return invalid(&format!("is a {stage} shader, but the triple is for a {expected} shader"));
    }
    if function.is_declaration()
        || function.parameters().next().is_some()
        || !function.value_type().return_type().is_some_and(|it| it.is_void())
    {
        return invalid("must have a body, and neither parameters nor a result");
    }
    if matches!(
        model,
        Model::Geometry | Model::TessellationControl | Model::TessellationEvaluation | Model::MeshEXT | Model::TaskEXT
    ) {
        return Err(Failure::unsupported(
            *function,
            format!("stages that clang gives no primitives: a {stage} shader"),
        ));
    }
    let mut entry = EntryPoint::new(function.result(), function.value().name_text().into_owned(), model);
    match numbers(function, "hlsl.numthreads")? {
        Some(size) if size.contains(&0) => return invalid("has no threads"),
        Some(size) if model == Model::GLCompute => entry.modes.push((Mode::LocalSize, size.to_vec())),
        Some(_) => return invalid(&format!("has hlsl.numthreads, which a {stage} shader may not")),
        None if model == Model::GLCompute => return invalid("needs the attribute hlsl.numthreads"),
        None => {}
    }
    entry.wave_size = numbers(function, "hlsl.wavesize")?.unwrap_or_default();
    if function.attributes().text("enable-maximal-reconvergence") == Some(b"true") {
        entry.modes.push((Mode::MaximallyReconvergesKHR, Vec::new()));
    }
    let nodes = named_metadata(function.module(), records::EXECUTION_MODES).into_iter().flat_map(Metadata::elements);
    for (_, mode) in nodes.filter_map(records::read_mode).filter(|(owner, _)| *owner == function.result()) {
        if !entry.modes.contains(&mode) && mode.0 != Mode::OriginUpperLeft {
            entry.modes.push(mode);
        }
    }
    Ok(entry)
}

impl Lifter<'_> {
    pub(in crate::lift::llvm) fn read_hlsl_interface(&mut self) -> Result {
        let Some((is_dxil, triple)) = self.hlsl.as_ref().map(|hlsl| (hlsl.is_dxil, hlsl.triple)) else { return Ok(()) };
        let mut entries = Vec::new();
        for symbol in symbols(self.module) {
            if let Some(stage) = symbol.attributes().text("hlsl.shader").filter(|_| symbol.op() == op::Function) {
                let mut entry = read_entry_point(symbol, stage, triple)?;
                entry.function = self.constant(symbol.value())?;
                entry.waves_exclude_helpers = is_dxil && entry.model == Model::Fragment;
                self.entry_functions.insert(entry.function);
                self.out.description.entry_points.push(entry);
                entries.push(symbol.result());
            } else if matches!(symbol.address_space(), space::INPUT | space::OUTPUT) {
                let global = self.constant(symbol.value())?;
                let variable = self.out.description.stage_variables.get_mut(&global);
                let name = symbol.value().name_text();
                let (semantic, index) = split_semantic(&name);
                variable
                    .into_iter()
                    .filter(|it| it.built_in.is_none())
                    .for_each(|it| it.semantic = Some((semantic.to_owned(), index)));
            }
        }
        self.number_targets();
        self.read_root_signature(&entries)?;
        self.out.description.source = (!is_dxil).then_some((SourceLanguage::HLSL, SOURCE_VERSION));
        if let Some(hlsl) = &mut self.hlsl {
            (hlsl.entries, hlsl.stages.built_ins) = (entries, std::mem::take(&mut self.built_ins));
        }
        Ok(())
    }

    /// clang 22 numbers the outputs in order, whatever the index of an `SV_Target`, unless it is told their locations.
    fn number_targets(&mut self) {
        let outputs = symbols(self.module).filter(|it| it.address_space() == space::OUTPUT && self.is_from_clang());
        let (mut next, mut targets, mut is_counted, mut is_in_doubt) = (0, Vec::new(), true, false);
        for (output, global) in outputs.map(|output| (output, *self.ids.get(output.result()))) {
            let variable = self.out.description.stage_variables.get(&global);
            let Some(&StageVariable { location: Some(location), ref semantic, .. }) = variable else { continue };
            let target = semantic.as_ref().filter(|(name, _)| name.eq_ignore_ascii_case("SV_Target")).map(|it| it.1);
            // The pass that sets this flag also drops an output that is never written, which leaves a gap.
            let may_follow_gap = location > next && output.word(at::Global::flags) & flag::LOCAL_UNNAMED_ADDRESS != 0;
            is_counted &= [0, next].contains(&location) || may_follow_gap && target >= Some(location);
            is_in_doubt |= may_follow_gap;
            let rows = Some(output.value_type()).filter(|ty| ty.is_array()).and_then(Type::length);
            next = location.saturating_add(rows.unwrap_or(1) as u32);
            targets.extend(target.filter(|&index| index != location).map(|index| (global, index, location)));
        }
        let description = &mut self.out.description;
        for (global, index, location) in targets {
            let location = if is_counted { index } else { location };
            description.stage_variables.entry(global).and_modify(|variable| variable.location = Some(location));
            if is_in_doubt {
                description.warn(format!(
                    "SV_Target{index} is put at location {location}; after optimisation, the IR does not tell a \
                     vk::location from an output that was dropped"
                ));
            }
        }
    }

    /// A container has one, so a library's are left out unless an entry point is chosen.
    fn read_root_signature(&mut self, entries: &[Id]) -> Result {
        for node in named_metadata(self.module, ROOT_SIGNATURES).into_iter().flat_map(Metadata::elements) {
            let Some(function) = node.element(0).value().filter(|it| entries.contains(&it.result())) else { continue };
            match &self.options.entry {
                Some(name) if name.as_bytes() != function.name() => {}
                None if entries.len() > 1 => {
                    self.out.description.warn("the root signatures of a library are left out; --entry keeps one");
                }
                _ => {
                    let malformed = || Failure::invalid(*node, format!("!{ROOT_SIGNATURES} is malformed"));
                    self.out.description.program_notes.root_signature = serialise(node).ok_or_else(malformed)?;
                }
            }
        }
        Ok(())
    }

    pub(in crate::lift::llvm) fn exports_everything(&self) -> bool {
        self.hlsl.as_ref().is_some_and(|hlsl| hlsl.exports_everything)
    }

    /// Whether what is not an entry point is the module's own, since that is one shader.
    pub(in crate::lift::llvm) fn exports_nothing(&self) -> bool {
        self.hlsl
            .as_ref()
            .is_some_and(|hlsl| !hlsl.entries.is_empty() && stage_named(hlsl.triple.last_part()).is_some())
    }

    /// Starts on the code of a function.
    pub(in crate::lift::llvm) fn enter_hlsl_function(&mut self, function: Symbol<'_>) -> Result {
        let Some(hlsl) = &mut self.hlsl else { return Ok(()) };
        let model = function.attributes().text("hlsl.shader").and_then(stage_named).map(|row| row.0);
        hlsl.stages.enter(&mut self.out, self.module, function, model)
    }
}

fn takes_derivatives(operation: Operation) -> bool {
    let samples =
        [spv::ImageSampleImplicitLod, spv::ImageSampleDrefImplicitLod, spv::ImageQueryLod].map(Operation::Core);
    operation.class() == Some(Class::Derivative) || samples.contains(&operation)
}

impl Hlsl<'_> {
    /// Gives each its signature, and the modes that its code calls for. All of that code is in its own function by now.
    pub(super) fn complete_entry_points(&self, hub: &mut Hub) {
        let (functions, module, description) = (Functions::new(&hub.module), &hub.module, &mut hub.description);
        let variables = &description.stage_variables;
        for (entry, &source) in description.entry_points.iter_mut().zip(&self.entries) {
            let Some(function) = functions.opened_by(module.def(entry.function)) else { continue };
            let code = || {
                module.range(function.insts.clone()).filter(|&inst| !spvdx_model::llvm::Value(inst).is_debug_record())
            };
            let (declared, outputs) = self.stages.signature(source);
            let mut used = BTreeSet::new();
            code().for_each(|inst| inst.for_each_id(|_, id| used.extend(variables.contains_key(&id).then_some(id))));
            if self.entries.len() == 1 {
                used.extend(variables.iter().filter(|(_, it)| it.location.is_some()).map(|(&global, _)| global));
            }
            let mut seen = FxHashSet::default();
            entry.signature = declared.into_iter().chain(used).filter(|&global| seen.insert(global)).collect();

            let modes = OUTPUT_MODES.iter().filter(|row| outputs.contains(&row.0)).flat_map(|row| row.1);
            let mut modes: Vec<_> = modes.copied().collect();
            let has = |built_in| entry.signature.iter().any(|global| variables[global].built_in == Some(built_in));
            modes.extend((!self.is_dxil && has(BuiltIn::FragDepth)).then_some(Mode::DepthReplacing));
            if let Some(&[x, y, z]) = entry.mode(Mode::LocalSize) {
                let operations = || code().filter_map(Operation::of);
                let on_quads = [spv::GroupNonUniformQuadSwap, spv::GroupNonUniformQuadBroadcast].map(Operation::Core);
                let has_quads = operations().any(|operation| on_quads.contains(&operation));
                modes.extend(quad_mode(
                    [x, y, z],
                    self.has_square_quads(),
                    operations().any(takes_derivatives),
                    has_quads,
                ));
            }
            entry.modes.extend(modes.into_iter().map(|mode| (mode, Vec::new())));
        }
        let is_private = |it: &InstRef| it.op() == op::Global && Symbol(*it).address_space() == space::PRIVATE;
        let handles: Vec<_> = hub
            .module
            .insts()
            .filter(is_private)
            .filter(|it| !self.visible.contains(&it.result()))
            .map(InstRef::handle)
            .collect();
        handles.into_iter().for_each(|global| hub.module.operands_mut(global)[at::Global::linkage] = linkage::INTERNAL);
    }

    /// Before Shader Model 6.6, a quad is four threads in a row.
    fn has_square_quads(&self) -> bool {
        self.triple.shader_model().is_none_or(|minor| minor >= 6)
    }
}
