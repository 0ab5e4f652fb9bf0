//! Real SPIR-V, edited so that it mostly stays valid, translates or is refused. A flipped bit seldom gets that far.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spvdx::{Target, TranslateError, TranslateOptions};
use spvdx_model::spirv::op;
use spvdx_model::{Id, Module};

use crate::support::{corpus_path, files_under};

const CASES: u32 = 200;
const SMALL_BYTES: usize = 6000;

#[derive(Clone, Copy, Debug)]
enum Edit {
    /// An operand becomes the nearest earlier value of its type, which often leaves code dead.
    Operand(Index),
    DropStore(Index),
}

fn apply(module: &mut Module, edit: Edit) {
    match edit {
        Edit::Operand(choice) => {
            let mut uses = Vec::new();
            for inst in module.insts().filter(|inst| inst.role().is_executed()) {
                inst.for_each_id(|position, id| {
                    uses.extend(module.def(id).type_id().is_some().then_some((inst.handle(), position, id)));
                });
            }
            let Some(&(user, position, id)) = uses.get(choice.index(uses.len().max(1))) else { return };
            let (ty, earlier) = (module.def(id).type_id(), module.insts().take(user.0 as usize));
            let other = earlier.rev().find(|it| it.type_id() == ty && it.result() != id && it.op() != op::Function);
            let Id(other) = other.map_or(id, |it| it.result());
            module.operands_mut(user)[position] = other;
        }
        Edit::DropStore(choice) => {
            let stores: Vec<_> = module.insts().filter(|it| it.op() == op::Store).map(|it| it.handle()).collect();
            let dropped = stores.get(choice.index(stores.len().max(1))).copied();
            module.retain(|inst| Some(inst.handle()) != dropped);
        }
    }
}

#[test]
fn a_valid_mutant_is_translated_or_refused() {
    let mut files = files_under(&corpus_path("valid"), "spv");
    files.retain(|(_, bytes)| bytes.len() < SMALL_BYTES);
    let edit = prop_oneof![3 => any::<Index>().prop_map(Edit::Operand), 1 => any::<Index>().prop_map(Edit::DropStore)];
    let config = Config { cases: CASES, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let translated = Cell::new(0);
    let outcome = TestRunner::new(config).run(&(any::<Index>(), vec(edit, 1..4)), |(file, edits)| {
        let (path, bytes) = file.get(&files);
        let mut module = spvdx_readers::spirv::read(bytes).unwrap();
        edits.into_iter().for_each(|edit| apply(&mut module, edit));
        let bytes = spvdx_writers::spirv::to_bytes(&module).unwrap();
        for target in [Target::Spirv, Target::Dxil, Target::Llvm] {
            let outcome = spvdx::translate(&bytes, target, &TranslateOptions::default()).map(drop);
            let is_bug = matches!(outcome, Err(TranslateError::Internal { .. }));
            prop_assert!(!is_bug, "{} to {target:?}: {outcome:?}", path.display());
            translated.update(|count| count + u32::from(outcome.is_ok()));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(translated.get() > CASES, "only {} translations", translated.get());
}
