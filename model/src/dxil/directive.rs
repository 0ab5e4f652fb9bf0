//! The comments of a listing that `asm` reads. Each follows `; ` at the start of a line.

/// The text is of bitcode that is in no container.
pub const BITCODE: &str = ".bitcode";
/// The module declares no validator version, and is not to be given one.
pub const NO_VALIDATOR_VERSION: &str = ".no-valver";
/// Starts a part. Its name follows, as four characters or eight hexadecimal digits.
pub const PART: &str = ".part";
/// More bytes of the latest part, in hexadecimal.
pub const DATA: &str = ".data";
/// How `dxc -dumpbin` gives the `ILDN` part.
pub const DEBUG_NAME: &str = "shader debug name:";
