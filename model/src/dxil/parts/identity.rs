//! The small parts that say which shader this is and what made it.

use crate::dxil::Digest;

/// `HASH`: identifies the shader to debuggers and caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderHash {
    /// Bit 0 is set when the hash covers the source too.
    pub flags: u32,
    pub digest: Digest,
}

/// `ILDN`: the name of the file with the debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugName {
    pub flags: u16,
    pub name: Vec<u8>,
}

/// `VERS`: the compiler of a library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompilerVersion {
    /// Major and minor.
    pub version: (u16, u16),
    pub flags: u32,
    pub commit_count: u32,
    /// At most two: the commit's hash, then a description.
    pub strings: Vec<Vec<u8>>,
}
