//! `casejudge check`

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{Exit, console};
use crate::checkers::Comparison;
use crate::error::{Error, Result};
use crate::exec::program::Builder;
use crate::exec::{IsolationMode, Pool, Sandbox};
use crate::files::{self, Content, LARGEST_PIPE};
use crate::judge::{Judge, Loaded};
use crate::report::render::{diff, terminal};
use crate::report::{CaseResult, Report, Verdict};
use crate::suite::{Checker, Overrides, Protocol, Settings, config};

#[derive(Args)]
#[command(override_usage = "casejudge check [OPTIONS] <CHECKER> <INPUT> <OUTPUT> [ANSWER]")]
#[command(after_help = "Examples:
  casejudge check float:1e-6 1.in mine.out 1.ans
  casejudge solve gentlebots 1.in | casejudge check gentlebots 1.in -
  casejudge check gentlebots --protocol icpc 1.in 1.ans feedback/ < mine.out")]
pub(super) struct Arguments {
    /// exact, bytes, tokens, float:EPS, icpc-default[:FLAGS], gentlebots, rush-hour, icpc:PATH or testlib:PATH
    checker: String,
    /// INPUT OUTPUT [ANSWER], where `-` is standard input; with --protocol, that protocol's arguments
    #[arg(value_name = "FILES", allow_negative_numbers = true)]
    words: Vec<PathBuf>,
    /// Print the result as JSON
    #[arg(long, conflicts_with = "protocol")]
    json: bool,
    /// Act as a checker for another judge
    #[arg(long, value_enum)]
    protocol: Option<Protocol>,
    /// testlib's `-appes`: the report file is XML.
    #[arg(long, hide = true)]
    appes: bool,
    /// Polygon passes these two to every checker.
    #[arg(long, hide = true)]
    testset: Option<String>,
    #[arg(long, hide = true)]
    group: Option<String>,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        match (self.protocol, &self.words[..]) {
            (Some(Protocol::Testlib), _) => Ok(self.answer_as_testlib()),
            (Some(Protocol::Icpc), [input, answer, feedback, flags @ ..]) => {
                self.answer_as_icpc(input, answer, feedback, flags)
            }
            (Some(Protocol::Icpc), _) => {
                Err(Error::setup("the ICPC protocol takes INPUT ANSWER FEEDBACK_DIR [FLAGS...]"))
            }
            (None, [input, output, answer @ ..]) if answer.len() <= 1 => {
                let checker = self.checker()?;
                Ok(self.show(check(checker, input, output, answer.first().map(PathBuf::as_path))))
            }
            (None, _) => Err(Error::setup("usage: casejudge check CHECKER INPUT OUTPUT [ANSWER]")),
        }
    }

    fn checker(&self) -> Result<Checker> {
        self.checker.parse().map_err(Error::setup)
    }

    fn show(&self, outcome: Result<CaseResult>) -> Exit {
        let result = outcome
            .inspect_err(console::error)
            .unwrap_or_else(|error| CaseResult::new(Verdict::JudgeError, error));
        let (verdict, style) = (result.verdict, terminal::style_of(result.verdict));
        if self.json {
            let mut fields = serde_json::json!(result).as_object().cloned().unwrap_or_default();
            fields.retain(|name, _| name != "case" && name != "solution");
            console::json(&fields);
        } else if verdict == Verdict::WrongAnswer {
            console::print(&format!("{style}{verdict}{style:#} {}", diff::body(&Report::default(), &result)));
        } else {
            console::print(&format!("{style}{verdict}{style:#}\n"));
        }
        match verdict {
            Verdict::Accepted => Exit::Passed,
            Verdict::JudgeError => Exit::CouldNotJudge,
            _ => Exit::Failed,
        }
    }

    fn answer_as_icpc(
        &self,
        input: &Path,
        answer: &Path,
        feedback: &Path,
        flags: &[PathBuf],
    ) -> Result<Exit> {
        let flags: Vec<String> = flags.iter().map(files::name_text).collect();
        let checker = match self.checker()? {
            checker if flags.is_empty() => checker,
            Checker::Compare(_) if self.checker == "icpc-default" => {
                Checker::Compare(Comparison::icpc_default(&flags).map_err(Error::setup)?)
            }
            Checker::Outside(mut helpers) => {
                helpers.iter_mut().for_each(|helper| helper.arguments.clone_from(&flags));
                Checker::Outside(helpers)
            }
            _ => {
                return Err(Error::setup(format!(
                    "the `{}` checker takes no flags, but got `{}`",
                    self.checker,
                    flags.join(" ")
                )));
            }
        };
        let result = check(checker, input, Path::new("-"), Some(answer))?;
        if result.verdict == Verdict::Accepted {
            return Ok(Exit::Protocol(42));
        }
        files::replace(&feedback.join("judgemessage.txt"), |file| {
            writeln!(file, "{}", result.explanation())
        })?;
        Ok(Exit::Protocol(43))
    }

    /// Every failure of ours must exit with 3, since 2 would blame the solution.
    fn answer_as_testlib(&self) -> Exit {
        let outcome = match &self.words[..] {
            [input, output, answer] | [input, output, answer, _] => {
                self.checker().and_then(|checker| check(checker, input, output, Some(answer)))
            }
            _ => Err(Error::setup("the testlib protocol takes INPUT OUTPUT ANSWER [REPORT [-appes]]")),
        };
        let (code, start, name, message) = match outcome {
            Ok(result) if result.verdict == Verdict::Accepted => {
                (0, "ok", "accepted", "the output is right".into())
            }
            Ok(result) => (1, "wrong answer", "wrong-answer", result.explanation()),
            Err(error) => (3, "FAIL", "fail", crate::checkers::visible::escape(&error.to_string()).into()),
        };
        console::remark(&format!("{start} {message}"));
        let xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?><result outcome = \"{name}\">{}</result>",
            quick_xml::escape::escape(&message)
        );
        let write = |report: &PathBuf| {
            files::replace(report, |file| writeln!(file, "{}", if self.appes { &xml } else { &message }))
        };
        let report = self.words.get(3).filter(|_| self.words.len() == 4);
        report
            .map_or(Ok(()), write)
            .inspect_err(|error| console::remark(&format!("FAIL {error}")))
            .map_or(Exit::Protocol(3), |()| Exit::Protocol(code))
    }
}

fn check(checker: Checker, input: &Path, output: &Path, answer: Option<&Path>) -> Result<CaseResult> {
    let settings = Overrides { checker: Some(checker), ..Overrides::default() }.apply(Settings::default());
    let open = |path: &Path| Content::open_argument(path, LARGEST_PIPE);
    let mut loaded = Loaded::new(&settings, open(input)?, input);
    loaded.understand(false)?;
    let is_outside = settings.judging_helpers().next().is_some();
    match answer.filter(|_| loaded.uses_answer()) {
        Some(path) => (loaded.answer, loaded.answer_path) = (Some(open(path)?), Some(path)),
        None if is_outside => loaded.answer = Some(Content::Small(Vec::new())),
        None if loaded.problem.is_none() => {
            return Err(Error::setup("this checker compares with an answer: give INPUT OUTPUT ANSWER"));
        }
        None => {}
    }
    loaded.settle_answer(true)?;
    if !is_outside {
        return crate::judge::check_in_process(&loaded, &open(output)?);
    }
    let sandbox = Sandbox::new(Pool::new(IsolationMode::Auto)?, Vec::new(), Vec::new())?;
    let builder = Builder::new(&sandbox, &config::nearby_languages()?, &[]);
    Judge::new(&sandbox, &builder, settings.judging_helpers().map(|helper| &helper.recipe))
        .check(&loaded, &open(output)?)
}
