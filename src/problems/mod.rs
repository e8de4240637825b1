//! The built-in problems, Rush Hour and GentleBots.
//!
//! For a built-in problem, casejudge can do without the setter's programs: it has an input validator, a
//! solver, a generator and a shrinker of its own. The rest of the program reaches them through two traits. A
//! [`Problem`] parses and generates inputs, and each input is an [`Instance`] that can be solved, checked,
//! classified and simplified.
//!
//! - `rush_hour/` and `gentlebots/` implement the traits. The GentleBots checker is in `checkers/`.
//! - `table.rs` parses the table of integers that every input consists of.
//! - `picture.rs` has the data from which reports draw a failure.
//! - `random.rs` has the seeded random numbers for generators.
//!
//! To add a problem, implement both traits in a new folder and list it in [`ALL`].

pub(crate) mod gentlebots;
pub(crate) mod picture;
pub(crate) mod random;
pub(crate) mod rush_hour;
mod table;

use std::cmp::Reverse;
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::checkers::{Outcome, Source};
use crate::error::{Error, Result};
use crate::units::Bytes;
use picture::Picture;
use random::Random;
use table::{Shape, Table};

/// Every built-in problem.
pub(crate) static ALL: [&dyn Problem; 2] = [&rush_hour::RushHour, &gentlebots::GentleBots];

/// A built-in problem.
pub(crate) trait Problem: Sync + std::fmt::Debug {
    /// Returns the name that selects the problem in flags and settings.
    fn name(&self) -> &'static str;
    /// Returns the contest's CPU time limit and memory limit.
    fn limits(&self) -> (Duration, Bytes);
    /// Returns whether an output is compared with an answer. If not, [`Instance::check`] judges it.
    fn has_answers(&self) -> bool;
    /// Returns how many rows and columns of integers an input has.
    fn shape(&self) -> Shape;
    /// Converts a table of the right shape to an instance, or explains why it is not a legal input.
    fn interpret(&self, table: &Table) -> Result<Box<dyn Instance>, InputError>;
    /// Generates an input within the contest's constraints. Successive values of `index` spread over the
    /// coverage classes.
    fn generate(&self, random: &mut Random, index: u64) -> Box<dyn Instance>;
    /// Returns the dimensions along which `validate` measures how well a set of cases covers the problem.
    fn coverage(&self) -> &'static [Dimension];
}

impl dyn Problem {
    /// Parses and validates an input.
    pub(crate) fn read(&self, input: &[u8]) -> Result<Box<dyn Instance>, InputError> {
        self.interpret(&Table::read(input, self.shape())?)
    }
}

/// One valid input of a built-in problem.
pub(crate) trait Instance: Send + Sync {
    /// Returns the input in the contest's exact format, which is what solutions are given.
    fn canonical_text(&self) -> String;
    /// Returns the built-in solver's output.
    fn solve(&self) -> Vec<u8>;
    /// Runs the problem's checker on `output`. Returns `None` for a problem whose outputs are compared with
    /// answers.
    fn check(&self, _output: Source) -> Option<io::Result<Outcome>> {
        None
    }
    /// Returns what a report should draw for a failed `output`.
    fn picture(&self, output: Source) -> io::Result<Option<Picture>>;
    /// Describes each of the contest's constraints that the input breaks, although it can still be solved.
    fn constraint_violations(&self) -> Vec<String> {
        Vec::new()
    }
    /// Returns a key for finding duplicates. It is equal for inputs that differ only in how things are named.
    fn identity(&self) -> u128;
    /// Returns the index of the input's class in each coverage dimension. If that required solving the input,
    /// it also returns the solver's output.
    fn classify(&self) -> ([usize; 2], Option<Vec<u8>>);
    /// Returns strictly simpler inputs for a shrinker to try, with the largest simplifications first.
    fn simpler(&self) -> Vec<Box<dyn Instance>>;
}

/// One way to divide a problem's inputs into classes. A good set of cases has some in every class.
#[derive(Debug)]
pub(crate) struct Dimension {
    pub(crate) name: &'static str,
    /// The names of the classes.
    pub(crate) classes: &'static [&'static str],
}

/// The reason why a text is not a valid input. It does not name the file; [`InputError::in_file`] adds that.
#[derive(Debug, PartialEq)]
pub(crate) struct InputError {
    pub(crate) line: Option<u64>,
    pub(crate) cause: String,
}

impl InputError {
    fn at(line: u64, cause: String) -> Self {
        Self { line: Some(line), cause }
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        Error::content(path, self.line, self.cause)
    }
}

/// Returns the problem called `name`, ignoring case and separators, so `RushHour` and `gentle_bots` both
/// work.
pub(crate) fn named(name: &str) -> Option<&'static dyn Problem> {
    ALL.into_iter().find(|problem| letters(problem.name()).eq(letters(name)))
}

/// Returns the characters of `name` in lower case, without separators.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|character| !"-_ .".contains(*character)).map(|letter| letter.to_ascii_lowercase())
}

/// Does the same as [`named`], with an error message that lists the problems.
pub(crate) fn parse_name(name: &str) -> Result<&'static dyn Problem, String> {
    named(name)
        .ok_or_else(|| format!("unknown problem `{name}`; use {}", ALL.map(Problem::name).join(" or ")))
}

/// Returns the problem whose inputs have the same shape as `input`.
///
/// The error says where the shape that fitted longest stops fitting. It names no problem, since such an input is most
/// likely of the user's own.
pub(crate) fn by_shape(input: &[u8]) -> Result<&'static dyn Problem, InputError> {
    let mut mismatches = Vec::new();
    for problem in ALL {
        match Table::read(input, problem.shape()) {
            Ok(_) => return Ok(problem),
            Err(error) => mismatches.push(error),
        }
    }
    mismatches.sort_by_key(|error| Reverse(error.line));
    let InputError { line, cause } = mismatches.remove(0);
    let cause =
        format!("not an input of a built-in problem ({cause}); give --solution to judge your own problem");
    Err(InputError { line, cause })
}

/// Returns the index of the class that `value` falls in. `thresholds` holds the lowest value of each class
/// after the first.
fn class_of<T: PartialOrd>(value: T, thresholds: &[T]) -> usize {
    thresholds.iter().filter(|least| value >= **least).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_in_any_spelling() {
        assert_eq!(named("RushHour").unwrap().name(), "rush-hour");
        assert_eq!(named("gentle_bots").unwrap().name(), "gentlebots");
        assert_eq!(parse_name("rush").unwrap_err(), "unknown problem `rush`; use rush-hour or gentlebots");
    }

    #[test]
    fn the_shape_identifies_the_problem() {
        assert_eq!(by_shape("0 ".repeat(36).as_bytes()).unwrap().name(), "rush-hour");
        assert_eq!(by_shape("0 ".repeat(12).as_bytes()).unwrap().name(), "gentlebots");
    }

    #[test]
    fn a_threshold_starts_its_class() {
        assert_eq!([1, 2, 4, 5].map(|value| class_of(value, &[2, 5])), [0, 1, 1, 2]);
    }
}
