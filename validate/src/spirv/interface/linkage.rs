//! What is imported has no definition, and what has none is imported.

use super::{describe_entry, sound_entry_points};
use crate::spirv::prelude::*;

rules! {
    /// A function without a body must be imported.
    ///
    /// Decorate it with `LinkageAttributes "name" Import`, which needs the `Linkage` capability, or give it a body.
    LINKAGE_MISSING = "linkage-missing" {
        section: "SPIR-V 2.16.1",
        example: "
            %external = OpFunction %void None %fn_void
            OpFunctionEnd
        ",
    }

    /// What is imported is not also defined.
    ///
    /// An imported function has no body, and an imported variable no initialiser. Use `Export` for a definition.
    LINKAGE_IMPORT_DEFINED = "linkage-import-defined" {
        section: "SPIR-V 2.16.1",
        example: "
            OpCapability Linkage
            OpDecorate %count LinkageAttributes \"count\" Import
            %count = OpVariable %_ptr_Private_uint Private %uint_0
        ",
    }

    /// An entry point's function has no linkage.
    ///
    /// To export the same code, move it to another function that the entry point calls.
    LINKAGE_ON_ENTRY_POINT = "linkage-on-entry-point" {
        section: "SPIR-V 2.16.1",
        example: "
            OpCapability Linkage
            OpDecorate %main LinkageAttributes \"main\" Export
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::Function]), check_function), (On::Ops(&[op::Variable]), check_variable)],
    whole_module: &[check_entry_points],
};

fn import_of<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Option<Decorated<'m>> {
    let is_import = |found: &Decorated| {
        found.kind == Decoration::LinkageAttributes && found.parameters().last() == Some(&LinkageType::Import.0)
    };
    cx.decorations.of(inst.result()).find(is_import)
}

fn require_no_import<'m>(cx: &Context<'m>, inst: InstRef<'m>, definition: &str) -> Check {
    let Some(import) = import_of(cx, inst) else { return Ok(()) };
    let message = format!("{} is imported, so it cannot have {definition}", cx.name(inst));
    Err(error(&LINKAGE_IMPORT_DEFINED, inst, message).related(import.applier, "imported here"))
}

fn check_function<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(function) = cx.functions.opened_by(inst).filter(|function| function.is_declaration()) else {
        return require_no_import(cx, inst, "a body");
    };
    // A function that is cut short is not a declaration.
    if cx.module.range(function.insts.clone()).next_back().is_some_and(|last| last.op() != op::FunctionEnd) {
        return Ok(());
    }
    require!(import_of(cx, inst).is_some(), LINKAGE_MISSING, inst, "{} has no body and is not imported", cx.name(inst));
    Ok(())
}

fn check_variable<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_defined = inst.get(1).is_some() && StorageClass(inst.word(0)) != StorageClass::Function;
    if is_defined { require_no_import(cx, inst, "an initialiser") } else { Ok(()) }
}

fn check_entry_points(cx: &Context<'_>) {
    for entry in sound_entry_points(cx) {
        if let Some(linkage) = cx.decorations.find(entry.function, Decoration::LinkageAttributes) {
            let message = format!("{} cannot have LinkageAttributes", describe_entry(entry));
            cx.report(error(&LINKAGE_ON_ENTRY_POINT, linkage.applier, message).related(entry.inst, "the entry point"));
        }
    }
}
