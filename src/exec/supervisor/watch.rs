//! Watches one process tree: samples what it uses, stops it at a limit, and leaves none of it behind.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::super::ending::MAX_PROCESSES;
use super::super::platform::{self, Launch, Pid, Platform, Reaped};
use super::super::protocol::{self, Request};
use super::super::scratch::{self, Usage};
use super::super::{Breach, Ending, Exit, Limits};
use crate::units::Bytes;

const FILE_SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// However long a program is kept waiting for a core, it is stopped at this many wall limits.
const STARVATION_FACTOR: u32 = 20;

pub(super) struct Watch<'a> {
    platform: &'a dyn Platform,
    limits: Limits,
    leader: Pid,
    started: Instant,
    exit: Option<Exit>,
    reaped_cpu: Duration,
    sampled_cpu: Duration,
    peak: Bytes,
    last_memory: Bytes,
}

impl<'a> Watch<'a> {
    pub(super) fn start(platform: &'a dyn Platform, launch: Launch, limits: Limits) -> io::Result<Self> {
        let mut attempts = 0;
        loop {
            let started = Instant::now();
            match platform.spawn(&launch) {
                // A process forked while the file was being written holds it open for a moment.
                Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && attempts < 100 => {
                    attempts += 1;
                    std::thread::sleep(Duration::from_millis(5));
                }
                spawned => {
                    let (zero, none) = (Duration::ZERO, Bytes(0));
                    return spawned.map(|leader| Self {
                        platform,
                        limits,
                        leader,
                        started,
                        exit: None,
                        reaped_cpu: zero,
                        sampled_cpu: zero,
                        peak: none,
                        last_memory: none,
                    });
                }
            }
        }
    }

    pub(super) fn until_the_end(
        mut self,
        judge: &UnixStream,
        signals: &UnixStream,
        scratch: &Path,
        provided: Usage,
    ) -> Ending {
        let (mut next_sample, mut next_file_sample) = (self.platform.sample_interval(), FILE_SAMPLE_INTERVAL);
        let mut breach = None;
        let mut any_left = true;
        while self.exit.is_none() && breach.is_none() {
            if self.sleep(judge, signals, next_sample.saturating_sub(self.started.elapsed())) {
                // The order to stop, or the judge's death.
                let _ = protocol::receive::<Request>(judge);
                any_left = self.reap();
                break;
            }
            any_left = self.reap();
            let elapsed = self.started.elapsed();
            if self.exit.is_none() && elapsed >= next_sample {
                breach = self.sample(elapsed);
                next_sample = self.started.elapsed() + self.platform.sample_interval();
                if breach.is_none() && elapsed >= next_file_sample {
                    let mut usage = scratch::measure(scratch);
                    usage.bytes += self.platform.unlinked_bytes(scratch);
                    breach = usage.exceeds(provided, self.limits.output).then_some(Breach::Files);
                    next_file_sample = self.started.elapsed() + FILE_SAMPLE_INTERVAL;
                }
            }
        }
        let (wall, stopped) = (self.started.elapsed(), self.exit.is_none());
        self.platform.kill_all(self.leader, any_left);
        while any_left && self.reap() {
            std::thread::sleep(Duration::from_micros(200));
            self.platform.kill_all(self.leader, true);
        }
        let exit = self.exit.unwrap_or(Exit::Signal(libc::SIGKILL));
        let cpu = self.reaped_cpu.max(self.sampled_cpu);
        // A limit passed between two samples counts as much as one that a sample saw.
        let unseen = [
            (self.peak > self.limits.memory, Breach::Memory),
            (cpu > self.limits.cpu, Breach::Cpu),
            (exit == Exit::Signal(libc::SIGXFSZ), Breach::Files),
        ];
        let unseen = unseen.into_iter().find(|(passed, _)| *passed).map(|(_, breach)| breach);
        let breach = if breach == Some(Breach::Wall) { unseen.or(breach) } else { breach.or(unseen) };
        Ending { exit, breach, cpu, wall, peak: self.peak, stopped }
    }

    /// Returns whether the judge has something to say.
    fn sleep(&self, judge: &UnixStream, mut signals: &UnixStream, time: Duration) -> bool {
        let watched = [Some(judge.as_fd()), Some(signals.as_fd()), self.platform.questions()];
        let mut polled: Vec<_> =
            watched.into_iter().flatten().map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let _ = rustix::event::poll(&mut polled, time.try_into().ok().as_ref());
        let is_ready = |index: usize| polled.get(index).is_some_and(|polled| !polled.revents().is_empty());
        let (judge_spoke, has_question) = (is_ready(0), is_ready(2));
        let _ = signals.read(&mut [0; 256]);
        if has_question {
            self.platform.answer_question();
        }
        judge_spoke
    }

    /// Collects the children that have ended, and says whether any are left.
    fn reap(&mut self) -> bool {
        loop {
            match platform::reap() {
                Reaped::Child { pid, exit, cpu, peak } => {
                    self.reaped_cpu += cpu;
                    self.peak = self.peak.max(peak);
                    if pid == self.leader {
                        self.exit = Some(exit);
                    }
                }
                Reaped::StillRunning => return true,
                Reaped::NoChildren => return false,
            }
        }
    }

    fn sample(&mut self, elapsed: Duration) -> Option<Breach> {
        let sample = self.platform.sample(self.leader);
        self.sampled_cpu = self.sampled_cpu.max(self.reaped_cpu + sample.cpu);
        // Between vfork and exec two processes show the same memory, so a sum counts only if it lasts.
        let lasting = if sample.processes > 1 { sample.memory.min(self.last_memory) } else { sample.memory };
        (self.peak, self.last_memory) = (self.peak.max(lasting), sample.memory);
        match () {
            _ if self.peak > self.limits.memory => Some(Breach::Memory),
            _ if self.sampled_cpu > self.limits.cpu => Some(Breach::Cpu),
            _ if sample.processes > MAX_PROCESSES => Some(Breach::Processes),
            _ if elapsed <= self.limits.wall => None,
            _ if elapsed.saturating_sub(self.platform.time_without_a_core()) > self.limits.wall => {
                Some(Breach::Wall)
            }
            _ => (elapsed > self.limits.wall * STARVATION_FACTOR).then_some(Breach::Starved),
        }
    }
}
