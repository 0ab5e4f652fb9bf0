//! What an older version of LLVM lacks: it is spelled another way, left out where that is safe, or refused.

use spvdx_model::llvm::attribute_values::{captures, memory};
use spvdx_model::llvm::{Attribute, Class, Value, Version, at, attribute, op, ordering, rmw};
use spvdx_model::{Malformed, Module, Op};

/// Fails on the first thing in a module that its version, one after LLVM 3.7, cannot do without.
pub fn check_version(module: &Module) -> Result<(), Malformed> {
    let version = Version::of(module);
    for inst in module.insts() {
        let opcode = Value(inst).operation().0;
        let missing = match opcode {
            _ if !version.has(opcode) => format!("`{opcode}`"),
            op::AtomicRmw if rmw::since(inst.word(at::AtomicRmw::operation)) > version => {
                format!("`atomicrmw {}`", rmw::name(inst.word(at::AtomicRmw::operation)).unwrap_or("?"))
            }
            op::AtomicRmw if version.0 < 19 && Value(inst).ty().is_vector() => "`atomicrmw` on a vector".to_owned(),
            op::Load | op::Store if version.0 < 22 && is_atomic_vector(Value(inst)) => {
                format!("atomic `{opcode}` of a vector")
            }
            op::Attribute => match respelled(Attribute::of(inst), version).and_then(Attribute::kind) {
                Some(kind) if attribute::since(kind) > version => {
                    format!("attribute `{}`", attribute::name(kind).unwrap_or("?"))
                }
                _ => continue,
            },
            _ => continue,
        };
        return Err(Malformed::unsupported(inst.offset(), format!("{version}: it has no {missing}")));
    }
    check_initialisers(module, version)
}

/// An expression that a version has lost becomes an instruction as bitcode is read, which a global cannot hold.
fn check_initialisers(module: &Module, version: Version) -> Result<(), Malformed> {
    let mut pending: Vec<_> = module.insts().filter(|inst| matches!(inst.op(), op::Global | op::Alias)).collect();
    let mut is_seen = module.id_map::<bool>();
    while let Some(inst) = pending.pop() {
        let opcode = Value(inst).operation().0;
        if inst.op() == op::ConstantExpr && !spells_expression(opcode, version) {
            let feature = format!("{version}: it has no constant `{opcode}` in an initialiser");
            return Err(Malformed::unsupported(inst.offset(), feature));
        }
        inst.for_each_id(|_, id| {
            let has_parts = matches!(module.def(id).op(), op::ConstantExpr | op::ConstantAggregate);
            pending.extend((has_parts && !std::mem::replace(is_seen.entry(id), true)).then(|| module.def(id)));
        });
    }
    Ok(())
}

fn is_atomic_vector(access: Value<'_>) -> bool {
    let (moved, order) = match access.op() {
        op::Load => (access, at::Load::ordering),
        _ => (access.operand(at::Store::value), at::Store::ordering),
    };
    access.word(order) != ordering::NOT_ATOMIC && moved.ty().is_vector()
}

/// Whether text can have that constant expression. In bitcode, code can have any, which LLVM reads as instructions.
pub(super) fn spells_expression(opcode: Op, version: Version) -> bool {
    let removed_in = match opcode {
        op::Add | op::Sub | op::Xor | op::GetElementPtr | op::ExtractElement | op::InsertElement => return true,
        op::Trunc | op::PtrToInt | op::PtrToAddr | op::IntToPtr | op::BitCast | op::AddrSpaceCast => return true,
        op::ShuffleVector => return true,
        op::Mul => 21,
        op::ICmp | op::FCmp | op::Shl => 19,
        op::And | op::Or | op::LShr | op::AShr => 18,
        _ if Class::of(opcode) == Class::Cast => 18,
        op::Select => 17,
        op::FNeg => 16,
        _ => 15,
    };
    version.0 < removed_in
}

/// An attribute as that version has it. Nothing for one that it lacks, and that only permits optimisations.
pub(super) fn respelled(attribute: Attribute<'_>, version: Version) -> Option<Attribute<'_>> {
    use attribute::*;
    let has = |kind| since(kind) <= version;
    match attribute {
        Attribute::Known(CAPTURES, captures::NONE) if !has(CAPTURES) => Some(Attribute::plain(NO_CAPTURE)),
        Attribute::Known(NO_CAPTURE, _) if has(CAPTURES) => Some(Attribute::Known(CAPTURES, captures::NONE)),
        Attribute::Known(MEMORY, effects) if has(MEMORY) => {
            Some(Attribute::Known(MEMORY, memory::in_version(effects, version)))
        }
        _ => match attribute.kind() {
            Some(
                kind @ (MEMORY
                | NO_FP_CLASS
                | OPTIMIZE_DEBUGGING
                | WRITABLE
                | DEAD_ON_UNWIND
                | RANGE
                | INITIALIZES
                | NO_EXTEND
                | NO_DIVERGENCE_SOURCE
                | CAPTURES
                | DEAD_ON_RETURN
                | NO_CREATE_UNDEF_OR_POISON),
            ) if !has(kind) => None,
            _ => Some(attribute),
        },
    }
}
