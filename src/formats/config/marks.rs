//! Comments in an input that say what is expected of it.

use std::path::Path;

use bstr::ByteSlice;
use regex::bytes::Captures;
use serde::Deserialize;

use super::values::Pattern;
use crate::error::{Error, Result};
use crate::model::Mask;

const LINE_WORD: &str = "{line}";

/// A kind of comment, and what it adds to the expectations.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(in crate::formats) struct Mark {
    find: Pattern,
    pub(super) stdout: Option<String>,
    pub(super) stderr: Option<String>,
    #[serde(alias = "exit_code")]
    pub(super) exit_code: Option<u8>,
}

impl Mark {
    /// Whether bytes that are not UTF-8 keep `find` from matching what it would match if they were letters.
    fn is_cut_short_in(&self, line: &[u8]) -> bool {
        let matched =
            |line: &[u8]| self.find.0.find(line).map(|found| found.as_bytes().to_str_lossy().into_owned());
        !line.is_utf8() && matched(line) != matched(line.to_str_lossy().as_bytes())
    }

    /// Refuses a template that names a group which `find` lacks.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut pieces =
            self.stdout.iter().chain(&self.stderr).flat_map(|template| template.split(LINE_WORD));
        pieces.try_for_each(|piece| Mask::check_replacement(&self.find.0, piece))
    }
}

/// Each is `None` if no mark speaks of it.
#[derive(Debug, PartialEq)]
pub(in crate::formats) struct Marked {
    pub(in crate::formats) stdout: Option<Vec<u8>>,
    pub(in crate::formats) stderr: Option<Vec<u8>>,
    pub(in crate::formats) exit_code: Option<u8>,
}

impl Marked {
    /// On each line, the first of `marks` that is found counts.
    pub(in crate::formats) fn in_text(text: &[u8], marks: &[Mark], path: &Path) -> Result<Self> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut exit_code = None;
        for (line, number) in text.lines().zip(1..) {
            if marks.iter().any(|mark| mark.is_cut_short_in(line)) {
                let cause = "this comment is not UTF-8, so not all of it can be read; save the file as UTF-8, \
                             or start `find` with `(?-u)` to match bytes";
                return Err(Error::content(path, Some(number), cause));
            }
            let found = marks.iter().find_map(|mark| Some((mark, mark.find.0.captures(line)?)));
            let Some((mark, groups)) = found else { continue };
            add_line(&mut stdout, mark.stdout.as_deref(), &groups, number);
            add_line(&mut stderr, mark.stderr.as_deref(), &groups, number);
            if let (Some(earlier), Some(own)) = (exit_code, mark.exit_code)
                && earlier != own
            {
                let cause = format!("this comment expects the exit code {own}, and an earlier one {earlier}");
                return Err(Error::content(path, Some(number), cause));
            }
            exit_code = exit_code.or(mark.exit_code);
        }
        Ok(Self {
            stdout: marks.iter().any(|mark| mark.stdout.is_some()).then_some(stdout),
            stderr: marks.iter().any(|mark| mark.stderr.is_some()).then_some(stderr),
            exit_code: marks.iter().any(|mark| mark.exit_code.is_some()).then_some(exit_code.unwrap_or(0)),
        })
    }
}

fn add_line(expected: &mut Vec<u8>, template: Option<&str>, groups: &Captures, number: u64) {
    if let Some(template) = template {
        // The pieces are expanded apart, so that the line's number cannot become part of a group's.
        for (index, piece) in template.split(LINE_WORD).enumerate() {
            if index > 0 {
                expected.extend(number.to_string().bytes());
            }
            groups.expand(piece.as_bytes(), expected);
        }
        expected.push(b'\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str) -> Result<Marked> {
        let marks = [
            "find = '# out: ?(.*)'\nstdout = '$1'",
            "find = '# bad: (.*)'\nstderr = '{line}: $1'\nexit-code = 2",
            "find = '# worse'\nexit-code = 3",
        ];
        Marked::in_text(text.as_bytes(), &marks.map(|mark| toml::from_str(mark).unwrap()), Path::new("t"))
    }

    #[test]
    fn what_a_comment_says_stays_text() {
        let expected = Marked {
            stdout: Some(b"$1 {line} # bad: x\n\n".into()),
            stderr: Some(b"3: no\n".into()),
            exit_code: Some(2),
        };
        assert_eq!(marked("a # out: $1 {line} # bad: x\r\n# out:\nb # bad: no").unwrap(), expected);
    }

    #[test]
    fn without_comments_nothing_may_be_written() {
        let nothing = Marked { stdout: Some(Vec::new()), stderr: Some(Vec::new()), exit_code: Some(0) };
        assert_eq!(marked("a").unwrap(), nothing);
    }

    #[test]
    fn two_exit_codes_are_a_fault() {
        assert!(marked("# bad: a\n# worse").unwrap_err().to_string().starts_with("t:2: "));
    }
}
