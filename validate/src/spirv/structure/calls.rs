//! Functions against their types: definitions, parameters, calls and returns.

use StorageClass as S;

use crate::spirv::memory::{allows_variable_pointers, is_strictly_logical, variable_pointer_capability};
use crate::spirv::operations::types::{match_logically, selects_pointers};
use crate::spirv::prelude::*;

rules! {
    /// A function must agree with its `OpTypeFunction`.
    ///
    /// Its Result Type is that type's return type, and its parameters have that type's parameter types, in order.
    FUNCTION_SIGNATURE = "function-signature" {
        section: "SPIR-V 3.3.9",
        example: "
            %fn_uint = OpTypeFunction %void %uint
            %take = OpFunction %void None %fn_uint
            %value = OpFunctionParameter %float
            %body = OpLabel
            OpReturn
            OpFunctionEnd
        ",
    }

    /// A function has an `OpFunctionParameter` for every parameter of its type.
    ///
    /// `spirv-val` notices only when there are too many.
    FUNCTION_PARAMETER_MISSING = "function-parameter-missing" {
        level: Strict,
        section: "SPIR-V 3.3.9",
        example: "
            ; --strict
            %fn_uint = OpTypeFunction %void %uint
            %take = OpFunction %void None %fn_uint
            %body = OpLabel
            OpReturn
            OpFunctionEnd
        ",
    }

    /// A call must agree with the function that it calls.
    ///
    /// It names an `OpFunction`, has that function's return type, and passes an argument of the exact type for each
    /// parameter. With `--before-hlsl-legalization`, pointers to types of the same structure also match.
    CALL_SIGNATURE = "call-signature" {
        section: "SPIR-V 3.3.9",
        example: "
            %idle = OpFunction %void None %fn_void
            %body = OpLabel
            OpReturn
            OpFunctionEnd
            %call = OpFunctionCall %void %idle %uint_1
        ",
    }

    /// Under logical addressing, only some pointers pass into and out of functions.
    ///
    /// An argument is a whole variable or parameter, in `Function`, `Private`, `Workgroup` or `UniformConstant`
    /// storage. Variable pointers also allow `StorageBuffer` ones, pointers into `StorageBuffer` and `Workgroup`
    /// objects, and returning those. To pass a member, copy it to a local variable. `--relax-logical-pointer` lifts the
    /// rule.
    CALL_POINTER = "call-pointer" {
        section: "SPIR-V 2.16.1",
        example: "
            %fn_pointer = OpTypeFunction %void %_ptr_Function_float
            %take = OpFunction %void None %fn_pointer
            %pointer = OpFunctionParameter %_ptr_Function_float
            %body = OpLabel
            OpReturn
            OpFunctionEnd
            %color = OpVariable %_ptr_Function_v4float Function
            %red = OpAccessChain %_ptr_Function_float %color %uint_0
            %call = OpFunctionCall %void %take %red
        ",
    }

    /// A return must give what the function's type promises.
    ///
    /// A void function ends with `OpReturn`, and any other with an `OpReturnValue` of its return type.
    RETURN_TYPE = "return-type" {
        section: "SPIR-V 3.3.17",
        example: "OpReturnValue %uint_1",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::Function]), check_function),
        (On::Ops(&[op::FunctionCall]), check_call),
        (On::Ops(&[op::Return, op::ReturnValue]), check_return),
    ],
    whole_module: &[],
};

fn check_function<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let signature = inst.arg(1);
    let mismatch =
        |place: InstRef, message| error(&FUNCTION_SIGNATURE, place, message).related(signature, "its type is here");
    if signature.op() != op::TypeFunction {
        let message = format!("{} is an {}, not an OpTypeFunction", cx.name(signature), signature.op());
        return Err(error(&FUNCTION_SIGNATURE, inst, message).poisons());
    }
    if signature.id(0) != inst.type_id() {
        let (expected, found) = (cx.name(signature.id(0)), cx.name(inst.ty()));
        return Err(mismatch(inst, format!("the function's type returns {expected}, but its Result Type is {found}")));
    }
    let mut types = signature.ids_from(1);
    let count = types.len();
    for parameter in cx.functions.opened_by(inst).into_iter().flat_map(|function| function.parameters(cx.module)) {
        let Some(expected) = types.next() else {
            return Err(mismatch(
                parameter,
                format!("{} has more parameters than the {count} of its type", cx.name(inst)),
            ));
        };
        if expected != parameter.type_id() && cx.is_sound(parameter) {
            let (name, expected, found) = (cx.name(parameter), cx.name(expected), cx.name(parameter.ty()));
            cx.report(mismatch(parameter, format!("the parameter {name} must have type {expected}, not {found}")));
        }
    }
    require!(
        types.len() == 0 || cx.may_hide_something(),
        FUNCTION_PARAMETER_MISSING,
        inst,
        "{} declares {} of the {count} parameters of its type",
        cx.name(inst),
        count - types.len()
    );
    Ok(())
}

fn check_call<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let callee = inst.arg(0);
    require!(
        callee.op() == op::Function,
        CALL_SIGNATURE,
        inst,
        "{} is an {}, not a function",
        cx.name(callee),
        callee.op()
    );
    let signature = callee.arg(1);
    if signature.op() != op::TypeFunction || signature.id(0) != callee.type_id() {
        return Ok(());
    }
    let mismatch = |fault: String| {
        error(&CALL_SIGNATURE, inst, format!("{} {fault}", cx.name(callee))).related(callee, "the function is here")
    };
    if callee.type_id() != inst.type_id() {
        cx.report(mismatch(format!("returns {}, not {}", cx.name(callee.ty()), cx.name(inst.ty()))));
    }
    let (expected, found) = (signature.operand_count() - 1, inst.operand_count() - 1);
    if expected != found {
        return Err(mismatch(format!("takes {expected} arguments, not {found}")));
    }
    let limits_pointers = is_strictly_logical(cx);
    for index in 1..=found {
        let (argument, parameter) = (inst.arg(index), Type(signature.arg(index)));
        if argument.ty() != parameter
            && !(cx.options.before_hlsl_legalization && point_alike(cx, argument.ty(), parameter))
        {
            let (expected, name, found) = (cx.name(parameter), cx.name(argument), cx.name(argument.ty()));
            cx.report(mismatch(format!("takes {expected} as argument {index}, but {name} has type {found}")));
        } else if limits_pointers {
            cx.check(check_pointer_argument(cx, inst, argument));
        }
    }
    match callee.ty().storage_class() {
        Some(class) if limits_pointers && !is_variable_pointer(cx, class) => {
            let message = format!("under logical addressing a call cannot return a {class} pointer");
            Err(with_capability_help(error(&CALL_POINTER, inst, message), class))
        }
        _ => Ok(()),
    }
}

fn point_alike<'m>(cx: &Context<'m>, argument: Type<'m>, parameter: Type<'m>) -> bool {
    let keeps_decorations = |from: Type<'m>, to: Type<'m>| {
        let key = |decorated: Decorated<'m>| (decorated.member, decorated.kind, decorated.parameters());
        let on_member = |member| match member {
            Some(index) => cx.decorations.of_member(from.id(), index).map(key).collect::<Vec<_>>(),
            None => cx.decorations.of(from.id()).map(key).collect(),
        };
        cx.decorations.with_members(to.id()).all(|wanted| on_member(wanted.member).contains(&key(wanted)))
    };
    [argument, parameter].iter().all(|ty| ty.op() == op::TypePointer)
        && keeps_decorations(argument, parameter)
        && match_logically(argument.pointee(), parameter.pointee(), keeps_decorations)
}

/// Whether a pointer to this storage class is a value like any other.
fn is_variable_pointer(cx: &Context<'_>, class: StorageClass) -> bool {
    class == S::PhysicalStorageBuffer || allows_variable_pointers(cx, class)
}

fn with_capability_help(finding: Finding, class: StorageClass) -> Finding {
    match variable_pointer_capability(class) {
        Some(capability) => finding.help(format!("the capability {capability} allows it")),
        None => finding,
    }
}

fn check_pointer_argument<'m>(cx: &Context<'m>, inst: InstRef<'m>, argument: InstRef<'m>) -> Check {
    let Some(class) = argument.ty().storage_class().filter(|&class| !is_variable_pointer(cx, class)) else {
        return Ok(());
    };
    let fault = match class {
        S::UniformConstant => return Ok(()),
        S::Function | S::Private | S::Workgroup | S::AtomicCounter | S::TileImageEXT | S::ShaderRecordBufferKHR => {
            if matches!(argument.role(), Role::Variable | Role::Parameter) {
                return Ok(());
            }
            format!("must be a variable or a parameter, not an {}", argument.op())
        }
        _ => format!("cannot point to {class} storage"),
    };
    let message = format!("under logical addressing the argument {} {fault}", cx.name(argument));
    Err(with_capability_help(error(&CALL_POINTER, inst, message).related(argument, "defined here"), class))
}

fn check_return<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(function) = cx.functions.function_of(inst).map(|function| cx.module.inst(function.insts.start)) else {
        return Ok(());
    };
    let (expected, value) = (function.ty(), inst.arg(0));
    let fault = match inst.op() {
        _ if !cx.is_sound(function) || function.arg(1).id(0) != expected.id() => return Ok(()),
        op::Return if expected.is_void() => return Ok(()),
        op::Return => "so it needs OpReturnValue".to_owned(),
        _ if expected.is_void() => "so it needs OpReturn".to_owned(),
        _ if value.ty() != expected => format!("but {} has type {}", cx.name(value), cx.name(value.ty())),
        _ => {
            require!(
                !expected.is_pointer() || selects_pointers(cx) || !is_strictly_logical(cx),
                CALL_POINTER,
                inst,
                "under logical addressing a function cannot return a pointer without variable pointers"
            );
            return Ok(());
        }
    };
    let message = format!("{} returns {}, {fault}", cx.name(function), cx.name(expected));
    Err(error(&RETURN_TYPE, inst, message).related(function, "the function is here"))
}
