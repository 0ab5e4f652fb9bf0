//! The parts that have a simple layout.

use nom::number::complete::{le_u16, le_u32, le_u64, le_u128};
use spvdx_model::Malformed;
use spvdx_model::dxil::Digest;
use spvdx_model::dxil::parts::{CompilerVersion, DebugName, Record, ShaderHash, SignaturePart, SignatureRow};

use super::input::{Input, Result};

pub(super) fn features(mut input: Input<'_>) -> Result<u64> {
    let features = input.parse("the 8-byte set of features", le_u64)?;
    input.finish().map(|()| features)
}

pub(super) fn signature(mut input: Input<'_>) -> Result<SignaturePart> {
    let (count, first) = input.parse("the header", (le_u32, le_u32))?;
    if first as usize != SignaturePart::HEADER_BYTES {
        let message = format!("the rows' offset is {first}, but they follow the header, at 8");
        return Err(Malformed::new(input.offset - 4, message));
    }
    let rows = input.records("the list of rows", count, SignatureRow::BYTES as u32)?.rows;
    Ok(SignaturePart { rows, names: input.bytes.to_vec() })
}

pub(super) fn hash(mut input: Input<'_>) -> Result<ShaderHash> {
    let (flags, digest) = input.parse("the 20-byte hash", (le_u32, le_u128))?;
    input.finish().map(|()| ShaderHash { flags, digest: Digest(digest.to_le_bytes()) })
}

pub(super) fn debug_name(mut input: Input<'_>) -> Result<DebugName> {
    let (flags, length) = input.parse("the header", (le_u16, le_u16))?;
    let name = input.take("the name", length.into())?.bytes.to_vec();
    final_zeros(input, 4 - name.len() % 4).map(|()| DebugName { flags, name })
}

pub(super) fn compiler_version(mut input: Input<'_>) -> Result<CompilerVersion> {
    let (version, flags, commit_count) = input.parse("the header", ((le_u16, le_u16), le_u32, le_u32))?;
    let list = input.sized("the list of strings")?;
    let strings = match list.bytes {
        [] => Vec::new(),
        [strings @ .., 0] => strings.splitn(3, |&byte| byte == 0).map(<[u8]>::to_vec).collect(),
        _ => return Err(list.error("the last string has no terminating zero")),
    };
    if strings.len() > 2 {
        return Err(list.error("the list has more than two strings"));
    }
    final_zeros(input, list.bytes.len().next_multiple_of(4) - list.bytes.len())?;
    Ok(CompilerVersion { version, flags, commit_count, strings })
}

fn final_zeros(mut input: Input<'_>, count: usize) -> Result<()> {
    let padding = input.take("the padding", count as u64)?;
    if padding.bytes.iter().any(|&byte| byte != 0) {
        return Err(padding.error("the padding is not zero"));
    }
    input.finish()
}
