//! Shader stages, versions, and the enumerations in each stage's properties.

use std::fmt;

/// A version of DXIL, of the validator or of the shader model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    /// The newest DXIL, and the newest validator, that spvdx knows.
    pub const LATEST_DXIL: Self = Self::new(1, 10);
    pub const LATEST_SHADER_MODEL: Self = Self::new(6, 10);
    /// Later shader models are previews.
    pub const LATEST_RELEASED_SHADER_MODEL: Self = Self::new(6, 9);

    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// Whether it is a shader model that is not released yet.
    pub fn is_preview(self) -> bool {
        self > Self::LATEST_RELEASED_SHADER_MODEL && self <= Self::LATEST_SHADER_MODEL
    }

    pub fn at_least(self, major: u32, minor: u32) -> bool {
        self >= Self::new(major, minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

enumerations! {
    ShaderKind {
        Pixel = 0, Vertex = 1, Geometry = 2, Hull = 3, Domain = 4, Compute = 5, Library = 6, RayGeneration = 7,
        Intersection = 8, AnyHit = 9, ClosestHit = 10, Miss = 11, Callable = 12, Mesh = 13, Amplification = 14,
        Node = 15, Invalid = 16,
    }
    /// What a geometry shader reads. Patches of 1 to 32 control points lie between the last two.
    InputPrimitive {
        Undefined = 0, Point = 1, Line = 2, Triangle = 3, LineWithAdjacency = 6, TriangleWithAdjacency = 7,
        Patch1 = 8, Patch32 = 39,
    }
    PrimitiveTopology { Undefined = 0, PointList = 1, LineList = 2, LineStrip = 3, TriangleList = 4, TriangleStrip = 5 }
    TessellatorDomain { Undefined = 0, IsoLine = 1, Tri = 2, Quad = 3 }
    TessellatorPartitioning { Undefined = 0, Integer = 1, Pow2 = 2, FractionalOdd = 3, FractionalEven = 4 }
    TessellatorOutputPrimitive { Undefined = 0, Point = 1, Line = 2, TriangleCw = 3, TriangleCcw = 4 }
    MeshOutputTopology { Undefined = 0, Line = 1, Triangle = 2 }
    NodeLaunchType { Invalid = 0, Broadcasting = 1, Coalescing = 2, Thread = 3 }
    SubobjectKind {
        StateObjectConfig = 0, GlobalRootSignature = 1, LocalRootSignature = 2, SubobjectToExportsAssociation = 8,
        RaytracingShaderConfig = 9, RaytracingPipelineConfig = 10, HitGroup = 11, RaytracingPipelineConfig1 = 12,
    }
    HitGroupType { Triangle = 0, ProceduralPrimitive = 1 }
    /// The part of [`NodeIoFlags`] that says which HLSL type a node's input or output has.
    NodeIoKind {
        Invalid = 0, EmptyInput = 0x09, NodeOutput = 0x06, NodeOutputArray = 0x16, EmptyOutput = 0x0A,
        EmptyOutputArray = 0x1A, DispatchNodeInputRecord = 0x61, GroupNodeInputRecords = 0x41,
        ThreadNodeInputRecord = 0x21, RWDispatchNodeInputRecord = 0x65, RWGroupNodeInputRecords = 0x45,
        RWThreadNodeInputRecord = 0x25, GroupNodeOutputRecords = 0x46, ThreadNodeOutputRecords = 0x26,
    }
}

bit_sets! {
    /// `DispatchRecord` is both of the two before it.
    NodeIoFlags {
        Input = 1, Output = 2, ReadWrite = 4, EmptyRecord = 8, NodeArray = 0x10, ThreadRecord = 0x20,
        GroupRecord = 0x40, DispatchRecord = 0x60, TrackRwInputSharing = 0x100, GloballyCoherent = 0x200,
    }
}

impl NodeIoFlags {
    pub fn kind(self) -> NodeIoKind {
        NodeIoKind(self.0 & 0x7F)
    }
}

impl InputPrimitive {
    /// How many vertices it has; 0 if it is undefined.
    pub fn vertex_count(self) -> u32 {
        match self {
            Self::Point | Self::Line | Self::Triangle => self.0,
            Self::LineWithAdjacency => 4,
            Self::TriangleWithAdjacency => 6,
            _ if (Self::Patch1..=Self::Patch32).contains(&self) => self.0 - Self::Patch1.0 + 1,
            _ => 0,
        }
    }
}

/// For each kind in order: the start of its profile's name, if it has a profile, and its name in a sentence.
const SHADER_KINDS: [(&str, &str); 16] = [
    ("ps", "pixel"),
    ("vs", "vertex"),
    ("gs", "geometry"),
    ("hs", "hull"),
    ("ds", "domain"),
    ("cs", "compute"),
    ("lib", "library"),
    ("", "ray generation"),
    ("", "intersection"),
    ("", "any-hit"),
    ("", "closest-hit"),
    ("", "miss"),
    ("", "callable"),
    ("ms", "mesh"),
    ("as", "amplification"),
    ("", "node"),
];

impl ShaderKind {
    /// `ps`, `lib` and so on. The stages that only libraries hold have none.
    pub fn profile(self) -> Option<&'static str> {
        SHADER_KINDS.get(self.0 as usize).map(|kind| kind.0).filter(|profile| !profile.is_empty())
    }

    pub fn from_profile(profile: &str) -> Option<Self> {
        Stages::ALL.iter().find(|kind| kind.profile() == Some(profile))
    }

    /// The word before "shader" in a sentence.
    pub fn describe(self) -> &'static str {
        SHADER_KINDS.get(self.0 as usize).map_or("unknown", |kind| kind.1)
    }

    pub fn is_ray_tracing(self) -> bool {
        (Self::RayGeneration..=Self::Callable).contains(&self)
    }

    /// What the parameters of its function are. Only some ray tracing stages have any.
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::AnyHit | Self::ClosestHit => &["payload", "attributes"],
            Self::Miss => &["payload"],
            Self::Callable => &["parameter"],
            _ => &[],
        }
    }

    pub fn is_mesh_stage(self) -> bool {
        matches!(self, Self::Mesh | Self::Amplification)
    }

    pub fn first_shader_model(self) -> Version {
        let minor = match self {
            Self::Library => 1,
            _ if self.is_ray_tracing() => 3,
            _ if self.is_mesh_stage() => 5,
            Self::Node => 8,
            _ => 0,
        };
        Version::new(6, minor)
    }

    /// Whether it runs in thread groups.
    pub fn has_thread_group(self) -> bool {
        Stages::GROUPED.contains(self)
    }
}

/// A set of shader kinds, with a bit for each kind's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stages(pub u32);

impl Stages {
    pub const ALL: Self = Self::before(ShaderKind::Invalid);
    /// Those with a thread group.
    pub const GROUPED: Self =
        Self::of(&[ShaderKind::Compute, ShaderKind::Mesh, ShaderKind::Amplification, ShaderKind::Node]);
    /// Those whose lanes form quads, and library functions.
    pub const QUADS: Self = Self::GROUPED.with(ShaderKind::Pixel).with(ShaderKind::Library);
    /// Those that may trace a ray, and library functions.
    pub const TRACING: Self =
        Self::of(&[ShaderKind::Library, ShaderKind::RayGeneration, ShaderKind::ClosestHit, ShaderKind::Miss]);
    /// Those that run for a hit, and library functions.
    pub const HIT: Self =
        Self::of(&[ShaderKind::Library, ShaderKind::Intersection, ShaderKind::AnyHit, ShaderKind::ClosestHit]);
    /// Those that run for a ray, and library functions.
    pub const RAY: Self = Self::HIT.with(ShaderKind::Miss);
    /// Every ray tracing stage, and library functions.
    pub const RAY_TRACING: Self = Self::RAY.with(ShaderKind::RayGeneration).with(ShaderKind::Callable);

    /// The kinds with a lower number, which are older.
    pub(crate) const fn before(kind: ShaderKind) -> Self {
        Self((1 << kind.0) - 1)
    }

    pub const fn of(kinds: &[ShaderKind]) -> Self {
        match kinds {
            [] => Self(0),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub const fn with(self, kind: ShaderKind) -> Self {
        if kind.0 < ShaderKind::Invalid.0 { Self(self.0 | 1 << kind.0) } else { self }
    }

    pub const fn contains(self, kind: ShaderKind) -> bool {
        kind.0 < ShaderKind::Invalid.0 && self.0 & 1 << kind.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = ShaderKind> {
        (0..ShaderKind::Invalid.0).map(ShaderKind).filter(move |&kind| self.contains(kind))
    }
}

impl std::ops::BitAnd for Stages {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(ShaderKind::describe).collect::<Vec<_>>().join(", "))
    }
}
