//! What the validators report, and the rules that they report it under.

use serde::Serialize;

use crate::{Inst, InstRef};

/// How much a diagnostic weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The file is still valid.
    Warning,
    /// The file is invalid.
    Error,
}

/// How much a rule weighs unless the user says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// It ends validation, so it stays an error whatever the user says: the rest of the file is not checked.
    Fatal,
    Error,
    /// The specification forbids it and the reference tool lets it through: a warning, and an error when strict.
    Strict,
    Warning,
}

/// The VUIDs or DXC rule names that a rule enforces.
#[derive(Clone, Copy, Debug)]
pub enum References {
    Listed(&'static [&'static str]),
    /// For a rule whose references are a column of its table.
    FromTable(fn() -> Vec<&'static str>),
}

#[derive(Debug)]
pub struct Rule {
    /// The stable name, such as `decoration-duplicate`.
    pub id: &'static str,
    pub level: Level,
    /// A one-line summary, an empty line, and a few sentences.
    pub documentation: &'static str,
    /// Where a specification states it.
    pub section: &'static str,
    pub references: References,
    /// Text that breaks the rule, which the validator's `example` module completes.
    pub example: &'static str,
}

impl Rule {
    pub fn references(&self) -> Vec<&'static str> {
        match self.references {
            References::Listed(list) => list.to_vec(),
            References::FromTable(column) => column(),
        }
    }
}

/// Where in the input something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Inst(Inst),
    /// Bytes from the start of the file, for what is no instruction: a header, or a field of a container part.
    Offset(usize),
}

impl From<Inst> for Place {
    fn from(inst: Inst) -> Self {
        Self::Inst(inst)
    }
}

impl From<InstRef<'_>> for Place {
    fn from(inst: InstRef<'_>) -> Self {
        Self::Inst(inst.handle())
    }
}

impl From<crate::spirv::Type<'_>> for Place {
    fn from(ty: crate::spirv::Type<'_>) -> Self {
        ty.0.into()
    }
}

/// One broken rule.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub message: String,
    pub reference: Option<&'static str>,
    /// What to change.
    pub place: Place,
    /// The other parties, each with what it has to do with this.
    pub related: Vec<(Place, String)>,
    /// How to put it right.
    pub help: Option<String>,
}
