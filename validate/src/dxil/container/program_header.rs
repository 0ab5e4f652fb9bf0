//! The header of `DXIL` and `ILDB` against the part and the module.

use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::parts::ProgramPart;
use spvdx_model::dxil::{Part, Program, ShaderKind, Version};

use super::envelope::LAYOUT;
use crate::{Check, Findings, require};

rules! {
    /// A program's header must give the shader model that its metadata declares.
    ///
    /// The runtime reads the header to decide whether the device can run the shader, and the driver reads
    /// `!dx.shaderModel`.
    PROGRAM_VERSION = "container-program-version" {
        section: "DXIL, container format",
        references: ["Sm.ProgramVersion"],
        example: "
            ; part DXIL: word 0 = 0x50051
        ",
    }

    /// A program's header should give the stage and the DXIL version that its metadata declares.
    ///
    /// `dxv` does not compare these, but the runtime takes the shader's stage from the header.
    PROGRAM_KIND = "container-program-kind" {
        level: Strict,
        section: "DXIL, container format",
        example: "
            ; part DXIL: word 3 = 0x200
        ",
    }
}

const SIZE_OFFSET: usize = 4;
const DXIL_VERSION_OFFSET: usize = ProgramPart::MAGIC_OFFSET + 4;

pub(super) fn check(part: &Part, header: &ProgramPart, program: Option<&Program>, findings: &Findings<'_>) {
    findings.check(check_size(part, header));
    if let Some(program) = program {
        findings.check(check_shader_model(part, header, program));
        findings.check(check_kind(part, header, program));
    }
}

fn check_size(part: &Part, header: &ProgramPart) -> Check {
    let declared = 4 * u64::from(header.size_in_words);
    let size = header.bitcode_offset() + header.bitcode.len() + header.padding.len();
    let (place, name) = (Place::Offset(part.offset + SIZE_OFFSET), part.name);
    require!(declared <= size as u64, LAYOUT, place, "the header of {name} declares {declared} bytes, of only {size}");
    Ok(())
}

fn check_shader_model(part: &Part, header: &ProgramPart, program: &Program) -> Check {
    let (major, minor) = header.shader_version.model();
    let (found, wanted) = (Version::new(major, minor), program.shader_model);
    require!(
        found == wanted,
        PROGRAM_VERSION,
        Place::Offset(part.offset),
        "the header of {} gives Shader Model {found}, but the module declares {wanted}",
        part.name
    );
    Ok(())
}

fn check_kind(part: &Part, header: &ProgramPart, program: &Program) -> Check {
    let (found, wanted) = (ShaderKind(header.shader_version.kind()), program.kind);
    let (place, name) = (Place::Offset(part.offset), part.name);
    require!(
        found == wanted,
        PROGRAM_KIND,
        place,
        "the header of {name} gives the kind {found}, but the module {wanted}"
    );
    let (found, wanted) = (Version::new(header.dxil_version.0, header.dxil_version.1), program.dxil_version);
    let place = Place::Offset(part.offset + DXIL_VERSION_OFFSET);
    require!(found == wanted, PROGRAM_KIND, place, "the header of {name} gives DXIL {found}, but the module {wanted}");
    Ok(())
}
