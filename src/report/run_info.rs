//! Finds out when, where and with which command this run is being made, for the header of an HTML page.

use std::path::Path;

use super::journal;
use crate::files;
use crate::model::RunInfo;

/// Describes the current process. `earlier_runs` is left empty, for the caller to fill in from the journal.
pub(crate) fn of_this_run(report_folder: &Path, commit: Option<String>) -> RunInfo {
    let arguments = std::env::args_os().skip(1).map(files::name_text);
    let system = rustix::system::uname();
    let [name, kernel, processor] =
        [system.nodename(), system.sysname(), system.machine()].map(|text| text.to_string_lossy());
    RunInfo {
        time: journal::readable_time(&journal::now()),
        command: shell_words::join(["casejudge".into()].into_iter().chain(arguments)),
        commit,
        machine: format!("{name}, {kernel} on {processor}, casejudge {}", env!("CARGO_PKG_VERSION")),
        folder: files::resolve(report_folder),
        earlier_runs: Vec::new(),
    }
}
