//! What lies around the parts: the header, the table of offsets and the digest.

use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::{Container, DigestState, LooseLayout, PartName};

use crate::{Check, Findings, error, require};

rules! {
    /// A container must be of version 1, with its parts back to back in the order of its table.
    ///
    /// Direct3D refuses a container with a gap between parts, or after the last one within the declared size. Bytes
    /// past the declared size are ignored. A tool that edits one part in place usually causes this.
    LAYOUT = "container-layout" {
        section: "DXIL, container format",
        example: "
            ; header: word 5 = 2
        ",
    }

    /// A container should have the digest that Direct3D checks.
    ///
    /// A validator writes the digest once it has accepted the container, and the runtime refuses a shader whose digest
    /// is zero or does not match. `spvdx sign` writes it. With `--require-signed` this is an error, and so are the
    /// bypass digest, and the preview digest on a released shader model.
    DIGEST = "container-digest" {
        level: Warning,
        section: "DXIL, container format",
        example: "
            ; header: word 1 = 1
        ",
    }
}

pub(super) fn check(container: &Container, findings: &Findings<'_>) {
    findings.check(check_version(container));
    if let Some(layout) = &container.envelope().loose_layout {
        findings.check(check_layout(container, layout));
    }
    check_digest(container, findings);
}

fn check_version(container: &Container) -> Check {
    let ((major, minor), place) = (container.envelope().version, Place::Offset(Container::VERSION_OFFSET));
    require!(major == Container::VERSION.0, LAYOUT, place, "the container is of version {major}.{minor}, not 1");
    Ok(())
}

fn check_layout(container: &Container, layout: &LooseLayout) -> Check {
    for (position, (index, gap)) in layout.parts.iter().enumerate() {
        let part = &container.parts()[*index];
        let place = Place::Offset(part.header_offset() - gap.len());
        require!(gap.is_empty(), LAYOUT, place, "{} bytes before part {} belong to no part", gap.len(), part.name);
        require!(position == *index, LAYOUT, place, "part {} comes before one that the table lists earlier", part.name);
    }
    let message = format!("the declared size takes in {} bytes after the last part", layout.slack.len());
    Err(error(&LAYOUT, Place::Offset(Container::SIZE_OFFSET), message))
}

fn check_digest(container: &Container, findings: &Findings<'_>) {
    let is_required = findings.options().require_signed;
    let is_preview = container.program(PartName::DXIL).is_some_and(|program| program.shader_version.is_preview());
    let envelope = container.envelope();
    let message = match container.digest_state() {
        DigestState::Unsigned => "the container is not signed, so Direct3D will refuse it".to_owned(),
        DigestState::Stale => format!(
            "the container changed after it was signed: its digest is {}, but its bytes give {}",
            envelope.digest, envelope.computed_digest
        ),
        DigestState::Bypass if is_required => "the container has the bypass digest in place of its own".to_owned(),
        DigestState::Preview if is_required && !is_preview => {
            "the container has the preview digest, but its shader model is released".to_owned()
        }
        _ => return,
    };
    let finding = error(&DIGEST, Place::Offset(Container::DIGEST_OFFSET), message);
    findings.report(finding.help("`spvdx sign` writes the digest of a valid container").escalated(is_required));
}
