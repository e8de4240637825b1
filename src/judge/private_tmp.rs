//! Runs a solution again with a `/tmp` of its own, if isolation refused it a write there.
//!
//! Few solutions need one, and making it costs several times as much as a short run, so every run starts without.
//! Nothing is remembered from case to case, so that a result cannot depend on the order of the jobs.

use std::path::{Path, PathBuf};

use super::case::OpenCase;
use super::run_result::ProgramRun;
use crate::checkers::visible::escape;
use crate::context::Context;
use crate::error::Result;
use crate::exec::{ProcessResult, TMP, Tmp, top_tmp_entry};

/// Calls `run`, which must run the solution once with the `/tmp` that it is given, and calls it again if the solution
/// needs a private `/tmp`.
///
/// If the solution could not be given what it needs, the run that is returned has its `refused_tmp_path` set.
pub(super) fn provide_if_needed<'p, T>(
    context: &Context,
    case: &OpenCase,
    run: impl Fn(Tmp) -> Result<(ProgramRun<'p>, T)>,
) -> Result<(ProgramRun<'p>, T)> {
    let attempt = |tmp| {
        let mut outcome = run(tmp)?;
        infer_refusal(case, &mut outcome.0.facts.process);
        Result::Ok(outcome)
    };
    let first = attempt(Tmp::Real)?;
    let refused = match &first.0.facts.process.circumstances.refused_tmp_path {
        Some(path) if context.sandbox.pool.check_private_tmp().is_ok() => path.clone(),
        _ => return Ok(first),
    };
    drop(first);
    tracing::debug!("Running it again with a /tmp of its own, since it tried to write there.");
    let mut second = attempt(Tmp::Private)?;
    // The solution wrote in a folder of the real `/tmp`. It may count on that folder, which the private one lacks.
    if refused.parent() != Some(Path::new(TMP)) {
        second.0.facts.process.circumstances.refused_tmp_path.get_or_insert(refused);
    }
    Ok(second)
}

/// Without a broker nobody sees a refusal. A name in `/tmp` then counts as refused if the solution complains of it, or
/// if the case gives it in the arguments or the `run` line.
fn infer_refusal(case: &OpenCase, process: &mut ProcessResult) {
    let ProcessResult { stderr, circumstances, .. } = process;
    if !circumstances.is_confined || !circumstances.is_missing_broker || circumstances.has_private_tmp {
        return;
    }
    let line = case.script().map_or("", |script| &script.line);
    let texts = case.spec.io.arguments.iter().map(String::as_str).chain([line, stderr]);
    let is_separator = |character: char| character.is_whitespace() || "=<>;:|&()'\"`‘’".contains(character);
    circumstances.refused_tmp_path = texts
        .flat_map(|text| text.split(is_separator))
        .map(PathBuf::from)
        .find(|word| top_tmp_entry(word).is_some_and(|top| !top.is_dir()));
}

/// Says why a run's failure cannot be held against the solution, if it was refused a write in `/tmp`.
pub(super) fn describe_refusal(process: &ProcessResult) -> Option<String> {
    let path = process.circumstances.refused_tmp_path.as_ref()?;
    Some(format!(
        "isolation refused writing to {}, so this run cannot be judged; `casejudge doctor` shows whether a \
         solution can have a /tmp of its own here, and --isolation off opens the real one",
        escape(path.as_os_str().as_encoded_bytes())
    ))
}
