//! The three signature parts against the signatures in the metadata.

use spvdx_model::dxil::Part;
use spvdx_model::dxil::parts::{SignaturePart, SignatureRow};

use super::mismatch::{REBUILD, differences, first_difference, mismatch, quoted};
use crate::{Finding, Findings};

rules! {
    /// A signature part must list what the program's metadata declares.
    ///
    /// The runtime links stages by `ISG1`, `OSG1` and `PSG1`, while the driver compiles the program. Each part has
    /// a row for each semantic index of each element, sorted by stream, register and name. The masks, the types and
    /// the layout of the names depend on the validator version that the module declares.
    SIGNATURE_PART = "container-signature" {
        section: "DXIL, container format",
        references: ["Container.PartMatches"],
        example: "
            ; profile: vs_6_0
            ; output: COLOR mode=Linear
            ; part OSG1: word 7 = 5
        ",
    }
}

pub(super) fn check(part: &Part, found: &SignaturePart, expected: &SignaturePart, findings: &Findings<'_>) {
    if found == expected {
        return;
    }
    let report = |finding: Finding| findings.report(finding.help(REBUILD));
    if found.rows.len() != expected.rows.len() {
        return report(mismatch(&SIGNATURE_PART, part, 0, "the number of rows", found.rows.len(), expected.rows.len()));
    }
    let mut names_differ = false;
    for index in differing_rows(&found.rows, &expected.rows) {
        let (row, wanted) = (&found.rows[index], &expected.rows[index]);
        let name = quoted(expected.name(wanted));
        for difference in differences(row, wanted) {
            names_differ |= row.name_offset != wanted.name_offset;
            let what = format_args!("`{}` of row {index} ({name}, index {})", difference.field, wanted.semantic_index);
            let offset = SignaturePart::row_offset(index) + difference.offset;
            report(mismatch(&SIGNATURE_PART, part, offset, what, difference.found, difference.expected));
        }
    }
    if !names_differ && let Some(finding) = names_mismatch(part, found, expected) {
        report(finding);
    }
}

/// Rows of one stream, register and name may come in any order: DXC's depends on the platform that built it.
fn differing_rows(found: &[SignatureRow], expected: &[SignatureRow]) -> Vec<usize> {
    let sorted = |rows: &[SignatureRow]| {
        let mut rows = rows.to_vec();
        rows.sort_unstable();
        rows
    };
    let (mut differing, mut start) = (Vec::new(), 0);
    for tied in expected.chunk_by(|a, b| a.sort_key() == b.sort_key()) {
        let range = start..start + tied.len();
        start = range.end;
        if sorted(&found[range.clone()]) != sorted(tied) {
            differing.extend(range);
        }
    }
    differing
}

fn names_mismatch(part: &Part, found: &SignaturePart, expected: &SignaturePart) -> Option<Finding> {
    let (at, byte, wanted) = first_difference(&found.names, &expected.names)?;
    let offset = SignaturePart::row_offset(found.rows.len()) + at;
    let owner = expected.rows.iter().filter(|row| row.name_offset as usize <= offset).max_by_key(|row| row.name_offset);
    Some(match owner.map(|row| (found.name(row), expected.name(row))).filter(|(name, wanted)| name != wanted) {
        Some((name, wanted)) => mismatch(&SIGNATURE_PART, part, offset, "a semantic", quoted(name), quoted(wanted)),
        None => mismatch(&SIGNATURE_PART, part, offset, format_args!("byte {at} of the names"), byte, wanted),
    })
}
