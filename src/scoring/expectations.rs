//! Whether a solution did what was expected of it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{CaseResult, Expectation, GroupGrade, PathGlob, Solution, Verdict, lies_within, within};

/// Scores are rounded to this, so a bound may be missed by as much.
const SCORE_TOLERANCE: f64 = 1e-6;
const GLOB_SYNTAX: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// A solution's expectations, ready to be applied. Each is named by its index in `all`.
pub(crate) struct Expectations<'a> {
    scope: &'a str,
    pub(super) all: &'a [Expectation],
    /// For each, the folders that it leaves out.
    exceptions: Vec<BTreeSet<&'a str>>,
    on_every_case: Vec<usize>,
    /// Those that name one case or folder. There may be one for each group, so they are looked up, not tried.
    on_path: BTreeMap<&'a str, Vec<usize>>,
    on_glob: Vec<(usize, PathGlob)>,
}

/// What the results that one expectation covers have shown.
#[derive(Clone, Default)]
struct Observed<'a> {
    first_forbidden: Option<&'a CaseResult>,
    has_required_verdict: bool,
    has_message: bool,
    /// The groups whose scores it is about.
    groups: Vec<&'a GroupGrade>,
}

impl<'a> Expectations<'a> {
    pub(crate) fn of(solution: &'a Solution) -> Self {
        let mut expectations = Self {
            scope: &solution.scope,
            all: &solution.expect,
            exceptions: Vec::new(),
            on_every_case: Vec::new(),
            on_path: BTreeMap::new(),
            on_glob: Vec::new(),
        };
        for (index, expectation) in solution.expect.iter().enumerate() {
            expectations.add(index, expectation);
        }
        expectations
    }

    fn add(&mut self, index: usize, expectation: &'a Expectation) {
        self.exceptions.push(expectation.except.iter().map(String::as_str).collect());
        let Some(pattern) = &expectation.cases else {
            self.on_every_case.push(index);
            return;
        };
        if !pattern.contains(GLOB_SYNTAX) {
            self.on_path.entry(pattern.trim_end_matches('/')).or_default().push(index);
        } else if let Ok(glob) = PathGlob::new(pattern) {
            self.on_glob.push((index, glob));
        } else {
            self.on_every_case.push(index);
        }
    }

    /// Whether a failure was foreseen.
    pub(crate) fn excuse(&self, result: &CaseResult) -> bool {
        result.verdict.is_failure() && self.permit(result.verdict, &result.case, &result.group)
    }

    /// Whether the solution may fail a case in some way.
    pub(crate) fn permit_a_failure_on(&self, case: &str, group: &str) -> bool {
        Verdict::RUN_FAILURES.into_iter().any(|verdict| self.permit(verdict, case, group))
    }

    fn permit(&self, verdict: Verdict, case: &str, group: &str) -> bool {
        let mut covering = self.covering(case, group).peekable();
        covering.peek().is_some() && covering.all(|index| self.all[index].permitted.contains(&verdict))
    }

    /// How the results fall short. `groups` starts with the scope's; it is `None` if some cases were not run.
    pub(super) fn unmet(&self, results: &[CaseResult], groups: Option<&[GroupGrade]>) -> Vec<String> {
        let mut unmet = Vec::new();
        for (expectation, observed) in self.all.iter().zip(self.observe(results, groups.unwrap_or_default()))
        {
            if let Some(result) = observed.first_forbidden {
                let permitted = Verdict::either(&expectation.permitted);
                unmet
                    .push(format!("got {} on {}, but may only get {permitted}", result.verdict, result.case));
            } else if groups.is_some() {
                unmet.extend(observed.shortfalls(expectation));
            }
        }
        unmet
    }

    /// What was observed for each expectation.
    fn observe<'r>(&self, results: &'r [CaseResult], groups: &'r [GroupGrade]) -> Vec<Observed<'r>> {
        let mut observed = vec![Observed::default(); self.all.len()];
        if self.all.is_empty() {
            return observed;
        }
        for result in results.iter().filter(|result| result.verdict.is_judged()) {
            for index in self.covering(&result.case, &result.group) {
                observed[index].note(&self.all[index], result);
            }
        }
        for index in &self.on_every_case {
            observed[*index].groups.extend(groups.first());
        }
        for group in groups {
            for index in self.naming(&group.name) {
                observed[index].groups.push(group);
            }
        }
        observed
    }

    /// The expectations that apply to a case, by its id or by a `group` that its id does not show.
    pub(super) fn covering<'s>(&'s self, case: &'s str, group: &'s str) -> impl Iterator<Item = usize> {
        let path = within(self.scope, case);
        let unseen_group = (!lies_within(group, case)).then(|| within(self.scope, group));
        let by_path =
            with_folders(path).chain(unseen_group).filter_map(|path| self.on_path.get(path)).flatten();
        let is_covered =
            move |glob: &PathGlob| glob.covers(path) || unseen_group.is_some_and(|name| glob.matches(name));
        let by_glob = self.on_glob.iter().filter(move |(_, glob)| is_covered(glob)).map(|(index, _)| index);
        let candidates = self.on_every_case.iter().chain(by_path).chain(by_glob).copied();
        candidates.filter(|index| !self.leaves_out(*index, case))
    }

    /// The expectations that name this very group, not a folder above it.
    fn naming(&self, group: &str) -> impl Iterator<Item = usize> {
        let path = within(self.scope, group);
        let by_path = self.on_path.get(path).into_iter().flatten();
        let by_glob = self.on_glob.iter().filter(|(_, glob)| glob.matches(path)).map(|(index, _)| index);
        by_path.chain(by_glob).copied()
    }

    fn leaves_out(&self, index: usize, case: &str) -> bool {
        let folders = &self.exceptions[index];
        // The empty folder holds all.
        !folders.is_empty() && with_folders(case).chain([""]).any(|folder| folders.contains(folder))
    }
}

impl<'a> Observed<'a> {
    fn note(&mut self, expectation: &Expectation, result: &'a CaseResult) {
        if !expectation.permitted.contains(&result.verdict) {
            self.first_forbidden.get_or_insert(result);
        }
        self.has_required_verdict |= expectation.required.contains(&result.verdict);
        if !self.has_message
            && let Some(wanted) = &expectation.message
        {
            self.has_message = result.has_message(wanted);
        }
    }

    /// What is missing, given that every case was run.
    fn shortfalls(&self, expectation: &Expectation) -> Vec<String> {
        let place = expectation.cases.as_ref().map(|cases| format!(" in {cases}")).unwrap_or_default();
        let mut shortfalls = Vec::new();
        if !expectation.required.is_empty() && !self.has_required_verdict {
            let required = Verdict::either(&expectation.required);
            shortfalls.push(format!("must get {required} on some case{place}, but did not"));
        }
        if let Some(wanted) = &expectation.message
            && !self.has_message
        {
            shortfalls.push(format!("no checker message{place} holds `{wanted}`"));
        }
        for group in &self.groups {
            let score = group.score;
            if let Some([least, most]) = expectation.score
                && (score < least - SCORE_TOLERANCE || score > most + SCORE_TOLERANCE)
            {
                shortfalls.push(format!("scored {score}{place}, but must score from {least} to {most}"));
            }
            if expectation.partial && (!group.accepted || group.is_best) {
                shortfalls.push(format!("must be accepted without the best score, but scored {score}"));
            }
        }
        shortfalls
    }
}

/// Each folder that `path` lies in, and then `path`.
fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, JudgeError as JE, TimeLimit as TLE, WrongAnswer as WA};

    fn solution(expect: Vec<Expectation>) -> Solution {
        Solution { scope: "p".into(), expect, ..Solution::default() }
    }

    fn must_get(verdict: Verdict) -> Expectation {
        Expectation::new(&[verdict], &[])
    }

    fn may_get(verdict: Verdict) -> Expectation {
        Expectation::new(&[], &[verdict])
    }

    fn on(cases: &str, expectation: Expectation) -> Expectation {
        Expectation { cases: Some(cases.into()), ..expectation }
    }

    fn result(case: &str, verdict: Verdict) -> CaseResult {
        CaseResult { case: case.into(), verdict, ..CaseResult::default() }
    }

    fn scored(name: &str, score: f64) -> GroupGrade {
        GroupGrade { name: name.into(), score, ..GroupGrade::default() }
    }

    fn excuses(expect: &[Expectation], case: &str, verdict: Verdict) -> bool {
        Expectations::of(&solution(expect.into())).excuse(&result(case, verdict))
    }

    fn unmet(expectation: &Expectation, results: &[CaseResult], groups: &[GroupGrade]) -> Vec<String> {
        Expectations::of(&solution(vec![expectation.clone()])).unmet(results, Some(groups))
    }

    #[test]
    fn a_failure_is_excused_if_all_that_covers_it_permits_it() {
        assert!(!excuses(&[], "p/1", WA));
        assert!(excuses(&[must_get(WA)], "p/1", WA));
        assert!(!excuses(&[must_get(WA)], "p/1", TLE));
        assert!(!excuses(&[must_get(WA)], "p/1", AC));

        let both = [must_get(WA), on("sample", must_get(AC))];
        assert!(excuses(&both, "p/secret/1", WA));
        assert!(!excuses(&both, "p/sample/1", WA));
    }

    #[test]
    fn a_path_covers_what_the_same_glob_does() {
        for pattern in ["secret/big", "secret/big/", "secret/bi[g]", "*/big", "secret/{big,huge}"] {
            let expect = [on(pattern, must_get(TLE))];
            assert!(excuses(&expect, "p/secret/big", TLE), "{pattern}");
            assert!(excuses(&expect, "p/secret/big/more/1", TLE), "{pattern}");
            assert!(!excuses(&expect, "p/secret/bigger/1", TLE), "{pattern}");
            assert!(!excuses(&expect, "p/old/secret/big/1", TLE), "{pattern}");
        }
    }

    #[test]
    fn an_excepted_folder_is_not_covered() {
        let expect = [Expectation { except: vec!["p/easy".into()], ..must_get(WA) }];
        assert!(!excuses(&expect, "p/easy/1", WA));
        assert!(excuses(&expect, "p/easy2/1", WA));
    }

    #[test]
    fn only_the_first_forbidden_verdict_is_named_even_in_a_partial_run() {
        let solution = solution(vec![must_get(TLE)]);
        let results = [result("p/1", JE), result("p/2", WA), result("p/3", WA)];
        for groups in [None, Some(&[][..])] {
            let unmet = Expectations::of(&solution).unmet(&results, groups);
            assert_eq!(unmet, ["got WA on p/2, but may only get AC or TLE"]);
        }
    }

    #[test]
    fn a_required_verdict_must_come_from_a_covered_case() {
        let expectation = on("big", must_get(TLE));
        assert!(unmet(&expectation, &[result("p/big/1", TLE), result("p/big/2", AC)], &[]).is_empty());
        assert_eq!(
            unmet(&expectation, &[result("p/small/1", TLE), result("p/big/1", AC)], &[]),
            ["must get TLE on some case in big, but did not"]
        );
    }

    #[test]
    fn some_message_must_hold_the_text() {
        let expectation = Expectation { message: Some("cycle".into()), ..may_get(WA) };
        let results = [CaseResult::new(WA, "has a cycle"), CaseResult::new(WA, "too long")];
        assert!(unmet(&expectation, &results, &[]).is_empty());
        assert_eq!(unmet(&expectation, &results[1..], &[]), ["no checker message holds `cycle`"]);
    }

    #[test]
    fn a_score_range_is_about_the_scope_or_the_named_groups() {
        let groups = [scored("p", 30.0000005), scored("p/a", 5.0), scored("p/a/x", 1.0), scored("p/b", 25.0)];
        let range = Expectation { score: Some([20.0, 30.0]), ..may_get(WA) };
        assert!(unmet(&range, &[], &groups).is_empty());
        assert_eq!(unmet(&range, &[], &[scored("p", 31.0)]), ["scored 31, but must score from 20 to 30"]);
        for pattern in ["a", "[ab]"] {
            assert_eq!(
                unmet(&on(pattern, range.clone()), &[], &groups),
                [format!("scored 5 in {pattern}, but must score from 20 to 30")]
            );
        }
    }

    #[test]
    fn partial_means_accepted_but_not_best() {
        let partial = Expectation { partial: true, ..may_get(WA) };
        let accepted = GroupGrade { accepted: true, ..scored("p", 7.0) };
        let best = GroupGrade { is_best: true, ..accepted.clone() };
        assert!(unmet(&partial, &[], &[accepted]).is_empty());
        for group in [best, scored("p", 7.0)] {
            assert_eq!(
                unmet(&partial, &[], &[group]),
                ["must be accepted without the best score, but scored 7"]
            );
        }
    }

    #[test]
    fn thousands_of_folders_each_have_their_own_expectation() {
        let folders = || (0..5000).map(|number| number.to_string());
        let except = folders().map(|folder| format!("p/{folder}")).collect();
        let mut expect = vec![Expectation { except, ..may_get(TLE) }];
        expect.extend(folders().map(|folder| on(&folder, must_get(WA))));
        let mut results: Vec<_> = folders().map(|folder| result(&format!("p/{folder}/1"), WA)).collect();
        results[4321].verdict = AC;

        let solution = solution(expect);
        let expectations = Expectations::of(&solution);
        assert_eq!(results.iter().filter(|result| expectations.excuse(result)).count(), 4999);
        assert_eq!(
            expectations.unmet(&results, Some(&[])),
            ["must get WA on some case in 4321, but did not"]
        );
    }
}
