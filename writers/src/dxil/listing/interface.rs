//! What a program's metadata says, as tables.

use spvdx_model::dxil::derive::subobjects_of;
use spvdx_model::dxil::parts::RuntimeData;
use spvdx_model::dxil::{EntryPoint, Program, Resource, ResourceClass, ShaderKind, SignatureElement};

use super::Heading;

impl Heading {
    pub(super) fn interface(&mut self, program: &Program) {
        if program.kind == ShaderKind::Invalid {
            return;
        }
        let (profile, dxil, validator) = (program.profile(), program.dxil_version, program.validator_version);
        self.title(&format!("Profile {profile}, DXIL {dxil}, validator {validator}"));
        program.flags.descriptions().for_each(|flag| self.line(&format!("  with {flag}")));
        self.table("Entry points", ["Name", "Stage", "Threads"], program.entry_points.iter().map(entry_row));
        for entry in &program.entry_points {
            let third = if entry.kind == ShaderKind::Mesh { "Primitive outputs" } else { "Patch constants" };
            let signatures =
                [("Inputs", &entry.inputs), ("Outputs", &entry.outputs), (third, &entry.patch_or_primitive)];
            for (title, elements) in signatures {
                let head = ["Id", "Semantic", "Type", "Register", "Interpolation"];
                self.table(&format!("{title} of {}", entry.name), head, elements.iter().enumerate().map(element_row));
            }
        }
        let resources = ResourceClass::ALL.into_iter().flat_map(|class| program.resources.of_class(class));
        self.table("Resources", ["Id", "Name", "Kind", "Register", "Count"], resources.map(resource_row));
    }

    pub(super) fn subobjects(&mut self, data: &RuntimeData) {
        let rows = subobjects_of(data).unwrap_or_default().into_iter().map(|it| [it.name, it.kind.to_string()]);
        self.table("Subobjects", ["Name", "Kind"], rows);
    }
}

fn entry_row(entry: &EntryPoint) -> [String; 3] {
    let threads = match entry.num_threads {
        [0, 0, 0] => String::new(),
        [x, y, z] => format!("{x} x {y} x {z}"),
    };
    [entry.name.clone(), entry.kind.to_string(), threads]
}

fn element_row((id, element): (usize, &SignatureElement)) -> [String; 5] {
    let index = element.indices.first().filter(|&&index| index != 0).map(u32::to_string).unwrap_or_default();
    let rows = if element.rows == 1 { String::new() } else { format!("[{}]", element.rows) };
    let components = "xyzw".chars().skip(element.start_column as usize).take(element.columns as usize);
    let register = match element.is_packed() {
        true => format!("{}.{}", element.start_row, components.collect::<String>()),
        false => "none".to_owned(),
    };
    let stream = if element.stream == 0 { String::new() } else { format!(" of stream {}", element.stream) };
    [
        id.to_string(),
        format!("{}{index}", element.name),
        format!("{} x {}{rows}", element.component_type, element.columns),
        register + &stream,
        element.interpolation.to_string(),
    ]
}

fn resource_row(resource: &Resource) -> [String; 5] {
    let detail = match resource.class {
        ResourceClass::CBuffer => format!(" of {} bytes", resource.size),
        _ if resource.kind.is_typed() => format!(" of {}", resource.component_type),
        _ => String::new(),
    };
    let register = match resource.is_bound() {
        true => register(resource.class.register_letter(), resource.lower_bound, resource.space),
        false => "unbound".to_owned(),
    };
    let id = format!("{} {}", resource.class, resource.id);
    [id, resource.name.clone(), format!("{}{detail}", resource.kind), register, count(resource.range_size)]
}

/// As in HLSL: `t3` or `t3, space1`.
pub(super) fn register(letter: char, number: u32, space: u32) -> String {
    if space == 0 { format!("{letter}{number}") } else { format!("{letter}{number}, space{space}") }
}

pub(super) fn count(registers: u32) -> String {
    if registers == u32::MAX { "unbounded".to_owned() } else { registers.to_string() }
}
