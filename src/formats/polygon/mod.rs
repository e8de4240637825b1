//! Reads Polygon packages: `problem.xml` and the files that it names.

mod assets;
mod resources;
mod self_tests;
mod testset;
pub(super) mod xml;

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use resources::Resources;
use xml::{Document, Element};

use super::package::{NO_REFERENCE, NO_VALIDATOR, PackageFormat, PackageSource, ReadPackage};
use super::settings_files;
use crate::error::Result;
use crate::files;
use crate::formats::BAD_TIME_LIMIT;
use crate::model::{Checker, Code, Diagnostic, Limits, PointScale, SettingsLayer};
use crate::units::{self, Bytes};

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[MARKER],
    recognises: |_| true,
    needs: "nothing else",
    data_folder: "tests",
    read,
};

const MARKER: &str = "problem.xml";
const MOST_MEMORY: u64 = 1 << 40;

fn read(source: PackageSource) -> Result<ReadPackage> {
    parse(&files::read_text(&settings_files::locate(source.folder, MARKER)?)?, source)
}

#[cfg(fuzzing)]
pub(crate) fn parse_for_fuzzing(text: &str, folder: &Path) {
    let _ = parse(
        text,
        PackageSource { folder, scope: "", base: Default::default(), finish: &std::sync::Arc::new },
    );
}

fn parse(text: &str, source: PackageSource) -> Result<ReadPackage> {
    let document = Document::parse(text, &settings_files::locate(source.folder, MARKER)?)?;
    let judging = document.root().child("judging")?;
    if judging.attribute_as_number::<u32>("run-count")?.is_some_and(|count| count > 1) {
        return Err(judging.fault("not judged: multi-pass problems are not supported"));
    }
    let mut read = ReadPackage::new(source.folder, source.scope);
    let testset = main_testset(judging)?;
    for other in judging.children("testset") {
        if !other.is(testset) {
            read.notes.push(unjudged_testset(other));
            read.package.unsupported.push(unjudged_testset(other));
        }
    }
    let assets = document.root().child("assets")?;
    let resources = Resources::of(document.root())?;
    read.package.recipe = resources.for_solutions();
    read.package.solutions = assets::solutions(assets, &resources)?;
    let mut base = source.base.under(&layer(judging, testset, assets, &resources)?);
    // A package that is exported for Windows has that system's line ends.
    base.io.drops_carriage_returns = true;
    base.validation.ignored_codes.push(Code::Crlf);
    base.validation.answer_is_output = base.checking.interactor.is_none();
    testset::read(testset, &base, &resources, source.finish, &mut read)?;
    self_tests::read(assets, &base, source.finish, &mut read)?;
    if base.validation.reference.is_none() {
        read.note_lack(MARKER, NO_REFERENCE);
    }
    if base.validation.validators.is_empty() {
        read.note_lack(MARKER, NO_VALIDATOR);
    }
    read.leave_aside(&["statements"]);
    Ok(read)
}

/// The one called `tests`, or else the first.
fn main_testset(judging: Element) -> Result<Element> {
    match judging.children("testset").find(|testset| testset.attribute("name") == Some("tests")) {
        Some(testset) => Ok(testset),
        None => judging.child("testset"),
    }
}

fn unjudged_testset(testset: Element) -> Diagnostic {
    let cause = format!("the testset `{}` is not judged", testset.attribute("name").unwrap_or_default());
    Diagnostic { code: Code::Unsupported, ..Diagnostic::new(testset.file(), cause) }
}

/// What the package says about all of its cases.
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
        checker: Some(Checker::Outside(vec![assets::checker(assets, resources)?])),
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
    units::seconds(milliseconds / 1000.0).ok_or_else(|| element.fault(BAD_TIME_LIMIT))
}

fn memory_limit(element: Element) -> Result<Bytes> {
    let bytes: u64 = element.text_as_number()?;
    Ok(Bytes(bytes.min(MOST_MEMORY)))
}

/// The file that solutions use in place of a standard stream, if there is one.
fn stream_file(judging: Element, attribute: &str) -> Result<Option<String>> {
    match judging.attribute(attribute) {
        None | Some("" | "stdin" | "stdout") => Ok(None),
        Some(name) => {
            path_in_package(judging, name)?;
            Ok(Some(name.into()))
        }
    }
}

/// Where a `path` that `element` gives leads.
fn path_in_package(element: Element, path: &str) -> Result<PathBuf> {
    let path = &path.replace('\\', "/");
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(path).components().all(stays_inside) {
        return Err(element.fault(format!("the path `{path}` leads outside the package")));
    }
    Ok(files::folder_of(element.file()).join(path))
}
