//! The guard of a static variable in a function. For the SPIR-V triple clang leaves it to the C++ runtime, but each
//! thread has its own variable, so there is nobody to wait for.

use spvdx_model::Id;
use spvdx_model::llvm::{Symbol, int_predicate};

use crate::Result;
use crate::lift::llvm::Lifter;
use crate::lift::llvm::calls::{Callee, Site};

pub fn recognise(function: Symbol<'_>) -> Option<Callee> {
    match function.name() {
        b"__cxa_guard_acquire" => Some(Callee::Expand(1, acquire)),
        b"__cxa_guard_release" => Some(Callee::Expand(1, release)),
        _ => None,
    }
}

fn acquire<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    if !l.out.type_view(site[0]).is_pointer() || !l.out.ty(site.ty).is_int() {
        return Err(site.wrong());
    }
    let (word, zero) = (l.out.int_type(32), l.out.u32(0));
    let guard = l.out.load(word, site[0]);
    let is_first = l.out.compare(int_predicate::EQ, guard, zero);
    Ok(l.out.resize(is_first, site.ty, false))
}

fn release<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    if !l.out.type_view(site[0]).is_pointer() || site.ty.is_some() {
        return Err(site.wrong());
    }
    let one = l.out.u32(1);
    l.out.store(site[0], one);
    Ok(Id::NONE)
}
