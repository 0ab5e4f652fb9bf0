//! Validates current LLVM IR.

use spvdx_model::Module;
use spvdx_model::analysis::Functions;
use spvdx_validate::Findings;

use super::Diagnostic;
use super::locate::{Locator, TextLines, describe};
use crate::Options;

/// `text` is what the module was read from, if that is text.
pub(crate) fn validate(module: &Module, text: Option<&str>, options: &Options) -> Vec<Diagnostic> {
    let findings = Findings::new(options);
    spvdx_validate::llvm::check_module(module, &Functions::new(module), &findings);
    let found = findings.take();
    let locator = (!found.is_empty()).then(|| Locator::new(module));
    // The references are DXC's names, which mean nothing here.
    let described = found.into_iter().map(|found| Diagnostic { reference: None, ..describe(found, locator.as_ref()) });
    with_lines(described.collect(), text)
}

pub(super) fn with_lines(mut diagnostics: Vec<Diagnostic>, text: Option<&str>) -> Vec<Diagnostic> {
    if let Some(lines) = text.filter(|_| !diagnostics.is_empty()).map(TextLines::new) {
        for diagnostic in &mut diagnostics {
            lines.place(&mut diagnostic.location);
            diagnostic.related.iter_mut().for_each(|other| lines.place(&mut other.location));
        }
    }
    diagnostics
}
