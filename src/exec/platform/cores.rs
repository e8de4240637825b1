//! Pins the two programs of an interactive run to one core.
//!
//! They never run at the same time anyway. Waking a process on another core costs the waker CPU time, which
//! would count towards its time limit.

use super::process::Pid;

/// While this guard lives, the programs that two supervisors start run on the core that its creator was on.
pub(crate) struct SharedCore {
    /// The affinity to restore for each supervisor.
    #[cfg(target_os = "linux")]
    former: Vec<(rustix::process::Pid, rustix::thread::CpuSet)>,
}

impl SharedCore {
    /// Pins `supervisors`. This is only an optimisation, so a refusal by the system is ignored.
    #[cfg(target_os = "linux")]
    pub(crate) fn among(supervisors: [Pid; 2]) -> Self {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

        let mut former = Vec::new();
        let core = sched_getcpu();
        if core >= CpuSet::MAX_CPU {
            return Self { former };
        }
        let mut only = CpuSet::new();
        only.set(core);
        for supervisor in supervisors.into_iter().filter_map(rustix::process::Pid::from_raw) {
            if let Ok(cores) = sched_getaffinity(Some(supervisor))
                && sched_setaffinity(Some(supervisor), &only).is_ok()
            {
                former.push((supervisor, cores));
            }
        }
        Self { former }
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn among(_supervisors: [Pid; 2]) -> Self {
        Self {}
    }
}

#[cfg(target_os = "linux")]
impl Drop for SharedCore {
    fn drop(&mut self) {
        for (supervisor, cores) in &self.former {
            let _ = rustix::thread::sched_setaffinity(Some(*supervisor), cores);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_core_is_shared_only_for_a_while() {
        let start = || std::process::Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
        let children = [start(), start()];
        let ids = children.each_ref().map(|child| child.id() as Pid);
        let cores =
            || ids.map(|id| rustix::thread::sched_getaffinity(rustix::process::Pid::from_raw(id)).unwrap());
        let before = cores();

        let shared = SharedCore::among(ids);
        let [first, second] = cores();
        assert_eq!(first, second);
        assert_eq!(first.count(), 1);

        drop(shared);
        assert_eq!(cores(), before);
        for mut child in children {
            child.wait().unwrap();
        }
    }
}
