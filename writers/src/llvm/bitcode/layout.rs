//! Puts the records of an unchanged module back in the blocks, the order and the abbreviations of its file.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use spvdx_model::Malformed;
use spvdx_model::llvm::bitcode::codes::{block, metadata};
use spvdx_model::llvm::bitcode::{Encoding, Entry, Step, Stream};

/// Records whose order among themselves follows from the model: the depth and kind of their block, and their family.
type Queue = (usize, u32, u32);

/// Follows the blocks of a stream, and says for each record which queue it belongs to.
fn queue_of(open: &mut Vec<u32>, step: Step) -> Option<Queue> {
    match step {
        Step::Enter { block, .. } => open.push(block),
        Step::End => drop(open.pop()),
        Step::Define(_) => {}
        Step::Record { code, .. } => {
            let block = *open.last()?;
            let family = match (block, code) {
                (block::MODULE, _) | (block::METADATA, metadata::NAME | metadata::NAMED | metadata::KIND) => code,
                _ => 0,
            };
            return Some((open.len(), block, family));
        }
    }
    None
}

pub(super) fn arrange(records: &Stream, encoding: &Encoding) -> Result<Stream, Malformed> {
    let (mut queues, mut open) = (FxHashMap::<Queue, VecDeque<&Entry>>::default(), Vec::new());
    for entry in &records.entries {
        if let Some(queue) = queue_of(&mut open, entry.step) {
            queues.entry(queue).or_default().push_back(entry);
        }
    }
    let mut stream = Stream { pieces: encoding.pieces.clone(), ..Stream::default() };
    let mut kept = encoding.kept.iter().peekable();
    for (index, &step) in encoding.steps.iter().enumerate() {
        let Some(queue) = queue_of(&mut open, step) else {
            stream.push(step);
            continue;
        };
        let queue = queues.entry(queue).or_default();
        if let Some(kept) = kept.next_if(|kept| kept.step as usize == index) {
            queue.drain(..queue.len().min(kept.replaces.into()));
            stream.push_record(step, &encoding.kept_operands[kept.operands.range()]);
        } else {
            let record = queue.pop_front().filter(|record| code(record.step) == code(step));
            let record = record
                .ok_or_else(|| Malformed::new(0, "the module does not give the records that it was read from"))?;
            stream.push_record(step, records.operands(record));
        }
    }
    Ok(stream)
}

fn code(step: Step) -> Option<u32> {
    if let Step::Record { code, .. } = step { Some(code) } else { None }
}
