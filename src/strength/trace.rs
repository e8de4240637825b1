//! Finds out which mutants' places a sample leads to. The others need not be run on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::bench::{Bench, Runnable, Sample, patience};
use super::mutants::switch;
use crate::engine::{Clock, Unchecked};
use crate::error::Result;
use crate::model::CaseSpec;

/// What a shared build does on a sample with no mutant chosen.
#[derive(Serialize, Deserialize)]
pub(super) struct Trace {
    /// A bit for each mutant whose place it comes to. `None` if that is not known.
    reached: Option<Vec<u8>>,
    pub(super) cpu: Duration,
}

impl Trace {
    pub(super) fn reaches(&self, number: usize) -> bool {
        self.reached
            .as_ref()
            .is_none_or(|bits| bits.get(number / 8).is_some_and(|byte| byte >> (number % 8) & 1 == 1))
    }
}

impl Bench<'_> {
    /// Whether a mutant's place is reached on a sample, as far as that is known.
    pub(super) fn reaches(&self, mutant: &Runnable, sample: &Sample) -> Result<bool> {
        match &mutant.switch {
            Some((shared, number)) => Ok(self.trace(shared, sample)?.reaches(*number)),
            None => Ok(true),
        }
    }

    pub(super) fn trace(&self, shared: &Runnable, sample: &Sample) -> Result<Trace> {
        const GUESSED_SLOWDOWN: u32 = 3;
        self.ledger.recall(&("trace", shared.key, sample.key), || {
            let unknown = Trace { reached: None, cpu: self.baseline(sample)?.cpu * GUESSED_SLOWDOWN };
            if !sample.like.spec.checks_one_output() {
                return Ok(unknown);
            }
            let mut spec = CaseSpec::clone(&sample.like.spec);
            spec.io.output_file = Some(switch::TRACE_FILE.into());
            let mut open = self.open(sample)?;
            open.spec = &spec;
            let program = shared.program.with_variables(&[(switch::CHOICE, switch::TRACING.into())]);
            let clock = Clock::limited(patience(unknown.cpu));
            let Unchecked { result, output, cpu } =
                self.logged(&mut open, |open| self.judge.run_unchecked(open, &program, clock))?;
            let reached = if result.is_none() { bits_of(output.small(open.input_path)?) } else { None };
            Ok(Trace { reached, cpu })
        })
    }
}

/// `None` for an empty list, since the program may have been unable to write it.
pub(super) fn bits_of(list: &[u8]) -> Option<Vec<u8>> {
    let mut bits = Vec::new();
    for line in str::from_utf8(list).ok()?.lines() {
        let number = usize::from(line.parse::<u16>().ok()?);
        bits.resize(bits.len().max(number / 8 + 1), 0);
        bits[number / 8] |= 1 << (number % 8);
    }
    (!bits.is_empty()).then_some(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_that_cannot_be_read_reaches_everything() {
        let reached = |list: &[u8]| {
            let trace = Trace { reached: bits_of(list), cpu: Duration::ZERO };
            [0, 1, 9, 40].map(|number| trace.reaches(number))
        };
        assert_eq!(reached(b"9\n0\n"), [true, false, true, false]);
        assert_eq!(reached(b""), [true; 4]);
        assert_eq!(reached(b"9\nx\n"), [true; 4]);
    }
}
