//! How notes spell numbers.

/// Starts the note of an entry point, a resource or a member. An entry point's goes on with a key, a value without
/// spaces, and its name.
pub(super) const PREFIX: &str = "spvdx.dxil ";

pub(super) fn joined(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}

pub(super) fn list(text: &str) -> Option<Vec<u32>> {
    text.split_terminator(',').map(|number| number.parse().ok()).collect()
}
