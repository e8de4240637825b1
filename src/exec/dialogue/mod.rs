//! Runs a solution against an interactor.
//!
//! The judge holds an end of every pipe. So one side sees the end of its input only after the other has been
//! seen to exit, and "who ended first" is a fact and not a race.

mod side;
mod transcript;

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::capture::{Outlet, plumbing, wait};
use super::platform::{self, Partner, SharedCore};
use super::runner::Runner;
use super::{ExceededLimit, Invocation, ProcessResult, Termination};
use crate::error::Result;
use side::{Ends, Side};
use transcript::{Speaker, Transcript};

/// An interactor that closes its output and lives on has that passed along after this long.
const CLOSE_DELAY: Duration = Duration::from_millis(200);
/// No dialogue with fewer turns is worth starting again.
const RAPID_TURNS: u32 = 2000;
/// Where a turn takes longer than this, the relay is a small part of it.
const RAPID_TURN: Duration = Duration::from_micros(100);
/// Nor is it worth throwing more work away than this.
const LATEST_RESTART: Duration = Duration::from_secs(1);
/// A solution that said less cannot be why the interactor ran out of time.
const FLOOD_WORDS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wiring {
    /// Everything passes through the judge, which keeps the start, counts it, and lets neither side block on a write.
    Relayed,
    /// Likewise, but given up if the turns come so fast that relaying would double their time.
    RelayedUnlessRapid,
    /// Plain pipes from each side to the other, with both on one core.
    Direct,
}

pub(crate) enum Conversation {
    Ended(Box<Dialogue>),
    /// It was given up, and is better held again on [`Wiring::Direct`].
    Rapid {
        transcript: Vec<String>,
    },
}

pub(crate) struct Dialogue {
    pub(crate) solution: ProcessResult,
    pub(crate) interactor: ProcessResult,
    pub(crate) interactor_ended_first: bool,
    /// The solution said much, and the interactor was still at work on that when it ended.
    pub(crate) was_flooded: bool,
    /// Escaped lines that start with `> ` from the solution, or `< ` to it.
    pub(crate) transcript: Vec<String>,
}

impl Dialogue {
    /// Whether a dialogue on direct pipes might have ended otherwise with the relay's buffers and counts.
    pub(crate) fn may_need_relay(&self, solution: &Invocation) -> bool {
        let is_stuck =
            matches!(self.solution.termination.exceeded, Some(ExceededLimit::Wall | ExceededLimit::Starved));
        let may_have_flooded =
            self.solution.bytes_written.is_none_or(|written| written > solution.limits.output);
        is_stuck || may_have_flooded || self.interactor.termination.exceeded.is_some()
    }
}

/// A solution that fails ends the dialogue. So does an interactor that ends first in a way that `is_final`.
pub(crate) fn converse(
    solution: (&mut Runner, &Invocation),
    interactor: (&mut Runner, &Invocation),
    wiring: Wiring,
    is_final: impl Fn(&Termination) -> bool,
) -> Result<Conversation> {
    let may_give_up =
        wiring == Wiring::RelayedUnlessRapid && platform::counts_bytes_written(solution.0.confinement);
    let supervisors = [solution.0.supervisor(), interactor.0.supervisor()];
    let _shared_core = (wiring == Wiring::Direct).then(|| SharedCore::among(supervisors));
    let started = Instant::now();
    let (mut solution, mut interactor) = start(solution, interactor, wiring)?;
    let mut transcript = Transcript::default();
    let mut interactor_ended_first = false;
    let mut is_given_up = false;
    while solution.finished.is_none() || interactor.finished.is_none() {
        let [a, b, c, d] = solution.interests(&interactor);
        let [e, f, g, h] = interactor.interests(&solution);
        let ready = wait([a, b, c, d, e, f, g, h], &solution.runner.cancel)?;
        let (solution_ready, interactor_ready) = ready.split_at(4);
        solution.listen(&mut interactor, &mut transcript, solution_ready)?;
        interactor.listen(&mut solution, &mut transcript, interactor_ready)?;
        match (&solution.finished, &interactor.finished) {
            (Some(finished), None) if solution_ready[0] => {
                if finished.termination.code() != Some(0) {
                    interactor.runner.stop()?;
                }
                interactor.overhear()?;
            }
            (None, Some(finished)) if interactor_ready[0] => {
                interactor_ended_first = true;
                if is_final(&finished.termination) {
                    solution.runner.stop()?;
                }
                solution.overhear()?;
            }
            (None, None) if may_give_up && !is_given_up && is_rapid(transcript.turns, started.elapsed()) => {
                is_given_up = true;
                solution.runner.stop()?;
                interactor.runner.stop()?;
            }
            _ => {}
        }
        let has_closed = interactor.stdout_closed.is_some_and(|closed| closed.elapsed() > CLOSE_DELAY);
        interactor.deliver(solution.finished.is_some())?;
        solution.deliver(interactor.finished.is_some() || has_closed)?;
    }
    if is_given_up {
        return Ok(Conversation::Rapid { transcript: transcript.into_lines() });
    }
    let spoke_lately = interactor.last_spoke.is_some_and(|spoke| spoke.elapsed() < started.elapsed() / 4);
    Ok(Conversation::Ended(Box::new(Dialogue {
        was_flooded: transcript.solution_words >= FLOOD_WORDS
            && (interactor.left_input_unread || spoke_lately),
        solution: solution.finished.expect("the loop waits for both"),
        interactor: interactor.finished.expect("the loop waits for both"),
        interactor_ended_first,
        transcript: transcript.into_lines(),
    })))
}

fn is_rapid(turns: u32, elapsed: Duration) -> bool {
    turns >= RAPID_TURNS && elapsed <= RAPID_TURN * turns && elapsed <= LATEST_RESTART
}

fn start<'a>(
    solution: (&'a mut Runner, &Invocation),
    interactor: (&'a mut Runner, &Invocation),
    wiring: Wiring,
) -> Result<(Side<'a>, Side<'a>)> {
    let relay_thread = platform::thread_id();
    let solutions_partner = Partner { supervisor: interactor.0.supervisor(), relay_thread };
    let interactors_partner = Partner { supervisor: solution.0.supervisor(), relay_thread };
    let asking = Channel::open(wiring).map_err(plumbing)?;
    let replying = Channel::open(wiring).map_err(plumbing)?;
    let mut interactor = Side::start(
        interactor,
        Speaker::Interactor,
        interactors_partner,
        [asking.listeners_end.as_fd(), replying.speakers_end.as_fd()],
        Ends { stdin: asking.judges_writer, stdout: Outlet::over(replying.judges_reader) },
    )?;
    let mut solution = Side::start(
        solution,
        Speaker::Solution,
        solutions_partner,
        [replying.listeners_end.as_fd(), asking.speakers_end.as_fd()],
        Ends { stdin: replying.judges_writer, stdout: Outlet::over(asking.judges_reader) },
    )?;
    if wiring != Wiring::Direct {
        interactor.overhear()?;
        solution.overhear()?;
    }
    Ok((solution, interactor))
}

/// One direction of a dialogue: two pipes with the judge between them, or one of which it holds both ends.
struct Channel {
    speakers_end: PipeWriter,
    judges_reader: PipeReader,
    judges_writer: PipeWriter,
    listeners_end: PipeReader,
}

impl Channel {
    fn open(wiring: Wiring) -> io::Result<Self> {
        let (judges_reader, speakers_end) = io::pipe()?;
        if wiring == Wiring::Direct {
            let judges_writer = speakers_end.try_clone()?;
            let listeners_end = judges_reader.try_clone()?;
            return Ok(Self { speakers_end, judges_reader, judges_writer, listeners_end });
        }
        let (listeners_end, judges_writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&judges_writer, true)?;
        Ok(Self { speakers_end, judges_reader, judges_writer, listeners_end })
    }
}

#[cfg(fuzzing)]
pub(crate) fn transcribe_for_fuzzing(data: &[u8]) {
    let mut transcript = Transcript::default();
    for chunk in data.split(|byte| *byte == b'|') {
        let speaker = if chunk.len() % 2 == 0 { Speaker::Solution } else { Speaker::Interactor };
        transcript.push(speaker, chunk);
    }
    assert!(!transcript.into_lines().concat().contains(['\x1b', '\n']));
}
