//! What a kernel's metadata and attributes are in SPIR-V.

use spvdx_model::llvm::attribute;
use spvdx_model::spirv::{ExecutionMode, FunctionParameterAttribute as Attribute};

/// The modes that are a function's attachment, of their literals as `i32`s.
pub const MODES: [(ExecutionMode, &str); 6] = [
    (ExecutionMode::LocalSize, "reqd_work_group_size"),
    (ExecutionMode::LocalSizeHint, "work_group_size_hint"),
    (ExecutionMode::SubgroupSize, "intel_reqd_sub_group_size"),
    (ExecutionMode::MaxWorkgroupSizeINTEL, "max_work_group_size"),
    (ExecutionMode::MaxWorkDimINTEL, "max_global_work_dim"),
    (ExecutionMode::NumSIMDWorkitemsINTEL, "num_simd_work_items"),
];

/// An undefined value of the type, and whether that is signed.
pub const VECTOR_HINT: &str = "vec_type_hint";
/// By the low half of `VecTypeHint`'s literal: whether it is a float, and its bits. The high half is the lanes.
pub const HINTED_SCALARS: [(bool, u32); 7] =
    [(false, 8), (false, 16), (false, 32), (false, 64), (true, 16), (true, 32), (true, 64)];

/// Attachments with an element for each parameter.
pub const BASE_TYPES: &str = "kernel_arg_base_type";
pub const QUALIFIERS: &str = "kernel_arg_type_qual";
pub const PARAMETER_DECORATIONS: &str = "spirv.ParameterDecorations";

/// Named metadata. With the last, arithmetic may be contracted unless a mode forbids it.
pub const SOURCE: &str = "spirv.Source";
pub const OPENCL_VERSION: &str = "opencl.ocl.version";
pub const CONTRACTION: &str = "opencl.enable.FP_CONTRACT";

/// What `OpSource` multiplies the major and the minor version by.
pub const VERSION_FACTORS: [u32; 2] = [100_000, 1000];

/// Of two that exclude each other, the first counts.
pub const ATTRIBUTES: [(Attribute, u32); 8] = [
    (Attribute::Zext, attribute::ZERO_EXTEND),
    (Attribute::Sext, attribute::SIGN_EXTEND),
    (Attribute::ByVal, attribute::BY_VALUE),
    (Attribute::Sret, attribute::STRUCT_RETURN),
    (Attribute::NoAlias, attribute::NO_ALIAS),
    (Attribute::NoCapture, attribute::NO_CAPTURE),
    (Attribute::NoReadWrite, attribute::READ_NONE),
    (Attribute::NoWrite, attribute::READ_ONLY),
];

/// The global by which clang marks a module for amdgcn. It is empty in LLVM IR, and one byte in SPIR-V.
pub const EMBEDDED_MODULE: &[u8] = b"llvm.embedded.module";
