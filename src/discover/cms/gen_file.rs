//! Parses `gen/GEN`, which has a line of generator arguments for each case, and comments that start the
//! subtasks.

use std::path::Path;

use super::plan::{InputSource, TestPlan};
use super::programs::TaskPrograms;
use crate::error::{Error, Result};
use crate::files;

pub(super) const NAME: &str = "GEN";

pub(super) fn read(folder: &Path, path: &Path, programs: &TaskPrograms) -> Result<TestPlan> {
    let text = files::read_text(path)?;
    let mut plan = TestPlan::new(path);
    let error = |line: u64, cause: String| Error::content(path, Some(line), cause);
    let has_subtasks = text.lines().any(|line| directive(line).is_some_and(|(name, _)| name == "ST"));
    if !has_subtasks {
        plan.add_whole_task();
    }
    for (number, line) in (1..).zip(text.lines()) {
        read_line(&mut plan, number, line, folder, programs).map_err(|cause| error(number, cause))?;
    }
    for (number, subtask) in (1..).zip(&mut plan.subtasks) {
        subtask.validator = programs.default_validator(number);
    }
    Ok(plan)
}

fn read_line(
    plan: &mut TestPlan,
    number: u64,
    line: &str,
    folder: &Path,
    programs: &TaskPrograms,
) -> Result<(), String> {
    match directive(line) {
        Some(("ST", points)) => _ = plan.add_subtask(number, points)?,
        Some(("STNAME", name)) => plan.last_subtask()?.name = Some(name.into()),
        Some(("STDEP", names)) => plan.last_subtask()?.dependencies.extend(words(names)),
        Some(("COPY", path)) => plan.add_case(number, InputSource::Copy(folder.join(path)))?,
        _ => {
            let arguments = words(without_comment(line));
            if !arguments.is_empty() {
                // CMS reads this file only for its subtasks, so a task may come without its generator.
                let call = programs.generator.as_ref().map(|generator| programs.call(generator, arguments));
                plan.add_case(number, call.map_or(InputSource::OnDisk, InputSource::Generator))?;
            }
        }
    }
    Ok(())
}

/// Splits a line of the form `#NAME: value`. CMS also allows a space after the `#`.
fn directive(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim().strip_prefix('#')?.split_once(':')?;
    Some((name.trim_start(), without_comment(value).trim()))
}

pub(super) fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(text, _)| text)
}

pub(super) fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_is_a_comment_with_a_colon() {
        assert_eq!(directive("#ST: 30 # small"), Some(("ST", "30")));
        assert_eq!(directive("  # COPY:a/b.txt\r"), Some(("COPY", "a/b.txt")));
        assert_eq!(directive("5 6 #ST: 30"), None);
        assert_eq!(directive("# nothing"), None);
    }
}
