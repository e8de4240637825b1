//! Finds the output of a solution that is a folder of files rather than a program.

use std::path::{Path, PathBuf};

use super::case::OpenCase;
use super::run_result::{Output, RunResult};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Content};
use crate::model::{CaseResult, Verdict};

/// Where a folder of outputs normally has the output for the case called `id`.
pub(crate) fn saved_output_path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.out"))
}

/// The output for `case` in a folder that was given to `--outputs`.
pub(super) fn from_outputs_folder(
    context: &Context,
    case: &OpenCase,
    folder: &Path,
) -> Result<RunResult<'static>> {
    let usual = saved_output_path(folder, case.id);
    // An id escapes the bytes of a name that are not UTF-8, so the input's real name is tried too.
    let input_name = case.input_path.file_name().filter(|_| case.id.contains('\\'));
    let by_input_name = input_name.map(|name| usual.with_file_name(name).with_extension("out"));
    open_first(context, case, folder, usual, by_input_name)
}

/// The output for `case` in a submission to an output-only problem. `id` is the case's id within its package.
pub(super) fn from_submission(
    context: &Context,
    case: &OpenCase,
    folder: &Path,
    id: &str,
) -> Result<RunResult<'static>> {
    let stems = [id].into_iter().chain(id.strip_prefix("secret/"));
    let paths = stems
        .flat_map(|stem| ["out", "ans", "txt"].map(|extension| folder.join(format!("{stem}.{extension}"))));
    open_first(context, case, folder, saved_output_path(folder, id), paths)
}

/// Opens the file at the `usual` path, or else the first of the `alternatives` that exists.
fn open_first(
    context: &Context,
    case: &OpenCase,
    folder: &Path,
    usual: PathBuf,
    alternatives: impl IntoIterator<Item = PathBuf>,
) -> Result<RunResult<'static>> {
    let wrong_answer = |cause| Ok(RunResult::NoOutput(CaseResult::new(Verdict::WrongAnswer, cause).into()));
    let mut paths = [usual.clone()].into_iter().chain(alternatives);
    let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) else {
        return wrong_answer(format!("there is no output file {}", usual.display()));
    };
    if case.answer_path.is_some_and(|answer| is_same_file(answer, &path)) {
        return Err(Error::content(
            &path,
            None,
            "this is both the output and the answer; name the answer NAME.ans",
        ));
    }
    if links_to_private_file(context, case, folder, &path) {
        return wrong_answer(format!(
            "the output {} is a link to a case or to another's output",
            path.display()
        ));
    }
    Ok(RunResult::Output { output: Output::Content(Content::open(&path)?), solve_time: None })
}

/// Whether `output` is reached through a link that leads to the answer, or out of `folder` to a private file.
fn links_to_private_file(context: &Context, case: &OpenCase, folder: &Path, output: &Path) -> bool {
    if !output.ancestors().take_while(|path| *path != folder).any(Path::is_symlink) {
        return false;
    }
    let target = files::resolve(output);
    let is_answer = case.answer_path.is_some_and(|answer| files::resolve(answer) == target);
    is_answer || (context.sandbox.is_private(&target) && !target.starts_with(files::resolve(folder)))
}

fn is_same_file(left: &Path, right: &Path) -> bool {
    left.file_name() == right.file_name() && files::resolve_parent(left) == files::resolve_parent(right)
}
