//! Supervises and isolates programs on Linux, without root or cgroups.
//!
//! - The supervisor is a *subreaper*, so it adopts a program's orphans and can find, measure and kill every
//!   descendant. `proc` reads their usage.
//! - *Landlock* restricts which files a program may read and write. `ruleset` builds the rules.
//! - *seccomp* denies what Landlock does not cover, such as the network. `syscalls` is the policy, and
//!   `filter` turns it into BPF.
//! - The `broker` decides the calls for which a filter cannot see enough.
//! - Only `private_tmp` uses namespaces, and only for a run that has shown that it needs them.
//!
//! The seccomp filter and the loss of privileges apply once, to the supervisor itself, and programs inherit
//! them. Only the Landlock rules differ between programs, so `spawn` applies those in each child.

pub(super) mod broker;
mod filter;
mod private_tmp;
mod proc;
mod ruleset;
mod spawn;
mod syscalls;

use std::ffi::c_void;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use procfs_core::FromRead;
use procfs_core::process::{MMPermissions, MMapPath, MemoryMap, MemoryMaps};
use rustix::process::Signal;
use rustix::thread::CapabilitySet;

use super::interface::{Partner, PartnerTime, Platform, UsageSample};
use super::process::{Pid, PreparedCommand};
use crate::exec::broker_report::BrokerReport;
use crate::exec::isolation::{Confinement, Role, SIGNAL_SCOPE_ABI, SandboxProfile};
use crate::exec::scratch::TMP;
use crate::units::Bytes;
use broker::Broker;
pub(crate) use private_tmp::PrivateTmp;

/// Adds to `plain` every feature that this kernel has, using no Landlock version above `highest_abi`.
pub(crate) fn strongest(plain: Confinement, highest_abi: u8) -> Confinement {
    let landlock_abi = ruleset::kernel_abi().min(highest_abi);
    let seccomp = syscalls::is_available();
    let broker_checks_signals =
        seccomp && plain.wants_broker && landlock_abi < SIGNAL_SCOPE_ABI && broker::is_available();
    Confinement { landlock_abi, seccomp, broker_checks_signals, ..plain }
}

/// The Linux [`Platform`].
pub(super) struct Linux {
    landlock_abi: u8,
    /// It is `/tmp` if that is private, and so belongs to the program as its scratch folder does.
    private_tmp: Option<&'static Path>,
    /// The Landlock rules of the current profile.
    ruleset: Option<OwnedFd>,
    broker: Option<Broker>,
}

impl Linux {
    /// Makes this process a subreaper, and irreversibly confines it.
    pub(super) fn new(confinement: Confinement, role: Role, scratch: &Path) -> io::Result<Self> {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        if confinement.clean_environment {
            drop_privileges()?;
        }
        let broker = if confinement.seccomp { filter_calls(confinement, role, scratch)? } else { None };
        let private_tmp = confinement.has_private_tmp.then_some(Path::new(TMP));
        Ok(Self { landlock_abi: confinement.landlock_abi, private_tmp, ruleset: None, broker })
    }

    /// The folders whose contents are measured, and are removed after a run.
    fn own_folders<'a>(&self, scratch: &'a Path) -> Vec<&'a Path> {
        self.private_tmp.into_iter().chain([scratch]).collect()
    }
}

/// Installs the seccomp filter, with a broker if the system allows one.
fn filter_calls(confinement: Confinement, role: Role, scratch: &Path) -> io::Result<Option<Broker>> {
    if confinement.wants_broker {
        match Broker::start(&syscalls::with_broker(confinement, role), scratch, confinement, role) {
            Ok(broker) => return Ok(Some(broker)),
            Err(error) if confinement.broker_checks_signals => return Err(error),
            Err(_) => {}
        }
    }
    syscalls::without_broker(confinement, role).install()?;
    Ok(None)
}

/// Whether this process has a single thread, so that it is safe to fork.
pub(crate) fn has_one_thread() -> bool {
    // A folder has two links, and one more for each subfolder.
    std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3)
}

/// Drops every capability except that of ignoring file modes, without which `sudo casejudge` could not run
/// the user's tools.
fn drop_privileges() -> io::Result<()> {
    rustix::thread::set_no_new_privs(true)?;
    let mut sets = rustix::thread::capabilities(None)?;
    sets.permitted &= CapabilitySet::DAC_OVERRIDE;
    sets.effective &= CapabilitySet::DAC_OVERRIDE;
    sets.inheritable = CapabilitySet::empty();
    Ok(rustix::thread::set_capabilities(None, sets)?)
}

/// Shrinks the supervisor's resident memory, and resets its peak.
///
/// A program's peak memory starts at the supervisor's, most of which is code that only start-up used.
fn release_resident_memory() {
    let is_file = |map: &MemoryMap| matches!(map.pathname, MMapPath::Path(_));
    // Later read-only parts of a file hold relocations, which the loader has written.
    let is_never_written = |map: &MemoryMap| {
        let read_only = MMPermissions::READ | MMPermissions::PRIVATE;
        map.perms == read_only | MMPermissions::EXECUTE || (map.perms == read_only && map.offset == 0)
    };
    let maps = MemoryMaps::from_file("/proc/self/maps").into_iter().flatten();
    // Collecting first lets the parser's code be released with the rest.
    let ranges: Vec<_> = maps.filter(is_file).filter(is_never_written).map(|map| map.address).collect();
    for (start, end) in ranges {
        // SAFETY: these pages are never written, so they are read again from their file when next needed.
        unsafe { libc::madvise(start as *mut c_void, (end - start) as usize, libc::MADV_DONTNEED) };
    }
    // Resets the high-water mark.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
}

impl Platform for Linux {
    fn prepare(&mut self, profile: &SandboxProfile, scratch: &Path) -> io::Result<()> {
        if self.landlock_abi > 0 {
            self.ruleset = Some(ruleset::build(self.landlock_abi, profile, &self.own_folders(scratch))?);
        }
        if let Some(broker) = &self.broker {
            broker.prepare(profile, scratch);
        }
        release_resident_memory();
        Ok(())
    }

    fn spawn(&self, command: &PreparedCommand) -> io::Result<Pid> {
        spawn::spawn(command, self.ruleset.as_ref())
    }

    fn sample_interval(&self) -> Duration {
        Duration::from_millis(10)
    }

    fn sample(&self, _leader: Pid, _partner: Option<Partner>, unimportant_memory: Bytes) -> UsageSample {
        proc::sample(unimportant_memory)
    }

    /// Kills only the supervisor's direct children and their groups, because those ids cannot have been
    /// reused. Their orphans become its children, for the next call to kill.
    fn kill_all(&self, _leader: Pid, has_children: bool) {
        if !has_children {
            return;
        }
        for child in proc::direct_children().into_iter().filter_map(rustix::process::Pid::from_raw) {
            let _ = rustix::process::kill_process_group(child, Signal::KILL);
            let _ = rustix::process::kill_process(child, Signal::KILL);
        }
    }

    fn time_waiting_for_a_core(&self) -> Duration {
        proc::time_waiting_for_a_core()
    }

    fn partner_time(&self, partner: Partner) -> PartnerTime {
        proc::partner_time(partner)
    }

    fn unlinked_bytes(&self, scratch: &Path) -> u64 {
        proc::unlinked_bytes(&self.own_folders(scratch))
    }

    fn bytes_written(&self) -> Option<u64> {
        proc::bytes_written()
    }

    fn take_report(&self) -> Option<BrokerReport> {
        self.broker.as_ref().map(Broker::take_report)
    }
}
