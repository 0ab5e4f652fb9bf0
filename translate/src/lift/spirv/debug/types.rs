//! What debug types have beyond their rows: lists of parts, and sizes.

use spvdx_model::llvm::{Metadata, at, op as ir, wide};
use spvdx_model::spirv::ext::ShaderDebugInfo as debug;
use spvdx_model::{Id, InstRef};

use super::nodes::Draft;
use super::sources::string;
use super::{Ext, Lifter, constant};
use crate::debug::table::{self, Set, flag, tag};
use crate::debug::types::{base_of, is_field, size_of, tag_of, unqualified};
use crate::debug::{LONGEST_CHAIN, node, text};

/// The instructions that only the translator's set has.
pub(super) const SUBRANGE: u32 = 201;
const DYNAMIC_ARRAY: u32 = 202;
const STRING: u32 = 203;
/// DWARF's encodings of an unsigned integer and an unsigned character.
const UNSIGNED: [u32; 2] = [7, 8];
/// The length of an array that has none.
const UNKNOWN: u64 = u64::MAX;

impl<'m> Lifter<'m> {
    /// None for `void`, and for what is no type.
    pub(super) fn debug_type(&mut self, operand: InstRef<'m>) -> Id {
        let target = match Ext::of(operand) {
            Some(ext) if ext.number == debug::DebugTypeTemplate => ext.arg(0),
            Some(ext) if ext.number == debug::DebugTypeTemplateParameter => {
                return self.metadata(self.known_node(operand)).field("type").result();
            }
            _ => operand,
        };
        let node = self.known_node(target);
        let types = [ir::DIBasicType, ir::DIDerivedType, ir::DICompositeType, ir::DISubroutineType];
        let is_type = types.contains(&self.metadata(node).op());
        if is_type || Ext::numbered(target, debug::DebugTypeComposite).is_some() { node } else { Id::NONE }
    }

    fn unspecified_type(&mut self, name: &[u8]) -> Id {
        let fields = [(at::DIBasicType::tag, tag::UNSPECIFIED), (at::DIBasicType::name, text(&mut self.out, name).0)];
        node(&mut self.out, ir::DIBasicType, &fields)
    }

    pub(super) fn require_type(&mut self, draft: &mut Draft, field: usize) {
        if draft.operands[field] == 0 {
            draft.set(field, self.unspecified_type(b"unknown").0);
        }
    }

    /// A type that is known only by its name. Fails for what is no such type.
    pub(super) fn define_opaque_type(&mut self, ext: Ext<'m>) -> Option<()> {
        let name = match (ext.number, ext.set) {
            (debug::DebugTypeCooperativeMatrixKHR, _) => b"cooperative matrix".to_vec(),
            (DYNAMIC_ARRAY, Set::Translator) => b"dynamic array".to_vec(),
            (STRING, Set::Translator) => string(ext.arg(0)),
            _ => return None,
        };
        let ty = self.unspecified_type(&name);
        self.debug.nodes.insert(ext.inst.result(), ty);
        crate::debug::leave_out(
            &mut self.out.description,
            "shapes of cooperative matrices, strings and dynamic arrays",
        );
        Some(())
    }

    pub(super) fn complete_type(&mut self, ext: Ext<'m>, draft: &mut Draft) {
        let first = draft.rest;
        match ext.number {
            debug::DebugTypePointer | debug::DebugTypePtrToMember => {
                let bytes = self.out.description.data_layout.pointer_bytes;
                draft.set_wide(at::DIDerivedType::size, u64::from(bytes as u32 * u8::BITS));
            }
            debug::DebugTypeArray => {
                let mut lengths: Vec<_> = ext.args_from(first).map(length).collect();
                lengths.extend(lengths.is_empty().then_some(UNKNOWN));
                self.complete_array(draft, &lengths);
            }
            debug::DebugTypeMatrix => self.complete_array(draft, &[ext.word(first).into()]),
            debug::DebugTypeVector | debug::DebugTypeVectorIdEXT => {
                draft.set(at::DICompositeType::flags, flag::VECTOR);
                self.complete_array(draft, &[ext.word(first).into()]);
            }
            debug::DebugTypeFunction => {
                let types: Vec<_> = ext.args_from(first).map(|ty| self.debug_type(ty)).collect();
                draft.set(at::DISubroutineType::types, self.out.tuple(&types).0);
            }
            debug::DebugTypeEnum => {
                let pairs = (first..ext.count()).step_by(2);
                let base = unqualified(self.metadata(Id(draft.operands[at::DICompositeType::baseType])));
                let is_unsigned =
                    base.op() == ir::DIBasicType && UNSIGNED.contains(&base.word(at::DIBasicType::encoding));
                let enumerators: Vec<_> =
                    pairs.map(|pair| self.enumerator(ext.arg(pair), ext.arg(pair + 1), is_unsigned)).collect();
                draft.set(at::DICompositeType::elements, self.out.tuple(&enumerators).0);
            }
            debug::DebugTypeComposite => {
                // LLVM would take types with one identifier for one type, and no producer promises that they are.
                draft.set(at::DICompositeType::identifier, 0);
                draft.set(at::DICompositeType::distinct, 1);
                if draft.operands[at::DICompositeType::size..][..2] == wide(0) {
                    let (size, alignment) = self.lay_out(ext.args_from(first));
                    draft.set_wide(at::DICompositeType::size, size);
                    draft.set(
                        at::DICompositeType::align,
                        alignment.try_into().ok().filter(|&it| it != u32::BITS).unwrap_or(0),
                    );
                }
            }
            debug::DebugTypeMember | debug::DebugTypeInheritance => {
                draft.set(at::DIDerivedType::distinct, 1);
                self.require_type(draft, at::DIDerivedType::baseType);
            }
            _ => {}
        }
    }

    fn complete_array(&mut self, draft: &mut Draft, lengths: &[u64]) {
        use at::DICompositeType::{baseType, elements, flags, size};
        self.require_type(draft, baseType);
        let is_padded = self.is_kernel() && draft.operands[flags] & flag::VECTOR != 0;
        let room = |&length: &u64| match length {
            UNKNOWN => 0,
            3 if is_padded => 4,
            _ => length,
        };
        let element = size_of(self.metadata(Id(draft.operands[baseType])));
        draft.set_wide(size, lengths.iter().map(room).try_fold(element, u64::checked_mul).unwrap_or(0));
        let subrange = |&length: &u64| {
            let count = self.out.metadata_int(u64::BITS, length);
            node(&mut self.out, ir::DISubrange, &[(at::DISubrange::count_, count.0)])
        };
        let subranges: Vec<_> = lengths.iter().map(subrange).collect();
        draft.set(elements, self.out.tuple(&subranges).0);
    }

    fn enumerator(&mut self, value: InstRef<'_>, name: InstRef<'_>, is_unsigned: bool) -> Id {
        let unused = if is_unsigned { 0 } else { u64::BITS - value.ty().width().clamp(u32::BITS, u64::BITS) };
        let bits = ((constant(value).unwrap_or(0) << unused) as i64 >> unused) as u64;
        let name = text(&mut self.out, &string(name));
        self.out.debug_node(
            ir::DIEnumerator,
            &[
                (at::DIEnumerator::name, name.0.into()),
                (at::DIEnumerator::value, bits),
                (at::DIEnumerator::isUnsigned, is_unsigned.into()),
            ],
        )
    }

    /// Packs the members of a composite that has no layout, as glslang's have none, and gives its size and alignment.
    fn lay_out(&mut self, members: impl Iterator<Item = InstRef<'m>>) -> (u64, u64) {
        let members = members.map(|member| self.metadata(self.known_node(member))).filter(|&member| is_field(member));
        let members: Vec<_> = members.map(|it| (it.result(), size_of(base_of(it)), alignment(base_of(it)))).collect();
        if members.iter().any(|member| self.metadata(member.0).wide(at::DIDerivedType::offset) != 0) {
            return (0, 0);
        }
        let round_up = |end: u64, alignment| end.checked_next_multiple_of(alignment).unwrap_or(end);
        let mut end = 0;
        for &(member, size, alignment) in &members {
            let (offset, operands) = (round_up(end, alignment), self.out.operands_mut(member));
            operands[at::DIDerivedType::offset..][..2].copy_from_slice(&wide(offset));
            operands[at::DIDerivedType::size..][..2].copy_from_slice(&wide(size));
            end = offset.saturating_add(size);
        }
        let widest = members.iter().map(|member| member.2).max().unwrap_or(0);
        (round_up(end, widest), widest)
    }

    pub(super) fn link_members(&mut self, ext: Ext<'m>) {
        let (composite, first) =
            (self.known_node(ext.inst), table::rows_of(ext.number).flat_map(|row| row.parts(ext.set)).count());
        let is_member = |&member: &Id| matches!(tag_of(self.metadata(member)), tag::MEMBER | tag::INHERITANCE);
        let members: Vec<_> = ext.args_from(first).map(|member| self.known_node(member)).filter(is_member).collect();
        members.iter().for_each(|&member| self.out.operands_mut(member)[at::DIDerivedType::scope] = composite.0);
        self.out.operands_mut(composite)[at::DICompositeType::elements] = self.out.tuple(&members).0;
    }
}

/// An array's length is a constant, a variable or a subrange.
fn length(operand: InstRef<'_>) -> u64 {
    const COUNT: usize = 2;
    let count = Ext::numbered(operand, SUBRANGE).map_or(operand, |subrange| subrange.arg(COUNT));
    constant(count).filter(|&count| count != 0 && i64::try_from(count).is_ok()).unwrap_or(UNKNOWN)
}

/// That of its scalars, or of a composite, which is a word's unless it says otherwise.
fn alignment(ty: Metadata<'_>) -> u64 {
    let inner = |&ty: &Metadata<'_>| tag_of(ty) == tag::ARRAY;
    let types = std::iter::successors(Some(unqualified(ty)), |ty| inner(ty).then(|| unqualified(base_of(*ty))));
    match types.take(LONGEST_CHAIN).last().unwrap_or(ty) {
        scalar if scalar.op() != ir::DICompositeType => size_of(scalar),
        composite => Some(composite.word(at::DICompositeType::align)).filter(|&it| it != 0).unwrap_or(u32::BITS).into(),
    }
}
