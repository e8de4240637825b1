//! Checks that a generator gives the same input when it is run again.
//!
//! If it does not, every machine judges other data, and only the cache hides that.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::cache::{StepCache, step_key};
use super::generator::run_generator;
use super::pipeline::generator_recipe;
use crate::context::{Context, JuryRole};
use crate::error::Result;
use crate::identity;
use crate::model::{Case, GeneratorCall};
use crate::store::Key;

/// A generator that is seeded from the clock usually takes it in whole seconds.
const CLOCK_TICK: Duration = Duration::from_secs(1);

/// Runs a case's generator again. Unless that gives the same file as `input`, returns a phrase for what it did instead.
///
/// Only a pass is remembered. The phrase quotes nothing that the generator wrote, since the case may be hidden.
pub(crate) fn difference_on_second_run(
    context: &Context,
    case: &Case,
    call: &GeneratorCall,
    input: &Path,
) -> Result<Option<String>> {
    let program = context.build(&generator_recipe(case, call), JuryRole::Generator);
    let program = program.map_err(|error| error.to_error(&call.recipe.path))?;
    let cache = StepCache(context.cache()?);
    let program_key = identity::program_key_without_limits(&program, cache.0);
    let key = step_key("same input", &(program_key, &call.arguments, call.seed, context.hashes.of(input)));
    let difference = cache.check(key, &[], |options| {
        wait_for_next_second(input);
        let Ok(output) = run_generator(context, &program, call, options)? else {
            return Ok(Some("failed or ran out of time".into()));
        };
        let is_same = Key::of_bytes(output.into_input(call)?.source()).ok() == context.hashes.of(input);
        Ok((!is_same).then(|| "gave another input".into()))
    })?;
    context.cancel().check()?;
    Ok(difference)
}

/// Waits until the clock shows another second than when the file at `path` was written.
fn wait_for_next_second(path: &Path) {
    let since_epoch = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    if let Ok(written) = path.metadata().and_then(|file| file.modified()) {
        // File times and `time()` come from a clock that may be a few milliseconds behind.
        let next =
            Duration::from_secs(since_epoch(written).as_secs()) + CLOCK_TICK + Duration::from_millis(20);
        std::thread::sleep(next.saturating_sub(since_epoch(SystemTime::now())).min(2 * CLOCK_TICK));
    }
}
