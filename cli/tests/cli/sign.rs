//! `sign`, and the program under the name `dxv`.

use crate::support::{PROGRAM, Scratch};

const SIGNED: &[u8] = include_bytes!("../../../corpus/valid/fullscreen.dxil");
const DIGEST: std::ops::Range<usize> = 4..20;

/// A folder with `unsigned.dxil`, and `invalid.dxil`, whose first part differs from its program.
fn scratch_with_containers() -> Scratch {
    let (scratch, mut bytes) = (Scratch::new(), SIGNED.to_vec());
    bytes[DIGEST].fill(0);
    scratch.write("unsigned.dxil", &bytes);
    let features = bytes.windows(4).position(|name| name == b"SFI0").unwrap() + 8;
    bytes[features] ^= 1;
    scratch.write("invalid.dxil", &bytes);
    scratch
}

#[test]
fn sign_writes_in_place_or_to_the_output() {
    let scratch = scratch_with_containers();
    let unsigned = scratch.read("unsigned.dxil");
    assert_eq!(scratch.run(&["sign", "unsigned.dxil", "-o", "signed.dxil"]).status, 0);
    assert_eq!((scratch.read("signed.dxil"), scratch.read("unsigned.dxil")), (SIGNED.to_vec(), unsigned.clone()));
    assert_eq!(scratch.run_program(PROGRAM, &["sign", "-"], &unsigned).bytes, SIGNED);
    assert_eq!(scratch.run(&["sign", "unsigned.dxil"]).status, 0);
    assert_eq!(scratch.read("unsigned.dxil"), SIGNED);
}

#[cfg(unix)]
#[test]
fn sign_does_not_append_to_an_open_file() {
    let scratch = scratch_with_containers();
    let run = scratch.run_program(PROGRAM, &["sign", "/dev/stdin"], &scratch.read("unsigned.dxil"));
    assert!(run.status == 2 && run.stderr.contains("give -o"), "{}", run.stderr);
}

#[test]
fn sign_leaves_an_invalid_container_alone() {
    let scratch = scratch_with_containers();
    let before = scratch.read("invalid.dxil");
    let run = scratch.run(&["sign", "invalid.dxil"]);
    assert!(run.status == 1 && run.stderr.contains("container-features"), "{}", run.stderr);
    assert_eq!(scratch.read("invalid.dxil"), before);
    assert_eq!(scratch.run(&["sign", "absent.dxil"]).status, 2);
}

#[test]
fn as_dxv_it_has_that_tools_arguments_and_statuses() {
    let scratch = scratch_with_containers();
    let dxv = scratch.path(format!("dxv{}", std::env::consts::EXE_SUFFIX));
    #[cfg(unix)]
    std::os::unix::fs::symlink(PROGRAM, &dxv).unwrap();
    #[cfg(not(unix))]
    std::fs::copy(PROGRAM, &dxv).unwrap();
    scratch.write("text.ll", scratch.run(&["dis", "unsigned.dxil"]).bytes);
    let unsigned = scratch.read("unsigned.dxil");
    for (arguments, status) in [
        (&["unsigned.dxil"][..], 0),
        (&["unsigned.dxil", "-o", "a.dxil"], 0),
        (&["-o=b.dxil", "unsigned.dxil"], 0),
        (&["invalid.dxil", "-o", "none.dxil"], 1),
        (&["text.ll", "-o", "none.dxil"], 0),
        (&["absent.dxil"], 1),
        (&["--unknown", "unsigned.dxil"], 1),
        (&["-help"], 0),
        (&[], 0),
    ] {
        let run = scratch.run_program(&dxv, arguments, &[]);
        assert_eq!(run.status, status, "{arguments:?}: {}", run.stderr);
    }
    assert_eq!([scratch.read("a.dxil"), scratch.read("b.dxil")], [SIGNED, SIGNED]);
    assert_eq!(scratch.read("unsigned.dxil"), unsigned);
    assert!(!scratch.path("none.dxil").exists());
}
