//! Everything that can be found out about one case by itself.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::hygiene::{self, Blanks, Tidied};
use super::{Validator, programs};
use crate::checkers::{Comparison, Outcome, Source};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::findings::{Code, Finding};
use crate::judge::Loaded;
use crate::problems::Problem;
use crate::suite::{self, Case, Checker, Fault};
use crate::units::Bytes;

/// A larger file is not looked at for line ends and the like.
const LARGEST_TIDIED: Bytes = Bytes::mib(128);

#[derive(Default)]
pub(super) struct Inspection {
    pub(super) findings: Vec<Finding>,
    pub(super) fixed: Vec<PathBuf>,
    pub(super) written: Option<PathBuf>,
    /// Equal for inputs that are the same test.
    pub(super) identity: Option<u128>,
    pub(super) classes: Option<[usize; 2]>,
}

impl Inspection {
    pub(super) fn add(&mut self, code: Code, file: &Path, line: Option<u64>, message: impl ToString) {
        self.findings.push(Finding::new(code, file, line, message));
    }

    /// `None` if that failed, which is then a finding.
    fn or_report<T>(&mut self, code: Code, file: &Path, attempt: Result<T>) -> Option<T> {
        let report = |error: Error| {
            let (line, cause) =
                if code == Code::CannotCheck { (None, error.to_string()) } else { error.without_file() };
            self.add(code, file, line, cause);
        };
        attempt.map_err(report).ok()
    }
}

impl Validator<'_> {
    pub(super) fn inspect(&self, case: &Case, problem: Option<&'static dyn Problem>) -> Inspection {
        let mut inspection = Inspection::default();
        match case.fault.as_deref() {
            Some(Fault::NoInput) => {
                inspection.add(Code::MissingInput, &case.input, None, "this answer has no input")
            }
            Some(Fault::Unusable(cause)) => inspection.add(Code::NameCollision, &case.input, None, cause),
            None => _ = self.inspect_files(case, problem, &mut inspection),
        }
        inspection
    }

    /// Stops early, with `None`, where a finding leaves nothing more to check.
    fn inspect_files(
        &self,
        case: &Case,
        problem: Option<&'static dyn Problem>,
        found: &mut Inspection,
    ) -> Option<()> {
        let input = found.or_report(Code::Unreadable, &case.input, Content::open(&case.input))?;
        let mut loaded = Loaded::new(&case.settings, input, &case.input).on_disk();
        loaded.problem = problem;
        let is_valid = self.inspect_input(&mut loaded, found).is_some();
        let solved = loaded.instance.as_ref().and_then(|instance| {
            let (classes, solved) = instance.classify();
            (found.identity, found.classes) = (Some(instance.identity()), Some(classes));
            instance
                .oddities()
                .into_iter()
                .for_each(|oddity| found.add(Code::BeyondConstraints, &case.input, None, oddity));
            solved
        });
        let Some(path) = case.answer.as_deref() else {
            return self.supply_answer(&loaded, solved, is_valid, found);
        };
        let mut answer = found.or_report(Code::Unreadable, path, Content::open(path))?;
        let is_opaque = case.settings.judging_helpers().next().is_some();
        if answer.is_empty() && solved.is_none() && !is_opaque {
            found.add(Code::EmptyFile, path, None, "the answer is empty");
        }
        let blanks = if is_opaque { Blanks::MaybeData } else { Blanks::Meaningless };
        self.tidy(&loaded, path, &mut answer, found, |bytes| hygiene::tidy(bytes, blanks));
        (loaded.answer, loaded.answer_path) = (Some(answer), Some(path));
        let objection = is_valid.then(|| self.objection(&mut loaded, solved))?;
        if let Some((line, message)) = found.or_report(Code::CannotCheck, path, objection)? {
            found.add(Code::WrongAnswer, path, line, message);
        }
        Some(())
    }

    /// `None` if the input is not valid.
    fn inspect_input(&self, loaded: &mut Loaded, found: &mut Inspection) -> Option<()> {
        let path = loaded.input_path;
        found.or_report(Code::InvalidInput, path, loaded.understand(false))?;
        let clean = loaded.instance.as_ref().map(|instance| instance.clean_text());
        let mut input = std::mem::replace(&mut loaded.input, Content::Small(Vec::new()));
        let plain = self.tidy(loaded, path, &mut input, found, |bytes| match &clean {
            Some(clean) => hygiene::tidy_to(bytes, clean.as_bytes()),
            None => hygiene::tidy(bytes, Blanks::MaybeData),
        });
        if clean.is_none() {
            let hash = plain.map_or_else(|| input.fingerprint(), |plain| Content::Small(plain).fingerprint());
            let context =
                format!("{:?}", (&loaded.settings.home, &loaded.settings.arguments, &loaded.settings.files));
            found.identity = hash.ok().map(|hash| {
                u128::from(hash) << 64 | u128::from(xxhash_rust::xxh3::xxh3_64(context.as_bytes()))
            });
        }
        if input.is_empty() {
            found.add(Code::EmptyFile, path, None, "the input is empty");
        }
        loaded.input = input;
        let rejection =
            found.or_report(Code::CannotCheck, path, programs::input_rejection(self.judge, loaded))?;
        rejection.map_or(Some(()), |(line, message)| {
            found.add(Code::InvalidInput, path, line, message);
            None
        })
    }

    /// Reports the file's flaws, or mends them under `--fix`. Returns the clean form if the file is left unclean.
    fn tidy(
        &self,
        loaded: &Loaded,
        path: &Path,
        content: &mut Content,
        found: &mut Inspection,
        tidy: impl FnOnce(&[u8]) -> Tidied,
    ) -> Option<Vec<u8>> {
        // Where every byte counts, no form is cleaner than another.
        if matches!(&loaded.settings.checker, Some(Checker::Compare(comparison)) if comparison.counts_whitespace())
        {
            return None;
        }
        let Tidied { mut flaws, mut clean } = match &*content {
            Content::Small(bytes) => tidy(bytes),
            Content::Large(_) => {
                let bytes = found.or_report(
                    Code::Unreadable,
                    path,
                    content.head(LARGEST_TIDIED.0 as usize + 1).cannot("read", path),
                )?;
                if bytes.len() as u64 > LARGEST_TIDIED.0 {
                    found.add(
                        Code::Unsupported,
                        path,
                        None,
                        format!("over {LARGEST_TIDIED}, so its encoding and line ends were not checked"),
                    );
                    return None;
                }
                tidy(&bytes)
            }
        };
        // A code that is switched off marks a form that the setter wants, so the file is left alone.
        let is_wanted = flaws.iter().any(|flaw| loaded.settings.ignored_codes.contains(&flaw.code));
        if let Some(clean) = clean.take_if(|_| self.options.fix && !is_wanted) {
            found.or_report(Code::CannotCheck, path, files::replace(path, |file| file.write_all(&clean)))?;
            *content = Content::Small(clean);
            found.fixed.push(path.into());
            flaws.retain(|flaw| !flaw.is_fixable);
        }
        for flaw in flaws {
            let finding = Finding::new(flaw.code, path, Some(flaw.line), flaw.message);
            let by_hand = "edit the file; `--fix` leaves it, since this may be part of the data";
            found.findings.push(if flaw.is_fixable && !is_wanted {
                finding
            } else {
                Finding { fix: by_hand, ..finding }
            });
        }
        clean
    }

    /// What speaks against the answer: the built-in solver, the special checker, or the reference solution.
    fn objection(
        &self,
        loaded: &mut Loaded,
        solved: Option<Vec<u8>>,
    ) -> Result<Option<(Option<u64>, String)>> {
        let (Some(answer), Some(path)) = (&loaded.answer, loaded.answer_path) else { return Ok(None) };
        let (outcome, judge_name) = match solved {
            Some(solved) => (
                Some(Comparison::exact().check_sources(answer.source(), Source::Bytes(&solved))),
                "the built-in solver disagrees",
            ),
            None => {
                let instance = loaded.instance.as_ref().filter(|_| !answer.is_empty());
                (
                    instance.and_then(|instance| instance.check(answer.source())),
                    "the checker rejects this output",
                )
            }
        };
        if let Some(Outcome::Rejected(rejection)) = outcome.transpose().cannot("read", path)? {
            let rule = rejection.rule.map(|rule| format!("{rule}: ")).unwrap_or_default();
            return Ok(Some((Some(rejection.line), format!("{judge_name}: {rule}{}", rejection.message))));
        }
        self.reference_objection(loaded)
    }

    fn supply_answer(
        &self,
        loaded: &Loaded,
        solved: Option<Vec<u8>>,
        is_valid: bool,
        found: &mut Inspection,
    ) -> Option<()> {
        let input = loaded.needs_answer().then_some(loaded.input_path)?;
        let answer = match (solved, self.reference(loaded)) {
            _ if !self.options.write_answers || !is_valid => None,
            (Some(solved), _) => Some(Content::Small(solved)),
            (None, Some(reference)) => {
                found.or_report(Code::CannotCheck, input, self.judge.reference_output(loaded, reference))
            }
            (None, None) => None,
        };
        let Some(answer) = answer else {
            let finding = Finding::new(Code::MissingAnswer, input, None, "this input has no answer");
            let can_write = loaded.problem.is_some() || loaded.settings.reference.is_some();
            let with_reference =
                "add the answer, or run `casejudge validate --write-answers --reference SOLUTION`";
            found.findings.push(if can_write { finding } else { Finding { fix: with_reference, ..finding } });
            return None;
        };
        let path = suite::answer_path_for(input);
        found.or_report(Code::CannotCheck, &path, files::create(&path, answer.source()))?;
        found.written = Some(path);
        Some(())
    }
}
