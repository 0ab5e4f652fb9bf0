//! The meaning of the number in those attributes where it is no count.

/// `memory(…)`: two bits for each kind of memory, as in LLVM 22.
pub mod memory {
    pub const NONE: u64 = 0;
    pub const READ: u64 = 1;
    pub const WRITE: u64 = 2;
    pub const READ_WRITE: u64 = READ | WRITE;
    pub static ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];

    pub const ARGUMENTS: usize = 0;
    pub const INACCESSIBLE: usize = 1;
    pub const ERRNO: usize = 2;
    pub const OTHER: usize = 3;
    /// The keyword of each kind, and the first version that has it.
    pub static KINDS: [(&str, u32); 6] =
        [("argmem", 16), ("inaccessiblemem", 16), ("errnomem", 21), ("", 16), ("target_mem0", 22), ("target_mem1", 22)];

    /// That access to one kind of memory, and none to the others.
    pub const fn only(kind: usize, access: u64) -> u64 {
        access << (2 * kind)
    }

    /// That access to all memory.
    pub const fn all(access: u64) -> u64 {
        access * 0x555
    }

    pub const fn access(effects: u64, kind: usize) -> u64 {
        effects >> (2 * kind) & READ_WRITE
    }
}

/// `captures(…)`: four bits for what the result captures, and above them four for what anything else does.
pub mod captures {
    pub const NONE: u64 = 0;
    pub const BITS: u32 = 4;
    pub static PARTS: [(u64, &str); 4] =
        [(0b11, "address"), (0b1, "address_is_null"), (0b1100, "provenance"), (0b100, "read_provenance")];
}

/// The classes in `nofpclass(…)`, the widest first.
#[rustfmt::skip]
pub static FLOAT_CLASSES: [(u64, &str); 16] = [
    (0x3ff, "all"), (0x3, "nan"), (0x1, "snan"), (0x2, "qnan"), (0x204, "inf"), (0x4, "ninf"), (0x200, "pinf"),
    (0x60, "zero"), (0x20, "nzero"), (0x40, "pzero"), (0x90, "sub"), (0x10, "nsub"), (0x80, "psub"), (0x108, "norm"),
    (0x8, "nnorm"), (0x100, "pnorm"),
];

/// The words in `allockind("…")`.
pub static ALLOCATION_KINDS: [(u64, &str); 6] =
    [(1, "alloc"), (2, "realloc"), (4, "free"), (8, "uninitialized"), (16, "zeroed"), (32, "aligned")];

/// `uwtable(sync)`
pub const SYNCHRONOUS_TABLE: u64 = 1;
/// `uwtable`
pub const ASYNCHRONOUS_TABLE: u64 = 2;

/// `allocsize` and `vscale_range` have their first number in the high word. This is an absent second one of `allocsize`.
pub const NO_COUNT: u32 = u32::MAX;
