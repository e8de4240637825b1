//! Identifies this machine, since a time that was measured on another one proves little.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use crate::model::Fingerprint;
use crate::store::Key;

/// The key of this machine. Reports contain it, so it must survive a reboot and stay the same in every release.
///
/// Machines that were started from one image differ at least in their host names.
pub(crate) fn machine_key() -> Key {
    let system = rustix::system::uname();
    let id = fs::read("/etc/machine-id").unwrap_or_default();
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let first_processor = lines.map_while(Result::ok).take_while(|line| !line.is_empty());
    let is_model =
        |line: &String| ["model", "CPU implementer", "CPU part"].iter().any(|name| line.starts_with(name));
    let model: Vec<String> = first_processor.filter(is_model).collect();
    Key::of("machine", 2, &(system.nodename().to_bytes(), system.machine().to_bytes(), id, model))
}

/// The short form of [`machine_key`] that goes into a report.
pub(crate) fn machine_fingerprint() -> Fingerprint {
    Fingerprint::of(machine_key().as_bytes())
}
