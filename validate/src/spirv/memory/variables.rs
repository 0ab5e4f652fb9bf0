//! The form of a variable: its type, storage class and initialiser.

use super::{data_type, heaps, narrow_types, variable_contents};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A variable's type must be a pointer in the variable's own storage class.
    ///
    /// `OpVariable` gives a typed pointer, and `OpUntypedVariableKHR` an untyped one.
    VARIABLE_TYPE = "variable-type" {
        section: "SPIR-V 3.3.8",
        example: "%counter = OpVariable %_ptr_Workgroup_uint Private",
    }

    /// A variable is in the `Function` class if and only if it is in a function.
    ///
    /// No variable is `Generic` or `PhysicalStorageBuffer`: those classes only point to memory that something else
    /// allocates.
    VARIABLE_STORAGE_CLASS = "variable-storage-class" {
        section: "SPIR-V 3.3.8",
        example: "
            ; stage: Kernel
            OpCapability GenericPointer
            %anywhere = OpVariable %_ptr_Generic_uint Generic
        ",
    }

    /// An untyped variable must say what it holds, where its size matters.
    ///
    /// That is in `Function`, `Private` and `Workgroup`. In Vulkan, only a descriptor heap may leave out the Data Type.
    UNTYPED_VARIABLE_DATA_TYPE = "untyped-variable-data-type" {
        section: "SPV_KHR_untyped_pointers",
        references: [
            "VUID-StandaloneSpirv-OpUntypedVariableKHR-11167",
            "VUID-StandaloneSpirv-OpUntypedVariableKHR-11347",
        ],
        example: r#"
            OpCapability UntypedPointersKHR
            OpExtension "SPV_KHR_untyped_pointers"
            %pointer = OpTypeUntypedPointerKHR Private
            %unsized = OpUntypedVariableKHR %pointer Private
        "#,
    }

    /// An initialiser must be a constant or a global variable, of the type that the variable holds.
    ///
    /// To start from a computed value, store it.
    VARIABLE_INITIALIZER = "variable-initializer" {
        section: "SPIR-V 3.3.8",
        example: "%counter = OpVariable %_ptr_Private_uint Private %float_1",
    }

    /// Only some storage classes allow an initialiser.
    ///
    /// Inputs, task payloads and hit object attributes never do. Vulkan allows one in `Output`, `Private` and
    /// `Function`, and `OpConstantNull` in `Workgroup`.
    VARIABLE_INITIALIZER_CLASS = "variable-initializer-class" {
        section: "SPIR-V 3.3.8",
        references: ["VUID-StandaloneSpirv-OpVariable-04651", "VUID-StandaloneSpirv-OpVariable-04734"],
        example: "
            ; --target-env vulkan1.3
            %shared = OpVariable %_ptr_Workgroup_uint Workgroup %uint_1
        ",
    }

    /// In Vulkan, only inputs and outputs may be `Invariant`.
    ///
    /// That holds for the variable and for the members of its struct.
    INVARIANT_STORAGE_CLASS = "invariant-storage-class" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Invariant-04677"],
        example: "
            ; --target-env vulkan1.3
            OpMemberDecorate %pair 0 Invariant
            %pair = OpTypeStruct %float %float
            %value = OpVariable %_ptr_Private_pair Private
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::Variable, op::UntypedVariableKHR]), check_variable)],
    whole_module: &[],
};

fn check_variable<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (is_untyped, class) = (inst.op() == op::UntypedVariableKHR, StorageClass(inst.word(0)));
    let pointer = if is_untyped { UNTYPED_POINTER } else { TYPED_POINTER };
    cx.expect(&VARIABLE_TYPE, inst).result(pointer).map_err(Finding::poisons)?;
    if is_untyped {
        check_data_type(cx, inst, class)?;
    }
    let initializer = if is_untyped { 2 } else { 1 };
    if inst.get(initializer).is_some() {
        cx.check(check_initializer(cx, inst, inst.arg(initializer)));
        cx.check(check_initializer_class(cx, inst, class, inst.arg(initializer)));
    }
    check_class(cx, inst, class)?;
    let data = data_type(inst);
    if data.exists() {
        variable_contents::check(cx, inst, class, data);
        cx.check(narrow_types::check_variable(cx, inst, class, data));
    }
    check_invariant(cx, inst, class, data)
}

fn check_class<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass) -> Check {
    let of_type = StorageClass(inst.type_def().word(0));
    if class != of_type {
        let finding =
            error(&VARIABLE_TYPE, inst, format!("this variable is in {class}, but its type points to {of_type}"));
        return Err(finding.related(inst.ty(), "its type").poisons());
    }
    let is_address = matches!(class, StorageClass::Generic | StorageClass::PhysicalStorageBuffer);
    require!(!is_address, VARIABLE_STORAGE_CLASS, inst, "a variable cannot be in the {class} storage class");
    match (cx.functions.function_of(inst).is_some(), class == StorageClass::Function) {
        (true, false) => Err(error(
            &VARIABLE_STORAGE_CLASS,
            inst,
            format!("a variable in a function must be in Function, not {class}"),
        )),
        (false, true) => Err(error(&VARIABLE_STORAGE_CLASS, inst, "a Function variable must be in a function")),
        _ => Ok(()),
    }
}

fn check_data_type<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass) -> Check {
    if inst.get(1).is_some() {
        return cx.expect(&UNTYPED_VARIABLE_DATA_TYPE, inst).operand(1, TYPE);
    }
    let vuid = match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => 0,
        _ if !cx.is_vulkan() => return Ok(()),
        StorageClass::UniformConstant if heaps::is_heap(cx, inst) => return Ok(()),
        StorageClass::UniformConstant => 11347,
        _ => 11167,
    };
    Err(error(&UNTYPED_VARIABLE_DATA_TYPE, inst, format!("this {class} variable needs a Data Type")).vuid(vuid))
}

fn check_initializer<'m>(cx: &Context<'m>, inst: InstRef<'m>, value: InstRef<'m>) -> Check {
    let is_global = value.role() == Role::Variable && StorageClass(value.word(0)) != StorageClass::Function;
    let data = data_type(inst);
    require!(
        (is_constant(value) || is_global) && value.ty() == data,
        VARIABLE_INITIALIZER,
        inst,
        "the initialiser must be a constant or a global variable of type {}, but {}",
        cx.name(data),
        cx.describe(value)
    );
    Ok(())
}

fn check_initializer_class<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass, value: InstRef<'m>) -> Check {
    let is_allowed = match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Output => true,
        StorageClass::Workgroup => {
            let is_allowed = !cx.is_vulkan() || value.op() == op::ConstantNull;
            require!(
                is_allowed,
                VARIABLE_INITIALIZER_CLASS[4734],
                inst,
                "only OpConstantNull initialises Workgroup memory"
            );
            true
        }
        StorageClass::Input
        | StorageClass::TaskPayloadWorkgroupEXT
        | StorageClass::HitObjectAttributeNV
        | StorageClass::HitObjectAttributeEXT => false,
        _ => !cx.is_vulkan(),
    };
    require!(is_allowed, VARIABLE_INITIALIZER_CLASS[4651], inst, "a variable in {class} cannot have an initialiser");
    Ok(())
}

fn check_invariant<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: StorageClass, data: Type<'m>) -> Check {
    if !cx.is_vulkan() || matches!(class, StorageClass::Input | StorageClass::Output) {
        return Ok(());
    }
    let on_member = cx.contents().get(data).has_invariant_member;
    let is_invariant = on_member || cx.decorations.has(inst.result(), Decoration::Invariant);
    let what = if on_member { "have an Invariant member" } else { "be Invariant" };
    require!(!is_invariant, INVARIANT_STORAGE_CLASS, inst, "a variable in {class} cannot {what}");
    Ok(())
}
