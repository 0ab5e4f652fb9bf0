//! The rules that hold for files of any format.

pub mod link;

use crate::Group;

rules! {
    /// The file must be a whole, well-formed shader binary.
    ///
    /// The file is empty, cut short, damaged, larger than a documented limit, or of a kind that is not SPIR-V or DXIL.
    /// The message says which, and where decoding stopped. What comes after that place is not checked.
    FILE_MALFORMED = "file-malformed" {
        level: Fatal,
        section: "SPIR-V 2.3; DXIL, container and bitcode formats",
        example: "The first half of any binary.",
    }
}

pub(crate) fn group() -> Group {
    Group { name: "files", title: "Files and pipelines", rules: [RULES, link::RULES].concat(), example: |_| None }
}
