//! Runs `spvdx` in a scratch folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_spvdx");

pub struct Run {
    pub status: i32,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Each line of standard output.
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// A folder that is removed after the test.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_program(PROGRAM, arguments, &[])
    }

    pub fn run_program(&self, program: impl AsRef<Path>, arguments: &[&str], input: &[u8]) -> Run {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A command may end before it has read its input.
        let written = child.stdin.take().unwrap().write_all(input).map_err(|error| error.kind());
        assert!(matches!(written, Ok(()) | Err(std::io::ErrorKind::BrokenPipe)), "{written:?}");
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().expect("a signal ended the program");
        Run { status, stdout: text(&output.stdout), stderr: text(&output.stderr), bytes: output.stdout }
    }
}

/// The path of a file or folder in `corpus/`.
pub fn corpus_path(name: &str) -> String {
    format!("{}/../corpus/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn assemble(text: &str) -> Vec<u8> {
    spvdx::Shader::from_text(text)
        .and_then(|shader| shader.to_bytes())
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn corpus_file(name: &str) -> Vec<u8> {
    std::fs::read(corpus_path(name)).expect(name)
}

/// The name and the bytes of each valid file with that extension.
pub fn corpus_files(extension: &str) -> Vec<(String, Vec<u8>)> {
    let paths = std::fs::read_dir(corpus_path("valid")).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    let files: Vec<_> = paths.map(|path| (path.display().to_string(), std::fs::read(&path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}
