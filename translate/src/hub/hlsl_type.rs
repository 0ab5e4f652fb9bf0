//! What Direct3D knows of a resource and Vulkan does not, in a form that SPIR-V can carry as a `UserSemantic`.

use std::fmt;

use spvdx_model::dxil::{self, ComponentType, ResourceKind};

/// Written as `2: globallycoherent Texture2D<UNormF32, 4, 0>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HlslType {
    /// Its position among the resources of its class.
    pub id: u32,
    pub kind: ResourceKind,
    pub component_type: ComponentType,
    pub components: u32,
    pub sample_count: u32,
    /// The hub's resource may be either of these only because a barrier or another resource needs it.
    pub is_globally_coherent: bool,
    pub is_rasterizer_ordered: bool,
}

const COHERENT: &str = "globallycoherent ";
const ORDERED: &str = "RasterizerOrdered";

impl HlslType {
    pub fn of(resource: &dxil::Resource) -> Self {
        let &dxil::Resource {
            id,
            kind,
            component_type,
            components,
            sample_count,
            is_globally_coherent,
            is_rasterizer_ordered,
            ..
        } = resource;
        Self { id, kind, component_type, components, sample_count, is_globally_coherent, is_rasterizer_ordered }
    }

    /// None for any other text.
    pub fn parse(text: &str) -> Option<Self> {
        fn named<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
            table.iter().find(|row| row.1 == name).map(|row| row.0)
        }
        let (id, whole) = text.split_once(": ")?;
        let ordered = whole.strip_prefix(COHERENT).unwrap_or(whole);
        let plain = ordered.strip_prefix(ORDERED).unwrap_or(ordered);
        let (kind, texel) = plain.split_once('<').unwrap_or((plain, "Invalid, 0, 0>"));
        let mut texel = texel.strip_suffix('>')?.split(", ");
        Some(Self {
            id: id.parse().ok()?,
            kind: named(ResourceKind::NAMED, kind)?,
            component_type: named(ComponentType::NAMED, texel.next()?)?,
            components: texel.next()?.parse().ok()?,
            sample_count: texel.next()?.parse().ok()?,
            is_globally_coherent: ordered != whole,
            is_rasterizer_ordered: plain != ordered,
        })
    }
}

impl fmt::Display for HlslType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let coherent = if self.is_globally_coherent { COHERENT } else { "" };
        write!(f, "{}: {coherent}{}{}", self.id, if self.is_rasterizer_ordered { ORDERED } else { "" }, self.kind)?;
        if self.kind.is_typed() {
            write!(f, "<{}, {}, {}>", self.component_type, self.components, self.sample_count)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_read_back_and_other_semantics_are_not() {
        for text in ["0: RawBuffer", "3: globallycoherent RasterizerOrderedTexture2D<UNormF32, 4, 0>"] {
            assert_eq!(HlslType::parse(text).unwrap().to_string(), text);
        }
        for text in ["", "TEXCOORD0", "0: Thing", "0: Texture2D<F32>", "x: RawBuffer"] {
            assert_eq!(HlslType::parse(text), None, "{text}");
        }
    }
}
