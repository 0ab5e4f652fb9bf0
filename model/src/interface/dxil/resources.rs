//! Resources, with the layout of the members of constant and structured buffers.

use crate::dxil::{
    self, ComponentType, FieldAnnotation, MatrixOrientation, Program, ResourceClass, ResourceKind as Kind,
};
use crate::interface::{Budget, Member, Resource, ResourceKind, array_suffix, float_name, integer_name, vector_name};
use crate::llvm::Type;
use crate::{Malformed, Module, limits};

/// A constant buffer is read in rows of this many bytes.
const ROW_BYTES: u32 = 16;

pub fn describe_all(module: &Module, program: &Program, reflection: &Module) -> Result<Vec<Resource>, Malformed> {
    let (reflected, budget) = (Program::read(reflection), Budget::default());
    let describe_one = |resource: &dxil::Resource| {
        let twin = reflected.resources.of_class(resource.class).get(resource.id as usize);
        let layout = Layout {
            program: &reflected,
            budget: &budget,
            is_in_rows: matches!(resource.kind, Kind::CBuffer | Kind::TBuffer),
        };
        Ok(Resource {
            name: twin.unwrap_or(resource).name.clone(),
            members: twin.map(|twin| layout.of_buffer(reflection, twin)).transpose()?.unwrap_or_default(),
            file_offset: module.inst(resource.node).offset(),
            ..describe(resource)
        })
    };
    program.resources.all().iter().map(describe_one).collect()
}

fn describe(resource: &dxil::Resource) -> Resource {
    let kind = match resource.kind {
        Kind::CBuffer => ResourceKind::ConstantBuffer,
        Kind::RawBuffer | Kind::StructuredBuffer | Kind::TBuffer => ResourceKind::StorageBuffer,
        Kind::TypedBuffer => ResourceKind::TypedBuffer,
        Kind::Sampler => ResourceKind::Sampler,
        Kind::RTAccelerationStructure => ResourceKind::AccelerationStructure,
        kind if kind.is_feedback() => ResourceKind::FeedbackTexture,
        kind if kind.is_texture() => ResourceKind::Texture,
        _ => ResourceKind::Other,
    };
    Resource {
        kind,
        set: resource.is_bound().then_some(resource.space),
        binding: resource.is_bound().then_some(resource.lower_bound),
        register_class: Some(resource.class.register_letter()),
        count: (!resource.is_unbounded()).then_some(resource.range_size),
        writable: resource.class == ResourceClass::Uav,
        has_counter: resource.has_counter,
        dimension: resource.kind.to_string().split_once("Texture").map(|(_, dimension)| dimension.to_owned()),
        scalar_type: resource.component_type.hlsl_name().filter(|_| resource.kind.is_typed()).map(str::to_owned),
        ..Resource::default()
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
        let (mut lengths, is_declared_matrix) = (Vec::new(), annotation.is_some_and(|field| field.matrix.is_some()));
        let mut rows = None;
        while let Some(inner) = if is_matrix(ty) { ty.member(0) } else { ty.element().filter(|_| ty.is_array()) } {
            if lengths.len() > limits::REFLECTED_NESTING {
                break;
            }
            rows = rows.or(is_matrix(ty).then_some(0));
            lengths.push(ty.length().filter(|_| ty.is_array()).unwrap_or(0));
            ty = inner;
        }
        // A matrix is an array of vectors, which HLSL's own type wraps in a struct.
        let is_wrapped = rows.is_some();
        rows = if is_wrapped || is_declared_matrix { lengths.pop().map(|count| count as u32) } else { None };
        lengths.truncate(lengths.len().saturating_sub(is_wrapped.into()));
        let columns = ty.lanes().unwrap_or(1) as u32;
        let declared = annotation.and_then(|field| field.matrix).map(|matrix| (Some(matrix.rows), matrix.columns));
        let (rows, columns) = declared.unwrap_or((rows, columns));
        Self { lengths, base: ty.scalar(), rows, columns }
    }

    fn name(&self, component: ComponentType) -> String {
        let plain =
            || self.base.float_bits().map(float_name).or(self.base.int_bits().map(|bits| integer_name(bits, true)));
        let scalar = component.hlsl_name().map(str::to_owned).or_else(plain).unwrap_or_else(|| "struct".to_owned());
        let name = self
            .rows
            .map_or_else(|| vector_name(&scalar, self.columns), |rows| format!("{scalar}{rows}x{}", self.columns));
        self.lengths.iter().fold(name, |name, &length| name + &array_suffix(Some(length)))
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
    member: Member,
    size: u32,
    alignment: u32,
}

impl Layout<'_> {
    fn of_buffer(&self, module: &Module, resource: &dxil::Resource) -> Result<Vec<Member>, Malformed> {
        let buffer = resource.single_type(module);
        let annotations = self.program.annotations.structs.get(&buffer.result());
        if self.is_in_rows && annotations.is_some() {
            let mut members = self.of_struct(buffer, 0)?.member.members;
            // `ConstantBuffer<T> name` is a buffer whose one member is the struct, under the same name.
            let is_wrapper = matches!(&members[..], [only] if only.name == resource.name && only.type_name == "struct");
            return Ok(if is_wrapper { members.remove(0).members } else { members });
        }
        let Some(element) = resource.element_type(module).filter(|_| resource.kind == Kind::StructuredBuffer) else {
            return Ok(Vec::new());
        };
        let mut array = self.of_member(element, annotations.and_then(|holder| holder.fields.first()), 0)?.member;
        array.type_name.insert_str(array.type_name.find('[').unwrap_or(array.type_name.len()), "[]");
        array.array_stride.get_or_insert(resource.stride);
        Ok(vec![Member { name: String::new(), offset: Some(0), ..array }])
    }

    fn of_struct(&self, holder: Type<'_>, depth: usize) -> Result<Placed, Malformed> {
        let annotations = self.program.annotations.structs.get(&holder.result());
        let mut whole = Placed { member: Member::default(), size: 0, alignment: 1 };
        for (index, ty) in holder.members().enumerate() {
            let annotation = annotations.and_then(|holder| holder.fields.get(index));
            let Placed { member, size, alignment } = self.of_member(ty, annotation, depth + 1)?;
            let packed = round_up(whole.size, alignment);
            let offset = if self.is_in_rows { annotation.and_then(|field| field.offset) } else { Some(packed) };
            (whole.size, whole.alignment) = (packed.saturating_add(size), whole.alignment.max(alignment));
            whole.member.members.push(Member { offset, ..member });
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
                member: Member::default(),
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
        member.name = annotation.map(|field| field.name.clone()).unwrap_or_default();
        member.type_name = shape.name(annotation.map(|field| field.component_type).unwrap_or_default());
        member.array_stride = (!shape.lengths.is_empty()).then(|| stride(placed.size));
        placed.size = shape.lengths.iter().fold(placed.size, |size, &length| size.saturating_mul(length as u32));
        Ok(placed)
    }
}

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}
