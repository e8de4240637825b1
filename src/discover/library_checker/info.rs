//! Parses `info.toml`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::discover::package::{BAD_TIME_LIMIT, MAX_CASES};
use crate::discover::settings_files::is_one_of;
use crate::error::{Error, Result};
use crate::files::{self, name_text};
use crate::model::{Diagnostic, Expectation, Verdict};
use crate::units;

const KEYS: &str = "title forum timelimit tests solutions params checker verifier";
const SOLUTION_KEYS: &str = "name expect allow_wa allow_tle allow_re function wrong";

/// The checked contents of `info.toml`.
pub(super) struct ProblemInfo {
    pub(super) time: Duration,
    pub(super) tests: Vec<TestEntry>,
    pub(super) solutions: Vec<SolutionEntry>,
    pub(super) checker: String,
    pub(super) verifier: String,
    /// The text of `params.h`, which defines a macro for each entry of `[params]`.
    pub(super) params_header: String,
    pub(super) warnings: Vec<Diagnostic>,
}

/// One `[[tests]]` entry, which declares `count` cases.
pub(super) struct TestEntry {
    /// The name of a generator or an input in `gen`.
    pub(super) name: String,
    pub(super) count: u32,
    pub(super) line: u64,
}

/// One `[[solutions]]` entry.
pub(super) struct SolutionEntry {
    /// The name of a source in `sol`.
    pub(super) name: String,
    pub(super) expectation: Expectation,
    /// Whether the solution is a function that the grader calls.
    pub(super) is_function: bool,
}

/// `info.toml` as it is written.
#[derive(Deserialize)]
struct InfoToml {
    timelimit: Spanned<f64>,
    tests: Vec<RawTest>,
    #[serde(default)]
    solutions: Vec<RawSolution>,
    #[serde(default)]
    params: BTreeMap<Spanned<String>, Value>,
    checker: Option<String>,
    verifier: Option<String>,
}

/// A `[[tests]]` entry as it is written.
#[derive(Deserialize)]
struct RawTest {
    name: Spanned<String>,
    number: u32,
}

/// A `[[solutions]]` entry as it is written.
#[derive(Deserialize)]
struct RawSolution {
    name: String,
    expect: Option<ExpectedFailure>,
    #[serde(default)]
    allow_wa: bool,
    #[serde(default)]
    allow_tle: bool,
    #[serde(default)]
    allow_re: bool,
    #[serde(default)]
    function: bool,
}

/// The value of a solution's `expect`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum ExpectedFailure {
    Wa,
    Tle,
    Re,
}

/// The `[[solutions]]` entries as plain tables, for finding unknown keys.
#[derive(Deserialize)]
struct SolutionKeys {
    #[serde(default)]
    solutions: Vec<KeyTable>,
}

/// A table whose keys know their positions.
type KeyTable = BTreeMap<Spanned<String>, Value>;

/// The text being parsed, which turns byte offsets into errors with line numbers.
struct InfoText<'a> {
    path: &'a Path,
    text: &'a str,
}

impl ProblemInfo {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let text = InfoText { path, text };
        let file: InfoToml = text.parse()?;
        let Some(time) = units::seconds(*file.timelimit.get_ref()) else {
            return Err(text.error(&file.timelimit, BAD_TIME_LIMIT));
        };
        Ok(Self {
            time,
            tests: text.tests(&file.tests)?,
            solutions: file.solutions.into_iter().map(RawSolution::into_solution).collect(),
            checker: file.checker.unwrap_or_else(|| "checker.cpp".into()),
            verifier: file.verifier.unwrap_or_else(|| "verifier.cpp".into()),
            params_header: text.params_header(&file.params)?,
            warnings: text.unknown_keys()?,
        })
    }
}

impl TestEntry {
    pub(super) fn case_name(&self, index: u32) -> String {
        format!("{}_{index:02}", self.stem())
    }

    /// Returns whether `gen` has the inputs themselves, and not a generator.
    pub(super) fn is_copied(&self) -> bool {
        self.name.ends_with(".in")
    }

    fn stem(&self) -> String {
        name_text(Path::new(&self.name).file_stem().unwrap_or_default())
    }
}

impl RawSolution {
    fn into_solution(self) -> SolutionEntry {
        let allowances = [
            (self.allow_wa, ExpectedFailure::Wa),
            (self.allow_tle, ExpectedFailure::Tle),
            (self.allow_re, ExpectedFailure::Re),
        ];
        let allowed = allowances.into_iter().filter(|(is_allowed, _)| *is_allowed);
        let tolerated: Vec<Verdict> = allowed.flat_map(|(_, failure)| failure.verdicts()).copied().collect();
        let required = self.expect.map_or(&[][..], ExpectedFailure::verdicts);
        SolutionEntry {
            name: self.name,
            expectation: Expectation::new(required, &tolerated),
            is_function: self.function,
        }
    }
}

impl ExpectedFailure {
    /// Maps the failure to our verdicts. Library Checker limits only time, so a program that we stop for its
    /// memory would crash or time out there.
    fn verdicts(self) -> &'static [Verdict] {
        match self {
            Self::Wa => &[Verdict::WrongAnswer],
            Self::Tle => &[Verdict::TimeLimit, Verdict::MemoryLimit],
            Self::Re => &[Verdict::RuntimeError, Verdict::MemoryLimit],
        }
    }
}

impl InfoText<'_> {
    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| {
            Error::content(self.path, error.span().map(|span| self.line_at(span.start)), error.message())
        })
    }

    fn line_at(&self, offset: usize) -> u64 {
        files::line_at(self.text.as_bytes(), offset)
    }

    fn error<T>(&self, at: &Spanned<T>, cause: impl ToString) -> Error {
        Error::content(self.path, Some(self.line_at(at.span().start)), cause)
    }

    fn tests(&self, written: &[RawTest]) -> Result<Vec<TestEntry>> {
        let mut tests = Vec::new();
        let mut stems = HashSet::new();
        let mut total = 0;
        for RawTest { name, number } in written {
            let test = TestEntry {
                name: name.get_ref().clone(),
                count: *number,
                line: self.line_at(name.span().start),
            };
            if !stems.insert(test.stem()) {
                return Err(self.error(name, format!("an earlier entry also makes `{}`", test.case_name(0))));
            }
            total += u64::from(*number);
            if total > MAX_CASES as u64 {
                return Err(self.error(name, format!("with these there are over {MAX_CASES} cases")));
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
                _ => return Err(self.error(name, format!("`{name}` is not a number or a string"))),
            };
            header += &format!("#define {name} {literal}\n");
        }
        Ok(header)
    }

    fn unknown_keys(&self) -> Result<Vec<Diagnostic>> {
        let mut tables = vec![(self.parse::<KeyTable>()?, KEYS)];
        tables.extend(self.parse::<SolutionKeys>()?.solutions.into_iter().map(|keys| (keys, SOLUTION_KEYS)));
        let mut warnings = Vec::new();
        for (keys, known) in &tables {
            for key in keys.keys().filter(|key| !is_one_of(key.get_ref(), known)) {
                warnings.push(Diagnostic::from_error(
                    &self.error(key, format!("the key `{key}` is not known, and has no effect")),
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

    fn parse(more: &str) -> Result<ProblemInfo> {
        ProblemInfo::parse(&format!("{START}{more}"), Path::new("info.toml"))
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
    fn an_error_names_its_line() {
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
