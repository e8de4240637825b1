//! The judge's end of one supervisor.

use std::io;
use std::net::Shutdown;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::platform::Twin;
use super::protocol::{self, Reply, Request, Setup, Surroundings};
use super::scratch::{self, Usage};
use super::{Breach, Confinement, Ending, Invocation, Role, supervisor};
use crate::error::{Error, IoContext, Result};
use crate::units::Bytes;
use crate::{files, interrupt};

pub(crate) struct Runner {
    pub(super) role: Role,
    pub(super) socket: UnixStream,
    pub(super) confinement: Confinement,
    process: Option<Twin>,
    scratch: PathBuf,
    prepared: Option<Arc<Surroundings>>,
    /// What the scratch folder held when the current run started.
    provided: Usage,
    /// Whether the judge has asked for the scratch folder, and so may have put files in it.
    touched: bool,
    busy: bool,
}

impl Runner {
    pub(super) fn launch(confinement: Confinement, role: Role) -> Result<Self> {
        let temporary = std::env::temp_dir();
        let folder = tempfile::Builder::new()
            .prefix("casejudge-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir_in(files::resolve(&temporary))
            .cannot("make a scratch folder in", &temporary)?;
        let launch = || {
            let (socket, far_end) = UnixStream::pair()?;
            protocol::send(&socket, &Setup { scratch: folder.path().into(), confinement, role }, &[])?;
            io::Result::Ok((socket, Twin::start(supervisor::serve, supervisor::ARGUMENT, far_end.into())?))
        };
        let (socket, process) =
            launch().map_err(|error| Error::setup(format!("cannot start a supervisor: {error}")))?;
        let (scratch, provided) = (folder.keep(), Usage::default());
        Ok(Self {
            role,
            socket,
            confinement,
            process: Some(process),
            scratch,
            prepared: None,
            provided,
            touched: false,
            busy: false,
        })
    }

    /// The working folder of programs run here. Files put in it before a run do not count as its output.
    pub(crate) fn scratch(&mut self) -> &Path {
        self.touched = true;
        &self.scratch
    }

    pub(super) fn start(&mut self, invocation: &Invocation, streams: [BorrowedFd; 3]) -> Result<()> {
        interrupt::check()?;
        self.busy = true;
        self.provided = if self.touched { scratch::measure(&self.scratch) } else { Usage::default() };
        let program = invocation.program;
        if !self.prepared.as_ref().is_some_and(|prepared| Arc::ptr_eq(prepared, &program.surroundings)) {
            protocol::send(&self.socket, &Request::Prepare(Arc::clone(&program.surroundings)), &[])
                .map_err(lost)?;
            self.prepared = Some(Arc::clone(&program.surroundings));
        }
        let mut arguments = program.command_line(&invocation.limits);
        arguments.extend(invocation.arguments.iter().cloned());
        let folder = program.working_folder.clone().map(PathBuf::into_os_string);
        let request = Request::Run { arguments, folder, limits: invocation.limits, provided: self.provided };
        protocol::send(&self.socket, &request, &streams).map_err(lost)
    }

    pub(super) fn stop(&self) -> Result<()> {
        protocol::send(&self.socket, &Request::Stop, &[]).map_err(lost)
    }

    /// The supervisor takes the closed socket as the order to end its program and leave.
    pub(super) fn dismiss(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    /// Takes the supervisor's reply. Also gives the size of the files that the program left.
    pub(super) fn finish(&mut self, output_limit: Bytes) -> Result<(Ending, Bytes)> {
        let reply = protocol::receive::<Reply>(&self.socket);
        // A signal sent to the whole job may have reached the program too.
        interrupt::check()?;
        let mut ending = reply.map_err(lost)?.0.map_err(Error::setup)?;
        self.busy = false;
        let usage = scratch::measure(&self.scratch);
        self.touched |= !usage.is_nothing();
        if ending.breach.is_none() && usage.exceeds(self.provided, output_limit) {
            ending.breach = Some(Breach::Files);
        }
        Ok((ending, Bytes(usage.bytes.saturating_sub(self.provided.bytes))))
    }

    /// Readies the runner for another program, and says whether that worked.
    pub(super) fn reset(&mut self) -> bool {
        !self.busy && (!std::mem::take(&mut self.touched) || scratch::empty(&self.scratch).is_ok())
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.dismiss();
        drop(self.process.take());
        scratch::remove(&self.scratch);
    }
}

fn lost(error: io::Error) -> Error {
    Error::setup(format!("lost the process that supervises the program: {error}"))
}
