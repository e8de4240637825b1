//! Records what a failed case gave to the solution, so that a student can try the case again from the feedback alone.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::case::OpenCase;
use crate::checkers::encoding;
use crate::checkers::excerpt::{self, TextPosition, View};
use crate::checkers::visible::escape;
use crate::files::{self, Content};
use crate::model::{CaseResult, GivenFile, INPUT_PLACEHOLDER, InputKind, NAME_PLACEHOLDER};

/// How many lines of any input are shown after the first.
const INPUT_LINES: u64 = 9;
/// An input or a file of up to this many bytes is kept whole.
const SHORT_TEXT_BYTES: usize = 4096;
/// How many of a case's files are kept. The others are counted.
const MOST_FILES: usize = 5;

/// Adds the case's arguments, command, files and input to `result`. It returns whether the case has an input.
pub(super) fn describe(case: &OpenCase, result: &mut CaseResult) -> io::Result<bool> {
    if let Some(extras) = &case.spec.extras {
        if !case.spec.io.arguments.is_empty() {
            let words = shell_words::join(&case.spec.io.arguments);
            result.add_line(&format!("{}{}", CaseResult::ARGUMENTS_LABEL, words.replace('\n', "\\n")));
        }
        if let (Some(script), InputKind::FromLayout(input)) = (&extras.script, &extras.input) {
            let line = script.line.replace(INPUT_PLACEHOLDER, &files::name_text(input));
            result.evidence_mut().command = escape(&line.replace(NAME_PLACEHOLDER, &script.name)).into();
        }
        add_files(case, result);
        if extras.input == InputKind::Absent {
            return Ok(false);
        }
    }
    let opening = excerpt::around(case.input.source(), View::TEXT, TextPosition::line(1), 0, INPUT_LINES)?;
    let is_cut =
        opening.total > INPUT_LINES + 1 || opening.lines.iter().any(|line| line.ends_with(" more bytes]"));
    let evidence = result.evidence_mut();
    evidence.input = Some(opening.into());
    if is_cut {
        evidence.whole_input = short_text(&case.input).unwrap_or_default();
    }
    Ok(true)
}

/// Adds the files that this case has in its working folder, and that not every case has.
fn add_files(case: &OpenCase, result: &mut CaseResult) {
    let mut paths: Vec<(PathBuf, PathBuf)> = Vec::new();
    if let Some(folder) = &case.spec.io.files {
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().flatten();
        for path in entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path) {
            paths.push((path.strip_prefix(folder).unwrap_or(&path).into(), path));
        }
    }
    let provided = case.spec.extras.iter().flat_map(|extras| &extras.provided_files);
    let provided = provided.filter(|file| file.is_case_specific && *file.source != *case.input_path);
    paths.extend(provided.map(|file| (file.destination.to_path_buf(), file.source.to_path_buf())));
    if paths.is_empty() {
        return;
    }
    let text_of = |path: &Path| short_text(&Content::open(path).ok()?);
    let describe = |(name, path): &(PathBuf, PathBuf)| GivenFile {
        name: files::escaped(name).into(),
        text: text_of(path),
    };
    let evidence = result.evidence_mut();
    evidence.files = paths.iter().take(MOST_FILES).map(describe).collect();
    evidence.other_files = paths.len().saturating_sub(MOST_FILES);
}

/// Returns the whole of a short text, with its lines escaped.
fn short_text(content: &Content) -> Option<String> {
    let bytes = content.head(SHORT_TEXT_BYTES + 1).ok().filter(|bytes| bytes.len() <= SHORT_TEXT_BYTES)?;
    let text = encoding::decode(&bytes);
    (!text.contains(&0)).then(|| Vec::from_iter(text.lines().map(escape)).join("\n"))
}
