//! Reads a `<testset>`: the cases, their points and their groups.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::assets::Resources;
use crate::discover::package::{ApplyOverrides, LoadedPackage, MAX_CASES};
use crate::discover::xml::Element;
use crate::error::Result;
use crate::files;
use crate::model::{
    AnswerSource, Case, CaseSpec, Checker, Declaration, GeneratorCall, Group, INPUT, PartSource, PointScale,
    Scoring,
};

/// Where the points of a testset come from.
#[derive(Clone, Copy, PartialEq)]
enum PointsSource {
    /// No test has `points`.
    Unused,
    /// Every test with `points` has 0, so any points come from the checker.
    OfChecker,
    /// Some test has points other than 0.
    OfTests,
}

/// A `<testset>`, with what is needed to build its cases.
struct Testset<'a> {
    element: Element<'a>,
    base: &'a CaseSpec,
    resources: &'a Resources,
    points: PointsSource,
    checker_takes_group: bool,
}

/// Adds the cases and groups of the testset `element` to `loaded`.
pub(super) fn read(
    element: Element,
    base: &CaseSpec,
    resources: &Resources,
    apply_overrides: ApplyOverrides,
    loaded: &mut LoadedPackage,
) -> Result<()> {
    let checker_takes_group =
        base.jury_programs().next().is_some_and(|checker| resources.accepts_group_arguments(&checker.recipe));
    let testset = Testset { element, base, resources, points: use_of_points(element)?, checker_takes_group };
    let mut tests = element.items("tests", "test");
    loaded.groups.push(loaded.new_group("", ""));
    for number in 1..=test_count(element)? {
        // A case need not have a `<test>`.
        let test = tests.next();
        let label = test.and_then(|test| test.attribute("group"));
        let group = loaded.groups.get_or_push(loaded.new_group("", &group_name(label)));
        let spec = testset.spec(test, label, group)?;
        let declaration = testset.declaration(test, number)?;
        let input = &declaration.input_location;
        let name = files::name_text(input.strip_prefix(&loaded.package.path).unwrap_or(input));
        if test.and_then(|test| test.attribute("sample")) == Some("true") {
            loaded.samples.insert(loaded.full_name(&name).into());
        }
        loaded.cases.push(Case::declared(loaded.full_name(&name), declaration, apply_overrides(spec)));
    }
    if let Some(surplus) = tests.next() {
        return Err(surplus.error("there are more tests than <test-count> says"));
    }
    for group in element.items("groups", "group") {
        apply_group_policy(group, loaded)?;
    }
    Ok(())
}

impl Testset<'_> {
    /// Builds the spec of one case, and adds the case and its points to the totals of `group`. `label` is
    /// Polygon's name for the group.
    fn spec(&self, test: Option<Element>, label: Option<&str>, group: &mut Group) -> Result<CaseSpec> {
        let mut spec = self.base.clone();
        spec.scoring.group = group.name.clone();
        group.cases += 1;
        let max_score = test.map(points).transpose()?.flatten().unwrap_or(0.0);
        if self.points != PointsSource::Unused {
            group.case_points = 0.0;
            group.partial_credit = spec.scoring.point_scale == PointScale::Percent;
            if max_score == 0.0 && spec.scoring.point_scale == PointScale::Absolute {
                spec.scoring.point_scale = PointScale::OfAnswer;
            }
        }
        if self.points == PointsSource::OfChecker && spec.scoring.point_scale == PointScale::OfAnswer {
            group.unbounded = true;
        } else if self.points != PointsSource::Unused {
            group.points = Some(group.points.unwrap_or(0.0) + max_score);
            spec.scoring.max_score = Some(max_score);
            spec.scoring.has_explicit_max_score = true;
        }
        self.pass_group_arguments(&mut spec, label);
        Ok(spec)
    }

    /// Passes `--testset` and `--group` to the validators and the checker, which may treat each group
    /// differently.
    fn pass_group_arguments(&self, spec: &mut CaseSpec, label: Option<&str>) {
        let arguments = group_arguments(self.element.attribute("name").unwrap_or("tests"), label);
        let checkers = match &mut spec.checking.checker {
            Some(Checker::External(checkers)) if self.checker_takes_group => &mut checkers[..],
            _ => &mut [],
        };
        for program in spec.validation.validators.iter_mut().chain(checkers) {
            program.arguments.clone_from(&arguments);
        }
    }

    /// Declares how the files of test `number` are made.
    fn declaration(&self, test: Option<Element>, number: usize) -> Result<Declaration> {
        let input = numbered_path(self.element.child("input-path-pattern")?, number)?;
        let answer = numbered_path(self.element.child("answer-path-pattern")?, number)?;
        let mut declaration = Declaration::new(test.unwrap_or(self.element).origin(), input.clone(), answer);
        // An interactor's output can vary between runs, so an existing answer is not regenerated.
        if self.base.checking.interactor.is_some() && declaration.answer_location.exists() {
            declaration.answer = AnswerSource::None;
        }
        match test.map(|test| self.generator_call(test, number, &input)).transpose()?.flatten() {
            Some(call) => declaration.generator = Some(call),
            None => _ = declaration.provided_parts.insert(INPUT, PartSource::Copy(input)),
        }
        Ok(declaration)
    }

    /// Returns the command that generates a test. It is `None` for a manual test, and for one whose input
    /// exists while its generator does not.
    fn generator_call(&self, test: Element, number: usize, input: &Path) -> Result<Option<GeneratorCall>> {
        let Some(command) = test.attribute("cmd") else { return Ok(None) };
        let words = shell_words::split(command);
        let words =
            words.map_err(|error| test.error(format!("cannot split `{command}` into words: {error}")))?;
        let name = words.first().map_or("", String::as_str);
        let generator = match self.resources.generator(name) {
            Some(generator) => Arc::clone(generator),
            None if input.exists() => return Ok(None),
            None => return Err(test.error(format!("this test is missing, and so is its generator `{name}`"))),
        };
        // A generator that makes several tests writes each to a file.
        let numbers = [format!("{number}"), format!("{number:02}"), format!("{number:03}")];
        let names = test.attribute("from-file").map(String::from).into_iter().chain(numbers);
        let writes = names.filter(|name| !name.contains('/')).map(|name| (name, INPUT)).collect();
        Ok(Some(GeneratorCall { writes, ..GeneratorCall::new(generator, words[1..].to_vec()) }))
    }
}

/// Works out from the tests' `points` attributes how the testset is scored.
fn use_of_points(testset: Element) -> Result<PointsSource> {
    let mut found = PointsSource::Unused;
    for test in testset.items("tests", "test") {
        match points(test)? {
            Some(0.0) => found = PointsSource::OfChecker,
            Some(_) => return Ok(PointsSource::OfTests),
            None => {}
        }
    }
    Ok(found)
}

pub(super) fn group_arguments(testset: &str, label: Option<&str>) -> Vec<String> {
    let group = label.into_iter().flat_map(|label| ["--group", label]);
    ["--testset", testset].into_iter().chain(group).map(String::from).collect()
}

fn test_count(testset: Element) -> Result<usize> {
    let element = testset.child("test-count")?;
    let count = element.text_as_number()?;
    if !(1..=MAX_CASES).contains(&count) {
        return Err(element.error(format!("the test count is not from 1 to {MAX_CASES}")));
    }
    Ok(count)
}

/// Returns the path that a `pattern` element gives for test `number`.
pub(super) fn numbered_path(pattern: Element, number: usize) -> Result<PathBuf> {
    match fill_in(pattern.text().trim(), number) {
        Some(path) => pattern.path_in_package(&path),
        None => Err(pattern.error("the path pattern has no `%d` or `%02d`")),
    }
}

/// Fills in a `printf` pattern such as `tests/%02d`.
fn fill_in(pattern: &str, number: usize) -> Option<String> {
    let (before, rest) = pattern.split_once('%')?;
    let (width, after) = rest.split_once('d')?;
    let width = usize::from(format!("0{width}").parse::<u8>().ok()?);
    Some(format!("{before}{number:0width$}{after}"))
}

fn points(element: Element) -> Result<Option<f64>> {
    let points: Option<f64> = element.attribute_as_number("points")?;
    match points {
        Some(points) if !points.is_finite() => {
            Err(element.error(format!("`{points}` is not a number of points")))
        }
        _ => Ok(points),
    }
}

pub(super) fn group_name(label: Option<&str>) -> String {
    match label {
        Some(label) => format!("group {label}"),
        None => "tests".into(),
    }
}

/// Applies the dependencies and the points policy of a `<group>`. A group without cases is ignored.
fn apply_group_policy(element: Element, loaded: &mut LoadedPackage) -> Result<()> {
    let name = loaded.full_name(&group_name(element.attribute("name")));
    let mut requires = Vec::new();
    for dependency in element.items("dependencies", "dependency") {
        requires.push(loaded.full_name(&group_name(dependency.attribute("group"))).into());
    }
    let Some(group) = loaded.groups.get_mut(&name) else { return Ok(()) };
    group.requires = requires;
    if element.attribute("points-policy") == Some("complete-group") {
        group.scoring = Scoring::AllOrNothing;
        group.points = points(element)?.or(group.points);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_pads_the_number() {
        assert_eq!(fill_in("tests/%02d.a", 7).as_deref(), Some("tests/07.a"));
        assert_eq!(fill_in("tests/%02d", 123).as_deref(), Some("tests/123"));
        assert_eq!(fill_in("%d", 7).as_deref(), Some("7"));
        for pattern in ["tests/01", "%s", "%999d"] {
            assert_eq!(fill_in(pattern, 7), None);
        }
    }
}
