//! A root signature as a table of the registers that it binds.

use spvdx_model::dxil::ResourceClass;
use spvdx_model::dxil::parts::{RootParameter, RootPayload, RootSignature};

use super::Heading;
use super::interface::{count, register};

const VISIBILITIES: [&str; 8] = ["all", "vertex", "hull", "domain", "geometry", "pixel", "amplification", "mesh"];

fn row(slot: &str, kind: &str, register: String, count: String, visibility: u32) -> [String; 5] {
    let stages = VISIBILITIES.get(visibility as usize).map_or_else(|| visibility.to_string(), |&name| name.to_owned());
    [slot.to_owned(), kind.to_owned(), register, count, stages]
}

fn parameter_rows((slot, parameter): (usize, &RootParameter)) -> Vec<[String; 5]> {
    let row = |kind, register, count| row(&slot.to_string(), kind, register, count, parameter.header.visibility);
    match &parameter.payload {
        RootPayload::Table { ranges, .. } if ranges.is_empty() => vec![row("table", String::new(), count(0))],
        RootPayload::Table { ranges, .. } => {
            let letter = |range_type| ResourceClass(range_type).register_letter();
            let range_row = |it: &spvdx_model::dxil::parts::DescriptorRange| {
                row("table", register(letter(it.range_type), it.register, it.space), count(it.count))
            };
            ranges.iter().map(range_row).collect()
        }
        RootPayload::Constants(it) => vec![row("constants", register('b', it.register, it.space), count(it.count))],
        RootPayload::Descriptor(it) => {
            let letter = match parameter.header.parameter_type {
                RootParameter::CBV => 'b',
                RootParameter::SRV => 't',
                _ => 'u',
            };
            vec![row("descriptor", register(letter, it.register, it.space), count(1))]
        }
    }
}

impl Heading {
    pub(super) fn root_signature(&mut self, signature: &RootSignature) {
        let (minor, flags) = (signature.header.version.saturating_sub(1), signature.header.flags);
        let samplers = signature.samplers.iter();
        let samplers =
            samplers.map(|it| row("", "sampler", register('s', it.register, it.space), count(1), it.visibility));
        let rows = signature.parameters.iter().enumerate().flat_map(parameter_rows).chain(samplers);
        let title = format!("Root signature 1.{minor}, flags {flags:#x}");
        self.table(&title, ["Slot", "Kind", "Register", "Count", "Stages"], rows);
    }
}
