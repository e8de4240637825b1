//! One of the two programs in a dialogue, and the judge's ends of its pipes.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Instant;

use rustix::event::PollFlags;

use super::transcript::{Sender, Transcript};
use crate::error::Result;
use crate::exec::capture::{Interest, OutputPipe, StderrExcerpt, pipe_error, readable};
use crate::exec::platform::Partner;
use crate::exec::runner::Runner;
use crate::exec::{ExceededLimit, Invocation, ProcessResult};
use crate::units::Bytes;

/// A program is not read from while this much of its output is still undelivered.
const BACKLOG_BYTES: usize = 16 << 20;

/// The judge's ends of a program's standard input and output.
pub(super) struct JudgeEnds {
    pub(super) stdin: PipeWriter,
    pub(super) stdout: OutputPipe,
}

/// The solution or the interactor, while it runs.
pub(super) struct Peer<'a> {
    pub(super) runner: &'a mut Runner,
    sender: Sender,
    output_limit: Bytes,
    /// The program sees the end of its input only when this is dropped.
    stdin: Option<PipeWriter>,
    /// The other program's output that this one has not read yet.
    inbox: VecDeque<u8>,
    stdout: OutputPipe,
    /// Whether the judge reads `stdout`. On a direct pipe, only the other program does, for as long as it lives.
    is_read_by_judge: bool,
    pub(super) last_output: Option<Instant>,
    pub(super) stdout_closed: Option<Instant>,
    stderr: OutputPipe,
    log: StderrExcerpt,
    exceeded: Option<ExceededLimit>,
    /// Whether it ended with input still waiting.
    pub(super) left_input_unread: bool,
    pub(super) finished: Option<ProcessResult>,
}

impl<'a> Peer<'a> {
    /// `streams` are the program's own ends of its standard input and output.
    pub(super) fn start(
        (runner, invocation): (&'a mut Runner, &Invocation),
        sender: Sender,
        partner: Partner,
        streams: [BorrowedFd; 2],
        ends: JudgeEnds,
    ) -> Result<Self> {
        let (stderr, stderr_end) = OutputPipe::open()?;
        runner.start(invocation, Some(partner), [streams[0], streams[1], stderr_end.as_fd()])?;
        Ok(Self {
            runner,
            sender,
            output_limit: invocation.limits.output,
            stdin: Some(ends.stdin),
            inbox: VecDeque::new(),
            stdout: ends.stdout,
            is_read_by_judge: false,
            last_output: None,
            stdout_closed: None,
            stderr,
            log: StderrExcerpt::of(invocation.program),
            exceeded: None,
            left_input_unread: false,
            finished: None,
        })
    }

    /// Makes the judge read the program's output from now on.
    pub(super) fn start_reading(&mut self) -> Result<()> {
        if !self.is_read_by_judge {
            self.stdout.set_nonblocking()?;
            self.is_read_by_judge = true;
        }
        Ok(())
    }

    /// What to poll for: the program's exit, its output, its standard error, and space in its input.
    pub(super) fn interests(&self, other: &Peer) -> [Interest<'_>; 4] {
        if self.finished.is_some() {
            return [None; 4];
        }
        let may_write = self.is_read_by_judge && other.inbox.len() < BACKLOG_BYTES;
        let stdout = if may_write { self.stdout.descriptor() } else { None };
        let stdin = if self.inbox.is_empty() { None } else { self.stdin.as_ref() };
        [
            readable(Some(self.runner.socket.as_fd())),
            readable(stdout),
            readable(self.stderr.descriptor()),
            stdin.map(|stdin| (stdin.as_fd(), PollFlags::OUT)),
        ]
    }

    /// Handles the events of [`Peer::interests`] that are `ready`.
    pub(super) fn read_ready(
        &mut self,
        other: &mut Peer,
        transcript: &mut Transcript,
        ready: &[bool],
    ) -> Result<()> {
        let has_ended = ready[0];
        let mut may_have_output = self.is_read_by_judge && (ready[1] || has_ended);
        let mut may_have_log = ready[2] || has_ended;
        while may_have_output || may_have_log {
            may_have_output = may_have_output && self.relay_chunk(other, transcript)?;
            may_have_log = may_have_log && self.stderr.read(|chunk| self.log.push(chunk))?;
            if self.exceeded.is_none() {
                self.exceeded = self.runner.stop_if_over(self.output_limit, &self.stdout, &self.stderr)?;
            }
            if !has_ended || self.exceeded.is_some() {
                break;
            }
        }
        if self.stdout.descriptor().is_none() {
            self.stdout_closed.get_or_insert_with(Instant::now);
        }
        if has_ended {
            let stderr = std::mem::take(&mut self.log).into_text();
            self.finished = Some(self.runner.finish(self.exceeded, stderr)?);
            self.left_input_unread = !self.inbox.is_empty();
            self.close_input();
        }
        Ok(())
    }

    /// Moves one chunk of output to the other side's inbox, and says whether there was one.
    fn relay_chunk(&mut self, other: &mut Peer, transcript: &mut Transcript) -> Result<bool> {
        self.stdout.read(|chunk| {
            self.last_output = Some(Instant::now());
            transcript.push(self.sender, chunk);
            if other.stdin.is_some() { other.inbox.write_all(chunk) } else { Ok(()) }
        })
    }

    /// Writes as much of the inbox as fits. With `is_all`, the end of input follows it.
    pub(super) fn deliver(&mut self, is_all: bool) -> Result<()> {
        while !self.inbox.is_empty()
            && let Some(stdin) = &mut self.stdin
        {
            match stdin.write(self.inbox.as_slices().0) {
                Ok(written) => drop(self.inbox.drain(..written)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
                // The inbox is kept, to show that it was left unread.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    self.stdin = None;
                    self.inbox.truncate(1);
                }
                Err(error) => return Err(pipe_error(error)),
            }
        }
        if is_all {
            self.stdin = None;
        }
        Ok(())
    }

    fn close_input(&mut self) {
        self.stdin = None;
        self.inbox = VecDeque::new();
    }
}
