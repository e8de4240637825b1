//! Reads from `/proc` which processes a program has, and what they use. Any process may vanish at any moment,
//! so a failed read means that it has ended.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use procfs_core::FromRead;
use procfs_core::process::{Io, Schedstat, Stat, StatFlags};

use crate::exec::platform::interface::{Partner, PartnerTime, UsageSample};
use crate::exec::platform::process::Pid;
use crate::exec::termination::MAX_PROCESSES;
use crate::units::Bytes;

/// The fields of `/proc/PID/stat` that the supervisor uses.
pub(super) struct ProcessStatus {
    pub(super) parent: Pid,
    pub(super) group: Pid,
    pub(super) is_zombie: bool,
    /// Whether a signal has stopped it, as Ctrl-Z does.
    pub(super) is_stopped: bool,
    /// Whether it was forked and has not called exec since.
    pub(super) is_before_exec: bool,
    /// Its CPU time in clock ticks, including that of the children that it has reaped.
    pub(super) cpu_ticks: u64,
    pub(super) resident_pages: u64,
}

impl ProcessStatus {
    /// Returns `None` if the process or thread no longer exists.
    pub(super) fn read(pid: Pid) -> Option<Self> {
        // A process that is being reaped has no group, and none of its other fields means anything.
        let stat = Stat::from_file(format!("/proc/{pid}/stat")).ok().filter(|stat| stat.pgrp >= 0)?;
        Some(Self {
            parent: stat.ppid,
            group: stat.pgrp,
            is_zombie: stat.state == 'Z',
            is_stopped: stat.state == 'T',
            is_before_exec: stat.flags & StatFlags::PF_FORKNOEXEC.bits() != 0,
            cpu_ticks: (stat.utime + stat.stime).saturating_add_signed(stat.cutime + stat.cstime),
            resident_pages: stat.rss,
        })
    }
}

/// The entries of `folder` whose names are numbers: processes, threads or descriptors.
fn numbered_entries(folder: String) -> impl Iterator<Item = Pid> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn threads(pid: Pid) -> impl Iterator<Item = Pid> {
    numbered_entries(format!("/proc/{pid}/task"))
}

/// The direct children of `parent`. A kernel that does not list them needs a scan of all processes.
fn children(parent: Pid) -> Vec<Pid> {
    static KERNEL_LISTS_CHILDREN: LazyLock<bool> =
        LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
    if !*KERNEL_LISTS_CHILDREN {
        let is_child = |pid: &Pid| ProcessStatus::read(*pid).is_some_and(|status| status.parent == parent);
        return numbered_entries("/proc".into()).filter(is_child).collect();
    }
    let lists = threads(parent)
        .filter_map(|thread| fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")).ok());
    let mut children: Vec<Pid> =
        lists.collect::<String>().split_whitespace().filter_map(|pid| pid.parse().ok()).collect();
    // A child is listed twice if the thread that made it ends meanwhile.
    children.sort_unstable();
    children.dedup();
    children
}

/// The direct children of this process, which include the orphans that it has adopted.
pub(super) fn direct_children() -> Vec<Pid> {
    children(std::process::id() as Pid)
}

/// Lists the processes below `ancestor`, and stops once it has seen more than [`MAX_PROCESSES`] living ones.
///
/// A parent is read before its children, so the CPU time of a child that it reaps meanwhile is never counted
/// twice.
pub(super) fn descendants(ancestor: Pid) -> Vec<(Pid, ProcessStatus)> {
    let mut found = Vec::new();
    let mut pending = children(ancestor);
    let mut living = 0;
    while living <= MAX_PROCESSES
        && let Some(pid) = pending.pop()
    {
        if let Some(status) = ProcessStatus::read(pid) {
            living += usize::from(!status.is_zombie);
            found.push((pid, status));
            pending.extend(children(pid));
        }
    }
    found
}

/// Whether `pid` is below this process in the process tree.
pub(super) fn is_descendant(pid: Pid) -> bool {
    let mut parents =
        std::iter::successors(ProcessStatus::read(pid), |status| ProcessStatus::read(status.parent));
    parents.any(|status| status.parent == std::process::id() as Pid)
}

/// An estimate of the time to wake a thread on an idle core, which no kernel counter includes.
const WAKE_UP_LATENCY: Duration = Duration::from_micros(25);

/// The processes of the program that this supervisor is running.
fn program_processes() -> Vec<(Pid, ProcessStatus)> {
    descendants(std::process::id() as Pid)
}

/// Measures the program that this supervisor is running.
pub(super) fn sample(unimportant_memory: Bytes) -> UsageSample {
    let processes = program_processes();
    let judge = std::os::unix::process::parent_id() as Pid;
    UsageSample {
        cpu: cpu_time(&processes),
        memory: memory(&processes, unimportant_memory),
        processes: processes.iter().filter(|(_, status)| !status.is_zombie).count(),
        is_judge_stopped: ProcessStatus::read(judge).is_some_and(|status| status.is_stopped),
    }
}

fn cpu_time(processes: &[(Pid, ProcessStatus)]) -> Duration {
    let ticks: u64 = processes.iter().map(|(_, status)| status.cpu_ticks).sum();
    Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
}

/// The resident memory of `processes`, with shared pages counted once.
///
/// That takes milliseconds to find out, so a plain sum is returned if it is no more than `unimportant`.
fn memory(processes: &[(Pid, ProcessStatus)], unimportant: Bytes) -> Bytes {
    let resident = |status: &ProcessStatus| status.resident_pages * rustix::param::page_size() as u64;
    let sum = Bytes(processes.iter().map(|(_, status)| resident(status)).sum());
    if processes.len() == 1 || sum <= unimportant {
        return sum;
    }
    let mut total = 0;
    for (pid, status) in processes {
        let parent = processes.iter().find(|(pid, _)| *pid == status.parent);
        if parent.is_some_and(|(_, parent)| shares_parent_memory(*pid, status, parent)) {
            continue;
        }
        // Forked processes share pages. The proportional set size divides each page among its users.
        total += proportional_size(Path::new(&format!("/proc/{pid}"))).unwrap_or_else(|| resident(status));
    }
    Bytes(total)
}

/// Whether `child` is between vfork and exec, as in `system()`. It then reports all of its parent's memory.
fn shares_parent_memory(child: Pid, status: &ProcessStatus, parent: &ProcessStatus) -> bool {
    const KCMP_VM: libc::c_int = 1;
    if !status.is_before_exec {
        return false;
    }
    // SAFETY: the call takes no pointers.
    match unsafe { libc::syscall(libc::SYS_kcmp, child, status.parent, KCMP_VM, 0usize, 0usize) } {
        0 => true,
        1.. => false,
        // Not every kernel or container has `kcmp`. A real fork does not inherit its parent's resident file
        // pages, so equal sizes indicate a vfork.
        _ => status.resident_pages == parent.resident_pages,
    }
}

/// The proportional set size, in bytes, of the process whose folder in `/proc` is `process`.
///
/// It is 0 if the process has ended, and `None` if the process hides its memory map or the kernel has none to
/// show.
fn proportional_size(process: &Path) -> Option<u64> {
    for name in ["smaps_rollup", "smaps"] {
        match fs::read(process.join(name)) {
            Ok(map) => return Some(sum_of_proportional_sizes(&String::from_utf8_lossy(&map))),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return None,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(_) => return Some(0),
        }
    }
    if process.exists() { None } else { Some(0) }
}

/// Adds up the `Pss:` lines of `smaps`.
///
/// `procfs_core` is not used here. It rejects the whole file if the name of one mapped file is not UTF-8, and
/// the program chooses those names.
fn sum_of_proportional_sizes(map: &str) -> u64 {
    let sizes = map.lines().filter_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next());
    Bytes::kib(sizes.filter_map(|size| size.parse::<u64>().ok()).sum()).0
}

/// The scheduler's counters for one thread.
#[derive(Default)]
struct SchedulerStats {
    running: Duration,
    /// The time for which it was runnable but had no core.
    waiting: Duration,
    /// The number of times that it was given a core.
    timeslices: u32,
}

impl SchedulerStats {
    fn read(process: Pid, thread: Pid) -> Option<Self> {
        let stat = Schedstat::from_file(format!("/proc/{process}/task/{thread}/schedstat")).ok()?;
        Some(Self {
            running: Duration::from_nanos(stat.sum_exec_runtime),
            waiting: Duration::from_nanos(stat.run_delay),
            timeslices: stat.pcount.try_into().unwrap_or(u32::MAX),
        })
    }

    /// The counters of the thread that has waited longest for a core.
    fn most_delayed(processes: &[(Pid, ProcessStatus)]) -> Self {
        let mut all_stats = Vec::new();
        for (process, _) in processes {
            all_stats.extend(threads(*process).filter_map(|thread| Self::read(*process, thread)));
        }
        all_stats.into_iter().max_by_key(|stats| stats.waiting).unwrap_or_default()
    }
}

/// How long the running program has been ready to run without getting a core.
pub(super) fn time_waiting_for_a_core() -> Duration {
    SchedulerStats::most_delayed(&program_processes()).waiting
}

/// Measures what the other program of an interactive run, and the relay thread, have used.
pub(super) fn partner_time(partner: Partner) -> PartnerTime {
    let processes = descendants(partner.supervisor);
    let stats = SchedulerStats::most_delayed(&processes);
    let judge = std::os::unix::process::parent_id() as Pid;
    let relay = SchedulerStats::read(judge, partner.relay_thread).unwrap_or_default();
    PartnerTime {
        working: cpu_time(&processes),
        // Each time that the partner runs, it is woken and then wakes the other side.
        delayed: stats.waiting + WAKE_UP_LATENCY * 2 * stats.timeslices,
        relaying: relay.running + relay.waiting + WAKE_UP_LATENCY * relay.timeslices,
    }
}

/// The total that this process and its reaped children have ever written, to any file or pipe.
pub(super) fn bytes_written() -> Option<u64> {
    Some(Io::from_file("/proc/self/io").ok()?.wchar)
}

/// The total size of the files in `folders` that the program has deleted but still holds open.
pub(super) fn unlinked_bytes(folders: &[&Path]) -> u64 {
    let mut sizes = HashMap::new();
    for (pid, _) in program_processes() {
        for descriptor in numbered_entries(format!("/proc/{pid}/fd")) {
            let link = format!("/proc/{pid}/fd/{descriptor}");
            if fs::read_link(&link)
                .is_ok_and(|target| folders.iter().any(|folder| target.starts_with(folder)))
                && let Ok(file) = fs::metadata(&link)
                && file.nlink() == 0
            {
                sizes.insert(file.ino(), file.len());
            }
        }
    }
    sizes.values().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_read_whatever_it_calls_itself() {
        let read = || {
            rustix::thread::set_name(c"a) Z 0 (\xff").unwrap();
            ProcessStatus::read(rustix::thread::gettid().as_raw_pid()).unwrap()
        };
        let status = std::thread::spawn(read).join().unwrap();
        assert_eq!(status.parent, std::os::unix::process::parent_id() as Pid);
        assert!(!status.is_zombie && status.resident_pages > 0);
    }

    #[test]
    fn memory_is_measured_without_smaps_rollup() {
        let process = tempfile::tempdir().unwrap();
        assert_eq!(proportional_size(process.path()), None, "the caller falls back on the resident size");
        fs::write(process.path().join("smaps"), "Pss: 3 kB\nPss_Dirty: 1 kB\nSwapPss: 9 kB\nPss: 4 kB\n")
            .unwrap();
        assert_eq!(proportional_size(process.path()), Some(7 << 10));
        fs::write(process.path().join("smaps_rollup"), "Pss: 8 kB\n").unwrap();
        assert_eq!(proportional_size(process.path()), Some(8 << 10));
        assert_eq!(proportional_size(&process.path().join("ended")), Some(0));
    }
}
