//! Scalar, vector and matrix types, and which types may be declared twice.

use rustc_hash::FxHashMap;

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// Only aggregates and pointers may be declared twice with the same operands.
    ///
    /// Two ids are two types, so a second `OpTypeInt 32 0` would be an integer that mixes with no other. Arrays,
    /// structs and pointers are exempt so that each copy can have its own decorations.
    TYPE_DUPLICATE = "type-duplicate" {
        section: "SPIR-V 2.8",
        example: "
            %first = OpTypeSampler
            %second = OpTypeSampler
        ",
    }

    /// A number type of other than 32 bits needs a capability.
    ///
    /// `Int8`, `Int16`, `Int64`, `Float16` and `Float64` allow arithmetic at those widths, and the 8-bit and 16-bit
    /// storage capabilities allow the declaration alone. Any other integer width needs
    /// `SPV_ALTERA_arbitrary_precision_integers`.
    TYPE_WIDTH_CAPABILITY = "type-width-capability" {
        section: "SPIR-V 2.16.1",
        example: "%wide = OpTypeInt 128 0",
    }

    /// A number type must have a width and an encoding that belong together.
    ///
    /// IEEE 754 floats have 16, 32 or 64 bits and no encoding operand. Every other encoding has one fixed width.
    /// An integer has at least one bit.
    TYPE_WIDTH = "type-width" {
        section: "SPIR-V 3.3.6",
        example: "%odd = OpTypeFloat 48",
    }

    /// An integer type's Signedness is 0 or 1, and in a kernel it is 0.
    ///
    /// Kernels put the sign in the operations, as LLVM does.
    TYPE_SIGNEDNESS = "type-signedness" {
        section: "SPIR-V 2.16.3, 3.3.6",
        example: "
            ; stage: Kernel
            %signed = OpTypeInt 32 1
        ",
    }

    /// A vector's components must be scalars.
    ///
    /// `MaskedGatherScatterINTEL` also allows pointers. In `OpTypeVectorIdEXT`, Booleans need `LongVectorEXT`.
    VECTOR_COMPONENT_TYPE = "vector-component-type" {
        section: "SPIR-V 3.3.6",
        example: "%nested = OpTypeVector %v2float 2",
    }

    /// A vector has 2, 3 or 4 components, unless a capability allows more.
    ///
    /// `Vector16` adds 8 and 16, and `LongVectorEXT` any count from 1. The count of `OpTypeVectorIdEXT` is a 32-bit
    /// integer constant of at least 1.
    VECTOR_LENGTH = "vector-length" {
        section: "SPIR-V 2.16.1",
        references: ["VUID-StandaloneSpirv-None-12295"],
        example: "%wide = OpTypeVector %float 16",
    }

    /// A matrix has 2, 3 or 4 columns, each a vector of floats.
    ///
    /// Use an array of vectors for a matrix of integers or Booleans.
    MATRIX_TYPE = "matrix-type" {
        section: "SPIR-V 2.16.1, 3.3.6",
        example: "%integers = OpTypeMatrix %v4uint 4",
    }

    /// The rule for Signedness holds at every width.
    ///
    /// It is 0 or 1, and in a kernel 0. `spirv-val` checks only 32-bit integers.
    TYPE_SIGNEDNESS_ANY_WIDTH = "type-signedness-any-width" {
        level: Strict,
        section: "SPIR-V 2.16.3, 3.3.6",
        example: "
            ; stage: Kernel
            OpCapability Int64
            %signed = OpTypeInt 64 1
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeInt]), check_int),
        (On::Ops(&[op::TypeFloat]), check_float),
        (On::Ops(&[op::TypeVector]), check_vector),
        (On::Ops(&[op::TypeVectorIdEXT]), check_id_vector),
        (On::Ops(&[op::TypeMatrix]), check_matrix),
    ],
    whole_module: &[check_unique],
};

/// A name that no registry lists, by which a module asks validators to let duplicate types pass.
const ALLOW_DUPLICATES: &str = "SPV_VALIDATOR_ignore_type_decl_unique";

pub const STORAGE_8: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
];

pub const STORAGE_16: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

fn check_unique(cx: &Context<'_>) {
    let need_not_differ =
        |ty: Type| ty.is_array() || ty.is_struct() || ty.is_pointer() || ty.op() == op::TypeNodePayloadArrayAMDX;
    let unique = cx.types().filter(|&ty| !need_not_differ(ty));
    let allows_duplicates = |inst: InstRef| inst.op() == op::Extension && inst.string_is(0, ALLOW_DUPLICATES);
    let outline = |ty: Type| ty.0.operands().iter().fold(ty.op().0, |sum, word| sum.rotate_left(7) ^ word);
    if !may_repeat(unique.clone().map(outline)) || cx.settings().any(allows_duplicates) {
        return;
    }
    let mut seen = FxHashMap::with_capacity_and_hasher(cx.types().len(), Default::default());
    for ty in unique.filter(|&ty| cx.is_sound(ty)) {
        let first = *seen.entry((ty.op(), ty.0.operands())).or_insert(ty);
        if first != ty {
            let finding = error(&TYPE_DUPLICATE, ty, format!("{} repeats an earlier {}", cx.name(ty), ty.op()));
            cx.report(finding.related(first, "first declared here").help(format!("use {} instead", cx.name(first))));
        }
    }
}

fn require_width(inst: InstRef<'_>, is_allowed: bool, capability: Capability) -> Check {
    let width = inst.word(0);
    require!(
        is_allowed,
        TYPE_WIDTH_CAPABILITY,
        inst,
        "an {} of {width} bits needs the capability {capability}",
        inst.op()
    );
    Ok(())
}

fn check_int<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const ANY_WIDTH: Capability = Capability::ArbitraryPrecisionIntegersALTERA;
    cx.check(check_signedness(cx, inst));
    let (capability, others) = match inst.word(0) {
        0 => return Err(error(&TYPE_WIDTH, inst, "an integer type cannot have 0 bits").poisons()),
        32 => return Ok(()),
        4 => (Capability::Int4TypeINTEL, &[ANY_WIDTH][..]),
        8 => (Capability::Int8, STORAGE_8),
        16 => (Capability::Int16, STORAGE_16),
        64 => (Capability::Int64, &[][..]),
        _ => (ANY_WIDTH, &[][..]),
    };
    require_width(inst, cx.has(capability) || cx.has_any(others), capability)
}

fn check_signedness<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let message = match inst.word(1) {
        1 if cx.has(Capability::Kernel) => "Signedness must be 0 in a module with the Kernel capability".to_owned(),
        0 | 1 => return Ok(()),
        other => format!("Signedness must be 0 or 1, not {other}"),
    };
    Err(error(if inst.word(0) == 32 { &TYPE_SIGNEDNESS } else { &TYPE_SIGNEDNESS_ANY_WIDTH }, inst, message))
}

fn width_of(encoding: FPEncoding) -> u32 {
    match encoding {
        FPEncoding::BFloat16KHR => 16,
        FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT => 6,
        FPEncoding::Float4E2M1EXT => 4,
        _ => 8,
    }
}

pub fn may_declare_half(cx: &Context<'_>) -> bool {
    cx.has_any(&[Capability::Float16, Capability::Float16Buffer])
        || cx.has_any(STORAGE_16)
        || cx.has_extension(Extension::SPV_AMD_gpu_shader_half_float)
        || cx.has_extension(Extension::SPV_AMD_gpu_shader_half_float_fetch)
}

fn check_float<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let width = inst.word(0);
    // An encoding brings its own capability.
    if let Some(encoding) = Type(inst).encoding() {
        let expected = width_of(encoding);
        require!(width == expected, TYPE_WIDTH, inst, "a {encoding} float has {expected} bits, not {width}");
        return Ok(());
    }
    match width {
        16 => require_width(inst, may_declare_half(cx), Capability::Float16),
        32 => Ok(()),
        64 => require_width(inst, cx.has(Capability::Float64), Capability::Float64),
        _ => {
            Err(error(&TYPE_WIDTH, inst, format!("a float with no encoding has 16, 32 or 64 bits, not {width}"))
                .poisons())
        }
    }
}

fn check_vector<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    if !(inst.arg(0).op() == op::TypePointer && cx.has(Capability::MaskedGatherScatterINTEL)) {
        cx.expect(&VECTOR_COMPONENT_TYPE, inst).operand(0, SCALAR_TYPE).map_err(Finding::poisons)?;
    }
    let count = inst.word(1);
    let needed = match count {
        0 => return Err(error(&VECTOR_LENGTH, inst, "a vector cannot have 0 components").poisons()),
        2..=4 => return Ok(()),
        8 | 16 => &[Capability::Vector16, Capability::LongVectorEXT][..],
        _ => &[Capability::LongVectorEXT],
    };
    let has_needed = cx.has_any(needed);
    require!(has_needed, VECTOR_LENGTH, inst, "a vector of {count} components needs the capability {}", one_of(needed));
    Ok(())
}

fn check_id_vector<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let component = if cx.has(Capability::LongVectorEXT) { SCALAR_TYPE } else { NUMBER_TYPE };
    cx.expect(&VECTOR_COMPONENT_TYPE, inst).operand(0, component).map_err(Finding::poisons)?;
    cx.expect(&VECTOR_LENGTH, inst).operand(1, INT32_CONSTANT).map_err(|finding| finding.vuid(0).poisons())?;
    require!(Type(inst).count() != Some(0), VECTOR_LENGTH[0], inst, "a vector cannot have 0 components");
    Ok(())
}

fn check_matrix<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const COLUMN: Want =
        want("a vector type of floats", |def| def.op() == op::TypeVector && Type(def).component().is_float());
    cx.expect(&MATRIX_TYPE, inst).operand(0, COLUMN).map_err(Finding::poisons)?;
    let columns = inst.word(1);
    if !(2..=4).contains(&columns) {
        return Err(error(&MATRIX_TYPE, inst, format!("a matrix has 2, 3 or 4 columns, not {columns}")).poisons());
    }
    Ok(())
}
