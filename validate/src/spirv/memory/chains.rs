//! Access chains: typed, untyped and raw.

use rustc_hash::FxHashMap;

use super::{allows_variable_pointers, data_type, has_array_stride, is_strictly_logical, variable_pointer_help};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// An access chain gives a pointer to the part that its indices select, in its base's storage class.
    ///
    /// The base is a pointer. An untyped chain gives an untyped pointer, and walks its Base Type instead of the base's
    /// pointee.
    CHAIN_TYPE = "chain-type" {
        section: "SPIR-V 3.3.8",
        example: "
            %color = OpVariable %_ptr_Function_v4float Function
            %red = OpAccessChain %_ptr_Function_uint %color %uint_0
        ",
    }

    /// Each index of an access chain is an integer that selects a part of a composite.
    ///
    /// An index into a struct is an `OpConstant` below the number of members. Under logical addressing, no constant
    /// index is negative. A chain has no leading index for the pointer itself, as LLVM's `getelementptr` has.
    CHAIN_INDEX = "chain-index" {
        section: "SPIR-V 3.3.8",
        example: "
            %color = OpVariable %_ptr_Function_v4float Function
            %red = OpAccessChain %_ptr_Function_float %color %uint_0 %uint_0
        ",
    }

    /// An access chain must not have more indices than the limit.
    ///
    /// The universal limit is 255, and `--max-access-chain-indexes` changes it.
    LIMIT_CHAIN_INDICES = "limit-chain-indices" {
        section: "SPIR-V 2.17",
        example: "
            ; --max-access-chain-indexes 1
            %matrix = OpVariable %_ptr_Function_mat2v2float Function
            %cell = OpAccessChain %_ptr_Function_float %matrix %uint_0 %uint_0
        ",
    }

    /// An array of blocks cannot be reinterpreted.
    ///
    /// Its elements are separate descriptors. If an untyped chain's Base Type or its variable is such an array, both are
    /// the same one; and `OpPtrAccessChain` cannot step from one block to the next.
    CHAIN_BLOCK_ARRAY = "chain-block-array" {
        section: "SPIR-V 3.3.8; SPV_KHR_untyped_pointers",
        example: r#"
            OpCapability UntypedPointersKHR
            OpExtension "SPV_KHR_untyped_pointers"
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            %block = OpTypeStruct %uint
            %blocks = OpTypeArray %block %uint_2
            %pointer = OpTypeUntypedPointerKHR StorageBuffer
            %buffers = OpUntypedVariableKHR %pointer StorageBuffer %blocks
            %member = OpUntypedAccessChainKHR %pointer %block %buffers %uint_0
        "#,
    }

    /// `OpPtrAccessChain` in explicitly laid out memory needs a stride.
    ///
    /// Decorate the type of the base pointer with `ArrayStride`, which says how far one Element step goes.
    PTR_CHAIN_STRIDE = "ptr-chain-stride" {
        section: "SPIR-V 3.3.8",
        example: "
            OpCapability PhysicalStorageBufferAddresses
            %address = OpConvertUToPtr %_ptr_PhysicalStorageBuffer_uint %ulong_256
            %next = OpPtrAccessChain %_ptr_PhysicalStorageBuffer_uint %address %uint_1
        ",
    }

    /// In Vulkan, `OpPtrAccessChain` steps only buffer addresses and variable pointers.
    ///
    /// Elsewhere, index the array that encloses the element with `OpAccessChain`.
    PTR_CHAIN_CLASS = "ptr-chain-class" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-Base-07650",
            "VUID-StandaloneSpirv-Base-07651",
            "VUID-StandaloneSpirv-Base-07652",
        ],
        example: "
            ; --target-env vulkan1.3 --relax-logical-pointer
            OpCapability VariablePointers
            %cell = OpVariable %_ptr_Private_uint Private
            %next = OpPtrAccessChain %_ptr_Private_uint %cell %uint_1
        ",
    }

    /// `OpRawAccessChainNV` gives a buffer pointer to a scalar or vector, from a constant stride and 32-bit offsets.
    ///
    /// It takes at most one kind of robustness, and none through a buffer address. Robustness for each element needs a
    /// stride above 0.
    RAW_CHAIN = "raw-chain" {
        section: "SPV_NV_raw_access_chains",
        example: r#"
            OpCapability RawAccessChainsNV
            OpExtension "SPV_NV_raw_access_chains"
            %cell = OpVariable %_ptr_Private_uint Private
            %raw = OpRawAccessChainNV %_ptr_Private_uint %cell %uint_4 %uint_0 %uint_0
        "#,
    }

    /// The Element of `OpInBoundsPtrAccessChain` is an integer.
    ///
    /// `spirv-val` checks that for the other pointer access chains only.
    IN_BOUNDS_CHAIN_ELEMENT = "in-bounds-chain-element" {
        level: Strict,
        section: "SPIR-V 3.3.8",
        example: "
            ; stage: Kernel
            %cell = OpVariable %_ptr_Function_uint Function
            %next = OpInBoundsPtrAccessChain %_ptr_Function_uint %cell %float_1
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Where(|info| Form::of(info.op).is_some()), check_chain),
        (On::Ops(&[op::RawAccessChainNV]), check_raw_chain),
    ],
    whole_module: &[check_untyped_bases],
};

/// Where an access chain has its operands.
#[derive(Clone, Copy)]
pub struct Form {
    is_untyped: bool,
    has_element: bool,
}

impl Form {
    #[inline]
    pub fn of(op: Op) -> Option<Self> {
        let (is_untyped, has_element) = match op {
            op::AccessChain | op::InBoundsAccessChain => (false, false),
            op::PtrAccessChain | op::InBoundsPtrAccessChain => (false, true),
            op::UntypedAccessChainKHR | op::UntypedInBoundsAccessChainKHR => (true, false),
            op::UntypedPtrAccessChainKHR | op::UntypedInBoundsPtrAccessChainKHR => (true, true),
            _ => return None,
        };
        Some(Self { is_untyped, has_element })
    }

    pub fn base(self) -> usize {
        usize::from(self.is_untyped)
    }

    pub fn first_index(self) -> usize {
        self.base() + 1 + usize::from(self.has_element)
    }

    /// The type that the first index selects from.
    pub fn walked_type(self, chain: InstRef<'_>) -> Type<'_> {
        if self.is_untyped { Type(chain.arg(0)) } else { chain.arg_ty(0).pointee() }
    }
}

/// What an index selects from a type, if anything.
#[inline]
pub fn select<'m>(from: Type<'m>, index: InstRef<'m>) -> Option<Type<'m>> {
    let part = match from.op() {
        op::TypeStruct => from.part(usize::try_from(index.constant_bits()?).ok()?),
        op::TypeTensorARM => return None,
        _ => from.element(),
    };
    part.exists().then_some(part)
}

fn check_chain<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const NOT_POINTER: Want = want("a type other than a pointer", |def| Type(def).exists() && !Type(def).is_pointer());
    let Some(form) = Form::of(inst.op()) else { return Ok(()) };
    let expect = cx.expect(&CHAIN_TYPE, inst);
    expect.result(if form.is_untyped { UNTYPED_POINTER } else { TYPED_POINTER }).map_err(Finding::poisons)?;
    expect.operand(form.base(), if form.is_untyped { POINTER } else { TYPED_POINTER })?;
    if form.is_untyped {
        expect.operand(0, NOT_POINTER)?;
    }
    let (class, of_base) = (StorageClass(inst.type_def().word(0)), StorageClass(inst.arg_ty(form.base()).0.word(0)));
    require!(class == of_base, CHAIN_TYPE, inst, "the result points to {class}, but the base to {of_base}");
    if inst.op() == op::InBoundsPtrAccessChain {
        cx.check(cx.expect(&IN_BOUNDS_CHAIN_ELEMENT, inst).operand(1, INT));
    } else if form.has_element {
        cx.check(check_element(cx, inst, form, class));
    }
    // `spirv-val` counts the Base of an untyped chain as an index.
    let count = inst.operand_count() - form.first_index() + form.base();
    let limit = cx.options.limits.access_chain_indexes;
    require!(count <= limit as usize, LIMIT_CHAIN_INDICES, inst, "{count} indices pass the limit of {limit}");

    let (selected, pointee) = (walk(cx, inst, form, class)?, inst.ty().pointee());
    require!(
        form.is_untyped || selected == pointee,
        CHAIN_TYPE,
        inst,
        "the indices select a {}, but the result points to a {}",
        cx.name(selected),
        cx.name(pointee)
    );
    Ok(())
}

fn walk<'m>(cx: &Context<'m>, inst: InstRef<'m>, form: Form, class: StorageClass) -> Check<Type<'m>> {
    let mut ty = form.walked_type(inst);
    for (position, index) in inst.ids_from(form.first_index()).map(|id| cx.def(id)).enumerate() {
        let index_type = index.ty();
        require!(
            index_type.is_int(),
            CHAIN_INDEX,
            inst,
            "index {position} must be an integer, but {}",
            cx.describe(index)
        );
        if index_type.is_signed() && class != StorageClass::PhysicalStorageBuffer && is_strictly_logical(cx) {
            let value = index.constant_value().unwrap_or(0);
            require!(
                value >= 0,
                CHAIN_INDEX,
                inst,
                "index {position} is {value}, but a logical pointer cannot step back"
            );
        }
        ty = select(ty, index).ok_or_else(|| selects_nothing(cx, inst, position, ty, index))?;
    }
    Ok(ty)
}

#[cold]
fn selects_nothing<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    position: usize,
    from: Type<'m>,
    index: InstRef<'m>,
) -> Finding {
    let name = cx.name(from);
    let message = match index.constant_value() {
        _ if !from.is_struct() => format!("index {position} is one too many: {name} has no parts"),
        Some(value) => {
            format!("index {position} is {value}, but the member count of {name} is {}", from.members().len())
        }
        None => {
            format!("index {position} selects a member of {name}, so must be an OpConstant, but {}", cx.describe(index))
        }
    };
    error(&CHAIN_INDEX, inst, message).related(from, "declared here")
}

/// One walk follows every copy back to its original, however long the run of copies.
fn check_untyped_bases(cx: &Context<'_>) {
    if !cx.has(Capability::UntypedPointersKHR) {
        return;
    }
    let mut originals = FxHashMap::default();
    for inst in cx.module.insts().filter(|&inst| cx.is_sound(inst)) {
        let original = |index| originals.get(&inst.id(index)).copied().unwrap_or(inst.arg(index));
        if inst.op() == op::CopyObject {
            originals.insert(inst.result(), original(0));
        } else if Form::of(inst.op()).is_some_and(|form| form.is_untyped) {
            cx.check(check_block_arrays(cx, inst, original(1)));
        }
    }
}

fn check_block_arrays<'m>(cx: &Context<'m>, inst: InstRef<'m>, base: InstRef<'m>) -> Check {
    let (declared, walked) = (data_type(base), Type(inst.arg(0)));
    if base.role() != Role::Variable || !declared.exists() || !walked.exists() {
        return Ok(());
    }
    let is_block_array = |ty: Type| ty.op() == op::TypeArray && cx.holds(ty, Holds::BLOCK);
    require!(
        walked == declared || !(is_block_array(walked) || is_block_array(declared)),
        CHAIN_BLOCK_ARRAY,
        inst,
        "the variable holds a {} and the Base Type is {}, but an array of blocks cannot be reinterpreted",
        cx.name(declared),
        cx.name(walked)
    );
    Ok(())
}

fn check_element<'m>(cx: &Context<'m>, inst: InstRef<'m>, form: Form, class: StorageClass) -> Check {
    let (base, element, walked) = (inst.arg_ty(form.base()), form.base() + 1, form.walked_type(inst));
    cx.expect(&CHAIN_INDEX, inst).operand(element, INT)?;
    let leaves_block = inst.arg(element).constant_bits().is_some_and(|step| step != 0) && cx.is_block(walked);
    require!(!leaves_block, CHAIN_BLOCK_ARRAY, inst, "Element must be 0, since {} is a block", cx.name(walked));

    let is_laid_out = match class {
        StorageClass::Uniform
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::PushConstant => true,
        StorageClass::Workgroup => cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    };
    if is_laid_out && cx.has(Capability::Shader) && !has_array_stride(cx, base) {
        let message = format!("the base's type {} has no ArrayStride", cx.name(base));
        return Err(error(&PTR_CHAIN_STRIDE, inst, message).related(base, "decorate this type"));
    }
    let is_free = form.is_untyped || class == StorageClass::PhysicalStorageBuffer;
    if !cx.is_vulkan() || is_free || allows_variable_pointers(cx, class) {
        return Ok(());
    }
    let vuid = match class {
        StorageClass::Workgroup => 7651,
        StorageClass::StorageBuffer => 7652,
        _ => 7650,
    };
    let finding = error(&PTR_CHAIN_CLASS, inst, format!("OpPtrAccessChain cannot step a pointer to {class}"));
    Err(finding.vuid(vuid).help(variable_pointer_help(class)))
}

fn check_raw_chain<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const RESULT: Want = want("a typed buffer pointer to a scalar or vector", |value| {
        let classes = [StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer, StorageClass::Uniform];
        value.ty().op() == op::TypePointer
            && classes.contains(&StorageClass(value.type_def().word(0)))
            && !matches!(value.ty().pointee().op(), op::TypeArray | op::TypeMatrix | op::TypeStruct)
    });
    const STRIDE: Want = want("an integer OpConstant", |value| value.op() == op::Constant && value.ty().is_int());
    let expect = cx.expect(&RAW_CHAIN, inst);
    expect.operands(1, &[STRIDE, INT32, INT32]);
    expect.result(RESULT)?;
    let robustness = RawAccessChainOperands(inst.word(4));
    let per_element = robustness.has(RawAccessChainOperands::RobustnessPerElementNV);
    let per_component = robustness.has(RawAccessChainOperands::RobustnessPerComponentNV);
    require!(!(per_element && per_component), RAW_CHAIN, inst, "robustness is per element or per component, not both");
    let is_address = inst.ty().storage_class() == Some(StorageClass::PhysicalStorageBuffer);
    require!(robustness.0 == 0 || !is_address, RAW_CHAIN, inst, "a buffer address has no bounds for {robustness}");
    require!(
        !per_element || inst.arg(1).constant_bits() != Some(0),
        RAW_CHAIN,
        inst,
        "{robustness} needs a stride above 0"
    );
    Ok(())
}
