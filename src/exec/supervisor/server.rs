//! The supervisor's main loop, which answers the judge's requests.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use super::monitor::ProcessMonitor;
use crate::exec::isolation::SandboxProfile;
use crate::exec::platform::{self, HANDLED_SIGNALS, Platform, PreparedCommand, PrivateTmp};
use crate::exec::program::StepLimits;
use crate::exec::protocol::{self, Request, RunReply, RunReport, RunRequest, SetUpReply, SupervisorConfig};
use crate::exec::scratch::{self, WORKING_FOLDER};
use crate::model::Limits;
use crate::units::Bytes;

/// Serves the judge on the socket that is standard input, until the judge closes it or dies.
///
/// A failure to set up is not reported at once. It becomes the reply to every later run, which is when the
/// judge listens.
pub(super) fn serve() -> io::Result<()> {
    platform::close_inherited_descriptors();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (config, _) = protocol::receive::<SupervisorConfig>(&socket)?;
    if config.confinement.has_private_tmp {
        return serve_with_private_tmp(&socket, &config);
    }
    let mut supervisor =
        Supervisor::new(&config).map_err(|error| format!("cannot set up the sandbox: {error}"));
    while let Ok((request, streams)) = protocol::receive(&socket) {
        match request {
            Request::Prepare(profile) => {
                if let Ok(ready) = &mut supervisor
                    && let Err(error) = ready.prepare(&profile)
                {
                    supervisor = Err(format!("cannot confine the program: {error}"));
                }
            }
            Request::Run(request) => {
                let reply = match &supervisor {
                    Ok(ready) => ready.run(&socket, &request, streams),
                    Err(error) => Err(error.clone()),
                };
                // If the judge is gone, the next receive fails and ends the loop.
                let _ = protocol::send(&socket, &reply, &[]);
            }
            Request::Stop => {}
        }
    }
    scratch::remove(config.scratch.as_ref());
    Ok(())
}

/// Serves the one program whose profile the judge sends next. The judge waits to hear whether the set-up worked.
fn serve_with_private_tmp(socket: &UnixStream, config: &SupervisorConfig) -> io::Result<()> {
    let (profile, _) = protocol::receive::<SandboxProfile>(socket)?;
    let set_up = || {
        let private_tmp = PrivateTmp::mount(&profile, config.scratch.as_ref())?;
        let mut supervisor = Supervisor::new(config)?;
        supervisor.prepare(&profile)?;
        io::Result::Ok((supervisor, private_tmp))
    };
    let ready = set_up();
    let reply: SetUpReply = ready.as_ref().map(drop).map_err(io::Error::to_string);
    protocol::send(socket, &reply, &[])?;
    let (supervisor, _private_tmp) = ready?;
    while let Ok((request, streams)) = protocol::receive(socket) {
        match request {
            // The mounts suit no other profile, and the last program may have put links in its paths.
            Request::Prepare(_) => break,
            Request::Run(request) => {
                drop(protocol::send(socket, &supervisor.run(socket, &request, streams), &[]))
            }
            Request::Stop => {}
        }
    }
    Ok(())
}

/// The state that a supervisor process has between runs.
struct Supervisor {
    platform: Box<dyn Platform>,
    scratch: PathBuf,
    /// A socket that becomes readable when a signal arrives, above all `SIGCHLD`.
    signals: UnixStream,
    clean_environment: bool,
    /// The environment variables of the current profile.
    environment: BTreeMap<OsString, OsString>,
}

impl Supervisor {
    fn new(config: &SupervisorConfig) -> io::Result<Self> {
        // In a session without a terminal, programs cannot reach the user's terminal or receive its Ctrl-C.
        rustix::process::setsid()?;
        let (signals, notifier) = UnixStream::pair()?;
        signals.set_nonblocking(true)?;
        // A signal that ends the judge must leave the supervisor alive to clean up.
        for signal in HANDLED_SIGNALS {
            signal_hook::low_level::pipe::register(signal, notifier.try_clone()?)?;
        }
        let scratch = PathBuf::from(&config.scratch);
        Ok(Self {
            platform: platform::set_up_supervisor(config.confinement, config.role, &scratch)?,
            scratch,
            signals,
            clean_environment: config.confinement.clean_environment,
            environment: BTreeMap::new(),
        })
    }

    /// Switches to the profile of another program.
    fn prepare(&mut self, profile: &SandboxProfile) -> io::Result<()> {
        let working_folder = self.scratch.join(WORKING_FOLDER).into_os_string();
        self.environment.clear();
        if self.clean_environment {
            self.environment.insert("HOME".into(), working_folder.clone());
        }
        self.environment.extend(profile.environment.iter().cloned());
        self.environment.insert("TMPDIR".into(), working_folder);
        self.platform.prepare(profile, &self.scratch)
    }

    /// Runs one program to its end. None of its processes is left when this returns.
    fn run(&self, judge: &UnixStream, request: &RunRequest, streams: Vec<OwnedFd>) -> RunReply {
        let written_before = request.partner.and_then(|_| self.platform.bytes_written());
        let monitor = self
            .start(request, streams)
            .map_err(|error| format!("cannot start {}: {error}", request.executable.display()))?;
        let termination = monitor.wait_for_end(judge, &self.signals, &self.scratch);
        let bytes_written =
            written_before.and_then(|before| Some(Bytes(self.platform.bytes_written()? - before)));
        Ok(RunReport { termination, broker_report: self.platform.take_report(), bytes_written })
    }

    fn start<'a>(&'a self, request: &'a RunRequest, streams: Vec<OwnedFd>) -> io::Result<ProcessMonitor<'a>> {
        let mut variables: BTreeMap<&OsString, &OsString> = self.environment.iter().collect();
        variables.extend(request.variables.iter().map(|(name, value)| (name, value)));
        let environment: Vec<OsString> =
            variables.into_iter().map(|(name, value)| [name.as_os_str(), value].join("=".as_ref())).collect();
        // The kernel's limit on CPU time, which is only a backstop, covers all steps.
        let of_steps = |steps: StepLimits| {
            steps.for_set_up(request.limits).cpu.saturating_mul(steps.longest_counter as u32)
        };
        let limits = Limits { cpu: request.steps.map_or(request.limits.cpu, of_steps), ..request.limits };
        let command = PreparedCommand::new(
            &request.executable,
            &request.arguments,
            &environment,
            request.folder.as_ref(),
            &limits,
            streams,
        )?;
        ProcessMonitor::start(self.platform.as_ref(), command, request, &self.scratch)
    }
}
