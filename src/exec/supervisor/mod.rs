//! The supervisor process: starts programs for the judge, one at a time, and outlives each of them.

mod watch;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use super::Limits;
use super::platform::{self, Launch, Platform};
use super::protocol::{self, Reply, Request, Setup, Surroundings};
use super::scratch::{self, Usage};
use watch::Watch;

/// The hidden first argument that makes `casejudge` a supervisor.
pub(crate) const ARGUMENT: &str = "__supervise";

/// Serves the judge on standard input until the judge closes it or dies.
pub(crate) fn serve() -> io::Result<()> {
    platform::close_inherited_descriptors();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (setup, _) = protocol::receive::<Setup>(&socket)?;
    let scratch = PathBuf::from(&setup.scratch);
    let mut supervisor =
        Supervisor::new(&setup).map_err(|error| format!("cannot set up the sandbox: {error}"));
    while let Ok((request, streams)) = protocol::receive(&socket) {
        match (request, &mut supervisor) {
            (Request::Prepare(surroundings), Ok(ready)) => {
                if let Err(error) = ready.prepare(&surroundings, &scratch) {
                    supervisor = Err(format!("cannot confine the program: {error}"));
                }
            }
            (Request::Run { arguments, folder, limits, provided }, supervisor) => {
                let reply = supervisor.as_mut().map_err(|error| error.clone()).and_then(|supervisor| {
                    let folder = folder.map_or_else(|| scratch.clone(), PathBuf::from);
                    supervisor.run(&socket, &arguments, (&folder, &scratch), limits, provided, streams)
                });
                // If the judge is gone, the next receive says so.
                let _ = protocol::send(&socket, &reply, &[]);
            }
            _ => {}
        }
    }
    scratch::remove(&scratch);
    Ok(())
}

struct Supervisor {
    platform: Box<dyn Platform>,
    /// Readable after a signal.
    signals: UnixStream,
    clean_environment: bool,
    environment: Vec<OsString>,
}

impl Supervisor {
    fn new(setup: &Setup) -> io::Result<Self> {
        // With no terminal, programs can neither reach the user's nor be hit by its Ctrl-C.
        rustix::process::setsid()?;
        let (signals, notifier) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        // A signal meant for the whole job must leave the supervisor alive to clean up.
        for signal in [SIGCHLD, SIGINT, SIGTERM, SIGHUP] {
            signal_hook::low_level::pipe::register(signal, notifier.try_clone()?)?;
        }
        let platform = platform::adopt(setup.confinement, setup.role)?;
        Ok(Self {
            platform,
            signals,
            clean_environment: setup.confinement.clean_environment,
            environment: Vec::new(),
        })
    }

    fn prepare(&mut self, surroundings: &Surroundings, scratch: &Path) -> io::Result<()> {
        let mut variables = BTreeMap::<OsString, OsString>::new();
        if self.clean_environment {
            variables.insert("HOME".into(), scratch.into());
        }
        variables.extend(surroundings.environment.iter().cloned());
        variables.insert("TMPDIR".into(), scratch.into());
        self.environment =
            variables.into_iter().map(|(name, value)| [name, value].join("=".as_ref())).collect();
        self.platform.prepare(surroundings, scratch)
    }

    fn run(
        &mut self,
        judge: &UnixStream,
        arguments: &[OsString],
        (folder, scratch): (&Path, &Path),
        limits: Limits,
        provided: Usage,
        streams: Vec<OwnedFd>,
    ) -> Reply {
        let start = || {
            let launch = Launch::new(arguments, &self.environment, folder, &limits, streams)?;
            Watch::start(self.platform.as_ref(), launch, limits)
        };
        let program = Path::new(arguments.first().map_or("".as_ref(), OsString::as_os_str)).display();
        let watch = start().map_err(|error| format!("cannot start {program}: {error}"))?;
        Ok(watch.until_the_end(judge, &self.signals, scratch, provided))
    }
}
