//! The job of `casejudge accept`: makes the outputs of the last run the new answers.
//!
//! During a run of one solution, [`capture`] collects the outputs that differ from their answers. [`saved_run`] stores
//! them in the cache once the report is published. Later, [`propose`] decides for each failed case whether its output
//! can still be accepted, [`preview`] shows the changes, and [`Proposal::apply`] writes them.
//!
//! An output is refused if the solution or the case has changed since the run, so what is accepted is always what the
//! report showed.

mod capture;
mod preview;
mod saved_run;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use globset::Glob;

pub(crate) use capture::CapturedOutputs;
pub(crate) use saved_run::{FailedRun, known_failures};

use crate::discover;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content, Replacement};
use crate::identity;
use crate::judge::{EXPECTED_EXIT_HINT, OpenCase};
use crate::model::{Case, CaseResult, Report, SettingsLayer, Suite, Verdict};
use crate::report::audience::Audience;
use crate::store::Key;
use capture::{CapturedCase, CapturedFile};
use saved_run::SavedRun;

/// What accepting would do.
pub(crate) struct Proposal {
    saved: SavedRun,
    pub(crate) changes: Vec<Change>,
    pub(crate) refusals: Vec<Refusal>,
    /// The ids of the known failures that were chosen but not named. Their answers are taken to be right.
    pub(crate) kept_answers: Vec<String>,
}

/// A case whose files are to be written.
pub(crate) struct Change {
    is_hidden: bool,
    files: Vec<CapturedFile>,
}

/// A failed case whose output cannot be accepted, and why not.
pub(crate) struct Refusal {
    pub(crate) case: String,
    pub(crate) cause: String,
}

/// The cases that the user asked to accept.
pub(crate) struct Selection<'a> {
    /// The folders or files of the cases. If this is empty, all cases are meant.
    pub(crate) paths: &'a [PathBuf],
    pub(crate) filter: &'a [Glob],
}

/// What there is to accept.
pub(crate) enum Acceptable {
    /// No case of the last run failed.
    NothingFailed,
    /// Cases failed, and none left an output to take.
    NothingCaptured(Vec<Refusal>),
    Proposed(Box<Proposal>),
}

/// Works out what accepting the selected cases of the last run into `report_folder` would change. It writes nothing.
pub(crate) fn propose(report_folder: &Path, selection: &Selection) -> Result<Acceptable> {
    let report = last_run(report_folder)?;
    for path in selection.paths {
        path.metadata().cannot("read", path)?;
    }
    let failures = || report.results.iter().filter(|result| result.verdict.is_failure());
    if failures().next().is_none() {
        return Ok(Acceptable::NothingFailed);
    }
    let Some(saved) = SavedRun::find(report_folder)? else {
        return Ok(Acceptable::NothingCaptured(
            failures().map(|result| Refusal::of(result, why_nothing_was_captured(result))).collect(),
        ));
    };
    if let Some(source) = saved.changed_source() {
        let cause =
            "it has changed since the last run, whose outputs are so out of date; run the cases again";
        return Err(Error::content(files::relative_to_current_dir(source), None, cause));
    }

    let mut suite = discover::discover(&saved.paths(), &SettingsLayer::default(), &saved.paths_to_skip())?;
    selection.apply(&mut suite)?;
    let cases: HashMap<&str, &Case> = suite.cases.iter().map(|case| (&*case.id, case)).collect();
    let is_chosen = |result: &CaseResult| cases.get(&*result.case).is_some_and(|case| case.selected);
    if !report.results.iter().any(|result| is_chosen(result) || report.is_unit_test(result)) {
        return Err(Error::content(report_folder, None, "the last run judged none of the chosen cases"));
    }
    let review = Review { suite: &suite, saved: &saved, uses: uses_of_files(&suite, &saved) };
    let selects_all = selection.paths.is_empty() && selection.filter.is_empty();
    let mut changes = Vec::new();
    let mut refusals = Vec::new();
    let mut kept_answers = Vec::new();
    for result in failures() {
        let change = match cases.get(&*result.case) {
            Some(case) if case.selected && saved.is_known_failure(&case.id) && !selection.names(case) => {
                kept_answers.push(case.id.to_string());
                continue;
            }
            Some(case) if case.selected => review.change_for(case, result),
            None if selects_all && report.is_unit_test(result) => {
                Err("it is a unit test, which has no answer to replace".into())
            }
            None if selects_all => Err("the case is gone".into()),
            _ => Ok(None),
        };
        match change {
            Ok(change) => changes.extend(change),
            Err(cause) => refusals.push(Refusal::of(result, cause)),
        }
    }
    Ok(Acceptable::Proposed(Box::new(Proposal { saved, changes, refusals, kept_answers })))
}

fn last_run(report_folder: &Path) -> Result<Report> {
    let refuse = |cause| Err(Error::content(report_folder, None, cause));
    if !report_folder.is_dir() || !crate::report::locate(report_folder).exists() {
        return refuse("there is no report of a run here; run the cases first, or give --report-dir");
    }
    let report = Report::load(report_folder)?;
    if !report.complete {
        return refuse("the last run was interrupted; run the cases again");
    }
    if report.solutions.len() > 1 {
        return refuse("the last run had several solutions; run only the one whose outputs are right");
    }
    Ok(report)
}

impl Selection<'_> {
    /// Whether the user named this very case, by one of its files or by its id. A folder or a pattern names none.
    fn names(&self, case: &Case) -> bool {
        let last_part = case.id.rsplit('/').next().unwrap_or_default();
        let is_id =
            |text: &str| [&*case.id, last_part].iter().any(|id| text == *id || text == globset::escape(id));
        let is_file = |path: &PathBuf| {
            case.files().any(|file| files::resolve_parent(file) == files::resolve_parent(path))
        };
        self.filter.iter().any(|glob| is_id(glob.glob())) || self.paths.iter().any(is_file)
    }

    fn apply(&self, suite: &mut Suite) -> Result<()> {
        suite.filter(self.filter, "the last run's paths")?;
        if self.paths.is_empty() {
            return Ok(());
        }
        // This maps each file of a case, and each folder above one, to the cases that are there.
        let mut cases_at: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (index, case) in suite.cases.iter().enumerate() {
            for file in case.files().map(files::resolve_parent) {
                file.ancestors().for_each(|path| cases_at.entry(path.into()).or_default().push(index));
            }
        }
        let mut is_chosen = vec![false; suite.cases.len()];
        for path in self.paths {
            let paths = [files::resolve_parent(path), files::resolve(path)];
            let indices: Vec<&usize> = paths.iter().filter_map(|path| cases_at.get(path)).flatten().collect();
            if indices.is_empty() {
                return Err(Error::content(path, None, "the last run had no case here"));
            }
            for index in indices {
                is_chosen[*index] = true;
            }
        }
        for (case, is_chosen) in suite.cases.iter_mut().zip(is_chosen) {
            case.selected &= is_chosen;
        }
        Ok(())
    }
}

/// Counts, by each file's real path, the cases that use it as an input or an answer.
fn uses_of_files(suite: &Suite, saved: &SavedRun) -> HashMap<PathBuf, usize> {
    // A case that was run by itself may share its answer with the cases beside it.
    let lone_inputs = saved.paths().into_iter().filter(|path| path.is_file());
    let folders: Vec<PathBuf> = lone_inputs.map(|path| files::folder_of(&path).into()).collect();
    let around = (!folders.is_empty())
        .then(|| discover::discover(&folders, &SettingsLayer::default(), &saved.paths_to_skip()));
    let around = around.and_then(Result::ok).unwrap_or_default();
    let mut seen = HashSet::new();
    let mut uses = HashMap::new();
    for case in
        suite.cases.iter().chain(&around.cases).filter(|case| seen.insert(files::resolve_parent(&case.input)))
    {
        for file in case.files().collect::<HashSet<&Path>>() {
            *uses.entry(files::resolve(file)).or_default() += 1;
        }
    }
    uses
}

/// What is needed to decide on one case.
struct Review<'a> {
    suite: &'a Suite,
    saved: &'a SavedRun,
    uses: HashMap<PathBuf, usize>,
}

impl Review<'_> {
    /// The files to write for a failed case. It is `None` if they have been written already, and an error says why the
    /// output is refused.
    fn change_for(&self, case: &Case, result: &CaseResult) -> Result<Option<Change>, String> {
        if result.flaky {
            return Err("it is flaky".into());
        }
        if result.expected {
            return Err("the solution is expected to fail it".into());
        }
        let has_ended_well = matches!(result.verdict, Verdict::WrongAnswer | Verdict::JudgeError);
        let CapturedCase { key, files } = match self.saved.of_case(&case.id).filter(|_| has_ended_well) {
            Some(captured) => captured.as_ref()?,
            None => return Err(why_nothing_was_captured(result)),
        };
        if self.suite.is_temporary(&case.input) {
            return Err("it is inside an archive".into());
        }
        if files.iter().all(is_already_written) {
            return Ok(None);
        }
        if current_key(case).map_err(|error| error.to_string())? != *key {
            return Err("its files have changed since the run, so the output is out of date".into());
        }
        let is_shared = |path: &&Path| self.uses.get(&files::resolve(path)).is_some_and(|uses| *uses > 1);
        if let Some(shared) = files.iter().map(CapturedFile::path).find(is_shared) {
            return Err(format!(
                "{} is also another case's answer, or an input",
                files::relative_to_current_dir(shared).display()
            ));
        }
        Ok(Some(Change {
            is_hidden: result.hidden || !Audience::Everyone.sees(&case.spec),
            files: files.clone(),
        }))
    }
}

fn current_key(case: &Case) -> Result<Key> {
    Ok(identity::accept_key(identity::fingerprint(&OpenCase::open(case, false)?)?, &case.spec))
}

fn is_already_written(file: &CapturedFile) -> bool {
    Content::open(file.path()).is_ok_and(|now| now.fingerprint().is_ok_and(|hash| hash == file.hash))
}

fn why_nothing_was_captured(result: &CaseResult) -> String {
    match result.verdict {
        Verdict::WrongAnswer => {
            "its output is not in the cache: it is not compared with the whole of an answer file of the user's, \
             or the run was on another machine"
                .into()
        }
        Verdict::JudgeError => {
            format!("it could not be judged: {}", result.message().unwrap_or_default().replace('\n', " "))
        }
        Verdict::RuntimeError => {
            format!("the solution did not run to its end (RTE); {}", EXPECTED_EXIT_HINT)
        }
        verdict => format!("the solution did not run to its end ({verdict})"),
    }
}

impl Refusal {
    fn of(result: &CaseResult, cause: String) -> Self {
        Self { case: result.case.to_string(), cause }
    }
}

impl Proposal {
    /// Writes the changes. Every new file is complete on disk before any old one is replaced.
    pub(crate) fn apply(&self) -> Result<()> {
        let mut replacements = Vec::new();
        for file in self.changes.iter().flat_map(|change| &change.files) {
            replacements.push(Replacement::prepare(file.path(), self.saved.content(file)?.source())?);
        }
        replacements.into_iter().try_for_each(Replacement::commit)
    }
}
