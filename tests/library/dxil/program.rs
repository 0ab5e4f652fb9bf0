//! The typed view gives what the HLSL says.

use spvdx_model::analysis::{CallGraph, Functions};
use spvdx_model::dxil::*;
use spvdx_model::llvm::{Builder, Value, op};

use super::module_of;

#[test]
fn a_library_has_each_entry_point_with_its_properties() {
    let program = Program::read(&module_of("entry-points", PartName::DXIL));
    assert_eq!((program.profile(), &program.errors[..]), ("lib_6_8".into(), &[][..]));
    let entry = |name: &str| program.entry_points.iter().find(|entry| entry.name == name).unwrap();
    assert_eq!(entry("average").num_threads, [2, 2, 64]);
    assert_eq!(entry("average").wave_size, WaveSize { min: 16, max: 64, preferred: 32 });
    assert_eq!((entry("fill").kind, entry("fill").inputs[0].kind), (ShaderKind::Pixel, SemanticKind::PrimitiveID));
    assert_eq!(entry("place").inputs[0].semantic(), "POSITION");
}

#[test]
fn a_handle_leads_to_its_resource_however_it_is_made() {
    for name in ["entry-points", "semantics.compute", "bindless-materials.sm66"] {
        let module = module_of(name, PartName::DXIL);
        let program = Program::read(&module);
        let calls = module.insts().filter_map(|inst| Opcode::of_value(Value(inst)));
        let accesses = [Opcode::BufferLoad, Opcode::BufferStore, Opcode::RawBufferLoad, Opcode::RawBufferStore];
        let handles =
            calls.filter(|(opcode, _)| accesses.contains(opcode)).map(|(_, call)| program.handle(call.argument(1)));
        let kinds: Vec<_> =
            handles.map(|handle| (handle.resource.unwrap().kind, handle.properties().unwrap().kind())).collect();
        assert!(!kinds.is_empty() && kinds.iter().all(|(declared, used)| declared == used), "{name}: {kinds:?}");
    }
}

#[test]
fn each_function_has_its_own_requirements() {
    let module = module_of("entry-points", PartName::DXIL);
    let (program, functions) = (Program::read(&module), Functions::new(&module));
    let requirements = Requirements::new(&module, &program, &functions, &CallGraph::new(&module, &functions));
    let needs = |name: &str| {
        let entry = program.entry_points.iter().find(|entry| entry.name == name).unwrap();
        let needs = requirements.functions[functions.opened_by(module.def(entry.function)).unwrap().index as usize];
        (needs.shader_model.minor, needs.flags.has(ShaderFlags::WAVE_OPERATIONS))
    };
    assert_eq!([needs("place"), needs("clear"), needs("average")], [(0, false), (6, false), (8, true)]);
    assert_eq!(requirements.flags.derived(), program.flags.derived());
}

/// DXC writes an array as data, and Mesa as an aggregate.
#[test]
fn an_array_of_constants_is_read_as_data() {
    let mut module = module_of("entry-points", PartName::DXIL);
    assert!(Program::read(&module).view_id_state.is_empty());
    let mut out = Builder::extending(module);
    let int = out.int_type(32);
    let (ty, elements) = (out.array_type(int, 3), [4, 0, 7].map(|it| out.int(32, it).0));
    let array = out.intern(op::ConstantAggregate, ty, &elements);
    let value = out.metadata_value(array);
    let node = out.tuple(&[value]);
    out.named_metadata(metadata_name::VIEW_ID_STATE.as_bytes(), &[node]);
    module = out.finish();
    let program = Program::read(&module);
    assert_eq!((program.view_id_state, program.errors), (vec![4, 0, 7], vec![]));
}
