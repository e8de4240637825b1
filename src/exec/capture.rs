//! Reads a running program's output pipes without blocking, and waits on several descriptors at once.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::event::{PollFd, PollFlags, Timespec};

use super::program::Program;
use crate::cancel::Cancel;
use crate::checkers::visible;
use crate::error::{Error, Result};

/// The two tokens that can cancel a run: that of the whole pool, and that of the current lease.
pub(super) struct CancelTokens {
    pub(super) of_pool: Cancel,
    pub(super) of_lease: Option<Cancel>,
}

impl CancelTokens {
    /// Fails if either token is cancelled.
    pub(super) fn check(&self) -> Result<()> {
        self.of_pool.check()?;
        self.of_lease.as_ref().map_or(Ok(()), Cancel::check)
    }
}

/// Wraps an I/O error on a program's standard streams. That is the judge's failure, not the program's.
pub(super) fn pipe_error(error: impl Into<io::Error>) -> Error {
    Error::setup(format!("cannot pass data to or from the program: {}", error.into()))
}

/// A descriptor and the events to wait for on it. [`wait`] skips a `None`.
pub(super) type Interest<'a> = Option<(BorrowedFd<'a>, PollFlags)>;

/// The interest in `descriptor` becoming readable.
pub(super) fn readable(descriptor: Option<BorrowedFd<'_>>) -> Interest<'_> {
    descriptor.map(|descriptor| (descriptor, PollFlags::IN))
}

/// Waits for at most 10 ms, and returns which of the `interests` are ready. It fails once the run is
/// cancelled.
pub(super) fn wait<const N: usize>(interests: [Interest; N], cancel: &CancelTokens) -> Result<[bool; N]> {
    let mut polled: Vec<_> =
        interests.iter().flatten().map(|(fd, flags)| PollFd::from_borrowed_fd(*fd, *flags)).collect();
    match rustix::event::poll(&mut polled, Some(&Timespec { tv_sec: 0, tv_nsec: 10_000_000 })) {
        Ok(_) | Err(rustix::io::Errno::INTR) => cancel.check()?,
        Err(error) => return Err(pipe_error(error)),
    }
    let mut events = polled.iter().map(|polled| !polled.revents().is_empty());
    Ok(interests.map(|interest| interest.is_some() && events.next() == Some(true)))
}

/// After a read of `bytes` from a program's pipes, gives it a moment to write more. That ends early if `ending` becomes
/// readable.
///
/// A program that flushes every line would otherwise wake the judge for each, which costs both more than the lines do.
pub(super) fn let_output_gather(bytes: u64, ending: BorrowedFd) {
    const USUAL_BUFFER_BYTES: u64 = 4096;
    const MOMENT: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000 };
    if (1..USUAL_BUFFER_BYTES).contains(&bytes) {
        let _ = rustix::event::poll(&mut [PollFd::from_borrowed_fd(ending, PollFlags::IN)], Some(&MOMENT));
    }
}

/// The read end of a program's standard output or standard error.
pub(super) struct OutputPipe {
    /// The pipe, or `None` after the end of the stream.
    pipe: Option<PipeReader>,
    /// The number of bytes read so far.
    pub(super) total: u64,
}

impl OutputPipe {
    /// Creates a pipe, and returns its non-blocking read end and the write end for the program.
    pub(super) fn open() -> Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe().map_err(pipe_error)?;
        let outlet = Self::over(reader);
        outlet.set_nonblocking()?;
        Ok((outlet, writer))
    }

    /// Wraps the read end of an existing pipe. Call [`OutputPipe::set_nonblocking`] before the first read.
    pub(super) fn over(pipe: PipeReader) -> Self {
        Self { pipe: Some(pipe), total: 0 }
    }

    /// Makes reads return at once. This affects every process that shares this end of the pipe.
    pub(super) fn set_nonblocking(&self) -> Result<()> {
        self.pipe.iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true)).map_err(pipe_error)
    }

    /// The descriptor to wait on, or `None` after the end of the stream.
    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    /// Passes the next chunk to `consume` without blocking, and returns whether there was one.
    pub(super) fn read(&mut self, consume: impl FnOnce(&[u8]) -> io::Result<()>) -> Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        let mut buffer = [std::mem::MaybeUninit::uninit(); 64 << 10];
        match rustix::io::read(pipe, &mut buffer) {
            Ok(([], _)) => self.pipe = None,
            Ok((chunk, _)) => {
                self.total += chunk.len() as u64;
                return consume(chunk).map(|()| true).map_err(pipe_error);
            }
            Err(rustix::io::Errno::AGAIN) => {}
            Err(error) => return Err(pipe_error(error)),
        }
        Ok(false)
    }
}

/// The start and the end of standard error. Compilers put the cause of a failure first, and runtimes put it
/// last.
#[derive(Default)]
pub(super) struct StderrExcerpt {
    /// The size in bytes of each of the two parts.
    part: usize,
    kept: Vec<u8>,
    /// The number of bytes left out between the two parts.
    dropped: usize,
}

impl StderrExcerpt {
    /// Makes an empty excerpt for a run of `program`. A sanitizer's whole report must fit in the second part.
    pub(super) fn of(program: &Program) -> Self {
        let part = if program.sanitized_sources.is_some() { 128 << 10 } else { 2 << 10 };
        Self { part, kept: Vec::new(), dropped: 0 }
    }

    pub(super) fn push(&mut self, chunk: &[u8]) -> io::Result<()> {
        self.kept.write_all(chunk)?;
        let excess = self.kept.len().saturating_sub(2 * self.part);
        if excess > 0 {
            self.kept.drain(self.part..self.part + excess);
            self.dropped += excess;
        }
        Ok(())
    }

    /// Returns the excerpt as escaped text, with a line that counts what was left out.
    pub(super) fn into_text(self) -> String {
        let show = |bytes| visible::escape_block(bytes, usize::MAX);
        if self.dropped == 0 {
            return show(&self.kept);
        }
        let (start, end) = self.kept.split_at(self.part);
        format!("{}\n… {} bytes left out …\n{}", show(start), self.dropped, show(end))
    }
}
