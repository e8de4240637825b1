//! Finds the solution that a teacher means by a name, an id or a glob.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::grades::sheet::parse_number;
use super::grades::{names, strip_program_extension};
use crate::checkers::visible::quote;
use crate::files;
use crate::model::{PathGlob, Solution};
use crate::units::list_solutions;

/// The solutions of a class.
#[derive(Default)]
pub(super) struct Students<'a> {
    solutions: Vec<&'a Solution>,
    /// The indices of the solutions, under the [`index_key`] of each of their names.
    by_key: HashMap<String, BTreeSet<usize>>,
}

impl<'a> Students<'a> {
    pub(super) fn new(solutions: impl IntoIterator<Item = &'a Solution>) -> Self {
        let mut students = Self { solutions: Vec::from_iter(solutions), by_key: HashMap::new() };
        for (index, solution) in students.solutions.iter().enumerate() {
            for name in solution.names().chain([&*strip_program_extension(&solution.name)]) {
                students.by_key.entry(index_key(name)).or_default().insert(index);
            }
        }
        students
    }

    /// Returns the name of the solution that `text` stands for, if there is one. It is an error if that is in doubt.
    ///
    /// A solution's exact name comes first, then whatever `--only` takes, and last a name or an id that differs only
    /// in the ways that typing and spreadsheets change it.
    pub(super) fn find(&self, text: &str) -> Result<Option<Arc<str>>, String> {
        let indexed = |text: &str| {
            let indices = self.by_key.get(&index_key(text)).into_iter().flatten();
            Vec::from_iter(indices.map(|index| self.solutions[*index]))
        };
        let mut found = indexed(text);
        if let Some(solution) = found.iter().find(|solution| *solution.name == *text) {
            return Ok(Some(Arc::clone(&solution.name)));
        }
        if text.starts_with('#') {
            return Err(format!("{} may be a remark or a student; delete the row or the #", quote(text)));
        }
        found.retain(|solution| solution.is_called(text));
        if found.is_empty()
            && text.contains(['*', '?', '[', '{'])
            && let Ok(glob) = PathGlob::new(text)
        {
            found.extend(self.solutions.iter().filter(|solution| glob.matches(&solution.name)));
        }
        // A path ends in the solution's name.
        let last = files::name_of(Path::new(text));
        if found.is_empty() {
            found = indexed(&last);
            found.retain(|solution| {
                let stem = strip_program_extension(&solution.name);
                solution.names().chain([&*stem]).any(|name| is_same_text(&last, name))
            });
        }
        match found[..] {
            [] => Ok(None),
            [Solution { name, student: Some(student), .. }]
                if student.members.len() > 1
                    && student.members.iter().any(|member| {
                        [&member.name, &member.id, &member.email].iter().any(|own| is_same_text(&last, own))
                    }) =>
            {
                Err(format!(
                    "{} is one member of a group; write {} for the group, or give one member a `score` under their id in the gradebook",
                    quote(text),
                    quote(&**name)
                ))
            }
            [solution] => Ok(Some(Arc::clone(&solution.name))),
            _ => Err(format!(
                "{} matches several students: {}; write one of these names",
                quote(text),
                list_solutions(found.iter().map(|solution| &solution.name))
            )),
        }
    }

    /// Words the error for a text that stands for no solution.
    pub(super) fn none_is(&self, text: &str) -> String {
        let names = list_solutions(self.solutions.iter().map(|solution| &solution.name));
        format!("no student matches {}; there are {names}", quote(text))
    }
}

/// Compares what the teacher `typed` with a name or an id. A spreadsheet drops a number's zeros in front, and may add
/// decimals to it.
pub(super) fn is_same_text(typed: &str, name: &str) -> bool {
    match (parse_number(typed), name.parse::<u64>()) {
        (Ok(number), Ok(id)) => number == id as f64,
        _ if names::normalise(name).is_empty() => false,
        _ => names::is_spelling_of(name, typed) || names::is_spelling_of(typed, name),
    }
}

/// Returns a key that two texts share if [`is_same_text`] holds for them.
fn index_key(text: &str) -> String {
    parse_number(text).map_or_else(|_| names::normalise(text), |number| number.to_string())
}
