//! Debug information, which the hub holds as the input does.

use spvdx_model::Id;
use spvdx_model::llvm::{DebugLocation, Value, at, op};

use super::Lifter;

impl<'m> Lifter<'m> {
    /// Gives what is emitted from now on the location of an instruction.
    #[inline]
    pub(super) fn locate(&mut self, inst: Value<'_>) {
        self.out.location =
            self.debug.as_mut().map_or(DebugLocation::default(), |it| it.location(&mut self.out, *inst));
    }

    /// Its value is one that the code has anyway, or numbers.
    pub(super) fn debug_record(&mut self, record: Value<'m>) {
        let source = record.operand(at::DebugVariable::value);
        let is_number = |value: Value<'_>| matches!(value.op(), op::ConstantInt | op::ConstantFloat);
        let is_plain = match source.op() {
            op::ConstantData | op::ConstantNull => source.ty().scalar().bits().is_some(),
            op::ConstantAggregate => (0..source.operand_count()).all(|index| is_number(source.operand(index))),
            _ => is_number(source),
        };
        let value = if is_plain { self.constant(source).unwrap_or_default() } else { *self.ids.get(source.result()) };
        self.debug.iter_mut().for_each(|copier| copier.record(&mut self.out, *record, value));
    }

    /// Gives a function or a global the description that the input has attached to it.
    pub(super) fn describe_symbol(&mut self, symbol: Id, lifted: Id) {
        self.debug.iter_mut().for_each(|copier| copier.describe(&mut self.out, self.module.def(symbol), lifted));
    }
}
