//! Finds the bounds that no case reaches, from the logs that validators on testlib or on `validation.h` can write.
//!
//! The cases for which a validator gets the same arguments are one subtask. A variable whose bounds are the same in
//! all subtasks is checked on the cases as a whole, since a subtask may restrict it in a way that the log does not show.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use super::bounds_log::{BoundsLog, LogFormat};
use crate::files;
use crate::judge::OpenCase;
use crate::model::{Case, CaseSpec, Finding, FindingCode, Group, JuryProgram, is_within};
use crate::report::audience::Audience;
use crate::reuse::JuryCache;
use crate::units::list_first_few;

/// Looks for the bounds that one problem's cases do not reach.
pub(crate) struct BoundsProbe<'a> {
    pub(crate) jury: &'a JuryCache<'a>,
    /// All cases of the problem.
    pub(crate) cases: &'a [&'a Case],
    pub(crate) groups: &'a [Group],
    pub(crate) audience: Audience,
    /// Once this is true no more validators are run, and nothing is reported.
    pub(crate) is_out_of_time: &'a (dyn Fn() -> bool + Sync),
}

/// The cases for which one validator gets the same arguments.
struct Subtask<'a> {
    validator: &'a JuryProgram,
    cases: Vec<&'a Case>,
}

impl<'a> BoundsProbe<'a> {
    /// Returns a finding for each validator and subtask with an unreached bound. A validator that could write a log but
    /// does not gets a note.
    pub(crate) fn run(&self, notes: &mut Vec<String>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (path, subtasks) in self.subtasks_by_validator() {
            if self.jury.context.jury_program(subtasks[0].validator).is_err() {
                continue;
            }
            match self.log_format(&subtasks) {
                Some(format) => findings.extend(self.unreached(path, &subtasks, format)),
                None if LogFormat::is_library_of(path) => notes.push(format!(
                    "{}: unreached bounds were not looked for, since it logs none; that takes a recent testlib.h or \
                     validation.h, names for its variables, and `argc` and `argv`",
                    path.display()
                )),
                None => {}
            }
        }
        if (self.is_out_of_time)() { Vec::new() } else { findings }
    }

    fn subtasks_by_validator(&self) -> BTreeMap<&'a Path, Vec<Subtask<'a>>> {
        let mut by_validator: BTreeMap<&Path, Vec<Subtask>> = BTreeMap::new();
        for case in self.cases.iter().filter(|case| case.error.is_none()) {
            for validator in &case.spec.validation.validators {
                let subtasks = by_validator.entry(&validator.recipe.path).or_default();
                let is_same = |subtask: &&mut Subtask| {
                    subtask.validator.arguments == validator.arguments
                        && subtask.validator.environment == validator.environment
                };
                match subtasks.iter_mut().find(is_same) {
                    Some(subtask) => subtask.cases.push(case),
                    None => subtasks.push(Subtask { validator, cases: vec![case] }),
                }
            }
        }
        by_validator
    }

    /// Finds out which log the validator writes, by asking for each on a few small cases, since some may be invalid.
    fn log_format(&self, subtasks: &[Subtask]) -> Option<LogFormat> {
        const CASES_TRIED: usize = 2;
        let subtask = subtasks.last()?;
        let mut cases = subtask.cases.clone();
        cases.sort_by_cached_key(|case| case.input.metadata().map_or(0, |file| file.len()));
        let writes = |format: &LogFormat| {
            cases.iter().take(CASES_TRIED).any(|case| !self.log(case, subtask, *format).is_empty())
        };
        LogFormat::ALL.into_iter().find(writes)
    }

    fn unreached(&self, path: &Path, subtasks: &[Subtask<'a>], format: LogFormat) -> Vec<Finding> {
        let log_of = |subtask: &Subtask<'a>| {
            let logs = self.counting_for(subtask).into_par_iter().map(|case| self.log(case, subtask, format));
            logs.reduce(BoundsLog::default, BoundsLog::combined)
        };
        let mut logs: Vec<BoundsLog> = subtasks.par_iter().map(log_of).collect();
        let mut findings =
            Vec::from_iter(self.finding(path, "", &BoundsLog::take_common(&mut logs), self.cases));
        for (Subtask { cases, .. }, log) in subtasks.iter().zip(&logs) {
            // Samples are not meant to reach any bound.
            if cases.iter().any(|case| case.is_secret || !case.spec.is_in_package) {
                let groups = BTreeSet::from_iter(cases.iter().map(|case| &*case.spec.scoring.group));
                let names = list_first_few(
                    groups.into_iter().map(|name| if name.is_empty() { "." } else { name }),
                    3,
                );
                findings.extend(self.finding(path, &format!(" of {names}"), log, cases));
            }
        }
        findings
    }

    /// Returns the cases of a subtask, and those of the groups that must be passed for it to score.
    fn counting_for(&self, subtask: &Subtask<'a>) -> Vec<&'a Case> {
        let own = BTreeSet::from_iter(subtask.cases.iter().map(|case| &*case.spec.scoring.group));
        let mut needed = own.clone();
        // A group can require only earlier ones.
        for group in self.groups.iter().rev() {
            if needed.contains(&*group.name) {
                needed.extend(group.requires.iter().map(|name| &**name));
            }
        }
        let required = Vec::from_iter(needed.difference(&own));
        let is_required =
            |case: &&Case| required.iter().any(|name| is_within(name, &case.spec.scoring.group));
        subtask.cases.iter().copied().chain(self.cases.iter().copied().filter(is_required)).collect()
    }

    /// Runs the subtask's validator on a case. The log is empty if it writes none, as on an invalid input.
    fn log(&self, case: &Case, subtask: &Subtask, format: LogFormat) -> BoundsLog {
        if (self.is_out_of_time)() {
            return BoundsLog::default();
        }
        let log = OpenCase::open(case, false)
            .and_then(|open| self.jury.validator_log(&open, subtask.validator, format.flag()));
        BoundsLog::parse(&log.unwrap_or_default(), format)
    }

    fn finding(
        &self,
        validator: &Path,
        of_subtask: &str,
        log: &BoundsLog,
        cases: &[&Case],
    ) -> Option<Finding> {
        let ignores = |spec: &CaseSpec| spec.validation.ignored_codes.contains(&FindingCode::UnreachedBound);
        // How near the cases come to a bound says something about their data.
        let unreached = log.unreached(cases.iter().all(|case| self.audience.sees(&case.spec)));
        if unreached.is_empty() || cases.iter().all(|case| ignores(&case.spec)) {
            return None;
        }
        let message = format!("no case{of_subtask} has {}", unreached.join(", or "));
        Some(Finding::new(FindingCode::UnreachedBound, validator, None, message))
    }
}

impl LogFormat {
    /// Whether the program at `path` is built on a library that can write a log. This only decides on a note.
    fn is_library_of(path: &Path) -> bool {
        let mut sources = walkdir::WalkDir::new(path).max_depth(1).into_iter().flatten();
        sources.any(|source| {
            ["testlib.h\"", "testlib.h>", "validation.h\""]
                .iter()
                .any(|name| files::mentions(source.path(), name))
        })
    }
}
