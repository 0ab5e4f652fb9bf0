//! `dx.typeAnnotations`, and what of it stays in the program once reflection has a part of its own.

use rustc_hash::FxHashMap;
use spvdx_model::dxil::{
    ComponentType, FieldAnnotation, PayloadAnnotation, Program, annotation_tag as tag, metadata_name,
};
use spvdx_model::llvm::{self, Builder, Metadata, Symbol, Type, at, op};
use spvdx_model::{Id, InstRef, Module};

use super::assemble::{MASKS_VALIDATOR, numbers, tagged};
use crate::hub::ProgramNotes;

/// The tag that starts a list of functions.
const FUNCTIONS: u32 = 1;
/// How a parameter is passed.
const IN: u32 = 0;
const OUT: u32 = 1;
const IN_OUT: u32 = 2;
/// In a resource's record.
const NAME_FIELD: usize = 2;
/// The first shader model with payload access qualifiers.
const QUALIFIERS_MINOR: u32 = 6;

fn component_of(ty: Type<'_>) -> Option<ComponentType> {
    let scalar = ty.pointee().unwrap_or(ty).scalar();
    let known = ComponentType::NAMED.iter().map(|row| row.0);
    known.filter(|it| it.is_float() == scalar.is_float()).find(|it| Some(it.bits()) == scalar.bits())
}

/// The result, then each parameter, where the input does not say.
fn usual_fields(function: Symbol<'_>, is_entry: bool, has_signature_parameters: bool) -> Vec<FieldAnnotation> {
    let types = function.value_type().return_type().into_iter().chain(function.value_type().parameters());
    let field = |(index, ty): (usize, Type<'_>)| {
        let direction = match index {
            0 if has_signature_parameters => IN,
            0 => OUT,
            // A hit's attributes come after the payload.
            _ if ty.is_pointer() && (index == 1 || !is_entry) => IN_OUT,
            _ => IN,
        };
        FieldAnnotation { direction, component_type: component_of(ty).unwrap_or_default(), ..Default::default() }
    };
    types.enumerate().map(field).collect()
}

fn annotate_parameter(out: &mut Builder, field: &FieldAnnotation) -> Id {
    let number = |out: &mut Builder, tag, value: u32| (value != 0).then(|| (tag, out.metadata_int(32, value.into())));
    let pairs = [
        field.is_precise.then(|| (tag::PRECISE, out.metadata_int(1, 1))),
        field.matrix.map(|it| (tag::MATRIX, numbers(out, &[it.rows, it.columns, it.orientation.0]))),
        (!field.semantic.is_empty()).then(|| (tag::SEMANTIC, out.metadata_string(field.semantic.as_bytes()))),
        number(out, tag::INTERPOLATION, field.interpolation.0),
        number(out, tag::COMPONENT_TYPE, field.component_type.0),
        number(out, tag::VECTOR_SIZE, field.vector_size),
    ];
    let (pairs, empty) = (pairs.into_iter().flatten().collect::<Vec<_>>(), out.tuple(&[]));
    let properties = if pairs.is_empty() { empty } else { tagged(out, &pairs) };
    let direction = out.metadata_int(32, field.direction.into());
    out.tuple(&[direction, properties, empty])
}

/// Gives the access qualifiers back to each payload that still has its name and its members.
pub fn qualify_payloads(out: &mut Builder, notes: &ProgramNotes, minor: u32) {
    if notes.payloads.is_empty() || minor < QUALIFIERS_MINOR {
        return;
    }
    let structs = out.module().insts().filter(|inst| inst.op() == op::TypeNamedStruct).map(Type);
    let mut structs: FxHashMap<_, _> =
        structs.map(|ty| (ty.name().to_vec(), (ty.result(), ty.members().len()))).collect();
    let mut records = Vec::new();
    for (name, access) in &notes.payloads {
        let Some((ty, _)) = structs.remove(name).filter(|&(_, members)| members == access.len()) else { continue };
        let member = |&bits: &u32| numbers(out, &[tag::PAYLOAD_ACCESS, bits & PayloadAnnotation::ACCESS_BITS]);
        let (members, subject) = (access.iter().map(member).collect::<Vec<_>>(), out.undef(ty));
        let fields = [out.metadata_int(32, tag::STRUCTS.into()), out.metadata_value(subject), out.tuple(&members)];
        records.push(out.tuple(&fields));
    }
    if !records.is_empty() {
        out.named_metadata(metadata_name::PAYLOAD_ANNOTATIONS.as_bytes(), &records);
    }
}

/// `structs` is their list, or none. `stage_of` says of an entry point's function whether it has a signature. DXC's linker
/// needs the annotations of functions.
pub fn annotate(out: &mut Builder, structs: Id, notes: &ProgramNotes, stage_of: impl Fn(Id) -> Option<bool>) {
    let is_own = |it: &Symbol<'_>| it.op() == op::Function && !it.name().starts_with(b"dx.");
    let functions: Vec<_> = llvm::symbols(out.module()).filter(is_own).map(|it| it.result()).collect();
    let mut elements = vec![out.metadata_int(32, FUNCTIONS.into())];
    for function in functions {
        let (stage, symbol) = (stage_of(function), Symbol(out.module().def(function)));
        let usual = usual_fields(symbol, stage.is_some(), stage == Some(true));
        let fields = notes.functions.get(symbol.name()).filter(|known| known.len() == usual.len()).unwrap_or(&usual);
        let parameters: Vec<_> = fields.iter().map(|field| annotate_parameter(out, field)).collect();
        elements.extend([out.metadata_value(function), out.tuple(&parameters)]);
    }
    let lists: Vec<_> = [structs, out.tuple(&elements)].into_iter().filter(|list| list.is_some()).collect();
    out.named_metadata(metadata_name::TYPE_ANNOTATIONS.as_bytes(), &lists);
}

/// The module of the `DXIL` part, and that of the `STAT` part, which has no code. As in DXC's output, the first has no
/// annotations or names of resources, but for a library's names and annotations of functions.
pub fn split_reflection(module: &Module, program: &Program) -> [Module; 2] {
    let mut reflection = module.clone();
    reflection.retain(|inst| !inst.role().is_executed() && inst.op() != op::Label);
    // The writer leaves out whatever else nothing uses.
    if llvm::symbols(module).any(|symbol| symbol.op() == op::Global) {
        llvm::prune(&mut reflection, |inst| inst.op() == op::Global);
    }
    let annotations = llvm::named_metadata(module, metadata_name::TYPE_ANNOTATIONS);
    let mut out = Builder::extending(module.clone());
    if program.is_library() || !program.validator_at_least(MASKS_VALIDATOR) {
        let functions = annotations.and_then(|lists| lists.elements().next_back()).map(|list| list.result());
        out.named_metadata(metadata_name::TYPE_ANNOTATIONS.as_bytes(), functions.as_slice());
    }
    let lists = llvm::named_metadata(module, metadata_name::RESOURCES).filter(|_| !program.is_library());
    if let Some(lists) = lists {
        let is_blank = |inst: &InstRef<'_>| Metadata(*inst).bytes() == Some(b"");
        let blank =
            module.insts().find(is_blank).map_or_else(|| out.push(op::MetadataString, Id::NONE, &[0]), InstRef::result);
        for record in lists.element(0).elements().flat_map(Metadata::elements) {
            out.operands_mut(record.result())[at::MetadataTuple::elements + NAME_FIELD] = blank.0;
        }
    }
    let mut module = out.finish();
    module.retain(|inst| annotations.is_none_or(|lists| lists.result() != inst.result()));
    [module, reflection]
}
