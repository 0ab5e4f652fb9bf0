//! Loads, stores and copies.

use spvdx_model::llvm::{flag, op as ir};
use spvdx_model::spirv::{MemoryAccess, Scope, StorageClass, Type, mask_bits, op};
use spvdx_model::{Id, InstRef};

use super::Lifter;
use super::code::Code;
use super::layouts::scalar_bytes;
use super::pointers::{Place, Target};
use super::stage::Part;
use super::variables::named_sampler;
use crate::{Failure, Result};

/// What an instruction's memory operands say.
#[derive(Clone, Copy)]
pub(super) struct Access<'m> {
    pub inst: InstRef<'m>,
    alignment: u32,
    is_volatile: bool,
    is_nontemporal: bool,
    /// Under Vulkan's memory model, the lanes with which the access is coherent.
    scope: Option<Scope>,
}

impl<'m> Access<'m> {
    pub fn plain(inst: InstRef<'m>) -> Self {
        Self { inst, alignment: 0, is_volatile: false, is_nontemporal: false, scope: None }
    }

    /// Reads one mask and its parameters. Returns the words that follow them.
    fn read<'w>(inst: InstRef<'m>, words: &'w [u32]) -> (Self, &'w [u32]) {
        let (mut access, mut rest) = (Self::plain(inst), words.iter());
        for bit in mask_bits(rest.next().copied().unwrap_or(0)).map(MemoryAccess) {
            match bit {
                MemoryAccess::Volatile => access.is_volatile = true,
                MemoryAccess::Nontemporal => access.is_nontemporal = true,
                MemoryAccess::Aligned => access.alignment = as_alignment(rest.next().copied().unwrap_or(0)),
                // A barrier of any scope may make it available or visible.
                MemoryAccess::NonPrivatePointer => _ = access.scope.get_or_insert(Scope::Device),
                MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible => {
                    let known = rest.next().and_then(|&scope| inst.module().def(Id(scope)).constant_bits());
                    access.scope = Some(known.map_or(Scope::Device, |scope| Scope(scope as u32)));
                }
                // The others name sets of pointers that do not alias, which only allows optimisations.
                _ => _ = rest.next(),
            }
        }
        (access, rest.as_slice())
    }
}

impl<'m> Lifter<'m> {
    pub(super) fn emit_load(&mut self, address: Id, type_id: Id, access: Access<'_>) -> Id {
        let flags = if access.is_volatile { flag::VOLATILE } else { 0 };
        let load = self.out.emit(ir::Load, type_id, &[address.0, access.alignment, flags, 0, 0]);
        self.keep_nontemporal(load, access);
        load
    }

    pub(super) fn emit_store(&mut self, address: Id, value: Id, access: Access<'_>) {
        let flags = if access.is_volatile { flag::VOLATILE } else { 0 };
        let store = self.out.emit(ir::Store, Id::NONE, &[address.0, value.0, access.alignment, flags, 0, 0]);
        self.keep_nontemporal(store, access);
    }

    fn keep_nontemporal(&mut self, id: Id, access: Access<'_>) {
        if access.is_nontemporal {
            self.keep_control(id, &[MemoryAccess::Nontemporal.0]);
        }
    }

    /// The address and the manner of an access to one scalar or vector with an explicit layout.
    fn placed(&mut self, place: Place, ty: Type<'m>, mut access: Access<'m>) -> (Id, Access<'m>) {
        let address = self.address(place);
        let is_shared = self.out.type_view(address).address_space() == Some(crate::hub::space::WORKGROUP);
        let is_coherent = access.scope.is_none_or(|scope| is_shared || self.make_coherent(address, scope));
        access.is_volatile |= place.is_volatile || !is_coherent;
        access.alignment = if access.alignment == 0 { scalar_bytes(ty) } else { access.alignment };
        (address, access)
    }

    /// The place and the type of each part of what cannot be moved at once; none for what can.
    fn placed_parts(&mut self, place: Place, ty: Type<'m>, at: InstRef<'_>) -> Result<Option<Vec<(Place, Type<'m>)>>> {
        let is_split = ty.is_struct() || ty.is_array() || ty.is_matrix();
        if !(is_split || ty.is_vector() && !place.strides.is_contiguous()) {
            return Ok(None);
        }
        let length = self.length(ty)?;
        let parts = (0..self.part_count(at, length)?).map(|index| {
            let index = self.out.u32(index);
            self.step_into(place, ty, index)
        });
        parts.collect::<Result<_>>().map(Some)
    }

    fn load_declared(&mut self, place: Place, ty: Type<'m>, access: Access<'m>) -> Result<Id> {
        let type_id = self.type_id(ty)?;
        let Some(parts) = self.placed_parts(place, ty, access.inst)? else {
            let (address, access) = self.placed(place, ty, access);
            return Ok(self.emit_load(address, type_id, access));
        };
        let values =
            parts.into_iter().map(|(place, ty)| self.load_declared(place, ty, Access { alignment: 0, ..access }));
        values.collect::<Result<Vec<_>>>().map(|values| self.out.compose(type_id, &values))
    }

    fn store_declared(&mut self, place: Place, ty: Type<'m>, value: Id, access: Access<'m>) -> Result {
        let Some(parts) = self.placed_parts(place, ty, access.inst)? else {
            let (address, access) = self.placed(place, ty, access);
            self.emit_store(address, value, access);
            return Ok(());
        };
        (0..).zip(parts).try_for_each(|(index, (place, ty))| {
            let part = self.out.extract(value, index);
            self.store_declared(place, ty, part, Access { alignment: 0, ..access })
        })
    }

    fn load_target(&mut self, target: Target, ty: Type<'m>, access: Access<'m>) -> Result<Id> {
        let type_id = self.type_id(ty)?;
        match target {
            Target::Plain(address) => Ok(self.emit_load(address, type_id, access)),
            Target::Declared(place) => self.load_declared(place, ty, access),
            Target::Handle(handle) => Ok(handle),
            Target::Stage { node, path } => {
                self.load_stage(Part { node: &node, vertex: None, path: &path }, type_id, access)
            }
            Target::Descriptors { .. } => {
                let length = self.length(ty)?;
                let values = (0..self.part_count(access.inst, length)?).map(|index| {
                    let index = self.out.u32(index);
                    let element = self.descriptor(target.clone(), ty, index)?;
                    self.load_target(element, ty.element(), access)
                });
                values.collect::<Result<Vec<_>>>().map(|values| self.out.compose(type_id, &values))
            }
        }
    }

    pub(super) fn load_from(&mut self, pointer: InstRef<'m>, ty: Type<'m>, mut access: Access<'m>) -> Result<Id> {
        let pointer = self.pointer(pointer)?;
        access.is_volatile |= pointer.is_volatile;
        self.load_target(pointer.target, ty, access)
    }

    pub(super) fn store_to(&mut self, pointer: InstRef<'m>, ty: Type<'m>, value: Id, mut access: Access<'m>) -> Result {
        let pointer = self.pointer(pointer)?;
        access.is_volatile |= pointer.is_volatile;
        match pointer.target {
            Target::Plain(address) => self.emit_store(address, value, access),
            Target::Declared(place) => self.store_declared(place, ty, value, access)?,
            Target::Stage { node, path } => {
                self.store_stage(Part { node: &node, vertex: None, path: &path }, value, access)?
            }
            _ => return Err(Failure::unsupported(access.inst, "stores to descriptors")),
        }
        Ok(())
    }

    pub(super) fn load(&mut self, code: Code<'m>) -> Result<Id> {
        if let Some(sampler) = named_sampler(code.arg(0)) {
            return self.value(sampler);
        }
        self.load_from(code.arg(0), code.ty(), Access::read(code.inst, &code.words[1..]).0)
    }

    pub(super) fn store(&mut self, code: Code<'m>) -> Result {
        let value = self.value(code.arg(1))?;
        self.store_to(code.arg(0), code.arg(1).ty(), value, Access::read(code.inst, &code.words[2..]).0)
    }

    pub(super) fn copy_memory(&mut self, code: Code<'m>) -> Result {
        let (target, source) = (code.arg(0), code.arg(1));
        let ty = Some(target.ty().pointee()).filter(|ty| ty.exists()).unwrap_or(source.ty().pointee());
        let (storing, rest) = Access::read(code.inst, &code.words[2..]);
        let loading = if rest.is_empty() { storing } else { Access::read(code.inst, rest).0 };
        if self.is_kernel()
            && (ty.is_array() || ty.is_struct())
            && source.ty().storage_class() != Some(StorageClass::Input)
        {
            let (bytes, bits) = (self.natural_size(ty)?, self.out.description.data_layout.pointer_bytes as u32 * 8);
            let mut arguments = self.native_arguments(code)?;
            arguments.insert(2, self.out.int(bits, bytes));
            self.out.native(op::CopyMemorySized, Id::NONE, &arguments);
            return Ok(());
        }
        let value = self.load_from(source, ty, loading)?;
        self.store_to(target, ty, value, storing)
    }
}

/// The greatest power of two that divides `bytes`. Clang writes an alignment of 128 as -128.
pub(super) fn as_alignment(bytes: u32) -> u32 {
    bytes & bytes.wrapping_neg()
}
