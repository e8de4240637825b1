//! Reads the logs in which validators say which bounds of their variables an input reaches.

use std::collections::{BTreeMap, BTreeSet};

/// The kinds of log.
#[derive(Clone, Copy)]
pub(super) enum LogFormat {
    /// testlib's test overview, with lines such as `"n": min-value-hit` and `constant-bounds "n": 1 100`.
    Testlib,
    /// The constraints file of BAPCtools' `validation.h`. Each line has a place in the source, a name, 0 or 1 for whether
    /// each bound is reached, the least and the greatest value, and the two bounds.
    ValidationHeader,
}

impl LogFormat {
    pub(super) const ALL: [Self; 2] = [Self::Testlib, Self::ValidationHeader];

    /// The flag that a validator takes before the path of such a log.
    pub(super) fn flag(self) -> &'static str {
        match self {
            Self::Testlib => "--testOverviewLogFileName",
            Self::ValidationHeader => "--constraints_file",
        }
    }
}

/// What the logs of one or more cases say.
#[derive(Default)]
pub(super) struct BoundsLog {
    /// The lower and the upper bound of each variable.
    variables: BTreeMap<String, [Bound; 2]>,
    /// For each feature that a testlib validator declares, whether any case has it.
    features: BTreeMap<String, bool>,
}

#[derive(Clone, Default)]
struct Bound {
    is_reached: bool,
    /// Its value, if the logs give one and it is the same in all of them.
    value: Option<String>,
    /// The variable's value that comes nearest to it, as a number and as it is written, if the logs give that.
    nearest: Option<(f64, String)>,
}

impl BoundsLog {
    pub(super) fn parse(text: &str, format: LogFormat) -> Self {
        let mut log = Self::default();
        for line in text.lines() {
            match format {
                LogFormat::Testlib => log.add_testlib_line(line),
                LogFormat::ValidationHeader => log.add_constraints_line(line),
            }
        }
        log
    }

    fn add_testlib_line(&mut self, line: &str) {
        let Some((kind, rest)) = line.split_once('"') else { return };
        let Some((name, details)) = rest.rsplit_once("\":") else { return };
        match kind.trim() {
            "" => {
                let [lower, upper] = self.variables.entry(name.into()).or_default();
                lower.is_reached = details.contains("min-value-hit");
                upper.is_reached = details.contains("max-value-hit");
            }
            "feature" => _ = self.features.insert(name.into(), details.contains("hit")),
            "constant-bounds" => {
                for (bound, value) in
                    self.variables.get_mut(name).into_iter().flatten().zip(details.split_whitespace())
                {
                    bound.value = (value != "?").then(|| value.into());
                }
            }
            _ => {}
        }
    }

    fn add_constraints_line(&mut self, line: &str) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [.., name, has_lower, has_upper, least, greatest, lower, upper] = words[..] else { return };
        let bound = |is_reached: &str, nearest: &str, value: &str| Bound {
            is_reached: is_reached == "1",
            value: Some(value.into()),
            nearest: nearest.parse().ok().map(|number| (number, nearest.into())),
        };
        self.add(name.into(), [bound(has_lower, least, lower), bound(has_upper, greatest, upper)]);
    }

    fn add(&mut self, name: String, bounds: [Bound; 2]) {
        let known = self.variables.entry(name).or_insert(bounds.clone());
        for ((known, new), sign) in known.iter_mut().zip(bounds).zip([-1.0, 1.0]) {
            known.is_reached |= new.is_reached;
            known.value.take_if(|value| Some(&*value) != new.value.as_ref());
            let candidates = known.nearest.take().into_iter().chain(new.nearest);
            known.nearest =
                candidates.max_by(|(left, _), (right, _)| (left * sign).total_cmp(&(right * sign)));
        }
    }

    pub(super) fn combined(mut self, other: Self) -> Self {
        other.variables.into_iter().for_each(|(name, bounds)| self.add(name, bounds));
        other
            .features
            .into_iter()
            .for_each(|(name, is_present)| *self.features.entry(name).or_default() |= is_present);
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.features.is_empty()
    }

    /// Takes what belongs to the whole problem out of the logs of its `subtasks`, and returns that.
    ///
    /// That is each feature, and each variable whose bounds are known to be the same in every subtask.
    pub(super) fn take_common(subtasks: &mut [Self]) -> Self {
        let mut values: BTreeMap<String, [BTreeSet<String>; 2]> = BTreeMap::new();
        for (name, bounds) in subtasks.iter().flat_map(|log| &log.variables) {
            for (values, bound) in values.entry(name.clone()).or_default().iter_mut().zip(bounds) {
                values.extend(bound.value.clone());
            }
        }
        let is_whole = subtasks.len() == 1;
        let is_common = |name: &String, _: &mut [Bound; 2]| {
            is_whole || values[name].iter().map(BTreeSet::len).max() == Some(1)
        };
        let take = |log: &mut Self| Self {
            variables: log.variables.extract_if(.., is_common).collect(),
            features: std::mem::take(&mut log.features),
        };
        subtasks.iter_mut().map(take).fold(Self::default(), Self::combined)
    }

    /// Describes each bound and feature that no log has, as a phrase to follow "no case has".
    pub(super) fn unreached(&self, shows_nearest: bool) -> Vec<String> {
        let mut phrases = Vec::new();
        for (name, bounds) in &self.variables {
            for (bound, adjective) in
                bounds.iter().zip(["least", "greatest"]).filter(|(bound, _)| !bound.is_reached)
            {
                let details = match (&bound.value, bound.nearest.as_ref().filter(|_| shows_nearest)) {
                    (Some(value), Some((_, nearest))) if nearest != value => {
                        format!(" ({value}; they stop at {nearest})")
                    }
                    (Some(value), _) => format!(" ({value})"),
                    (None, _) => String::new(),
                };
                phrases.push(format!("the {adjective} `{name}`{details}"));
            }
        }
        let missing = self.features.iter().filter(|(_, is_present)| !**is_present);
        phrases.extend(missing.map(|(name, _)| format!("the feature `{name}`")));
        phrases
    }
}

#[cfg(fuzzing)]
pub(crate) fn read_for_fuzzing(text: &str) {
    for format in LogFormat::ALL {
        BoundsLog::parse(text, format).combined(BoundsLog::parse(text, format)).unreached(true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(format: LogFormat, first: &str, second: &str) -> BoundsLog {
        BoundsLog::parse(first, format).combined(BoundsLog::parse(second, format))
    }

    #[test]
    fn a_bound_is_reached_if_any_case_reaches_it() {
        let log = both(
            LogFormat::Testlib,
            "\"k\":\n\"n\": min-value-hit\nfeature \"loop\":\nfeature \"tree\": hit\nconstant-bounds \"k\": 1 5\nvariable \"n\"\n",
            "\"k\":\n\"n\": max-value-hit\nfeature \"tree\":\nconstant-bounds \"k\": 1 7\n",
        );
        assert_eq!(log.unreached(true), ["the least `k` (1)", "the greatest `k`", "the feature `loop`"]);
    }

    #[test]
    fn a_variable_with_the_same_bounds_in_every_subtask_belongs_to_the_whole_problem() {
        let mut subtasks = ["_ kind 1 0 0 0 0 1\n_ n 1 0 1 9 1 10", "_ kind 0 1 1 1 0 1\n_ n 1 1 1 50 1 50"]
            .map(|text| BoundsLog::parse(text, LogFormat::ValidationHeader));
        assert!(BoundsLog::take_common(&mut subtasks).unreached(false).is_empty());
        assert_eq!(subtasks.map(|log| log.unreached(false).concat()), ["the greatest `n` (10)", ""]);
    }

    #[test]
    fn a_constraints_file_also_says_how_near_the_cases_come() {
        let log = both(
            LogFormat::ValidationHeader,
            "v.cpp:5 n 0 0 9 60000 1 200000\nv.cpp:6 x 1 0 -5 2 -5 5\n",
            "v.cpp:5 n 0 0 10 7000 1 200000\nv.cpp:6 x 0 1 0 5 -5 5\n",
        );
        assert_eq!(
            log.unreached(true),
            ["the least `n` (1; they stop at 9)", "the greatest `n` (200000; they stop at 60000)"]
        );
        assert_eq!(log.unreached(false), ["the least `n` (1)", "the greatest `n` (200000)"]);
    }
}
