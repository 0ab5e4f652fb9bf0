//! A whole container from a module and its bitcode.

use super::Deriver;
use crate::analysis::{CallGraph, Functions};
use crate::dxil::parts::{Content, DebugName, ProgramPart, ShaderHash, ShaderVersion};
use crate::dxil::{Container, Digest, Part, PartName, Program, Requirements, Version, metadata_name};
use crate::llvm::named_metadata;
use crate::{Editor, Module};

/// What goes in a container beside the derived parts.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// The module without debug information, and [without what parts hold](without_part_metadata).
    pub bitcode: Vec<u8>,
    /// The module with its debug information.
    pub debug_bitcode: Option<Vec<u8>>,
    /// The module's declarations and metadata, for reflection.
    pub reflection_bitcode: Option<Vec<u8>>,
    /// A library has none.
    pub root_signature: Option<Content>,
}

/// An unsigned container with every part that the module needs, in DXC's order.
pub fn container(module: &Module, program: &Program, contents: Contents) -> Container {
    let functions = Functions::new(module);
    let requirements = Requirements::new(module, program, &functions, &CallGraph::new(module, &functions));
    let mut parts = Deriver { module, program, functions: &functions, requirements: &requirements }.parts();
    let program_part = |bitcode| {
        let (version, Version { major, minor }) = (program.shader_version(), program.dxil_version);
        Content::Program(ProgramPart::new(version, (major, minor), bitcode))
    };
    let digest = Digest::md5(&contents.bitcode);
    let has_debug_name = contents.debug_bitcode.is_some() && program.validator_at_least(1);
    let debug_name = has_debug_name.then(|| DebugName { flags: 0, name: format!("{digest}.pdb").into_bytes() });
    let others = [
        (PartName::RTS0, contents.root_signature),
        (PartName::ILDB, contents.debug_bitcode.map(program_part)),
        (PartName::STAT, contents.reflection_bitcode.map(program_part)),
        (PartName::ILDN, debug_name.map(Content::DebugName)),
        (PartName::HASH, program.validator_at_least(5).then_some(Content::Hash(ShaderHash { flags: 0, digest }))),
        (PartName::DXIL, Some(program_part(contents.bitcode))),
    ];
    parts.extend(others.into_iter().filter_map(|(name, content)| Some(Part::new(name, content?))));
    Container::new(parts)
}

/// The module without its root signature and subobjects, which a container holds in parts; none if it has neither.
pub fn without_part_metadata(module: &Module) -> Option<Module> {
    let named = [metadata_name::ROOT_SIGNATURE, metadata_name::SUBOBJECTS].map(|name| named_metadata(module, name));
    let mut editor = named.iter().any(Option::is_some).then(|| Editor::new(module.clone()))?;
    named.into_iter().flatten().for_each(|list| editor.remove(list.handle()));
    Some(editor.finish())
}

impl Program {
    /// What the header of its part says of it.
    pub fn shader_version(&self) -> ShaderVersion {
        ShaderVersion::new(self.kind.0, self.shader_model.major, self.shader_model.minor)
    }
}
