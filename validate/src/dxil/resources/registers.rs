//! The ids and the registers of resources.

use rustc_hash::FxHashMap;

use super::{Spans, label};
use crate::dxil::prelude::*;

rules! {
    /// The resources of each class are numbered from 0, in order.
    ///
    /// `CreateHandle` names a resource by that number.
    RESOURCE_ID = "dxil-resource-id" {
        section: "DXIL, Metadata resource records",
        references: ["Meta.DenseResIDs"],
        example: "
            ; srv: Texture2D id=1
        ",
    }

    /// No two resources of one class and space take the same register.
    ///
    /// An array takes a register for each element, and an unbounded one all that follow.
    RESOURCE_OVERLAP = "dxil-resource-overlap" {
        section: "DXIL, Metadata resource records",
        references: ["Sm.ResourceRangeOverlap"],
        example: "
            ; srv: Texture2D register=0 count=4
            ; srv: Texture2D register=3
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    for class in ResourceClass::ALL {
        let (resources, mut spaces) = (cx.program.resources.of_class(class), FxHashMap::default());
        if let Some((position, resource)) = (0..).zip(resources).find(|(position, resource)| resource.id != *position) {
            let message = format!("the id of {} must be {position}, not {}", label(resource), resource.id);
            cx.report(error(&RESOURCE_ID, resource.node, message));
        }
        for resource in resources.iter().filter(|resource| resource.is_bound() || !cx.program.is_library()) {
            let (first, last) = (resource.lower_bound, resource.upper_bound());
            let taken = spaces.entry(resource.space).or_insert_with(Spans::new);
            // A range of no registers takes none, unless it starts at 0 and so ends at the last.
            if (first <= last || resource.range_size != 0)
                && let Some(other) =
                    taken.claim(first.into(), if first <= last { last } else { u32::MAX }.into(), resource)
            {
                let message = format!("{} overlaps {}", with_size(resource), with_size(other));
                cx.report(error(&RESOURCE_OVERLAP, resource.node, message).related(other.node, "the other resource"));
            }
        }
    }
}

fn with_size(resource: &Resource) -> String {
    match resource.range_size {
        1 => label(resource),
        u32::MAX => format!("the unbounded array at {}", label(resource)),
        size => format!("the array of {size} at {}", label(resource)),
    }
}
