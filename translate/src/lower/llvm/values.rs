//! Types, constants and globals, each emitted when it is first used.

use spvdx_model::llvm::{self, Kind, Symbol, Type, Value, at, flag, linkage, op, visibility};
use spvdx_model::spirv::{Decoration, HostAccessQualifier as Access};
use spvdx_model::{Id, InstRef, Role, limits};

use super::Lowering;
use crate::hub::space;
use crate::llvm_ir::{blank_symbol, types};
use crate::{Failure, Result};

/// Where a shader's globals are its own, so that `opt` may do with them what it likes.
const PRIVATE_SPACES: [u32; 3] = [space::FUNCTION, space::CONSTANT, space::PRIVATE];

impl Lowering<'_> {
    /// None for no type.
    pub(super) fn ty(&mut self, ty: Type<'_>) -> Result<Id> {
        if ty.exists() && self.ids.get(ty.result()).is_none() {
            *self.ids.entry(ty.result()) = self.new_type(ty)?;
        }
        Ok(*self.ids.get(ty.result()))
    }

    fn new_type(&mut self, ty: Type<'_>) -> Result<Id> {
        match ty.op() {
            op::TypePointer => Ok(self.pointer_in(ty.address_space().unwrap_or(0))),
            op::TypeNative => {
                let refuse = || Failure::unsupported(*ty, "types with an operand that is no type and no number");
                let target = types::spell(ty).ok_or_else(refuse)?;
                let types = target.types.into_iter().map(|ty| self.ty(ty)).collect::<Result<Vec<_>>>()?;
                Ok(self.out.target_type(target.name.as_bytes(), &types, &target.integers))
            }
            op::TypeNamedStruct | op::TypeOpaque => {
                let operands = self.operands(*ty)?;
                let id = self.out.push(ty.op(), Id::NONE, &operands);
                let name = self.names.types.claim(if ty.name().is_empty() { b"struct" } else { ty.name() });
                self.out.tables().set_name(id, &name);
                Ok(id)
            }
            other => self.operands(*ty).map(|operands| self.out.intern(other, Id::NONE, &operands)),
        }
    }

    /// For an address space of the hub.
    pub(super) fn pointer_in(&mut self, space: u32) -> Id {
        let space = self.space(space);
        self.out.pointer_in(space)
    }

    /// An instruction's operands with the output's types, values and blocks, and without attributes or metadata.
    pub(super) fn operands(&mut self, inst: InstRef<'_>) -> Result<Vec<u32>> {
        llvm::try_map_ids(inst, |kind, operand| match kind {
            Kind::Type => self.ty(Type(operand)),
            Kind::Value | Kind::Block => self.value(Value(operand)),
            _ => Ok(Id::NONE),
        })
    }

    /// A block, a function or an instruction that is still to come gets its id now.
    pub(super) fn value(&mut self, value: Value<'_>) -> Result<Id> {
        let known = *self.ids.get(value.result());
        if known.is_some() {
            return Ok(known);
        }
        let id = match value.op() {
            op::Global if self.description.resources.contains_key(&value.result()) => {
                let first = self.out.u32(0);
                return self.open_resource(value, first, false);
            }
            op::Global => return self.global(Symbol(*value)),
            op::Literal => self.out.u32(value.word(at::Literal::word)),
            _ if value.role() == Role::Constant => self.constant(value)?,
            op::Alias => return Err(Failure::unsupported(*value, "aliases")),
            _ => self.out.reserve(),
        };
        *self.ids.entry(value.result()) = id;
        Ok(id)
    }

    fn constant(&mut self, value: Value<'_>) -> Result<Id> {
        if let Some(pointer) = self.uncast(value) {
            return self.value(pointer);
        }
        if self.is_amdgcn && value.op() == op::ConstantNull {
            return self.amdgcn_null(value.ty(), &mut { limits::SPIRV_COMPOSITE_PARTS });
        }
        if value.op() == op::ConstantNull {
            return self.zero(value.ty());
        }
        let (ty, operands) = (self.ty(value.ty())?, self.operands(*value)?);
        Ok(self.out.intern(value.op(), ty, &operands))
    }

    /// An image has no zero.
    pub(super) fn zero(&mut self, ty: Type<'_>) -> Result<Id> {
        let lowered = self.ty(ty)?;
        Ok(if holds_image(ty) { self.out.undef(lowered) } else { self.out.intern(op::ConstantNull, lowered, &[]) })
    }

    /// The operand of a cast between pointers that the output has in one address space.
    pub(super) fn uncast<'m>(&self, value: Value<'m>) -> Option<Value<'m>> {
        let (operation, first) = value.operation();
        let source = matches!(operation, op::BitCast | op::AddrSpaceCast).then(|| value.operand(first))?;
        let from =
            if self.is_amdgcn && source.op() == op::Function { space::CODE } else { source.ty().address_space()? };
        (self.space(value.ty().address_space()?) == self.space(from)).then_some(source)
    }

    /// The operands of a global or a function, but for an initialiser and attributes.
    pub(super) fn symbol_operands(&mut self, symbol: Symbol<'_>) -> Result<Vec<u32>> {
        let mut operands = blank_symbol(symbol.op());
        for field in [at::Global::linkage, at::Global::visibility, at::Global::flags, at::Global::alignment] {
            operands[field] = symbol.word(field);
        }
        operands[at::Global::value_type] = self.ty(symbol.value_type())?.0;
        Ok(operands)
    }

    fn global(&mut self, global: Symbol<'_>) -> Result<Id> {
        let (mut operands, ty) = (self.symbol_operands(global)?, self.ty(global.value().ty())?);
        let is_own = linkage::is_local(global.linkage());
        // Other lanes, other stages and the application see it, which only a symbol that is not local can say.
        let is_shared = self.is_shader() && !PRIVATE_SPACES.contains(&global.address_space());
        if is_shared && (is_own || self.description.stage_variables.contains_key(&global.result())) {
            operands[at::Global::linkage] = linkage::EXTERNAL;
            operands[at::Global::visibility] = visibility::HIDDEN;
        }
        if self.is_fixed_input(global) {
            operands[at::Global::flags] |= flag::CONSTANT;
        }
        if self.is_set_by_host(global) {
            operands[at::Global::flags] |= flag::EXTERNALLY_INITIALIZED;
        }
        let (id, name) = (self.out.push(op::Global, ty, &operands), self.symbol_name(global.value()));
        self.out.tables().set_name(id, &name);
        *self.ids.entry(global.result()) = id;
        let initializer = match global.initializer() {
            Some(value) => self.value(value)?,
            None if is_own && !is_shared => self.out.undef(Id(operands[at::Global::value_type])),
            None => Id::NONE,
        };
        self.out.operands_mut(id)[at::Global::initializer] = initializer.0;
        self.describe_global(global, id);
        Ok(id)
    }

    /// Whether its initialiser may have been overwritten by the time that a kernel starts.
    fn is_set_by_host(&self, global: Symbol<'_>) -> bool {
        let access = self.description.decoration(global.result(), Decoration::HostAccessINTEL).and_then(<[_]>::first);
        let is_written = access.is_some_and(|&it| matches!(Access(it), Access::WriteINTEL | Access::ReadWriteINTEL));
        // HIP sets even the variables that it calls constant, and its SPIR-V need not say so.
        let is_hip = self.description.is_amdgcn
            && global.address_space() == space::GLOBAL
            && global.linkage() == linkage::EXTERNAL;
        (is_written || is_hip) && !global.is_declaration()
    }

    /// A global of the output that the hub does not have.
    pub(super) fn new_global(&mut self, name: &[u8], ty: Id, space: u32, initializer: Id, linkage: u32) -> Id {
        let name = self.names.symbols.claim(name);
        let global = self.out.variable(&name, ty, space);
        let operands = self.out.operands_mut(global);
        (operands[at::Global::initializer], operands[at::Global::linkage]) = (initializer.0, linkage);
        global
    }

    /// A constant that holds a text and a zero.
    pub(super) fn string(&mut self, name: &[u8], text: &[u8]) -> Id {
        let byte = self.out.int_type(8);
        let ty = self.out.array_type(byte, text.len() as u64 + 1);
        let bytes: Vec<_> = text.iter().chain(&[0]).flat_map(|&byte| [byte.into(), 0]).collect();
        let initializer = self.out.intern(op::ConstantData, ty, &bytes);
        let space = if self.description.is_kernel { self.space(space::CONSTANT) } else { space::FUNCTION };
        let global = self.new_global(name, ty, space, initializer, linkage::PRIVATE);
        self.out.operands_mut(global)[at::Global::flags] = flag::CONSTANT;
        global
    }
}

fn holds_image(ty: Type<'_>) -> bool {
    crate::hub::ImageType::of(ty).is_some() || ty.element().into_iter().chain(ty.members()).any(holds_image)
}
