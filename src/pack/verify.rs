//! Checks that a finished kit judges its cases as the assignment does, before anyone is given it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::visible::{VisiblePart, VisibleSuite};
use crate::checkers::visible::escape;
use crate::context::{Context, FileAccess};
use crate::discover;
use crate::error::{Error, IoContext, Result};
use crate::exec::{LeaseOptions, ReadLog};
use crate::files::archive::{self, ArchiveFormat, UnpackBudget};
use crate::files::{self, Content};
use crate::identity::{CaseKeys, Purpose};
use crate::judge::{self, OpenCase};
use crate::model::{Case, CaseSpec, Checker, JuryProgram, SettingsLayer, Verdict};
use crate::report::audience::Audience;
use crate::run::test_lists::list_tests;
use crate::store::Key;

/// What came of building the checkers and interactors of some cases, and of checking each answer and one other output.
pub(super) struct JuryTrial {
    /// The files that the programs were built from, besides those that the settings name.
    pub(super) sources: Vec<PathBuf>,
    /// The files that the checkers opened.
    pub(super) files_read: BTreeSet<PathBuf>,
    /// By case, the checker's verdicts on the two outputs. It is `None` if no checker program was run.
    verdicts: Vec<Option<[Verdict; 2]>>,
}

impl JuryTrial {
    /// Builds and tries the jury's programs of `cases`. `context` must have built nothing else.
    pub(super) fn run(context: &Context, cases: &[&Case]) -> Result<Self> {
        let log = ReadLog::default();
        let check = |case: &&Case| -> Result<Option<[Verdict; 2]>> {
            case.spec.jury_programs().try_for_each(|jury| context.jury_program(jury).map(drop))?;
            if !matches!(case.spec.checking.checker, Some(Checker::External(_))) || !case.spec.is_batch() {
                return Ok(None);
            }
            let mut open = OpenCase::open(case, false)?;
            open.prepare_answer(true)?;
            open.lease_options =
                LeaseOptions { records_reads: true, log: Some(&log), ..LeaseOptions::default() };
            // A checker may open further files only if the output is not the answer.
            let other = Content::Small(b"0\n".into());
            let verdicts = [open.answer.as_ref().unwrap_or(&other), &other].map(|output| {
                judge::check(context, &open, output)
                    .map_or(Verdict::JudgeError, |checked| checked.result.verdict)
            });
            context.cancel().check()?;
            Ok(Some(verdicts))
        };
        let verdicts = cases.par_iter().map(check).collect::<Result<_>>()?;
        let cache = context.builder.cache_if_open().map(|cache| cache.folder());
        let mut files_read = BTreeSet::new();
        log.for_each(|read| {
            let path = files::normalize_lexically(read.path);
            if path.is_file() && cache.is_none_or(|cache| !path.starts_with(cache)) {
                files_read.insert(path);
            }
        });
        Ok(Self { sources: context.builder.users_files(), files_read, verdicts })
    }

    /// Refuses a checker that could judge neither output on one of the `cases`, since every student would get `JE`.
    pub(super) fn check_for_errors(&self, cases: &[&Case]) -> Result<()> {
        match self.verdicts.iter().position(|verdicts| *verdicts == Some([Verdict::JudgeError; 2])) {
            Some(index) => Err(Error::setup(format!(
                "no kit was written, because the checker fails on the case {}; judge any solution to see why",
                escape(&*cases[index].id)
            ))),
            None => Ok(()),
        }
    }
}

/// Unpacks the kit at `zip`, and compares the assignment in its `folder` with the `original`.
pub(super) fn compare(
    zip: &Path,
    folder: &Path,
    original: &VisiblePart,
    original_context: &Context,
    original_trial: &JuryTrial,
) -> Result<()> {
    let refuse = |cause: String| {
        let cause = format!("no kit was written, because it would not judge as this folder does: {cause}");
        Error::content(files::relative_to_current_dir(original.root), None, cause)
    };
    let unpacked = files::resolve(&zip.with_extension(""));
    archive::unpack(zip, ArchiveFormat::Zip, &unpacked, &mut { UnpackBudget::LARGE })
        .cannot("unpack", zip)?;
    let in_kit = |error: Error| match error.is_interrupted() {
        true => error,
        false => refuse(error.to_string().replace(&format!("{}/", unpacked.display()), "")),
    };
    let kit = discover::discover(&[unpacked.join(folder)], &SettingsLayer::default(), &[]).map_err(in_kit)?;
    if let Some(error) = kit.errors.first() {
        return Err(in_kit(Error::setup(&error.text)));
    }
    let context = Context::new(Arc::clone(&original_context.sandbox.pool), &kit, FileAccess::default())?;
    let cases = Vec::from_iter(&kit.cases);
    let trial = JuryTrial::run(&context, &cases).map_err(in_kit)?;
    if let Some(path) = trial.files_read.iter().find(|path| path.starts_with(original.root)) {
        return Err(refuse(format!("the checker reads {} by its absolute path", path.display())));
    }

    let of_original = describe(original_context, &original.cases, original_trial);
    let of_kit = describe(&context, &cases, &trial);
    if let Some((id, ..)) = of_original.symmetric_difference(&of_kit).next() {
        return Err(refuse(format!(
            "the case {id} would differ, as it does if its settings or its checker's data are outside this folder, or if `layout` names a hidden file"
        )));
    }
    for VisibleSuite { suite, list, .. } in &original.suites {
        let copy = kit.test_suites.iter().find(|copy| copy.id == suite.id);
        let copy = copy
            .filter(|copy| settings_key(&context, &copy.spec) == settings_key(original_context, &suite.spec));
        let listed = copy
            .map(|copy| list_tests(&context, copy, &[], Audience::Everyone))
            .transpose()
            .map_err(in_kit)?;
        if listed.is_none_or(|listed| listed.tests != list.tests) {
            return Err(refuse(format!(
                "the suite `{}` would differ; keep its settings in this folder",
                suite.id
            )));
        }
    }
    Ok(())
}

/// Describes each case by its id, and a key of its files, its settings and the checker's verdicts.
fn describe<'a>(context: &Context, cases: &[&'a Case], trial: &JuryTrial) -> BTreeSet<(&'a str, Key)> {
    let describe = |(case, verdict): (&&'a Case, &Option<[Verdict; 2]>)| {
        let of_answer = case.answer.as_deref().and_then(|path| context.hashes.of(path));
        let keys = [settings_key(context, &case.spec), context.hashes.of(&case.input), of_answer];
        (&*case.id, Key::of("case in a kit", 1, &(keys, verdict)))
    };
    cases.par_iter().zip(&trial.verdicts).map(describe).collect()
}

/// Returns the key of a case's settings, without its points and without the overlay's folder, which a kit has only part of.
fn settings_key(context: &Context, spec: &CaseSpec) -> Option<Key> {
    let mut spec = spec.clone();
    spec.scoring.max_score = None;
    Arc::make_mut(&mut spec.tool_settings).overlay = None;
    let jury_key = &|jury: &JuryProgram| Some(Key::of("digest", 1, &context.jury_program(jury).ok()?.digest));
    let keys = CaseKeys { purpose: Purpose::Regrade, hashes: &context.hashes, since: None, jury_key };
    keys.with_input(&spec, Key::of("no input", 1, &()), None)
}
