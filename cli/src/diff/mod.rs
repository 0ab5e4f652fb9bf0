//! `spvdx diff`: two files, two folders, or what git passes to an external diff.

mod html;
mod pairs;
mod text;
mod wording;

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use serde::Serialize;
use spvdx::diff::{Area, Diff, Options};

use crate::console;
use crate::failure::{Failure, Outcome, Status};
use crate::{files, output};
use pairs::{Compared, Pair, Verdict};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    /// One object; for folders, one line for each pair
    Json,
    /// One page that needs no other file
    Html,
}

fn area_parser() -> impl TypedValueParser<Value = Area> {
    let by_name = |name: String| Area::ALL.iter().copied().find(|area| area.name() == name).ok_or("no such area");
    PossibleValuesParser::new(Area::ALL.iter().map(|area| area.name())).try_map(by_name)
}

#[derive(Args)]
#[command(override_usage = "spvdx diff [OPTIONS] <OLD> <NEW>")]
pub struct Arguments {
    /// The old and the new file or folder, or the arguments that git gives an external diff
    #[arg(required = true, value_name = "OLD NEW")]
    paths: Vec<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Leaves out the changes in these areas
    #[arg(long, value_name = "AREA", value_delimiter = ',', value_parser = area_parser())]
    ignore: Vec<Area>,
    /// How many unchanged instructions to show around a change
    #[arg(short = 'U', long, value_name = "N", default_value_t = Options::default().context)]
    context: usize,
    /// Leaves the listing of instructions out of the text and the page
    #[arg(long)]
    summary: bool,
    /// Where to write the report
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// How many pairs to compare at once; by default, one for each processor
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// What was compared, and what came of it.
struct Report {
    title: String,
    /// In the order of their paths.
    files: Vec<Compared>,
    is_folder: bool,
}

#[derive(Serialize)]
struct JsonLine<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    status: &'static str,
    #[serde(flatten)]
    diff: Option<&'a Diff>,
}

/// Octal digits, or a dot for a file that is absent. It tells git's call from a pattern that matched seven files.
fn is_git_mode(argument: &Path) -> bool {
    argument.to_str().is_some_and(|text| text == "." || u32::from_str_radix(text, 8).is_ok())
}

impl Arguments {
    pub fn run(&self) -> Outcome {
        let mut options = Options::default();
        (options.ignore, options.context) = (self.ignore.clone(), self.context);
        match self.paths.as_slice() {
            [old, new] => self.compare(old, new, &options),
            // A renamed file has its new path and git's own description too.
            [path, old, _, old_mode, new, _, new_mode, rest @ ..]
                if matches!(rest.len(), 0 | 2) && is_git_mode(old_mode) && is_git_mode(new_mode) =>
            {
                self.compare_for_git([path, rest.first().unwrap_or(path)], [old, new], &options)
            }
            [path] if std::env::var_os("GIT_DIFF_PATH_TOTAL").is_some() => {
                output::write(&self.output, format!("{}: unmerged\n", files::shown(path)).as_bytes())?;
                Ok(Status::Success)
            }
            _ => Err(Failure::usage("diff takes two paths, the old and the new")),
        }
    }

    fn compare(&self, old: &Path, new: &Path, options: &Options) -> Outcome {
        let title = format!("{} → {}", files::shown(old), files::shown(new));
        let is_folder = match [old, new].map(files::is_folder) {
            [true, true] => true,
            [false, false] if files::is_standard_stream(old) && files::is_standard_stream(new) => {
                return Err(Failure::usage("only one of the two files can be standard input"));
            }
            [false, false] => false,
            [is_old_folder, _] => {
                let other = if is_old_folder { new } else { old };
                other.metadata().map_err(|error| Failure::io(other, &error))?;
                return Err(Failure::usage(format!("{title}: a file cannot be compared with a folder")));
            }
        };
        let mut status = Status::Success;
        let files = if is_folder {
            let pairs = pairs::in_folders([old, new], |failure| status = status.max(failure.report()))?;
            pairs::compare_all(&pairs, options, self.jobs, self.format != Format::Json && !self.summary)?
        } else {
            Pair::of_files(title.clone(), [Some(old), Some(new)]).compare(options).into_iter().collect()
        };
        if files.is_empty() {
            return Err(Failure::usage(format!("{title}: neither folder holds a shader")));
        }
        let report = Report { title, files, is_folder };
        status = report.files.iter().map(Compared::report_status).fold(status, Status::max);
        if is_folder || status != Status::Trouble {
            self.write(report)?;
        }
        Ok(status)
    }

    /// Git gives up on the remaining files unless the status is 0.
    fn compare_for_git(&self, names: [&PathBuf; 2], sides: [&PathBuf; 2], options: &Options) -> Outcome {
        let [old, new] = names.map(|name| files::shown(name));
        let title = if old == new { new } else { format!("{old} → {new}") };
        let sides = sides.map(|path| Some(path.as_path()).filter(|&path| path != Path::new("/dev/null")));
        let files: Vec<_> = Pair::of_files(title.clone(), sides).compare(options).into_iter().collect();
        files.iter().for_each(|file| _ = file.report_status());
        self.write(Report { title, files, is_folder: false }).map(|()| Status::Success)
    }

    fn write(&self, mut report: Report) -> Result<(), Failure> {
        if self.summary {
            report.files.iter_mut().for_each(Compared::drop_listing);
        }
        let text = match self.format {
            Format::Text => {
                text::report(&report, files::is_standard_stream(&self.output) && console::stdout_has_color())
            }
            Format::Json => json(&report)?,
            Format::Html => html::page(&report),
        };
        output::write(&self.output, text.as_bytes())
    }
}

fn json(report: &Report) -> Result<String, Failure> {
    let (mut text, nothing) = (String::new(), Diff::default());
    for file in &report.files {
        let diff = match &file.verdict {
            Verdict::Compared(diff) => Some(&**diff),
            Verdict::Added | Verdict::Removed => Some(&nothing),
            Verdict::Failed(_) => None,
        };
        let line = JsonLine { path: report.is_folder.then_some(&file.path), status: file.status_word(), diff };
        let _ = writeln!(text, "{}", serde_json::to_string(&line).map_err(Failure::usage)?);
    }
    Ok(text)
}
