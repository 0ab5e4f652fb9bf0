//! Shell completions and man pages.

use crate::support::Scratch;

#[test]
fn each_shell_gets_the_flags_of_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let run = Scratch::new().run(&["completions", shell]);
        assert_eq!(run.status, 0, "{}", run.stderr);
        assert!(["target-env", "bindings-out", "raw-id"].iter().all(|flag| run.stdout.contains(flag)), "{shell}");
    }
}

#[test]
fn each_command_gets_a_man_page() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&["man", "man1"]).status, 0);
    let page = |name| String::from_utf8(scratch.read(name)).unwrap().replace("\\-", "-");
    assert!(page("man1/spvdx.1").contains("spvdx-translate(1)"));
    assert!(page("man1/spvdx-translate.1").contains("--bind-counter"));
}
