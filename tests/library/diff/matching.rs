//! Small modules whose changes can be counted by eye.

use std::fmt::Write;

use spvdx::diff::{Area, ChangeKind, Diff, Options, Row, compare};

use super::{areas, assemble, diff_after, diff_of_texts, text_of};

const HEAD: &str = "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%yes = OpConstantTrue %bool
%float = OpTypeFloat 32\n%pointer = OpTypePointer Private %float\n%two = OpConstant %float 2
%a = OpVariable %pointer Private\n%b = OpVariable %pointer Private\n";
const STRAIGHT: &str = "%x = OpLoad %float %a\n%y = OpFMul %float %x %two\n%z = OpFMul %float %y %two
%w = OpFSub %float %z %y\nOpStore %b %w\nOpStore %a %z\nOpReturn";
const THEN: &str = "%then = OpLabel\nOpStore %a %two\nOpBranch %end\n";
const ELSE: &str = "%else = OpLabel\nOpStore %b %two\nOpBranch %end\n";

fn function(name: &str, body: &str) -> String {
    format!("%{name} = OpFunction %void None %fn\n%{name}_entry = OpLabel\n{body}\nOpFunctionEnd\n")
}

fn module(body: &str) -> String {
    format!("{HEAD}{}", function("main", body))
}

fn branches(blocks: &str) -> String {
    module(&format!(
        "OpSelectionMerge %end None\nOpBranchConditional %yes %then %else\n{blocks}%end = OpLabel\nOpReturn"
    ))
}

#[test]
fn only_the_changed_operand_is_marked() {
    let diff =
        diff_after(&module(STRAIGHT), &[("%x = OpLoad", "%unused = OpUndef %float\n%x = OpLoad"), ("%z %y", "%z %x")]);
    let kinds: Vec<_> = diff.changes.iter().map(|change| change.kind).collect();
    assert_eq!(kinds, [ChangeKind::Added, ChangeKind::Changed]);
    let Some(Row::Changed(old, new)) = diff.sections[0].rows.iter().find(|row| matches!(row, Row::Changed(..))) else {
        panic!()
    };
    let last_word = new.text.rfind('%').unwrap();
    assert_eq!(old.text[..last_word], new.text[..last_word]);
    assert_eq!((new.marks.len(), new.marks[0].clone()), (1, last_word..new.text.len()));
}

#[test]
fn replaced_instructions_leave_their_users_unchanged() {
    let diff = diff_after(&module(STRAIGHT), &[("%y = OpFMul", "%y = OpFDiv"), ("OpFSub", "OpFAdd")]);
    assert_eq!(areas(&diff), [Area::Code; 2]);
    assert_eq!(diff.counts.len(), 4);
}

#[test]
fn a_changed_constant_or_type_is_one_change() {
    let constant = diff_after(&module(STRAIGHT), &[("%float 2", "%float 3")]);
    assert_eq!(areas(&constant), [Area::Declaration]);
    assert_eq!(constant.sections[1].area, Area::Code, "its first use is listed");
    let without_literals = module(STRAIGHT).replace("OpConstant %float 2", "OpUndef %float");
    assert_eq!(areas(&diff_after(&without_literals, &[("Float 32", "Float 64")])), [Area::Declaration]);
}

#[test]
fn the_order_of_instructions_matters_and_that_of_blocks_does_not() {
    let moved = diff_after(&module(STRAIGHT), &[("OpStore %b %w\nOpStore %a %z", "OpStore %a %z\nOpStore %b %w")]);
    assert!(matches!(moved.changes.as_slice(), [change] if change.moved), "{moved:?}");
    let named = |blocks: &[&str]| format!("OpName %a \"a\"\n{}", branches(&blocks.concat()));
    assert_eq!(diff_of_texts(&named(&[THEN, ELSE]), &named(&[ELSE, THEN])).changes, []);
    assert_eq!(areas(&diff_after(&named(&[THEN, ELSE]), &[("%then %else", "%else %then")])), [Area::Code]);
}

#[test]
fn equal_functions_are_told_apart_by_what_they_share() {
    let stores = |name, [first, second]: [&str; 2]| {
        function(name, &format!("OpStore %{first} %two\nOpStore %{second} %two\nOpReturn"))
    };
    let mut functions =
        [stores("f", ["a", "a"]), stores("g", ["a", "b"]), stores("h", ["b", "a"]), stores("i", ["a", "a"])];
    let old = HEAD.to_owned() + &functions.concat();
    for _ in 1..functions.len() {
        functions.rotate_left(1);
        assert_eq!(diff_of_texts(&old, &(HEAD.to_owned() + &functions.concat())).changes, []);
    }
    assert!(!diff_after(&old, &[("OpStore %b", "OpStore %a")]).is_empty());
}

#[test]
fn cyclic_types_and_undefined_ids_are_compared() {
    let text = "OpTypeForwardPointer %next CrossWorkgroup\n%node = OpTypeStruct %next %gone %lost
        %next = OpTypePointer CrossWorkgroup %node";
    assert_eq!(diff_of_texts(text, &text.replace("%gone", "%77")).changes, []);
    assert_eq!(diff_after(text, &[("%lost", "%gone")]).changes.len(), 1);
}

#[test]
fn cyclic_metadata_is_compared() {
    let text = "!list = !{!0}\n!0 = distinct !{!0, !1}\n!1 = !{!2, i32 1}\n!2 = !{!1, i32 2}\n";
    let text = format!("target triple = \"dxil-ms-dx\"\n{text}");
    let read = |text: &str| spvdx_readers::llvm::text::parse(text).unwrap();
    let changes = |new: &str| spvdx_diff::compare_modules(&read(&text), &read(new), &Options::default()).changes.len();
    assert_eq!(changes(&text.replace("!1", "!7")), 0);
    assert_eq!(changes(&text.replace("i32 2", "i32 3")), 1);
}

#[test]
fn long_chains_need_no_stack_and_keep_their_edits_apart() {
    const LENGTH: usize = 10_000;
    let (mut types, mut code) = ("%t0 = OpTypeInt 8 0\n".to_owned(), "%v0 = OpLoad %float %a\n".to_owned());
    for link in 1..LENGTH {
        let _ = writeln!(types, "%t{link} = OpTypeRuntimeArray %t{}", link - 1);
        let _ = writeln!(code, "%v{link} = OpFNegate %float %v{}", link - 1);
    }
    let edits = [("Int 8", "Int 16"), ("%v10 = OpFNegate", "%v10 = OpDPdx"), ("%v9000 = OpFNegate", "%v9000 = OpDPdy")];
    let diff = diff_after(&(types + &module(&(code + "OpReturn"))), &edits);
    assert_eq!(areas(&diff), [Area::Declaration, Area::Code, Area::Code]);
}

#[test]
fn an_area_can_be_ignored() {
    let old =
        format!("%file = OpString \"a.hlsl\"\nOpName %a \"a\"\n{}", module(&format!("OpLine %file 1 1\n{STRAIGHT}")));
    let [old, new] = [&old, &old.replace("\"a\"", "\"c\"").replace("1 1", "2 1")].map(|text| assemble(text));
    let mut options = Options::default();
    assert_eq!(areas(&compare(&old, &new, &options).unwrap()), [Area::Debug; 2]);
    options.ignore.push(Area::Debug);
    assert_eq!(compare(&old, &new, &options).unwrap().changes, []);
}

#[test]
fn a_printed_string_is_no_debug_information() {
    let head = "%set = OpExtInstImport \"NonSemantic.DebugPrintf\"\n%text = OpString \"one\"\n";
    let text = head.to_owned() + &module("%call = OpExtInst %void %set 1 %text\nOpReturn");
    assert_eq!(areas(&diff_after(&text, &[("one", "two")])), [Area::Declaration]);
}

#[test]
fn flags_attributes_and_attachments_of_dxil_are_changes() {
    let text = text_of("valid/gaussian-blur.dxil");
    assert_eq!(areas(&diff_after(&text, &[("fmul fast", "fmul")])), [Area::Code]);
    assert_eq!(areas(&diff_after(&text, &[(", !tbaa ", ", !other ")])), [Area::Code]);
    let attributes = diff_after(&text, &[("nounwind readnone }", "nounwind readonly }")]);
    assert!(attributes.changes[0].old.as_ref().unwrap().contains("readnone"), "{attributes:?}");
}

#[test]
fn an_instruction_belongs_to_its_graph() {
    let graphs = |inputs: [u32; 2]| {
        let graph = |(name, input)| {
            format!(
                "OpGraphEntryPointARM %{name} \"{name}\"\n%{name} = OpGraphARM %graph
                %{name}_in = OpGraphInputARM %uint %u{input}\nOpGraphSetOutputARM %{name}_in %u0\nOpGraphEndARM\n"
            )
        };
        "%uint = OpTypeInt 32 0\n%u0 = OpConstant %uint 0\n%u1 = OpConstant %uint 1
        %graph = OpTypeGraphARM 2 %uint %uint %uint\n"
            .to_owned()
            + &["first", "second"].into_iter().zip(inputs).map(graph).collect::<String>()
    };
    assert!(!diff_of_texts(&graphs([0, 1]), &graphs([1, 0])).is_empty());
    assert!(areas(&diff_of_texts(&graphs([0, 1]), &graphs([0, 0]))).contains(&Area::Code));
}

fn diff_of_ir(old: &str, new: &str) -> Diff {
    super::diff_of(old.as_bytes(), new.as_bytes())
}

#[test]
fn debug_information_in_a_loop_or_among_the_flags_is_only_that() {
    let plain = "define void @f() { start: br label %again\n again: br label %again, !llvm.loop !0 }
        !llvm.module.flags = !{!2}\n!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.unroll.disable\"}
        !2 = !{i32 1, !\"wchar_size\", i32 4}\n";
    let described = plain.replace("!{!0, !1}", "!{!0, !4, !1}").replace("!{!2}", "!{!3, !2}")
        + "!3 = !{i32 2, !\"Debug Info Version\", i32 3}\n!4 = !DILocation(line: 3, scope: !5)
        !5 = distinct !DISubprogram(name: \"f\", retainedNodes: !{})";
    let found = areas(&diff_of_ir(plain, &described));
    assert!(!found.is_empty() && found.iter().all(|&area| area == Area::Debug), "{found:?}");
    let [bare, placed] = [plain.replace(", !llvm.loop !0", ""), described.replace("!4, !1}", "!4}")];
    let found = areas(&diff_of_ir(&bare, &placed));
    assert!(!found.is_empty() && found.iter().all(|&area| area == Area::Debug), "{found:?}");
    assert!(areas(&diff_of_ir(plain, &described.replace("disable", "full"))).contains(&Area::Declaration));
}

#[test]
fn a_scope_goes_by_its_name() {
    let fence = |name: &str, scope: &str| {
        format!("define void @{name}() {{ fence syncscope(\"{scope}\") acquire\nret void }}\n")
    };
    let [f, g] = [fence("f", "a"), fence("g", "b")];
    assert_eq!(diff_of_ir(&(f.clone() + &g), &(g + &f)).changes, []);
    assert_eq!(diff_of_ir(&f, &fence("f", "b")).changes.len(), 1);
}

#[test]
fn an_aggregate_of_numbers_equals_its_data() {
    use spvdx_model::llvm::{Builder, op};
    let module = |numbers: [u32; 2], is_aggregate: bool| {
        let text = spvdx_readers::llvm::text::parse_version("@g = global i32 0", spvdx_model::llvm::Version::LATEST);
        let mut out = Builder::extending(text.unwrap());
        let int = out.int_type(32);
        let (ty, elements) = (out.array_type(int, 2), numbers.map(|it| out.int(32, it.into())));
        let array = match numbers {
            _ if is_aggregate => out.aggregate(ty, &elements),
            [0, 0] => out.zero(ty),
            [first, second] => out.intern(op::ConstantData, ty, &[first, 0, second, 0]),
        };
        let value = out.metadata_value(array);
        let node = out.tuple(&[value]);
        out.named_metadata(b"list", &[node]);
        out.finish()
    };
    for (old, new) in [([0, 0], [0, 0]), ([0, 7], [0, 7]), ([0, 7], [7, 0]), ([0, 0], [0, 7])] {
        let diff = spvdx_diff::compare_modules(&module(old, true), &module(new, false), &Options::default());
        assert_eq!(diff.changes.is_empty(), old == new, "{old:?} {new:?}");
    }
}
