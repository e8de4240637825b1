//! The command line: one file for each command, which reads the flags, calls the library and chooses the exit code.

mod check;
mod compare;
mod conclusion;
mod console;
mod doctor;
mod generate;
mod init;
mod merge;
mod options;
mod run;
mod solve;
mod stress;
mod validate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Result;
use crate::exec::supervisor;
use crate::interrupt;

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
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Judge the cases under each PATH
    Run(run::Arguments),
    /// Find the faults in the case sets under each PATH
    Validate(validate::Arguments),
    /// Print a built-in solver's output
    Solve(solve::Arguments),
    /// Check one output
    Check(check::Arguments),
    /// Write valid, distinct cases for a built-in problem
    Gen(generate::Arguments),
    /// Find an input that a solution fails on, and shrink it
    Stress(stress::Arguments),
    /// Say what changed between two reports
    Compare(compare::Arguments),
    /// Join the shards of a run into one report
    Merge(merge::Arguments),
    /// Write the sample cases to DIR/cases
    Init(init::Arguments),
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

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Passed,
    Failed,
    CouldNotJudge,
    /// What a checker protocol demands.
    Protocol(u8),
}

/// Runs the `casejudge` command with this process's arguments.
///
/// Call it first thing in `main`: outside programs are supervised by fresh copies of the running executable.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == supervisor::ARGUMENT) {
        return if supervisor::serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    // testlib spells this long flag with one dash.
    arguments
        .iter_mut()
        .filter(|word| word.eq_ignore_ascii_case("-appes"))
        .for_each(|word| *word = "--appes".into());
    let cli = Cli::parse_from(arguments);
    let outcome = dispatch(cli.command.unwrap_or(Command::Run(cli.run)))
        .and_then(|exit| console::finish().map(|()| exit));
    let exit = outcome.unwrap_or_else(|error| {
        console::error(&error);
        Exit::CouldNotJudge
    });
    ExitCode::from(match (interrupt::received(), exit) {
        (Some(signal), _) => 128 + signal,
        (_, Exit::Passed) => 0,
        (_, Exit::Failed) => 1,
        (_, Exit::CouldNotJudge) => 2,
        (_, Exit::Protocol(code)) => code,
    })
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Run(arguments) => arguments.execute(),
        Command::Validate(arguments) => arguments.execute(),
        Command::Solve(arguments) => arguments.execute(),
        Command::Check(arguments) => arguments.execute(),
        Command::Gen(arguments) => arguments.execute(),
        Command::Stress(arguments) => arguments.execute(),
        Command::Compare(arguments) => arguments.execute(),
        Command::Merge(arguments) => arguments.execute(),
        Command::Init(arguments) => arguments.execute(),
        Command::Doctor => doctor::execute(),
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
