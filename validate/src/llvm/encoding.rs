//! What DXC refuses as it loads a module, and so in the debug module too.

use spvdx_model::diagnostic::Place;
use spvdx_model::llvm::bitcode::Foreign;
use spvdx_model::llvm::{Metadata, Tables, Value, Version, named_metadata, op};
use spvdx_model::{InstRef, Module};

use super::DXC_RULE;
use crate::{Findings, error};

rules! {
    /// Bitcode must hold one module and nothing else.
    ///
    /// LLVM skips blocks that it does not know and bytes after the module. DXIL forbids both, so that a validated
    /// shader carries nothing unchecked. A bitcode size in the part's header that is too large has the same effect.
    UNUSED = "llvm-bitcode-unused" {
        section: "DXIL, bitcode format",
        references: [DXC_RULE],
        example: "Bitcode with four more bytes after its module.",
    }

    /// A module with debug information must declare its version as 3.
    ///
    /// Without the module flag `Debug Info Version`, or with another version, LLVM throws the debug information
    /// away with a warning, and DXC's validator fails on the warning.
    DEBUG_VERSION = "llvm-debug-version" {
        section: "LLVM, Source Level Debugging",
        references: [DXC_RULE],
        example: "
            !llvm.dbg.cu = !{}
        ",
    }
}

pub(super) const DEBUG_INFO_VERSION: u64 = 3;

/// The rules that hold for any module in a container, whether or not it is the one that runs.
/// Their places are offsets, which need no module to make sense.
pub fn check_encoding(module: &Module, findings: &Findings<'_>) {
    findings.check(super::data_layout::check(module));
    for &(offset, foreign) in Tables::of(module).encoding.iter().flat_map(|encoding| &encoding.foreign) {
        let message = match foreign {
            Foreign::Block(id) => format!("block {id} of the bitcode has no meaning here in LLVM 3.7"),
            Foreign::Bytes => "the bitcode has bytes that are no part of its module".to_owned(),
            Foreign::Record { .. } => continue,
        };
        findings.report(error(&UNUSED, Place::Offset(offset), message));
    }
    let version = debug_version(module);
    if version != Some(DEBUG_INFO_VERSION)
        && let Some(first) = module.insts().find(|&inst| is_debug_information(inst))
    {
        let declared = version.map_or("no version".to_owned(), |version| format!("version {version}"));
        let finding = error(
            &DEBUG_VERSION,
            Place::Offset(first.offset()),
            format!("the module has debug information and declares {declared}"),
        );
        findings.report(
            finding
                .tolerated(Version::of(module).is_current())
                .help(r#"add `!{i32 2, !"Debug Info Version", i32 3}` to `!llvm.module.flags`"#),
        );
    }
}

pub(super) fn debug_version(module: &Module) -> Option<u64> {
    let mut flags = named_metadata(module, "llvm.module.flags")?.elements();
    flags.find(|flag| flag.element(1).bytes() == Some(b"Debug Info Version"))?.element(2).int()
}

fn is_debug_information(inst: InstRef<'_>) -> bool {
    match inst.op() {
        op::NamedMetadata => Metadata(inst).name().starts_with(b"llvm.dbg."),
        op::Function => matches!(Value(inst).name(), b"llvm.dbg.declare" | b"llvm.dbg.value"),
        _ => Value(inst).location().is_some(),
    }
}
