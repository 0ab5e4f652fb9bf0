//! Handles: each is an index, and is traced back to the range or the heap that it indexes.

use rustc_hash::FxHashSet;
use spvdx_model::dxil::{self, Opcode, ResourceKind, ResourceProperties, without_arrays};
use spvdx_model::llvm::{Type, Value, at, op};
use spvdx_model::{Id, Inst};

use super::Lifter;
use super::operations::Site;
use super::resources::Texel;
use super::survey::{annotation_of, is_narrow};
use crate::hub::Marks;
use crate::{Failure, Result};

/// One resource, ready for the hub's `Resource` instruction.
#[derive(Clone, Copy)]
pub struct Bound {
    pub global: Id,
    pub index: Id,
    pub is_non_uniform: bool,
    pub properties: ResourceProperties,
}

impl Bound {
    pub fn kind(self) -> ResourceKind {
        self.properties.kind()
    }
}

/// The kinds of resource that an argument may be.
#[derive(Clone, Copy)]
pub enum Takes {
    Scene,
    Sampler,
    SampledTexture,
    IndexedTexture,
    MultisampledTexture,
}

/// All that a handle may come from.
#[derive(Default)]
struct Trace<'m> {
    /// None stands for a heap.
    sources: Vec<Option<&'m dxil::Resource>>,
    annotation: Option<ResourceProperties>,
    is_non_uniform: bool,
    texel: Texel,
}

impl<'m> Lifter<'m> {
    /// None if it comes from memory or from a parameter.
    fn trace(&self, handle: Value<'_>) -> Option<Trace<'m>> {
        let (mut trace, mut pending, mut joins) = (Trace::default(), vec![handle], FxHashSet::default());
        let properties = annotation_of(handle).map_or(Id::NONE, |call| call.argument(2).result());
        while let Some(value) = pending.pop() {
            trace.is_non_uniform |= value.attachment("dx.nonuniform").is_some();
            trace.texel =
                trace.texel.max(self.survey.texels.get(&(value.result(), properties)).copied().unwrap_or_default());
            let (operation, first) = value.operation();
            match (Opcode::of_value(value), operation) {
                (Some((Opcode::AnnotateHandle, call)), _) => {
                    trace.annotation = trace.annotation.or(ResourceProperties::from_constant(call.argument(2)));
                    pending.push(call.argument(1));
                }
                (Some((Opcode::CreateHandleForLib, call)), _) => pending.push(call.argument(1)),
                (Some((opcode, call)), _) => {
                    trace.is_non_uniform |= call.arguments().next_back()?.int() == Some(1);
                    let range = self.program.handle(value).resource;
                    trace.sources.push(if opcode == Opcode::CreateHandleFromHeap { None } else { Some(range?) });
                }
                (_, op::Global) => trace.sources.push(Some(self.program.resources.with_symbol(value.result())?)),
                (_, op::Load | op::GetElementPtr | op::BitCast) => pending.push(value.operand(first)),
                (_, op::Phi | op::Select) if !joins.insert(value.result()) => {}
                (_, op::Phi) => pending.extend((0..value.operand_count()).step_by(2).map(|at| value.operand(at))),
                (_, op::Select) => {
                    pending.extend([at::Select::if_true, at::Select::if_false].map(|at| value.operand(first + at)))
                }
                (_, op::Undef | op::ConstantNull) => {}
                _ => return None,
            }
        }
        // Lanes that came different ways have different indices, though each index was uniform.
        trace.is_non_uniform |= !joins.is_empty();
        Some(trace)
    }

    /// The metadata of the ranges that some handles may come from.
    pub(super) fn ranges_of(&self, handles: &[Id]) -> FxHashSet<Inst> {
        let traces = handles.iter().filter_map(|&handle| self.trace(Value(self.module.def(handle))));
        traces.flat_map(|trace| trace.sources).flatten().map(|range| range.node).collect()
    }

    /// The resource that an argument stands for.
    pub(super) fn bind(&mut self, site: &Site<'_>, argument: usize) -> Result<Bound> {
        let refuse = |detail| Failure::unsupported(*site.call, format!("resource as a value: {detail}"));
        let trace = self.trace(site.argument(argument)).ok_or_else(|| refuse("it is in memory or is a parameter"))?;
        let source = *trace.sources.first().ok_or_else(|| refuse("it is undefined"))?;
        if trace.sources.iter().any(|other| other.map(|it| it.node) != source.map(|it| it.node)) {
            return Err(refuse("it is one of several"));
        }
        let (global, properties) = match (source, trace.annotation) {
            (Some(range), Some(stated)) if stated.kind() != range.properties().kind() => {
                return Err(Failure::unsupported(
                    *site.call,
                    "resource of another kind than its handle's annotation says",
                ));
            }
            (Some(range), _) => (self.resources.ranges[&range.node], range.properties()),
            (None, Some(properties)) => {
                let is_atomic = matches!(site.opcode, Opcode::AtomicBinOp | Opcode::AtomicCompareExchange);
                let is_wide = is_atomic && properties.kind().is_typed() && site.result().bits() == Some(64);
                let mut texel = if is_wide { Texel::Wide } else { trace.texel };
                if texel == Texel::Wide && is_narrow(site.opcode, site.call) {
                    texel = Texel::default();
                    self.out.description.warn(
                        "one descriptor of the heap is used with 32-bit and 64-bit texels; its loads and its stores of \
                        constants take the 64-bit view",
                    );
                }
                (self.heap_view(*site.call, properties, texel)?, properties)
            }
            (None, None) => return Err(Failure::invalid(*site.call, "a handle from a heap is not annotated")),
        };
        // A function's parameter may be coherent where its argument is not.
        if trace.annotation.is_some_and(|it| it.is_globally_coherent() || it.is_reorder_coherent()) {
            self.out.description.resources.entry(global).and_modify(|resource| resource.is_coherent = true);
        }
        let is_array = self.out.description.resources[&global].is_array;
        let index = if is_array { site[argument] } else { self.out.u32(0) };
        Ok(Bound { global, index, is_non_uniform: is_array && trace.is_non_uniform, properties })
    }

    /// [`Self::bind`] for an operation that takes only some kinds. DXC's validator lets several others pass.
    pub(super) fn bind_only(&mut self, site: &Site<'_>, argument: usize, takes: Takes) -> Result<Bound> {
        let bound = self.bind(site, argument)?;
        let kind = bound.kind();
        let is_taken = match takes {
            Takes::Scene => kind == ResourceKind::RTAccelerationStructure,
            Takes::Sampler => kind == ResourceKind::Sampler,
            Takes::SampledTexture => kind.is_texture() && !kind.is_multisampled(),
            Takes::IndexedTexture => kind.is_texture() && !kind.is_cube(),
            Takes::MultisampledTexture => kind.is_multisampled(),
        };
        let refusal =
            || Failure::unsupported(*site.call, format!("resource of another kind: {kind} in {}", site.opcode));
        is_taken.then_some(bound).ok_or_else(refusal)
    }

    /// A buffer's start, or an image, sampler or acceleration structure.
    pub(super) fn open(&mut self, bound: Bound) -> Id {
        let resource = self.out.resource(bound.global, bound.index);
        if bound.is_non_uniform {
            self.out.description.mark(resource, Marks::NON_UNIFORM);
        }
        resource
    }

    /// One step into a library's array of resources, to an element of type `element`.
    pub(super) fn index_resources(&mut self, base: Id, index: Id, element: Type<'_>) -> Id {
        let (int, count) = (self.out.int_type(32), without_arrays(element).1);
        let step = match self.out.value(index).int() {
            Some(constant) => self.out.number(int, constant.wrapping_mul(count)),
            None if count == 1 => self.out.resize(index, int, true),
            None => {
                let index = self.out.resize(index, int, true);
                self.out.binary_with(op::Mul, index, count)
            }
        };
        self.sum(base, step)
    }

    /// Adds 32-bit integers, at once where it can.
    pub(super) fn sum(&mut self, left: Id, right: Id) -> Id {
        match (self.out.value(left).int(), self.out.value(right).int()) {
            (Some(left), Some(right)) => self.out.int(32, left + right),
            (Some(0), _) => right,
            (_, Some(0)) => left,
            _ => self.out.binary(op::Add, left, right),
        }
    }
}

/// DXIL counts registers from the start of the space.
pub fn from_register(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let register = site[if site.opcode == Opcode::CreateHandle { 3 } else { 2 }];
    let range = l.program.handle(Value(*site.call)).resource;
    let first = range.ok_or_else(|| Failure::invalid(*site.call, "no resource has this handle's range"))?.lower_bound;
    let back = l.out.u32(first.wrapping_neg());
    // DXC adds the first register to the index that the source gives.
    let added = l.out.value(register);
    if added.op() == op::Add && added.operand(at::Add::right).int() == Some(first.into()) {
        return Ok(added.id(at::Add::left));
    }
    Ok(l.sum(register, back))
}

pub fn same_index(_: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    Ok(site[1])
}
