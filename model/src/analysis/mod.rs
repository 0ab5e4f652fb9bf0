//! Analyses that are written once for both dialects. Each tolerates a broken module.

mod call_graph;
mod dominators;
mod functions;
mod graph;
mod source_map;

pub use call_graph::CallGraph;
pub use dominators::Dominators;
pub use functions::{Block, ControlFlow, Function, Functions};
pub use graph::Graph;
pub use source_map::{SourceLine, SourceMap, without_prelude};
