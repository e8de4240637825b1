//! Makes the data that cases declare: inputs by their generators, and answers by their reference solutions.
//!
//! Everything is made in the cache, under a key and with the files that its programs read, and nothing is written beside the declaration.

mod answers;
mod content_checks;
mod generating;
mod missing;
mod on_disk;
mod programs;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) use missing::supply;
pub(crate) use on_disk::first_difference;

use super::event::Sink;
use super::identity::Purpose;
use super::{Event, OpenCase};
use crate::build::Builder;
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::exec::{LeaseOptions, ReadLog, Sandbox};
use crate::files::{self, Content, FileData};
use crate::model::{ANSWER, Case, Code, Declaration, Fault, INPUT, PartSource};
use crate::parallel::{self, Pace};
use crate::store::{self, Cache, CacheEntry, Dependencies, FileHashes, Key};
use generating::Generations;
use programs::Programs;

/// Raised whenever the same ingredients could give other data.
const KEY_VERSION: u32 = 2;
/// The name of the file in an entry that holds only one.
const LONE_FILE: &str = "testcase";

/// What becomes of an input or answer that the setter keeps on disk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kept<'a> {
    /// It stands, and only what is missing is made.
    Taken,
    /// The declaration alone counts.
    Ignored,
    /// It stands if it agrees with its declaration. Otherwise its case gets a fault.
    Checked {
        /// The solutions that will be judged. A reference among them shows by its own results whether the answers
        /// still fit it, and need not be run twice.
        judged: &'a [PathBuf],
    },
}

/// A declared case that has been made.
#[derive(Default)]
pub(crate) struct MadeCase {
    /// Its files, by part.
    pub(crate) parts: BTreeMap<&'static str, PathBuf>,
    /// Why no answer could be made for a case whose answer on disk was [ignored](Kept::Ignored).
    pub(crate) answer_failure: Option<String>,
}

pub(crate) struct Maker<'a> {
    sandbox: &'a Sandbox,
    builder: &'a Builder,
    hashes: &'a FileHashes,
    kept: Kept<'a>,
    /// What was not done although the cases ask for it.
    pub(crate) notes: Vec<String>,
}

/// One case on its way.
#[derive(Clone, Copy)]
struct Order<'a> {
    case: &'a Case,
    declaration: &'a Declaration,
    /// False for a case that tests the validators, or is only written out.
    must_be_valid: bool,
    kept: Kept<'a>,
    is_input_on_disk: bool,
}

/// What all workers share.
struct Workbench<'a> {
    programs: Programs<'a>,
    generations: Generations,
    cache: &'a Cache,
    hashes: &'a FileHashes,
}

impl<'a> Maker<'a> {
    pub(crate) fn new(
        sandbox: &'a Sandbox,
        builder: &'a Builder,
        hashes: &'a FileHashes,
        kept: Kept<'a>,
    ) -> Self {
        Self { sandbox, builder, hashes, kept, notes: Vec::new() }
    }

    /// An outcome for each of the `judged` cases, whose inputs must be valid, and then for each of the `others`.
    /// All of them are declared.
    pub(crate) fn make(
        &mut self,
        judged: &[&Case],
        others: &[&Case],
        sink: Sink,
    ) -> Result<Vec<Result<MadeCase, Fault>>> {
        let mut orders: Vec<Order> = judged.iter().filter_map(|case| self.order(case, true)).collect();
        orders.extend(others.iter().filter_map(|case| self.order(case, false)));
        if orders.is_empty() {
            return Ok(Vec::new());
        }
        sink(Event::GeneratingStarted(orders.len()));
        let cache = self.builder.cache()?;
        let programs = Programs::build(&orders, self.sandbox, self.builder);
        self.notes.extend(programs.validators_left_out(&orders));
        let bench = Workbench { programs, generations: Generations::default(), cache, hashes: self.hashes };

        let mut outcomes = Vec::with_capacity(orders.len());
        let cancel = &self.sandbox.pool.cancel;
        let work = |index: usize| bench.make(orders[index]);
        parallel::in_order(orders.len(), Pace::Slow, cancel, work, |_, outcome| {
            sink(Event::Generated { has_failed: outcome.is_err() });
            outcomes.push(outcome);
            ControlFlow::Continue(())
        });
        cancel.check()?;
        Ok(outcomes)
    }

    fn order<'c>(&self, case: &'c Case, must_be_valid: bool) -> Option<Order<'c>>
    where
        'a: 'c,
    {
        let declaration = case.declared.as_deref()?;
        let is_input_on_disk = exists(&declaration.input_place);
        Some(Order { case, declaration, must_be_valid, kept: self.kept, is_input_on_disk })
    }
}

/// A dangling link counts as missing: its target is more data that was not committed.
fn exists(path: &Path) -> bool {
    path.exists()
}

impl Order<'_> {
    /// Whether the input on disk stands in for the declared one, unseen.
    fn takes_input(&self) -> bool {
        self.kept == Kept::Taken && self.is_input_on_disk
    }

    /// Only a generator that may write the answer is of use beside an input on disk.
    fn needs_generator(&self) -> bool {
        let Some(call) = &self.declaration.generator else { return false };
        !self.takes_input() || call.writes.iter().any(|(_, part)| *part == ANSWER)
    }

    /// The setter's own files are for `validate` to check.
    fn needs_validators(&self) -> bool {
        let is_own_place = |given: &PartSource| matches!(given, PartSource::Copy(path) if *path == self.declaration.input_place);
        self.must_be_valid
            && !self.takes_input()
            && !self.declaration.given.get(INPUT).is_some_and(is_own_place)
    }

    fn fault(&self, code: Code, cause: impl std::fmt::Display) -> Fault {
        Fault::Unmade(code, self.failure(cause))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> String {
        format!("{}: cannot make {}: {cause}", self.declaration.origin, self.case.id)
    }
}

impl Workbench<'_> {
    fn make(&self, order: Order) -> Result<MadeCase, Fault> {
        let cannot = |error: Error| order.fault(Code::CannotCheck, error);
        let mut made = self.declared_parts(order).map_err(cannot)?;
        if order.takes_input() {
            take_input_on_disk(order.declaration, &mut made).map_err(cannot)?;
        }
        on_disk::check_declared_part(order, INPUT, &mut made)?;
        match made.parts.get(INPUT).cloned() {
            Some(input) => {
                if order.needs_validators()
                    && let Some(objection) = self.objection_to(order, &input).map_err(cannot)?
                {
                    return Err(order.fault(Code::InvalidInput, objection));
                }
                self.add_answer(order, &input, &mut made)?;
            }
            None if order.must_be_valid => {
                return Err(order.fault(Code::CannotCheck, "nothing gives its input"));
            }
            None => {}
        }
        for (part, given) in &order.declaration.given {
            if let PartSource::SameAs(other) = given {
                let missing = || order.fault(Code::CannotCheck, format!("it has no `{other}` for `{part}`"));
                let file = made.parts.get(other).cloned().ok_or_else(missing)?;
                made.parts.insert(part, file);
            }
        }
        if order.declaration.given.contains_key(ANSWER) {
            on_disk::check_declared_part(order, ANSWER, &mut made)?;
        }
        Ok(made)
    }

    /// Gives a case its answer, unless the declaration gives that itself.
    fn add_answer(&self, order: Order, input: &Path, made: &mut MadeCase) -> Result<(), Fault> {
        if order.has_answer_to_check() {
            self.check_answer_on_disk(order, input, made.parts.get(ANSWER))?;
        }
        if order.keeps_answer() {
            made.parts.insert(ANSWER, order.declaration.answer_place.clone());
        } else if !made.parts.contains_key(ANSWER) {
            match self.answer(order, input) {
                Ok(answer) => made.parts.extend(answer.map(|answer| (ANSWER, answer))),
                // The input can still be compared with the one on disk.
                Err(error) if order.kept == Kept::Ignored && exists(&order.declaration.answer_place) => {
                    made.answer_failure = Some(order.failure(error));
                }
                Err(error) => return Err(order.fault(Code::CannotCheck, error)),
            }
        }
        Ok(())
    }

    /// What the generator makes, with the given parts laid over that.
    fn declared_parts(&self, order: Order) -> Result<MadeCase> {
        let mut made = match &order.declaration.generator {
            Some(call) if order.needs_generator() => self.generated(order, call)?,
            _ => MadeCase::default(),
        };
        for (part, given) in &order.declaration.given {
            let file = match given {
                PartSource::Copy(path) => {
                    path.metadata().cannot("read", path)?;
                    path.clone()
                }
                PartSource::Text(text) => self.file_of_text(text)?,
                PartSource::SameAs(_) => continue,
            };
            made.parts.insert(part, file);
        }
        Ok(made)
    }

    fn file_of_text(&self, text: &str) -> Result<PathBuf> {
        self.file_under(Key::of("given text", KEY_VERSION, &text), &[], |_| Ok(Content::Small(text.into())))
    }

    /// Does `work`, and stores which files its programs read besides the `covered` ones, if that is known.
    fn with_dependencies<T>(
        &self,
        covered: &[&Path],
        work: impl Fn(LeaseOptions) -> Result<T>,
    ) -> Result<(T, Option<Dependencies>)> {
        let (reads, began) = (ReadLog::default(), SystemTime::now());
        let outcome = reads.record(work);
        let covered: Vec<PathBuf> =
            covered.iter().filter_map(|path| std::path::absolute(path).ok()).collect();
        let is_covered = |path: &Path| covered.iter().any(|own| own == path);
        // A cache that is full costs only time.
        let dependencies = Dependencies::store(self.cache, &reads, began, is_covered).ok().flatten();
        Ok((outcome?, dependencies))
    }

    /// The folder of the entry under `key` whose dependencies are unchanged.
    fn find(&self, key: Key) -> Option<PathBuf> {
        let is_current = |stored: &CacheEntry<Dependencies>| stored.manifest.are_current(self.cache);
        Some(self.cache.find(key, is_current)?.folder)
    }

    /// Makes an entry, whose folder `fill` is given. Without `dependencies` it serves this run alone.
    fn publish(
        &self,
        key: Key,
        dependencies: Option<Dependencies>,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let draft = self.cache.begin(key)?;
        fill(&draft.folder())?;
        let dependencies = dependencies.unwrap_or_else(|| self.cache.keep_for_this_run(&draft));
        Ok(draft.publish(dependencies)?.folder)
    }

    /// The file that is kept under `key`, which `make` has to give only if there is none.
    fn file_under(
        &self,
        key: Key,
        covered: &[&Path],
        make: impl Fn(LeaseOptions) -> Result<Content>,
    ) -> Result<PathBuf> {
        if let Some(folder) = self.find(key) {
            return Ok(folder.join(LONE_FILE));
        }
        let (content, dependencies) = self.with_dependencies(covered, make)?;
        let fill = |folder: &Path| put_privately(folder, LONE_FILE, content.source());
        Ok(self.publish(key, dependencies, fill)?.join(LONE_FILE))
    }

    /// The objection that `ask` gets from a validator or checker. That there is none is remembered under `key`.
    fn objection_under(
        &self,
        key: Key,
        covered: &[&Path],
        ask: impl Fn(LeaseOptions) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        if self.cache.record::<Dependencies>(key).is_some_and(|stored| stored.are_current(self.cache)) {
            return Ok(None);
        }
        let (objection, dependencies) = self.with_dependencies(covered, ask)?;
        if let (None, Some(dependencies)) = (&objection, dependencies) {
            // If it cannot be kept, the next run asks again.
            let _ = self.cache.put_record(key, &dependencies);
        }
        Ok(objection)
    }

    /// What the validators have against a made input.
    fn objection_to(&self, order: Order, input: &Path) -> Result<Option<String>> {
        if !self.programs.has_validator(&order.case.spec)? {
            return Ok(None);
        }
        let key =
            Key::of("valid input", KEY_VERSION, &self.case_key(Purpose::Validation, order, input, None)?);
        self.objection_under(key, &[input], |terms| {
            let objection = self.programs.judge.objection_to_input(&open(order, input, terms)?)?;
            Ok(objection.map(|objection| objection.message))
        })
    }
}

fn open<'a>(order: Order<'a>, input: &'a Path, terms: LeaseOptions<'a>) -> Result<OpenCase<'a>> {
    let mut open = OpenCase::new(&order.case.spec, Content::open(input)?, input).on_disk();
    open.terms = terms;
    open.understand(false)?;
    Ok(open)
}

/// A declared answer belongs to the declared input, and to no other.
fn take_input_on_disk(declaration: &Declaration, made: &mut MadeCase) -> Result<()> {
    let place = &declaration.input_place;
    let declared = made.parts.insert(INPUT, place.clone());
    if let Some(declared) = declared
        && made.parts.contains_key(ANSWER)
        && !FileData::File(&declared).is_at(place)?
    {
        return Err(Error::content(
            place,
            None,
            "this is not the declared input, so the declared answer may not fit",
        ));
    }
    Ok(())
}

fn put_privately(folder: &Path, name: impl AsRef<Path>, content: Source) -> Result<()> {
    store::make_private_folder(folder).cannot("create", folder)?;
    files::create(&folder.join(name), content)
}
