//! Two modules to their differences.
//!
//! Each module becomes a graph without id numbers. `matching` pairs the nodes of the two graphs, by heuristics.
//! `report` then compares each pair exactly, so a poor pairing can add changes but never hide one.
//!
//! This crate is internal to [`spvdx`](https://docs.rs/spvdx), and changes without notice.

mod align;
mod graph;
mod matching;
mod outcome;
mod parts;
mod report;
mod summary;

use spvdx_model::Module;

pub use outcome::{Area, Change, ChangeKind, Count, Diff, InterfaceChange, Line, Note, Options, Row, Section};
pub use parts::{compare_derived_parts, compare_parts};
pub use summary::{compare_across_formats, compare_interfaces};

/// The changes, notes, counts and listing for two modules of one dialect.
pub fn compare_modules(old: &Module, new: &Module, options: &Options) -> Diff {
    let mut diff = Diff::default();
    parts::compare_spirv_headers(old, new, options, &mut diff);
    let mut labels = graph::Interner::default();
    let graphs = [old, new].map(|module| graph::Graph::new(module, &mut labels));
    report::write(&graphs, &matching::pair(&graphs), options, &mut diff);
    diff
}
