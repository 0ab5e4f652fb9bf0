//! Which files of a folder are translated, and to where. No translation may replace another, or an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::files::{self, real_place, shown};
use crate::folders::paths_under;
use crate::output;

pub struct Task {
    pub input: PathBuf,
    pub output: PathBuf,
    pub is_output_an_input: bool,
}

impl Task {
    /// An input that an earlier run wrote, with the same bytes, is not in the way.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        match self.is_output_an_input {
            false => output::write(&self.output, bytes),
            true if files::read(&self.output)? == bytes => Ok(()),
            true => Err(Failure::usage(format!(
                "{}: its translation would replace the input {}; remove that, or give another folder to -o",
                shown(&self.input),
                shown(&self.output)
            ))),
        }
    }
}

pub fn tasks(
    root: &Path,
    output: &Path,
    ending: &str,
    mut on_failure: impl FnMut(Failure),
) -> Result<Vec<Task>, Failure> {
    let [real_root, real_output] = [root, output].map(real_place);
    let is_output_inside = real_output != real_root && real_output.starts_with(&real_root);
    let mut shaders = Vec::new();
    for input in paths_under(root, |_, failure| on_failure(failure))? {
        let relative = input.path.strip_prefix(root).unwrap_or(&input.path).to_owned();
        let is_named = input.is_named_as_ir() || input.must_be_shader;
        if !(is_output_inside && real_root.join(&relative).starts_with(&real_output))
            && (is_named || input.read().map_err(&mut on_failure).is_ok_and(|bytes| bytes.is_some()))
        {
            shaders.push((input.path, relative));
        }
    }
    let real_inputs: HashSet<_> = shaders.iter().map(|(input, _)| real_place(input)).collect();
    let (mut tasks, mut sources) = (Vec::new(), HashMap::new());
    for (input, relative) in shaders {
        let renamed = relative.with_extension(ending);
        if real_output == real_root && renamed == relative {
            continue;
        }
        let (destination, place) = (output.join(&renamed), real_place(&real_output.join(&renamed)));
        let is_output_an_input = real_inputs.contains(&place);
        if let Some(other) = sources.insert(place, input.clone()) {
            // A link in a folder that is translated in place leads to the same input and the same output.
            if real_place(&other) == real_place(&input) {
                continue;
            }
            let (first, second) = (shown(&other), shown(&input));
            return Err(Failure::usage(format!("{first} and {second} would both become {}", shown(&destination))));
        }
        tasks.push(Task { input, output: destination, is_output_an_input });
    }
    if tasks.is_empty() {
        return Err(Failure::usage(format!("{}: the folder has no shader to translate", shown(root))));
    }
    Ok(tasks)
}
