//! Checks a solution's results against the verdicts and scores that it is expected to get.
//!
//! Expectations come from `--expect`, from `[expect]` in `casejudge.toml`, and from packages, where a submission in
//! `time_limit_exceeded/` must time out somewhere. Each covers some of the cases, says which verdicts are permitted on
//! those, and may require a verdict, a checker's message or a score. All of a solution's expectations apply at once,
//! and a case that none of them covers has to pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::{
    CaseResult, Expectation, GroupGrade, PathGlob, Solution, Verdict, is_within, relative_to,
};

/// Scores are rounded to six decimals, so a score may be outside an expected range by this much.
const SCORE_TOLERANCE: f64 = 1e-6;
/// A pattern without any of these characters is a plain path.
const GLOB_CHARACTERS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// A solution's expectations, indexed by the cases that they cover. Each is identified by its index in `all`.
pub(crate) struct Expectations<'a> {
    /// The group to which the expectations' patterns are relative.
    scope: &'a str,
    all: &'a [Expectation],
    /// For each expectation, the folders that it does not cover.
    excluded_folders: Vec<BTreeSet<&'a str>>,
    /// The expectations that have no pattern.
    on_every_case: Vec<usize>,
    /// The expectations whose pattern is the path of one case or folder. A package may have one for each of thousands
    /// of groups, so these are looked up rather than tried one by one.
    on_path: BTreeMap<&'a str, Vec<usize>>,
    /// The expectations whose pattern is a glob.
    on_glob: Vec<(usize, PathGlob)>,
}

/// What has been seen so far in the results that one expectation covers.
#[derive(Clone, Default)]
pub(super) struct ExpectationProgress {
    /// The verdict and case of the first recorded result that the expectation does not permit.
    first_violation: Option<(Verdict, Arc<str>)>,
    has_required_verdict: bool,
    has_required_message: bool,
}

impl<'a> Expectations<'a> {
    /// Indexes a solution's expectations.
    pub(crate) fn of(solution: &'a Solution) -> Self {
        let mut expectations = Self {
            scope: &solution.scope,
            all: &solution.expect,
            excluded_folders: Vec::new(),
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
        self.excluded_folders.push(expectation.except.iter().map(String::as_str).collect());
        let Some(pattern) = &expectation.cases else {
            self.on_every_case.push(index);
            return;
        };
        if !pattern.contains(GLOB_CHARACTERS) {
            self.on_path.entry(pattern.trim_end_matches('/')).or_default().push(index);
        } else if let Ok(glob) = PathGlob::new(pattern) {
            self.on_glob.push((index, glob));
        } else {
            self.on_every_case.push(index);
        }
    }

    pub(super) fn get(&self, index: usize) -> &'a Expectation {
        &self.all[index]
    }

    /// Returns whether `result` is a failure that the expectations permit.
    pub(crate) fn is_expected_failure(&self, result: &CaseResult) -> bool {
        result.verdict.is_failure() && self.permits(result.verdict, &result.case, &result.group)
    }

    /// Returns whether the solution is permitted to fail a case with at least one verdict.
    pub(crate) fn permits_failure_on(&self, case: &str, group: &str) -> bool {
        Verdict::RUN_FAILURES.into_iter().any(|verdict| self.permits(verdict, case, group))
    }

    /// Returns whether some expectation covers the case, and all that do permit `verdict`.
    pub(crate) fn permits(&self, verdict: Verdict, case: &str, group: &str) -> bool {
        let mut covering = self.covering(case, group).peekable();
        covering.peek().is_some() && covering.all(|index| self.all[index].permitted.contains(&verdict))
    }

    /// Records a judged result in the `progress` of each expectation that covers its case.
    pub(super) fn record(&self, result: &CaseResult, progress: &mut [ExpectationProgress]) {
        for index in self.covering(&result.case, &result.group) {
            progress[index].record(&self.all[index], result);
        }
    }

    /// Returns a message for each way in which a solution failed to meet its expectations.
    ///
    /// `groups` are the solution's grades, starting with that of its whole scope. Pass `None` if some cases were not
    /// judged. Then only forbidden verdicts are reported, since anything required might have come from another case.
    pub(super) fn unmet(&self, results: &[CaseResult], groups: Option<&[GroupGrade]>) -> Vec<String> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let mut progress = vec![ExpectationProgress::default(); self.all.len()];
        for result in results.iter().filter(|result| result.verdict.is_judged()) {
            self.record(result, &mut progress);
        }
        let scored_groups = self.scored_groups(groups.unwrap_or_default());
        let mut unmet = Vec::new();
        for ((expectation, progress), scored) in self.all.iter().zip(progress).zip(scored_groups) {
            if let Some((verdict, case)) = &progress.first_violation {
                let permitted = Verdict::either(&expectation.permitted);
                unmet.push(format!("got {verdict} on {case}, but may only get {permitted}"));
            } else if groups.is_some() {
                unmet.extend(progress.unmet_requirements(expectation, &scored));
            }
        }
        unmet
    }

    /// Returns, for each expectation, the grades that its score requirement applies to. That is the whole scope's if
    /// it has no pattern, and otherwise those of the groups that the pattern names exactly, without their subgroups.
    fn scored_groups<'g>(&self, groups: &'g [GroupGrade]) -> Vec<Vec<&'g GroupGrade>> {
        let mut scored = vec![Vec::new(); self.all.len()];
        for index in &self.on_every_case {
            scored[*index].extend(groups.first());
        }
        for group in groups {
            let path = relative_to(self.scope, &group.name);
            let by_path = self.on_path.get(path).into_iter().flatten();
            let by_glob = self.on_glob.iter().filter(|(_, glob)| glob.matches(path)).map(|(index, _)| index);
            for index in by_path.chain(by_glob) {
                scored[*index].push(group);
            }
        }
        scored
    }

    /// Returns the indices of the expectations that cover a case. A pattern may match the case's id, a folder that
    /// contains it, or the name of its `group` where that is not such a folder.
    pub(super) fn covering<'s>(&'s self, case: &'s str, group: &'s str) -> impl Iterator<Item = usize> {
        let path = relative_to(self.scope, case);
        let separate_group = (!is_within(group, case)).then(|| relative_to(self.scope, group));
        let by_path =
            path_prefixes(path).chain(separate_group).filter_map(|path| self.on_path.get(path)).flatten();
        let is_covered =
            move |glob: &PathGlob| glob.covers(path) || separate_group.is_some_and(|name| glob.matches(name));
        let by_glob = self.on_glob.iter().filter(move |(_, glob)| is_covered(glob)).map(|(index, _)| index);
        let candidates = self.on_every_case.iter().chain(by_path).chain(by_glob).copied();
        candidates.filter(|index| !self.excludes(*index, case))
    }

    fn excludes(&self, index: usize, case: &str) -> bool {
        let folders = &self.excluded_folders[index];
        // The empty path is the root folder, which contains every case.
        !folders.is_empty() && path_prefixes(case).chain([""]).any(|folder| folders.contains(folder))
    }
}

impl ExpectationProgress {
    fn record(&mut self, expectation: &Expectation, result: &CaseResult) {
        if !expectation.permitted.contains(&result.verdict) {
            self.first_violation.get_or_insert_with(|| (result.verdict, result.case.clone()));
        }
        self.has_required_verdict |= expectation.required.contains(&result.verdict);
        if !self.has_required_message
            && let Some(wanted) = &expectation.message
        {
            self.has_required_message = result.has_message(wanted);
        }
    }

    fn is_missing_verdict(&self, expectation: &Expectation) -> bool {
        !expectation.required.is_empty() && !self.has_required_verdict
    }

    fn is_missing_message(&self, expectation: &Expectation) -> bool {
        expectation.message.is_some() && !self.has_required_message
    }

    /// Returns whether `--lazy` has to run more of the cases that the expectation covers.
    ///
    /// If the cases must all pass, they are all run. If some failure is permitted, `--lazy` stops once the required
    /// verdict and message have been seen, and does not go on to look for a failure of a forbidden kind.
    pub(super) fn is_undecided(&self, expectation: &Expectation) -> bool {
        self.first_violation.is_none()
            && (self.is_missing_verdict(expectation)
                || self.is_missing_message(expectation)
                || !expectation.permits_a_failure())
    }

    /// Returns a message for each verdict, checker's message or score that is required and was not reached. Every case
    /// must have been recorded. `groups` are the grades that a required score applies to.
    fn unmet_requirements(&self, expectation: &Expectation, groups: &[&GroupGrade]) -> Vec<String> {
        let in_cases = expectation.cases.as_ref().map(|cases| format!(" in {cases}")).unwrap_or_default();
        let mut unmet = Vec::new();
        if self.is_missing_verdict(expectation) {
            let required = Verdict::either(&expectation.required);
            unmet.push(format!("must get {required} on some case{in_cases}, but did not"));
        }
        if let Some(wanted) = &expectation.message
            && !self.has_required_message
        {
            unmet.push(format!("no checker message{in_cases} holds `{wanted}`"));
        }
        for group in groups {
            let score = group.score;
            if let Some([lowest, highest]) = expectation.score
                && (score < lowest - SCORE_TOLERANCE || score > highest + SCORE_TOLERANCE)
            {
                unmet.push(format!("scored {score}{in_cases}, but must score from {lowest} to {highest}"));
            }
            if expectation.partial && (!group.accepted || group.is_best) {
                unmet.push(format!("must be accepted without the best score, but scored {score}"));
            }
        }
        unmet
    }
}

/// Returns `a`, `a/b` and `a/b/c` for the path `a/b/c`.
fn path_prefixes(path: &str) -> impl Iterator<Item = &str> {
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

    fn is_expected(expect: &[Expectation], case: &str, verdict: Verdict) -> bool {
        Expectations::of(&solution(expect.into())).is_expected_failure(&result(case, verdict))
    }

    fn unmet(expectation: &Expectation, results: &[CaseResult], groups: &[GroupGrade]) -> Vec<String> {
        Expectations::of(&solution(vec![expectation.clone()])).unmet(results, Some(groups))
    }

    #[test]
    fn a_failure_is_expected_if_every_covering_expectation_permits_it() {
        assert!(!is_expected(&[], "p/1", WA));
        assert!(is_expected(&[must_get(WA)], "p/1", WA));
        assert!(!is_expected(&[must_get(WA)], "p/1", TLE));
        assert!(!is_expected(&[must_get(WA)], "p/1", AC));

        let both = [must_get(WA), on("sample", must_get(AC))];
        assert!(is_expected(&both, "p/secret/1", WA));
        assert!(!is_expected(&both, "p/sample/1", WA));
    }

    #[test]
    fn a_path_covers_what_the_same_glob_does() {
        for pattern in ["secret/big", "secret/big/", "secret/bi[g]", "*/big", "secret/{big,huge}"] {
            let expect = [on(pattern, must_get(TLE))];
            assert!(is_expected(&expect, "p/secret/big", TLE), "{pattern}");
            assert!(is_expected(&expect, "p/secret/big/more/1", TLE), "{pattern}");
            assert!(!is_expected(&expect, "p/secret/bigger/1", TLE), "{pattern}");
            assert!(!is_expected(&expect, "p/old/secret/big/1", TLE), "{pattern}");
        }
    }

    #[test]
    fn an_excluded_folder_is_not_covered() {
        let expect = [Expectation { except: vec!["p/easy".into()], ..must_get(WA) }];
        assert!(!is_expected(&expect, "p/easy/1", WA));
        assert!(is_expected(&expect, "p/easy2/1", WA));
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
        assert_eq!(results.iter().filter(|result| expectations.is_expected_failure(result)).count(), 4999);
        assert_eq!(
            expectations.unmet(&results, Some(&[])),
            ["must get WA on some case in 4321, but did not"]
        );
    }
}
