//! Encodes a module of the SPIR-V dialect.

use spvdx_model::spirv::{ByteOrder, HEADER_WORDS, MAGIC};
use spvdx_model::{Malformed, Module};

/// The binary, in the byte order that the module's header gives.
pub fn to_bytes(module: &Module) -> Result<Vec<u8>, Malformed> {
    let words = to_words(module)?.into_iter();
    let words: Vec<_> = match module.spirv().map(|header| header.byte_order) {
        Some(ByteOrder::Big) => words.map(u32::to_be_bytes).collect(),
        _ => words.map(u32::to_le_bytes).collect(),
    };
    Ok(words.into_flattened())
}

pub fn to_words(module: &Module) -> Result<Vec<u32>, Malformed> {
    let header = module.spirv().ok_or_else(|| Malformed::new(0, "the module is not SPIR-V"))?;
    let mut words = Vec::with_capacity(HEADER_WORDS + module.pool().len() + 3 * module.len());
    words.extend([MAGIC, header.version.0, header.generator, module.bound(), header.schema]);
    for inst in module.insts() {
        let start = words.len();
        words.push(0);
        words.extend([inst.type_id().0, inst.result().0].into_iter().filter(|&id| id != 0));
        words.extend_from_slice(inst.operands());
        let (op, length) = (inst.op(), words.len() - start);
        if op.is_llvm() {
            return Err(Malformed::new(inst.offset(), format!("{op} is not a SPIR-V instruction")));
        }
        if length > usize::from(u16::MAX) {
            return Err(Malformed::unsupported(
                inst.offset(),
                format!("huge instructions: {op} takes {length} words, and SPIR-V allows 65535"),
            ));
        }
        words[start] = (length as u32) << 16 | op.0;
    }
    Ok(words)
}
