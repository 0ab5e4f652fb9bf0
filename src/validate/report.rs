//! What validation says about a file. These types serialise to the JSON of `spvdx validate --format json`.

use serde::Serialize;

use crate::{Format, Rule, Severity};

/// The verdict on one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// None for a file of no format that spvdx knows.
    pub format: Option<Format>,
    /// Whether no diagnostic is an error.
    pub valid: bool,
    /// In order of offset.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub(crate) fn new(format: Option<Format>, mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by_key(|diagnostic| diagnostic.location.offset);
        Self { format, valid: diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error), diagnostics }
    }
}

/// One broken rule.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The rule that is broken.
    pub rule: Rule,
    /// The rule's severity under the validator's options.
    pub severity: Severity,
    /// What is wrong. It may quote the input: see [`printable`](crate::printable).
    pub message: String,
    /// The whole VUID, or DXC's name for the rule.
    pub reference: Option<&'static str>,
    /// What to change.
    pub location: Location,
    /// The other parties, such as the first of two definitions.
    pub related: Vec<Related>,
    /// How to put it right.
    pub help: Option<String>,
}

/// Another place that has to do with a diagnostic.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Related {
    /// What it has to do with it.
    pub message: String,
    /// Where it is.
    pub location: Location,
}

/// A place in a binary, or in LLVM IR as text.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// Bytes from the start of the file.
    pub offset: usize,
    /// Where the file is text, its line, from 1. `instruction` is then that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The name of the function that holds it.
    pub function: Option<String>,
    /// Where the module has debug information.
    pub source: Option<SourceLocation>,
    /// The text of the instruction or metadata node.
    pub instruction: Option<String>,
    /// The instructions just before it.
    #[serde(skip)]
    pub before: Vec<Line>,
    /// The instructions just after it.
    #[serde(skip)]
    pub after: Vec<Line>,
}

/// A neighbouring instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// Bytes from the start of the file.
    pub offset: usize,
    /// As `dis` prints it, cut if it is long.
    pub text: String,
}

/// A place in the shader's source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The path that the compiler recorded.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1; 0 where unknown.
    pub column: u32,
    /// The line itself, where the module embeds its source.
    #[serde(skip)]
    pub text: Option<String>,
}
