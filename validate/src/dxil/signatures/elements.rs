//! What holds for each element, whatever its semantic.

use super::{label, signatures};
use crate::dxil::prelude::*;

rules! {
    /// Every element has a semantic of 1 to 64 characters.
    ///
    /// Stages are linked by those names.
    SEMANTIC_LENGTH = "dxil-semantic-length" {
        section: "DXIL, Signature element record",
        references: ["Meta.SemanticLen"],
        example: "
            ; profile: vs_6_0
            ; input: A_SEMANTIC_THAT_GOES_ON_FOR_LONGER_THAN_THE_SIXTY_FOUR_CHARACTERS_ALLOWED
        ",
    }

    /// An element's components are bools, integers of 16 to 64 bits, or floats.
    ///
    /// The 8-bit types and bfloat16 are only for matrices.
    ELEMENT_TYPE = "dxil-element-type" {
        section: "DXIL, Signature element record",
        references: ["Meta.SignatureCompType"],
        example: "
            ; profile: vs_6_0
            ; input: COLOR type=U8
        ",
    }

    /// An element has a row and a column, unless it is a system value that is passed another way.
    ///
    /// Depth, coverage, the stencil reference, barycentrics and a few others have -1 for both.
    ELEMENT_PLACE = "dxil-element-place" {
        section: "DXIL, Signature packing",
        references: ["Meta.SemanticShouldBeAllocated", "Meta.SemanticShouldNotBeAllocated"],
        example: "
            ; profile: ps_6_0
            ; input: COLOR row=-1 column=-1 mode=Linear
            ; input: SV_SampleIndex type=U32 columns=1 mode=Constant
        ",
    }

    /// An element lies within a signature's 32 rows of 4 columns.
    ///
    /// An array or a matrix takes a row for each of its vectors.
    ELEMENT_RANGE = "dxil-element-range" {
        section: "DXIL, Signature packing",
        references: ["Meta.SignatureOutOfRange"],
        example: "
            ; profile: vs_6_0
            ; input: COLOR column=2
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

pub const ROWS: usize = 32;
pub const COLUMNS: usize = 4;
const MAX_NAME_BYTES: usize = 64;

fn check(cx: &Context<'_>) {
    for element in signatures(cx).flatten() {
        let (place, ty, length) = (element.node, element.component_type, element.name.len());
        ensure!(
            cx,
            element.is_system_value() || (1..=MAX_NAME_BYTES).contains(&length),
            SEMANTIC_LENGTH,
            place,
            "a semantic must have 1 to {MAX_NAME_BYTES} characters, not {length}"
        );
        let is_known = ty.is_float() || ty.is_integer() || ty == ComponentType::I1;
        ensure!(cx, is_known, ELEMENT_TYPE, place, "{} cannot have the component type {ty}", label(element));
        check_place(cx, element);
    }
}

fn check_place(cx: &Context<'_>, element: &SignatureElement) {
    let &SignatureElement { node, rows, columns, start_row, start_column, .. } = element;
    let interpretation = element.interpretation();
    if interpretation.is_packed() {
        let reference = "Meta.SemanticShouldBeAllocated";
        ensure!(cx, element.is_packed(), ELEMENT_PLACE[reference], node, "{} needs a row and a column", label(element));
    } else if interpretation.is_in_signature() {
        let reference = "Meta.SemanticShouldNotBeAllocated";
        ensure!(
            cx,
            !element.is_packed(),
            ELEMENT_PLACE[reference],
            node,
            "the row and column of {} must be -1",
            label(element)
        );
    }
    let first_column = if element.is_packed() { start_column } else { 0 };
    let has_rows = element.is_packed() && interpretation.is_packed() && interpretation != Interpretation::Target;
    for (what, first, count, limit) in [("columns", first_column, columns, COLUMNS), ("rows", start_row, rows, ROWS)] {
        ensure!(
            cx,
            span(first, count, limit).is_some() || what == "rows" && !has_rows,
            ELEMENT_RANGE,
            node,
            "{} takes {count} {what} from number {first}, but there are only {limit}",
            label(element)
        );
    }
}

/// The rows or the columns that an element takes, if they all exist.
pub fn span(first: i32, count: u32, limit: usize) -> Option<std::ops::Range<usize>> {
    let first = usize::try_from(first).ok()?;
    Some(first..first.checked_add(count as usize).filter(|&end| end <= limit)?)
}
