//! Khronos' JSON grammar format.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Grammar {
    pub instructions: Vec<Instruction>,
    #[serde(default)]
    pub operand_kinds: Vec<OperandKind>,
    /// Extensions that add no opcode or enumerant. Only our own file has this key.
    #[serde(default)]
    pub extensions: Vec<String>,
}

#[derive(Deserialize)]
pub struct Instruction {
    pub opname: String,
    pub opcode: u32,
    #[serde(default)]
    pub class: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub operands: Vec<Operand>,
    #[serde(flatten)]
    pub needs: Needs,
}

#[derive(Deserialize)]
pub struct Operand {
    pub kind: String,
    pub quantifier: Option<String>,
    pub name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Needs {
    #[serde(default)]
    pub capabilities: Vec<String>,
    #[serde(default)]
    pub extensions: Vec<String>,
    pub version: Option<String>,
    pub last_version: Option<String>,
}

#[derive(Deserialize)]
pub struct OperandKind {
    pub kind: String,
    pub category: String,
    #[serde(default)]
    pub enumerants: Vec<Enumerant>,
}

#[derive(Deserialize)]
pub struct Enumerant {
    pub enumerant: String,
    #[serde(deserialize_with = "number_or_text")]
    pub value: u32,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub parameters: Vec<Operand>,
    #[serde(flatten)]
    pub needs: Needs,
}

fn number_or_text<'de, D: serde::Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    let text = serde_json::Value::deserialize(input)?.to_string();
    let text = text.trim_matches('"');
    text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).map_err(serde::de::Error::custom)
}

impl Grammar {
    pub fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_str(&text).with_context(|| format!("{} is not a grammar", path.display()))
    }

    pub fn merge(&mut self, vendor: Grammar) -> Result<()> {
        self.extensions.extend(vendor.extensions);
        for added in vendor.instructions {
            match self.instructions.iter_mut().find(|known| known.opcode == added.opcode) {
                Some(known) => known.needs.capabilities.extend(added.needs.capabilities),
                None => self.instructions.push(added),
            }
        }
        for added in vendor.operand_kinds {
            let Some(kind) = self.operand_kinds.iter_mut().find(|known| known.kind == added.kind) else {
                self.operand_kinds.push(added);
                continue;
            };
            for enumerant in added.enumerants {
                let is_new = kind.enumerants.iter().all(|known| known.value != enumerant.value);
                ensure!(is_new, "Khronos now has {}: remove it from vendor.json", enumerant.enumerant);
                kind.enumerants.push(enumerant);
            }
        }
        Ok(())
    }

    /// Look-ups search by number.
    pub fn sort(&mut self) {
        self.instructions.sort_by_key(|instruction| instruction.opcode);
        for kind in &mut self.operand_kinds {
            kind.enumerants.sort_by_key(|enumerant| enumerant.value);
        }
    }

    pub fn enums(&self) -> impl Iterator<Item = &OperandKind> {
        self.operand_kinds.iter().filter(|kind| kind.category.ends_with("Enum"))
    }

    pub fn extension_names(&self) -> impl Iterator<Item = &String> {
        let enumerants = self.operand_kinds.iter().flat_map(|kind| &kind.enumerants).map(|entry| &entry.needs);
        let needs = self.instructions.iter().map(|instruction| &instruction.needs).chain(enumerants);
        needs.flat_map(|needs| &needs.extensions).chain(&self.extensions)
    }
}
