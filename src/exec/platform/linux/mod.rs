//! Supervision on Linux: a subreaper, `/proc`, Landlock and seccomp. No root and no cgroups.
//!
//! The seccomp filters and the loss of privilege apply to the supervisor itself, once, and are
//! inherited. Only the Landlock rules are applied in each child.

mod files;
mod signals;
mod syscalls;
mod tree;

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use rustix::thread::CapabilitySet;

use super::super::isolation::SIGNAL_SCOPE_ABI;
use super::{Confinement, Launch, Pid, Platform, Role, Sample, Surroundings, process};
use signals::Gate;

pub(in super::super) fn strongest(plain: Confinement, highest_abi: u8) -> Confinement {
    let (landlock_abi, seccomp) = (files::kernel_abi().min(highest_abi), syscalls::is_available());
    let vet_signals = seccomp && landlock_abi < SIGNAL_SCOPE_ABI && Gate::is_available();
    Confinement { landlock_abi, seccomp, vet_signals, ..plain }
}

pub(super) struct Linux {
    landlock_abi: u8,
    ruleset: Option<OwnedFd>,
    gate: Option<Gate>,
}

impl Linux {
    pub(super) fn new(confinement: Confinement, role: Role) -> io::Result<Self> {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        if confinement.clean_environment {
            drop_privileges()?;
        }
        if confinement.seccomp {
            syscalls::restrict(confinement, role)?;
        }
        let gate = confinement.vet_signals.then(Gate::install).transpose()?;
        Ok(Self { landlock_abi: confinement.landlock_abi, ruleset: None, gate })
    }
}

pub(super) fn has_one_thread() -> bool {
    // A folder has two links, and one more for each subfolder.
    std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3)
}

/// Root keeps only the right to ignore file modes, without which `sudo` could not run a user's tools.
fn drop_privileges() -> io::Result<()> {
    rustix::thread::set_no_new_privs(true)?;
    let mut sets = rustix::thread::capabilities(None)?;
    sets.permitted &= CapabilitySet::DAC_OVERRIDE;
    sets.effective &= CapabilitySet::DAC_OVERRIDE;
    sets.inheritable = CapabilitySet::empty();
    Ok(rustix::thread::set_capabilities(None, sets)?)
}

/// A program's peak memory starts at the supervisor's, most of which is code that start-up used once.
fn shed_resident_memory() {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    // Later read-only parts of a file hold relocations, which the loader has written.
    let is_never_written = |line: &&str| line.contains(" r-xp ") || line.contains(" r--p 00000000 ");
    for line in maps.lines().filter(is_never_written).filter(|line| line.contains('/')) {
        let mut bounds = line.split(['-', ' ']).map_while(|address| usize::from_str_radix(address, 16).ok());
        if let Some((start, end)) = bounds.next().zip(bounds.next()) {
            // SAFETY: these pages are never written, so they are read again from their file when next needed.
            unsafe { libc::madvise(start as *mut c_void, end - start, libc::MADV_DONTNEED) };
        }
    }
    // Resets the high-water mark.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
}

/// Shared between the supervisor and its child until the child execs.
struct Handover<'a> {
    launch: &'a Launch,
    ruleset: Option<c_int>,
    error_number: Cell<c_int>,
}

extern "C" fn child_main(handover: *mut c_void) -> c_int {
    // SAFETY: the parent is suspended, so `handover` stays valid and unshared; only system calls follow.
    unsafe {
        let handover = &*handover.cast::<Handover>();
        let confine = || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) == 0
                && handover
                    .ruleset
                    .is_none_or(|ruleset| libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) == 0)
        };
        handover.error_number.set(handover.launch.become_program(confine));
        libc::_exit(127)
    }
}

impl Platform for Linux {
    fn prepare(&mut self, surroundings: &Surroundings, scratch: &Path) -> io::Result<()> {
        if self.landlock_abi > 0 {
            self.ruleset = Some(files::ruleset(self.landlock_abi, surroundings, scratch)?);
        }
        shed_resident_memory();
        Ok(())
    }

    /// As vfork does, which is cheaper than copying the supervisor's page tables.
    fn spawn(&self, launch: &Launch) -> io::Result<Pid> {
        let mut stack = [MaybeUninit::<u128>::uninit(); 4096];
        let handover = Handover {
            launch,
            ruleset: self.ruleset.as_ref().map(AsRawFd::as_raw_fd),
            error_number: Cell::new(0),
        };
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: the child has its own stack, and CLONE_VFORK holds this thread until the child execs or exits.
        let child = unsafe {
            libc::clone(
                child_main,
                stack.as_mut_ptr_range().end.cast(),
                flags,
                (&raw const handover).cast_mut().cast(),
            )
        };
        match handover.error_number.get() {
            _ if child < 0 => Err(io::Error::last_os_error()),
            0 => Ok(child),
            error_number => Err(process::failed_start(child, error_number)),
        }
    }

    fn sample_interval(&self) -> Duration {
        Duration::from_millis(10)
    }

    fn sample(&self, _leader: Pid) -> Sample {
        tree::sample()
    }

    /// Kills only the supervisor's own children and their groups, whose ids cannot have been reused.
    /// Their orphans become its children for the next call.
    fn kill_all(&self, _leader: Pid, has_children: bool) {
        for child in if has_children { tree::own_children() } else { Vec::new() } {
            signals::kill(-child, self.gate.as_ref());
            signals::kill(child, self.gate.as_ref());
        }
    }

    fn time_without_a_core(&self) -> Duration {
        tree::time_without_a_core()
    }

    fn unlinked_bytes(&self, scratch: &Path) -> u64 {
        tree::unlinked_bytes(scratch)
    }

    fn questions(&self) -> Option<BorrowedFd<'_>> {
        self.gate.as_ref().map(|gate| gate.listener.as_fd())
    }

    fn answer_question(&self) {
        self.gate.iter().for_each(Gate::answer);
    }
}
