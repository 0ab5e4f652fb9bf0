//! Edited modules are numbered afresh, and the edit is in what is written.

use spvdx_model::dxil::PartName;
use spvdx_model::llvm::{Builder, Metadata, Value, at, linkage, named_metadata, op, push_bytes, symbols};
use spvdx_model::{Editor, Id, Inst, Module};
use spvdx_readers::llvm::bitcode::read;
use spvdx_writers::llvm::bitcode::to_bytes;

use super::{bitcode_of, broken_rules, container_of, dxc_tool, parse, text};

const SHADER: &str = "valid/gaussian-blur.dxil";

/// What the text of [`edited`] has and the original's lacks.
const EDITS: [&str; 4] = [", 123457", "define internal void @added()", "call void @added()", r#"!{!"a new node"}"#];

fn insert(editor: &mut Editor, before: Inst, op: spvdx_model::Op, type_id: Id, operands: &[u32]) -> Id {
    let id = editor.fresh_id();
    editor.insert(before, op, type_id, id, operands);
    id
}

fn change_a_constant(editor: &mut Editor) {
    let sum = editor.insts().find(|inst| inst.op() == op::Add && Value(*inst).operand(at::Add::right).int().is_some());
    let sum = sum.unwrap();
    let (handle, type_id, left) = (sum.handle(), sum.type_id(), sum.word(at::Add::left));
    let constant = insert(editor, Inst(0), op::ConstantInt, type_id, &[123_457, 0]);
    editor.replace(handle, op::Add, type_id, &[left, constant.0, 0]);
}

/// It goes ahead of every other function, so that all their numbers change.
fn add_a_function(editor: &mut Editor) {
    let main = editor.insts().find(|inst| inst.op() == op::Function).unwrap();
    let (before, pointer, mut fields) = (main.handle(), main.type_id(), main.operands().to_vec());
    let end = editor.insts().find(|inst| inst.op() == op::Ret).unwrap().handle();
    fields[at::Function::linkage] = linkage::INTERNAL;
    let added = insert(editor, before, op::Function, pointer, &fields);
    for op in [op::Label, op::Ret, op::FunctionEnd] {
        insert(editor, before, op, Id::NONE, &[]);
    }
    editor.llvm_mut().unwrap().set_name(added, b"added");
    insert(editor, end, op::Call, Id::NONE, &[added.0, fields[at::Function::value_type], 0, 0, 0]);
}

fn add_a_node(editor: &mut Editor) {
    let mut words = Vec::new();
    push_bytes(b"a new node", &mut words);
    let string = insert(editor, Inst(0), op::MetadataString, Id::NONE, &words);
    let node = insert(editor, Inst(0), op::MetadataTuple, Id::NONE, &[0, string.0]);
    let idents = editor.insts().find(|&inst| Metadata(inst).name() == b"llvm.ident").unwrap();
    let (handle, operands) = (idents.handle(), [idents.operands(), &[node.0]].concat());
    editor.replace(handle, op::NamedMetadata, Id::NONE, &operands);
}

fn original() -> Module {
    read(&bitcode_of(SHADER), 0).unwrap()
}

fn edited(edits: &[fn(&mut Editor)]) -> Vec<u8> {
    let mut editor = Editor::new(original());
    edits.iter().for_each(|edit| edit(&mut editor));
    to_bytes(&editor.finish()).unwrap()
}

#[test]
fn the_reader_finds_each_edit() {
    let module = read(&edited(&[change_a_constant, add_a_function, add_a_node]), 0).unwrap();
    let (before, after) = (text(&original()), text(&module));
    for edit in EDITS {
        assert!(after.contains(edit) && !before.contains(edit), "{edit}\n{after}");
    }
    assert_eq!(broken_rules(&module), [""; 0]);
    assert_eq!(edited(&[]), bitcode_of(SHADER));
}

#[test]
fn a_change_in_place_is_written() {
    let mut module = original();
    let main = symbols(&module).find(|symbol| symbol.op() == op::Function).unwrap().result();
    module.llvm_mut().unwrap().set_name(main, b"niam");
    assert!(text(&read(&to_bytes(&module).unwrap(), 0).unwrap()).contains("define void @niam()"));

    let mut module = original();
    let sum = module.insts().find(|inst| inst.op() == op::Add).unwrap().handle();
    module.operands_mut(sum).swap(at::Add::left, at::Add::right);
    assert_eq!(text(&read(&to_bytes(&module).unwrap(), 0).unwrap()), text(&module));
    assert_ne!(text(&module), text(&original()));
}

#[test]
fn what_nothing_uses_is_left_out() {
    let mut builder = Builder::extending(original());
    builder.metadata_string(b"unused");
    let module = read(&to_bytes(&builder.finish()).unwrap(), 0).unwrap();
    assert!(module.insts().all(|inst| Metadata(inst).text() != Some("unused")));
    assert!(named_metadata(&module, "dx.entryPoints").is_some());
}

#[test]
fn what_bitcode_would_misstate_is_refused() {
    let refusal = |edit: fn(&mut Editor)| {
        let source = "define i32 @f(i32 %x) {\n%y = add i32 %x, 1\nbr label %end\nend:\nret i32 %y\n}\n\
            define void @g(i32 %z) {\nret void\n}";
        let mut editor = Editor::new(parse(source).unwrap());
        edit(&mut editor);
        to_bytes(&editor.finish()).unwrap_err().message
    };
    fn find(editor: &Editor, op: spvdx_model::Op) -> Inst {
        editor.insts().filter(|inst| inst.op() == op).last().unwrap().handle()
    }
    assert!(refusal(|editor| editor.remove(find(editor, op::Add))).contains("not a value of its function"));
    assert!(refusal(|editor| editor.remove(find(editor, op::Br))).contains("no terminator"));
    assert!(refusal(|editor| editor.remove(find(editor, op::Parameter))).contains("other parameters"));
    let with_foreign_parameter = refusal(|editor| {
        let (sum, parameter) = (editor.inst(find(editor, op::Add)), editor.inst(find(editor, op::Parameter)).result());
        editor.replace_uses(sum.id(at::Add::left), parameter);
    });
    assert!(with_foreign_parameter.contains("not a value of its function"));
    let with_float_opcode = refusal(|editor| {
        let sum = editor.inst(find(editor, op::Add));
        let (handle, type_id, operands) = (sum.handle(), sum.type_id(), sum.operands().to_vec());
        editor.replace(handle, op::FAdd, type_id, &operands);
    });
    assert!(with_float_opcode.contains("`fadd` cannot be written"));
}

#[test]
#[ignore = "needs DXC"]
fn dxc_reads_each_edit() {
    let (is_read, listing) = dxc_tool(&["dxc", "-dumpbin"], &edited(&[change_a_constant, add_a_function, add_a_node]));
    assert!(is_read && EDITS.iter().all(|edit| listing.contains(edit)), "{listing}");

    let mut container = container_of(SHADER);
    container.set_bitcode(PartName::DXIL, edited(&[change_a_constant, add_a_node]));
    let (is_valid, report) = dxc_tool(&["dxv"], &spvdx_writers::dxil::container_bytes(&container));
    assert!(is_valid, "{report}");
}
