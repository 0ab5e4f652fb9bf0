//! The report for a terminal: the summary first, then the code.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use spvdx::diff::{Diff, Line, Row};
use spvdx::printable;

use super::Report;
use super::pairs::{Compared, largest_first};
use super::wording::{changes_by_area, growth, interface_line, note_line, pieces, totals};
use crate::failure::ERROR_STYLE;

const PLAIN: Style = Style::new();
const TITLE: Style = Style::new().bold();
const HEADING: Style = AnsiColor::Cyan.on_default().bold();
const QUIET: Style = Style::new().dimmed();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();
const MOVED: Style = AnsiColor::Magenta.on_default();
/// How many kinds of instruction are listed with their counts.
const MOST_COUNTS: usize = 12;

struct Text {
    out: String,
    has_color: bool,
}

pub(super) fn report(report: &Report, has_color: bool) -> String {
    let mut text = Text { out: String::new(), has_color };
    if report.is_folder {
        text.folder(report);
    } else {
        report.files.iter().for_each(|file| text.file(file));
    }
    text.out
}

impl Text {
    fn put(&mut self, style: Style, text: &str) {
        let style = if self.has_color { style } else { PLAIN };
        let _ = write!(self.out, "{style}{}{style:#}", printable(text));
    }

    fn line(&mut self, style: Style, text: &str) {
        self.put(style, text);
        self.out.push('\n');
    }

    fn heading(&mut self, title: &str) {
        self.out.push('\n');
        self.line(HEADING, title);
    }

    fn folder(&mut self, report: &Report) {
        self.line(TITLE, &report.title);
        self.line(PLAIN, &totals(&report.files));
        let files = largest_first(&report.files);
        if !files.is_empty() {
            self.heading("   Changes  Breaking  File");
        }
        for file in &files {
            let changes =
                if file.diff().is_some() { file.changes().to_string() } else { file.status_word().to_owned() };
            let breaking = if file.breaking() > 0 { file.breaking().to_string() } else { String::new() };
            self.put(PLAIN, &format!("{changes:>10}"));
            self.put(ERROR_STYLE, &format!("{breaking:>10}"));
            self.line(PLAIN, &format!("  {}", file.path));
        }
        for file in files.into_iter().filter(|file| file.diff().is_some()) {
            self.out.push_str("\n\n");
            self.file(file);
        }
    }

    fn file(&mut self, file: &Compared) {
        self.put(TITLE, &file.path);
        let Some(diff) = file.diff() else { return self.line(PLAIN, &format!(": {}", file.status_word())) };
        self.line(PLAIN, &format!(": {}", changes_by_area(diff)));
        diff.notes.iter().for_each(|note| self.line(QUIET, &format!("note: {}", note_line(note))));
        self.interface(diff);
        self.counts(diff);
        for section in &diff.sections {
            self.heading(&format!("@@ {}", section.title));
            // A run of changed lines reads better as all the old ones, then all the new ones.
            for run in section.rows.chunk_by(|a, b| matches!((a, b), (Row::Changed(..), Row::Changed(..)))) {
                run.iter().for_each(|row| self.row(row));
                for row in run {
                    if let Row::Changed(_, new) = row {
                        self.code('+', ADDED, new);
                    }
                }
            }
        }
    }

    fn interface(&mut self, diff: &Diff) {
        if !diff.interface.is_empty() {
            self.heading("Interface");
        }
        for change in &diff.interface {
            self.put(ERROR_STYLE, if change.breaking { "  breaking  " } else { "            " });
            self.line(PLAIN, &interface_line(change));
        }
    }

    fn counts(&mut self, diff: &Diff) {
        if diff.counts.is_empty() {
            return;
        }
        self.heading(&format!("Instructions: {}", growth(diff.instructions[0], diff.instructions[1])));
        let shown = &diff.counts[..diff.counts.len().min(MOST_COUNTS)];
        let width = shown.iter().map(|count| count.name.len()).max().unwrap_or(0);
        for count in shown {
            self.line(PLAIN, &format!("  {:width$}  {}", count.name, growth(count.old, count.new)));
        }
        if shown.len() < diff.counts.len() {
            self.line(QUIET, &format!("  and {} more", diff.counts.len() - shown.len()));
        }
    }

    /// Of a changed row, only the old line.
    fn row(&mut self, row: &Row) {
        match row {
            Row::Same(line) => self.code(' ', PLAIN, line),
            Row::Removed(line) | Row::Changed(line, _) => self.code('-', REMOVED, line),
            Row::Added(line) => self.code('+', ADDED, line),
            Row::MovedFrom(line) => self.code('<', MOVED, line),
            Row::MovedTo(line) => self.code('>', MOVED, line),
            Row::Skipped(count) => self.line(QUIET, &format!("  … {count} unchanged")),
            _ => {}
        }
    }

    fn code(&mut self, sign: char, style: Style, line: &Line) {
        self.put(style, &format!("{sign} "));
        for (piece, is_marked) in pieces(line) {
            self.put(if is_marked { style.invert() } else { style }, piece);
        }
        self.out.push('\n');
    }
}
