//! The pointers that functions take: `out` parameters, and structs and arrays by value.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Call, Symbol, Type, Value, at, attribute, op};
use spvdx_model::{Id, Module};

use super::WORD_BYTES;
use crate::Result;
use crate::hub::{Address, DataLayout, Emitter};
use crate::lift::llvm::Lifter;

/// By the hub's parameter, how many bytes it is said to point to.
pub type Sizes = FxHashMap<Id, u64>;

impl<'m> Lifter<'m> {
    pub(in crate::lift::llvm) fn describe_hlsl_parameters(&mut self, function: Symbol<'_>, lifted: &[Id]) -> Result {
        let (attributes, kinds) = (function.attributes(), [attribute::BY_VALUE, attribute::STRUCT_RETURN]);
        for (index, &parameter) in (1..).zip(lifted) {
            let Some(hlsl) = &mut self.hlsl else { break };
            hlsl.sizes.extend(attributes.number(index, attribute::DEREFERENCEABLE).map(|bytes| (parameter, bytes)));
            if let Some(ty) = kinds.into_iter().find_map(|kind| attributes.ty(index, kind)) {
                let ty = self.ty(ty)?;
                self.out.description.pointees.insert(parameter, ty);
            }
        }
        Ok(())
    }

    /// What a function writes to a `byval` parameter, its caller does not see.
    pub(in crate::lift::llvm) fn copy_hlsl_parameters(&mut self, function: Symbol<'m>) -> Result {
        let attributes = function.attributes();
        for (index, parameter) in (1..).zip(function.parameters()) {
            let is_written = self.hlsl.is_some() && !attributes.has(index, attribute::READ_ONLY);
            let Some(ty) = attributes.ty(index, attribute::BY_VALUE).filter(|_| is_written) else { continue };
            let (ty, given) = (self.ty(ty)?, *self.ids.get(parameter.result()));
            let (copy, value) = (self.out.alloca(ty), self.out.load(ty, given));
            self.out.store(copy, value);
            *self.ids.entry(parameter.result()) = copy;
        }
        Ok(())
    }
}

/// What the code shows of the object behind a parameter.
#[derive(Default)]
struct Uses<'m> {
    /// The largest type that it is taken to start with.
    whole: Option<Type<'m>>,
    /// The end of the last access; none that is finite if an index leaves that open.
    end: u64,
    has_narrow_access: bool,
}

/// Both targets need a type behind each pointer that an exported or imported function takes. Where no one type covers
/// the object, it is an array of integers.
pub fn choose_pointees(module: &Module, out: &mut Emitter, sizes: &Sizes) {
    let layout = out.description.data_layout;
    let is_open = |it: &Value| it.op() == op::Parameter && it.ty().is_pointer();
    let open = module.insts().map(Value).filter(is_open).map(|parameter| parameter.result());
    let open: Vec<_> = open.filter(|parameter| !out.description.pointees.contains_key(parameter)).collect();
    if open.is_empty() {
        return;
    }
    let mut uses = survey(module, layout);
    for parameter in open {
        let Uses { whole, end, has_narrow_access } = uses.remove(&parameter).unwrap_or_default();
        let bytes = sizes.get(&parameter).copied().unwrap_or(end.max(WORD_BYTES * u64::from(end == 0)));
        // clang counts a fourth lane in a vector of three.
        let lacking = |ty: Type| if ty.lanes() == Some(3) && end <= layout.size(ty) { layout.size(ty.scalar()) } else { 0 };
        let covers = |ty: &Type| layout.size(*ty) + lacking(*ty) >= bytes || bytes == u64::MAX && ty.is_array();
        let pointee = whole.filter(covers).map(|ty| ty.result()).or_else(|| {
            let unit = if has_narrow_access || !bytes.is_multiple_of(WORD_BYTES) { WORD_BYTES / 2 } else { WORD_BYTES };
            let int = out.int_type(unit as u32 * 8);
            (bytes <= u32::MAX.into()).then(|| out.array_type(int, bytes.div_ceil(unit)))
        });
        out.description.pointees.extend(pointee.map(|pointee| (parameter, pointee)));
    }
}

fn survey(module: &Module, layout: DataLayout) -> FxHashMap<Id, Uses<'_>> {
    let mut all = FxHashMap::<Id, Uses>::default();
    let mut note = |pointer: Value<'_>, ty: Id, is_accessed: bool| {
        let (address, ty) = (Address::of(pointer, layout), Type(module.def(ty)));
        let (uses, size) = (all.entry(address.root).or_default(), layout.size(ty));
        let start = u64::try_from(address.constant).ok().filter(|_| address.terms.is_empty());
        if start == Some(0) && uses.whole.is_none_or(|whole| layout.size(whole) < size) {
            uses.whole = Some(ty);
        }
        if is_accessed {
            uses.end = uses.end.max(start.map_or(u64::MAX, |start| start.saturating_add(size)));
            uses.has_narrow_access |= layout.size(ty.scalar()) < WORD_BYTES;
        }
    };
    for inst in module.insts().map(Value) {
        match inst.op() {
            op::Load => note(inst.operand(0), inst.type_id(), true),
            op::Store => note(inst.operand(0), inst.operand(at::Store::value).type_id(), true),
            // An array of bytes only gives a stride.
            op::GetElementPtr if inst.operand_count() > at::GetElementPtr::indices + 1 => {
                note(inst.operand(0), inst.id(at::GetElementPtr::source_type), false);
            }
            op::Call => {
                let parameters = Call(*inst).function().into_iter().flat_map(Symbol::parameters);
                for (parameter, argument) in parameters.zip(Call(*inst).arguments()).filter(|it| it.1.op() == op::Alloca) {
                    note(parameter, argument.id(at::Alloca::allocated_type), true);
                }
            }
            _ => {}
        }
    }
    all
}
