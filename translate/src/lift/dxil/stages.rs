//! Entry points: their execution modes, and what surrounds their code.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::CallGraph;
use spvdx_model::dxil::{
    ComponentType, EntryPoint, FieldAnnotation, InputPrimitive, MeshOutputTopology, Packing, PrimitiveTopology,
    Program, SemanticKind, ShaderFlags, ShaderKind as Kind, SigPoint, SignatureElement, TessellatorDomain,
    TessellatorPartitioning, WaveSize,
};
use spvdx_model::llvm::{Symbol, Type, Value, at, int_predicate, linkage, op};
use spvdx_model::spirv::{self, BuiltIn, ExecutionMode as Mode, Scope, StorageClass};
use spvdx_model::{Id, printable};

use super::Lifter;
use super::signatures::Slot;
use super::values::unmangled;
use crate::hub::{self, Direct3d, Distances, Lack, Scalar, SystemValue, UnusualElement};
use crate::lift::direct3d;
use crate::stages::{DOMAINS, GREATEST_FACTOR, INPUT_PRIMITIVES, MODELS, SPACINGS, TESSELLATED};
use crate::{Failure, Result};

pub const OUTPUT_MODES: [(SemanticKind, &[Mode]); 4] = [
    (SemanticKind::Depth, &[Mode::DepthReplacing]),
    (SemanticKind::DepthLessEqual, &[Mode::DepthReplacing, Mode::DepthLess]),
    (SemanticKind::DepthGreaterEqual, &[Mode::DepthReplacing, Mode::DepthGreater]),
    (SemanticKind::StencilRef, &[Mode::StencilRefReplacingEXT]),
];

fn look_up<K: PartialEq, V: Copy>(table: &[(K, V)], key: K) -> Option<V> {
    table.iter().find(|row| row.0 == key).map(|row| row.1)
}

type Modes = Vec<(Mode, Vec<u32>)>;

/// The entry point whose code is being lifted.
#[derive(Default)]
pub struct Stage {
    /// `Library` for a function that any stage may call.
    pub kind: Kind,
    /// For each of the three signatures.
    pub slots: [Vec<Slot>; 3],
    pub signature: Vec<Id>,
    pub has_streams: bool,
    /// A hull shader's bound on its tessellation factors, if that is below the tessellator's own.
    pub max_factor: Option<f32>,
    /// Whether a pixel shader runs for each sample, and yet asks for the position of the pixel.
    pub centres_position: bool,
    /// For each coordinate that was centred, that of the pixel's corner.
    pub corners: FxHashMap<Id, Id>,
    /// A mesh shader's indices, and how many each primitive has.
    pub indices: Option<(Id, u32)>,
    /// The variable in which the stage gives its one payload or set of attributes.
    pub outgoing: Option<Id>,
}

impl Stage {
    fn of(entry: &EntryPoint) -> Self {
        Self {
            has_streams: entry.geometry.streams > 1,
            max_factor: Some(entry.tessellation.max_factor).filter(|it| (1.0..GREATEST_FACTOR).contains(it)),
            centres_position: entry.kind == Kind::Pixel && direct3d::centres_position(&entry.inputs),
            ..Self::outside(entry.kind)
        }
    }

    /// For a function that is no entry point.
    pub fn outside(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}

/// Whether every device has its scalars.
fn holds_only_words(ty: Type<'_>) -> bool {
    let is_word = |part: Type<'_>| part.bits().map_or(part.is_struct() || part.length() > Some(0), |bits| bits == 32);
    hub::types_within([ty]).into_iter().all(is_word)
}

/// A position alone needs no note: it takes the one row that the others leave.
fn system_values(entry: &EntryPoint) -> Vec<SystemValue> {
    use SemanticKind as S;
    let mut values = Vec::new();
    for (is_output, elements) in [(false, &entry.inputs), (true, &entry.outputs)] {
        let is_among_others = |point: SigPoint| point.packing() == Packing::Vertex;
        let placed = elements.iter().filter(|it| it.is_packed() && it.point.is_some_and(is_among_others));
        let built_ins = placed.filter(|it| !matches!(it.kind, S::Arbitrary | S::ClipDistance | S::CullDistance));
        if built_ins.clone().any(|it| it.kind != S::Position) {
            let place = |it: &SignatureElement| [it.start_row as u32, it.start_column as u32];
            values.extend(built_ins.map(|it| SystemValue {
                is_output,
                kind: it.kind,
                stream: it.stream,
                place: place(it),
            }));
        }
    }
    values
}

fn lacks(entry: &EntryPoint) -> Vec<Lack> {
    let has = |kind| entry.patch_or_primitive.iter().any(|it| it.kind == kind);
    let has_inside = || has(SemanticKind::InsideTessFactor) || entry.tessellation.domain == TessellatorDomain::IsoLine;
    let rows: &[_] = match entry.kind {
        Kind::Mesh => &[
            (Lack::Vertices, entry.mesh.max_vertices == 0),
            (Lack::Primitives, entry.mesh.max_primitives == 0),
            (Lack::Topology, entry.mesh.topology == MeshOutputTopology::Undefined),
        ],
        Kind::Geometry => &[(Lack::Vertices, entry.geometry.max_vertices == 0)],
        Kind::Hull => &[(Lack::Vertices, entry.tessellation.output_control_points == 0)],
        Kind::Domain => &[(Lack::Factors, !(has(SemanticKind::TessFactor) && has_inside()))],
        _ => &[],
    };
    rows.iter().filter(|row| row.1).map(|row| row.0).collect()
}

impl Lifter<'_> {
    pub(super) fn lift_entry_points(&mut self, only: Option<&str>) -> Result {
        let entries = &self.program.entry_points;
        let plain = |entry: &EntryPoint| String::from_utf8_lossy(unmangled(entry.name.as_bytes())).into_owned();
        let mut sorted: Vec<_> = entries.iter().map(plain).collect();
        sorted.sort_unstable();
        let is_ambiguous = |name: &String| sorted.get(sorted.partition_point(|other| other < name) + 1) == Some(name);
        let name_of =
            |entry: &EntryPoint| Some(plain(entry)).filter(|name| !is_ambiguous(name)).unwrap_or(entry.name.clone());
        let names: Vec<_> = entries.iter().map(name_of).collect();
        if let Some(only) = only.filter(|only| !names.iter().any(|name| name == only)) {
            let others = if names.is_empty() { "none".into() } else { printable(&names.join(", ")).to_string() };
            return Err(Failure::Usage(format!("there is no entry point {only}; the module has {others}")));
        }
        let calls = CallGraph::new(self.module, self.functions);
        let mut chosen = entries.iter().zip(names).filter(|(_, name)| only.is_none_or(|only| only == name));
        chosen.try_for_each(|(entry, name)| self.lift_entry_point(entry, name, &calls))
    }

    fn lift_entry_point(&mut self, entry: &EntryPoint, name: String, calls: &CallGraph) -> Result {
        let place = self.module.inst(entry.node);
        let Some(model) = look_up(&MODELS, entry.kind) else {
            let feature = if entry.is_node() { "work graphs" } else { "stage" };
            return Err(Failure::unsupported(place, format!("{feature}: a {} shader", entry.kind.describe())));
        };
        self.stage = Stage::of(entry);
        self.declare_signatures(entry)?;
        let mut modes = self.modes(entry)?;
        modes.extend(self.modes_of_code(entry, calls));
        let attributes = Symbol(self.module.def(entry.function)).attributes();
        match attributes.text("fp32-denorm-mode") {
            Some(b"preserve") => modes.push((Mode::DenormPreserve, vec![32])),
            Some(b"ftz") => modes.push((Mode::DenormFlushToZero, vec![32])),
            _ => {}
        }
        let is_whole = !matches!(entry.kind, Kind::Hull | Kind::Amplification);
        let function = if is_whole { self.lift_part(entry.function, &name)? } else { self.lift_parts(entry, &name)? };
        let direct3d = self.direct3d(entry, &name);
        let WaveSize { min, max, preferred } = entry.wave_size;
        self.out.description.entry_points.push(hub::EntryPoint {
            modes,
            signature: std::mem::take(&mut self.stage.signature),
            wave_size: [min, max, preferred],
            waves_exclude_helpers: self.is_pixel_shader() && attributes.text("waveops-include-helper-lanes").is_none(),
            direct3d,
            ..hub::EntryPoint::new(function, name, model)
        });
        Ok(())
    }

    fn direct3d(&self, entry: &EntryPoint, name: &str) -> Direct3d {
        let (state, is_hull) = (entry.tessellation, entry.kind == Kind::Hull);
        let mut distances = Vec::new();
        for (is_output, elements) in [(false, &entry.inputs), (true, &entry.outputs)] {
            for kind in [SemanticKind::ClipDistance, SemanticKind::CullDistance] {
                let first = elements.iter().find(|it| it.kind == kind).map(|it| it.stream);
                let alike = elements.iter().zip(0..).filter(|(it, _)| it.kind == kind && Some(it.stream) == first);
                let is_cull = kind == SemanticKind::CullDistance;
                let shape = |(it, position): (&SignatureElement, u32)| Distances {
                    is_output,
                    is_cull,
                    index: it.first_index(),
                    rows: it.rows,
                    columns: it.columns,
                    place: [it.start_row as u32, it.start_column as u32],
                    position: Some(position),
                };
                let mut parts: Vec<_> = alike.map(shape).collect();
                parts.sort_by_key(|part| part.index);
                distances.extend(parts);
            }
        }
        let unusual = |(element, slot): (&SignatureElement, &Slot)| {
            use ComponentType as C;
            let SignatureElement { component_type, ref indices, stream, .. } = *element;
            let is_usual = matches!(component_type, C::F32 | C::I32 | C::U32 | C::F16 | C::I16 | C::U16)
                && indices.windows(2).all(|pair| pair[0].wrapping_add(1) == pair[1]);
            let variable = self.out.description.stage_variables.get(&slot.global).filter(|_| !is_usual)?;
            let place = [element.point?.signature() as u32, stream, variable.location?, variable.component];
            Some(UnusualElement { place, component_type, indices: indices.clone() })
        };
        let input_points = match entry.kind {
            Kind::Hull | Kind::Domain => Some(state.input_control_points),
            _ if entry.geometry.input >= InputPrimitive::Patch1 => Some(entry.geometry.input.vertex_count()),
            _ => None,
        };
        Direct3d {
            symbol: (entry.name != name).then(|| entry.name.clone()),
            patch_symbol: is_hull.then(|| Value(self.module.def(state.patch_function)).name_text().into_owned()),
            max_factor: is_hull.then_some(state.max_factor),
            rounds_factors: state.partitioning == TessellatorPartitioning::Pow2,
            distances,
            elements: entry.elements().zip(self.stage.slots.iter().flatten()).filter_map(unusual).collect(),
            input_points,
            parameter_bytes: [entry.payload_bytes, entry.attribute_bytes],
            group_shared_limit: entry.group_shared_limit,
            lacks: lacks(entry),
            system_values: system_values(entry),
            root_signature: if self.program.is_library() { entry.root_signature.clone() } else { Vec::new() },
        }
    }

    /// Reflection says whether HLSL's entry point had parameters. The way back takes it to have had them if it has inputs
    /// or outputs, so only the other cases need a note.
    pub(super) fn note_declaration(&mut self, reflection: &Program) {
        let ([entry], [lifted]) = (&reflection.entry_points[..], &self.out.description.entry_points[..]) else {
            return;
        };
        let Some(fields) = reflection.annotations.functions.get(&entry.function) else { return };
        let has_variables = !(lifted.signature.is_empty() && self.built_ins.is_empty());
        let is_usual =
            |result: &FieldAnnotation| (result.direction == 0) == has_variables && result.semantic.is_empty();
        if !self.program.is_library() && !fields.iter().all(is_usual) {
            self.out.description.program_notes.functions.insert(entry.name.clone().into_bytes(), fields.clone());
        }
    }

    fn begin_part(&mut self, name: &str) -> Id {
        let void = self.out.simple_type(op::TypeVoid);
        let function_type = self.out.function_type(void, &[], false);
        self.out.begin_function(name.as_bytes(), function_type, Id::NONE).0
    }

    /// A function of the open stage. Its parameters become that stage's variables.
    fn lift_part(&mut self, function: Id, name: &str) -> Result<Id> {
        let symbol = Symbol(self.module.def(function));
        let first = if self.stage.kind == Kind::Callable {
            StorageClass::IncomingCallableDataKHR
        } else {
            StorageClass::IncomingRayPayloadKHR
        };
        let mut arguments = Vec::new();
        for (index, parameter) in symbol.parameters().enumerate() {
            let held = parameter.ty().pointee().zip(self.stage.kind.parameters().get(index));
            let (held, name) = held.ok_or_else(|| Failure::unsupported(*symbol, "entry point: it has a parameter"))?;
            let ty = self.ty(held)?;
            let variable = self.shared_variable(name, [first, StorageClass::HitAttributeKHR][index], ty);
            // Its type is part of the interface even if the code does not use it.
            self.stage.signature.extend(holds_only_words(self.out.ty(ty)).then_some(variable));
            arguments.push(variable);
        }
        self.out.offset = symbol.offset() as u32;
        let lifted = self.begin_part(name);
        self.describe_symbol(function, lifted);
        self.lift_body(function, &arguments, true)?;
        self.out.end_function();
        Ok(lifted)
    }

    fn lift_inner_part(&mut self, function: Id) -> Result<Id> {
        if Symbol(self.module.def(function)).op() != op::Function {
            return Err(Failure::unsupported(self.module.inst(self.program.root_node), "entry point: it has no code"));
        }
        let lifted = self.lift_part(function, "")?;
        self.out.operands_mut(lifted)[at::Function::linkage] = linkage::INTERNAL;
        self.inlined.push(lifted);
        Ok(lifted)
    }

    /// An entry point that does more than its own function does.
    fn lift_parts(&mut self, entry: &EntryPoint, name: &str) -> Result<Id> {
        let main = self.lift_inner_part(entry.function)?;
        let mut patch = None;
        if entry.kind == Kind::Hull {
            // Each phase starts with static variables of its own, unless constructors must reach them.
            let statics = self.survey.constructors.is_empty().then(|| std::mem::take(&mut self.globals));
            patch = Some(self.lift_inner_part(entry.tessellation.patch_function)?);
            self.globals.extend(statics.into_iter().flatten());
        }
        let (function, start) = (self.begin_part(name), self.out.reserve());
        self.out.label(start);
        self.out.call(main, &[]);
        if let Some(patch) = patch {
            direct3d::barrier(&mut self.out, true, Scope::Invocation, 0);
            let point = self.load_built_in(BuiltIn::InvocationId);
            let is_first = self.compare_with(int_predicate::EQ, point, 0);
            self.out.when(is_first, |out| out.call(patch, &[]));
        }
        if entry.kind == Kind::Amplification {
            let (variable, ty) = self.mesh_group_counts();
            let counts = self.out.load(ty, variable);
            let arguments: Vec<_> = self.out.lanes(counts).into_iter().chain(self.stage.outgoing).collect();
            self.out.native(spirv::op::EmitMeshTasksEXT, Id::NONE, &arguments);
            self.out.emit(op::Unreachable, Id::NONE, &[]);
        } else {
            self.out.ret(None);
        }
        self.out.end_function();
        Ok(function)
    }

    /// The variable, and its type, that keeps what `DispatchMesh` asks for until the shader ends.
    pub(super) fn mesh_group_counts(&mut self) -> (Id, Id) {
        let ty = self.lanes_type(Scalar::Unsigned(32), 3);
        (self.shared_variable("groupCounts", StorageClass::Private, ty), ty)
    }

    fn modes(&mut self, entry: &EntryPoint) -> Result<Modes> {
        let (mut plain, mut modes) = (Vec::new(), Modes::new());
        let (geometry, tessellation, mesh) = (entry.geometry, entry.tessellation, entry.mesh);
        if entry.kind.has_thread_group() {
            modes.push((Mode::LocalSize, entry.num_threads.to_vec()));
        }
        match entry.kind {
            Kind::Pixel => {
                plain.push(Mode::OriginUpperLeft);
                plain.extend(entry.flags.has(ShaderFlags::EARLY_DEPTH_STENCIL).then_some(Mode::EarlyFragmentTests));
                plain.extend(entry.outputs.iter().filter_map(|output| look_up(&OUTPUT_MODES, output.kind)).flatten());
            }
            Kind::Geometry => {
                plain.push(self.input_primitive(entry)?);
                plain.push(match geometry.topology {
                    PrimitiveTopology::LineStrip | PrimitiveTopology::LineList => Mode::OutputLineStrip,
                    PrimitiveTopology::TriangleStrip | PrimitiveTopology::TriangleList => Mode::OutputTriangleStrip,
                    _ => Mode::OutputPoints,
                });
                modes.push((Mode::Invocations, vec![geometry.instances.max(1)]));
                modes.push((Mode::OutputVertices, vec![geometry.max_vertices.max(1)]));
            }
            Kind::Hull => {
                plain.extend(look_up(&DOMAINS, tessellation.domain));
                plain.extend(look_up(&SPACINGS, tessellation.partitioning));
                plain.extend(look_up(&TESSELLATED, tessellation.output_primitive));
                modes.push((Mode::OutputVertices, vec![tessellation.output_control_points.max(1)]));
            }
            Kind::Domain => plain.extend(look_up(&DOMAINS, tessellation.domain)),
            Kind::Mesh => {
                let (mode, built_in, count) = match mesh.topology {
                    MeshOutputTopology::Line => (Mode::OutputLinesEXT, BuiltIn::PrimitiveLineIndicesEXT, 2),
                    _ => (Mode::OutputTrianglesEXT, BuiltIn::PrimitiveTriangleIndicesEXT, 3),
                };
                plain.push(mode);
                modes.push((Mode::OutputVertices, vec![mesh.max_vertices.max(1)]));
                modes.push((Mode::OutputPrimitivesEXT, vec![mesh.max_primitives.max(1)]));
                self.stage.indices = Some((self.declare_indices(built_in, mesh.max_primitives.max(1)), count));
            }
            _ => {}
        }
        modes.extend(plain.into_iter().map(|mode| (mode, Vec::new())));
        Ok(modes)
    }

    /// Vulkan gives no patches to a geometry shader, but has lists of some of their sizes.
    fn input_primitive(&mut self, entry: &EntryPoint) -> Result<Mode> {
        let (input, count) = (entry.geometry.input, entry.geometry.input.vertex_count());
        let Some(&(primitive, mode)) = INPUT_PRIMITIVES.iter().find(|row| row.0.vertex_count() == count) else {
            let feature = format!("patches in a geometry shader: {count} control points");
            return Err(Failure::unsupported(self.module.inst(entry.node), feature));
        };
        if primitive != input {
            self.out
                .description
                .warn(format!("draw the geometry shader's patches as a list of {primitive} primitives"));
        }
        Ok(mode)
    }

    /// The modes that follow from the operations that an entry point reaches.
    fn modes_of_code(&self, entry: &EntryPoint, calls: &CallGraph) -> Modes {
        let (survey, reached) = (&self.survey, std::cell::OnceCell::new());
        let root = self.functions.opened_by(self.module.def(entry.function)).map(|function| function.index);
        let reaches = |set: &rustc_hash::FxHashSet<Id>| {
            let reached = || reached.get_or_init(|| calls.reached_from(root).next().unwrap_or_default());
            !set.is_empty() && reached().iter().any(|&index| set.contains(&self.functions.all()[index as usize].id))
        };
        let mut plain = Vec::new();
        if entry.kind.has_thread_group() {
            let has_squares = self.program.shader_model.at_least(6, 6);
            let [derives, has_quads] = [&survey.with_derivatives, &survey.with_quads].map(reaches);
            plain.extend(direct3d::quad_mode(entry.num_threads, has_squares, derives, has_quads));
        }
        // A vote makes a branch uniform in its quad, and Vulkan's derivatives would need that of the whole primitive.
        if entry.kind == Kind::Pixel && reaches(&survey.with_quad_votes) && reaches(&survey.with_derivatives) {
            plain.extend([Mode::QuadDerivativesKHR, Mode::RequireFullQuadsKHR]);
        }
        let micromaps = reaches(&survey.with_micromaps).then(|| (Mode::OpacityMicromapIdKHR, vec![1]));
        plain.into_iter().map(|mode| (mode, Vec::new())).chain(micromaps).collect()
    }
}
