//! Reads the problems of Library Checker.
//!
//! `info` parses `info.toml`, which lists the generators and the solutions. This file finds the programs
//! around it and declares the cases. The repository has no generated data, so every case is declared, and is
//! checked against `hash.json` once it is made.

mod info;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use info::{ProblemInfo, SolutionEntry, TestEntry};

use super::package::{LoadedPackage, PackageFormat, PackageSource};
use super::settings_files;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{
    ANSWER, BuildFlag, Case, Checker, ContentCheck, Declaration, Diagnostic, Expectation, GeneratorCall,
    Graders, INPUT, JuryProgram, Limits, PackageSolution, PartSource, Recipe, SettingsLayer, SourceLocation,
};
use crate::protocol::library_checker::NAME as PROTOCOL;
use crate::units::Bytes;

pub(super) const FORMAT: PackageFormat = PackageFormat {
    markers: &[MARKER],
    recognises,
    needs: "a `timelimit`, and `gen` or `sol`",
    data_folder: "in",
    read,
};

const MARKER: &str = "info.toml";
const HASHES: &str = "hash.json";
const REFERENCE: &str = "correct.cpp";
/// The output limit. The format has none, and some answers are larger than our default.
const OUTPUT_LIMIT: Bytes = Bytes::mib(1024);

/// Returns whether a folder with an `info.toml` is a problem. Other tools use that file name too.
fn recognises(folder: &Path) -> bool {
    let has_programs = folder.join("gen").is_dir() || folder.join("sol").is_dir();
    has_programs && settings_files::mentions(settings_files::locate(folder, MARKER), &["timelimit"])
}

fn read(source: PackageSource) -> Result<LoadedPackage> {
    let PackageSource { folder, scope, base, apply_overrides } = source;
    let mut info = ProblemInfo::read(&settings_files::locate(folder, MARKER)?)?;
    let problem = ProblemFolder::new(folder, &info)?;
    let mut loaded = LoadedPackage::new(folder, scope);
    loaded.package.recipe = Recipe { is_jury_program: false, ..problem.recipe.clone() };
    loaded
        .package
        .solutions
        .push(PackageSolution::new(problem.reference(), vec![Expectation::new(&[], &[])]));
    loaded.package.solutions.extend(info.solutions.iter().map(|solution| problem.solution(solution)));
    loaded.notes.append(&mut info.warnings);
    loaded.notes.extend(unlisted_programs(folder, &info)?);

    let mut spec = base.with_layer(&problem.layer(&info));
    spec.scoring.group = loaded.full_name("").into();
    spec.validation.answer_is_output = true;
    let spec = apply_overrides(spec);
    for test in &info.tests {
        for index in 0..test.count {
            let id = loaded.full_name(&format!("in/{}", test.case_name(index)));
            if test.name == "example.in" {
                loaded.samples.insert(id.as_str().into());
            }
            loaded.cases.push(Case::declared(id, problem.declaration(test, index), Arc::clone(&spec)));
        }
    }
    let mut root = loaded.new_group("", "");
    root.cases = loaded.cases.len();
    loaded.groups.push(root);
    Ok(loaded)
}

/// The folder of one problem.
struct ProblemFolder<'a> {
    folder: &'a Path,
    /// The build settings that all of its programs share.
    recipe: Recipe,
    /// The SHA-256 of each input and answer, by file name.
    hashes: BTreeMap<String, String>,
}

impl<'a> ProblemFolder<'a> {
    fn new(folder: &'a Path, info: &ProblemInfo) -> Result<Self> {
        let recipe = Recipe {
            is_jury_program: true,
            flags: vec![BuildFlag::new("cpp", "-std=c++17")],
            headers: common_headers(folder).into_iter().collect(),
            generated_header: Some((folder.join("params.h"), info.params_header.as_str().into())),
            ..Recipe::default()
        };
        Ok(Self { folder, recipe, hashes: hashes(&settings_files::locate(folder, HASHES)?)? })
    }

    fn program(&self, path: impl AsRef<Path>) -> Recipe {
        Recipe { path: self.folder.join(path), ..self.recipe.clone() }
    }

    fn reference(&self) -> Recipe {
        self.program(Path::new("sol").join(REFERENCE))
    }

    fn solution(&self, solution: &SolutionEntry) -> PackageSolution {
        let mut recipe = self.program(Path::new("sol").join(&solution.name));
        if solution.is_function {
            let folder = self.folder.join("grader");
            recipe.graders =
                Graders { files: files::visible_entries(&folder).unwrap_or_default(), modules: Vec::new() };
            recipe.headers.push(folder);
        }
        PackageSolution::new(recipe, vec![solution.expectation.clone()])
    }

    fn layer(&self, info: &ProblemInfo) -> SettingsLayer {
        SettingsLayer {
            checker: Some(Checker::External(vec![JuryProgram::new(PROTOCOL, self.program(&info.checker))])),
            validators: Some(vec![JuryProgram::new(PROTOCOL, self.program(&info.verifier))]),
            reference: Some(self.reference()),
            time: Some(info.time),
            output: Some(OUTPUT_LIMIT),
            jury_limits: Some(Limits::generous(Bytes::mib(8))),
            ..SettingsLayer::default()
        }
    }

    /// Declares how case `index` of `test` is made, and the hashes that its files must have.
    fn declaration(&self, test: &TestEntry, index: u32) -> Declaration {
        let name = test.case_name(index);
        let input_name = format!("{name}.in");
        let answer_name = format!("{name}.out");
        let origin = SourceLocation { file: self.folder.join(MARKER), line: Some(test.line) };
        let input_path = self.folder.join("in").join(&input_name);
        let mut declaration =
            Declaration::new(origin, input_path, self.folder.join("out").join(&answer_name));
        if test.is_copied() {
            declaration
                .provided_parts
                .insert(INPUT, PartSource::Copy(self.folder.join("gen").join(&input_name)));
        } else {
            let generator = Arc::new(self.program(Path::new("gen").join(&test.name)));
            declaration.generator = Some(GeneratorCall::new(generator, vec![index.to_string()]));
        }
        for (part, name) in [(INPUT, input_name), (ANSWER, answer_name)] {
            if let Some(hex) = self.hashes.get(&name) {
                declaration.content_checks.push(ContentCheck::Sha256 {
                    part,
                    hex: hex.clone(),
                    origin: self.folder.join(HASHES),
                });
            }
        }
        declaration
    }
}

/// Finds the repository's `common` folder, which has `testlib.h` and `random.h`.
fn common_headers(folder: &Path) -> Option<PathBuf> {
    let resolved = files::resolve(folder);
    resolved.ancestors().map(|above| above.join("common")).find(|common| common.join("testlib.h").is_file())
}

fn hashes(path: &Path) -> Result<BTreeMap<String, String>> {
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let parsed = serde_json::from_str(&files::read_text(path)?);
    parsed.map_err(|error| Error::content(path, Some(error.line() as u64), error))
}

/// Returns a note for each source in `gen` or `sol` that `info.toml` does not list. Library Checker's tool
/// reports these too.
fn unlisted_programs(folder: &Path, info: &ProblemInfo) -> Result<Vec<Diagnostic>> {
    let generators = info.tests.iter().map(|test| test.name.as_str()).collect();
    let solutions = info.solutions.iter().map(|solution| solution.name.as_str()).chain([REFERENCE]).collect();
    let listed: [(&str, Vec<&str>); 2] = [("gen", generators), ("sol", solutions)];
    let mut notes = Vec::new();
    for (subfolder, names) in listed.into_iter().filter(|(name, _)| folder.join(name).is_dir()) {
        for path in files::visible_entries(&folder.join(subfolder))? {
            let name = files::name_of(&path);
            if name.ends_with(".cpp") && !names.contains(&name.as_str()) {
                notes.push(Diagnostic::new(&path, format!("not run: {MARKER} does not list it")));
            }
        }
    }
    Ok(notes)
}
