//! The resources that handles are made for, and where LLVM's back ends would bind those that have no place.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use spvdx_model::Id;

use super::kinds::Kind;
use crate::hub::{Description, Emitter, Resource, ResourceKind, space};
use crate::lift::dxil::layouts::of_counter;
use crate::{Descriptor, Failure, Register, RegisterClass, Result};

/// `space` is a register space or a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Explicit {
        space: u32,
        number: u32,
    },
    /// `order` is its position among the declarations of the source.
    Implicit {
        order: u32,
        space: u32,
    },
    Heap,
}

/// A resource, or an array of them.
pub struct Declaration {
    pub kind: Kind,
    /// The type of its handle in the input.
    pub handle_type: Id,
    pub name: Vec<u8>,
    pub place: Place,
    pub count: Option<u32>,
    pub counter_place: Option<Place>,
    /// Where the input first names it.
    pub offset: usize,
    /// A handle is this plus its index, so that a choice between resources can tell them apart.
    pub base: u32,
    /// Each is declared at its first use, since what is never used gets no binding.
    pub global: Option<Id>,
    pub counter: Option<Id>,
}

impl Declaration {
    pub fn is_array(&self) -> bool {
        self.count != Some(1)
    }

    fn declare(&self, out: &mut Emitter, name: &[u8], (ty, space): (Id, u32), resource: Resource) -> Id {
        let offset = std::mem::replace(&mut out.offset, self.offset as u32);
        let (global, is_heap) = (out.variable(name, ty, space), self.place == Place::Heap);
        let resource = Resource { count: self.count, is_array: self.is_array(), is_heap, ..resource };
        out.description.resources.insert(global, resource);
        out.offset = offset;
        global
    }

    pub fn global(&mut self, out: &mut Emitter) -> Id {
        let Kind { value_type, space, resource, .. } = &self.kind;
        let global =
            self.global.unwrap_or_else(|| self.declare(out, &self.name, (*value_type, *space), resource.clone()));
        *self.global.insert(global)
    }

    pub fn counter(&mut self, out: &mut Emitter) -> Id {
        let (buffer, byte) = (self.global(out), out.int_type(8));
        let counter = self.counter.unwrap_or_else(|| {
            let plain = Resource::new(ResourceKind::Buffer(Rc::new(of_counter())));
            let resource = Resource { is_writable: true, counter_of: Some(buffer), ..plain };
            self.declare(out, &[b"counter.var.", &self.name[..]].concat(), (byte, space::STORAGE_BUFFER), resource)
        });
        *self.counter.insert(counter)
    }
}

/// One space's numbers that are taken, as the ends of ranges by their starts. Ranges never touch.
#[derive(Default)]
struct Taken(BTreeMap<u64, u64>);

const NUMBERS: u64 = 1 << u32::BITS;

impl Taken {
    fn take(&mut self, start: u64, count: Option<u32>) {
        let (mut start, mut end) = (start, count.map_or(NUMBERS, |count| start + u64::from(count)));
        while let Some((&other, &its_end)) = self.0.range(..=end).next_back().filter(|range| *range.1 >= start) {
            (start, end) = (start.min(other), end.max(its_end));
            self.0.remove(&other);
        }
        self.0.insert(start, end);
    }

    /// The start of the first gap that is long enough. An unbounded array takes all after the last range.
    fn first_free(&self, count: Option<u32>) -> Option<u32> {
        let mut start = 0;
        for (&next, &end) in &self.0 {
            if count.is_some_and(|count| next - start >= count.into()) {
                break;
            }
            start = end;
        }
        (start + u64::from(count.unwrap_or(1)) <= NUMBERS).then_some(start as u32)
    }
}

/// Gives each resource that is used its register, or else its descriptor.
pub fn assign(description: &mut Description, declarations: &[Declaration], has_registers: bool) -> Result {
    let mut wanted = BTreeSet::new();
    for (index, declaration) in declarations.iter().enumerate() {
        wanted.extend(declaration.global.map(|global| (declaration.place, index, global)));
        wanted.extend(declaration.counter_place.zip(declaration.counter).map(|(place, global)| (place, index, global)));
    }
    // In Vulkan all classes share their numbers, and an array takes one.
    let mut spaces = BTreeMap::<(Option<RegisterClass>, u32), Taken>::new();
    for (place, index, global) in wanted {
        let declaration = &declarations[index];
        let (Place::Explicit { space, .. } | Place::Implicit { space, .. }) = place else { continue };
        let class = has_registers.then_some(declaration.kind.class);
        let (taken, count) = (spaces.entry((class, space)).or_default(), class.map_or(Some(1), |_| declaration.count));
        let number = match place {
            Place::Explicit { number, .. } => number,
            _ => taken.first_free(count).ok_or_else(|| {
                let name = String::from_utf8_lossy(&declaration.name);
                let message = format!("space {space} has no room for {}", spvdx_model::printable(&name));
                Failure::Invalid { message, offset: declaration.offset }
            })?,
        };
        taken.take(number.into(), count);
        description.resources.entry(global).and_modify(|resource| match class {
            Some(class) => resource.register = Some(Register { class, space, number }),
            None => resource.descriptor = Some(Descriptor { set: space, binding: number }),
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_takes_the_first_gap_that_holds_it() {
        let mut taken = Taken::default();
        [(1, 2), (5, 1), (2, 1), (10, 1)].into_iter().for_each(|(start, count)| taken.take(start, Some(count)));
        let free = [Some(1), Some(2), Some(3), Some(5), None].map(|count| taken.first_free(count));
        assert_eq!(free, [0, 3, 6, 11, 11].map(Some));
        taken.take(11, None);
        assert_eq!([Some(4), Some(5), None].map(|count| taken.first_free(count)), [Some(6), None, None]);
    }
}
