//! The `[layout]` table of `casejudge.toml`, which describes a test suite with its own file naming.
//!
//! Expected output comes either from files that match a pattern, or from `marks`: comments in the input such
//! as `// expect: 3`.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use bstr::ByteSlice;
use globset::{Glob, GlobSet};
use regex::bytes::Captures;
use serde::Deserialize;

use super::values::Pattern;
use crate::error::{Error, Result};
use crate::model::{Mask, NAME_PLACEHOLDER};

/// The `[layout]` table as it is written. The manual describes each key.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(in crate::discover) struct LayoutConfig {
    pub(in crate::discover) input: PathPattern,
    pub(in crate::discover) answer: Option<PathPattern>,
    pub(in crate::discover) stderr: Option<PathPattern>,
    #[serde(alias = "exit_code")]
    pub(in crate::discover) exit_code: Option<PathPattern>,
    pub(in crate::discover) args: Option<PathPattern>,
    /// For each file that the solution must write, by its path in the working directory, the file with its
    /// expected contents.
    #[serde(default)]
    pub(in crate::discover) writes: BTreeMap<InnerPath, PathPattern>,
    #[serde(default)]
    pub(in crate::discover) files: Vec<FileGlob>,
    #[serde(default)]
    pub(in crate::discover) skip: SkipList,
    pub(in crate::discover) run: Option<String>,
    pub(in crate::discover) program: Option<String>,
    #[serde(default)]
    pub(in crate::discover) marks: Vec<Mark>,
}

impl LayoutConfig {
    /// Refuses combinations of keys that contradict each other or are incomplete.
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let marks_stdout = self.marks.iter().any(|mark| mark.stdout.is_some());
        if self.answer.is_some() == marks_stdout {
            return Err("a layout needs either `answer`, or `marks` that give `stdout`");
        }
        if self.stderr.is_some() && self.marks.iter().any(|mark| mark.stderr.is_some()) {
            return Err("standard error comes either from `stderr` or from `marks`");
        }
        if self.exit_code.is_some() && self.marks.iter().any(|mark| mark.exit_code.is_some()) {
            return Err("the exit code comes either from `exit-code` or from `marks`");
        }
        if self.expectations().any(|pattern| *pattern == self.input) {
            return Err(
                "`input` is also what is expected; give inputs and expected outputs different patterns",
            );
        }
        match (&self.program, &self.run) {
            (Some(_), None) => {
                Err("`program` is the name by which `run` starts the solution, and there is no `run`")
            }
            (Some(name), _) if Path::new(name).file_name() != Some(name.as_ref()) => {
                Err("`program` is a file's name, without a folder")
            }
            _ => Ok(()),
        }
    }

    /// Returns the patterns of all files that hold expected results.
    pub(in crate::discover) fn expectations(&self) -> impl Iterator<Item = &PathPattern> {
        self.answer.iter().chain(&self.stderr).chain(&self.exit_code).chain(self.writes.values())
    }
}

/// A relative path that stays below the layout's folder. It may contain `{name}`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(in crate::discover) struct InnerPath(pub(in crate::discover) String);

impl TryFrom<String> for InnerPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = text.trim_start_matches("./");
        if path.is_empty() || !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("`{text}` must be a path below the folder of this file"));
        }
        Ok(Self(path.into()))
    }
}

/// A path that contains `{name}` exactly once, split at that point.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "InnerPath")]
pub(in crate::discover) struct PathPattern {
    pub(in crate::discover) before: String,
    after: String,
}

impl TryFrom<InnerPath> for PathPattern {
    type Error = String;

    fn try_from(InnerPath(text): InnerPath) -> Result<Self, String> {
        match text.split_once(NAME_PLACEHOLDER) {
            Some((before, after)) if !after.contains(NAME_PLACEHOLDER) && !text.contains('*') => {
                Ok(Self { before: before.into(), after: after.into() })
            }
            _ => Err(format!(
                "`{text}` must have {NAME_PLACEHOLDER} once, and no `*`, as in `tests/{NAME_PLACEHOLDER}.txt`"
            )),
        }
    }
}

impl PathPattern {
    /// Returns the text that `{name}` matches in `path`, which may span folders.
    pub(in crate::discover) fn name_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_prefix(&self.before)?.strip_suffix(&self.after).filter(|name| !name.is_empty())
    }

    /// Returns the path for the case `name`.
    pub(in crate::discover) fn with(&self, name: &str) -> String {
        [&self.before, name, &self.after].concat()
    }

    /// Returns whether this pattern has more literal text than `other`, and so wins a path that both match.
    pub(in crate::discover) fn is_narrower_than(&self, other: &Self) -> bool {
        self.before.len() + self.after.len() > other.before.len() + other.after.len()
    }
}

/// One glob of `files`. It may contain `{name}`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "InnerPath")]
pub(in crate::discover) struct FileGlob(pub(in crate::discover) String);

impl TryFrom<InnerPath> for FileGlob {
    type Error = globset::Error;

    fn try_from(InnerPath(text): InnerPath) -> Result<Self, globset::Error> {
        let glob = Self(text);
        glob.for_case("name")?;
        Ok(glob)
    }
}

impl FileGlob {
    /// Compiles the glob with `name` filled in.
    pub(in crate::discover) fn for_case(&self, name: &str) -> Result<GlobSet, globset::Error> {
        with_contents([self.0.replace(NAME_PLACEHOLDER, &globset::escape(name))])
    }

    /// Returns the path before the first wildcard, which contains everything that the glob can match.
    pub(in crate::discover) fn literal_prefix(&self) -> &str {
        match self.0.find(['*', '?', '[', '{']) {
            Some(wildcard) => self.0[..wildcard].rsplit_once('/').map_or("", |(folder, _)| folder),
            None => &self.0,
        }
    }
}

/// The globs of `skip`.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<InnerPath>")]
pub(in crate::discover) struct SkipList(pub(in crate::discover) GlobSet);

impl TryFrom<Vec<InnerPath>> for SkipList {
    type Error = globset::Error;

    fn try_from(globs: Vec<InnerPath>) -> Result<Self, globset::Error> {
        with_contents(globs.into_iter().map(|glob| glob.0)).map(Self)
    }
}

/// Compiles globs so that one that matches a folder also matches everything in it.
fn with_contents(globs: impl IntoIterator<Item = String>) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSet::builder();
    for glob in globs {
        let glob = glob.trim_end_matches('/');
        set.add(Glob::new(glob)?).add(Glob::new(&format!("{glob}/**"))?);
    }
    set.build()
}

const LINE_PLACEHOLDER: &str = "{line}";

/// One entry of `marks`: a regular expression for a comment, and what such a comment adds to the expected
/// results.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(in crate::discover) struct Mark {
    find: Pattern,
    pub(super) stdout: Option<String>,
    pub(super) stderr: Option<String>,
    #[serde(alias = "exit_code")]
    pub(super) exit_code: Option<u8>,
}

impl Mark {
    /// Returns whether invalid UTF-8 in `line` makes `find` match less than it would match in valid text.
    fn is_truncated_in(&self, line: &[u8]) -> bool {
        let matched =
            |line: &[u8]| self.find.0.find(line).map(|found| found.as_bytes().to_str_lossy().into_owned());
        !line.is_utf8() && matched(line) != matched(line.to_str_lossy().as_bytes())
    }

    /// Refuses a template that refers to a capture group that `find` does not have.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut pieces =
            self.stdout.iter().chain(&self.stderr).flat_map(|template| template.split(LINE_PLACEHOLDER));
        pieces.try_for_each(|piece| Mask::check_replacement(&self.find.0, piece))
    }
}

/// The expected results that an input's comments give. A field is `None` if no entry of `marks` sets it.
#[derive(Debug, PartialEq)]
pub(in crate::discover) struct MarkedOutputs {
    pub(in crate::discover) stdout: Option<Vec<u8>>,
    pub(in crate::discover) stderr: Option<Vec<u8>>,
    pub(in crate::discover) exit_code: Option<u8>,
}

impl MarkedOutputs {
    /// Collects the expected results from the `text` of the input at `path`. On each line, the first matching
    /// mark is used.
    pub(in crate::discover) fn in_text(text: &[u8], marks: &[Mark], path: &Path) -> Result<Self> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut exit_code = None;
        for (line, number) in text.lines().zip(1..) {
            if marks.iter().any(|mark| mark.is_truncated_in(line)) {
                let cause = "this comment is not UTF-8, so not all of it can be read; save the file as UTF-8, \
                             or start `find` with `(?-u)` to match bytes";
                return Err(Error::content(path, Some(number), cause));
            }
            let found = marks.iter().find_map(|mark| Some((mark, mark.find.0.captures(line)?)));
            let Some((mark, groups)) = found else { continue };
            add_line(&mut stdout, mark.stdout.as_deref(), &groups, number);
            add_line(&mut stderr, mark.stderr.as_deref(), &groups, number);
            if let (Some(earlier), Some(code)) = (exit_code, mark.exit_code)
                && earlier != code
            {
                let cause =
                    format!("this comment expects the exit code {code}, and an earlier one {earlier}");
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

/// Appends one line to `expected`, by filling in `template` with the captures and the line number.
fn add_line(expected: &mut Vec<u8>, template: Option<&str>, groups: &Captures, number: u64) {
    if let Some(template) = template {
        // The pieces are expanded separately, so that `$1{line}` does not turn into a reference to group 12.
        for (index, piece) in template.split(LINE_PLACEHOLDER).enumerate() {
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

    fn pattern(text: &str) -> Result<PathPattern, String> {
        InnerPath::try_from(text.to_string())?.try_into()
    }

    #[test]
    fn a_name_may_span_folders_but_is_never_empty() {
        let pattern = pattern("./test/{name}.lox").unwrap();
        assert_eq!(pattern.name_in("test/a/b.lox"), Some("a/b"));
        assert_eq!(pattern.name_in("test/.lox"), None);
        assert_eq!(pattern.name_in("other/test/a.lox"), None);
        assert_eq!(pattern.with("c"), "test/c.lox");
    }

    #[test]
    fn a_pattern_has_one_name_and_stays_inside() {
        for text in ["tests/*.c", "{name}/{name}.c", "*/{name}", "../{name}", "/{name}"] {
            assert!(pattern(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_glob_is_searched_only_below_its_literal_prefix() {
        let start = |text: &str| FileGlob(text.into()).literal_prefix().to_string();
        assert_eq!(["a/b/{name}*", "*.h", "a/data"].map(start), ["a/b", "", "a/data"]);
    }

    fn marked(text: &str) -> Result<MarkedOutputs> {
        let marks = [
            "find = '# out: ?(.*)'\nstdout = '$1'",
            "find = '# bad: (.*)'\nstderr = '{line}: $1'\nexit-code = 2",
            "find = '# worse'\nexit-code = 3",
        ];
        MarkedOutputs::in_text(
            text.as_bytes(),
            &marks.map(|mark| toml::from_str(mark).unwrap()),
            Path::new("t"),
        )
    }

    #[test]
    fn captured_text_is_not_expanded_again() {
        let expected = MarkedOutputs {
            stdout: Some(b"$1 {line} # bad: x\n\n".into()),
            stderr: Some(b"3: no\n".into()),
            exit_code: Some(2),
        };
        assert_eq!(marked("a # out: $1 {line} # bad: x\r\n# out:\nb # bad: no").unwrap(), expected);
    }

    #[test]
    fn without_comments_nothing_may_be_written() {
        let nothing =
            MarkedOutputs { stdout: Some(Vec::new()), stderr: Some(Vec::new()), exit_code: Some(0) };
        assert_eq!(marked("a").unwrap(), nothing);
    }

    #[test]
    fn two_exit_codes_are_an_error() {
        assert!(marked("# bad: a\n# worse").unwrap_err().to_string().starts_with("t:2: "));
    }
}
