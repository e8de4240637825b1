//! Gives a suite's declared cases the files that they are judged on.

use super::pipeline::{PartFiles, generate_cases};
use super::task::ExistingFiles;
use crate::context::Context;
use crate::error::Result;
use crate::event::Sink;
use crate::model::{ANSWER, AnswerSource, Case, Diagnostic, INPUT, Suite};

/// Generates the declared cases at `indices` in the suite, and points each at its files.
///
/// A case that cannot be generated, or whose files on disk are out of date, is marked with the error, so that it is
/// judged `JE`. Validators that could not be run are added to the suite's notes.
pub(crate) fn prepare_cases(
    context: &Context,
    suite: &mut Suite,
    indices: &[usize],
    existing: ExistingFiles,
    sink: Sink,
) -> Result<()> {
    let needs_work =
        |index: &&usize| existing != ExistingFiles::Trust || is_missing_files(&suite.cases[**index]);
    let (to_generate, complete): (Vec<usize>, Vec<usize>) = indices.iter().partition(needs_work);
    for index in complete {
        use_generated_files(&mut suite.cases[index], PartFiles::new());
    }

    let cases: Vec<&Case> = to_generate.iter().map(|index| &suite.cases[*index]).collect();
    let generated = generate_cases(context, &cases, &[], existing, sink)?;
    for (index, result) in to_generate.into_iter().zip(generated.results) {
        let case = &mut suite.cases[index];
        match result {
            Ok(files) => use_generated_files(case, files.parts),
            Err(error) => case.error = Some(error.into()),
        }
    }
    suite.notes.extend(generated.notes.into_iter().map(Diagnostic::from_text));
    Ok(())
}

/// Points a case at the files in `parts`. If no answer was generated and none is on disk, the case has no answer.
pub(crate) fn use_generated_files(case: &mut Case, mut parts: PartFiles) {
    if let Some(input) = parts.remove(INPUT) {
        case.input = input.into();
    }
    case.answer = match parts.remove(ANSWER) {
        Some(answer) => Some(answer.into()),
        None => case.answer.take().filter(|answer| answer.exists()),
    };
}

/// Whether a declared case's input, or an answer that it may have, is not on disk.
fn is_missing_files(case: &Case) -> bool {
    let Some(declaration) = &case.declared else { return false };
    let may_have_answer = declaration.answer != AnswerSource::None
        || declaration.provided_parts.contains_key(ANSWER)
        || declaration.generator.is_some();
    !declaration.input_location.exists() || (may_have_answer && !declaration.answer_location.exists())
}
