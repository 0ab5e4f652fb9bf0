//! Debug information, which the hub holds as LLVM does.

use spvdx_model::llvm::{DebugLocation, Value, at, op};
use spvdx_model::{Id, Role};

use super::Lowering;

const DEBUG_INFO_VERSION: u64 = 3;
/// The first that can hold a source's text.
const DWARF_VERSION: u64 = 5;
/// What a module flag does when two modules disagree.
const WARN: u64 = 2;
const TAKE_GREATER: u64 = 7;

impl<'h> Lowering<'h> {
    /// Gives what is emitted from now on the location of an instruction.
    #[inline]
    pub(super) fn locate(&mut self, inst: Value<'h>) {
        self.out.location =
            self.debug.as_mut().map_or(DebugLocation::default(), |it| it.location(&mut self.out, *inst));
    }

    pub(super) fn debug_variable(&mut self, record: Value<'h>) -> Id {
        let source = record.operand(at::DebugVariable::value);
        let is_plain = source.role() == Role::Constant && source.ty().scalar().bits().is_some();
        let mut value = if is_plain { self.value(source).unwrap_or_default() } else { *self.ids.get(source.result()) };
        let is_address = record.word(at::DebugVariable::is_address) != 0;
        if is_address && !self.out.type_view(value).is_pointer() {
            return Id::NONE;
        }
        if self.out.type_of(value).is_none() {
            let any = self.out.bool_type();
            value = self.out.poison(any);
        }
        self.debug.iter_mut().for_each(|copier| copier.record(&mut self.out, *record, value));
        Id::NONE
    }

    /// Attaches the descriptions of the functions and globals that were emitted, and lists the units.
    pub(super) fn finish_debug_info(&mut self) {
        let Some(mut copier) = self.debug.take() else { return };
        let debug = &self.description.debug;
        for (symbol, node) in
            debug.subprograms.iter().map(|(&it, &node)| (it, node)).chain(debug.globals.iter().copied())
        {
            let id = *self.ids.get(symbol);
            if matches!(self.out.value(id).op(), op::Function | op::Global) {
                let node = copier.node(&mut self.out, node);
                self.out.attach(id, "dbg", node);
            }
        }
        let units = self.out.description.debug.units.clone();
        self.out.named_metadata(b"llvm.dbg.cu", &units);
        let flags = [(TAKE_GREATER, "Dwarf Version", DWARF_VERSION), (WARN, "Debug Info Version", DEBUG_INFO_VERSION)];
        let flags = flags.map(|(behaviour, name, value)| {
            let out = &mut self.out;
            let parts =
                [out.metadata_int(32, behaviour), out.metadata_string(name.as_bytes()), out.metadata_int(32, value)];
            out.tuple(&parts)
        });
        self.out.named_metadata(b"llvm.module.flags", &flags);
    }
}
