//! Removes what a shader does not need in order to run.

use spvdx_model::Module;
use spvdx_model::dxil::parts::{Content, ShaderHash};
use spvdx_model::dxil::{Container, Digest, PartName};
use spvdx_model::llvm::Version;
use spvdx_model::strip::{llvm, spirv};
use spvdx_writers::llvm::bitcode::to_bytes;

use crate::listing::required_module;
use crate::shader::Body;
use crate::{Error, Report, Shader, SignError, sign};

const DEBUG_AND_REFLECTION: [PartName; 6] =
    [PartName::ILDB, PartName::ILDN, PartName::SRCI, PartName::PDBI, PartName::STAT, PartName::RDEF];

/// What [`strip`] makes of a binary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stripped {
    /// The smaller binary.
    pub bytes: Vec<u8>,
    /// For a container that is not valid and so was not signed, what is wrong with it.
    pub unsigned_because: Option<Report>,
}

/// Removes debug information and reflection from a shader of any format. A valid container is signed again.
///
/// SPIR-V loses its names, sources and lines, its non-semantic and debug-info instructions (`DebugPrintf` too), and
/// the decorations that only reflection reads. A container keeps its root signature and its private data.
/// Current LLVM IR loses its debug information and the names of its blocks and results, and text stays text.
pub fn strip(bytes: &[u8]) -> Result<Stripped, Error> {
    let mut shader = Shader::from_bytes(bytes)?;
    match &mut shader.0 {
        Body::Module(module) if module.spirv().is_some() => spirv::strip(module),
        Body::Module(module) if Version::of(module).is_current() => {
            _ = llvm::remove_debug_info(module) | llvm::remove_local_names(module)
        }
        Body::Module(module) => _ = strip_program(module),
        Body::Container(container) => strip_container(container)?,
    }
    let bytes = shader.to_bytes_like(bytes)?;
    Ok(match matches!(shader.0, Body::Container(_)).then(|| sign(&bytes)) {
        Some(Ok(bytes)) => Stripped { bytes, unsigned_because: None },
        Some(Err(SignError::Invalid(report))) => Stripped { bytes, unsigned_because: Some(report) },
        Some(Err(SignError::Unreadable(error))) => return Err(error),
        Some(Err(SignError::BareBitcode)) | None => Stripped { bytes, unsigned_because: None },
    })
}

/// Whether there was anything to remove.
fn strip_program(module: &mut Module) -> bool {
    llvm::remove_debug_info(module) | llvm::remove_local_names(module) | llvm::remove_reflection(module)
}

fn strip_container(container: &mut Container) -> Result<(), Error> {
    if container.is_root_signature_only() {
        return Ok(());
    }
    let mut module = required_module(container, PartName::DXIL)?;
    if strip_program(&mut module) {
        let bitcode = to_bytes(&module)?;
        // A hash that takes in the source is what debuggers find the symbols by, and stays.
        if let Some(Content::Hash(ShaderHash { flags: 0, .. })) = container.content(PartName::HASH) {
            container.set(PartName::HASH, Content::Hash(ShaderHash { flags: 0, digest: Digest::md5(&bitcode) }));
        }
        container.set_bitcode(PartName::DXIL, bitcode);
    }
    DEBUG_AND_REFLECTION.into_iter().for_each(|name| container.remove(name));
    Ok(())
}
