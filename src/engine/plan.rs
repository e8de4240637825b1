//! What is to be judged: the user's request, and the cases that were found for it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::Glob;

use super::keeping::Keeper;
use super::sharding::Sharding;
use super::solutions::{self, PlannedSolution};
use super::{Failures, SpeedRequest, assignment, rulings};
use crate::error::{Error, IoContext, Result};
use crate::formats::selection::ShardChoice;
use crate::lms::Class;
use crate::model::{Case, CaseResult, Package, Report, SettingsLayer, Suite, VerdictChoice};
use crate::{files, formats};

/// With no solution of any kind, the built-in solvers and each package's own solutions are judged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Where to look for cases.
    pub(crate) paths: Vec<PathBuf>,
    /// Laid over whatever the cases' own files say.
    pub(crate) flags: SettingsLayer,
    pub(crate) filter: Vec<Glob>,
    pub(crate) shard: Option<ShardChoice>,
    /// A report by whose times the cases are shared out among the shards.
    pub(crate) balance_by: Option<PathBuf>,

    pub(crate) programs: Vec<PathBuf>,
    /// Folders or zips that hold a solution for each student.
    pub(crate) classes: Vec<PathBuf>,
    pub(crate) commands: Vec<String>,
    /// Folders of outputs that were made elsewhere.
    pub(crate) outputs: Vec<PathBuf>,
    /// Where the programs that are folders start.
    pub(crate) entry: Option<String>,
    /// Expected verdicts, by a glob for the solution's name.
    pub(crate) expect: Vec<(String, VerdictChoice)>,
    /// Globs for the solutions to judge. Empty for all.
    pub(crate) only: Vec<String>,
    /// Whether a solution is spared the cases that can no longer change its grade.
    pub(crate) lazy: bool,
    /// How often each case is run, if more than once.
    pub(crate) repeat: Option<u32>,
    pub(crate) speed: SpeedRequest,

    pub(crate) allow_read: Vec<PathBuf>,
    /// Whether programs may run on a class or on hidden cases although this system cannot keep files from them.
    pub(crate) accepts_weak_isolation: bool,
    /// Reports, which hold no cases and which solutions may not read.
    pub(crate) reports: Vec<PathBuf>,
}

impl Request {
    pub(crate) fn names_programs(&self) -> bool {
        !(self.programs.is_empty() && self.classes.is_empty() && self.commands.is_empty())
    }

    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        let mut paths =
            [&self.paths[..], &self.programs, &self.classes, &self.outputs, &self.allow_read].concat();
        paths.extend(self.speed.older_path());
        paths
    }

    /// What is passed over in the search for cases.
    pub(crate) fn not_cases(&self) -> Result<Vec<PathBuf>> {
        let mut paths = [&self.programs[..], &self.outputs, &self.classes].concat();
        for folder in self.classes.iter().filter(|path| path.is_dir()) {
            paths.extend(files::visible_entries(folder)?);
        }
        paths.extend(self.flags.tool_settings.overlay.clone());
        paths.extend(self.speed.older_path());
        Ok(paths)
    }

    pub(super) fn names_solutions(&self) -> bool {
        self.names_programs() || !self.outputs.is_empty()
    }
}

pub(crate) struct Plan {
    /// Its `programs` now hold the paths of the class's hand-ins, and no solution is named twice.
    pub(super) request: Request,
    pub(super) suite: Suite,
    pub(super) class: Class,
    pub(super) sharding: Sharding,
    /// Set to judge only these again.
    pub(super) only_failed: Option<Failures>,
}

type Lookup<'a> = &'a (dyn Fn(&CaseResult) -> Option<CaseResult> + Sync);

/// What a run knows of earlier ones, and when it stops.
#[derive(Clone, Copy, Default)]
pub(crate) struct Steering<'a> {
    /// Whether all cases after the first new failure are left out.
    pub(crate) fail_fast: bool,
    /// Says which failures are no news. Those stop neither the run nor a lazy solution.
    pub(crate) is_known: Option<&'a (dyn Fn(&CaseResult) -> bool + Sync)>,
    /// Says which results are on a case that the baseline marks as flaky. It is set only if the baseline has any.
    pub(crate) is_marked_flaky: Option<&'a (dyn Fn(&CaseResult) -> bool + Sync)>,
    /// Tells which jobs are likely to be long, or to fail.
    pub(crate) earlier: Option<&'a Report>,
    /// Whether what failed in `earlier` goes before all else.
    pub(crate) failures_first: bool,
    /// Gives the baseline's result on a case, if this machine timed it.
    pub(crate) stored_times: Option<Lookup<'a>>,
    /// Takes the outputs that differ from their answers, in a run of one solution.
    pub(crate) keeper: Option<&'a Keeper>,
}

impl Steering<'_> {
    /// Whether the baseline marks the case of `result` as flaky for `solution`.
    pub(super) fn was_flaky(&self, solution: &Arc<str>, result: &CaseResult) -> bool {
        self.is_marked_flaky.is_some_and(|is_marked| {
            let CaseResult { case, fingerprint, .. } = result;
            is_marked(&CaseResult {
                case: case.clone(),
                solution: solution.clone(),
                fingerprint: *fingerprint,
                ..CaseResult::default()
            })
        })
    }

    pub(super) fn is_known_failure(&self, result: &CaseResult) -> bool {
        result.is_unexpected_failure() && self.is_known.is_some_and(|is_known| is_known(result))
    }
}

impl Plan {
    pub(crate) fn make(mut request: Request) -> Result<Self> {
        check_paths(&request)?;
        if !request.classes.is_empty() {
            request.flags.decodes_text = Some(true);
        }
        let mut suite = formats::discover(&request.paths, &request.flags, &request.not_cases()?)?;
        let searched: Vec<String> = request.paths.iter().map(|path| path.display().to_string()).collect();
        suite.filter(&request.filter, &searched.join(", "))?;
        if request.shard.is_some_and(|shard| shard.count > 1) {
            check_can_be_sharded(&request, &suite)?;
        }
        let class = assignment::gather_class(&request, &suite)?;
        request.programs.extend(class.hand_ins.iter().map(|hand_in| hand_in.path.clone()));
        drop_repeats(&mut request);
        let sharding = Sharding::of(&request, &suite)?;
        Ok(Self { request, suite, class, sharding, only_failed: None })
    }

    pub(crate) fn keep_only(&mut self, failures: Failures) {
        self.only_failed = Some(failures);
    }

    /// How many solutions a whole run has. If they cannot be listed it is 0, and running the plan says why.
    pub(crate) fn solution_count(&self) -> usize {
        solutions::sources(self).map_or(0, |sources| sources.len())
    }

    /// Whether `report` has a result of every solution on every case that this run would judge.
    pub(crate) fn is_covered_by(&self, report: &Report) -> Result<bool> {
        let judged: HashSet<(&str, &str)> =
            report.results.iter().map(|result| (&*result.solution, &*result.case)).collect();
        let is_covered = |solution: &PlannedSolution| {
            let name = &solution.record.name;
            let is_namesake =
                report.origins.get(name).is_some_and(|own| solution.origin(&self.suite) != Some(*own));
            let mut cases = self.suite.cases[solution.cases.clone()].iter().filter(|case| case.selected);
            !solution.is_reported() || (!is_namesake && cases.all(|case| judged.contains(&(name, &case.id))))
        };
        Ok(solutions::list(self)?.iter().all(is_covered))
    }

    /// Every path that holds a program which may be judged.
    pub(super) fn program_paths(&self) -> Vec<PathBuf> {
        let of_packages = self.suite.packages.iter().flat_map(|package| &package.solutions);
        let mut paths = self.request.programs.clone();
        paths.extend(self.request.speed.older_path());
        paths.extend(of_packages.map(|solution| solution.recipe.path.clone()));
        paths
    }

    /// The files and folders that the request and its cases name, and where cases that are links lead.
    pub(crate) fn named_paths(&self) -> Vec<PathBuf> {
        let mut named = self.request.named_paths();
        named.extend(self.suite.packages.iter().map(|package| package.path.clone()));
        for spec in self.suite.specs() {
            named.extend(spec.jury_programs().map(|helper| helper.recipe.path.clone()));
            named.extend(spec.tool_settings.allow_read.iter().chain(&spec.tool_settings.overlay).cloned());
            if let Some(home) = &spec.validation.home {
                let present = formats::config::file_in(home).ok().flatten();
                named.push(present.unwrap_or_else(|| home.join(formats::config::FILE_NAME)));
            }
        }
        for case in self.suite.cases.iter().filter(|case| case.declared.is_some()) {
            named.extend(
                case.declared.iter().flat_map(|declaration| declaration.sources()).map(PathBuf::from),
            );
            let validation = &case.spec.validation;
            let validators = validation.validators.iter().map(|validator| &validator.recipe);
            named.extend(validators.chain(&validation.reference).map(|recipe| recipe.path.clone()));
        }
        let case_files = self.suite.cases.iter().flat_map(Case::files);
        named.extend(case_files.filter(|path| path.is_symlink()).map(files::resolve));
        for case in &self.suite.cases {
            // A layout may keep them outside the folders that were named.
            let Some(extras) = &case.spec.extras else { continue };
            named.extend(case.files().filter(|path| path.exists()).map(PathBuf::from));
            named.extend(extras.given.iter().map(|file| file.original.to_path_buf()));
        }
        named.retain(|path| !self.is_temporary(path));
        named.sort_unstable();
        named.dedup();
        named
    }

    /// Whether a path is that of a copy which goes when the run ends.
    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        self.suite.is_temporary(path) || self.class.is_temporary(path)
    }

    /// The declared cases that this run judges, or derives a time limit from.
    pub(super) fn declared_cases(&self) -> Vec<usize> {
        let suite = &self.suite;
        let timed: Vec<&Package> =
            suite.selected_packages().filter(|package| suite.derives_time_limit(package)).collect();
        let mut wanted = Vec::new();
        for (index, case) in suite.cases.iter().enumerate().filter(|(_, case)| case.declared.is_some()) {
            let is_judged = case.selected && self.sharding.holds(index, &case.id);
            if is_judged || timed.iter().any(|package| package.cases.contains(&index)) {
                wanted.push(index);
            }
        }
        wanted
    }

    /// Whether every case of the suite is to be judged in this run.
    pub(super) fn has_every_case(&self) -> bool {
        !self.is_filtered() && self.request.shard.is_none_or(|shard| shard.count == 1)
    }

    pub(super) fn is_filtered(&self) -> bool {
        self.only_failed.is_some() || self.suite.cases.iter().any(|case| !case.selected)
    }
}

/// Refuses a package that has something to check which no one shard can see.
fn check_can_be_sharded(request: &Request, suite: &Suite) -> Result<()> {
    if let Some(package) = rulings::with_graders(suite).next() {
        let cause = "this package's grader needs all of its cases in one run, so it cannot be sharded";
        return Err(Error::content(&package.path, None, cause));
    }
    let has_margin_to_check = |package: &&Package| {
        suite.derives_time_limit(package)
            && package.timing.is_some_and(|timing| timing.is_strict)
            && package.solutions.iter().any(|solution| solution.upper_bound)
    };
    if !request.names_solutions()
        && let Some(package) = suite.selected_packages().find(has_margin_to_check)
    {
        let cause = "only a run of all cases can check the margins of this package's derived time limit; to shard it, give --time-limit";
        return Err(Error::content(&package.path, None, cause));
    }
    Ok(())
}

fn check_paths(request: &Request) -> Result<()> {
    for path in &request.classes {
        path.metadata().cannot("list", path)?;
    }
    for folder in request.outputs.iter().chain(&request.flags.tool_settings.overlay) {
        std::fs::read_dir(folder).cannot("list", folder)?;
    }
    for path in &request.programs {
        path.symlink_metadata().cannot("read the solution", path)?;
    }
    if let Some(path) = request.speed.older_path() {
        path.symlink_metadata().cannot("read the baseline solution", path)?;
    }
    for path in &request.allow_read {
        path.metadata().cannot("allow reading", path)?;
    }
    Ok(())
}

fn drop_repeats(request: &mut Request) {
    let mut seen = HashSet::new();
    request.programs.retain(|path| seen.insert(files::location(path)));
    request.outputs.retain(|path| seen.insert(files::location(path)));
    let commands: BTreeSet<String> = request.commands.drain(..).collect();
    request.commands.extend(commands);
}
