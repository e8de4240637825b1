//! A task's cases and subtasks, independent of the file that lists them, and their conversion into cases and
//! groups.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::discover::package::{ApplyOverrides, LoadedPackage, MAX_CASES};
use crate::error::{Error, Result};
use crate::model::{
    Case, CaseSpec, Declaration, Diagnostic, GeneratorCall, Group, INPUT, JuryProgram, PartSource, Scoring,
    SourceLocation,
};

/// The points of a task that has no subtasks.
const FULL_SCORE: f64 = 100.0;
pub(super) const MAX_SUBTASKS: usize = 1000;

/// The cases and subtasks of a task.
///
/// The methods that build a plan return errors as plain text, and the parser that calls them adds the file
/// and the line.
pub(super) struct TestPlan {
    /// The file that lists the cases.
    pub(super) file: PathBuf,
    /// The cases. A case's number is its index.
    pub(super) cases: Vec<ListedCase>,
    pub(super) subtasks: Vec<Subtask>,
    /// Whether the file opens subtasks itself. Otherwise there is a single one, which stands for the whole task.
    pub(super) lists_subtasks: bool,
    /// The file's own subtasks, if `task.yaml` has replaced them. They still say how each case is validated.
    replaced_subtasks: Vec<Subtask>,
    /// Whether each case earns a share of its subtask's points. Otherwise the worst case decides the
    /// subtask's score.
    pub(super) is_summed: bool,
}

/// One case, with the line that lists it.
pub(super) struct ListedCase {
    pub(super) line: u64,
    pub(super) source: InputSource,
}

/// Where a case's input comes from.
pub(super) enum InputSource {
    /// The input is already in the `input` folder.
    OnDisk,
    Copy(PathBuf),
    Generator(GeneratorCall),
}

/// One subtask, with the line that starts it.
#[derive(Clone, Default)]
pub(super) struct Subtask {
    pub(super) line: u64,
    pub(super) name: Option<String>,
    pub(super) points: f64,
    /// The numbers of the cases that are listed directly under this subtask.
    pub(super) cases: Vec<usize>,
    /// The names of the subtasks whose cases also count in this one, or `*` for all.
    pub(super) dependencies: Vec<String>,
    pub(super) validator: Option<JuryProgram>,
}

impl TestPlan {
    pub(super) fn new(file: &Path) -> Self {
        Self {
            file: file.into(),
            cases: Vec::new(),
            subtasks: Vec::new(),
            lists_subtasks: true,
            replaced_subtasks: Vec::new(),
            is_summed: false,
        }
    }

    pub(super) fn error(&self, line: u64, cause: impl ToString) -> Error {
        Error::content(&self.file, Some(line), cause)
    }

    pub(super) fn origin(&self, line: u64) -> SourceLocation {
        SourceLocation { file: self.file.clone(), line: Some(line) }
    }

    /// Starts a new subtask, to which later cases are added.
    pub(super) fn add_subtask(&mut self, line: u64, points: &str) -> Result<&mut Subtask, String> {
        let points = match points.parse::<f64>() {
            Ok(points) if points.is_finite() && points >= 0.0 => points,
            _ => return Err(format!("`{points}` is not a number of points")),
        };
        if self.subtasks.len() == MAX_SUBTASKS {
            return Err(format!("there are over {MAX_SUBTASKS} subtasks"));
        }
        self.subtasks.push(Subtask { line, points, ..Subtask::default() });
        self.last_subtask()
    }

    /// Starts the only subtask of a task that lists none.
    pub(super) fn add_whole_task(&mut self) -> &mut Subtask {
        self.lists_subtasks = false;
        self.subtasks = vec![Subtask { line: 1, points: FULL_SCORE, ..Subtask::default() }];
        &mut self.subtasks[0]
    }

    /// Makes the task score by `subtasks`. If they have the same cases as the listed ones, as they do when task-maker
    /// wrote them, the listed ones only take their points, and so keep their names.
    pub(super) fn replace_subtasks(&mut self, subtasks: Vec<Subtask>) -> Result<()> {
        let mut has_same_cases = subtasks.len() == self.subtasks.len();
        for (index, subtask) in subtasks.iter().enumerate() {
            has_same_cases =
                has_same_cases && self.cases_of(index)? == subtask.cases.iter().copied().collect();
        }
        if has_same_cases {
            self.subtasks.iter_mut().zip(subtasks).for_each(|(listed, new)| listed.points = new.points);
        } else {
            self.replaced_subtasks = std::mem::replace(&mut self.subtasks, subtasks);
        }
        Ok(())
    }

    pub(super) fn has_validator(&self) -> bool {
        self.subtasks.iter().chain(&self.replaced_subtasks).any(|subtask| subtask.validator.is_some())
    }

    pub(super) fn last_subtask(&mut self) -> Result<&mut Subtask, String> {
        self.subtasks.last_mut().ok_or_else(|| "this belongs in a subtask, and none has begun".into())
    }

    pub(super) fn add_case(&mut self, line: u64, source: InputSource) -> Result<(), String> {
        let number = self.cases.len();
        if number == MAX_CASES {
            return Err(format!("there are over {MAX_CASES} cases"));
        }
        self.last_subtask()?.cases.push(number);
        self.cases.push(ListedCase { line, source });
        Ok(())
    }

    /// Returns the name of a subtask's group within the package. Unnamed subtasks are numbered from 1, as CMS
    /// shows them.
    pub(super) fn group_name(&self, subtask: usize) -> String {
        match &self.subtasks[subtask].name {
            Some(name) => format!("subtask {}", name.replace('/', "-")),
            None => format!("subtask {}", subtask + 1),
        }
    }

    /// Returns the numbers of all cases that count in a subtask, including those of its transitive
    /// dependencies.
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
                self.error(*line, format!("this subtask depends on `{name}`, but no subtask has that name"))
            })
        };
        dependencies.iter().map(find).collect()
    }
}

pub(super) fn input_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("input/input{number}.txt"))
}

/// Adds a group for each subtask to `loaded`, with its cases. A case that counts in several subtasks is added
/// once for each.
pub(super) fn add_cases(
    plan: &TestPlan,
    base: &CaseSpec,
    apply_overrides: ApplyOverrides,
    loaded: &mut LoadedPackage,
) -> Result<()> {
    if plan.cases.is_empty() {
        return Err(Error::content(
            &plan.file,
            None,
            "the task has no cases: none is declared or in `input`",
        ));
    }
    loaded.groups.push(loaded.new_group("", ""));
    let mut is_listed = vec![false; plan.cases.len()];
    for (index, subtask) in plan.subtasks.iter().enumerate() {
        let numbers = plan.cases_of(index)?;
        let group = group(plan, index, numbers.len(), loaded)?;
        for number in numbers {
            // A case is called `input/inputN` in the first subtask that lists it directly, and is named after
            // the subtask elsewhere.
            let is_first_listing = !is_listed[number] && subtask.cases.contains(&number);
            is_listed[number] |= is_first_listing;
            let folder = if is_first_listing { "input".into() } else { plan.group_name(index) };
            let mut spec = base.clone();
            spec.scoring.group = group.name.clone();
            spec.scoring.max_score = Some(group.case_points);
            spec.validation.validators.extend(validator(plan, index, number));
            let id = loaded.full_name(&format!("{folder}/input{number}"));
            loaded.cases.push(Case::declared(
                id,
                declaration(plan, number, &loaded.package.path),
                apply_overrides(spec),
            ));
        }
        loaded.groups.push(group);
    }
    for number in (0..is_listed.len()).filter(|number| !is_listed[*number]) {
        loaded.errors.push(Diagnostic::new(
            &input_path(&loaded.package.path, number),
            "not judged: it is in no subtask",
        ));
    }
    Ok(())
}

/// Builds the group for subtask `index`, which has `size` cases.
fn group(plan: &TestPlan, index: usize, size: usize, loaded: &LoadedPackage) -> Result<Group> {
    let subtask = &plan.subtasks[index];
    let name = plan.group_name(index);
    let group = loaded.new_group("", &name);
    if loaded.groups.contains(&group.name) {
        return Err(plan.error(subtask.line, format!("there is already a {name}")));
    }
    if size == 0 && subtask.points > 0.0 {
        return Err(plan.error(subtask.line, "this subtask has points and no cases"));
    }
    if loaded.cases.len() + size > MAX_CASES {
        return Err(plan.error(subtask.line, format!("the subtasks have over {MAX_CASES} cases together")));
    }
    let (scoring, shares) = if plan.is_summed { (Scoring::Sum, size.max(1)) } else { (Scoring::Min, 1) };
    Ok(Group {
        cases: size,
        scoring,
        points: Some(subtask.points),
        case_points: subtask.points / shares as f64,
        ..group
    })
}

/// Returns the validator for case `number` in subtask `index`, with the environment variables that task-maker
/// sets.
fn validator(plan: &TestPlan, index: usize, number: usize) -> Option<JuryProgram> {
    let mut replaced = plan.replaced_subtasks.iter().enumerate();
    let listing = replaced.find(|(_, subtask)| subtask.cases.binary_search(&number).is_ok());
    let (index, subtask) = listing.unwrap_or((index, &plan.subtasks[index]));
    let mut environment = vec![("TM_SUBTASK", index.to_string()), ("TM_TESTCASE", number.to_string())];
    environment.extend(subtask.name.clone().map(|name| ("TM_SUBTASK_NAME", name)));
    Some(JuryProgram { environment, ..subtask.validator.clone()? })
}

fn declaration(plan: &TestPlan, number: usize, folder: &Path) -> Declaration {
    let listed = &plan.cases[number];
    let input = input_path(folder, number);
    let answer = folder.join(format!("output/output{number}.txt"));
    let mut declaration = Declaration::new(plan.origin(listed.line), input.clone(), answer);
    match &listed.source {
        InputSource::OnDisk => _ = declaration.provided_parts.insert(INPUT, PartSource::Copy(input)),
        InputSource::Copy(path) => {
            _ = declaration.provided_parts.insert(INPUT, PartSource::Copy(path.clone()))
        }
        InputSource::Generator(call) => declaration.generator = Some(call.clone()),
    }
    declaration
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(subtasks: &[(&str, &[&str])]) -> TestPlan {
        let mut plan = TestPlan::new(Path::new("GEN"));
        for (line, (name, dependencies)) in (1..).zip(subtasks) {
            let subtask = plan.add_subtask(line, "10").unwrap();
            subtask.name = Some(name.to_string());
            subtask.dependencies = dependencies.iter().map(ToString::to_string).collect();
            plan.add_case(line, InputSource::OnDisk).unwrap();
        }
        plan
    }

    #[test]
    fn dependencies_are_transitive_and_may_loop() {
        let plan = plan(&[("a", &["b"]), ("b", &["c"]), ("c", &["b"]), ("d", &[]), ("e", &["*"])]);
        let cases = |subtask| Vec::from_iter(plan.cases_of(subtask).unwrap());
        assert_eq!([0, 2, 3, 4].map(cases), [vec![0, 1, 2], vec![1, 2], vec![3], vec![0, 1, 2, 3, 4]]);
    }

    #[test]
    fn an_unknown_dependency_is_an_error() {
        let error = plan(&[("a", &[]), ("b", &["x"])]).cases_of(1).unwrap_err();
        assert_eq!(error.to_string(), "GEN:2: this subtask depends on `x`, but no subtask has that name");
    }
}
