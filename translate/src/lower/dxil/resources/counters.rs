//! Which counters become the hidden counters of their buffers.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::Symbol;
use spvdx_model::{Id, printable};

use super::Lowering;
use super::declare::is_heap;
use super::handles::ANNOTATION_MINOR;
use super::survey::Usage;
use crate::Result;
use crate::hub::Resource;

impl Lowering<'_> {
    /// By the global of the buffer. Direct3D's counters only step, and a coherent buffer has none.
    pub(super) fn hidden_counters(&mut self, usage: &dyn Fn(&Id) -> Usage) -> Result<FxHashMap<Id, Id>> {
        let (all, mut counters) = (&self.description.resources, FxHashMap::default());
        let is_coherent = |global: &Id, it: &Resource| {
            (it.is_coherent || usage(global).is_volatile)
                && it.hlsl_type.as_ref().is_none_or(|it| it.is_globally_coherent)
        };
        let is_merged =
            |global: &Id, it: &Resource| !is_heap(Symbol(self.hub.def(*global)), it) && usage(global).is_used;
        let coherent = all.iter().filter(|(global, it)| is_coherent(global, it) && is_merged(global, it));
        let coherent: FxHashSet<_> = coherent.filter_map(|(_, it)| it.descriptor).collect();
        for (&global, counter) in all {
            let Some((&id, owner)) = counter.counter_of.and_then(|owner| all.get_key_value(&owner)) else { continue };
            let Usage { increments, decrements, has_other_access, is_used, .. } = usage(&global);
            // One shader steps a counter only one way, but a heap or an array from DXIL has many.
            let may_go_both_ways = owner.hlsl_type.is_some() || is_heap(Symbol(self.hub.def(id)), owner);
            let steps = !has_other_access && (increments != decrements || increments && may_go_both_ways);
            let is_shared = is_coherent(&id, owner) || owner.descriptor.is_some_and(|it| coherent.contains(&it));
            let can_count = owner.is_writable && !is_shared && self.stride_of(owner, true).is_some();
            if can_count && (steps || self.keeps(owner) && !is_used) {
                counters.entry(id).or_insert(global);
                if increments && decrements && !self.is_library {
                    self.need(ANNOTATION_MINOR, "counters of one range that step both ways")?;
                }
            }
        }
        Ok(counters)
    }

    /// For a resource that is to be declared. The application has to know if it was meant for a counter.
    pub(super) fn check_visible_counter(&mut self, global: Symbol<'_>, resource: &Resource) -> Result {
        if resource.counter_of.is_none() && !global.name().starts_with(Resource::COUNTER_PREFIX) {
            return Ok(());
        }
        let name = printable(&global.value().name_text()).into_owned();
        if resource.descriptor.is_none() && resource.counter_of.is_some() {
            return Err(self.refuse(format!("counters that Direct3D cannot give their buffer: {name}")));
        }
        self.warn(format!(
            "{name} becomes a buffer of its own: a hidden counter needs a structured buffer that is declared and \
             not coherent, and only steps one way"
        ));
        Ok(())
    }
}
