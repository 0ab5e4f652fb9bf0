//! Resources: a handle from a binding, whose name is a global that holds the record.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvdx_model::Id;
use spvdx_model::llvm::{Attribute, FUNCTION_INDEX, Symbol, Value, at, attribute, linkage, visibility};
use spvdx_model::spirv::StorageClass;

use super::Lowering;
use super::declarations::Traits;
use super::names::unreserved;
use crate::hub::{Layout, Marks, Resource, ResourceKind, Scalar, space};
use crate::llvm_ir::intrinsics::SPV_VERSION;
use crate::llvm_ir::records::{self, Layouts};
use crate::llvm_ir::{BUFFER_SIZE, GET_POINTER, HANDLE_FROM_BINDING, NON_UNIFORM_INDEX, types};
use crate::{Descriptor, Failure, Result};

#[derive(Clone, Copy)]
pub struct Declared {
    /// Its name or, for a buffer without a descriptor, the buffer itself.
    global: Id,
    handle_type: Id,
}

/// The types that show the contents of buffers, with their bytes, by layout and by whether padding has a type of its own.
type Contents = FxHashMap<(*const Layout, bool), (Id, u64)>;

impl<'h> Lowering<'h> {
    pub(super) fn declare_resources(&mut self) -> Result {
        let (mut layouts, mut contents) = (Layouts::default(), Contents::default());
        for (&global, resource) in &self.description.resources {
            let declared = self.declare_resource(Symbol(self.hub.def(global)), resource, &mut contents)?;
            self.resources.insert(global, declared);
            self.kept.push(declared.global);
        }
        for (global, resource) in &self.description.resources {
            let Declared { global: id, handle_type } = self.resources[global];
            let resource = Resource {
                descriptor: self.bindings.descriptors.get(global).copied(),
                counter_of: resource.counter_of.and_then(|owner| self.resources.get(&owner)).map(|it| it.global),
                ..resource.clone()
            };
            let sample = self.sample_of(handle_type);
            let (record, decorations) = records::write_resource(&mut self.out, &mut layouts, resource, sample);
            self.out.attach(id, records::RESOURCE, record);
            self.decorate(self.def(*global), id, decorations);
        }
        Ok(())
    }

    /// A value for the record. A buffer's has no contents, since LLVM prints no struct that only metadata names.
    fn sample_of(&mut self, handle_type: Id) -> Id {
        let ty = self.out.ty(handle_type);
        if ty.target_name() != Some(types::BUFFER) {
            return self.out.poison(handle_type);
        }
        let (integers, byte) = (ty.target_integers().to_vec(), self.out.int_type(8));
        let plain = self.out.target_type(types::BUFFER, &[byte], &integers);
        self.out.poison(plain)
    }

    fn declare_resource(
        &mut self,
        global: Symbol<'h>,
        resource: &Resource,
        contents: &mut Contents,
    ) -> Result<Declared> {
        let (space, name) = (
            global.address_space(),
            unreserved(Some(global.name()).filter(|name| !name.is_empty()).unwrap_or(b"resource")),
        );
        let handle_type = match &resource.kind {
            ResourceKind::Opaque => self.ty(global.value_type())?,
            ResourceKind::Buffer(layout) if !self.bindings.descriptors.contains_key(&global.result()) => {
                let (ty, _) = self.contents(layout, false, contents);
                let id = self.new_global(&name, ty, space, Id::NONE, linkage::EXTERNAL);
                self.out.operands_mut(id)[at::Global::visibility] = visibility::HIDDEN;
                return Ok(Declared { global: id, handle_type: self.out.type_of(id) });
            }
            ResourceKind::Buffer(layout) => {
                let (ty, _) = self.contents(layout, self.options.llvm_version >= SPV_VERSION, contents);
                let class = space::class_of(space).unwrap_or(StorageClass::StorageBuffer);
                self.out.target_type(types::BUFFER, &[ty], &[class.0, resource.is_writable.into()])
            }
        };
        Ok(Declared { global: self.string(&[&name, &b".str"[..]].concat(), global.name()), handle_type })
    }

    /// A type that shows where a buffer's members are, as clang would write it. The record is what the lift reads.
    fn contents(&mut self, layout: &Rc<Layout>, has_padding_type: bool, known: &mut Contents) -> (Id, u64) {
        if let Some(&known) = known.get(&(Rc::as_ptr(layout), has_padding_type)) {
            return known;
        }
        let contents = match &**layout {
            Layout::Scalar(scalar) => self.numbers(*scalar, 1),
            Layout::Vector(scalar, lanes) => self.numbers(*scalar, *lanes),
            &Layout::Matrix { scalar, rows, columns, row_major, stride } => {
                let (count, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
                let vector = self.numbers(scalar, lanes);
                self.strided(vector, count, stride, has_padding_type)
            }
            Layout::Array { element, length, stride } => {
                let element = self.contents(element, has_padding_type, known);
                self.strided(element, length.unwrap_or(0), *stride, has_padding_type)
            }
            Layout::Struct { name, members } => {
                let (mut sorted, mut types, mut end) = (members.iter().collect::<Vec<_>>(), Vec::new(), 0u64);
                sorted.sort_by_key(|member| member.offset);
                for member in sorted {
                    let (ty, size) = self.contents(&member.layout, has_padding_type, known);
                    if let Some(gap) = u64::from(member.offset).checked_sub(end) {
                        types.extend(self.padding(gap, has_padding_type).into_iter().chain([ty]));
                        end = size.saturating_add(member.offset.into());
                    }
                }
                match types[..] {
                    // A structured buffer is its array.
                    [only] if self.out.ty(only).length() == Some(0) && self.out.ty(only).is_array() => (only, end),
                    _ => {
                        let name = self.names.types.claim(if name.is_empty() { b"struct" } else { name.as_bytes() });
                        (self.out.named_struct(&name, &types, true), end)
                    }
                }
            }
        };
        known.insert((Rc::as_ptr(layout), has_padding_type), contents);
        contents
    }

    fn numbers(&mut self, scalar: Scalar, lanes: u32) -> (Id, u64) {
        let bits = scalar.bits();
        let ty =
            if matches!(scalar, Scalar::Float(16..)) { self.out.float_type(bits) } else { self.out.int_type(bits) };
        (self.out.lanes_of(ty, lanes), u64::from(bits / 8) * u64::from(lanes))
    }

    fn padding(&mut self, bytes: u64, has_own_type: bool) -> Option<Id> {
        let byte = self.out.int_type(8);
        match bytes {
            0 => None,
            _ if has_own_type => Some(self.out.target_type(types::PADDING, &[], &[bytes as u32])),
            _ => Some(self.out.array_type(byte, bytes)),
        }
    }

    /// The last element has no padding after it, since another member may be there.
    fn strided(&mut self, (element, size): (Id, u64), length: u32, stride: u32, has_padding_type: bool) -> (Id, u64) {
        let Some(gap) = self.padding(u64::from(stride).saturating_sub(size), has_padding_type) else {
            return (self.out.array_type(element, length.into()), size.saturating_mul(length.into()));
        };
        let (padded, before_last) = (self.out.struct_type(&[element, gap], true), u64::from(length.saturating_sub(1)));
        let array = self.out.array_type(padded, before_last);
        if length == 0 {
            return (array, 0);
        }
        (self.out.struct_type(&[array, element], true), before_last * u64::from(stride) + size)
    }

    pub(super) fn resource(&mut self, inst: Value<'h>) -> Result<Id> {
        let (int, index) = (self.out.int_type(32), self.value(inst.operand(at::Resource::index))?);
        let mut index = self.out.resize(index, int, false);
        if self.description.marks(inst.result()).has(Marks::NON_UNIFORM) {
            index = self.intrinsic(NON_UNIFORM_INDEX, &[], int, &[index]);
        }
        self.open_resource(inst.operand(at::Resource::variable), index, self.is_convergent(*inst))
    }

    /// An image, a sampler or the like, or a pointer to the start of a buffer.
    pub(super) fn open_resource(&mut self, variable: Value<'_>, index: Id, is_convergent: bool) -> Result<Id> {
        let Some(&Declared { global, handle_type }) = self.resources.get(&variable.result()) else {
            return Err(Failure::unsupported(*variable, "pointers that lead to no one array of descriptors"));
        };
        let Some(&Descriptor { set, binding }) = self.bindings.descriptors.get(&variable.result()) else {
            return Ok(global);
        };
        let resource = &self.description.resources[&variable.result()];
        let [set, binding, count] = [set, binding, resource.count.unwrap_or(0)].map(|word| self.out.u32(word));
        let arguments = [set, binding, count, index, global];
        let signature = self.signature(handle_type, &arguments);
        // A call of a function that is no intrinsic stays convergent only if that is, so it needs one of its own.
        let needs_own = is_convergent && self.options.llvm_version < SPV_VERSION;
        let overloads: Vec<_> = [handle_type].into_iter().chain(needs_own.then(|| self.out.type_of(index))).collect();
        let traits = Traits { is_convergent: needs_own, ..Traits::PURE };
        let function = self.declare_intrinsic(HANDLE_FROM_BINDING, &overloads, signature, traits);
        let handle =
            if is_convergent { self.call_convergent(function, &arguments) } else { self.call(function, &arguments) };
        // Two that became one would have a phi for the resource's name.
        let kinds = [attribute::NO_MERGE].into_iter().chain(is_convergent.then_some(attribute::CONVERGENT));
        let apart = self.out.attributes(&[(FUNCTION_INDEX, &kinds.map(Attribute::plain).collect::<Vec<_>>())]);
        self.out.operands_mut(handle)[at::Call::attributes] = apart.0;
        if resource.kind == ResourceKind::Opaque {
            return Ok(handle);
        }
        let (pointer, start) = (self.ty(variable.ty())?, self.out.u32(0));
        Ok(self.intrinsic(GET_POINTER, &[pointer, handle_type], pointer, &[handle, start]))
    }

    pub(super) fn buffer_size(&mut self, inst: Value<'h>) -> Result<Id> {
        let (int, buffer) = (self.out.int_type(32), self.value(inst.operand(at::BufferSize::buffer))?);
        Ok(self.intrinsic(BUFFER_SIZE, &[self.out.type_of(buffer)], int, &[buffer]))
    }
}
