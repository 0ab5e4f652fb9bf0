//! Which parts a container must and may have, and that each is whole.

use spvdx_model::Malformed;
use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::derive::{Deriver, has_third_signature};
use spvdx_model::dxil::{Container, Part, PartName};

use super::mismatch::{REBUILD, mismatch};
use crate::{Check, Finding, Findings, error, require};

rules! {
    /// A container must have the parts that its program needs.
    ///
    /// A shader needs `SFI0`, `ISG1`, `OSG1` and `PSV0`, and `PSG1` if it has patch constants or primitive outputs. A
    /// library needs `RDAT`. Both need `DXIL`, which only a container of just a root signature goes without.
    PART_MISSING = "container-part-missing" {
        section: "DXIL, container format",
        references: ["Container.PartMissing"],
        example: "
            ; part PSV0: remove
        ",
    }

    /// A container must not have two parts of one name.
    ///
    /// Readers take the first and may pass over the second, so the validator and the driver could see different ones.
    PART_REPEATED = "container-part-repeated" {
        section: "DXIL, container format",
        references: ["Container.PartRepeated"],
        example: "
            ; part SFI0: repeat
        ",
    }

    /// A container must have only the parts that its kind of program may have.
    ///
    /// Signatures, `PSV0` and `RTS0` are for shaders, and `PSG1` only for hull, domain and mesh shaders. `RDAT` and
    /// `VERS` are for libraries. An application's own data goes in `PRIV`.
    PART_UNEXPECTED = "container-part-unexpected" {
        section: "DXIL, container format",
        references: ["Container.PartInvalid", "Container.PartMatches"],
        example: "
            ; part MINE = 1 2 3
        ",
    }

    /// A part must have the structure that its name promises.
    ///
    /// A count, size or offset in the part leads past its end, or bytes are left over. The other parts are still
    /// checked.
    PART_DAMAGED = "container-part-damaged" {
        section: "DXIL, container format",
        references: [
            "Container.PartMatches", "Container.ContentInvalid", "Container.PartInvalid",
            "Container.RootSignatureIncompatible",
        ],
        example: "
            ; part PSV0: word 0 = 4000
        ",
    }

    /// The parts that only tools read should be whole.
    ///
    /// Neither `dxv` nor the runtime looks inside `ILDN` and `STAT`, but debuggers and reflection need them.
    TOOL_PART_DAMAGED = "container-tool-part-damaged" {
        level: Strict,
        section: "DXIL, container format",
        example: "
            ; part ILDN = 0x200000 0
        ",
    }

    /// `SFI0` must list the features that the shader flags declare.
    ///
    /// The runtime refuses a shader by this part on a device that lacks one of them. It has a bit for each feature,
    /// numbered as Direct3D's `D3D_SHADER_FEATURE_*` constants are.
    FEATURES = "container-features" {
        section: "DXIL, container format",
        references: ["Container.PartMatches"],
        example: "
            ; part SFI0 = 1 0
        ",
    }
}

/// The programs that may have a part.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Any,
    Shader,
    Library,
}

/// Each part that a container may have, with the rule of DXC that its damage breaks.
const KNOWN_PARTS: [(PartName, Holder, Option<&str>); 15] = [
    (PartName::DXIL, Holder::Any, None),
    (PartName::ILDB, Holder::Any, None),
    (PartName::ILDN, Holder::Any, None),
    (PartName::STAT, Holder::Any, None),
    (PartName::PRIV, Holder::Any, None),
    (PartName::RDEF, Holder::Any, None),
    (PartName::HASH, Holder::Any, Some("Container.PartInvalid")),
    (PartName::SFI0, Holder::Any, Some("Container.PartMatches")),
    (PartName::ISG1, Holder::Shader, Some("Container.PartMatches")),
    (PartName::OSG1, Holder::Shader, Some("Container.PartMatches")),
    (PartName::PSG1, Holder::Shader, Some("Container.PartMatches")),
    (PartName::PSV0, Holder::Shader, Some("Container.ContentInvalid")),
    (PartName::RTS0, Holder::Shader, Some("Container.RootSignatureIncompatible")),
    (PartName::RDAT, Holder::Library, Some("Container.PartMatches")),
    (PartName::VERS, Holder::Library, Some("Container.PartInvalid")),
];

pub(super) fn check_required(container: &Container, program: Option<&Deriver<'_>>, findings: &Findings<'_>) {
    let derived = program.map_or(&[][..], Deriver::part_names).iter().copied();
    let is_library = program.is_some_and(|it| it.program.is_library());
    let required = derived.filter(|&name| !(is_library && name == PartName::SFI0));
    let required = required.chain((!container.is_root_signature_only()).then_some(PartName::DXIL));
    for name in required.filter(|&name| container.part(name).is_none()) {
        let message = format!("the container has no part {name} ({})", name.description().unwrap_or_default());
        let finding = error(&PART_MISSING, Place::Offset(Container::PART_COUNT_OFFSET), message);
        findings.report(if name == PartName::DXIL { finding } else { finding.help(REBUILD) });
    }
}

pub(super) fn check_presence(part: &Part, is_first: bool, program: Option<&Deriver<'_>>) -> Check {
    let (name, place) = (part.name, Place::Offset(part.header_offset()));
    require!(is_first, PART_REPEATED, place, "the container has a second part {name}");
    let unexpected = |message: String| error(&PART_UNEXPECTED, place, message).cite("Container.PartInvalid");
    let Some(&(_, holder, _)) = KNOWN_PARTS.iter().find(|known| known.0 == name) else {
        return Err(unexpected(format!("a DXIL container may not have a part named {name}")));
    };
    let Some(program) = program.map(|it| it.program) else { return Ok(()) };
    if holder == if program.is_library() { Holder::Shader } else { Holder::Library } {
        return Err(unexpected(format!("a program of profile {} may not have part {name}", program.profile())));
    }
    if name == PartName::PSG1 && !has_third_signature(program.kind) {
        let message = format!("a {} shader has no patch constants, and so no part PSG1", program.kind.describe());
        return Err(unexpected(message).cite("Container.PartMatches"));
    }
    Ok(())
}

pub(super) fn damaged(part: &Part, malformed: &Malformed) -> Finding {
    let rule = if matches!(part.name, PartName::ILDN | PartName::STAT) { &TOOL_PART_DAMAGED } else { &PART_DAMAGED };
    let finding = error(rule, Place::Offset(malformed.offset), &malformed.message);
    match KNOWN_PARTS.iter().find(|known| known.0 == part.name).and_then(|known| known.2) {
        Some(reference) => finding.cite(reference),
        None => finding,
    }
}

pub(super) fn check_features(part: &Part, found: u64, program: &Deriver<'_>) -> Check {
    let expected = program.features();
    if found == expected {
        return Ok(());
    }
    let byte = (found ^ expected).trailing_zeros() as usize / 8;
    let (found, expected) = (format_args!("{found:#x}"), format_args!("{expected:#x}"));
    Err(mismatch(&FEATURES, part, byte, "the set of features", found, expected).help(REBUILD))
}
