//! Supervises programs with only what every Unix has: a process group, resource limits and `ps`. This is what
//! macOS uses. It isolates no files, and it misses processes that leave the group.

use std::cell::Cell;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::time::{Duration, Instant};

use super::interface::{Partner, PartnerTime, Platform, UsageSample};
use super::process::{self, Pid, PreparedCommand};
use crate::units::Bytes;

/// The portable [`Platform`]. Its fields add up the samples of the current run.
#[derive(Default)]
pub(super) struct Portable {
    sampled_at: Cell<Option<Instant>>,
    /// The time for which the program was running or waiting for a core.
    runnable: Cell<Duration>,
    cpu: Cell<Duration>,
    /// The time for which it slept while its partner or the relay thread was runnable.
    waiting_for_partner: Cell<Duration>,
}

impl Platform for Portable {
    fn spawn(&self, command: &PreparedCommand) -> io::Result<Pid> {
        self.sampled_at.set(Some(Instant::now()));
        self.runnable.take();
        self.cpu.take();
        self.waiting_for_partner.take();
        let (mut failure, failure_end) = io::pipe()?;
        // SAFETY: the supervisor has one thread, and the child only makes system calls before it execs or exits.
        let child = unsafe {
            let child = libc::fork();
            if child == 0 {
                let error_number = command.exec(|| true).to_ne_bytes();
                libc::write(failure_end.as_raw_fd(), error_number.as_ptr().cast(), error_number.len());
                libc::_exit(127);
            }
            child
        };
        if child < 0 {
            return Err(io::Error::last_os_error());
        }
        drop(failure_end);
        let mut error_number = [0; 4];
        match failure.read_exact(&mut error_number) {
            Ok(()) => Err(process::failed_start(child, i32::from_ne_bytes(error_number))),
            // A successful exec closes the pipe.
            Err(_) => Ok(child),
        }
    }

    fn sample_interval(&self) -> Duration {
        Duration::from_millis(100)
    }

    /// The memory is that of the largest process, because a sum would count shared pages twice.
    fn sample(&self, leader: Pid, partner: Option<Partner>, _unimportant_memory: Bytes) -> UsageSample {
        let judge = std::os::unix::process::parent_id() as Pid;
        let mut sample = UsageSample::default();
        let mut is_runnable = false;
        let mut is_partner_runnable = false;
        for process in list_processes() {
            if process.group == leader {
                is_runnable |= process.is_runnable;
                sample.cpu += process.cpu;
                sample.memory = sample.memory.max(process.memory);
                sample.processes += 1;
            } else if partner
                .is_some_and(|partner| process.parent == partner.supervisor || process.id == judge)
            {
                is_partner_runnable |= process.is_runnable;
            }
            sample.is_judge_stopped |= process.id == judge && process.is_stopped;
        }
        let interval =
            self.sampled_at.replace(Some(Instant::now())).map_or(Duration::ZERO, |at| at.elapsed());
        if is_runnable {
            self.runnable.update(|total| total + interval);
        } else if is_partner_runnable {
            self.waiting_for_partner.update(|total| total + interval);
        }
        self.cpu.update(|most| most.max(sample.cpu));
        sample
    }

    /// `ps` cannot distinguish working from waiting for a core, so all of the time counts as a delay.
    fn partner_time(&self, _partner: Partner) -> PartnerTime {
        PartnerTime { delayed: self.waiting_for_partner.get(), ..PartnerTime::default() }
    }

    fn time_waiting_for_a_core(&self) -> Duration {
        self.runnable.get().saturating_sub(self.cpu.get())
    }

    fn kill_all(&self, leader: Pid, has_children: bool) {
        let Some(leader) = rustix::process::Pid::from_raw(leader) else { return };
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        // The leader is the only child, and may have left its group.
        if has_children {
            let _ = rustix::process::kill_process(leader, rustix::process::Signal::KILL);
        }
    }
}

/// One line of the output of `ps`.
struct ListedProcess {
    id: Pid,
    parent: Pid,
    group: Pid,
    is_runnable: bool,
    is_stopped: bool,
    cpu: Duration,
    memory: Bytes,
}

/// Lists every process on the machine, or none if `ps` cannot be run.
fn list_processes() -> Vec<ListedProcess> {
    let mut command = Command::new("/bin/ps");
    command.arg("-A");
    for column in ["pid=", "ppid=", "pgid=", "state=", "time=", "rss="] {
        command.args(["-o", column]);
    }
    let Ok(listing) = command.output() else { return Vec::new() };
    String::from_utf8_lossy(&listing.stdout).lines().filter_map(parse_line).collect()
}

fn parse_line(line: &str) -> Option<ListedProcess> {
    let [id, parent, group, state, time, resident] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(ListedProcess {
        id: id.parse().ok()?,
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        is_runnable: state.starts_with('R'),
        is_stopped: state.starts_with('T'),
        cpu: clock_time(time).unwrap_or_default(),
        memory: Bytes::kib(resident.parse().unwrap_or(0)),
    })
}

/// Parses a CPU time of the form `[HH:]MM:SS[.ss]`.
fn clock_time(text: &str) -> Option<Duration> {
    let seconds = text.split(':').try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?));
    Duration::try_from_secs_f64(seconds?).ok()
}

#[cfg(fuzzing)]
pub(crate) fn read_listing_for_fuzzing(line: &str) {
    parse_line(line);
}
