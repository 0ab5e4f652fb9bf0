//! The arrays of payloads that the nodes of a work graph pass one another.

use std::rc::Rc;

use spvdx_model::Id;
use spvdx_model::llvm::{Type, at};
use spvdx_model::spirv::{Decoration, op};

use super::Lowering;
use super::shapes::Shape;
use crate::Result;
use crate::hub::{Layout, Operation};

impl Lowering<'_> {
    /// That of one payload, which has an explicit layout unless it is empty.
    pub(super) fn payload_shape(&mut self, array: Type<'_>) -> Result<Rc<Shape>> {
        let payload = Type(array.arg(at::TypeNative::operands));
        let layout = Rc::new(Layout::of(payload, self.description.data_layout));
        self.declared(&layout, None).map_or_else(|| self.shape(payload), Ok)
    }

    pub(super) fn payload_array(&mut self, array: Type<'_>) -> Result<Id> {
        let payload = self.payload_shape(array)?.id;
        let id = self.out.global(op::TypeNodePayloadArrayAMDX, Id::NONE, &[payload.0]);
        // The constants in its decorations have to come before it.
        let declaration = self.out.globals.pop();
        let words = array.ids_from(at::TypeNative::operands + 1).filter_map(|id| Operation::literal(self.def(id)));
        let mut rest = &words.collect::<Vec<_>>()[..];
        while let [kind, count, later @ ..] = rest
            && let Some((literals, later)) = later.split_at_checked(*count as usize)
        {
            match (Decoration(*kind), literals) {
                (Decoration::PayloadDispatchIndirectAMDX, &[member]) => {
                    self.out.annotate(op::MemberDecorate, &[payload.0, member, *kind]);
                }
                (kind @ Decoration::TrackFinishWritingAMDX, _) => self.out.decorate(payload, kind, literals),
                (kind, _) => self.out.decorate(id, kind, literals),
            }
            rest = later;
        }
        self.out.globals.extend(declaration);
        Ok(id)
    }
}
