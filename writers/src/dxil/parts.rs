//! Each part from its structure.

use spvdx_model::dxil::parts::{
    CompilerVersion, Content, PipelineState, ProgramPart, Record, RootConstants, RootHeader, RootParameterHeader,
    RootPayload, RootSignature, RuntimeData, SectionContent, SignaturePart, SignatureRow,
};

use super::output::Output;

/// A part's content, without its name and size.
pub fn part_bytes(content: &Content) -> Vec<u8> {
    let mut out = Vec::new();
    match content {
        Content::Program(program) => write_program(&mut out, program),
        Content::Features(features) => out.extend(features.to_le_bytes()),
        Content::Signature(signature) => write_signature(&mut out, signature),
        Content::PipelineState(state) => write_pipeline_state(&mut out, state),
        Content::RuntimeData(data) => write_runtime_data(&mut out, data),
        Content::RootSignature(signature) => write_root_signature(&mut out, signature),
        Content::Hash(hash) => {
            out.words([hash.flags]);
            out.extend(hash.digest.0);
        }
        Content::DebugName(debug) => {
            out.halves([debug.flags, debug.name.len() as u16]);
            out.extend(&debug.name);
            out.push(0);
            out.align();
        }
        Content::CompilerVersion(compiler) => write_compiler_version(&mut out, compiler),
        Content::Bytes(bytes) | Content::Damaged { bytes, .. } => out.extend(bytes),
    }
    out
}

fn write_program(out: &mut Vec<u8>, program: &ProgramPart) {
    let (major, minor) = program.dxil_version;
    let bitcode_offset = program.bitcode_offset() - ProgramPart::MAGIC_OFFSET;
    out.words([program.shader_version.0, program.size_in_words]);
    out.extend(ProgramPart::MAGIC);
    out.words([major << 8 | minor, bitcode_offset as u32, program.bitcode.len() as u32]);
    out.extend(&program.gap);
    out.extend(&program.bitcode);
    out.extend(&program.padding);
}

fn write_signature(out: &mut Vec<u8>, signature: &SignaturePart) {
    out.words([signature.rows.len() as u32, SignaturePart::HEADER_BYTES as u32]);
    signature.rows.iter().for_each(|row| out.record(row, SignatureRow::BYTES));
    out.extend(&signature.names);
}

fn write_compiler_version(out: &mut Vec<u8>, compiler: &CompilerVersion) {
    out.halves([compiler.version.0, compiler.version.1]);
    out.words([compiler.flags, compiler.commit_count]);
    out.sized(&compiler.strings.iter().flat_map(|string| string.iter().copied().chain([0])).collect::<Vec<_>>());
    out.align();
}

fn write_pipeline_state(out: &mut Vec<u8>, state: &PipelineState) {
    out.records(&state.info);
    out.words([state.resources.rows.len() as u32]);
    out.records(&state.resources);
    if state.has_version(1) {
        out.sized(&state.strings);
        out.words([state.semantic_indices.len() as u32]);
        out.words(state.semantic_indices.iter().copied());
        out.records(&state.elements);
        out.words(state.dependencies.iter().copied());
    }
}

fn write_runtime_data(out: &mut Vec<u8>, data: &RuntimeData) {
    out.words([data.version, data.sections.len() as u32]);
    out.words(data.section_offsets().map(|offset| offset as u32));
    for section in &data.sections {
        out.words([section.kind.0, section.bytes() as u32]);
        match &section.content {
            SectionContent::Bytes(bytes) => out.extend(bytes),
            SectionContent::Indices(words) => out.words(words.iter().copied()),
            SectionContent::Table { stride, words } => {
                out.words([(words.len() / stride) as u32, 4 * *stride as u32]);
                out.words(words.iter().copied());
            }
        }
    }
}

fn write_root_signature(out: &mut Vec<u8>, signature: &RootSignature) {
    let header = &signature.header;
    place_records(out, 0, [*header], RootHeader::BYTES);
    let parameters = signature.parameters.iter().map(|parameter| parameter.header);
    place_records(out, header.parameters_offset, parameters, RootParameterHeader::BYTES);
    for parameter in &signature.parameters {
        let offset = parameter.header.payload_offset;
        match &parameter.payload {
            RootPayload::Table { ranges_offset, ranges } => {
                place(out, offset as usize, [ranges.len() as u32, *ranges_offset].map(u32::to_le_bytes).as_flattened());
                let stored = ranges.iter().map(|&range| header.stored_range(range));
                place_records(out, *ranges_offset, stored, header.range_bytes());
            }
            RootPayload::Constants(constants) => place_records(out, offset, [*constants], RootConstants::BYTES),
            RootPayload::Descriptor(descriptor) => place_records(out, offset, [*descriptor], header.descriptor_bytes()),
        }
    }
    place_records(out, header.samplers_offset, signature.samplers.iter().copied(), header.sampler_bytes());
    signature.unclaimed.iter().for_each(|(offset, bytes)| place(out, *offset, bytes));
}

fn place_records<R: Record>(out: &mut Vec<u8>, offset: u32, records: impl IntoIterator<Item = R>, size: usize) {
    let mut bytes = Vec::new();
    records.into_iter().for_each(|record| bytes.record(&record, size));
    place(out, offset as usize, &bytes);
}

fn place(out: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    out.resize(out.len().max(offset + bytes.len()), 0);
    out[offset..][..bytes.len()].copy_from_slice(bytes);
}
