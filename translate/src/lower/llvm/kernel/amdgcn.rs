//! What differs for `amdgcn-amd-amdhsa`: its null pointers, scopes, intrinsics and kernel arguments.

use spvdx_model::Id;
use spvdx_model::llvm::{Call, Symbol, Value, at, followed_by, op, scope, symbols};
use spvdx_model::spirv::FunctionParameterAttribute;

use crate::hub::{Description, Hub, Step, space};
use crate::llvm_ir::amdgcn::{self, CONSTANT};
use crate::llvm_ir::kernel::EMBEDDED_MODULE;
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

/// The intrinsic that an import stands for. One with a pointer of a fixed address space keeps its name, unless that is
/// only its result.
fn intrinsic_name(function: Symbol<'_>) -> Option<Vec<u8>> {
    let name =
        function.name().strip_prefix(INTRINSIC).filter(|it| it.starts_with(b"llvm_") && function.is_declaration())?;
    let moves = |space: u32| amdgcn::space(space) != space;
    let takes_pointer = function.value_type().parameters().any(|ty| ty.address_space().is_some_and(moves));
    (!takes_pointer || has_pointer_suffix(name))
        .then(|| name.iter().map(|&it| if it == b'_' { b'.' } else { it }).collect())
}

fn has_pointer_suffix(name: &[u8]) -> bool {
    name.windows(3).any(|it| matches!(it, [b'_' | b'.', b'p', b'0'..=b'9']))
}

/// Whether it is an intrinsic whose result is in amdgcn's constant space, which has the number of the hub's generic one.
fn gives_constant_pointer(function: Symbol<'_>) -> bool {
    let result = function.value_type().return_type().and_then(|ty| ty.address_space());
    function.name().starts_with(b"llvm.") && result == Some(CONSTANT) && !has_pointer_suffix(function.name())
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
        let (constant, mut retyped) = (out.pointer_in(space::CONSTANT), rustc_hash::FxHashMap::default());
        for function in symbols(old).filter(|&it| it.op() == op::Function && gives_constant_pointer(it)) {
            let parameters: Vec<_> = function.value_type().parameters().map(|ty| ty.result()).collect();
            let function_type = out.function_type(constant, &parameters, false);
            retyped.insert(
                function.result(),
                (out.begin_function(function.name(), function_type, Id::NONE).0, function_type),
            );
            out.end_function();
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
                let Some(&(function, ty)) = retyped.get(&inst.id(0)).filter(|_| inst.op() == op::Call) else {
                    return Ok(Step::Keep);
                };
                let arguments: Vec<_> = Call(inst).arguments().map(|argument| argument.result()).collect();
                let pointer = out.emit(op::Call, constant, &followed_by(&[function.0, ty.0, 0, 0, 0], &arguments));
                Ok(Step::Replace(out.cast(op::AddrSpaceCast, pointer, inst.type_id())))
            })
        })
    })
}

impl Lowering<'_> {
    /// The null pointer where that is not the address 0, which private and local memory use.
    pub(in crate::lower::llvm) fn amdgcn_null(&mut self, value: Value<'_>) -> Option<Id> {
        let space = value.ty().address_space().filter(|&it| matches!(it, space::FUNCTION | space::WORKGROUP))?;
        let (flat, own) = (self.pointer_in(space::GENERIC), self.pointer_in(space));
        let null = self.out.zero(flat);
        Some(self.out.expression(op::AddrSpaceCast, own, &[null.0, 0]))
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
                && Call(inst).function().is_none()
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
