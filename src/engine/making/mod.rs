//! Makes the data that cases declare: inputs by their generators, and answers by their reference solutions.
//!
//! Everything is made in the cache, under a key, and nothing is written beside the declaration.

mod answers;
mod generating;
mod missing;
mod programs;
mod promises;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub(crate) use missing::{doubts, supply};

use super::event::Sink;
use super::identity::Purpose;
use super::{Event, OpenCase};
use crate::build::Builder;
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::exec::Sandbox;
use crate::files::{self, Content, Original};
use crate::model::{ANSWER, Case, Code, Declaration, Fault, Given, INPUT};
use crate::parallel::{self, Pace};
use crate::store::{self, Cache, FileHashes, Key};
use generating::Generations;
use programs::Programs;

/// Raised whenever the same ingredients could give other data.
const KEY_VERSION: u32 = 2;
/// The name of the file in an entry that holds only one.
const LONE_FILE: &str = "testcase";

/// What becomes of an input or answer that the setter keeps on disk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kept {
    /// It stands, and only what is missing is made.
    Taken,
    /// The declaration alone counts.
    Ignored,
}

/// A case's files, by part.
#[derive(Default)]
pub(crate) struct MadeCase(pub(crate) BTreeMap<&'static str, PathBuf>);

pub(crate) struct Maker<'a> {
    sandbox: &'a Sandbox,
    builder: &'a Builder<'a>,
    hashes: &'a FileHashes,
    kept: Kept,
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
    /// Whether the input on disk is taken.
    has_input: bool,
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
        kept: Kept,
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
        sink(Event::MakingStarted(orders.len()));
        let cache = self.builder.cache()?;
        let programs = Programs::build(&orders, self.sandbox, self.builder);
        self.notes.extend(programs.validators_left_out(&orders));
        let bench = Workbench { programs, generations: Generations::default(), cache, hashes: self.hashes };

        let mut outcomes = Vec::with_capacity(orders.len());
        let cancel = &self.sandbox.pool.cancel;
        let work = |index: usize| bench.make(orders[index]);
        parallel::in_order(orders.len(), Pace::Slow, cancel, work, |_, outcome| {
            sink(Event::Made { has_failed: outcome.is_err() });
            outcomes.push(outcome);
            ControlFlow::Continue(())
        });
        cancel.check()?;
        Ok(outcomes)
    }

    fn order<'c>(&self, case: &'c Case, must_be_valid: bool) -> Option<Order<'c>> {
        let declaration = case.declared.as_deref()?;
        let has_input = self.kept == Kept::Taken && exists(&declaration.input_place);
        Some(Order { case, declaration, must_be_valid, has_input })
    }
}

/// A dangling link counts as missing: its target is more data that was not committed.
fn exists(path: &Path) -> bool {
    path.exists()
}

impl Order<'_> {
    /// Only a generator that may write the answer is of use beside an input on disk.
    fn needs_generator(&self) -> bool {
        let Some(call) = &self.declaration.generator else { return false };
        !self.has_input || call.writes.iter().any(|(_, part)| *part == ANSWER)
    }

    /// The setter's own files are for `validate` to check.
    fn needs_validators(&self) -> bool {
        let is_own_place =
            |given: &Given| matches!(given, Given::Copy(path) if *path == self.declaration.input_place);
        self.must_be_valid && !self.has_input && !self.declaration.given.get(INPUT).is_some_and(is_own_place)
    }

    fn fault(&self, code: Code, cause: impl std::fmt::Display) -> Fault {
        Fault::Unmade(code, format!("{}: cannot make {}: {cause}", self.declaration.origin, self.case.id))
    }
}

impl Workbench<'_> {
    fn make(&self, order: Order) -> Result<MadeCase, Fault> {
        let cannot = |error: Error| order.fault(Code::CannotCheck, error);
        let mut made = self.declared_parts(order).map_err(cannot)?;
        if order.has_input {
            take_input_on_disk(order.declaration, &mut made).map_err(cannot)?;
        }
        match made.0.get(INPUT).cloned() {
            Some(input) => {
                if order.needs_validators()
                    && let Some(objection) = self.objection_to(order, &input).map_err(cannot)?
                {
                    return Err(order.fault(Code::InvalidInput, objection));
                }
                if !made.0.contains_key(ANSWER) {
                    made.0.extend(self.answer(order, &input).map_err(cannot)?.map(|answer| (ANSWER, answer)));
                }
            }
            None if order.must_be_valid => {
                return Err(order.fault(Code::CannotCheck, "nothing gives its input"));
            }
            None => {}
        }
        for (part, given) in &order.declaration.given {
            if let Given::SameAs(other) = given {
                let missing = || order.fault(Code::CannotCheck, format!("it has no `{other}` for `{part}`"));
                let file = made.0.get(other).cloned().ok_or_else(missing)?;
                made.0.insert(part, file);
            }
        }
        Ok(made)
    }

    /// What the generator makes, with the given parts laid over that.
    fn declared_parts(&self, order: Order) -> Result<MadeCase> {
        let mut made = match &order.declaration.generator {
            Some(call) if order.needs_generator() => self.generated(order, call)?,
            _ => MadeCase::default(),
        };
        for (part, given) in &order.declaration.given {
            let file = match given {
                Given::Copy(path) => {
                    path.metadata().cannot("read", path)?;
                    path.clone()
                }
                Given::Text(text) => self.file_of_text(text)?,
                Given::SameAs(_) => continue,
            };
            made.0.insert(part, file);
        }
        Ok(made)
    }

    fn file_of_text(&self, text: &str) -> Result<PathBuf> {
        self.file_under(Key::of("given text", KEY_VERSION, &text), || Ok(Content::Small(text.into())))
    }

    /// The file that is kept under `key`, which `make` has to give only if there is none.
    fn file_under(&self, key: Key, make: impl FnOnce() -> Result<Content>) -> Result<PathBuf> {
        if let Some(stored) = self.cache.find::<()>(key, |_| true) {
            return Ok(stored.folder.join(LONE_FILE));
        }
        let content = make()?;
        let draft = self.cache.begin(key)?;
        put_privately(&draft.folder(), LONE_FILE, content.source())?;
        Ok(draft.publish(())?.folder.join(LONE_FILE))
    }

    /// What the validators have against a made input. That they accept it is remembered.
    fn objection_to(&self, order: Order, input: &Path) -> Result<Option<String>> {
        let spec = &*order.case.spec;
        if !self.programs.has_validator(spec)? {
            return Ok(None);
        }
        let key =
            Key::of("valid input", KEY_VERSION, &self.case_key(Purpose::Validation, order, input, None)?);
        if self.cache.record::<()>(key).is_some() {
            return Ok(None);
        }
        let objection = self.programs.judge.objection_to_input(&open(order, input)?)?;
        if objection.is_none() {
            // If it cannot be kept, the next run asks again.
            let _ = self.cache.put_record(key, &());
        }
        Ok(objection.map(|objection| objection.message))
    }
}

fn open<'a>(order: Order<'a>, input: &'a Path) -> Result<OpenCase<'a>> {
    let mut open = OpenCase::new(&order.case.spec, Content::open(input)?, input).on_disk();
    open.understand(false)?;
    Ok(open)
}

/// A declared answer belongs to the declared input, and to no other.
fn take_input_on_disk(declaration: &Declaration, made: &mut MadeCase) -> Result<()> {
    let place = &declaration.input_place;
    let declared = made.0.insert(INPUT, place.clone());
    if let Some(declared) = declared
        && made.0.contains_key(ANSWER)
        && !Original::File(&declared).is_at(place)?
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
