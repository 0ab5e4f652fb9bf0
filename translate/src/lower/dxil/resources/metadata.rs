//! `dx.resources`.

use rustc_hash::FxHashSet;
use spvdx_model::dxil::{self, ResourceClass as Class, ResourceKind as Kind, metadata_name, resource_tag as tag};
use spvdx_model::llvm::{Builder, op};
use spvdx_model::{Id, IdMap};

use super::{Lowering, Range};
use crate::lower::dxil::assemble::tagged;
use crate::{Binding, Result};

fn record(out: &mut Builder, it: &dxil::Resource, name: &str) -> Id {
    let number = |out: &mut Builder, value: u32| out.metadata_int(32, value.into());
    let pointer = out.pointer_type(it.type_id, 0);
    let is_handle = out.value(it.symbol).type_id() != pointer;
    let symbol = if is_handle { out.expression(op::BitCast, pointer, &[it.symbol.0, 0]) } else { it.symbol };
    let mut fields = vec![number(out, it.id), out.metadata_value(symbol), out.metadata_string(name.as_bytes())];
    let own: &[u32] = match it.class {
        Class::Srv => &[it.kind.0, it.sample_count],
        Class::Uav => &[it.kind.0],
        Class::CBuffer => &[it.size],
        _ => &[it.sampler_kind.0],
    };
    fields.extend([it.space, it.lower_bound, it.range_size].iter().chain(own).map(|&value| number(out, value)));
    if it.class == Class::Uav {
        let flags = [it.is_globally_coherent, it.has_counter, it.is_rasterizer_ordered];
        fields.extend(flags.map(|flag| out.metadata_int(1, flag.into())));
    }
    let properties = [
        (it.component_type.0 != 0, tag::COMPONENT_TYPE, it.component_type.0),
        (it.kind == Kind::StructuredBuffer, tag::STRIDE, it.stride),
        (it.has_atomic64_use, tag::ATOMIC64, 1),
    ];
    let mut properties: Vec<_> =
        properties.into_iter().filter(|row| row.0).map(|row| (row.1, number(out, row.2))).collect();
    properties.extend(it.is_reorder_coherent.then(|| (tag::REORDER_COHERENT, out.metadata_int(1, 1))));
    fields.push(tagged(out, &properties));
    out.tuple(&fields)
}

impl Lowering<'_> {
    /// A linker takes resources of one name to be the same, so in a library a sampler gives way to its texture.
    pub(super) fn resource_name(&mut self, range: usize) -> String {
        if range >= self.resources.names.len() {
            self.resources.names = self.distinct_names();
        }
        self.resources.names[range].clone()
    }

    fn distinct_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.resources.ranges.iter().map(|range| range.resource.name.clone()).collect();
        let mut named: Vec<_> =
            self.resources.ranges.iter().zip(&mut names).filter(|it| self.is_library && !it.0.is_heap).collect();
        named.sort_by_key(|(range, _)| range.resource.class.0);
        let mut taken = FxHashSet::default();
        for (Range { resource: it, .. }, name) in named {
            while name.is_empty() || !taken.insert(name.clone()) {
                *name = format!("{name}_{}{}_space{}", it.class.register_letter(), it.lower_bound, it.space);
            }
        }
        names
    }

    /// For a library, whose code names a resource by its global and not by its number.
    pub(in super::super) fn drop_resources_but(&mut self, is_needed: &IdMap<bool>) {
        let (mut counts, mut names) = ([0; 4], self.distinct_names().into_iter());
        self.resources.names.clear();
        self.resources.ranges.retain_mut(|Range { resource, .. }| {
            let (name, is_used) = (names.next(), *is_needed.get(resource.symbol));
            if is_used {
                resource.id = counts[resource.class.0 as usize];
                counts[resource.class.0 as usize] += 1;
                self.resources.names.extend(name);
            }
            is_used
        });
    }

    /// The node of all resources, or none, and their places in both APIs.
    pub(in super::super) fn describe_resources(&mut self) -> Result<(Id, Vec<Binding>)> {
        let mut lists: [Vec<Id>; 4] = Default::default();
        for index in 0..self.resources.ranges.len() {
            if !self.resources.ranges[index].is_heap {
                self.symbol(index)?;
                let (name, resource) = (self.resource_name(index), &self.resources.ranges[index].resource);
                lists[resource.class.0 as usize].push(record(&mut self.out, resource, &name));
            }
        }
        if lists.iter().all(Vec::is_empty) {
            return Ok((Id::NONE, Vec::new()));
        }
        let lists = lists.map(|list| if list.is_empty() { Id::NONE } else { self.out.tuple(&list) });
        let node = self.out.tuple(&lists);
        self.out.named_metadata(metadata_name::RESOURCES.as_bytes(), &[node]);
        Ok((node, self.bindings()))
    }
}
