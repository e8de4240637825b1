//! Gives each solution the verdicts that `--expect` and the `[expect]` tables of `casejudge.toml` demand of it.

use std::collections::BTreeMap;

use super::solutions::PlannedSolution;
use crate::error::{Error, Result};
use crate::model::{AllowedVerdicts, Expectation, ExpectedVerdict, PathGlob, Suite, is_within};

/// Sets the expectations of `solutions`, in place of those from their packages.
///
/// A table's rule applies to the cases in its folder, and the nearest folder wins. `flags` apply to all cases, and win
/// over any table.
pub(super) fn apply(
    solutions: &mut [PlannedSolution],
    suite: &Suite,
    flags: &[(String, AllowedVerdicts)],
) -> Result<()> {
    for (pattern, _) in flags {
        // A file may name solutions that are not in this run, but a flag that matches none is a mistake.
        let glob = PathGlob::new(pattern).map_err(Error::setup)?;
        if !solutions.iter().any(|solution| is_named(pattern, &glob, &solution.record.name)) {
            return Err(Error::setup(format!("--expect: no solution is called `{pattern}`")));
        }
    }
    for solution in solutions {
        let matches = |pattern: &str| {
            PathGlob::new(pattern).is_ok_and(|glob| is_named(pattern, &glob, &solution.record.name))
        };
        let mut by_folder: BTreeMap<&str, &AllowedVerdicts> = BTreeMap::new();
        for ExpectedVerdict { folder, solutions: pattern, choice } in &suite.expect {
            let covers_its_package = is_within(folder, &solution.record.scope);
            if matches(pattern) {
                by_folder.insert(if covers_its_package { "" } else { folder }, choice);
            }
        }
        if let Some((_, choice)) = flags.iter().rfind(|(pattern, _)| matches(pattern)) {
            by_folder = BTreeMap::from([("", choice)]);
        }
        let ids = suite.cases[solution.cases.clone()].iter().map(|case| &*case.id);
        let expectations = by_nearest_folder(&by_folder, ids);
        if !expectations.is_empty() {
            solution.record.expect = expectations;
        }
    }
    Ok(())
}

/// Whether `pattern` names a solution. Unlike `--only`, this goes by the name alone, so that a rule in a settings file
/// means the same wherever the solution is kept.
fn is_named(pattern: &str, glob: &PathGlob, name: &str) -> bool {
    name == pattern || glob.covers(name) || glob.covers(name.rsplit('/').next().unwrap_or(name))
}

/// An expectation for each folder that is the nearest one to some case.
fn by_nearest_folder<'a>(
    by_folder: &BTreeMap<&str, &AllowedVerdicts>,
    ids: impl Iterator<Item = &'a str> + Clone,
) -> Vec<Expectation> {
    let mut expectations = Vec::new();
    for (folder, choice) in by_folder {
        let has_cases = |inner: &&&str| ids.clone().any(|id| is_within(inner, id));
        let inner = by_folder.keys().filter(|inner| *inner != folder && is_within(folder, inner));
        let except: Vec<String> = inner.filter(has_cases).map(|inner| inner.to_string()).collect();
        let is_nearest = |id: &str| is_within(folder, id) && !except.iter().any(|inner| is_within(inner, id));
        if ids.clone().any(is_nearest) {
            let cases = (!folder.is_empty()).then(|| globset::escape(folder));
            expectations.push(Expectation { cases, except, ..Expectation::from(*choice) });
        }
    }
    expectations
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nearer_folder_takes_its_cases_from_a_farther_one() {
        let choice: AllowedVerdicts = "WA".parse().unwrap();
        let by_folder = ["", "a", "a/b", "empty"].into_iter().map(|folder| (folder, &choice)).collect();
        let expectations = by_nearest_folder(&by_folder, ["a/b/1", "ab/1"].into_iter());
        let reach: Vec<_> = expectations
            .iter()
            .map(|expectation| (expectation.cases.as_deref(), expectation.except.join(" ")))
            .collect();
        assert_eq!(reach, [(None, "a a/b".into()), (Some("a/b"), String::new())]);
    }
}
