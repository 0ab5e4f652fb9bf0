//! Fixed rows of little-endian numbers. One declaration serves the reader, the writer and the validator.

/// A number in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub bytes: usize,
}

/// Each field with its offset in the record.
pub fn with_offsets(fields: &[Field]) -> impl Iterator<Item = (usize, Field)> + '_ {
    fields.iter().scan(0, |next, &field| Some((std::mem::replace(next, *next + field.bytes), field)))
}

pub trait Record: Copy + Default + PartialEq {
    const FIELDS: &'static [Field];
    /// The size of all the fields. A newer version of a record adds fields at its end.
    const BYTES: usize;

    /// Fields past the last value are 0.
    fn from_values(values: impl Iterator<Item = u32>) -> Self;

    fn values(&self) -> impl Iterator<Item = u32>;

    /// The fields that lie wholly within a record of `size` bytes.
    fn fields_within(size: usize) -> &'static [Field] {
        &Self::FIELDS[..with_offsets(Self::FIELDS).take_while(|(offset, field)| offset + field.bytes <= size).count()]
    }

    /// The same record with the fields that do not fit `size` bytes set to 0.
    fn cut_to(self, size: usize) -> Self {
        Self::from_values(self.values().take(Self::fields_within(size).len()))
    }
}

macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::dxil::parts::Record for $name {
            const FIELDS: &'static [$crate::dxil::parts::Field] =
                &[$($crate::dxil::parts::Field { name: stringify!($field), bytes: size_of::<$type>() }),*];
            const BYTES: usize = 0 $(+ size_of::<$type>())*;

            fn from_values(mut values: impl Iterator<Item = u32>) -> Self {
                Self { $($field: values.next().unwrap_or(0) as $type,)* }
            }

            fn values(&self) -> impl Iterator<Item = u32> {
                [$(u32::from(self.$field)),*].into_iter()
            }
        }
    };
}

pub(super) use record;

/// Records whose size the file states, and so their version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records<R> {
    /// The size of each; 0 if the file has no record.
    pub stride: usize,
    pub rows: Vec<R>,
    /// What follows the known fields in each row, for a version that is newer than spvdx.
    pub unknown: Vec<u8>,
}

impl<R: Record> Records<R> {
    pub fn new(stride: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let rows: Vec<_> = rows.into_iter().map(|row| row.cut_to(stride)).collect();
        Self { stride: if rows.is_empty() { 0 } else { stride }, rows, unknown: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        self.stride * self.rows.len()
    }
}

/// The zero-terminated string at `offset` of a string table.
pub fn string_at(table: &[u8], offset: usize) -> Option<&[u8]> {
    Some(std::ffi::CStr::from_bytes_until_nul(table.get(offset..)?).ok()?.to_bytes())
}
