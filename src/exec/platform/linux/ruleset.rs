//! Builds the Landlock rules that decide which files a program may read and write.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules};

use crate::exec::isolation::{SIGNAL_SCOPE_ABI, SandboxProfile};

/// The kernel's version of Landlock, or 0 if it has none or has it switched off.
pub(super) fn kernel_abi() -> u8 {
    const VERSION_QUERY: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, VERSION_QUERY)
    };
    version.clamp(0, u8::MAX.into()) as u8
}

/// Builds a ruleset of Landlock `version` that allows only what `profile` lists, the `own_folders` and a
/// few devices. Each child applies it to itself just before exec.
pub(super) fn build(version: u8, profile: &SandboxProfile, own_folders: &[&Path]) -> io::Result<OwnedFd> {
    // Later versions add nothing that the seccomp filter does not already deny.
    let abi = ABI::from(i32::from(version.min(SIGNAL_SCOPE_ABI)));
    let devices = ["/dev/null", "/dev/zero", "/dev/full"].map(Path::new);
    let writable = own_folders.iter().copied().chain(devices).chain(profile.writable.iter().map(Path::new));
    let build = || {
        let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
        if version >= SIGNAL_SCOPE_ABI {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        ruleset
            .create()?
            .add_rules(path_beneath_rules(&profile.readable, AccessFs::from_read(abi)))?
            .add_rules(path_beneath_rules(&profile.listable, AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(
                writable,
                AccessFs::from_all(abi) & !(AccessFs::MakeBlock | AccessFs::MakeChar),
            ))
    };
    Option::from(build().map_err(io::Error::other)?)
        .ok_or_else(|| io::Error::other("the kernel refused Landlock"))
}
