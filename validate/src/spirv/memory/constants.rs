//! Constants other than composites, and `OpSpecConstantOp`.

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A constant must have the kind of type that its opcode makes.
    ///
    /// `OpConstantTrue` makes a Boolean, `OpConstantSampler` a sampler, `OpConstantComposite` a composite, and so on.
    CONSTANT_TYPE = "constant-type" {
        section: "SPIR-V 3.3.7",
        example: "%yes = OpConstantTrue %uint",
    }

    /// `OpConstantNull` needs a type that has a null value.
    ///
    /// Scalars, pointers, events, queues and reservation ids have one, and so do composites of those. Images, samplers,
    /// runtime arrays and `PhysicalStorageBuffer` pointers do not; convert the integer 0 for a null buffer address.
    CONSTANT_NULL_TYPE = "constant-null-type" {
        section: "SPIR-V 3.3.7",
        example: "
            %sampler = OpTypeSampler
            %none = OpConstantNull %sampler
        ",
    }

    /// Constant data must have just enough words for its array.
    ///
    /// The elements are packed one after the other, and the last word is padded. So the array has no `ArrayStride`.
    CONSTANT_DATA_SIZE = "constant-data-size" {
        section: "SPV_KHR_constant_data",
        example: r#"
            OpCapability ConstantDataKHR
            OpExtension "SPV_KHR_constant_data"
            %pair = OpTypeArray %uint %uint_2
            %data = OpConstantDataKHR %pair 1 2 3
        "#,
    }

    /// `OpConstantFunctionPointerINTEL` must name a function of the type that its result points to.
    ///
    /// An untyped pointer can point to any function.
    CONSTANT_FUNCTION_POINTER = "constant-function-pointer" {
        section: "SPV_INTEL_function_pointers",
        example: r#"
            ; stage: Kernel
            OpCapability FunctionPointersINTEL
            OpExtension "SPV_INTEL_function_pointers"
            %address = OpConstantFunctionPointerINTEL %_ptr_CodeSectionINTEL_fn_void %uint_1
        "#,
    }

    /// `OpSpecConstantOp` allows only some opcodes.
    ///
    /// Every module may use integer, logical and composite operations. Floating-point arithmetic, conversions between
    /// kinds of number, pointer casts and access chains need `Kernel`. `OpQuantizeToF16` needs `Shader`, and
    /// `OpUConvert` needs `Kernel` or SPIR-V 1.4.
    SPEC_CONSTANT_OPCODE = "spec-constant-opcode" {
        section: "SPIR-V 3.3.7",
        example: "%sum = OpSpecConstantOp %float FAdd %float_1 %float_2",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::ConstantTrue, op::ConstantFalse, op::SpecConstantTrue, op::SpecConstantFalse]), check_bool),
        (On::Ops(&[op::ConstantSampler]), check_sampler),
        (On::Ops(&[op::ConstantNull]), check_null),
        (On::Ops(&[op::ConstantDataKHR, op::SpecConstantDataKHR]), check_data),
        (On::Ops(&[op::ConstantFunctionPointerINTEL]), check_function_pointer),
        (On::Ops(&[op::SpecConstantOp]), check_operation),
    ],
    whole_module: &[],
};

#[rustfmt::skip]
const COMMON_OPERATIONS: &[Op] = &[
    op::IAdd, op::ISub, op::IMul, op::UDiv, op::SDiv, op::UMod, op::SRem, op::SMod, op::SNegate,
    op::Not, op::BitwiseAnd, op::BitwiseOr, op::BitwiseXor,
    op::ShiftLeftLogical, op::ShiftRightLogical, op::ShiftRightArithmetic,
    op::IEqual, op::INotEqual, op::ULessThan, op::SLessThan, op::ULessThanEqual, op::SLessThanEqual,
    op::UGreaterThan, op::SGreaterThan, op::UGreaterThanEqual, op::SGreaterThanEqual,
    op::LogicalNot, op::LogicalAnd, op::LogicalOr, op::LogicalEqual, op::LogicalNotEqual, op::Select,
    op::SConvert, op::FConvert, op::CompositeExtract, op::CompositeInsert, op::VectorShuffle,
    op::CooperativeMatrixLengthKHR, op::CooperativeMatrixLengthNV,
];

#[rustfmt::skip]
const KERNEL_OPERATIONS: &[Op] = &[
    op::FAdd, op::FSub, op::FMul, op::FDiv, op::FRem, op::FMod, op::FNegate,
    op::UConvert, op::ConvertFToS, op::ConvertFToU, op::ConvertSToF, op::ConvertUToF, op::Bitcast,
    op::ConvertPtrToU, op::ConvertUToPtr, op::GenericCastToPtr, op::PtrCastToGeneric,
    op::AccessChain, op::InBoundsAccessChain, op::PtrAccessChain, op::InBoundsPtrAccessChain,
    op::UntypedAccessChainKHR, op::UntypedInBoundsAccessChainKHR,
    op::UntypedPtrAccessChainKHR, op::UntypedInBoundsPtrAccessChainKHR,
];

fn check_bool<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&CONSTANT_TYPE, inst).result(BOOL).map_err(Finding::poisons)
}

fn check_sampler<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&CONSTANT_TYPE, inst).result(want("a sampler", |value| value.ty().op() == op::TypeSampler))
}

fn check_null<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    require!(
        !cx.holds(inst.ty(), Holds::NO_NULL),
        CONSTANT_NULL_TYPE,
        inst,
        "{} has no null value",
        cx.name(inst.ty())
    );
    Ok(())
}

fn check_data<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const INTEGERS: Want =
        want("an array of integers", |value| value.ty().op() == op::TypeArray && value.ty().element().is_int());
    cx.expect(&CONSTANT_TYPE, inst).result(INTEGERS)?;
    let (array, words) = (inst.ty(), inst.operand_count() as u64);
    if let Some(stride) = cx.decorations.find(array.id(), Decoration::ArrayStride) {
        let message = format!("constant data is packed, so its type {} cannot have an ArrayStride", cx.name(array));
        cx.report(error(&CONSTANT_DATA_SIZE, inst, message).related(stride.applier, "decorated here"));
    }
    require!(words > 0, CONSTANT_DATA_SIZE, inst, "there is no data for {}", cx.name(array));
    let bytes = array.count().map(|count| count.saturating_mul(u64::from(array.element().width() / 8)));
    let needed = bytes.map_or(words, |bytes| bytes.div_ceil(4));
    require!(words == needed, CONSTANT_DATA_SIZE, inst, "{} takes {needed} words, not {words}", cx.name(array));
    Ok(())
}

fn check_function_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&CONSTANT_FUNCTION_POINTER, inst);
    expect.result(POINTER)?;
    expect.operand(0, want("a function", |def| def.op() == op::Function))?;
    let (pointee, actual) = (inst.ty().pointee(), inst.arg(0).id(1));
    require!(
        !pointee.exists() || pointee.id() == actual,
        CONSTANT_FUNCTION_POINTER,
        inst,
        "the result points to {}, but the function's type is {}",
        cx.name(pointee),
        cx.name(actual)
    );
    Ok(())
}

fn check_operation<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let operation = Op(inst.word(0));
    let has_uconvert = || cx.version >= Version::V1_4 || cx.has_extension(Extension::SPV_AMD_gpu_shader_int16);
    let needed = match operation {
        op::UConvert if has_uconvert() => return Ok(()),
        op::QuantizeToF16 => Capability::Shader,
        _ if COMMON_OPERATIONS.contains(&operation) => return Ok(()),
        _ if KERNEL_OPERATIONS.contains(&operation) => Capability::Kernel,
        _ => {
            return Err(error(
                &SPEC_CONSTANT_OPCODE,
                inst,
                format!("{operation} cannot make a specialisation constant"),
            ));
        }
    };
    require!(cx.has(needed), SPEC_CONSTANT_OPCODE, inst, "{operation} in a constant needs the capability {needed}");
    Ok(())
}
