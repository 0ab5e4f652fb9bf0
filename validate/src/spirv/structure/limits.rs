//! The specification's universal limits, which the `--max-…` flags move.

use spvdx_model::IdMap;
use spvdx_model::diagnostic::Place;

use super::header;
use crate::spirv::prelude::*;

rules! {
    /// A module must stay within the universal limits.
    ///
    /// They are the least that every consumer supports: an id bound of 4,194,303; 16,383 struct members and as many
    /// switch cases; structs nested 255 deep and control flow 1,023 deep; 65,535 global and
    /// 524,287 local variables. Where your consumer takes more, raise the limit with the flag that the message names.
    UNIVERSAL_LIMIT = "universal-limit" {
        section: "SPIR-V 2.17",
        example: "
            ; --max-struct-members 2
            %triple = OpTypeStruct %uint %uint %uint
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::TypeStruct, op::Switch]), check_operand_count)],
    whole_module: &[check_module],
};

#[inline]
pub fn check_limit(place: impl Into<Place>, count: usize, limit: u32, what: &str, flag: &str) -> Check {
    if count <= limit as usize {
        return Ok(());
    }
    Err(error(&UNIVERSAL_LIMIT, place, format!("{what} is {count}, over the limit of {limit}"))
        .help(format!("if the consumer supports more, raise the limit with --max-{flag}")))
}

fn check_operand_count<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (limits, count) = (cx.options.limits, inst.operand_count());
    match inst.op() {
        op::TypeStruct => check_limit(inst, count, limits.struct_members, "the number of members", "struct-members"),
        _ => {
            let cases = (count - 2) / (inst.arg_ty(0).width().div_ceil(32) as usize + 1);
            check_limit(inst, cases, limits.switch_branches, "the number of cases", "switch-branches")
        }
    }
}

fn check_module(cx: &Context<'_>) {
    let limits = cx.options.limits;
    cx.check(check_limit(header::BOUND, cx.module.bound() as usize, limits.id_bound, "the id bound", "id-bound"));
    cx.check(check_variables(cx, true, limits.local_variables, "the number of local variables", "local-variables"));
    cx.check(check_variables(cx, false, limits.global_variables, "the number of global variables", "global-variables"));
    cx.check(check_struct_depth(cx, limits.struct_depth));
}

fn check_variables(cx: &Context<'_>, local: bool, limit: u32, what: &str, flag: &str) -> Check {
    if cx.variables().len() <= limit as usize {
        return Ok(());
    }
    let is_counted = |inst: &InstRef| inst.op() == op::Variable && (inst.word(0) == StorageClass::Function.0) == local;
    let counted = cx.variables().filter(is_counted);
    let first_over = counted.clone().nth(limit as usize);
    first_over.map_or(Ok(()), |variable| check_limit(variable, counted.count(), limit, what, flag))
}

fn check_struct_depth(cx: &Context<'_>, limit: u32) -> Check {
    if cx.types().len() <= limit as usize {
        return Ok(());
    }
    let mut depths: IdMap<u32> = cx.module.id_map();
    for ty in cx.types().filter(|ty| ty.is_struct()) {
        let depth = 1 + ty.members().map(|member| *depths.get(member.id())).max().unwrap_or(0);
        check_limit(ty, depth as usize, limit, "the depth of nested structs", "struct-depth")?;
        *depths.entry(ty.id()) = depth;
    }
    Ok(())
}
