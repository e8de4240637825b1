//! Calls a problem's generators with arguments that its cases have not used.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::exec::{LeaseOptions, Program};
use crate::generate::run_generator;
use crate::model::{Case, GeneratorCall};
use crate::problems::random::Random;

/// The time limit for a call with guessed arguments, which may ask the generator for something impossible.
const GUESSED_CALL_TIME: Duration = Duration::from_secs(2);
const MAX_INPUT_BYTES: usize = 32 << 20;

/// A built generator, with the calls of it that are known to work.
pub(crate) struct Generator<'a> {
    pub(crate) program: Arc<Program>,
    /// Each call, with the case whose settings apply to the inputs that it makes.
    pub(crate) calls: Vec<(&'a GeneratorCall, &'a Case)>,
    /// Whether it was given with `--generator`.
    pub(crate) is_requested: bool,
}

/// Returns the generator calls that `cases` declare, by generator.
///
/// Changing any argument but a seed could give an invalid input. So calls without one are listed only if `has_validator`.
pub(super) fn declared_calls<'a>(
    cases: &[&'a Case],
    has_validator: bool,
) -> Vec<Vec<(&'a GeneratorCall, &'a Case)>> {
    let mut declared: BTreeMap<&Path, Vec<(&GeneratorCall, &Case)>> = BTreeMap::new();
    for case in cases {
        if let Some(call) = case.declared.as_ref().and_then(|declaration| declaration.generator.as_ref())
            && (call.seed.is_some() || has_validator)
        {
            declared.entry(&call.recipe.path).or_default().push((call, case));
        }
    }
    declared.into_values().collect()
}

/// Repeats `call` with a new seed, and returns the input or why there is none.
///
/// With `lowers_numbers`, large numeric arguments are lowered too, which needs a validator to check the result.
pub(super) fn generate(
    context: &Context,
    program: &Program,
    call: &GeneratorCall,
    lowers_numbers: bool,
    random: &mut Random,
) -> Result<Result<Vec<u8>, String>> {
    let arguments = new_arguments(call, lowers_numbers, random);
    let time = if lowers_numbers || call.seed.is_none() { GUESSED_CALL_TIME } else { call.time };
    let call = GeneratorCall { arguments, seed: None, tries: 1, time, ..call.clone() };
    let input = match run_generator(context, program, &call, LeaseOptions::default())? {
        Ok(output) => {
            output.into_input(&call)?.head(MAX_INPUT_BYTES + 1).cannot("read", "the generated input")?
        }
        Err(failure) => {
            return Ok(Err(format!(
                "given `{}`, it {}",
                shell_words::join(failure.arguments),
                failure.description
            )));
        }
    };
    Ok(if input.len() > MAX_INPUT_BYTES { Err("its input is over 32 MiB".into()) } else { Ok(input) })
}

fn new_arguments(call: &GeneratorCall, lowers_numbers: bool, random: &mut Random) -> Vec<String> {
    let mut arguments = call.arguments.clone();
    if lowers_numbers {
        for argument in &mut arguments {
            if let Some((prefix, 13..)) = split_number(argument)
                && !random.one_in(4)
            {
                let max = random.pick(&[4, 12, 12, 60]);
                *argument = format!("{prefix}{}", random.between(1, max));
            }
        }
    }
    let seed = random.below(GeneratorCall::SEED_COUNT as usize) as u64;
    if call.seed.is_some() {
        return GeneratorCall::with_seed(&arguments, seed);
    }
    // The call declares no seed. testlib seeds itself from all arguments, and other generators tend to use the last.
    match arguments.last().and_then(|last| split_number(last)) {
        Some((prefix, number)) if random.one_in(2) => {
            let changed = format!("{prefix}{}", number.saturating_add(random.between(1, 200) as u64));
            arguments.pop();
            arguments.push(changed);
        }
        _ => arguments.push(seed.to_string()),
    }
    arguments
}

/// Splits an argument such as `1000` or `--n=1000` into its prefix and its number.
fn split_number(argument: &str) -> Option<(&str, u64)> {
    let (prefix, digits) = argument.split_at(argument.find('=').map_or(0, |offset| offset + 1));
    Some((prefix, digits.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(line: &str, lowers_numbers: bool) -> Vec<String> {
        let mut call = GeneratorCall::new(Default::default(), line.split(' ').map(String::from).collect());
        call.seed = line.contains("{seed}").then_some(1);
        (0..50)
            .map(|stream| new_arguments(&call, lowers_numbers, &mut Random::new(1, stream)).join(" "))
            .collect()
    }

    #[test]
    fn only_the_seed_changes_unless_numbers_may_be_lowered() {
        let seeded = calls("n=5000 {seed} tree", false);
        assert!(
            seeded.iter().all(|call| call.starts_with("n=5000 ") && call.ends_with(" tree")),
            "{seeded:?}"
        );
        assert_ne!(seeded[0], seeded[1]);
        assert!(calls("n=5000 {seed}", true).iter().any(|call| call.starts_with("n=3 ")));
        assert!(calls("5000 7", false).iter().all(|call| call.starts_with("5000 ") && call != "5000 7"));
    }
}
