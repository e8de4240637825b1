//! Finds what shows only between cases: repeated inputs, and names that differ only in letter case.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_128;

use super::inspection::Inspection;
use super::report::ValidationReport;
use crate::files;
use crate::model::{Case, Declaration, Finding, FindingCode, Group};
use crate::scoring::gives_points;

/// Compares each case with those before it. It must be given the cases in order, so that the findings do not vary.
pub(super) struct DuplicateFinder<'a> {
    inputs: FirstSeen<'a>,
    names: FirstSeen<'a>,
    /// The names of the groups that have points of their own.
    subtasks: HashSet<&'a str>,
}

impl<'a> DuplicateFinder<'a> {
    pub(super) fn new(cases: usize, groups: &'a [Group]) -> Self {
        let subtasks = groups.iter().filter(|group| gives_points(group)).map(|group| &*group.name).collect();
        Self { inputs: FirstSeen::with_capacity(cases), names: FirstSeen::with_capacity(cases), subtasks }
    }

    /// Adds a finding to `inspection` if the case repeats an earlier one's input or name.
    ///
    /// If a visible case repeats a hidden one, the finding is on the hidden case, and goes straight to `report`.
    pub(super) fn check(
        &mut self,
        case: &'a Case,
        inspection: &mut Inspection,
        report: &mut ValidationReport,
    ) {
        // A package's subtask is meant to repeat the cases of easier ones, so it is compared only with itself.
        let group = &*case.spec.scoring.group;
        let subtask = if case.spec.is_in_package && self.subtasks.contains(group) {
            xxh3_128(group.as_bytes())
        } else {
            0
        };
        if let Some(input_hash) = inspection.input_hash
            && let Some(first) = self.inputs.insert(input_hash ^ subtask, case)
            && !is_intended_repeat(first, case)
        {
            let audience = report.audience;
            if audience.sees(&first.spec) || !audience.sees(&case.spec) {
                inspection.findings.push(duplicate_input(case, first));
            } else if !case.spec.validation.ignored_codes.contains(&FindingCode::DuplicateInput) {
                // Naming the visible case would reveal what the hidden one holds.
                report.findings.push(audience.finding(&first.spec, duplicate_input(first, case)));
            }
        }
        if let Some(first) = self.names.insert(inspection.lowercase_id_hash, case) {
            let other = first.input_location().display();
            let message = format!("on a case-insensitive disk this name collides with {other}");
            inspection.findings.add(FindingCode::NameCollision, case.input_location(), None, message);
        }
    }
}

fn duplicate_input(copy: &Case, original: &Case) -> Finding {
    let message = format!("the same input as {}", original.input_location().display());
    Finding::new(FindingCode::DuplicateInput, copy.input_location(), None, message)
}

/// Whether a link or a single declaration asks for the same input twice, as when a group includes another's cases.
fn is_intended_repeat(first: &Case, second: &Case) -> bool {
    let is_linked = first.input.is_symlink() || second.input.is_symlink();
    if is_linked && first.declared.is_none() && files::resolve(&first.input) == files::resolve(&second.input)
    {
        return true;
    }
    let (Some(first), Some(second)) = (&first.declared, &second.declared) else { return false };
    let arguments =
        |declaration: &Declaration| declaration.generator.as_ref().map(|call| call.arguments_for(0));
    first.origin.line.is_some() && first.origin == second.origin && arguments(first) == arguments(second)
}

/// The first case that had each hash.
struct FirstSeen<'a>(HashMap<u128, &'a Case>);

impl<'a> FirstSeen<'a> {
    fn with_capacity(capacity: usize) -> Self {
        Self(HashMap::with_capacity(capacity))
    }

    /// Returns the first case with this hash, or records `case` as the first.
    fn insert(&mut self, hash: u128, case: &'a Case) -> Option<&'a Case> {
        match self.0.entry(hash) {
            Entry::Occupied(first) => Some(first.get()),
            Entry::Vacant(slot) => {
                slot.insert(case);
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_repeat_points_at_the_first() {
        let mut seen = FirstSeen::with_capacity(0);
        let cases = ["a", "b", "c", "d"].map(|name| Case::new(name, name.into(), None, Default::default()));
        let firsts: Vec<_> = [7, 8, 7, 7]
            .into_iter()
            .zip(&cases)
            .map(|(hash, case)| seen.insert(hash, case).map(|first| &*first.id))
            .collect();
        assert_eq!(firsts, [None, None, Some("a"), Some("a")]);
    }
}
