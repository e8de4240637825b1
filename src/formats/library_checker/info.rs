//! `info.toml`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::error::{Error, Result};
use crate::files::{self, name_text};
use crate::formats::words::is_one_of;
use crate::formats::{BAD_TIME_LIMIT, MOST_CASES};
use crate::model::{Diagnostic, Expectation, Verdict};
use crate::units;

const KEYS: &str = "title forum timelimit tests solutions params checker verifier";
const SOLUTION_KEYS: &str = "name expect allow_wa allow_tle allow_re function wrong";

pub(super) struct Info {
    pub(super) time: Duration,
    pub(super) tests: Vec<Test>,
    pub(super) solutions: Vec<Solution>,
    pub(super) checker: String,
    pub(super) verifier: String,
    /// The text of `params.h`.
    pub(super) params_header: String,
    pub(super) warnings: Vec<Diagnostic>,
}

pub(super) struct Test {
    /// A file in `gen`.
    pub(super) name: String,
    pub(super) count: u32,
    pub(super) line: u64,
}

pub(super) struct Solution {
    /// A file in `sol`.
    pub(super) name: String,
    pub(super) expectation: Expectation,
    /// Whether the grader calls it.
    pub(super) is_function: bool,
}

#[derive(Deserialize)]
struct File {
    timelimit: Spanned<f64>,
    tests: Vec<WrittenTest>,
    #[serde(default)]
    solutions: Vec<WrittenSolution>,
    #[serde(default)]
    params: BTreeMap<Spanned<String>, Value>,
    checker: Option<String>,
    verifier: Option<String>,
}

#[derive(Deserialize)]
struct WrittenTest {
    name: Spanned<String>,
    number: u32,
}

#[derive(Deserialize)]
struct WrittenSolution {
    name: String,
    expect: Option<Failure>,
    #[serde(default)]
    allow_wa: bool,
    #[serde(default)]
    allow_tle: bool,
    #[serde(default)]
    allow_re: bool,
    #[serde(default)]
    function: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Failure {
    Wa,
    Tle,
    Re,
}

/// The keys alone, with their places.
#[derive(Deserialize)]
struct SolutionKeys {
    #[serde(default)]
    solutions: Vec<Keys>,
}

type Keys = BTreeMap<Spanned<String>, Value>;

struct Text<'a> {
    path: &'a Path,
    text: &'a str,
}

impl Info {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let text = Text { path, text };
        let file: File = text.parse()?;
        let Some(time) = units::seconds(*file.timelimit.get_ref()) else {
            return Err(text.fault(&file.timelimit, BAD_TIME_LIMIT));
        };
        Ok(Self {
            time,
            tests: text.tests(&file.tests)?,
            solutions: file.solutions.into_iter().map(WrittenSolution::understood).collect(),
            checker: file.checker.unwrap_or_else(|| "checker.cpp".into()),
            verifier: file.verifier.unwrap_or_else(|| "verifier.cpp".into()),
            params_header: text.params_header(&file.params)?,
            warnings: text.unknown_keys()?,
        })
    }
}

impl Test {
    pub(super) fn case_name(&self, index: u32) -> String {
        format!("{}_{index:02}", self.stem())
    }

    /// Whether `gen` holds the inputs themselves.
    pub(super) fn is_copied(&self) -> bool {
        self.name.ends_with(".in")
    }

    fn stem(&self) -> String {
        name_text(Path::new(&self.name).file_stem().unwrap_or_default())
    }
}

impl WrittenSolution {
    fn understood(self) -> Solution {
        let allowances =
            [(self.allow_wa, Failure::Wa), (self.allow_tle, Failure::Tle), (self.allow_re, Failure::Re)];
        let allowed = allowances.into_iter().filter(|(is_allowed, _)| *is_allowed);
        let tolerated: Vec<Verdict> = allowed.flat_map(|(_, failure)| failure.verdicts()).copied().collect();
        let required = self.expect.map_or(&[][..], Failure::verdicts);
        Solution {
            name: self.name,
            expectation: Expectation::new(required, &tolerated),
            is_function: self.function,
        }
    }
}

impl Failure {
    /// Its own tool limits only the time, so there a program that we stop for its memory crashes or is too slow.
    fn verdicts(self) -> &'static [Verdict] {
        match self {
            Self::Wa => &[Verdict::WrongAnswer],
            Self::Tle => &[Verdict::TimeLimit, Verdict::MemoryLimit],
            Self::Re => &[Verdict::RuntimeError, Verdict::MemoryLimit],
        }
    }
}

impl Text<'_> {
    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| {
            Error::content(self.path, error.span().map(|span| self.line_at(span.start)), error.message())
        })
    }

    fn line_at(&self, offset: usize) -> u64 {
        files::line_at(self.text.as_bytes(), offset)
    }

    fn fault<T>(&self, at: &Spanned<T>, cause: impl ToString) -> Error {
        Error::content(self.path, Some(self.line_at(at.span().start)), cause)
    }

    fn tests(&self, written: &[WrittenTest]) -> Result<Vec<Test>> {
        let mut tests = Vec::new();
        let mut stems = HashSet::new();
        let mut total = 0;
        for WrittenTest { name, number } in written {
            let test =
                Test { name: name.get_ref().clone(), count: *number, line: self.line_at(name.span().start) };
            if !stems.insert(test.stem()) {
                return Err(self.fault(name, format!("an earlier entry also makes `{}`", test.case_name(0))));
            }
            total += u64::from(*number);
            if total > MOST_CASES as u64 {
                return Err(self.fault(name, format!("with these there are over {MOST_CASES} cases")));
            }
            tests.push(test);
        }
        if total == 0 {
            return Err(Error::content(self.path, None, "`[[tests]]` declares no cases"));
        }
        Ok(tests)
    }

    fn params_header(&self, params: &BTreeMap<Spanned<String>, Value>) -> Result<String> {
        let mut header = String::new();
        for (name, value) in params {
            let literal = match value {
                Value::Integer(number) => format!("(long long){number}"),
                Value::Float(number) => format!("{number:?}"),
                Value::String(text) => format!("\"{text}\""),
                _ => return Err(self.fault(name, format!("`{name}` is not a number or a string"))),
            };
            header += &format!("#define {name} {literal}\n");
        }
        Ok(header)
    }

    fn unknown_keys(&self) -> Result<Vec<Diagnostic>> {
        let mut tables = vec![(self.parse::<Keys>()?, KEYS)];
        tables.extend(self.parse::<SolutionKeys>()?.solutions.into_iter().map(|keys| (keys, SOLUTION_KEYS)));
        let mut warnings = Vec::new();
        for (keys, known) in &tables {
            for key in keys.keys().filter(|key| !is_one_of(key.get_ref(), known)) {
                warnings.push(Diagnostic::of_fault(
                    &self.fault(key, format!("the key `{key}` is not known, and has no effect")),
                ));
            }
        }
        Ok(warnings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "timelimit = 2\n[[tests]]\nname = 'random.cpp'\nnumber = 3\n";

    fn parse(more: &str) -> Result<Info> {
        Info::parse(&format!("{START}{more}"), Path::new("info.toml"))
    }

    #[test]
    fn params_are_written_as_the_tool_writes_them() {
        let info = parse("[params]\nA = 1_000\nB = 1e-9\nC = 'ab'\nD = 2.0").unwrap();
        assert_eq!(
            info.params_header,
            "#define A (long long)1000\n#define B 1e-9\n#define C \"ab\"\n#define D 2.0\n"
        );
    }

    #[test]
    fn an_expected_failure_is_required_and_an_allowed_one_is_not() {
        let info =
            parse("[[solutions]]\nname = 'a.cpp'\nexpect = 'WA'\nallow_re = true\nalow_tle = true").unwrap();
        let expectation = &info.solutions[0].expectation;
        assert_eq!(expectation.required, [Verdict::WrongAnswer]);
        assert!(expectation.permitted.contains(&Verdict::RuntimeError));
        assert!(!expectation.permitted.contains(&Verdict::TimeLimit));
        assert_eq!(info.warnings[0].text, "info.toml:9: the key `alow_tle` is not known, and has no effect");
    }

    #[test]
    fn a_fault_names_its_line() {
        for (more, line, cause) in [
            ("[[tests]]\nname = 'random.in'\nnumber = 1", 6, "also makes `random_00`"),
            ("[[tests]]\nname = 'many.cpp'\nnumber = 100000", 6, "over 100000"),
            ("[[solutions]]\nname = 'a.cpp'\nexpect = 'MLE'", 7, "MLE"),
            ("[params]\nA = [1]", 6, "`A` is not"),
        ] {
            let (found_line, found_cause) = parse(more).err().expect(more).without_file();
            assert!(
                found_line == Some(line) && found_cause.contains(cause),
                "{more}: {found_line:?} {found_cause}"
            );
        }
    }
}
