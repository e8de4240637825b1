//! `gen/GEN`: a line of arguments for each case, and comments that mark the subtasks.

use std::path::Path;

use super::outline::{FULL_SCORE, Outline, Source};
use super::programs::Programs;
use crate::error::{Error, Result};
use crate::files;

pub(super) const NAME: &str = "GEN";

pub(super) fn read(folder: &Path, path: &Path, programs: &Programs) -> Result<Outline> {
    let text = files::read_text(path)?;
    let mut outline = Outline::new(path);
    let fault = |line: u64, cause: String| Error::content(path, Some(line), cause);
    let has_subtasks = text.lines().any(|line| directive(line).is_some_and(|(name, _)| name == "ST"));
    if !has_subtasks {
        outline.add_subtask(1, &FULL_SCORE.to_string()).map_err(|cause| fault(1, cause))?;
    }
    for (number, line) in (1..).zip(text.lines()) {
        read_line(&mut outline, number, line, folder, programs).map_err(|cause| fault(number, cause))?;
    }
    for (number, subtask) in (1..).zip(&mut outline.subtasks) {
        subtask.validator = programs.usual_validator(number);
    }
    Ok(outline)
}

fn read_line(
    outline: &mut Outline,
    number: u64,
    line: &str,
    folder: &Path,
    programs: &Programs,
) -> Result<(), String> {
    match directive(line) {
        Some(("ST", points)) => _ = outline.add_subtask(number, points)?,
        Some(("STNAME", name)) => outline.last_subtask()?.name = Some(name.into()),
        Some(("STDEP", names)) => outline.last_subtask()?.dependencies.extend(words(names)),
        Some(("COPY", path)) => outline.add_case(number, Source::Copy(folder.join(path)))?,
        _ => {
            let arguments = words(without_comment(line));
            if !arguments.is_empty() {
                // CMS reads the file only for its subtasks, so a task may come without its generator.
                let call = programs.generator.as_ref().map(|generator| programs.call(generator, arguments));
                outline.add_case(number, call.map_or(Source::Kept, Source::Generator))?;
            }
        }
    }
    Ok(())
}

/// The name and the value of `#NAME: value`. CMS also takes a space after the `#`.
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
