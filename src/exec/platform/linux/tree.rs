//! Reads a tree of processes from `/proc`. Any of them may vanish at any moment.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use crate::exec::platform::Pid;
use crate::exec::termination::MAX_PROCESSES;

/// The kernel's `PF_FORKNOEXEC`.
const FORKED_WITHOUT_EXEC: u64 = 0x40;

pub(super) struct Status {
    pub(super) parent: Pid,
    pub(super) group: Pid,
    pub(super) is_zombie: bool,
    pub(super) is_stopped: bool,
    pub(super) is_before_exec: bool,
    /// With the children that it has waited for.
    pub(super) cpu_ticks: u64,
    pub(super) resident_pages: u64,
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
            is_stopped: fields[0] == "T",
            is_before_exec: number(6)? & FORKED_WITHOUT_EXEC != 0,
            cpu_ticks: (11..15).map(number).sum::<Option<u64>>()?,
            resident_pages: number(21)?,
        })
    }
}

pub(super) fn numbered_entries(folder: String) -> impl Iterator<Item = Pid> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

pub(super) fn threads(pid: Pid) -> impl Iterator<Item = Pid> {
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
pub(super) fn descendants(ancestor: Pid) -> Vec<(Pid, Status)> {
    let mut found = Vec::new();
    let mut pending = children(ancestor);
    let mut living = 0;
    while living <= MAX_PROCESSES
        && let Some(pid) = pending.pop()
    {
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
