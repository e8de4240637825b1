//! Saves witnesses as ordinary cases, and says of them only what the reader may see.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Setting;
use super::bench::{Bench, Sample};
use super::cast::Solution;
use super::outcome::{Change, Disagreement, FailedSolution, Failure, Hole, Witness};
use super::proof::{Dispute, SharedWitness};
use super::subject::Subject;
use crate::checkers::Source;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, FileData};
use crate::model::{CaseResult, Verdict};
use crate::store::{self, Cache, Key};

const NAME_DIGITS: usize = 8;

pub(super) struct Saver<'a> {
    bench: &'a Bench<'a>,
    cache: &'a Cache,
    /// Without one, they are kept in the cache.
    folder: Option<PathBuf>,
    /// Whether it matters which group a case is put in.
    do_groups_differ: bool,
}

impl<'a> Saver<'a> {
    pub(super) fn new(bench: &'a Bench<'a>, setting: &'a Setting<'a>, subject: &Subject) -> Result<Self> {
        let mut terms = BTreeSet::new();
        for run in subject.cases.chunk_by(|left, right| left.shares_spec(right)) {
            let spec = &run[0].spec;
            let of_validators =
                spec.validation.validators.iter().map(|own| (&own.arguments, &own.environment));
            let checker = spec.checking.checker.as_ref().map(ToString::to_string);
            terms.insert((of_validators.collect::<Vec<_>>(), checker, &spec.io.arguments));
        }
        Ok(Self {
            bench,
            cache: setting.builder.cache()?,
            folder: setting.options.out.as_ref().map(|out| out.join(&subject.name)),
            do_groups_differ: terms.len() > 1,
        })
    }

    /// A file is named by its input, so a second run writes the same one, and no other is in its way.
    pub(super) fn holes(&self, SharedWitness { sample, mutants }: &SharedWitness) -> Result<Vec<Hole>> {
        let name = format!("hole-{}", short_name(sample)?);
        let mut contents = vec![(format!("{name}.in"), sample.new_bytes().to_vec())];
        if let Some(answer) = self.bench.answer(sample)? {
            contents.push((format!("{name}.ans"), answer.head(usize::MAX).cannot("read", "the answer")?));
        }
        let witness = self.save(sample, &contents)?;
        let mut holes = Vec::new();
        for (mutant, result) in mutants {
            let name = files::name_of(&mutant.file.path);
            let folder = self.keep_in_cache(&[(name.clone(), mutant.text())])?;
            holes.push(Hole {
                mutant: files::name_text(folder.join(name)),
                change: Change::of(mutant),
                failure: self.failure(sample, result),
                witness: witness.clone(),
            });
        }
        Ok(holes)
    }

    /// Nobody knows its answer yet, so the input is not named as a case is.
    pub(super) fn disagreement(
        &self,
        dispute: &Dispute,
        reference: &Solution,
        rivals: &[Solution],
    ) -> Result<Disagreement> {
        let sample = &dispute.sample;
        let witness = self
            .save(sample, &[(format!("disputed-{}.txt", short_name(sample)?), sample.new_bytes().into())])?;
        let mut disagreement = Disagreement { witness, passed: Vec::new(), failed: Vec::new() };
        for (solution, result) in &dispute.results {
            let file = solution.map_or(reference, |index| &rivals[index]).name();
            if result.verdict == Verdict::Accepted {
                disagreement.passed.push(file);
            } else {
                disagreement.failed.push(FailedSolution { file, failure: self.failure(sample, result) });
            }
        }
        Ok(disagreement)
    }

    fn failure(&self, sample: &Sample, result: &CaseResult) -> Failure {
        let message = if self.may_show(sample) { result.message().unwrap_or_default() } else { "" };
        Failure { verdict: result.verdict, message: message.into() }
    }

    fn may_show(&self, sample: &Sample) -> bool {
        self.bench.audience.sees(&sample.like.spec)
    }

    /// The first of `contents` is the input.
    fn save(&self, sample: &Sample, contents: &[(String, Vec<u8>)]) -> Result<Witness> {
        let folder = match &self.folder {
            Some(folder) => self.write(folder, contents).map(|()| folder.clone())?,
            None if self.cache.is_lasting() => self.keep_in_cache(contents)?,
            None => {
                return Err(Error::setup(
                    "there is no cache folder to keep a witness in; give a folder with --out",
                ));
            }
        };
        Ok(Witness {
            input: files::name_text(folder.join(&contents[0].0)),
            group: self.do_groups_differ.then(|| sample.like.spec.scoring.group.to_string()),
            text: self.may_show(sample).then(|| sample.new_bytes().into()),
        })
    }

    fn write(&self, folder: &Path, contents: &[(String, Vec<u8>)]) -> Result<()> {
        let wanted: Vec<_> =
            contents.iter().map(|(name, bytes)| (folder.join(name), FileData::Bytes(bytes))).collect();
        files::create_all(&wanted, self.bench.judge.cancel())
    }

    fn keep_in_cache(&self, contents: &[(String, Vec<u8>)]) -> Result<PathBuf> {
        let key = Key::of("witness", 1, &contents);
        if let Some(stored) = self.cache.find::<()>(key, |_| true) {
            return Ok(stored.folder);
        }
        let draft = self.cache.begin(key)?;
        store::make_private_folder(&draft.folder()).cannot("create", draft.folder())?;
        self.write(&draft.folder(), contents)?;
        Ok(draft.publish(())?.folder)
    }
}

fn short_name(sample: &Sample) -> Result<String> {
    let key = Key::of_bytes(Source::Bytes(sample.new_bytes())).cannot("read", "the input")?;
    Ok(key.to_string()[..NAME_DIGITS].into())
}
