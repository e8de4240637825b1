//! Reads Polygon packages, which `problem.xml` describes completely.
//!
//! This file reads the limits and the input and output files. `assets` reads the programs and how they are
//! built, `testset` reads the cases with their points and groups, and `self_tests` reads the tests of the
//! validators and the checker. Polygon often exports a package without its generated tests and answers, so
//! every case is declared and can be made.

mod assets;
mod self_tests;
mod testset;

use std::time::Duration;

use assets::Resources;

use super::package::{
    BAD_TIME_LIMIT, LoadedPackage, NO_REFERENCE, NO_VALIDATOR, PackageFormat, PackageSource,
};
use super::settings_files;
use super::xml::{Element, XmlFile};
use crate::error::Result;
use crate::files;
use crate::model::{Checker, Diagnostic, FindingCode, Limits, PointScale, SettingsLayer};
use crate::units::{self, Bytes};

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[MARKER],
    recognises: |_| true,
    needs: "nothing else",
    data_folder: "tests",
    read,
};

const MARKER: &str = "problem.xml";
/// A larger memory limit, in bytes, is reduced to this one.
const MAX_MEMORY: u64 = 1 << 40;

fn read(source: PackageSource) -> Result<LoadedPackage> {
    parse(&files::read_text(&settings_files::locate(source.folder, MARKER)?)?, source)
}

#[cfg(fuzzing)]
pub(crate) fn parse_for_fuzzing(text: &str, folder: &std::path::Path) {
    let _ = parse(
        text,
        PackageSource { folder, scope: "", base: Default::default(), apply_overrides: &std::sync::Arc::new },
    );
}

/// Reads a package, given the `text` of its `problem.xml`.
fn parse(text: &str, source: PackageSource) -> Result<LoadedPackage> {
    let document = XmlFile::parse(text, &settings_files::locate(source.folder, MARKER)?)?;
    let judging = document.root().child("judging")?;
    if judging.attribute_as_number::<u32>("run-count")?.is_some_and(|count| count > 1) {
        return Err(judging.error("not judged: multi-pass problems are not supported"));
    }
    let mut loaded = LoadedPackage::new(source.folder, source.scope);
    let testset = main_testset(judging)?;
    for other in judging.children("testset") {
        if !other.is(testset) {
            loaded.notes.push(unjudged_testset(other));
            loaded.package.unsupported.push(unjudged_testset(other));
        }
    }
    let assets = document.root().child("assets")?;
    let resources = Resources::of(document.root())?;
    loaded.package.recipe = resources.for_solutions();
    let mut base = source.base.with_layer(&layer(judging, testset, assets, &resources)?);
    // A package that was exported for Windows has CRLF line ends.
    base.io.drops_carriage_returns = true;
    base.validation.ignored_codes.push(FindingCode::Crlf);
    base.validation.answer_is_output = base.checking.interactor.is_none();
    testset::read(testset, &base, &resources, source.apply_overrides, &mut loaded)?;
    assets::add_solutions(assets, testset, &resources, &mut loaded)?;
    self_tests::read(assets, &base, source.apply_overrides, &mut loaded)?;
    if base.validation.reference.is_none() {
        loaded.record_missing(MARKER, NO_REFERENCE);
    }
    if base.validation.validators.is_empty() {
        loaded.record_missing(MARKER, NO_VALIDATOR);
    }
    Ok(loaded)
}

/// Returns the testset to judge: the one called `tests`, or else the first.
fn main_testset(judging: Element) -> Result<Element> {
    match judging.children("testset").find(|testset| testset.attribute("name") == Some("tests")) {
        Some(testset) => Ok(testset),
        None => judging.child("testset"),
    }
}

fn unjudged_testset(testset: Element) -> Diagnostic {
    let cause = format!("the testset `{}` is not judged", testset.attribute("name").unwrap_or_default());
    Diagnostic { code: FindingCode::Unsupported, ..Diagnostic::new(testset.file(), cause) }
}

/// Returns the settings that all cases of the package share.
fn layer(
    judging: Element,
    testset: Element,
    assets: Element,
    resources: &Resources,
) -> Result<SettingsLayer> {
    let time = testset.child("time-limit")?;
    let point_scale = match judging.attribute("treat-points-from-checker-as-percent") {
        Some("true") => PointScale::Percent,
        _ => PointScale::Absolute,
    };
    Ok(SettingsLayer {
        checker: Some(Checker::External(vec![assets::checker(assets, resources)?])),
        interactor: assets::interactor(assets, resources)?,
        validators: Some(assets::validators(assets, resources)?),
        reference: assets::reference(assets, resources)?,
        time: Some(time_limit(time)?),
        memory: Some(memory_limit(testset.child("memory-limit")?)?),
        jury_limits: Some(Limits::generous(Bytes::mib(256))),
        input_file: stream_file(judging, "input-file")?,
        output_file: stream_file(judging, "output-file")?,
        point_scale: Some(point_scale),
        ..SettingsLayer::default()
    })
}

fn time_limit(element: Element) -> Result<Duration> {
    let milliseconds: f64 = element.text_as_number()?;
    units::seconds(milliseconds / 1000.0).ok_or_else(|| element.error(BAD_TIME_LIMIT))
}

fn memory_limit(element: Element) -> Result<Bytes> {
    let bytes: u64 = element.text_as_number()?;
    Ok(Bytes(bytes.min(MAX_MEMORY)))
}

/// Returns the file that solutions use in place of a standard stream, if `attribute` names one.
fn stream_file(judging: Element, attribute: &str) -> Result<Option<String>> {
    match judging.attribute(attribute) {
        None | Some("" | "stdin" | "stdout") => Ok(None),
        Some(name) => {
            judging.path_in_package(name)?;
            Ok(Some(name.into()))
        }
    }
}
