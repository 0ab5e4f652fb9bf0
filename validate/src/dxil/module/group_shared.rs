//! How much groupshared memory each entry point reaches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::globals;
use crate::dxil::prelude::*;

rules! {
    /// Only stages with a thread group use groupshared memory.
    ///
    /// Those are compute, mesh, amplification and node shaders. What a called function uses counts too.
    GROUP_SHARED_STAGE = "dxil-groupshared-stage" {
        section: "DXIL, Groupshared memory",
        references: ["Sm.TGSMUnsupported"],
        example: "
            ; profile: ps_6_0
            @total = addrspace(3) global i32 undef
            store i32 0, i32 addrspace(3)* @total
        ",
    }

    /// An entry point uses at most 32 KiB of groupshared memory, and a mesh shader 28 KiB.
    ///
    /// Each variable that it or a function that it calls uses counts in full. From Shader Model 6.10,
    /// `[GroupSharedLimit]` sets another limit.
    GROUP_SHARED_SIZE = "dxil-groupshared-size" {
        section: "DXIL, Groupshared memory",
        references: ["Sm.MaxTGSMSizeOnEntry"],
        example: "
            @tile = addrspace(3) global [8193 x i32] undef
            store i32 0, i32 addrspace(3)* getelementptr ([8193 x i32], [8193 x i32] addrspace(3)* @tile, i32 0, i32 1)
        ",
    }

    /// An entry point with `[GroupSharedLimit]` stays within it.
    ///
    /// Raise the limit, if the devices have that much, or use less.
    GROUP_SHARED_LIMIT = "dxil-groupshared-limit" {
        section: "DXIL, Validation Rules",
        references: ["Sm.ExplicitTGSMSizeOnEntry"],
        example: "
            ; profile: cs_6_10
            ; properties: i32 4, !{i32 1, i32 1, i32 1}, i32 24, i32 2
            @total = addrspace(3) global i32 undef
            store i32 0, i32 addrspace(3)* @total
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

const USUAL_BYTES: u64 = 32 * 1024;
const MESH_BYTES: u64 = 28 * 1024;

/// A variable, and an instruction that uses it.
type Use<'m> = (Symbol<'m>, Inst);

fn check(cx: &Context<'_>) {
    let variables: Vec<_> =
        globals(cx).filter(|global| global.address_space() == AddressSpace::GroupShared.0).collect();
    let total = size_of(cx, variables.iter().copied());
    let is_root = |id| cx.program.entry_point(id).is_some() || cx.program.is_patch_function(id);
    let may_exceed = |id| is_root(id) && total > limit(cx.program.entry_point(id));
    let roots: Vec<_> = cx.functions.all().iter().filter(|function| may_exceed(function.id)).collect();
    if roots.is_empty() {
        return;
    }
    let uses = uses_by_function(cx, &variables);
    for (root, reached) in roots.iter().zip(cx.calls.reached_from(roots.iter().map(|root| root.index))) {
        let mut seen = FxHashSet::default();
        let reached = reached.iter().filter_map(|function| uses.get(function)).flatten();
        let used: Vec<Use> = reached.copied().filter(|(variable, _)| seen.insert(variable.result())).collect();
        check_root(cx, cx.symbol(root.id), &used);
    }
}

fn size_of<'m>(cx: &Context<'m>, variables: impl Iterator<Item = Symbol<'m>>) -> u64 {
    variables.fold(0, |sum, variable| sum.saturating_add(cx.sizes.size(variable.value_type())))
}

fn limit(entry: Option<&EntryPoint>) -> u64 {
    let Some(entry) = entry else { return 0 };
    match (entry.group_shared_limit.filter(|&bytes| i32::try_from(bytes).is_ok()), entry.kind) {
        (Some(bytes), _) => bytes.into(),
        (_, ShaderKind::Mesh) => MESH_BYTES,
        (_, kind) if kind.has_thread_group() => USUAL_BYTES,
        _ => 0,
    }
}

/// For each function's index, one use of each variable in it, directly or through constants.
fn uses_by_function<'m>(cx: &Context<'m>, variables: &[Symbol<'m>]) -> FxHashMap<u32, Vec<Use<'m>>> {
    let mut uses = FxHashMap::<u32, Vec<Use>>::default();
    for &variable in variables {
        let (mut pending, mut seen) = (vec![variable.value()], FxHashSet::default());
        while let Some(value) = pending.pop() {
            for user in cx.users(value) {
                if user.is_constant() {
                    pending.extend(seen.insert(user.result()).then_some(user));
                } else if let Some(function) = cx.functions.function_of(user)
                    && seen.insert(function.id)
                {
                    uses.entry(function.index).or_default().push((variable, user.handle()));
                }
            }
        }
    }
    uses
}

fn check_root<'m>(cx: &Context<'m>, function: Symbol<'m>, used: &[Use<'m>]) {
    let entry = cx.program.entry_point(function.result());
    let (size, limit) = (size_of(cx, used.iter().map(|used| used.0)), limit(entry));
    let largest = used.iter().max_by_key(|(variable, _)| cx.sizes.size(variable.value_type()));
    let Some(&(variable, place)) = largest.filter(|_| size > limit) else { return };
    let finding = match entry.filter(|entry| entry.kind.has_thread_group()) {
        Some(entry) => {
            let rule = if entry.group_shared_limit.is_some() { &GROUP_SHARED_LIMIT } else { &GROUP_SHARED_SIZE };
            let message = format!("{} uses {size} bytes of groupshared memory; its limit is {limit}", name(function));
            error(rule, place, message).related(variable, "the largest variable")
        }
        None => {
            let stage = entry.map_or(ShaderKind::Hull, |entry| entry.kind).describe();
            let message = format!("{} is groupshared, but a {stage} shader has no thread group", name(variable));
            error(&GROUP_SHARED_STAGE, place, message).related(function, "reached from this function")
        }
    };
    cx.report(finding);
}
