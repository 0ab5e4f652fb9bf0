//! Gives each element its row and column, so that stages that are translated apart agree on them.

use std::ops::Range;

use spvdx_model::dxil::{
    GeometryState, InterpolationMode, Interpretation, Packing, SemanticKind as Kind, ShaderKind, SigPoint,
    SignatureElement as Element, SignatureKind,
};

use super::elements::DISTANCES;
use super::{COLUMNS, Lowering, POINT_SIZE, ROWS, Signatures};
use crate::lower::dxil::stages::factor_counts;
use crate::{Failure, Result};

const LAST_COLUMN: u32 = COLUMNS - 1;
const DISTANCE_ROWS: u32 = 2;
/// The rows between the position and the [fixed places](fixed_place) of other system values.
const PLAIN_ROWS: Range<u32> = 1..ROWS - DISTANCE_ROWS - 2;

const GUESSED: &str = "a whole register is kept for each location that the inputs lack; if the stage before shares that \
    register, compile with -fspv-preserve-interface or translate both with --packing locations";
const SKIPPED: &str = "a whole register is kept for each location that the outputs lack; if DXC compiles the next stage, \
    translate with --packing declared";
const DISPLACED: &str = "a location has taken the register of a system value, so the stages link only if they declare \
    the same locations and built-ins; check them with validate --link";

/// Where the input has an element.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origin {
    pub location: Option<u32>,
    pub component: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Each takes the first place that fits, as in DXC. The stages agree if they declare the same.
    Declared,
    /// The same, in an order and with gaps that still agree if a later stage has lost inputs that it does not use.
    Linked,
    /// The locations are registers already.
    Registers,
    /// A place follows from the location or the system value alone.
    Locations,
}

/// What the elements of a row share: their interpolation, their width, and where it counts whether they are floats.
type Format = (InterpolationMode, u32, bool);

#[derive(Clone, Copy, Default)]
struct Row {
    /// For each column that is taken, the [`rank`] of its element.
    ranks: [Option<u8>; COLUMNS as usize],
    format: Option<Format>,
    /// 1 if an array joins it to the row above, and 2 to the row below.
    links: u8,
    /// Whether it has a system value, so that it may gain no links.
    is_fixed: bool,
}

/// Elements are in this order from left to right.
fn rank(element: &Element) -> u8 {
    match element.interpretation() {
        Interpretation::Arbitrary => 0,
        Interpretation::Generated => 2,
        _ => 1,
    }
}

/// DXC's SPIR-V lists these first, wherever the source has them.
fn is_distance(element: &Element) -> bool {
    element.interpretation() == Interpretation::ClipCull
}

fn links(element: &Element, row: u32) -> u8 {
    u8::from(row > 0) | u8::from(row + 1 < element.rows) << 1
}

impl Row {
    fn accepts(&self, element: &Element, format: Format, links: u8, column: u32) -> bool {
        let joined = links | self.links;
        let may_be_indexed = match element.interpretation() {
            Interpretation::SystemValue | Interpretation::Generated => self.links == 0,
            other => other != Interpretation::TessFactor || joined == links,
        };
        let is_in_order = (0..).zip(self.ranks).all(|(at, other)| match other {
            None => true,
            Some(other) if at < column => other <= rank(element),
            Some(other) => at >= column + element.columns && other >= rank(element),
        });
        let is_alike = self.format.is_none() || self.format == Some(format);
        is_in_order && is_alike && may_be_indexed && (!self.is_fixed || joined == self.links)
    }
}

#[derive(Clone, Default)]
struct Rows {
    rows: [Row; ROWS as usize],
    /// Those that are kept for clip and cull distances.
    distances: Vec<u32>,
    has_native_16_bit: bool,
    /// DXC's SPIR-V for a geometry or a domain shader does not say which floats are flat, so none may join integers.
    keeps_floats_apart: bool,
}

impl Rows {
    fn format(&self, element: &Element) -> Format {
        (
            element.interpolation,
            if self.has_native_16_bit && element.component_type.bits() == 16 { 16 } else { 32 },
            self.keeps_floats_apart && element.component_type.is_float(),
        )
    }

    fn place(&mut self, element: &mut Element, row: u32, column: u32) -> bool {
        let span = row as usize..row.saturating_add(element.rows) as usize;
        let (is_distance, format) = (is_distance(element), self.format(element));
        let is_kept = !is_distance && self.distances.iter().any(|&kept| span.contains(&(kept as usize)));
        let Some(rows) = self.rows.get_mut(span).filter(|_| !is_kept && column + element.columns <= COLUMNS) else {
            return false;
        };
        if !(0..).zip(&*rows).all(|(index, row)| row.accepts(element, format, links(element, index), column)) {
            return false;
        }
        for (index, row) in (0..).zip(rows) {
            row.ranks[column as usize..][..element.columns as usize].fill(Some(rank(element)));
            (row.format, row.links) = (Some(format), row.links | links(element, index));
            row.is_fixed |= !is_distance && element.is_system_value();
        }
        (element.start_row, element.start_column) = (row as i32, column as i32);
        true
    }

    fn place_within(&mut self, element: &mut Element, mut rows: Range<u32>) -> bool {
        // A column of factors leaves the most room for arrays beside it.
        let first = if is_factor(element) && element.rows > 1 { LAST_COLUMN } else { 0 };
        rows.any(|row| (first..COLUMNS).any(|column| self.place(element, row, column)))
    }

    fn first_empty(&self) -> Option<u32> {
        (0..ROWS).find(|&row| self.rows[row as usize].format.is_none() && !self.distances.contains(&row))
    }

    fn place_first_fit(&mut self, element: &mut Element) -> bool {
        if !is_distance(element) {
            return self.place_within(element, 0..ROWS);
        }
        if self.distances.clone().into_iter().any(|row| self.place_within(element, row..row + 1)) {
            return true;
        }
        let Some(row) = self.first_empty() else { return false };
        self.distances.extend(row..row + element.rows);
        self.distances.len() <= DISTANCE_ROWS as usize && self.place(element, row, 0)
    }

    /// Far from the first locations, which stages are the likeliest to differ in.
    fn place_displaced(&mut self, element: &mut Element) -> bool {
        let mut empty = PLAIN_ROWS.rev().filter(|&row| self.rows[row as usize].format.is_none());
        empty.next().is_some_and(|row| self.place(element, row, 0))
    }

    /// Keeps a whole row for an input that is not declared.
    fn skip(&mut self) {
        if let Some(row) = self.first_empty() {
            self.rows[row as usize].format = Some((InterpolationMode::Invalid, 0, false));
        }
    }
}

/// Where a system value is when the other stages' declarations are not known. The position has the first row, and
/// the others stay clear of the locations. `is_crowded` says that one kind of distance needs both their rows.
fn fixed_place(element: &Element, is_crowded: bool) -> Option<(u32, u32)> {
    let (distances, index) = (ROWS - DISTANCE_ROWS, element.first_index().min(1));
    Some(match element.kind {
        Kind::ClipDistance => (distances + index, 0),
        Kind::CullDistance => (ROWS - 1 - index, if is_crowded { COLUMNS - element.columns } else { 0 }),
        Kind::RenderTargetArrayIndex => (distances - 1, 0),
        Kind::ViewportArrayIndex => (distances - 1, 1),
        Kind::ShadingRate => (distances - 1, 2),
        Kind::PrimitiveID => (distances - 1, LAST_COLUMN),
        Kind::IsFrontFace => (distances - 2, LAST_COLUMN),
        Kind::Arbitrary if element.name == POINT_SIZE => (distances - 2, 0),
        _ => return None,
    })
}

/// Whether an element comes before the others wherever it is declared, since a later stage may leave it out.
fn leads(element: &Element) -> bool {
    element.kind == Kind::Position || is_factor(element)
}

/// Whether it gives way if a location has taken the register that DXIL had for it.
fn may_move(element: &Element) -> bool {
    element.kind != Kind::Arbitrary && !is_distance(element)
}

fn is_factor(element: &Element) -> bool {
    element.interpretation() == Interpretation::TessFactor
}

struct Packer<'a> {
    point: SigPoint,
    rule: Rule,
    /// The row of location 0.
    first_row: i64,
    origins: &'a [Origin],
    has_native_16_bit: bool,
}

impl Packer<'_> {
    /// Gives a warning if another stage may choose otherwise; none at all if the elements do not fit.
    fn pack(&self, elements: &mut [Element]) -> Option<Option<&'static str>> {
        let is_between_stages = matches!(self.point, SigPoint::VertexOut | SigPoint::DomainOut | SigPoint::GeometryOut)
            || matches!(self.point, SigPoint::PixelIn | SigPoint::GeometryVertexIn | SigPoint::HullPointIn);
        let shows_gaps = self.rule == Rule::Linked
            && is_between_stages
            && self.origins.iter().filter_map(|origin| origin.location).is_sorted();
        shows_gaps.then(|| self.pack_with(elements, true)).flatten().or_else(|| self.pack_with(elements, false))
    }

    fn pack_with(&self, elements: &mut [Element], shows_gaps: bool) -> Option<Option<&'static str>> {
        if self.rule == Rule::Locations && self.point != SigPoint::PixelIn {
            self.share_flatness(elements);
        }
        let mut streams = vec![
            Rows {
                has_native_16_bit: self.has_native_16_bit,
                keeps_floats_apart: self.rule == Rule::Linked && self.point.packing() == Packing::Vertex,
                ..Rows::default()
            };
            GeometryState::STREAM_COUNT as usize
        ];
        let mut order: Vec<_> =
            (0..elements.len()).filter(|&index| elements[index].interpretation().is_packed()).collect();
        order.sort_by_key(|&index| match (self.rule, &elements[index]) {
            (Rule::Registers, element) => (u32::from(self.origins[index].location.is_none()), may_move(element).into()),
            (Rule::Declared, element) if !is_factor(element) => {
                (1 + u32::from(is_distance(element) || rank(element) == 2), 0)
            }
            (_, element) if leads(element) => (0, element.kind.0),
            // A pixel shader cannot declare the point's size, so that must not move the others.
            (_, element) if element.name == POINT_SIZE && self.origins[index].location.is_none() => (u32::MAX, 0),
            (Rule::Locations, _) => (1 + u32::from(self.origins[index].location.is_none()), 0),
            (_, element) => (1 + u32::from(rank(element)), 0),
        });
        let is_crowded = elements.iter().any(|it| is_distance(it) && it.first_index() > 0);
        let spans = elements.iter().zip(self.origins).filter_map(|(it, origin)| Some((origin.location?, it.rows)));
        let spans: Vec<_> = spans.map(|(first, rows)| first..first.saturating_add(rows)).collect();
        let (mut next_location, mut warning) = (0, None);
        for index in order {
            let (element, Origin { location, component }) = (&mut elements[index], self.origins[index]);
            let rows = streams.get_mut(element.stream as usize)?;
            if let Some(location) = location.filter(|_| shows_gaps) {
                // A system value with a location comes later, and leaves no gap.
                let passed = (next_location..location).take(ROWS as usize);
                for _ in passed.filter(|passed| spans.iter().all(|span| !span.contains(passed))) {
                    warning = warning.or(Some(if self.point.is_output() { SKIPPED } else { GUESSED }));
                    rows.skip();
                }
                next_location = next_location.max(location.saturating_add(element.rows));
            }
            let is_placed = match (self.rule, location) {
                (Rule::Registers | Rule::Locations, Some(location)) => {
                    u32::try_from(i64::from(location) + self.first_row)
                        .is_ok_and(|row| rows.place(element, row, component))
                        || self.rule == Rule::Registers && may_move(element) && rows.place_first_fit(element)
                }
                (rule, None) if rule == Rule::Locations || rule == Rule::Linked && rank(element) == 0 => {
                    let fixed = fixed_place(element, is_crowded).map(|(row, column)| rows.place(element, row, column));
                    let is_displaced = fixed == Some(false) && rule == Rule::Locations;
                    warning = warning.or(is_displaced.then_some(DISPLACED));
                    fixed == Some(true)
                        || is_displaced && rows.place_displaced(element)
                        || rows.place_first_fit(element)
                }
                _ => rows.place_first_fit(element),
            };
            is_placed.then_some(())?;
        }
        let fits = |stream| {
            let distances = elements.iter().filter(|it| is_distance(it) && it.stream == stream);
            let rows = distances.fold(0_u32, |rows, it| rows | (u32::MAX >> (u32::BITS - it.rows)) << it.start_row);
            rows.count_ones() <= DISTANCE_ROWS
        };
        (0..GeometryState::STREAM_COUNT).all(fits).then_some(warning)
    }

    /// A row has one mode, so a float beside an integer is flat. Only the pixel shader has to say so.
    fn share_flatness(&self, elements: &mut [Element]) {
        let span =
            |index: usize, rows: u32| self.origins[index].location.map_or(0..0, |it| it..it.saturating_add(rows));
        let mut pending: Vec<_> =
            (0..elements.len()).filter(|&it| elements[it].interpolation == InterpolationMode::Constant).collect();
        while let Some(index) = pending.pop() {
            let (flat, stream) = (span(index, elements[index].rows), elements[index].stream);
            for (other, element) in elements.iter_mut().enumerate() {
                let own = span(other, element.rows);
                let is_beside = element.stream == stream && own.start < flat.end && flat.start < own.end;
                if is_beside && element.interpolation == InterpolationMode::Linear {
                    element.interpolation = InterpolationMode::Constant;
                    pending.push(other);
                }
            }
        }
    }

    /// Each attribute has the row of its location, but DXC gives a system value a row where it is declared.
    fn pack_attributes(&self, elements: &mut [Element]) -> bool {
        let fits =
            |(element, origin): (&Element, &Origin)| origin.location.unwrap_or(0).saturating_add(element.rows) <= ROWS;
        let is_sparse = elements.iter().zip(self.origins).all(fits);
        for (element, origin) in elements.iter_mut().zip(self.origins) {
            (element.start_row, element.start_column) =
                (origin.location.filter(|_| is_sparse).map_or(-1, |row| row as i32), 0);
        }
        for index in 0..elements.len() {
            if !elements[index].is_packed() {
                let row = end_row(if self.rule == Rule::Locations { elements } else { &elements[..index] }) as i32;
                let rows = elements[index].rows as i32;
                let span = |it: &Element| it.start_row..it.start_row + it.rows as i32;
                let is_free = |row: &i32| elements.iter().all(|it| !it.is_packed() || !span(it).contains(row));
                if end_row(elements) == ROWS
                    && let Some(gap) = (0..ROWS as i32).find(is_free)
                {
                    elements[index].start_row = gap;
                    continue;
                }
                elements.iter_mut().filter(|it| it.start_row >= row).for_each(|later| later.start_row += rows);
                elements[index].start_row = row;
            }
        }
        let mut rows = Rows::default();
        elements.iter().all(|it| rows.place(&mut it.clone(), it.start_row as u32, 0))
    }
}

fn end_row(elements: &[Element]) -> u32 {
    elements.iter().filter(|it| it.is_packed()).map(|it| it.start_row as u32 + it.rows).max().unwrap_or(0)
}

fn remove_empty_rows(elements: &mut [Element]) {
    let below = |row: u32| (1_u64 << row) - 1;
    let rows = |it: &Element| below(it.start_row as u32 + it.rows) ^ below(it.start_row as u32);
    let taken = elements.iter().filter(|it| it.is_packed()).fold(0, |taken, it| taken | rows(it));
    for element in elements.iter_mut().filter(|it| it.is_packed()) {
        element.start_row = (taken & below(element.start_row as u32)).count_ones() as i32;
    }
}

pub fn pack(l: &mut Lowering<'_>, signatures: &mut Signatures, origins: &[Vec<Origin>; 3], rule: Rule) -> Result {
    let mut fits = pack_each(l, signatures, origins, rule);
    // A mesh shader's two signatures share the rows, and are linked by semantic alone.
    let is_too_tall = |signatures: &Signatures| signatures.elements.iter().map(|it| end_row(it)).sum::<u32>() > ROWS;
    if l.stage.kind == ShaderKind::Mesh && fits && is_too_tall(signatures) {
        // Better than packing again, since only the pixel shader knows which outputs could share a row.
        signatures.elements.iter_mut().for_each(|elements| remove_empty_rows(elements));
    }
    if l.stage.kind == ShaderKind::Mesh && (!fits || is_too_tall(signatures)) {
        fits = pack_each(l, signatures, origins, Rule::Declared) && !is_too_tall(signatures);
    }
    if fits { Ok(()) } else { Err(too_large(l)) }
}

pub fn too_large(l: &Lowering<'_>) -> Failure {
    l.refuse(format!(
        "signature's size: its elements overlap, mix widths or interpolations in a row, or need more than Direct3D's \
        {DISTANCES} distances or {ROWS} rows, of which a position takes one"
    ))
}

fn pack_each(l: &mut Lowering<'_>, signatures: &mut Signatures, origins: &[Vec<Origin>; 3], rule: Rule) -> bool {
    let (edges, inside) = factor_counts(l.stage.tessellation.domain);
    SignatureKind::ALL.into_iter().all(|signature| {
        let vertex_rows = end_row(&signatures.elements[SignatureKind::Output as usize]);
        let (elements, origins) = (&mut signatures.elements[signature as usize], &origins[signature as usize][..]);
        let Some(point) = SigPoint::of(l.stage.kind, signature).filter(|_| !elements.is_empty()) else { return true };
        let first_row = match (rule, point.packing()) {
            // As the DXIL lift numbers them.
            (Rule::Registers, _) if point == SigPoint::MeshPrimitiveOut => -i64::from(vertex_rows),
            (Rule::Registers, _) => 0,
            (_, Packing::PatchConstant) => (edges + inside).into(),
            _ => 1,
        };
        let packer = Packer { point, rule, first_row, origins, has_native_16_bit: l.has_native_16_bit };
        let outcome = match point.packing() {
            Packing::InputAssembler => packer.pack_attributes(elements).then_some(None),
            Packing::Target => {
                let targets =
                    elements.iter_mut().zip(origins).filter_map(|(element, origin)| Some((element, origin.location?)));
                targets.for_each(|(element, row)| (element.start_row, element.start_column) = (row as i32, 0));
                Some(None)
            }
            _ => packer.pack(elements),
        };
        outcome.flatten().into_iter().for_each(|warning| l.warn(warning));
        outcome.is_some()
    })
}
