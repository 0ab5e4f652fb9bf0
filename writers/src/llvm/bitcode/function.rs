//! Function blocks: their numbering, debug locations, names and attachments.

use spvdx_model::analysis::Function;
use spvdx_model::llvm::bitcode::codes::{block, function, metadata};
use spvdx_model::llvm::{DebugLocation, Symbol, Tables, Value, op};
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
        self.assign(Space::Metadata, order.metadata.len() as u32, locals.metadata.iter().copied());

        self.enter(block::FUNCTION);
        self.push(blocks.len() as u64);
        self.record(function::BLOCK_COUNT);
        self.constants(&locals.constants, false);
        self.block_of(block::METADATA, &locals.metadata, Self::metadata);
        self.code(function);
        let named = parameters.chain(values).chain(labels);
        self.names(named.clone());
        self.attachments(function.id, code.map(InstRef::result));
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
            if let Some(location) = Value(inst).location() {
                self.location(location, last_location.replace(location));
            }
        }
    }

    fn location(&mut self, location: DebugLocation, last: Option<DebugLocation>) {
        if last == Some(location) {
            return self.record(function::SAME_LOCATION);
        }
        self.push(location.line);
        self.push(location.column);
        self.push_optional(Space::Metadata, location.scope);
        self.push_optional(Space::Metadata, location.inlined_at);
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
            for attachment in tables.attachments(owner.result()) {
                writer.push_number(Space::Kind, attachment.kind);
                writer.push_number(Space::Metadata, attachment.node);
            }
            writer.record(metadata::ATTACHMENT);
        });
    }
}
