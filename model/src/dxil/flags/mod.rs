//! Shader flags: the optional features that a program uses, as declared and as they follow from its code.

mod function;
mod requirements;

pub use requirements::{FunctionRequirements, Requirements};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShaderFlags(pub u64);

/// A row is the flag's bit, its name, its bit among the features of `SFI0` if it has one, and what it stands for.
macro_rules! flags {
    ($($bit:literal $name:ident $($feature:literal)?: $description:literal,)*) => {
        impl ShaderFlags {
            $(#[doc = $description] pub const $name: Self = Self(1 << $bit);)*
        }

        const FLAGS: &[(ShaderFlags, u64, &str)] = &[$((ShaderFlags::$name, 0 $(| 1 << $feature)?, $description)),*];
    };
}

flags! {
    0 DISABLE_OPTIMIZATIONS: "optimisation disabled",
    1 DISABLE_MATH_REFACTORING: "math refactoring disabled",
    2 DOUBLES 0: "doubles",
    3 EARLY_DEPTH_STENCIL: "early depth and stencil tests",
    4 RAW_AND_STRUCTURED_BUFFERS: "raw or structured buffers",
    5 LOW_PRECISION 4: "16-bit or minimum precision values",
    6 DOUBLE_EXTENSIONS 5: "division, fma or integer conversion of doubles",
    7 MSAD 6: "msad",
    8 ALL_RESOURCES_BOUND: "all resources bound",
    9 VIEWPORT_AND_TARGET_INDEX 13: "viewport or render target index before the geometry shader",
    10 INNER_COVERAGE 10: "inner coverage",
    11 STENCIL_REF 9: "stencil reference output",
    12 TILED_RESOURCES 8: "tiled resources",
    13 TYPED_UAV_LOAD_FORMATS 11: "typed UAV loads of several components",
    14 LEVEL_9_COMPARISON_FILTERING 7: "level 9 comparison filtering",
    15 MANY_UAVS 3: "more than 8 UAVs",
    16 UAVS_AT_EVERY_STAGE 2: "UAVs at every stage",
    17 BUFFERS_IN_SHADER_MODEL_4 1: "raw or structured buffers in Shader Model 4",
    18 RASTERIZER_ORDERED_VIEWS 12: "rasterizer-ordered views",
    19 WAVE_OPERATIONS 14: "wave operations",
    20 INT64 15: "64-bit integers",
    21 VIEW_ID 16: "view instancing",
    22 BARYCENTRICS 17: "barycentrics",
    23 NATIVE_LOW_PRECISION: "native 16-bit types",
    24 SHADING_RATE 19: "shading rate",
    25 RAYTRACING_TIER_1_1 20: "ray tracing tier 1.1",
    26 SAMPLER_FEEDBACK 21: "sampler feedback",
    27 ATOMIC64_ON_TYPED_RESOURCE 22: "64-bit atomics on typed resources",
    28 ATOMIC64_ON_GROUP_SHARED 23: "64-bit atomics on groupshared memory",
    29 DERIVATIVES_IN_MESH_STAGES 24: "derivatives in mesh or amplification shaders",
    30 RESOURCE_HEAP_INDEXING 25: "the resource descriptor heap",
    31 SAMPLER_HEAP_INDEXING 26: "the sampler descriptor heap",
    32 ATOMIC64_ON_HEAP_RESOURCE 28: "64-bit atomics on heap resources",
    33 RESOURCES_MAY_NOT_ALIAS: "UAVs that do not alias",
    34 ADVANCED_TEXTURE_OPERATIONS 29: "advanced texture operations",
    35 WRITABLE_MSAA_TEXTURES 30: "writable multisampled textures",
    37 SAMPLE_CMP_GRADIENT_OR_BIAS 31: "comparison sampling with a gradient or a bias",
    38 EXTENDED_COMMAND_INFO 32: "the draw's start vertex or instance",
    39 USES_DERIVATIVES 40: "derivatives",
    40 REQUIRES_GROUP 41: "a thread group",
}

impl ShaderFlags {
    /// The flags that say nothing of a whole module, only of a function.
    pub const OF_FUNCTIONS: Self = Self(Self::USES_DERIVATIVES.0 | Self::REQUIRES_GROUP.0);

    /// Whether any of `flags` is set.
    pub const fn has(self, flags: Self) -> bool {
        self.0 & flags.0 != 0
    }

    #[must_use]
    pub const fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }

    pub fn set(&mut self, flags: Self, is_set: bool) {
        *self = if is_set { *self | flags } else { self.without(flags) };
    }

    /// Sets `flags` if `condition` holds, and never clears them.
    pub fn add(&mut self, flags: Self, condition: bool) {
        self.0 |= if condition { flags.0 } else { 0 };
    }

    /// What each known flag that is set stands for.
    pub fn descriptions(self) -> impl Iterator<Item = &'static str> {
        FLAGS.iter().filter(move |row| self.has(row.0)).map(|row| row.2)
    }

    /// The flags that a program must declare exactly when its code calls for them. The others are its own choice.
    #[must_use]
    pub fn derived(self) -> Self {
        let chosen = Self::DISABLE_OPTIMIZATIONS
            | Self::DISABLE_MATH_REFACTORING
            | Self::EARLY_DEPTH_STENCIL
            | Self::ALL_RESOURCES_BOUND
            | Self::LEVEL_9_COMPARISON_FILTERING
            | Self::RASTERIZER_ORDERED_VIEWS
            | Self::NATIVE_LOW_PRECISION;
        Self(FLAGS.iter().fold(0, |known, row| known | row.0.0) & self.0).without(chosen)
    }

    /// The same as the feature bits of the `SFI0` and `RDAT` parts.
    pub fn features(self) -> u64 {
        const MINIMUM_PRECISION: u64 = 1 << 4;
        const NATIVE_16_BIT: u64 = 1 << 18;
        let features = FLAGS.iter().filter(|row| self.has(row.0)).fold(0, |features, row| features | row.1);
        let is_native = self.has(Self::LOW_PRECISION) && self.has(Self::NATIVE_LOW_PRECISION);
        if is_native { features & !MINIMUM_PRECISION | NATIVE_16_BIT } else { features }
    }
}

impl std::ops::BitOr for ShaderFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn low_precision_is_one_of_two_features() {
        assert_eq!(ShaderFlags::LOW_PRECISION.features(), 0x10);
        assert_eq!((ShaderFlags::LOW_PRECISION | ShaderFlags::NATIVE_LOW_PRECISION).features(), 0x40000);
        assert_eq!(ShaderFlags::NATIVE_LOW_PRECISION.features(), 0);
    }
}
