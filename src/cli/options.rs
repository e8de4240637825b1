//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Args, ValueEnum};

use super::signals::Signals;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::context::{Context, FileAccess};
use crate::error::{Error, Result};
use crate::exec::Pool;
use crate::files::name_text;
use crate::model::{GeneratorCall, IsolationMode, JuryProgram, ProblemChoice, SettingsLayer, Suite};
use crate::problems::{self, Problem};
use crate::units::{self, Bytes};
use crate::{discover, parallel, protocol};

/// A heading in the help. The few flags that a newcomer needs have none, and so come first.
pub(super) const JUDGING: &str = "How to judge";

#[derive(Args)]
pub(super) struct Jobs {
    /// How many jobs to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = JUDGING)]
    jobs: Option<u16>,
}

impl Jobs {
    pub(super) fn count(&self) -> Option<usize> {
        self.jobs.map(usize::from)
    }

    /// Does `work` with this many workers, and lets Ctrl-C cancel it.
    pub(super) fn run(
        &self,
        signals: &Signals,
        work: impl FnOnce(&Cancel) -> Result<Exit> + Send,
    ) -> Result<Exit> {
        signals.listen()?;
        parallel::with_workers(self.count(), || work(&signals.cancel))
    }
}

#[derive(Args)]
#[command(next_help_heading = JUDGING)]
pub(super) struct JudgingFlags {
    /// The built-in problem that the cases belong to
    #[arg(long, value_name = "NAME", value_parser = ProblemParser)]
    pub(super) problem: Option<&'static dyn Problem>,
    #[arg(long, value_name = "NAME", help = crate::checkers::NAMES, help_heading = None)]
    pub(super) checker: Option<String>,
    /// CPU time for each case, such as 2s or 500ms
    #[arg(long, value_name = "TIME", value_parser = units::parse_time, help_heading = None)]
    time_limit: Option<Duration>,
    /// The most resident memory that a solution may use, such as 256M
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Bytes>,
    /// The most that a solution may write to each stream and to files, such as 64M
    #[arg(long, value_name = "SIZE")]
    output_limit: Option<Bytes>,
    /// How to isolate programs: auto (as far as the kernel allows), required, or off
    /// [default: auto, but a class or a hidden group needs its files isolated]
    #[arg(long, value_enum, value_name = "MODE", hide_possible_values = true)]
    pub(super) isolation: Option<IsolationMode>,
    /// A file or folder that solutions may read; repeatable
    #[arg(long, value_name = "PATH")]
    pub(super) allow_read: Vec<PathBuf>,
}

/// Returns the PATH arguments, or the default one if there are none.
pub(super) fn paths_or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    if paths.is_empty() { vec![discover::default_path()] } else { paths.into() }
}

pub(super) fn warn_of_gaps(gaps: &str) {
    console::warning(&format!(
        "isolation is incomplete here: solutions can reach {gaps}; see `casejudge doctor`"
    ));
}

impl JudgingFlags {
    /// The settings that these flags override.
    pub(super) fn overrides(&self, interactor: Option<JuryProgram>) -> Result<SettingsLayer> {
        let checker = match &self.checker {
            Some(name) => Some(protocol::parse_checker(name).map_err(Error::setup)?),
            None => None,
        };
        Ok(SettingsLayer {
            problem: self.problem.map(ProblemChoice::Named),
            checker,
            interactor,
            time: self.time_limit,
            memory: self.memory_limit,
            output: self.output_limit,
            ..SettingsLayer::default()
        })
    }

    pub(super) fn isolation(&self) -> IsolationMode {
        self.isolation.unwrap_or_default()
    }

    pub(super) fn pool(&self, cancel: &Cancel) -> Result<Pool> {
        Pool::new(self.isolation(), cancel)
    }

    /// Makes the context for a command that runs solutions, and warns if this system cannot confine them fully.
    pub(super) fn context(&self, cancel: &Cancel, suite: &Suite, access: FileAccess) -> Result<Context> {
        let context =
            Context::new(self.pool(cancel)?, suite, FileAccess { allowed: &self.allow_read, ..access })?;
        context.isolation_gaps().inspect(|gaps| warn_of_gaps(gaps));
        Ok(context)
    }

    /// These flags as arguments again, for printing a command that repeats a run.
    pub(super) fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |flag: &str, value: String| words.extend([flag.into(), value]);
        if let Some(problem) = self.problem {
            add("--problem", problem.name().into());
        }
        if let Some(checker) = &self.checker {
            add("--checker", checker.clone());
        }
        if let Some(time) = self.time_limit {
            add("--time-limit", format!("{}s", time.as_secs_f64()));
        }
        if let Some(size) = self.memory_limit {
            add("--memory-limit", exact_size(size));
        }
        if let Some(size) = self.output_limit {
            add("--output-limit", exact_size(size));
        }
        if let Some(mode) = self.isolation.and_then(|mode| mode.to_possible_value()) {
            add("--isolation", mode.get_name().into());
        }
        for path in &self.allow_read {
            add("--allow-read", path.display().to_string());
        }
        words
    }
}

/// Formats a size for a flag. `Display` would round it.
fn exact_size(size: Bytes) -> String {
    let mib = Bytes::mib(1).0;
    if size.0.is_multiple_of(mib) { format!("{}M", size.0 / mib) } else { format!("{}B", size.0) }
}

/// Parses a built-in problem's name in any spelling, and offers the usual ones to help and completions.
#[derive(Clone)]
pub(super) struct ProblemParser;

impl TypedValueParser for ProblemParser {
    type Value = &'static dyn Problem;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<Self::Value, clap::Error> {
        problems::parse_name.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(problems::ALL.into_iter().map(|problem| PossibleValue::new(problem.name()))))
    }
}

/// Splits the value of `--generator` into a path and arguments, one of which takes the seed.
///
/// A path that exists is not split, even if it has spaces.
pub(super) fn generator_words(command: &Path) -> Result<(PathBuf, Vec<String>)> {
    let mut words = Vec::new();
    let mut path = command.to_path_buf();
    if !command.exists() {
        let line = name_text(command);
        words = shell_words::split(&line)
            .map_err(|error| Error::setup(format!("cannot split `{line}` into words: {error}")))?;
        if !words.is_empty() {
            path = words.remove(0).into();
        }
    }
    if !words.iter().any(|word| word.contains(GeneratorCall::SEED)) {
        words.push(GeneratorCall::SEED.into());
    }
    Ok((path, words))
}

/// Formats a casejudge command so that it can be pasted into a shell.
pub(super) fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("casejudge {}", escape(&shell_words::join(words)))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        judging: JudgingFlags,
    }

    fn repeated(flags: &str) -> String {
        let words = ["casejudge"].into_iter().chain(flags.split_whitespace());
        Command::try_parse_from(words).unwrap().judging.words().join(" ")
    }

    #[test]
    fn flags_are_repeated_without_loss() {
        assert_eq!(repeated(""), "");
        assert_eq!(
            repeated("--output-limit 1.5K --memory-limit 1G --time-limit 250ms --problem RushHour"),
            "--problem rush-hour --time-limit 0.25s --memory-limit 1024M --output-limit 1536B"
        );
        let as_given = "--checker tokens --isolation off --allow-read a --allow-read b";
        assert_eq!(repeated(as_given), as_given);
    }

    #[test]
    fn a_command_line_is_quoted_for_the_shell() {
        assert_eq!(command_line(["run", "my cases"]), "casejudge run 'my cases'");
    }
}
