//! Little-endian numbers, appended to bytes.

use spvdx_model::dxil::parts::{Record, Records};

pub(super) trait Output {
    fn words(&mut self, words: impl IntoIterator<Item = u32>);
    fn halves(&mut self, halves: impl IntoIterator<Item = u16>);
    /// Appends the number of bytes, then the bytes.
    fn sized(&mut self, bytes: &[u8]);
    /// Appends the fields of a record that fit `size` bytes.
    fn record<R: Record>(&mut self, record: &R, size: usize);
    /// Appends the records' size and then the records, or nothing if there are none.
    fn records<R: Record>(&mut self, records: &Records<R>);
    /// Appends zeros up to a multiple of four bytes.
    fn align(&mut self);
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

    fn record<R: Record>(&mut self, record: &R, size: usize) {
        for (field, value) in R::fields_within(size).iter().zip(record.values()) {
            self.extend(&value.to_le_bytes()[..field.bytes]);
        }
    }

    fn records<R: Record>(&mut self, records: &Records<R>) {
        if records.rows.is_empty() {
            return;
        }
        self.words([records.stride as u32]);
        let mut unknown = records.unknown.iter().copied();
        for row in &records.rows {
            let end = self.len() + records.stride;
            self.record(row, records.stride);
            self.resize_with(end, || unknown.next().unwrap_or(0));
        }
    }

    fn align(&mut self) {
        self.resize(self.len().next_multiple_of(4), 0);
    }

    fn set_word(&mut self, offset: usize, word: u32) {
        self[offset..][..4].copy_from_slice(&word.to_le_bytes());
    }
}
