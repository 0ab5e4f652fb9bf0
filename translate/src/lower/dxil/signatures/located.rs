//! The elements of variables that have a location.

use spvdx_model::dxil::{ComponentType as Component, Interpretation, SemanticKind as Kind, SigPoint, SignatureElement};
use spvdx_model::spirv::Decoration;
use spvdx_model::{Id, printable};

use super::elements::{Declared, Declarer, interpretation, is_system_value_at, literal_of};
use super::packing::Origin;
use super::{COLUMNS, Place, ROWS};
use crate::Result;
use crate::hub::{Marks, Scalar};

const TARGETS: u32 = 8;
/// By component.
const LOCATED_SEMANTICS: [&str; COLUMNS as usize] = ["TEXCOORD", "TEXCOORD_Y", "TEXCOORD_Z", "TEXCOORD_W"];

impl Declarer<'_, '_> {
    /// A variable with a location. Signatures have no 64-bit types, so those are pairs of words.
    pub(super) fn data(&mut self, declared: Declared<'_>, global: Id) -> Result<(Vec<Place>, bool)> {
        let Declared { variable, point, shape } = declared;
        // GLSL's stages need not agree on precision, and a module has either minimum precision or 16-bit types.
        let is_relaxed =
            self.is_named() && !self.l.has_native_16_bit && self.l.description.marks(global).has(Marks::RELAXED);
        let stream = self.blank(declared, Component::Invalid).stream;
        let place = variable.location.map(|location| [point.signature() as u32, stream, location, variable.component]);
        let unusual = self.entry.direct3d.elements.iter().find(|it| Some(it.place) == place && self.is_named());
        let component_type = match variable.scalar {
            Scalar::Float(32) if is_relaxed => Component::F16,
            Scalar::Signed(32) if is_relaxed => Component::I16,
            Scalar::Unsigned(32) if is_relaxed => Component::U16,
            Scalar::Float(16) => Component::F16,
            Scalar::Signed(16) => Component::I16,
            Scalar::Unsigned(16) => Component::U16,
            Scalar::Float(32) => Component::F32,
            Scalar::Signed(32) => Component::I32,
            other if matches!(other.bits(), 32 | 64) => Component::U32,
            other => return Err(self.l.refuse(format!("type of an input or output: it has {} bits", other.bits()))),
        };
        let component_type = match (component_type, unusual.map(|it| it.component_type)) {
            (Component::U32, Some(known @ Component::I1))
            | (Component::F32, Some(known @ (Component::SNormF32 | Component::UNormF32)))
            | (Component::F16, Some(known @ (Component::SNormF16 | Component::UNormF16))) => known,
            _ => component_type,
        };
        let words = shape.lanes.saturating_mul(shape.scalar_bytes.div_ceil(4));
        let (rows_each, columns) = (words.div_ceil(COLUMNS), words.min(COLUMNS));
        let rows =
            u32::try_from(shape.vectors.saturating_mul(rows_each.into())).ok().filter(|rows| (1..=ROWS).contains(rows));
        let rows =
            rows.ok_or_else(|| self.l.refuse(format!("signature's size: a variable of no rows, or over {ROWS}")))?;
        let indices = unusual.filter(|_| point != SigPoint::PixelOut).map(|it| it.indices.clone()).unwrap_or_default();
        let element = SignatureElement { rows, columns, indices, ..self.blank(declared, component_type) };
        let has_location = variable.location.is_some() || self.is_named() && point != SigPoint::PixelOut;
        if !has_location || variable.component.saturating_add(columns) > COLUMNS {
            return Err(self.l.refuse("inputs and outputs without a location"));
        }
        let is_by_row = point == SigPoint::PixelOut || point == SigPoint::VertexIn && !self.is_named();
        let places = if is_by_row { self.whole_rows(declared, &element)? } else { self.one_element(declared, element) };
        let per_vector = places.chunks((rows_each * columns) as usize);
        Ok((per_vector.flat_map(|places| &places[..words as usize]).copied().collect(), !is_by_row && rows_each == 1))
    }

    fn one_element(
        &mut self,
        Declared { variable, point, .. }: Declared<'_>,
        mut element: SignatureElement,
    ) -> Vec<Place> {
        let located = (LOCATED_SEMANTICS[variable.component as usize], variable.location.unwrap_or(0));
        let named = variable.semantic.as_ref().filter(|_| self.is_named());
        let (name, index) = named.map_or(located, |(name, index)| (name.as_str(), *index));
        // What Vulkan has no built-in for at this point may still be a system value.
        let kind = Kind::from_semantic(name);
        let fits = match (kind, element.component_type, element.rows, element.columns) {
            (Kind::ClipDistance | Kind::CullDistance, Component::F32, ..) => true,
            (Kind::Position, Component::F32, 1, COLUMNS) => index == 0,
            (Kind::Position | Kind::ClipDistance | Kind::CullDistance, ..) => false,
            (_, Component::U32, 1, 1) => index == 0 && interpretation(kind, point) != Interpretation::TessFactor,
            _ => false,
        };
        let elements = &self.signatures.elements[point.signature() as usize];
        let is_new =
            |other: &SignatureElement| (other.kind, other.stream, other.first_index()) != (kind, element.stream, index);
        element.name = name.to_owned();
        if fits
            && is_system_value_at(kind, point)
            && interpretation(kind, point).is_packed()
            && elements.iter().all(is_new)
        {
            (element.name, element.kind) = (format!("SV_{kind}"), kind);
        } else if interpretation(kind, point) != Interpretation::Arbitrary {
            element.name.insert(0, '_');
            self.l.warn(format!("{} cannot be a system value as this {point}: it is named _{0}", printable(name)));
        }
        self.add(element, index, Origin { location: variable.location, component: variable.component })
    }

    /// A render target or a vertex attribute is one row from its first column, whichever variables share it.
    fn whole_rows(
        &mut self,
        Declared { variable, point, .. }: Declared<'_>,
        like: &SignatureElement,
    ) -> Result<Vec<Place>> {
        let is_target = point == SigPoint::PixelOut;
        let source = literal_of(variable, Decoration::Index);
        let first = variable.location.unwrap_or(0).saturating_add(source);
        let is_second = is_target && (first..first.saturating_add(like.rows)).contains(&1);
        if source != 0 && (source, first, like.rows) != (1, 1, 1)
            || is_second && self.source_of_second_target.replace(source).is_some_and(|other| other != source)
        {
            return Err(self.l.refuse("a second blend source that is not at location 0, or is beside location 1"));
        }
        if is_target && first.saturating_add(like.rows) > TARGETS {
            return Err(self.l.refuse(format!("signature's size: Direct3D has {TARGETS} render targets")));
        }
        let (name, kind) =
            if is_target { ("SV_Target", Kind::Target) } else { (LOCATED_SEMANTICS[0], Kind::Arbitrary) };
        let (signature, mut places) = (point.signature() as usize, Vec::new());
        for location in first..first.saturating_add(like.rows) {
            let origin = Origin { location: Some(location), component: 0 };
            let known = self.origins[signature].iter().position(|other| *other == origin);
            let element = known.unwrap_or_else(|| {
                self.add(SignatureElement { name: name.into(), kind, rows: 1, ..like.clone() }, location, origin)[0]
                    .element
            });
            let (shared, columns) = (
                &mut self.signatures.elements[signature][element],
                variable.component..variable.component + like.columns,
            );
            shared.columns = shared.columns.max(columns.end);
            if shared.component_type.is_float() != like.component_type.is_float()
                || shared.component_type.bits() != like.component_type.bits()
            {
                return Err(self.l.refuse("types that differ within a location"));
            }
            places.extend(columns.map(|column| Place { element, row: 0, column }));
        }
        Ok(places)
    }
}
