//! `dis` and `asm` for DXIL.

mod containers;
mod syntax;

use spvdx::DisassemblyOptions;

pub fn disassemble(binary: &[u8]) -> String {
    spvdx::disassemble(binary, &DisassemblyOptions::default()).unwrap()
}

/// The lines of LLVM text, without comments and empty lines.
pub fn code(text: &str) -> Vec<&str> {
    let without_comment = |line: &str| {
        let mut is_quoted = false;
        let is_comment = |c| {
            is_quoted ^= c == '"';
            c == ';' && !is_quoted
        };
        line.find(is_comment).unwrap_or(line.len())
    };
    text.lines().map(|line| line[..without_comment(line)].trim_end()).filter(|line| !line.is_empty()).collect()
}

/// The names in the table of parts that heads a listing.
pub fn parts(listing: &str) -> Vec<&str> {
    let rows = listing.lines().skip_while(|&line| line != "; Parts").skip(2);
    rows.map_while(|row| row.strip_prefix(";   ")?.get(..4)).collect()
}

/// Fails on the first line that differs.
pub fn assert_same_code(found: &str, expected: &str, name: &str) {
    let (found, expected) = (code(found), code(expected));
    found.iter().zip(&expected).for_each(|(found, expected)| assert_eq!(found, expected, "in {name}"));
    assert_eq!(found.len(), expected.len(), "in {name}");
}
