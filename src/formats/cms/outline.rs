//! A task's cases and subtasks, whichever file lists them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::formats::MOST_CASES;
use crate::model::{GeneratorCall, JuryProgram, Origin};

pub(super) const FULL_SCORE: f64 = 100.0;
pub(super) const MOST_SUBTASKS: usize = 1000;

pub(super) struct Outline {
    /// The file that lists the cases.
    pub(super) file: PathBuf,
    /// A case's number is its index.
    pub(super) cases: Vec<ListedCase>,
    pub(super) subtasks: Vec<Subtask>,
    /// Whether each case earns a share of its subtask's points, and not the worst one all of them.
    pub(super) is_summed: bool,
}

pub(super) struct ListedCase {
    pub(super) line: u64,
    pub(super) source: Source,
}

pub(super) enum Source {
    /// The input is kept in `input`.
    Kept,
    Copy(PathBuf),
    Generator(GeneratorCall),
}

#[derive(Clone, Default)]
pub(super) struct Subtask {
    pub(super) line: u64,
    pub(super) name: Option<String>,
    pub(super) points: f64,
    /// The numbers of the cases that are listed under it.
    pub(super) cases: Vec<usize>,
    /// The names of the subtasks whose cases it has too, or `*`.
    pub(super) dependencies: Vec<String>,
    pub(super) validator: Option<JuryProgram>,
}

impl Outline {
    pub(super) fn new(file: &Path) -> Self {
        Self { file: file.into(), cases: Vec::new(), subtasks: Vec::new(), is_summed: false }
    }

    pub(super) fn fault(&self, line: u64, cause: impl ToString) -> Error {
        Error::content(&self.file, Some(line), cause)
    }

    pub(super) fn origin(&self, line: u64) -> Origin {
        Origin { file: self.file.clone(), line: Some(line) }
    }

    /// Like the next two, it gives the cause of a fault, and the caller knows the line.
    pub(super) fn add_subtask(&mut self, line: u64, points: &str) -> Result<&mut Subtask, String> {
        let points = match points.parse::<f64>() {
            Ok(points) if points.is_finite() && points >= 0.0 => points,
            _ => return Err(format!("`{points}` is not a number of points")),
        };
        if self.subtasks.len() == MOST_SUBTASKS {
            return Err(format!("there are over {MOST_SUBTASKS} subtasks"));
        }
        self.subtasks.push(Subtask { line, points, ..Subtask::default() });
        self.last_subtask()
    }

    pub(super) fn last_subtask(&mut self) -> Result<&mut Subtask, String> {
        self.subtasks.last_mut().ok_or_else(|| "this belongs in a subtask, and none has begun".into())
    }

    pub(super) fn add_case(&mut self, line: u64, source: Source) -> Result<(), String> {
        let number = self.cases.len();
        if number == MOST_CASES {
            return Err(format!("there are over {MOST_CASES} cases"));
        }
        self.last_subtask()?.cases.push(number);
        self.cases.push(ListedCase { line, source });
        Ok(())
    }

    /// Within the package. Subtasks are counted from 1, as CMS shows them.
    pub(super) fn group_name(&self, subtask: usize) -> String {
        match &self.subtasks[subtask].name {
            Some(name) => format!("subtask {}", name.replace('/', "-")),
            None => format!("subtask {}", subtask + 1),
        }
    }

    /// The numbers of all cases that count in a subtask.
    pub(super) fn cases_of(&self, subtask: usize) -> Result<BTreeSet<usize>> {
        let mut reached = BTreeSet::from([subtask]);
        let mut pending = vec![subtask];
        while let Some(index) = pending.pop() {
            pending.extend(self.dependencies_of(index)?.into_iter().filter(|other| reached.insert(*other)));
        }
        Ok(reached.into_iter().flat_map(|index| &self.subtasks[index].cases).copied().collect())
    }

    fn dependencies_of(&self, subtask: usize) -> Result<Vec<usize>> {
        let Subtask { line, dependencies, .. } = &self.subtasks[subtask];
        if dependencies.iter().any(|name| name == "*") {
            return Ok((0..self.subtasks.len()).collect());
        }
        let find = |name: &String| {
            let found = self.subtasks.iter().position(|other| other.name.as_ref() == Some(name));
            found.ok_or_else(|| {
                self.fault(*line, format!("this subtask depends on `{name}`, but none is called so"))
            })
        };
        dependencies.iter().map(find).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(subtasks: &[(&str, &[&str])]) -> Outline {
        let mut outline = Outline::new(Path::new("GEN"));
        for (line, (name, dependencies)) in (1..).zip(subtasks) {
            let subtask = outline.add_subtask(line, "10").unwrap();
            subtask.name = Some(name.to_string());
            subtask.dependencies = dependencies.iter().map(ToString::to_string).collect();
            outline.add_case(line, Source::Kept).unwrap();
        }
        outline
    }

    #[test]
    fn dependencies_carry_on_and_may_loop() {
        let outline = outline(&[("a", &["b"]), ("b", &["c"]), ("c", &["b"]), ("d", &[]), ("e", &["*"])]);
        let cases = |subtask| Vec::from_iter(outline.cases_of(subtask).unwrap());
        assert_eq!([0, 2, 3, 4].map(cases), [vec![0, 1, 2], vec![1, 2], vec![3], vec![0, 1, 2, 3, 4]]);
    }

    #[test]
    fn an_unknown_dependency_is_a_fault() {
        let error = outline(&[("a", &[]), ("b", &["x"])]).cases_of(1).unwrap_err();
        assert_eq!(error.to_string(), "GEN:2: this subtask depends on `x`, but none is called so");
    }
}
