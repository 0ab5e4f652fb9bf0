//! Builds diagnostics, and collects those of one run.

use std::cell::{Cell, RefCell};

use spvdx_model::diagnostic::{Diagnostic, Level, Place, Rule, Severity};

use crate::Options;

/// A broken rule, before the options have given it a severity. It is boxed so that a passing [`Check`] is cheap.
#[must_use]
#[derive(Debug)]
pub struct Finding(Box<Draft>);

#[derive(Debug)]
struct Draft {
    diagnostic: Diagnostic,
    poisons: bool,
    is_escalated: bool,
    is_tolerated: bool,
}

/// The outcome of checks that depend on each other, so that the first failure ends them.
pub type Check<T = ()> = Result<T, Finding>;

/// A finding that cites the rule's reference, if it has just one.
#[cold]
pub fn error(rule: &'static Rule, place: impl Into<Place>, message: impl Into<String>) -> Finding {
    let reference = if let [only] = rule.references()[..] { Some(only) } else { None };
    let (place, message) = (place.into(), message.into());
    let diagnostic =
        Diagnostic { rule, severity: Severity::Error, message, reference, place, related: Vec::new(), help: None };
    Finding(Box::new(Draft { diagnostic, poisons: false, is_escalated: false, is_tolerated: false }))
}

/// Keeps the code that words a finding out of its check, which then is small and saves few registers.
#[cold]
#[inline(never)]
pub fn out_of_line(word: impl FnOnce() -> Finding) -> Finding {
    word()
}

/// Returns a finding from a [`Check`] unless the condition holds. The message is formatted only then.
///
/// `require!(condition, RULE, place, "format", …)`, or with `RULE[4633]` to cite the rule's VUID of that number.
#[macro_export]
macro_rules! require {
    ($condition:expr, $rule:ident $([$vuid:expr])?, $place:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::out_of_line(move || $crate::error(&$rule, $place, format!($($message)+))$(.vuid($vuid))?));
        }
    };
}

impl Finding {
    /// Cites one of the rule's references.
    pub fn cite(mut self, reference: &'static str) -> Self {
        let rule = self.0.diagnostic.rule;
        debug_assert!(rule.references().contains(&reference), "{} does not list {reference}", rule.id);
        self.0.diagnostic.reference = Some(reference);
        self
    }

    /// Cites the one of the rule's VUIDs that ends in this number; for 0, none.
    pub fn vuid(mut self, number: u32) -> Self {
        let rule = self.0.diagnostic.rule;
        let has_number = |vuid: &&str| vuid.rsplit('-').next().and_then(|digits| digits.parse().ok()) == Some(number);
        self.0.diagnostic.reference = rule.references().into_iter().find(has_number);
        debug_assert!(number == 0 || self.0.diagnostic.reference.is_some(), "{} does not list VUID {number}", rule.id);
        self
    }

    /// Points at another party to the error.
    pub fn related(mut self, place: impl Into<Place>, message: impl Into<String>) -> Self {
        self.0.diagnostic.related.push((place.into(), message.into()));
        self
    }

    /// Says what to change.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.diagnostic.help = Some(help.into());
        self
    }

    /// Makes a warning an error, if an option asks for that.
    pub fn escalated(mut self, is_escalated: bool) -> Self {
        self.0.is_escalated = is_escalated;
        self
    }

    /// Makes an error a warning, unless validation is strict, where the reference tool carries on.
    pub fn tolerated(mut self, is_tolerated: bool) -> Self {
        self.0.is_tolerated = is_tolerated;
        self
    }

    /// Marks the instruction as too broken to reason about, so that what uses it is not checked.
    pub fn poisons(mut self) -> Self {
        self.0.poisons = true;
        self
    }

    /// What tells it apart from other findings.
    pub(crate) fn identity(&self) -> (Place, String) {
        (self.0.diagnostic.place, self.0.diagnostic.message.clone())
    }

    /// The instruction that this finding [poisons](Self::poisons).
    pub(crate) fn poisoned(&self) -> Option<spvdx_model::Inst> {
        if let (true, Place::Inst(inst)) = (self.0.poisons, self.0.diagnostic.place) { Some(inst) } else { None }
    }
}

/// The diagnostics of one file.
pub struct Findings<'o> {
    options: &'o Options,
    diagnostics: RefCell<Vec<Diagnostic>>,
    errors: Cell<usize>,
}

impl<'o> Findings<'o> {
    pub fn new(options: &'o Options) -> Self {
        Self { options, diagnostics: RefCell::default(), errors: Cell::new(0) }
    }

    pub fn options(&self) -> &'o Options {
        self.options
    }

    #[cold]
    pub fn report(&self, finding: Finding) {
        let mut diagnostic = finding.0.diagnostic;
        let rule = diagnostic.rule;
        let choices = self.options.severities.iter().rev().filter(|_| rule.level != Level::Fatal);
        let chosen = choices.filter(|(id, _)| *id == rule.id).map(|&(_, severity)| severity).next();
        diagnostic.severity = chosen.unwrap_or(match rule.level {
            Level::Error if finding.0.is_tolerated && !self.options.strict => Severity::Warning,
            Level::Fatal | Level::Error => Severity::Error,
            _ if finding.0.is_escalated => Severity::Error,
            Level::Strict if self.options.strict => Severity::Error,
            Level::Strict | Level::Warning => Severity::Warning,
        });
        // A rule of the core specification may have a VUID too, which means nothing outside Vulkan.
        if !self.options.env.is_vulkan() {
            diagnostic.reference.take_if(|reference| reference.starts_with("VUID-"));
        }
        self.errors.set(self.errors.get() + usize::from(diagnostic.severity == Severity::Error));
        self.diagnostics.borrow_mut().push(diagnostic);
    }

    /// Reports the check's finding, if any, and says whether it passed.
    #[inline]
    pub fn check(&self, check: Check) -> bool {
        check.map_err(|finding| self.report(finding)).is_ok()
    }

    /// How many errors there are so far. Warnings, and so allowed rules, do not count.
    pub fn errors(&self) -> usize {
        self.errors.get()
    }

    /// Takes the diagnostics so far, in the order in which they were found.
    pub fn take(&self) -> Vec<Diagnostic> {
        self.diagnostics.take()
    }
}
