//! The parts of a DXIL container.

use spvdx::diff::{Area, Diff, DiffError, Options, compare};
use spvdx_model::dxil::parts::Content;
use spvdx_model::dxil::{Container, PartName};
use spvdx_readers::dxil::read_container;
use spvdx_writers::dxil::container_bytes;

use super::{areas, diff_after, diff_of, text_of};
use crate::support::bytes_of;

fn diff_with(name: &str, edit: impl FnOnce(&mut Container)) -> Diff {
    let bytes = bytes_of(name);
    let mut container = read_container(&bytes).unwrap();
    edit(&mut container);
    diff_of(&bytes, &container_bytes(&container))
}

#[test]
fn a_digest_or_a_hash_is_only_a_note() {
    let diff = diff_with("valid/tonemap.dxil", |container| container.remove(PartName::HASH));
    assert_eq!(diff.changes, []);
    assert_eq!(diff.notes.iter().map(|note| note.subject.as_str()).collect::<Vec<_>>(), ["digest", "shader hash"]);
}

#[test]
fn a_changed_root_signature_breaks_the_application() {
    let diff = diff_with("valid/root-signature.dxil", |container| {
        let Some(Content::RootSignature(mut signature)) = container.content(PartName::RTS0).cloned() else { panic!() };
        signature.parameters[0].header.visibility ^= 1;
        container.set(PartName::RTS0, Content::RootSignature(signature));
    });
    assert_eq!((areas(&diff), diff.breaking()), (vec![Area::Interface], 1));
}

#[test]
fn unknown_parts_and_parts_that_contradict_the_program_are_changes() {
    for (name, content) in [(PartName::PRIV, Content::Bytes(vec![1; 4])), (PartName::SFI0, Content::Features(1 << 14))]
    {
        assert!(!diff_with("valid/tonemap.dxil", |container| container.set(name, content)).is_empty(), "{name}");
    }
}

#[test]
fn the_debug_module_adds_only_debug_changes() {
    let text = text_of("valid/gaussian-blur.debug.dxil");
    assert_eq!(areas(&diff_after(&text, &[("= fmul", "= fadd")])), [Area::Code]);
    let moved_line = diff_after(&text, &[("!DILocation(line: ", "!DILocation(line: 9")]);
    assert!(!moved_line.is_empty() && areas(&moved_line).iter().all(|&area| area == Area::Debug));
}

#[test]
fn the_error_says_which_side_cannot_be_decoded() {
    let whole = bytes_of("valid/tonemap.dxil");
    let (cut, options) = (&whole[..whole.len() / 2], Options::default());
    assert!(matches!(compare(cut, &whole, &options), Err(DiffError::Old(_))));
    assert!(matches!(compare(&whole, cut, &options), Err(DiffError::New(_))));
}
