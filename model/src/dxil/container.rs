//! The `DXBC` container: a header, a table of offsets, and named parts.

use std::fmt;

use super::digest::{Digest, DigestState};
use super::parts::{Content, ProgramPart};

/// The four characters that name a part.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PartName(pub [u8; 4]);

macro_rules! part_names {
    ($($name:ident $description:literal,)*) => {
        impl PartName {
            $(pub const $name: Self = Self(*stringify!($name).as_bytes().first_chunk().unwrap());)*

            /// What a part of this name holds.
            pub fn description(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some($description),)*
                    _ => None,
                }
            }
        }
    };
}

part_names! {
    DXIL "program",
    ILDB "program with debug information",
    ILDN "debug name",
    STAT "reflection",
    HASH "shader hash",
    SFI0 "required features",
    ISG1 "input signature",
    OSG1 "output signature",
    PSG1 "patch constant or primitive signature",
    PSV0 "pipeline state validation",
    RDAT "runtime data",
    RTS0 "root signature",
    VERS "compiler version",
    PRIV "private data",
    RDEF "resource definitions",
    SRCI "source information",
    PDBI "compilation information",
    SHEX "Shader Model 5 code",
    SHDR "Shader Model 4 code",
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.escape_ascii().to_string())
    }
}

impl fmt::Debug for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: PartName,
    /// Where the content was in the file, after the name and the size; 0 for a new part.
    pub offset: usize,
    /// How many bytes the content took in the file; 0 for a new part.
    pub size: usize,
    pub content: Content,
}

impl Part {
    /// The name and the size.
    pub const HEADER_BYTES: usize = 8;

    pub fn new(name: PartName, content: Content) -> Self {
        Self { name, offset: 0, size: 0, content }
    }

    /// Where the part's name was in the file.
    pub fn header_offset(&self) -> usize {
        self.offset.saturating_sub(Self::HEADER_BYTES)
    }
}

/// How a file departs from having its parts back to back, in the order of its table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LooseLayout {
    /// Each part's index, in file order, with the bytes between it and what precedes it.
    pub parts: Vec<(usize, Vec<u8>)>,
    /// The bytes from the last part to the container's declared end.
    pub slack: Vec<u8>,
}

/// What a reader finds around the parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope {
    /// Major and minor.
    pub version: (u16, u16),
    /// The digest in the header.
    pub digest: Digest,
    /// The digest that the file's bytes have.
    pub computed_digest: Digest,
    pub loose_layout: Option<LooseLayout>,
    /// The bytes after the container's declared end, which no digest covers.
    pub trailing: Vec<u8>,
}

/// A DXIL file. Any change to its parts clears its digest and packs them back to back.
#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    envelope: Envelope,
    parts: Vec<Part>,
}

impl Container {
    pub const MAGIC: [u8; 4] = *b"DXBC";
    pub const VERSION: (u16, u16) = (1, 0);
    pub const DIGEST_OFFSET: usize = 4;
    pub const VERSION_OFFSET: usize = 20;
    pub const SIZE_OFFSET: usize = 24;
    pub const PART_COUNT_OFFSET: usize = 28;
    /// The table of part offsets follows the header.
    pub const HEADER_BYTES: usize = 32;

    /// An unsigned container of these parts.
    pub fn new(parts: Vec<Part>) -> Self {
        let envelope = Envelope {
            version: Self::VERSION,
            digest: Digest::NONE,
            computed_digest: Digest::NONE,
            loose_layout: None,
            trailing: Vec::new(),
        };
        Self { envelope, parts }
    }

    pub fn from_file(envelope: Envelope, parts: Vec<Part>) -> Self {
        Self { envelope, parts }
    }

    pub fn envelope(&self) -> &Envelope {
        &self.envelope
    }

    pub fn digest_state(&self) -> DigestState {
        DigestState::new(self.envelope.digest, self.envelope.computed_digest)
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The first part of that name.
    pub fn part(&self, name: PartName) -> Option<&Part> {
        self.parts.iter().find(|part| part.name == name)
    }

    /// The content of the first part of that name.
    pub fn content(&self, name: PartName) -> Option<&Content> {
        self.part(name).map(|part| &part.content)
    }

    /// The header and bitcode of `DXIL`, `ILDB` or `STAT`, if that part is there and whole.
    pub fn program(&self, name: PartName) -> Option<&ProgramPart> {
        if let Content::Program(program) = self.content(name)? { Some(program) } else { None }
    }

    /// The bitcode of `DXIL`, `ILDB` or `STAT`, and its offset in the file.
    pub fn bitcode(&self, name: PartName) -> Option<(&[u8], usize)> {
        let program = self.program(name)?;
        Some((&program.bitcode, self.part(name)?.offset + program.bitcode_offset()))
    }

    /// The part with the code, if this is a shader of Shader Model 5 or older, which holds no DXIL.
    pub fn legacy_code(&self) -> Option<&Part> {
        let code = self.part(PartName::SHEX).or_else(|| self.part(PartName::SHDR));
        code.filter(|_| self.part(PartName::DXIL).is_none())
    }

    pub fn is_root_signature_only(&self) -> bool {
        self.part(PartName::RTS0).is_some()
            && self.parts.iter().all(|part| matches!(part.name, PartName::RTS0 | PartName::PRIV))
    }

    /// The parts, to change.
    pub fn parts_mut(&mut self) -> &mut Vec<Part> {
        self.envelope.digest = Digest::NONE;
        self.envelope.computed_digest = Digest::NONE;
        self.envelope.loose_layout = None;
        &mut self.parts
    }

    /// Replaces the first part of that name, or adds one. Setting what is there already is no change.
    pub fn set(&mut self, name: PartName, content: Content) {
        match self.parts.iter().position(|part| part.name == name) {
            Some(at) if self.parts[at].content == content => {}
            Some(at) => self.parts_mut()[at].content = content,
            None => self.parts_mut().push(Part::new(name, content)),
        }
    }

    /// Replaces the bitcode of a program part that is there. Setting the same bitcode is no change.
    pub fn set_bitcode(&mut self, name: PartName, bitcode: Vec<u8>) {
        if let Some(old) = self.program(name).filter(|old| old.bitcode != bitcode) {
            self.set(name, Content::Program(ProgramPart::new(old.shader_version, old.dxil_version, bitcode)));
        }
    }

    /// Removes every part of that name.
    pub fn remove(&mut self, name: PartName) {
        if self.part(name).is_some() {
            self.parts_mut().retain(|part| part.name != name);
        }
    }
}
