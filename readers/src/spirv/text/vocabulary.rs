//! Finds the grammar's rows by name or alias.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spvdx_model::spirv::{ENUMS, EXT_SETS, EnumKind, EnumerantInfo, ExtInstInfo, ExtSet, OPCODES, OpcodeInfo};

fn spellings(name: &'static str, aliases: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    aliases.iter().copied().chain([name])
}

/// `name` is without its `Op`.
pub fn opcode(name: &str) -> Option<&'static OpcodeInfo> {
    static ROWS: LazyLock<FxHashMap<&str, &OpcodeInfo>> = LazyLock::new(|| {
        let entries = |row: &'static OpcodeInfo| spellings(row.name, row.aliases).map(move |name| (&name[2..], row));
        OPCODES.iter().flat_map(entries).collect()
    });
    ROWS.get(name).copied()
}

pub fn enumerant(kind: EnumKind, name: &str) -> Option<&'static EnumerantInfo> {
    static ROWS: LazyLock<Vec<FxHashMap<&str, &EnumerantInfo>>> = LazyLock::new(|| {
        let entries = |row: &'static EnumerantInfo| spellings(row.name, row.aliases).map(move |name| (name, row));
        ENUMS.iter().map(|info| info.enumerants.iter().flat_map(entries).collect()).collect()
    });
    ROWS[kind as usize].get(name).copied()
}

pub fn ext_inst(set: ExtSet, name: &str) -> Option<&'static ExtInstInfo> {
    static ROWS: LazyLock<Vec<FxHashMap<&str, &ExtInstInfo>>> = LazyLock::new(|| {
        EXT_SETS.iter().map(|info| info.instructions.iter().map(|row| (row.name, row)).collect()).collect()
    });
    ROWS[set as usize].get(name).copied()
}
