//! Draws the table of `docs/performance.md`, so that the plot cannot disagree with it.

use std::fmt::Write;

use anyhow::{Context, Result};

use crate::generated::Generated;

const ROW_HEIGHT: usize = 24;
const LABEL_WIDTH: f64 = 430.0;
/// The width of a factor of ten.
const DECADE: f64 = 130.0;
/// Where the bars start, so that a ratio of one has a bar.
const LEAST: f64 = 0.5;

/// A row's job with its peer, and the number that starts its last cell.
fn ratio(row: &str) -> Option<(String, f64)> {
    let row = row.replace('`', "");
    let ["", job, _, peer, figure, ""] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else { return None };
    Some((format!("{job} ({})", peer.split(' ').next()?), figure.split(' ').next()?.parse().ok()?))
}

pub fn generate() -> Result<Generated> {
    let page = std::fs::read_to_string(crate::project_root().join("docs/performance.md"))?;
    let table = page.lines().skip_while(|line| !line.contains("| Times as fast |")).take_while(|line| !line.is_empty());
    let rows: Vec<_> = table.skip(2).map(|row| ratio(row).with_context(|| row.to_owned())).collect::<Result<_>>()?;
    let (bottom, place) = (rows.len() * ROW_HEIGHT + 8, |ratio: f64| LABEL_WIDTH + DECADE * (ratio / LEAST).log10());
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="880" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
"#,
        bottom + ROW_HEIGHT
    );
    for tick in [1.0, 10.0, 100.0] {
        let (x, y) = (place(tick), bottom + 16);
        writeln!(svg, r#"<path d="M{x:.0} 0V{bottom}" stroke="silver"/>"#)?;
        writeln!(svg, r#"<text x="{x:.0}" y="{y}" text-anchor="middle">{tick}× as fast</text>"#)?;
    }
    for (index, (label, ratio)) in rows.iter().enumerate() {
        let (y, end) = (index * ROW_HEIGHT + 16, place(*ratio));
        writeln!(svg, r#"<path d="M{LABEL_WIDTH} {y}H{end:.0}" stroke="steelblue" stroke-width="16"/>"#)?;
        writeln!(svg, r#"<text x="{LABEL_WIDTH}" y="{y}" dx="-8" dy="4" text-anchor="end">{label}</text>"#)?;
        writeln!(svg, r#"<text x="{end:.0}" y="{y}" dx="6" dy="4">{ratio}</text>"#)?;
    }
    Ok(("docs/performance.svg".to_owned(), svg + "</svg>\n"))
}
