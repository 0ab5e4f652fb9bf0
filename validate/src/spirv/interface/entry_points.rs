//! The function of an `OpEntryPoint`.

use crate::spirv::prelude::*;

rules! {
    /// An entry point is a function that returns nothing and, unless it is a kernel, takes nothing.
    ///
    /// A shader receives and gives its values through the `Input` and `Output` variables of its interface.
    ENTRY_POINT_SIGNATURE = "entry-point-signature" {
        section: "SPIR-V 3.3.5",
        references: ["VUID-StandaloneSpirv-None-04633"],
        example: "
            %fn_uint = OpTypeFunction %uint
            %main = OpFunction %uint None %fn_uint
            %entry = OpLabel
            OpReturnValue %uint_0
            OpFunctionEnd
        ",
    }
}

pub static TOPIC: Topic =
    Topic { rules: RULES, instructions: &[(On::Ops(&[op::EntryPoint]), check_signature)], whole_module: &[] };

fn check_signature<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (model, function) = (ExecutionModel(inst.word(0)), inst.arg(1));
    let name = || cx.name(function);
    if function.op() != op::Function {
        let message = format!("the entry point {} is an {}, not a function", name(), function.op());
        return Err(error(&ENTRY_POINT_SIGNATURE, inst, message).vuid(0));
    }
    let result = function.ty();
    require!(
        result.is_void(),
        ENTRY_POINT_SIGNATURE,
        function,
        "the entry point {} must return void, not {}",
        name(),
        cx.name(result)
    );
    let signature = function.arg(1);
    require!(
        model == ExecutionModel::Kernel || signature.op() != op::TypeFunction || signature.operand_count() == 1,
        ENTRY_POINT_SIGNATURE,
        function,
        "the {model} entry point {} cannot have parameters",
        name()
    );
    Ok(())
}
