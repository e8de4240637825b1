//! Declared cases: those whose files a package describes, as a generator call, a copy or inline text, and
//! need not store.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Limits, Recipe};
use crate::units::Bytes;

/// The name of a case's input among its parts.
///
/// A part is one of a case's files. Parts are named after their extensions in the ICPC format, whatever the
/// files themselves are called.
pub(crate) const INPUT: &str = "in";
/// The name of a case's answer among its parts.
pub(crate) const ANSWER: &str = "ans";
/// The name of the part of a self-test that holds the output on which the checker is tested.
pub(crate) const OUTPUT: &str = "out";

/// What stands between the place of a declaration and the name of its case, in the message about a failure.
const CANNOT_MAKE: &str = ": cannot make ";

/// The instructions for producing one case's files.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    /// Where the case is declared, for error messages.
    pub(crate) origin: SourceLocation,
    /// The path that the input has in the package if the setter stores it. The file need not exist.
    pub(crate) input_location: PathBuf,
    /// The path that the answer has in the package if the setter stores it. The file need not exist.
    pub(crate) answer_location: PathBuf,
    /// The generator to run, if the case has one.
    pub(crate) generator: Option<GeneratorCall>,
    /// The parts that the declaration supplies directly, by part name. They override the generator's files.
    pub(crate) provided_parts: BTreeMap<&'static str, PartSource>,
    /// Where the answer comes from if it is neither generated nor supplied directly.
    pub(crate) answer: AnswerSource,
    /// Conditions that the finished files must meet.
    pub(crate) content_checks: Vec<ContentCheck>,
}

/// The file, and the line if it is known, in which something is declared.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SourceLocation {
    pub(crate) file: PathBuf,
    pub(crate) line: Option<u64>,
}

/// One invocation of a test data generator.
#[derive(Clone, Debug)]
pub(crate) struct GeneratorCall {
    /// The generator program.
    pub(crate) recipe: Arc<Recipe>,
    pub(crate) arguments: Vec<String>,
    /// The seed of the first attempt. If it is set, it replaces [`GeneratorCall::SEED`] in the arguments.
    pub(crate) seed: Option<u64>,
    /// How many attempts the generator gets. Each attempt uses the next seed.
    pub(crate) tries: u32,
    /// The CPU time limit for one attempt.
    pub(crate) time: Duration,
    /// The files that the generator may write, as pairs of file name and part. If none of them is the input,
    /// the input is the generator's standard output.
    pub(crate) writes: Vec<(String, &'static str)>,
    /// The files to copy into its working folder, as pairs of the name there and the source path.
    pub(crate) files: Vec<(PathBuf, PathBuf)>,
    /// A format-specific check to run on each file that the generator wrote.
    pub(crate) check_part: Option<PartCheck>,
}

/// A function that inspects a generated part and returns what is wrong with it, if anything.
pub(crate) type PartCheck = fn(part: &str, file: &Path) -> Option<String>;

/// The content of a part that a declaration supplies directly.
#[derive(Clone, Debug)]
pub(crate) enum PartSource {
    /// A copy of this file.
    Copy(PathBuf),
    /// This inline text.
    Text(String),
    /// The same content as the named part of the same case.
    SameAs(&'static str),
}

/// Where a declared case gets its answer when the declaration does not supply one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AnswerSource {
    /// The case has no answer file.
    None,
    /// The answer is an empty file.
    Empty,
    /// The output of the case's reference solution, or of its built-in solver.
    Reference,
}

/// A condition that a package places on the content of a part.
#[derive(Clone, Debug)]
pub(crate) enum ContentCheck {
    /// The part must have this SHA-256 hash, which is recorded in the file `origin`.
    Sha256 { part: &'static str, hex: String, origin: PathBuf },
    /// The part must match this regular expression.
    Matches { part: &'static str, pattern: String },
}

impl Declaration {
    /// Creates a declaration that has no source for its input yet, and takes its answer from the reference
    /// solution.
    pub(crate) fn new(origin: SourceLocation, input_location: PathBuf, answer_location: PathBuf) -> Self {
        Self {
            origin,
            input_location,
            answer_location,
            generator: None,
            provided_parts: BTreeMap::new(),
            answer: AnswerSource::Reference,
            content_checks: Vec::new(),
        }
    }

    /// Returns the path that a part has in the package if the setter stores it.
    pub(crate) fn location_of(&self, part: &str) -> PathBuf {
        match part {
            INPUT => self.input_location.clone(),
            ANSWER => self.answer_location.clone(),
            _ => self.input_location.with_extension(part),
        }
    }

    /// Says that the case `id` could not be made, and where it is declared.
    pub(crate) fn failure_message(&self, id: &str, cause: impl fmt::Display) -> String {
        format!("{}{CANNOT_MAKE}{id}: {cause}", self.origin)
    }

    /// Returns the setter's files that the case is produced from, as far as they are known without building
    /// the generator.
    pub(crate) fn sources(&self) -> Vec<&Path> {
        let mut paths = vec![self.origin.file.as_path()];
        if let Some(call) = &self.generator {
            paths.push(&call.recipe.path);
            paths.extend(call.files.iter().map(|(_, original)| original.as_path()));
        }
        for given in self.provided_parts.values() {
            if let PartSource::Copy(path) = given {
                paths.push(path);
            }
        }
        paths
    }
}

/// Reduces a [`Declaration::failure_message`] to what is the same for all cases that fail for one reason.
///
/// That leaves out the case's name and the generator's arguments. Any other message is returned whole.
pub(crate) fn cause_of_failure(message: &str) -> String {
    let after_case = message.split_once(CANNOT_MAKE).and_then(|(_, rest)| rest.split_once(": "));
    let Some((_, cause)) = after_case else { return message.into() };
    match cause.strip_prefix('`').and_then(|call| call.split_once('`')) {
        Some((call, how)) => {
            let generator = call.split(' ').next().unwrap_or_default();
            format!("{generator}: {}", how.lines().last().unwrap_or_default())
        }
        None => cause.into(),
    }
}

impl GeneratorCall {
    /// The placeholder for the seed in a generator's arguments.
    pub(crate) const SEED: &str = "{seed}";
    /// The time limit for a generator when the package sets none.
    pub(crate) const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);
    /// The number of distinct seeds. Seeds wrap around here so that each fits a signed 32-bit integer.
    pub(crate) const SEED_COUNT: u64 = 1 << 31;

    /// Creates a call that runs once, without a seed, and prints the input on standard output.
    pub(crate) fn new(recipe: Arc<Recipe>, arguments: Vec<String>) -> Self {
        Self {
            recipe,
            arguments,
            seed: None,
            tries: 1,
            time: Self::DEFAULT_TIME_LIMIT,
            writes: Vec::new(),
            files: Vec::new(),
            check_part: None,
        }
    }

    /// Returns the arguments for an attempt, counted from 0, with that attempt's seed filled in.
    pub(crate) fn arguments_for(&self, attempt: u32) -> Vec<String> {
        let Some(first) = self.seed else { return self.arguments.clone() };
        let seed = (first + u64::from(attempt)) % Self::SEED_COUNT;
        Self::with_seed(&self.arguments, seed)
    }

    /// Returns `arguments` with every [`GeneratorCall::SEED`] replaced by `seed`.
    pub(crate) fn with_seed(arguments: &[String], seed: u64) -> Vec<String> {
        arguments.iter().map(|word| word.replace(Self::SEED, &seed.to_string())).collect()
    }

    /// Returns the limits for a generator that may run for `time`.
    pub(crate) fn limits(time: Duration) -> Limits {
        Limits::new(time, Bytes::mib(4096), Bytes::mib(1024))
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.file.display())?;
        match self.line {
            Some(line) => write!(formatter, ":{line}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_attempt_uses_the_next_seed() {
        let words = vec!["n=5".to_string(), "--seed={seed}".to_string()];
        let mut call = GeneratorCall::new(Arc::default(), words.clone());
        assert_eq!(call.arguments_for(1), words);
        call.seed = Some(GeneratorCall::SEED_COUNT - 1);
        assert_eq!(call.arguments_for(0), ["n=5", "--seed=2147483647"]);
        assert_eq!(call.arguments_for(1), ["n=5", "--seed=0"]);
    }
}
