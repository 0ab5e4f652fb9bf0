//! Completes a rule's example, which shows only the lines that matter, to a whole shader in LLVM's text.
//!
//! Instructions become the body of `@main`, which ends in `ret void`. Types, globals, declarations, functions and
//! metadata numbered below 1000 are kept as they are, and replace what would be made for them: `@main`, the target,
//! `!dx.entryPoints`. The `dx.op.*` functions and `dx.types.*` structs that it uses are declared. `%srv0`, `%uav1`,
//! `%cbuffer0` and `%sampler0` are handles to its resources, made at the start of `@main`.
//!
//! | Comment line | Meaning |
//! |---|---|
//! | `; --max-shader-model 6.2` | Flags for the validator |
//! | `; profile: ps_6_2` | By default `cs_6_0`. A hull shader gets the isoline domain and a function `@patch` |
//! | `; validator: 1.7`, `; dxil: 1.0` | By default the latest validator, and the profile's DXIL |
//! | `; without: dx.version` | Leaves out that named metadata |
//! | `; flags: 16` | The shader flags; by default those that its resources need |
//! | `; properties: i32 8, i32 7` | The entry point's tags and values, without which a library has none |
//! | `; input: COLOR type=F32 mode=Linear` | An element; also `output` and `patch` |
//! | `; srv: Texture2D type=F32` | A resource; also `uav` |
//! | `; cbuffer: size=16`, `; sampler: Comparison` | The other two classes |
//! | `; part PSV0: remove`, `; header: word 5 = 2` | Kept, for the library to patch the container with |
//!
//! An element may also have `kind`, `index`, `rows`, `columns`, `row`, `column` and `stream`. A resource may have `id`,
//! `register`, `count`, `stride`, `samples`, `feedback`, `counter`, `coherent`, `ordered`, `reorder`, and last
//! `symbol=%T* @global`.

mod declarations;
mod records;

use std::fmt::Write;

use spvdx_model::dxil::{ResourceClass, ShaderFlags, ShaderKind, Version};

use crate::Example;
use records::{CLASS_KEYS, Settings};

const DATA_LAYOUT: &str = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64";

const ISOLINE_FACTORS: &str = "SV_TessFactor rows=2 columns=1 column=3";
const STORE_FACTORS: &str = "  call void @dx.op.storePatchConstant.f32(i32 106, i32 0, i32 0, i8 0, float 1.0)\n";

#[derive(Default)]
struct Fragment<'t> {
    flags: Vec<String>,
    settings: Vec<(&'t str, &'t str)>,
    /// The comments that change the container once it is assembled.
    patches: String,
    /// The lines outside `@main`, but for metadata.
    module: String,
    body: String,
    metadata: String,
}

impl<'t> Fragment<'t> {
    fn parse(text: &'t str) -> Self {
        let (mut fragment, mut in_function) = (Self::default(), false);
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let comment = line.strip_prefix("; ");
            if let Some(flags) = comment.filter(|comment| comment.starts_with("--")) {
                fragment.flags.extend(flags.split(' ').map(String::from));
            } else if line.starts_with("; part ") || line.starts_with("; header: ") {
                _ = writeln!(fragment.patches, "{line}");
            } else if let Some(comment) = comment {
                fragment.settings.extend(comment.split_once(": "));
            } else {
                let starts = ["define ", "declare ", "target ", "attributes ", "@", "}"];
                let is_global = starts.iter().any(|start| line.starts_with(start)) || line.contains(" = type ");
                let lines = match line.starts_with('!') {
                    true => &mut fragment.metadata,
                    false if is_global || in_function => &mut fragment.module,
                    false => &mut fragment.body,
                };
                let is_indented = !is_global && !line.starts_with('!') && !line.ends_with(':');
                _ = writeln!(lines, "{}{line}", if is_indented { "  " } else { "" });
                in_function = line.starts_with("define ") || in_function && line != "}";
            }
        }
        fragment
    }

    fn all(&self, key: &'t str) -> impl Iterator<Item = &'t str> {
        self.settings.iter().filter(move |setting| setting.0 == key).map(|setting| setting.1)
    }

    fn get(&self, key: &'t str) -> Option<&'t str> {
        self.all(key).next()
    }

    /// The profile's prefix and its minor version.
    fn profile(&self) -> (&'t str, u32) {
        let (prefix, minor) = self.get("profile").and_then(|profile| profile.split_once("_6_")).unwrap_or(("cs", "0"));
        (prefix, minor.parse().unwrap_or(0))
    }

    fn kind(&self) -> ShaderKind {
        ShaderKind::from_profile(self.profile().0).unwrap_or(ShaderKind::Compute)
    }

    /// The line of `define` or `declare` for a function.
    fn header(&self, function: &str) -> Option<&str> {
        self.module.lines().find(|line| line.starts_with("de") && line.contains(&format!(" {function}(")))
    }

    fn resources(&self) -> impl Iterator<Item = records::ResourceRecord<'t>> {
        let of_class =
            |(class, key)| (0..).zip(self.all(key)).map(move |(id, text)| records::resource(class, id, Settings(text)));
        ResourceClass::ALL.into_iter().zip(CLASS_KEYS).flat_map(of_class)
    }

    fn add_functions(&mut self) {
        if self.kind() == ShaderKind::Hull && self.header("@patch").is_none() {
            let stores = if self.get("patch").is_none() { STORE_FACTORS } else { "" };
            self.settings.extend(self.get("patch").is_none().then_some(("patch", ISOLINE_FACTORS)));
            _ = write!(self.module, "define void @patch() {{\n{stores}  ret void\n}}\n");
        }
        if self.header("@main").is_none() {
            let used = self.resources().filter(|record| self.body.contains(&record.handle_name()));
            let handles: String = used.map(|record| record.make_handle(self.profile().1)).collect();
            let last = self.body.lines().last().unwrap_or_default().trim_start();
            let is_ended = ["ret ", "br ", "unreachable"].iter().any(|end| last.starts_with(end));
            let end = if is_ended { "" } else { "  ret void\n" };
            _ = write!(self.module, "define void @main() {{\n{handles}{}{end}}}\n", self.body);
        }
    }

    fn shader_flags(&self) -> u64 {
        let mut flags = ShaderFlags::default();
        let has_uav = self.get("uav").is_some();
        flags.add(
            ShaderFlags::RAW_AND_STRUCTURED_BUFFERS,
            self.resources().any(|it| it.resource.kind.is_raw_or_structured()),
        );
        flags.add(
            ShaderFlags::UAVS_AT_EVERY_STAGE,
            has_uav && (ShaderKind::Vertex..=ShaderKind::Domain).contains(&self.kind()),
        );
        flags.add(ShaderFlags::RESOURCES_MAY_NOT_ALIAS, self.profile().1 >= 7 && self.body.contains("%uav"));
        self.get("flags").and_then(|flags| flags.parse().ok()).unwrap_or(flags.0)
    }

    fn entry_points(&self) -> Vec<String> {
        let signatures = ["input", "output", "patch"]
            .map(|key| list((0..).zip(self.all(key)).map(|(id, text)| records::element(id, Settings(text)))));
        let of_class = |class| list(self.resources().filter(|it| it.resource.class == class).map(|it| it.metadata()));
        let (signatures, resources) = (list_of_lists(&signatures), list_of_lists(&ResourceClass::ALL.map(of_class)));
        let flags = Some(self.shader_flags()).filter(|&flags| flags != 0).map(|flags| format!("i32 0, i64 {flags}"));
        let properties = self.get("properties").or(default_properties(self.kind())).map(String::from);
        let main = declarations::function_pointer(self.header("@main").unwrap_or_default());
        if self.kind() != ShaderKind::Library {
            let properties = list(flags.into_iter().chain(properties));
            return vec![format!("!{{{main}, !\"main\", {signatures}, {resources}, {properties}}}")];
        }
        let entry =
            properties.map(|properties| format!("!{{{main}, !\"main\", {signatures}, null, !{{{properties}}}}}"));
        [format!("!{{null, !\"\", null, {resources}, {}}}", list(flags.into_iter()))].into_iter().chain(entry).collect()
    }

    fn add_metadata(&mut self) {
        let ((prefix, minor), mut number) = (self.profile(), 1000);
        let version = |key, default: Version| {
            let text = self.get(key).map_or_else(|| default.to_string(), String::from);
            vec![format!("!{{i32 {}}}", text.replace('.', ", i32 "))]
        };
        for (name, nodes) in [
            ("dx.version", version("dxil", Version::new(1, minor))),
            ("dx.valver", version("validator", Version::LATEST_DXIL)),
            ("dx.shaderModel", vec![format!("!{{!\"{prefix}\", i32 6, i32 {minor}}}")]),
            ("dx.entryPoints", self.entry_points()),
        ] {
            if self.get("without") != Some(name) && !self.metadata.contains(&format!("!{name} = ")) {
                let names: Vec<_> = (number..number + nodes.len()).map(|number| format!("!{number}")).collect();
                _ = writeln!(self.metadata, "!{name} = !{{{}}}", names.join(", "));
                names.iter().zip(&nodes).for_each(|(name, node)| _ = writeln!(self.metadata, "{name} = {node}"));
                number += nodes.len();
            }
        }
    }
}

fn default_properties(kind: ShaderKind) -> Option<&'static str> {
    Some(match kind {
        ShaderKind::Compute => "i32 4, !{i32 1, i32 1, i32 1}",
        ShaderKind::Geometry => "i32 1, !{i32 1, i32 1, i32 1, i32 1, i32 1}",
        ShaderKind::Hull => "i32 3, !{void ()* @patch, i32 1, i32 1, i32 1, i32 1, i32 2, float 64.0}",
        ShaderKind::Domain => "i32 2, !{i32 1, i32 1}",
        ShaderKind::Mesh => "i32 9, !{!{i32 1, i32 1, i32 1}, i32 3, i32 1, i32 2, i32 0}",
        ShaderKind::Amplification => "i32 10, !{!{i32 1, i32 1, i32 1}, i32 4}",
        _ => return None,
    })
}

/// A tuple, or `null` for no items.
fn list(items: impl Iterator<Item = String>) -> String {
    let items = items.collect::<Vec<_>>().join(", ");
    if items.is_empty() { "null".into() } else { format!("!{{{items}}}") }
}

fn list_of_lists(lists: &[String]) -> String {
    list(lists.iter().filter(|_| lists.iter().any(|list| list != "null")).cloned())
}

/// Those of DXIL's two `target` lines that some text lacks.
pub(crate) fn missing_target(text: &str) -> String {
    let settings = [("datalayout", DATA_LAYOUT), ("triple", "dxil-ms-dx")].into_iter();
    let missing = settings.filter(|(setting, _)| !text.contains(&format!("target {setting}")));
    missing.map(|(setting, value)| format!("target {setting} = \"{value}\"\n")).collect()
}

pub(super) fn complete(example: &str) -> Example {
    let mut fragment = Fragment::parse(example);
    fragment.add_functions();
    fragment.add_metadata();
    let Fragment { flags, patches: mut text, module, metadata, .. } = fragment;
    text.push_str(&missing_target(&module));
    let (own_types, rest): (Vec<_>, Vec<_>) = module.split_inclusive('\n').partition(|line| line.contains(" = type "));
    let (types, operations) = (declarations::types(&format!("{module}{metadata}")), declarations::operations(&module));
    _ = write!(text, "\n{types}{}{}{operations}\n{metadata}", own_types.concat(), rest.concat());
    Example { flags, text }
}
