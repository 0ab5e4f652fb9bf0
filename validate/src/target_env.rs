//! The environments that load SPIR-V, each with its own rules on top of the specification's.

use std::fmt;
use std::str::FromStr;

use spvdx_model::spirv::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Universal,
    Vulkan,
    OpenCl,
    OpenClEmbedded,
    OpenGl,
}

/// Where a SPIR-V module will be loaded. Parse one from its name, such as `vulkan1.3`; the default is `spv1.6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetEnv {
    name: &'static str,
    pub(crate) api: Api,
    /// The API's own version, as major and minor.
    pub(crate) api_version: (u8, u8),
    /// The newest SPIR-V that it loads.
    pub(crate) spirv: Version,
}

const fn env(name: &'static str, api: Api, api_version: (u8, u8), spirv: Version) -> TargetEnv {
    TargetEnv { name, api, api_version, spirv }
}

const DEFAULT: TargetEnv = env("spv1.6", Api::Universal, (1, 6), Version::V1_6);

const ALL: &[TargetEnv] = &[
    env("spv1.0", Api::Universal, (1, 0), Version::V1_0),
    env("spv1.1", Api::Universal, (1, 1), Version::V1_1),
    env("spv1.2", Api::Universal, (1, 2), Version::V1_2),
    env("spv1.3", Api::Universal, (1, 3), Version::V1_3),
    env("spv1.4", Api::Universal, (1, 4), Version::V1_4),
    env("spv1.5", Api::Universal, (1, 5), Version::V1_5),
    DEFAULT,
    env("vulkan1.0", Api::Vulkan, (1, 0), Version::V1_0),
    env("vulkan1.1", Api::Vulkan, (1, 1), Version::V1_3),
    env("vulkan1.1spv1.4", Api::Vulkan, (1, 1), Version::V1_4),
    env("vulkan1.2", Api::Vulkan, (1, 2), Version::V1_5),
    env("vulkan1.3", Api::Vulkan, (1, 3), Version::V1_6),
    env("vulkan1.4", Api::Vulkan, (1, 4), Version::V1_6),
    env("opencl1.2", Api::OpenCl, (1, 2), Version::V1_0),
    env("opencl2.0", Api::OpenCl, (2, 0), Version::V1_0),
    env("opencl2.1", Api::OpenCl, (2, 1), Version::V1_0),
    env("opencl2.2", Api::OpenCl, (2, 2), Version::V1_2),
    env("opencl1.2embedded", Api::OpenClEmbedded, (1, 2), Version::V1_0),
    env("opencl2.0embedded", Api::OpenClEmbedded, (2, 0), Version::V1_0),
    env("opencl2.1embedded", Api::OpenClEmbedded, (2, 1), Version::V1_0),
    env("opencl2.2embedded", Api::OpenClEmbedded, (2, 2), Version::V1_2),
    env("opengl4.0", Api::OpenGl, (4, 0), Version::V1_0),
    env("opengl4.1", Api::OpenGl, (4, 1), Version::V1_0),
    env("opengl4.2", Api::OpenGl, (4, 2), Version::V1_0),
    env("opengl4.3", Api::OpenGl, (4, 3), Version::V1_0),
    env("opengl4.5", Api::OpenGl, (4, 5), Version::V1_0),
];

impl TargetEnv {
    /// Every environment.
    pub fn all() -> &'static [Self] {
        ALL
    }

    /// As `--target-env` spells it.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The newest SPIR-V that it loads, as major and minor.
    pub fn spirv_version(self) -> (u8, u8) {
        (self.spirv.major(), self.spirv.minor())
    }

    /// Whether it is a version of Vulkan.
    #[inline]
    pub fn is_vulkan(self) -> bool {
        self.api == Api::Vulkan
    }

    /// Whether it is a version of OpenCL, in either profile.
    #[inline]
    pub fn is_opencl(self) -> bool {
        matches!(self.api, Api::OpenCl | Api::OpenClEmbedded)
    }
}

impl Default for TargetEnv {
    fn default() -> Self {
        DEFAULT
    }
}

impl FromStr for TargetEnv {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        ALL.iter().copied().find(|env| env.name == name).ok_or_else(|| {
            format!("the environments are {}", ALL.iter().map(|env| env.name).collect::<Vec<_>>().join(", "))
        })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
