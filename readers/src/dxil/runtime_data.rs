//! `RDAT`: sections that lie back to back.

use nom::number::complete::le_u32;
use spvdx_model::Malformed;
use spvdx_model::dxil::parts::{RuntimeData, Section, SectionContent, SectionKind};

use super::input::{Input, Result};

pub(super) fn read(part: Input<'_>) -> Result<RuntimeData> {
    let mut input = part;
    let (version, count) = input.parse("the header", (le_u32, le_u32))?;
    let table_offset = input.offset;
    let mut sections = Vec::new();
    for (index, offset) in input.words("the table of section offsets", count.into())?.into_iter().enumerate() {
        let expected = input.offset - part.offset;
        if offset as usize != expected {
            let message = format!("the offset of section {index} is {offset}, but what precedes it ends at {expected}");
            return Err(Malformed::new(table_offset + 4 * index, message));
        }
        let kind = SectionKind(input.word("a section's header")?);
        sections.push(Section { kind, content: content(kind, input.sized("a section")?)? });
    }
    input.finish().map(|()| RuntimeData { version, sections })
}

fn content(kind: SectionKind, mut input: Input<'_>) -> Result<SectionContent> {
    let (start, size) = (input, input.bytes.len());
    if !size.is_multiple_of(4) {
        return Err(input.error(format!("the size of {kind}, {size}, is no multiple of 4")));
    }
    if kind == SectionKind::INDICES {
        return input.words("the arrays", size as u64 / 4).map(SectionContent::Indices);
    }
    if kind.schema().is_none() {
        return Ok(SectionContent::Bytes(input.bytes.to_vec()));
    }
    let (count, stride) = input.parse("a table's header", (le_u32, le_u32))?;
    let size = input.bytes.len() as u64;
    if stride == 0 || !stride.is_multiple_of(4) || u64::from(count) * u64::from(stride) != size {
        return Err(start.error(format!("{kind} declares {count} records of {stride} bytes, in {size} bytes")));
    }
    Ok(SectionContent::Table { stride: stride as usize / 4, words: input.words("the records", size / 4)? })
}
