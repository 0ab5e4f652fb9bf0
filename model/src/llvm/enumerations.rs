//! The literal operands that have keywords. Their numbers are bitcode's, but for `flag` and `scope`.

macro_rules! enumeration {
    ($(#[$documentation:meta])* $module:ident { $($constant:ident = $value:literal $name:literal),* $(,)? } $($more:item)*) => {
        $(#[$documentation])*
        pub mod $module {
            $(pub const $constant: u32 = $value;)*

            /// Each value with its keyword, which is empty for one that text leaves out.
            pub static ALL: &[(u32, &str)] = &[$(($value, $name)),*];

            pub fn name(value: u32) -> Option<&'static str> {
                match value {
                    $($value => Some($name),)*
                    _ => None,
                }
            }

            pub fn from_name(name: &str) -> Option<u32> {
                ALL.iter().find(|row| row.1 == name).map(|row| row.0)
            }

            $($more)*
        }
    };
}

enumeration! {
    /// The bits of a `flags` operand.
    flag {
        UNSAFE_ALGEBRA = 0x1 "fast", REASSOCIATE = 0x80 "reassoc", NO_NANS = 0x2 "nnan", NO_INFINITIES = 0x4 "ninf",
        NO_SIGNED_ZEROS = 0x8 "nsz", ALLOW_RECIPROCAL = 0x10 "arcp", ALLOW_CONTRACT = 0x20 "contract",
        APPROXIMATE_FUNCTIONS = 0x40 "afn", IN_BOUNDS = 0x800 "inbounds", NO_UNSIGNED_SIGNED_WRAP = 0x10_0000 "nusw",
        NO_UNSIGNED_WRAP = 0x100 "nuw", NO_SIGNED_WRAP = 0x200 "nsw", EXACT = 0x400 "exact",
        DISJOINT = 0x20_0000 "disjoint", NON_NEGATIVE = 0x40_0000 "nneg", SAME_SIGN = 0x80_0000 "samesign",
        WEAK = 0x1000 "weak", VOLATILE = 0x2000 "volatile", IN_ALLOCA = 0x4000 "inalloca",
        TAIL = 0x8000 "tail", MUST_TAIL = 0x1_0000 "musttail", NO_TAIL = 0x100_0000 "notail",
        UNNAMED_ADDRESS = 0x2_0000 "unnamed_addr", LOCAL_UNNAMED_ADDRESS = 0x200_0000 "local_unnamed_addr",
        DSO_LOCAL = 0x400_0000 "dso_local", EXTERNALLY_INITIALIZED = 0x4_0000 "externally_initialized",
        CONSTANT = 0x8_0000 "constant", SWIFT_ERROR = 0x800_0000 "swifterror",
        NO_SANITIZE_ADDRESS = 0x1000_0000 "no_sanitize_address",
        NO_SANITIZE_HARDWARE_ADDRESS = 0x2000_0000 "no_sanitize_hwaddress",
        SANITIZE_MEMORY_TAG = 0x4000_0000 "sanitize_memtag",
        SANITIZE_DYNAMIC_INITIALIZER = 0x8000_0000 "sanitize_address_dyninit",
    }
    use crate::Op;
    use crate::llvm::{Class, Version, op};

    /// What `fast` sets in LLVM 3.7: unsafe algebra comes with all the others.
    pub const FAST: u32 = UNSAFE_ALGEBRA | NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS | ALLOW_RECIPROCAL;
    /// What `fast` sets in later versions. The readers set `UNSAFE_ALGEBRA` just when all the others are set, and to
    /// the writers it implies them.
    pub const FAST_MATH: u32 = FAST | ALLOW_CONTRACT | APPROXIMATE_FUNCTIONS | REASSOCIATE;
    /// What a global may say to sanitizers.
    pub const SANITIZERS: u32 =
        NO_SANITIZE_ADDRESS | NO_SANITIZE_HARDWARE_ADDRESS | SANITIZE_MEMORY_TAG | SANITIZE_DYNAMIC_INITIALIZER;

    /// With all of `fast` where a part of `flags` means that.
    #[inline]
    pub fn completed(flags: u32, version: Version) -> u32 {
        let fast = if version.is_current() { FAST_MATH } else { FAST };
        if flags & UNSAFE_ALGEBRA != 0 || (flags | UNSAFE_ALGEBRA) & FAST_MATH == FAST_MATH { flags | fast } else { flags }
    }

    /// The flags of an operation that only permit optimisations, so that leaving one out is safe.
    #[inline]
    pub fn hints(opcode: Op, version: Version) -> u32 {
        const NO_WRAP: u32 = NO_UNSIGNED_WRAP | NO_SIGNED_WRAP;
        let fast = if version.is_current() { FAST_MATH } else { FAST };
        match (opcode, version.0) {
            (op::Add | op::Sub | op::Mul | op::Shl, _) | (op::Trunc, 19..) => NO_WRAP,
            (op::UDiv | op::SDiv | op::LShr | op::AShr, _) => EXACT,
            (op::GetElementPtr, 19..) => IN_BOUNDS | NO_UNSIGNED_SIGNED_WRAP | NO_UNSIGNED_WRAP,
            (op::GetElementPtr, _) => IN_BOUNDS,
            (op::Or, 18..) => DISJOINT,
            (op::ZExt, 18..) | (op::UIToFP, 19..) => NON_NEGATIVE,
            (op::ICmp, 20..) => SAME_SIGN,
            (op::FCmp, _) | (op::FNeg | op::Select | op::Phi | op::Call, 15..) | (op::FPTrunc | op::FPExt, 20..) => fast,
            _ if Class::of(opcode) == Class::FloatBinary => fast,
            _ => 0,
        }
    }
}

enumeration! {
    linkage {
        EXTERNAL = 0 "external", APPENDING = 2 "appending", INTERNAL = 3 "internal", EXTERN_WEAK = 7 "extern_weak",
        COMMON = 8 "common", PRIVATE = 9 "private", AVAILABLE_EXTERNALLY = 12 "available_externally", WEAK = 16 "weak",
        WEAK_ODR = 17 "weak_odr", LINK_ONCE = 18 "linkonce", LINK_ONCE_ODR = 19 "linkonce_odr",
    }
    /// Whether other modules cannot see the symbol.
    pub fn is_local(linkage: u32) -> bool {
        matches!(linkage, INTERNAL | PRIVATE)
    }
}

enumeration! { visibility { DEFAULT = 0 "", HIDDEN = 1 "hidden", PROTECTED = 2 "protected" } }

enumeration! { dll_storage { DEFAULT = 0 "", IMPORT = 1 "dllimport", EXPORT = 2 "dllexport" } }

enumeration! {
    thread_local {
        NONE = 0 "", GENERAL_DYNAMIC = 1 "thread_local", LOCAL_DYNAMIC = 2 "thread_local(localdynamic)",
        INITIAL_EXEC = 3 "thread_local(initialexec)", LOCAL_EXEC = 4 "thread_local(localexec)",
    }
}

enumeration! {
    comdat_selection {
        ANY = 1 "any", EXACT_MATCH = 2 "exactmatch", LARGEST = 3 "largest", NO_DUPLICATES = 4 "noduplicates",
        SAME_SIZE = 5 "samesize",
    }
    /// What versions after LLVM 3.7 call `noduplicates`.
    pub const NO_DUPLICATES_NAME: &str = "nodeduplicate";
}

enumeration! {
    /// Calling conventions. Text writes any other as `cc` and its number.
    convention {
        C = 0 "ccc", FAST = 8 "fastcc", COLD = 9 "coldcc", GHC = 10 "ghccc", WEBKIT_JS = 12 "webkit_jscc",
        ANY_REGISTER = 13 "anyregcc", PRESERVE_MOST = 14 "preserve_mostcc", PRESERVE_ALL = 15 "preserve_allcc",
        X86_STDCALL = 64 "x86_stdcallcc", X86_FASTCALL = 65 "x86_fastcallcc", ARM_APCS = 66 "arm_apcscc",
        ARM_AAPCS = 67 "arm_aapcscc", ARM_AAPCS_VFP = 68 "arm_aapcs_vfpcc", MSP430_INTERRUPT = 69 "msp430_intrcc",
        X86_THISCALL = 70 "x86_thiscallcc", PTX_KERNEL = 71 "ptx_kernel", PTX_DEVICE = 72 "ptx_device",
        SPIR_FUNCTION = 75 "spir_func", SPIR_KERNEL = 76 "spir_kernel", INTEL_OPENCL = 77 "intel_ocl_bicc",
        X86_64_SYSV = 78 "x86_64_sysvcc", X86_64_WIN64 = 79 "x86_64_win64cc", X86_VECTORCALL = 80 "x86_vectorcallcc",
        SWIFT = 16 "swiftcc", CXX_FAST_TLS = 17 "cxx_fast_tlscc", TAIL = 18 "tailcc", GUARD_CHECK = 19 "cfguard_checkcc",
        SWIFT_TAIL = 20 "swifttailcc", PRESERVE_NONE = 21 "preserve_nonecc", X86_INTERRUPT = 83 "x86_intrcc",
        AVR_INTERRUPT = 84 "avr_intrcc", AVR_SIGNAL = 85 "avr_signalcc", AMDGPU_VS = 87 "amdgpu_vs",
        AMDGPU_GS = 88 "amdgpu_gs", AMDGPU_PS = 89 "amdgpu_ps", AMDGPU_CS = 90 "amdgpu_cs",
        AMDGPU_KERNEL = 91 "amdgpu_kernel", X86_REGCALL = 92 "x86_regcallcc", AMDGPU_HS = 93 "amdgpu_hs",
        AMDGPU_LS = 95 "amdgpu_ls", AMDGPU_ES = 96 "amdgpu_es", AARCH64_VECTOR = 97 "aarch64_vector_pcs",
        AARCH64_SVE_VECTOR = 98 "aarch64_sve_vector_pcs", AMDGPU_GFX = 100 "amdgpu_gfx",
        AMDGPU_CS_CHAIN = 104 "amdgpu_cs_chain", AMDGPU_CS_CHAIN_PRESERVE = 105 "amdgpu_cs_chain_preserve",
        M68K_RTD = 106 "m68k_rtdcc", GRAAL = 107 "graalcc", RISCV_VECTOR = 110 "riscv_vector_cc",
        AMDGPU_GFX_WHOLE_WAVE = 124 "amdgpu_gfx_whole_wave",
    }
    use crate::llvm::Version;

    /// The keyword that a version has for it.
    pub fn name_in(number: u32, version: Version) -> Option<&'static str> {
        let rows = [(3, 15), (15, 20), (19, 21), (3, 80), (15, 100), (17, 105), (18, 107), (19, 110), (22, 124)];
        match number {
            WEBKIT_JS if version.is_current() => None,
            X86_64_WIN64 if version.is_current() => Some("win64cc"),
            _ => name(number).filter(|_| Version::first_with(number, &rows) <= version),
        }
    }
}

enumeration! {
    float_predicate {
        FALSE = 0 "false", OEQ = 1 "oeq", OGT = 2 "ogt", OGE = 3 "oge", OLT = 4 "olt", OLE = 5 "ole", ONE = 6 "one",
        ORD = 7 "ord", UNO = 8 "uno", UEQ = 9 "ueq", UGT = 10 "ugt", UGE = 11 "uge", ULT = 12 "ult", ULE = 13 "ule",
        UNE = 14 "une", TRUE = 15 "true",
    }
}

enumeration! {
    int_predicate {
        EQ = 32 "eq", NE = 33 "ne", UGT = 34 "ugt", UGE = 35 "uge", ULT = 36 "ult", ULE = 37 "ule", SGT = 38 "sgt",
        SGE = 39 "sge", SLT = 40 "slt", SLE = 41 "sle",
    }
}

enumeration! {
    ordering {
        NOT_ATOMIC = 0 "", UNORDERED = 1 "unordered", MONOTONIC = 2 "monotonic", ACQUIRE = 3 "acquire",
        RELEASE = 4 "release", ACQUIRE_RELEASE = 5 "acq_rel", SEQUENTIAL = 6 "seq_cst",
    }
}

enumeration! {
    /// With whom an atomic operation synchronises.
    scope { SYSTEM = 0 "", SINGLE_THREAD = 1 "singlethread" }
    // LLVM 3.7 has only those above. `Tables::scope_name` gives the names in `syncscope("…")`.
    pub const SUBGROUP: u32 = 2;
    pub const WORKGROUP: u32 = 3;
    pub const DEVICE: u32 = 4;
    /// The scopes that a module names otherwise are numbered from this one.
    pub const FIRST_OTHER: u32 = 16;
    pub static NAMED: [(u32, &str); 5] = [
        (SYSTEM, ""), (SINGLE_THREAD, "singlethread"), (SUBGROUP, "subgroup"), (WORKGROUP, "workgroup"), (DEVICE, "device"),
    ];
}

enumeration! {
    /// The operation of an `atomicrmw`.
    rmw {
        EXCHANGE = 0 "xchg", ADD = 1 "add", SUB = 2 "sub", AND = 3 "and", NAND = 4 "nand", OR = 5 "or", XOR = 6 "xor",
        MAX = 7 "max", MIN = 8 "min", UMAX = 9 "umax", UMIN = 10 "umin", FADD = 11 "fadd", FSUB = 12 "fsub",
        FMAX = 13 "fmax", FMIN = 14 "fmin", INCREMENT_WRAP = 15 "uinc_wrap", DECREMENT_WRAP = 16 "udec_wrap",
        SUB_CONDITIONAL = 17 "usub_cond", SUB_SATURATING = 18 "usub_sat", FMAXIMUM = 19 "fmaximum",
        FMINIMUM = 20 "fminimum",
    }
    use crate::llvm::Version;

    pub fn since(operation: u32) -> Version {
        Version::first_with(operation, &[(3, UMIN), (15, FMIN), (16, DECREMENT_WRAP), (20, SUB_SATURATING), (21, FMINIMUM)])
    }

    pub fn is_on_floats(operation: u32) -> bool {
        matches!(operation, FADD..=FMIN | FMAXIMUM | FMINIMUM)
    }
}

enumeration! {
    /// The kinds of attribute, in the order in which LLVM 3.7 prints those that take no value.
    attribute {
        ALIGN = 1 "align", ALWAYS_INLINE = 2 "alwaysinline", BUILTIN = 35 "builtin", BY_VALUE = 3 "byval",
        IN_ALLOCA = 38 "inalloca", COLD = 36 "cold", CONVERGENT = 43 "convergent", INLINE_HINT = 4 "inlinehint",
        IN_REGISTER = 5 "inreg", JUMP_TABLE = 40 "jumptable", MIN_SIZE = 6 "minsize", NAKED = 7 "naked",
        NEST = 8 "nest", NO_ALIAS = 9 "noalias", NO_BUILTIN = 10 "nobuiltin", NO_CAPTURE = 11 "nocapture",
        NO_DUPLICATE = 12 "noduplicate", NO_IMPLICIT_FLOAT = 13 "noimplicitfloat", NO_INLINE = 14 "noinline",
        NON_LAZY_BIND = 15 "nonlazybind", NON_NULL = 39 "nonnull", DEREFERENCEABLE = 41 "dereferenceable",
        DEREFERENCEABLE_OR_NULL = 42 "dereferenceable_or_null", NO_RED_ZONE = 16 "noredzone",
        NO_RETURN = 17 "noreturn", NO_UNWIND = 18 "nounwind", OPTIMIZE_SIZE = 19 "optsize",
        OPTIMIZE_NONE = 37 "optnone", READ_NONE = 20 "readnone", READ_ONLY = 21 "readonly",
        ARGUMENT_MEMORY_ONLY = 45 "argmemonly", RETURNED = 22 "returned", RETURNS_TWICE = 23 "returns_twice",
        SIGN_EXTEND = 24 "signext", ALIGN_STACK = 25 "alignstack", STACK_PROTECT = 26 "ssp",
        STACK_PROTECT_REQUIRED = 27 "sspreq", STACK_PROTECT_STRONG = 28 "sspstrong", SAFE_STACK = 44 "safestack",
        STRUCT_RETURN = 29 "sret", SANITIZE_ADDRESS = 30 "sanitize_address", SANITIZE_THREAD = 31 "sanitize_thread",
        SANITIZE_MEMORY = 32 "sanitize_memory", UNWIND_TABLE = 33 "uwtable", ZERO_EXTEND = 34 "zeroext",
        SWIFT_SELF = 46 "swiftself", SWIFT_ERROR = 47 "swifterror", NO_RECURSE = 48 "norecurse",
        INACCESSIBLE_MEMORY_ONLY = 49 "inaccessiblememonly",
        INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY = 50 "inaccessiblemem_or_argmemonly", ALLOCATION_SIZE = 51 "allocsize",
        WRITE_ONLY = 52 "writeonly", SPECULATABLE = 53 "speculatable", STRICT_FP = 54 "strictfp",
        SANITIZE_HARDWARE_ADDRESS = 55 "sanitize_hwaddress", NO_CONTROL_FLOW_CHECK = 56 "nocf_check",
        OPTIMIZE_FUZZING = 57 "optforfuzzing", SHADOW_CALL_STACK = 58 "shadowcallstack",
        SPECULATIVE_LOAD_HARDENING = 59 "speculative_load_hardening", IMMEDIATE = 60 "immarg",
        WILL_RETURN = 61 "willreturn", NO_FREE = 62 "nofree", NO_SYNC = 63 "nosync",
        SANITIZE_MEMORY_TAG = 64 "sanitize_memtag", PREALLOCATED = 65 "preallocated", NO_MERGE = 66 "nomerge",
        NULL_IS_VALID = 67 "null_pointer_is_valid", NO_UNDEF = 68 "noundef", BY_REFERENCE = 69 "byref",
        MUST_PROGRESS = 70 "mustprogress", NO_CALLBACK = 71 "nocallback", HOT = 72 "hot", NO_PROFILE = 73 "noprofile",
        VSCALE_RANGE = 74 "vscale_range", SWIFT_ASYNC = 75 "swiftasync",
        NO_SANITIZE_COVERAGE = 76 "nosanitize_coverage", ELEMENT_TYPE = 77 "elementtype",
        NO_SANITIZERS = 78 "disable_sanitizer_instrumentation", NO_SANITIZE_BOUNDS = 79 "nosanitize_bounds",
        ALLOCATION_ALIGN = 80 "allocalign", ALLOCATED_POINTER = 81 "allocptr", ALLOCATION_KIND = 82 "allockind",
        PRESPLIT_COROUTINE = 83 "presplitcoroutine", RETURN_THUNK = 84 "fn_ret_thunk_extern",
        SKIP_PROFILE = 85 "skipprofile", MEMORY = 86 "memory", NO_FP_CLASS = 87 "nofpclass",
        OPTIMIZE_DEBUGGING = 88 "optdebug", WRITABLE = 89 "writable",
        DESTROY_WHEN_COMPLETE = 90 "coro_only_destroy_when_complete", DEAD_ON_UNWIND = 91 "dead_on_unwind",
        RANGE = 92 "range", SANITIZE_NUMERICAL_STABILITY = 93 "sanitize_numerical_stability",
        INITIALIZES = 94 "initializes", HYBRID_PATCHABLE = 95 "hybrid_patchable",
        SANITIZE_REALTIME = 96 "sanitize_realtime", SANITIZE_REALTIME_BLOCKING = 97 "sanitize_realtime_blocking",
        ELIDE_SAFE = 98 "coro_elide_safe", NO_EXTEND = 99 "noext", NO_DIVERGENCE_SOURCE = 100 "nodivergencesource",
        SANITIZE_TYPE = 101 "sanitize_type", CAPTURES = 102 "captures", DEAD_ON_RETURN = 103 "dead_on_return",
        SANITIZE_ALLOCATION_TOKEN = 104 "sanitize_alloc_token", NO_CREATE_UNDEF_OR_POISON = 105 "nocreateundeforpoison",
    }
    use crate::llvm::Version;

    /// What follows an attribute's keyword.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Form {
        Plain,
        /// [`attribute_values`](crate::llvm::attribute_values) has the meaning of those that are no count.
        Number,
        Type,
        Ranges,
    }

    pub fn form(kind: u32, version: Version) -> Form {
        match kind {
            ALIGN | ALIGN_STACK | DEREFERENCEABLE | DEREFERENCEABLE_OR_NULL => Form::Number,
            _ if !version.is_current() => Form::Plain,
            ALLOCATION_SIZE | ALLOCATION_KIND | VSCALE_RANGE | UNWIND_TABLE | MEMORY | NO_FP_CLASS | CAPTURES => Form::Number,
            BY_VALUE | BY_REFERENCE | STRUCT_RETURN | IN_ALLOCA | PREALLOCATED | ELEMENT_TYPE => Form::Type,
            RANGE | INITIALIZES => Form::Ranges,
            _ => Form::Plain,
        }
    }

    pub fn since(kind: u32) -> Version {
        let rows = [(u32::MAX, 0), (3, 45), (15, 84), (16, 86), (17, 87), (18, 91), (19, 95), (20, 101), (21, 103), (22, 105)];
        Version::first_with(kind, &rows)
    }
}
