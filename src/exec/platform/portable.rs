//! Supervision with only what every Unix has: a process group, resource limits and `ps`.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::time::Duration;

use super::{Launch, Pid, Platform, Sample, process};
use crate::units::Bytes;

pub(super) struct Portable;

impl Platform for Portable {
    fn spawn(&self, launch: &Launch) -> io::Result<Pid> {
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

    /// Gives the largest process's memory, since a sum would count shared pages twice. CPU time is known at the end.
    fn sample(&self, leader: Pid) -> Sample {
        let listing = Command::new("/bin/ps").args(["-A", "-o", "pgid=", "-o", "rss="]).output();
        let listing =
            listing.map(|listing| String::from_utf8_lossy(&listing.stdout).into_owned()).unwrap_or_default();
        let sizes = listing.lines().filter_map(|line| {
            let (group, resident) = line.trim().split_once(' ')?;
            resident.trim().parse().ok().filter(|_| group.parse() == Ok(leader)).map(Bytes::kib)
        });
        Sample {
            memory: sizes.clone().max().unwrap_or_default(),
            processes: sizes.count(),
            ..Sample::default()
        }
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
