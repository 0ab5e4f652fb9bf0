//! Corners in which the verdict is `spirv-val`'s although no rule's example shows it, or differs on purpose.

use spvdx_validate::spirv::complete_example;

use crate::support::{Scratch, assemble};

struct Case {
    title: &'static str,
    /// The rules of our errors.
    rules: Vec<&'static str>,
    /// Whether `spirv-val` gives the other verdict.
    differs: bool,
    fragment: &'static str,
}

/// Each case is a line `=== title: rule…`, in which `differs` may stand for a rule, then a fragment as in an example.
fn cases() -> impl Iterator<Item = Case> {
    include_str!("spirv_verdicts.txt").split("=== ").skip(1).map(|case| {
        let (head, fragment) = case.split_once('\n').unwrap();
        let (title, words) = head.split_once(':').unwrap();
        let rules = words.split_whitespace().filter(|&word| word != "differs").collect();
        Case { title, rules, differs: words.contains("differs"), fragment }
    })
}

/// Writes the module, and gives the arguments that validate it.
fn prepare(scratch: &Scratch, fragment: &str) -> Vec<String> {
    let example = complete_example(fragment);
    scratch.write("case.spv", assemble(&example.text));
    example.flags.into_iter().chain(["case.spv".to_owned()]).collect()
}

fn broken_rules(fragment: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let own = prepare(&scratch, fragment);
    let arguments: Vec<_> = ["validate", "--format=json"].into_iter().chain(own.iter().map(String::as_str)).collect();
    let report = scratch.run(&arguments).json_lines().remove(0);
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error");
    errors.map(|found| found["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_case_breaks_just_its_rules() {
    let outcomes = cases().map(|case| (broken_rules(case.fragment), case));
    let wrong = outcomes.filter(|(found, case)| *found != case.rules).map(|(found, case)| (case.title, found));
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn reference_verdicts_are_as_stated() {
    let scratch = Scratch::new();
    for case in cases() {
        let arguments = prepare(&scratch, case.fragment);
        let run = scratch.run_program("spirv-val", &arguments.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
        assert_eq!(run.status == 0, case.rules.is_empty() != case.differs, "{}: {}", case.title, run.stderr);
    }
}

#[test]
fn the_users_of_an_allowed_fault_are_checked() {
    let empty = "; --allow array-length\n%none = OpTypeArray %uint %uint_0\n%copy = OpCopyObject %none %undef_none";
    assert_eq!(broken_rules(empty), [""; 0]);
    assert_eq!(broken_rules(&format!("{empty}\n%sum = OpIAdd %uint %copy %uint_1")), ["arithmetic-type"]);
}

#[test]
fn an_allowed_dangling_name_hides_nothing() {
    let named = "; --target-env vulkan1.3 --allow id-undefined\nOpName %gone \"gone\"";
    assert_eq!(broken_rules(named), [""; 0]);
    assert_eq!(broken_rules(&format!("{named}\nOpEntryPoint GLCompute %main \"main\"")), ["workgroup-size-missing"]);
}
