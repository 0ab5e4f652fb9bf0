//! A view of a type.

use std::fmt;

use super::{Tables, Value, at, bytes_at, op, view};
use crate::printable;

view! {
    /// A type. Equal types are one instruction, so `==` compares them. What has no value has one that does not exist.
    Type
}

impl<'m> Type<'m> {
    /// True also for the missing type of an instruction without a value.
    #[inline]
    pub fn is_void(self) -> bool {
        self.op() == op::TypeVoid || !self.exists()
    }

    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        self.is_int().then(|| self.word(at::TypeInt::bits))
    }

    #[inline]
    pub fn float_bits(self) -> Option<u32> {
        match self.op() {
            op::TypeHalf | op::TypeBFloat => Some(16),
            op::TypeFloat => Some(32),
            op::TypeDouble => Some(64),
            op::TypeX86Fp80 => Some(80),
            op::TypeFp128 | op::TypePpcFp128 => Some(128),
            _ => None,
        }
    }

    /// The width of an integer or a float.
    #[inline]
    pub fn bits(self) -> Option<u32> {
        self.int_bits().or_else(|| self.float_bits())
    }

    #[inline]
    pub fn is_int(self) -> bool {
        self.op() == op::TypeInt
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.float_bits().is_some()
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.op() == op::TypePointer
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.op() == op::TypeVector
    }

    #[inline]
    pub fn is_array(self) -> bool {
        self.op() == op::TypeArray
    }

    #[inline]
    pub fn is_function(self) -> bool {
        self.op() == op::TypeFunction
    }

    /// Whether it is any struct: literal, named or opaque.
    #[inline]
    pub fn is_struct(self) -> bool {
        matches!(self.op(), op::TypeStruct | op::TypeNamedStruct | op::TypeOpaque)
    }

    pub fn is_packed(self) -> bool {
        self.is_struct() && self.word(at::TypeStruct::packed) != 0
    }

    /// The name of a struct, or nothing.
    #[inline]
    pub fn name(self) -> &'m [u8] {
        Tables::of(self.module()).name(self.result())
    }

    #[inline]
    pub fn pointee(self) -> Option<Self> {
        self.is_pointer().then(|| Self(self.arg(at::TypePointer::pointee))).filter(|pointee| pointee.exists())
    }

    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| self.word(at::TypePointer::address_space))
    }

    /// The element of an array or a vector.
    #[inline]
    pub fn element(self) -> Option<Self> {
        (self.is_array() || self.is_vector()).then(|| Self(self.arg(at::TypeArray::element)))
    }

    /// How many elements an array or a vector has, or members a struct.
    #[inline]
    pub fn length(self) -> Option<u64> {
        match self.op() {
            op::TypeArray | op::TypeVector => Some(self.wide(at::TypeArray::length)),
            _ => self.is_struct().then(|| self.members().len() as u64),
        }
    }

    /// The length of a vector.
    #[inline]
    pub fn lanes(self) -> Option<u64> {
        self.is_vector().then(|| self.wide(at::TypeVector::length))
    }

    /// The element of a vector; any other type itself.
    #[inline]
    pub fn scalar(self) -> Self {
        if self.is_vector() { Self(self.arg(at::TypeVector::element)) } else { self }
    }

    /// The members of a struct; none for any other type.
    #[inline]
    pub fn members(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<'m> {
        self.types_from(if self.is_struct() { at::TypeStruct::members } else { usize::MAX })
    }

    /// A member of a struct, or the element of an array or a vector whatever the index.
    #[inline]
    pub fn member(self, index: u64) -> Option<Self> {
        self.element().or_else(|| {
            let members = if self.is_struct() { self.operands_from(at::TypeStruct::members) } else { &[] };
            members.get(usize::try_from(index).ok()?).map(|&member| Self(self.module().def(crate::Id(member))))
        })
    }

    /// What one index of a `getelementptr`, other than its first, selects in this type.
    pub fn indexed_by(self, index: Value<'_>) -> Option<Self> {
        self.element()
            .or_else(|| self.member(index.splat_int().filter(|_| index.ty().scalar().int_bits() == Some(32))?))
    }

    /// The result of a function type.
    #[inline]
    pub fn return_type(self) -> Option<Self> {
        self.is_function().then(|| Self(self.arg(at::TypeFunction::result)))
    }

    /// The parameters of a function type; none for any other type.
    #[inline]
    pub fn parameters(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<'m> {
        self.types_from(if self.is_function() { at::TypeFunction::parameters } else { usize::MAX })
    }

    pub fn is_variadic(self) -> bool {
        self.is_function() && self.word(at::TypeFunction::variadic) != 0
    }

    /// The name of a target type, such as `spirv.Image`.
    pub fn target_name(self) -> Option<&'m [u8]> {
        (self.op() == op::TypeTarget).then(|| bytes_at(self.0, at::TypeTarget::name).0)
    }

    /// The types among the parameters of a target type; none for any other type.
    pub fn target_types(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<'m> {
        self.types_from(self.target_integer_words().map_or(usize::MAX, |words| words.end))
    }

    /// The integers among the parameters of a target type; none for any other type.
    pub fn target_integers(self) -> &'m [u32] {
        self.target_integer_words().and_then(|words| self.operands().get(words)).unwrap_or_default()
    }

    fn target_integer_words(self) -> Option<std::ops::Range<usize>> {
        self.target_name()?;
        let length = bytes_at(self.0, at::TypeTarget::name).1;
        Some(length + 1..bytes_at(self.0, length).1)
    }

    #[inline]
    fn types_from(self, index: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<'m> {
        self.0.ids_from(index).map(move |id| Self(self.module().def(id)))
    }

    /// Shows at most `budget` types, since one that nests others twice over has text of exponential length.
    fn show(self, budget: &mut u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(left) = budget.checked_sub(1) else { return f.write_str("…") };
        *budget = left;
        match self.op() {
            op::TypeInt => write!(f, "i{}", self.word(at::TypeInt::bits)),
            op::TypePointer => {
                self.pointee().map_or(Ok(()), |pointee| pointee.show(budget, f))?;
                f.write_str(if self.pointee().is_some() { "" } else { "ptr" })?;
                if let Some(space @ 1..) = self.address_space() {
                    write!(f, " addrspace({space})")?;
                }
                f.write_str(if self.pointee().is_some() { "*" } else { "" })
            }
            op::TypeArray | op::TypeVector => {
                let (open, close) = if self.is_array() { ("[", "]") } else { ("<", ">") };
                write!(f, "{open}{} x ", self.wide(at::TypeArray::length))?;
                Self(self.arg(at::TypeArray::element)).show(budget, f)?;
                f.write_str(close)
            }
            op::TypeTarget => {
                write!(f, "target(\"{}\"", self.target_name().unwrap_or_default().escape_ascii())?;
                Self::show_list(
                    if self.target_types().len() == 0 { "" } else { ", " },
                    self.target_types(),
                    "",
                    budget,
                    f,
                )?;
                self.target_integers()
                    .iter()
                    .take(*budget as usize)
                    .try_for_each(|integer| write!(f, ", {integer}"))?;
                f.write_str(")")
            }
            op::TypeStruct if self.is_packed() => Self::show_list("<{ ", self.members(), " }>", budget, f),
            op::TypeStruct => Self::show_list("{ ", self.members(), " }", budget, f),
            op::TypeNamedStruct | op::TypeOpaque if self.name().is_empty() => f.write_str("an unnamed struct"),
            op::TypeNamedStruct | op::TypeOpaque => write!(f, "%{}", printable(&String::from_utf8_lossy(self.name()))),
            op::TypeFunction => {
                Self(self.arg(at::TypeFunction::result)).show(budget, f)?;
                Self::show_list(" (", self.parameters(), if self.is_variadic() { ", ...)" } else { ")" }, budget, f)
            }
            _ if self.is_void() => f.write_str("void"),
            other => write!(f, "{other}"),
        }
    }

    fn show_list(
        open: &str,
        types: impl Iterator<Item = Self>,
        close: &str,
        budget: &mut u32,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        f.write_str(open)?;
        for (index, member) in types.take(*budget as usize + 1).enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            member.show(budget, f)?;
        }
        f.write_str(close)
    }
}

/// For messages: safe for a terminal, and cut short if it is long.
impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const TYPES_SHOWN: u32 = 40;
        self.show(&mut { TYPES_SHOWN }, f)
    }
}
