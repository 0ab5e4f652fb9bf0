//! Joins parts into a container.

use spvdx_model::dxil::{Container, Digest, Part, PartName};

use super::output::Output;
use super::parts::part_bytes;

/// The container as a file, with the digest that it has: none, if it was edited.
pub fn container_bytes(container: &Container) -> Vec<u8> {
    let mut bytes = declared_bytes(container);
    bytes.extend(&container.envelope().trailing);
    bytes
}

/// The container as a file, with the digest that Direct3D checks. The caller has validated it.
pub fn signed_container_bytes(container: &Container) -> Vec<u8> {
    let mut bytes = declared_bytes(container);
    let is_preview = container.program(PartName::DXIL).is_some_and(|program| program.shader_version.is_preview());
    let digest = if is_preview { Digest::PREVIEW } else { Digest::of_container(&bytes) };
    bytes[Container::DIGEST_OFFSET..Container::VERSION_OFFSET].copy_from_slice(&digest.0);
    bytes.extend(&container.envelope().trailing);
    bytes
}

/// The bytes that the size in the header counts.
fn declared_bytes(container: &Container) -> Vec<u8> {
    let (envelope, parts) = (container.envelope(), container.parts());
    let mut out = Vec::with_capacity(parts.iter().map(|part| part.size + 64).sum());
    out.extend(Container::MAGIC);
    out.extend(envelope.digest.0);
    out.halves([envelope.version.0, envelope.version.1]);
    out.words([0, parts.len() as u32]);
    out.words(parts.iter().map(|_| 0));
    match &envelope.loose_layout {
        None => parts.iter().enumerate().for_each(|(index, part)| write_part(&mut out, index, part)),
        Some(layout) => {
            for (index, gap) in &layout.parts {
                out.extend(gap);
                write_part(&mut out, *index, &parts[*index]);
            }
            out.extend(&layout.slack);
        }
    }
    out.set_word(Container::SIZE_OFFSET, out.len() as u32);
    out
}

fn write_part(out: &mut Vec<u8>, index: usize, part: &Part) {
    out.set_word(Container::HEADER_BYTES + 4 * index, out.len() as u32);
    out.extend(part.name.0);
    out.sized(&part_bytes(&part.content));
}
