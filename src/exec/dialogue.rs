//! Runs a solution against an interactor.
//!
//! Everything passes through the judge, which so keeps the start of the dialogue and never lets
//! either side block on a write. One side sees the end of its input only after the other has been
//! seen to exit, so "who ended first" is a fact and not a race.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;

use super::capture::{Interest, Log, Outlet, plumbing, readable, wait};
use super::runner::Runner;
use super::{Breach, Ending, Invocation};
use crate::checkers::visible;
use crate::error::Result;
use crate::units::Bytes;

/// A side that closes its output and lives on has that passed along after this long.
const CLOSE_DELAY: Duration = Duration::from_millis(200);
const TRANSCRIPT_LINES: usize = 40;
const TRANSCRIPT_LINE_BYTES: usize = 160;
/// A side is not read from while this much of what it said is undelivered.
const BACKLOG_BYTES: usize = 16 << 20;

pub(crate) struct Dialogue {
    pub(crate) solution: Finished,
    pub(crate) interactor: Finished,
    pub(crate) interactor_ended_first: bool,
    /// Escaped lines that start with `> ` from the solution, or `< ` to it.
    pub(crate) transcript: Vec<String>,
}

pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) stderr: String,
}

/// If the interactor ends first in a way that `is_final`, the solution is stopped at once.
pub(crate) fn converse(
    solution: (&mut Runner, &Invocation),
    interactor: (&mut Runner, &Invocation),
    is_final: impl Fn(&Ending) -> bool,
) -> Result<Dialogue> {
    let mut interactor = Side::start(interactor.0, interactor.1, '<')?;
    let mut solution = Side::start(solution.0, solution.1, '>')?;
    let mut transcript = Transcript::default();
    let mut interactor_ended_first = false;
    let (solution_ending, interactor_ending) = loop {
        let ([a, b, c, d], [e, f, g, h]) = (solution.interests(&interactor), interactor.interests(&solution));
        let [
            solution_ended,
            solution_spoke,
            solution_logged,
            _,
            interactor_ended,
            interactor_spoke,
            interactor_logged,
            _,
        ] = wait([a, b, c, d, e, f, g, h])?;
        solution.listen(
            &mut interactor,
            &mut transcript,
            [solution_ended, solution_spoke, solution_logged],
        )?;
        interactor.listen(
            &mut solution,
            &mut transcript,
            [interactor_ended, interactor_spoke, interactor_logged],
        )?;
        if interactor_ended && solution.ending.is_none() {
            interactor_ended_first = true;
            if interactor.ending.as_ref().is_some_and(&is_final) {
                solution.runner.stop()?;
            }
        }
        interactor.deliver(&solution)?;
        solution.deliver(&interactor)?;
        if let Some(endings) = solution.ending.zip(interactor.ending) {
            break endings;
        }
    };
    Ok(Dialogue {
        solution: Finished { ending: solution_ending, stderr: solution.log.into_text() },
        interactor: Finished { ending: interactor_ending, stderr: interactor.log.into_text() },
        interactor_ended_first,
        transcript: transcript.into_lines(),
    })
}

struct Side<'a> {
    runner: &'a mut Runner,
    mark: char,
    output_limit: Bytes,
    stdin: Option<PipeWriter>,
    /// What the other side said that this one has yet to take.
    inbox: VecDeque<u8>,
    stdout: Outlet,
    stdout_closed: Option<Instant>,
    stderr: Outlet,
    log: Log,
    breach: Option<Breach>,
    ending: Option<Ending>,
}

impl<'a> Side<'a> {
    fn start(runner: &'a mut Runner, invocation: &Invocation, mark: char) -> Result<Self> {
        let (stdin_end, stdin) = io::pipe().map_err(plumbing)?;
        rustix::io::ioctl_fionbio(&stdin, true).map_err(plumbing)?;
        let ((stdout, stdout_end), (stderr, stderr_end)) = (Outlet::open()?, Outlet::open()?);
        runner.start(invocation, [stdin_end.as_fd(), stdout_end.as_fd(), stderr_end.as_fd()])?;
        Ok(Self {
            runner,
            mark,
            output_limit: invocation.limits.output,
            stdin: Some(stdin),
            inbox: VecDeque::new(),
            stdout,
            stdout_closed: None,
            stderr,
            log: Log::default(),
            breach: None,
            ending: None,
        })
    }

    fn interests(&self, other: &Side) -> [Interest<'_>; 4] {
        if self.ending.is_some() {
            return [None; 4];
        }
        [
            readable(Some(self.runner.socket.as_fd())),
            readable(self.stdout.descriptor().filter(|_| other.inbox.len() < BACKLOG_BYTES)),
            readable(self.stderr.descriptor()),
            self.stdin
                .as_ref()
                .filter(|_| !self.inbox.is_empty())
                .map(|stdin| (stdin.as_fd(), PollFlags::OUT)),
        ]
    }

    fn listen(&mut self, other: &mut Side, transcript: &mut Transcript, ready: [bool; 3]) -> Result<()> {
        let [ended, mut spoke, mut logged] = ready;
        (spoke, logged) = (spoke || ended, logged || ended);
        while spoke || logged {
            spoke = spoke
                && self.stdout.read(|chunk| {
                    transcript.push(self.mark, chunk);
                    if other.stdin.is_some() { other.inbox.write_all(chunk) } else { Ok(()) }
                })?;
            logged = logged && self.stderr.read(|chunk| self.log.push(chunk))?;
            if self.breach.is_none() {
                self.breach = self.runner.stop_if_over(self.output_limit, &self.stdout, &self.stderr)?;
            }
            if !ended || self.breach.is_some() {
                break;
            }
        }
        if self.stdout.descriptor().is_none() {
            self.stdout_closed.get_or_insert_with(Instant::now);
        }
        if ended {
            let (ending, _) = self.runner.finish(self.output_limit)?;
            self.ending = Some(Ending { breach: self.breach.or(ending.breach), ..ending });
            (self.stdin, self.inbox) = (None, VecDeque::new());
        }
        Ok(())
    }

    fn deliver(&mut self, other: &Side) -> Result<()> {
        while let Some(stdin) = self.stdin.as_mut().filter(|_| !self.inbox.is_empty()) {
            match stdin.write(self.inbox.as_slices().0) {
                Ok(written) => drop(self.inbox.drain(..written)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    (self.stdin, self.inbox) = (None, VecDeque::new())
                }
                Err(error) => return Err(plumbing(error)),
            }
        }
        if other.ending.is_some() || other.stdout_closed.is_some_and(|closed| closed.elapsed() > CLOSE_DELAY)
        {
            self.stdin = None;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Transcript {
    /// Who spoke, the start of the line, and whether the line is complete.
    lines: Vec<(char, Vec<u8>, bool)>,
    cut_short: bool,
}

impl Transcript {
    fn push(&mut self, mark: char, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let continues =
                self.lines.last().is_some_and(|(speaker, _, complete)| *speaker == mark && !complete);
            self.cut_short |= !continues && self.lines.len() == TRANSCRIPT_LINES;
            if self.cut_short {
                return;
            }
            let (_, mut text, _) = self.lines.pop_if(|_| continues).unwrap_or_default();
            text.extend(
                piece
                    .strip_suffix(b"\n")
                    .unwrap_or(piece)
                    .iter()
                    .take(TRANSCRIPT_LINE_BYTES + 1 - text.len()),
            );
            self.lines.push((mark, text, piece.ends_with(b"\n")));
        }
    }

    fn into_lines(self) -> Vec<String> {
        let lines = self.lines.iter().map(|(mark, text, _)| {
            let more = if text.len() > TRANSCRIPT_LINE_BYTES { "…" } else { "" };
            format!("{mark} {}{more}", visible::escape_line(visible::cut(text, TRANSCRIPT_LINE_BYTES)))
        });
        lines.chain(self.cut_short.then(|| "… the rest of the dialogue is left out".into())).collect()
    }
}
