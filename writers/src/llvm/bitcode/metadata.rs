//! Blocks of metadata.

use spvdx_model::llvm::bitcode::codes::{block, metadata};
use spvdx_model::llvm::bitcode::encode_zigzag;
use spvdx_model::llvm::{Kind, Metadata, Shape, Symbol, Tables, at, op};
use spvdx_model::{Id, InstRef};

use super::writer::{Space, Writer};

impl Writer<'_> {
    pub(super) fn module_metadata(&mut self, symbols: &[Id]) {
        let mut items = self.order.metadata.clone();
        items.extend(self.order.with_op(self.module, op::NamedMetadata).map(InstRef::result));
        if self.is_current() {
            self.block_of(block::KINDS, &self.order.kinds, Self::metadata);
            // A function with a body has its attachments there.
            let symbols = symbols.iter().map(|&id| Symbol(self.module.def(id)));
            let outside = symbols.filter(|symbol| symbol.op() != op::Function || symbol.is_declaration());
            items.extend(outside.filter(|symbol| symbol.value().attachments().len() > 0).map(|symbol| symbol.result()));
        }
        self.block_of(block::METADATA, &items, |writer, item| {
            if item.result() == items[0] {
                writer.metadata_abbreviations();
            }
            writer.metadata(item);
        });
        if !self.is_current() {
            self.block_of(block::METADATA, &self.order.kinds, Self::metadata);
        }
    }

    pub(super) fn push_attachments(&mut self, owner: Id) {
        for attachment in Tables::of(self.module).attachments(owner) {
            self.push_number(Space::Kind, attachment.kind);
            self.push_number(Space::Metadata, attachment.node);
        }
    }

    pub(super) fn metadata(&mut self, inst: InstRef<'_>) {
        let item = Metadata(inst);
        let code = match item.op() {
            op::MetadataString => {
                self.push_bytes(item.bytes().unwrap_or_default());
                metadata::STRING
            }
            op::MetadataValue => {
                self.push_typed(item.arg(at::MetadataValue::value));
                metadata::VALUE
            }
            op::MetadataTuple => {
                item.ids_from(at::MetadataTuple::elements).for_each(|id| self.push_optional(Space::Metadata, id));
                if item.is_distinct() { metadata::DISTINCT_TUPLE } else { metadata::TUPLE }
            }
            op::NamedMetadata => {
                self.push_bytes(item.name());
                self.record(metadata::NAME);
                item.elements().for_each(|node| self.push_number(Space::Metadata, node.result()));
                metadata::NAMED
            }
            op::MetadataKind => {
                self.push_number(Space::Kind, item.result());
                self.push_bytes(item.name());
                metadata::KIND
            }
            op::Global | op::Function => {
                self.push_number(Space::Value, item.result());
                self.push_attachments(item.result());
                metadata::SYMBOL_ATTACHMENT
            }
            op::DIArgList if self.is_current() => {
                for value in item.ids_from(at::DIArgList::values) {
                    self.push_typed(self.module.def(value));
                    self.record(metadata::VALUE);
                }
                let own = u64::from(self.number(Space::Metadata, item.result()));
                self.fields.extend(own.saturating_sub(item.operand_count() as u64)..own);
                metadata::ARGUMENT_LIST
            }
            other => match Shape::of(other, self.version) {
                Some(shape) => {
                    self.debug_fields(inst, shape);
                    shape.code
                }
                None => return self.refuse(),
            },
        };
        self.record(code);
    }

    fn debug_fields(&mut self, node: InstRef<'_>, shape: &Shape) {
        self.fields.resize(shape.record_length(self.version), 0);
        self.fields[0] = shape.header | u64::from(Metadata(node).is_distinct());
        let version = self.version;
        for slot in shape.slots.iter().filter(|slot| slot.since <= version) {
            match slot.field.kind {
                _ if slot.position == 0 => self.push(self.fields[0] | slot.get(node) << 1),
                // A location always has a scope, so that one number does not leave 0 for none.
                Kind::Node if node.op() == op::DILocation && slot.always => {
                    self.push_number(Space::Metadata, node.id(slot.index))
                }
                Kind::Node | Kind::Bound | Kind::Text => self.push_optional(Space::Metadata, node.id(slot.index)),
                Kind::Signed => self.push(encode_zigzag(slot.get(node) as i64)),
                _ => self.push(slot.get(node)),
            }
            self.fields.swap_remove(slot.position);
        }
        match node.op() {
            op::DIExpression => self
                .fields
                .extend((at::DIExpression::elements..node.operand_count()).step_by(2).map(|index| node.wide(index))),
            op::GenericDINode => {
                node.ids_from(at::GenericDINode::operands).for_each(|id| self.push_optional(Space::Metadata, id))
            }
            _ => {}
        }
    }
}
