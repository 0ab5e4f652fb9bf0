//! The constants that operations take as arguments.

enumerations! {
    AtomicOp { Add = 0, And = 1, Or = 2, Xor = 3, IMin = 4, IMax = 5, UMin = 6, UMax = 7, Exchange = 8 }
    WaveOp { Sum = 0, Product = 1, Min = 2, Max = 3 }
    WaveBitOp { And = 0, Or = 1, Xor = 2 }
    WaveMultiPrefixOp { Sum = 0, And = 1, Or = 2, Xor = 3, Product = 4 }
    Signedness { Signed = 0, Unsigned = 1 }
    QuadOp { ReadAcrossX = 0, ReadAcrossY = 1, ReadAcrossDiagonal = 2 }
    QuadVoteOp { Any = 0, All = 1 }
    PackMode { Truncate = 0, UnsignedClamp = 1, SignedClamp = 2 }
    UnpackMode { Unsigned = 0, Signed = 1 }
    MatrixUse { A = 0, B = 1, Accumulator = 2 }
    MatrixScope { Thread = 0, Wave = 1, ThreadGroup = 2 }
    MatrixLayout {
        RowMajor = 0, ColumnMajor = 1, MulOptimal = 2, MulOptimalTranspose = 3, OuterProductOptimal = 4,
        OuterProductOptimalTranspose = 5,
    }
    /// In a branch's `dx.controlflow.hints` metadata.
    ControlFlowHint {
        Undefined = 0, Branch = 1, Flatten = 2, FastOpt = 3, AllowUavCondition = 4, ForceCase = 5, Call = 6,
    }
    /// The address spaces of pointers.
    AddressSpace {
        Default = 0, Device = 1, CBuffer = 2, GroupShared = 3, Generic = 4, ImmediateCBuffer = 5, NodeRecord = 6,
    }
}

bit_sets! {
    /// The argument of `Barrier`.
    BarrierMode { SyncThreadGroup = 1, UavFenceGlobal = 2, UavFenceThreadGroup = 4, GroupSharedFence = 8 }
    /// The memory that `BarrierByMemoryType` orders.
    MemoryTypes { Uav = 1, GroupShared = 2, NodeInput = 4, NodeOutput = 8, All = 15 }
    BarrierSemantics { GroupSync = 1, GroupScope = 2, DeviceScope = 4, ReorderScope = 8 }
    RayFlags {
        ForceOpaque = 1, ForceNonOpaque = 2, AcceptFirstHitAndEndSearch = 4, SkipClosestHitShader = 8,
        CullBackFacingTriangles = 0x10, CullFrontFacingTriangles = 0x20, CullOpaque = 0x40, CullNonOpaque = 0x80,
        SkipTriangles = 0x100, SkipProceduralPrimitives = 0x200, ForceOmm2State = 0x400,
    }
    RayQueryFlags { AllowOpacityMicromaps = 1 }
}
