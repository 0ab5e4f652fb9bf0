//! Runs several lanes through random control flow before and after the passes, and compares what each wave operation
//! sees: its value, and which lanes are active.

mod interpreter;
mod programs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{inline, promote, remove_dead_code, structurize};
use crate::Failure;
use interpreter::{Convergence, observe};
use programs::{Flow, flows};

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), cases: 128, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn structured_flow_has_the_same_values_and_active_lanes(flow in flows()) {
        let hub = flow.to_hub(false);
        let expected = observe(&hub, Convergence::Loops(&flow.loops()));
        for input in [hub.clone(), remove_dead_code(promote(hub).unwrap()).unwrap()] {
            let structured = structurize(input).unwrap();
            prop_assert_eq!(&observe(&structured, Convergence::Constructs), &expected, "{}", structured);
        }
    }

    #[test]
    fn an_inlined_body_does_what_it_did_on_its_own(flow in flows()) {
        let expected = observe(&flow.to_hub(false), Convergence::Loops(&flow.loops()));
        let inlined = structurize(promote(inline(flow.to_hub(true), |_| true).unwrap()).unwrap()).unwrap();
        prop_assert_eq!(observe(&inlined, Convergence::Constructs), expected);
    }
}

#[test]
fn a_block_before_a_break_sees_its_iteration_only_if_it_is_held() {
    let active_sets = |held| {
        let flow = Flow { successors: vec![vec![1], vec![3, 2], vec![3, 1], vec![]], held };
        let lanes = observe(&structurize(flow.to_hub(false)).unwrap(), Convergence::Constructs);
        lanes.iter().map(|seen| seen.last().unwrap().active).collect::<std::collections::BTreeSet<_>>().len()
    };
    assert_eq!(active_sets(vec![]), 1);
    assert!(active_sets(vec![(3, 1)]) > 1);
}

#[test]
fn irreducible_flow_is_refused_by_name() {
    let flow = Flow { successors: vec![vec![1, 2], vec![3, 2], vec![3, 1], vec![]], held: Vec::new() };
    let failure = structurize(flow.to_hub(false)).unwrap_err();
    assert!(
        matches!(&failure, Failure::Unsupported { feature, .. } if feature.starts_with("irreducible")),
        "{failure:?}"
    );
}

#[test]
fn a_long_run_of_selections_does_not_nest() {
    let successors = (0..6000).map(|block| if block % 2 == 0 { vec![block + 1, block + 2] } else { vec![block + 1] });
    let flow = Flow { successors: successors.chain([vec![]]).collect(), held: Vec::new() };
    assert!(structurize(flow.to_hub(false)).is_ok());
}
