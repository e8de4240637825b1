//! Data that a package or set describes, and need not hold.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Limits, Recipe};
use crate::units::Bytes;

/// The parts of a case are named by their extensions in the ICPC format, whatever their files are called.
pub(crate) const INPUT: &str = "in";
pub(crate) const ANSWER: &str = "ans";
/// The part of a self-test that the checker is tried on.
pub(crate) const OUTPUT: &str = "out";

/// How a case's files come about.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub(crate) origin: Origin,
    /// Where the input and the answer lie if the setter keeps them.
    pub(crate) input_place: PathBuf,
    pub(crate) answer_place: PathBuf,
    pub(crate) generator: Option<GeneratorCall>,
    /// By part. They win over what the generator makes.
    pub(crate) given: BTreeMap<&'static str, PartSource>,
    /// For a case whose answer is neither generated nor given.
    pub(crate) answer: AnswerSource,
    pub(crate) content_checks: Vec<ContentCheck>,
}

/// The place in a file where something is declared.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Origin {
    pub(crate) file: PathBuf,
    pub(crate) line: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct GeneratorCall {
    pub(crate) recipe: Arc<Recipe>,
    pub(crate) arguments: Vec<String>,
    /// Set if [`GeneratorCall::SEED`] in the arguments stands for it.
    pub(crate) seed: Option<u64>,
    /// Each further try has the next seed.
    pub(crate) tries: u32,
    pub(crate) time: Duration,
    /// The files that it may write, with the part that each is. Unless one is the input, it prints that.
    pub(crate) writes: Vec<(String, &'static str)>,
    /// What it finds in its working folder: each file's name there, and its original.
    pub(crate) files: Vec<(PathBuf, PathBuf)>,
    /// Says what is wrong with a part that it wrote, if anything is.
    pub(crate) vet: Option<PartCheck>,
}

pub(crate) type PartCheck = fn(part: &str, file: &Path) -> Option<String>;

#[derive(Clone, Debug)]
pub(crate) enum PartSource {
    Copy(PathBuf),
    Text(String),
    SameAs(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AnswerSource {
    None,
    Empty,
    /// The output of the case's reference solution, or of its built-in solver.
    Reference,
}

/// What a part is said to be like.
#[derive(Clone, Debug)]
pub(crate) enum ContentCheck {
    Sha256 { part: &'static str, hex: String, origin: PathBuf },
    Matches { part: &'static str, pattern: String },
}

impl Declaration {
    /// With nothing yet to make the input from.
    pub(crate) fn new(origin: Origin, input_place: PathBuf, answer_place: PathBuf) -> Self {
        Self {
            origin,
            input_place,
            answer_place,
            generator: None,
            given: BTreeMap::new(),
            answer: AnswerSource::Reference,
            content_checks: Vec::new(),
        }
    }

    pub(crate) fn place_of(&self, part: &str) -> PathBuf {
        match part {
            INPUT => self.input_place.clone(),
            ANSWER => self.answer_place.clone(),
            _ => self.input_place.with_extension(part),
        }
    }

    /// The setter's files that it is made from, as far as that is known without building.
    pub(crate) fn sources(&self) -> Vec<&Path> {
        let mut paths = vec![self.origin.file.as_path()];
        if let Some(call) = &self.generator {
            paths.push(&call.recipe.path);
            paths.extend(call.files.iter().map(|(_, original)| original.as_path()));
        }
        for given in self.given.values() {
            if let PartSource::Copy(path) = given {
                paths.push(path);
            }
        }
        paths
    }
}

impl GeneratorCall {
    pub(crate) const SEED: &str = "{seed}";
    pub(crate) const USUAL_TIME: Duration = Duration::from_secs(60);
    /// So that every seed fits a signed 32-bit integer.
    pub(crate) const SEEDS: u64 = 1 << 31;

    /// A call that prints the input.
    pub(crate) fn new(recipe: Arc<Recipe>, arguments: Vec<String>) -> Self {
        Self {
            recipe,
            arguments,
            seed: None,
            tries: 1,
            time: Self::USUAL_TIME,
            writes: Vec::new(),
            files: Vec::new(),
            vet: None,
        }
    }

    /// `attempt` counts from 0.
    pub(crate) fn arguments_for(&self, attempt: u32) -> Vec<String> {
        let Some(first) = self.seed else { return self.arguments.clone() };
        let seed = (first + u64::from(attempt)) % Self::SEEDS;
        Self::with_seed(&self.arguments, seed)
    }

    pub(crate) fn with_seed(arguments: &[String], seed: u64) -> Vec<String> {
        arguments.iter().map(|word| word.replace(Self::SEED, &seed.to_string())).collect()
    }

    pub(crate) fn limits(time: Duration) -> Limits {
        Limits::new(time, Bytes::mib(4096), Bytes::mib(1024))
    }
}

impl fmt::Display for Origin {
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
    fn each_try_has_the_next_seed() {
        let words = vec!["n=5".to_string(), "--seed={seed}".to_string()];
        let mut call = GeneratorCall::new(Arc::default(), words.clone());
        assert_eq!(call.arguments_for(1), words);
        call.seed = Some(GeneratorCall::SEEDS - 1);
        assert_eq!(call.arguments_for(0), ["n=5", "--seed=2147483647"]);
        assert_eq!(call.arguments_for(1), ["n=5", "--seed=0"]);
    }
}
