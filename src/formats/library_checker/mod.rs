//! Reads the problems of Library Checker: `info.toml`, and the programs around it.

mod info;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use info::{Info, Solution, Test};

use super::package::{PackageFormat, PackageSource, ReadPackage};
use super::settings_files;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{
    ANSWER, BuildFlag, Case, Checker, ContentCheck, Declaration, Diagnostic, Expectation, GeneratorCall,
    Graders, INPUT, JuryProgram, Limits, Origin, PackageSolution, PartSource, Recipe, SettingsLayer,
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
/// The format has no such limit, and some answers are over our usual one.
const LARGEST_OUTPUT: Bytes = Bytes::mib(1024);

fn recognises(folder: &Path) -> bool {
    let has_programs = folder.join("gen").is_dir() || folder.join("sol").is_dir();
    has_programs && settings_files::mentions(settings_files::locate(folder, MARKER), &["timelimit"])
}

fn read(source: PackageSource) -> Result<ReadPackage> {
    let PackageSource { folder, scope, base, finish } = source;
    let mut info = Info::read(&settings_files::locate(folder, MARKER)?)?;
    let problem = Problem::new(folder, &info)?;
    let mut read = ReadPackage::new(folder, scope);
    read.package.recipe = Recipe { is_jury_program: false, ..problem.recipe.clone() };
    read.package.solutions.push(PackageSolution::new(problem.reference(), vec![Expectation::new(&[], &[])]));
    read.package.solutions.extend(info.solutions.iter().map(|solution| problem.solution(solution)));
    read.notes.append(&mut info.warnings);
    read.notes.extend(unlisted_programs(folder, &info)?);

    read.leave_aside(&["task.md"]);

    let mut spec = base.under(&problem.layer(&info));
    spec.scoring.group = read.full_name("").into();
    spec.validation.answer_is_output = true;
    let spec = finish(spec);
    for test in &info.tests {
        for index in 0..test.count {
            let id = read.full_name(&format!("in/{}", test.case_name(index)));
            if test.name == "example.in" {
                read.samples.insert(id.as_str().into());
            }
            read.cases.push(Case::declared(id, problem.declaration(test, index), Arc::clone(&spec)));
        }
    }
    let mut root = read.new_group("", "");
    root.cases = read.cases.len();
    read.groups.push(root);
    Ok(read)
}

struct Problem<'a> {
    folder: &'a Path,
    /// What all of its programs have in common.
    recipe: Recipe,
    /// By a file's name.
    hashes: BTreeMap<String, String>,
}

impl<'a> Problem<'a> {
    fn new(folder: &'a Path, info: &Info) -> Result<Self> {
        let recipe = Recipe {
            is_jury_program: true,
            flags: vec![BuildFlag::new("cpp", "-std=c++17")],
            headers: common_headers(folder).into_iter().collect(),
            made_header: Some((folder.join("params.h"), info.params_header.as_str().into())),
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

    fn solution(&self, solution: &Solution) -> PackageSolution {
        let mut recipe = self.program(Path::new("sol").join(&solution.name));
        if solution.is_function {
            let folder = self.folder.join("grader");
            recipe.graders =
                Graders { files: files::visible_entries(&folder).unwrap_or_default(), modules: Vec::new() };
            recipe.headers.push(folder);
        }
        PackageSolution::new(recipe, vec![solution.expectation.clone()])
    }

    fn layer(&self, info: &Info) -> SettingsLayer {
        SettingsLayer {
            checker: Some(Checker::Outside(vec![JuryProgram::new(PROTOCOL, self.program(&info.checker))])),
            validators: Some(vec![JuryProgram::new(PROTOCOL, self.program(&info.verifier))]),
            reference: Some(self.reference()),
            time: Some(info.time),
            output: Some(LARGEST_OUTPUT),
            jury_limits: Some(Limits::generous(Bytes::mib(8))),
            ..SettingsLayer::default()
        }
    }

    fn declaration(&self, test: &Test, index: u32) -> Declaration {
        let name = test.case_name(index);
        let input_name = format!("{name}.in");
        let answer_name = format!("{name}.out");
        let origin = Origin { file: self.folder.join(MARKER), line: Some(test.line) };
        let input_place = self.folder.join("in").join(&input_name);
        let mut declaration =
            Declaration::new(origin, input_place, self.folder.join("out").join(&answer_name));
        if test.is_copied() {
            declaration.given.insert(INPUT, PartSource::Copy(self.folder.join("gen").join(&input_name)));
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

/// The repository's `common` folder, which holds `testlib.h` and `random.h`.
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

/// Library Checker's own tool objects to these as well.
fn unlisted_programs(folder: &Path, info: &Info) -> Result<Vec<Diagnostic>> {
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
