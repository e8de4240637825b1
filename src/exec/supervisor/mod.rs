//! The supervisor process: starts programs for the judge, one at a time, and outlives each of them.

mod wall_clock;
mod watch;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::platform::{self, HANDLED_SIGNALS, Launch, Platform};
use super::protocol::{self, Job, Outcome, Reply, Request, Setup, Surroundings};
use super::scratch::{self, WORKING_FOLDER};
use crate::units::Bytes;
use watch::Watch;

/// Serves the judge on standard input until the judge closes it or dies.
pub(crate) fn serve() -> io::Result<()> {
    platform::close_inherited_descriptors();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (setup, _) = protocol::receive::<Setup>(&socket)?;
    let mut supervisor =
        Supervisor::new(&setup).map_err(|error| format!("cannot set up the sandbox: {error}"));
    while let Ok((request, streams)) = protocol::receive(&socket) {
        match request {
            Request::Prepare(surroundings) => {
                if let Ok(ready) = &mut supervisor
                    && let Err(error) = ready.prepare(&surroundings)
                {
                    supervisor = Err(format!("cannot confine the program: {error}"));
                }
            }
            Request::Run(job) => {
                let reply = match &supervisor {
                    Ok(ready) => ready.run(&socket, &job, streams),
                    Err(error) => Err(error.clone()),
                };
                // If the judge is gone, the next receive says so.
                let _ = protocol::send(&socket, &reply, &[]);
            }
            Request::Stop => {}
        }
    }
    scratch::remove(setup.scratch.as_ref());
    Ok(())
}

struct Supervisor {
    platform: Box<dyn Platform>,
    scratch: PathBuf,
    /// Readable after a signal.
    signals: UnixStream,
    clean_environment: bool,
    environment: BTreeMap<OsString, OsString>,
}

impl Supervisor {
    fn new(setup: &Setup) -> io::Result<Self> {
        // With no terminal, programs can neither reach the user's nor be hit by its Ctrl-C.
        rustix::process::setsid()?;
        let (signals, notifier) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        // A signal meant for the whole job must leave the supervisor alive to clean up.
        for signal in HANDLED_SIGNALS {
            signal_hook::low_level::pipe::register(signal, notifier.try_clone()?)?;
        }
        let scratch = PathBuf::from(&setup.scratch);
        Ok(Self {
            platform: platform::adopt(setup.confinement, setup.role, &scratch)?,
            scratch,
            signals,
            clean_environment: setup.confinement.clean_environment,
            environment: BTreeMap::new(),
        })
    }

    fn prepare(&mut self, surroundings: &Surroundings) -> io::Result<()> {
        let working_folder = self.scratch.join(WORKING_FOLDER).into_os_string();
        self.environment.clear();
        if self.clean_environment {
            self.environment.insert("HOME".into(), working_folder.clone());
        }
        self.environment.extend(surroundings.environment.iter().cloned());
        self.environment.insert("TMPDIR".into(), working_folder);
        self.platform.prepare(surroundings, &self.scratch)
    }

    fn run(&self, judge: &UnixStream, job: &Job, streams: Vec<OwnedFd>) -> Reply {
        let written_before = job.partner.and_then(|_| self.platform.bytes_written());
        let watch = self.start(job, streams).map_err(|error| {
            let program = Path::new(job.arguments.first().map_or("".as_ref(), OsString::as_os_str));
            format!("cannot start {}: {error}", program.display())
        })?;
        let termination = watch.until_the_end(judge, &self.signals, &self.scratch);
        let bytes_written =
            written_before.and_then(|before| Some(Bytes(self.platform.bytes_written()? - before)));
        Ok(Outcome { termination, footprint: self.platform.take_footprint(), bytes_written })
    }

    fn start<'a>(&'a self, job: &'a Job, streams: Vec<OwnedFd>) -> io::Result<Watch<'a>> {
        let mut variables: BTreeMap<&OsString, &OsString> = self.environment.iter().collect();
        variables.extend(job.variables.iter().map(|(name, value)| (name, value)));
        let environment: Vec<OsString> =
            variables.into_iter().map(|(name, value)| [name.as_os_str(), value].join("=".as_ref())).collect();
        let launch = Launch::new(&job.arguments, &environment, job.folder.as_ref(), &job.limits, streams)?;
        Watch::start(self.platform.as_ref(), launch, job)
    }
}
