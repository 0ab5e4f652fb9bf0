//! The target `amdgcn-amd-amdhsa`, whose address spaces are not the hub's.

use crate::hub::space;

pub const TRIPLE: &str = "amdgcn-amd-amdhsa";
pub const LAYOUT: &str = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-v16:16-v24:32-v32:32-\
                          v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1";
/// What follows a layout to give it for the hub's address spaces.
pub const HUB_POINTERS: &str = "-p:32:32-p1:64:64-p2:64:64-p3:32:32-p4:64:64-p5:64:64-p6:64:64-p7:64:64-p9:64:64";
pub const INTRINSICS: &[u8] = b"llvm.amdgcn.";

const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 4;

/// The hub's, then amdgcn's. The first for one of amdgcn's is the one to read.
const SPACES: [(u32, u32); 8] = [
    (space::GENERIC, 0),
    (space::GLOBAL, GLOBAL),
    (space::WORKGROUP, 3),
    (space::CONSTANT, CONSTANT),
    (space::FUNCTION, 5),
    (space::CODE, 0),
    (space::INPUT, CONSTANT),
    (space::PRIVATE, 5),
];

/// amdgcn's address space for one of the hub's.
pub fn space(hub: u32) -> u32 {
    SPACES.iter().find(|row| row.0 == hub).map_or(GLOBAL, |row| row.1)
}

/// None for one that the hub lacks, such as those of buffers.
pub fn hub_space(own: u32) -> Option<u32> {
    SPACES.iter().find(|row| row.1 == own).map(|row| row.0)
}
