//! The variables of inputs and outputs. `Location` is the signature's register, and `Component` its column.

use spvdx_model::Id;
use spvdx_model::dxil::{
    EntryPoint, InterpolationMode, SemanticKind as Kind, ShaderKind, SigPoint, SignatureElement, SignatureKind,
};
use spvdx_model::spirv::{BuiltIn, Decoration};

use super::{Lifter, layouts};
use crate::hub::{Marks, Scalar, StageVariable, space};
use crate::{Failure, Result};

const FLOAT: Scalar = Scalar::Float(32);
const UINT: Scalar = Scalar::Unsigned(32);
const TRIANGLE_VERTICES: u32 = 3;

/// A variable's type for one vertex: its scalar, the lanes of a vector, and the length of an array of those.
#[derive(Clone, Copy)]
pub struct Shape(pub Scalar, pub u32, pub Option<u32>);

impl Shape {
    pub fn of(built_in: BuiltIn) -> Self {
        use BuiltIn as B;
        match built_in {
            B::Position | B::FragCoord => Self(FLOAT, 4, None),
            B::SamplePosition => Self(FLOAT, 2, None),
            B::TessCoord | B::BaryCoordKHR | B::BaryCoordNoPerspKHR => Self(FLOAT, 3, None),
            B::WorldRayOriginKHR | B::WorldRayDirectionKHR => Self(FLOAT, 3, None),
            B::ObjectRayOriginKHR | B::ObjectRayDirectionKHR => Self(FLOAT, 3, None),
            B::ObjectToWorldKHR | B::WorldToObjectKHR => Self(FLOAT, 3, Some(4)),
            B::HitTriangleVertexPositionsKHR => Self(FLOAT, 3, Some(TRIANGLE_VERTICES)),
            B::FragDepth | B::ClipDistance | B::CullDistance | B::RayTminKHR | B::RayTmaxKHR => Self(FLOAT, 1, None),
            B::TessLevelOuter => Self(FLOAT, 1, Some(4)),
            B::TessLevelInner => Self(FLOAT, 1, Some(2)),
            B::GlobalInvocationId | B::LocalInvocationId | B::WorkgroupId => Self(UINT, 3, None),
            B::LaunchIdKHR | B::LaunchSizeKHR | B::PrimitiveTriangleIndicesEXT => Self(UINT, 3, None),
            B::PrimitiveLineIndicesEXT => Self(UINT, 2, None),
            B::SampleMask => Self(UINT, 1, Some(1)),
            B::FrontFacing | B::FullyCoveredEXT | B::CullPrimitiveEXT => Self(Scalar::Bool, 1, None),
            _ => Self(UINT, 1, None),
        }
    }

    fn bytes(self) -> u64 {
        u64::from(self.0.bits() / 8) * u64::from(self.1) * u64::from(self.2.unwrap_or(1))
    }
}

/// Where an element of a signature is.
#[derive(Clone, Copy)]
pub struct Slot {
    pub global: Id,
    pub built_in: Option<BuiltIn>,
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
    /// How many scalars of other elements come first in the variable.
    pub skipped: u32,
    /// The bytes of each vertex or primitive, if the variable is an array over those.
    pub vertex_bytes: Option<u64>,
}

/// The built-in that an element is, where Vulkan has one at that point of the pipeline.
pub fn built_in_of(element: &SignatureElement) -> Option<BuiltIn> {
    use SigPoint::{DomainOut, GeometryOut, MeshPrimitiveOut, PixelIn, VertexOut};
    Some(match (element.kind, element.point?) {
        (Kind::VertexID, _) => BuiltIn::VertexIndex,
        (Kind::InstanceID, _) => BuiltIn::InstanceIndex,
        (Kind::Position, PixelIn) => BuiltIn::FragCoord,
        (Kind::Position, _) => BuiltIn::Position,
        (Kind::RenderTargetArrayIndex, VertexOut | DomainOut | GeometryOut | MeshPrimitiveOut | PixelIn) => {
            BuiltIn::Layer
        }
        (Kind::ViewportArrayIndex, VertexOut | DomainOut | GeometryOut | MeshPrimitiveOut | PixelIn) => {
            BuiltIn::ViewportIndex
        }
        (Kind::ClipDistance, _) => BuiltIn::ClipDistance,
        (Kind::CullDistance, _) => BuiltIn::CullDistance,
        (Kind::PrimitiveID, _) => BuiltIn::PrimitiveId,
        (Kind::SampleIndex, _) => BuiltIn::SampleId,
        (Kind::IsFrontFace, PixelIn) => BuiltIn::FrontFacing,
        (Kind::Coverage, _) => BuiltIn::SampleMask,
        (Kind::Depth | Kind::DepthLessEqual | Kind::DepthGreaterEqual, _) => BuiltIn::FragDepth,
        (Kind::StencilRef, _) => BuiltIn::FragStencilRefEXT,
        (Kind::TessFactor, _) => BuiltIn::TessLevelOuter,
        (Kind::InsideTessFactor, _) => BuiltIn::TessLevelInner,
        (Kind::Barycentrics, _) if element.interpolation.is_noperspective() => BuiltIn::BaryCoordNoPerspKHR,
        (Kind::Barycentrics, _) => BuiltIn::BaryCoordKHR,
        (Kind::ShadingRate, PixelIn) => BuiltIn::ShadingRateKHR,
        (Kind::ShadingRate, VertexOut | GeometryOut | MeshPrimitiveOut) => BuiltIn::PrimitiveShadingRateKHR,
        (Kind::CullPrimitive, _) => BuiltIn::CullPrimitiveEXT,
        _ => return None,
    })
}

/// How many vertices or primitives have the element, where there are several.
fn vertices_of(entry: &EntryPoint, point: SigPoint) -> Option<u32> {
    let count = match point {
        SigPoint::HullPointIn | SigPoint::DomainPointIn => entry.tessellation.input_control_points,
        SigPoint::HullPointOut => entry.tessellation.output_control_points,
        SigPoint::GeometryVertexIn => entry.geometry.input.vertex_count(),
        SigPoint::MeshOut => entry.mesh.max_vertices,
        SigPoint::MeshPrimitiveOut => entry.mesh.max_primitives,
        _ => return None,
    };
    Some(count.max(1))
}

pub fn decorations_of(element: &SignatureElement, point: SigPoint, built_in: Option<BuiltIn>) -> Vec<Decoration> {
    let mode = element.interpolation;
    let is_varying = match built_in {
        None => !matches!(point, SigPoint::VertexIn | SigPoint::PixelOut),
        Some(built_in) => {
            matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance) && point == SigPoint::PixelIn
        }
    };
    let is_placed = is_varying || point == SigPoint::PixelIn;
    let is_integer = built_in.map_or(!element.component_type.is_float(), |built_in| Shape::of(built_in).0 == UINT);
    let applies = [
        (
            Decoration::Flat,
            is_varying && mode == InterpolationMode::Constant || is_integer && point == SigPoint::PixelIn,
        ),
        (Decoration::NoPerspective, is_varying && mode.is_noperspective()),
        (Decoration::Centroid, is_placed && mode.is_centroid()),
        (Decoration::Sample, is_placed && mode.is_sample()),
        (Decoration::Patch, matches!(point, SigPoint::PatchOut | SigPoint::DomainIn)),
        (Decoration::PerPrimitiveEXT, point == SigPoint::MeshPrimitiveOut),
    ];
    applies.into_iter().filter_map(|(decoration, applies)| applies.then_some(decoration)).collect()
}

fn scalars(element: &SignatureElement) -> u32 {
    element.rows.saturating_mul(element.columns)
}

impl Lifter<'_> {
    pub(super) fn declare_signatures(&mut self, entry: &EntryPoint) -> Result {
        for kind in SignatureKind::ALL {
            for index in 0..entry.signature(kind).len() {
                let slot = self.declare_element(entry, kind, index)?;
                self.stage.slots[kind as usize].push(slot);
                self.add_to_signature(slot.global);
            }
        }
        Ok(())
    }

    fn add_to_signature(&mut self, global: Id) {
        if !self.stage.signature.contains(&global) {
            self.stage.signature.push(global);
        }
    }

    fn declare_element(&mut self, entry: &EntryPoint, kind: SignatureKind, index: usize) -> Result<Slot> {
        let (elements, element) = (entry.signature(kind), &entry.signature(kind)[index]);
        let place = self.module.inst(element.node);
        let point = element.point.ok_or_else(|| Failure::invalid(place, "the stage has no such signature"))?;
        // Vulkan has each built-in once, whatever the stream.
        let first_alike = elements.iter().position(|other| built_in_of(other) == built_in_of(element)).unwrap_or(index);
        let built_in = built_in_of(element).filter(|_| elements[first_alike].stream == element.stream);
        let is_per_vertex =
            point == SigPoint::PixelIn && self.survey.per_vertex_inputs.contains(&(entry.function, index as u64));
        if is_per_vertex && built_in.is_some() {
            return Err(Failure::unsupported(place, format!("system value: {} at a vertex", element.semantic())));
        }
        if built_in.is_none() && !element.is_packed() {
            return Err(Failure::unsupported(place, format!("system value: {} as a {point}", element.semantic())));
        }
        if element.rows == 0 || element.columns == 0 {
            return Err(Failure::unsupported(place, format!("empty signature elements: {}", element.semantic())));
        }
        if element.component_type.bits() == 64 && element.columns > 2 {
            let feature = format!("64-bit signature elements that one location cannot hold: {}", element.semantic());
            return Err(Failure::unsupported(place, feature));
        }
        let (mut shape, mut skipped) = (self.shape_of(element, built_in), 0);
        if matches!(built_in, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance)) {
            let alike = elements.iter().filter(|other| other.kind == element.kind && other.stream == element.stream);
            if point == SigPoint::PixelIn && alike.clone().any(|other| other.interpolation != element.interpolation) {
                return Err(Failure::unsupported(
                    place,
                    "distances with different interpolation: Vulkan has one array",
                ));
            }
            skipped = alike.clone().filter(|other| other.first_index() < element.first_index()).map(scalars).sum();
            shape = Shape(FLOAT, 1, Some(alike.map(scalars).sum()));
        }
        let vertices = if is_per_vertex { Some(TRIANGLE_VERTICES) } else { vertices_of(entry, point) };
        let global = match built_in {
            Some(_) if first_alike < index => self.stage.slots[kind as usize][first_alike].global,
            Some(built_in @ (BuiltIn::PrimitiveId | BuiltIn::SampleId)) if !point.is_output() => {
                self.built_in(built_in)
            }
            _ => {
                let mut variable = self.describe_element(entry, element, point, built_in);
                if is_per_vertex {
                    variable.decorations = vec![(Decoration::PerVertexKHR, Vec::new())];
                }
                let direction = if point.is_output() { "out" } else { "in" };
                let number = Some(element.first_index()).filter(|&number| number != 0).map(|number| number.to_string());
                let name = format!("{direction}.var.{}{}", element.base_name(), number.unwrap_or_default());
                self.out.offset = place.offset() as u32;
                self.stage_variable(&name, point.is_output(), shape, vertices, variable)
            }
        };
        if built_in.is_none() && element.component_type.bits() == 16 && self.program.uses_min_precision() {
            self.out.description.mark(global, Marks::RELAXED);
        }
        let (rows, columns, vertex_bytes) = (element.rows, element.columns, vertices.map(|_| shape.bytes()));
        Ok(Slot { global, built_in, scalar: shape.0, rows, columns, skipped, vertex_bytes })
    }

    fn shape_of(&self, element: &SignatureElement, built_in: Option<BuiltIn>) -> Shape {
        let scalar = layouts::scalar_of(element.component_type, self.program.uses_min_precision());
        built_in.map_or(Shape(scalar, element.columns, (element.rows > 1).then_some(element.rows)), Shape::of)
    }

    fn describe_element(
        &mut self,
        entry: &EntryPoint,
        element: &SignatureElement,
        point: SigPoint,
        built_in: Option<BuiltIn>,
    ) -> StageVariable {
        let mut variable = StageVariable::new(UINT);
        (variable.built_in, variable.is_at_register) = (built_in, true);
        variable.semantic = Some((element.base_name().into_owned(), element.first_index()));
        variable.decorations =
            decorations_of(element, point, built_in).into_iter().map(|it| (it, Vec::new())).collect();
        if entry.kind == ShaderKind::Geometry && point.is_output() && entry.geometry.streams > 1 {
            variable.decorations.push((Decoration::Stream, vec![element.stream]));
        }
        if built_in.is_some() {
            return variable;
        }
        let mut location = element.start_row as u32;
        if point == SigPoint::VertexIn {
            // A system value takes a register, but no vertex attribute.
            let before =
                entry.inputs.iter().filter(|other| other.is_system_value() && other.start_row < element.start_row);
            location -= (before.count() as u32).min(location);
        }
        if matches!(point, SigPoint::MeshOut | SigPoint::MeshPrimitiveOut) {
            self.out
                .description
                .warn("Direct3D links a mesh shader by semantic: translate its pixel shader with --mesh-shader");
        }
        if point == SigPoint::MeshPrimitiveOut {
            // Direct3D numbers the registers of vertices and of primitives apart.
            let ends = entry.outputs.iter().map(|other| (other.start_row as u32).saturating_add(other.rows));
            location = location.saturating_add(ends.max().unwrap_or(0));
        }
        (variable.location, variable.component) = (Some(location), element.start_column as u32);
        if element.is_system_value() && element.kind != Kind::Target {
            let semantic = element.semantic();
            let caution = if point.is_output() { "" } else { ", which a vertex or domain shader does not write" };
            let caution = if matches!(
                element.kind,
                Kind::RenderTargetArrayIndex | Kind::ViewportArrayIndex | Kind::ShadingRate
            ) {
                caution
            } else {
                ""
            };
            self.out
                .description
                .warn(format!("{semantic} is no built-in as this {point}: it is at location {location}{caution}"));
        }
        variable
    }

    fn stage_variable(
        &mut self,
        name: &str,
        is_output: bool,
        shape: Shape,
        vertices: Option<u32>,
        variable: StageVariable,
    ) -> Id {
        let Shape(scalar, lanes, length) = shape;
        let vector = self.lanes_type(scalar, lanes);
        let ty =
            [length, vertices].into_iter().flatten().fold(vector, |ty, length| self.out.array_type(ty, length.into()));
        let global = self.out.variable(name.as_bytes(), ty, if is_output { space::OUTPUT } else { space::INPUT });
        let variable = StageVariable { scalar, is_arrayed: vertices.is_some(), ..variable };
        self.out.description.stage_variables.insert(global, variable);
        global
    }

    /// An input that belongs to no vertex. Functions share it with every entry point that may call them.
    pub(super) fn built_in(&mut self, built_in: BuiltIn) -> Id {
        let shape = Shape::of(built_in);
        let is_flat = self.is_pixel_shader() && shape.0 == UINT;
        let global = self.built_ins.get(&(built_in, is_flat)).copied().unwrap_or_else(|| {
            let decorations = if is_flat { vec![(Decoration::Flat, Vec::new())] } else { Vec::new() };
            let variable = StageVariable { built_in: Some(built_in), decorations, ..StageVariable::new(shape.0) };
            self.stage_variable("", false, shape, None, variable)
        });
        self.built_ins.insert((built_in, is_flat), global);
        self.add_to_signature(global);
        global
    }

    pub(super) fn load_built_in(&mut self, built_in: BuiltIn) -> Id {
        let (global, ty) = (self.built_in(built_in), self.out.scalar_type(Shape::of(built_in).0));
        self.out.load(ty, global)
    }

    /// A mesh shader's array of the vertices of each primitive.
    pub(super) fn declare_indices(&mut self, built_in: BuiltIn, primitives: u32) -> Id {
        let variable = StageVariable::of_built_in(built_in, UINT);
        let global = self.stage_variable("", true, Shape::of(built_in), Some(primitives), variable);
        self.add_to_signature(global);
        global
    }
}
