//! In 2025-09 it is a judge error for a group to score above its `max_score`.

use std::collections::HashMap;

use crate::formats::package::ReadPackage;
use crate::model::{Code, Diagnostic, Group, Scoring, within};

const ROUNDING: f64 = 1e-6;

/// A case is held to its share when it is checked, so only subgroups can take a group past its best.
pub(super) fn check_best(read: &mut ReadPackage) {
    let mut by_parent: HashMap<&str, Vec<f64>> = HashMap::new();
    for group in read.groups.iter().filter(|group| group.name != group.parent) {
        by_parent.entry(&group.parent).or_default().push(group.points.unwrap_or(f64::INFINITY));
    }
    for group in read.groups.iter() {
        if let (Some(best), Some(of_subgroups)) = (group.points, by_parent.get(&*group.name))
            && let reachable = reachable(group, of_subgroups)
            && reachable > best + ROUNDING
        {
            let path = read.package.data_folder.join(within(&read.package.scope, &group.name));
            let sum = if reachable.is_finite() { reachable.to_string() } else { "any score".into() };
            let cause =
                format!("its `max_score` is {best}, but a right solution could get {sum} from what it holds");
            read.errors.push(Diagnostic::new(&path, cause).with_code(Code::CannotCheck));
        }
    }
}

fn reachable(group: &Group, of_subgroups: &[f64]) -> f64 {
    match group.scoring {
        Scoring::Sum => of_subgroups.iter().sum::<f64>() + group.cases as f64 * group.case_points,
        Scoring::Min if group.cases == 0 => of_subgroups.iter().copied().fold(f64::INFINITY, f64::min),
        _ => 0.0,
    }
}
