//! The validator's rules, as users look them up.

use std::fmt;

use serde::{Serialize, Serializer};
use spvdx_model::diagnostic::{self, Level};

use crate::Severity;

/// One requirement that the validator checks. It serialises as its id.
#[derive(Clone, Copy)]
pub struct Rule(pub(crate) &'static diagnostic::Rule);

/// A whole module, as text, that breaks a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Example {
    /// The flags of `spvdx validate` under which it fails.
    pub flags: Vec<String>,
    /// The module, for [`Example::to_bytes`].
    pub text: String,
}

impl Rule {
    /// Every rule, by area.
    pub fn all() -> impl Iterator<Item = Self> {
        spvdx_validate::rules().map(Self)
    }

    /// The rules with this id, VUID, VUID number or DXC rule name, in any letter case.
    pub fn find(name: &str) -> Vec<Self> {
        let number = name.parse::<u32>().ok();
        let is_named = |reference: &&str| {
            let has_number =
                number.is_some() && reference.rsplit('-').next().and_then(|end| end.parse().ok()) == number;
            has_number || reference.eq_ignore_ascii_case(name)
        };
        Self::all()
            .filter(|rule| rule.id().eq_ignore_ascii_case(name) || rule.references().iter().any(is_named))
            .collect()
    }

    /// The stable name, such as `decoration-duplicate`.
    pub fn id(self) -> &'static str {
        self.0.id
    }

    /// The severity that it has unless the options change it.
    pub fn severity(self) -> Severity {
        if matches!(self.0.level, Level::Fatal | Level::Error) { Severity::Error } else { Severity::Warning }
    }

    /// Whether it is a warning that [`Options::strict`](crate::Options::strict) makes an error.
    pub fn is_strict(self) -> bool {
        self.0.level == Level::Strict
    }

    /// Whether breaking it ends validation, so that it cannot be made a warning.
    pub fn is_fatal(self) -> bool {
        self.0.level == Level::Fatal
    }

    /// The requirement in one sentence.
    pub fn summary(self) -> String {
        self.paragraphs().swap_remove(0)
    }

    /// Why, and what usually breaks it, in Markdown.
    pub fn explanation(self) -> String {
        self.paragraphs()[1..].join("\n\n")
    }

    fn paragraphs(self) -> Vec<String> {
        let unwrapped = |paragraph: &str| paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
        self.0.documentation.split("\n\n").map(unwrapped).collect()
    }

    /// Where a specification states it.
    pub fn section(self) -> &'static str {
        self.0.section
    }

    /// The VUIDs or DXC rule names that it enforces.
    pub fn references(self) -> Vec<&'static str> {
        self.0.references()
    }

    /// The lines that matter of a module that breaks it; a description, where text cannot break it.
    pub fn short_example(self) -> String {
        let lines: Vec<_> = self.0.example.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
        let indents =
            lines.iter().filter(|line| !line.trim().is_empty()).map(|line| line.len() - line.trim_start().len());
        let indent = indents.min().unwrap_or(0);
        lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
    }

    /// The short example, completed to a module that [`Shader::from_text`](crate::Shader::from_text) assembles.
    pub fn example(self) -> Option<Example> {
        let group =
            spvdx_validate::groups().into_iter().find(|group| group.rules.iter().any(|rule| rule.id == self.id()))?;
        (group.example)(self.0).map(|example| Example { flags: example.flags, text: example.text })
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Rule {}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}
