//! SPIR-V may link several symbols under one name, and LLVM only one.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Symbol, Value, at, linkage, op, symbols};
use spvdx_model::spirv::FunctionParameterAttribute as Attribute;
use spvdx_model::{Id, Module, printable};

use crate::hub::{Hub, Step};
use crate::{Failure, Result, passes};

/// Khronos' translator exports each kernel's code under the name of its entry point, which only calls that. LLVM has
/// one symbol for both: the code, unless something else calls it too.
pub fn free_kernel_names(hub: &mut Hub) {
    let Hub { module, description } = hub;
    let is_export = |symbol: &Symbol| {
        symbol.op() == op::Function && !linkage::is_local(symbol.linkage()) && !symbol.is_declaration()
    };
    let mut uses = module.id_map::<u32>();
    module.insts().filter(|inst| inst.op() == op::Call).for_each(|call| *uses.entry(call.id(at::Call::callee)) += 1);
    description.entry_points.iter().for_each(|entry| *uses.entry(entry.function) += 1);
    let mut is_entry = module.id_map::<bool>();
    description.entry_points.iter().for_each(|entry| *is_entry.entry(entry.function) = true);
    let exports: FxHashMap<_, _> =
        symbols(module).filter(|it| is_export(it) && !is_entry.get(it.result())).map(|it| (it.name(), it)).collect();
    let (mut is_dropped, mut hidden) = (module.id_map::<bool>(), Vec::new());
    for entry in &mut description.entry_points {
        let Some(&export) = exports.get(entry.name.as_bytes()) else { continue };
        let wrapper = Symbol(module.def(entry.function));
        if passes::forwarded_to(wrapper) != Some(export)
            || [wrapper, export].iter().any(|it| *uses.get(it.result()) > 1)
        {
            hidden.push(export.handle());
            continue;
        }
        for (outer, inner) in wrapper.parameters().zip(export.parameters()) {
            let decorations = description.decorations.remove(&outer.result()).unwrap_or_default();
            let own = description.decorations.entry(inner.result()).or_default();
            own.extend(decorations.into_iter().filter(|it| !own.contains(it)).collect::<Vec<_>>());
        }
        (*is_dropped.entry(entry.function), entry.function) = (true, export.result());
    }
    hidden.into_iter().for_each(|export| module.operands_mut(export)[at::Function::linkage] = linkage::INTERNAL);
    drop_symbols(module, |symbol| *is_dropped.get(symbol));
}

fn drop_symbols(module: &mut Module, is_dropped: impl Fn(Id) -> bool) {
    let mut stays = true;
    module.retain(|inst| {
        stays = if inst.op() == op::Function { !is_dropped(inst.result()) } else { stays };
        stays && !is_dropped(inst.result())
    });
}

/// Replaces each import with the definition or the first import of its name and type. Refuses any other namesakes.
pub fn merge_imports(hub: Hub) -> Result<Hub> {
    let entries: FxHashMap<_, _> = hub.description.entry_points.iter().map(|it| (it.function, &it.name)).collect();
    let is_linked = |it: &Symbol| {
        let is_own = linkage::is_local(it.linkage()) && !entries.contains_key(&it.result());
        !is_own && !hub.description.stage_variables.contains_key(&it.result())
    };
    let mut linked: Vec<_> = symbols(&hub.module).filter(is_linked).collect();
    linked.sort_by_key(|symbol| symbol.is_declaration());
    let (mut by_name, mut merged) = (FxHashMap::default(), FxHashMap::default());
    for symbol in linked {
        let name = entries.get(&symbol.result()).map_or(symbol.name(), |name| name.as_bytes());
        let first = *by_name.entry(name).or_insert(symbol);
        if first == symbol || name.is_empty() {
            continue;
        }
        let passing = |it: Value<'_>| {
            let copied =
                [Attribute::ByVal, Attribute::Sret].map(|kind| hub.description.has_attribute(it.result(), kind));
            (copied, hub.description.pointees.get(&it.result()).filter(|_| copied != [false; 2]).copied())
        };
        let shape = |it: Symbol<'_>| {
            (it.value_type().result(), it.value().type_id(), Vec::from_iter(it.parameters().map(passing)))
        };
        if !symbol.is_declaration() || shape(symbol) != shape(first) {
            let name = printable(&String::from_utf8_lossy(name)).into_owned();
            return Err(Failure::unsupported(*symbol, format!("different symbols that are linked as {name}")));
        }
        merged.insert(symbol.result(), first.result());
    }
    if merged.is_empty() {
        return Ok(hub);
    }
    let mut hub = hub.rewrite(|old, out| {
        merged.iter().for_each(|(&import, &first)| out.replace(import, first));
        old.insts().try_for_each(|inst| out.map(inst, |_, _| Ok(Step::Keep)))
    })?;
    drop_symbols(&mut hub.module, |symbol| merged.contains_key(&symbol));
    Ok(hub)
}
