//! Assertions on the exit code and the output of a finished command.

use std::process::Child;

use serde_json::Value;

/// The exit code and the output of a finished command. The assertions return `self`, so that they can be chained.
#[derive(Debug)]
pub struct CommandOutput {
    /// The exit code, or `None` if a signal ended the command.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Waits for `child` to exit. Fails the test if it panicked or printed anything but UTF-8.
    pub fn finish(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("casejudge prints only UTF-8");
        let finished =
            Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!finished.stderr.contains("panicked at"), "{}", finished.stderr);
        finished
    }

    /// Asserts that the command exited with `code`.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output contains `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error contains `text`.
    #[track_caller]
    pub fn prints_on_stderr(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}\n{}", self.stderr, self.stdout);
        self
    }

    /// Parses standard output as JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
