//! Lets a program's processes talk over Unix sockets in its scratch folder, as Python's `multiprocessing`
//! does. Landlock restricts where a socket is created, but not which one a program connects to.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::Duration;

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use super::listener::{Answer, Call, path_of, up_to_nul};
use super::state::BrokerState;

impl BrokerState {
    /// Decides a `socket` call. Only a Unix stream socket is allowed, because it can do nothing until it is
    /// connected.
    pub(super) fn open_socket(&mut self, call: &Call) -> Answer {
        let kind = call.integer(1) & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK);
        if call.integer(0) == libc::AF_UNIX && kind == libc::SOCK_STREAM {
            return Answer::Proceed;
        }
        self.refuse("a network socket")
    }

    /// Carries out a `connect` to a socket in a writable folder.
    ///
    /// The broker connects a new socket and substitutes it for the caller's, so the caller cannot change the
    /// address after it has been checked.
    pub(super) fn connect(&mut self, call: &Call) -> io::Result<Answer> {
        let path = socket_path(call)?;
        if path.as_os_str().is_empty() {
            return Ok(self.refuse("connecting to an abstract socket"));
        }
        let target = call.locate(libc::AT_FDCWD, &path, true)?;
        if !self.is_writable(&fs::read_link(path_of(&target))?) && !self.tmp.is_own_file(&target) {
            return Ok(self.refuse(format!("connecting to {}", path.display())));
        }
        let number = call.integer(0);
        let flags = descriptor_flags(call, number)?;
        let file = connected_to(&target)?;
        rustix::io::ioctl_fionbio(&file, flags & libc::O_NONBLOCK != 0)?;
        Ok(Answer::ReplaceDescriptor { number, file, closes_on_exec: flags & libc::O_CLOEXEC != 0 })
    }
}

/// Reads the path in the address of a `connect` or a `bind`. It is empty for an abstract socket.
pub(super) fn socket_path(call: &Call) -> io::Result<PathBuf> {
    let length = (call.integer(2) as usize).min(size_of::<libc::sockaddr_un>());
    let address = call.bytes(1, length)?;
    Ok(up_to_nul(address.get(size_of::<libc::sa_family_t>()..).unwrap_or_default().into()))
}

/// Connects to the socket `target`. If its queue is full, this gives up after a second, because the broker
/// must not block.
fn connected_to(target: &OwnedFd) -> io::Result<OwnedFd> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    let address = SocketAddrUnix::new(path_of(target))?;
    for _ in 0..1000 {
        match rustix::net::connect(&socket, &address) {
            Ok(()) => return Ok(socket),
            Err(Errno::AGAIN) => std::thread::sleep(Duration::from_millis(1)),
            Err(error) => return Err(error.into()),
        }
    }
    Err(Errno::AGAIN.into())
}

/// The open flags of the caller's descriptor `number`.
fn descriptor_flags(call: &Call, number: libc::c_int) -> io::Result<libc::c_int> {
    let description = fs::read_to_string(call.in_proc(format!("fdinfo/{number}")))?;
    let octal = description.lines().find_map(|line| line.strip_prefix("flags:")).unwrap_or_default();
    libc::c_int::from_str_radix(octal.trim(), 8).map_err(io::Error::other)
}
