//! Blocks of metadata.

use spvdx_model::InstRef;
use spvdx_model::llvm::bitcode::codes::{block, metadata};
use spvdx_model::llvm::bitcode::encode_zigzag;
use spvdx_model::llvm::{Kind, Metadata, Shape, Version, at, op};

use super::order::with_op;
use super::writer::{Space, Writer};

impl Writer<'_> {
    pub(super) fn module_metadata(&mut self) {
        let mut items = self.order.metadata.clone();
        items.extend(with_op(self.module, op::NamedMetadata).map(InstRef::result));
        self.block_of(block::METADATA, &items, |writer, item| {
            if item.result() == items[0] {
                writer.metadata_abbreviations();
            }
            writer.metadata(item);
        });
        self.block_of(block::METADATA, &self.order.kinds, Self::metadata);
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
            other => match Shape::of(other, Version::DXIL) {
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
        self.fields.resize(shape.record_length(Version::DXIL), 0);
        self.fields[0] = Metadata(node).is_distinct().into();
        for slot in shape.slots {
            match slot.field.kind {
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
