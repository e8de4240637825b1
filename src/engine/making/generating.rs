//! Runs generators. One call may make several cases, and is made once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::{KEY_VERSION, MadeCase, Order, Workbench, put_privately};
use crate::checkers::Source;
use crate::engine::{Judge, os_strings};
use crate::error::{Error, IoContext, Result};
use crate::exec::{self, ExceededLimit, Invocation, Lease, LeaseOptions, Program};
use crate::files::{self, Content};
use crate::model::{GeneratorCall, INPUT};
use crate::parallel::lock;
use crate::store::Key;

/// In an entry: what the generator printed, and the folder of what it wrote.
const PRINTED: &str = "input";
const WRITTEN: &str = "written";

/// Each call's folder in the cache, or why it failed.
#[derive(Default)]
pub(super) struct Generations(Mutex<HashMap<Key, Generation>>);

type Generation = Arc<OnceLock<Result<PathBuf, String>>>;

impl Workbench<'_> {
    pub(super) fn generated(&self, order: Order, call: &GeneratorCall) -> Result<MadeCase> {
        let program = self.programs.generator(call, &order.case.spec)?;
        let folder = self.generation(program, call)?;
        let mut made = MadeCase::default();
        for (name, part) in &call.writes {
            let file = folder.join(WRITTEN).join(name);
            if !file.is_file() {
                continue;
            }
            if let Some(cause) = call.vet.and_then(|vet| vet(part, &file)) {
                return Err(Error::setup(format!("`{}` wrote {name}, which {cause}", shown(call, 0))));
            }
            made.parts.entry(part).or_insert(file);
        }
        if !made.parts.contains_key(INPUT) {
            let printed = folder.join(PRINTED);
            // Where printing is the only way, an empty input may be meant.
            if !call.writes.is_empty() && fs::metadata(&printed).cannot("read", &printed)?.len() == 0 {
                let name = &call.writes[0].0;
                return Err(Error::setup(format!(
                    "`{}` printed nothing and wrote no {name}",
                    shown(call, 0)
                )));
            }
            made.parts.insert(INPUT, printed);
        }
        Ok(made)
    }

    fn generation(&self, program: &Program, call: &GeneratorCall) -> Result<PathBuf> {
        let mut files = Vec::new();
        for (name, original) in &call.files {
            files.push((name.as_os_str(), self.key_of_file(original)?));
        }
        let program_key = Judge::key_of_program(program, self.cache);
        let ingredients = (program_key, &call.arguments, call.seed, call.tries, call.time, files);
        let key = Key::of("generated", KEY_VERSION, &ingredients);
        let mut generations = lock(&self.generations.0);
        let generation = Arc::clone(generations.entry(key).or_default());
        drop(generations);
        let make = || {
            let ((printed, mut runner), dependencies) =
                self.with_dependencies(&[], |terms| self.generate(program, call, terms))?;
            self.publish(key, dependencies, |folder| keep(&printed, runner.working_folder(), folder))
        };
        let find_or_make = || self.find(key).map_or_else(make, Ok).map_err(|error| error.to_string());
        generation.get_or_init(find_or_make).clone().map_err(Error::setup)
    }

    /// Tries one seed after another, unless the generator is too slow. Gives what it printed, and the lease that holds
    /// what it wrote.
    fn generate(
        &self,
        program: &Program,
        call: &GeneratorCall,
        terms: LeaseOptions,
    ) -> Result<(Content, Lease<'_>)> {
        let limits = GeneratorCall::limits(call.time);
        let mut attempt = 0;
        loop {
            let mut runner = self.programs.judge.sandbox.pool.lease_on(program, terms)?;
            for (name, original) in &call.files {
                exec::put_in(runner.working_folder(), name, Content::open(original)?.source())?;
            }
            let arguments = os_strings(&call.arguments_for(attempt));
            let run = runner.run(&Invocation { program, arguments, limits }, Source::Bytes(b""))?;
            let termination = run.finished.termination;
            if termination.code() == Some(0) {
                run.finished.hindrance.check_disk()?;
                return Ok((run.stdout, runner));
            }
            let is_too_slow = matches!(termination.exceeded, Some(ExceededLimit::Cpu | ExceededLimit::Wall));
            if is_too_slow || attempt + 1 >= call.tries {
                let how = termination.describe(&limits);
                let cause = format!("`{}` {how}\n{}", shown(call, attempt), run.finished.stderr);
                return Err(Error::setup(cause.trim_end()));
            }
            attempt += 1;
        }
    }
}

/// Copies what a generator printed and wrote into the `entry` of the cache.
fn keep(printed: &Content, working_folder: &Path, entry: &Path) -> Result<()> {
    put_privately(entry, PRINTED, printed.source())?;
    for written in fs::read_dir(working_folder).cannot("list", working_folder)? {
        let name = written.cannot("list", working_folder)?.file_name();
        if let Some(content) = exec::left_in(working_folder, &name)? {
            put_privately(&entry.join(WRITTEN), name, content.source())?;
        }
    }
    Ok(())
}

/// The call as a setter would type it.
fn shown(call: &GeneratorCall, attempt: u32) -> String {
    let name = files::name_of(&call.recipe.path);
    shell_words::join([name].into_iter().chain(call.arguments_for(attempt)))
}
