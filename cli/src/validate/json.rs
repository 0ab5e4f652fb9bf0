//! The report as JSON: one line for each file.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use spvdx::Report;

use super::Reporter;

pub struct Json;

#[derive(Serialize)]
struct Line<'a> {
    path: Cow<'a, str>,
    #[serde(flatten)]
    report: &'a Report,
}

impl Reporter for Json {
    fn file(&mut self, out: &mut Vec<u8>, path: &Path, report: &Report) -> io::Result<()> {
        serde_json::to_writer(&mut *out, &Line { path: path.to_string_lossy(), report })?;
        writeln!(out)
    }
}
