//! Enforces the limits of one run. It samples the program's process tree, stops it at a limit, and kills
//! whatever is left of it at the end.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::steps::StepCounter;
use super::wall_clock::WallClock;
use crate::exec::platform::{self, Pid, Platform, PreparedCommand, Reaped};
use crate::exec::protocol::{self, Request, RunRequest};
use crate::exec::scratch;
use crate::exec::termination::{ExceededLimit, Exit, MAX_PROCESSES, Termination};
use crate::model::Limits;
use crate::units::Bytes;

/// How often to measure what is expensive to measure: the files written, and the partner's time.
const SLOW_SAMPLE_INTERVAL: Duration = Duration::from_millis(50);
/// How often to sample a build. Its limits are generous.
const BUILD_SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

/// Follows one running program and all of its descendants.
pub(super) struct ProcessMonitor<'a> {
    platform: &'a dyn Platform,
    request: &'a RunRequest,
    /// The program's first process, which leads its process group. The run ends when this process does.
    leader: Pid,
    clock: WallClock,
    /// Set if the program is timed step by step.
    steps: Option<StepCounter>,
    /// The limits of the run, or of its current step.
    limits: Limits,
    /// The CPU time of the steps before the current one.
    earlier_cpu: Duration,
    /// The leader's exit status, once it has been reaped.
    exit: Option<Exit>,
    /// Whether the supervisor has any children left to reap.
    has_children: bool,
    /// The exact CPU time of the processes that have been reaped.
    reaped_cpu: Duration,
    /// The highest total CPU time that any sample saw, living processes included.
    sampled_cpu: Duration,
    peak: Bytes,
    /// The memory in the previous sample.
    last_memory: Bytes,
}

impl<'a> ProcessMonitor<'a> {
    /// Starts the program. Taking `command` by value closes the supervisor's copies of the standard streams.
    pub(super) fn start(
        platform: &'a dyn Platform,
        command: PreparedCommand,
        request: &'a RunRequest,
        scratch: &Path,
    ) -> io::Result<Self> {
        let steps = request.steps.map(|limits| StepCounter::new(scratch, limits));
        let limits = steps.as_ref().map_or(request.limits, |steps| steps.limits(request.limits));
        let (leader, started) = spawn_with_retries(platform, &command)?;
        Ok(Self {
            platform,
            request,
            leader,
            clock: WallClock::new(started, limits.wall, request.partner),
            steps,
            limits,
            earlier_cpu: Duration::ZERO,
            exit: None,
            has_children: true,
            reaped_cpu: Duration::ZERO,
            sampled_cpu: Duration::ZERO,
            peak: Bytes(0),
            last_memory: Bytes(0),
        })
    }

    /// Waits for the run to end, kills what is left of it, and returns how it ended.
    pub(super) fn wait_for_end(
        mut self,
        judge: &UnixStream,
        signals: &UnixStream,
        scratch: &Path,
    ) -> Termination {
        let mut seen = self.sample_until_done(judge, signals, scratch);
        let wall = self.clock.elapsed();
        let stopped = self.exit.is_none();
        self.kill_and_reap_all();
        let exit = self.exit.unwrap_or(Exit::Signal(libc::SIGKILL));
        self.sampled_cpu = self.reaped_cpu.max(self.sampled_cpu);
        // A step that began just before the program was killed is not the one that was too slow.
        if self.begin_step_if_new() {
            seen.take_if(|limit| matches!(limit, ExceededLimit::Cpu | ExceededLimit::Wall));
        }
        let cpu = self.sampled_cpu - self.earlier_cpu;
        // A limit that was exceeded between two samples counts as much as one that a sample saw.
        let unseen = if self.peak > self.request.limits.memory {
            Some(ExceededLimit::Memory)
        } else if cpu > self.limits.cpu {
            Some(ExceededLimit::Cpu)
        } else {
            (exit == Exit::Signal(libc::SIGXFSZ)).then_some(ExceededLimit::Files)
        };
        let exceeded = if seen == Some(ExceededLimit::Wall) { unseen.or(seen) } else { seen.or(unseen) };
        Termination { exit, exceeded, cpu, wall, peak: self.peak, stopped }
    }

    /// Samples the program until its leader exits, it exceeds a limit, or the judge asks to stop it.
    fn sample_until_done(
        &mut self,
        judge: &UnixStream,
        signals: &UnixStream,
        scratch: &Path,
    ) -> Option<ExceededLimit> {
        let mut next_sample = Instant::now() + self.sample_interval();
        let mut next_slow_sample = Instant::now() + SLOW_SAMPLE_INTERVAL;
        loop {
            let waking = next_sample.max(Instant::now());
            let has_message = sleep(judge, signals, waking.saturating_duration_since(Instant::now()));
            self.clock.account_for_oversleeping(waking.elapsed());
            self.reap();
            if has_message {
                // This is either `Request::Stop` or the end of the socket, and both end the run.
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
                self.clock.sample_partner(self.platform);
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
        if self.request.is_build { BUILD_SAMPLE_INTERVAL } else { self.platform.sample_interval() }
    }

    /// Kills and reaps every remaining process. Orphans become our children, so it takes several rounds.
    fn kill_and_reap_all(&mut self) {
        self.platform.kill_all(self.leader, self.has_children);
        while self.has_children {
            self.reap();
            if self.has_children {
                std::thread::sleep(Duration::from_micros(200));
                self.platform.kill_all(self.leader, true);
            }
        }
    }

    /// Collects the children that have ended, and adds up what they used.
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

    /// Whether the program's files exceed the output limit, counting those that are deleted but still open.
    fn has_written_too_much(&self, scratch: &Path) -> bool {
        let mut usage = scratch::measure(scratch);
        if self.request.is_build {
            usage = usage.with(self.request.folder.as_ref());
        }
        usage.bytes += self.platform.unlinked_bytes(scratch);
        usage.exceeds(self.request.initial_usage, self.request.limits.output)
    }

    /// Starts the clocks again if the program has begun another step, and returns whether it has.
    fn begin_step_if_new(&mut self) -> bool {
        let Some(steps) = &mut self.steps else { return false };
        let has_advanced = steps.has_advanced();
        if has_advanced {
            self.limits = steps.limits(self.request.limits);
            self.earlier_cpu = self.sampled_cpu;
            self.clock.restart(self.limits.wall, self.platform);
        }
        has_advanced
    }

    /// Takes one sample, and returns the limit that the program has exceeded, if any.
    fn sample(&mut self) -> Option<ExceededLimit> {
        // All that matters about a build's memory is whether it is over the limit.
        let unimportant_memory = if self.request.is_build { self.request.limits.memory } else { Bytes(0) };
        let sample = self.platform.sample(self.leader, self.request.partner, unimportant_memory);
        self.clock.tick(sample.is_judge_stopped);
        self.sampled_cpu = self.sampled_cpu.max(self.reaped_cpu + sample.cpu);
        // Processes fork and exit while they are read one by one, so a sum counts only if two samples show
        // it.
        let lasting = if sample.processes > 1 { sample.memory.min(self.last_memory) } else { sample.memory };
        self.peak = self.peak.max(lasting);
        self.last_memory = sample.memory;
        self.begin_step_if_new();
        if self.peak > self.request.limits.memory {
            Some(ExceededLimit::Memory)
        } else if self.sampled_cpu - self.earlier_cpu > self.limits.cpu {
            Some(ExceededLimit::Cpu)
        } else if sample.processes > MAX_PROCESSES {
            Some(ExceededLimit::Processes)
        } else {
            self.clock.exceeded(self.platform)
        }
    }
}

/// Starts the program, and returns its id and its start time.
///
/// It retries on `ETXTBSY`: a process that was forked while the executable was being written holds it open
/// for a moment.
fn spawn_with_retries(platform: &dyn Platform, command: &PreparedCommand) -> io::Result<(Pid, Instant)> {
    let mut attempts = 0;
    loop {
        let started = Instant::now();
        match platform.spawn(command) {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && attempts < 100 => {
                attempts += 1;
                std::thread::sleep(Duration::from_millis(5));
            }
            spawned => return Ok((spawned?, started)),
        }
    }
}

/// Sleeps for `time`, or until a signal or a message arrives. Returns whether the judge's socket is readable.
fn sleep(judge: &UnixStream, mut signals: &UnixStream, time: Duration) -> bool {
    let mut polled = [PollFd::new(judge, PollFlags::IN), PollFd::new(signals, PollFlags::IN)];
    let _ = rustix::event::poll(&mut polled, time.try_into().ok().as_ref());
    let _ = signals.read(&mut [0; 256]);
    !polled[0].revents().is_empty()
}
