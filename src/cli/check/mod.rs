//! `casejudge check`: runs one checker on one output, without running a solution.
//!
//! By default the result is printed for a person, or as JSON. With `--protocol`, casejudge acts as the
//! checker of another judge; `as_checker.rs` handles those protocols' arguments and replies. Both ways call
//! [`check`].

mod as_checker;

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Exit, console};
use crate::cancel::Cancel;
use crate::context::{Context, FileAccess};
use crate::discover::config;
use crate::error::{Error, Result};
use crate::exec::Pool;
use crate::files::{Content, LARGEST_PIPE};
use crate::judge::{self, OpenCase, check_in_process};
use crate::model::{CaseResult, CaseSpec, Checker, IsolationMode, Report, SettingsLayer, Suite, Verdict};
use crate::protocol;
use crate::report::render::{diff, terminal};

#[derive(Args)]
#[command(override_usage = "casejudge check [OPTIONS] <CHECKER> <INPUT> <OUTPUT> [ANSWER]")]
#[command(after_help = "Examples:
  casejudge check float:1e-6 1.in mine.out 1.ans
  casejudge solve gentlebots 1.in | casejudge check gentlebots 1.in -
  casejudge check gentlebots --protocol icpc 1.in 1.ans feedback/ < mine.out")]
pub(super) struct Arguments {
    #[arg(help = format!("{}; or rush-hour", crate::checkers::NAMES))]
    checker: String,
    /// INPUT OUTPUT [ANSWER], where `-` is standard input; with --protocol, that protocol's arguments
    #[arg(value_name = "FILES", allow_negative_numbers = true)]
    operands: Vec<PathBuf>,
    /// Print the result as JSON
    #[arg(long, conflicts_with = "protocol")]
    json: bool,
    /// Act as a checker for another judge
    #[arg(long, value_enum)]
    protocol: Option<Protocol>,
    /// testlib's `-appes` flag, which asks for the report file in XML.
    #[arg(long, hide = true)]
    appes: bool,
    /// Polygon passes `--testset` and `--group` to every checker. They are accepted and ignored.
    #[arg(long, hide = true)]
    testset: Option<String>,
    #[arg(long, hide = true)]
    group: Option<String>,
}

/// The protocols by which another judge can call casejudge as its checker.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Protocol {
    /// INPUT ANSWER FEEDBACK_DIR [FLAGS...], with the output on standard input; exits 42 or 43
    Icpc,
    /// INPUT OUTPUT ANSWER [REPORT [-appes]]; exits 0, 1, or 3 for a judge error
    Testlib,
}

/// The files to check. Each may be a pipe, or `-` for standard input.
#[derive(Clone, Copy)]
struct CaseFiles<'a> {
    input: &'a Path,
    output: &'a Path,
    answer: Option<&'a Path>,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        match self.protocol {
            Some(Protocol::Testlib) => Ok(self.act_as_testlib()),
            Some(Protocol::Icpc) => self.act_as_icpc(),
            None => self.check_and_show(),
        }
    }

    fn checker(&self) -> Result<Checker> {
        protocol::parse_checker(&self.checker).map_err(Error::setup)
    }

    /// Checks the output and prints the result. An error is reported as the verdict `JE`.
    fn check_and_show(&self) -> Result<Exit> {
        let files = match &self.operands[..] {
            [input, output] => CaseFiles { input, output, answer: None },
            [input, output, answer] => CaseFiles { input, output, answer: Some(answer) },
            _ => return Err(Error::setup("usage: casejudge check CHECKER INPUT OUTPUT [ANSWER]")),
        };
        let result = match check(self.checker()?, files) {
            Ok(result) => result,
            Err(error) => {
                console::error(&error);
                CaseResult::new(Verdict::JudgeError, error)
            }
        };
        if self.json {
            print_json(&result);
        } else {
            print_text(&result);
        }
        Ok(match result.verdict {
            Verdict::Accepted => Exit::Passed,
            Verdict::JudgeError => Exit::CouldNotJudge,
            _ => Exit::Failed,
        })
    }
}

/// Prints the result as `report.json` stores it, but without a case id or a solution name.
fn print_json(result: &CaseResult) {
    let mut fields = serde_json::json!(result).as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| name != "case" && name != "solution");
    console::json(&fields);
}

fn print_text(result: &CaseResult) {
    let verdict = result.verdict;
    let style = terminal::style_of(verdict);
    if verdict == Verdict::WrongAnswer {
        console::print(&format!("{style}{verdict}{style:#} {}", diff::body(&Report::default(), result)));
    } else {
        console::print(&format!("{style}{verdict}{style:#}\n"));
    }
}

/// Checks one output. Only an external checker needs a sandbox, so a built-in one does not pay for starting
/// it.
fn check(checker: Checker, files: CaseFiles) -> Result<CaseResult> {
    let spec = spec_for(checker)?;
    let case = open_case(&spec, files)?;
    if has_external_checker(&spec) {
        check_in_sandbox(&case, files.output)
    } else {
        check_in_process(&case, &open_file(files.output)?)
    }
}

/// Returns the default spec with `checker`. An external checker may use the languages that are defined in or
/// above the current folder.
fn spec_for(checker: Checker) -> Result<CaseSpec> {
    let mut defaults = CaseSpec::default();
    if matches!(checker, Checker::External(_)) {
        defaults.tool_settings = config::nearby_tool_settings()?;
    }
    let flags = SettingsLayer { checker: Some(checker), ..SettingsLayer::default() };
    Ok(defaults.with_layer(&flags).finish())
}

fn has_external_checker(spec: &CaseSpec) -> bool {
    spec.jury_programs().next().is_some()
}

/// Opens the input and the answer. An external checker and `ignore` get an empty answer if none is named.
fn open_case<'a>(spec: &'a CaseSpec, files: CaseFiles<'a>) -> Result<OpenCase<'a>> {
    let mut case = OpenCase::new(spec, open_file(files.input)?, files.input);
    case.parse_input(false)?;
    if let Some(path) = files.answer
        && case.reads_answer_file()
    {
        case.answer = Some(open_file(path)?);
        case.answer_path = Some(path);
    } else if has_external_checker(spec) || spec.ignores_output() {
        case.answer = Some(Content::Small(Vec::new()));
    } else if case.problem.is_none() {
        return Err(Error::setup("this checker compares with an answer: give INPUT OUTPUT ANSWER"));
    }
    case.prepare_answer(true)?;
    Ok(case)
}

fn open_file(path: &Path) -> Result<Content> {
    Content::open_argument(path, LARGEST_PIPE)
}

/// Builds the case's external checker and runs it on `output`.
fn check_in_sandbox(case: &OpenCase, output: &Path) -> Result<CaseResult> {
    let pool = Pool::new(IsolationMode::Auto, &Cancel::new())?;
    let context = Context::new(pool, &Suite::default(), FileAccess::default())?;
    Ok(judge::check(&context, case, &open_file(output)?)?.result)
}
