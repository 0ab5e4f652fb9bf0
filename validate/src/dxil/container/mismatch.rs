//! Words for the ways in which a part differs from the one that follows from the program.

use std::fmt::Display;

use spvdx_model::diagnostic::{Place, Rule};
use spvdx_model::dxil::Part;
use spvdx_model::dxil::parts::{Record, with_offsets};
use spvdx_model::printable;

use crate::{Finding, error};

/// Messages quote no more of a string or a list than this.
pub(super) const QUOTED_ITEMS: usize = 120;

pub(super) const REBUILD: &str = "`spvdx dis` and then `spvdx asm` make the parts afresh from the program";

/// A field with its offset in its record, the value in the file, and the one that the program implies.
pub(super) struct Difference {
    pub field: &'static str,
    pub offset: usize,
    pub found: u32,
    pub expected: u32,
}

pub(super) fn differences<R: Record>(found: &R, expected: &R) -> impl Iterator<Item = Difference> {
    let fields = with_offsets(R::FIELDS).zip(found.values().zip(expected.values()));
    fields.filter(|(_, (found, expected))| found != expected).map(|((offset, field), (found, expected))| Difference {
        field: field.name,
        offset,
        found,
        expected,
    })
}

/// Says that `what`, at `offset` in the part, has another value than it must.
#[cold]
pub(super) fn mismatch(
    rule: &'static Rule,
    part: &Part,
    offset: usize,
    what: impl Display,
    found: impl Display,
    expected: impl Display,
) -> Finding {
    let message = format!("in part {}, {what} is {found}, but the program needs {expected}", part.name);
    error(rule, Place::Offset(part.offset + offset), message)
}

/// The first place where two tables differ, and what each has there.
pub(super) fn first_difference<T: PartialEq + Display>(found: &[T], expected: &[T]) -> Option<(usize, String, String)> {
    let at = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at))?;
    let item = |table: &[T]| table.get(at).map_or("nothing".to_owned(), T::to_string);
    Some((at, item(found), item(expected)))
}

/// A string from a table, or the lack of one.
pub(super) fn quoted(text: Option<&[u8]>) -> String {
    let Some(text) = text else { return "not in the string table".to_owned() };
    let (shown, more) = text.split_at(text.len().min(QUOTED_ITEMS));
    format!("`{}{}`", printable(&String::from_utf8_lossy(shown)), if more.is_empty() { "" } else { "…" })
}
