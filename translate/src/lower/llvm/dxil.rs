//! DXIL that is kept as it is: its `dx.op` calls, attributes and metadata, in current LLVM's terms.

use spvdx_model::llvm::attribute_values::memory;
use spvdx_model::llvm::{
    self, Attribute, Attributes, FUNCTION_INDEX, Metadata, Symbol, Value, attribute, followed_by, op,
};
use spvdx_model::{Id, Module, limits};

use super::{Lowering, Target};
use crate::{Failure, Result};

/// The attachments that mean to current LLVM what they meant to LLVM 3.7, beside DXIL's own.
const LASTING_KINDS: [&[u8]; 2] = [b"llvm.loop", b"range"];

pub fn target(module: &Module) -> Target {
    // Current LLVM insists that a byte is aligned to itself.
    let layout = String::from_utf8_lossy(llvm::data_layout(module)).replace("-i8:32", "-i8:8");
    let model = spvdx_model::dxil::Program::read(module).shader_model;
    Target { triple: format!("dxil-pc-shadermodel{}.{}-library", model.major, model.minor), layout }
}

/// The hints that current LLVM has in another form.
pub fn is_outdated(function: Symbol<'_>) -> bool {
    function.name().starts_with(b"llvm.dbg.") || function.name().starts_with(b"llvm.lifetime.")
}

impl Lowering<'_> {
    /// Those of the function itself that DXIL relies on.
    pub(super) fn copy_attributes(&mut self, attributes: Attributes<'_>) -> Id {
        let has = |kind| attributes.has(FUNCTION_INDEX, kind);
        let access = [(attribute::READ_NONE, memory::NONE), (attribute::READ_ONLY, memory::READ)];
        let effects = access.into_iter().find(|row| has(row.0)).map(|row| memory::all(row.1));
        // LLVM 3.7 cannot say which operations involve other lanes.
        let mut list = vec![Attribute::plain(attribute::CONVERGENT)];
        list.extend(effects.map(|effects| Attribute::Known(attribute::MEMORY, effects)));
        list.extend(attributes.at(FUNCTION_INDEX).filter(|attribute| {
            use attribute::{NO_DUPLICATE, NO_INLINE, NO_RETURN, NO_UNWIND};
            matches!(attribute.kind(), None | Some(NO_UNWIND | NO_RETURN | NO_DUPLICATE | NO_INLINE))
        }));
        self.out.attributes(&[(FUNCTION_INDEX, &list)])
    }

    pub(super) fn copy_attachments(&mut self, source: Value<'_>, id: Id) -> Result {
        for (kind, node) in source.attachments().filter(|it| it.0.starts_with(b"dx.") || LASTING_KINDS.contains(&it.0))
        {
            let node = self.copy_metadata(node, 0)?;
            if node.is_some() {
                self.out.attach(id, &String::from_utf8_lossy(kind), node);
            }
        }
        Ok(())
    }

    pub(super) fn copy_named_metadata(&mut self) -> Result {
        let lists = self.hub.insts().filter(|inst| inst.op() == op::NamedMetadata).map(Metadata);
        for list in lists.filter(|list| list.name().starts_with(b"dx.")) {
            let mut nodes = list.elements().map(|node| self.copy_metadata(node, 0)).collect::<Result<Vec<_>>>()?;
            nodes.retain(|node| node.is_some());
            self.out.named_metadata(list.name(), &nodes);
        }
        Ok(())
    }

    /// A debug-info node becomes `null`.
    fn copy_metadata(&mut self, node: Metadata<'_>, depth: usize) -> Result<Id> {
        let known = *self.ids.get(node.result());
        if known.is_some() {
            return Ok(known);
        }
        if depth > limits::TEXT_NESTING {
            return Err(Failure::unsupported(*node, "metadata that nests beyond spvdx's limit"));
        }
        let id = match (node.bytes(), node.value()) {
            (Some(text), _) => self.out.metadata_string(text),
            (_, Some(value)) => self.value(value).map(|value| self.out.metadata_value(value))?,
            _ if node.is_tuple() => {
                // It may hold itself.
                let id = self.out.reserve();
                *self.ids.entry(node.result()) = id;
                let elements = node.elements().map(|element| self.copy_metadata(element, depth + 1));
                let operands = followed_by(&[node.is_distinct().into()], &elements.collect::<Result<Vec<_>>>()?);
                self.out.define(id, op::MetadataTuple, Id::NONE, &operands);
                id
            }
            _ => return Ok(Id::NONE),
        };
        *self.ids.entry(node.result()) = id;
        Ok(id)
    }
}
