//! The report as one page. It has no script: radio buttons and CSS's `order` sort the files.

use std::cmp::Reverse;
use std::fmt::Write;

use spvdx::diff::{Diff, Line, Row, Section};
use spvdx::printable;

use super::Report;
use super::pairs::{Compared, largest_first};
use super::wording::{changes_by_area, growth, interface_line, note_line, pieces, totals};

const STYLE: &str = include_str!("page.css");
/// Each column's id in the style sheet, and its title.
const COLUMNS: [(&str, &str); 4] =
    [("path", "File"), ("changes", "Changes"), ("breaking", "Breaking"), ("growth", "Instructions")];

fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}

pub(super) fn page(report: &Report) -> String {
    let title = escaped(&report.title);
    let mut out = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n"
    );
    if report.is_folder {
        let _ = writeln!(out, "<p>{}</p>", totals(&report.files));
        file_list(&largest_first(&report.files), &mut out);
    } else {
        report.files.iter().for_each(|file| details(file, &mut out));
    }
    out + "</html>\n"
}

fn instruction_growth(file: &Compared) -> i64 {
    file.diff().map_or(0, |diff| diff.instructions[1] as i64 - diff.instructions[0] as i64)
}

/// Each file's place when they are sorted by `key`.
fn ranks<'a, K: Ord>(files: &[&'a Compared], key: impl Fn(&'a Compared) -> K) -> Vec<usize> {
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_key(|&index| key(files[index]));
    let mut ranks = vec![0; files.len()];
    order.into_iter().enumerate().for_each(|(rank, index)| ranks[index] = rank);
    ranks
}

fn file_list(files: &[&Compared], out: &mut String) {
    if files.is_empty() {
        return;
    }
    out.push_str("<div class=\"columns\" role=\"radiogroup\" aria-label=\"Sort by\">");
    for (id, title) in COLUMNS {
        let checked = if id == "changes" { " checked" } else { "" };
        let _ = write!(out, "<label><input type=\"radio\" name=\"sort\" id=\"by-{id}\"{checked}>{title}</label>");
    }
    out.push_str("</div>\n<main>\n");
    let by_path = ranks(files, |file| &file.path);
    let by_breaking = ranks(files, |file| Reverse(file.breaking()));
    let by_growth = ranks(files, |file| Reverse(instruction_growth(file)));
    for (index, file) in files.iter().enumerate() {
        let (path, breaking, growth) = (by_path[index], by_breaking[index], by_growth[index]);
        let open = if index == 0 { " open" } else { "" };
        let _ = write!(out, "<details style=\"--path:{path};--breaking:{breaking};--growth:{growth}\"{open}>");
        let changes = if file.diff().is_some() { file.changes().to_string() } else { file.status_word().to_owned() };
        let breaking = if file.breaking() > 0 { file.breaking().to_string() } else { String::new() };
        let growth =
            if instruction_growth(file) == 0 { String::new() } else { format!("{:+}", instruction_growth(file)) };
        let _ = writeln!(
            out,
            "<summary class=\"columns\"><span class=\"path\">{}</span><span>{changes}</span>\
             <span class=\"breaking\">{breaking}</span><span>{growth}</span></summary>",
            escaped(&file.path)
        );
        details(file, out);
        out.push_str("</details>\n");
    }
    out.push_str("</main>\n");
}

fn details(file: &Compared, out: &mut String) {
    let Some(diff) = file.diff() else {
        let _ = writeln!(out, "<article><p>The file is {}.</p></article>", file.status_word());
        return;
    };
    let _ = writeln!(out, "<article><p>{}</p>", changes_by_area(diff));
    for note in &diff.notes {
        let _ = writeln!(out, "<p class=\"note\">{}</p>", escaped(&note_line(note)));
    }
    summary(diff, out);
    diff.sections.iter().for_each(|section| listing(section, out));
    out.push_str("</article>\n");
}

fn summary(diff: &Diff, out: &mut String) {
    if !diff.interface.is_empty() {
        out.push_str("<h2>Interface</h2><ul>\n");
        for change in &diff.interface {
            let mark = if change.breaking { " <b class=\"breaking\">breaking</b>" } else { "" };
            let _ = writeln!(out, "<li>{}{mark}", escaped(&interface_line(change)));
        }
        out.push_str("</ul>\n");
    }
    if !diff.counts.is_empty() {
        let _ = writeln!(
            out,
            "<h2>Instructions: {}</h2><ul class=\"counts\">",
            growth(diff.instructions[0], diff.instructions[1])
        );
        for count in &diff.counts {
            let _ = writeln!(out, "<li><code>{}</code> {}", escaped(&count.name), growth(count.old, count.new));
        }
        out.push_str("</ul>\n");
    }
}

fn listing(section: &Section, out: &mut String) {
    let _ = writeln!(out, "<h2>{}</h2><table>", escaped(&section.title));
    for row in &section.rows {
        let cells = match row {
            Row::Same(line) => [Some(("same", line)); 2],
            Row::Removed(line) => [Some(("old", line)), None],
            Row::Added(line) => [None, Some(("new", line))],
            Row::Changed(old, new) => [Some(("old", old)), Some(("new", new))],
            Row::MovedFrom(line) => [Some(("moved", line)), None],
            Row::MovedTo(line) => [None, Some(("moved", line))],
            Row::Skipped(count) => {
                let _ = writeln!(out, "<tr><td colspan=\"2\" class=\"skipped\">{count} unchanged");
                continue;
            }
            _ => continue,
        };
        out.push_str("<tr>");
        cells.into_iter().for_each(|content| cell(content, out));
    }
    out.push_str("</table>\n");
}

fn cell(content: Option<(&str, &Line)>, out: &mut String) {
    let Some((class, line)) = content else { return out.push_str("<td></td>") };
    let _ = write!(out, "<td class=\"{class}\">");
    for (piece, is_marked) in pieces(line) {
        let (open, close) = if is_marked { ("<mark>", "</mark>") } else { ("", "") };
        out.extend([open, &escaped(piece), close]);
    }
    out.push_str("</td>\n");
}
