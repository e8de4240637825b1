//! The judge's handle on one supervisor. It sends a run, collects the output, and builds the
//! [`ProcessResult`].

use std::ffi::OsString;
use std::fs::FileTimes;
use std::io::{self, Seek, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use tracing::{Level, debug};

use super::broker_report::BrokerReport;
use super::capture::{
    CancelTokens, OutputPipe, StderrExcerpt, let_output_gather, pipe_error, readable, wait,
};
use super::isolation::{Confinement, Role, SandboxProfile};
use super::platform::{self, Partner, Pid};
use super::process_result::{self, ProcessResult, RunCircumstances};
use super::program::{Program, StepLimits, WorkingDir};
use super::protocol::{self, Request, RunReply, RunReport, RunRequest, SetUpReply, SupervisorConfig};
use super::read_log::ReadLog;
use super::scratch::{DiskUsage, STEP_COUNTER, ScratchDir};
use super::supervisor::{StartMethod, SupervisorProcess};
use super::termination::{ExceededLimit, Termination};
use crate::cancel::Cancel;
use crate::checkers::Source;
use crate::error::{Error, Result};
use crate::files::{self, Content};
use crate::model::{Driver, Limits};
use crate::units::{Bytes, show_time};

/// A request to run a program once.
pub(crate) struct Invocation<'a> {
    pub(crate) program: &'a Program,
    /// The arguments of this run, which are appended to the program's command line. They may be a hidden
    /// case's, so they are never logged.
    pub(crate) arguments: Vec<OsString>,
    pub(crate) limits: Limits,
}

impl Invocation<'_> {
    /// The command line for the log, escaped, and without anything that comes from a case.
    fn redacted_command_line(&self) -> String {
        let line = self.program.redacted_command_line(&self.limits);
        if self.arguments.is_empty() { line } else { format!("{line} <arguments>") }
    }
}

/// The result of a run, with what the program printed.
pub(crate) struct Captured {
    pub(crate) process: ProcessResult,
    pub(crate) stdout: Content,
    /// All of standard error, if [`Runner::capture`] was asked for it. Otherwise it is empty, and only the
    /// excerpt in [`ProcessResult::stderr`] exists.
    pub(crate) stderr: Content,
    /// The total size of standard output, standard error and the files that the program left.
    pub(crate) written: Bytes,
}

/// Runs programs one at a time, through one supervisor and in one scratch folder. Get one from `Pool::lease`.
///
/// [`Runner::run`] is the usual way in. An interactive run drives two runners with `start`, `stop` and
/// `finish`.
pub(crate) struct Runner {
    pub(super) role: Role,
    /// The connection to the supervisor. It becomes readable when the running program has ended.
    pub(super) socket: UnixStream,
    pub(super) confinement: Confinement,
    pub(super) cancel: CancelTokens,
    /// The log that receives the reads of the current lease, and the program that they belong to.
    pub(super) read_log: Option<(ReadLog, Program)>,
    // Fields are dropped in order, and the supervisor must have exited before its folder is removed.
    process: SupervisorProcess,
    pub(super) scratch: ScratchDir,
    /// The profile that the supervisor was last sent.
    prepared: Option<Arc<SandboxProfile>>,
    current: Option<ActiveRun>,
}

/// What [`Runner::finish`] needs to know about the run in progress.
struct ActiveRun {
    /// What the writable folders held when it started.
    initial_usage: DiskUsage,
    /// The build's folder, if the program is a step of a build.
    build_dir: Option<PathBuf>,
    /// The limits that the caller asked for.
    limits: Limits,
    /// The command line for `--verbose`. It is `None` unless that is on.
    logged_command: Option<String>,
    /// Where the program's driver writes its status, if it has such a driver.
    status_path: Option<PathBuf>,
}

impl Runner {
    /// Creates a scratch folder and starts a supervisor, without waiting for that to be ready.
    pub(super) fn launch(
        method: StartMethod,
        confinement: Confinement,
        role: Role,
        cancel: Cancel,
    ) -> Result<Self> {
        let scratch = ScratchDir::create()?;
        let launch = || {
            let (socket, far_end) = UnixStream::pair()?;
            protocol::send(
                &socket,
                &SupervisorConfig { scratch: scratch.root.clone().into(), confinement, role },
                &[],
            )?;
            let process = SupervisorProcess::start(method, far_end.into())?;
            io::Result::Ok((socket, process))
        };
        let (socket, process) =
            launch().map_err(|error| Error::setup(format!("cannot start a supervisor: {error}")))?;
        let cancel = CancelTokens { of_pool: cancel, of_lease: None };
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

    /// Starts a supervisor that has a private `/tmp`, for a solution with `profile`. The error says why there is none.
    pub(super) fn launch_with_private_tmp(
        confinement: Confinement,
        profile: &Arc<SandboxProfile>,
        cancel: Cancel,
    ) -> Result<Self> {
        let confinement = Confinement { has_private_tmp: true, ..confinement };
        let mut runner = Self::launch(StartMethod::Exec, confinement, Role::Solution, cancel)?;
        protocol::send(&runner.socket, profile, &[]).map_err(connection_error)?;
        protocol::receive::<SetUpReply>(&runner.socket).map_err(connection_error)?.0.map_err(Error::setup)?;
        runner.prepared = Some(Arc::clone(profile));
        Ok(runner)
    }

    /// The folder in which programs start. Files that the caller puts there before a run do not count as
    /// output.
    pub(crate) fn working_folder(&mut self) -> &Path {
        self.scratch.mark_changed();
        &self.scratch.working_folder
    }

    /// Runs a program on `input` until it ends or exceeds a limit, and collects its standard output.
    ///
    /// A program that crashes or is stopped is a normal result. An error means that it could not be run, or
    /// that the run was cancelled.
    pub(crate) fn run(&mut self, invocation: &Invocation, input: Source) -> Result<Captured> {
        self.capture(invocation, input, false)
    }

    /// Like [`Runner::run`], but with `captures_stderr` it also collects all of standard error.
    pub(crate) fn capture(
        &mut self,
        invocation: &Invocation,
        input: Source,
        captures_stderr: bool,
    ) -> Result<Captured> {
        // The program gets a copy, so it can neither learn the input's path nor change the original.
        let mut stdin = platform::unnamed_file(self.confinement).map_err(pipe_error)?;
        files::for_each_chunk(input, |chunk| stdin.write_all(chunk))
            .and_then(|()| stdin.rewind())
            .and_then(|()| stdin.set_times(FileTimes::new().set_accessed(UNIX_EPOCH)))
            .map_err(pipe_error)?;
        let limit = invocation.limits.output;
        let (mut stdout, stdout_end) = OutputPipe::open()?;
        let (mut stderr, stderr_end) = OutputPipe::open()?;
        self.start(invocation, None, [stdin.as_fd(), stdout_end.as_fd(), stderr_end.as_fd()])?;
        let mut output = Content::empty_spool();
        let mut errors = Content::empty_spool();
        let mut log = StderrExcerpt::of(invocation.program);
        let mut exceeded = None;
        // The judge holds the pipes' write ends open, which saves waking up for each end of file.
        loop {
            let [ended, has_output, has_log] = wait(
                [Some(self.socket.as_fd()), stdout.descriptor(), stderr.descriptor()].map(readable),
                &self.cancel,
            )?;
            let (mut more, total_before) = (false, stdout.total + stderr.total);
            if has_output || ended {
                more |= stdout.read(|chunk| output.write_all(chunk))?;
            }
            if has_log || ended {
                more |= stderr.read(|chunk| {
                    log.push(chunk)?;
                    if captures_stderr { errors.write_all(chunk) } else { Ok(()) }
                })?;
            }
            if exceeded.is_none() {
                exceeded = self.stop_if_over(limit, &stdout, &stderr)?;
            }
            if ended && (!more || exceeded.is_some()) {
                break;
            }
            if !ended {
                let_output_gather(stdout.total + stderr.total - total_before, self.socket.as_fd());
            }
        }
        let mut finished = self.finish(exceeded, log.into_text())?;
        // A program that maps the file, or opens `/dev/stdin` afresh, changes only the time of access.
        finished.has_ignored_input = stdin.stream_position().is_ok_and(|offset| offset == 0)
            && stdin.metadata().and_then(|file| file.accessed()).is_ok_and(|time| time == UNIX_EPOCH);
        let written = Bytes(stdout.total + stderr.total + finished.files.0);
        Ok(Captured { process: finished, stdout: output.into(), stderr: errors.into(), written })
    }

    /// Stops the program if it has written more than `limit` to either stream, and returns which one.
    pub(super) fn stop_if_over(
        &self,
        limit: Bytes,
        stdout: &OutputPipe,
        stderr: &OutputPipe,
    ) -> Result<Option<ExceededLimit>> {
        let streams = [(stdout, ExceededLimit::Stdout), (stderr, ExceededLimit::Stderr)];
        let Some((_, exceeded)) = streams.into_iter().find(|(stream, _)| stream.total > limit.0) else {
            return Ok(None);
        };
        self.stop()?;
        Ok(Some(exceeded))
    }

    /// The process id of the supervisor.
    pub(super) fn supervisor(&self) -> Pid {
        self.process.id()
    }

    /// Starts a run with `streams` as its standard input, output and error. Call [`Runner::finish`]
    /// afterwards.
    pub(super) fn start(
        &mut self,
        invocation: &Invocation,
        partner: Option<Partner>,
        streams: [BorrowedFd; 3],
    ) -> Result<()> {
        self.cancel.check()?;
        let Invocation { program, limits, .. } = invocation;
        let (folder, build_dir) = match &program.working_dir {
            WorkingDir::Empty | WorkingDir::CopyOf(_) => (self.scratch.working_folder.clone(), None),
            WorkingDir::ReadOnly(folder) => (folder.clone(), None),
            WorkingDir::Build(folder) => (folder.clone(), Some(folder.clone())),
        };
        let initial_usage = self.usage(build_dir.as_deref());
        let mut arguments = program.command_line(limits);
        let executable = arguments.first().cloned().unwrap_or_default();
        if let Some(name) = program.own_name() {
            arguments[0] = name;
        }
        arguments.extend(invocation.arguments.iter().cloned());
        let writes_status = program.driver.as_ref().is_some_and(|driver| driver.writes_status);
        let status_path = writes_status.then(|| self.scratch.root.join(".casejudge-status"));
        let mut variables = program.variables(limits);
        variables.extend(status_path.iter().map(|path| (Driver::STATUS_VARIABLE.into(), path.into())));
        let counter = program.steps.map(|_| self.scratch.root.join(STEP_COUNTER));
        variables.extend(counter.map(|path| (StepLimits::COUNTER_VARIABLE.into(), path.into())));
        let request = RunRequest {
            executable,
            arguments,
            variables,
            folder: folder.into(),
            is_build: build_dir.is_some(),
            limits: program.enforced_limits(*limits),
            steps: program.steps,
            initial_usage,
            partner,
        };
        let logged_command = tracing::enabled!(Level::DEBUG).then(|| invocation.redacted_command_line());
        self.current =
            Some(ActiveRun { initial_usage, build_dir, limits: *limits, logged_command, status_path });
        if !self.prepared.as_ref().is_some_and(|prepared| Arc::ptr_eq(prepared, &program.profile)) {
            protocol::send(&self.socket, &Request::Prepare(Arc::clone(&program.profile)), &[])
                .map_err(connection_error)?;
            self.prepared = Some(Arc::clone(&program.profile));
        }
        protocol::send(&self.socket, &Request::Run(request), &streams).map_err(connection_error)
    }

    /// Measures the folders that a program may write in.
    fn usage(&mut self, build_dir: Option<&Path>) -> DiskUsage {
        let usage = self.scratch.usage();
        build_dir.map_or(usage, |folder| usage.with(folder))
    }

    /// Asks the supervisor to kill the running program. [`Runner::finish`] must still be called.
    pub(super) fn stop(&self) -> Result<()> {
        protocol::send(&self.socket, &Request::Stop, &[]).map_err(connection_error)
    }

    /// Closes the socket, which makes the supervisor kill any running program and exit.
    pub(super) fn shut_down(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    /// Waits for the supervisor's reply and builds the result.
    ///
    /// `exceeded` is a limit that the judge saw exceeded while it read the output, and `stderr` is the
    /// excerpt of standard error.
    pub(super) fn finish(
        &mut self,
        exceeded: Option<ExceededLimit>,
        stderr: String,
    ) -> Result<ProcessResult> {
        let reply = protocol::receive::<RunReply>(&self.socket);
        // A signal that cancelled the judge may have killed the program too, and that is no crash.
        self.cancel.check()?;
        let RunReport { mut termination, mut broker_report, bytes_written } =
            reply.map_err(connection_error)?.0.map_err(Error::setup)?;
        let current = self.current.take().expect("a run is finished only after its start");
        let driver_status = current.status_path.as_deref().and_then(take_status);
        match &broker_report {
            Some(report) if report.changed_attributes => self.scratch.mark_changed(),
            Some(report) if !report.may_have_changed_files => {}
            _ => self.scratch.inspect(),
        }
        let usage = self.usage(current.build_dir.as_deref());
        let wrote_too_much = usage.exceeds(current.initial_usage, current.limits.output);
        termination.exceeded =
            exceeded.or(termination.exceeded).or(wrote_too_much.then_some(ExceededLimit::Files));
        if let Some(command) = &current.logged_command {
            log_run(command, &current.limits, &termination);
        }
        let reads = broker_report.as_mut().and_then(|report| report.reads.take());
        if let Some((log, program)) = &self.read_log {
            log.add(program, reads.as_ref());
        }
        let may_have_written_files = broker_report.as_ref().is_none_or(|report| report.wrote_files);
        let circumstances = self.diagnose(broker_report, &current, &stderr);
        let files = Bytes(usage.bytes.saturating_sub(current.initial_usage.bytes));
        Ok(ProcessResult {
            termination,
            stderr: self.strip_temporary_paths(stderr, &current),
            circumstances,
            driver_status,
            may_have_written_files,
            has_ignored_input: false,
            reads,
            files,
            bytes_written,
        })
    }

    /// Collects what, other than the program, could explain a failure of this run.
    fn diagnose(
        &self,
        broker_report: Option<BrokerReport>,
        current: &ActiveRun,
        stderr: &str,
    ) -> RunCircumstances {
        let mut folders = [&self.scratch.root].into_iter().chain(&current.build_dir);
        let full_folder = folders.find(|folder| {
            process_result::is_disk_nearly_full(folder, broker_report.as_ref(), current.limits.output, stderr)
        });
        RunCircumstances {
            full_folder: full_folder.cloned(),
            is_confined: self.confinement.landlock_abi > 0,
            is_missing_broker: self.confinement.seccomp && broker_report.is_none(),
            has_private_tmp: self.confinement.has_private_tmp,
            refused_tmp_path: broker_report
                .as_ref()
                .and_then(|report| report.refused_tmp_path.as_ref())
                .map(PathBuf::from),
            refused: broker_report.and_then(|report| report.refused),
        }
    }

    /// Removes our folders' random names from `text`, so that the same failure always reads the same.
    fn strip_temporary_paths(&self, mut text: String, current: &ActiveRun) -> String {
        if text.is_empty() {
            return text;
        }
        for folder in current.build_dir.iter().chain([&self.scratch.working_folder, &self.scratch.root]) {
            text = text.replace(&format!("{}/", folder.display()), "");
        }
        text
    }

    /// Prepares the runner for another lease, and returns whether it can be reused.
    pub(super) fn reset(&mut self) -> bool {
        self.current.is_none() && !self.confinement.has_private_tmp && self.scratch.clean().is_ok()
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Emits the `--verbose` event for one finished run.
///
/// It leaves out how the program ended, because an exit code can reveal a hidden case.
fn log_run(command: &str, limits: &Limits, termination: &Termination) {
    debug!(
        "Ran `{command}`, which used {} of CPU time and {}. It would have been killed at {} or {}.",
        show_time(termination.cpu),
        termination.peak,
        show_time(limits.cpu),
        limits.memory,
    );
}

/// Reads and removes a driver's status, so that the next run finds the scratch folder without it.
fn take_status(path: &Path) -> Option<String> {
    let status = std::fs::read_link(path).ok()?;
    std::fs::remove_file(path).ok()?;
    Some(status.to_string_lossy().into_owned())
}

/// Wraps an I/O error on the socket to the supervisor.
fn connection_error(error: io::Error) -> Error {
    Error::setup(format!("lost the process that supervises the program: {error}"))
}
