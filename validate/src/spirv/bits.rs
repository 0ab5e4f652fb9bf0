//! Small sets that need no allocation.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

/// A set of the numbers below `64 * WORDS`. It holds no other.
pub struct Bits<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Default for Bits<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> Bits<WORDS> {
    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.0.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    /// Says whether that changed the set.
    #[inline]
    pub fn insert(&mut self, number: u32) -> bool {
        let Some(word) = self.0.get_mut(number as usize / 64) else { return false };
        let bit = 1 << (number % 64);
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

/// False only if all the keys differ. With a few keys that mostly spares the table which would find a repeat.
#[inline]
pub fn may_repeat(keys: impl IntoIterator<Item = impl Hash>) -> bool {
    const WORDS: usize = 16;
    let mut seen = Bits::<WORDS>::default();
    keys.into_iter().any(|key| !seen.insert((FxBuildHasher.hash_one(key) % (64 * WORDS as u64)) as u32))
}
