//! The forms of `__spirv_*` calls that C++ front ends and Khronos' translator have for kernels.

use spvdx_model::Id;
use spvdx_model::llvm::{Call, Type, Value, attribute, int_predicate};
use spvdx_model::spirv::ext::OpenCl as Cl;
use spvdx_model::spirv::{Class, ExtSet, op};

use crate::hub::Operation;
use crate::lift::llvm::Lifter;
use crate::{Result, opencl};

/// The type that a call gives through its first argument, if it does.
pub fn result_in_memory(call: Call<'_>) -> Option<Type<'_>> {
    let lists = [Some(call.attributes()), call.function().map(|callee| callee.attributes())];
    lists.into_iter().flatten().find_map(|attributes| attributes.ty(1, attribute::STRUCT_RETURN))
}

/// Whether it gives `bool`s, of which C++ has no vectors.
fn gives_bools(operation: Operation) -> bool {
    operation.class() == Some(Class::RelationalAndLogical) && operation != op::Select.into()
}

/// Whether one scalar may stand for every lane of an argument.
fn takes_splats(operation: Operation) -> bool {
    let Operation::Extended(ExtSet::OpenCl, number) = operation else { return false };
    matches!(number, Cl::fmax | Cl::fmin | Cl::ldexp | Cl::fclamp | Cl::fmax_common | Cl::fmin_common | Cl::mix)
        || matches!(number, Cl::step | Cl::smoothstep | Cl::s_clamp | Cl::u_clamp | Cl::s_max..=Cl::u_min)
}

impl<'m> Lifter<'m> {
    /// Gives the `Native`, and the call's value. `arguments` are the instruction's, in the hub.
    pub(in crate::lift::llvm) fn kernel_call(
        &mut self,
        call: Call<'m>,
        operation: Operation,
        mut arguments: Vec<Id>,
    ) -> Result<(Id, Id)> {
        let in_memory = result_in_memory(call);
        let (declared, bool_type) = (self.ty(in_memory.unwrap_or(Value(*call).ty()))?, self.out.bool_type());
        let lanes = self.out.ty(declared).lanes().filter(|_| takes_splats(operation));
        for argument in &mut arguments {
            let ty = self.out.type_view(*argument);
            if let Some(lanes) = lanes.filter(|_| ty.bits().is_some()) {
                *argument = self.out.vector(&vec![*argument; lanes as usize]);
            } else if matches!(operation, Operation::Core(op::Any | op::All)) && ty.scalar().int_bits() > Some(1) {
                *argument = opencl::compare_with_zero(&mut self.out, int_predicate::NE, *argument);
            }
        }
        let is_truth = gives_bools(operation) && self.out.ty(declared).scalar().is_int();
        let ty = if is_truth { self.out.shaped_like(declared, bool_type) } else { declared };
        let native = self.native(operation, ty, &arguments)?;
        let parameters = opencl::demangle(call.callee_name()).map(|(_, parameters)| parameters).unwrap_or_default();
        for (position, parameter) in
            parameters.iter().skip(parameters.len().saturating_sub(arguments.len())).enumerate()
        {
            let pointee = parameter.pointee().and_then(|pointee| opencl::number_type(&mut self.out, pointee));
            self.out.description.argument_pointees.extend(pointee.map(|pointee| ((native, position), pointee)));
        }
        if in_memory.is_some() {
            let pointer = self.value(call.argument(0))?;
            self.out.store(pointer, native);
            return Ok((native, Id::NONE));
        }
        Ok((native, if is_truth { opencl::truth(&mut self.out, native, declared) } else { native }))
    }
}
