//! The syntax of `target datalayout`.

use spvdx_model::diagnostic::Place;
use spvdx_model::llvm::{Version, data_layout, op};
use spvdx_model::{Module, printable};

use super::DXC_RULE;
use crate::{Check, error};

rules! {
    /// Each entry of the data layout must be one that LLVM defines.
    ///
    /// Entries are joined by `-`. A type's entry, such as `i16:32`, gives its width, its alignment, and perhaps a
    /// preferred alignment that is no smaller. Alignments count bits, and are a power of two of whole bytes.
    DATA_LAYOUT = "llvm-data-layout" {
        section: "LLVM Language Reference, Data Layout",
        references: [DXC_RULE],
        example: r#"
            target datalayout = "e-p:32:32-i32:24"
        "#,
    }
}

/// Widths and address spaces have 24 bits.
const NUMBER_LIMIT: u32 = 1 << 24;
/// The largest alignment of a type that is no pointer, in bits.
const MAX_ALIGNMENT: u32 = 8 << 15;

pub(super) fn check(module: &Module) -> Check {
    let layout = String::from_utf8_lossy(data_layout(module));
    let is_right =
        |entry| is_well_formed(entry) == Some(true) || Version::of(module).is_current() && is_later_entry(entry);
    let Some(entry) = layout.split('-').find(|entry| !layout.is_empty() && !is_right(entry)) else {
        return Ok(());
    };
    let offset = module.insts().find(|inst| inst.op() == op::DataLayout).map_or(0, |inst| inst.offset());
    Err(error(&DATA_LAYOUT, Place::Offset(offset), format!("\"{}\" is no entry of a data layout", printable(entry))))
}

/// None where a field is missing or is no number. LLVM ignores fields after those that an entry has.
fn is_well_formed(entry: &str) -> Option<bool> {
    let (letter, rest) = entry.split_at_checked(1).filter(|_| !entry.ends_with(':'))?;
    let mut fields = rest.split(':');
    let subject = fields.next()?;
    let subject_or_zero = || if subject.is_empty() { Some(0) } else { number(subject) };
    Some(match letter {
        "e" | "E" | "s" => true,
        "m" => matches!(rest, ":e" | ":o" | ":m" | ":w" | ":x"),
        "S" => number(subject)? % 8 == 0,
        "n" => rest.split(':').all(|width| number(width).is_some_and(|width| width > 0)),
        "p" => {
            let (size, [least, _]) = (number(fields.next()?)?, alignments(fields)?);
            subject_or_zero()? < NUMBER_LIMIT && size > 0 && size % 8 == 0 && least > 0
        }
        "a" => subject_or_zero()? == 0 && alignments(fields)?[1] <= MAX_ALIGNMENT,
        "i" | "f" | "v" => {
            let [least, preferred] = alignments(fields)?;
            subject_or_zero()? < NUMBER_LIMIT && least > 0 && preferred <= MAX_ALIGNMENT
        }
        _ => false,
    })
}

/// Whether it is one of the entries that came after LLVM 3.7.
fn is_later_entry(entry: &str) -> bool {
    match entry.split_at_checked(1).unwrap_or_default() {
        ("A" | "G" | "P", space) => number(space).is_some_and(|space| space < NUMBER_LIMIT),
        ("F", rest) => rest.strip_prefix(['i', 'n']).and_then(number).is_some(),
        ("n", rest) => rest.strip_prefix("i:").is_some_and(|spaces| spaces.split(':').all(|it| number(it) > Some(0))),
        ("m", rest) => matches!(rest, ":a" | ":l"),
        // A pointer may have letters that say how stable it is, and any width.
        ("p", rest) => rest.split_once(':').is_some_and(|(_, fields)| {
            let mut fields = fields.split(':');
            fields.next().and_then(number) > Some(0) && alignments(fields).is_some_and(|[least, _]| least > 0)
        }),
        _ => false,
    }
}

/// The least alignment and the preferred one, if both are possible.
fn alignments<'t>(mut fields: impl Iterator<Item = &'t str>) -> Option<[u32; 2]> {
    let least = number(fields.next()?)?;
    let preferred = fields.next().map_or(Some(least), number)?;
    let is_alignment = |bits: u32| bits == 0 || bits >= 8 && bits.is_power_of_two();
    (is_alignment(least) && is_alignment(preferred) && least <= preferred).then_some([least, preferred])
}

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::is_well_formed;

    #[test]
    fn entries() {
        for entry in "e E m:e p:32:32 p3:64:64:128 i1:32 f16:16:32 v96:128 a:0:64 n8:16:32:64 S128".split(' ') {
            assert_eq!(is_well_formed(entry), Some(true), "{entry}");
        }
        for entry in " h8:32 i8 i8:0 i8:24 i8:32:16 f!6:32 e: m:z p:32 p:0:32 p:+8:8 a8:8 n8:0 S4 é".split(' ') {
            assert_ne!(is_well_formed(entry), Some(true), "{entry}");
        }
    }
}
