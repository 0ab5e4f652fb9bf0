//! `RTS0`: follows the offsets from the header to each parameter, range and sampler.

use std::ops::Range;

use spvdx_model::dxil::parts::{
    Record, RootConstants, RootHeader, RootParameter, RootParameterHeader, RootPayload, RootSignature,
};
use spvdx_model::{Malformed, limits};

use super::input::{Input, Result};

pub(super) fn read(part: Input<'_>) -> Result<RootSignature> {
    let header: RootHeader = { part }.record("the header", RootHeader::BYTES)?;
    if !(RootHeader::VERSION_1_0..=RootHeader::VERSION_1_2).contains(&header.version) {
        let message = format!("its version is {}; versions 1.0, 1.1 and 1.2 are written 1, 2 and 3", header.version);
        return Err(part.error(message));
    }
    let mut reader = Reader { part, header, claimed: Vec::new(), range_count: 0 };
    reader.claimed.push(0..RootHeader::BYTES);
    let RootHeader { parameter_count, parameters_offset, sampler_count, samplers_offset, .. } = header;
    let stride = RootParameterHeader::BYTES;
    let headers = reader.records("the list of parameters", 0, parameters_offset, parameter_count, stride)?;
    let places = (parameters_offset as usize..).step_by(stride);
    let parameters = headers.into_iter().zip(places).map(|(header, at)| reader.parameter(header, at));
    let parameters = parameters.collect::<Result<_>>()?;
    let samplers = reader.records("the list of samplers", 0, samplers_offset, sampler_count, header.sampler_bytes())?;
    Ok(RootSignature { header, parameters, samplers, unclaimed: reader.unclaimed() })
}

struct Reader<'a> {
    part: Input<'a>,
    header: RootHeader,
    claimed: Vec<Range<usize>>,
    range_count: usize,
}

impl<'a> Reader<'a> {
    /// The `size` bytes at `offset`, to which the record at `from` points.
    fn claim(&mut self, what: &str, from: usize, offset: u32, size: u64) -> Result<Input<'a>> {
        let input = self.part.follow(what, offset, self.part.offset + from)?.take(what, size)?;
        self.claimed.push(offset as usize..offset as usize + input.bytes.len());
        Ok(input)
    }

    fn records<R: Record>(&mut self, what: &str, from: usize, offset: u32, count: u32, size: usize) -> Result<Vec<R>> {
        let mut input = self.claim(what, from, offset, u64::from(count) * size as u64)?;
        Ok(input.records(what, count, size as u32)?.rows)
    }

    fn parameter(&mut self, header: RootParameterHeader, at: usize) -> Result<RootParameter> {
        const WHAT: &str = "a parameter";
        let offset = header.payload_offset;
        let payload = match header.parameter_type {
            RootParameter::TABLE => self.table(at, offset)?,
            RootParameter::CONSTANTS => {
                let size = RootConstants::BYTES;
                RootPayload::Constants(self.claim(WHAT, at, offset, size as u64)?.record(WHAT, size)?)
            }
            RootParameter::CBV | RootParameter::SRV | RootParameter::UAV => {
                let size = self.header.descriptor_bytes();
                RootPayload::Descriptor(self.claim(WHAT, at, offset, size as u64)?.record(WHAT, size)?)
            }
            other => return Err(Malformed::new(self.part.offset + at, format!("{other} is no type of parameter"))),
        };
        Ok(RootParameter { header, payload })
    }

    fn table(&mut self, from: usize, offset: u32) -> Result<RootPayload> {
        const WHAT: &str = "a descriptor table";
        let mut input = self.claim(WHAT, from, offset, 8)?;
        let (count, ranges_offset) = (input.word(WHAT)?, input.word(WHAT)?);
        let mut ranges = self.records(WHAT, offset as usize, ranges_offset, count, self.header.range_bytes())?;
        self.range_count += ranges.len();
        if self.range_count > limits::DESCRIPTOR_RANGES {
            return Err(input.error("its tables have more descriptor ranges than spvdx's limit"));
        }
        ranges.iter_mut().for_each(|range| *range = self.header.stored_range(*range));
        Ok(RootPayload::Table { ranges_offset, ranges })
    }

    fn unclaimed(mut self) -> Vec<(usize, Vec<u8>)> {
        let bytes = self.part.bytes;
        self.claimed.push(bytes.len()..bytes.len());
        self.claimed.sort_by_key(|range| range.start);
        let (mut runs, mut end) = (Vec::new(), 0);
        for range in self.claimed {
            if range.start > end {
                runs.push((end, bytes[end..range.start].to_vec()));
            }
            end = end.max(range.end);
        }
        runs
    }
}
