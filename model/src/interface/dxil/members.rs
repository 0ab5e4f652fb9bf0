//! The layout of the members of constant and structured buffers.

use crate::dxil::{self, ComponentType, FieldAnnotation, MatrixOrientation, Program, ROW_BYTES, ResourceKind as Kind};
use crate::interface::Budget;
use crate::llvm::Type;
use crate::{Malformed, Module, limits};

/// A member of a buffer or of a struct in one. A structured buffer has one, an array without a length.
#[derive(Clone, Debug, Default)]
pub struct BufferMember {
    pub name: String,
    /// Bytes from the start of the struct that holds it.
    pub offset: Option<u32>,
    /// The lengths of its arrays, outermost first.
    pub lengths: Vec<Option<u64>>,
    /// Of the innermost array.
    pub array_stride: Option<u32>,
    /// `Invalid` for a struct.
    pub component_type: ComponentType,
    /// The rows of a matrix.
    pub rows: Option<u32>,
    pub columns: u32,
    pub matrix_stride: Option<u32>,
    pub row_major: bool,
    /// Of the struct that it is, or is an array of.
    pub struct_name: String,
    pub members: Vec<BufferMember>,
}

impl BufferMember {
    pub fn is_struct(&self) -> bool {
        self.component_type == ComponentType::Invalid
    }
}

/// The names and layouts that a program's resources have in the module of its `STAT` or `ILDB` part.
pub struct Reflection<'m> {
    module: &'m Module,
    program: Program,
    budget: Budget,
}

impl<'m> Reflection<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, program: Program::read(module), budget: Budget::default() }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The name of the `T` of a `ConstantBuffer<T>`.
    pub fn held_name(&self, resource: &dxil::Resource) -> Option<&'m [u8]> {
        Some(held_struct(self.module, &self.program, self.twin(resource)?)?.name())
    }

    fn twin(&self, resource: &dxil::Resource) -> Option<&dxil::Resource> {
        self.program.resources.of_class(resource.class).get(resource.id as usize)
    }

    /// Whether it says what a buffer's members are.
    pub fn annotates(&self, resource: &dxil::Resource) -> bool {
        let buffer = self.twin(resource).map(|twin| twin.single_type(self.module).result());
        buffer.is_some_and(|buffer| self.program.annotations.structs.contains_key(&buffer))
    }

    pub fn name(&self, resource: &dxil::Resource) -> String {
        self.twin(resource).unwrap_or(resource).name.clone()
    }

    pub fn members(&self, resource: &dxil::Resource) -> Result<Vec<BufferMember>, Malformed> {
        let is_in_rows = matches!(resource.kind, Kind::CBuffer | Kind::TBuffer);
        let layout = Layout { program: &self.program, budget: &self.budget, is_in_rows };
        self.twin(resource).map_or(Ok(Vec::new()), |twin| layout.of_buffer(self.module, twin))
    }
}

/// `ConstantBuffer<T> name` is a buffer whose one member is the struct, under the same name.
fn held_struct<'m>(module: &'m Module, program: &Program, resource: &dxil::Resource) -> Option<Type<'m>> {
    let buffer = resource.single_type(module);
    let [only] = &program.annotations.structs.get(&buffer.result())?.fields[..] else { return None };
    let is_wrapper = matches!(resource.kind, Kind::CBuffer | Kind::TBuffer) && only.name == resource.name;
    buffer.member(0).filter(|held| is_wrapper && held.is_struct() && !is_matrix(*held))
}

/// What a scalar is where no annotation says.
fn plain_component(ty: Type<'_>) -> ComponentType {
    match (ty.is_float(), ty.bits()) {
        (_, None) => ComponentType::Invalid,
        (true, Some(16)) => ComponentType::F16,
        (true, Some(64)) => ComponentType::F64,
        (true, _) => ComponentType::F32,
        (_, Some(1)) => ComponentType::I1,
        (_, Some(16)) => ComponentType::I16,
        (_, Some(64)) => ComponentType::I64,
        _ => ComponentType::I32,
    }
}

/// A member's type, taken apart.
struct Shape<'m> {
    /// The lengths of its arrays, outermost first.
    lengths: Vec<u64>,
    /// The scalar or the struct.
    base: Type<'m>,
    /// The rows of a matrix.
    rows: Option<u32>,
    columns: u32,
}

fn is_matrix(ty: Type<'_>) -> bool {
    ty.name().starts_with(b"class.matrix.")
}

impl<'m> Shape<'m> {
    fn new(mut ty: Type<'m>, annotation: Option<&FieldAnnotation>) -> Self {
        let (mut lengths, mut rows) = (Vec::new(), None);
        while let Some(inner) = if is_matrix(ty) { ty.member(0) } else { ty.element().filter(|_| ty.is_array()) } {
            if lengths.len() > limits::REFLECTED_NESTING {
                break;
            }
            rows = rows.or(is_matrix(ty).then_some(0));
            lengths.push(ty.length().filter(|_| ty.is_array()).unwrap_or(0));
            ty = inner;
        }
        // A matrix is an array of vectors, which HLSL's own type wraps in a struct. Unwrapped, one vector may stand alone.
        let is_wrapped = rows.is_some();
        let has_array = annotation.and_then(|field| field.matrix).is_some_and(|matrix| {
            let vectors = if matrix.orientation == MatrixOrientation::RowMajor { matrix.rows } else { matrix.columns };
            vectors > 1 || lengths.last() == Some(&1)
        });
        rows = if is_wrapped || has_array { lengths.pop().map(|count| count as u32) } else { None };
        lengths.truncate(lengths.len().saturating_sub(is_wrapped.into()));
        let columns = ty.lanes().unwrap_or(1) as u32;
        let declared = annotation.and_then(|field| field.matrix).map(|matrix| (Some(matrix.rows), matrix.columns));
        let (rows, columns) = declared.unwrap_or((rows, columns));
        Self { lengths, base: ty.scalar(), rows, columns }
    }
}

struct Layout<'a> {
    program: &'a Program,
    budget: &'a Budget,
    /// Whether it is a constant buffer's layout, and not a structured buffer's.
    is_in_rows: bool,
}

/// A member, with its size and alignment in a structured buffer, whose annotations give no true offsets.
struct Placed {
    member: BufferMember,
    size: u32,
    alignment: u32,
}

impl Layout<'_> {
    fn of_buffer(&self, module: &Module, resource: &dxil::Resource) -> Result<Vec<BufferMember>, Malformed> {
        let buffer = resource.single_type(module);
        let annotations = self.program.annotations.structs.get(&buffer.result());
        if self.is_in_rows && annotations.is_some() {
            let mut members = self.of_struct(buffer, 0)?.member.members;
            let is_wrapper = held_struct(module, self.program, resource).is_some();
            return Ok(if is_wrapper { members.remove(0).members } else { members });
        }
        let Some(element) = resource.element_type(module).filter(|_| resource.kind == Kind::StructuredBuffer) else {
            return Ok(Vec::new());
        };
        let mut array = self.of_member(element, annotations.and_then(|holder| holder.fields.first()), 0)?.member;
        array.lengths.insert(0, None);
        array.array_stride.get_or_insert(resource.stride);
        Ok(vec![BufferMember { name: String::new(), offset: Some(0), ..array }])
    }

    fn of_struct(&self, holder: Type<'_>, depth: usize) -> Result<Placed, Malformed> {
        let annotations = self.program.annotations.structs.get(&holder.result());
        let mut whole = Placed { member: BufferMember::default(), size: 0, alignment: 1 };
        for (index, ty) in holder.members().enumerate() {
            let annotation = annotations.and_then(|holder| holder.fields.get(index));
            let Placed { member, size, alignment } = self.of_member(ty, annotation, depth + 1)?;
            let packed = round_up(whole.size, alignment);
            let offset = if self.is_in_rows { annotation.and_then(|field| field.offset) } else { Some(packed) };
            (whole.size, whole.alignment) = (packed.saturating_add(size), whole.alignment.max(alignment));
            whole.member.members.push(BufferMember { offset, ..member });
        }
        let declared_size = annotations.map(|holder| holder.size).filter(|_| self.is_in_rows);
        whole.size = declared_size.unwrap_or(round_up(whole.size, whole.alignment));
        Ok(whole)
    }

    fn of_member(&self, ty: Type<'_>, annotation: Option<&FieldAnnotation>, depth: usize) -> Result<Placed, Malformed> {
        self.budget.spend(depth, ty.offset())?;
        let shape = Shape::new(ty, annotation);
        let bits = shape.base.bits().unwrap_or(0);
        let scalar_bytes = if bits == 16 && !self.program.uses_min_precision() { 2 } else { bits.max(32) / 8 };
        let mut placed = if shape.base.is_struct() {
            self.of_struct(shape.base, depth)?
        } else {
            Placed {
                member: BufferMember::default(),
                size: scalar_bytes.saturating_mul(shape.columns),
                alignment: scalar_bytes,
            }
        };
        let stride = |size| if self.is_in_rows { round_up(size, ROW_BYTES) } else { size };
        let member = &mut placed.member;
        if let Some(rows) = shape.rows {
            member.row_major = annotation
                .and_then(|field| field.matrix)
                .is_some_and(|it| it.orientation == MatrixOrientation::RowMajor);
            let (vectors, components) = if member.row_major { (rows, shape.columns) } else { (shape.columns, rows) };
            let matrix_stride = stride(scalar_bytes.saturating_mul(components));
            (member.matrix_stride, placed.size) = (Some(matrix_stride), matrix_stride.saturating_mul(vectors));
        }
        member.name = self.budget.charged(annotation.map(|field| field.name.clone()).unwrap_or_default());
        let declared = annotation.map(|field| field.component_type).filter(|it| it.hlsl_name().is_some());
        member.component_type = declared.unwrap_or_else(|| plain_component(shape.base));
        member.struct_name = String::from_utf8_lossy(shape.base.name()).into_owned();
        (member.rows, member.columns) = (shape.rows, shape.columns);
        member.lengths = shape.lengths.iter().copied().map(Some).collect();
        member.array_stride = (!shape.lengths.is_empty()).then(|| stride(placed.size));
        placed.size = shape.lengths.iter().fold(placed.size, |size, &length| size.saturating_mul(length as u32));
        Ok(placed)
    }
}

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}
