//! The attributes of a kernel's parameters and results.

use spvdx_model::Id;
use spvdx_model::llvm::{Attribute, Call, FUNCTION_INDEX, RETURN_INDEX, Symbol, Type, at, attribute, bytes_at, op};
use spvdx_model::spirv::Decoration;

use crate::Result;
use crate::llvm_ir::kernel::ATTRIBUTES;
use crate::lower::llvm::Lowering;

/// The attributes at one index.
pub type Group = (u32, Vec<Attribute<'static>>);

/// Whether a value can have the type.
pub fn is_sized(ty: Type<'_>) -> bool {
    !ty.is_void() && !matches!(ty.op(), op::TypeOpaque | op::TypeFunction)
}

impl Lowering<'_> {
    /// Those of its result and of each parameter. A call needs them too.
    pub(in crate::lower::llvm) fn signature_attributes(&mut self, function: Symbol<'_>) -> Result<Vec<Group>> {
        let result = function.value_type().return_type().unwrap_or(function.value_type());
        let values = (1..).zip(function.parameters()).map(|(index, it)| (index, it.result(), it.ty()));
        let mut groups = Vec::new();
        for (index, id, ty) in [(RETURN_INDEX, function.result(), result)].into_iter().chain(values) {
            if self.description.is_kernel && self.description.decorations.contains_key(&id) {
                let is_free = result.is_void() && index == 1;
                groups.push((index, self.attributes_at(function, index, id, ty, is_free)?));
            }
        }
        Ok(groups)
    }

    /// Those of a call of assembly. An operand in memory must name a type, which SPIR-V does not keep.
    pub(in crate::lower::llvm) fn assembly_attributes(&mut self, call: Call<'_>) -> Id {
        let constraints = bytes_at(*call.callee(), bytes_at(*call.callee(), at::InlineAsm::text).1).0;
        let is_indirect = |constraint: &[u8]| constraint.strip_prefix(b"=").unwrap_or(constraint).starts_with(b"*");
        let takes_argument = |it: &&[u8]| is_indirect(it) || !matches!(it, [] | [b'=' | b'~' | b'!', ..]);
        let arguments = (1..).zip(constraints.split(|&byte| byte == b',').filter(takes_argument));
        let bytes = [Attribute::Typed(attribute::ELEMENT_TYPE, self.out.int_type(8))];
        let convergent = [Attribute::plain(attribute::CONVERGENT)];
        let groups = arguments.filter(|(_, it)| is_indirect(it)).map(|(index, _)| (index, &bytes[..]));
        self.out.attributes(&groups.chain([(FUNCTION_INDEX, &convergent[..])]).collect::<Vec<_>>())
    }

    /// Leaves out those that LLVM does not allow there, all of which are then only hints.
    fn attributes_at(
        &mut self,
        function: Symbol<'_>,
        index: u32,
        id: Id,
        ty: Type<'_>,
        may_hold_result: bool,
    ) -> Result<Vec<Attribute<'static>>> {
        let pointee = self.description.pointees.get(&id).map(|&it| Type(self.hub.def(it))).filter(|&it| is_sized(it));
        let (is_entry, is_pointer) = (self.entry_point(function).is_some(), ty.is_pointer() && index != RETURN_INDEX);
        let mut list = Vec::<Attribute>::new();
        for (_, kind) in ATTRIBUTES.into_iter().filter(|row| self.description.has_attribute(id, row.0)) {
            let lacks = |other| list.iter().all(|it| it.kind() != Some(other));
            let attribute = match (kind, pointee) {
                (attribute::BY_VALUE, Some(pointee)) if is_pointer => {
                    let kind = if is_entry && self.is_amdgcn { attribute::BY_REFERENCE } else { kind };
                    Attribute::Typed(kind, self.ty(pointee)?)
                }
                (attribute::STRUCT_RETURN, Some(pointee))
                    if is_pointer && may_hold_result && !is_entry && lacks(attribute::BY_VALUE) =>
                {
                    Attribute::Typed(kind, self.ty(pointee)?)
                }
                (attribute::ZERO_EXTEND | attribute::SIGN_EXTEND, _)
                    if ty.is_int() && lacks(attribute::ZERO_EXTEND) =>
                {
                    Attribute::plain(kind)
                }
                (attribute::NO_ALIAS, _) if ty.is_pointer() => Attribute::plain(kind),
                (attribute::NO_CAPTURE | attribute::READ_NONE, _) if is_pointer => Attribute::plain(kind),
                (attribute::READ_ONLY, _) if is_pointer && lacks(attribute::READ_NONE) => Attribute::plain(kind),
                _ => continue,
            };
            list.push(attribute);
        }
        let alignment = self.description.decoration(id, Decoration::Alignment).and_then(|literals| literals.first());
        let alignment = alignment.filter(|bytes| is_pointer && bytes.is_power_of_two());
        list.extend(alignment.map(|&bytes| Attribute::Known(attribute::ALIGN, bytes.into())));
        Ok(list)
    }
}
