//! Case + solution -> result. An `Err` in here is our own failure to judge, and becomes JE.

mod checking;
pub(crate) mod entrants;
mod interactive;
mod loaded;
mod outside;
pub(crate) mod run;
mod running;
mod time_limits;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use rayon::prelude::*;

pub(crate) use checking::check_in_process;
pub(crate) use loaded::Loaded;
pub(crate) use running::{Clock, os_strings};

use crate::checkers::encoding::Encoding;
use crate::checkers::excerpt::{self, Place, View};
use crate::error::{Error, IoContext, Result};
use crate::exec::program::{BuildError, Builder, Program, Recipe};
use crate::exec::{Role, Sandbox};
use crate::files::{self, Content};
use crate::report::{CaseResult, Verdict};
use crate::suite::Case;
use crate::{problems, units};

/// Where outputs come from.
pub(crate) enum Contestant {
    BuiltIn,
    /// A folder of outputs that were made elsewhere.
    Outputs(PathBuf),
    Program(Program),
    /// It cannot run, so every case gets this result.
    Absent(Box<CaseResult>),
}

pub(crate) struct Judge<'a> {
    pub(crate) sandbox: &'a Sandbox,
    /// Checkers, interactors and validators, by path.
    helpers: HashMap<PathBuf, Result<Program, BuildError>>,
    /// Shared by every run, and held alone by a rerun.
    machine: RwLock<()>,
}

impl<'a> Judge<'a> {
    /// Builds the setter's programs, in parallel. One that does not build fails only the cases that need it.
    pub(crate) fn new<'b>(
        sandbox: &'a Sandbox,
        builder: &Builder,
        helpers: impl IntoIterator<Item = &'b Recipe>,
    ) -> Self {
        let recipes: BTreeMap<&Path, &Recipe> =
            helpers.into_iter().map(|recipe| (&*recipe.path, recipe)).collect();
        let helpers = recipes
            .into_par_iter()
            .map(|(path, recipe)| (path.into(), builder.build(recipe, Role::Trusted)))
            .collect();
        Self { sandbox, helpers, machine: RwLock::default() }
    }

    pub(crate) fn build_error(&self, recipe: &Recipe) -> Option<&BuildError> {
        self.helpers.get(&recipe.path)?.as_ref().err()
    }

    pub(crate) fn helper(&self, recipe: &Recipe) -> Result<&Program> {
        match self.helpers.get(&recipe.path) {
            Some(Ok(program)) => Ok(program),
            Some(Err(BuildError::Failed(error))) => Err(Error::setup(error)),
            Some(Err(error)) => Err(Error::content(&recipe.path, None, error)),
            None => Err(Error::content(&recipe.path, None, "it was not built")),
        }
    }

    /// `None` if the judge was interrupted first.
    pub(crate) fn judge(&self, case: &Case, contestant: &Contestant, clock: Clock) -> Option<CaseResult> {
        let settings = &*case.settings;
        let mut fingerprint = None;
        let outcome = match contestant {
            Contestant::Absent(result) => Ok((**result).clone()),
            _ => Loaded::open(case, matches!(contestant, Contestant::BuiltIn)).and_then(|mut loaded| {
                fingerprint = Some(loaded.fingerprint()?);
                loaded.settle_answer(!matches!(contestant, Contestant::BuiltIn))?;
                self.attempt(&loaded, &case.id, contestant, clock)
            }),
        };
        let mut result = match outcome {
            Ok(result) => result,
            Err(error) if error.is_interrupted() => return None,
            Err(error) => CaseResult::new(Verdict::JudgeError, error),
        };
        (result.case, result.group) = (case.id.clone(), settings.group.clone());
        if result.verdict == Verdict::Accepted && settings.has_own_worth {
            result.score = result.score.or(settings.worth);
        }
        if !settings.hidden {
            let file = result.verdict.is_failure().then(|| files::name_text(&*case.input).into());
            return Some(CaseResult { fingerprint, file, ..result });
        }
        // Even a line number, an exit code or a hash can give a small case away.
        let message = match (result.verdict, contestant) {
            (_, Contestant::Absent(_)) => result.message.take(),
            (Verdict::Accepted, _) => None,
            (Verdict::JudgeError, _) => {
                Some("this hidden case could not be judged; `casejudge validate` looks for the cause".into())
            }
            _ => Some("this case is hidden".into()),
        };
        Some(CaseResult { hidden: true, message, rule: None, line: None, evidence: None, ..result })
    }

    /// The result on a case that is open and has its answer settled.
    pub(crate) fn attempt(
        &self,
        loaded: &Loaded,
        id: &str,
        contestant: &Contestant,
        clock: Clock,
    ) -> Result<CaseResult> {
        let mut result = match contestant {
            Contestant::Absent(result) => return Ok((**result).clone()),
            Contestant::Program(program) => self.run_fairly(loaded, program, clock)?,
            _ if loaded.settings.interactor.is_some() => {
                return Err(Error::setup("an interactive problem needs a program as its solution"));
            }
            Contestant::Outputs(folder) => self.check_saved(loaded, folder, id)?,
            Contestant::BuiltIn => {
                let unknown = || {
                    Error::content(
                        loaded.input_path,
                        None,
                        "not a case of a built-in problem; give a solution with --solution",
                    )
                };
                let (instance, started) =
                    (loaded.instance.as_ref().ok_or_else(unknown)?, std::time::Instant::now());
                let output = Content::Small(instance.solve());
                let wall_ms = Some(units::millis(started.elapsed()) as f32);
                CaseResult { wall_ms, ..self.check(loaded, &output)? }
            }
        };
        if result.verdict.is_failure() && !loaded.settings.hidden {
            add_input(loaded, &mut result, matches!(contestant, Contestant::Program(_)))
                .cannot("read", loaded.input_path)?;
        }
        Ok(result)
    }

    fn run_fairly(&self, loaded: &Loaded, program: &Program, clock: Clock) -> Result<CaseResult> {
        let shared = self.machine.read().unwrap_or_else(PoisonError::into_inner);
        let first = self.run_program(loaded, program, clock)?;
        drop(shared);
        if !first.is_borderline || !clock.has_neighbours {
            return Ok(first.result);
        }
        let _alone = self.machine.write().unwrap_or_else(PoisonError::into_inner);
        Ok(CaseResult {
            rerun_alone: true,
            ..self.run_program(loaded, program, Clock { has_neighbours: false, ..clock })?.result
        })
    }

    fn check_saved(&self, loaded: &Loaded, folder: &Path, id: &str) -> Result<CaseResult> {
        let usual = folder.join(format!("{id}.out"));
        // An id spells out bytes that are not UTF-8, so the input's own name is tried too.
        let by_input =
            usual.with_file_name(loaded.input_path.file_name().unwrap_or_default()).with_extension("out");
        let Some(path) = [&usual, &by_input]
            .into_iter()
            .take(1 + usize::from(id.contains('\\')))
            .find(|path| path.symlink_metadata().is_ok())
        else {
            return Ok(CaseResult::new(
                Verdict::WrongAnswer,
                format!("there is no output file {}", usual.display()),
            ));
        };
        let place = |path: &Path| files::resolve(files::folder_of(path));
        if loaded
            .answer_path
            .is_some_and(|answer| answer.file_name() == path.file_name() && place(answer) == place(path))
        {
            return Err(Error::content(
                path,
                None,
                "this is both the output and the answer; name the answer NAME.ans",
            ));
        }
        self.check(loaded, &Content::open(path)?)
    }
}

/// Shows the start of the input, and points out what about it may have caused the failure.
fn add_input(loaded: &Loaded, result: &mut CaseResult, was_read_by_program: bool) -> std::io::Result<()> {
    result.evidence_mut().input =
        Some(excerpt::around(loaded.input.source(), View::TEXT, Place::line(1), 0, 9)?.into());
    if loaded.instance.is_some() {
        return Ok(());
    }
    let start = loaded.input.head(4096)?;
    let saved_as = match Encoding::detect(&start) {
        Encoding::Utf8Bom => Some("starts with a byte order mark (BOM)"),
        Encoding::Utf16 { .. } => Some("is saved as UTF-16"),
        _ => start.contains(&b'\r').then_some("has CRLF line ends"),
    };
    if let Some(saved_as) = saved_as.filter(|_| was_read_by_program) {
        result.add_hint(&format!("the input {saved_as}, which the solution may not expect; `casejudge validate --fix` mends its encoding"));
    }
    let may_guess = !loaded.settings.never_guess && loaded.settings.checker.is_none();
    if let Some(problem) =
        problems::by_shape(&start).ok().filter(|problem| may_guess && problem.read(&start).is_ok())
    {
        result.add_hint(&format!("the input looks like {0}; if it is, pass --problem {0}", problem.name()));
    }
    Ok(())
}
