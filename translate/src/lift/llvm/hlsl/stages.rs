//! The built-in variables, and the inputs and outputs of the DXIL triple. Those of the SPIR-V triple are globals.

use rustc_hash::FxHashMap;
use spvdx_model::dxil::{
    ComponentType, InterpolationMode, Interpretation, SemanticKind, ShaderKind, SigPoint, SignatureElement,
    SignatureKind, Version,
};
use spvdx_model::llvm::{Metadata, Symbol, Type, Value, named_metadata, op};
use spvdx_model::spirv::{BuiltIn, ExecutionModel};
use spvdx_model::{Id, InstRef, Module};

use super::accesses::resized;
use super::intrinsics::Site;
use crate::hub::{Emitter, Marks, Scalar, StageVariable, space};
use crate::lift::direct3d::{base_of, centres_position, corner_and_centre};
use crate::lift::dxil::layouts::scalar_of;
use crate::lift::dxil::signatures::{Shape, built_in_of, decorations_of};
use crate::{Failure, Result};

/// Each node is an entry point, its inputs and its outputs. clang 22 does not write it.
const SIGNATURES: &str = "dx.semantic.signatures";
const COLUMNS: u32 = 4;
const ROWS: u32 = 32;
/// The arguments of `store.output` in clang 22, where those before the value are always the same.
const UNNUMBERED_ARGUMENTS: usize = 6;

/// Where an element is: in a variable of its own, or after `skipped` scalars of one that it shares.
#[derive(Clone, Copy)]
struct Slot {
    global: Id,
    built_in: Option<BuiltIn>,
    scalar: Scalar,
    columns: u32,
    skipped: u32,
}

/// The inputs or the outputs of an entry point.
#[derive(Default)]
struct Signature {
    elements: Vec<SignatureElement>,
    slots: Vec<Slot>,
    next_location: u32,
}

#[derive(Default)]
pub struct Stages {
    pub built_ins: FxHashMap<BuiltIn, Id>,
    /// The function of the input whose code is being lifted, and its stage if it is an entry point.
    open: (Id, Option<ExecutionModel>),
    /// By function of the input, the inputs and then the outputs.
    signatures: FxHashMap<Id, [Signature; 2]>,
}

fn point_of(model: Option<ExecutionModel>, is_output: bool) -> Option<SigPoint> {
    let stage = match model? {
        ExecutionModel::Vertex => ShaderKind::Vertex,
        ExecutionModel::Fragment => ShaderKind::Pixel,
        _ => return None,
    };
    SigPoint::of(stage, if is_output { SignatureKind::Output } else { SignatureKind::Input })
}

/// A name's semantic and its index, as clang joins them. LLVM tells equal names apart by a dot and a number.
pub fn split_semantic(name: &str) -> (&str, u32) {
    let name = name.split('.').next().unwrap_or(name);
    let semantic = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (semantic, name[semantic.len()..].parse().unwrap_or(0))
}

fn read_element(node: Metadata<'_>, point: SigPoint) -> Option<SignatureElement> {
    let word = |index| node.element(index).int().map(|word| word as u32);
    let name = node.element(1).text()?;
    let element = SignatureElement {
        component_type: ComponentType(word(2)?),
        kind: SemanticKind(word(3)?),
        indices: node.element(4).elements().map(|index| index.int().map(|it| it as u32)).collect::<Option<_>>()?,
        interpolation: InterpolationMode(word(5)?),
        rows: word(6).filter(|rows| (1..=ROWS).contains(rows))?,
        columns: word(7).filter(|columns| (1..=COLUMNS).contains(columns))?,
        start_row: word(8)? as i32,
        start_column: (word(9)? as i8).into(),
        ..blank(name, point)
    };
    (element.start_row < ROWS as i32 && element.start_column < COLUMNS as i32).then_some(element)
}

fn blank(name: &str, point: SigPoint) -> SignatureElement {
    let (name, mut kind) = (name.to_owned(), SemanticKind::from_semantic(name));
    if kind.interpretation(point, Version::new(6, 0)) == Interpretation::Arbitrary {
        kind = SemanticKind::Arbitrary;
    }
    SignatureElement { name, point: Some(point), kind, start_row: -1, start_column: -1, ..SignatureElement::default() }
}

/// The rows and the columns of a scalar, a vector or arrays of those, and that scalar.
fn measure(mut ty: Type<'_>) -> Option<(u32, u32, Type<'_>)> {
    let mut rows = 1u64;
    while ty.is_array() {
        (rows, ty) = (rows.saturating_mul(ty.length()?), ty.element()?);
    }
    let columns = ty.lanes().unwrap_or(1);
    let fits = (1..=ROWS.into()).contains(&rows) && columns <= COLUMNS.into() && ty.scalar().bits().is_some();
    fits.then_some((rows as u32, columns as u32, ty.scalar()))
}

fn variable(out: &mut Emitter, name: &str, is_output: bool, shape: Shape, variable: StageVariable) -> Id {
    let Shape(scalar, lanes, length) = shape;
    let component = out.scalar_type(scalar);
    let vector = out.lanes_of(component, lanes);
    let ty = length.map_or(vector, |length| out.array_type(vector, length.into()));
    let global = out.variable(name.as_bytes(), ty, if is_output { space::OUTPUT } else { space::INPUT });
    out.description.stage_variables.insert(global, StageVariable { scalar, ..variable });
    global
}

/// The same number, or between an integer and a `bool` the same truth.
pub fn convert(out: &mut Emitter, value: Id, to: Id, is_signed: bool) -> Id {
    if out.ty(to).int_bits() == Some(1) && out.type_of(value) != to {
        let zero = out.splat_bits(out.type_of(value), 0);
        return out.compare(spvdx_model::llvm::int_predicate::NE, value, zero);
    }
    resized(out, value, to, is_signed)
}

impl Signature {
    /// Declares the next of its elements.
    fn declare(&mut self, out: &mut Emitter, point: SigPoint, place: InstRef<'_>) -> Result {
        let (earlier, element) = (&self.elements[..self.slots.len()], &self.elements[self.slots.len()]);
        let built_in = built_in_of(element);
        if built_in.is_none() && !matches!(element.kind, SemanticKind::Arbitrary | SemanticKind::Target) {
            return Err(Failure::unsupported(place, format!("system value: {} as a {point}", element.name)));
        }
        let scalars = |element: &SignatureElement| element.rows * element.columns;
        let own = Shape(
            scalar_of(element.component_type, false),
            element.columns,
            (element.rows > 1).then_some(element.rows),
        );
        let (mut shape, mut skipped) = (built_in.map_or(own, Shape::of), 0);
        if matches!(built_in, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance)) {
            let alike = self.elements.iter().filter(|other| other.kind == element.kind);
            skipped = alike.clone().filter(|other| other.first_index() < element.first_index()).map(scalars).sum();
            shape = Shape(Scalar::Float(32), 1, Some(alike.map(scalars).sum()));
        }
        if skipped + scalars(element) > shape.1 * shape.2.unwrap_or(1) {
            return Err(Failure::invalid(place, format!("{} has too many components", element.semantic())));
        }
        let location = match (element.kind, u32::try_from(element.start_row)) {
            (SemanticKind::Target, _) => element.first_index(),
            (_, row) => row.unwrap_or(self.next_location),
        };
        let described = StageVariable {
            built_in,
            location: built_in.is_none().then_some(location),
            component: element.start_column.max(0) as u32,
            semantic: Some((element.base_name().into_owned(), element.first_index())),
            decorations: decorations_of(element, point, built_in).into_iter().map(|it| (it, Vec::new())).collect(),
            ..StageVariable::new(shape.0)
        };
        if built_in.is_none() {
            self.next_location = self.next_location.max(location.saturating_add(element.rows));
        }
        let shared = earlier.iter().position(|other| built_in.is_some() && built_in_of(other) == built_in);
        let global = shared.map(|index| self.slots[index].global).unwrap_or_else(|| {
            variable(out, &format!("{}{}", element.name, element.first_index()), point.is_output(), shape, described)
        });
        self.slots.push(Slot { global, built_in, scalar: shape.0, columns: element.columns, skipped });
        Ok(())
    }

    /// The element of a call that clang 22 makes. Only the name of an input's value says what it is.
    fn infer(&self, out: &mut Emitter, point: SigPoint, name: &str, ty: Type<'_>) -> Option<SignatureElement> {
        let ((rows, columns, scalar), (semantic, index)) = (measure(ty)?, split_semantic(name));
        let is_position = (rows, columns, scalar.op()) == (1, COLUMNS, op::TypeFloat)
            && self.elements.iter().all(|element| element.kind != SemanticKind::Position);
        let is_system_value = SemanticKind::from_semantic(semantic).is_system_value();
        let (name, index) = match point {
            SigPoint::VertexIn | SigPoint::PixelIn if is_system_value => (semantic, index),
            SigPoint::VertexIn if !semantic.is_empty() => return described(semantic, index, point, ty),
            SigPoint::PixelOut => ("SV_Target", self.next_location),
            SigPoint::VertexOut | SigPoint::PixelIn if is_position && semantic.is_empty() => ("SV_Position", 0),
            _ => ("TEXCOORD", self.next_location),
        };
        if !is_system_value {
            out.description.warn(format!(
                "the IR does not give the semantic of each {point}; {}",
                match point {
                    SigPoint::PixelOut => "they are taken to be SV_Target0, SV_Target1 and so on, in order",
                    SigPoint::VertexOut =>
                        "the first float4 is taken to be SV_Position, and the others are TEXCOORD in order",
                    _ => "those that are no system values are TEXCOORD, in order",
                }
            ));
        }
        described(name, index, point, ty)
    }
}

fn described(name: &str, index: u32, point: SigPoint, ty: Type<'_>) -> Option<SignatureElement> {
    let (rows, columns, scalar) = measure(ty)?;
    let component_type = match (scalar.op(), scalar.bits()?) {
        (op::TypeHalf, _) => ComponentType::F16,
        (op::TypeFloat, _) => ComponentType::F32,
        (op::TypeInt, 16) => ComponentType::U16,
        (op::TypeInt, 1 | 32) => ComponentType::U32,
        _ => return None,
    };
    Some(SignatureElement { indices: vec![index], component_type, rows, columns, ..blank(name, point) })
}

impl Stages {
    /// Starts on the code of a function.
    pub fn enter(
        &mut self,
        out: &mut Emitter,
        module: &Module,
        function: Symbol<'_>,
        model: Option<ExecutionModel>,
    ) -> Result {
        self.open = (function.result(), model);
        let mut nodes = model.and_then(|_| named_metadata(module, SIGNATURES)).into_iter().flat_map(Metadata::elements);
        let Some(node) = nodes.find(|node| node.element(0).value() == Some(function.value())) else { return Ok(()) };
        for (is_output, signature) in
            [false, true].into_iter().zip(self.signatures.entry(function.result()).or_default())
        {
            let list = node.element(1 + usize::from(is_output));
            let Some(point) = point_of(model, is_output) else { continue };
            let elements = list.elements().map(|node| read_element(node, point)).collect::<Option<Vec<_>>>();
            let elements = elements.filter(|elements| elements.len() <= (ROWS * COLUMNS) as usize);
            signature.elements = elements.ok_or_else(|| Failure::invalid(*node, "this is no signature"))?;
            list.elements().try_for_each(|node| signature.declare(out, point, *node))?;
        }
        Ok(())
    }

    /// The variables of a function of the input, in order, and the kinds of its outputs.
    pub fn signature(&self, function: Id) -> (Vec<Id>, Vec<SemanticKind>) {
        let Some(both) = self.signatures.get(&function) else { return Default::default() };
        let globals = both.iter().flat_map(|signature| &signature.slots).map(|slot| slot.global);
        (globals.collect(), both[1].elements.iter().map(|element| element.kind).collect())
    }

    fn load_built_in(&mut self, out: &mut Emitter, built_in: BuiltIn) -> Id {
        let Shape(scalar, lanes, _) = Shape::of(built_in);
        let mut inputs = self.signatures.get(&self.open.0).into_iter().flat_map(|[inputs, _]| &inputs.slots);
        let global = inputs.find(|slot| slot.built_in == Some(built_in)).map(|slot| slot.global).unwrap_or_else(|| {
            *self.built_ins.entry(built_in).or_insert_with(|| {
                let described = StageVariable::of_built_in(built_in, scalar);
                variable(out, &built_in.to_string(), false, Shape::of(built_in), described)
            })
        });
        let scalar = out.scalar_type(scalar);
        let ty = out.lanes_of(scalar, lanes);
        out.load(ty, global)
    }

    /// The argument, if it has one, is a lane.
    pub fn read(&mut self, out: &mut Emitter, site: &Site<'_>, built_in: BuiltIn) -> Id {
        let (mut value, int) = (self.load_built_in(out, built_in), out.int_type(32));
        if let Some(lane) = site.arguments.first() {
            value = out.emit(op::ExtractElement, int, &[value.0, lane.0]);
        }
        if out.ty(site.ty).is_int() { out.resize(value, site.ty, false) } else { value }
    }

    /// The element that a call names, the first byte of the row that it starts at, and its column.
    fn locate(&mut self, out: &mut Emitter, site: &Site<'_>, ty: Type<'_>, is_output: bool) -> Result<(Slot, Id, u32)> {
        let point = point_of(self.open.1, is_output)
            .ok_or_else(|| site.refuse("signature outside a vertex or pixel entry point"))?;
        let signature = &mut self.signatures.entry(self.open.0).or_default()[usize::from(is_output)];
        let (id, row, column) = if site.arguments.len() + usize::from(!is_output) == UNNUMBERED_ARGUMENTS {
            let element = signature.infer(out, point, &Value(site.place).name_text(), ty);
            signature.elements.push(element.ok_or_else(|| site.refuse("type of an input or output"))?);
            signature.declare(out, point, site.place)?;
            (signature.slots.len() - 1, out.u32(0), 0)
        } else {
            (site.constant(out, 0)? as usize, site[1], site.constant(out, 2)?)
        };
        let (rows, columns, _) = measure(ty).ok_or_else(|| site.mismatch())?;
        let holds = |it: &&SignatureElement| {
            let first = out.value(row).int().unwrap_or(0);
            first + u64::from(rows) <= it.rows.into() && column.saturating_add(columns) <= it.columns
        };
        if signature.elements.get(id).filter(holds).is_none() {
            return Err(Failure::invalid(site.place, "the signature has no such element, row or column"));
        }
        let slot = signature.slots[id];
        Ok((slot, out.offset_by(slot.global, row, (slot.columns * slot.scalar.bits() / 8).into()), column))
    }

    pub fn load(&mut self, out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
        let (slot, start, column) = self.locate(out, site, Value(site.place).ty(), false)?;
        Ok(self.transfer(out, Cursor { slot, start, column }, site.ty, None, &mut 0))
    }

    pub fn store(&mut self, out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
        let (ty, value) =
            site.signature.parameters().zip(&site.arguments).next_back().ok_or_else(|| site.mismatch())?;
        let (slot, start, column) = self.locate(out, site, ty, true)?;
        Ok(self.transfer(out, Cursor { slot, start, column }, out.type_of(*value), Some(*value), &mut 0))
    }

    /// Loads a value, or stores one, from a row on.
    fn transfer(&mut self, out: &mut Emitter, at: Cursor, ty: Id, stored: Option<Id>, row: &mut u32) -> Id {
        let (whole, Cursor { slot, start, column }) = (out.ty(ty), at);
        let (is_array, length) = (whole.is_array(), whole.length().unwrap_or(1) as u32);
        let (part, own) = (whole.element().map_or(ty, |element| element.result()), out.scalar_type(slot.scalar));
        let mut values = Vec::new();
        for index in 0..length {
            let stored = stored.map(|whole| out.extract(whole, index));
            if is_array {
                values.push(self.transfer(out, at, part, stored, row));
                continue;
            }
            let position = slot.skipped + *row * slot.columns + column + index;
            let (pointer, is_signed) = (
                out.offset_by_bytes(start, position * slot.scalar.bits() / 8),
                matches!(slot.scalar, Scalar::Signed(_)),
            );
            if let Some(value) = stored {
                let value = convert(out, value, own, is_signed);
                out.store(pointer, value);
            } else {
                let value = out.load(own, pointer);
                let value = self.as_direct3d_has_it(out, value, slot.built_in, column + index);
                values.push(convert(out, value, part, is_signed));
            }
        }
        *row += u32::from(!is_array);
        match stored {
            Some(_) => Id::NONE,
            None if part == ty => values[0],
            None => out.compose(ty, &values),
        }
    }

    fn as_direct3d_has_it(&mut self, out: &mut Emitter, value: Id, built_in: Option<BuiltIn>, column: u32) -> Id {
        out.marks = Marks::NONE;
        if built_in == Some(BuiltIn::FragCoord) && column == COLUMNS - 1 {
            let one = out.float(out.type_of(value), 1.0);
            return out.binary(op::FDiv, one, value);
        }
        let is_centred = |[inputs, _]: &[Signature; 2]| centres_position(&inputs.elements);
        if built_in == Some(BuiltIn::FragCoord)
            && column < 2
            && self.signatures.get(&self.open.0).is_some_and(is_centred)
        {
            return corner_and_centre(out, value).1;
        }
        let base = built_in.and_then(base_of).map(|base| self.load_built_in(out, base));
        base.map_or(value, |base| out.binary(op::Sub, value, base))
    }
}

#[derive(Clone, Copy)]
struct Cursor {
    slot: Slot,
    start: Id,
    column: u32,
}
