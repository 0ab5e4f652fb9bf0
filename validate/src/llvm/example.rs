//! Completes a rule's example to a compute shader.
//!
//! Lines that can only stand outside a function stay there, and the others become the body of `@main`, which is
//! given its final `ret void`. An example that ends in a full stop is a description, since text cannot show it.

use spvdx_model::diagnostic::Rule;

use crate::Example;
use crate::dxil::example::missing_target;

const METADATA: &str = r#"!dx.version = !{!100}
!dx.valver = !{!101}
!dx.shaderModel = !{!102}
!dx.entryPoints = !{!103}
!100 = !{i32 1, i32 0}
!101 = !{i32 1, i32 8}
!102 = !{!"cs", i32 6, i32 0}
!103 = !{void ()* @main, !"main", null, null, !104}
!104 = !{i32 4, !105}
!105 = !{i32 1, i32 1, i32 1}
"#;

/// Debug information is checked only in the program that runs, from which the assembler would take it out.
const DEBUG_INFORMATION: &str = r#"; part DXIL = ILDB
!llvm.module.flags = !{!106}
!106 = !{i32 2, !"Debug Info Version", i32 3}
"#;

/// It marks an example as current IR.
const CURRENT: &str = "source_filename";

pub(super) fn complete(rule: &Rule) -> Option<Example> {
    if rule.example.ends_with('.') {
        return None;
    }
    let (mut outside, mut body) = (String::new(), String::new());
    for line in rule.example.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if line.starts_with(['@', '!', '$'])
            || line.starts_with("declare ")
            || line.starts_with("target ")
            || line.starts_with(CURRENT)
            || line.contains(" = type ")
        {
            outside.extend([line, "\n"]);
        } else {
            body.extend([if line.ends_with(':') { "" } else { "  " }, line, "\n"]);
        }
    }
    if outside.starts_with(CURRENT) {
        return Some(Example {
            flags: Vec::new(),
            text: format!("{outside}\ndefine void @main() {{\n{body}  ret void\n}}\n"),
        });
    }
    if rule.example.contains("!DI") {
        outside.push_str(DEBUG_INFORMATION);
    }
    let target = missing_target(&outside);
    let text = format!("{target}\n{outside}\ndefine void @main() {{\n{body}  ret void\n}}\n\n{METADATA}");
    Some(Example { flags: Vec::new(), text })
}
