//! An interface as a tree of items, each with what its coming or going does to an application.

use spvdx_model::dxil::ShaderFlags;
use spvdx_model::interface::{Element, EntryPoint, Interface, Member, Resource};

use super::{Breaks, Item};

/// The application, the device or the stage before has to provide it.
const NEEDED: Breaks = Breaks { added: true, removed: false, renamed: false };
/// The application or the next stage may rely on it.
const OFFERED: Breaks = Breaks { added: false, removed: true, renamed: true };
const BOTH: Breaks = Breaks { added: true, removed: true, renamed: false };

fn or_none(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).filter(|text| !text.is_empty()).unwrap_or_else(|| "none".to_owned())
}

fn named(kind: &'static str, name: &str, breaks_if: Breaks) -> Item {
    Item { kind, name: name.to_owned(), breaks_if, ..Item::default() }
}

/// An item that has one value.
fn setting(kind: &'static str, name: &str, value: String) -> Item {
    Item { description: value.clone(), facts: vec![("", value)], ..named(kind, name, BOTH) }
}

/// What the device has to support.
pub(super) fn requirements(interface: &Interface) -> Vec<Item> {
    let hints = ShaderFlags::DISABLE_OPTIMIZATIONS
        | ShaderFlags::DISABLE_MATH_REFACTORING
        | ShaderFlags::RAW_AND_STRUCTURED_BUFFERS
        | ShaderFlags::RESOURCES_MAY_NOT_ALIAS;
    let capabilities = interface.capabilities.iter().map(|name| match interface.shader_model {
        Some(_) => {
            let added = !hints.descriptions().any(|hint| hint == name);
            named("flag", &format!("\"{name}\""), Breaks { added, ..NEEDED })
        }
        None => named("capability", name, NEEDED),
    });
    let extensions = interface.extensions.iter().map(|name| named("extension", name, NEEDED));
    let model = interface.memory_model.clone().map(|model| setting("memory model", "", model));
    capabilities.chain(extensions).chain(model).collect()
}

/// Of two DXIL programs, which lack reflection. Where one does, the members of the two cannot be compared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stripped {
    Neither,
    One,
    Both,
}

pub(super) fn of(both: [&Interface; 2]) -> [Vec<Item>; 2] {
    let is_stripped = |Interface { resources, .. }: &Interface| {
        resources.iter().any(|it| it.is_stripped) && resources.iter().all(|it| it.is_stripped || it.size.is_none())
    };
    let stripped = match both.map(is_stripped) {
        [false, false] => Stripped::Neither,
        [true, true] => Stripped::Both,
        _ => Stripped::One,
    };
    both.map(|interface| of_one(interface, stripped))
}

fn of_one(interface: &Interface, stripped: Stripped) -> Vec<Item> {
    let entry_points = interface.entry_points.iter().map(entry_point);
    let exports = interface.exports.iter().map(|name| named("export", name, OFFERED));
    let constants = interface.spec_constants.iter().map(|constant| Item {
        place: constant.id.to_string(),
        description: format!("{} = {}", constant.type_name, constant.default),
        facts: vec![
            ("id", constant.id.to_string()),
            ("type", constant.type_name.clone()),
            ("default", constant.default.clone()),
        ],
        ..named("specialisation constant", &constant.name, Breaks::default())
    });
    entry_points
        .chain(exports)
        .chain(interface.resources.iter().map(|it| resource(it, stripped)))
        .chain(constants)
        .collect()
}

fn entry_point(entry: &EntryPoint) -> Item {
    let size = entry.workgroup_size.map(|[x, y, z]| setting("workgroup size", "", format!("{x} × {y} × {z}")));
    let modes = entry.modes.iter().map(|mode| setting("mode", &mode.name, mode.value.clone()));
    // The system provides a built-in input.
    let inputs = entry.inputs.iter().map(|it| element("input", it, Breaks { added: it.built_in.is_none(), ..NEEDED }));
    let outputs = entry.outputs.iter().map(|it| element("output", it, OFFERED));
    let arguments = entry.arguments.iter().enumerate().map(|(index, argument)| Item {
        place: index.to_string(),
        description: argument.type_name.clone(),
        facts: vec![("position", index.to_string()), ("type", argument.type_name.clone())],
        ..named("argument", &argument.name, BOTH)
    });
    Item {
        place: entry.stage.to_string(),
        description: entry.stage.to_string(),
        facts: vec![("stage", entry.stage.to_string())],
        children: size.into_iter().chain(modes).chain(inputs).chain(outputs).chain(arguments).collect(),
        ..named("entry point", &entry.name, OFFERED)
    }
}

fn element(kind: &'static str, element: &Element, breaks_if: Breaks) -> Item {
    let location = element.location.map(|location| match element.component {
        0 => location.to_string(),
        component => format!("{location}.{component}"),
    });
    let place = location.as_ref().map(|location| format!("at location {location}")).unwrap_or_default();
    let facts = vec![
        ("location", or_none(location)),
        ("index", element.index.to_string()),
        ("type", element.declared_type()),
        ("qualifiers", or_none(Some(element.qualifiers.join(" ")))),
    ];
    // Stages are linked by semantics and built-ins, never by debug names.
    let breaks_if = Breaks { renamed: element.semantic.is_some() || element.built_in.is_some(), ..breaks_if };
    let description = format!("{} {place}", element.declared_type()).trim().to_owned();
    Item { place, description, facts, ..named(kind, &element.label(), breaks_if) }
}

fn resource(resource: &Resource, stripped: Stripped) -> Item {
    let place = resource.place();
    Item {
        description: [resource.description()].into_iter().chain(place.clone()).collect::<Vec<_>>().join(" at "),
        place: place.as_ref().map_or_else(|| resource.kind.to_string(), |place| format!("at {place}")),
        facts: vec![
            ("binding", or_none(place)),
            ("kind", resource.description()),
            ("attachment index", or_none(resource.attachment_index)),
            // Where there are members, those tell better what has changed.
            ("size", or_none(resource.size.filter(|_| stripped != Stripped::Neither))),
        ],
        children: resource.members.iter().filter(|_| stripped != Stripped::One).map(member).collect(),
        ..named("resource", &resource.name, NEEDED)
    }
}

fn member(member: &Member) -> Item {
    let place = member.offset.map(|offset| format!("at offset {offset}")).unwrap_or_default();
    Item {
        description: format!("{} {place}", member.declared_type()).trim_end().to_owned(),
        place,
        facts: vec![
            ("offset", or_none(member.offset)),
            ("type", member.declared_type()),
            ("array stride", or_none(member.array_stride)),
            (
                "outer array strides",
                or_none(Some(member.outer_strides.iter().map(u32::to_string).collect::<Vec<_>>().join(", "))),
            ),
            ("matrix stride", or_none(member.matrix_stride)),
            ("matrix order", if member.row_major { "row-major" } else { "column-major" }.to_owned()),
        ],
        children: member.members.iter().map(self::member).collect(),
        ..named("member", &member.name, NEEDED)
    }
}
