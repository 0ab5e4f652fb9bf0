//! What only Direct3D says about a whole program. SPIR-V keeps it as `OpSourceExtension`s, which drivers ignore.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spvdx_model::dxil::{
    ComponentType, FieldAnnotation, HitGroupType, InterpolationMode, MatrixOrientation, MatrixShape, Program,
    ResourceClass, ShaderFlags, StructAnnotation, Subobject, SubobjectBody as Body, SubobjectKind as Kind,
};
use spvdx_model::llvm::{Metadata, Type, Value};
use spvdx_model::{Id, Inst, Module};
use spvdx_model::{from_hexadecimal, to_hexadecimal};

use super::note_text::{joined, list};

/// Each text is this, a key, a space and a value.
const PREFIX: &str = "spvdx.dxil.";
/// The flags that only tell the driver how to compile.
const HINTS: u64 =
    ShaderFlags::DISABLE_OPTIMIZATIONS.0 | ShaderFlags::DISABLE_MATH_REFACTORING.0 | ShaderFlags::ALL_RESOURCES_BOUND.0;
/// Keeps each text far below the size of an instruction.
const LETTERS_IN_TEXT: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct ProgramNotes {
    pub flags: ShaderFlags,
    /// Whether it is a library, though it may hold one shader and nothing else.
    pub is_library: bool,
    /// Whether its code has values of minimum precision, of any kind.
    pub has_min_precision: bool,
    pub has_msad: bool,
    /// Whether it was compiled for 16-bit types, though its code may have none.
    pub has_native_16_bit: bool,
    /// Whether two resources may be views of the same memory.
    pub may_alias: bool,
    /// The minor version of its validator, if that is older than [`Self::USUAL_VALIDATOR`].
    pub old_validator: Option<u32>,
    /// Where a linker puts a library's resources that have no register.
    pub auto_binding_space: Option<u32>,
    /// Serialised, or empty.
    pub root_signature: Vec<u8>,
    pub subobjects: Vec<Subobject>,
    /// The name of each payload's struct, with the access qualifiers of its members.
    pub payloads: Vec<(Vec<u8>, Vec<u32>)>,
    /// The result and the parameters of functions, by name.
    pub functions: BTreeMap<Vec<u8>, Vec<FieldAnnotation>>,
    /// Whether the program annotates its functions, where that is not [usual](Self::usually_annotates_functions).
    pub annotates_functions: Option<bool>,
    /// The structs that the program annotates, in order. Usually only reflection does.
    pub structs: Vec<NotedStruct>,
    /// Whether the program has the names of its resources, though it is no library.
    pub names_resources: bool,
}

#[derive(Clone, Debug)]
pub struct NotedStruct {
    pub name: Vec<u8>,
    /// None for a struct in a resource, whose members SPIR-V declares.
    pub annotation: Option<StructAnnotation>,
}

impl ProgramNotes {
    pub const USUAL_VALIDATOR: u32 = 8;
    /// From this validator on, signatures say which components are used, and the program has no annotations.
    pub const MASKS_VALIDATOR: u32 = 5;

    pub fn usually_annotates_functions(is_library: bool, validator: u32) -> bool {
        is_library || validator < Self::MASKS_VALIDATOR
    }

    pub fn of(module: &Module, program: &Program) -> Self {
        let name = |id| Value(module.def(id)).name().to_vec();
        let functions = program.annotations.functions.iter();
        let (is_library, annotates_functions) = (program.is_library(), functions.len() > 0);
        let old_validator =
            Some(program.validator_version.minor).filter(|_| !program.validator_at_least(Self::USUAL_VALIDATOR));
        let is_usual = Self::usually_annotates_functions(is_library, old_validator.unwrap_or(Self::USUAL_VALIDATOR));
        let has_uavs = !program.resources.of_class(ResourceClass::Uav).is_empty()
            || program.flags.has(ShaderFlags::RESOURCE_HEAP_INDEXING);
        Self {
            flags: ShaderFlags(program.flags.0 & HINTS),
            has_native_16_bit: !program.uses_min_precision(),
            may_alias: has_uavs && program.dxil_at_least(7) && !program.flags.has(ShaderFlags::RESOURCES_MAY_NOT_ALIAS),
            is_library,
            has_min_precision: program.uses_min_precision() && program.flags.has(ShaderFlags::LOW_PRECISION),
            has_msad: program.flags.has(ShaderFlags::MSAD),
            old_validator,
            auto_binding_space: program.auto_binding_space,
            root_signature: program.root_signature.clone(),
            subobjects: program.subobjects.clone(),
            payloads: noted_payloads(module, program),
            functions: functions.map(|(&function, fields)| (name(function), fields.clone())).collect(),
            annotates_functions: Some(annotates_functions).filter(|&it| it != is_usual),
            structs: noted_structs(module, program),
            names_resources: !is_library && program.resources.all().iter().any(|it| !it.name.is_empty()),
        }
    }

    /// A long value goes on in further texts with its key.
    pub fn texts(&self) -> Vec<String> {
        let number = |number: Option<u64>| number.map_or_else(String::new, |it| it.to_string());
        let payloads = self.payloads.iter().map(|(name, access)| Record::new(access, [&name[..]]));
        let functions = self.functions.iter().map(|(name, fields)| function_record(name, fields));
        let values = [
            ("flags", number(Some(self.flags.0).filter(|&flags| flags != 0))),
            ("library", number(self.is_library.then_some(1))),
            ("min-precision", number(self.has_min_precision.then_some(1))),
            ("msad", number(self.has_msad.then_some(1))),
            ("16-bit-types", number(self.has_native_16_bit.then_some(1))),
            ("may-alias", number(self.may_alias.then_some(1))),
            ("validator", number(self.old_validator.map(u64::from))),
            ("auto-binding-space", number(self.auto_binding_space.map(u64::from))),
            ("root-signature", to_hexadecimal(&self.root_signature)),
            ("subobjects", self.subobjects.iter().map(|it| subobject_record(it).spell()).collect()),
            ("payloads", payloads.map(|record| record.spell()).collect()),
            ("functions", functions.map(|record| record.spell()).collect()),
            ("annotates-functions", number(self.annotates_functions.map(u64::from))),
            ("structs", self.structs.iter().map(|it| struct_record(it).spell()).collect()),
            ("names-resources", number(self.names_resources.then_some(1))),
        ];
        let pieces = values.iter().flat_map(|(key, value)| {
            let pieces = value.as_bytes().chunks(LETTERS_IN_TEXT);
            pieces.map(move |piece| format!("{PREFIX}{key} {}", String::from_utf8_lossy(piece)))
        });
        pieces.collect()
    }

    /// Any text but one of [`Self::texts`] is only a comment.
    pub fn read(texts: &[String]) -> Self {
        let value = |key| -> String {
            texts.iter().filter_map(|text| text.strip_prefix(PREFIX)?.strip_prefix(key)?.strip_prefix(' ')).collect()
        };
        let records = |key| value(key).split_terminator(';').filter_map(Record::parse).collect::<Vec<_>>().into_iter();
        Self {
            flags: ShaderFlags(value("flags").parse().unwrap_or(0) & HINTS),
            is_library: value("library") == "1",
            has_min_precision: value("min-precision") == "1",
            has_msad: value("msad") == "1",
            has_native_16_bit: value("16-bit-types") == "1",
            may_alias: value("may-alias") == "1",
            old_validator: value("validator").parse().ok().filter(|&minor| minor < Self::USUAL_VALIDATOR),
            auto_binding_space: value("auto-binding-space").parse().ok(),
            root_signature: from_hexadecimal(&value("root-signature")).unwrap_or_default(),
            subobjects: records("subobjects").filter_map(read_subobject).collect(),
            payloads: records("payloads").filter_map(|mut it| Some((it.strings.pop()?, it.numbers))).collect(),
            functions: records("functions").filter_map(read_function).collect(),
            annotates_functions: value("annotates-functions").parse().ok().map(|number: u32| number != 0),
            structs: records("structs").filter_map(read_struct).collect(),
            names_resources: value("names-resources") == "1",
        }
    }
}

/// DXC lists all payloads in one record, of which its validator, and so the model, reads only the first.
fn noted_payloads(module: &Module, program: &Program) -> Vec<(Vec<u8>, Vec<u32>)> {
    let mut records: Vec<_> = program.annotations.payloads.values().map(|annotation| annotation.node).collect();
    records.sort_unstable();
    let pairs = records.into_iter().flat_map(|node| {
        let record = Metadata(module.inst(node));
        record.elements().skip(1).step_by(2).zip(record.elements().skip(2).step_by(2))
    });
    let note = |(subject, members): (Metadata<'_>, Metadata<'_>)| {
        let access = members.elements().map(|member| member.element(1).int().unwrap_or(0) as u32);
        Some((subject.value()?.ty().name().to_vec(), access.collect()))
    };
    pairs.filter_map(note).collect()
}

fn noted_structs(module: &Module, program: &Program) -> Vec<NotedStruct> {
    let mut structs: Vec<_> = program.annotations.structs.iter().collect();
    if structs.is_empty() {
        return Vec::new();
    }
    let resources = program.resources.all().iter().map(|it| it.single_type(module));
    let in_resources: FxHashSet<_> = super::types_within(resources).iter().map(|ty| ty.result()).collect();
    structs.sort_by_key(|(_, annotation)| annotation.position);
    let note = |(ty, annotation): (&Id, &StructAnnotation)| NotedStruct {
        name: Type(module.def(*ty)).name().to_vec(),
        annotation: (!in_resources.contains(ty)).then(|| annotation.clone()),
    };
    structs.into_iter().map(note).collect()
}

/// Spelled as numbers with commas, then each string in hexadecimal after a space, then a semicolon.
struct Record {
    numbers: Vec<u32>,
    strings: Vec<Vec<u8>>,
}

impl Record {
    fn new<'a>(numbers: &[u32], strings: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self { numbers: numbers.to_vec(), strings: strings.into_iter().map(<[u8]>::to_vec).collect() }
    }

    fn spell(&self) -> String {
        let numbers = joined(&self.numbers);
        self.strings.iter().fold(numbers, |text, string| text + " " + &to_hexadecimal(string)) + ";"
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let numbers = list(words.next()?)?;
        Some(Self { numbers, strings: words.map(from_hexadecimal).collect::<Option<_>>()? })
    }
}

fn subobject_record(subobject: &Subobject) -> Record {
    let ([first, second], strings) = match &subobject.body {
        Body::StateObjectConfig { flags } => ([*flags, 0], Vec::new()),
        Body::RootSignature { bytes, .. } => ([0, 0], vec![&bytes[..]]),
        Body::Association { subobject, exports } => {
            ([0, 0], [subobject].into_iter().chain(exports).map(String::as_bytes).collect())
        }
        Body::ShaderConfig { max_payload_bytes, max_attribute_bytes } => {
            ([*max_payload_bytes, *max_attribute_bytes], Vec::new())
        }
        Body::PipelineConfig { max_recursion_depth, flags } => ([*max_recursion_depth, *flags], Vec::new()),
        Body::HitGroup { kind, intersection, any_hit, closest_hit } => {
            ([kind.0, 0], [intersection, any_hit, closest_hit].map(String::as_bytes).to_vec())
        }
    };
    Record::new(&[subobject.kind.0, first, second], [subobject.name.as_bytes()].into_iter().chain(strings))
}

fn read_subobject(record: Record) -> Option<Subobject> {
    let ([kind, first, second], mut strings) = (record.numbers.try_into().ok()?, record.strings.into_iter());
    let text = |bytes| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let name = text(strings.next()?).filter(|name| !name.is_empty())?;
    let body = match Kind(kind) {
        Kind::StateObjectConfig => Body::StateObjectConfig { flags: first },
        Kind::GlobalRootSignature | Kind::LocalRootSignature => {
            Body::RootSignature { bytes: strings.next()?, text: String::new() }
        }
        Kind::SubobjectToExportsAssociation => {
            Body::Association { subobject: text(strings.next()?)?, exports: strings.map(text).collect::<Option<_>>()? }
        }
        Kind::RaytracingShaderConfig => Body::ShaderConfig { max_payload_bytes: first, max_attribute_bytes: second },
        Kind::RaytracingPipelineConfig => Body::PipelineConfig { max_recursion_depth: first, flags: 0 },
        Kind::RaytracingPipelineConfig1 => Body::PipelineConfig { max_recursion_depth: first, flags: second },
        Kind::HitGroup => {
            let [intersection, any_hit, closest_hit] =
                strings.map(text).collect::<Option<Vec<_>>>()?.try_into().ok()?;
            Body::HitGroup { kind: HitGroupType(first), intersection, any_hit, closest_hit }
        }
        _ => return None,
    };
    Some(Subobject { node: Inst::NONE, name, kind: Kind(kind), body })
}

/// What members and parameters both have, after a member's offset or a parameter's direction.
fn field_numbers(first: u32, it: &FieldAnnotation) -> [u32; 8] {
    let [rows, columns, order] = it.matrix.map_or([0; 3], |it| [it.rows, it.columns, it.orientation.0]);
    [first, it.component_type.0, it.vector_size, rows, columns, order, it.interpolation.0, it.is_precise.into()]
}

fn read_field(numbers: &[u32; 8], semantic: &[u8]) -> FieldAnnotation {
    let &[_, component, vector_size, rows, columns, order, interpolation, is_precise] = numbers;
    FieldAnnotation {
        component_type: ComponentType(component),
        vector_size,
        matrix: (rows != 0).then_some(MatrixShape { rows, columns, orientation: MatrixOrientation(order) }),
        interpolation: InterpolationMode(interpolation),
        is_precise: is_precise != 0,
        semantic: String::from_utf8_lossy(semantic).into_owned(),
        ..FieldAnnotation::default()
    }
}

fn function_record(name: &[u8], fields: &[FieldAnnotation]) -> Record {
    let numbers: Vec<_> = fields.iter().flat_map(|it| field_numbers(it.direction, it)).collect();
    Record::new(&numbers, fields.iter().map(|field| field.semantic.as_bytes()).chain([name]))
}

fn read_function(mut record: Record) -> Option<(Vec<u8>, Vec<FieldAnnotation>)> {
    let name = record.strings.pop()?;
    let fields = record.numbers.as_chunks().0.iter().zip(&record.strings);
    let parameter = |(numbers, semantic): (&[u32; 8], &Vec<u8>)| FieldAnnotation {
        direction: numbers[0],
        ..read_field(numbers, semantic)
    };
    Some((name, fields.map(parameter).collect()))
}

fn struct_record(NotedStruct { name, annotation }: &NotedStruct) -> Record {
    let fields = annotation.iter().flat_map(|it| &it.fields);
    let members = fields.clone().flat_map(|it| field_numbers(it.offset.unwrap_or(0), it));
    let numbers: Vec<_> = annotation.iter().map(|it| it.size).chain(members).collect();
    Record::new(&numbers, fields.flat_map(|it| [it.name.as_bytes(), it.semantic.as_bytes()]).chain([&name[..]]))
}

fn read_struct(mut record: Record) -> Option<NotedStruct> {
    let name = record.strings.pop()?;
    let member = |(numbers, [name, semantic]): (&[u32; 8], &[Vec<u8>; 2])| FieldAnnotation {
        name: String::from_utf8_lossy(name).into_owned(),
        offset: Some(numbers[0]),
        ..read_field(numbers, semantic)
    };
    let annotation = record.numbers.split_first().map(|(&size, numbers)| {
        let fields = numbers.as_chunks().0.iter().zip(record.strings.as_chunks().0).map(member).collect();
        StructAnnotation { size, fields, ..StructAnnotation::default() }
    });
    Some(NotedStruct { name, annotation })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_read_back_and_damaged_records_are_not() {
        let body = Body::RootSignature { bytes: vec![7; LETTERS_IN_TEXT], text: String::new() };
        let subobject = Subobject { node: Inst::NONE, name: "a; b".into(), kind: Kind::LocalRootSignature, body };
        let mut texts = ProgramNotes { subobjects: vec![subobject.clone()], ..ProgramNotes::default() }.texts();
        assert_eq!(texts.len(), 3);
        texts.extend(["spvdx.dxil.subobjects 99,0,0 61;0,0 61;0,0,0;0,0,0 6z;".into(), "GL_EXT_ray_tracing".into()]);
        assert_eq!(ProgramNotes::read(&texts).subobjects, [subobject]);
    }
}
