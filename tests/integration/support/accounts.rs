//! Repeats a test as an unprivileged user, because permissions and resource limits work differently for root.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{BINARY, Project};

/// The user id and group id of `nobody`.
const NOBODY: u32 = 65534;

/// Runs `test` as the current user. If that is root, runs it again as `nobody`.
pub fn for_each_account(test: impl Fn(Project)) {
    test(Project::new());
    if rustix::process::geteuid().is_root() {
        let mut project = Project::new();
        // The binary may be in a home folder that other users cannot enter, so the project gets a link or a copy.
        // `cp` makes the copy: if this process wrote it, another test's child could inherit the open file, and
        // starting the copy would fail with "Text file busy".
        project.binary = project.root.path().join("casejudge");
        if fs::hard_link(BINARY, &project.binary).is_err() {
            assert!(Command::new("cp").arg(BINARY).arg(&project.binary).status().unwrap().success());
        }
        project.uid = Some(NOBODY);
        test(project);
    }
}

impl Project {
    /// Returns whether the project's commands run as root.
    pub fn runs_as_root(&self) -> bool {
        self.uid.is_none() && rustix::process::geteuid().is_root()
    }

    /// Makes `command` run as the project's user, and makes that user the owner of all the project's files.
    pub(super) fn switch_user(&self, command: &mut Command) {
        let Some(uid) = self.uid else { return };
        for entry in walkdir::WalkDir::new(self.root.path())
            .into_iter()
            .flatten()
            .filter(|entry| entry.path() != self.binary)
        {
            std::os::unix::fs::lchown(entry.path(), Some(uid), Some(uid)).unwrap();
        }
        command.uid(uid).gid(uid).env("HOME", self.root.path());
    }
}
