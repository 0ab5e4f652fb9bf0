//! What holds for a built-in whether it is used or not.

use rustc_hash::FxHashMap;

use super::super::{Variable, describe_entry, find_within, sound_entry_points, without_array};
use super::table::{Demand, PATCH_VUID};
use super::{
    BUILT_IN_BLOCK, BUILT_IN_CLASS, BUILT_IN_DECLARATION, BUILT_IN_DUPLICATE, BUILT_IN_LOCATION, Site, block_behind,
};
use crate::spirv::prelude::*;

pub fn check_declarations(cx: &Context<'_>) {
    if !cx.is_vulkan() {
        return;
    }
    let mut has_members = false;
    for decorated in cx.decorations.of_kind(Decoration::BuiltIn) {
        if BuiltIn(decorated.value()) == BuiltIn::VertexId {
            let finding = error(&BUILT_IN_DECLARATION, decorated.inst, "Vulkan has no built-in VertexId");
            cx.check_once(Err(finding.help("use VertexIndex, which includes the draw's first vertex")));
        }
        let Some(site) = Site::new(cx, decorated) else { continue };
        has_members |= decorated.member.is_some();
        if !site.row.demands.iter().any(|demand| matches!(demand, Demand::PerVertex | Demand::PerPrimitive { .. })) {
            cx.check(site.require_type(cx, site.row.shape.matches(site.ty)));
        } else if !site.row.shape.matches(if decorated.member.is_some() { site.ty } else { without_array(site.ty) })
            && is_used_only_in_dead_code(cx, site)
        {
            cx.check(site.require_type(cx, false));
        }
        if site.target.role() == Role::Variable {
            cx.check(check_class(cx, site, site.target));
        }
        for demand in site.row.demands {
            cx.check(check_demand(cx, site, demand));
        }
    }
    if !has_members {
        return;
    }
    for pointer in cx.types() {
        let Some(block) = block_behind(cx, pointer) else { continue };
        for site in Site::all_of(cx, block.id()) {
            cx.check(check_class(cx, site, pointer.0));
        }
    }
}

/// A per-primitive built-in's type depends on the stage that uses it. With no stage, it must suit at least one.
#[cold]
fn is_used_only_in_dead_code<'m>(cx: &Context<'m>, site: Site<'m>) -> bool {
    let is_per_primitive = site.row.demands.iter().any(|demand| matches!(demand, Demand::PerPrimitive { .. }));
    if !is_per_primitive || site.row.stages.len() < 2 {
        return false;
    }
    // A member is used through the variables that hold its block.
    let holders = Variable::all(cx).filter(|it| it.data.without_arrays().0 == site.target).map(|it| it.inst);
    let users = holders.chain([site.target]).flat_map(|holder| cx.uses_of(holder)).map(|used| used.user);
    let mut users = users.filter(|&user| cx.functions.function_of(user).is_some()).peekable();
    users.peek().is_some() && users.all(|user| cx.entry_points_reaching(user).next().is_none())
}

/// `holder` is the variable, or a pointer type to the struct.
fn check_class<'m>(cx: &Context<'m>, site: Site<'m>, holder: InstRef<'m>) -> Check {
    let (class, allowed) = (StorageClass(holder.word(0)), site.row.classes);
    require!(
        allowed.is_empty() || allowed.contains(&class),
        BUILT_IN_CLASS[site.row.class_vuid],
        holder,
        "{} must have the storage class {}, not {class}",
        site.describe(cx),
        one_of(allowed)
    );
    Ok(())
}

fn check_demand<'m>(cx: &Context<'m>, site: Site<'m>, demand: &Demand) -> Check {
    let (vuid, fault) = match *demand {
        Demand::Patch if find_within(cx, site.decorated.target, Decoration::Patch).is_none() => {
            (PATCH_VUID, "must also be Patch")
        }
        Demand::Whole if site.decorated.member.is_some() => (0, "must be a variable of its own"),
        Demand::Constant(vuid) if site.target.role() != Role::Constant => (vuid, "must be a constant"),
        _ => return Ok(()),
    };
    Err(error(&BUILT_IN_DECLARATION, site.decorated.applier, format!("{} {fault}", site.describe(cx))).vuid(vuid))
}

pub fn check_interfaces(cx: &Context<'_>) {
    if !cx.decorations.may_have(Decoration::BuiltIn) {
        return;
    }
    let mut owners = FxHashMap::default();
    for entry in sound_entry_points(cx) {
        let (mut input_block, mut output_block) = (None, None);
        for variable in Variable::listed_by(cx, entry) {
            let is_block = cx.contents().get(variable.data).has_built_in_member;
            let holder = if is_block { variable.data.id() } else { variable.id };
            let mut built_ins =
                cx.decorations.with_members(holder).filter(|found| found.kind == Decoration::BuiltIn).peekable();
            if built_ins.peek().is_none() {
                continue;
            }
            if cx.is_vulkan() {
                cx.check_once(check_no_location(cx, variable));
                // A repeated decoration has an error of its own.
                let mut previous = None;
                let mut is_new = |found: &Decorated| {
                    previous.replace((found.member, found.value())) != Some((found.member, found.value()))
                };
                for decorated in built_ins.filter(|found| variable.is_stage_io() && is_new(found)) {
                    let key = (entry.inst.handle(), variable.class, decorated.value());
                    if let Some(first) = owners.insert(key, variable.id) {
                        cx.report(duplicate(cx, entry, BuiltIn(decorated.value()), first, variable));
                    }
                }
            }
            if is_block {
                let first = if variable.class == StorageClass::Input { &mut input_block } else { &mut output_block };
                let earlier = if variable.is_stage_io() { first.replace(variable.id) } else { None };
                cx.check_once(check_block(cx, entry, variable, earlier));
            }
        }
        if cx.is_vulkan() && matches!(entry.model, ExecutionModel::MeshEXT | ExecutionModel::MeshNV) {
            cx.check(check_single(cx, entry));
        }
    }
}

#[cold]
fn duplicate(cx: &Context<'_>, entry: &EntryPoint<'_>, built_in: BuiltIn, first: Id, second: Variable<'_>) -> Finding {
    let (class, first, name) = (second.class, cx.name(first), cx.name(second.id));
    let message = format!("{} has the {class} {built_in} twice, in {first} and in {name}", describe_entry(entry));
    error(&BUILT_IN_DUPLICATE, entry.inst, message).vuid(if class == StorageClass::Input { 9658 } else { 9659 })
}

fn check_no_location<'m>(cx: &Context<'m>, variable: Variable<'m>) -> Check {
    let is_location = |found: &Decorated| matches!(found.kind, Decoration::Location | Decoration::Component);
    let Some(decorated) = cx.decorations.of(variable.id).find(is_location) else { return Ok(()) };
    let message = format!("{} is a built-in, so it cannot have a {}", cx.name(variable.id), decorated.kind);
    Err(error(&BUILT_IN_LOCATION, decorated.applier, message))
}

fn check_block<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, variable: Variable<'m>, earlier: Option<Id>) -> Check {
    let block = variable.data;
    require!(
        cx.decorations.has(block.id(), Decoration::Block),
        BUILT_IN_BLOCK,
        block,
        "{} has built-in members, so it must be a Block",
        cx.name(block)
    );
    let Some(earlier) = earlier else { return Ok(()) };
    let (first, second) = (cx.name(earlier), cx.name(variable.id));
    let message =
        format!("{} has two {} blocks of built-ins, {first} and {second}", describe_entry(entry), variable.class);
    Err(error(&BUILT_IN_BLOCK, entry.inst, message).vuid(0))
}

fn check_single<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>) -> Check {
    let holders =
        Variable::listed_by(cx, entry).flat_map(|variable| [variable.id, variable.data.without_arrays().id()]);
    let mut first: Option<Site> = None;
    for site in holders.flat_map(|id| Site::all_of(cx, id)) {
        let Some(&Demand::Single(vuid)) = site.row.demands.first() else { continue };
        let first = first.get_or_insert(site).decorated;
        if (first.target, first.member) != (site.decorated.target, site.decorated.member) {
            let message = format!("{} is the second in {}", site.describe(cx), describe_entry(entry));
            return Err(error(&BUILT_IN_DECLARATION, site.decorated.applier, message)
                .vuid(vuid)
                .related(first.applier, "the first"));
        }
    }
    Ok(())
}
