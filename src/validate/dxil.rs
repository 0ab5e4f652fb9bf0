//! Decodes the modules of a DXIL file, and validates them with their container.

use spvdx_model::Module;
use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::{Container, PartName};
use spvdx_readers::llvm::bitcode;
use spvdx_validate::{Findings, common::FILE_MALFORMED, error};

use super::Diagnostic;
use super::locate::{Locator, describe};
use crate::shader::module_in;
use crate::{Error, Options};

pub(super) fn validate_bitcode(bytes: &[u8], options: &Options) -> Result<Vec<Diagnostic>, Error> {
    let (module, findings) = (bitcode::read(bytes, 0)?, Findings::new(options));
    spvdx_validate::dxil::validate(Some(&module), None, &findings);
    Ok(describe_all(&findings, Some(&module), None))
}

/// The container's own rules are checked even if a module cannot be decoded.
pub(super) fn validate_container(container: &Container, options: &Options) -> Vec<Diagnostic> {
    let findings = Findings::new(options);
    let [module, debug] = [PartName::DXIL, PartName::ILDB].map(|name| {
        module_in(container, name).unwrap_or_else(|failure| {
            findings.report(error(&FILE_MALFORMED, Place::Offset(failure.offset), failure.message));
            None
        })
    });
    spvdx_validate::dxil::validate(module.as_ref(), Some(container), &findings);
    debug.iter().for_each(|debug| spvdx_validate::llvm::check_encoding(debug, &findings));
    describe_all(&findings, module.as_ref(), debug.as_ref())
}

fn describe_all(findings: &Findings<'_>, module: Option<&Module>, debug: Option<&Module>) -> Vec<Diagnostic> {
    let found = findings.take();
    let is_in_module = found.iter().any(|found| matches!(found.place, Place::Inst(_)) || !found.related.is_empty());
    let locator = module.filter(|_| is_in_module).map(|module| Locator::new(module).with_lines_from(debug));
    found.into_iter().map(|found| describe(found, locator.as_ref())).collect()
}
