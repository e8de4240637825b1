//! Has a package's own grader score the groups that ask for it.

use std::fmt::Write;

use super::event::{Event, RunSummary};
use super::{Judge, Plan, os_strings};
use crate::checkers::{Source, number, visible};
use crate::error::{Error, IoContext, Result};
use crate::exec::Invocation;
use crate::model::{
    CaseResult, GraderResult, Group, JuryProgram, Limits, Package, Suite, Verdict, lies_within,
};
use crate::scoring::{self, Tree};
use crate::units::Bytes;

const LONGEST_REPLY: usize = 1024;
/// The verdicts that a grader knows.
const CODES: [(&str, Verdict); 4] = [
    ("AC", Verdict::Accepted),
    ("WA", Verdict::WrongAnswer),
    ("TLE", Verdict::TimeLimit),
    ("RTE", Verdict::RuntimeError),
];

/// Keeps what the graders will be told.
pub(super) struct Docket<'a> {
    plan: &'a Plan,
    packages: Vec<&'a Package>,
    results: Vec<CaseResult>,
}

impl<'a> Docket<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        Self { plan, packages: with_graders(&plan.suite).collect(), results: Vec::new() }
    }

    pub(super) fn note(&mut self, event: &Event) {
        if let Event::Judged(result) = event
            && self.packages.iter().any(|package| lies_within(&package.scope, &result.case))
        {
            self.results.push(CaseResult { evidence: None, ..result.clone() });
        }
    }

    /// A solution that was not judged on all of a package's cases gets no rulings, and so no score.
    pub(super) fn close(self, judge: &Judge, closing: &mut RunSummary) {
        if !closing.is_complete {
            return;
        }
        let tree = Tree::new(&self.plan.suite.groups);
        for package in &self.packages {
            for all in self.results.chunk_by(|left, right| left.solution == right.solution) {
                let mut results = all.to_vec();
                results.retain(|result| lies_within(&package.scope, &result.case));
                if results.len() == package.cases.len() {
                    rule_on_solution(judge, package, &tree, &results, closing);
                }
            }
            if !self.plan.has_every_case() {
                let path = package.path.display();
                closing
                    .notes
                    .push(format!("{path}: its grader scores only a solution that ran on every case"));
            }
        }
    }
}

pub(super) fn with_graders(suite: &Suite) -> impl Iterator<Item = &Package> {
    suite.selected_packages().filter(|package| !package.scorers.is_empty())
}

fn rule_on_solution(
    judge: &Judge,
    package: &Package,
    tree: &Tree,
    results: &[CaseResult],
    closing: &mut RunSummary,
) {
    let solution = &results[0].solution;
    let mut rulings = Vec::new();
    let mut failure = None;
    scoring::ask_for_rulings(tree, &package.scope, results, &mut |group, parts| {
        let grader = package.scorers.get(&group.name).filter(|_| failure.is_none())?;
        match ask(judge, grader, group, parts) {
            Ok(ruling) => rulings.push(ruling),
            Err(error) => failure = Some(format!("{solution} has no score: for `{}`, {error}", group.name)),
        }
        rulings.last().filter(|_| failure.is_none()).cloned()
    });
    closing.errors.extend(failure);
    closing.rulings.entry(solution.clone()).or_default().extend(rulings);
}

fn ask(judge: &Judge, grader: &JuryProgram, group: &Group, parts: &[(Verdict, f64)]) -> Result<GraderResult> {
    let rejected = |verdict| GraderResult { group: group.name.clone(), verdict, score: group.failed_points };
    let mut lines = String::new();
    for (verdict, score) in parts {
        let Some(code) = code_for(*verdict) else { return Ok(rejected(*verdict)) };
        let _ = writeln!(lines, "{code} {score}");
    }
    let program = judge.helper(&grader.recipe)?;
    let limits = Limits::generous(Bytes::mib(8));
    let invocation = Invocation { program, arguments: os_strings(&grader.arguments), limits };
    let run = judge.sandbox.pool.lease(program)?.run(&invocation, Source::Bytes(lines.as_bytes()))?;
    let broken = |cause: String| {
        Error::setup(format!("the grader {} {cause}\n{}", grader.name(), run.finished.stderr).trim_end())
    };
    if run.finished.termination.code() != Some(0) {
        return Err(broken(run.finished.termination.describe(&limits)));
    }
    let printed = run.stdout.head(LONGEST_REPLY).cannot("read", "the grader's output")?;
    match parse(&printed) {
        Some((Verdict::Accepted, score)) => Ok(GraderResult { score, ..rejected(Verdict::Accepted) }),
        // The format has its score ignored.
        Some((verdict, _)) => Ok(rejected(verdict)),
        None => Err(broken(format!("printed {}, and not a verdict and a score", visible::quote(&printed)))),
    }
}

/// `None` for what was not run.
fn code_for(verdict: Verdict) -> Option<&'static str> {
    let known = match verdict {
        Verdict::MemoryLimit => Verdict::RuntimeError,
        Verdict::OutputLimit => Verdict::WrongAnswer,
        other => other,
    };
    CODES.iter().find(|(_, own)| *own == known).map(|(code, _)| *code)
}

fn parse(printed: &[u8]) -> Option<(Verdict, f64)> {
    let words: Vec<&str> = str::from_utf8(printed).ok()?.split_whitespace().collect();
    let [code, score] = words[..] else { return None };
    let (_, verdict) = CODES.iter().find(|(own, _)| *own == code)?;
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
