//! Reading and writing lose nothing, whatever the layout.

use spvdx_model::dxil::parts::{Content, RootPayload};
use spvdx_model::dxil::{Digest, DigestState, PartName};
use spvdx_readers::dxil::{read_container, read_part};
use spvdx_writers::dxil::{container_bytes, part_bytes, signed_container_bytes};

use super::{bytes_of, container_of, ensure, for_each_container, words};

/// A container with its table out of order, odd sizes, a gap, slack, an unknown part and trailing bytes.
pub fn untidy_container() -> Vec<u8> {
    let header = [&b"DXBC"[..], &[7; 16], &words(&[1, 67, 2, 54, 40])].concat();
    [&header[..], b"PRIV\x03\0\0\0abc", b"gap", b"MINE\x01\0\0\0z", b"left", b"trailing"].concat()
}

#[test]
fn compiled_containers_come_back_through_their_structures() {
    for_each_container(|bytes| {
        let container = read_container(bytes).map_err(|error| error.to_string())?;
        for part in container.parts() {
            let is_opaque = matches!(part.content, Content::Bytes(_) | Content::Damaged { .. });
            ensure(!is_opaque || part.name == PartName::PRIV, format_args!("part {} has no structure", part.name))?;
        }
        ensure(container_bytes(&container) == bytes, "other bytes")
    });
}

#[test]
fn the_digest_is_dxcs() {
    for_each_container(|bytes| {
        let container = read_container(bytes).unwrap();
        let is_signed = container.digest_state() != DigestState::Unsigned;
        ensure(!is_signed || signed_container_bytes(&container) == bytes, "another digest")
    });
    assert_eq!(container_of("valid/gaussian-blur.dxil").digest_state(), DigestState::Signed);
    assert_eq!(container_of("valid/gaussian-blur.sm610.dxil").digest_state(), DigestState::Preview);
}

#[test]
fn an_untidy_container_comes_back() {
    let bytes = untidy_container();
    let container = read_container(&bytes).unwrap();
    let places: Vec<_> = container.parts().iter().map(|part| (part.name.to_string(), part.offset, part.size)).collect();
    assert_eq!(places, [("MINE".into(), 62, 1), ("PRIV".into(), 48, 3)]);
    assert_eq!(container.digest_state(), DigestState::Stale);
    assert_eq!(container_bytes(&container), bytes);
}

#[test]
fn only_a_real_edit_clears_the_digest() {
    let mut container = container_of("valid/tonemap.dxil");
    container.set_bitcode(PartName::DXIL, container.bitcode(PartName::DXIL).unwrap().0.to_vec());
    container.remove(PartName::PRIV);
    assert_eq!(container_bytes(&container), bytes_of("valid/tonemap.dxil"));

    container.set(PartName::PRIV, Content::Bytes(b"odd".to_vec()));
    let edited = read_container(&container_bytes(&container)).unwrap();
    assert_eq!(edited.envelope().digest, Digest::NONE);
    assert_eq!(edited.content(PartName::PRIV), Some(&Content::Bytes(b"odd".to_vec())));
}

#[test]
fn a_container_that_is_cut_short_or_overlaps_is_an_error_with_its_place() {
    let bytes = bytes_of("valid/fullscreen.stripped.dxil");
    for length in 0..bytes.len() {
        assert!(read_container(&bytes[..length]).unwrap_err().offset <= length);
    }
    let mut overlapping = untidy_container();
    overlapping[32] = 40;
    assert_eq!(read_container(&overlapping).unwrap_err().offset, 40);
}

#[test]
fn parts_come_back_with_any_bit_flipped() {
    for name in ["root-signature", "root-signature.version-1.0", "terrain-hull.debug", "work-graph"] {
        for part in container_of(&format!("valid/{name}.dxil")).parts() {
            let mut bytes = part_bytes(&part.content);
            let length = if matches!(part.content, Content::Program(_)) { 24 } else { bytes.len().min(600) };
            for at in 0..length {
                for bit in [0x01, 0x04, 0x80] {
                    bytes[at] ^= bit;
                    assert!(part_bytes(&read_part(part.name, &bytes, 0)) == bytes, "{name}: {} at {at}", part.name);
                    bytes[at] ^= bit;
                }
            }
        }
    }
}

#[test]
fn each_version_of_a_root_signature_has_its_own_layout() {
    let sampler = [0x55, 1, 1, 1, 0, 16, 4, 2, 0, 0, 9, 0, 0];
    for (version, range, sampler_flags) in
        [(1, &[0, 4, 2, 1, 7][..], &[][..]), (2, &[0, 4, 2, 1, 8, 7], &[]), (3, &[0, 4, 2, 1, 8, 7], &[2])]
    {
        let header = [version, 1, 24, 1, 44 + 4 * range.len() as u32, 0];
        let bytes = words(&[&header[..], &[0, 5, 36, 1, 44], range, &sampler, sampler_flags].concat());
        let content = read_part(PartName::RTS0, &bytes, 0);
        let Content::RootSignature(signature) = &content else { panic!("{content:?}") };
        let RootPayload::Table { ranges, .. } = &signature.parameters[0].payload else { panic!("{signature:?}") };
        assert_eq!((ranges[0].table_offset, ranges[0].flags), (7, if version == 1 { 0 } else { 8 }));
        assert_eq!((signature.samplers[0].register, signature.samplers[0].flags), (9, sampler_flags.iter().sum()));
        assert!(signature.unclaimed.is_empty());
        assert_eq!(part_bytes(&content), bytes);
    }
}
