//! Instructions that compute values, synchronise or work across invocations.

pub mod derivatives;
pub mod scopes;
pub mod semantics;

use super::Topic;

pub static TOPICS: &[&Topic] = &[&derivatives::TOPIC, &scopes::TOPIC, &semantics::TOPIC];
