//! Kinds of resources, and of the values in them.

enumerations! {
    ResourceClass { Srv = 0, Uav = 1, CBuffer = 2, Sampler = 3, Invalid = 4 }
    ResourceKind {
        Invalid = 0, Texture1D = 1, Texture2D = 2, Texture2DMS = 3, Texture3D = 4, TextureCube = 5, Texture1DArray = 6,
        Texture2DArray = 7, Texture2DMSArray = 8, TextureCubeArray = 9, TypedBuffer = 10, RawBuffer = 11,
        StructuredBuffer = 12, CBuffer = 13, Sampler = 14, TBuffer = 15, RTAccelerationStructure = 16,
        FeedbackTexture2D = 17, FeedbackTexture2DArray = 18,
    }
    SamplerKind { Default = 0, Comparison = 1, Mono = 2, Invalid = 3 }
    SamplerFeedbackType { MinMip = 0, MipRegionUsed = 1 }
    ComponentType {
        Invalid = 0, I1 = 1, I16 = 2, U16 = 3, I32 = 4, U32 = 5, I64 = 6, U64 = 7, F16 = 8, F32 = 9, F64 = 10,
        SNormF16 = 11, UNormF16 = 12, SNormF32 = 13, UNormF32 = 14, SNormF64 = 15, UNormF64 = 16, PackedS8x32 = 17,
        PackedU8x32 = 18, I8 = 19, U8 = 20, F8E4M3FN = 21, F8E5M2 = 22, BFloat16 = 23,
    }
    MatrixOrientation { Undefined = 0, RowMajor = 1, ColumnMajor = 2 }
}

impl ResourceClass {
    pub const ALL: [Self; 4] = [Self::Srv, Self::Uav, Self::CBuffer, Self::Sampler];

    /// The letter of its registers in HLSL.
    pub fn register_letter(self) -> char {
        ['t', 'u', 'b', 's'].get(self.0 as usize).copied().unwrap_or('?')
    }
}

impl ResourceKind {
    /// Feedback textures do not count.
    pub fn is_texture(self) -> bool {
        (Self::Texture1D..=Self::TextureCubeArray).contains(&self)
    }

    /// Whether its elements have a format.
    pub fn is_typed(self) -> bool {
        self.is_texture() || self == Self::TypedBuffer
    }

    pub fn is_array(self) -> bool {
        (Self::Texture1DArray..=Self::TextureCubeArray).contains(&self) || self == Self::FeedbackTexture2DArray
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::TextureCube | Self::TextureCubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMS | Self::Texture2DMSArray)
    }

    pub fn is_feedback(self) -> bool {
        matches!(self, Self::FeedbackTexture2D | Self::FeedbackTexture2DArray)
    }

    pub fn is_raw_or_structured(self) -> bool {
        matches!(self, Self::RawBuffer | Self::StructuredBuffer)
    }
}

impl ComponentType {
    /// The width of one value, or 0 for an unknown type.
    pub fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 | Self::U8 | Self::F8E4M3FN | Self::F8E5M2 => 8,
            Self::I16 | Self::U16 | Self::F16 | Self::SNormF16 | Self::UNormF16 | Self::BFloat16 => 16,
            Self::I32 | Self::U32 | Self::F32 | Self::SNormF32 | Self::UNormF32 => 32,
            Self::PackedS8x32 | Self::PackedU8x32 => 32,
            Self::I64 | Self::U64 | Self::F64 | Self::SNormF64 | Self::UNormF64 => 64,
            _ => 0,
        }
    }

    /// Half, float or double, normalised or not.
    pub fn is_float(self) -> bool {
        (Self::F16..=Self::UNormF64).contains(&self)
    }

    /// An integer of 16, 32 or 64 bits.
    pub fn is_integer(self) -> bool {
        (Self::I16..=Self::U64).contains(&self) || matches!(self, Self::PackedS8x32 | Self::PackedU8x32)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The type as HLSL spells it.
    pub fn hlsl_name(self) -> Option<&'static str> {
        const NAMES: [&str; 18] = [
            "bool",
            "int16_t",
            "uint16_t",
            "int",
            "uint",
            "int64_t",
            "uint64_t",
            "half",
            "float",
            "double",
            "snorm half",
            "unorm half",
            "snorm float",
            "unorm float",
            "snorm double",
            "unorm double",
            "int8_t4_packed",
            "uint8_t4_packed",
        ];
        NAMES.get(self.0.checked_sub(Self::I1.0)? as usize).copied()
    }
}
