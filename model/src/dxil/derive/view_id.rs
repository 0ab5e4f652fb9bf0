//! Works out `dx.viewIdState` from the code: which outputs depend on which inputs, and on the view id.

use std::ops::BitOr;

use super::has_third_signature;
use super::influence::spread;
use crate::Module;
use crate::analysis::Functions;
use crate::dxil::{EntryPoint, Opcode, Program, ShaderFlags, ShaderKind, SignatureElement, SignatureKind};
use crate::llvm::{Call, Value};

/// A signature has 32 registers of four components.
const COMPONENTS: usize = 128;

/// What a value depends on, with a bit for each component.
#[derive(Clone, Copy, Default, PartialEq)]
struct Sources {
    inputs: u128,
    /// A domain shader's patch constants, or the output control points that a hull shader reads back.
    others: u128,
    view_id: bool,
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            inputs: self.inputs | other.inputs,
            others: self.others | other.others,
            view_id: self.view_id | other.view_id,
        }
    }
}

/// What each component of one stream, or of the third signature, depends on.
type Outputs = Vec<Sources>;

/// The words of `dx.viewIdState` for a shader whose flags and packed signatures are in `program`.
/// They are empty where the metadata is left out: for a library, and for a stage without signatures.
pub fn view_id_state(module: &Module, program: &Program) -> Vec<u32> {
    let Some(entry) = program.only_entry_point() else { return Vec::new() };
    let (streams, third) = output_sources(module, entry);
    let uses_view_id = program.flags.has(ShaderFlags::VIEW_ID);
    let inputs = component_count(&entry.inputs, 0);
    let mut state = vec![inputs as u32];
    let mut add_outputs = |outputs: &[Sources]| {
        state.push(outputs.len() as u32);
        if uses_view_id {
            state.extend(mask(outputs, |sources| sources.view_id));
        }
        state.extend((0..inputs).flat_map(|input| mask(outputs, move |sources| sources.inputs >> input & 1 != 0)));
    };
    let used = |stream: usize| &streams[stream][..];
    (0..if entry.kind == ShaderKind::Geometry { streams.len() } else { 1 })
        .for_each(|stream| add_outputs(used(stream)));
    let patch = component_count(&entry.patch_or_primitive, 0);
    if entry.kind == ShaderKind::Domain {
        state.push(patch as u32);
        state.extend((0..patch).flat_map(|input| mask(used(0), move |sources| sources.others >> input & 1 != 0)));
    } else if has_third_signature(entry.kind) {
        add_outputs(&third);
    }
    if state.iter().all(|&word| word == 0) { Vec::new() } else { state }
}

/// A bit for each output.
fn mask(outputs: &[Sources], depends: impl Fn(&Sources) -> bool) -> impl Iterator<Item = u32> {
    outputs.chunks(32).map(move |chunk| chunk.iter().rev().fold(0, |word, it| word << 1 | u32::from(depends(it))))
}

fn output_sources(module: &Module, entry: &EntryPoint) -> ([Outputs; 4], Outputs) {
    let outputs = |elements, stream| vec![Sources::default(); component_count(elements, stream)];
    let mut streams = [0, 1, 2, 3].map(|stream| outputs(&entry.outputs, stream));
    let mut third = outputs(&entry.patch_or_primitive, 0);
    let calls = || module.insts().map(Value).filter_map(Opcode::of_value);
    let seeds: Vec<_> =
        calls().filter_map(|(opcode, call)| Some((call.0, sources_read(entry, opcode, call)?))).collect();
    if seeds.is_empty() {
        return (streams, third);
    }
    let sources = spread(module, &Functions::new(module), &seeds);
    for (opcode, call) in calls() {
        let kind = match opcode {
            Opcode::StoreOutput | Opcode::StoreVertexOutput => SignatureKind::Output,
            Opcode::StorePatchConstant | Opcode::StorePrimitiveOutput => SignatureKind::PatchOrPrimitive,
            _ => continue,
        };
        let Some((element, written)) = accessed(entry.signature(kind), call) else { continue };
        let outputs =
            if kind == SignatureKind::Output { &mut streams[element.stream as usize % 4] } else { &mut third };
        for at in bits(written) {
            outputs.get_mut(at).into_iter().for_each(|output| *output = *output | sources(call.0));
        }
    }
    if entry.kind == ShaderKind::Hull {
        for sources in &mut third {
            *sources =
                bits(sources.others).filter_map(|point| streams[0].get(point)).fold(*sources, |all, &it| all | it);
        }
    }
    (streams, third)
}

fn bits(set: u128) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

fn sources_read(entry: &EntryPoint, opcode: Opcode, call: Call<'_>) -> Option<Sources> {
    let none = Sources::default();
    let read = |elements| accessed(elements, call).map_or(0, |(_, components)| components);
    Some(match (opcode, entry.kind) {
        (Opcode::ViewID, _) => Sources { view_id: true, ..none },
        (Opcode::LoadOutputControlPoint, ShaderKind::Hull) => Sources { others: read(&entry.outputs), ..none },
        (Opcode::LoadPatchConstant, ShaderKind::Domain) => Sources { others: read(&entry.patch_or_primitive), ..none },
        // As in DXC, `AttributeAtVertex` and the `Eval` operations do not count.
        (Opcode::LoadInput | Opcode::LoadOutputControlPoint, _) => Sources { inputs: read(&entry.inputs), ..none },
        _ => return None,
    })
}

/// The element that a call names, and the components that it may touch: a whole column, if the row is not constant.
fn accessed<'e>(elements: &'e [SignatureElement], call: Call<'_>) -> Option<(&'e SignatureElement, u128)> {
    let [element, row, column] = [1, 2, 3].map(|index| call.argument(index).int().map(|value| value as u32));
    let (element, column) = (elements.get(element? as usize)?, column?);
    let rows = row.map_or(0..=element.rows.checked_sub(1)?.min(COMPONENTS as u32), |row| row..=row);
    Some((element, rows.filter_map(|row| component(element, row, column)).fold(0, |set, at| set | 1 << at)))
}

fn component(element: &SignatureElement, row: u32, column: u32) -> Option<usize> {
    let register = i64::from(element.start_row) + i64::from(row);
    let at = usize::try_from(4 * register + i64::from(element.start_column) + i64::from(column)).ok()?;
    (element.is_packed() && at < COMPONENTS).then_some(at)
}

/// One more than the last component that a stream of a signature has.
fn component_count(elements: &[SignatureElement], stream: u32) -> usize {
    let last =
        |element: &SignatureElement| component(element, element.rows.checked_sub(1)?, element.columns.checked_sub(1)?);
    elements.iter().filter(|element| element.stream == stream).filter_map(last).max().map_or(0, |last| last + 1)
}
