//! Supervision with only what every Unix has: a process group, resource limits and `ps`.

use std::cell::Cell;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::time::{Duration, Instant};

use super::{Launch, Pid, Platform, Sample, process};
use crate::units::Bytes;

/// What the samples of the current run add up to.
#[derive(Default)]
pub(super) struct Portable {
    sampled_at: Cell<Option<Instant>>,
    /// On a core or waiting for one.
    runnable: Cell<Duration>,
    cpu: Cell<Duration>,
}

impl Platform for Portable {
    fn spawn(&self, launch: &Launch) -> io::Result<Pid> {
        self.sampled_at.set(Some(Instant::now()));
        self.runnable.take();
        self.cpu.take();
        let (mut failure, failure_end) = io::pipe()?;
        // SAFETY: the supervisor has one thread, and the child only makes system calls before it execs or exits.
        let child = unsafe {
            let child = libc::fork();
            if child == 0 {
                let error_number = launch.become_program(|| true).to_ne_bytes();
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

    /// Gives the largest process's memory, since a sum would count shared pages twice.
    fn sample(&self, leader: Pid) -> Sample {
        let columns = ["pgid=", "state=", "time=", "rss="].into_iter().flat_map(|column| ["-o", column]);
        let listing = Command::new("/bin/ps").arg("-A").args(columns).output();
        let listing =
            listing.map(|listing| String::from_utf8_lossy(&listing.stdout).into_owned()).unwrap_or_default();
        let (mut sample, mut is_runnable) = (Sample::default(), false);
        for line in listing.lines() {
            if let [group, state, time, resident] = line.split_whitespace().collect::<Vec<_>>()[..]
                && group.parse() == Ok(leader)
            {
                is_runnable |= state.starts_with('R');
                sample.cpu += clock_time(time).unwrap_or_default();
                sample.memory = sample.memory.max(Bytes::kib(resident.parse().unwrap_or(0)));
                sample.processes += 1;
            }
        }
        let previous = self.sampled_at.replace(Some(Instant::now()));
        if let Some(previous) = previous.filter(|_| is_runnable) {
            self.runnable.set(self.runnable.get() + previous.elapsed());
        }
        self.cpu.set(self.cpu.get().max(sample.cpu));
        sample
    }

    fn time_without_a_core(&self) -> Duration {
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

/// Reads `[HH:]MM:SS[.ss]`.
fn clock_time(text: &str) -> Option<Duration> {
    let seconds = text.split(':').try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?));
    Duration::try_from_secs_f64(seconds?).ok()
}
