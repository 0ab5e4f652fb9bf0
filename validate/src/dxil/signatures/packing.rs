//! Which elements may share a row.

use spvdx_model::diagnostic::Rule;

use super::elements::{COLUMNS, ROWS, span};
use super::{STREAMS, entry_points, label, stream};
use crate::dxil::prelude::*;

rules! {
    /// No two elements take the same component.
    ///
    /// Each stream of a geometry shader has its own rows.
    PACKING_OVERLAP = "dxil-packing-overlap" {
        section: "DXIL, Signature packing",
        references: ["Meta.SignatureOverlap"],
        example: "
            ; profile: ps_6_0
            ; input: COLOR columns=3 mode=Linear
            ; input: UV row=0 column=2 columns=2 mode=Linear
        ",
    }

    /// In a row, the user's data comes first, then system values, then those that the hardware generates.
    ///
    /// `SV_PrimitiveID` and `SV_IsFrontFace` are the generated ones.
    PACKING_ORDER = "dxil-packing-order" {
        section: "DXIL, Signature packing",
        references: ["Meta.SignatureIllegalComponentOrder"],
        example: "
            ; profile: ps_6_0
            ; input: SV_PrimitiveID type=U32 columns=1 mode=Constant
            ; input: MATERIAL type=U32 row=0 column=1 columns=1 mode=Constant
        ",
    }

    /// A system value shares no row with an array, and an array beside a tessellation factor stays within its rows.
    ///
    /// Hardware indexes whole rows, so arrays that share one form a single range.
    PACKING_INDEXED = "dxil-packing-indexed" {
        section: "DXIL, Signature packing",
        references: ["Meta.SignatureIndexConflict"],
        example: "
            ; profile: ps_6_0
            ; input: IDS type=U32 rows=2 columns=1 mode=Constant
            ; input: SV_PrimitiveID type=U32 row=0 column=1 columns=1 mode=Constant
        ",
    }

    /// The elements of a row have one interpolation mode.
    ///
    /// Hardware interpolates whole rows.
    PACKING_INTERPOLATION = "dxil-packing-interpolation" {
        section: "DXIL, Signature packing",
        references: ["Meta.InterpModeInOneRow"],
        example: "
            ; profile: ps_6_0
            ; input: UV columns=2 mode=Linear
            ; input: FLAT row=0 column=2 columns=2 mode=Constant
        ",
    }

    /// The elements of a row have one width.
    ///
    /// This matters only with native 16-bit types: minimum precision types take 32 bits.
    PACKING_WIDTH = "dxil-packing-width" {
        section: "DXIL, Signature packing",
        references: ["Meta.SignatureDataWidth"],
        example: "
            ; profile: ps_6_2
            ; flags: 8388608
            ; input: UV columns=2 mode=Linear
            ; input: TINT type=F16 row=0 column=2 columns=2 mode=Linear
        ",
    }

    /// A pixel shader that reads `SV_ViewID` leaves an input row free for it.
    ///
    /// A driver may pass the view's id as one more input.
    VIEW_ID_SPACE = "dxil-view-id-space" {
        section: "DXIL, Validation Rules",
        references: ["Sm.ViewIDNeedsSlot"],
        example: "
            ; profile: ps_6_1
            ; flags: 2097152
            ; input: DATA rows=32 mode=Linear
            %view = call i32 @dx.op.viewID.i32(i32 138)
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

/// A row's links to its neighbours in an array: 1 to the row above, and 2 to the row below.
type Links = u8;

#[derive(Clone, Copy, Default)]
struct Row<'p> {
    owners: [Option<&'p SignatureElement>; COLUMNS],
    /// The element placed last, which gives the row its mode and its width.
    last: Option<&'p SignatureElement>,
    links: Links,
    /// Whether it has a system value, and so may gain no links.
    is_fixed: bool,
}

/// The rule that is broken, how, and the other element.
type Conflict<'p> = (&'static Rule, String, &'p SignatureElement);

/// Elements are in this order from left to right.
fn rank(element: &SignatureElement) -> u8 {
    match element.interpretation() {
        Interpretation::Arbitrary => 0,
        Interpretation::Generated => 2,
        _ => 1,
    }
}

fn width(cx: &Context<'_>, element: &SignatureElement) -> Option<u32> {
    match element.component_type.bits() {
        16 if element.component_type == ComponentType::BFloat16 => None,
        16 if !cx.program.uses_min_precision() => Some(16),
        1 | 16 | 32 => Some(32),
        _ => None,
    }
}

impl<'p> Row<'p> {
    /// What keeps an element out of this row, in whichever columns.
    fn refusal(&self, cx: &Context<'_>, element: &SignatureElement, links: Links) -> Option<Conflict<'p>> {
        let (other, joined) = (self.last?, links | self.links);
        let is_indexed_wrongly = match element.interpretation() {
            Interpretation::SystemValue | Interpretation::Generated => self.links != 0,
            interpretation => interpretation == Interpretation::TessFactor && joined != links,
        };
        let (mode, other_mode) = (element.interpolation, other.interpolation);
        let (rule, reason) = if is_indexed_wrongly || self.is_fixed && joined != self.links {
            (&PACKING_INDEXED, "indexing the array would take in the system value".into())
        } else if other_mode != InterpolationMode::Undefined && other_mode != mode {
            (&PACKING_INTERPOLATION, format!("their modes are {mode} and {other_mode}"))
        } else if width(cx, other).is_some() && width(cx, other) != width(cx, element) {
            (&PACKING_WIDTH, format!("their types are {} and {}", element.component_type, other.component_type))
        } else {
            return None;
        };
        Some((rule, reason, other))
    }

    /// What keeps an element out of one column.
    fn obstacle(&self, element: &SignatureElement, column: usize) -> Option<Conflict<'p>> {
        if let Some(owner) = self.owners[column] {
            return Some((&PACKING_OVERLAP, format!("both take column {column}"), owner));
        }
        let (left, right) = self.owners.split_at(column);
        let later = left.iter().flatten().find(|other| rank(other) > rank(element));
        let other = later.or_else(|| right.iter().flatten().find(|other| rank(other) < rank(element)))?;
        Some((&PACKING_ORDER, "they are in the wrong order".into(), other))
    }

    fn has_room(&self, element: &SignatureElement) -> bool {
        let free: [bool; COLUMNS] = std::array::from_fn(|column| self.obstacle(element, column).is_none());
        free.split(|is_free| !is_free).any(|run| run.len() >= element.columns as usize)
    }
}

fn check(cx: &Context<'_>) {
    for entry in entry_points(cx) {
        for kind in SignatureKind::ALL.into_iter().filter(|&kind| !entry.signature(kind).is_empty()) {
            let mut streams = [[Row::default(); ROWS]; STREAMS];
            for element in entry.signature(kind) {
                let interpretation = element.interpretation();
                if element.is_packed() && interpretation.is_packed() && interpretation != Interpretation::Target {
                    place(cx, &mut streams[stream(cx, element)], element);
                }
            }
            if kind == SignatureKind::Input && cx.program.kind == ShaderKind::Pixel {
                check_view_id(cx, entry, &streams[0]);
            }
        }
    }
}

/// An element that is out of range is reported elsewhere.
fn place<'p>(cx: &Context<'_>, rows: &mut [Row<'p>; ROWS], element: &'p SignatureElement) {
    let Some(rows) = span(element.start_row, element.rows, ROWS).map(|range| &mut rows[range]) else { return };
    let (count, columns) = (rows.len(), span(element.start_column, element.columns, COLUMNS));
    let links = |index: usize| Links::from(index > 0) | Links::from(index + 1 < count) << 1;
    // The first row that has no room says most about the mistake, so those after it are not asked.
    let asked = rows.iter().position(|row| row.last.is_some() && !row.has_room(element)).map_or(count, |full| full + 1);
    let refusal = rows[..asked].iter().enumerate().find_map(|(index, row)| row.refusal(cx, element, links(index)));
    let obstacle = || rows.iter().find_map(|row| columns.clone()?.find_map(|column| row.obstacle(element, column)));
    if let Some((rule, reason, other)) = refusal.or_else(obstacle) {
        let message = format!("{} cannot share a row with {}: {reason}", label(element), label(other));
        return cx.report(error(rule, element.node, message).related(other.node, "the other element"));
    }
    let Some(columns) = columns else { return };
    for (index, row) in rows.iter_mut().enumerate() {
        row.owners[columns.clone()].fill(Some(element));
        row.last = Some(element);
        row.links |= links(index);
        row.is_fixed |= !matches!(element.interpretation(), Interpretation::Arbitrary | Interpretation::ClipCull);
    }
}

fn check_view_id(cx: &Context<'_>, entry: &EntryPoint, rows: &[Row<'_>]) {
    let operations = cx.function(entry.function).map_or(&[][..], |function| cx.operations_in(function));
    if rows.iter().all(|row| row.last.is_some())
        && let Some(&(_, call)) = operations.iter().find(|(opcode, _)| *opcode == Opcode::ViewID)
    {
        cx.report(error(&VIEW_ID_SPACE, call, format!("SV_ViewID needs a free row, but the inputs take all {ROWS}")));
    }
}
