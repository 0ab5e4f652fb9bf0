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
        UNSAFE_ALGEBRA = 0x1 "fast", NO_NANS = 0x2 "nnan", NO_INFINITIES = 0x4 "ninf", NO_SIGNED_ZEROS = 0x8 "nsz",
        ALLOW_RECIPROCAL = 0x10 "arcp",
        NO_UNSIGNED_WRAP = 0x100 "nuw", NO_SIGNED_WRAP = 0x200 "nsw", EXACT = 0x400 "exact",
        IN_BOUNDS = 0x800 "inbounds", WEAK = 0x1000 "weak", VOLATILE = 0x2000 "volatile",
        IN_ALLOCA = 0x4000 "inalloca", TAIL = 0x8000 "tail", MUST_TAIL = 0x1_0000 "musttail",
        UNNAMED_ADDRESS = 0x2_0000 "unnamed_addr", EXTERNALLY_INITIALIZED = 0x4_0000 "externally_initialized",
        CONSTANT = 0x8_0000 "constant",
    }
    /// What `fast` sets: unsafe algebra comes with all the others.
    pub const FAST: u32 = UNSAFE_ALGEBRA | NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS | ALLOW_RECIPROCAL;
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
    // LLVM 3.7 has only those above.
    pub const SUBGROUP: u32 = 2;
    pub const WORKGROUP: u32 = 3;
    pub const DEVICE: u32 = 4;
}

enumeration! {
    /// The operation of an `atomicrmw`.
    rmw {
        EXCHANGE = 0 "xchg", ADD = 1 "add", SUB = 2 "sub", AND = 3 "and", NAND = 4 "nand", OR = 5 "or", XOR = 6 "xor",
        MAX = 7 "max", MIN = 8 "min", UMAX = 9 "umax", UMIN = 10 "umin",
    }
    // LLVM 3.7 has only those above.
    pub const FADD: u32 = 11;
    pub const FSUB: u32 = 12;
    pub const FMAX: u32 = 13;
    pub const FMIN: u32 = 14;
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
    }
    pub fn takes_value(kind: u32) -> bool {
        matches!(kind, ALIGN | ALIGN_STACK | DEREFERENCEABLE | DEREFERENCEABLE_OR_NULL)
    }
}
