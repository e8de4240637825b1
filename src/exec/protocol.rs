//! The messages between the judge and a supervisor: a length, a body, and any file descriptors.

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

use super::platform::Partner;
use super::scratch::Usage;
use super::{Confinement, Footprint, Role, Termination};
use crate::model::Limits;
use crate::units::Bytes;

/// The first message to a supervisor.
#[derive(Serialize, Deserialize)]
pub(super) struct Setup {
    pub(super) scratch: OsString,
    pub(super) confinement: Confinement,
    pub(super) role: Role,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Holds for every run until the next one, so that rules are built once for a program.
    Prepare(Arc<Surroundings>),
    /// Comes with standard input, output and error, and is answered by a [`Reply`].
    Run(Job),
    /// Ends the current run, if there still is one.
    Stop,
}

/// One run of a program.
#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) arguments: Vec<OsString>,
    /// Laid over the environment of its [`Surroundings`].
    pub(super) variables: Vec<(OsString, OsString)>,
    pub(super) folder: OsString,
    /// Whether it may write in `folder`, although that is outside the scratch folder.
    pub(super) is_workshop: bool,
    pub(super) limits: Limits,
    /// What the folders that it may write in already hold.
    pub(super) provided: Usage,
    pub(super) partner: Option<Partner>,
}

/// What a program can see.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Surroundings {
    pub(super) environment: Vec<(OsString, OsString)>,
    pub(super) readable: Vec<OsString>,
    /// Folders whose names it may read, without their files.
    pub(super) listable: Vec<OsString>,
    /// Besides the scratch folder.
    pub(super) writable: Vec<OsString>,
}

/// How the program ended, or why it could not be started.
pub(super) type Reply = Result<Outcome, String>;

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) termination: Termination,
    /// `None` without a broker.
    pub(super) footprint: Option<Footprint>,
    pub(super) bytes_written: Option<Bytes>,
}

const MAX_DESCRIPTORS: usize = 3;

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
