//! Runs a solution against an interactor.
//!
//! The judge keeps an end of every pipe open. So one program sees the end of its input only after the judge has seen
//! the other exit, and which of them ended first is never a race.
//!
//! Normally the judge also relays the data, which lets it keep a transcript and enforce the output limit. That costs two
//! more context switches for each message, so a dialogue of very many short messages is started again on direct pipes.

mod peer;
mod transcript;

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::capture::{OutputPipe, pipe_error, wait};
use super::platform::{self, Partner, SharedCore};
use super::runner::Runner;
use super::{ExceededLimit, Invocation, ProcessResult, Termination};
use crate::error::Result;
use peer::{JudgeEnds, Peer};
use transcript::{Sender, Transcript};

/// If an interactor closes its output and keeps running, the solution's input is closed after this long.
const CLOSE_DELAY: Duration = Duration::from_millis(200);
/// A dialogue with fewer messages than this is not worth starting again.
const FEWEST_RAPID_MESSAGES: u32 = 2000;
/// Where a message takes longer than this on average, relaying is a small part of the time.
const LONGEST_RAPID_MESSAGE: Duration = Duration::from_micros(100);
/// A dialogue that has run for longer than this is not started again.
const LATEST_RESTART: Duration = Duration::from_secs(1);
/// A solution that wrote fewer words than this cannot be the reason why the interactor ran out of time.
const FLOOD_WORDS: usize = 1000;

/// How the two programs are connected.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wiring {
    /// Everything passes through the judge, which keeps the start, counts it, and lets neither side block on a write.
    Relayed,
    /// The same, but abandoned if the messages come so fast that relaying would double their time.
    RelayedUnlessRapid,
    /// Plain pipes from each side to the other, with both on one core.
    Direct,
}

/// What came of one attempt at a dialogue.
pub(crate) enum Conversation {
    Ended(Box<Dialogue>),
    /// The attempt was abandoned, and should be repeated with [`Wiring::Direct`].
    Rapid {
        transcript: Vec<String>,
    },
}

/// A dialogue that has run to its end.
pub(crate) struct Dialogue {
    pub(crate) solution: ProcessResult,
    pub(crate) interactor: ProcessResult,
    pub(crate) interactor_ended_first: bool,
    /// Whether the solution wrote a great deal, and the interactor was still working through it when it ended.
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

/// Runs both programs until both have ended.
///
/// If the solution fails, the interactor is killed. If the interactor ends first, and `is_final` holds for the way in
/// which it did, the solution is killed.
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
        solution.read_ready(&mut interactor, &mut transcript, solution_ready)?;
        interactor.read_ready(&mut solution, &mut transcript, interactor_ready)?;
        match (&solution.finished, &interactor.finished) {
            (Some(finished), None) if solution_ready[0] => {
                if finished.termination.code() != Some(0) {
                    interactor.runner.stop()?;
                }
                interactor.start_reading()?;
            }
            (None, Some(finished)) if interactor_ready[0] => {
                interactor_ended_first = true;
                if is_final(&finished.termination) {
                    solution.runner.stop()?;
                }
                solution.start_reading()?;
            }
            (None, None)
                if may_give_up && !is_given_up && is_rapid(transcript.messages, started.elapsed()) =>
            {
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
    let wrote_lately = interactor.last_output.is_some_and(|time| time.elapsed() < started.elapsed() / 4);
    Ok(Conversation::Ended(Box::new(Dialogue {
        was_flooded: transcript.solution_words >= FLOOD_WORDS
            && (interactor.left_input_unread || wrote_lately),
        solution: solution.finished.expect("the loop waits for both"),
        interactor: interactor.finished.expect("the loop waits for both"),
        interactor_ended_first,
        transcript: transcript.into_lines(),
    })))
}

fn is_rapid(messages: u32, elapsed: Duration) -> bool {
    messages >= FEWEST_RAPID_MESSAGES
        && elapsed <= LONGEST_RAPID_MESSAGE * messages
        && elapsed <= LATEST_RESTART
}

fn start<'a>(
    solution: (&'a mut Runner, &Invocation),
    interactor: (&'a mut Runner, &Invocation),
    wiring: Wiring,
) -> Result<(Peer<'a>, Peer<'a>)> {
    let relay_thread = platform::thread_id();
    let solutions_partner = Partner { supervisor: interactor.0.supervisor(), relay_thread };
    let interactors_partner = Partner { supervisor: solution.0.supervisor(), relay_thread };
    let to_interactor = Pipes::open(wiring).map_err(pipe_error)?;
    let to_solution = Pipes::open(wiring).map_err(pipe_error)?;
    let mut interactor = Peer::start(
        interactor,
        Sender::Interactor,
        interactors_partner,
        [to_interactor.receivers_end.as_fd(), to_solution.senders_end.as_fd()],
        JudgeEnds { stdin: to_interactor.judges_writer, stdout: OutputPipe::over(to_solution.judges_reader) },
    )?;
    let mut solution = Peer::start(
        solution,
        Sender::Solution,
        solutions_partner,
        [to_solution.receivers_end.as_fd(), to_interactor.senders_end.as_fd()],
        JudgeEnds { stdin: to_solution.judges_writer, stdout: OutputPipe::over(to_interactor.judges_reader) },
    )?;
    if wiring != Wiring::Direct {
        interactor.start_reading()?;
        solution.start_reading()?;
    }
    Ok((solution, interactor))
}

/// One direction of a dialogue: two pipes with the judge between them, or one of which it holds both ends.
struct Pipes {
    senders_end: PipeWriter,
    judges_reader: PipeReader,
    judges_writer: PipeWriter,
    receivers_end: PipeReader,
}

impl Pipes {
    fn open(wiring: Wiring) -> io::Result<Self> {
        let (judges_reader, senders_end) = io::pipe()?;
        if wiring == Wiring::Direct {
            let judges_writer = senders_end.try_clone()?;
            let receivers_end = judges_reader.try_clone()?;
            return Ok(Self { senders_end, judges_reader, judges_writer, receivers_end });
        }
        let (receivers_end, judges_writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&judges_writer, true)?;
        Ok(Self { senders_end, judges_reader, judges_writer, receivers_end })
    }
}

#[cfg(fuzzing)]
pub(crate) fn transcribe_for_fuzzing(data: &[u8]) {
    let mut transcript = Transcript::default();
    for chunk in data.split(|byte| *byte == b'|') {
        let sender = if chunk.len() % 2 == 0 { Sender::Solution } else { Sender::Interactor };
        transcript.push(sender, chunk);
    }
    assert!(!transcript.into_lines().concat().contains(['\x1b', '\n']));
}
