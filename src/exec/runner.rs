//! The judge's end of one supervisor.

use std::io;
use std::net::Shutdown;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::hindrance::{self, Footprint, IsolationFailure};
use super::platform::{Birth, Partner, Pid, Twin};
use super::protocol::{self, Job, Outcome, Reply, Request, Setup, Surroundings};
use super::scratch::{Scratch, Usage};
use super::{Confinement, ExceededLimit, Invocation, Place, Program, ReadLog, Reads, Role, Termination};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::model::Driver;
use crate::units::Bytes;

pub(crate) struct Runner {
    pub(super) role: Role,
    pub(super) socket: UnixStream,
    pub(super) confinement: Confinement,
    pub(super) cancel: Cancels,
    /// Where the reads of the lease's program are to be added.
    pub(super) read_log: Option<(ReadLog, Program)>,
    // Fields are dropped in order: the supervisor has to be gone before its folder goes.
    process: Twin,
    pub(super) scratch: Scratch,
    prepared: Option<Arc<Surroundings>>,
    current: Option<Current>,
}

/// The switches that end a program.
pub(super) struct Cancels {
    of_pool: Cancel,
    pub(super) of_lease: Option<Cancel>,
}

impl Cancels {
    pub(super) fn check(&self) -> Result<()> {
        self.of_pool.check()?;
        self.of_lease.as_ref().map_or(Ok(()), Cancel::check)
    }
}

/// The run that is under way.
struct Current {
    /// What its folders held when it started.
    provided: Usage,
    workshop: Option<PathBuf>,
    output_limit: Bytes,
    /// Where the program's driver writes its status, if it does.
    status_path: Option<PathBuf>,
}

/// All that is known of a run, apart from its standard output.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProcessResult {
    pub(crate) termination: Termination,
    /// The start and the end of standard error, escaped.
    pub(crate) stderr: String,
    pub(crate) hindrance: IsolationFailure,
    /// The status that the program's driver wrote. See [`Driver::STATUS_VARIABLE`].
    pub(crate) driver_status: Option<String>,
    /// Whether it may have written files, even if it left none.
    pub(crate) may_have_written_files: bool,
    /// `None` unless its lease asked for them, and the system can tell.
    #[serde(skip)]
    pub(crate) reads: Option<Reads>,
    /// The size of the files that it left.
    pub(super) files: Bytes,
    /// All that it wrote anywhere. It is counted only in a dialogue.
    pub(super) bytes_written: Option<Bytes>,
}

#[cfg(test)]
impl ProcessResult {
    pub(crate) fn with(termination: Termination) -> Self {
        Self {
            termination,
            stderr: String::new(),
            hindrance: IsolationFailure::default(),
            driver_status: None,
            may_have_written_files: false,
            reads: None,
            files: Bytes(0),
            bytes_written: None,
        }
    }
}

impl Runner {
    pub(super) fn launch(birth: Birth, confinement: Confinement, role: Role, cancel: Cancel) -> Result<Self> {
        let scratch = Scratch::create()?;
        let launch = || {
            let (socket, far_end) = UnixStream::pair()?;
            protocol::send(&socket, &Setup { scratch: scratch.root.clone().into(), confinement, role }, &[])?;
            let process = Twin::start(birth, far_end.into())?;
            io::Result::Ok((socket, process))
        };
        let (socket, process) =
            launch().map_err(|error| Error::setup(format!("cannot start a supervisor: {error}")))?;
        let cancel = Cancels { of_pool: cancel, of_lease: None };
        Ok(Self {
            role,
            socket,
            confinement,
            cancel,
            read_log: None,
            process,
            scratch,
            prepared: None,
            current: None,
        })
    }

    /// The working folder of programs run here. Files put in it before a run do not count as its output.
    pub(crate) fn working_folder(&mut self) -> &Path {
        self.scratch.mark_changed();
        &self.scratch.working_folder
    }

    pub(super) fn supervisor(&self) -> Pid {
        self.process.id()
    }

    pub(super) fn start(
        &mut self,
        invocation: &Invocation,
        partner: Option<Partner>,
        streams: [BorrowedFd; 3],
    ) -> Result<()> {
        self.cancel.check()?;
        let Invocation { program, limits, .. } = invocation;
        let (folder, workshop) = match &program.place {
            Place::EmptyFolder | Place::CopyOf(_) => (self.scratch.working_folder.clone(), None),
            Place::Fixed(folder) => (folder.clone(), None),
            Place::Workshop(folder) => (folder.clone(), Some(folder.clone())),
        };
        let provided = self.usage(workshop.as_deref());
        let mut arguments = program.command_line(limits);
        arguments.extend(invocation.arguments.iter().cloned());
        let writes_status = program.driver.as_ref().is_some_and(|driver| driver.writes_status);
        let status_path = writes_status.then(|| self.scratch.root.join(".casejudge-status"));
        let mut variables = program.variables(limits);
        variables.extend(status_path.iter().map(|path| (Driver::STATUS_VARIABLE.into(), path.into())));
        let job = Job {
            arguments,
            variables,
            folder: folder.into(),
            is_workshop: workshop.is_some(),
            limits: program.enforced(*limits),
            provided,
            partner,
        };
        self.current = Some(Current { provided, workshop, output_limit: limits.output, status_path });
        if !self.prepared.as_ref().is_some_and(|prepared| Arc::ptr_eq(prepared, &program.surroundings)) {
            protocol::send(&self.socket, &Request::Prepare(Arc::clone(&program.surroundings)), &[])
                .map_err(lost)?;
            self.prepared = Some(Arc::clone(&program.surroundings));
        }
        protocol::send(&self.socket, &Request::Run(job), &streams).map_err(lost)
    }

    fn usage(&mut self, workshop: Option<&Path>) -> Usage {
        let usage = self.scratch.usage();
        workshop.map_or(usage, |folder| usage.with(folder))
    }

    pub(super) fn stop(&self) -> Result<()> {
        protocol::send(&self.socket, &Request::Stop, &[]).map_err(lost)
    }

    /// The supervisor takes the closed socket as the order to end its program and leave.
    pub(super) fn dismiss(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    /// Takes the supervisor's reply. `exceeded` is a limit that the judge itself saw passed.
    pub(super) fn finish(
        &mut self,
        exceeded: Option<ExceededLimit>,
        stderr: String,
    ) -> Result<ProcessResult> {
        let reply = protocol::receive::<Reply>(&self.socket);
        // A signal sent to the whole job may have reached the program too.
        self.cancel.check()?;
        let Outcome { mut termination, mut footprint, bytes_written } =
            reply.map_err(lost)?.0.map_err(Error::setup)?;
        let current = self.current.take().expect("a run is finished only after its start");
        let driver_status = current.status_path.as_deref().and_then(take_status);
        match &footprint {
            Some(footprint) if footprint.changed_attributes => self.scratch.mark_changed(),
            Some(footprint) if !footprint.may_have_changed_files => {}
            _ => self.scratch.inspect(),
        }
        let usage = self.usage(current.workshop.as_deref());
        let wrote_too_much = usage.exceeds(current.provided, current.output_limit);
        termination.exceeded =
            exceeded.or(termination.exceeded).or(wrote_too_much.then_some(ExceededLimit::Files));
        let reads = footprint.as_mut().and_then(|footprint| footprint.reads.take());
        if let Some((log, program)) = &self.read_log {
            log.add(program, reads.as_ref());
        }
        let may_have_written_files = footprint.as_ref().is_none_or(|footprint| footprint.wrote_files);
        let hindrance = self.hindrance(footprint, &current, &stderr);
        let files = Bytes(usage.bytes.saturating_sub(current.provided.bytes));
        Ok(ProcessResult {
            termination,
            stderr: self.without_folders(stderr, &current),
            hindrance,
            driver_status,
            may_have_written_files,
            reads,
            files,
            bytes_written,
        })
    }

    fn hindrance(&self, footprint: Option<Footprint>, current: &Current, stderr: &str) -> IsolationFailure {
        let mut folders = [&self.scratch.root].into_iter().chain(&current.workshop);
        let full_folder = folders
            .find(|folder| hindrance::lacks_room(folder, footprint.as_ref(), current.output_limit, stderr));
        IsolationFailure {
            full_folder: full_folder.cloned(),
            is_confined: self.confinement.landlock_abi > 0,
            lacks_broker: self.confinement.seccomp && footprint.is_none(),
            refused: footprint.and_then(|footprint| footprint.refused),
        }
    }

    /// The folders have random names, and the same failure should read the same each time.
    fn without_folders(&self, mut text: String, current: &Current) -> String {
        if text.is_empty() {
            return text;
        }
        for folder in current.workshop.iter().chain([&self.scratch.working_folder, &self.scratch.root]) {
            text = text.replace(&format!("{}/", folder.display()), "");
        }
        text
    }

    /// Readies the runner for another program, and says whether that worked.
    pub(super) fn reset(&mut self) -> bool {
        self.current.is_none() && self.scratch.clean().is_ok()
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.dismiss();
    }
}

/// Reads and removes a driver's status, so that the next run finds the scratch folder without it.
fn take_status(path: &Path) -> Option<String> {
    let status = std::fs::read_link(path).ok()?;
    std::fs::remove_file(path).ok()?;
    Some(status.to_string_lossy().into_owned())
}

fn lost(error: io::Error) -> Error {
    Error::setup(format!("lost the process that supervises the program: {error}"))
}
