//! Inspects every case, and finds what shows only between cases: repeated inputs and colliding names.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::iter;
use std::ops::ControlFlow;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_128;

use super::Validator;
use super::guessing::{self, Subject};
use super::hiding::{Facts, FullFinding};
use super::inspection::Inspection;
use super::writing::{self, CaseProposal, Proposal};
use crate::files;
use crate::model::{Case, Code, Declaration, Finding, Suite};
use crate::parallel::{self, Pace};
use crate::report::audience::Audience;
use crate::report::progress::Progress;

/// What a worker hands over for one case.
struct Visit {
    inspection: Inspection,
    /// Equal for ids that differ only in letter case. The worker hashes it, so as not to hold up the collector.
    folded_name: u128,
    /// If so, its findings may be the interruption's doing.
    was_cut_short: bool,
}

impl Validator<'_> {
    /// Inspects the cases, and then writes what they propose. `others` are proposals for files of no judged case.
    pub(super) fn survey(&self, suite: &Suite, pace: Pace, others: Vec<Proposal>) -> Facts {
        let mut facts = Facts::default();
        let subjects = guessing::subjects(suite, &mut facts.notes);
        let mut survey = Survey::new(&mut facts, subjects.len(), self.options.audience);
        let cancel = self.judge.cancel();
        let work = |index: usize| self.visit(subjects[index]);
        let files_of = |index: usize| {
            let case = subjects[index].case;
            iter::once(&case.input).chain(&case.answer)
        };
        parallel::in_order_reading(subjects.len(), pace, cancel, files_of, work, |index, visit| {
            survey.record(subjects[index], visit);
            ControlFlow::Continue(())
        });
        let Survey { mut proposals, refuted, .. } = { survey };
        facts.complete = !cancel.is_cancelled();
        proposals.extend(others.into_iter().map(|proposal| (None, proposal)));
        writing::write_files(suite, proposals, &refuted, &mut facts);
        facts
    }

    fn visit(&self, subject: Subject) -> Visit {
        let folded_name = xxh3_128(subject.case.id.to_lowercase().as_bytes());
        let inspection = self.inspect(subject);
        Visit { inspection, folded_name, was_cut_short: self.judge.cancel().is_cancelled() }
    }
}

/// Takes the visits in the order of the cases.
struct Survey<'a, 'f> {
    facts: &'f mut Facts,
    audience: Audience,
    progress: Progress,
    inputs: FirstSeen<'a>,
    names: FirstSeen<'a>,
    proposals: Vec<CaseProposal<'a>>,
    /// The reference solutions that were shown to be wrong, each with the first case that showed it.
    refuted: BTreeMap<PathBuf, String>,
}

impl<'a, 'f> Survey<'a, 'f> {
    fn new(facts: &'f mut Facts, cases: usize, audience: Audience) -> Self {
        Self {
            facts,
            audience,
            progress: Progress::start("validating", cases),
            inputs: FirstSeen::with_capacity(cases),
            names: FirstSeen::with_capacity(cases),
            proposals: Vec::new(),
            refuted: BTreeMap::new(),
        }
    }

    fn record(&mut self, Subject { case, problem, .. }: Subject<'a>, mut visit: Visit) {
        self.compare_with_earlier(case, &mut visit);
        let Inspection { mut findings, fixed, proposal, refutes_reference, classes, .. } = visit.inspection;
        self.proposals.extend(proposal.map(|proposal| (Some(&*case.spec), *proposal)));
        if refutes_reference && let Some(reference) = &case.spec.validation.reference {
            self.refuted.entry(reference.path.clone()).or_insert_with(|| case.id.to_string());
        }
        if visit.was_cut_short {
            findings.clear();
        }
        findings.retain(|finding| !case.spec.validation.ignored_codes.contains(&finding.code));
        self.progress.advance(!findings.is_empty());

        let facts = &mut *self.facts;
        facts.cases += 1;
        facts.findings.extend(findings.into_iter().map(|finding| FullFinding::on_case(&case.spec, finding)));
        facts.fixed.extend(fixed.iter().map(files::name_text));
        // The classes that a case falls in say something of its data.
        if let (Some(problem), Some(classes)) = (problem, classes)
            && self.audience.sees(&case.spec)
        {
            facts.cover(problem, classes);
        }
    }

    fn compare_with_earlier(&mut self, case: &'a Case, visit: &mut Visit) {
        let input = case.input_place();
        let inspection = &mut visit.inspection;
        if let Some(identity) = inspection.identity
            && let Some(first) = self.inputs.note(identity, case)
            && !is_meant_to_repeat(first, case)
        {
            let repeats = |copy: &Case, original: &Case| {
                let message = format!("the same input as {}", original.input_place().display());
                Finding::new(Code::DuplicateInput, copy.input_place(), None, message)
            };
            if self.audience.sees(&first.spec) || !self.audience.sees(&case.spec) {
                inspection.findings.push(repeats(case, first));
            } else if !case.spec.validation.ignored_codes.contains(&Code::DuplicateInput) {
                // Naming the visible one of the two would tell what the hidden one holds.
                self.facts.findings.push(FullFinding::on_case(&first.spec, repeats(first, case)));
            }
        }
        if let Some(first) = self.names.note(visit.folded_name, case) {
            let message = format!(
                "on a case-insensitive disk this name collides with {}",
                first.input_place().display()
            );
            inspection.add(Code::NameCollision, input, None, message);
        }
    }
}

/// Whether a link or one declaration asks for the same input twice, as where a group includes another's cases.
fn is_meant_to_repeat(first: &Case, second: &Case) -> bool {
    let is_linked = first.input.is_symlink() || second.input.is_symlink();
    if is_linked && first.declared.is_none() && files::resolve(&first.input) == files::resolve(&second.input)
    {
        return true;
    }
    let (Some(first), Some(second)) = (&first.declared, &second.declared) else { return false };
    let call_of =
        |declaration: &Declaration| declaration.generator.as_ref().map(|call| call.arguments_for(0));
    first.origin.line.is_some() && first.origin == second.origin && call_of(first) == call_of(second)
}

/// The first case that had each key.
struct FirstSeen<'a>(HashMap<u128, &'a Case>);

impl<'a> FirstSeen<'a> {
    fn with_capacity(capacity: usize) -> Self {
        Self(HashMap::with_capacity(capacity))
    }

    /// Returns the first case with this key, unless that is `case`.
    fn note(&mut self, key: u128, case: &'a Case) -> Option<&'a Case> {
        match self.0.entry(key) {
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
            .map(|(key, case)| seen.note(key, case).map(|first| &*first.id))
            .collect();
        assert_eq!(firsts, [None, None, Some("a"), Some("a")]);
    }
}
