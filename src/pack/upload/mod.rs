//! Makes the zip of an ICPC problem package that DOMjudge or Kattis imports.
//!
//! Neither system runs generators, and each reads only part of the format. So [`limitations`] refuses what a system
//! would judge differently, [`layout`] chooses the files, and [`settings`] rewrites the YAML in that system's terms.
//! The package must pass `validate` and a fresh run, and [`compare`] then checks that the zip has the same cases.

mod compare;
mod layout;
mod limitations;
mod settings;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use super::contents;
use crate::cancel::Cancel;
use crate::context::{Context, FileAccess};
use crate::discover::{self, icpc};
use crate::error::{Error, IoContext, Result};
use crate::event::Event;
use crate::exec::Pool;
use crate::files::Content;
use crate::lms::export::Destination;
use crate::model::{Case, IsolationMode, Package, Report, SettingsLayer, Suite};
use crate::plan::{Plan, Request};
use crate::report::audience::Audience;
use crate::report::progress::ProgressSink;
use crate::run::{Harness, RunOptions};
use crate::validate::{self, ValidateOptions, ValidationReport};
use layout::Layout;
use settings::ProblemYaml;

/// A system that problems are uploaded to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ContestSystem {
    Domjudge,
    Kattis,
}

/// How far packing got. A zip was written only if there is a `summary`.
pub(crate) struct UploadReport {
    pub(crate) validation: ValidationReport,
    /// The run of the package's submissions. There is none if the validation failed.
    pub(crate) run: Option<Report>,
    pub(crate) summary: Option<UploadSummary>,
}

/// What a zip holds.
pub(crate) struct UploadSummary {
    pub(crate) cases: usize,
    pub(crate) time_limit: Duration,
    /// What the setter should know about it, such as what was left out.
    pub(crate) notes: Vec<String>,
}

/// A package that is being packed for one system.
#[derive(Clone, Copy)]
struct Upload<'a> {
    system: ContestSystem,
    suite: &'a Suite,
    package: &'a Package,
    yaml: &'a ProblemYaml,
}

/// Validates and judges the package at `path`, and writes its zip if it passes both.
pub(crate) fn write_upload(
    path: &Path,
    system: ContestSystem,
    out: Destination,
    isolation: IsolationMode,
    cancel: &Cancel,
) -> Result<UploadReport> {
    let afresh = SettingsLayer { reuse: Some(false), ..SettingsLayer::default() };
    let mut suite = read_package(path, &afresh)?;
    let yaml = &ProblemYaml::read(&suite.packages[0].path)?;
    limitations::check(Upload::new(system, &suite, yaml))?;

    let context = Context::new(Pool::new(isolation, cancel)?, &suite, FileAccess::default())?;
    let validation = validate::validate(&context, &mut suite, ValidateOptions::checking(Audience::Everyone))?;
    cancel.check()?;
    if validation.has_errors() {
        return Ok(UploadReport { validation, run: None, summary: None });
    }

    let mut plan = Plan::new(Request { paths: vec![path.into()], flags: afresh, ..Request::default() })?;
    let mut progress = ProgressSink::default();
    let listener = |event: &Event| progress.take(event);
    let report = Harness::new(isolation, cancel)?.run(&mut plan, RunOptions::default(), listener)?.report;
    drop(progress);
    let margins = report.packages.first().and_then(|package| package.time_limit.as_ref());
    let summary = match margins.filter(|_| report.passed()) {
        Some(margins) => {
            let time_limit = Duration::from_secs_f64(margins.limit_ms / 1000.0);
            Some(Upload::new(system, &suite, yaml).write(&context, time_limit, out)?)
        }
        None => None,
    };
    Ok(UploadReport { validation, run: Some(report), summary })
}

/// Reads `path`, which must be one whole ICPC package.
fn read_package(path: &Path, flags: &SettingsLayer) -> Result<Suite> {
    let suite = discover::discover(&[path.into()], flags, &[])?;
    let cause = match &suite.packages[..] {
        [] => "this is no problem package; `casejudge init --package` shows what one has",
        [package] if !icpc::is_package(&package.path) => {
            "only a package in the ICPC/Kattis format can be packed for upload, and this is in another"
        }
        [package]
            if package.cases.len() == suite.cases.len() && suite.cases.iter().all(|case| case.selected) =>
        {
            return Ok(suite);
        }
        _ => "a zip holds one whole problem, so name one problem's folder",
    };
    Err(Error::content(path, None, cause))
}

impl<'a> Upload<'a> {
    fn new(system: ContestSystem, suite: &'a Suite, yaml: &'a ProblemYaml) -> Self {
        Self { system, suite, package: &suite.packages[0], yaml }
    }

    fn cases(self) -> &'a [Case] {
        &self.suite.cases
    }

    /// The error for something at `path` that keeps the package from being uploaded.
    fn refusal(self, path: &Path, cause: impl fmt::Display) -> Error {
        let message = Error::content(path, None, format!("no zip was written for {}: {cause}", self.system));
        Error::setup(self.suite.with_archive_names(&message.to_string()))
    }

    fn write(self, context: &Context, time_limit: Duration, out: Destination) -> Result<UploadSummary> {
        let Layout { items, notes, .. } = Layout::of(self, context, time_limit)?;
        let scratch = tempfile::tempdir().cannot("make a temporary folder for", out.path)?;
        let zip = scratch.path().join("problem.zip");
        let top = layout::top_folder(self);
        let named = Vec::from_iter(items.iter().map(|(name, item)| (top.join(name), item)));
        contents::write_zip(&named, &zip, context.cancel())?;
        compare::with_original(self, &zip, context, time_limit)?;
        out.write_from(Content::open(&zip)?.source())?;
        Ok(UploadSummary { cases: self.cases().len(), time_limit, notes })
    }
}

impl fmt::Display for ContestSystem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Domjudge => "DOMjudge",
            Self::Kattis => "Kattis",
        })
    }
}
