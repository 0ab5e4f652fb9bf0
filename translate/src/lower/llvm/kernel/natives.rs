//! The instructions of a kernel that are LLVM's own intrinsics.

use spvdx_model::Id;
use spvdx_model::llvm::{Attribute, Value, at, attribute};
use spvdx_model::spirv::{MemoryAccess, op};

use crate::hub::Operation;
use crate::lower::llvm::Lowering;
use crate::lower::llvm::declarations::{Effect, Traits};

impl Lowering<'_> {
    /// Gives its value or none, if it is one of them.
    pub(in crate::lower::llvm) fn kernel_intrinsic(
        &mut self,
        inst: Value<'_>,
        operation: Operation,
        arguments: &[Id],
    ) -> Option<Id> {
        let Operation::Core(opcode) = operation else { return None };
        Some(match (opcode, arguments) {
            (op::CopyMemorySized, &[target, source, size, ..]) => self.copy_memory(inst, [target, source, size]),
            (op::AssumeTrueKHR, _) => self.effectful_intrinsic("assume", &[], arguments),
            (op::ExpectKHR, &[value, _]) if inst.ty().is_int() => {
                let ty = self.out.type_of(value);
                self.intrinsic("expect", &[ty], ty, arguments)
            }
            // They are hints, and what LLVM allows of them differs from version to version.
            (op::LifetimeStart | op::LifetimeStop, _) => Id::NONE,
            _ => return None,
        })
    }

    fn effectful_intrinsic(&mut self, stem: &str, overloads: &[Id], arguments: &[Id]) -> Id {
        let signature = self.signature(Id::NONE, arguments);
        let function = self.declare_intrinsic(stem, overloads, signature, Traits::of(Effect::Any));
        self.call(function, arguments)
    }

    fn copy_memory(&mut self, inst: Value<'_>, operands: [Id; 3]) -> Id {
        // The target's mask and its alignment, then the source's if those differ.
        let mut words = Operation::arguments(inst.0).filter_map(Operation::literal);
        let mut access = || {
            let mask = MemoryAccess(words.next()?);
            Some((mask.has(MemoryAccess::Volatile), mask.has(MemoryAccess::Aligned).then(|| words.next()).flatten()))
        };
        let target = access().unwrap_or_default();
        let source = access().unwrap_or(target);
        let (overloads, is_volatile) =
            (operands.map(|it| self.out.type_of(it)), self.out.int(1, (target.0 || source.0).into()));
        let call = self.effectful_intrinsic("memcpy", &overloads, &[&operands[..], &[is_volatile]].concat());
        let [target, source] = [target.1, source.1].map(|bytes| {
            let bytes = bytes.filter(|bytes| bytes.is_power_of_two());
            Vec::from_iter(bytes.map(|bytes| Attribute::Known(attribute::ALIGN, bytes.into())))
        });
        self.out.operands_mut(call)[at::Call::attributes] = self.out.attributes(&[(1, &target), (2, &source)]).0;
        call
    }
}
