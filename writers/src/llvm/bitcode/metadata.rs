//! Blocks of metadata.

use spvdx_model::InstRef;
use spvdx_model::llvm::bitcode::codes::{DEBUG_NODES, block, metadata};
use spvdx_model::llvm::bitcode::encode_zigzag;
use spvdx_model::llvm::{Kind, Metadata, at, for_each_operand, info, op};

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
            other => match DEBUG_NODES.code(other) {
                Some(code) => {
                    self.debug_fields(inst);
                    code
                }
                None => return self.refuse(),
            },
        };
        self.record(code);
    }

    fn debug_fields(&mut self, node: InstRef<'_>) {
        let fixed = info(node.op()).map_or(&[][..], |info| info.fields);
        self.fields.resize(fixed.iter().map(|field| field.slot as usize + 1).max().unwrap_or(0), 0);
        let mut count = 0;
        for_each_operand(node, |index, field| {
            match field.kind {
                // A location always has a scope, so that one number does not leave 0 for none.
                Kind::Node if node.op() == op::DILocation && field.always => {
                    self.push_number(Space::Metadata, node.id(index))
                }
                Kind::Node | Kind::Text => self.push_optional(Space::Metadata, node.id(index)),
                Kind::Wide | Kind::Count => self.push(node.wide(index)),
                Kind::Signed => self.push(encode_zigzag(node.wide(index) as i64)),
                _ => self.push(node.word(index)),
            }
            count += 1;
            if count <= fixed.len() {
                self.fields.swap_remove(field.slot.into());
            }
        });
    }
}
