//! The messages between the judge and a supervisor. Each is a 32-bit length and a postcard body on a Unix
//! socket, and may carry file descriptors. Both ends are the same executable, so there are no versions.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::broker_report::BrokerReport;
use super::isolation::{Confinement, Role, SandboxProfile};
use super::platform::Partner;
use super::program::StepLimits;
use super::scratch::DiskUsage;
use super::termination::Termination;
use crate::model::Limits;
use crate::units::Bytes;

/// The first message to a supervisor. It holds for the supervisor's whole life.
///
/// If it asks for a private `/tmp`, the [`SandboxProfile`] of the supervisor's only program follows, and is answered by
/// a [`SetUpReply`].
#[derive(Serialize, Deserialize)]
pub(super) struct SupervisorConfig {
    /// The scratch folder. The judge creates it, and the supervisor removes it when it exits.
    pub(super) scratch: OsString,
    pub(super) confinement: Confinement,
    pub(super) role: Role,
}

/// Says whether a supervisor has its private `/tmp`, or else why not.
pub(super) type SetUpReply = Result<(), String>;

/// Any later message from the judge.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Sets the profile of all following runs, so that Landlock rules are built once for each program.
    Prepare(Arc<SandboxProfile>),
    /// Runs a program. It carries standard input, output and error, and is answered by a [`RunReply`].
    Run(RunRequest),
    /// Kills the running program. It is ignored if that has already ended.
    Stop,
}

/// The description of one run.
#[derive(Serialize, Deserialize)]
pub(super) struct RunRequest {
    pub(super) executable: OsString,
    /// The name that the program sees as its own, and then its arguments.
    pub(super) arguments: Vec<OsString>,
    /// Environment variables that override those of the current [`SandboxProfile`].
    pub(super) variables: Vec<(OsString, OsString)>,
    /// The working directory.
    pub(super) folder: OsString,
    /// Whether `folder` is a build's folder, whose growth counts towards the output limit too.
    pub(super) is_build: bool,
    pub(super) limits: Limits,
    /// Set if the time limits apply to each step of the program.
    pub(super) steps: Option<StepLimits>,
    /// What the writable folders hold before the run. Only what is added counts as output.
    pub(super) initial_usage: DiskUsage,
    /// The other program, in an interactive run.
    pub(super) partner: Option<Partner>,
}

/// The supervisor's answer to [`Request::Run`]. The error says why the program could not be started.
pub(super) type RunReply = Result<RunReport, String>;

/// What the supervisor observed of one run.
#[derive(Serialize, Deserialize)]
pub(super) struct RunReport {
    pub(super) termination: Termination,
    /// It is `None` if there is no broker.
    pub(super) broker_report: Option<BrokerReport>,
    /// The total that the program wrote to files and pipes. It is measured only in an interactive run.
    pub(super) bytes_written: Option<Bytes>,
}

/// A message carries at most the three standard streams.
const MAX_DESCRIPTORS: usize = 3;

/// Sends one message, with copies of `descriptors`.
pub(super) fn send(
    mut socket: &UnixStream,
    message: &impl Serialize,
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = (frame.len() - 4) as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    let sent = retry_on_intr(|| {
        net::sendmsg(socket, &[IoSlice::new(&frame)], &mut control, net::SendFlags::empty())
    })?;
    socket.write_all(&frame[sent..])
}

/// Waits for one message, and returns it with its descriptors. It fails once the other end has closed.
pub(super) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_DESCRIPTORS))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut length = [0; 4];
    let received = retry_on_intr(|| {
        net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, net::RecvFlags::empty())
    })?;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            descriptors.extend(rights);
        }
    }
    for descriptor in &descriptors {
        fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    }
    socket.read_exact(&mut length[received.bytes..])?;
    let mut body = vec![0; u32::from_le_bytes(length) as usize];
    socket.read_exact(&mut body)?;
    Ok((postcard::from_bytes(&body).map_err(io::Error::other)?, descriptors))
}
