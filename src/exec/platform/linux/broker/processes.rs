//! Allows a call that targets a process only if the target belongs to the program.

use super::listener::{Answer, Call};
use crate::exec::platform::linux::proc::{self, ProcessStatus};
use crate::exec::platform::process::Pid;

/// Decides a call that sends a signal, on kernels whose Landlock cannot.
///
/// A process group cannot span sessions, and the supervisor's session holds only itself and the program. So a
/// group with one of the program's processes in it holds no outsider.
pub(super) fn check_signal(call: &Call) -> Answer {
    let supervisor = std::process::id() as Pid;
    let target: Pid = call.integer(0);
    let group = match target {
        0 => ProcessStatus::read(call.caller).map_or(supervisor, |status| status.group),
        1.. => return allow_if_in_program(target),
        _ => target.saturating_neg(),
    };
    let is_in_tree = proc::descendants(supervisor).iter().any(|(_, status)| status.group == group);
    allow_if(group != supervisor && is_in_tree)
}

/// Allows a call if `target`, which is a process or a thread, belongs to the program.
pub(super) fn allow_if_in_program(target: Pid) -> Answer {
    if ProcessStatus::read(target).is_none() {
        return Answer::Fail(libc::ESRCH);
    }
    allow_if(proc::is_descendant(target))
}

fn allow_if(is_allowed: bool) -> Answer {
    if is_allowed { Answer::Proceed } else { Answer::Fail(libc::EPERM) }
}
