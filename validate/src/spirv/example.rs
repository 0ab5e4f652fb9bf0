//! Completes a rule's example, which shows only the lines that matter, to a whole module.
//!
//! Each line goes to the section for its opcode. Lines that belong in a block become the body of `%main`, which
//! ends in `OpReturn` unless the example ends it. Functions and graphs that the example spells out are kept as they
//! are. An example that has an `OpMemoryModel` is only given the ids below, and keeps its own order.
//!
//! | Comment line | Meaning |
//! |---|---|
//! | `; --target-env vulkan1.3 --strict` | Flags for the validator. The module's version is the environment's newest |
//! | `; stage: Fragment` | The execution model of `%main`, with the capabilities and modes that it needs. By default `GLCompute` |
//! | `; Version: 1.3`, `; Bound: 9 (exact)` | Header fields |
//!
//! An example with its own `OpEntryPoint` gets no entry point, and no modes. These ids are declared when used:
//! `%void`, `%bool`, `%char`, `%short`, `%int`, `%long` and their `u` forms, `%half`, `%float`, `%double`, `%v4float`,
//! `%mat2v4float`, `%_ptr_Private_float`, `%uint_3`, `%int_n1`, `%true`, `%false`, `%null_T`, `%undef_T`, `%fn_void`,
//! `%glsl`, `%opencl`, and `%deepN`, an array nested `N` deep.

use std::collections::HashSet;

use spvdx_model::spirv::{OPCODES, Version, op};
use spvdx_model::{Op, Role};

use crate::{Example, TargetEnv};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Strings,
    Names,
    Annotations,
    Globals,
    Functions,
    Main,
    Graphs,
}

const SCALARS: &[(&str, &str, &str)] = &[
    ("void", "OpTypeVoid", ""),
    ("bool", "OpTypeBool", ""),
    ("char", "OpTypeInt 8 1", "Int8"),
    ("uchar", "OpTypeInt 8 0", "Int8"),
    ("short", "OpTypeInt 16 1", "Int16"),
    ("ushort", "OpTypeInt 16 0", "Int16"),
    ("int", "OpTypeInt 32 1", ""),
    ("uint", "OpTypeInt 32 0", ""),
    ("long", "OpTypeInt 64 1", "Int64"),
    ("ulong", "OpTypeInt 64 0", "Int64"),
    ("half", "OpTypeFloat 16", "Float16"),
    ("float", "OpTypeFloat 32", ""),
    ("double", "OpTypeFloat 64", "Float64"),
];

/// What each execution model needs: capabilities, an extension, and modes.
fn stage_needs(stage: &str) -> (&'static [&'static str], Option<&'static str>, &'static [&'static str]) {
    const MESH_MODES: &[&str] = &["LocalSize 1 1 1", "OutputVertices 3", "OutputPrimitivesEXT 1", "OutputTrianglesEXT"];
    match stage {
        "Kernel" => (&["Addresses", "Kernel"], None, &[]),
        "Vertex" => (&["Shader"], None, &[]),
        "Fragment" => (&["Shader"], None, &["OriginUpperLeft"]),
        "GLCompute" => (&["Shader"], None, &["LocalSize 1 1 1"]),
        "Geometry" => (&["Geometry"], None, &["InputPoints", "OutputPoints", "OutputVertices 1", "Invocations 1"]),
        "TessellationControl" => (&["Tessellation"], None, &["OutputVertices 3"]),
        "TessellationEvaluation" => (&["Tessellation"], None, &["Triangles"]),
        "TaskEXT" => (&["MeshShadingEXT"], Some("SPV_EXT_mesh_shader"), &["LocalSize 1 1 1"]),
        "MeshEXT" => (&["MeshShadingEXT"], Some("SPV_EXT_mesh_shader"), MESH_MODES),
        _ => (&["RayTracingKHR"], Some("SPV_KHR_ray_tracing"), &[]),
    }
}

fn opcode_of(line: &str) -> Op {
    let name = line.split_whitespace().find(|word| word.starts_with("Op")).unwrap_or_default();
    OPCODES.iter().find(|info| info.name == name || info.aliases.contains(&name)).map_or(op::Nop, |info| info.op)
}

fn section_of(line: &str) -> Section {
    match opcode_of(line) {
        op::Capability => Section::Capabilities,
        op::Extension => Section::Extensions,
        op::ExtInstImport => Section::Imports,
        op::MemoryModel | op::SamplerImageAddressingModeNV => Section::MemoryModel,
        op::EntryPoint => Section::EntryPoints,
        op::ExecutionMode | op::ExecutionModeId => Section::Modes,
        op::Name | op::MemberName | op::ModuleProcessed => Section::Names,
        op::Line | op::NoLine => Section::Main,
        op::TypeForwardPointer | op::Undef => Section::Globals,
        op::Function => Section::Functions,
        op::GraphARM | op::GraphEntryPointARM => Section::Graphs,
        other => match other.role() {
            Role::Debug => Section::Strings,
            Role::Annotation => Section::Annotations,
            Role::Type | Role::Constant => Section::Globals,
            Role::Variable if !line.split_whitespace().any(|word| word == "Function") => Section::Globals,
            _ => Section::Main,
        },
    }
}

/// The instruction that declares a conventional name, without its `%name = `.
fn declaration(name: &str) -> Option<String> {
    let after = |prefix: &str| name.strip_prefix(prefix);
    let counted = |prefix| {
        let rest = after(prefix)?;
        let (count, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        (!count.is_empty() && declaration(element).is_some()).then_some((count, element))
    };
    let fixed = match name {
        "true" => Some("OpConstantTrue %bool"),
        "false" => Some("OpConstantFalse %bool"),
        "fn_void" => Some("OpTypeFunction %void"),
        "glsl" => Some("OpExtInstImport \"GLSL.std.450\""),
        "opencl" => Some("OpExtInstImport \"OpenCL.std\""),
        "deep0" => Some("OpTypeInt 32 1"),
        _ => SCALARS.iter().find(|scalar| scalar.0 == name).map(|scalar| scalar.1),
    };
    let constant = || {
        let (ty, value) = name.split_once('_').filter(|(ty, _)| SCALARS.iter().any(|scalar| scalar.0 == *ty))?;
        let value = value.replace('n', "-").parse::<i64>().ok()?;
        Some(format!("OpConstant %{ty} {value}"))
    };
    fixed
        .map(str::to_owned)
        .or_else(|| after("_ptr_")?.split_once('_').map(|(class, ty)| format!("OpTypePointer {class} %{ty}")))
        .or_else(|| after("null_").map(|ty| format!("OpConstantNull %{ty}")))
        .or_else(|| after("undef_").map(|ty| format!("OpUndef %{ty}")))
        .or_else(|| Some(format!("OpTypeArray %deep{} %uint_1", after("deep")?.parse::<u32>().ok()? - 1)))
        .or_else(constant)
        .or_else(|| counted("v").map(|(count, ty)| format!("OpTypeVector %{ty} {count}")))
        .or_else(|| counted("mat").map(|(count, ty)| format!("OpTypeMatrix %{ty} {count}")))
}

struct Builder {
    lines: Vec<(Section, String)>,
    defined: HashSet<String>,
}

impl Builder {
    /// Adds a line, after the declarations of the conventional names that it is the first to use.
    fn add(&mut self, section: Section, line: String) {
        let mut pending = vec![(section, line)];
        while let Some((section, line)) = pending.last() {
            // Sections before the types may refer ahead, so their names are declared with the last of the types.
            let names = line
                .split_whitespace()
                .filter_map(|word| word.strip_prefix('%'))
                .filter(|_| *section >= Section::Globals);
            let missing = names
                .filter(|name| !self.defined.contains(*name))
                .find_map(|name| Some((name.to_owned(), declaration(name)?)));
            let Some((name, declaration)) = missing else {
                self.lines.extend(pending.pop());
                continue;
            };
            if let Some(scalar) = SCALARS.iter().find(|scalar| scalar.0 == name && !scalar.2.is_empty()) {
                self.lines.push((Section::Capabilities, format!("OpCapability {}", scalar.2)));
            }
            pending.push((section_of(&declaration), format!("%{name} = {declaration}")));
            self.defined.insert(name);
        }
    }

    /// Declares the conventional names that only the sections before the types use.
    fn declare_early_names(&mut self) {
        let early: Vec<_> =
            self.lines.iter().filter(|line| line.0 < Section::Globals).map(|line| line.1.clone()).collect();
        for line in early {
            self.add(Section::Globals, line);
            self.lines.pop();
        }
    }

    fn has(&self, section: Section) -> bool {
        self.lines.iter().any(|line| line.0 == section)
    }

    fn add_entry_point(&mut self, stage: &str, version: Version) {
        let is_listed = |line: &&String| {
            let is_stage_io = line.split_whitespace().any(|word| matches!(word, "Input" | "Output"));
            opcode_of(line).role() == Role::Variable && (version >= Version::V1_4 || is_stage_io)
        };
        let globals = self.lines.iter().filter(|line| line.0 == Section::Globals).map(|line| &line.1);
        let interface: String =
            globals.filter(is_listed).filter_map(|line| line.split(' ').next()).flat_map(|name| [" ", name]).collect();
        self.lines.push((Section::EntryPoints, format!("OpEntryPoint {stage} %main \"main\"{interface}")));
        self.lines
            .extend(stage_needs(stage).2.iter().map(|mode| (Section::Modes, format!("OpExecutionMode %main {mode}"))));
    }

    fn add_frame(&mut self, stage: &str, version: Version) {
        let (capabilities, extension, _) = stage_needs(stage);
        let settings = capabilities.iter().map(|name| (Section::Capabilities, format!("OpCapability {name}")));
        self.lines.splice(..0, settings);
        self.lines.extend(extension.map(|name| (Section::Extensions, format!("OpExtension \"{name}\""))));
        let declares =
            |name: &str| self.lines.iter().any(|line| line.0 == Section::Capabilities && line.1.ends_with(name));
        let addressing =
            if declares(" PhysicalStorageBufferAddresses") { "PhysicalStorageBuffer64" } else { "Logical" };
        let memory = if declares(" VulkanMemoryModel") { "Vulkan" } else { "GLSL450" };
        let models = if stage == "Kernel" { "Physical64 OpenCL".to_owned() } else { format!("{addressing} {memory}") };
        self.lines.insert(0, (Section::MemoryModel, format!("OpMemoryModel {models}")));
        if !self.has(Section::EntryPoints) {
            self.add_entry_point(stage, version);
        }
        if self.defined.insert("main".to_owned()) {
            let body: Vec<_> = self.lines.extract_if(.., |line| line.0 == Section::Main).map(|line| line.1).collect();
            let is_ended = body.last().is_some_and(|line| opcode_of(line).role() == Role::Terminator);
            let head = ["%main = OpFunction %void None %fn_void", "%entry = OpLabel"].map(str::to_owned);
            let tail = ["OpReturn", "OpFunctionEnd"].into_iter().skip(is_ended.into()).map(str::to_owned);
            head.into_iter().chain(body).chain(tail).for_each(|line| self.add(Section::Main, line));
        }
    }
}

pub fn complete(fragment: &str) -> Example {
    let all = fragment.lines().map(str::trim).filter(|line| !line.is_empty());
    let (comments, lines): (Vec<_>, Vec<_>) = all.partition(|line| line.starts_with(';'));
    let comment = |start: &str| comments.iter().find_map(|line| line[1..].trim().strip_prefix(start));
    let flags: Vec<_> = comment("--")
        .map(|rest| format!("--{rest}"))
        .iter()
        .flat_map(|text| text.split(' '))
        .map(str::to_owned)
        .collect();
    let env = flags.iter().find_map(|flag| flag.parse::<TargetEnv>().ok()).unwrap_or_default();
    let stated = comment("Version: 1.").and_then(|minor| minor.parse().ok()).map(|minor| Version::new(1, minor));
    let version = stated.unwrap_or(env.spirv);

    let results = lines.iter().filter_map(|line| line.strip_prefix('%')?.split_whitespace().next());
    let mut builder = Builder { lines: Vec::new(), defined: results.map(str::to_owned).collect() };
    let is_whole = lines.iter().any(|line| opcode_of(line) == op::MemoryModel);
    let (mut open, mut latest) = (None, Section::Capabilities);
    for &line in &lines {
        let mut section = open.unwrap_or_else(|| section_of(line));
        if is_whole {
            // Sections only move on, so that the order stays the example's, right or wrong.
            latest = if section == Section::Main { latest.max(Section::Globals) } else { latest.max(section) };
            section = latest;
        }
        match opcode_of(line) {
            op::Function | op::GraphARM => open = Some(section),
            op::FunctionEnd | op::GraphEndARM => open = None,
            _ => {}
        }
        builder.add(section, line.to_owned());
    }
    if !is_whole {
        builder.add_frame(comment("stage: ").unwrap_or("GLCompute"), version);
    }
    builder.declare_early_names();
    builder.lines.sort_by_key(|line| line.0);

    let mut text = format!("; SPIR-V\n; Version: {version}\n");
    text.extend(comment("Bound: ").map(|bound| format!("; Bound: {bound}\n")));
    text.extend(builder.lines.into_iter().map(|line| line.1 + "\n"));
    Example { flags, text }
}
