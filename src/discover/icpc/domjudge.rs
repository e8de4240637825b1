//! Reads DOMjudge's additions to a package: `domjudge-problem.ini`, `.timelimit`, and the tags in
//! submissions.

use std::path::Path;
use std::time::Duration;

use crate::discover::package::find_tags;
use crate::discover::settings_files::{self, is_one_of};
use crate::error::{Error, Result};
use crate::model::{Diagnostic, Expectation, Verdict};
use crate::{files, units};

pub(crate) const DOMJUDGE_INI_FILE: &str = "domjudge-problem.ini";
const INI_KEYS: &str =
    "timelimit name probid externalid short-name points color allow_submit allow_judge lazy_eval_results";
/// The keys that refer to scripts on a DOMjudge server. A package that sets one can be judged only if it
/// includes a checker.
const SERVER_SCRIPTS: &str = "special_run special_compare special_compare_args";
const RESULTS_TAG: &str = "@EXPECTED_RESULTS@:";
const SCORE_TAG: &str = "@EXPECTED_SCORE@:";

/// Returns the time limit from the ini file, or else from `.timelimit`.
pub(super) fn time_limit(
    package: &Path,
    has_checker: bool,
    notes: &mut Vec<Diagnostic>,
) -> Result<Option<Duration>> {
    let of_ini = read_ini(&settings_files::locate(package, DOMJUDGE_INI_FILE)?, has_checker, notes)?;
    let path = settings_files::locate(package, ".timelimit")?;
    if !path.is_file() {
        return Ok(of_ini);
    }
    let of_file = units::parse_time(&files::read_text(&path)?)
        .map_err(|cause| Error::content(&path, Some(1), cause))?;
    if of_ini.is_some_and(|time| time != of_file) {
        notes.push(Diagnostic::new(&path, format!("not used: {DOMJUDGE_INI_FILE} gives another time limit")));
    }
    Ok(of_ini.or(Some(of_file)))
}

/// Checks the keys of the ini file, and returns its time limit.
fn read_ini(path: &Path, has_checker: bool, notes: &mut Vec<Diagnostic>) -> Result<Option<Duration>> {
    if !path.is_file() {
        return Ok(None);
    }
    let mut time = None;
    for (number, line) in (1..).zip(files::read_text(path)?.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with([';', '#', '[']) {
            continue;
        }
        let error = |cause: String| Error::content(path, Some(number), cause);
        let (key, value) = line.split_once('=').ok_or_else(|| error("this is not `KEY = VALUE`".into()))?;
        let key = key.trim().to_ascii_lowercase();
        let value = unquoted(value.trim());
        if key == "timelimit" {
            time = Some(units::parse_time(value).map_err(error)?);
        } else if !is_one_of(&key, SERVER_SCRIPTS) && !is_one_of(&key, INI_KEYS) {
            notes.push(Diagnostic::from_error(&error(format!(
                "the key `{key}` is not known, and has no effect"
            ))));
        } else if is_one_of(&key, SERVER_SCRIPTS) && !value.is_empty() && !has_checker {
            return Err(error(format!(
                "not judged: `{key}` is for a script on a DOMjudge server, which is not in the package"
            )));
        }
    }
    Ok(time)
}

/// Strips the quotes from an ini value or, if it has none, a trailing comment.
fn unquoted(value: &str) -> &str {
    match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].split(quote).next().unwrap_or_default(),
        _ => value.split(';').next().unwrap_or_default().trim(),
    }
}

/// Returns the expectations that the tags in a submission's files state. A malformed tag gets a note, since it
/// concerns only this submission.
pub(super) fn expectations(submission: &Path, notes: &mut Vec<Diagnostic>) -> Result<Vec<Expectation>> {
    let mut expectations = Vec::new();
    let entries = walkdir::WalkDir::new(submission).sort_by_file_name().into_iter().filter_map(Result::ok);
    for file in entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file()) {
        let results =
            find_tags(&file, RESULTS_TAG)?.into_iter().map(|(line, list)| (line, of_results(&list)));
        let scores = find_tags(&file, SCORE_TAG)?.into_iter().map(|(line, text)| (line, of_score(&text)));
        for (line, parsed) in results.chain(scores) {
            match parsed {
                Ok(expectation) => expectations.push(expectation),
                Err(cause) => {
                    let error =
                        Error::content(&file, Some(line), format!("this tag is not checked: {cause}"));
                    notes.push(Diagnostic::from_error(&error));
                }
            }
        }
    }
    Ok(expectations)
}

/// Parses the value of `@EXPECTED_SCORE@`. DOMjudge also accepts a list of results under this tag.
fn of_score(text: &str) -> Result<Expectation, String> {
    match text.parse::<f64>().ok().filter(|score| score.is_finite()) {
        Some(score) => {
            Ok(Expectation { score: Some([score, score]), ..Expectation::new(&[], &Verdict::RUN_FAILURES) })
        }
        None => of_results(text).map_err(|_| format!("`{text}` is neither a score nor a result")),
    }
}

/// Parses the value of `@EXPECTED_RESULTS@`. The submission's overall verdict must be in the list, and so
/// must the verdict of each case that is not accepted.
fn of_results(list: &str) -> Result<Expectation, String> {
    use Verdict::{Accepted, CompileError, MemoryLimit, OutputLimit, RuntimeError, TimeLimit, WrongAnswer};
    let mut listed = Vec::new();
    for name in list.split(',').map(str::trim) {
        listed.extend_from_slice(match name.to_ascii_uppercase().replace('_', "-").as_str() {
            "ACCEPTED" | "CORRECT" => &[Accepted],
            "WRONG-ANSWER" | "NO-OUTPUT" => &[WrongAnswer],
            "TIME-LIMIT-EXCEEDED" | "TIMELIMIT" => &[TimeLimit],
            "RUN-TIME-ERROR" | "RUN-ERROR" | "MEMORY-LIMIT" => &[RuntimeError, MemoryLimit],
            "OUTPUT-LIMIT" => &[OutputLimit],
            "COMPILER-ERROR" => &[CompileError],
            "CHECK-MANUALLY" => &[Accepted, WrongAnswer, TimeLimit, RuntimeError, MemoryLimit, OutputLimit],
            _ => {
                return Err(format!(
                    "`{name}` is not a result such as CORRECT, WRONG-ANSWER, TIMELIMIT or RUN-ERROR"
                ));
            }
        });
    }
    Ok(if listed.contains(&Accepted) {
        Expectation::new(&[], &listed)
    } else {
        Expectation::new(&listed, &[])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_required_unless_a_pass_is_listed() {
        let may_fail = of_results("correct, No-Output").unwrap();
        assert_eq!(may_fail, Expectation::new(&[], &[Verdict::WrongAnswer]));
        let must_fail = of_results("WRONG_ANSWER,TIMELIMIT").unwrap();
        assert_eq!(must_fail.required, [Verdict::WrongAnswer, Verdict::TimeLimit]);
        assert!(of_results("SLOW").unwrap_err().contains("`SLOW`"));
    }

    #[test]
    fn the_tag_for_a_score_may_give_a_result() {
        assert_eq!(of_score("CORRECT"), of_results("CORRECT"));
        assert_eq!(of_score("60").unwrap().score, Some([60.0, 60.0]));
        assert!(of_score("60 %").unwrap_err().contains("neither"));
    }

    #[test]
    fn a_value_may_be_quoted_or_have_a_comment() {
        assert_eq!(["'4'", "\"a;b\" ; c", "4.5 ; seconds", ""].map(unquoted), ["4", "a;b", "4.5", ""]);
    }
}
