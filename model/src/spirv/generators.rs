//! The tools that have a number in Khronos' registry, for the header's generator word.

use std::fmt;

/// Each vendor and its tool, by registered number, as disassemblers spell them.
const TOOLS: &[&str] = &[
    "Khronos",
    "LunarG",
    "Valve",
    "Codeplay",
    "NVIDIA",
    "ARM",
    "Khronos LLVM/SPIR-V Translator",
    "Khronos SPIR-V Tools Assembler",
    "Khronos Glslang Reference Front End",
    "Qualcomm",
    "AMD",
    "Intel",
    "Imagination",
    "Google Shaderc over Glslang",
    "Google spiregg",
    "Google rspirv",
    "X-LEGEND Mesa-IR/SPIR-V Translator",
    "Khronos SPIR-V Tools Linker",
    "Wine VKD3D Shader Compiler",
    "Tellusim Clay Shader Compiler",
    "W3C WebGPU Group WHLSL Shader Translator",
    "Google Clspv",
    "LLVM MLIR SPIR-V Serializer",
    "Google Tint Compiler",
    "Google ANGLE Shader Compiler",
    "Netease Games Messiah Shader Compiler",
    "Xenia Xenia Emulator Microcode Translator",
    "Embark Studios Rust GPU Compiler Backend",
    "gfx-rs community Naga",
    "Mikkosoft Productions MSP Shader Compiler",
    "SpvGenTwo community SpvGenTwo SPIR-V IR Tools",
    "Google Skia SkSL",
    "TornadoVM Beehive SPIRV Toolkit",
    "DragonJoker ShaderWriter",
    "Rayan Hatout SPIRVSmith",
    "Saarland University Shady",
    "Taichi Graphics Taichi",
    "heroseh Hero C Compiler",
    "Meta SparkSL",
    "SirLynix Nazara ShaderLang Compiler",
    "Khronos Slang Compiler",
    "Zig Software Foundation Zig Compiler",
    "Rendong Liang spq",
    "LLVM LLVM SPIR-V Backend",
    "Robert Konrad Kongruent",
    "Kitsunebi Games Nuvk SPIR-V Emitter and DLSL compiler",
    "Nintendo",
    "ARM",
    "Goopax",
    "Icyllis Milica Arc3D Shader Compiler",
    "Isochron Pred",
    "apilatosba Apila Jai Compiler",
];

/// The header's generator word, split into its halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generator {
    pub tool: u16,
    pub version: u16,
}

impl Generator {
    /// LLVM marks its modules for AMD's `amdgcn` target by the highest version.
    pub fn is_amdgcn(self) -> bool {
        self.version == u16::MAX
    }

    pub const fn from_word(word: u32) -> Self {
        Self { tool: (word >> 16) as u16, version: word as u16 }
    }

    pub const fn word(self) -> u32 {
        (self.tool as u32) << 16 | self.version as u32
    }

    /// The vendor and the tool, if the number is registered.
    pub fn name(self) -> Option<&'static str> {
        TOOLS.get(usize::from(self.tool)).copied()
    }

    /// Reads what [`Display`](fmt::Display) writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, version) = text.rsplit_once(';')?;
        let tool = match name.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
            Some((_, number)) => number.parse().ok()?,
            None => tool_named(name)?,
        };
        Some(Self { tool, version: version.trim().parse().ok()? })
    }
}

fn tool_named(name: &str) -> Option<u16> {
    TOOLS.iter().position(|&tool| tool == name).map(|number| number as u16)
}

/// As in the header comment of the text format. The number is added where the name does not settle it.
impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) if tool_named(name) == Some(self.tool) => write!(f, "{name}; {}", self.version),
            name => write!(f, "{}({}); {}", name.unwrap_or("Unknown"), self.tool, self.version),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generator_is_read_back() {
        for tool in (0..=TOOLS.len() as u16).chain([u16::MAX]) {
            let generator = Generator { tool, version: 11 };
            assert_eq!(Generator::parse(&generator.to_string()), Some(generator));
        }
        assert_eq!(Generator::from_word(0x0008_000b).to_string(), "Khronos Glslang Reference Front End; 11");
    }
}
