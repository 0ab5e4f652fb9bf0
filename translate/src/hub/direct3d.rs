//! What only Direct3D says about an entry point. SPIR-V keeps it as `OpSourceExtension`s, which drivers ignore.

use spvdx_model::dxil::{ComponentType, SemanticKind};
use spvdx_model::{from_hexadecimal, to_hexadecimal};

use super::EntryPoint;
use super::note_text::{PREFIX, joined, list};

/// Keeps a text within the size of an instruction. A longer root signature goes on in further notes.
const ROOT_BYTES_IN_NOTE: usize = 1 << 16;

#[derive(Clone, Debug, Default)]
pub struct Direct3d {
    /// The mangled name of a library's entry point.
    pub symbol: Option<String>,
    pub patch_symbol: Option<String>,
    pub max_factor: Option<f32>,
    /// Whether the partitioning is `pow2`.
    pub rounds_factors: bool,
    /// The elements that make up each array of distances.
    pub distances: Vec<Distances>,
    /// The elements with a location whose type or semantic indices SPIR-V cannot state.
    pub elements: Vec<UnusualElement>,
    /// How many control points a hull, domain or geometry shader is given, though it may read none.
    pub input_points: Option<u32>,
    /// The bytes of a ray's payload and of a hit's attributes, though the shader may use neither.
    pub parameter_bytes: [u32; 2],
    /// The bytes of groupshared memory that it may have, instead of the stage's usual limit.
    pub group_shared_limit: Option<u32>,
    pub lacks: Vec<Lack>,
    /// The places of built-ins, where a signature has more of them than the position and the distances.
    pub system_values: Vec<SystemValue>,
    /// That of a library's entry point, serialised; or empty.
    pub root_signature: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct SystemValue {
    pub is_output: bool,
    pub kind: SemanticKind,
    pub stream: u32,
    /// Its row and column.
    pub place: [u32; 2],
}

/// What DXIL may do without, and SPIR-V or the way back would make up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// A maximum of 0 for a mesh or geometry shader, or a hull shader's 0 control points, where SPIR-V says 1.
    Vertices,
    Primitives,
    /// That of a mesh, where SPIR-V says triangles.
    Topology,
    /// Some or all of the tessellation factors among a domain shader's inputs.
    Factors,
}

const LACKS: [(Lack, &str); 4] = [
    (Lack::Vertices, "vertices"),
    (Lack::Primitives, "primitives"),
    (Lack::Topology, "topology"),
    (Lack::Factors, "factors"),
];

#[derive(Clone, Debug)]
pub struct UnusualElement {
    /// Its `SignatureKind`, its stream, its location and its component.
    pub place: [u32; 4],
    pub component_type: ComponentType,
    /// The semantic index of each row.
    pub indices: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Distances {
    pub is_output: bool,
    pub is_cull: bool,
    /// The semantic index.
    pub index: u32,
    pub rows: u32,
    pub columns: u32,
    /// Its first row and column.
    pub place: [u32; 2],
    /// Its position in the signature.
    pub position: Option<u32>,
}

fn numbers<const N: usize>(text: &str) -> Option<[u32; N]> {
    list(text)?.try_into().ok()
}

impl EntryPoint {
    /// Its [`Direct3d`] and its wave size, as texts.
    pub fn notes(&self) -> Vec<String> {
        let Direct3d {
            symbol,
            patch_symbol,
            max_factor,
            rounds_factors,
            distances,
            elements,
            input_points,
            parameter_bytes,
            group_shared_limit,
            lacks,
            system_values,
            root_signature,
        } = &self.direct3d;
        let single = [
            ("symbol", symbol.clone()),
            ("patch", patch_symbol.clone()),
            ("maxtessfactor", max_factor.map(|factor| factor.to_string())),
            ("partitioning", rounds_factors.then(|| "pow2".to_owned())),
            ("points", input_points.map(|count| count.to_string())),
            ("parameters", (*parameter_bytes != [0; 2]).then(|| joined(parameter_bytes))),
            ("helpers", self.waves_exclude_helpers.then(|| "excluded".to_owned())),
            ("wavesize", (self.wave_size[0] != 0).then(|| joined(&self.wave_size))),
            ("groupshared", group_shared_limit.map(|bytes| bytes.to_string())),
        ];
        let root_keys = std::iter::once("root-signature").chain(std::iter::repeat("root-signature-rest"));
        let root_pieces = root_keys.zip(root_signature.chunks(ROOT_BYTES_IN_NOTE).map(to_hexadecimal));
        let lacks = LACKS.iter().filter(|row| lacks.contains(&row.0)).map(|row| ("lacks", row.1.to_owned()));
        let distances = distances.iter().map(|it| {
            let shape = [it.is_output.into(), it.is_cull.into(), it.index, it.rows, it.columns];
            joined(&[&shape[..], &it.place, it.position.as_slice()].concat())
        });
        let values = system_values
            .iter()
            .map(|it| joined(&[it.is_output.into(), it.kind.0, it.stream, it.place[0], it.place[1]]));
        let elements = elements.iter().map(|it| joined(&[&it.place[..], &[it.component_type.0], &it.indices].concat()));
        let given = single.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let pairs = given
            .chain(root_pieces)
            .chain(lacks)
            .chain(values.map(|value| ("value", value)))
            .chain(distances.map(|value| ("distances", value)))
            .chain(elements.map(|value| ("element", value)))
            .filter(|pair| !pair.1.contains([' ', '\0']));
        pairs.map(|(key, value)| format!("{PREFIX}{key} {value} {}", self.name)).collect()
    }

    /// The name of the entry point that a text is one of the [`Self::notes`] of.
    pub fn subject_of(note: &str) -> Option<&str> {
        note.strip_prefix(PREFIX)?.splitn(3, ' ').nth(2)
    }

    /// A note that DXIL could not have given is only a comment.
    pub fn read_note(&mut self, note: &str) {
        let (mut words, known) = (note.split(' ').skip(1), &mut self.direct3d);
        match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
            ("symbol", name) => known.symbol = Some(name.to_owned()),
            ("patch", name) => known.patch_symbol = Some(name.to_owned()),
            ("maxtessfactor", factor) => known.max_factor = factor.parse().ok().filter(|it| (1.0..=64.0).contains(it)),
            ("helpers", "excluded") => self.waves_exclude_helpers = true,
            ("partitioning", "pow2") => known.rounds_factors = true,
            ("wavesize", sizes) => {
                let is_ordered = |&[least, most, best]: &[u32; 3]| {
                    (most == 0 || least < most) && (best == 0 || (least..=most).contains(&best))
                };
                self.wave_size = numbers(sizes).filter(is_ordered).unwrap_or_default();
            }
            ("distances", shape) => {
                if let [output, cull, index, rows @ 1..=2, columns @ 1..=4, row, column @ ..4, ref rest @ ..] =
                    list(shape).unwrap_or_default()[..]
                {
                    let (is_output, is_cull, place) = (output != 0, cull != 0, [row, column]);
                    let position = rest.first().copied();
                    known.distances.push(Distances { is_output, is_cull, index, rows, columns, place, position });
                }
            }
            ("groupshared", bytes) => {
                known.group_shared_limit = bytes.parse::<i32>().ok().and_then(|it| it.try_into().ok())
            }
            ("value", place) => {
                if let Some([output, kind, stream, row, column @ ..4]) = numbers(place) {
                    let (is_output, kind) = (output != 0, SemanticKind(kind));
                    known.system_values.push(SystemValue { is_output, kind, stream, place: [row, column] });
                }
            }
            ("root-signature", digits) => {
                let has_version = |bytes: &Vec<u8>| matches!(bytes[..], [1..=u8::MAX, 0, 0, 0, ..]);
                known.root_signature = from_hexadecimal(digits).filter(has_version).unwrap_or_default();
            }
            ("root-signature-rest", digits) => match from_hexadecimal(digits) {
                Some(rest) if !known.root_signature.is_empty() => known.root_signature.extend(rest),
                _ => known.root_signature.clear(),
            },
            ("lacks", name) => known.lacks.extend(LACKS.iter().find(|row| row.1 == name).map(|row| row.0)),
            ("points", count) => known.input_points = count.parse().ok().filter(|count| (1..=32).contains(count)),
            ("parameters", bytes) => {
                let are_sizes = |sizes: &[u32; 2]| sizes.iter().all(|&size| i32::try_from(size).is_ok());
                known.parameter_bytes = numbers(bytes).filter(are_sizes).unwrap_or_default();
            }
            ("element", shape) => {
                if let Some((&[place @ .., ty], indices)) = list(shape).unwrap_or_default().split_first_chunk::<5>() {
                    known.elements.push(UnusualElement {
                        place,
                        component_type: ComponentType(ty),
                        indices: indices.to_vec(),
                    });
                }
            }
            _ => {}
        }
    }
}
