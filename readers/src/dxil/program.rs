//! The header of the parts that hold a module.

use nom::number::complete::le_u32;
use spvdx_model::Malformed;
use spvdx_model::dxil::parts::{ProgramPart, ShaderVersion};

use super::input::{Input, Result};

pub(super) fn has_magic(part: &[u8]) -> bool {
    part.get(ProgramPart::MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(&ProgramPart::MAGIC))
}

pub(super) fn read(part: Input<'_>) -> Result<ProgramPart> {
    let mut input = part;
    let (shader_version, size_in_words, _, dxil_version, bitcode_offset, bitcode_size) =
        input.parse("the program header", (le_u32, le_u32, le_u32, le_u32, le_u32, le_u32))?;
    let magic_offset = part.offset + ProgramPart::MAGIC_OFFSET;
    if !has_magic(part.bytes) {
        return Err(Malformed::new(magic_offset, "the program header lacks its magic number, `DXIL`"));
    }
    let Some(gap) = bitcode_offset.checked_sub((input.offset - magic_offset) as u32) else {
        return Err(input.error(format!("the bitcode's offset, {bitcode_offset}, is inside the program header")));
    };
    Ok(ProgramPart {
        shader_version: ShaderVersion(shader_version),
        size_in_words,
        dxil_version: (dxil_version >> 8, dxil_version & 0xff),
        gap: input.take("the space before the bitcode", gap.into())?.bytes.to_vec(),
        bitcode: input.take("the bitcode", bitcode_size.into())?.bytes.to_vec(),
        padding: input.bytes.to_vec(),
    })
}
