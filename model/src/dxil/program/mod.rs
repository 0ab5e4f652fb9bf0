//! What a DXIL module's metadata says: its versions, entry points, signatures and resources.

mod annotations;
mod entry_points;
mod field;
mod handles;
mod nodes;
mod resources;
mod signatures;
mod subobjects;

use rustc_hash::FxHashMap;

pub use annotations::{
    Annotations, FieldAnnotation, MatrixShape, MatrixType, PayloadAnnotation, StructAnnotation, tag as annotation_tag,
};
pub use entry_points::{EntryPoint, GeometryState, MeshState, TessellationState, WaveSize, entry_tag};
use field::{Field, Read, Reader};
pub use field::{MetadataError, MetadataErrorKind};
pub use handles::{Binding, Handle, HandleOrigin, ResourceProperties};
pub use nodes::{DispatchGridField, NodeId, NodeIo, NodeState};
pub use resources::{Resource, Resources, tag as resource_tag};
pub use signatures::{SignatureElement, element_tag};
pub use subobjects::{Subobject, SubobjectBody};

use super::{ShaderFlags, ShaderKind, Version};
use crate::llvm::{Metadata, op};
use crate::{Id, Inst, Module, printable};

/// The names of DXIL's named metadata.
pub mod metadata_name {
    pub const VERSION: &str = "dx.version";
    pub const VALIDATOR_VERSION: &str = "dx.valver";
    pub const SHADER_MODEL: &str = "dx.shaderModel";
    pub const ENTRY_POINTS: &str = "dx.entryPoints";
    pub const RESOURCES: &str = "dx.resources";
    pub const TYPE_ANNOTATIONS: &str = "dx.typeAnnotations";
    pub const PAYLOAD_ANNOTATIONS: &str = "dx.dxrPayloadAnnotations";
    pub const TARGET_TYPES: &str = "dx.targetTypes";
    pub const VIEW_ID_STATE: &str = "dx.viewIdState";
    /// Only until the module is put in a container, which has a part for it.
    pub const ROOT_SIGNATURE: &str = "dx.rootSignature";
    /// Only until the module is put in a container, whose `RDAT` part holds them.
    pub const SUBOBJECTS: &str = "dx.subobjects";
}

/// The typed view of a module's metadata. Each item has the node that it was read from.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub dxil_version: Version,
    /// The validator whose rules and container format it follows. 0.0 means that it is not to be validated.
    pub validator_version: Version,
    pub shader_model: Version,
    /// The stage, or `Library`.
    pub kind: ShaderKind,
    pub dxil_version_node: Inst,
    pub validator_version_node: Inst,
    pub shader_model_node: Inst,
    /// The flags that it declares.
    pub flags: ShaderFlags,
    /// The first record of `dx.entryPoints`, which has the flags and the resources.
    pub root_node: Inst,
    pub auto_binding_space: Option<u32>,
    /// One, unless it is a library. A library's first record is no entry point and is not here.
    pub entry_points: Vec<EntryPoint>,
    pub resources: Resources,
    pub annotations: Annotations,
    pub subobjects: Vec<Subobject>,
    /// A serialised root signature, or nothing.
    pub root_signature: Vec<u8>,
    /// Which outputs depend on which inputs and on the view, as `dx.viewIdState` has it.
    pub view_id_state: Vec<u32>,
    /// What could not be read. An item with an error is left out or incomplete.
    pub errors: Vec<MetadataError>,
    entry_by_function: FxHashMap<Id, usize>,
    hulls_by_patch_function: FxHashMap<Id, Vec<usize>>,
}

/// The module's named metadata.
struct Roots<'r, 'm>(&'r Reader<'m>, Vec<Metadata<'m>>);

impl<'r, 'm> Roots<'r, 'm> {
    /// Null if it is absent.
    fn list(&self, name: &'static str) -> Field<'r, 'm> {
        let found = self.1.iter().copied().find(|named| named.name() == name.as_bytes());
        self.0.field(found.unwrap_or(Metadata(self.0.module.inst(Inst::NONE))), name)
    }

    fn required(&self, name: &'static str) -> Read<Field<'r, 'm>> {
        let list = self.list(name);
        if list.is_null() {
            return Err(list.error(MetadataErrorKind::Missing, format!("the module has no !{name}")));
        }
        Ok(list)
    }

    /// Reads the one node of a list, if there is such a list.
    fn optional<T>(&self, name: &'static str, read: impl FnOnce(Field<'r, 'm>) -> Read<T>) -> Option<T> {
        let list = Some(self.list(name)).filter(|list| !list.is_null())?;
        self.0.keep(list.record([name]).and_then(|[node]| read(node)))
    }
}

impl Program {
    /// The minor version of `lib_6_x`, a library that is only for linking.
    pub const OFFLINE_MINOR: u32 = 15;

    /// Reads all that it can, and lists the rest in [`Self::errors`].
    pub fn read(module: &Module) -> Self {
        let reader = Reader::new(module);
        let head = module.insts().take_while(|inst| inst.op() != op::Function);
        let roots = Roots(&reader, head.filter(|inst| inst.op() == op::NamedMetadata).map(Metadata).collect());
        let mut program = Self { kind: ShaderKind::Invalid, ..Self::default() };

        let dxil_version = roots.required(metadata_name::VERSION).and_then(|list| list.record(["the DXIL version"]));
        (program.dxil_version, program.dxil_version_node) =
            reader.keep(dxil_version.and_then(|[node]| read_version(node))).unwrap_or_default();
        (program.validator_version, program.validator_version_node) =
            roots.optional(metadata_name::VALIDATOR_VERSION, read_version).unwrap_or((Version::new(1, 0), Inst::NONE));
        // The meaning of everything else depends on the shader model.
        if reader.keep(program.read_shader_model(&roots)).is_some() {
            reader.keep(program.read_entry_points(&roots));
            program.annotations = Annotations::read(&roots, &program);
            program.root_signature = roots.optional(metadata_name::ROOT_SIGNATURE, Field::bytes).unwrap_or_default();
            program.view_id_state = roots.optional(metadata_name::VIEW_ID_STATE, read_words).unwrap_or_default();
            if program.is_library() {
                program.subobjects = subobjects::read(roots.list(metadata_name::SUBOBJECTS));
            }
        }
        program.errors = reader.take_errors();
        program
    }

    fn read_shader_model(&mut self, roots: &Roots<'_, '_>) -> Read<()> {
        let [node] = roots.required(metadata_name::SHADER_MODEL)?.record(["the shader model"])?;
        let [profile, major, minor] = node.record(["the profile", "the major version", "the minor version"])?;
        let (profile, version) = (profile.string()?, Version::new(major.u32()?, minor.u32()?));
        let exists = |kind: &ShaderKind| {
            let is_offline = *kind == ShaderKind::Library && version == Version::new(6, Self::OFFLINE_MINOR);
            is_offline || (kind.first_shader_model()..=Version::LATEST_SHADER_MODEL).contains(&version)
        };
        self.kind = ShaderKind::from_profile(&profile).filter(exists).ok_or_else(|| {
            let message = format!("there is no profile {}_{}_{}", printable(&profile), version.major, version.minor);
            node.error(MetadataErrorKind::UnknownShaderModel, message)
        })?;
        (self.shader_model, self.shader_model_node) = (version, node.place());
        Ok(())
    }

    fn read_entry_points(&mut self, roots: &Roots<'_, '_>) -> Read<()> {
        let list = roots.required(metadata_name::ENTRY_POINTS)?;
        let [first] = if self.is_library() { list.prefix(["the library"]) } else { list.record(["the entry point"]) }?;
        let root = EntryPoint::read(first, self)?;
        (self.flags, self.auto_binding_space, self.root_node) = (root.flags, root.auto_binding_space, root.node);
        self.resources = Resources::read(first.at(EntryPoint::RESOURCES_FIELD, "the resources"), self.shader_model)?;
        self.entry_points = if self.is_library() {
            let records = list.items("an entry point")?.skip(1);
            records.filter_map(|record| record.reader.keep(EntryPoint::read(record, self))).collect()
        } else {
            vec![root]
        };
        for (index, entry) in self.entry_points.iter().enumerate() {
            self.entry_by_function.insert(entry.function, index);
            if entry.kind == ShaderKind::Hull {
                self.hulls_by_patch_function.entry(entry.tessellation.patch_function).or_default().push(index);
            }
        }
        Ok(())
    }

    pub fn is_library(&self) -> bool {
        self.kind == ShaderKind::Library
    }

    /// The entry point of a module that is not a library.
    pub fn only_entry_point(&self) -> Option<&EntryPoint> {
        self.entry_points.first().filter(|_| !self.is_library())
    }

    /// The position in [`Self::entry_points`] of a function's entry point.
    pub fn entry_index(&self, function: Id) -> Option<usize> {
        self.entry_by_function.get(&function).copied()
    }

    pub fn entry_point(&self, function: Id) -> Option<&EntryPoint> {
        self.entry_points.get(self.entry_index(function)?)
    }

    /// The positions in [`Self::entry_points`] of the hull shaders whose patch constant function this is.
    pub fn hull_shaders_of(&self, function: Id) -> &[usize] {
        self.hulls_by_patch_function.get(&function).map_or(&[], Vec::as_slice)
    }

    pub fn is_patch_function(&self, function: Id) -> bool {
        self.hulls_by_patch_function.contains_key(&function)
    }

    /// Whether it follows validator 1.`minor` or a later one. What is not to be validated follows the latest.
    pub fn validator_at_least(&self, minor: u32) -> bool {
        self.validator_version.major == 0 || self.validator_version.at_least(1, minor)
    }

    /// Whether it is DXIL 1.`minor` or later. Here too, version 0 stands for the latest.
    pub fn dxil_at_least(&self, minor: u32) -> bool {
        self.dxil_version.major == 0 || self.dxil_version.at_least(1, minor)
    }

    /// Whether `half` and `i16` are minimum precision types, which take 32 bits in memory.
    pub fn uses_min_precision(&self) -> bool {
        !self.flags.has(ShaderFlags::NATIVE_LOW_PRECISION)
    }

    /// Whether its shader model is not released yet. Only those have the experimental operations.
    pub fn is_preview(&self) -> bool {
        self.shader_model.is_preview()
    }

    /// The name of its profile, such as `ps_6_0`.
    pub fn profile(&self) -> String {
        let Version { major, minor } = self.shader_model;
        let minor = if minor == Self::OFFLINE_MINOR { "x".into() } else { minor.to_string() };
        format!("{}_{major}_{minor}", self.kind.profile().unwrap_or("invalid"))
    }
}

fn read_version(node: Field<'_, '_>) -> Read<(Version, Inst)> {
    let [major, minor] = node.record(["the major version", "the minor version"])?;
    let [major, minor] = [major.u64()?, minor.u64()?].map(|number| number.try_into().unwrap_or(u32::MAX));
    Ok((Version::new(major, minor), node.place()))
}

/// An array of zeros says nothing.
fn read_words(node: Field<'_, '_>) -> Read<Vec<u32>> {
    let is_zero = node.len() == 1 && node.node.element(0).value().is_some_and(|array| array.op() == op::ConstantNull);
    let words = if is_zero { Vec::new() } else { node.data(32)? };
    Ok(if words.iter().all(|&word| word == 0) { Vec::new() } else { words })
}
