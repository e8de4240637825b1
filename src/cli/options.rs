//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValue, TypedValueParser};

use super::console;
use crate::error::{Error, Result};
use crate::exec::{IsolationMode, Pool, Sandbox};
use crate::problems::{self, Problem};
use crate::suite::{Checker, Helper, Overrides};
use crate::units::{self, Bytes};

#[derive(Args)]
pub(super) struct Jobs {
    /// How many jobs to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    /// Starts the workers, and from here on lets Ctrl-C stop them in good order.
    pub(super) fn start(&self) -> Result<()> {
        crate::interrupt::listen()
            .map_err(|error| Error::setup(format!("cannot listen for Ctrl-C: {error}")))?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from));
        pool.use_current_thread()
            .build_global()
            .map_err(|error| Error::setup(format!("cannot start the workers: {error}")))
    }
}

#[derive(Args)]
#[command(next_help_heading = "How to judge (these win over casejudge.toml)")]
pub(super) struct Judging {
    /// The built-in problem that the cases belong to
    #[arg(long, value_name = "NAME", value_parser = ProblemParser)]
    pub(super) problem: Option<&'static dyn Problem>,
    /// exact, bytes, tokens, float:EPS, icpc-default[:FLAGS], gentlebots, icpc:PATH or testlib:PATH
    #[arg(long, value_name = "NAME")]
    pub(super) checker: Option<String>,
    /// CPU time for each case, such as 2s or 500ms
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    time_limit: Option<Duration>,
    /// Resident memory, such as 256M
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Bytes>,
    /// For each stream, and for files written, such as 64M
    #[arg(long, value_name = "SIZE")]
    output_limit: Option<Bytes>,
    /// Confinement of outside programs
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    isolation: IsolationMode,
    /// A file or folder that solutions may read; repeatable
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
}

impl Judging {
    pub(super) fn overrides(&self, interactor: Option<Helper>) -> Result<Overrides> {
        let checker = self.checker.as_deref().map(str::parse::<Checker>).transpose().map_err(Error::setup)?;
        let (time, memory, output) = (self.time_limit, self.memory_limit, self.output_limit);
        Ok(Overrides {
            problem: self.problem,
            checker,
            interactor,
            time,
            memory,
            output,
            ..Overrides::default()
        })
    }

    pub(super) fn pool(&self) -> Result<Pool> {
        Pool::new(self.isolation)
    }

    /// With `warns`, says once what this system cannot confine.
    pub(super) fn sandbox(
        &self,
        pool: Pool,
        private: Vec<PathBuf>,
        allow_read: &[PathBuf],
        warns: bool,
    ) -> Result<Sandbox> {
        let sandbox = Sandbox::new(pool, private, [&self.allow_read, allow_read].concat())?;
        if let Some(gaps) =
            sandbox.protections().gaps().filter(|_| warns && self.isolation == IsolationMode::Auto)
        {
            console::warning(&format!(
                "isolation is incomplete here: solutions can reach {gaps}; see `casejudge doctor`"
            ));
        }
        Ok(sandbox)
    }

    /// The same flags as words, for a command that repeats a run.
    pub(super) fn words(&self) -> Vec<String> {
        let size = |size: Bytes| {
            if size.0.is_multiple_of(1 << 20) { format!("{}M", size.0 >> 20) } else { format!("{}B", size.0) }
        };
        let flags = [
            ("--problem", self.problem.map(|problem| problem.name().into())),
            ("--checker", self.checker.clone()),
            ("--time-limit", self.time_limit.map(|time| format!("{}s", time.as_secs_f64()))),
            ("--memory-limit", self.memory_limit.map(size)),
            ("--output-limit", self.output_limit.map(size)),
            ("--isolation", (self.isolation == IsolationMode::Off).then(|| "off".into())),
        ];
        let readable = self.allow_read.iter().map(|path| ("--allow-read", Some(path.display().to_string())));
        flags
            .into_iter()
            .chain(readable)
            .filter_map(|(flag, value)| Some([flag.into(), value?]))
            .flatten()
            .collect()
    }
}

/// Takes a problem's name in any spelling, and offers the usual ones to help and completions.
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

/// A command that can be pasted into a shell.
pub(super) fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("casejudge {}", crate::checkers::visible::escape(&shell_words::join(words)))
}
