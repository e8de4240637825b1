//! Decides who is judged on which cases, names them, and builds them.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Contestant;
use crate::error::{Error, IoContext, Result};
use crate::exec::Role;
use crate::exec::program::{self, BuildError, Builder, Recipe};
use crate::files;
use crate::report::expectation::PathGlob;
use crate::report::{CaseResult, Solution, Verdict, VerdictChoice};
use crate::suite::{Package, Submission, Suite};

/// The solutions that the user asked for.
#[derive(Debug, Default)]
pub(crate) struct Wanted {
    pub(crate) programs: Vec<PathBuf>,
    pub(crate) commands: Vec<String>,
    pub(crate) outputs: Vec<PathBuf>,
}

pub(crate) struct Entrant<'a> {
    pub(crate) solution: Solution,
    pub(crate) contestant: Contestant,
    pub(super) cases: Range<usize>,
    pub(super) submission: Option<&'a Submission>,
    /// False for a package's submission that is run only to derive the time limit.
    pub(super) is_reported: bool,
}

/// An entrant before it is built.
enum Source<'a> {
    BuiltIn,
    Outputs(&'a Path),
    Command(&'a str),
    Program(Recipe, Option<&'a Package>),
    Submission(&'a Submission, &'a Package),
}

impl Wanted {
    /// Adds each entry of `folder`. Headers are there to be included, and are not solutions.
    pub(crate) fn add_submissions(&mut self, folder: &Path) -> Result<()> {
        let mut entries = files::visible_entries(folder)?;
        entries.retain(|entry| !program::is_header(entry));
        if entries.is_empty() {
            return Err(Error::content(folder, None, "this folder holds no solutions"));
        }
        entries.sort_by_cached_key(|entry| crate::suite::natural_key(&files::name_text(entry)));
        self.programs.extend(entries);
        Ok(())
    }

    pub(crate) fn check_paths(&self) -> Result<()> {
        self.outputs
            .iter()
            .try_for_each(|folder| std::fs::read_dir(folder).map(drop).cannot("list", folder))?;
        self.programs
            .iter()
            .try_for_each(|path| path.symlink_metadata().map(drop).cannot("read the solution", path))
    }

    fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.commands.is_empty() && self.outputs.is_empty()
    }

    /// Every path that holds a solution.
    pub(crate) fn paths(&self, suite: &Suite) -> Vec<PathBuf> {
        let submissions = suite
            .packages
            .iter()
            .flat_map(|package| &package.submissions)
            .map(|submission| &submission.recipe.path);
        self.programs.iter().chain(&self.outputs).chain(submissions).cloned().collect()
    }
}

/// Builds everyone, in parallel. With nobody `wanted`, that is the built-in solver and each package's submissions.
pub(crate) fn assemble<'a>(
    suite: &'a Suite,
    wanted: &'a Wanted,
    builder: &Builder,
) -> Result<Vec<Entrant<'a>>> {
    let only_package = suite.packages.first().filter(|package| package.cases.len() == suite.cases.len());
    let shapes_solutions =
        |package: &&Package| package.recipe.overlays.is_some() || !package.recipe.constants.0.is_empty();
    if let Some(package) = suite
        .packages
        .iter()
        .find(shapes_solutions)
        .filter(|_| only_package.is_none() && !wanted.programs.is_empty())
    {
        return Err(Error::content(
            &package.path,
            None,
            "this package adds to each solution, so judge it by itself",
        ));
    }
    let mut seen = HashSet::new();
    let programs = wanted.programs.iter().filter(|path| seen.insert(absolute(path)));
    let recipe = |path: &PathBuf| Recipe {
        path: path.clone(),
        ..only_package.map(|package| package.recipe.clone()).unwrap_or_default()
    };
    let mut sources: Vec<Source> = programs.map(|path| Source::Program(recipe(path), only_package)).collect();
    sources.extend(
        wanted
            .commands
            .iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .map(|line| Source::Command(line)),
    );
    sources.extend(
        wanted
            .outputs
            .iter()
            .filter(|path| seen.insert(absolute(path)))
            .map(|folder| Source::Outputs(folder)),
    );
    sources.extend((wanted.is_empty() && !suite.plain_cases().is_empty()).then_some(Source::BuiltIn));
    let mut reported = sources.len();
    let runs_programs = !wanted.programs.is_empty() || !wanted.commands.is_empty();
    for package in suite
        .packages
        .iter()
        .filter(|package| suite.cases[package.cases.clone()].iter().any(|case| case.selected))
    {
        let sets_limit = |submission: &Submission| {
            runs_programs && package.derives_limit(suite) && !submission.lower_bound.is_empty()
        };
        let needed =
            package.submissions.iter().filter(|submission| wanted.is_empty() || sets_limit(submission));
        sources.extend(needed.map(|submission| Source::Submission(submission, package)));
        if wanted.is_empty() {
            reported = sources.len();
        }
    }
    let names = [distinct_names(&sources[..reported]), distinct_names(&sources[reported..])].concat();
    let entrants =
        sources.par_iter().zip(names).enumerate().with_max_len(1).map(|(index, (source, name))| {
            let mut entrant = enter(source, suite, builder);
            (entrant.solution.name, entrant.is_reported) = (name.into(), index < reported);
            entrant
        });
    Ok(entrants.collect())
}

fn enter<'a>(source: &Source<'a>, suite: &Suite, builder: &Builder) -> Entrant<'a> {
    let mut solution = Solution::default();
    let (mut cases, mut submission) = (0..suite.cases.len(), None);
    let built = match source {
        Source::BuiltIn => {
            cases = suite.plain_cases();
            Ok(Contestant::BuiltIn)
        }
        Source::Outputs(folder) => Ok(Contestant::Outputs(folder.into())),
        Source::Command(line) => builder.command(line).map(Contestant::Program),
        Source::Program(recipe, package) => build(recipe, *package, builder),
        Source::Submission(own, package) => {
            (cases, submission) = (package.cases.clone(), Some(*own));
            (solution.scope, solution.expect) = (package.scope.clone(), own.expect.clone());
            own.skip.clone().map_or_else(
                || build(&own.recipe, Some(package), builder),
                |reason| Err(BuildError::Unsupported(reason)),
            )
        }
    };
    let absent = |verdict: Verdict, message: &dyn ToString| {
        Contestant::Absent(CaseResult::new(verdict, message.to_string()).into())
    };
    let contestant = match built {
        Ok(contestant) => contestant,
        Err(BuildError::Rejected(log)) => {
            // Each case repeats the message, so there it is kept short.
            let short = crate::checkers::visible::escape_block(log.as_bytes(), 800);
            solution.build_log = Some(log);
            absent(Verdict::CompileError, &short)
        }
        Err(BuildError::Unsupported(reason)) if submission.is_some() => absent(Verdict::Skipped, &reason),
        Err(error) => absent(Verdict::JudgeError, &error),
    };
    if let Contestant::Program(program) = &contestant {
        solution.digest = Some(program.digest.clone());
    }
    Entrant { solution, contestant, cases, submission, is_reported: true }
}

fn build(recipe: &Recipe, package: Option<&Package>, builder: &Builder) -> Result<Contestant, BuildError> {
    let sizes =
        walkdir::WalkDir::new(&recipe.path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    let is_over = |limit: &crate::units::Bytes| {
        sizes.filter(|file| file.is_file()).map(|file| file.len()).sum::<u64>() > limit.0
    };
    if let Some(limit) = package.and_then(|package| package.code_limit).filter(is_over) {
        return Err(BuildError::Rejected(format!("the source is over the problem's limit of {limit}")));
    }
    builder.build(recipe, Role::Solution).map(Contestant::Program)
}

/// A link keeps its own name.
fn absolute(path: &Path) -> PathBuf {
    path.file_name()
        .map_or_else(|| files::resolve(path), |name| files::resolve(files::folder_of(path)).join(name))
}

/// Each one's file or folder name, with parent folders only where needed to tell two apart.
fn distinct_names(sources: &[Source]) -> Vec<String> {
    let parts_of = |path: &Path| absolute(path).iter().skip(1).map(files::name_text).collect();
    let parts = sources.iter().map(|source| match source {
        Source::BuiltIn => vec!["built-in".into()],
        Source::Command(line) => vec![line.to_string()],
        Source::Outputs(folder) => parts_of(folder),
        Source::Program(recipe, _) | Source::Submission(Submission { recipe, .. }, _) => {
            parts_of(&recipe.path)
        }
    });
    let parts: Vec<Vec<String>> = parts.collect();
    let endings =
        |parts: &[String]| (0..parts.len()).rev().map(|start| parts[start..].join("/")).collect::<Vec<_>>();
    let mut uses = HashMap::<String, usize>::new();
    parts.iter().flat_map(|parts| endings(parts)).for_each(|ending| *uses.entry(ending).or_default() += 1);
    parts
        .iter()
        .map(|parts| {
            endings(parts).into_iter().find(|ending| uses[ending] == 1).unwrap_or_else(|| parts.join("/"))
        })
        .collect()
}

/// Gives solutions the verdicts that the user expects. Returns the globs that match nobody.
pub(crate) fn expect<'a>(
    entrants: &mut [Entrant],
    rules: &'a [(String, VerdictChoice)],
) -> Result<Vec<&'a str>> {
    let mut unused = Vec::new();
    for (pattern, choice) in rules {
        let glob = PathGlob::new(pattern).map_err(Error::setup)?;
        let is_meant = |name: &str| {
            name == pattern || glob.covers(name) || glob.covers(name.rsplit('/').next().unwrap_or(name))
        };
        let mut meant = entrants.iter_mut().filter(|entrant| is_meant(&entrant.solution.name)).peekable();
        unused.extend(meant.peek().is_none().then_some(pattern.as_str()));
        meant.for_each(|entrant| entrant.solution.expect = vec![choice.into()]);
    }
    Ok(unused)
}
