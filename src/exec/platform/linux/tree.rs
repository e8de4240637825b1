//! Reads the supervisor's descendants from `/proc`. Any of them may vanish at any moment.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use super::super::super::ending::MAX_PROCESSES;
use super::{Pid, Sample};
use crate::units::Bytes;

pub(super) struct Status {
    parent: Pid,
    pub(super) group: Pid,
    is_zombie: bool,
    /// With the children that it has waited for.
    cpu_ticks: u64,
    resident_pages: u64,
}

impl Status {
    pub(super) fn read(pid: Pid) -> Option<Self> {
        let text = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name before this bracket is the program's to choose.
        let fields = str::from_utf8(&text[memchr::memrchr(b')', &text)? + 1..]).ok()?;
        let fields: Vec<&str> = fields.split_whitespace().collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            parent: number(1)? as Pid,
            group: number(2)? as Pid,
            is_zombie: fields[0] == "Z",
            cpu_ticks: (11..15).map(number).sum::<Option<u64>>()?,
            resident_pages: number(21)?,
        })
    }
}

fn numbered_entries(folder: String) -> impl Iterator<Item = Pid> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn threads(pid: Pid) -> impl Iterator<Item = Pid> {
    numbered_entries(format!("/proc/{pid}/task"))
}

fn children(parent: Pid) -> Vec<Pid> {
    static KERNEL_LISTS_CHILDREN: LazyLock<bool> =
        LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
    if !*KERNEL_LISTS_CHILDREN {
        let is_child = |pid: &Pid| Status::read(*pid).is_some_and(|status| status.parent == parent);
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

pub(super) fn own_children() -> Vec<Pid> {
    children(std::process::id() as Pid)
}

/// A parent is read before its children, so a child that it reaps meanwhile is never counted twice.
pub(super) fn descendants() -> Vec<(Pid, Status)> {
    let (mut found, mut pending, mut living) = (Vec::new(), own_children(), 0);
    while let Some(pid) = pending.pop().filter(|_| living <= MAX_PROCESSES) {
        if let Some(status) = Status::read(pid) {
            living += usize::from(!status.is_zombie);
            found.push((pid, status));
            pending.extend(children(pid));
        }
    }
    found
}

pub(super) fn is_descendant(pid: Pid) -> bool {
    let mut parents = std::iter::successors(Status::read(pid), |status| Status::read(status.parent));
    parents.any(|status| status.parent == std::process::id() as Pid)
}

pub(super) fn sample() -> Sample {
    let tree = descendants();
    let ticks: u64 = tree.iter().map(|(_, status)| status.cpu_ticks).sum();
    let resident = |status: &Status| status.resident_pages * rustix::param::page_size() as u64;
    let memory = match &tree[..] {
        [(_, only)] => resident(only),
        // After a fork, pages are shared; the proportional size counts each once.
        _ => {
            tree.iter().map(|(pid, status)| proportional_size(*pid).unwrap_or_else(|| resident(status))).sum()
        }
    };
    Sample {
        cpu: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
        memory: Bytes(memory),
        processes: tree.iter().filter(|(_, status)| !status.is_zombie).count(),
    }
}

/// `None` if the process hides its memory map, and 0 if it has ended.
fn proportional_size(pid: Pid) -> Option<u64> {
    let rollup = match fs::read_to_string(format!("/proc/{pid}/smaps_rollup")) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return None,
        rollup => rollup.unwrap_or_default(),
    };
    let size =
        rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok());
    Some(Bytes::kib(size.unwrap_or(0)).0)
}

/// The longest that any one thread has waited in the run queue.
pub(super) fn time_without_a_core() -> Duration {
    let waited = |pid: Pid, thread: Pid| {
        fs::read_to_string(format!("/proc/{pid}/task/{thread}/schedstat"))
            .ok()?
            .split(' ')
            .nth(1)?
            .parse()
            .ok()
    };
    let waits = descendants()
        .into_iter()
        .flat_map(|(pid, _)| threads(pid).filter_map(move |thread| waited(pid, thread)));
    Duration::from_nanos(waits.max().unwrap_or(0))
}

pub(super) fn unlinked_bytes(scratch: &Path) -> u64 {
    let mut sizes = HashMap::new();
    for (pid, _) in descendants() {
        for descriptor in numbered_entries(format!("/proc/{pid}/fd")) {
            let link = format!("/proc/{pid}/fd/{descriptor}");
            if fs::read_link(&link).is_ok_and(|target| target.starts_with(scratch))
                && let Some(file) = fs::metadata(&link).ok().filter(|file| file.nlink() == 0)
            {
                sizes.insert(file.ino(), file.len());
            }
        }
    }
    sizes.values().sum()
}
