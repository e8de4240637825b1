//! The broker decides the system calls that seccomp cannot, because a filter sees only numbers and cannot
//! know which file or process is meant.
//!
//! The broker is a thread of the supervisor that is outside the filter. The kernel suspends such a call and
//! sends it to the broker (`listener`), which lets it proceed, denies it, or carries it out itself. This
//! needs no namespaces and no privileges, which CI runners and containers often withhold.
//!
//! - `files` changes the modes and times of a program's files, and redirects `/tmp` and `/dev/shm`.
//! - `tmp` notices that a solution needs a `/tmp` of its own.
//! - `sockets` connects a program to the Unix sockets in its scratch folder.
//! - `processes` stops signals and scheduling changes from reaching other processes.
//! - `reading` records which paths a program accesses, for the cache.
//!
//! Unless reads are being recorded, only calls that change something come here, so most solutions never wait
//! for it.

mod files;
mod listener;
mod processes;
mod reading;
mod sockets;
mod state;
mod tmp;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};

use super::filter::Filter;
use super::syscalls;
use crate::exec::broker_report::BrokerReport;
use crate::exec::isolation::{Confinement, Role, SandboxProfile};
use crate::exec::platform::process::Pid;
use crate::parallel::lock;
use listener::{Answer, Call, Listener};
use reading::CallerMemory;
use state::BrokerState;
use tmp::TmpState;

/// A handle on the broker thread, shared between that thread and the supervisor's main thread.
#[derive(Clone)]
pub(super) struct Broker {
    state: Arc<Mutex<BrokerState>>,
    /// Set when a signal has interrupted a call that was waiting for the broker.
    has_missed_a_call: Arc<AtomicBool>,
}

/// Whether a broker can be started. That needs Linux 5.9, and some containers already use the one seccomp
/// listener that a process may have.
pub(crate) fn is_available() -> bool {
    // A filter applies only to the thread that installs it, so a throwaway thread can try.
    let can_listen = || std::thread::spawn(|| Filter::new().install_with_listener().is_ok()).join();
    is_kernel_new_enough() && can_listen().unwrap_or(false)
}

fn is_kernel_new_enough() -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let version: Vec<u32> = release.split('.').map_while(|part| part.parse().ok()).collect();
    version[..] >= [5, 9][..]
}

impl Broker {
    /// Starts the broker thread, and then installs `filter` on the calling thread.
    pub(super) fn start(
        filter: &Filter,
        scratch: &Path,
        confinement: Confinement,
        role: Role,
    ) -> io::Result<Self> {
        if !is_kernel_new_enough() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let state = BrokerState {
            scratch: std::fs::File::open(scratch)?.into(),
            scratch_path: scratch.into(),
            records_reads: confinement.records_reads,
            caller_memory: CallerMemory::default(),
            tmp: TmpState::new(confinement, role)?,
            writable: Vec::new(),
            report: BrokerReport::default(),
        };
        let broker = Self { state: Arc::new(Mutex::new(state)), has_missed_a_call: Arc::default() };
        let in_thread = broker.clone();
        // A thread started after the filter would be under it too.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            if let Ok(listener) = receiver.recv() {
                in_thread.serve(&listener);
            }
        })?;
        sender.send(Listener::new(filter.install_with_listener()?)).map_err(io::Error::other)?;
        Ok(broker)
    }

    /// Sets the profile of the following programs.
    pub(super) fn prepare(&self, profile: &SandboxProfile, scratch: &Path) {
        let mut state = self.state();
        state.writable = profile.writable.iter().map(PathBuf::from).chain([scratch.into()]).collect();
        state.tmp.prepare(profile, scratch);
    }

    /// Returns what programs have done since the last call, and starts a new report.
    pub(super) fn take_report(&self) -> BrokerReport {
        let records_reads = self.state().records_reads;
        if records_reads {
            // A missed call is noticed only when the next one arrives, so this makes one.
            let _ = rustix::fs::access("/", rustix::fs::Access::EXISTS);
            self.state().reads().was_interrupted = self.has_missed_a_call.swap(false, Ordering::Relaxed);
        }
        let mut state = self.state();
        state.caller_memory.close();
        std::mem::take(&mut state.report)
    }

    /// Answers calls for as long as the supervisor lives. The supervisor's own calls always proceed.
    fn serve(&self, listener: &Listener) {
        let supervisor = std::process::id() as Pid;
        let mut expected_id = None;
        loop {
            let Some(call) = listener.receive() else { continue };
            // The kernel numbers the calls in a row, and withdraws one that a signal interrupts.
            if expected_id.is_some_and(|expected| expected != call.id) {
                self.has_missed_a_call.store(true, Ordering::Relaxed);
            }
            expected_id = Some(call.id.wrapping_add(1));
            let answer =
                if call.caller == supervisor { Ok(Answer::Proceed) } else { self.state().decide(&call) };
            let answer =
                answer.unwrap_or_else(|error| Answer::Fail(error.raw_os_error().unwrap_or(libc::EPERM)));
            if !call.answer(answer) {
                self.has_missed_a_call.store(true, Ordering::Relaxed);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, BrokerState> {
        lock(&self.state)
    }
}

impl BrokerState {
    /// Decides one call of the program. An error becomes the call's error number.
    fn decide(&mut self, call: &Call) -> io::Result<Answer> {
        if self.records_reads {
            self.record_call(call);
        }
        match call.number {
            _ if reading::only_reads(call) => Ok(Answer::Proceed),
            number if syscalls::SIGNALLING.contains(&number) => Ok(processes::check_signal(call)),
            number if syscalls::SYSTEM_IPC.contains(&number) => {
                Ok(self.refuse("System V or POSIX message IPC"))
            }
            number if syscalls::SCHEDULING.contains(&number) => {
                Ok(processes::allow_if_in_program(call.integer(0)))
            }
            libc::SYS_prlimit64 => Ok(processes::allow_if_in_program(call.integer(0))),
            libc::SYS_setpriority => Ok(processes::allow_if_in_program(call.integer(1))),
            libc::SYS_socket => Ok(self.open_socket(call)),
            libc::SYS_connect => self.connect(call),
            _ => {
                self.report.may_have_changed_files = true;
                self.note_tmp_changes(call);
                self.change_files(call)
            }
        }
    }
}
