//! Every row of the tables goes through the text format.

use spvdx_model::spirv::{ENUMS, EXT_SETS, EnumKind, EnumerantInfo, Kind, OPCODES, OpcodeInfo, OperandSpec, op};

use super::*;

/// What the samples refer to: `%1` is a type and `%2` a value of it.
const PRELUDE: &str = "%1 = OpTypeInt 32 0\n%2 = OpUndef %1\n";

/// One of each operand, with `chosen` for the enumerant of its kind.
fn operands(specs: &[OperandSpec], chosen: Option<(EnumKind, &EnumerantInfo)>) -> String {
    let sample = |spec: &OperandSpec| match spec.kind {
        Kind::Id | Kind::ScopeId | Kind::SemanticsId => " %2".to_owned(),
        Kind::Integer | Kind::TypedNumber => " 16".to_owned(),
        Kind::Float => " 0.25".to_owned(),
        Kind::String => " \"GLSL.std.450\"".to_owned(),
        Kind::SpecOpcode => " IAdd %2 %2".to_owned(),
        Kind::NumberThenId => " 7 %2".to_owned(),
        Kind::IdThenInteger => " %2 7".to_owned(),
        Kind::IdThenId => " %2 %2".to_owned(),
        Kind::ExtInstNumber => unreachable!("extended instructions have their own test"),
        Kind::Enum(kind) => {
            let row = chosen.filter(|chosen| chosen.0 == kind).map_or(&kind.info().enumerants[0], |chosen| chosen.1);
            format!(" {}{}", row.name, operands(row.parameters, None))
        }
    };
    specs.iter().map(sample).collect()
}

fn instruction(info: &OpcodeInfo, operands: &str) -> String {
    let (result, ty) = (if info.has_result { "%9 = " } else { "" }, if info.has_type { " %1" } else { "" });
    format!("{result}{}{ty}{operands}", info.name)
}

/// The last instruction is printed as it was written, and so are all its words.
#[track_caller]
fn assert_printed_as_written(before: &str, line: &str) -> Module {
    let module = parse(&format!("{PRELUDE}{before}\n{line}"));
    assert_eq!(Printer::new(&module, RAW).line(module.insts().next_back().unwrap()), line);
    assert_survives_text(&module);
    module
}

#[test]
fn every_opcode() {
    for info in OPCODES.iter().filter(|info| !matches!(info.op, op::ExtInst | op::ExtInstWithForwardRefsKHR)) {
        let line = instruction(info, &operands(info.operands, None));
        let module = assert_printed_as_written("", &line);
        assert_eq!(module.insts().next_back().unwrap().op(), info.op);
        for alias in info.aliases {
            assert_eq!(bytes(&parse(&format!("{PRELUDE}{}", line.replace(info.name, alias)))), bytes(&module));
        }
    }
}

/// An instruction with the enumerant as an operand, or as a parameter of one, and the import that it needs.
fn user_of(kind: EnumKind, row: &EnumerantInfo) -> Option<(String, String)> {
    let takes = |specs: &[OperandSpec], kind| specs.iter().any(|spec| spec.kind == Kind::Enum(kind));
    let chosen = Some((kind, row));
    if let Some(info) = OPCODES.iter().find(|info| takes(info.operands, kind)) {
        return Some((String::new(), instruction(info, &operands(info.operands, chosen))));
    }
    for (opcode, outer) in [("OpDecorate", EnumKind::Decoration), ("OpExecutionMode", EnumKind::ExecutionMode)] {
        if let Some(outer) = outer.info().enumerants.iter().find(|outer| takes(outer.parameters, kind)) {
            return Some((String::new(), format!("{opcode} %2 {}{}", outer.name, operands(outer.parameters, chosen))));
        }
    }
    EXT_SETS.iter().find_map(|set| {
        let user = set.instructions.iter().find(|user| takes(user.operands, kind))?;
        Some((import(set.import), format!("%9 = OpExtInst %1 %3 {}{}", user.name, operands(user.operands, chosen))))
    })
}

fn import(name: &str) -> String {
    format!("%3 = OpExtInstImport \"{name}{}\"", if name.ends_with('.') { "100" } else { "" })
}

/// The kinds that no instruction takes as a literal, such as `Scope`, are the values of constants.
#[test]
fn every_enumerant_that_is_written_by_name() {
    let mut count = 0;
    for (kind, row) in ENUMS.iter().flat_map(|info| info.enumerants.iter().map(|row| (info.kind, row))) {
        let Some((import, line)) = user_of(kind, row) else { continue };
        let module = assert_printed_as_written(&import, &line);
        assert!(module.insts().next_back().unwrap().operands().contains(&row.value), "{line}");
        for alias in row.aliases {
            let aliased = line.replacen(&format!(" {}", row.name), &format!(" {alias}"), 1);
            assert_eq!(bytes(&parse(&format!("{PRELUDE}{import}\n{aliased}"))), bytes(&module));
        }
        count += 1;
    }
    assert!(count > 1000, "{count}");
}

#[test]
fn every_extended_instruction() {
    for (set, row) in EXT_SETS.iter().flat_map(|set| set.instructions.iter().map(move |row| (set, row))) {
        for opcode in ["OpExtInst", "OpExtInstWithForwardRefsKHR"] {
            let line = format!("%9 = {opcode} %1 %3 {}{}", row.name, operands(row.operands, None));
            let module = assert_printed_as_written(&import(set.import), &line);
            assert_eq!(module.insts().next_back().unwrap().word(1), row.number);
        }
    }
}

#[test]
fn the_parameters_of_a_mask_follow_the_order_of_its_bits() {
    let module = parse("OpStore %1 %2 MakePointerAvailable|Aligned 4 %3");
    assert_eq!(lines(&module), ["OpStore %1 %2 Aligned|MakePointerAvailable 4 %3"]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn reference_assembler_reads_every_extended_instruction() {
    for (set, row) in EXT_SETS.iter().flat_map(|set| set.instructions.iter().map(move |row| (set, row))) {
        let line = format!("%9 = OpExtInst %1 %3 {}{}", row.name, operands(row.operands, None));
        assert_assembles_as_reference(&print(&parse(&format!("{PRELUDE}{}\n{line}", import(set.import))), RAW));
    }
}
