//! Each rule in DXC's database is cited for one of our examples.

use std::collections::BTreeSet;

use spvdx::{Options, Rule, Validator};

const NAMES: &str = include_str!("dxc_rule_names.txt");

/// The rules that `dxv` reports for no binary, and why.
const NEVER_REPORTED: &[(&str, &str)] = &[
    ("Decl.RayQueryInFnSig", "dxv does not use it"),
    ("Instr.CreateHandleImmRangeID", "dxv does not use it; such a handle breaks Instr.OpConstRange"),
    ("Instr.Status", "dxv does not use it"),
    ("Instr.TGSMRaceCond", "it needs a divergent value, and dxv takes every value to be uniform"),
    ("Sm.AppendAndConsumeOnSameUAV", "dxv does not use it; such a shader breaks Instr.OnlyOneAllocConsume"),
    ("Sm.PatchConstantOnlyForHSDS", "dxv does not use it; such an element breaks Sm.Semantic"),
];

/// The references in what the validator says of the examples, each from the rule that the example is for.
fn cited() -> BTreeSet<&'static str> {
    let (mut validator, mut cited) = (Validator::new(Options::default()), BTreeSet::new());
    for rule in Rule::all().filter(|rule| rule.references().iter().any(|name| !name.starts_with("VUID-"))) {
        let Some(example) = rule.example() else { continue };
        let report = validator.validate(&example.to_bytes().unwrap_or_else(|error| panic!("{rule:?}: {error}")));
        cited.extend(report.diagnostics.iter().filter(|it| it.rule == rule).filter_map(|it| it.reference));
    }
    cited
}

#[test]
fn each_dxc_rule_has_a_failing_example() {
    let (names, cited) = (NAMES.lines().collect::<BTreeSet<_>>(), cited());
    let excused: BTreeSet<_> = NEVER_REPORTED.iter().map(|(name, _)| *name).collect();
    assert_eq!(names.len(), 304);
    assert_eq!(&names - &cited, excused, "the rules without an example");
    assert_eq!(&cited - &names, BTreeSet::new(), "references that DXC does not have");
}
