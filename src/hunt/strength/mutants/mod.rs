//! Lists the small, plausible mistakes that can be made in a program's source. Nothing here touches a file or runs a
//! program.
//!
//! The source is parsed with tree-sitter. [`grammar`] knows what each language's parser calls things, and [`macros`]
//! rewrites common macros so that they parse. [`walk`] visits the nodes that matter, and offers each to
//! [`expressions`], [`statements`] and [`sizes`]. Those add [`mutant`]s to the [`collector`]. Nothing is type-checked,
//! so some mutants will not compile, and they are dropped later.
//!
//! [`shared_source`] writes many C or C++ mutants into one file, so that they need only one build.

mod collector;
mod expressions;
mod grammar;
mod macros;
mod mutant;
pub(super) mod shared_source;
mod sizes;
mod statements;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

pub(super) use grammar::Grammar;
use mutant::Mistake;
pub(super) use mutant::{Mutant, SourceFile};

use crate::problems::random::Random;

/// Lists every distinct mutant of a file, in source order.
pub(super) fn in_file(file: &Arc<SourceFile>) -> Vec<Mutant> {
    let mut mutants = walk::collect(file);
    mutants.sort_by_key(|mutant| (mutant.edits[0].span.start, mutant.mistake));
    let mut seen = HashSet::new();
    mutants.retain(|mutant| {
        seen.insert(
            mutant.edits.iter().map(|edit| (edit.span.clone(), edit.text.clone())).collect::<Vec<_>>(),
        )
    });
    mutants
}

/// Picks at most `count` mutants at random, and keeps their order.
///
/// It goes round the kinds of mistake and takes one of each, so that a rare kind is not crowded out.
pub(super) fn choose(mutants: Vec<Mutant>, count: usize, seed: u64) -> Vec<Mutant> {
    let mut shuffled: Vec<usize> = (0..mutants.len()).collect();
    Random::new(seed, 0).shuffle(&mut shuffled);
    let mut next_round: BTreeMap<Mistake, usize> = BTreeMap::new();
    let mut by_round = Vec::new();
    for index in shuffled {
        let mistake = mutants[index].mistake;
        let round = next_round.entry(mistake).or_default();
        by_round.push((*round, index));
        // These kinds need a build for each mutant, so they are taken only in every second round.
        *round += if matches!(mistake, Mistake::Narrowed | Mistake::SmallArray) { 2 } else { 1 };
    }
    by_round.sort_by_key(|(round, _)| *round);
    let mut chosen: Vec<usize> = by_round.into_iter().take(count).map(|(_, index)| index).collect();
    chosen.sort_unstable();
    chosen.into_iter().map(|index| mutants[index].clone()).collect()
}
