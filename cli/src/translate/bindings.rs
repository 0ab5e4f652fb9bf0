//! Bindings as flags and as JSON.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use spvdx::{Binding, Descriptor, RegisterClass, TranslateOptions, Translation};

use crate::failure::Failure;
use crate::{files, output};

#[derive(Serialize, Deserialize)]
struct File {
    bindings: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heaps: Option<Vec<HeapEntry>>,
    #[serde(flatten)]
    others: OtherKeys,
}

#[derive(Serialize, Deserialize)]
struct HeapEntry {
    heap: String,
    set: u32,
    binding: u32,
    #[serde(flatten)]
    others: OtherKeys,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    register: String,
    set: u32,
    binding: u32,
    counter: Option<bool>,
    name: Option<String>,
    #[serde(flatten)]
    others: OtherKeys,
}

/// The user's own, or misspelt.
type OtherKeys = serde_json::Map<String, serde_json::Value>;

impl File {
    fn other_keys(&self) -> BTreeSet<&String> {
        let inner = self.bindings.iter().map(|it| &it.others).chain(self.heaps.iter().flatten().map(|it| &it.others));
        inner.chain([&self.others]).flat_map(OtherKeys::keys).collect()
    }
}

/// `t3:0=0:5`
pub fn parse_binding(text: &str, counter: bool) -> Result<Binding, String> {
    let (register, descriptor) = text.split_once('=').ok_or("expected REGISTER:SPACE=SET:BINDING, as in t3:0=0:5")?;
    let (set, binding) = crate::validate::flags::two_numbers(descriptor, ':')?;
    Ok(Binding::new(register.parse()?, Descriptor { set, binding }, counter))
}

/// `t=100`
pub fn parse_shift(text: &str) -> Result<(RegisterClass, u32), String> {
    let parse =
        |(class, shift): (&str, &str)| Some((RegisterClass::from_letter(class.parse().ok()?)?, shift.parse().ok()?));
    text.split_once('=')
        .and_then(parse)
        .ok_or_else(|| "expected b, t, u or s, '=' and a number, as in t=100".to_owned())
}

pub fn read(path: &Path, options: &mut TranslateOptions, warnings: &mut Vec<u8>) -> Result<(), Failure> {
    let wrong = |error: String| Failure::usage(format!("{}: {}", files::shown(path), spvdx::printable(&error)));
    let file: File = serde_json::from_str(&encoding_rs::UTF_8.decode(&files::read(path)?).0)
        .map_err(|error| wrong(error.to_string()))?;
    let ignored: Vec<_> = file.other_keys().iter().map(|key| format!("the key \"{key}\" is ignored")).collect();
    super::write_warnings(warnings, path, &ignored)?;
    let binding = |entry: Entry| {
        let register = entry.register.parse().map_err(|error| wrong(format!("in \"{}\", {error}", entry.register)))?;
        let mut binding =
            Binding::new(register, Descriptor { set: entry.set, binding: entry.binding }, entry.counter == Some(true));
        binding.name = entry.name.unwrap_or_default();
        Ok(binding)
    };
    let heap = |entry: HeapEntry| {
        let heap = entry.heap.parse().map_err(|error| wrong(format!("in \"{}\", {error}", entry.heap)))?;
        Ok((heap, Descriptor { set: entry.set, binding: entry.binding }))
    };
    options.bindings = file.bindings.into_iter().map(binding).collect::<Result<_, Failure>>()?;
    options.heaps = file.heaps.into_iter().flatten().map(heap).collect::<Result<_, Failure>>()?;
    Ok(())
}

pub fn write(path: &Path, translation: &Translation) -> Result<(), Failure> {
    output::write(path, (to_json(translation)? + "\n").as_bytes())
}

pub fn to_json(translation: &Translation) -> std::io::Result<String> {
    let entry = |binding: &Binding| Entry {
        register: binding.register.to_string(),
        set: binding.descriptor.set,
        binding: binding.descriptor.binding,
        counter: Some(binding.counter),
        name: Some(binding.name.clone()),
        others: OtherKeys::new(),
    };
    let heaps = translation.heaps.iter().map(|&(heap, Descriptor { set, binding })| HeapEntry {
        heap: heap.to_string(),
        set,
        binding,
        others: OtherKeys::new(),
    });
    let heaps = (!translation.heaps.is_empty()).then(|| heaps.collect());
    let file = File { bindings: translation.bindings.iter().map(entry).collect(), heaps, others: OtherKeys::new() };
    Ok(serde_json::to_string_pretty(&file)?)
}
