//! The rules of the container: its layout and digest, which parts it has, and each part against the program.

mod envelope;
mod mismatch;
mod parts;
mod pipeline_state;
mod program_header;
mod root_bindings;
mod root_signature;
mod runtime_data;
mod signature;
mod view_id;

use rustc_hash::FxHashSet;
use spvdx_model::diagnostic::Rule;
use spvdx_model::dxil::derive::{Deriver, SIGNATURE_PARTS};
use spvdx_model::dxil::parts::Content;
use spvdx_model::dxil::{Container, Part, PartName};

pub use envelope::DIGEST;

use crate::Findings;

pub(super) fn rules() -> Vec<&'static Rule> {
    [
        envelope::RULES,
        parts::RULES,
        program_header::RULES,
        signature::RULES,
        pipeline_state::RULES,
        view_id::RULES,
        runtime_data::RULES,
        root_signature::RULES,
        root_bindings::RULES,
    ]
    .concat()
}

/// Checks a container. `program` is its module, unless that is missing or too broken for anything to follow from it.
pub(super) fn validate(container: &Container, program: Option<&Deriver<'_>>, findings: &Findings<'_>) {
    envelope::check(container, findings);
    parts::check_required(container, program, findings);
    let mut seen = FxHashSet::default();
    for part in container.parts() {
        if findings.check(parts::check_presence(part, seen.insert(part.name), program)) {
            check_content(container, part, program, findings);
        }
    }
}

fn check_content(container: &Container, part: &Part, program: Option<&Deriver<'_>>, findings: &Findings<'_>) {
    match (&part.content, program) {
        (Content::Damaged { error, .. }, _) => findings.report(parts::damaged(part, error)),
        (Content::Program(header), _) if part.name != PartName::STAT => {
            program_header::check(part, header, program.map(|it| it.program), findings);
        }
        (Content::RootSignature(signature), _) => {
            if let (Some(bindings), Some(program)) = (root_signature::check(part, signature, findings), program) {
                findings.check(root_signature::check_version(part, signature));
                bindings.check_shader(container, part, program.program.kind, findings);
            }
        }
        (Content::Features(features), Some(program)) => {
            findings.check(parts::check_features(part, *features, program));
        }
        (Content::Signature(found), Some(program)) => {
            for (_, kind) in SIGNATURE_PARTS.into_iter().filter(|row| row.0 == part.name) {
                signature::check(part, found, &program.signature(kind), findings);
            }
        }
        (Content::PipelineState(found), Some(program)) => pipeline_state::check(part, found, program, findings),
        (Content::RuntimeData(found), Some(program)) => runtime_data::check(part, found, program, findings),
        _ => {}
    }
}
