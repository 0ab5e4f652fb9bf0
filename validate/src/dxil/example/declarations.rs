//! Declares the operations and the types that an example uses.

use std::collections::BTreeSet;

use spvdx_model::dxil::{OPERATIONS, Type};

use super::records::RESOURCE_TYPE;

/// Splits at each `separator` that is outside all brackets, and stops at a bracket that closes none.
fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut pieces, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices().chain([(text.len(), ')')]) {
        depth += i32::from("([{<".contains(letter)) - i32::from(")]}>".contains(letter));
        if depth < 0 || depth == 0 && letter == separator {
            pieces.push(text[start..at].trim());
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// The types of the arguments or parameters in what follows an opening parenthesis.
fn argument_types(arguments: &str) -> String {
    let type_of = |argument| match split_outside_brackets(argument, ' ')[..] {
        [ty, space, ..] if space.starts_with("addrspace(") => format!("{ty} {space}"),
        ref words => words.first().copied().unwrap_or_default().into(),
    };
    split_outside_brackets(arguments, ',').into_iter().map(type_of).collect::<Vec<String>>().join(", ")
}

/// `void (i32)* @main`, from `define void @main(i32 %x) {`.
pub fn function_pointer(header: &str) -> String {
    let (result, rest) = header.split_once(" @").unwrap_or_default();
    let (name, parameters) = rest.split_once('(').unwrap_or_default();
    format!("{} ({})* @{name}", result.split_once(' ').unwrap_or_default().1, argument_types(parameters))
}

pub fn operations(module: &str) -> String {
    let declaration = |line: &str| {
        let (result, rest) = line.split_once("call ")?.1.split_once(" @dx.op.")?;
        let (name, arguments) = rest.split_once('(')?;
        let is_declared =
            module.lines().any(|line| line.starts_with("de") && line.contains(&format!("@dx.op.{name}(")));
        (!is_declared).then(|| format!("declare {result} @dx.op.{name}({}) nounwind\n", argument_types(arguments)))
    };
    module.lines().filter_map(declaration).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn types(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"%._".contains(letter));
    let undeclared = words.filter(|word| word.starts_with('%') && !text.contains(&format!("{word} = type ")));
    let declarations =
        undeclared.filter_map(|name| Some(format!("{name} = type {{ {} }}\n", members(name)?.join(", "))));
    declarations.collect::<BTreeSet<_>>().into_iter().collect()
}

fn members(name: &str) -> Option<Vec<String>> {
    if let Some(suffix) = name.strip_prefix("%dx.types.ResRet.") {
        let count = if suffix.starts_with('v') { 1 } else { 4 };
        return Some([vec![type_of_suffix(suffix); count], vec!["i32".into()]].concat());
    }
    if let Some(suffix) = name.strip_prefix("%dx.types.CBufRet.") {
        let (suffix, count) = suffix.strip_suffix(".8").map_or((suffix, 4), |suffix| (suffix, 8));
        return Some(vec![type_of_suffix(suffix); if suffix.ends_with("64") { 2 } else { count }]);
    }
    if name == RESOURCE_TYPE {
        return Some(vec!["float".into()]);
    }
    let used = OPERATIONS.iter().flat_map(|row| row.parameters.iter().map(|it| it.type_).chain([row.result]));
    let (_, members) = used.filter_map(Type::fixed_struct).find(|(known, _)| *known == &name[1..])?;
    let spell = |member: &Type| match member {
        Type::BytePointer => "i8*".into(),
        scalar => type_of_suffix(&format!("{scalar:?}").to_lowercase()),
    };
    Some(members.iter().map(spell).collect())
}

/// `<4 x float>`, from `v4f32`.
fn type_of_suffix(suffix: &str) -> String {
    match (suffix, suffix.find(['f', 'i'])) {
        ("f16", _) => "half".into(),
        ("f32", _) => "float".into(),
        ("f64", _) => "double".into(),
        (_, Some(scalar @ 1..)) => format!("<{} x {}>", &suffix[1..scalar], type_of_suffix(&suffix[scalar..])),
        _ => suffix.into(),
    }
}
