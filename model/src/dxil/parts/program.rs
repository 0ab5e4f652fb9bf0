//! The parts that hold a module: a header, then bitcode.

use crate::dxil::Version;

/// The stage and shader model in a program's header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShaderVersion(pub u32);

impl ShaderVersion {
    pub const fn new(kind: u32, major: u32, minor: u32) -> Self {
        Self(kind << 16 | major << 4 | minor)
    }

    /// The number of the shader kind.
    pub const fn kind(self) -> u32 {
        self.0 >> 16
    }

    /// Major and minor.
    pub const fn model(self) -> (u32, u32) {
        (self.0 >> 4 & 0xf, self.0 & 0xf)
    }

    pub fn is_preview(self) -> bool {
        let (major, minor) = self.model();
        Version::new(major, minor).is_preview()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramPart {
    pub shader_version: ShaderVersion,
    /// The size of the whole part, as the header declares it.
    pub size_in_words: u32,
    /// Major and minor.
    pub dxil_version: (u32, u32),
    /// The bytes between the header and the bitcode.
    pub gap: Vec<u8>,
    pub bitcode: Vec<u8>,
    /// The bytes after the bitcode.
    pub padding: Vec<u8>,
}

impl ProgramPart {
    pub const MAGIC: [u8; 4] = *b"DXIL";
    pub const HEADER_BYTES: usize = 24;
    /// The header counts the bitcode's offset from its magic number, which is here.
    pub const MAGIC_OFFSET: usize = 8;

    pub fn new(shader_version: ShaderVersion, dxil_version: (u32, u32), bitcode: Vec<u8>) -> Self {
        let padding = vec![0; bitcode.len().next_multiple_of(4) - bitcode.len()];
        let size_in_words = (Self::HEADER_BYTES + bitcode.len()).div_ceil(4) as u32;
        Self { shader_version, size_in_words, dxil_version, gap: Vec::new(), bitcode, padding }
    }

    /// Bytes from the start of the part's content to the bitcode.
    pub fn bitcode_offset(&self) -> usize {
        Self::HEADER_BYTES + self.gap.len()
    }
}
