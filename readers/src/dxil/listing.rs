//! What the comments of a listing say that its module cannot.

use spvdx_model::Malformed;
use spvdx_model::dxil::parts::{Content, DebugName};
use spvdx_model::dxil::{Part, PartName, directive};
use spvdx_model::from_hexadecimal;

use super::read_part;

#[derive(Debug, Default)]
pub struct Directives {
    /// Whether the module goes in no container.
    pub is_bitcode: bool,
    pub has_no_validator_version: bool,
    /// Each has the offset of its line.
    pub parts: Vec<Part>,
}

pub fn read_directives(text: &str) -> Result<Directives, Malformed> {
    let (mut directives, mut parts, mut end) = (Directives::default(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let offset = end;
        end += line.len();
        let Some(comment) = line.strip_prefix("; ").map(str::trim_end) else { continue };
        let error = |message| Malformed::new(offset, message);
        match comment.split_once(' ').unwrap_or((comment, "")) {
            (directive::BITCODE, "") => directives.is_bitcode = true,
            (directive::NO_VALIDATOR_VERSION, "") => directives.has_no_validator_version = true,
            (directive::PART, name) => {
                let name = name.as_bytes().try_into().ok().or_else(|| from_hexadecimal(name)?.try_into().ok());
                parts.push((PartName(name.ok_or_else(|| error("expected the name of a part"))?), offset, Vec::new()));
            }
            (directive::DATA, digits) if !parts.is_empty() || from_hexadecimal(digits).is_some() => {
                let (_, _, bytes) = parts.last_mut().ok_or_else(|| error("expected a `.part` line before this one"))?;
                bytes.extend(from_hexadecimal(digits).ok_or_else(|| error("expected pairs of hexadecimal digits"))?);
            }
            _ => {
                directives.parts.extend(debug_name(comment).map(|it| Part { offset, ..Part::new(PartName::ILDN, it) }))
            }
        }
    }
    let part = |(name, offset, bytes): (_, _, Vec<u8>)| Part { offset, ..Part::new(name, read_part(name, &bytes, 0)) };
    directives.parts.extend(parts.into_iter().map(part));
    Ok(directives)
}

fn debug_name(comment: &str) -> Option<Content> {
    let name = comment.strip_prefix(directive::DEBUG_NAME)?.trim_start();
    u16::try_from(name.len()).is_ok().then(|| Content::DebugName(DebugName { flags: 0, name: name.into() }))
}
