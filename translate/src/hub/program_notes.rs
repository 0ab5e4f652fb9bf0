//! What only Direct3D says about a whole program. SPIR-V keeps it as `OpSourceExtension`s, which drivers ignore.

use spvdx_model::dxil::ShaderFlags;

const FLAGS: &str = "spvdx.dxil.flags ";
const ROOT_SIGNATURE: &str = "spvdx.dxil.root-signature ";
/// The flags that only tell the driver how to compile.
const HINTS: u64 = ShaderFlags::DISABLE_OPTIMIZATIONS.0 | ShaderFlags::ALL_RESOURCES_BOUND.0;
/// Keeps each text far below the size of an instruction.
const BYTES_IN_TEXT: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct ProgramNotes {
    pub flags: ShaderFlags,
    /// Serialised, or empty.
    pub root_signature: Vec<u8>,
}

impl ProgramNotes {
    pub fn new(flags: ShaderFlags, root_signature: Vec<u8>) -> Self {
        Self { flags: ShaderFlags(flags.0 & HINTS), root_signature }
    }

    pub fn texts(&self) -> impl Iterator<Item = String> {
        let hex =
            |bytes: &[u8]| bytes.iter().fold(ROOT_SIGNATURE.to_owned(), |text, byte| text + &format!("{byte:02x}"));
        let flags = (self.flags.0 != 0).then(|| format!("{FLAGS}{}", self.flags.0));
        flags.into_iter().chain(self.root_signature.chunks(BYTES_IN_TEXT).map(hex))
    }

    /// Any text but one of [`Self::texts`] is only a comment.
    pub fn read(&mut self, text: &str) {
        if let Some(flags) = text.strip_prefix(FLAGS).and_then(|flags| flags.parse::<u64>().ok()) {
            self.flags = ShaderFlags(flags & HINTS);
        }
        let pairs = text.strip_prefix(ROOT_SIGNATURE).unwrap_or_default().as_bytes().chunks(2);
        let bytes = pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
        self.root_signature.extend(bytes.collect::<Option<Vec<_>>>().unwrap_or_default());
    }
}
