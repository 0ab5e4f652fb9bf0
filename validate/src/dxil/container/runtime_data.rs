//! `RDAT` against the library. The two must be equal to the byte; this finds the words for how they are not.

use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::Part;
use spvdx_model::dxil::derive::{Deriver, subobjects_of};
use spvdx_model::dxil::parts::{
    ColumnType, NULL_REFERENCE, Pools, RuntimeData, Section, SectionContent, SectionKind, TableSchema,
};

use super::mismatch::{QUOTED_ITEMS, REBUILD, first_difference, mismatch, quoted};
use crate::{Finding, Findings, error};

rules! {
    /// `RDAT` must describe the library.
    ///
    /// The runtime builds state objects from this part without reading the program. It lists the resources, and for
    /// each function its names, resources, unresolved calls, features, stages and lowest shader model. Subobjects
    /// live only here: each needs a known kind and a name of its own.
    RUNTIME_DATA = "container-runtime-data" {
        section: "DXIL, container format",
        references: ["Container.PartMatches"],
        example: "
            ; profile: lib_6_3
            ; part RDAT: word 0 = 17
        ",
    }
}

pub(super) fn check(part: &Part, found: &RuntimeData, deriver: &Deriver<'_>, findings: &Findings<'_>) {
    let declared = &deriver.program.subobjects;
    let subobjects = if declared.is_empty() { subobjects_of(found) } else { Ok(declared.clone()) };
    let expected = &match subobjects {
        Ok(subobjects) => deriver.runtime_data(&subobjects),
        Err(problem) => {
            let mut sections = found.sections.iter().zip(found.section_offsets());
            let table = sections.find(|it| it.0.kind == SectionKind::SUBOBJECTS).map_or(0, |it| it.1);
            let place = Place::Offset(part.offset + table);
            return findings.report(error(&RUNTIME_DATA, place, format!("in part RDAT, {problem}")));
        }
    };
    if found == expected {
        return;
    }
    // One changed name or array moves all later ones, so what the records mean is compared before their bytes.
    let mut differences = meanings(part, found, expected);
    if differences.is_empty() {
        differences.extend(layout(part, found, expected));
    }
    differences.into_iter().for_each(|finding| findings.report(finding.help(REBUILD)));
}

/// The first field of each table that means something else than it must.
fn meanings(part: &Part, found: &RuntimeData, expected: &RuntimeData) -> Vec<Finding> {
    let pools = [found.pools(), expected.pools()];
    let differing = expected.sections.iter().filter_map(|wanted| {
        let (section, offset) =
            found.sections.iter().zip(found.section_offsets()).find(|it| it.0.kind == wanted.kind)?;
        table(part, offset + Section::HEADER_BYTES, wanted.schema()?, [section, wanted], pools)
    });
    differing.collect()
}

fn table(part: &Part, at: usize, schema: &TableSchema, sides: [&Section; 2], pools: [Pools<'_>; 2]) -> Option<Finding> {
    let [SectionContent::Table { stride, words }, SectionContent::Table { stride: wanted_stride, words: wanted }] =
        sides.map(|section| &section.content)
    else {
        return None;
    };
    if stride != wanted_stride {
        let what = format_args!("the size of a record of {}", schema.kind);
        return Some(mismatch(&RUNTIME_DATA, part, at + 4, what, 4 * stride, 4 * wanted_stride));
    }
    if words.len() != wanted.len() {
        let what = format_args!("the number of records in {}", schema.kind);
        return Some(mismatch(&RUNTIME_DATA, part, at, what, words.len() / stride, wanted.len() / stride));
    }
    words.chunks(*stride).zip(wanted.chunks(*stride)).enumerate().find_map(|(index, (record, wanted))| {
        schema.fields(record).zip(schema.fields(wanted)).find_map(|((offset, column, value), (_, _, wanted_value))| {
            let (value, needed) = (show(column.holds, value, pools[0]), show(column.holds, wanted_value, pools[1]));
            (value != needed).then(|| {
                let name = schema.fields(wanted).find(|field| field.1.holds == ColumnType::Text);
                let name = name.map_or(String::new(), |name| format!(" ({})", quoted(pools[1].string(name.2))));
                let what = format_args!("`{}` of {} {index}{name}", column.name, schema.name);
                let offset = at + Section::TABLE_HEADER_BYTES + 4 * stride * index + offset;
                mismatch(&RUNTIME_DATA, part, offset, what, value, needed)
            })
        })
    })
}

fn show(holds: ColumnType, value: u32, pools: Pools<'_>) -> String {
    let text = |offset: u32| quoted(pools.string_start(offset, QUOTED_ITEMS + 1));
    let list = |item: &dyn Fn(u32) -> String| match pools.array(value) {
        None => "not in the table of arrays".to_owned(),
        Some(items) => {
            format!("[{}]", items.iter().take(QUOTED_ITEMS).map(|&it| item(it)).collect::<Vec<_>>().join(", "))
        }
    };
    match holds {
        ColumnType::Text => text(value),
        ColumnType::Texts | ColumnType::Array if value == NULL_REFERENCE => "none".to_owned(),
        ColumnType::Texts => list(&text),
        ColumnType::Array => list(&|item| item.to_string()),
        ColumnType::Flags => format!("{value:#x}"),
        ColumnType::U8 | ColumnType::U16 | ColumnType::U32 => value.to_string(),
    }
}

/// The first byte or word that differs.
fn layout(part: &Part, found: &RuntimeData, expected: &RuntimeData) -> Option<Finding> {
    if found.version != expected.version {
        return Some(mismatch(&RUNTIME_DATA, part, 0, "the version", found.version, expected.version));
    }
    let kinds = |data: &RuntimeData| data.sections.iter().map(|section| section.kind).collect::<Vec<_>>();
    if let Some((index, kind, wanted)) = first_difference(&kinds(found), &kinds(expected)) {
        let offset = found.section_offsets().nth(index).unwrap_or(4);
        return Some(mismatch(&RUNTIME_DATA, part, offset, format_args!("section {index}"), kind, wanted));
    }
    found.sections.iter().zip(&expected.sections).zip(found.section_offsets()).find_map(
        |((section, wanted), offset)| {
            use SectionContent::{Bytes, Indices, Table};
            let (unit, size, start, (at, item, wanted)) = match (&section.content, &wanted.content) {
                (Bytes(bytes), Bytes(wanted)) => ("byte", 1, 0, first_difference(bytes, wanted)?),
                (Indices(words), Indices(wanted)) => ("word", 4, 0, first_difference(words, wanted)?),
                (Table { words, .. }, Table { words: wanted, .. }) => {
                    ("word", 4, Section::TABLE_HEADER_BYTES, first_difference(words, wanted)?)
                }
                _ => return None,
            };
            let offset = offset + Section::HEADER_BYTES + start + size * at;
            Some(mismatch(&RUNTIME_DATA, part, offset, format_args!("{unit} {at} of {}", section.kind), item, wanted))
        },
    )
}
