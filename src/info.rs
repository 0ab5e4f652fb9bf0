//! What a binary needs and offers, without its code.

use serde::Serialize;
use spvdx_model::Module;
use spvdx_model::dxil::parts::Content;
use spvdx_model::dxil::{Container, DigestState, PartName};
use spvdx_model::interface::Interface;
use spvdx_model::spirv::ByteOrder;

use crate::shader::{Body, module_in, refuse_damaged};
use crate::{Error, Format, Shader};

/// Reflection, in the same terms for both formats.
///
/// Types are spelled as in HLSL: `float4`, `uint[3]`. `float3x4` is three vectors of four, which in SPIR-V is three
/// columns, and it is row-major where those vectors are contiguous, which in SPIR-V is `ColMajor`.
pub mod interface {
    pub use spvdx_model::interface::{
        Argument, Element, EntryPoint, Interface, Member, Mode, Resource, ResourceKind, SpecConstant, Stage,
    };
}

/// A description of a binary. It serialises to the JSON of `spvdx info --format json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// Which format it has.
    pub format: Format,
    /// The file's bytes.
    pub size: usize,
    /// Whether it is SPIR-V whose words have their high byte first.
    pub big_endian: bool,
    /// Whether a container is signed.
    pub digest: Option<DigestState>,
    /// The name of the file that holds a container's debug information.
    pub debug_name: Option<String>,
    /// Empty for a container that holds only a root signature.
    #[serde(flatten)]
    pub interface: Interface,
    /// A container's parts, in order.
    pub parts: Vec<PartInfo>,
}

/// One part of a DXIL container.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PartInfo {
    /// Its four characters, such as `PSV0`.
    pub name: String,
    /// What a part of this name holds, where that is known.
    pub description: Option<&'static str>,
    /// Of its content, in bytes from the start of the file.
    pub offset: usize,
    /// Of its content, in bytes.
    pub size: usize,
}

impl Info {
    /// Describes a binary of any format, or current LLVM IR as text.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let shader = Shader::from_bytes(bytes)?;
        let (format, interface) = (shader.format(), shader.interface()?);
        let mut info = Self {
            format,
            size: bytes.len(),
            big_endian: false,
            digest: None,
            debug_name: None,
            interface,
            parts: Vec::new(),
        };
        match &shader.0 {
            Body::Module(module) => info.big_endian = module.spirv().is_some_and(|it| it.byte_order == ByteOrder::Big),
            Body::Container(container) => info.describe(container),
        }
        Ok(info)
    }

    fn describe(&mut self, container: &Container) {
        self.digest = Some(container.digest_state());
        if let Some(Content::DebugName(debug_name)) = container.content(PartName::ILDN) {
            self.debug_name = Some(String::from_utf8_lossy(&debug_name.name).into_owned());
        }
        let parts = container.parts().iter().map(|part| PartInfo {
            name: part.name.to_string(),
            description: part.name.description(),
            offset: part.offset,
            size: part.size,
        });
        self.parts = parts.collect();
    }
}

impl Shader {
    /// What an application or a neighbouring stage sees of it.
    pub fn interface(&self) -> Result<Interface, Error> {
        match &self.0 {
            Body::Module(module) if module.spirv().is_some() => Ok(Interface::of_spirv(module)?),
            Body::Module(module) if self.format() == Format::Llvm => Ok(Interface::of_llvm(module)?),
            Body::Module(module) => Ok(Interface::of_dxil(module, None)?),
            Body::Container(container) => {
                refuse_damaged(container)?;
                let Some(module) = module_in(container, PartName::DXIL)? else { return Ok(Interface::default()) };
                Ok(Interface::of_dxil(&module, reflection_in(container)?.as_ref())?)
            }
        }
    }
}

/// The module that still has the names and layouts of resources.
pub(crate) fn reflection_in(container: &Container) -> Result<Option<Module>, Error> {
    module_in(container, if container.program(PartName::STAT).is_some() { PartName::STAT } else { PartName::ILDB })
}
