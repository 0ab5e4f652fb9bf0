//! Turns a rule's example into the binary that breaks the rule.

use spvdx_model::dxil::parts::Content;
use spvdx_model::dxil::{Container, Part, PartName};
use spvdx_readers::dxil::read_container;
use spvdx_writers::dxil::{container_bytes, part_bytes};

use crate::{Error, Example, Shader};

impl Example {
    /// Assembles the text. No text makes a wrong container, so these comments then patch it:
    ///
    /// | Line | Meaning |
    /// |---|---|
    /// | `; part NAME = 1 0x20` | The part has these 32-bit words, and is added if need be |
    /// | `; part NAME: word 3 = 7` | Changes one word of the part |
    /// | `; part NAME: remove`, `; part NAME: repeat` | Leaves the part out, or adds a copy |
    /// | `; part DXIL = ILDB` | The program that runs keeps its debug information |
    /// | `; header: word 5 = 2` | Changes one word of the file |
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Shader::from_text(&self.text)?.to_bytes()?;
        for line in self.text.lines() {
            let words: Vec<_> = line.split([' ', ':']).filter(|word| !word.is_empty()).collect();
            let patched = match words[..] {
                [";", "header", "word", index, "=", value] => with_word(bytes, index, value),
                [";", "part", "DXIL", "=", "ILDB"] => with_debug_program(read_container(&bytes)?),
                [";", "part", name, ref change @ ..] => patch_part(read_container(&bytes)?, name, change),
                _ => continue,
            };
            bytes = patched.ok_or_else(|| Error::malformed(0, format!("`{}` does not apply", line.trim())))?;
        }
        Ok(bytes)
    }
}

fn patch_part(mut container: Container, name: &str, change: &[&str]) -> Option<Vec<u8>> {
    let name = PartName(name.as_bytes().try_into().ok()?);
    let old = container.content(name).cloned();
    match *change {
        ["remove"] => container.remove(name),
        ["repeat"] => container.parts_mut().push(Part::new(name, old?)),
        ["word", index, "=", value] => container.set(name, Content::Bytes(with_word(part_bytes(&old?), index, value)?)),
        ["=", ref values @ ..] => {
            let words = values.iter().map(|value| number(value).map(u32::to_le_bytes));
            container.set(name, Content::Bytes(words.collect::<Option<Vec<_>>>()?.into_flattened()));
        }
        _ => return None,
    }
    Some(container_bytes(&container))
}

fn with_word(mut bytes: Vec<u8>, index: &str, value: &str) -> Option<Vec<u8>> {
    *bytes.as_chunks_mut().0.get_mut(number(index)? as usize)? = number(value)?.to_le_bytes();
    Some(bytes)
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).ok()
}

fn with_debug_program(mut container: Container) -> Option<Vec<u8>> {
    let bitcode = container.bitcode(PartName::ILDB)?.0.to_vec();
    container.set_bitcode(PartName::DXIL, bitcode);
    Some(container_bytes(&container))
}
