//! A stage's inputs and outputs, with each member of a struct or a block as a variable of its own.

use std::cell::Cell;
use std::rc::Rc;

use spvdx_model::llvm::{at, int_predicate};
use spvdx_model::spirv::{BuiltIn, Decorated, Decoration, ExecutionModel, StorageClass, Type};
use spvdx_model::{Id, InstRef, limits, unpack_string};

use super::Lifter;
use super::layouts::scalar_bytes;
use super::memory::Access;
use super::pointers::Target;
use super::types::declared_scalar;
use super::variables::Variable;
use crate::hub::{Marks, StageVariable, space};
use crate::passes::fold;
use crate::{Failure, Result};

/// The decorations that a [`StageVariable`] has fields for, or that mean nothing on one.
const FIELDS: [Decoration; 7] = [
    Decoration::Location,
    Decoration::Component,
    Decoration::UserSemantic,
    Decoration::MatrixStride,
    Decoration::RowMajor,
    Decoration::ColMajor,
    Decoration::Alignment,
];

/// The built-ins that a stage which sees several vertices has one of for each.
const PER_VERTEX: [BuiltIn; 4] = [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

const INTERPOLATION: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

/// The bits that one location holds.
const LOCATION_BITS: u64 = 128;

pub(super) enum Node {
    Leaf(Box<Leaf>),
    /// The members of a struct, or the elements of an array of structs.
    Parts(Vec<Node>),
    /// The array over vertices or primitives, which each leaf within has for itself.
    Vertices(Box<Node>),
}

pub(super) struct Leaf {
    /// None until it is declared.
    global: Cell<Id>,
    name: String,
    type_id: Id,
    space: u32,
    initializer: Id,
    marks: Marks,
    variable: StageVariable,
}

impl Node {
    pub fn list_globals(&self, globals: &mut Vec<Id>) {
        match self {
            Self::Leaf(leaf) => globals.extend(Some(leaf.global.get()).filter(|global| global.is_some())),
            Self::Parts(parts) => parts.iter().for_each(|part| part.list_globals(globals)),
            Self::Vertices(inner) => inner.list_globals(globals),
        }
    }
}

/// What a part of a variable inherits.
#[derive(Clone)]
struct Context<'m> {
    variable: Variable<'m>,
    name: String,
    decorations: Vec<Decorated<'m>>,
    /// The length of the array over vertices.
    vertices: Option<u64>,
    /// One for each vertex, or only one; none for a variable without an initialiser.
    initializers: Vec<Id>,
    /// Whether transform feedback captures it.
    is_captured: bool,
    /// Which element of an array of blocks it is in. Each is captured in a buffer of its own.
    block: u32,
}

/// The running state of one variable.
struct Cursor {
    location: Option<u32>,
    leaves: usize,
    /// Where transform feedback puts the next part.
    offset: u32,
}

impl Cursor {
    fn align(&mut self, bytes: u32) {
        self.offset = self.offset.checked_next_multiple_of(bytes).unwrap_or(u32::MAX);
    }
}

/// The bytes of a type's widest scalar, to which transform feedback aligns it.
fn capture_alignment(ty: Type<'_>) -> u32 {
    let ty = ty.without_arrays();
    if ty.is_struct() { ty.members().map(capture_alignment).max().unwrap_or(1) } else { scalar_bytes(ty) }
}

/// DXC names a variable after its semantic, with or without a `UserSemantic`.
fn semantic_in_name(name: &str) -> Option<&str> {
    name.strip_prefix("in.var.").or(name.strip_prefix("out.var."))?.split('.').next()
}

fn semantic(text: &str) -> (String, u32) {
    let name = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    text[name.len()..].parse().map_or_else(|_| (text.to_owned(), 0), |index| (name.to_owned(), index))
}

/// Declarations.
impl<'m> Lifter<'m> {
    pub(super) fn stage_variable(&mut self, variable: Variable<'m>) -> Result<Target> {
        let (mut ty, name) = (variable.held, self.name_text(variable.id));
        let decorations = self.decorations.of(variable.id).collect();
        let initializers = variable.initializer.map(|it| self.fixed_value(it)).transpose()?.into_iter().collect();
        let mut context =
            Context { variable, name, decorations, vertices: None, initializers, is_captured: false, block: 0 };
        if self.is_arrayed(variable) {
            let vertices = self.length(ty)?;
            if let Some(whole) = context.initializers.pop() {
                let count = self.part_count(variable.inst, vertices)?;
                context.initializers =
                    (0..count).filter_map(|it| fold::part(&mut self.out, whole, it.into())).collect();
            }
            (context.vertices, ty) = (Some(vertices), ty.element());
        }
        let location = self.decoration(variable.id, Decoration::Location).map(Decorated::value);
        let is_arrayed = context.vertices.is_some();
        let node = self.node(ty, context, &mut Cursor { location, leaves: 0, offset: 0 })?;
        let whole = if let Node::Leaf(leaf) = &node { Some(self.leaf_global(leaf)) } else { None };
        let node = Rc::new(if is_arrayed { Node::Vertices(Box::new(node)) } else { node });
        self.stage_nodes.insert(variable.id, node.clone());
        Ok(whole.map_or(Target::Stage { node, path: Vec::new() }, Target::Plain))
    }

    /// Whether its outermost array is over vertices or primitives.
    fn is_arrayed(&self, variable: Variable<'m>) -> bool {
        let block = variable.held.without_arrays().id();
        let has = |kind| self.has(variable.id, kind) || self.decorations.find_member(block, 0, kind).is_some();
        let built_in = self.decoration(variable.id, Decoration::BuiltIn).map(|decorated| BuiltIn(decorated.value()));
        let is_per_vertex = !has(Decoration::Patch) && built_in.is_none_or(|built_in| PER_VERTEX.contains(&built_in));
        let is_input = variable.class == StorageClass::Input;
        variable.held.is_array()
            && match self.stages.get(&variable.id).copied() {
                Some(ExecutionModel::TessellationControl) => is_per_vertex,
                Some(ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry) => is_input && is_per_vertex,
                Some(ExecutionModel::MeshEXT | ExecutionModel::MeshNV) => {
                    !is_input && built_in != Some(BuiltIn::PrimitiveIndicesNV)
                }
                _ => has(Decoration::PerVertexKHR),
            }
    }

    fn node(&mut self, ty: Type<'m>, mut context: Context<'m>, cursor: &mut Cursor) -> Result<Node> {
        let own = context.decorations.iter().position(|decorated| decorated.kind == Decoration::Offset);
        if let Some(own) = own {
            (cursor.offset, context.is_captured) = (context.decorations.remove(own).value(), true);
        }
        // A type that can be lifted is small enough to walk.
        let alignment = if context.is_captured { self.type_id(ty).map(|_| capture_alignment(ty).max(1))? } else { 1 };
        cursor.align(if own.is_some() { 1 } else { alignment });
        if !ty.without_arrays().is_struct() {
            return self.leaf(ty, context, cursor);
        }
        let is_of_blocks = ty.is_array()
            && !context.is_captured
            && self.decorations.with_members(ty.without_arrays().id()).any(|it| it.kind == Decoration::Offset);
        let mut parts = Vec::new();
        let length = self.length(ty)?;
        for index in 0..length {
            cursor.leaves += 1;
            if cursor.leaves > limits::STAGE_VARIABLE_PARTS {
                let feature = "huge stage variables: their parts pass spvdx's limits";
                return Err(Failure::unsupported(context.variable.inst, feature));
            }
            let mut inner = context.clone();
            inner.initializers =
                context.initializers.iter().filter_map(|&it| fold::part(&mut self.out, it, index)).collect();
            if is_of_blocks {
                inner.block = context.block.saturating_mul(length as u32).saturating_add(index as u32);
            }
            let mut own_name = String::new();
            if ty.is_struct() {
                let own: Vec<_> = self.decorations.of_member(ty.id(), index as u32).collect();
                let location = own.iter().find(|decorated| decorated.kind == Decoration::Location);
                cursor.location = location.map(|decorated| decorated.value()).or(cursor.location);
                inner.decorations.retain(|outer| own.iter().all(|decorated| decorated.kind != outer.kind));
                inner.decorations.extend(own);
                own_name = self.member_name(ty.id(), index as u32);
            }
            // One semantic on a whole struct names none of its members.
            inner.decorations.retain(|it| it.kind != Decoration::UserSemantic || it.target == ty.id());
            let own_name = if own_name.is_empty() { index.to_string() } else { own_name };
            inner.name = if context.name.is_empty() { own_name } else { format!("{}.{own_name}", context.name) };
            let part = if ty.is_struct() { ty.part(index as usize) } else { ty.element() };
            parts.push(self.nested(ty.0, limits::CONSTANT_NESTING, |this| this.node(part, inner, cursor))?);
        }
        cursor.align(alignment);
        Ok(Node::Parts(parts))
    }

    fn locations_of(&mut self, mut ty: Type<'m>) -> Result<u64> {
        let mut count = 1u64;
        while ty.is_array() || ty.is_matrix() {
            (count, ty) = (count.saturating_mul(self.length(ty)?), ty.element());
        }
        let bits = u64::from(declared_scalar(ty).bits().max(32)).saturating_mul(self.length(ty)?.max(1));
        Ok(count.saturating_mul(bits.div_ceil(LOCATION_BITS)))
    }

    fn leaf(&mut self, ty: Type<'m>, context: Context<'m>, cursor: &mut Cursor) -> Result<Node> {
        let find = |kind| context.decorations.iter().find(|decorated| decorated.kind == kind);
        let built_in = find(Decoration::BuiltIn).map(|decorated| BuiltIn(decorated.value()));
        let stated = find(Decoration::UserSemantic).map(|it| unpack_string(it.parameters()).collect::<Vec<_>>());
        let stated = stated.as_deref().map(String::from_utf8_lossy);
        let semantic = stated.as_deref().or(semantic_in_name(&context.name)).map(semantic);
        let mut variable = StageVariable {
            built_in,
            location: cursor.location.filter(|_| built_in.is_none()),
            component: find(Decoration::Component).map_or(0, |decorated| decorated.value()),
            is_at_register: semantic.is_some() && find(Decoration::Component).is_some(),
            is_matrix: ty.without_arrays().is_matrix(),
            semantic,
            is_arrayed: context.vertices.is_some(),
            decorations: self.other_decorations(context.decorations.clone(), &FIELDS)?,
            ..StageVariable::new(declared_scalar(ty))
        };
        // A member may have these where they mean nothing, but a variable may not.
        variable.decorations.retain(|it| !matches!(it.0, Decoration::NonWritable | Decoration::NonReadable));
        if matches!(
            (self.stages.get(&context.variable.id).copied(), context.variable.class),
            (Some(ExecutionModel::Vertex), StorageClass::Input)
                | (Some(ExecutionModel::Fragment), StorageClass::Output)
        ) {
            variable.decorations.retain(|decoration| !INTERPOLATION.contains(&decoration.0));
        }
        for (_, buffer) in variable.decorations.iter_mut().filter(|it| it.0 == Decoration::XfbBuffer) {
            buffer.iter_mut().for_each(|buffer| *buffer = buffer.saturating_add(context.block));
        }
        if context.is_captured {
            variable.decorations.push((Decoration::Offset, vec![cursor.offset]));
            cursor.offset = cursor.offset.saturating_add(self.natural_size(ty)?.try_into().unwrap_or(u32::MAX));
        }
        if let Some(location) = variable.location {
            cursor.location = Some(location.saturating_add(self.locations_of(ty)?.try_into().unwrap_or(u32::MAX)));
        }
        let (mut type_id, mut initializer) = (self.type_id(ty)?, context.initializers.first().copied());
        if let Some(vertices) = context.vertices {
            type_id = self.out.array_type(type_id, vertices);
            initializer = initializer.map(|_| self.out.aggregate(type_id, &context.initializers));
        }
        let name = match self.decoration(context.variable.id, Decoration::LinkageAttributes) {
            Some(_) if self.is_kernel() => String::from_utf8_lossy(&self.linkage(context.variable.id).0).into_owned(),
            _ => context.name,
        };
        let marks = if find(Decoration::RelaxedPrecision).is_some() { Marks::RELAXED } else { Marks::NONE };
        let is_needed = built_in.is_none() || initializer.is_some() || variable.has(Decoration::Offset);
        let (space, initializer) = (space::of_class(context.variable.class), initializer.unwrap_or_default());
        let leaf = Leaf { global: Cell::default(), name, type_id, space, initializer, marks, variable };
        if is_needed {
            self.leaf_global(&leaf);
        }
        Ok(Node::Leaf(Box::new(leaf)))
    }

    fn leaf_global(&mut self, leaf: &Leaf) -> Id {
        if leaf.global.get().is_none() {
            let global = self.out.variable(leaf.name.as_bytes(), leaf.type_id, leaf.space);
            self.out.operands_mut(global)[at::Global::initializer] = leaf.initializer.0;
            self.out.description.mark(global, leaf.marks);
            self.out.description.stage_variables.insert(global, leaf.variable.clone());
            leaf.global.set(global);
        }
        leaf.global.get()
    }
}

/// A part of a variable: the indices that lead to it from a node, and the vertex if that has been passed.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub node: &'a Node,
    pub vertex: Option<Id>,
    pub path: &'a [Id],
}

/// Accesses.
impl Lifter<'_> {
    /// Follows the indices as far as they are known.
    fn descend<'a>(&self, mut part: Part<'a>) -> Part<'a> {
        while let Some((&index, path)) = part.path.split_first() {
            let known = self.out.value(index).int();
            part = match part.node {
                Node::Vertices(node) => Part { node, vertex: Some(index), path },
                Node::Parts(parts) => match known.and_then(|index| parts.get(index as usize)) {
                    Some(node) => Part { node, path, ..part },
                    None => break,
                },
                Node::Leaf(_) => break,
            };
        }
        part
    }

    /// The pointer, if the part lies within one global.
    pub(super) fn stage_address(&mut self, part: Part<'_>) -> Option<Id> {
        let Part { node: Node::Leaf(leaf), vertex, path } = self.descend(part) else { return None };
        let global = self.leaf_global(leaf);
        let indices: Vec<_> = [self.out.u32(0)].into_iter().chain(vertex).chain(path.iter().copied()).collect();
        Some(if indices.len() == 1 { global } else { self.out.gep(leaf.type_id, global, &indices) })
    }

    /// Where the first index is not known: each part that it may choose, with the condition under which it does.
    fn choices<'a>(&mut self, part: Part<'a>) -> Option<Vec<(Id, Part<'a>)>> {
        let (Node::Parts(nodes), [index, path @ ..]) = (part.node, part.path) else { return None };
        let choices = (0..).zip(nodes).map(|(position, node)| {
            let position = self.out.splat_bits(self.out.type_of(*index), position);
            (self.out.compare(int_predicate::EQ, *index, position), Part { node, path, ..part })
        });
        Some(choices.collect())
    }

    /// The index and the type of each part of a value.
    fn members_of(&mut self, at: InstRef<'_>, type_id: Id) -> Result<Vec<(Id, Id)>> {
        let count = self.part_count(at, self.out.ty(type_id).length().unwrap_or(0))?;
        let member = |index: u32| {
            let member = self.out.ty(type_id).member(index.into()).map_or(Id::NONE, |member| member.result());
            (self.out.u32(index), member)
        };
        Ok((0..count).map(member).collect())
    }

    pub(super) fn load_stage(&mut self, part: Part<'_>, type_id: Id, access: Access<'_>) -> Result<Id> {
        let part = self.descend(part);
        if let Some(address) = self.stage_address(part) {
            return Ok(self.emit_load(address, type_id, access));
        }
        if let Some(choices) = self.choices(part) {
            let undefined = self.out.undef(type_id);
            return choices.into_iter().try_fold(undefined, |other, (condition, part)| {
                self.load_stage(part, type_id, access).map(|value| self.out.select(condition, value, other))
            });
        }
        let members = self.members_of(access.inst, type_id)?.into_iter();
        let values = members.map(|(index, ty)| self.load_stage(Part { path: &[index], ..part }, ty, access));
        values.collect::<Result<Vec<_>>>().map(|values| self.out.compose(type_id, &values))
    }

    pub(super) fn store_stage(&mut self, part: Part<'_>, value: Id, access: Access<'_>) -> Result {
        let part = self.descend(part);
        if let Some(address) = self.stage_address(part) {
            self.emit_store(address, value, access);
        } else if let Some(choices) = self.choices(part) {
            for (condition, part) in choices {
                let (chosen, after) = (self.out.reserve(), self.out.reserve());
                self.out.branch_if(condition, chosen, after);
                self.out.label(chosen);
                self.store_stage(part, value, access)?;
                self.out.branch(after);
                self.out.label(after);
            }
        } else {
            for (position, (index, _)) in (0..).zip(self.members_of(access.inst, self.out.type_of(value))?) {
                let member = self.out.extract(value, position);
                self.store_stage(Part { path: &[index], ..part }, member, access)?;
            }
        }
        Ok(())
    }
}
