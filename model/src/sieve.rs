//! A set in one word, for skipping a search that cannot find anything.

/// Numbers that are 64 apart share a bit, so only the answer "no" is certain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sieve(u64);

impl Sieve {
    pub const FULL: Self = Self(u64::MAX);

    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.0 |= 1 << (number % 64);
    }

    #[inline]
    pub fn may_hold(self, number: u32) -> bool {
        self.0 >> (number % 64) & 1 != 0
    }
}

impl FromIterator<u32> for Sieve {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> Self {
        let mut sieve = Self::default();
        numbers.into_iter().for_each(|number| sieve.insert(number));
        sieve
    }
}
