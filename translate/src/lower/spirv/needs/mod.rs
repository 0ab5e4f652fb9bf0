//! Reads the capabilities, extensions and version that a finished module needs off its instructions.

mod inherited;
pub(super) mod rules;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use spvdx_model::spirv::{self, Capability, EnumKind, Extension, Kind, Needs, Version, mask_bits, op, opcode_info};
use spvdx_model::{Id, Inst, InstRef, Module};

use super::out::with_string;
use crate::Options;
use crate::hub::Description;

/// The later version than 1.0 that an extension is written against, whether or not a validator asks for it.
fn written_against(extension: Extension) -> Option<Version> {
    match extension {
        Extension::SPV_KHR_quad_control => Some(Version::V1_3),
        Extension::SPV_KHR_ray_tracing | Extension::SPV_KHR_ray_query => Some(Version::V1_4),
        other => other.first_version(),
    }
}

/// Something that the target does not allow.
pub struct Unmet {
    pub feature: String,
    pub offset: usize,
    /// A later version that has it.
    pub version: Option<Version>,
}

pub fn allows(options: &Options, extension: Extension) -> bool {
    options.extensions.as_ref().is_none_or(|allowed| allowed.iter().any(|name| name == extension.name()))
}

/// What needs something, for a message.
#[derive(Clone, Copy)]
struct Cause {
    name: &'static str,
    offset: usize,
    is_capability: bool,
}

struct Collector<'a> {
    input: &'a Description,
    options: &'a Options,
    version: Version,
    is_kernel: bool,
    /// Each with the place of its first use.
    capabilities: BTreeMap<Capability, usize>,
    extensions: BTreeSet<&'static str>,
    rows: Vec<(&'static Needs, Cause)>,
    seen: FxHashSet<*const Needs>,
}

/// The module with its capabilities and extensions in front.
pub fn declare(mut module: Module, input: &Description, options: &Options) -> Result<Module, Unmet> {
    let version = module.spirv().map_or(Version::LATEST, |header| header.version);
    let models = module.insts().find(|inst| inst.op() == op::MemoryModel);
    let is_kernel = models.is_some_and(|models| models.word(1) == spirv::MemoryModel::OpenCL.0);
    let capabilities = BTreeMap::from([(if is_kernel { Capability::Kernel } else { Capability::Shader }, 0)]);
    let (extensions, rows, seen) = Default::default();
    let mut collector = Collector { input, options, version, is_kernel, capabilities, extensions, rows, seen };
    module.insts().for_each(|inst| collector.read_grammar(inst));
    for &capability in input.capabilities.iter().filter(|&&it| !is_kernel && inherited::is_kept(it)) {
        collector.capabilities.insert(capability, 0);
    }
    let need = |capability, offset| _ = collector.capabilities.entry(capability).or_insert(offset);
    if is_kernel {
        super::kernel::needs::apply(&module, need)
    } else {
        rules::apply(&module, version, need)
    }
    collector.choose_capabilities();
    collector.choose_extensions(&module)?;

    let first = Inst(module.len() as u32);
    for capability in collector.capabilities.keys() {
        module.push(op::Capability, Id::NONE, Id::NONE, &[capability.0], 0);
    }
    for name in collector.extensions {
        module.push(op::Extension, Id::NONE, Id::NONE, &with_string(&[], name.as_bytes()), 0);
    }
    module.move_to_front(first);
    Ok(module)
}

/// The capabilities that one brings with it.
fn implied_by(capability: Capability) -> Vec<Capability> {
    let direct = EnumKind::Capability.enumerant(capability.0).map_or(&[][..], |row| row.needs.capabilities);
    direct.iter().flat_map(|&implied| implied_by(implied).into_iter().chain([implied])).collect()
}

/// The bits that a constant has, or that an `or` with one sets.
fn known_bits(value: InstRef<'_>) -> u32 {
    let of_constant = |value: InstRef| if value.op() == op::Constant { value.word(0) } else { 0 };
    if value.op() == op::BitwiseOr { of_constant(value.arg(0)) | of_constant(value.arg(1)) } else { of_constant(value) }
}

/// The rarity of what would make a shader a kernel, or the reverse.
const OTHER_KIND: u8 = 2;

/// Lower for what more devices have.
fn rarity(name: &str) -> u8 {
    match name {
        "Kernel" | "Addresses" | "Shader" => OTHER_KIND,
        _ => u8::from(["NV", "AMD", "INTEL", "GOOGLE"].iter().any(|vendor| name.contains(vendor))),
    }
}

impl Collector<'_> {
    fn add(&mut self, needs: &'static Needs, name: &'static str, offset: usize) {
        let is_free =
            needs.capabilities.is_empty() && needs.extensions.is_empty() && needs.since == Some(Version::V1_0);
        if !is_free && self.seen.insert(needs) {
            self.rows.push((needs, Cause { name, offset, is_capability: false }));
        }
    }

    fn read_grammar(&mut self, inst: InstRef<'_>) {
        opcode_info(inst.op()).into_iter().for_each(|info| self.add(&info.needs, info.name, inst.offset()));
        spirv::ext_inst_of(inst).into_iter().for_each(|(_, info)| self.add(&info.needs, info.name, inst.offset()));
        // The first opcodes take no scope and no ray flags.
        if inst.op() < op::ControlBarrier
            && let Some(operands) = spirv::PlainOperands::of(inst)
        {
            return operands.enumerant.into_iter().for_each(|(_, row)| self.add(&row.needs, row.name, inst.offset()));
        }
        // What does not decode is the validator's to report.
        let _ = spirv::decode(inst, |operand| {
            let (kind, value) = match operand.kind {
                Kind::Enum(kind) => (kind, inst.word(operand.index)),
                Kind::ScopeId => (EnumKind::Scope, inst.arg(operand.index).word(0)),
                Kind::Id if matches!(operand.name, "RayFlags" | "Ray Flags") => {
                    (EnumKind::RayFlags, known_bits(inst.arg(operand.index)))
                }
                _ => return,
            };
            self.add_enumerant(kind, value, inst);
        });
    }

    fn add_enumerant(&mut self, kind: EnumKind, value: u32, inst: InstRef<'_>) {
        let name = |own| if kind == EnumKind::MemoryModel { "the memory model" } else { own };
        let mut add = |value| {
            kind.enumerant(value).into_iter().for_each(|row| self.add(&row.needs, name(row.name), inst.offset()))
        };
        if kind.info().is_mask { mask_bits(value).for_each(add) } else { add(value) }
    }

    /// Meets the needs with the fewest choices first, so that the others can share what those declare.
    fn choose_capabilities(&mut self) {
        self.rows.sort_by_key(|(needs, _)| needs.capabilities.len());
        let mut implied: BTreeSet<_> = self.capabilities.keys().copied().flat_map(implied_by).collect();
        for (needs, cause) in &self.rows {
            let is_met = needs.capabilities.iter().any(|it| self.capabilities.contains_key(it) || implied.contains(it));
            let name =
                |capability: &Capability| EnumKind::Capability.enumerant(capability.0).map_or("", |row| row.name);
            let rank = |it: &&Capability| match rarity(name(it)) {
                OTHER_KIND => (true, OTHER_KIND),
                rarity => (!self.input.capabilities.contains(it), rarity),
            };
            if let Some(&choice) = needs.capabilities.iter().filter(|_| !is_met).min_by_key(rank) {
                self.capabilities.insert(choice, cause.offset);
                implied.extend(implied_by(choice));
            }
        }
        // A kernel that is a shader too is held to a shader's rules for pointers to halves.
        if let Some(&offset) = self.capabilities.get(&Capability::Float16Buffer)
            && (implied.contains(&Capability::Shader) || self.capabilities.contains_key(&Capability::Shader))
        {
            self.capabilities.insert(Capability::Float16, offset);
        }
        for (capability, offset) in self.capabilities.clone() {
            EnumKind::Capability.enumerant(capability.0).into_iter().for_each(|row| {
                let cause = Cause { name: row.name, offset, is_capability: true };
                self.rows.push((&row.needs, cause));
            });
        }
        let has_wide_images = self.capabilities.contains_key(&Capability::Int64ImageEXT);
        self.capabilities.retain(|capability, _| {
            // Validators before 2026 do not know that 64-bit images imply 64-bit integers.
            let is_for_images = *capability == Capability::Int64 && has_wide_images;
            matches!(*capability, Capability::Shader | Capability::Kernel)
                || is_for_images
                || !implied.contains(capability)
        });
    }

    fn choose_extensions(&mut self, module: &Module) -> Result<(), Unmet> {
        let mut rows = std::mem::take(&mut self.rows);
        rows.sort_by_key(|(needs, _)| needs.extensions.len());
        for (needs, cause) in rows {
            // What SPIR-V 1.0 has for kernels, an extension may give to shaders.
            let is_for_all = needs.since > Some(Version::V1_0) || needs.extensions.is_empty() || self.is_kernel;
            let is_core = needs.since.is_some_and(|since| since <= self.version && is_for_all)
                && !(needs.extensions == [Extension::SPV_KHR_float_controls]
                    && self.options.has_no_core_float_controls);
            // Where a row names no extension, its capability does.
            let is_optional =
                |capability: &Capability| !matches!(*capability, Capability::Kernel | Capability::Addresses);
            let is_left_to_capability = needs.extensions.is_empty()
                && (needs.since.is_none() || needs.capabilities.iter().any(is_optional) && !cause.is_capability);
            if !is_core && !is_left_to_capability {
                self.require(needs.extensions, needs.since.filter(|&since| since > self.version), cause)?;
            }
        }
        // AMD's instruction sets have the names of their extensions.
        for import in module.insts().take_while(|inst| inst.op() == op::ExtInstImport) {
            if let Some(extension) = Extension::named(&import.string(0)) {
                self.require(&[extension], None, Cause { name: extension.name(), offset: 0, is_capability: false })?;
            }
        }
        if self.version < Version::V1_6
            && module.insts().take_while(|it| it.op() == op::ExtInstImport).any(spirv::is_non_semantic)
        {
            let cause = Cause { name: "a non-semantic instruction", offset: 0, is_capability: false };
            self.require(&[Extension::SPV_KHR_non_semantic_info], Some(Version::V1_6), cause)?;
        }
        let has_amd_types = self.input.extensions.iter().any(|name| name.starts_with("SPV_AMD_gpu_shader_"));
        for inst in module.insts().take(if has_amd_types { module.len() } else { 0 }) {
            if let Some(extension) = rules::extension_for_16_bits(inst) {
                let cause = Cause { name: "this operation on 16 bits", offset: inst.offset(), is_capability: false };
                self.require(&[extension], None, cause)?;
            }
        }
        for inst in module.insts().take(if self.is_kernel { module.len() } else { 0 }) {
            if let Some((name, extension, version)) = super::kernel::needs::late_form(inst)
                && version.is_none_or(|version| version > self.version)
            {
                self.require(
                    extension.as_slice(),
                    version,
                    Cause { name, offset: inst.offset(), is_capability: false },
                )?;
            }
        }
        Ok(())
    }

    /// Declares one of the extensions. `version` would serve as well.
    fn require(&mut self, choices: &[Extension], version: Option<Version>, cause: Cause) -> Result<(), Unmet> {
        if choices.iter().any(|choice| self.extensions.contains(choice.name())) {
            return Ok(());
        }
        let Cause { name, offset, .. } = cause;
        let too_old = |needed: Version| Unmet {
            feature: format!(
                "features of a later SPIR-V: {name} needs {needed}, and the target has {}",
                self.options.spirv_version.unwrap_or(self.version)
            ),
            offset,
            version: Some(needed),
        };
        let is_new = |choice: Extension| self.input.extensions.iter().all(|name| name != choice.name());
        let rank = |&choice: &Extension| (!allows(self.options, choice), is_new(choice), rarity(choice.name()));
        let best = choices.iter().copied().min_by_key(rank);
        let Some(best) = best else { return Err(too_old(version.unwrap_or(Version::LATEST))) };
        if !allows(self.options, best) {
            let way_out = if best == Extension::SPV_KHR_maximal_reconvergence {
                "; --no-maximal-reconvergence does without"
            } else {
                ""
            };
            return Err(Unmet {
                feature: format!("extensions that --extensions leaves out: {name} needs {best}{way_out}"),
                offset,
                version,
            });
        }
        if let Some(needed) = written_against(best).filter(|&needed| needed > self.version) {
            return Err(too_old(needed));
        }
        self.extensions.insert(best.name());
        Ok(())
    }
}
