//! Function blocks: their numbering, debug locations, names and attachments.

use spvdx_model::analysis::Function;
use spvdx_model::llvm::bitcode::codes::{block, function, metadata};
use spvdx_model::llvm::{DebugLocation, LocationHints, Shape, Symbol, Tables, Value, op};
use spvdx_model::{Id, InstRef, Role};

use super::order::body;
use super::writer::{Space, Writer};

impl Writer<'_> {
    pub(super) fn function(&mut self, function: &Function) {
        if function.is_declaration() {
            return;
        }
        let (module, order) = (self.module, self.order);
        let (locals, blocks) = (&order.locals[function.index as usize], order.functions.blocks(function));
        let signature = Symbol(self.visit(function.id)).value_type();
        if !function.parameters(module).map(InstRef::type_id).eq(signature.parameters().map(|ty| ty.result())) {
            self.fail("has other parameters than its type says");
        }
        let code = body(module, function).filter(|inst| inst.op() != op::Label);
        let parameters = function.parameters(module).map(InstRef::result);
        let values = code.clone().filter(|&inst| !Value(inst).ty().is_void()).map(InstRef::result);
        let labels = blocks.iter().map(|block| block.label);
        self.next_value =
            self.assign(Space::Value, order.values.len() as u32, parameters.clone().chain(locals.constants.clone()));
        self.assign(Space::Value, self.next_value, values.clone());
        self.assign(Space::Block, 0, labels.clone());
        locals.metadata.iter().fold(order.metadata.len() as u32, |next, &id| {
            // The values in a list take the numbers before its own.
            let inst = module.def(id);
            self.assign(
                Space::Metadata,
                next + if inst.op() == op::DIArgList { inst.operand_count() as u32 } else { 0 },
                [id],
            )
        });

        self.enter(block::FUNCTION);
        self.push(blocks.len() as u64);
        self.record(function::BLOCK_COUNT);
        self.constants(&locals.constants, false);
        self.block_of(block::METADATA, &locals.metadata, Self::metadata);
        self.code(function);
        let named = parameters.chain(values).chain(labels);
        self.names(named.clone());
        self.attachments(function.id, code.filter(|inst| inst.op() != op::OperandBundle).map(InstRef::result));
        self.leave();
        named.chain(locals.constants.iter().chain(&locals.metadata).copied()).for_each(|id| self.forget(id));
    }

    fn code(&mut self, function: &Function) {
        // Only a terminator ends a block in bitcode, so nothing can follow a block that lacks one.
        let (mut is_open, mut is_adrift, mut last_location) = (false, false, None);
        for inst in body(self.module, function) {
            self.subject = inst;
            if inst.op() == op::Label {
                is_adrift |= std::mem::replace(&mut is_open, true);
                continue;
            }
            if is_adrift {
                self.fail("follows a block that has no terminator");
            }
            match self.instruction_fields(Value(inst)) {
                Some(code) => self.record(code),
                None => self.refuse(),
            }
            is_open = inst.role() != Role::Terminator;
            self.next_value += u32::from(!Value(inst).ty().is_void());
            if let Some(location) = Value(inst).location().filter(|_| inst.op() != op::OperandBundle) {
                let place = (location, Tables::of(self.module).location_hints(inst.result()));
                if last_location.replace(place) == Some(place) {
                    self.record(function::SAME_LOCATION);
                } else {
                    self.location(place.0, place.1);
                }
            }
        }
    }

    fn location(&mut self, location: DebugLocation, hints: LocationHints) {
        self.push(location.line);
        self.push(location.column);
        self.push_optional(Space::Metadata, location.scope);
        self.push_optional(Space::Metadata, location.inlined_at);
        if self.is_current() {
            let length = Shape::of(op::DILocation, self.version).map_or(0, |shape| shape.record_length(self.version));
            self.fields.extend([hints.is_implicit.into(), hints.atom_group, hints.atom_rank.into()]);
            // It has the fields of a node, but for `distinct`.
            self.fields.truncate(length - 1);
        }
        self.record(function::LOCATION);
    }

    fn attachments(&mut self, function: Id, code: impl Iterator<Item = Id>) {
        let tables = Tables::of(self.module);
        let owners = [(function, None)].into_iter().chain(code.zip((0..).map(Some)));
        let (owners, positions): (Vec<Id>, Vec<Option<u64>>) =
            owners.filter(|owner| !tables.attachments(owner.0).is_empty()).unzip();
        let mut positions = positions.into_iter();
        self.block_of(block::ATTACHMENTS, &owners, |writer, owner| {
            writer.fields.extend(positions.next().flatten());
            writer.push_attachments(owner.result());
            writer.record(metadata::ATTACHMENT);
        });
    }
}
