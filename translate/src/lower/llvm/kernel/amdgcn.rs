//! What differs for `amdgcn-amd-amdhsa`: its null pointers, scopes, intrinsics and kernel arguments.

use spvdx_model::Id;
use spvdx_model::llvm::{Call, Symbol, Type, Value, at, followed_by, op, scope, symbols};
use spvdx_model::spirv::FunctionParameterAttribute;

use crate::hub::{Description, Emitter, Hub, Step, space};
use crate::llvm_ir::amdgcn::CONSTANT;
use crate::llvm_ir::kernel::EMBEDDED_MODULE;
use crate::llvm_ir::layout::find_part;
use crate::lower::llvm::Lowering;
use crate::{Failure, Options, Result};

const SCOPES: [(u32, &str); 2] = [(scope::DEVICE, "agent"), (scope::SUBGROUP, "wavefront")];

/// How LLVM's SPIR-V back end names the import for an intrinsic, before that name with underscores for its dots.
const INTRINSIC: &[u8] = b"spirv.";

pub fn is_target(description: &Description, options: &Options) -> bool {
    description.is_kernel
        && options.triple.as_ref().map_or(description.is_amdgcn, |triple| triple.starts_with("amdgcn"))
}

/// Whether it is AMD's flavour of SPIR-V, whose code is in the generic address space.
pub fn is_spirv_target(description: &Description, options: &Options) -> bool {
    description.is_kernel && options.triple.as_deref() == Some("spirv64-amd-amdhsa")
}

/// Whether a kernel's parameter is an argument by value in private memory, where amdgcn cannot pass one.
pub fn is_private_copy(hub: &Hub, parameter: Value<'_>) -> bool {
    parameter.ty().address_space() == Some(space::FUNCTION)
        && hub.description.has_attribute(parameter.result(), FunctionParameterAttribute::ByVal)
}

/// The intrinsic that an import stands for.
fn intrinsic_name(function: Symbol<'_>) -> Option<Vec<u8>> {
    let name =
        function.name().strip_prefix(INTRINSIC).filter(|it| it.starts_with(b"llvm_") && function.is_declaration())?;
    Some(name.iter().map(|&it| if it == b'_' { b'.' } else { it }).collect())
}

/// The function type that an intrinsic must have, if that is not its own. In IR for `spirv64-amd-amdhsa`, a pointer on
/// which one is not overloaded has amdgcn's number for its space: 0 for a flat argument, and 4 for a constant result.
fn fixed_signature(out: &mut Emitter, function: Symbol<'_>) -> Option<Id> {
    let (name, own) = (function.name(), function.value_type());
    if !name.starts_with(b"llvm.") || name.windows(3).any(|it| matches!(it, [b'.', b'p', b'0'..=b'9'])) {
        return None;
    }
    let mut moved =
        |ty: Type<'_>, from, to| if ty.address_space() == Some(from) { out.pointer_in(to) } else { ty.result() };
    let result = moved(own.return_type()?, CONSTANT, space::CONSTANT);
    let parameters: Vec<_> = own.parameters().map(|ty| moved(ty, space::FUNCTION, space::GENERIC)).collect();
    Some(out.function_type(result, &parameters, false)).filter(|&fixed| fixed != own.result() && !own.is_variadic())
}

/// Calls the declaration that has an intrinsic's fixed signature.
fn call_fixed(out: &mut Emitter, call: Call<'_>, function: Id, signature: Id) -> Step {
    let types: Vec<_> = out.ty(signature).parameters().map(|ty| ty.result()).collect();
    let argument = |(argument, ty): (Value<'_>, Id)| match argument.operation() {
        // clang's cast to the number 0 does not mean that the pointer is private.
        (op::AddrSpaceCast, first) if argument.operand(first).type_id() == ty => argument.id(first),
        _ => out.cast(op::AddrSpaceCast, argument.result(), ty),
    };
    let arguments: Vec<_> = call.arguments().zip(types).map(argument).collect();
    let operands = followed_by(&[function.0, signature.0, 0, 0, call.word(at::Call::flags)], &arguments);
    if call.type_id().is_none() {
        out.emit(op::Call, Id::NONE, &operands);
        return Step::Remove;
    }
    let result = out.ty(signature).id(at::TypeFunction::result);
    let value = out.emit(op::Call, result, &operands);
    Step::Replace(out.cast(op::AddrSpaceCast, value, call.type_id()))
}

pub fn prepare(mut hub: Hub) -> Result<Hub> {
    if hub.description.data_layout.pointer_bytes != 8 {
        return Err(Failure::Unsupported {
            feature: "32-bit kernels: amdgcn's pointers have 64 bits".to_owned(),
            offset: 0,
        });
    }
    let renamed: Vec<_> = symbols(&hub.module).filter_map(|it| Some((it.result(), intrinsic_name(it)?))).collect();
    if let Some(tables) = hub.module.llvm_mut() {
        renamed.iter().for_each(|(function, name)| tables.set_name(*function, name));
    }
    hub.rewrite(|old, out| {
        for marker in symbols(old).filter(|it| it.op() == op::Global && it.name() == EMBEDDED_MODULE) {
            let byte = out.int_type(8);
            let empty = out.array_type(byte, 0);
            let (nothing, operands) = (out.zero(empty), out.operands_mut(marker.result()));
            (operands[at::Global::value_type], operands[at::Global::initializer]) = (empty.0, nothing.0);
        }
        let mut retyped = rustc_hash::FxHashMap::default();
        for function in symbols(old).filter(|it| it.op() == op::Function) {
            if let Some(signature) = fixed_signature(out, function) {
                let (fixed, _) = out.begin_function(function.name(), signature, Id::NONE);
                out.end_function();
                retyped.insert(function.result(), (fixed, signature));
            }
        }
        let mut is_retyped = false;
        old.insts().try_for_each(|inst| {
            is_retyped = if inst.op() == op::Function { retyped.contains_key(&inst.result()) } else { is_retyped };
            if is_retyped {
                return Ok(());
            }
            out.map(inst, |out, inst| {
                // There is no library to give OpenCL C's atomic functions.
                if let Some(step) = crate::opencl::native_as_atomic(out, Value(inst)) {
                    return Ok(step);
                }
                let fixed = retyped.get(&inst.id(0)).filter(|_| inst.op() == op::Call);
                Ok(fixed.map_or(Step::Keep, |&(function, signature)| call_fixed(out, Call(inst), function, signature)))
            })
        })
    })
}

impl Lowering<'_> {
    /// The null value of a type. A null pointer to private or local memory is not the address 0, which those use.
    pub(in crate::lower::llvm) fn amdgcn_null(&mut self, ty: Type<'_>, budget: &mut usize) -> Result<Id> {
        let uses_zero = |ty: Type<'_>| matches!(ty.address_space(), Some(space::FUNCTION | space::WORKGROUP));
        if find_part(ty, uses_zero).is_none() || ty.length() == Some(0) {
            return self.zero(ty);
        }
        let lowered = self.ty(ty)?;
        let Some(count) = ty.length() else {
            let flat = self.pointer_in(space::GENERIC);
            let null = self.out.zero(flat);
            return Ok(self.out.expression(op::AddrSpaceCast, lowered, &[null.0, 0]));
        };
        let refusal = || Failure::unsupported(*ty, format!("huge constants: each null pointer in {ty} is spelled out"));
        *budget = budget.checked_sub(count as usize).ok_or_else(refusal)?;
        let parts = match ty.element() {
            Some(element) => vec![self.amdgcn_null(element, budget)?; count as usize],
            None => ty.members().map(|member| self.amdgcn_null(member, budget)).collect::<Result<_>>()?,
        };
        Ok(self.out.aggregate(lowered, &parts))
    }

    /// Gives an instruction of the output amdgcn's name for its scope.
    pub(in crate::lower::llvm) fn rename_scope(&mut self, inst: Value<'_>, operands: &mut [u32]) {
        let position = crate::opencl::scope_position(inst);
        if let Some((position, row)) =
            position.and_then(|at| Some((at, SCOPES.iter().find(|row| row.0 == operands[at])?)))
        {
            operands[position] = self.out.tables().scope(row.1.as_bytes());
        }
    }

    /// Code is in the flat address space, so a pointer to it cannot be a private one.
    pub(in crate::lower::llvm) fn check_amdgcn_functions(&self) -> Result {
        let is_private =
            |id| self.hub.def(id).op() == op::Function && self.def(id).ty().address_space() == Some(space::FUNCTION);
        for inst in
            self.hub.insts().filter(|inst| inst.op() != op::Native && inst.role() != spvdx_model::Role::Metadata)
        {
            let mut takes_address = inst.op() == op::Call
                && !matches!(Call(inst).callee().op(), op::Function | op::InlineAsm)
                && Call(inst).callee().ty().address_space() == Some(space::FUNCTION);
            let is_cast = Value(inst).operation().0 == op::AddrSpaceCast;
            inst.for_each_id(|index, id| {
                takes_address |= is_private(id) && !is_cast && (index > 0 || inst.op() != op::Call)
            });
            if takes_address {
                return Err(Failure::unsupported(
                    inst,
                    "function pointers in the private address space: amdgcn has none",
                ));
            }
        }
        Ok(())
    }
}
