//! `dx.typeAnnotations`, and what of it stays in the program once reflection has a part of its own.

use rustc_hash::FxHashMap;
use spvdx_model::dxil::{
    ComponentType, FieldAnnotation, PayloadAnnotation, Program, StructAnnotation, annotation_tag as tag, metadata_name,
    without_arrays,
};
use spvdx_model::llvm::{self, Builder, Metadata, Symbol, Type, at, op};
use spvdx_model::{Id, InstRef, Module};

use super::assemble::{numbers, tagged};
use crate::hub::{NotedStruct, ProgramNotes, struct_name};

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
/// The first in whose programs DXC says which members are used and gives template arguments, and the sizes of vectors.
const USAGE_MINOR: u32 = 5;
const VECTOR_SIZE_MINOR: u32 = 8;
/// Metadata that only [`split_reflection`] sees: the program's own annotations, and a sign that it keeps its names.
const OF_PROGRAM: &str = "spvdx.programAnnotations";
const WITH_NAMES: &str = "spvdx.programNames";

pub struct AnnotatedStruct {
    pub ty: Id,
    pub annotation: StructAnnotation,
    /// The type that is its template argument, or none.
    pub argument: Id,
}

/// What the program annotates, beside the structs that its notes name. Reflection annotates everything.
pub struct InProgram {
    pub minor: u32,
    pub annotates_functions: bool,
}

/// Which of the later tags a list has.
#[derive(Clone, Copy)]
struct Detail {
    has_usage: bool,
    has_vector_sizes: bool,
}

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

/// For a member or a parameter of type `ty`.
fn annotate_field(out: &mut Builder, field: &FieldAnnotation, ty: Id, detail: Detail) -> Id {
    let number = |out: &mut Builder, tag, value: u32| (value != 0).then(|| (tag, out.metadata_int(32, value.into())));
    let held = without_arrays(out.ty(ty).pointee().unwrap_or(out.ty(ty))).0;
    let lanes = held.lanes().filter(|_| field.matrix.is_none()).map_or(field.vector_size, |lanes| lanes as u32);
    let pairs = [
        field.offset.map(|_| (tag::NAME, out.metadata_string(field.name.as_bytes()))),
        field.is_precise.then(|| (tag::PRECISE, out.metadata_int(1, 1))),
        field.matrix.map(|it| (tag::MATRIX, numbers(out, &[it.rows, it.columns, it.orientation.0]))),
        field.offset.map(|offset| (tag::OFFSET, out.metadata_int(32, offset.into()))),
        (!field.semantic.is_empty()).then(|| (tag::SEMANTIC, out.metadata_string(field.semantic.as_bytes()))),
        number(out, tag::INTERPOLATION, field.interpolation.0),
        number(out, tag::COMPONENT_TYPE, field.component_type.0),
        (field.is_used && detail.has_usage).then(|| (tag::USED, out.metadata_int(1, 1))),
        number(out, tag::VECTOR_SIZE, if detail.has_vector_sizes { lanes } else { 0 }),
    ];
    let pairs: Vec<_> = pairs.into_iter().flatten().collect();
    if pairs.is_empty() { out.tuple(&[]) } else { tagged(out, &pairs) }
}

/// None if it is empty.
fn list_structs<'a>(out: &mut Builder, structs: impl Iterator<Item = &'a AnnotatedStruct>, detail: Detail) -> Id {
    let mut list = vec![out.metadata_int(32, tag::STRUCTS.into())];
    for &AnnotatedStruct { ty, ref annotation, argument } in structs {
        let members: Vec<_> = out.ty(ty).members().map(|member| member.result()).collect();
        let mut elements = vec![out.metadata_int(32, annotation.size.into())];
        elements
            .extend(annotation.fields.iter().zip(members).map(|(field, ty)| annotate_field(out, field, ty, detail)));
        if argument.is_some() && detail.has_usage {
            let argument = [(tag::TYPE_ARGUMENT, sample_of(out, argument))];
            let argument = tagged(out, &argument);
            let arguments = out.tuple(&[argument]);
            elements.push(tagged(out, &[(tag::TEMPLATE_ARGUMENTS, arguments)]));
        }
        list.extend([sample_of(out, ty), out.tuple(&elements)]);
    }
    if list.len() == 1 { Id::NONE } else { out.tuple(&list) }
}

/// Metadata names a type by an undefined value of it.
fn sample_of(out: &mut Builder, ty: Id) -> Id {
    let value = out.undef(ty);
    out.metadata_value(value)
}

fn list_functions(out: &mut Builder, functions: &[(Id, Vec<FieldAnnotation>)], detail: Detail) -> Id {
    let (mut list, empty) = (vec![out.metadata_int(32, FUNCTIONS.into())], out.tuple(&[]));
    for (function, fields) in functions {
        let ty = Symbol(out.module().def(*function)).value_type();
        let types: Vec<_> = ty.return_type().into_iter().chain(ty.parameters()).map(|ty| ty.result()).collect();
        let annotate = |(field, ty): (&FieldAnnotation, Id)| {
            let elements =
                [out.metadata_int(32, field.direction.into()), annotate_field(out, field, ty, detail), empty];
            out.tuple(&elements)
        };
        let parameters: Vec<_> = fields.iter().zip(types).map(annotate).collect();
        list.extend([out.metadata_value(*function), out.tuple(&parameters)]);
    }
    out.tuple(&list)
}

/// Without the prefixes and the number by which one of HLSL's structs is several types.
fn source_name(name: &[u8]) -> Vec<u8> {
    let name = String::from_utf8_lossy(name);
    let name = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(&*name, |it| it.0);
    struct_name(name).into()
}

/// The noted structs that the output still has, in their order, and then the other structs of resources.
fn sort_structs(out: &Builder, of_resources: Vec<AnnotatedStruct>, noted: &[NotedStruct]) -> [Vec<AnnotatedStruct>; 2] {
    if noted.is_empty() {
        return [Vec::new(), of_resources];
    }
    let positions: FxHashMap<_, _> = of_resources.iter().enumerate().map(|(at, it)| (it.ty, at)).collect();
    let mut candidates = FxHashMap::<_, Vec<Type<'_>>>::default();
    for ty in out.module().insts().rev().filter(|inst| inst.op() == op::TypeNamedStruct).map(Type) {
        candidates.entry((source_name(ty.name()), positions.contains_key(&ty.result()))).or_default().push(ty);
    }
    let mut others: Vec<_> = of_resources.into_iter().map(Some).collect();
    let find = |NotedStruct { name, annotation }: &NotedStruct| {
        let ty = candidates.get_mut(&(source_name(name), annotation.is_none()))?.pop()?;
        let Some(annotation) = annotation else { return others[positions[&ty.result()]].take() };
        let fits = [0, ty.members().len()].contains(&annotation.fields.len());
        fits.then(|| AnnotatedStruct { ty: ty.result(), annotation: annotation.clone(), argument: Id::NONE })
    };
    [noted.iter().filter_map(find).collect(), others.into_iter().flatten().collect()]
}

/// Gives the access qualifiers back to each payload that still has its name and its members.
pub fn qualify_payloads(out: &mut Builder, notes: &ProgramNotes, minor: u32) {
    if notes.payloads.is_empty() || minor < QUALIFIERS_MINOR {
        return;
    }
    let structs = out.module().insts().filter(|inst| inst.op() == op::TypeNamedStruct).map(Type);
    let mut structs: FxHashMap<_, _> =
        structs.map(|ty| (ty.name().to_vec(), (ty.result(), ty.members().len()))).collect();
    let mut list = vec![out.metadata_int(32, tag::STRUCTS.into())];
    for (name, access) in &notes.payloads {
        let Some((ty, _)) = structs.remove(name).filter(|&(_, members)| members == access.len()) else { continue };
        let member = |&bits: &u32| numbers(out, &[tag::PAYLOAD_ACCESS, bits & PayloadAnnotation::ACCESS_BITS]);
        let members: Vec<_> = access.iter().map(member).collect();
        list.extend([sample_of(out, ty), out.tuple(&members)]);
    }
    if list.len() > 1 {
        let record = out.tuple(&list);
        out.named_metadata(metadata_name::PAYLOAD_ANNOTATIONS.as_bytes(), &[record]);
    }
}

/// `stage_of` says of an entry point's function whether it has a signature. DXC's linker needs the annotations of
/// functions.
pub fn annotate(
    out: &mut Builder,
    of_resources: Vec<AnnotatedStruct>,
    notes: &ProgramNotes,
    program: InProgram,
    stage_of: impl Fn(Id) -> Option<bool>,
) {
    let is_own = |it: &Symbol<'_>| it.op() == op::Function && !it.name().starts_with(b"dx.");
    let with_fields = |function: Symbol<'_>| {
        let stage = stage_of(function.result());
        let usual = usual_fields(function, stage.is_some(), stage == Some(true));
        let noted = notes.functions.get(function.name()).filter(|known| known.len() == usual.len());
        (function.result(), noted.cloned().unwrap_or(usual))
    };
    let functions: Vec<_> = llvm::symbols(out.module()).filter(is_own).map(with_fields).collect();
    let [noted, others] = sort_structs(out, of_resources, &notes.structs);
    let name_lists = |out: &mut Builder, name: &str, lists: [Id; 2]| {
        let lists: Vec<_> = lists.into_iter().filter(|list| list.is_some()).collect();
        if !lists.is_empty() {
            out.named_metadata(name.as_bytes(), &lists);
        }
    };
    let detail = Detail { has_usage: true, has_vector_sizes: notes.old_validator.is_none() };
    let lists = [list_structs(out, noted.iter().chain(&others), detail), list_functions(out, &functions, detail)];
    name_lists(out, metadata_name::TYPE_ANNOTATIONS, lists);
    let detail =
        Detail { has_usage: program.minor >= USAGE_MINOR, has_vector_sizes: program.minor >= VECTOR_SIZE_MINOR };
    let functions = if program.annotates_functions { list_functions(out, &functions, detail) } else { Id::NONE };
    let structs = list_structs(out, noted.iter(), detail);
    name_lists(out, OF_PROGRAM, [structs, functions]);
    if notes.names_resources {
        out.named_metadata(WITH_NAMES.as_bytes(), &[]);
    }
}

/// The module of the `DXIL` part, and that of the `STAT` part, which has no code. As in DXC's output, the first has only
/// some annotations, and no names of resources unless it is a library.
pub fn split_reflection(module: &Module, program: &Program) -> [Module; 2] {
    let [all, own, with_names] =
        [metadata_name::TYPE_ANNOTATIONS, OF_PROGRAM, WITH_NAMES].map(|name| llvm::named_metadata(module, name));
    let is_among = |inst: InstRef<'_>, lists: &[Option<Metadata<'_>>]| {
        inst.op() == op::NamedMetadata && lists.iter().flatten().any(|list| list.result() == inst.result())
    };
    let mut reflection = module.clone();
    reflection
        .retain(|inst| !inst.role().is_executed() && inst.op() != op::Label && !is_among(inst, &[own, with_names]));
    // The writer leaves out whatever else nothing uses.
    if llvm::symbols(module).any(|symbol| symbol.op() == op::Global) {
        llvm::prune(&mut reflection, |inst| inst.op() == op::Global);
    }
    let mut out = Builder::extending(module.clone());
    if let Some(own) = own {
        let lists: Vec<_> = own.elements().map(|list| list.result()).collect();
        out.named_metadata(metadata_name::TYPE_ANNOTATIONS.as_bytes(), &lists);
    }
    let lists = llvm::named_metadata(module, metadata_name::RESOURCES)
        .filter(|_| !program.is_library() && with_names.is_none());
    if let Some(lists) = lists {
        let is_blank = |inst: &InstRef<'_>| Metadata(*inst).bytes() == Some(b"");
        let blank =
            module.insts().find(is_blank).map_or_else(|| out.push(op::MetadataString, Id::NONE, &[0]), InstRef::result);
        for record in lists.element(0).elements().flat_map(Metadata::elements) {
            out.operands_mut(record.result())[at::MetadataTuple::elements + NAME_FIELD] = blank.0;
        }
    }
    let mut module = out.finish();
    module.retain(|inst| !is_among(inst, &[all, own, with_names]));
    [module, reflection]
}
