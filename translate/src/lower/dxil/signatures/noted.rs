//! The places and the order that elements had in DXIL, as the notes in its SPIR-V give them.

use spvdx_model::dxil::{Packing, SemanticKind as Kind, SigPoint, SignatureElement, SignatureKind};

use super::elements::Declarer;
use super::packing::{Origin, Rule};
use crate::hub::Distances;

impl Declarer<'_, '_> {
    pub(super) fn noted_origin(&self, element: &SignatureElement, point: SigPoint) -> Origin {
        let is_noted = self.rule == Rule::Registers
            && point.packing() == Packing::Vertex
            && point.signature() != SignatureKind::PatchOrPrimitive;
        let mut noted = self.entry.direct3d.system_values.iter().filter(|_| is_noted);
        let own =
            noted.find(|it| (it.is_output, it.kind, it.stream) == (point.is_output(), element.kind, element.stream));
        own.map_or_else(Origin::default, |it| Origin { location: Some(it.place[0]), component: it.place[1] })
    }

    /// SPIR-V has one array for each kind of distance, whose elements DXIL may have had anywhere among the others.
    pub(super) fn restore_order(&mut self, signature: SignatureKind) {
        let (elements, origins) =
            (&mut self.signatures.elements[signature as usize], &mut self.origins[signature as usize]);
        let noted =
            self.entry.direct3d.distances.iter().filter(|it| it.is_output == (signature == SignatureKind::Output));
        let mut moves: Vec<_> = (0..elements.len())
            .filter_map(|from| {
                let is_it = |it: &&Distances| {
                    let kind = if it.is_cull { Kind::CullDistance } else { Kind::ClipDistance };
                    (kind, it.index) == (elements[from].kind, elements[from].first_index())
                };
                Some((noted.clone().find(is_it)?.position? as usize, from))
            })
            .collect();
        moves.sort_unstable();
        let mut order: Vec<_> = (0..elements.len()).filter(|&at| moves.iter().all(|it| it.1 != at)).collect();
        moves.into_iter().for_each(|(to, from)| order.insert(to.min(order.len()), from));
        *elements = order.iter().map(|&from| elements[from].clone()).collect();
        *origins = order.iter().map(|&from| origins[from]).collect();
        for place in
            self.signatures.slots.iter_mut().filter(|it| it.signature == signature).flat_map(|it| &mut it.places)
        {
            place.element = order.iter().position(|&from| from == place.element).unwrap_or(place.element);
        }
    }
}
