//! `RDAT` from a library. The order in which things are added decides their places, and so must be DXC's.

use rustc_hash::FxHashMap;

use super::Deriver;
use super::pipeline_state::wave_lanes;
use super::runtime_builder::RuntimeBuilder;
use super::runtime_stages::{node_record, stage_record};
use super::subobjects::add_subobject;
use crate::analysis::{Function, Graph};
use crate::dxil::parts::{NULL_REFERENCE, RuntimeData, SectionKind, ShaderVersion};
use crate::dxil::{EntryPoint, OPERATION_PREFIX, ShaderFlags, ShaderKind, Sizes, Subobject};
use crate::llvm::{Symbol, linkage, op};
use crate::{Id, Inst, InstRef};

/// The bits of a function's `shader_flags` that its stage's signatures do not decide.
const IS_PROGRAM_ENTRY: u32 = 1;
const USES_VIEW_ID: u32 = 0x10;

/// A mangled name starts with this, and has the plain name up to the first `@`.
const MANGLED: &[u8] = b"\x01?";

/// The name that the source gave a library's function.
pub fn unmangled(name: &[u8]) -> &[u8] {
    name.strip_prefix(MANGLED).and_then(|rest| rest.split(|&byte| byte == b'@').next()).unwrap_or(name)
}

/// What the records of functions refer to.
struct Linkage<'m> {
    sizes: Sizes<'m>,
    references: Graph,
    /// The resources that each symbol stands for, by their index.
    resources: FxHashMap<(Id, Id), Vec<u32>>,
    /// Where the name of each function is that another library must define.
    imports: FxHashMap<Inst, u32>,
    /// What every function needs on account of the subobjects.
    shared_flags: ShaderFlags,
}

/// Each function has an `undef` of its own, so those are known by their type.
fn symbol_key(symbol: InstRef<'_>) -> (Id, Id) {
    if symbol.op() == op::Undef { (Id::NONE, symbol.type_id()) } else { (symbol.result(), Id::NONE) }
}

impl Deriver<'_> {
    /// The module in a container has no subobjects: [`subobjects_of`](super::subobjects_of) gives those of its part.
    pub fn runtime_data(&self, subobjects: &[Subobject]) -> RuntimeData {
        let mut builder = RuntimeBuilder::new();
        let references = self.references();
        let resources = self.add_resources(&mut builder);
        let imports = self.add_imports(&mut builder, &references);
        let mut shared_flags = ShaderFlags::default();
        let is_shared = self.program.validator_at_least(5) && !self.program.validator_at_least(8);
        let needs_tier = subobjects.iter().any(Subobject::needs_raytracing_tier_1_1);
        shared_flags.add(ShaderFlags::RAYTRACING_TIER_1_1, is_shared && needs_tier);
        let linkage = Linkage { sizes: Sizes::new(self.module), references, resources, imports, shared_flags };
        for function in self.functions.all().iter().filter(|function| !function.is_declaration()) {
            self.add_function(&mut builder, &linkage, function);
        }
        if self.program.validator_at_least(4) {
            subobjects.iter().for_each(|subobject| add_subobject(&mut builder, subobject));
        }
        builder.finish()
    }

    fn add_resources(&self, builder: &mut RuntimeBuilder) -> FxHashMap<(Id, Id), Vec<u32>> {
        let mut by_symbol: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for resource in self.resources() {
            let flags = [
                resource.is_globally_coherent,
                resource.has_counter,
                resource.is_rasterizer_ordered,
                // Dynamic indexing has a bit that no compiler sets.
                false,
                self.requirements.has_atomic64_use(resource),
                resource.is_reorder_coherent,
            ];
            let flags = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag));
            let (class, kind, name) = (resource.class.0, resource.kind.0, builder.string(&resource.name));
            let (first, last) = (resource.lower_bound, resource.upper_bound());
            let values = [class, kind, resource.id, resource.space, first, last, name, flags];
            let index = builder.record(SectionKind::RESOURCES, &values);
            by_symbol.entry(symbol_key(self.module.def(resource.symbol))).or_default().push(index);
        }
        by_symbol
    }

    fn add_imports(&self, builder: &mut RuntimeBuilder, references: &Graph) -> FxHashMap<Inst, u32> {
        let mut used: Vec<u32> =
            (0..references.len() as u32).flat_map(|it| references.successors(it)).copied().collect();
        used.sort_unstable();
        used.dedup();
        let imports = used.into_iter().map(|inst| Symbol(self.module.inst(Inst(inst)))).filter(|symbol| {
            let is_built_in =
                [OPERATION_PREFIX, "llvm."].iter().any(|prefix| symbol.name().starts_with(prefix.as_bytes()));
            symbol.op() == op::Function
                && symbol.linkage() == linkage::EXTERNAL
                && !is_built_in
                && symbol.is_declaration()
        });
        imports.map(|symbol| (symbol.handle(), builder.string(symbol.name()))).collect()
    }

    fn add_function(&self, builder: &mut RuntimeBuilder, linkage: &Linkage<'_>, function: &Function) {
        let name = Symbol(self.module.def(function.id)).name();
        let (name, plain_name) = (builder.string(name), builder.string(unmangled(name)));
        let used = || linkage.references.successors(function.index).iter().map(|&inst| self.module.inst(Inst(inst)));
        let mut resources: Vec<u32> =
            used().filter_map(|symbol| linkage.resources.get(&symbol_key(symbol))).flatten().copied().collect();
        resources.sort_unstable();
        resources.dedup();
        let imports: Vec<u32> = used().filter_map(|symbol| linkage.imports.get(&symbol.handle())).copied().collect();
        let [resources, imports] =
            [resources, imports].map(|items| if items.is_empty() { NULL_REFERENCE } else { builder.array(&items) });

        let entry = self.program.entry_point(function.id);
        let stage = entry.map_or(ShaderKind::Library, |entry| entry.kind);
        let (payload, attributes) = match (stage, entry) {
            (ShaderKind::AnyHit | ShaderKind::ClosestHit, Some(entry)) => (entry.payload_bytes, entry.attribute_bytes),
            (ShaderKind::Miss | ShaderKind::Callable, Some(entry)) => (entry.payload_bytes, 0),
            _ => (0, 0),
        };
        let needs = self.requirements.functions[function.index as usize];
        let features = (needs.flags | linkage.shared_flags).features();
        let target = ShaderVersion::new(stage.0, needs.shader_model.major, needs.shader_model.minor);
        let mut values = vec![name, plain_name, resources, imports, stage.0, payload, attributes];
        values.extend([features as u32, (features >> 32) as u32, needs.stages.0, target.0]);
        if self.program.validator_at_least(8) {
            let of_entry = entry.map(|entry| self.entry_fields(builder, linkage, function, entry));
            values.extend(of_entry.unwrap_or([0, 0, 0, NULL_REFERENCE]));
            builder.record(SectionKind::FUNCTIONS, &values);
        } else {
            builder.stored_record(SectionKind::FUNCTIONS, values);
        }
    }

    /// The fields that validator 1.8 added to a function's record.
    fn entry_fields(
        &self,
        builder: &mut RuntimeBuilder,
        linkage: &Linkage<'_>,
        function: &Function,
        entry: &EntryPoint,
    ) -> [u32; 4] {
        let (min_lanes, max_lanes) = wave_lanes(entry.wave_size).unwrap_or_default();
        let shared_bytes = || self.reached_group_shared_bytes(&linkage.references, &linkage.sizes, function.index);
        // The tables of the other stages are not released yet.
        let is_unvalidated = self.program.validator_version.major == 0;
        let has_stage_tables = is_unvalidated || self.program.validator_at_least(10) && self.program.is_preview();
        let (flags, record) = if entry.is_node() {
            let flags = if entry.work_graph.is_program_entry { IS_PROGRAM_ENTRY } else { 0 };
            (flags, node_record(builder, entry, shared_bytes()))
        } else if has_stage_tables {
            let uses_view_id = self.requirements.functions[function.index as usize].flags.has(ShaderFlags::VIEW_ID);
            let (flags, record) = stage_record(builder, entry, shared_bytes);
            (flags | if uses_view_id { USES_VIEW_ID } else { 0 }, record)
        } else {
            (0, NULL_REFERENCE)
        };
        [min_lanes, max_lanes, flags, record]
    }
}
