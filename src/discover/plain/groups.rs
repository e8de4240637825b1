//! Builds the groups of plain folders, and works out what each case is worth.

use std::collections::HashMap;
use std::sync::Arc;

use crate::discover::config::GroupPoints;
use crate::discover::ids::natural_key;
use crate::model::{Case, Group, Scoring};

/// The groups of plain cases found so far.
#[derive(Default)]
pub(super) struct PlainGroups {
    by_name: HashMap<Arc<str>, Group>,
}

impl PlainGroups {
    /// Adds a group unless it exists, and returns its name for its cases to share.
    pub(super) fn add(&mut self, name: &str, points: Option<GroupPoints>) -> Arc<str> {
        let mut group = Group { name: name.into(), ..Group::default() };
        if let Some(points) = points {
            group.points = Some(points.total);
            group.scoring = points.scoring;
        }
        let group = self.by_name.entry(Arc::clone(&group.name)).or_insert(group);
        Arc::clone(&group.name)
    }

    /// Shares each group's points among its `cases`, and returns the groups in natural order, with the root
    /// first. If no group has points, each case is worth one.
    pub(super) fn finish(mut self, cases: &mut [Case]) -> Vec<Group> {
        self.count(cases);
        if self.by_name.values().any(|group| group.points.is_some()) {
            self.share_points(cases);
        } else {
            for group in self.by_name.values_mut() {
                group.case_points = 1.0;
            }
        }
        self.by_name.entry("".into()).or_default();
        let mut groups: Vec<Group> = self.by_name.into_values().collect();
        groups.sort_by_cached_key(|group| natural_key(&group.name));
        groups
    }

    fn count(&mut self, cases: &[Case]) {
        for run in cases.chunk_by(Case::shares_spec) {
            if let Some(group) = self.by_name.get_mut(&run[0].spec.scoring.group) {
                group.cases += run.len();
            }
        }
    }

    fn share_points(&mut self, cases: &mut [Case]) {
        for group in self.by_name.values_mut() {
            group.case_points = points_for_a_case(group);
        }
        for run in cases.chunk_by_mut(Case::shares_spec) {
            let mut spec = (*run[0].spec).clone();
            spec.scoring.max_score = self.by_name.get(&spec.scoring.group).map(|group| group.case_points);
            let spec = Arc::new(spec);
            for case in run {
                case.spec = Arc::clone(&spec);
            }
        }
    }
}

/// Returns what one case of `group` is worth in a set that has points. A group without points is then worth
/// nothing.
fn points_for_a_case(group: &Group) -> f64 {
    let Some(points) = group.points else { return 0.0 };
    match group.scoring {
        Scoring::Sum | Scoring::AllOrNothing => points / group.cases.max(1) as f64,
        Scoring::Min | Scoring::Max | Scoring::Average => points,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::CaseSpec;

    /// Builds the groups with two cases each, and returns `NAME=POINTS` for one case of each group.
    fn case_points(declared: &[(&str, Option<GroupPoints>)]) -> Vec<String> {
        let mut groups = PlainGroups::default();
        let mut cases = Vec::new();
        for &(name, points) in declared.iter().chain(declared) {
            let mut spec = CaseSpec::default();
            spec.scoring.group = groups.add(name, points);
            cases.push(Case::new(name, name.into(), None, Arc::new(spec)));
        }
        groups
            .finish(&mut cases)
            .iter()
            .map(|group| format!("{}={}", group.name, group.case_points))
            .collect()
    }

    #[test]
    fn without_points_each_case_counts_for_one() {
        assert_eq!(case_points(&[("g10", None), ("g2", None)]), ["=0", "g2=1", "g10=1"]);
    }

    #[test]
    fn points_are_shared_only_where_they_are_added_up() {
        let max_score = |scoring| Some(GroupPoints { total: 30.0, scoring });
        let declared = [("sum", max_score(Scoring::Sum)), ("min", max_score(Scoring::Min)), ("sample", None)];
        assert_eq!(case_points(&declared), ["=0", "min=30", "sample=0", "sum=15"]);
    }
}
