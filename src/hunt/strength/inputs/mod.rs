//! Makes the new inputs that the search tries.
//!
//! There are three kinds of source: a built-in problem's generator, the problem's own [`generators`], and
//! [`variations`] of inputs that are known to be valid. Variations work on a [`parent`] input, use [`resizing`] to
//! change counts, and aim for the [`bounds`] that the validators' source suggests.
//!
//! Sources are picked at random, in proportion to how often their inputs have been usable. An input depends only on
//! the seed, its number, and what was recorded before it was made, so timing cannot change it.

mod bounds;
mod parent;
mod resizing;
pub(super) mod variations;

use std::sync::Arc;

pub(super) use bounds::Bounds;
use variations::{Variation, Variator};

use super::plan::ProblemCases;
use crate::context::Context;
use crate::error::Result;
use crate::files::Content;
use crate::hunt::generators::{self, Generator};
use crate::model::Case;
use crate::problems::random::Random;

/// Most mistakes show on an input of this size, and running on one costs little more than starting a program.
pub(super) const SMALL_INPUT_BYTES: usize = 64 << 10;
/// Inputs up to this size are equally likely to be varied. Beyond it, smaller ones are preferred.
const TINY_INPUT_BYTES: usize = 300;
/// How many of the set's inputs, and how many new ones, are kept for varying.
const MAX_PARENTS: usize = 256;
/// A generator is dropped if this many of its inputs are unusable before any is usable.
const MAX_FAILURES_AT_START: u32 = 6;

/// How far the validators can be trusted to reject an invalid input.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValidatorTrust {
    /// Inputs may come only from generators with declared seeds, and may not be varied or shrunk.
    None,
    /// They check the format but accept numbers of any size. So no number may exceed this, the largest in the set.
    UpTo(u64),
    Full,
}

/// One way to make inputs.
#[derive(Clone, Copy, PartialEq)]
enum InputSource {
    BuiltIn,
    /// The generator with this index.
    Generator(usize),
    Variation(Variation),
}

/// A source, with how well it has done.
struct WeightedSource {
    source: InputSource,
    /// Its weight if all of its inputs are usable.
    base_weight: f64,
    tried: u32,
    usable: u32,
}

impl WeightedSource {
    fn weight(&self) -> f64 {
        if matches!(self.source, InputSource::Generator(_))
            && self.usable == 0
            && self.tried >= MAX_FAILURES_AT_START
        {
            return 0.0;
        }
        self.base_weight * (f64::from(self.usable + 1) / f64::from(self.tried + 1)).max(0.05)
    }
}

/// A valid input that can be varied.
struct KnownInput<'a> {
    /// The case whose settings apply to it and to its variations.
    case: &'a Case,
    bytes: Arc<[u8]>,
}

/// One attempt at a new input. It has not been validated.
pub(super) struct Candidate<'a> {
    /// The case whose settings apply to it.
    pub(super) case: &'a Case,
    /// The input. If there is none because a generator failed, the error says how.
    pub(super) bytes: Result<Vec<u8>, Option<String>>,
    pub(super) is_from_requested_generator: bool,
    source_index: usize,
}

/// All sources of new inputs for one problem.
pub(super) struct InputSources<'a> {
    context: &'a Context,
    seed: u64,
    trust: ValidatorTrust,
    bounds: Bounds,
    generators: Vec<Generator<'a>>,
    /// The case whose settings apply to a built-in problem's inputs.
    default_case: &'a Case,
    sources: Vec<WeightedSource>,
    /// The set's small inputs, smallest first.
    set_inputs: Vec<KnownInput<'a>>,
    /// The most recent small inputs that the search has found to be valid.
    new_inputs: Vec<KnownInput<'a>>,
}

impl<'a> InputSources<'a> {
    pub(super) fn new(
        context: &'a Context,
        problem: &'a ProblemCases<'a>,
        generators: Vec<Generator<'a>>,
        trust: ValidatorTrust,
        bounds: Bounds,
        seed: u64,
    ) -> Self {
        let default_case = problem.default_case();
        let set_inputs =
            if trust == ValidatorTrust::None { Vec::new() } else { small_inputs(&problem.cases) };
        let mut sources = Vec::new();
        let mut add = |kind: Vec<InputSource>, total_weight: f64| {
            let base_weight = total_weight / kind.len() as f64;
            sources.extend(kind.into_iter().map(|source| WeightedSource {
                source,
                base_weight,
                tried: 0,
                usable: 0,
            }));
        };
        add(default_case.spec.checking.problem.iter().map(|_| InputSource::BuiltIn).collect(), 1.0);
        add((0..generators.len()).map(InputSource::Generator).collect(), 1.0);
        if !set_inputs.is_empty() {
            add(Variation::ALL.map(InputSource::Variation).into(), 3.0);
        }
        Self {
            context,
            seed,
            trust,
            bounds,
            generators,
            default_case,
            sources,
            set_inputs,
            new_inputs: Vec::new(),
        }
    }

    /// Whether no source is left. [`InputSources::make`] must not be called then.
    pub(super) fn are_exhausted(&self) -> bool {
        self.sources.iter().all(|source| source.weight() == 0.0)
    }

    /// Makes the candidate with this `number`. With `is_large`, it aims for the problem's upper bounds.
    pub(super) fn make(&self, number: usize, is_large: bool) -> Result<Candidate<'a>> {
        let random = &mut Random::new(self.seed, number as u64 + 1);
        let source_index = self.pick_source(is_large, random);
        let mut is_from_requested_generator = false;
        let (case, bytes) = match self.sources[source_index].source {
            InputSource::BuiltIn => {
                let problem = self.default_case.spec.checking.problem;
                let instance = problem.map(|problem| problem.generate(random, number as u64));
                (self.default_case, instance.map(|instance| instance.canonical_text().into()).ok_or(None))
            }
            InputSource::Generator(index) => {
                let Generator { program, calls, is_requested } = &self.generators[index];
                is_from_requested_generator = *is_requested;
                let (call, case) = random.pick(calls);
                let lowers_numbers = self.trust == ValidatorTrust::Full && !is_large && !random.one_in(4);
                (
                    case,
                    generators::generate(self.context, program, call, lowers_numbers, random)?.map_err(Some),
                )
            }
            InputSource::Variation(variation) => {
                let parent = self.pick_parent(random);
                (parent.case, self.vary(&parent.bytes, variation, is_large, random).ok_or(None))
            }
        };
        Ok(Candidate { case, bytes, is_from_requested_generator, source_index })
    }

    /// Records how a candidate did. `usable` is its input, if that was valid and new and the programs were run on it.
    pub(super) fn record(&mut self, candidate: &Candidate<'a>, usable: Option<&Arc<[u8]>>) {
        let source = &mut self.sources[candidate.source_index];
        source.tried += 1;
        let Some(bytes) = usable else { return };
        source.usable += 1;
        if bytes.len() <= SMALL_INPUT_BYTES / 8 {
            if self.new_inputs.len() == MAX_PARENTS {
                self.new_inputs.remove(0);
            }
            self.new_inputs.push(KnownInput { case: candidate.case, bytes: Arc::clone(bytes) });
        }
    }

    /// Picks the index of a source by weight. Large inputs come mostly from resizing.
    fn pick_source(&self, is_large: bool, random: &mut Random) -> usize {
        let weight = |source: &WeightedSource| match source.source {
            InputSource::Variation(Variation::Size) if is_large => 20.0 * source.weight(),
            _ => source.weight(),
        };
        let total: f64 = self.sources.iter().map(weight).sum();
        let mut point = total * (random.below(1 << 30) as f64 / f64::from(1 << 30));
        for (index, source) in self.sources.iter().enumerate() {
            point -= weight(source);
            if point < 0.0 {
                return index;
            }
        }
        self.sources.len() - 1
    }

    /// Picks an input to vary, with a bias towards new and small ones.
    fn pick_parent(&self, random: &mut Random) -> &KnownInput<'a> {
        let picks_new = !self.new_inputs.is_empty() && !random.one_in(3);
        let parents = if picks_new { &self.new_inputs } else { &self.set_inputs };
        let one = &parents[random.below(parents.len())];
        let other = &parents[random.below(parents.len())];
        if one.bytes.len() <= other.bytes.len().max(TINY_INPUT_BYTES) { one } else { other }
    }

    /// Tries a few times to make a variation that differs from `parent` and that the validators can be trusted with.
    fn vary(
        &self,
        parent: &[u8],
        variation: Variation,
        is_large: bool,
        random: &mut Random,
    ) -> Option<Vec<u8>> {
        const ATTEMPTS: usize = 8;
        let mut variator = Variator { random, bounds: &self.bounds, is_large };
        let is_usable = |input: &Vec<u8>| match self.trust {
            ValidatorTrust::UpTo(max) if largest_number(input) > max => false,
            _ => input != parent,
        };
        (0..ATTEMPTS).find_map(|_| variator.vary(variation, parent).filter(is_usable))
    }
}

/// Reads a selection of the set's small inputs, smallest first. If none is small, it takes the smallest.
fn small_inputs<'a>(cases: &[&'a Case]) -> Vec<KnownInput<'a>> {
    let mut inputs = Vec::new();
    for case in cases.iter().step_by(cases.len().div_ceil(MAX_PARENTS)) {
        if let Ok(Content::Small(bytes)) = Content::open(&case.input) {
            inputs.push(KnownInput { case, bytes: bytes.into() });
        }
    }
    inputs.sort_by_key(|input| input.bytes.len());
    let small = inputs.partition_point(|input| input.bytes.len() <= SMALL_INPUT_BYTES);
    inputs.truncate(small.max(1));
    inputs
}

/// Returns the value of the largest run of digits in `input`, or `u64::MAX` if that does not fit.
pub(super) fn largest_number(input: &[u8]) -> u64 {
    let runs = input.split(|byte| !byte.is_ascii_digit());
    let numbers = runs.filter_map(|digits| str::from_utf8(digits).ok()).filter(|digits| !digits.is_empty());
    numbers.map(|digits| digits.parse().unwrap_or(u64::MAX)).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_beyond_64_bits_is_the_largest() {
        assert_eq!(largest_number(b"3 -12 x\n"), 12);
        assert_eq!(largest_number(b"3 99999999999999999999999\n"), u64::MAX);
        assert_eq!(largest_number(b"words\n"), 0);
    }
}
