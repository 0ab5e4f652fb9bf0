//! The digest in a container's header, which Direct3D checks before it loads a shader.

use std::fmt;

use super::Container;

const MD5_START: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
const BLOCK_BYTES: usize = 64;
/// A block has room for this many bytes between the two words that hold the length.
const FRAMED_BYTES: usize = BLOCK_BYTES - 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    /// An unsigned container.
    pub const NONE: Self = Self([0; 16]);
    /// Asks Direct3D not to check the digest.
    pub const BYPASS: Self = Self([1; 16]);
    /// Marks a preview shader model, which Direct3D loads only in developer mode.
    pub const PREVIEW: Self = Self([2; 16]);

    /// The digest of a container, given its bytes up to its declared end.
    ///
    /// It is MD5 but for the last block, which holds the length in its first and last words.
    pub fn of_container(container: &[u8]) -> Self {
        let covered = container.get(Container::VERSION_OFFSET..).unwrap_or_default();
        let (blocks, rest) = covered.as_chunks::<BLOCK_BYTES>();
        let mut state = MD5_START;
        md5::block_api::compress(&mut state, blocks);

        let mut padded = [0; BLOCK_BYTES];
        padded[..rest.len()].copy_from_slice(rest);
        padded[rest.len()] = 0x80;
        let mut last = [0; BLOCK_BYTES];
        if rest.len() < FRAMED_BYTES {
            last[4..][..FRAMED_BYTES].copy_from_slice(&padded[..FRAMED_BYTES]);
        } else {
            md5::block_api::compress(&mut state, &[padded]);
        }
        let length = covered.len() as u32;
        last[..4].copy_from_slice(&(length << 3).to_le_bytes());
        last[4 + FRAMED_BYTES..].copy_from_slice(&(length << 1 | 1).to_le_bytes());
        md5::block_api::compress(&mut state, &[last]);

        Self(std::array::from_fn(|at| state[at / 4].to_le_bytes()[at % 4]))
    }

    /// Plain MD5, which the `HASH` part holds of the bitcode.
    pub fn md5(bytes: &[u8]) -> Self {
        Self(<md5::Md5 as md5::Digest>::digest(bytes).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// What the digest in a container's header says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DigestState {
    /// It is the digest of the file's bytes.
    Signed,
    /// It is all zeros.
    Unsigned,
    /// The file was changed after it was signed.
    Stale,
    /// It marks a preview shader model.
    Preview,
    /// It asks Direct3D not to check it.
    Bypass,
}

impl DigestState {
    pub(super) fn new(stored: Digest, computed: Digest) -> Self {
        match stored {
            Digest::NONE => Self::Unsigned,
            Digest::BYPASS => Self::Bypass,
            Digest::PREVIEW => Self::Preview,
            _ if stored == computed => Self::Signed,
            _ => Self::Stale,
        }
    }
}
