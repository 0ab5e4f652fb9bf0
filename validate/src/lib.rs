//! A module to diagnostics.
