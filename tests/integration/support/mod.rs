//! Helpers that all integration tests share.
//!
//! A typical test creates a [`Project`], which is a temporary folder with a cache of its own, writes cases and
//! solutions into it, runs the real binary there, and then checks the output and the report:
//!
//! ```ignore
//! let project = Project::new();
//! project.case("cases/1", "1 2\n", "3\n").write("a.sh", "echo 4");
//! project.run("--solution a.sh").exits(1).prints("1 WA");
//! assert_eq!(project.verdicts(), "1=WA");
//! ```
//!
//! Projects share nothing, so tests can run in parallel. They must also pass on an overloaded machine: wait for an
//! event with [`eventually`] rather than with a sleep.
//!
//! `project.rs` sets up files and starts commands, `output.rs` checks what a command printed, and `report.rs` reads
//! the report that it wrote. The other files serve the few tests that need archives, Go or a second user account.

mod accounts;
mod archives;
mod go;
mod output;
mod project;
mod report;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};

pub use accounts::for_each_account;
pub use archives::{tar_gz_of, unzipped, zip_of};
pub use output::CommandOutput;
pub use project::Project;
pub use report::{page_data, summarise};

/// The path of the `casejudge` binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_casejudge");
/// The second official Rush Hour sample, whose answer is 6.
pub const BOARD: &str = include_str!("../../../cases/rush-hour/sample/2.in");
/// A Gentlebots input in which two adjacent robots must exchange positions.
pub const MISSION: &str = include_str!("../../../cases/gentlebots/sample/3.in");
/// An illegal plan for [`MISSION`], in which the robots pass through each other.
pub const SWAPPING_PLAN: &str = "(0 0 0) (1 0 0)\n(1 0 0) (0 0 0)\n";

/// A C program that reads two numbers and prints their sum.
pub const SUM_IN_C: &str = "#include <stdio.h>\nint main(void) { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", a + b); }\n";

/// Creates a project with two cases that ask for the sum of two numbers.
pub fn sum_project() -> Project {
    let project = Project::new();
    project.case("cases/1", "1 2\n", "3\n").case("cases/2", "20 22\n", "42\n");
    project
}

/// Makes `path`, which is relative to the top of the repository, absolute.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns the path of a third-party data set, which is kept outside the repository.
pub fn public_data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("CASEJUDGE_PUBLIC_DATA").expect("set CASEJUDGE_PUBLIC_DATA")).join(name)
}

/// Returns how many random inputs a sweep tries. `CASEJUDGE_SWEEP=20` makes that twenty times `usual`.
pub fn sweep_size(usual: u32) -> u32 {
    usual * std::env::var("CASEJUDGE_SWEEP").map_or(1, |factor| factor.parse().unwrap())
}

/// Returns the step with which a sweep samples a fixed list. With `CASEJUDGE_SWEEP` above 1, it tries every item.
pub fn sweep_stride(usual: usize) -> usize {
    if sweep_size(1) == 1 { usual } else { 1 }
}

/// Encodes `text` as UTF-16, without adding a byte order mark.
pub fn utf16(text: &str, big_endian: bool) -> Vec<u8> {
    text.encode_utf16().flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
}

/// Returns whether this kernel supports full isolation. If it does not, this reports the test as skipped, and the
/// caller should return.
pub fn can_isolate(project: &Project) -> bool {
    // With no PATH, `doctor` finds no compilers, and so does not spend a third of a second on starting them all.
    let doctor =
        CommandOutput::finish(project.judge("doctor").env("PATH", "").spawn().unwrap()).exits(0).stdout;
    let is_supported = !doctor.contains("NO ") && !doctor.contains("no      solutions may");
    if !is_supported {
        skip("this kernel cannot isolate solutions fully");
    }
    is_supported
}

/// Prints that the current test is skipped, which the test harness has no way to record at run time.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("a test"));
    // The harness would swallow `eprintln!` of a test that passes.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Polls until `condition` holds, and panics after a minute. `what` completes the sentence "gave up waiting until".
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn send_signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

/// Reads every file below `root`, keyed by its relative path. Symbolic links are left out.
pub fn tree(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (file.path().strip_prefix(root).unwrap().to_string_lossy().into(), fs::read(file.path()).unwrap())
        })
        .collect()
}
