//! The root signature that clang leaves in metadata, serialised as the `RTS0` part has it.

use spvdx_model::dxil::parts::{
    DescriptorRange, Record, RootConstants, RootDescriptor, RootHeader, RootParameter, RootParameterHeader,
    StaticSampler,
};
use spvdx_model::limits;
use spvdx_model::llvm::{Metadata, op};

/// Each node is an entry point, its elements and the version.
pub const ROOT_SIGNATURES: &str = "dx.rootsignatures";

const RANGE_TYPES: [&str; 4] = ["SRV", "UAV", "CBV", "Sampler"];
const DESCRIPTORS: [(&str, u32); 3] =
    [("RootCBV", RootParameter::CBV), ("RootSRV", RootParameter::SRV), ("RootUAV", RootParameter::UAV)];
const WORD_BYTES: usize = size_of::<u32>();

/// The integers, and the bits of the floats, that follow an element's name.
fn numbers(element: Metadata<'_>) -> Vec<u32> {
    let values = element.elements().skip(1).map_while(Metadata::value);
    values.map(|it| if it.op() == op::ConstantFloat { it.word(0) } else { it.int().unwrap_or(0) as u32 }).collect()
}

/// The words of a record that a version has.
fn words(record: impl Record, bytes: usize) -> Vec<u32> {
    record.values().take(bytes / WORD_BYTES).collect()
}

fn range(header: &RootHeader, node: Metadata<'_>) -> Option<Vec<u32>> {
    let range_type = RANGE_TYPES.iter().position(|&name| node.element(0).text() == Some(name))? as u32;
    let [count, register, space, table_offset, flags] = numbers(node).try_into().ok()?;
    let range = DescriptorRange { range_type, count, register, space, flags, table_offset };
    Some(words(header.stored_range(range), header.range_bytes()))
}

/// None if the node is malformed.
pub fn serialise(node: Metadata<'_>) -> Option<Vec<u8>> {
    let version = node.element(2).int().map_or(RootHeader::VERSION_1_1, |version| version as u32);
    let (mut header, elements) = (RootHeader { version, ..RootHeader::default() }, node.element(1).elements());
    let is_parameter = |it: &Metadata| !matches!(it.element(0).text(), Some("RootFlags" | "StaticSampler"));
    header.parameter_count = elements.clone().filter(is_parameter).count() as u32;
    header.parameters_offset = RootHeader::BYTES as u32;
    let first_payload = RootHeader::BYTES + header.parameter_count as usize * RootParameterHeader::BYTES;
    let (mut parameters, mut payloads, mut samplers) = (Vec::new(), Vec::new(), Vec::new());
    for element in elements {
        let payload_offset = (first_payload + payloads.len() * WORD_BYTES) as u32;
        let (parameter_type, visibility) = match (element.element(0).text()?, &numbers(element)[..]) {
            _ if payloads.len() > limits::DESCRIPTOR_RANGES * DescriptorRange::FIELDS.len() => return None,
            ("RootFlags", &[flags]) => {
                header.flags = flags;
                continue;
            }
            ("StaticSampler", numbers) if numbers.len() >= StaticSampler::FIELDS.len() - 1 => {
                samplers.extend(words(StaticSampler::from_values(numbers.iter().copied()), header.sampler_bytes()));
                header.sampler_count += 1;
                continue;
            }
            ("RootConstants", &[visibility, register, space, count]) => {
                payloads.extend(RootConstants { register, space, count }.values());
                (RootParameter::CONSTANTS, visibility)
            }
            ("DescriptorTable", &[visibility]) => {
                let ranges = element.elements().skip(2).map(|node| range(&header, node)).collect::<Option<Vec<_>>>()?;
                payloads.extend([ranges.len() as u32, payload_offset + 2 * WORD_BYTES as u32]);
                payloads.extend(ranges.concat());
                (RootParameter::TABLE, visibility)
            }
            (name, &[visibility, register, space, flags]) => {
                payloads.extend(words(RootDescriptor { register, space, flags }, header.descriptor_bytes()));
                (DESCRIPTORS.iter().find(|row| row.0 == name)?.1, visibility)
            }
            _ => return None,
        };
        parameters.extend(RootParameterHeader { parameter_type, visibility, payload_offset }.values());
    }
    header.samplers_offset = (first_payload + payloads.len() * WORD_BYTES) as u32;
    Some(header.values().chain(parameters).chain(payloads).chain(samplers).flat_map(u32::to_le_bytes).collect())
}
