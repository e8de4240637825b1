//! The command line. Each command has a file that declares its flags, calls the library, prints, and picks the exit
//! code. No decision about verdicts, grades or files is made here.
//!
//! `options.rs` and `conclusion.rs` hold the flags that several commands share, and all printing goes through `console.rs`.

mod accept;
mod cache;
mod check;
mod compare;
mod conclusion;
mod console;
mod doctor;
mod export;
mod generate;
mod init;
mod merge;
mod options;
mod pack;
mod run;
mod signals;
mod solve;
mod strength;
mod stress;
mod validate;
mod verbose;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Result;
use crate::parallel::with_workers;
use signals::Signals;

/// Finds test cases, judges them in parallel, and writes diff reports. With no command, it does `run`.
#[derive(Parser)]
#[command(name = "casejudge", version, args_conflicts_with_subcommands = true, max_term_width = 110)]
#[command(after_help = "Examples:
  casejudge init && casejudge
  casejudge run cases --solution greedy.cpp

Exit codes: 0 passed, 1 a solution failed, 2 could not judge, 130 or 143 interrupted.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Arguments,
    /// Say on standard error what is being built, run and reused, and why
    #[arg(long, global = true, help_heading = "Troubleshooting")]
    verbose: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Judge the cases under each PATH
    Run(run::Arguments),
    /// Judge again after every change
    #[command(after_help = watch::EXAMPLES)]
    Watch(run::Arguments),
    /// Check the case sets under each PATH for errors
    Validate(validate::Arguments),
    /// Print a built-in solver's output
    Solve(solve::Arguments),
    /// Check one output
    Check(check::Arguments),
    /// Write out the cases that a package or set declares, or random ones of a built-in problem
    Gen(generate::Arguments),
    /// Find an input that a solution fails on, and shrink it
    Stress(stress::Arguments),
    /// Find the mistakes that the cases under each PATH fail to catch
    Strength(strength::Arguments),
    /// Make the last run's outputs the answers
    Accept(accept::Arguments),
    /// Say what changed between two reports
    Compare(compare::Arguments),
    /// Join the shards of a run into one report
    Merge(merge::Arguments),
    /// Turn a report into what a course system takes back
    Export(export::Arguments),
    /// Make a zip of an assignment's visible cases and tests, for students
    Pack(pack::Arguments),
    /// Write the sample cases to DIR/cases, or start a problem of your own
    Init(init::Arguments),
    /// Show where the cache is and how large, or empty it
    Cache(cache::Arguments),
    /// Show the languages found and the isolation available
    #[command(after_help = "Example:\n  casejudge doctor")]
    Doctor,
    /// Print the JSON Schema of report.json
    #[command(after_help = "Example:\n  casejudge schema > report.schema.json")]
    Schema,
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(casejudge completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Passed,
    Failed,
    CouldNotJudge,
    /// The exit code that a checker protocol requires.
    Protocol(u8),
}

impl Exit {
    fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::CouldNotJudge => 2,
            Self::Protocol(code) => code,
        }
    }
}

/// Runs the `casejudge` command with this process's arguments.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    // testlib spells this long flag with one dash.
    for word in &mut arguments {
        if word.eq_ignore_ascii_case("-appes") {
            *word = "--appes".into();
        }
    }
    let cli = Cli::parse_from(arguments);
    if cli.verbose {
        verbose::enable();
    }
    let signals = Signals::default();
    let exit = match dispatch(cli.command.unwrap_or(Command::Run(cli.run)), &signals) {
        Ok(exit) => console::finish().map(|()| exit),
        Err(error) => Err(error),
    };
    let exit = exit.unwrap_or_else(|error| {
        console::error(&error);
        Exit::CouldNotJudge
    });
    match signals.received() {
        Some(signal) => ExitCode::from(128 + signal),
        None => ExitCode::from(exit.code()),
    }
}

fn dispatch(command: Command, signals: &Signals) -> Result<Exit> {
    match command {
        Command::Run(arguments) => arguments.execute(signals),
        Command::Watch(arguments) => watch::execute(&arguments, signals),
        Command::Cache(arguments) => arguments.execute(),
        Command::Validate(arguments) => arguments.execute(signals),
        Command::Solve(arguments) => with_workers(None, || arguments.execute()),
        Command::Check(arguments) => arguments.execute(),
        Command::Gen(arguments) => arguments.execute(signals),
        Command::Stress(arguments) => arguments.execute(signals),
        Command::Strength(arguments) => arguments.execute(signals),
        Command::Accept(arguments) => with_workers(None, || arguments.execute()),
        Command::Compare(arguments) => with_workers(None, || arguments.execute()),
        Command::Merge(arguments) => with_workers(None, || arguments.execute()),
        Command::Export(arguments) => with_workers(None, || arguments.execute()),
        Command::Pack(arguments) => arguments.execute(signals),
        Command::Init(arguments) => with_workers(None, || arguments.execute()),
        Command::Doctor => with_workers(None, doctor::execute),
        Command::Schema => {
            console::raw(crate::report::schema().as_bytes());
            Ok(Exit::Passed)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "casejudge", &mut script);
            console::raw(&script);
            Ok(Exit::Passed)
        }
    }
}
