//! What a comparison takes and gives.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// The part of a shader that a change is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Area {
    /// Versions, capabilities, extensions and the target.
    Header,
    /// Entry points, signatures, resources, layouts and the root signature.
    Interface,
    /// Types, constants, other globals and metadata.
    Declaration,
    Code,
    /// Names, source text, lines and debug information.
    Debug,
}

impl Area {
    pub const ALL: &[Self] = &[Self::Header, Self::Interface, Self::Declaration, Self::Code, Self::Debug];

    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Header => "header",
            Self::Interface => "interface",
            Self::Declaration => "declaration",
            Self::Code => "code",
            Self::Debug => "debug",
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Changes in these areas are left out.
    pub ignore: Vec<Area>,
    /// How many unchanged instructions are listed on each side of a change.
    pub context: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { ignore: Vec::new(), context: 3 }
    }
}

impl Options {
    pub fn shows(&self, area: Area) -> bool {
        !self.ignore.contains(&area)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

impl ChangeKind {
    pub(crate) fn of<T>(old: &Option<T>, new: &Option<T>) -> Self {
        match (old, new) {
            (None, _) => Self::Added,
            (_, None) => Self::Removed,
            _ => Self::Changed,
        }
    }
}

/// One instruction, declaration or part that differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    pub kind: ChangeKind,
    pub area: Area,
    /// Its text in the old file, with that file's ids.
    pub old: Option<String>,
    pub new: Option<String>,
    /// Whether it is at another place among the instructions of its function.
    pub moved: bool,
    /// The function that it is in.
    pub function: Option<String>,
}

/// A difference that the application or a neighbouring stage sees.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InterfaceChange {
    pub kind: ChangeKind,
    /// Such as `resource lights, member colour, offset`.
    pub subject: String,
    pub old: Option<String>,
    pub new: Option<String>,
    /// Whether an application that was written for the old shader may fail with the new one.
    pub breaking: bool,
}

/// A difference that is no change, such as the compiler's version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    pub subject: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// How often one kind of instruction occurs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Count {
    pub name: String,
    pub old: usize,
    pub new: usize,
}

/// A line of a listing. It has no control characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    pub text: String,
    /// The bytes that differ from the line opposite, in order.
    pub marks: Vec<Range<usize>>,
}

/// A row of a listing. Old lines have the new file's numbers, and `'` after a number that only the old file has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Row {
    Same(Line),
    Removed(Line),
    Added(Line),
    Changed(Line, Line),
    /// Where a moved instruction was.
    MovedFrom(Line),
    /// Where it is now.
    MovedTo(Line),
    /// So many unchanged instructions.
    Skipped(usize),
}

/// The changes of one function, or those outside functions in one area.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    pub title: String,
    pub area: Area,
    pub rows: Vec<Row>,
}

/// How two shaders differ. It serialises to the JSON of `spvdx diff --format json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// Empty only if the two are the same program.
    pub changes: Vec<Change>,
    /// What those changes mean for the interface.
    pub interface: Vec<InterfaceChange>,
    /// The instructions in functions, in the old and the new file.
    pub instructions: [usize; 2],
    /// The kinds of instruction whose number changed, the largest difference first.
    pub counts: Vec<Count>,
    pub notes: Vec<Note>,
    /// The changes in context.
    #[serde(skip)]
    pub sections: Vec<Section>,
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// How many changes of the interface may break an application.
    pub fn breaking(&self) -> usize {
        self.interface.iter().filter(|change| change.breaking).count()
    }

    /// Adds a note if the two differ.
    #[doc(hidden)]
    pub fn note(&mut self, subject: &str, [old, new]: [Option<String>; 2]) {
        if old != new {
            self.notes.push(Note { subject: subject.to_owned(), old, new });
        }
    }
}
