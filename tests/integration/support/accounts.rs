//! Runs a test as the current user and, under root, again as an ordinary one.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{BINARY, Project};

const NOBODY: u32 = 65534;

pub fn for_each_account(test: impl Fn(Project)) {
    test(Project::new());
    if rustix::process::geteuid().is_root() {
        let mut project = Project::new();
        // The build folder may lie in a home that nobody else can enter. `cp` keeps the open file out of our forks.
        project.binary = project.root.path().join("casejudge");
        if fs::hard_link(BINARY, &project.binary).is_err() {
            assert!(Command::new("cp").arg(BINARY).arg(&project.binary).status().unwrap().success());
        }
        project.account = Some(NOBODY);
        test(project);
    }
}

impl Project {
    pub fn runs_as_root(&self) -> bool {
        self.account.is_none() && rustix::process::geteuid().is_root()
    }

    /// Makes `command` run as the project's account, which gets all its files.
    pub(super) fn hand_over(&self, command: &mut Command) {
        let Some(account) = self.account else { return };
        for entry in walkdir::WalkDir::new(self.root.path())
            .into_iter()
            .flatten()
            .filter(|entry| entry.path() != self.binary)
        {
            std::os::unix::fs::lchown(entry.path(), Some(account), Some(account)).unwrap();
        }
        command.uid(account).gid(account).env("HOME", self.root.path());
    }
}
