//! The commands that fit in a file each.

pub mod explain;
pub mod help;
pub mod info;
pub mod sign;
pub mod strip;
pub mod text;
