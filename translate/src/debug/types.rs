//! The sizes and the parts of debug types.

use std::iter::successors;

use spvdx_model::llvm::{Metadata, at, op};

use super::LONGEST_CHAIN;
use super::expression::Piece;
use super::table::{flag, tag};

pub fn tag_of(node: Metadata<'_>) -> u32 {
    let has_tag = [op::DIBasicType, op::DIDerivedType, op::DICompositeType, op::DITemplateValueParameter];
    if has_tag.contains(&node.op()) { node.word(at::DIBasicType::tag) } else { 0 }
}

/// Of a derived or a composite type.
pub fn base_of(ty: Metadata<'_>) -> Metadata<'_> {
    Metadata(ty.arg(at::DIDerivedType::baseType))
}

/// A type without its typedefs and qualifiers.
pub fn unqualified(ty: Metadata<'_>) -> Metadata<'_> {
    let aliases = [tag::TYPEDEF, tag::CONST, tag::VOLATILE, tag::RESTRICT, tag::ATOMIC];
    let types = successors(Some(ty), |&ty| aliases.contains(&tag_of(ty)).then(|| base_of(ty)));
    types.take(LONGEST_CHAIN).last().unwrap_or(ty)
}

/// In bits, or 0 if it is not known.
pub fn size_of(ty: Metadata<'_>) -> u64 {
    let ty = unqualified(ty);
    match ty.op() {
        op::DIBasicType => ty.wide(at::DIBasicType::size),
        op::DIDerivedType | op::DICompositeType => ty.wide(at::DIDerivedType::size),
        _ => 0,
    }
}

pub fn type_of_variable(variable: spvdx_model::InstRef<'_>) -> Metadata<'_> {
    Metadata(variable.arg(at::DILocalVariable::r#type))
}

/// Whether an element of a composite takes up room in it.
pub fn is_field(element: Metadata<'_>) -> bool {
    matches!(tag_of(element), tag::MEMBER | tag::INHERITANCE)
        && element.word(at::DIDerivedType::flags) & flag::STATIC_MEMBER == 0
}

/// A variable, or what some indices select in it.
#[derive(Clone, Copy)]
struct Part<'m> {
    ty: Metadata<'m>,
    /// How many dimensions of an array have been indexed.
    dimension: usize,
    piece: Piece,
}

impl<'m> Part<'m> {
    fn new(ty: Metadata<'m>, offset: u64) -> Self {
        Self { ty: unqualified(ty), dimension: 0, piece: Piece { offset, size: size_of(ty) } }
    }

    fn elements(self) -> Metadata<'m> {
        let is_composite = self.ty.op() == op::DICompositeType;
        Metadata(self.ty.arg(if is_composite { at::DICompositeType::elements } else { usize::MAX }))
    }

    fn fields(self) -> impl Iterator<Item = Self> {
        self.elements().elements().filter(|&element| is_field(element)).map(move |field| {
            let mut part =
                Self::new(base_of(field), self.piece.offset.saturating_add(field.wide(at::DIDerivedType::offset)));
            // A bit field is narrower than its type.
            if let own @ 1.. = size_of(field) {
                part.piece.size = part.piece.size.min(own);
            }
            part
        })
    }

    /// The distance between the elements of an array.
    fn stride(self) -> Option<u64> {
        let is_vector = self.ty.word(at::DICompositeType::flags) & flag::VECTOR != 0;
        let count = self.elements().element(self.dimension).subrange_count()?;
        if is_vector { Some(size_of(base_of(self.ty))) } else { self.piece.size.checked_div(count) }
    }

    fn child(self, index: u64) -> Option<Self> {
        if tag_of(self.ty) != tag::ARRAY {
            return self.fields().nth(index.try_into().ok()?);
        }
        let (size, dimension) = (self.stride()?, self.dimension + 1);
        let offset = self.piece.offset.checked_add(index.checked_mul(size)?)?;
        Some(match dimension < self.elements().elements().len() {
            true => Self { dimension, piece: Piece { offset, size }, ..self },
            false => Self::new(base_of(self.ty), offset),
        })
    }

    fn index_of(self, piece: Piece) -> Option<u64> {
        match tag_of(self.ty) {
            tag::ARRAY => piece.offset.checked_sub(self.piece.offset)?.checked_div(self.stride()?),
            _ => {
                // Consumers differ on whether an index counts bases and static members, so none may come before.
                let plain =
                    self.elements().elements().filter(|&it| matches!(tag_of(it), tag::MEMBER | tag::INHERITANCE));
                let plain = plain.take_while(|&it| is_field(it) && tag_of(it) == tag::MEMBER);
                self.fields().zip(plain).position(|(field, _)| field.piece.holds(piece)).map(|index| index as u64)
            }
        }
    }
}

/// The bits that SPIR-V's indices select.
pub fn piece_at(ty: Metadata<'_>, indices: &[u64]) -> Option<Piece> {
    indices.iter().try_fold(Part::new(ty, 0), |part, &index| part.child(index)).map(|part| part.piece)
}

/// The fewest indices that select exactly those bits.
pub fn indices_of(ty: Metadata<'_>, piece: Piece) -> Option<Vec<u32>> {
    let (mut part, mut indices) = (Part::new(ty, 0), Vec::new());
    while part.piece != piece {
        let index = part.index_of(piece).filter(|_| indices.len() < LONGEST_CHAIN)?;
        part = part.child(index).filter(|child| child.piece.holds(piece))?;
        indices.push(index.try_into().ok()?);
    }
    Some(indices)
}
