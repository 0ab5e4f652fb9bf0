//! No metadata, however wrong, makes the validator panic.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use spvdx_model::dxil::{PartName, Program};
use spvdx_model::llvm::{at, op};
use spvdx_model::{Module, Op};
use spvdx_validate::{Findings, Options};

use super::module_of;

/// Each stage, and with the `STAT` part type annotations.
static MODULES: LazyLock<Vec<Module>> = LazyLock::new(|| {
    let programs = "semantics.pixel entry-points terrain-hull terrain-domain particle-streams meshlet-draw \
        meshlet-cull procedural-spheres work-graph descriptor-heap";
    let annotated = ["cbuffer-layout", "skinned-mesh"].map(|name| module_of(name, PartName::STAT));
    programs.split(' ').map(|name| module_of(name, PartName::DXIL)).chain(annotated).collect()
});

const NUMBERS: [u32; 12] = [0, 1, 2, 3, 5, 16, 33, 127, 255, 1 << 31, u32::MAX - 1, u32::MAX];

/// The handle, the id and the number of operands of one instruction with that opcode.
fn pick(module: &Module, ops: &[Op], index: Index) -> (spvdx_model::Inst, u32, usize) {
    let all: Vec<_> = module.insts().filter(|inst| ops.contains(&inst.op())).collect();
    let inst = index.get(&all);
    (inst.handle(), inst.result().0, inst.operand_count())
}

/// Changes a number, or puts any other metadata, or none, in one place of a list.
fn damage(module: &mut Module, [kind, victim, place, replacement]: [Index; 4]) {
    if kind.index(3) == 0 {
        let (number, ..) = pick(module, &[op::ConstantInt], victim);
        module.operands_mut(number)[0] = *replacement.get(&NUMBERS);
    } else if let (list, _, count @ 2..) = pick(module, &[op::MetadataTuple], victim) {
        let (_, other, _) = pick(module, &[op::MetadataTuple, op::MetadataValue, op::MetadataString], replacement);
        let first = at::MetadataTuple::elements;
        module.operands_mut(list)[first + place.index(count - first)] = if kind.index(16) == 15 { 0 } else { other };
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_metadata_is_reported(choice: Index, changes in prop::collection::vec(any::<[Index; 4]>(), 1..4)) {
        let (mut module, options) = (choice.get(&MODULES).clone(), Options::default());
        changes.into_iter().for_each(|change| damage(&mut module, change));
        let findings = Findings::new(&options);
        spvdx_validate::dxil::validate(Some(&module), None, &findings);
        prop_assert!(findings.errors() >= Program::read(&module).errors.len());
    }
}
