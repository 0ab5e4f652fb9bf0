//! `PSV0`, of any version: the size of each record says which fields it has.

use spvdx_model::dxil::parts::{DependencyTable, PipelineState, Record, Records};

use super::input::{Input, Result};

/// Every version of a record has at least this size.
const LEAST_RECORD_BYTES: u32 = 16;

pub(super) fn read(mut input: Input<'_>) -> Result<PipelineState> {
    let mut state = PipelineState { info: records(&mut input, "the runtime information", 1)?, ..Default::default() };
    let resource_count = input.word("the number of resources")?;
    state.resources = records(&mut input, "the list of resources", resource_count)?;
    if state.has_version(1) {
        let info = state.runtime_info();
        let strings = input.sized("the string table")?;
        if !strings.bytes.len().is_multiple_of(4) {
            return Err(strings.error(format!("the string table's size, {}, is no multiple of 4", strings.bytes.len())));
        }
        state.strings = strings.bytes.to_vec();
        let index_count = input.word("the number of semantic indices")?;
        state.semantic_indices = input.words("the table of semantic indices", index_count.into())?;
        state.elements = records(&mut input, "the list of signature elements", info.element_counts().iter().sum())?;
        let words = info.dependency_tables().last().map_or(0, DependencyTable::end);
        state.dependencies = input.words("the table of dependencies", words as u64)?;
    }
    input.finish().map(|()| state)
}

/// The size of a record, then the records; or nothing, if there are none.
fn records<R: Record>(input: &mut Input<'_>, what: &str, count: u32) -> Result<Records<R>> {
    if count == 0 {
        return Ok(Records::default());
    }
    let start = *input;
    match input.word(what)? {
        stride @ ..LEAST_RECORD_BYTES => Err(start.error(format!("{what} has records of only {stride} bytes"))),
        stride => input.records(what, count, stride),
    }
}
