//! Every rule is documented, and its example breaks it.

use std::collections::{BTreeMap, BTreeSet};

use spvdx::Rule;

use crate::support::Scratch;

#[test]
fn rules_have_unique_ids_and_explanations() {
    let mut ids = BTreeSet::new();
    for rule in Rule::all() {
        let id = rule.id();
        assert!(ids.insert(id), "two rules are called {id}");
        assert!(id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')), "{id} is not in kebab case");
        assert!(
            rule.summary().ends_with('.') && rule.explanation().len() > 20,
            "{id} needs a summary and an explanation"
        );
        assert!(!rule.section().is_empty() && !rule.short_example().is_empty(), "{id} needs a section and an example");
    }
}

/// A SPIR-V example breaks no other rule, which also shows that one mistake gives no follow-on errors.
#[test]
fn each_example_breaks_its_rule() {
    let (scratch, mut failures) = (Scratch::new(), Vec::new());
    let mut files_by_flags = BTreeMap::<_, Vec<_>>::new();
    for (rule, example) in Rule::all().filter_map(|rule| Some((rule, rule.example()?))) {
        match example.to_bytes() {
            Ok(binary) => {
                scratch.write(rule.id(), binary);
                files_by_flags.entry(example.flags).or_default().push(rule.id());
            }
            Err(error) => failures.push(format!("{} does not assemble: {error}", rule.id())),
        }
    }
    assert!(!files_by_flags.is_empty());
    for (flags, files) in &files_by_flags {
        let arguments = ["validate", "--format=json"].into_iter().chain(flags.iter().map(String::as_str));
        let run = scratch.run(&arguments.chain(files.iter().copied()).collect::<Vec<_>>());
        assert_eq!(run.json_lines().len(), files.len(), "with {flags:?}: {}", run.stderr);
        for report in run.json_lines() {
            let (id, diagnostics) = (&report["path"], report["diagnostics"].as_array().unwrap());
            if !diagnostics.iter().any(|found| found["rule"] == *id) {
                failures.push(format!("{id} is not reported for its example"));
            }
            let others = diagnostics.iter().filter(|found| found["rule"] != *id && found["severity"] == "error");
            let others = others.filter(|_| report["format"] == "spirv");
            failures.extend(others.map(|other| format!("{id} also breaks {}: {}", other["rule"], other["message"])));
        }
    }
    assert!(failures.is_empty(), "`spvdx explain RULE --example` prints the whole module\n{}", failures.join("\n"));
}
