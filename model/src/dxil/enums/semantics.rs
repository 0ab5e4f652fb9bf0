//! Semantics, and what each means at each point of the pipeline.

use super::{ShaderKind, Version};

enumerations! {
    /// A system value's name is `SV_` and its kind's name, in any letter case.
    SemanticKind {
        Arbitrary = 0, VertexID = 1, InstanceID = 2, Position = 3, RenderTargetArrayIndex = 4, ViewportArrayIndex = 5,
        ClipDistance = 6, CullDistance = 7, OutputControlPointID = 8, DomainLocation = 9, PrimitiveID = 10,
        GSInstanceID = 11, SampleIndex = 12, IsFrontFace = 13, Coverage = 14, InnerCoverage = 15, Target = 16,
        Depth = 17, DepthLessEqual = 18, DepthGreaterEqual = 19, StencilRef = 20, DispatchThreadID = 21, GroupID = 22,
        GroupIndex = 23, GroupThreadID = 24, TessFactor = 25, InsideTessFactor = 26, ViewID = 27, Barycentrics = 28,
        ShadingRate = 29, CullPrimitive = 30, StartVertexLocation = 31, StartInstanceLocation = 32, Invalid = 33,
    }
    InterpolationMode {
        Undefined = 0, Constant = 1, Linear = 2, LinearCentroid = 3, LinearNoperspective = 4,
        LinearNoperspectiveCentroid = 5, LinearSample = 6, LinearNoperspectiveSample = 7, Invalid = 8,
    }
}

impl InterpolationMode {
    pub fn is_linear(self) -> bool {
        (Self::Linear..=Self::LinearNoperspectiveSample).contains(&self)
    }

    pub fn is_noperspective(self) -> bool {
        matches!(self, Self::LinearNoperspective | Self::LinearNoperspectiveCentroid | Self::LinearNoperspectiveSample)
    }

    pub fn is_centroid(self) -> bool {
        matches!(self, Self::LinearCentroid | Self::LinearNoperspectiveCentroid)
    }

    pub fn is_sample(self) -> bool {
        matches!(self, Self::LinearSample | Self::LinearNoperspectiveSample)
    }
}

/// One of an entry point's three signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SignatureKind {
    Input,
    Output,
    /// Patch constants in tessellation, and the primitives of a mesh shader.
    PatchOrPrimitive,
}

impl SignatureKind {
    pub const ALL: [Self; 3] = [Self::Input, Self::Output, Self::PatchOrPrimitive];
}

/// How the elements of a signature share its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// There is no signature: operations give the values.
    None,
    /// One element in a row.
    InputAssembler,
    Vertex,
    PatchConstant,
    /// The row is the render target's index.
    Target,
}

/// A point where values enter or leave a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SigPoint {
    VertexIn,
    VertexOut,
    /// The patch constant function's inputs that are not control points.
    PatchFunctionIn,
    /// A hull shader's inputs that are not control points.
    HullIn,
    HullPointIn,
    HullPointOut,
    PatchOut,
    /// A domain shader's patch constants.
    DomainIn,
    DomainPointIn,
    DomainOut,
    GeometryVertexIn,
    /// A geometry shader's inputs that are not vertices.
    GeometryIn,
    GeometryOut,
    PixelIn,
    PixelOut,
    ComputeIn,
    MeshIn,
    MeshOut,
    MeshPrimitiveOut,
    AmplificationIn,
}

/// What a semantic is at one signature point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpretation {
    NotAvailable,
    SystemValue,
    /// A system value that the hardware supplies if the stage before does not. It is packed last.
    Generated,
    /// Data like any other, whatever its name.
    Arbitrary,
    /// An operation gives it.
    NotInSignature,
    /// In the signature, without a row.
    NotPacked,
    Target,
    TessFactor,
    /// An operation gives it, and the signature lists it without a row.
    Shadow,
    ClipCull,
}

impl Interpretation {
    pub fn is_in_signature(self) -> bool {
        !matches!(self, Self::NotAvailable | Self::NotInSignature)
    }

    /// Whether an element has a row and a column.
    pub fn is_packed(self) -> bool {
        self.is_in_signature() && !matches!(self, Self::NotPacked | Self::Shadow)
    }
}

use Interpretation::*;
use SigPoint::*;

/// In [`SigPoint`]'s order.
#[rustfmt::skip]
const POINTS: [(SigPoint, ShaderKind, SignatureKind, Packing, &str); 20] = [
    (VertexIn, ShaderKind::Vertex, SignatureKind::Input, Packing::InputAssembler, "input"),
    (VertexOut, ShaderKind::Vertex, SignatureKind::Output, Packing::Vertex, "output"),
    (PatchFunctionIn, ShaderKind::Hull, SignatureKind::Input, Packing::None, "patch constant function input"),
    (HullIn, ShaderKind::Hull, SignatureKind::Input, Packing::None, "input"),
    (HullPointIn, ShaderKind::Hull, SignatureKind::Input, Packing::Vertex, "control point input"),
    (HullPointOut, ShaderKind::Hull, SignatureKind::Output, Packing::Vertex, "control point output"),
    (PatchOut, ShaderKind::Hull, SignatureKind::PatchOrPrimitive, Packing::PatchConstant, "patch constant output"),
    (DomainIn, ShaderKind::Domain, SignatureKind::PatchOrPrimitive, Packing::PatchConstant, "patch constant input"),
    (DomainPointIn, ShaderKind::Domain, SignatureKind::Input, Packing::Vertex, "control point input"),
    (DomainOut, ShaderKind::Domain, SignatureKind::Output, Packing::Vertex, "output"),
    (GeometryVertexIn, ShaderKind::Geometry, SignatureKind::Input, Packing::Vertex, "vertex input"),
    (GeometryIn, ShaderKind::Geometry, SignatureKind::Input, Packing::None, "primitive input"),
    (GeometryOut, ShaderKind::Geometry, SignatureKind::Output, Packing::Vertex, "output"),
    (PixelIn, ShaderKind::Pixel, SignatureKind::Input, Packing::Vertex, "input"),
    (PixelOut, ShaderKind::Pixel, SignatureKind::Output, Packing::Target, "output"),
    (ComputeIn, ShaderKind::Compute, SignatureKind::Input, Packing::None, "input"),
    (MeshIn, ShaderKind::Mesh, SignatureKind::Input, Packing::None, "input"),
    (MeshOut, ShaderKind::Mesh, SignatureKind::Output, Packing::Vertex, "vertex output"),
    (MeshPrimitiveOut, ShaderKind::Mesh, SignatureKind::PatchOrPrimitive, Packing::Vertex, "primitive output"),
    (AmplificationIn, ShaderKind::Amplification, SignatureKind::Input, Packing::None, "input"),
];

impl SigPoint {
    pub fn all() -> impl Iterator<Item = Self> {
        POINTS.iter().map(|row| row.0)
    }

    /// The point of one of a stage's signatures, if the stage has that signature.
    pub fn of(stage: ShaderKind, signature: SignatureKind) -> Option<Self> {
        let points = Self::all().filter(|point| point.stage() == stage && point.signature() == signature);
        points.min_by_key(|point| point.packing() == Packing::None)
    }

    pub fn stage(self) -> ShaderKind {
        POINTS[self as usize].1
    }

    pub fn signature(self) -> SignatureKind {
        POINTS[self as usize].2
    }

    pub fn packing(self) -> Packing {
        POINTS[self as usize].3
    }

    pub fn is_output(self) -> bool {
        self.signature() != SignatureKind::Input && self != DomainIn
    }
}

impl std::fmt::Display for SigPoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} shader {}", self.stage().describe(), POINTS[*self as usize].4)
    }
}

/// The points between the vertex shader's output and the pixel shader's input that carry a vertex.
const VERTICES: &[SigPoint] =
    &[VertexOut, HullPointIn, HullPointOut, DomainPointIn, DomainOut, GeometryVertexIn, GeometryOut, PixelIn];
/// The points where the rasteriser's system values are only data.
const PLAIN: &[SigPoint] = &[VertexIn, PatchOut, DomainIn];
const THREAD_IDS: &[Meaning] = &[(NotInSignature, 0, &[ComputeIn, MeshIn, AmplificationIn])];

/// An interpretation, the minor version of the first shader model that has it, and where it holds.
type Meaning = (Interpretation, u32, &'static [SigPoint]);

impl SemanticKind {
    /// The kind that a name without its index stands for: `Invalid` for an unknown name that starts with `SV_`.
    pub fn from_semantic(name: &str) -> Self {
        match name.split_at_checked(3) {
            Some((prefix, rest)) if prefix.eq_ignore_ascii_case("SV_") => {
                let found = Self::NAMED[1..].iter().find(|(_, known)| known.eq_ignore_ascii_case(rest));
                found.map_or(Self::Invalid, |(kind, _)| *kind)
            }
            _ => Self::Arbitrary,
        }
    }

    pub fn is_system_value(self) -> bool {
        Self::Arbitrary < self && self < Self::Invalid
    }

    pub fn is_depth(self) -> bool {
        matches!(self, Self::Depth | Self::DepthLessEqual | Self::DepthGreaterEqual)
    }

    pub fn interpretation(self, point: SigPoint, shader_model: Version) -> Interpretation {
        let holds = |(_, minor, points): &&Meaning| shader_model.at_least(6, *minor) && points.contains(&point);
        self.meanings().iter().find(holds).map_or(NotAvailable, |meaning| meaning.0)
    }

    #[rustfmt::skip]
    fn meanings(self) -> &'static [Meaning] {
        match self {
            Self::Arbitrary =>
                &[(Arbitrary, 0, VERTICES), (Arbitrary, 0, PLAIN), (Arbitrary, 0, &[MeshOut, MeshPrimitiveOut])],
            Self::VertexID => &[(SystemValue, 0, &[VertexIn])],
            Self::InstanceID => &[(SystemValue, 0, &[VertexIn]), (Arbitrary, 0, VERTICES)],
            Self::Position => &[(SystemValue, 0, VERTICES), (SystemValue, 0, &[MeshOut]), (Arbitrary, 0, PLAIN)],
            Self::RenderTargetArrayIndex | Self::ViewportArrayIndex =>
                &[(SystemValue, 0, VERTICES), (SystemValue, 0, &[MeshPrimitiveOut]), (Arbitrary, 0, PLAIN)],
            Self::ClipDistance | Self::CullDistance =>
                &[(ClipCull, 0, VERTICES), (ClipCull, 0, &[MeshOut]), (Arbitrary, 0, PLAIN)],
            Self::OutputControlPointID => &[(NotInSignature, 0, &[HullIn])],
            Self::DomainLocation => &[(NotInSignature, 0, &[DomainIn])],
            Self::PrimitiveID => &[
                (NotInSignature, 0, &[PatchFunctionIn, HullIn, DomainIn]), (Shadow, 0, &[GeometryIn]),
                (Generated, 0, &[GeometryOut, PixelIn]), (SystemValue, 0, &[MeshPrimitiveOut]),
            ],
            Self::GSInstanceID => &[(NotInSignature, 0, &[GeometryIn])],
            Self::SampleIndex => &[(Shadow, 0, &[PixelIn])],
            Self::IsFrontFace => &[(Generated, 0, &[GeometryOut, PixelIn])],
            Self::Coverage => &[(NotInSignature, 0, &[PixelIn]), (NotPacked, 0, &[PixelOut])],
            Self::InnerCoverage => &[(NotInSignature, 0, &[PixelIn])],
            Self::Target => &[(Target, 0, &[PixelOut])],
            Self::Depth | Self::DepthLessEqual | Self::DepthGreaterEqual | Self::StencilRef =>
                &[(NotPacked, 0, &[PixelOut])],
            Self::DispatchThreadID | Self::GroupID | Self::GroupIndex | Self::GroupThreadID => THREAD_IDS,
            Self::TessFactor | Self::InsideTessFactor => &[(TessFactor, 0, &[PatchOut, DomainIn])],
            Self::ViewID => &[
                (NotInSignature, 1, &[VertexIn, PatchFunctionIn, HullIn, DomainIn, GeometryIn, PixelIn]),
                (NotInSignature, 0, &[MeshIn]),
            ],
            Self::Barycentrics => &[(NotPacked, 1, &[PixelIn])],
            Self::ShadingRate => &[(SystemValue, 4, VERTICES), (SystemValue, 0, &[MeshPrimitiveOut])],
            Self::CullPrimitive => &[(NotInSignature, 0, &[PixelIn]), (NotPacked, 0, &[MeshPrimitiveOut])],
            Self::StartVertexLocation | Self::StartInstanceLocation => &[(NotInSignature, 8, &[VertexIn])],
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_in_any_letter_case() {
        assert_eq!(SemanticKind::from_semantic("sv_POSITION"), SemanticKind::Position);
        assert_eq!(SemanticKind::from_semantic("SV_Arbitrary"), SemanticKind::Invalid);
        assert_eq!(SemanticKind::from_semantic("Position"), SemanticKind::Arbitrary);
    }

    #[test]
    fn meaning_depends_on_point_and_shader_model() {
        assert!(SigPoint::all().enumerate().all(|(at, point)| point as usize == at));
        assert_eq!(SigPoint::of(ShaderKind::Hull, SignatureKind::Input), Some(HullPointIn));
        assert_eq!(SemanticKind::Position.interpretation(VertexIn, Version::new(6, 0)), Arbitrary);
        assert_eq!(SemanticKind::ShadingRate.interpretation(PixelIn, Version::new(6, 3)), NotAvailable);
        assert_eq!(SemanticKind::ShadingRate.interpretation(PixelIn, Version::new(6, 4)), SystemValue);
    }
}
