//! Gives a suite's declared cases the files that they are to be judged on.

use super::{Kept, MadeCase, Maker, exists};
use crate::build::Builder;
use crate::engine::event::Sink;
use crate::error::Result;
use crate::exec::Sandbox;
use crate::model::{ANSWER, AnswerSource, Case, Diagnostic, Fault, INPUT, Suite};
use crate::store::FileHashes;

/// Makes what the cases at `wanted` lack, and treats what is on disk as `kept` says. One that cannot be made, or is
/// out of date, gets a fault.
/// The files last for as long as `builder` does.
pub(crate) fn supply(
    suite: &mut Suite,
    wanted: &[usize],
    kept: Kept,
    sandbox: &Sandbox,
    builder: &Builder,
    hashes: &FileHashes,
    sink: Sink,
) -> Result<()> {
    let (to_make, on_disk): (Vec<usize>, Vec<usize>) =
        wanted.iter().partition(|index| kept != Kept::Taken || suite.cases[**index].lacks_files());
    for index in on_disk {
        suite.cases[index].drop_absent_answer();
    }
    let cases: Vec<&Case> = to_make.iter().map(|index| &suite.cases[*index]).collect();
    let mut maker = Maker::new(sandbox, builder, hashes, kept);
    let outcomes = maker.make(&cases, &[], sink)?;
    for (index, outcome) in to_make.into_iter().zip(outcomes) {
        suite.cases[index].take(outcome);
    }
    suite.notes.extend(maker.notes.into_iter().map(Diagnostic::of_text));
    Ok(())
}

impl Case {
    fn lacks_files(&self) -> bool {
        let Some(declaration) = &self.declared else { return false };
        let has_answer = declaration.answer != AnswerSource::None
            || declaration.given.contains_key(ANSWER)
            || declaration.generator.is_some();
        !exists(&declaration.input_place) || (has_answer && !exists(&declaration.answer_place))
    }

    fn drop_absent_answer(&mut self) {
        self.answer = self.answer.take().filter(|answer| exists(answer));
    }

    /// Points the case at the files that were made for it.
    pub(crate) fn take(&mut self, outcome: Result<MadeCase, Fault>) {
        match outcome {
            Ok(MadeCase { mut parts, .. }) => {
                if let Some(input) = parts.remove(INPUT) {
                    self.input = input.into();
                }
                match parts.remove(ANSWER) {
                    Some(answer) => self.answer = Some(answer.into()),
                    None => self.drop_absent_answer(),
                }
            }
            Err(fault) => self.fault = Some(fault.into()),
        }
    }
}
