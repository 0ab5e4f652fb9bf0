//! What a word of a shader's results should be.

const TOLERANCE: f32 = 1e-3;
const FAILURES_SHOWN: usize = 24;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Bits(u32),
    /// Any NaN matches a NaN, and either zero a zero.
    Float(f32),
    /// For what neither API computes exactly.
    Near(f32),
    /// Direct3D does not define it.
    Any,
}

impl Value {
    fn matches(self, word: u32) -> bool {
        let float = f32::from_bits(word);
        match self {
            Self::Bits(bits) => bits == word,
            Self::Float(value) => value == float || value.is_nan() && float.is_nan(),
            Self::Near(value) => (value - float).abs() <= TOLERANCE * value.abs().max(1.0),
            Self::Any => true,
        }
    }
}

impl From<u32> for Value {
    fn from(bits: u32) -> Self {
        Self::Bits(bits)
    }
}

/// What stands for the words that `put` in `run.hlsli` writes for the same type.
pub trait Words {
    fn words(self) -> Vec<Value>;
}

macro_rules! words {
    ($($kind:ty: $value:ident => $words:expr;)+) => {
        $(impl Words for $kind {
            fn words(self) -> Vec<Value> {
                let $value = self;
                $words
            }
        })+
    };
}

words! {
    Value: value => vec![value];
    f32: value => vec![Value::Float(value)];
    u32: value => vec![value.into()];
    i32: value => (value as u32).words();
    u16: value => u32::from(value).words();
    i16: value => i32::from(value).words();
    usize: value => (value as u32).words();
    bool: value => u32::from(value).words();
    u64: value => [value as u32, (value >> 32) as u32].words();
    i64: value => (value as u64).words();
    f64: value => value.to_bits().words();
}

impl<T: Words> Words for Vec<T> {
    fn words(self) -> Vec<Value> {
        self.into_iter().flat_map(T::words).collect()
    }
}

impl<T: Words, const N: usize> Words for [T; N] {
    fn words(self) -> Vec<Value> {
        Vec::from(self).words()
    }
}

/// The words of values of any types, in order.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::values::Words::words($value)),*].concat() };
}
pub(crate) use values;

/// Fails if any row, given as its name, its words and what they should be, differs.
#[track_caller]
pub fn compare<'w>(rows: impl IntoIterator<Item = (String, &'w [u32], Vec<Value>)>) {
    let (mut failures, mut compared) = (Vec::new(), 0);
    for (name, words, expected) in rows {
        assert_eq!(words.len(), expected.len(), "{name}");
        compared += words.len();
        for (index, (&word, value)) in words.iter().zip(expected).enumerate() {
            if !value.matches(word) {
                failures
                    .push(format!("{name}: word {index} is {word:#x} ({:?}), not {value:x?}", f32::from_bits(word)));
            }
        }
    }
    assert!(compared > 0);
    let shown = failures[..failures.len().min(FAILURES_SHOWN)].join("\n");
    assert!(failures.is_empty(), "{} words differ:\n{shown}", failures.len());
}

pub fn bits(floats: impl IntoIterator<Item = f32>) -> Vec<u32> {
    floats.into_iter().map(f32::to_bits).collect()
}

/// A case for each ordered pair.
pub fn pairs(words: &[u32]) -> Vec<[u32; 4]> {
    words.iter().flat_map(|&a| words.iter().map(move |&b| [a, b, 0, 0])).collect()
}

/// Cases that hold their own number.
pub fn numbered(count: usize) -> Vec<[u32; 4]> {
    (0..count as u32).map(|number| [number, 0, 0, 0]).collect()
}
