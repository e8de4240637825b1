//! Builds a solution, once for each way in which the folders of its cases have it built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::solutions::{PlannedSolution, SolutionSource};
use super::{OpenCase, Plan, driver};
use crate::build::{BuildError, BuildSummary, Builder, Built};
use crate::checkers::visible;
use crate::exec::{Program, Role};
use crate::files::Content;
use crate::lms::Submission;
use crate::model::{
    Build, Case, CaseResult, CaseSpec, Package, PackageSolution, Recipe, Solution, Suite, ToolSettings,
    Verdict,
};

/// Each case repeats a compiler's message, so there it is kept to this many bytes.
pub(super) const SHORT_LOG: usize = 800;

const NOTHING_TO_JUDGE: &str = "these cases are of no built-in problem, and in no package that casejudge reads (ICPC, \
    Polygon, Library Checker, CMS); give a solution with --solution, or name a built-in problem with --problem";

/// The form in which a solution gives its outputs.
pub(crate) enum SolutionForm {
    BuiltIn,
    /// A folder of outputs that were made elsewhere.
    Outputs(PathBuf),
    /// A folder of outputs for the package with this scope, which takes no programs.
    Answers {
        folder: PathBuf,
        scope: Arc<str>,
    },
    Program(Program),
    /// It cannot run, so every case gets this result.
    Absent(Box<CaseResult>),
}

impl SolutionForm {
    pub(super) fn absent(verdict: Verdict, message: impl ToString) -> Self {
        Self::Absent(Box::new(CaseResult { is_about_solution: true, ..CaseResult::new(verdict, message) }))
    }
}

/// What building a solution gave.
#[derive(Default)]
pub(super) struct Forms {
    by_toolset: Vec<Form>,
    builds: Vec<Build>,
    digest: Option<String>,
    build_log: Option<String>,
    missing: Vec<String>,
    faults: Vec<String>,
}

struct Form {
    tool_settings: Arc<ToolSettings>,
    form: SolutionForm,
}

enum Made {
    /// It needs no building.
    Ready(SolutionForm),
    Built(Result<Built, BuildError>),
}

/// One build, as the report is to tell of it.
struct Occasion<'a> {
    tool_settings: &'a ToolSettings,
    /// The report has to say which build is which only if there are several.
    first_case: Option<Arc<str>>,
    keeps_whole_log: bool,
}

impl PlannedSolution<'_> {
    pub(super) fn build(&self, plan: &Plan, builder: &Builder) {
        self.forms.get_or_init(|| self.make_forms(plan, builder));
    }

    fn make_forms(&self, plan: &Plan, builder: &Builder) -> Forms {
        let mut forms = Forms::default();
        let samples = first_of_each_toolset(&plan.suite.cases[self.cases.clone()]);
        for case in &samples {
            let tool_settings = &case.spec.tool_settings;
            let occasion = Occasion {
                tool_settings,
                first_case: if samples.len() > 1 { Some(case.id.clone()) } else { None },
                keeps_whole_log: plan.has_each_log_once(),
            };
            let form = match self.form(&plan.suite, &case.spec, builder) {
                Made::Ready(form) => form,
                Made::Built(built) => self.note(built, occasion, &mut forms),
            };
            forms.by_toolset.push(Form { tool_settings: Arc::clone(tool_settings), form });
        }
        forms
    }

    fn form(&self, suite: &Suite, spec: &CaseSpec, builder: &Builder) -> Made {
        use SolutionSource::{BuiltIn, Command, InPackage, Outputs, Program, Student};
        let tool_settings = &spec.tool_settings;
        let fitted = |recipe: &Recipe| Recipe {
            tool_settings: Arc::clone(tool_settings),
            reuses: spec.reuse,
            is_from_student: matches!(self.source, Student(..)),
            expects_no_output: tool_settings.overlay.is_some() && expects_no_output(suite, tool_settings),
            ..recipe.clone()
        };
        let refusal = |cause: &str| Made::Built(Err(BuildError::Unsupported(cause.into())));
        match &self.source {
            BuiltIn => Made::Ready(built_in(&suite.cases[self.cases.clone()])),
            Outputs(folder) => Made::Ready(SolutionForm::Outputs(folder.into())),
            Command(_) if tool_settings.overlay.is_some() => {
                refusal("no overlay can be laid over a --command")
            }
            Command(line) => Made::Built(builder.command(line, tool_settings)),
            Student(Submission { fault: Some(fault), .. }, ..) => refusal(fault),
            Program(recipe, Some(package)) | Student(_, recipe, Some(package)) if package.takes_answers => {
                Made::Ready(answers(recipe, package))
            }
            Program(recipe, package) | Student(_, recipe, package) => {
                let mut recipe = fitted(recipe);
                if recipe.entry.is_none() {
                    recipe.entry.clone_from(&tool_settings.entry);
                    recipe.other_entries = self.other_entries(suite, &recipe);
                }
                let built = build_within_limit(&recipe, *package, builder);
                Made::Built(built.map_err(|error| checked_against_reference(error, spec, builder)))
            }
            InPackage(PackageSolution { skip: Some(reason), .. }, _) => {
                Made::Ready(SolutionForm::absent(Verdict::Skipped, reason))
            }
            InPackage(own, package) if package.takes_answers => Made::Ready(answers(&own.recipe, package)),
            InPackage(own, package) => {
                Made::Built(build_within_limit(&fitted(&own.recipe), Some(package), builder))
            }
        }
    }

    /// A file that the user names is meant for the cases that it is run on, whatever it is called.
    fn other_entries(&self, suite: &Suite, recipe: &Recipe) -> Vec<String> {
        if !matches!(self.source, SolutionSource::Student(..)) && !recipe.path.is_dir() {
            return Vec::new();
        }
        let others = suite.entries().into_iter().filter(|entry| Some(*entry) != recipe.entry.as_deref());
        others.map(String::from).collect()
    }

    /// Notes for the report how a build went.
    fn note(&self, built: Result<Built, BuildError>, occasion: Occasion, forms: &mut Forms) -> SolutionForm {
        let Occasion { tool_settings, first_case, keeps_whole_log } = occasion;
        let mut withheld = String::new();
        let built = built.map_err(|error| match tool_settings.overlay {
            Some(_) => for_the_student(error, &mut withheld),
            None => error,
        });
        let reused = matches!(built, Err(BuildError::RejectedBefore(_)));
        let (verdict, message) = match built {
            Ok(Built { program, account: BuildSummary { language, build, run, note } }) => {
                forms.digest.get_or_insert_with(|| program.digest.clone());
                let solution = self.record.name.clone();
                forms.builds.push(Build { solution, first_case, language, build, run, note });
                return SolutionForm::Program(program);
            }
            Err(BuildError::Rejected(log) | BuildError::RejectedBefore(log)) => {
                // The report has one log for a solution, and so none for one that is built in several ways.
                let is_only_build = first_case.is_none();
                let room = if keeps_whole_log || !is_only_build { log.len() } else { SHORT_LOG };
                let message = visible::escape_block(log.as_bytes(), room);
                if keeps_whole_log || is_only_build {
                    forms.build_log.get_or_insert(log);
                }
                (Verdict::CompileError, message)
            }
            Err(BuildError::Missing(cause)) => {
                add_once(&mut forms.missing, tool_settings.entry.as_deref().unwrap_or_default());
                (Verdict::CompileError, cause)
            }
            Err(BuildError::Unsupported(reason)) if self.in_package().is_some() => (Verdict::Skipped, reason),
            Err(
                BuildError::Unsupported(cause)
                | BuildError::Unclear(cause)
                | BuildError::WithOverlay { shown: cause, .. },
            ) => {
                add_once(&mut forms.faults, &cause);
                (Verdict::JudgeError, cause)
            }
            Err(BuildError::Failed(error)) => (Verdict::JudgeError, error.to_string()),
        };
        let mut result = CaseResult { is_about_solution: true, reused, ..CaseResult::new(verdict, message) };
        if !withheld.is_empty() {
            result.evidence_mut().withheld = withheld;
        }
        SolutionForm::Absent(Box::new(result))
    }

    /// What the report says of it.
    pub(super) fn full_record(&self) -> Solution {
        let mut record = self.record.clone();
        if let Some(forms) = self.forms.get() {
            record.digest.clone_from(&forms.digest);
            record.build_log.clone_from(&forms.build_log);
            record.missing.clone_from(&forms.missing);
            record.faults.clone_from(&forms.faults);
        }
        record
    }

    pub(super) fn builds(&self) -> &[Build] {
        self.forms.get().map_or(&[], |forms| &forms.builds)
    }

    pub(super) fn form_for(&self, case: &Case) -> &SolutionForm {
        &self.built_for(case).form
    }

    /// A case that is not selected, and is run only for timing, may have no form of its own. It gets the first.
    fn built_for(&self, case: &Case) -> &Form {
        let forms = &self.forms.get().expect("a solution is built before it is judged").by_toolset;
        let (first, others) = forms.split_first().expect("a solution has cases");
        others.iter().find(|form| form.tool_settings == case.spec.tool_settings).unwrap_or(first)
    }

    pub(super) fn is_program(&self) -> bool {
        !self.builds().is_empty()
    }

    pub(super) fn is_skipped(&self) -> bool {
        let is_skipped = |form: &SolutionForm| matches!(form, SolutionForm::Absent(result) if result.verdict == Verdict::Skipped);
        self.forms.get().is_some_and(|forms| forms.by_toolset.iter().all(|own| is_skipped(&own.form)))
    }
}

/// Moves to `withheld` the part of an error that may quote the overlay.
fn for_the_student(error: BuildError, withheld: &mut String) -> BuildError {
    match error {
        BuildError::WithOverlay { is_setups_fault, shown, whole } => {
            *withheld = whole;
            if is_setups_fault { BuildError::Unsupported(shown) } else { BuildError::Rejected(shown) }
        }
        // The builder has made sure that these concern only the student's files.
        BuildError::Rejected(_) | BuildError::RejectedBefore(_) => error,
        // The first line of any other is the judge's own, and what follows is a tool's.
        _ => match error.to_string().split_once('\n') {
            Some((first_line, _)) => {
                *withheld = error.to_string();
                BuildError::Unsupported(first_line.into())
            }
            None => error,
        },
    }
}

/// If the overlay does not build with the reference solution either, the fault is not the student's.
fn checked_against_reference(error: BuildError, spec: &CaseSpec, builder: &Builder) -> BuildError {
    let (BuildError::WithOverlay { is_setups_fault: false, .. }, Some(reference)) =
        (&error, &spec.validation.reference)
    else {
        return error;
    };
    let reference =
        Recipe { tool_settings: Arc::clone(&spec.tool_settings), is_jury_program: true, ..reference.clone() };
    match builder.build(&reference, Role::Solution) {
        Err(BuildError::WithOverlay { whole, .. }) => BuildError::WithOverlay {
            is_setups_fault: true,
            shown: "the overlay does not build with the reference solution either; --show-hidden shows the message".into(),
            whole,
        },
        _ => error,
    }
}

/// Whether all the cases that are built with `tool_settings` ask for an empty output and nothing else.
fn expects_no_output(suite: &Suite, tool_settings: &Arc<ToolSettings>) -> bool {
    let is_blank = |path: &Path| Content::open(path).is_ok_and(|answer| driver::is_blank(&answer));
    suite.cases.iter().filter(|case| case.spec.tool_settings == *tool_settings).all(|case| {
        let asks_for_more = case.spec.extras.as_ref().is_some_and(|extras| {
            extras.script.is_some()
                || !extras.expected_outputs.is_empty()
                || extras.exit.as_ref().is_some_and(|exit| exit.code != 0)
        });
        case.spec.compares_with_answer() && !asks_for_more && case.answer.as_deref().is_some_and(is_blank)
    })
}

fn add_once(lines: &mut Vec<String>, line: &str) {
    if !lines.iter().any(|own| own == line) {
        lines.push(line.into());
    }
}

/// Where no input is a built-in problem's, saying so once helps more than each input's fault would.
fn built_in(cases: &[Case]) -> SolutionForm {
    let chosen = || cases.iter().filter(|case| case.selected);
    let is_foreign = |case: &Case| {
        let is_readable = case.fault.is_none() && case.input.is_file();
        let fits = || OpenCase::open(case, true).is_ok_and(|open| open.instance.is_some());
        case.spec.checking.problem.is_none() && !(is_readable && fits())
    };
    if chosen().nth(1).is_none() || !chosen().all(is_foreign) || chosen().all(|case| case.fault.is_some()) {
        return SolutionForm::BuiltIn;
    }
    SolutionForm::absent(Verdict::JudgeError, NOTHING_TO_JUDGE)
}

fn answers(recipe: &Recipe, package: &Package) -> SolutionForm {
    if !recipe.path.is_dir() {
        let cause =
            "this problem is answered with files, so a solution is a folder that holds one for each case";
        return SolutionForm::absent(Verdict::JudgeError, format!("{}: {cause}", recipe.path.display()));
    }
    SolutionForm::Answers { folder: recipe.path.clone(), scope: Arc::clone(&package.scope) }
}

fn first_of_each_toolset(cases: &[Case]) -> Vec<&Case> {
    let mut firsts: Vec<&Case> = Vec::new();
    for neighbours in cases.chunk_by(Case::shares_spec) {
        if let Some(case) = neighbours.iter().find(|case| case.selected)
            && !firsts.iter().any(|first| first.spec.tool_settings == case.spec.tool_settings)
        {
            firsts.push(case);
        }
    }
    if firsts.is_empty() { cases.iter().take(1).collect() } else { firsts }
}

fn build_within_limit(
    recipe: &Recipe,
    package: Option<&Package>,
    builder: &Builder,
) -> Result<Built, BuildError> {
    if let Some(limit) = package.and_then(|package| package.code_limit)
        && size_of_files(&recipe.path) > limit.0
    {
        return Err(BuildError::Rejected(format!("the source is over the problem's limit of {limit}")));
    }
    builder.build(recipe, Role::Solution)
}

fn size_of_files(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    entries.filter(|entry| entry.is_file()).map(|file| file.len()).sum()
}
