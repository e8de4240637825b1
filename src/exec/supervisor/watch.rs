//! Watches one process tree: samples what it uses, stops it at a limit, and leaves none of it behind.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::wall_clock::WallClock;
use crate::exec::platform::{self, Launch, Pid, Platform, Reaped};
use crate::exec::protocol::{self, Job, Request};
use crate::exec::termination::MAX_PROCESSES;
use crate::exec::{ExceededLimit, Exit, Termination, scratch};
use crate::units::Bytes;

/// For what costs more to look at: files, and the other side of a dialogue.
const SLOW_SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// Measuring a compiler's memory walks its page tables, which takes milliseconds, and its limits are generous.
const BUILD_SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Watch<'a> {
    platform: &'a dyn Platform,
    job: &'a Job,
    leader: Pid,
    clock: WallClock,
    exit: Option<Exit>,
    has_children: bool,
    reaped_cpu: Duration,
    sampled_cpu: Duration,
    peak: Bytes,
    last_memory: Bytes,
}

impl<'a> Watch<'a> {
    pub(super) fn start(platform: &'a dyn Platform, launch: Launch, job: &'a Job) -> io::Result<Self> {
        let (leader, started) = spawn_patiently(platform, &launch)?;
        Ok(Self {
            platform,
            job,
            leader,
            clock: WallClock::new(started, job.limits.wall, job.partner),
            exit: None,
            has_children: true,
            reaped_cpu: Duration::ZERO,
            sampled_cpu: Duration::ZERO,
            peak: Bytes(0),
            last_memory: Bytes(0),
        })
    }

    pub(super) fn until_the_end(
        mut self,
        judge: &UnixStream,
        signals: &UnixStream,
        scratch: &Path,
    ) -> Termination {
        let seen = self.follow(judge, signals, scratch);
        let wall = self.clock.elapsed();
        let stopped = self.exit.is_none();
        self.end_the_tree();
        let exit = self.exit.unwrap_or(Exit::Signal(libc::SIGKILL));
        let cpu = self.reaped_cpu.max(self.sampled_cpu);
        // A limit passed between two samples counts as much as one that a sample saw.
        let unseen = if self.peak > self.job.limits.memory {
            Some(ExceededLimit::Memory)
        } else if cpu > self.job.limits.cpu {
            Some(ExceededLimit::Cpu)
        } else {
            (exit == Exit::Signal(libc::SIGXFSZ)).then_some(ExceededLimit::Files)
        };
        let exceeded = if seen == Some(ExceededLimit::Wall) { unseen.or(seen) } else { seen.or(unseen) };
        Termination { exit, exceeded, cpu, wall, peak: self.peak, stopped }
    }

    /// Returns when the first process ends, a limit is passed, or the judge says so.
    fn follow(&mut self, judge: &UnixStream, signals: &UnixStream, scratch: &Path) -> Option<ExceededLimit> {
        let mut next_sample = Instant::now() + self.sample_interval();
        let mut next_slow_sample = Instant::now() + SLOW_SAMPLE_INTERVAL;
        loop {
            let waking = next_sample.max(Instant::now());
            let judge_spoke = sleep(judge, signals, waking.saturating_duration_since(Instant::now()));
            self.clock.note_oversleeping(waking.elapsed());
            self.reap();
            if judge_spoke {
                // The order to stop, or the judge's death.
                let _ = protocol::receive::<Request>(judge);
                return None;
            }
            if self.exit.is_some() {
                return None;
            }
            if Instant::now() < next_sample {
                continue;
            }
            if Instant::now() >= next_slow_sample {
                self.clock.note_partner(self.platform);
                if self.has_written_too_much(scratch) {
                    return Some(ExceededLimit::Files);
                }
                next_slow_sample = Instant::now() + SLOW_SAMPLE_INTERVAL;
            }
            if let Some(exceeded) = self.sample() {
                return Some(exceeded);
            }
            next_sample = Instant::now() + self.sample_interval();
        }
    }

    fn sample_interval(&self) -> Duration {
        if self.job.is_workshop { BUILD_SAMPLE_INTERVAL } else { self.platform.sample_interval() }
    }

    fn end_the_tree(&mut self) {
        self.platform.kill_all(self.leader, self.has_children);
        while self.has_children {
            self.reap();
            if self.has_children {
                std::thread::sleep(Duration::from_micros(200));
                self.platform.kill_all(self.leader, true);
            }
        }
    }

    /// Collects the children that have ended.
    fn reap(&mut self) {
        self.has_children = loop {
            match platform::reap() {
                Reaped::Child { pid, exit, cpu, peak } => {
                    self.reaped_cpu += cpu;
                    self.peak = self.peak.max(peak);
                    if pid == self.leader {
                        self.exit = Some(exit);
                    }
                }
                Reaped::StillRunning => break true,
                Reaped::NoChildren => break false,
            }
        };
    }

    fn has_written_too_much(&self, scratch: &Path) -> bool {
        let mut usage = scratch::measure(scratch);
        if self.job.is_workshop {
            usage = usage.with(self.job.folder.as_ref());
        }
        usage.bytes += self.platform.unlinked_bytes(scratch);
        usage.exceeds(self.job.provided, self.job.limits.output)
    }

    fn sample(&mut self) -> Option<ExceededLimit> {
        let sample = self.platform.sample(self.leader, self.job.partner);
        self.clock.tick(sample.is_judge_stopped);
        self.sampled_cpu = self.sampled_cpu.max(self.reaped_cpu + sample.cpu);
        // Processes are read one after another while they fork and end, so a sum counts only if it lasts.
        let lasting = if sample.processes > 1 { sample.memory.min(self.last_memory) } else { sample.memory };
        self.peak = self.peak.max(lasting);
        self.last_memory = sample.memory;
        if self.peak > self.job.limits.memory {
            Some(ExceededLimit::Memory)
        } else if self.sampled_cpu > self.job.limits.cpu {
            Some(ExceededLimit::Cpu)
        } else if sample.processes > MAX_PROCESSES {
            Some(ExceededLimit::Processes)
        } else {
            self.clock.exceeded(self.platform)
        }
    }
}

/// A process that was forked while the program's file was being written holds it open for a moment.
fn spawn_patiently(platform: &dyn Platform, launch: &Launch) -> io::Result<(Pid, Instant)> {
    let mut attempts = 0;
    loop {
        let started = Instant::now();
        match platform.spawn(launch) {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && attempts < 100 => {
                attempts += 1;
                std::thread::sleep(Duration::from_millis(5));
            }
            spawned => return Ok((spawned?, started)),
        }
    }
}

/// Returns whether the judge has something to say.
fn sleep(judge: &UnixStream, mut signals: &UnixStream, time: Duration) -> bool {
    let mut polled = [PollFd::new(judge, PollFlags::IN), PollFd::new(signals, PollFlags::IN)];
    let _ = rustix::event::poll(&mut polled, time.try_into().ok().as_ref());
    let _ = signals.read(&mut [0; 256]);
    !polled[0].revents().is_empty()
}
