//! `dx.typeAnnotations`, and what of it stays in the program once reflection has a part of its own.

use spvdx_model::dxil::{ComponentType, Program, annotation_tag as tag, metadata_name};
use spvdx_model::llvm::{self, Builder, Metadata, Symbol, Type, at, op};
use spvdx_model::{Id, Module};

use super::assemble::tagged;

/// The tag that starts a list of functions.
const FUNCTIONS: u32 = 1;
/// How a parameter is passed.
const IN: u32 = 0;
const OUT: u32 = 1;
const IN_OUT: u32 = 2;
/// In a resource's record.
const NAME_FIELD: usize = 2;

fn component_of(ty: Type<'_>) -> Option<ComponentType> {
    let scalar = ty.pointee().unwrap_or(ty).scalar();
    let known = ComponentType::NAMED.iter().map(|row| row.0);
    known.filter(|it| it.is_float() == scalar.is_float()).find(|it| Some(it.bits()) == scalar.bits())
}

/// The result, then each parameter. DXC's linker needs these.
fn annotate_function(out: &mut Builder, function: Id, is_entry: bool, is_ray_tracing: bool) -> Id {
    let (ty, empty) = (out.value(function).id(at::Function::value_type), out.tuple(&[]));
    let types = out.ty(ty).return_type().into_iter().chain(out.ty(ty).parameters());
    let passed = types.enumerate().map(|(index, ty)| {
        let way = match index {
            0 if is_entry && !is_ray_tracing => IN,
            0 => OUT,
            // A hit's attributes come after the payload.
            _ if ty.is_pointer() && (index == 1 || !is_entry) => IN_OUT,
            _ => IN,
        };
        (way, component_of(ty))
    });
    let annotations = passed.collect::<Vec<_>>().into_iter().map(|(way, component)| {
        let component = component.map(|it| (tag::COMPONENT_TYPE, out.metadata_int(32, it.0.into())));
        let field = component.map_or(empty, |pair| tagged(out, &[pair]));
        let way = out.metadata_int(32, way.into());
        out.tuple(&[way, field, empty])
    });
    let annotations: Vec<_> = annotations.collect();
    out.tuple(&annotations)
}

/// `structs` is their list, or none. `stage_of` says of an entry point's function whether it traces rays.
pub fn annotate(out: &mut Builder, structs: Id, stage_of: impl Fn(Id) -> Option<bool>) {
    let is_own = |it: &Symbol<'_>| it.op() == op::Function && !it.name().starts_with(b"dx.");
    let functions: Vec<_> = llvm::symbols(out.module()).filter(is_own).map(|it| it.result()).collect();
    let mut elements = vec![out.metadata_int(32, FUNCTIONS.into())];
    for function in functions {
        let stage = stage_of(function);
        elements.extend([
            out.metadata_value(function),
            annotate_function(out, function, stage.is_some(), stage == Some(true)),
        ]);
    }
    let lists: Vec<_> = [structs, out.tuple(&elements)].into_iter().filter(|list| list.is_some()).collect();
    out.named_metadata(metadata_name::TYPE_ANNOTATIONS.as_bytes(), &lists);
}

/// The module of the `DXIL` part, and that of the `STAT` part, which has no code. As in DXC's output, the first has no
/// annotations or names of resources, but for a library's names and annotations of functions.
pub fn split_reflection(module: Module, program: &Program) -> [Module; 2] {
    let mut reflection = module.clone();
    reflection.retain(|inst| !inst.role().is_executed() && inst.op() != op::Label);
    llvm::prune(&mut reflection, |inst| inst.op() == op::Global);
    let annotations = llvm::named_metadata(&module, metadata_name::TYPE_ANNOTATIONS);
    let functions = annotations.and_then(|lists| lists.elements().next_back()).map(|list| list.result());
    let annotations = annotations.map(|lists| lists.result());
    let records =
        llvm::named_metadata(&module, metadata_name::RESOURCES).into_iter().flat_map(|it| it.element(0).elements());
    let records: Vec<_> = records.flat_map(Metadata::elements).map(|record| record.result()).collect();
    let mut out = Builder::extending(module);
    if program.is_library() {
        out.named_metadata(metadata_name::TYPE_ANNOTATIONS.as_bytes(), functions.as_slice());
    } else {
        let blank = out.metadata_string(b"");
        records.into_iter().for_each(|it| out.operands_mut(it)[at::MetadataTuple::elements + NAME_FIELD] = blank.0);
    }
    let mut module = out.finish();
    llvm::prune(&mut module, |inst| Some(inst.result()) == annotations);
    [module, reflection]
}
