//! Bytes in memory to a module, without any process or file in the way.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, anyhow};

use super::Bench;
use super::measure::{Comparison, call_time, compare};

pub fn spirv(bench: &Bench, _: &Path) -> Result<Comparison> {
    let mut modules: Vec<_> = bench.files("spv")?.iter().map(std::fs::read).collect::<Result<_, _>>()?;
    // rspirv refuses some valid modules, and panics on some damaged ones.
    modules.retain(|bytes| std::panic::catch_unwind(|| rspirv::dr::load_bytes(bytes).is_ok()).unwrap_or(false));
    let each = |read: fn(&[u8]) -> Result<()>| call_time(|| modules.iter().try_for_each(|bytes| read(bytes)));
    compare(
        format!("{} files", modules.len()),
        bench.rounds,
        || each(|bytes| black_box(rspirv::dr::load_bytes(bytes)).map(drop).map_err(|error| anyhow!("{error}"))),
        || each(|bytes| Ok(black_box(spvdx::Shader::from_bytes(bytes)).map(drop)?)),
    )
}
