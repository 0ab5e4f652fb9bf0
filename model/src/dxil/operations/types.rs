//! The types in operations' signatures.

use std::fmt;

/// The type of an operation's parameter or result. `T0` to `T3` are its overload types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// `float*`
    F32Pointer,
    /// `<2 x i32>`
    I32x2,
    T0,
    T1,
    T2,
    T3,
    /// The element of the vector `T0`.
    Element,
    /// `i1`, or a vector of as many as `T0` has components.
    BoolShaped,
    /// `i32`, or a vector of as many as `T0` has components.
    I32Shaped,
    /// `<9 x T0>`
    Vector9,
    /// `T1 addrspace(3)*`
    GroupSharedT1,
    /// `%dx.types.ResRet.f32` and so on: four `T0`, or one if that is a vector, then an `i32` status.
    ResRet,
    /// `%dx.types.CBufRet.f32` and so on: a 16-byte row of `T0`. Eight native 16-bit values add `.8` to the name.
    CBufRet,
    /// `%dx.types.fouri32` or `%dx.types.fouri16`: four `T0`.
    Four,
    Handle,
    NodeHandle,
    NodeRecordHandle,
    HitObject,
    ResourceProperties,
    ResBind,
    NodeInfo,
    NodeRecordInfo,
    Dimensions,
    SamplePos,
    I32Carry,
    TwoI32,
    FourI32,
    SplitDouble,
    /// `i8*`, the one member of a handle.
    BytePointer,
}

impl Type {
    /// The name and members of a struct type that is the same for every overload.
    pub fn fixed_struct(self) -> Option<(&'static str, &'static [Type])> {
        use Type::*;
        Some(match self {
            Handle => ("dx.types.Handle", &[BytePointer]),
            NodeHandle => ("dx.types.NodeHandle", &[BytePointer]),
            NodeRecordHandle => ("dx.types.NodeRecordHandle", &[BytePointer]),
            HitObject => ("dx.types.HitObject", &[BytePointer]),
            ResourceProperties => ("dx.types.ResourceProperties", &[I32, I32]),
            ResBind => ("dx.types.ResBind", &[I32, I32, I32, I8]),
            NodeInfo => ("dx.types.NodeInfo", &[I32, I32]),
            NodeRecordInfo => ("dx.types.NodeRecordInfo", &[I32, I32]),
            Dimensions => ("dx.types.Dimensions", &[I32, I32, I32, I32]),
            SamplePos => ("dx.types.SamplePos", &[F32, F32]),
            I32Carry => ("dx.types.i32c", &[I32, I1]),
            TwoI32 => ("dx.types.twoi32", &[I32, I32]),
            FourI32 => ("dx.types.fouri32", &[I32, I32, I32, I32]),
            SplitDouble => ("dx.types.splitdouble", &[I32, I32]),
            _ => return None,
        })
    }
}

/// The set of types that one overload type may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overloads(pub u16);

impl Overloads {
    pub const F16: Self = Self(1);
    pub const F32: Self = Self(1 << 1);
    pub const F64: Self = Self(1 << 2);
    pub const I1: Self = Self(1 << 3);
    pub const I8: Self = Self(1 << 4);
    pub const I16: Self = Self(1 << 5);
    pub const I32: Self = Self(1 << 6);
    pub const I64: Self = Self(1 << 7);
    /// A pointer to a struct of the user's, such as a payload.
    pub const STRUCT: Self = Self(1 << 8);
    /// A named struct by value: a resource or a matrix.
    pub const OBJECT: Self = Self(1 << 9);
    /// Vectors of the set's scalars as well, from Shader Model 6.9.
    pub const VECTORS: Self = Self(1 << 10);
    /// Vectors of the set's scalars instead of them.
    pub const ONLY_VECTORS: Self = Self(1 << 11);

    pub const FLOATS: Self = Self(Self::F16.0 | Self::F32.0 | Self::F64.0);
    pub const INTS: Self = Self(Self::I16.0 | Self::I32.0 | Self::I64.0);
    pub const NUMBERS: Self = Self(Self::FLOATS.0 | Self::INTS.0);

    /// Each scalar, with the suffix that it gives a function's name.
    pub const SCALARS: [(Self, &'static str); 8] = [
        (Self::F16, "f16"),
        (Self::F32, "f32"),
        (Self::F64, "f64"),
        (Self::I1, "i1"),
        (Self::I8, "i8"),
        (Self::I16, "i16"),
        (Self::I32, "i32"),
        (Self::I64, "i64"),
    ];

    fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    /// Whether the type may be `member`: one scalar, [`Self::STRUCT`] or [`Self::OBJECT`].
    pub fn allows(self, member: Self) -> bool {
        self.has(member) && !self.has(Self::ONLY_VECTORS)
    }

    pub fn allows_vector_of(self, scalar: Self) -> bool {
        self.has(scalar) && (self.has(Self::VECTORS) || self.has(Self::ONLY_VECTORS))
    }
}

impl fmt::Display for Overloads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let others = [(Self::STRUCT, "a pointer to a struct"), (Self::OBJECT, "an object")];
        let members = Self::SCALARS.iter().chain(&others).filter(|(member, _)| self.has(*member));
        let names = members.map(|(_, name)| *name).collect::<Vec<_>>().join(", ");
        match (self.has(Self::ONLY_VECTORS), self.has(Self::VECTORS)) {
            (true, _) => write!(f, "vectors of {names}"),
            (_, true) => write!(f, "{names}, or vectors of those"),
            _ => f.write_str(&names),
        }
    }
}
