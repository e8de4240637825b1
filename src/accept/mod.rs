//! Makes the last run's outputs the answers.

mod preview;
mod stash;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use globset::Glob;

pub(crate) use stash::{Occasion, known_failures};

use crate::engine::hints;
use crate::engine::keeping::{self, KeptCase, KeptFile};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content, Replacement};
use crate::formats;
use crate::model::{Case, CaseResult, Report, SettingsLayer, Suite, Verdict};
use crate::report::audience::Audience;
use stash::Stash;

/// What accepting would do.
pub(crate) struct Proposal {
    stash: Stash,
    pub(crate) changes: Vec<Change>,
    pub(crate) refusals: Vec<Refusal>,
    /// The ids of the known failures that were chosen but not named. Their answers are taken to be right.
    pub(crate) left_alone: Vec<String>,
}

/// A case whose files are to be written.
pub(crate) struct Change {
    is_hidden: bool,
    files: Vec<KeptFile>,
}

pub(crate) struct Refusal {
    pub(crate) case: String,
    pub(crate) cause: String,
}

/// What the user has asked for.
pub(crate) struct Choice<'a> {
    /// Empty for all cases.
    pub(crate) paths: &'a [PathBuf],
    pub(crate) filter: &'a [Glob],
}

pub(crate) enum Outcome {
    /// No case of the last run failed.
    NothingFailed,
    /// Cases failed, and none left an output to take.
    NothingKept(Vec<Refusal>),
    Proposed(Box<Proposal>),
}

pub(crate) fn propose(report_folder: &Path, choice: &Choice) -> Result<Outcome> {
    let report = last_run(report_folder)?;
    for path in choice.paths {
        path.metadata().cannot("read", path)?;
    }
    let failures = || report.results.iter().filter(|result| result.verdict.is_failure());
    if failures().next().is_none() {
        return Ok(Outcome::NothingFailed);
    }
    let Some(stash) = Stash::find(report_folder)? else {
        return Ok(Outcome::NothingKept(
            failures().map(|result| Refusal::of(result, why_nothing_is_kept(result))).collect(),
        ));
    };
    if let Some(source) = stash.changed_source() {
        let cause =
            "it has changed since the last run, whose outputs are so out of date; run the cases again";
        return Err(Error::content(files::from_here(source), None, cause));
    }

    let mut suite = formats::discover(&stash.paths(), &SettingsLayer::default(), &stash.not_cases())?;
    choice.apply(&mut suite)?;
    let cases: HashMap<&str, &Case> = suite.cases.iter().map(|case| (&*case.id, case)).collect();
    if !report.results.iter().any(|result| cases.get(&*result.case).is_some_and(|case| case.selected)) {
        return Err(Error::content(report_folder, None, "the last run judged none of the chosen cases"));
    }
    let review = Review { suite: &suite, stash: &stash, uses: uses_of_files(&suite, &stash) };
    let mut changes = Vec::new();
    let mut refusals = Vec::new();
    let mut left_alone = Vec::new();
    for result in failures() {
        let change = match cases.get(&*result.case) {
            Some(case) if case.selected && stash.is_known_failure(&case.id) && !choice.names(case) => {
                left_alone.push(case.id.to_string());
                continue;
            }
            Some(case) if case.selected => review.change_for(case, result),
            None if choice.paths.is_empty() && choice.filter.is_empty() => Err("the case is gone".into()),
            _ => Ok(None),
        };
        match change {
            Ok(change) => changes.extend(change),
            Err(cause) => refusals.push(Refusal::of(result, cause)),
        }
    }
    Ok(Outcome::Proposed(Box::new(Proposal { stash, changes, refusals, left_alone })))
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

impl Choice<'_> {
    /// Whether the user named this very case, by one of its files or by its id. A folder or a pattern names none.
    fn names(&self, case: &Case) -> bool {
        let last_part = case.id.rsplit('/').next().unwrap_or_default();
        let is_id =
            |text: &str| [&*case.id, last_part].iter().any(|id| text == *id || text == globset::escape(id));
        let is_file =
            |path: &PathBuf| case.files().any(|file| files::location(file) == files::location(path));
        self.filter.iter().any(|glob| is_id(glob.glob())) || self.paths.iter().any(is_file)
    }

    fn apply(&self, suite: &mut Suite) -> Result<()> {
        suite.filter(self.filter, "the last run's paths")?;
        if self.paths.is_empty() {
            return Ok(());
        }
        // By each file of a case, and each folder above one, the cases that lie there.
        let mut cases_at: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (index, case) in suite.cases.iter().enumerate() {
            for file in case.files().map(files::location) {
                file.ancestors().for_each(|place| cases_at.entry(place.into()).or_default().push(index));
            }
        }
        let mut is_chosen = vec![false; suite.cases.len()];
        for path in self.paths {
            let places = [files::location(path), files::resolve(path)];
            let indices: Vec<&usize> =
                places.iter().filter_map(|place| cases_at.get(place)).flatten().collect();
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

/// By its real path, how many inputs and answers a file is.
fn uses_of_files(suite: &Suite, stash: &Stash) -> HashMap<PathBuf, usize> {
    // A case that was run by itself may share its answer with the cases beside it.
    let lone_inputs = stash.paths().into_iter().filter(|path| path.is_file());
    let folders: Vec<PathBuf> = lone_inputs.map(|path| files::folder_of(&path).into()).collect();
    let around = (!folders.is_empty())
        .then(|| formats::discover(&folders, &SettingsLayer::default(), &stash.not_cases()));
    let around = around.and_then(Result::ok).unwrap_or_default();
    let mut seen = HashSet::new();
    let mut uses = HashMap::new();
    for case in
        suite.cases.iter().chain(&around.cases).filter(|case| seen.insert(files::location(&case.input)))
    {
        let mut own: Vec<&Path> = case.files().collect();
        own.sort_unstable();
        own.dedup();
        for file in own {
            *uses.entry(files::resolve(file)).or_default() += 1;
        }
    }
    uses
}

struct Review<'a> {
    suite: &'a Suite,
    stash: &'a Stash,
    uses: HashMap<PathBuf, usize>,
}

impl Review<'_> {
    /// `None` if it has been accepted already. The error says why it cannot be.
    fn change_for(&self, case: &Case, result: &CaseResult) -> Result<Option<Change>, String> {
        if result.flaky {
            return Err("it is flaky".into());
        }
        if result.expected {
            return Err("the solution is expected to fail it".into());
        }
        let has_ended_well = matches!(result.verdict, Verdict::WrongAnswer | Verdict::JudgeError);
        let KeptCase { state, files } = match self.stash.of_case(&case.id).filter(|_| has_ended_well) {
            Some(kept) => kept.as_ref()?,
            None => return Err(why_nothing_is_kept(result)),
        };
        if self.suite.is_temporary(&case.input) {
            return Err("it lies in an archive".into());
        }
        if files.iter().all(is_in_place) {
            return Ok(None);
        }
        if keeping::state_of(case).map_err(|error| error.to_string())? != *state {
            return Err("its files have changed since the run, so the output is out of date".into());
        }
        let is_shared = |place: &&Path| self.uses.get(&files::resolve(place)).is_some_and(|uses| *uses > 1);
        if let Some(shared) = files.iter().map(KeptFile::place).find(is_shared) {
            return Err(format!(
                "{} is also another case's answer, or an input",
                files::from_here(shared).display()
            ));
        }
        Ok(Some(Change {
            is_hidden: result.hidden || !Audience::Everyone.sees(&case.spec),
            files: files.clone(),
        }))
    }
}

fn is_in_place(file: &KeptFile) -> bool {
    Content::open(file.place()).is_ok_and(|now| now.fingerprint().is_ok_and(|hash| hash == file.hash))
}

fn why_nothing_is_kept(result: &CaseResult) -> String {
    match result.verdict {
        Verdict::WrongAnswer => {
            "its output is not in the cache: it is not compared with an answer file of the user's, \
                                 or the run was on another machine"
                .into()
        }
        Verdict::JudgeError => {
            format!("it could not be judged: {}", result.message().unwrap_or_default().replace('\n', " "))
        }
        Verdict::RuntimeError => {
            format!("the solution did not run to its end (RTE); {}", hints::EXPECTED_EXIT)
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
    /// Every file is written beside its place before any is replaced.
    pub(crate) fn carry_out(&self) -> Result<()> {
        let mut replacements = Vec::new();
        for file in self.changes.iter().flat_map(|change| &change.files) {
            replacements.push(Replacement::prepare(file.place(), self.stash.content(file)?.source())?);
        }
        replacements.into_iter().try_for_each(Replacement::commit)
    }
}
