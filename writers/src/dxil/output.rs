//! Little-endian numbers, appended to bytes.

pub(super) trait Output {
    fn words(&mut self, words: impl IntoIterator<Item = u32>);
    fn halves(&mut self, halves: impl IntoIterator<Item = u16>);
    /// Appends the number of bytes, then the bytes.
    fn sized(&mut self, bytes: &[u8]);
    /// Fills in a word that was written before its value was known.
    fn set_word(&mut self, offset: usize, word: u32);
}

impl Output for Vec<u8> {
    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn halves(&mut self, halves: impl IntoIterator<Item = u16>) {
        self.extend(halves.into_iter().flat_map(u16::to_le_bytes));
    }

    fn sized(&mut self, bytes: &[u8]) {
        self.words([bytes.len() as u32]);
        self.extend(bytes);
    }

    fn set_word(&mut self, offset: usize, word: u32) {
        self[offset..][..4].copy_from_slice(&word.to_le_bytes());
    }
}
