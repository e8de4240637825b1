//! Calls a problem's generators in ways that its cases have not.

use std::time::Duration;

use crate::checkers::Source;
use crate::engine::os_strings;
use crate::error::{IoContext, Result};
use crate::exec::{self, Invocation, Program, Sandbox};
use crate::files::Content;
use crate::model::{Case, GeneratorCall, INPUT, Limits};
use crate::problems::random::Random;

/// With changed arguments, a generator may look for ever for what cannot be.
const PATIENCE_IF_CHANGED: Duration = Duration::from_secs(2);
const LARGEST_INPUT: usize = 32 << 20;

pub(crate) struct Generator<'a> {
    pub(crate) program: Program,
    /// Each with the case whose settings hold for what it makes.
    pub(crate) calls: Vec<(&'a GeneratorCall, &'a Case)>,
}

/// What may be done to a call besides giving it a new seed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Liberty {
    None,
    /// A validator will see the result, so the call may get a seed where it declares none.
    AnySeed,
    /// Its numbers may be lowered as well.
    Smaller,
}

/// The input, or why there is none.
pub(super) fn generate(
    sandbox: &Sandbox,
    program: &Program,
    call: &GeneratorCall,
    liberty: Liberty,
    random: &mut Random,
) -> Result<Result<Vec<u8>, String>> {
    let arguments = new_arguments(call, liberty, random);
    let is_changed = liberty == Liberty::Smaller || call.seed.is_none();
    let Limits { memory, output, .. } = GeneratorCall::limits(call.time);
    let limits = Limits::new(if is_changed { PATIENCE_IF_CHANGED } else { call.time }, memory, output);

    let mut runner = sandbox.pool.lease(program)?;
    for (name, original) in &call.files {
        exec::put_in(runner.working_folder(), name, Content::open(original)?.source())?;
    }
    let run =
        runner.run(&Invocation { program, arguments: os_strings(&arguments), limits }, Source::Bytes(b""))?;
    if run.finished.termination.code() != Some(0) {
        let termination = run.finished.termination.describe(&limits);
        return Ok(Err(format!(
            "given `{}`, it {termination}\n{}",
            shell_words::join(arguments),
            run.finished.stderr
        )));
    }
    let mut input = run.stdout;
    if let Some((name, _)) = call.writes.iter().find(|(_, part)| *part == INPUT) {
        input = exec::left_in(runner.working_folder(), name)?.unwrap_or(input);
    }
    let input = input.head(LARGEST_INPUT + 1).cannot("read", "the generated input")?;
    Ok(if input.len() > LARGEST_INPUT { Err("its input is over 32 MiB".into()) } else { Ok(input) })
}

fn new_arguments(call: &GeneratorCall, liberty: Liberty, random: &mut Random) -> Vec<String> {
    let mut arguments = call.arguments.clone();
    if liberty == Liberty::Smaller {
        for argument in &mut arguments {
            if let Some((start, 13..)) = trailing_number(argument)
                && !random.one_in(4)
            {
                let most = random.pick(&[4, 12, 12, 60]);
                *argument = format!("{start}{}", random.between(1, most));
            }
        }
    }
    let seed = random.below(GeneratorCall::SEEDS as usize) as u64;
    if call.seed.is_some() {
        return GeneratorCall::with_seed(&arguments, seed);
    }
    // testlib seeds itself from all arguments. Other generators tend to take the last one.
    match arguments.last().and_then(|last| trailing_number(last)) {
        Some((start, number)) if random.one_in(2) => {
            let next = format!("{start}{}", number.saturating_add(random.between(1, 200) as u64));
            arguments.pop();
            arguments.push(next);
        }
        _ => arguments.push(seed.to_string()),
    }
    arguments
}

/// Splits `1000` or `--n=1000`.
fn trailing_number(argument: &str) -> Option<(&str, u64)> {
    let (start, digits) = argument.split_at(argument.find('=').map_or(0, |offset| offset + 1));
    Some((start, digits.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(line: &str, liberty: Liberty) -> Vec<String> {
        let mut call = GeneratorCall::new(Default::default(), line.split(' ').map(String::from).collect());
        call.seed = line.contains("{seed}").then_some(1);
        (0..50).map(|stream| new_arguments(&call, liberty, &mut Random::new(1, stream)).join(" ")).collect()
    }

    #[test]
    fn only_the_seed_changes_unless_a_validator_will_see_the_input() {
        let seeded = calls("n=5000 {seed} tree", Liberty::None);
        assert!(
            seeded.iter().all(|call| call.starts_with("n=5000 ") && call.ends_with(" tree")),
            "{seeded:?}"
        );
        assert_ne!(seeded[0], seeded[1]);
        assert!(calls("n=5000 {seed}", Liberty::Smaller).iter().any(|call| call.starts_with("n=3 ")));
        assert!(
            calls("5000 7", Liberty::AnySeed)
                .iter()
                .all(|call| call.starts_with("5000 ") && call != "5000 7")
        );
    }
}
