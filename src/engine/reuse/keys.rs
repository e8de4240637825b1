//! The keys of stored runs and checkers' results: all that is known to go into them before they start.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use super::Recollection;
use crate::engine::identity::{CaseKeys, Purpose, program_key};
use crate::engine::launching;
use crate::model::{JuryProgram, Limits};
use crate::store::Key;

/// Raise this whenever the same ingredients could give another result, or a record changes its layout.
const VERSION: u32 = 3;

/// A key is `None` if a helper did not build, or if one of the case's files has changed since it was opened.
impl Recollection<'_> {
    pub(super) fn run_key(&self, limits: &Limits) -> Option<Key> {
        let spec = &self.case.spec;
        // Who is to blame in a dialogue depends on the limits, so it is stored for these alone.
        let limits_of_dialogue = spec.checking.interactor.as_ref().map(|_| limits);
        let ingredients = (
            self.case_key(Purpose::Run)?,
            self.judge.sandbox.protections().each(),
            program_key(self.program, limits, self.reuse.cache),
            launching::path_of_copy(spec, &self.case.input, self.program),
            limits_of_dialogue,
        );
        Some(Key::of("run", VERSION, &ingredients))
    }

    pub(super) fn check_key(&self, output: Key) -> Option<Key> {
        Some(Key::of("check", VERSION, &(self.case_key(Purpose::Check)?, output)))
    }

    fn case_key(&self, purpose: Purpose) -> Option<Key> {
        let identify_helper = &|helper: &JuryProgram| self.helper_key(helper);
        CaseKeys { purpose, hashes: self.reuse.hashes, since: Some(self.opened), identify_helper }
            .of_case(self.case)
    }

    /// A helper is told the paths of the case's files, and may look for more beside them.
    fn helper_key(&self, helper: &JuryProgram) -> Option<Key> {
        let program = self.judge.helper_key(helper, &self.case.spec, self.reuse.cache)?;
        let mut paths = Vec::new();
        for path in self.case.answer.iter().chain([&self.case.input]) {
            paths.push(std::path::absolute(path).ok()?.into_os_string());
        }
        Some(Key::of("helper", VERSION, &(program, paths)))
    }
}

/// Identifies this machine. Reports keep it, so it stays the same over a reboot and in every release.
///
/// Machines that are started from one image differ at least in their names.
pub(in crate::engine) fn of_machine() -> Key {
    let system = rustix::system::uname();
    let id = fs::read("/etc/machine-id").unwrap_or_default();
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let first_processor = lines.map_while(Result::ok).take_while(|line| !line.is_empty());
    let is_model =
        |line: &String| ["model", "CPU implementer", "CPU part"].iter().any(|name| line.starts_with(name));
    let model: Vec<String> = first_processor.filter(is_model).collect();
    Key::of("machine", 2, &(system.nodename().to_bytes(), system.machine().to_bytes(), id, model))
}
