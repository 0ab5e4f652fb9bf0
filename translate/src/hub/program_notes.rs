//! What only Direct3D says about a whole program. SPIR-V keeps it as `OpSourceExtension`s, which drivers ignore.

use std::collections::BTreeMap;

use spvdx_model::Inst;
use spvdx_model::Module;
use spvdx_model::dxil::{
    ComponentType, FieldAnnotation, HitGroupType, InterpolationMode, MatrixOrientation, MatrixShape, Program,
    ResourceClass, ShaderFlags, Subobject, SubobjectBody as Body, SubobjectKind as Kind,
};
use spvdx_model::llvm::Value;

use super::direct3d::{joined, list};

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
    /// The result and the parameters of a library's functions, by name.
    pub functions: BTreeMap<Vec<u8>, Vec<FieldAnnotation>>,
}

impl ProgramNotes {
    pub const USUAL_VALIDATOR: u32 = 8;

    pub fn of(module: &Module, program: &Program) -> Self {
        let name = |id| Value(module.def(id)).name().to_vec();
        let mut payloads: Vec<_> = program.annotations.payloads.iter().collect();
        payloads.sort_by_key(|(_, annotation)| annotation.node);
        let functions = program.annotations.functions.iter().filter(|_| program.is_library());
        let has_uavs = !program.resources.of_class(ResourceClass::Uav).is_empty()
            || program.flags.has(ShaderFlags::RESOURCE_HEAP_INDEXING);
        Self {
            flags: ShaderFlags(program.flags.0 & HINTS),
            has_native_16_bit: !program.uses_min_precision(),
            may_alias: has_uavs && program.dxil_at_least(7) && !program.flags.has(ShaderFlags::RESOURCES_MAY_NOT_ALIAS),
            old_validator: Some(program.validator_version.minor)
                .filter(|_| !program.validator_at_least(Self::USUAL_VALIDATOR)),
            auto_binding_space: program.auto_binding_space,
            root_signature: program.root_signature.clone(),
            subobjects: program.subobjects.clone(),
            payloads: payloads.into_iter().map(|(&ty, it)| (name(ty), it.access.clone())).collect(),
            functions: functions.map(|(&function, fields)| (name(function), fields.clone())).collect(),
        }
    }

    /// A long value goes on in further texts with its key.
    pub fn texts(&self) -> Vec<String> {
        let number = |number: Option<u64>| number.map_or_else(String::new, |it| it.to_string());
        let payloads = self.payloads.iter().map(|(name, access)| Record::new(access, [&name[..]]));
        let functions = self.functions.iter().map(|(name, fields)| function_record(name, fields));
        let values = [
            ("flags", number(Some(self.flags.0).filter(|&flags| flags != 0))),
            ("16-bit-types", number(self.has_native_16_bit.then_some(1))),
            ("may-alias", number(self.may_alias.then_some(1))),
            ("validator", number(self.old_validator.map(u64::from))),
            ("auto-binding-space", number(self.auto_binding_space.map(u64::from))),
            ("root-signature", hex(&self.root_signature)),
            ("subobjects", self.subobjects.iter().map(|it| subobject_record(it).spell()).collect()),
            ("payloads", payloads.map(|record| record.spell()).collect()),
            ("functions", functions.map(|record| record.spell()).collect()),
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
            has_native_16_bit: value("16-bit-types") == "1",
            may_alias: value("may-alias") == "1",
            old_validator: value("validator").parse().ok().filter(|&minor| minor < Self::USUAL_VALIDATOR),
            auto_binding_space: value("auto-binding-space").parse().ok(),
            root_signature: unhex(&value("root-signature")).unwrap_or_default(),
            subobjects: records("subobjects").filter_map(read_subobject).collect(),
            payloads: records("payloads").filter_map(|mut it| Some((it.strings.pop()?, it.numbers))).collect(),
            functions: records("functions").filter_map(read_function).collect(),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    text.as_bytes().chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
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
        self.strings.iter().fold(numbers, |text, string| text + " " + &hex(string)) + ";"
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let numbers = list(words.next()?)?;
        Some(Self { numbers, strings: words.map(unhex).collect::<Option<_>>()? })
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

fn function_record(name: &[u8], fields: &[FieldAnnotation]) -> Record {
    let numbers = fields.iter().flat_map(|it| {
        let [rows, columns, order] = it.matrix.map_or([0; 3], |it| [it.rows, it.columns, it.orientation.0]);
        [
            it.direction,
            it.component_type.0,
            it.vector_size,
            rows,
            columns,
            order,
            it.interpolation.0,
            it.is_precise.into(),
        ]
    });
    let semantics = fields.iter().map(|field| field.semantic.as_bytes());
    Record::new(&numbers.collect::<Vec<_>>(), semantics.chain([name]))
}

fn read_function(mut record: Record) -> Option<(Vec<u8>, Vec<FieldAnnotation>)> {
    let name = record.strings.pop()?;
    let fields = record.numbers.as_chunks().0.iter().zip(&record.strings).map(|(numbers, semantic)| {
        let &[direction, component, vector_size, rows, columns, order, interpolation, is_precise] = numbers;
        FieldAnnotation {
            direction,
            component_type: ComponentType(component),
            vector_size,
            matrix: (rows != 0).then_some(MatrixShape { rows, columns, orientation: MatrixOrientation(order) }),
            interpolation: InterpolationMode(interpolation),
            is_precise: is_precise != 0,
            semantic: String::from_utf8_lossy(semantic).into_owned(),
            ..FieldAnnotation::default()
        }
    });
    Some((name, fields.collect()))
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
