//! The elements of signatures.

use std::borrow::Cow;

use super::{Field, Read};
use crate::Inst;
use crate::dxil::{ComponentType, InterpolationMode, Interpretation, SemanticKind, SigPoint, Version};

/// The tags in an element's list of properties.
pub mod element_tag {
    pub const STREAM: u32 = 0;
    pub const SYMBOL: u32 = 1;
    pub const DYNAMIC_INDEX_MASK: u32 = 2;
    pub const USAGE_MASK: u32 = 3;
}

/// One input or output: a vector, or several rows of vectors.
#[derive(Clone, Debug, Default)]
pub struct SignatureElement {
    pub node: Inst,
    /// As the metadata spells it.
    pub name: String,
    /// None if its stage has no such signature.
    pub point: Option<SigPoint>,
    /// What it is at its point: `Arbitrary` where a system value is only data, and `Invalid` where it cannot be.
    pub kind: SemanticKind,
    pub declared_kind: SemanticKind,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
    pub component_type: ComponentType,
    pub interpolation: InterpolationMode,
    pub rows: u32,
    pub columns: u32,
    /// -1 if it is not packed.
    pub start_row: i32,
    pub start_column: i32,
    pub stream: u32,
    /// A bit for each of its columns that is indexed by a value that is not constant.
    pub dynamic_index_mask: u32,
    /// A bit for each of its columns that the shader reads or writes.
    pub usage_mask: u32,
}

/// What a semantic is at a point, in whichever shader model has it.
fn interpret(kind: SemanticKind, point: Option<SigPoint>) -> Interpretation {
    point.map_or(Interpretation::NotAvailable, |point| kind.interpretation(point, Version::LATEST_SHADER_MODEL))
}

fn effective_kind(kind: SemanticKind, point: Option<SigPoint>) -> SemanticKind {
    match interpret(kind, point) {
        Interpretation::NotAvailable => SemanticKind::Invalid,
        Interpretation::Arbitrary => SemanticKind::Arbitrary,
        _ => kind,
    }
}

impl SignatureElement {
    pub fn interpretation(&self) -> Interpretation {
        interpret(self.kind, self.point)
    }

    /// Whether it has a row and a column.
    pub fn is_packed(&self) -> bool {
        self.start_row != -1 && self.start_column != -1
    }

    pub fn is_system_value(&self) -> bool {
        self.kind.is_system_value()
    }

    /// Its name, or the usual spelling of the system value that it is.
    pub fn semantic(&self) -> Cow<'_, str> {
        if self.is_system_value() { format!("SV_{}", self.kind).into() } else { self.name.as_str().into() }
    }

    /// Its name without any final digits, in the usual spelling if that names a system value here.
    pub fn base_name(&self) -> Cow<'_, str> {
        let base = self.name_without_digits();
        let kind = effective_kind(SemanticKind::from_semantic(base), self.point);
        if kind.is_system_value() { format!("SV_{kind}").into() } else { base.into() }
    }

    fn name_without_digits(&self) -> &str {
        self.name.trim_end_matches(|letter: char| letter.is_ascii_digit())
    }

    /// The semantic index of its first row.
    pub fn first_index(&self) -> u32 {
        let in_name = || self.name[self.name_without_digits().len()..].parse().unwrap_or(0);
        self.indices.first().copied().unwrap_or_else(in_name)
    }

    pub(super) fn read(record: Field<'_, '_>, point: Option<SigPoint>) -> Read<Self> {
        let [id, name, ty, kind, indices, interpolation, rows, columns, row, column, extra] = record.record([
            "an element's id",
            "an element's semantic",
            "an element's component type",
            "an element's semantic kind",
            "an element's semantic indices",
            "an element's interpolation mode",
            "an element's number of rows",
            "an element's number of columns",
            "an element's first row",
            "an element's first column",
            "an element's properties",
        ])?;
        id.u32()?;
        let declared_kind = SemanticKind(kind.u8()?);
        // A geometry shader's signature lists the one input that belongs to no vertex beside those that do.
        let is_per_primitive = point == Some(SigPoint::GeometryVertexIn) && declared_kind == SemanticKind::PrimitiveID;
        let point = if is_per_primitive { Some(SigPoint::GeometryIn) } else { point };
        let mut element = Self {
            node: record.place(),
            name: name.string()?,
            point,
            kind: effective_kind(declared_kind, point),
            declared_kind,
            indices: indices.u32s()?,
            component_type: match ComponentType(ty.u8()?) {
                ComponentType::PackedS8x32 | ComponentType::PackedU8x32 => ComponentType::U32,
                other => other,
            },
            interpolation: InterpolationMode(interpolation.u8()?).min(InterpolationMode::Invalid),
            rows: rows.u32()?,
            columns: columns.u8()?,
            start_row: row.u32()? as i32,
            start_column: (column.u8()? as i8).into(),
            ..Self::default()
        };
        if element.indices.is_empty() && element.kind != SemanticKind::Arbitrary {
            element.indices.push(0);
        }
        extra.tagged(|tag, value| {
            match tag {
                element_tag::STREAM => element.stream = value.named("an element's stream").u32()?,
                element_tag::SYMBOL => {}
                element_tag::DYNAMIC_INDEX_MASK => {
                    element.dynamic_index_mask = value.named("a component mask").u32()?
                }
                element_tag::USAGE_MASK => element.usage_mask = value.named("a component mask").u32()?,
                _ => value.unknown_tag(tag),
            }
            Ok(())
        })?;
        Ok(element)
    }
}
