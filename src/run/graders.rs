//! Runs a package's own grader, the program that turns the results in a group into the group's verdict and score.

use std::fmt::Write;

use crate::checkers::{Source, number, visible};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::exec::Invocation;
use crate::judge::os_strings;
use crate::model::{
    CaseResult, GraderResult, Group, JuryProgram, Limits, Package, Report, Verdict, is_within,
};
use crate::plan::Plan;
use crate::scoring::{self, GroupTree};
use crate::units::Bytes;

const LONGEST_REPLY: usize = 1024;
/// The verdicts that a grader knows.
const CODES: [(&str, Verdict); 4] = [
    ("AC", Verdict::Accepted),
    ("WA", Verdict::WrongAnswer),
    ("TLE", Verdict::TimeLimit),
    ("RTE", Verdict::RuntimeError),
];

/// Adds to each solution of `report` what the graders make of its results.
///
/// A solution that was not judged on all of a package's cases is not graded, and so gets no score.
pub(super) fn score_groups(context: &Context, plan: &Plan, report: &mut Report) {
    if !report.complete {
        return;
    }
    for package in plan.suite.selected_packages().filter(|package| !package.group_graders.is_empty()) {
        let tree = GroupTree::new(&plan.suite.groups);
        for all in report.results.chunk_by(|left, right| left.solution == right.solution) {
            let in_package = all.iter().filter(|result| is_within(&package.scope, &result.case));
            let results: Vec<CaseResult> = in_package.cloned().collect();
            if results.len() == package.cases.len()
                && let Some(solution) =
                    report.solutions.iter_mut().find(|solution| solution.name == all[0].solution)
                && let Err(error) =
                    score_solution(context, package, &tree, &results, &mut solution.grader_results)
            {
                report.errors.push(error);
            }
        }
        if !plan.has_every_case() {
            let path = package.path.display();
            report.notes.push(format!("{path}: its grader scores only a solution that ran on every case"));
        }
    }
}

/// Has each of the package's groups graded, from the innermost outwards. It stops at the first grader that fails.
fn score_solution(
    context: &Context,
    package: &Package,
    tree: &GroupTree,
    results: &[CaseResult],
    graded: &mut Vec<GraderResult>,
) -> Result<(), String> {
    let mut outcome = Ok(());
    scoring::run_custom_graders(tree, &package.scope, results, &mut |group, parts| {
        let grader = package.group_graders.get(&group.name).filter(|_| outcome.is_ok())?;
        match run_grader(context, grader, group, parts) {
            Ok(result) => {
                graded.push(result.clone());
                Some(result)
            }
            Err(error) => {
                // What follows a colon and a line break is shown as the error's details.
                let error = error.to_string().replacen('\n', ":\n", 1);
                outcome = Err(format!("{} has no score: for `{}`, {error}", results[0].solution, group.name));
                None
            }
        }
    });
    outcome
}

/// Runs `grader` on `parts`, the verdict and the score of each case or subgroup of `group`.
fn run_grader(
    context: &Context,
    grader: &JuryProgram,
    group: &Group,
    parts: &[(Verdict, f64)],
) -> Result<GraderResult> {
    let rejected = |verdict| GraderResult { group: group.name.clone(), verdict, score: group.failed_points };
    let mut lines = String::new();
    for (verdict, score) in parts {
        let Some(code) = code_for(*verdict) else { return Ok(rejected(*verdict)) };
        let _ = writeln!(lines, "{code} {score}");
    }
    let program = &*context.jury_program(grader)?;
    let limits = Limits::generous(Bytes::mib(8));
    let invocation = Invocation { program, arguments: os_strings(&grader.arguments), limits };
    let run = context.sandbox.pool.lease(program)?.run(&invocation, Source::Bytes(lines.as_bytes()))?;
    let broken = |cause: String| {
        Error::setup(format!("the grader {} {cause}\n{}", grader.name(), run.process.stderr).trim_end())
    };
    if run.process.termination.code() != Some(0) {
        return Err(broken(run.process.termination.describe(&limits)));
    }
    let printed = run.stdout.head(LONGEST_REPLY).cannot("read", "the grader's output")?;
    match parse(&printed) {
        Some((Verdict::Accepted, score)) => Ok(GraderResult { score, ..rejected(Verdict::Accepted) }),
        // The ICPC format ignores the score of a rejected group.
        Some((verdict, _)) => Ok(rejected(verdict)),
        None => Err(broken(format!("printed {}, and not a verdict and a score", visible::quote(&printed)))),
    }
}

/// The code by which a grader knows `verdict`. It is `None` for a case that was not run or not judged.
fn code_for(verdict: Verdict) -> Option<&'static str> {
    let known = match verdict {
        Verdict::MemoryLimit => Verdict::RuntimeError,
        Verdict::OutputLimit => Verdict::WrongAnswer,
        other => other,
    };
    CODES.iter().find(|(_, known_verdict)| *known_verdict == known).map(|(code, _)| *code)
}

/// Parses a grader's reply, such as `AC 12.5`.
fn parse(printed: &[u8]) -> Option<(Verdict, f64)> {
    let words: Vec<&str> = str::from_utf8(printed).ok()?.split_whitespace().collect();
    let [code, score] = words[..] else { return None };
    let (_, verdict) = CODES.iter().find(|(known, _)| *known == code)?;
    Some((*verdict, number::parse(score.as_bytes()).filter(|score| score.is_finite())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_one_verdict_and_one_score() {
        assert_eq!(parse(b"AC 12.5\n"), Some((Verdict::Accepted, 12.5)));
        assert_eq!(parse(b" TLE\t0"), Some((Verdict::TimeLimit, 0.0)));
        for printed in ["", "AC", "OK 1", "AC many", "AC 1\nAC 1", "AC 1e999"] {
            assert_eq!(parse(printed.as_bytes()), None, "{printed}");
        }
    }
}
