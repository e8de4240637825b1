//! Holds all that `validate` found, until [`Audience`] has decided what the reader sees of it.

use super::Validation;
use super::coverage::{self, Coverage};
use crate::model::{CaseSpec, Finding};
use crate::problems::Problem;
use crate::report::audience::Audience;

/// All that was found out, whoever is to read it.
#[derive(Default)]
pub(super) struct Facts {
    pub(super) findings: Vec<FullFinding>,
    /// False if it was interrupted.
    pub(super) complete: bool,
    pub(super) cases: usize,
    pub(super) fixed: Vec<String>,
    pub(super) written: Vec<String>,
    pub(super) notes: Vec<String>,
    coverage: Vec<Coverage>,
}

impl Facts {
    /// Counts one case into the coverage of its problem.
    pub(super) fn cover(&mut self, problem: &dyn Problem, classes: [usize; 2]) {
        coverage::count(&mut self.coverage, problem, classes);
    }

    pub(super) fn disclose(self, audience: Audience) -> Validation {
        Validation {
            findings: self.findings.into_iter().map(|full| full.disclose(audience)).collect(),
            complete: self.complete,
            cases: self.cases,
            unchecked: 0,
            fixed: self.fixed,
            written: self.written,
            notes: self.notes,
            coverage: self.coverage,
        }
    }
}

/// A finding with all its details.
pub(super) struct FullFinding {
    pub(super) finding: Finding,
    /// The same finding as everyone may see it.
    public: Finding,
}

impl FullFinding {
    /// One that holds nothing of a case.
    pub(super) fn general(finding: Finding) -> Self {
        Self { public: finding.clone(), finding }
    }

    pub(super) fn on_case(spec: &CaseSpec, finding: Finding) -> Self {
        Self { public: Audience::Everyone.finding(spec, finding.clone()), finding }
    }

    fn disclose(self, audience: Audience) -> Finding {
        if audience == Audience::Teacher { self.finding } else { self.public }
    }
}
