//! Why a translation stops, and what it has to say when it does not.

use spvdx_model::InstRef;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Offsets are bytes from the start of the input, which instructions keep through every pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The input is valid, but the target, or spvdx, has nothing to express a feature of it.
    Unsupported { feature: String, offset: usize },
    /// The input is wrong in a way that no validator has caught, as LLVM IR can be.
    Invalid { message: String, offset: usize },
    /// The options do not fit the input, such as an entry point that it does not have.
    Usage(String),
    /// A bug of ours.
    Internal(String),
}

impl Failure {
    /// `feature` starts with a short name that is the same for every use of it, such as "sampler feedback".
    #[cold]
    pub fn unsupported(at: InstRef<'_>, feature: impl Into<String>) -> Self {
        Self::Unsupported { feature: feature.into(), offset: at.offset() }
    }

    #[cold]
    pub fn invalid(at: InstRef<'_>, message: impl Into<String>) -> Self {
        Self::Invalid { message: message.into(), offset: at.offset() }
    }
}

/// Something that the user must know to use the output: a feature that it needs, or a binding that moved.
pub type Warning = String;
