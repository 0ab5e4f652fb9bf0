//! Properties over the corpus: no edit is missed, and no renumbering is reported.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spvdx::diff::Options;
use spvdx_diff::compare_modules;
use spvdx_model::dxil::PartName;
use spvdx_model::llvm::{self, Metadata};
use spvdx_model::{Id, Inst, InstRef, Module, Op, Role, spirv};
use spvdx_readers::dxil::read_container;

use crate::support::{corpus_path, files_under};

/// Larger modules only make the tests slow.
const MOST_INSTRUCTIONS: usize = 700;

static SPIRV: LazyLock<Vec<Module>> =
    LazyLock::new(|| small("spv", |bytes| spvdx_readers::spirv::read(bytes).unwrap()));
static DXIL: LazyLock<Vec<Module>> = LazyLock::new(|| {
    small("dxil", |bytes| {
        let container = read_container(bytes).unwrap();
        let (bitcode, offset) = container.bitcode(PartName::ILDB).or(container.bitcode(PartName::DXIL)).unwrap();
        let mut module = spvdx_readers::llvm::bitcode::read(bitcode, offset).unwrap();
        // A tool's version is a note.
        module.retain(|inst| !matches!(Metadata(inst).name(), b"llvm.ident" | b"dx.valver"));
        module
    })
});

fn small(extension: &str, read: fn(&[u8]) -> Module) -> Vec<Module> {
    let modules = files_under(&corpus_path("valid"), extension).into_iter().map(|(_, bytes)| read(&bytes));
    modules.filter(|module| module.len() <= MOST_INSTRUCTIONS).collect()
}

fn changes(old: &Module, new: &Module) -> usize {
    compare_modules(old, new, &Options::default()).changes.len()
}

fn rebuilt<'m>(module: &Module, insts: impl IntoIterator<Item = InstRef<'m>>, id: impl Fn(Id) -> Id) -> Module {
    let mut copy = Module::new(module.dialect.clone());
    for inst in insts {
        let mut operands = inst.operands().to_vec();
        inst.for_each_id(|index, operand| operands[index] = id(operand).0);
        copy.push(inst.op(), id(inst.type_id()), id(inst.result()), &operands, 0);
    }
    copy
}

fn with_opcode(module: &Module, target: Inst, op: Op) -> Module {
    let mut copy = Module::new(module.dialect.clone());
    for inst in module.insts() {
        copy.push(
            if inst.handle() == target { op } else { inst.op() },
            inst.type_id(),
            inst.result(),
            inst.operands(),
            0,
        );
    }
    copy
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    FlipBit(u32),
    OtherOperand(Index),
    OtherType(Index),
    OtherOpcode(Index),
    Remove,
    SwapWithNext,
}

fn edits() -> impl Strategy<Value = Edit> {
    prop_oneof![
        3 => (0..4u32).prop_map(Edit::FlipBit),
        2 => any::<Index>().prop_map(Edit::OtherOperand),
        1 => any::<Index>().prop_map(Edit::OtherType),
        1 => any::<Index>().prop_map(Edit::OtherOpcode),
        1 => Just(Edit::Remove),
        1 => Just(Edit::SwapWithNext),
    ]
}

fn looks_alike(a: InstRef<'_>, b: InstRef<'_>) -> bool {
    (a.op(), a.type_id(), a.operands()) == (b.op(), b.type_id(), b.operands())
}

/// None where the edit does not apply, or may be a mere renaming.
fn edited(module: &Module, target: Index, word: Index, edit: Edit) -> Option<Module> {
    let insts: Vec<_> = module.insts().collect();
    let (inst, mut copy) = (*target.get(&insts), module.clone());
    let at = (inst.operand_count() > 0).then(|| word.index(inst.operand_count()));
    let other = |pick: Index, old: InstRef<'_>| {
        let others: Vec<_> = insts.iter().filter(|it| it.role() == old.role() && !looks_alike(**it, old)).collect();
        (!others.is_empty()).then(|| **pick.get(&others))
    };
    match edit {
        Edit::FlipBit(bit) => copy.operands_mut(inst.handle())[at?] ^= 1 << bit,
        Edit::OtherOperand(pick) => copy.operands_mut(inst.handle())[at?] = other(pick, inst.arg(at?))?.result().0,
        Edit::OtherType(pick) if inst.type_id().is_some() => {
            copy.set_type(inst.handle(), other(pick, inst.type_def())?.result())
        }
        Edit::OtherOpcode(pick) => copy = with_opcode(module, inst.handle(), other(pick, inst)?.op()),
        Edit::Remove => copy.retain(|it| it.handle() != inst.handle()),
        Edit::SwapWithNext => {
            let (at, mut order) = (inst.handle().index(), insts.clone());
            let next = *insts.get(at + 1).filter(|next| next.role().is_executed() && !looks_alike(**next, inst))?;
            let is_debug = |it: InstRef<'_>| {
                it.op() == spirv::op::ExtInst
                    || llvm::Value(it).as_call().is_some_and(|call| call.callee_name().starts_with(b"llvm.dbg"))
            };
            if !inst.role().is_executed() || is_debug(inst) && is_debug(next) {
                return None;
            }
            order.swap(at, at + 1);
            copy = rebuilt(module, order, |id| id);
        }
        Edit::OtherType(_) => return None,
    }
    Some(copy)
}

fn spirv_words(module: &Module) -> Vec<(Op, Id, Id, &[u32])> {
    module.insts().map(|inst| (inst.op(), inst.type_id(), inst.result(), inst.operands())).collect()
}

fn llvm_text(module: &Module) -> Option<String> {
    spvdx_writers::llvm::text::Printer::new(module, Default::default()).module().ok()
}

/// The same module with other ids, its functions in another order, and the declarations before them reversed.
fn shuffled(module: &Module, salt: u32) -> Module {
    let insts: Vec<_> = module.insts().collect();
    let mut pieces: Vec<_> = insts.chunk_by(|_, next| next.role() != Role::Function).map(<[_]>::to_vec).collect();
    let has_place = |inst: &InstRef<'_>| inst.op().name().is_some_and(|name| name.contains("Continued"));
    if !pieces[0].iter().any(has_place) {
        pieces[0].reverse();
    }
    pieces[1..].sort_by_key(|function| function[0].result().0.wrapping_mul(salt | 1));
    rebuilt(module, pieces.concat(), |id| if id.is_some() { Id((id.0 ^ salt & 0xfff) + 1) } else { id })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(5), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn no_edit_of_spirv_is_missed(file: Index, target: Index, word: Index, edit in edits()) {
        let old = file.get(&SPIRV);
        if let Some(new) = edited(old, target, word, edit).filter(|new| spirv_words(new) != spirv_words(old)) {
            prop_assert!(changes(old, &new) > 0, "{:?}", old.inst(Inst(target.index(old.len()) as u32)));
        }
    }

    /// The text has no ids of its own and leaves out what nothing uses, so it says whether an edit is one.
    #[test]
    fn no_edit_of_dxil_is_missed(file: Index, target: Index, word: Index, edit in edits()) {
        let old = file.get(&DXIL);
        if let Some(new) = edited(old, target, word, edit).filter(|new| changes(old, new) == 0) {
            prop_assert!(llvm_text(old) == llvm_text(&new), "{:?}", old.inst(Inst(target.index(old.len()) as u32)));
        }
    }
}

#[test]
fn other_ids_and_another_order_are_no_change_with_or_without_names() {
    for (module, salt) in SPIRV.iter().zip(1u32..) {
        let nameless = rebuilt(module, module.insts().filter(|inst| inst.op() != spirv::op::Name), |id| id);
        for old in [module, &nameless] {
            let diff = compare_modules(old, &shuffled(old, salt.wrapping_mul(0x9e37_79b9)), &Options::default());
            assert_eq!(diff.changes, [], "module {salt}");
        }
    }
}

#[test]
fn a_replaced_opcode_is_one_change() {
    let mut checked = 0;
    for (old, salt) in SPIRV.iter().chain(DXIL.iter()).zip(1u32..) {
        let (from, to) =
            if old.spirv().is_some() { (spirv::op::FMul, spirv::op::FAdd) } else { (llvm::op::FMul, llvm::op::FAdd) };
        let places: Vec<_> = old.insts().filter(|inst| inst.op() == from).collect();
        let Some(place) = places.get(salt as usize % places.len().max(1)) else { continue };
        let new = with_opcode(old, place.handle(), to);
        let new = if old.spirv().is_some() { shuffled(&new, salt) } else { new };
        assert_eq!(changes(old, &new), 1, "module {salt}");
        checked += 1;
    }
    assert!(checked > 50);
}
