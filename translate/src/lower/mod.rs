//! The hub to each format. A lowering runs the passes that its target needs.
