//! Global variables.

use spvdx_model::llvm::linkage;

use super::types::check_type;
use crate::dxil::prelude::*;

rules! {
    /// Every static or groupshared variable, and every resource of a library, is used.
    ///
    /// A compiler removes the others before it writes DXIL.
    GLOBAL_UNUSED = "dxil-global-unused" {
        section: "DXIL, Memory accesses",
        references: ["Decl.UsedInternal"],
        example: "
            @spare = internal global float 0.0
        ",
    }

    /// Code uses only globals that are `internal`, groupshared, or a library's resources.
    ///
    /// Nothing would give any other global its memory.
    GLOBAL_EXTERNAL = "dxil-global-external" {
        section: "DXIL, Memory accesses",
        references: ["Decl.NotUsedExternal"],
        example: "
            @elsewhere = external global float
            %value = load float, float* @elsewhere
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

pub fn globals<'m>(cx: &Context<'m>) -> impl Iterator<Item = Symbol<'m>> + use<'m> {
    let head = cx.module.insts().take_while(|inst| inst.op() != op::Function);
    head.filter(|inst| inst.op() == op::Global).map(Symbol)
}

fn check(cx: &Context<'_>) {
    for global in globals(cx) {
        let space = AddressSpace(global.address_space());
        let has_memory = space == AddressSpace::GroupShared
            || space == AddressSpace::Default && global.linkage() == linkage::INTERNAL;
        if has_memory {
            check_type(cx, global.value_type(), global.handle());
        }
        if has_memory || cx.program.is_library() && is_given_by_linker(cx, global) {
            ensure!(cx, cx.users(global).len() > 0, GLOBAL_UNUSED, global, "{} is never used", name(global));
        } else if let Some(user) = cx.users(global).find(|user| !user.is_constant()) {
            let message = format!("{} is used, but is neither internal nor groupshared", name(global));
            cx.report(error(&GLOBAL_EXTERNAL, global, message).related(user, "used here"));
        }
    }
}

fn is_given_by_linker(cx: &Context<'_>, global: Symbol<'_>) -> bool {
    cx.program.resources.with_symbol(global.result()).is_some()
        || global.name() == b"dx.ishelper" && global.value_type().int_bits() == Some(32)
}
