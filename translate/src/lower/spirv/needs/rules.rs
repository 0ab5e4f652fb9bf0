//! The capabilities that the specifications ask for in prose, or of which the grammar only lists alternatives.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{
    BuiltIn, Capability as C, Class, Decoration, Dim, ExecutionModel, ExtSet, Extension, GroupOperation, ImageFormat,
    StorageClass, Version, ext_inst_of, op, opcode_info,
};
use spvdx_model::{Id, InstRef, Module, Role};

/// The operands of `OpTypeImage`.
const DIM: usize = 1;
const ARRAYED: usize = 3;
const MULTISAMPLED: usize = 4;
const SAMPLED: usize = 5;
pub const FORMAT: usize = 6;
/// The value of `SAMPLED` for a storage image.
const STORAGE: u32 = 2;

/// The types of 8 and 16 bits. A set of them is a mask with their positions here.
const NARROW_TYPES: [(spvdx_model::Op, u32, C); 3] =
    [(op::TypeInt, 8, C::Int8), (op::TypeInt, 16, C::Int16), (op::TypeFloat, 16, C::Float16)];
const EIGHT_BITS: u8 = 1;

/// Calls `need` with each capability and the place of what needs it.
pub fn apply(module: &Module, version: Version, mut need: impl FnMut(C, usize)) {
    let is_buffer_block = |inst: &InstRef| inst.op() == op::Decorate && inst.word(1) == Decoration::BufferBlock.0;
    let buffer_blocks = module.insts().filter(is_buffer_block).map(|inst| inst.id(0)).collect();
    let mut stages = FxHashMap::<Id, Vec<_>>::default();
    for entry in module.insts().filter(|inst| inst.op() == op::EntryPoint) {
        entry
            .ids_from(entry.after_string(2))
            .for_each(|id| stages.entry(id).or_default().push(ExecutionModel(entry.word(0))));
    }
    let rules = Rules { version, buffer_blocks, stages };

    for inst in module.insts() {
        rules.instruction(inst, &mut |capability| need(capability, inst.offset()));
    }
    rules.narrow_types(module, need);
}

struct Rules {
    version: Version,
    buffer_blocks: FxHashSet<Id>,
    /// The stages whose interface lists each variable.
    stages: FxHashMap<Id, Vec<ExecutionModel>>,
}

/// The type of a descriptor, from that of its variable.
fn descriptor_type(variable: InstRef<'_>) -> InstRef<'_> {
    let pointee = variable.type_def().arg(1);
    if matches!(pointee.op(), op::TypeArray | op::TypeRuntimeArray) { pointee.arg(0) } else { pointee }
}

fn image_type(ty: InstRef<'_>, need: &mut dyn FnMut(C)) {
    let (is_storage, is_arrayed) = (ty.word(SAMPLED) == STORAGE, ty.word(ARRAYED) != 0);
    match Dim(ty.word(DIM)) {
        Dim::_1D if is_storage => need(C::Image1D),
        Dim::Buffer if is_storage => need(C::ImageBuffer),
        Dim::Rect if is_storage => need(C::ImageRect),
        Dim::Cube if is_arrayed => need(if is_storage { C::ImageCubeArray } else { C::SampledCubeArray }),
        Dim::SubpassData => return,
        _ => {}
    }
    if is_storage && ty.word(MULTISAMPLED) != 0 {
        need(C::StorageImageMultisample);
        is_arrayed.then(|| need(C::ImageMSArray));
    }
    if ty.arg(0).word(0) == 64 {
        need(C::Int64ImageEXT);
    }
}

pub fn dot_product_input(inst: InstRef<'_>) -> C {
    let ty = inst.arg(0).type_def();
    match (ty.op(), ty.arg(0).word(0), ty.word(1)) {
        (op::TypeInt, ..) => C::DotProductInput4x8BitPacked,
        (_, 8, 4) => C::DotProductInput4x8Bit,
        _ => C::DotProductInputAll,
    }
}

pub fn atomic(inst: InstRef<'_>) -> Option<C> {
    let pointee = inst.arg(0).type_def().arg(1);
    let by_width = |choices: [C; 3]| match pointee.word(0) {
        _ if pointee.op() == op::TypeVector => C::AtomicFloat16VectorNV,
        16 => choices[0],
        32 => choices[1],
        _ => choices[2],
    };
    match inst.op() {
        op::AtomicFAddEXT => Some(by_width([C::AtomicFloat16AddEXT, C::AtomicFloat32AddEXT, C::AtomicFloat64AddEXT])),
        op::AtomicFMinEXT | op::AtomicFMaxEXT => {
            Some(by_width([C::AtomicFloat16MinMaxEXT, C::AtomicFloat32MinMaxEXT, C::AtomicFloat64MinMaxEXT]))
        }
        _ => (pointee.op() == op::TypeInt && pointee.word(0) == 64).then_some(C::Int64Atomics),
    }
}

/// What only AMD's extensions allow of 16-bit types. glslang declares them for its ordinary ones too.
pub fn extension_for_16_bits(inst: InstRef<'_>) -> Option<Extension> {
    let is_derivative = opcode_info(inst.op()).is_some_and(|info| info.class == Class::Derivative);
    let glsl = ext_inst_of(inst).filter(|(set, _)| *set == ExtSet::Glsl).map(|(_, info)| info.number);
    let (ty, extension) = match glsl {
        Some(Glsl::Frexp) => (inst.arg_ty(3).pointee(), Extension::SPV_AMD_gpu_shader_int16),
        Some(Glsl::FrexpStruct) => (inst.ty().part(1), Extension::SPV_AMD_gpu_shader_int16),
        Some(Glsl::InterpolateAtCentroid..=Glsl::InterpolateAtOffset) => {
            (inst.ty(), Extension::SPV_AMD_gpu_shader_half_float)
        }
        _ if is_derivative => (inst.ty(), Extension::SPV_AMD_gpu_shader_half_float),
        _ => return None,
    };
    (ty.width() == 16).then_some(extension)
}

impl Rules {
    fn instruction(&self, inst: InstRef<'_>, need: &mut dyn FnMut(C)) {
        let has_no_format = || {
            let image = inst.arg(0).type_def();
            image.word(FORMAT) == ImageFormat::Unknown.0 && image.word(DIM) != Dim::SubpassData.0
        };
        let capability = match inst.op() {
            op::TypeInt if inst.word(0) == 64 => Some(C::Int64),
            op::TypeFloat if inst.word(0) == 64 => Some(C::Float64),
            op::TypeImage => return image_type(inst, need),
            op::ImageRead | op::ImageSparseRead if has_no_format() => Some(C::StorageImageReadWithoutFormat),
            op::ImageWrite if has_no_format() => Some(C::StorageImageWriteWithoutFormat),
            op::Variable if inst.type_def().arg(1).op() == op::TypeRuntimeArray => Some(C::RuntimeDescriptorArray),
            op::Decorate if inst.word(1) == Decoration::NonUniform.0 => self.indexing(inst.arg(0)).map(|[_, it]| it),
            op::AccessChain if inst.operand_count() > 1 && inst.arg(1).role() != Role::Constant => {
                self.dynamic_indexing(inst)
            }
            op::Decorate if inst.word(1) == Decoration::BuiltIn.0 => return self.built_in(inst, need),
            op::SDot | op::UDot | op::SUDot | op::SDotAccSat | op::UDotAccSat | op::SUDotAccSat => {
                Some(dot_product_input(inst))
            }
            op if (op::GroupNonUniformIAdd..=op::GroupNonUniformLogicalXor).contains(&op) => {
                (inst.word(1) <= GroupOperation::ExclusiveScan.0).then_some(C::GroupNonUniformArithmetic)
            }
            op if opcode_info(op).is_some_and(|info| info.class == Class::Atomic) => atomic(inst),
            _ => None,
        };
        capability.into_iter().for_each(need);
    }

    fn is_storage_buffer(&self, variable: InstRef<'_>) -> bool {
        variable.word(0) == StorageClass::StorageBuffer.0
            || self.buffer_blocks.contains(&descriptor_type(variable).result())
    }

    /// Those of texel buffers and input attachments are left out where they would need an extension.
    fn dynamic_indexing(&self, pointer: InstRef<'_>) -> Option<C> {
        let [capability, _] = self.indexing(pointer)?;
        (self.version >= Version::V1_5 || capability <= C::StorageImageArrayDynamicIndexing).then_some(capability)
    }

    /// For a chain into an array of descriptors: what a dynamic index needs, and what a non-uniform one does.
    fn indexing(&self, pointer: InstRef<'_>) -> Option<[C; 2]> {
        use StorageClass as S;
        let variable = Some(pointer.arg(0)).filter(|it| pointer.op() == op::AccessChain && it.op() == op::Variable)?;
        let ty = descriptor_type(variable);
        if ty == variable.type_def().arg(1)
            || !matches!(S(variable.word(0)), S::Uniform | S::StorageBuffer | S::UniformConstant)
        {
            return None;
        }
        let ty = if ty.op() == op::TypeSampledImage { ty.arg(0) } else { ty };
        Some(match (ty.op(), Dim(ty.word(DIM)), ty.word(SAMPLED) == STORAGE) {
            (op::TypeStruct, ..) if self.is_storage_buffer(variable) => {
                [C::StorageBufferArrayDynamicIndexing, C::StorageBufferArrayNonUniformIndexing]
            }
            (op::TypeStruct, ..) => [C::UniformBufferArrayDynamicIndexing, C::UniformBufferArrayNonUniformIndexing],
            (op::TypeImage, Dim::SubpassData, _) => {
                [C::InputAttachmentArrayDynamicIndexing, C::InputAttachmentArrayNonUniformIndexing]
            }
            (op::TypeImage, Dim::Buffer, true) => {
                [C::StorageTexelBufferArrayDynamicIndexing, C::StorageTexelBufferArrayNonUniformIndexing]
            }
            (op::TypeImage, Dim::Buffer, false) => {
                [C::UniformTexelBufferArrayDynamicIndexing, C::UniformTexelBufferArrayNonUniformIndexing]
            }
            (op::TypeImage, _, true) => [C::StorageImageArrayDynamicIndexing, C::StorageImageArrayNonUniformIndexing],
            (op::TypeImage | op::TypeSampler, ..) => {
                [C::SampledImageArrayDynamicIndexing, C::SampledImageArrayNonUniformIndexing]
            }
            _ => return None,
        })
    }

    fn built_in(&self, decoration: InstRef<'_>, need: &mut dyn FnMut(C)) {
        let built_in = BuiltIn(decoration.word(2));
        if !matches!(built_in, BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::PrimitiveId) {
            return;
        }
        for &model in self.stages.get(&decoration.id(0)).into_iter().flatten() {
            let is_before_geometry = matches!(model, ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation);
            match built_in {
                BuiltIn::PrimitiveId | BuiltIn::Layer if model == ExecutionModel::Fragment => need(C::Geometry),
                BuiltIn::PrimitiveId => {}
                _ if is_before_geometry && self.version < Version::V1_5 => need(C::ShaderViewportIndexLayerEXT),
                BuiltIn::Layer if is_before_geometry => need(C::ShaderLayer),
                _ if is_before_geometry => need(C::ShaderViewportIndex),
                BuiltIn::ViewportIndex if model != ExecutionModel::MeshEXT => need(C::MultiViewport),
                _ => {}
            }
        }
    }

    /// A narrow type needs one capability for each kind of interface that holds it, and another for any other use.
    fn narrow_types(&self, module: &Module, mut need: impl FnMut(C, usize)) {
        let is_narrow = |inst: InstRef| NARROW_TYPES.iter().any(|row| row.0 == inst.op() && row.1 == inst.word(0));
        if !module.insts().any(|inst| inst.role() == Role::Type && is_narrow(inst)) {
            return;
        }
        let mut held = module.id_map::<u8>();
        // The types that a storage capability declares. Variables come before the code that uses them.
        let mut storable = 0;
        // A mode stands before the type that it names, and so is looked at again.
        let settings = module.insts().take_while(|inst| inst.role() != Role::Type);
        for inst in module.insts().chain(settings.filter(|inst| inst.op() == op::ExecutionModeId)) {
            let mut types = 0;
            match inst.op() {
                op::TypeInt | op::TypeFloat if inst.op() == op::TypeInt || inst.operand_count() == 1 => {
                    types = NARROW_TYPES
                        .iter()
                        .position(|row| (row.0, row.1) == (inst.op(), inst.word(0)))
                        .map_or(0, |at| 1 << at);
                }
                op::TypeVector
                | op::TypeMatrix
                | op::TypeArray
                | op::TypeRuntimeArray
                | op::TypeStruct
                | op::TypeCooperativeMatrixKHR
                | op::TypeCooperativeMatrixNV
                | op::TypeVectorIdEXT
                | op::TypeTensorARM
                | op::TypeNodePayloadArrayAMDX
                | op::TypeImage => {
                    inst.for_each_id(|_, part| types |= held.get(part));
                }
                _ => {}
            }
            *held.entry(inst.result()) = types;
            let mut used = *held.get(inst.type_id());
            inst.for_each_id(|_, id| used |= held.get(module.def(id).type_id()));
            match inst.op() {
                op::ExecutionModeId => used |= held.get(inst.id(2)),
                op::CooperativeMatrixLengthKHR | op::CooperativeMatrixLengthNV => used |= held.get(inst.id(0)),
                _ => {}
            }
            if matches!(inst.op(), op::Load | op::Store | op::UConvert | op::SConvert | op::FConvert) {
                used &= !storable;
            }
            let is_object = matches!(
                inst.op(),
                op::Variable | op::FunctionParameter | op::ConvertUToPtr | op::AllocateNodePayloadsAMDX
            );
            if is_object && inst.type_def().op() == op::TypePointer {
                let stored = *held.get(inst.type_def().id(1));
                match self.storage_capabilities(inst) {
                    Some((eight, sixteen)) => {
                        eight.filter(|_| stored & EIGHT_BITS != 0).into_iter().for_each(|it| need(it, inst.offset()));
                        (stored > EIGHT_BITS).then(|| need(sixteen, inst.offset()));
                        used |= if eight.is_none() { stored & EIGHT_BITS } else { 0 };
                        storable |= if eight.is_some() { stored } else { stored & !EIGHT_BITS };
                    }
                    None => used = stored,
                }
            }
            (0..)
                .zip(NARROW_TYPES)
                .filter(|(at, _)| used >> at & 1 != 0)
                .for_each(|(_, row)| need(row.2, inst.offset()));
        }
    }

    /// Those for 8 and for 16 bits.
    fn storage_capabilities(&self, object: InstRef<'_>) -> Option<(Option<C>, C)> {
        let storage = (Some(C::StorageBuffer8BitAccess), C::StorageBuffer16BitAccess);
        Some(match StorageClass(object.type_def().word(0)) {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::ShaderRecordBufferKHR => {
                storage
            }
            StorageClass::Uniform if self.is_storage_buffer(object) => {
                (Some(C::UniformAndStorageBuffer8BitAccess), storage.1)
            }
            StorageClass::Uniform => {
                (Some(C::UniformAndStorageBuffer8BitAccess), C::UniformAndStorageBuffer16BitAccess)
            }
            StorageClass::PushConstant => (Some(C::StoragePushConstant8), C::StoragePushConstant16),
            StorageClass::Input | StorageClass::Output => (None, C::StorageInputOutput16),
            _ => return None,
        })
    }
}
