//! Finds out when, where and how this run is being made.

use std::path::Path;

use super::journal;
use crate::files;
use crate::model::RunInfo;

/// Without the earlier runs.
pub(crate) fn of_this_run(report_folder: &Path, commit: Option<String>) -> RunInfo {
    let arguments = std::env::args_os().skip(1).map(files::name_text);
    let system = rustix::system::uname();
    let [name, kernel, processor] =
        [system.nodename(), system.sysname(), system.machine()].map(|text| text.to_string_lossy());
    RunInfo {
        time: journal::readable(&journal::now()),
        command: shell_words::join(["casejudge".into()].into_iter().chain(arguments)),
        commit,
        machine: format!("{name}, {kernel} on {processor}, casejudge {}", env!("CARGO_PKG_VERSION")),
        folder: files::resolve(report_folder),
        earlier_runs: Vec::new(),
    }
}
