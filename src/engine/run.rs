//! What a solution did on a case, before the limits and the checker have their say.

use std::cell::OnceCell;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::checking;
use super::launching::Leavings;
use crate::error::{Error, IoContext, Result};
use crate::exec::{IsolationFailure, ProcessResult, Program, Reads};
use crate::files::Content;
use crate::model::{CaseResult, Excerpt, Limits, Verdict};
use crate::store::{Cache, Key};
use crate::units::Bytes;

pub(super) struct Run<'a> {
    pub(super) facts: Facts,
    pub(super) output: Output<'a>,
    pub(super) leavings: Leavings,
}

impl Run<'_> {
    /// Whether two runs took the same course, as far as that can be seen.
    pub(super) fn went_like(&self, other: &Self) -> bool {
        let course = |run: &Self| {
            let termination = run.facts.finished.termination;
            let outcome = run.facts.outcome_of_dialogue().map(|outcome| outcome.verdict);
            // How far a program got before it was stopped is chance.
            let output =
                if termination.stopped { Some(0) } else { run.output.content().ok()?.fingerprint().ok() };
            let leavings: Vec<_> =
                run.leavings.iter().map(|left| left.as_ref()?.fingerprint().ok()).collect();
            Some((termination.exit, termination.exceeded, outcome, output?, leavings))
        };
        course(self).is_some_and(|own| Some(own) == course(other))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Facts {
    pub(super) finished: ProcessResult,
    /// Both streams and all files together.
    pub(super) written: Bytes,
    /// Set for an interactive case.
    pub(super) exchange: Option<Exchange>,
}

/// How a dialogue went.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Exchange {
    /// `None` if the interactor left an output for the checker.
    pub(super) outcome: Option<Word>,
    pub(super) transcript: Vec<String>,
    /// The interactor's.
    pub(super) hindrance: IsolationFailure,
}

impl Facts {
    pub(super) fn outcome_of_dialogue(&self) -> Option<&CaseResult> {
        Some(&self.exchange.as_ref()?.outcome.as_ref()?.0)
    }

    pub(super) fn is_too_slow(&self, limits: &Limits) -> bool {
        let lost_the_dialogue =
            self.outcome_of_dialogue().is_some_and(|own| own.verdict == Verdict::TimeLimit);
        self.finished.termination.cpu > limits.cpu || lost_the_dialogue
    }
}

/// What a checker or an interactor said. It is stored as JSON, since a result leaves out its empty fields.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Word(pub(super) CaseResult);

impl From<Word> for String {
    fn from(word: Word) -> Self {
        serde_json::to_string(&word.0).unwrap_or_default()
    }
}

impl TryFrom<String> for Word {
    type Error = serde_json::Error;

    fn try_from(text: String) -> serde_json::Result<Self> {
        serde_json::from_str(&text).map(Self)
    }
}

pub(super) enum Output<'a> {
    AtHand(Content),
    /// It is read only if no checker has had its say on it yet.
    InCache {
        cache: &'a Cache,
        key: Key,
        read: OnceCell<Option<Content>>,
    },
    /// All that is kept of a failed run's large output.
    Opening(Excerpt),
}

impl Output<'_> {
    pub(super) fn content(&self) -> Result<&Content> {
        let content = match self {
            Self::AtHand(content) => Some(content),
            Self::InCache { cache, key, read } => read.get_or_init(|| cache.blob(*key)).as_ref(),
            Self::Opening(_) => None,
        };
        content.ok_or_else(|| Error::setup("the output is no longer in the cache"))
    }

    /// Its first lines, unless it is empty.
    pub(super) fn opening(&self) -> Result<Option<Excerpt>> {
        if let Self::Opening(excerpt) = self {
            return Ok(Some(excerpt.clone()));
        }
        let content = self.content()?;
        if content.is_empty() {
            return Ok(None);
        }
        checking::opening(content.source()).map(Some).cannot("read", "the output")
    }
}

/// The programs that took part in a piece of work, and the files that each looked at, if those were noted.
#[derive(Default)]
pub(super) struct Trail<'a>(pub(super) Vec<(&'a Program, Option<Reads>)>);

impl<'a> Trail<'a> {
    pub(super) fn follow(&mut self, program: &'a Program, finished: &mut ProcessResult) {
        self.0.push((program, finished.reads.take()));
    }

    /// Whether noting the files may have made a call of theirs fail.
    pub(super) fn was_interrupted(&self) -> bool {
        self.reads().any(|reads| reads.was_interrupted)
    }

    /// The most CPU time that noting the files may have cost.
    pub(super) fn cost(&self) -> Duration {
        self.reads().map(Reads::cost).sum()
    }

    fn reads(&self) -> impl Iterator<Item = &Reads> {
        self.0.iter().filter_map(|(_, reads)| reads.as_ref())
    }
}
