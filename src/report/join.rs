//! Combines several reports into one.
//!
//! Merging shards, regrading some students and filling in a partial run all call [`join`]. They differ only in
//! what they check first, and in what they remove from the older report because it no longer applies.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::{iter, mem};

use crate::model::{CaseResult, PackageSummary, Report, SpeedCheck, TimeBound, Verdict};

type ResultsBySolution = BTreeMap<Arc<str>, Vec<CaseResult>>;

/// Joins `newest` with each of the `older` reports, and works out the grades again.
///
/// The joined report has every solution and every result that any of them has. Where two have a result for the
/// same solution and case, the newer one wins, unless it is `SKIP`. The suite and its settings are taken from
/// `newest`. This function checks nothing: the caller must know that the reports belong together.
pub(super) fn join(newest: Report, older: impl IntoIterator<Item = Report>) -> Report {
    let mut joined = newest;
    let mut results = by_solution(mem::take(&mut joined.results));
    for report in older {
        add_report(&mut joined, &mut results, report);
    }

    joined.results.reserve_exact(results.values().map(Vec::len).sum());
    for solution in &joined.solutions {
        joined.results.extend(results.remove(&solution.name).into_iter().flat_map(in_run_order));
    }
    // A report that another tool wrote need not list its solutions.
    joined.results.extend(results.into_values().flat_map(in_run_order));

    let present: HashSet<&Arc<str>> = joined.solutions.iter().map(|solution| &solution.name).collect();
    joined.left_out.retain(|name| !present.contains(name));
    if let Some(check) = &mut joined.speed {
        check.require_a_timed_case();
    }
    joined.compute_grades();
    joined
}

/// Prepares the report of an earlier run for [`join`], keeping only the solutions for which `keep` is true.
///
/// Errors, notes, summaries of packages, speed measurements and shard positions are about the earlier run itself.
/// They are dropped, since the new run has its own.
pub(super) fn carry_over(mut earlier: Report, keep: impl Fn(&Arc<str>) -> bool) -> Report {
    earlier.solutions.retain(|solution| keep(&solution.name));
    earlier.origins.retain(|name, _| keep(name));
    earlier.builds.retain(|build| keep(&build.solution));
    earlier.results.retain_mut(|result| {
        result.position = None;
        keep(&result.solution)
    });
    Report { errors: Vec::new(), notes: Vec::new(), packages: Vec::new(), speed: None, ..earlier }
}

/// Adds one older report to `joined`, whose results are in `joined_results` until all have been added.
fn add_report(joined: &mut Report, joined_results: &mut ResultsBySolution, older: Report) {
    let newer_is_whole = joined.is_whole();
    let older_is_whole = older.is_whole();
    // Every field is named, so that a new one does not compile until it has a rule here.
    let Report {
        // These describe the suite and its settings, for which the newer report is the authority.
        format: _,
        assignment: _,
        case_paths: _,
        adjustment_sheet: _,
        groups: _,
        problems: _,
        test_lists: _,
        repeat: _,
        missing_cases: _,
        // These are worked out for the joined report: the first three below, the next two by `join`, and the
        // last two when it is published.
        complete: _,
        filtered: _,
        shard: _,
        left_out: _,
        grades: _,
        failing_since: _,
        run_info: _,
        // These are combined.
        only_failed,
        shows_hidden,
        jury_files,
        isolation,
        machine,
        speed,
        errors,
        notes,
        packages,
        solutions,
        origins,
        builds,
        results,
    } = older;

    // Cases that neither report covers count as filtered out, even if an interruption is why they are missing.
    joined.filtered = !newer_is_whole && !older_is_whole;
    joined.complete = true;
    joined.shard = None;
    joined.only_failed &= only_failed;
    joined.shows_hidden |= shows_hidden;
    joined.add_jury_files(jury_files);
    joined.isolation =
        joined.isolation.into_iter().chain(isolation).reduce(|left, right| left.weakest(right));
    joined.machine = joined.machine.filter(|newer| Some(*newer) == machine);
    joined.speed = joined.speed.take().into_iter().chain(speed).reduce(join_speed_checks);
    add_distinct(&mut joined.errors, errors);
    add_distinct(&mut joined.notes, notes);
    packages.into_iter().for_each(|package| add_package(&mut joined.packages, package));

    // The newer report describes the solutions that both have. The older one gives the order, because the newer
    // may have only a few of them. Solutions that are new go last.
    let order: HashMap<Arc<str>, usize> =
        solutions.iter().map(|solution| solution.name.clone()).zip(0..).collect();
    let rank = |name: &Arc<str>| order.get(name).copied().unwrap_or(usize::MAX);
    let known: HashSet<Arc<str>> = joined.solutions.iter().map(|solution| solution.name.clone()).collect();
    joined.solutions.extend(solutions.into_iter().filter(|solution| !known.contains(&solution.name)));
    joined.solutions.sort_by_key(|solution| rank(&solution.name));
    joined.builds.extend(builds.into_iter().filter(|build| !known.contains(&build.solution)));
    joined.builds.sort_by_key(|build| rank(&build.solution));
    joined.origins.extend(origins.into_iter().filter(|(name, _)| !known.contains(name)));

    for (solution, older_results) in by_solution(results) {
        let newer_results = joined_results.entry(solution).or_default();
        *newer_results = join_results(mem::take(newer_results), older_results);
    }
}

/// Joins two lists of one solution's results into a list with one result for each case.
fn join_results(mut newer: Vec<CaseResult>, mut older: Vec<CaseResult>) -> Vec<CaseResult> {
    // Only shards number their results, and they share no case, so there is nothing to look up.
    if older.iter().all(|result| result.position.is_some()) {
        newer.append(&mut older);
        return newer;
    }
    // The cases stay in the newer order if that has them all. Otherwise new cases follow the older ones.
    let newer_cases: HashSet<&Arc<str>> = newer.iter().map(|result| &result.case).collect();
    let has_all_cases = older.iter().all(|result| newer_cases.contains(&result.case));
    let older_first = older.iter().filter(|_| !has_all_cases).chain(&newer);
    let mut indices: HashMap<Arc<str>, usize> = HashMap::new();
    for result in older_first {
        let next = indices.len();
        indices.entry(result.case.clone()).or_insert(next);
    }

    let mut joined: Vec<Option<CaseResult>> = vec![None; indices.len()];
    for result in older.into_iter().chain(newer) {
        let slot = &mut joined[indices[&result.case]];
        if slot.is_none() || result.verdict != Verdict::Skipped {
            *slot = Some(result);
        }
    }
    joined.into_iter().flatten().collect()
}

/// Puts one solution's results from several shards back in the order of the whole run, and removes their numbers.
fn in_run_order(mut results: Vec<CaseResult>) -> Vec<CaseResult> {
    if results.iter().all(|result| result.position.is_some()) {
        results.sort_by_cached_key(|result| result.position);
    }
    for result in &mut results {
        result.position = None;
    }
    results
}

fn by_solution(results: Vec<CaseResult>) -> ResultsBySolution {
    let mut by_solution = ResultsBySolution::new();
    let mut results = results.into_iter().peekable();
    while let Some(solution) = results.peek().map(|result| result.solution.clone()) {
        let adjacent = iter::from_fn(|| results.next_if(|result| result.solution == solution));
        by_solution.entry(solution.clone()).or_default().extend(adjacent);
    }
    by_solution
}

/// Adds another shard's summary of a package. Only their slowest submissions differ, since no shard knows the margin
/// above the limit.
fn add_package(joined: &mut Vec<PackageSummary>, other: PackageSummary) {
    let Some(known) = joined.iter_mut().find(|known| known.name == other.name) else {
        return joined.push(other);
    };
    if let Some((known, other)) = known.time_limit.as_mut().zip(other.time_limit) {
        known.slowest_in_time =
            known.slowest_in_time.take().into_iter().chain(other.slowest_in_time).max_by(TimeBound::by_time);
    }
}

fn join_speed_checks(mut joined: SpeedCheck, other: SpeedCheck) -> SpeedCheck {
    // `merge` has checked that the shards agree on `--fail-slower`.
    let SpeedCheck { percent: _, is_gate: _, cases, without_old_time, gaps } = other;
    joined.cases.extend(cases);
    joined.without_old_time += without_old_time;
    add_distinct(&mut joined.gaps, gaps);
    joined
}

/// Appends those of `more` that `lines` does not have yet.
fn add_distinct(lines: &mut Vec<String>, mut more: Vec<String>) {
    let known: HashSet<&String> = lines.iter().collect();
    more.retain(|line| !known.contains(line));
    lines.append(&mut more);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict::{Accepted as AC, Skipped as SKIP, WrongAnswer as WA};
    use crate::model::{Fingerprint, IsolationMode, Protections};
    use crate::report::samples::{listing, report, result};

    #[test]
    fn results_of_shards_return_to_the_order_of_the_whole_run() {
        let numbered =
            |solution, case, position| CaseResult { position: Some(position), ..result(solution, case, AC) };
        let first = report(vec![numbered("z", "2", 1), numbered("a", "2", 4)]);
        let second = report(vec![
            numbered("z", "1", 0),
            numbered("z", "3", 2),
            numbered("a", "1", 3),
            numbered("a", "3", 5),
        ]);
        let joined = join(first, [second]);
        assert_eq!(listing(&joined), "z1=AC z2=AC z3=AC a1=AC a2=AC a3=AC");
        assert!(joined.results.iter().all(|result| result.position.is_none()));
    }

    #[test]
    fn notes_appear_once_and_the_weakest_isolation_holds() {
        let full = Protections {
            mode: IsolationMode::Auto,
            files: true,
            network: true,
            signals: true,
            environment: true,
        };
        let weak = Protections { network: false, ..full };
        let first = Report { notes: vec!["both".into()], ..report(Vec::new()) };
        let second = Report {
            notes: vec!["second".into(), "both".into()],
            isolation: Some(full),
            ..report(Vec::new())
        };
        let third = Report { isolation: Some(weak), ..report(Vec::new()) };
        let joined = join(first, [second, third]);
        assert_eq!(joined.notes, ["both", "second"]);
        assert_eq!(joined.isolation, Some(weak));
    }

    #[test]
    fn times_from_two_machines_are_attributed_to_neither() {
        let on = |machine: &[u8]| Report { machine: Some(Fingerprint::of(machine)), ..report(Vec::new()) };
        assert_eq!(join(on(b"x"), [on(b"x")]).machine, on(b"x").machine);
        assert_eq!(join(on(b"x"), [on(b"y"), on(b"x")]).machine, None);
    }

    #[test]
    fn a_newer_result_wins_unless_it_was_skipped() {
        let older = report(vec![result("a", "1", WA), result("a", "2", WA), result("b", "1", AC)]);
        let newer = report(vec![
            result("new", "1", AC),
            result("a", "0", SKIP),
            result("a", "1", AC),
            result("a", "2", SKIP),
        ]);
        assert_eq!(listing(&join(newer, [older])), "a0=SKIP a1=AC a2=WA b1=AC new1=AC");
    }

    #[test]
    fn an_earlier_run_brings_its_results_but_not_its_errors() {
        let earlier =
            Report { errors: vec!["old".into()], ..report(vec![result("a", "1", WA), result("b", "1", WA)]) };
        let joined = join(report(vec![result("c", "1", AC)]), [carry_over(earlier, |name| &**name == "a")]);
        assert_eq!(listing(&joined), "a1=WA c1=AC");
        assert_eq!((joined.solutions.len(), joined.errors.len()), (2, 0));
    }
}
