//! Runs one program on given input and collects what it prints, up to its limits.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::event::{PollFd, PollFlags, Timespec};

use super::runner::{Cancels, ProcessResult, Runner};
use super::{ExceededLimit, Program, platform};
use crate::checkers::{Source, visible};
use crate::error::{Error, Result};
use crate::files::{self, Content};
use crate::model::Limits;
use crate::units::Bytes;

pub(crate) struct Invocation<'a> {
    pub(crate) program: &'a Program,
    /// Appended to the program's own command line.
    pub(crate) arguments: Vec<OsString>,
    pub(crate) limits: Limits,
}

pub(crate) struct Captured {
    pub(crate) finished: ProcessResult,
    pub(crate) stdout: Content,
    /// Empty unless it was asked for whole.
    pub(crate) stderr: Content,
    /// Both streams and all files together.
    pub(crate) written: Bytes,
}

impl Runner {
    pub(crate) fn run(&mut self, invocation: &Invocation, input: Source) -> Result<Captured> {
        self.capture(invocation, input, false)
    }

    /// With `keeps_stderr`, all of that is kept, and not only its start and its end.
    pub(crate) fn capture(
        &mut self,
        invocation: &Invocation,
        input: Source,
        keeps_stderr: bool,
    ) -> Result<Captured> {
        // A copy, so that the program learns no path from its standard input and cannot change the original.
        let mut stdin = platform::unnamed_file(self.confinement).map_err(plumbing)?;
        files::for_each_chunk(input, |chunk| stdin.write_all(chunk))
            .and_then(|()| stdin.rewind())
            .map_err(plumbing)?;
        let limit = invocation.limits.output;
        let (mut stdout, stdout_end) = Outlet::open()?;
        let (mut stderr, stderr_end) = Outlet::open()?;
        self.start(invocation, None, [stdin.as_fd(), stdout_end.as_fd(), stderr_end.as_fd()])?;
        let mut output = Content::empty_spool();
        let mut errors = Content::empty_spool();
        let mut log = Log::default();
        let mut exceeded = None;
        // The write ends stay open here, which saves waking up for each end of file.
        loop {
            let [ended, has_output, has_log] = wait(
                [Some(self.socket.as_fd()), stdout.descriptor(), stderr.descriptor()].map(readable),
                &self.cancel,
            )?;
            let mut more = false;
            if has_output || ended {
                more |= stdout.read(|chunk| output.write_all(chunk))?;
            }
            if has_log || ended {
                more |= stderr.read(|chunk| {
                    log.push(chunk)?;
                    if keeps_stderr { errors.write_all(chunk) } else { Ok(()) }
                })?;
            }
            if exceeded.is_none() {
                exceeded = self.stop_if_over(limit, &stdout, &stderr)?;
            }
            if ended && (!more || exceeded.is_some()) {
                break;
            }
        }
        let finished = self.finish(exceeded, log.into_text())?;
        let written = Bytes(stdout.total + stderr.total + finished.files.0);
        Ok(Captured { finished, stdout: output.into(), stderr: errors.into(), written })
    }

    /// Stops the program if either stream is past `limit`, and says which.
    pub(super) fn stop_if_over(
        &self,
        limit: Bytes,
        stdout: &Outlet,
        stderr: &Outlet,
    ) -> Result<Option<ExceededLimit>> {
        let streams = [(stdout, ExceededLimit::Stdout), (stderr, ExceededLimit::Stderr)];
        let Some((_, exceeded)) = streams.into_iter().find(|(stream, _)| stream.total > limit.0) else {
            return Ok(None);
        };
        self.stop()?;
        Ok(Some(exceeded))
    }
}

pub(super) fn plumbing(error: impl Into<io::Error>) -> Error {
    Error::setup(format!("cannot pass data to or from the program: {}", error.into()))
}

pub(super) type Interest<'a> = Option<(BorrowedFd<'a>, PollFlags)>;

pub(super) fn readable(descriptor: Option<BorrowedFd<'_>>) -> Interest<'_> {
    descriptor.map(|descriptor| (descriptor, PollFlags::IN))
}

/// Says which descriptors are ready. It returns every so often regardless, and fails once the run is cancelled.
pub(super) fn wait<const N: usize>(interests: [Interest; N], cancel: &Cancels) -> Result<[bool; N]> {
    let mut polled: Vec<_> =
        interests.iter().flatten().map(|(fd, flags)| PollFd::from_borrowed_fd(*fd, *flags)).collect();
    match rustix::event::poll(&mut polled, Some(&Timespec { tv_sec: 0, tv_nsec: 10_000_000 })) {
        Ok(_) | Err(rustix::io::Errno::INTR) => cancel.check()?,
        Err(error) => return Err(plumbing(error)),
    }
    let mut events = polled.iter().map(|polled| !polled.revents().is_empty());
    Ok(interests.map(|interest| interest.is_some() && events.next() == Some(true)))
}

/// The reading end of a program's output stream.
pub(super) struct Outlet {
    /// `None` after the end of the stream.
    pipe: Option<PipeReader>,
    total: u64,
}

impl Outlet {
    pub(super) fn open() -> Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe().map_err(plumbing)?;
        let outlet = Self::over(reader);
        outlet.never_block()?;
        Ok((outlet, writer))
    }

    /// [`Outlet::never_block`] must come before any read.
    pub(super) fn over(pipe: PipeReader) -> Self {
        Self { pipe: Some(pipe), total: 0 }
    }

    /// This holds for every process that has this end of the pipe.
    pub(super) fn never_block(&self) -> Result<()> {
        self.pipe.iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true)).map_err(plumbing)
    }

    pub(super) fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    /// Passes on one chunk without blocking, and says whether there was one.
    pub(super) fn read(&mut self, consume: impl FnOnce(&[u8]) -> io::Result<()>) -> Result<bool> {
        let Some(pipe) = &self.pipe else { return Ok(false) };
        let mut buffer = [std::mem::MaybeUninit::uninit(); 64 << 10];
        match rustix::io::read(pipe, &mut buffer) {
            Ok(([], _)) => self.pipe = None,
            Ok((chunk, _)) => {
                self.total += chunk.len() as u64;
                return consume(chunk).map(|()| true).map_err(plumbing);
            }
            Err(rustix::io::Errno::AGAIN) => {}
            Err(error) => return Err(plumbing(error)),
        }
        Ok(false)
    }
}

/// Keeps the start of a stream, where compilers put the cause, and the end, where runtimes do.
#[derive(Default)]
pub(super) struct Log {
    kept: Vec<u8>,
    dropped: usize,
}

impl Log {
    const PART: usize = 2048;

    pub(super) fn push(&mut self, chunk: &[u8]) -> io::Result<()> {
        self.kept.write_all(chunk)?;
        let excess = self.kept.len().saturating_sub(2 * Self::PART);
        if excess > 0 {
            self.kept.drain(Self::PART..Self::PART + excess);
            self.dropped += excess;
        }
        Ok(())
    }

    pub(super) fn into_text(self) -> String {
        let show = |bytes| visible::escape_block(bytes, usize::MAX);
        if self.dropped == 0 {
            return show(&self.kept);
        }
        let (start, end) = self.kept.split_at(Self::PART);
        format!("{}\n… {} bytes left out …\n{}", show(start), self.dropped, show(end))
    }
}
