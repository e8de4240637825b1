//! Makes a case of each listed unit test, with its share of the suite's points.

use std::sync::Arc;

use globset::Glob;

use crate::checkers::visible::escape;
use crate::error::Result;
use crate::model::{Case, CaseSpec, Diagnostic, Suite, TestList, TestSuite, UnitTest};
use crate::units::{counted, list_first_few};

/// Adds the tests of `tests` to the plain cases of `suite`.
///
/// If they could not be listed, the suite becomes one case that is `JE` for everyone, and the error is the run's.
pub(super) fn add(suite: &mut Suite, tests: &TestSuite, list: Result<TestList>) {
    let has_points = suite.groups.iter().any(|group| group.points.is_some());
    let group = suite.groups.iter_mut().find(|group| group.name == tests.id);
    let group = group.expect("discovery makes a group for each suite");
    let case = |name: &str, spec: CaseSpec| {
        let id = if name.is_empty() { tests.id.to_string() } else { format!("{}/{name}", tests.id) };
        Case::new(id, tests.origin.file.clone(), None, Arc::new(spec))
    };

    let mut cases = Vec::new();
    match list.and_then(|list| Ok((test_weights(tests, &list)?, Arc::new(list)))) {
        Ok((weights, list)) => {
            // Where no group has points, a test is worth its weight.
            let total: f64 = weights.iter().sum();
            group.case_points =
                group.points.map_or(if has_points { 0.0 } else { 1.0 }, |points| points / total);
            if !(has_points || (tests.weights.is_empty() && list.weights.is_empty())) {
                group.points = Some(total);
            }
            for (index, (name, weight)) in list.tests.iter().zip(weights).enumerate() {
                let mut spec = tests.spec.clone();
                spec.unit_test = Some(UnitTest { list: Arc::clone(&list), index });
                spec.scoring.max_score = Some(group.case_points * weight);
                spec.scoring.has_explicit_max_score = weight != 1.0;
                cases.push(case(name, spec));
            }
            if !list.disabled.is_empty() {
                let names = list_first_few(list.disabled.iter().map(|name| escape(name)), 5);
                let cause = format!(
                    "disables {}, which nobody is graded on: {names}",
                    counted(list.disabled.len(), "test")
                );
                suite.notes.push(Diagnostic::from_error(&tests.error(cause)));
            }
        }
        Err(error) => {
            suite.errors.push(Diagnostic::from_error(&error));
            cases.push(case("", tests.spec.clone()));
        }
    }

    group.cases = cases.len();
    let end = suite.plain_cases().end;
    for package in &mut suite.packages {
        package.cases = package.cases.start + cases.len()..package.cases.end + cases.len();
    }
    suite.cases.splice(end..end, cases);
}

/// Returns the weight of each test. Of several patterns that match a test, the longest counts.
pub(crate) fn test_weights(tests: &TestSuite, list: &TestList) -> Result<Vec<f64>> {
    // As in Gradescope, a test that declares no weight is worth nothing beside those that do.
    let default = if list.weights.is_empty() { 1.0 } else { 0.0 };
    let mut weights =
        Vec::from_iter(list.tests.iter().map(|name| *list.weights.get(name).unwrap_or(&default)));
    let mut patterns: Vec<&(String, f64)> = tests.weights.iter().collect();
    patterns.sort_by_key(|(pattern, _)| pattern.len());
    for (pattern, weight) in patterns {
        let glob = Glob::new(pattern).map_err(|error| tests.error(error))?.compile_matcher();
        let matches = |name: &String| {
            let id = format!("{}/{name}", tests.id);
            endings(&id).any(|ending| ending == pattern || glob.is_match(ending))
        };
        // A misspelt pattern would otherwise change every grade in silence.
        if !list.tests.iter().any(matches) {
            let example = escape(&list.tests[0]);
            return Err(tests.error(format!(
                "has a weight for `{pattern}`, but no such test; names look like `{example}`"
            )));
        }
        weights
            .iter_mut()
            .zip(&list.tests)
            .filter(|(_, name)| matches(name))
            .for_each(|(own, _)| *own = *weight);
    }
    if weights.iter().all(|weight| *weight == 0.0) {
        return Err(tests.error("has no test with a weight above 0"));
    }
    Ok(weights)
}

/// Lists what a pattern may match of an id: all of it, or what follows any separator, with or without parameters.
fn endings(id: &str) -> impl Iterator<Item = &str> {
    let plain = id.split('[').next().unwrap_or(id);
    let starts = plain.match_indices(['/', '.', ':']).map(|(index, _)| index + 1).chain([0]);
    starts.flat_map(move |start| [&id[start..], &plain[start..]])
}
