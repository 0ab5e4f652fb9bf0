//! The opcodes and enumerants that convert to and from the `spirv` crate's types of the same names.
//!
//! Each is a number, so it can hold a value that is newer than that crate. Converting such a value gives it back as
//! the error.

pub use crate::Op;

macro_rules! convert {
    ($name:ident, $to_word:expr, $from_word:ident) => {
        impl From<::spirv::$name> for $name {
            fn from(value: ::spirv::$name) -> Self {
                Self($to_word(value))
            }
        }

        impl TryFrom<$name> for ::spirv::$name {
            type Error = $name;

            fn try_from(value: $name) -> Result<Self, $name> {
                Self::$from_word(value.0).ok_or(value)
            }
        }
    };
}

macro_rules! conversions {
    (values: [$($value:ident),*] masks: [$($mask:ident),*]) => {
        pub use super::{$($value,)* $($mask,)*};

        $(convert!($value, |value| value as u32, from_u32);)*
        $(convert!($mask, |mask: ::spirv::$mask| mask.bits(), from_bits);)*

        #[cfg(test)]
        #[test]
        fn every_enumerant_of_the_spirv_crate_has_the_same_number_and_name_here() {
            $(for theirs in tests::numbers().filter_map(::spirv::$value::from_u32) {
                tests::assert_named($value::KIND, $value::from(theirs).0, &format!("{theirs:?}"));
                assert_eq!($value::from(theirs).try_into(), Ok(theirs));
            })*
            $(for (name, theirs) in ::spirv::$mask::all().iter_names() {
                tests::assert_named($mask::KIND, $mask::from(theirs).0, name);
                assert_eq!($mask::from(theirs).try_into(), Ok(theirs));
            })*
        }
    };
}

convert!(Op, |op| op as u32, from_u32);

conversions! {
    values: [
        SourceLanguage, ExecutionModel, AddressingModel, MemoryModel, ExecutionMode, StorageClass, Dim,
        SamplerAddressingMode, SamplerFilterMode, ImageFormat, ImageChannelOrder, ImageChannelDataType,
        FPRoundingMode, FPDenormMode, QuantizationModes, FPOperationMode, OverflowModes, LinkageType,
        AccessQualifier, HostAccessQualifier, FunctionParameterAttribute, Decoration, BuiltIn, Scope,
        GroupOperation, KernelEnqueueFlags, Capability, RayQueryIntersection, RayQueryCommittedIntersectionType,
        RayQueryCandidateIntersectionType, PackedVectorFormat, CooperativeMatrixLayout, CooperativeMatrixUse,
        TensorClampMode, InitializationModeQualifier, LoadCacheControl, StoreCacheControl,
        NamedMaximumNumberOfRegisters, FPEncoding, CooperativeVectorMatrixLayout, ComponentType
    ]
    masks: [
        ImageOperands, FPFastMathMode, SelectionControl, LoopControl, FunctionControl, MemorySemantics,
        MemoryAccess, KernelProfilingInfo, RayFlags, FragmentShadingRate, RawAccessChainOperands,
        CooperativeMatrixOperands, CooperativeMatrixReduce, TensorAddressingOperands,
        MatrixMultiplyAccumulateOperands, TensorOperands
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::{EnumKind, opcode_info};

    pub fn numbers() -> impl Iterator<Item = u32> {
        (0..=u32::from(u16::MAX)).chain([i32::MAX as u32])
    }

    /// The `spirv` crate writes bits in capitals with underscores, and puts the kind before a leading digit.
    pub fn assert_named(kind: EnumKind, value: u32, theirs: &str) {
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let row = kind.enumerant(value).unwrap_or_else(|| panic!("{kind:?} lacks {theirs}"));
        let is_same = |ours: &&str| [plain(ours), plain(&format!("{kind:?}{ours}"))].contains(&plain(theirs));
        assert!(row.aliases.iter().chain([&row.name]).any(is_same), "{kind:?} {value} is {}, not {theirs}", row.name);
    }

    #[test]
    fn every_opcode_of_the_spirv_crate_has_the_same_number_and_name_here() {
        for theirs in numbers().filter_map(::spirv::Op::from_u32) {
            let (info, name) = (opcode_info(theirs.into()).expect("a known opcode"), format!("Op{theirs:?}"));
            assert!(info.name == name || info.aliases.contains(&name.as_str()), "{} is not {name}", info.name);
            assert_eq!(info.op.try_into(), Ok(theirs));
        }
    }

    #[test]
    fn a_value_that_the_spirv_crate_lacks_comes_back_as_the_error() {
        let (capability, access) = (Capability::BFloat16ArithmeticINTEL, MemoryAccess(1 << 31));
        assert_eq!(::spirv::Capability::try_from(capability), Err(capability));
        assert_eq!(::spirv::MemoryAccess::try_from(access), Err(access));
        assert_eq!(::spirv::Op::try_from(Op(0xfffe)), Err(Op(0xfffe)));
    }
}
