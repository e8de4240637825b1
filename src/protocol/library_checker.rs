//! Library Checker's variant of the testlib protocol. Its checkers also reject by failing an `ensure` or an
//! `assert`, so any non-zero exit code or abort is a rejection.

use std::path::{Path, PathBuf};

use super::testlib::Testlib;
use super::{CaseFiles, DEFAULT_REJECTION, Protocol, Reply};
use crate::error::Result;
use crate::model::{CaseResult, Verdict};

pub(crate) const NAME: &str = "library-checker";

pub(super) struct LibraryChecker;

impl Protocol for LibraryChecker {
    fn name(&self) -> &'static str {
        NAME
    }

    fn arguments(&self, case: CaseFiles, folder: &Path) -> Result<Vec<PathBuf>> {
        Testlib.arguments(case, folder)
    }

    fn output_file(&self) -> Option<&'static str> {
        Testlib.output_file()
    }

    fn may_accept(&self, code: i32) -> bool {
        code == 0
    }

    fn valid_input_code(&self) -> i32 {
        0
    }

    fn is_user_selectable(&self) -> bool {
        false
    }

    fn result(&self, reply: &Reply) -> Result<CaseResult> {
        let termination = &reply.process.termination;
        let stderr = &reply.process.stderr;
        match termination.code() {
            Some(0) => Ok(CaseResult::new(Verdict::Accepted, "")),
            None if !termination.has_aborted() => Err(reply.unexpected_exit("")),
            _ if stderr.is_empty() => Ok(CaseResult::new(Verdict::WrongAnswer, DEFAULT_REJECTION)),
            _ => Ok(CaseResult::new(Verdict::WrongAnswer, stderr)),
        }
    }
}
