//! Drops dead code, marks arithmetic, and adds the metadata that describes the program.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::{CallGraph, Functions};
use spvdx_model::dxil::{
    self, Opcode, Program, Requirements, ShaderFlags, ShaderKind, derive, entry_tag, metadata_name,
};
use spvdx_model::llvm::{self, Attachment, Builder, Class, Metadata, Symbol, Value, at, flag, followed_by, op};
use spvdx_model::spirv::{Decoration, ExecutionMode};
use spvdx_model::{Id, IdMap, InstRef, Module, Role};

use super::stages::Entry;
use super::{Lowering, annotations, check_allowed};
use crate::hub::{Description, Hub, Marks, ProgramNotes, Resource};
use crate::lower::Lowered;
use crate::{Failure, Result};

const LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";
const NATIVE_LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64";

/// The finished module, or the later shader model that it turned out to need.
pub fn assemble(mut l: Lowering<'_>, entries: &mut [Entry]) -> Result<std::result::Result<Lowered, u32>> {
    if l.needed_minor > l.minor {
        return Ok(Err(l.needed_minor));
    }
    if l.needs_use_of_each_resource() {
        l.drop_resources_but(&needed_ids(l.out.module()));
    }
    let (resources, bindings) = l.describe_resources()?;
    let structs = l.describe_structs();
    let Lowering { out, description: input, options, is_library, minor, has_native_16_bit, warnings, .. } = l;
    let Hub { mut module, description } = out.finish();
    bypass_trivial_phis(&mut module);
    remove_dead_code(&mut module);
    entries.iter_mut().for_each(|entry| entry.note_accesses(&module));
    let mut out = mark_arithmetic(module, Exactness::of(input), has_native_16_bit, |id| {
        description.marks(id).has(Marks::PRECISE | Marks::IEEE)
    });
    out.intern_bytes(op::Triple, b"dxil-ms-dx");
    out.intern_bytes(op::DataLayout, if has_native_16_bit { NATIVE_LAYOUT } else { LAYOUT }.as_bytes());
    let kind = if is_library { ShaderKind::Library } else { entries[0].kind };
    let notes = &input.program_notes;
    // An older validator derives other flags than the current runtime expects, so only the input can ask for one.
    let validator = notes.old_validator.filter(|&old| old >= minor).unwrap_or(minor.max(ProgramNotes::USUAL_VALIDATOR));
    describe_versions(&mut out, kind, minor, validator);
    let stages: FxHashMap<_, _> =
        entries.iter().flat_map(|it| it.functions().map(|function| (function, it.has_signature_parameters))).collect();
    let annotates_functions =
        notes.annotates_functions.unwrap_or(ProgramNotes::usually_annotates_functions(is_library, validator));
    let program = annotations::InProgram { minor, annotates_functions };
    annotations::annotate(&mut out, structs, notes, program, |function| stages.get(&function).copied());
    if is_library {
        annotations::qualify_payloads(&mut out, notes, minor);
    }
    let layout =
        EntryLayout { is_library, minor, has_masks: !is_library && validator >= ProgramNotes::MASKS_VALIDATOR };
    let root = describe_entries(&mut out, entries, layout, resources, notes);
    let module = out.finish();

    let (mut program, functions) = (Program::read(&module), Functions::new(&module));
    if let Some(error) = program.errors.iter().find(|error| error.kind == dxil::MetadataErrorKind::TooLarge) {
        return Err(Failure::Unsupported { feature: format!("output of this size: {}", error.message), offset: 0 });
    }
    if let Some(error) = program.errors.first() {
        return Err(Failure::Internal(format!("the output's metadata is wrong: {}", error.message)));
    }
    let mut chosen = entries.iter().filter(|_| !is_library).fold(ShaderFlags::default(), |all, it| all | it.flags);
    chosen = chosen | notes.flags;
    chosen.add(ShaderFlags::NATIVE_LOW_PRECISION, has_native_16_bit);
    program.flags = chosen | ShaderFlags::RESOURCES_MAY_NOT_ALIAS;
    if is_library {
        program.subobjects.clone_from(&notes.subobjects);
    }
    let calls = CallGraph::new(&module, &functions);
    // An older validator does not know which shader model a feature needs.
    let declared = program.validator_version;
    program.validator_version.minor = validator.max(ProgramNotes::USUAL_VALIDATOR);
    let mut needs = Requirements::new(&module, &program, &functions, &calls);
    let needed = needs.functions.iter().map(|it| it.shader_model.minor).fold(kind.first_shader_model().minor, u32::max);
    if needed > minor {
        let features: Vec<_> = needs.flags.descriptions().collect();
        let what = format!(
            "a {} shader with {}",
            kind.describe(),
            if features.is_empty() { "this code".into() } else { features.join(", ") }
        );
        return check_allowed(options, needed, &what, 0).map(|()| Err(needed));
    }
    if std::mem::replace(&mut program.validator_version, declared) != declared {
        needs = Requirements::new(&module, &program, &functions, &calls);
    }
    program.flags = chosen | needs.flags;
    if may_alias(input) && program.flags.has(ShaderFlags::RESOURCES_MAY_NOT_ALIAS) {
        // A program without any flag cannot say that its resources alias, so it gets one that is always safe.
        let others = program.flags.without(ShaderFlags::RESOURCES_MAY_NOT_ALIAS);
        program.flags = if others.0 == 0 { ShaderFlags::DISABLE_MATH_REFACTORING } else { others };
    }
    let view_id_state = derive::view_id_state(&module, &program);
    let mut out = Builder::extending(module);
    add_flags(&mut out, root, program.flags);
    if !view_id_state.is_empty() && program.validator_at_least(1) {
        add_data(&mut out, metadata_name::VIEW_ID_STATE, 32, view_id_state.into_iter());
    }
    if !is_library && !notes.root_signature.is_empty() {
        add_data(&mut out, metadata_name::ROOT_SIGNATURE, 8, notes.root_signature.iter().map(|&byte| byte.into()));
    }
    let mut module = out.finish();
    remove_unused_symbols(&mut module);
    Ok(Ok(Lowered { module, bindings, heaps: Vec::new(), warnings }))
}

fn remove_unused_symbols(module: &mut Module) {
    let is_optional =
        |inst: InstRef<'_>| inst.op() == op::Global || inst.op() == op::Function && Symbol(inst).is_declaration();
    let mut is_called = module.id_map::<bool>();
    module
        .insts()
        .filter(|inst| inst.op() == op::Call)
        .for_each(|call| *is_called.entry(call.id(at::Call::callee)) = true);
    if llvm::symbols(module).any(|symbol| !is_called.get(symbol.result()) && is_optional(*symbol)) {
        llvm::prune(module, is_optional);
    }
}

/// Whether two descriptors may be views of the same memory. In SPIR-V that came from DXIL, `Aliased` may also be on
/// the several views of one descriptor.
fn may_alias(input: &Description) -> bool {
    let is_aliased = |(&global, resource): (&Id, &Resource)| {
        resource.hlsl_type.is_none() && !resource.is_heap && input.decoration(global, Decoration::Aliased).is_some()
    };
    input.program_notes.may_alias || input.resources.iter().any(is_aliased)
}

fn has_effect(inst: InstRef<'_>) -> bool {
    match Opcode::of_value(Value(inst)).and_then(|(opcode, _)| opcode.operation()) {
        Some(operation) => !matches!(operation.attribute, dxil::Attribute::ReadNone | dxil::Attribute::ReadOnly),
        None => {
            matches!(inst.op(), op::Store | op::AtomicRmw | op::CmpXchg)
                || matches!(inst.role(), Role::Call | Role::Terminator)
        }
    }
}

/// A vector's phi has become one for each lane, also for the lanes that are the same on every path.
fn bypass_trivial_phis(module: &mut Module) {
    let mut same = FxHashMap::<Id, Id>::default();
    for phi in module.insts().filter(|inst| inst.op() == op::Phi) {
        let values = phi.ids_from(at::Phi::value).step_by(2).map(|id| *same.get(&id).unwrap_or(&id));
        let mut others = values.filter(|&id| id != phi.result());
        // A constant stays behind its phi: the validator refuses some as operands, also in code that never runs.
        let first =
            others.next().filter(|&id| module.def(id).role().is_executed() && module.definition(id) < phi.handle());
        let only = first.filter(|&first| others.all(|id| id == first));
        same.extend(only.map(|only| (phi.result(), only)));
    }
    let mut uses = Vec::new();
    for inst in
        module.insts().take(if same.is_empty() { 0 } else { module.len() }).filter(|inst| inst.role().is_executed())
    {
        inst.for_each_id(|index, id| uses.extend(same.get(&id).map(|value| (inst.handle(), index, value.0))));
    }
    uses.into_iter().for_each(|(inst, index, value)| module.operands_mut(inst)[index] = value);
}

/// The instructions that have an effect, and the instructions, constants and globals that lead to them.
fn needed_ids(module: &Module) -> IdMap<bool> {
    let mut is_needed = module.id_map::<bool>();
    let mut pending: Vec<_> = module.insts().filter(|&inst| has_effect(inst)).collect();
    while let Some(inst) = pending.pop() {
        let leads_on = inst.role().is_executed() || inst.role() == Role::Constant;
        if !std::mem::replace(is_needed.entry(inst.result()), true) && leads_on {
            inst.for_each_id(|_, id| pending.push(module.def(id)));
        }
    }
    is_needed
}

fn remove_dead_code(module: &mut Module) {
    let is_needed = needed_ids(module);
    module.retain(|inst| !inst.role().is_executed() || *is_needed.get(inst.result()));
}

/// What must keep signed zeros, infinities and NaN, beside what is precise.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Nothing,
    /// What came from DXIL has its precise arithmetic marked, but SPIR-V has no such mark for a comparison.
    Comparisons,
    Everything,
}

impl Exactness {
    fn of(input: &Description) -> Self {
        let is_from_dxil = input.resources.values().any(|resource| resource.hlsl_type.is_some())
            || input.stage_variables.values().any(|variable| variable.is_at_register);
        match input.entry_points.iter().any(|entry| entry.mode(ExecutionMode::SignedZeroInfNanPreserve).is_some()) {
            false => Self::Nothing,
            true if is_from_dxil => Self::Comparisons,
            true => Self::Everything,
        }
    }
}

/// Floating-point arithmetic is `fast` unless it is precise or the module is exact, and an operation then says that it is
/// precise, but for one of minimum precision.
fn mark_arithmetic(
    mut module: Module,
    exactness: Exactness,
    has_native_16_bit: bool,
    is_precise: impl Fn(Id) -> bool,
) -> Builder {
    let (mut fast, mut precise, is_exact) = (Vec::new(), Vec::new(), exactness == Exactness::Everything);
    for inst in module.insts() {
        // `fast` would let a compiler assume that there is no NaN for these to find.
        let looks_for_nan = inst.op() == op::FCmp
            && (exactness == Exactness::Comparisons
                || matches!(inst.word(at::FCmp::predicate), llvm::float_predicate::ORD | llvm::float_predicate::UNO)
                || inst.id(at::FCmp::left) == inst.id(at::FCmp::right));
        let is_arithmetic = Class::of(inst.op()) == Class::FloatBinary || inst.op() == op::FCmp;
        let has_precision = || has_native_16_bit || Value(inst).ty().bits() != Some(16);
        match is_precise(inst.result()) || is_exact && has_precision() {
            false if is_arithmetic && !looks_for_nan && !is_exact => fast.push(inst.handle()),
            true if inst.op() == op::Call && Value(inst).ty().is_float() => precise.push(inst.result()),
            _ => {}
        }
    }
    fast.into_iter().for_each(|inst| module.operands_mut(inst)[at::FAdd::flags] = flag::FAST);
    let mut out = Builder::extending(module);
    precise.into_iter().for_each(|call| attach_flag(&mut out, call, "dx.precise"));
    out
}

/// Attaches `!{i32 1}`.
pub fn attach_flag(out: &mut Builder, inst: Id, kind: &str) {
    let (kind, node) = (out.intern_bytes(op::MetadataKind, kind.as_bytes()), numbers(out, &[1]));
    out.tables().attachments_mut(inst).push(Attachment { kind, node });
}

/// A tuple of `i32`.
pub fn numbers(out: &mut Builder, numbers: &[u32]) -> Id {
    let elements: Vec<_> = numbers.iter().map(|&number| out.metadata_int(32, number.into())).collect();
    out.tuple(&elements)
}

/// A list of tags and values; none if it is empty.
pub fn tagged(out: &mut Builder, pairs: &[(u32, Id)]) -> Id {
    let elements: Vec<_> = pairs.iter().flat_map(|&(tag, value)| [out.metadata_int(32, tag.into()), value]).collect();
    if elements.is_empty() { Id::NONE } else { out.tuple(&elements) }
}

fn describe_versions(out: &mut Builder, kind: ShaderKind, minor: u32, validator: u32) {
    let producer = out.metadata_string(concat!("spvdx ", env!("CARGO_PKG_VERSION")).as_bytes());
    let profile = out.metadata_string(kind.profile().unwrap_or_default().as_bytes());
    let model = [profile, out.metadata_int(32, 6), out.metadata_int(32, minor.into())];
    for (name, node) in [
        ("llvm.ident", out.tuple(&[producer])),
        (metadata_name::VERSION, numbers(out, &[1, minor])),
        (metadata_name::VALIDATOR_VERSION, numbers(out, &[1, validator])),
        (metadata_name::SHADER_MODEL, out.tuple(&model)),
    ] {
        out.named_metadata(name.as_bytes(), &[node]);
    }
}

/// What the form of an entry point's record depends on.
struct EntryLayout {
    is_library: bool,
    minor: u32,
    has_masks: bool,
}

/// Returns the first record, which is to get the flags.
fn describe_entries(
    out: &mut Builder,
    entries: &[Entry],
    layout: EntryLayout,
    resources: Id,
    notes: &ProgramNotes,
) -> Id {
    let EntryLayout { is_library, minor, has_masks } = layout;
    let mut records = Vec::new();
    if is_library {
        let name = out.metadata_string(b"");
        let space = notes.auto_binding_space.map(|space| (entry_tag::AUTO_BINDING_SPACE, numbers(out, &[space])));
        records.push([Id::NONE, name, Id::NONE, Id::NONE, tagged(out, space.as_slice())]);
    }
    for entry in entries {
        let (signatures, mut properties) = entry.describe(out, minor, has_masks);
        if is_library {
            properties.insert(0, (entry_tag::SHADER_KIND, out.metadata_int(32, entry.kind.0.into())));
            let early = entry.flags.has(ShaderFlags::EARLY_DEPTH_STENCIL).then_some(entry.flags);
            properties.splice(..0, early.map(|flags| (entry_tag::FLAGS, out.metadata_int(64, flags.0))));
            properties.push((entry_tag::AUTO_BINDING_SPACE, numbers(out, &[0])));
            if !entry.root_signature.is_empty() {
                let bytes = entry.root_signature.iter().map(|&byte| byte.into());
                properties.push((entry_tag::ROOT_SIGNATURE, data(out, 8, bytes)));
            }
        }
        let (function, name) = (out.metadata_value(entry.function), out.metadata_string(&entry.name));
        records.push([function, name, signatures, Id::NONE, tagged(out, &properties)]);
    }
    records[0][dxil::EntryPoint::RESOURCES_FIELD] = resources;
    let nodes: Vec<_> =
        records.iter().map(|it| out.push(op::MetadataTuple, Id::NONE, &followed_by(&[0], it))).collect();
    out.named_metadata(metadata_name::ENTRY_POINTS.as_bytes(), &nodes);
    nodes[0]
}

fn add_flags(out: &mut Builder, root: Id, flags: ShaderFlags) {
    if flags.0 == 0 {
        return;
    }
    let mut elements = vec![out.metadata_int(32, entry_tag::FLAGS.into()), out.metadata_int(64, flags.0)];
    let others = Metadata(out.module().def(root)).element(dxil::EntryPoint::PROPERTIES_FIELD);
    elements.extend(others.elements().map(|element| element.result()));
    let properties = out.tuple(&elements);
    out.operands_mut(root)[at::MetadataTuple::elements + dxil::EntryPoint::PROPERTIES_FIELD] = properties.0;
}

fn add_data(out: &mut Builder, name: &str, bits: u32, numbers: impl ExactSizeIterator<Item = u32>) {
    let node = data(out, bits, numbers);
    out.named_metadata(name.as_bytes(), &[node]);
}

/// A tuple that holds an array of integers of so many bits.
fn data(out: &mut Builder, bits: u32, numbers: impl ExactSizeIterator<Item = u32>) -> Id {
    let int = out.int_type(bits);
    let (ty, data) = (out.array_type(int, numbers.len() as u64), numbers.flat_map(|number| [number, 0]));
    let array = out.intern(op::ConstantData, ty, &data.collect::<Vec<_>>());
    let value = out.metadata_value(array);
    out.tuple(&[value])
}
