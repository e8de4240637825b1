//! Chooses which files of a project are handed to the compiler.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::build::assignment::RENAMED_MAIN;
use crate::build::evidence::functions::{defined_names, names_before_brackets};
use crate::build::evidence::{EntryPoint, SourceFile, Survey};
use crate::build::languages::{Syntax, has_extension, is_header};
use crate::build::sources::{Sources, parent};
use crate::model::Language;

pub(super) fn is_c(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c")
}

/// `units` and the folder's assembly files, if it has any. One named like a unit is the compiler's own output.
pub(super) fn with_assembly(sources: &Sources, units: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let is_written_by_hand = |path: &&Path| {
        has_extension(path, &["s"]) && units.iter().all(|unit| unit.file_stem() != path.file_stem())
    };
    let assembly: Vec<PathBuf> = sources.paths().filter(is_written_by_hand).map(PathBuf::from).collect();
    if assembly.is_empty() { None } else { Some([units, &assembly].concat()) }
}

/// A lone file starts the program, unless a package has laid a driver beside it.
pub(super) fn main_beside(single: &Path, survey: &Survey, entry: &EntryPoint) -> PathBuf {
    match entry.file() {
        Some(file) if survey.files.len() > 1 && file.syntax == Syntax::of(single) => file.path.into(),
        _ => single.into(),
    }
}

/// The sets of files to try, likeliest first. Names can mislead, so wider and narrower sets follow.
pub(super) fn sets(
    sources: &Sources,
    survey: &Survey,
    name: &str,
    language: &Language,
    main: Option<&Path>,
) -> Vec<Vec<PathBuf>> {
    let is_main = |file: &SourceFile| Some(file.path) == main;
    let is_in_language = |file: &&SourceFile| {
        let is_in_package =
            file.syntax != Syntax::Go || main.is_none_or(|main| parent(main) == parent(file.path));
        let is_owned = language.has_extension_of(file.path) || (name == "cpp" && is_c(file.path));
        is_owned && is_in_package && !file.path.ends_with("module-info.java")
    };
    let files: Vec<&SourceFile> = survey.files.iter().filter(is_in_language).collect();
    let is_included = |file: &SourceFile| file.syntax == Syntax::C && file.is_imported;
    if sources.has_grader {
        // A solution with a `main` of its own must clash with the grader's, as it would in the contest.
        let linked = files.iter().filter(|file| !is_included(file));
        return vec![linked.map(|file| file.path.into()).collect()];
    }
    let is_rival = |file: &SourceFile| {
        main.is_some() && file.can_start && !language.is_interpreted() && file.syntax != Syntax::Unknown
    };
    let reachable = main.map(|main| survey.reachable_from(main)).unwrap_or_default();
    let is_called =
        |file: &SourceFile| sources.has_driver && (!file.is_aside || sources.overlaid.contains(file.path));
    let rules: [&dyn Fn(&SourceFile) -> bool; 6] = [
        // A driver calls the student's files, whether or not those have a `main` for trying them out.
        &|file| !is_included(file) && (is_called(file) || (!file.is_aside && !is_rival(file))),
        &|file| !file.is_aside && !is_included(file) && !is_rival(file),
        // Another `main` may stand inside an `#ifdef`.
        &|file| !file.is_aside && !is_included(file),
        &|file| !is_included(file) && !is_rival(file),
        // A file that nothing uses may be broken, or an old copy.
        &|file| reachable.contains(&file.path) && !is_included(file) && (is_called(file) || !is_rival(file)),
        &|_| true,
    ];
    let mut sets: Vec<Vec<PathBuf>> = Vec::new();
    for rule in rules {
        let chosen = files.iter().filter(|file| is_main(file) || rule(file));
        let mut set: Vec<PathBuf> = chosen.map(|file| file.path.into()).collect();
        for own in sources.single.as_deref().into_iter().chain(main) {
            if !set.iter().any(|unit| unit == own)
                && !files.iter().any(|file| file.path == own && is_included(file))
            {
                set.push(own.into());
            }
        }
        if !set.is_empty() && !sets.contains(&set) {
            sets.push(set);
        }
    }
    if sources.has_driver && !sets.is_empty() {
        let calls = Calls::of(sources, &sets[0], &reachable);
        // The student's own program for trying the work out may be broken.
        let is_a_trial = |unit: &PathBuf| has_own_main(sources, unit) && !calls.may_lead_to(unit);
        let without_trials: Vec<PathBuf> = sets[0].iter().filter(|unit| !is_a_trial(unit)).cloned().collect();
        if !sets.contains(&without_trials) {
            sets.push(without_trials);
        }
        sets.retain(|set| calls.are_served_by(set));
    }
    if let Some(first) = sets.first()
        && sources.single.is_none()
        && let Some(fuller) = with_other_parts(sources, survey, language, first)
    {
        sets.push(fuller);
    }
    if sets.is_empty() { vec![Vec::new()] } else { sets }
}

/// `units`, and the sources of other problems that they call or whose headers they include.
fn with_other_parts(
    sources: &Sources,
    survey: &Survey,
    language: &Language,
    units: &[PathBuf],
) -> Option<Vec<PathBuf>> {
    let c_units: Vec<&Path> =
        units.iter().map(PathBuf::as_path).filter(|unit| Syntax::of(unit) == Syntax::C).collect();
    let reachable: Vec<&Path> = c_units.iter().flat_map(|unit| survey.reachable_from(unit)).collect();
    let code: String = c_units.iter().map(|unit| sources.text(unit)).collect();
    let mut called = names_before_brackets(&code);
    called.remove("main");
    let is_needed = |path: &&PathBuf| {
        let is_called = || defined_names(&sources.text(path)).iter().any(|name| called.contains(name));
        language.has_extension_of(path)
            && Syntax::of(path) == Syntax::C
            && (reachable.contains(&path.as_path()) || is_called())
    };
    let more: Vec<PathBuf> = sources.companions.iter().filter(is_needed).cloned().collect();
    if more.is_empty() { None } else { Some([units, &more].concat()) }
}

fn has_own_main(sources: &Sources, unit: &Path) -> bool {
    sources.text(unit).contains(RENAMED_MAIN)
}

/// What a driver needs of the student's files. A narrower set must keep one file of each list. Otherwise a `strlen.c`
/// that does not compile would be left out, and the C library would be graded.
struct Calls {
    /// For each function that it calls, the files that seem to define it.
    definers: Vec<Vec<PathBuf>>,
    /// All that may hold the work.
    own: Vec<PathBuf>,
}

impl Calls {
    fn of(sources: &Sources, units: &[PathBuf], reachable: &[&Path]) -> Self {
        let mut own: Vec<PathBuf> =
            units.iter().filter(|unit| !sources.overlaid.contains(*unit)).cloned().collect();
        let teachers: String = sources.overlaid.iter().map(|path| sources.text(path)).collect();
        let mut called = names_before_brackets(&teachers);
        called.remove("main");
        let mut definers: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for unit in &own {
            let text = sources.text(unit);
            let stem = unit.file_stem().unwrap_or_default().to_string_lossy();
            for name in defined_names(&text).into_iter().chain([&*stem]).filter(|name| called.contains(name))
            {
                definers.entry(name.into()).or_default().push(unit.clone());
            }
        }
        // All of the work may be in a header, and the sources only try it out.
        if reachable.iter().any(|path| is_header(path) && !sources.overlaid.contains(*path)) {
            own.retain(|unit| !has_own_main(sources, unit));
        }
        Self { definers: definers.into_values().collect(), own }
    }

    fn may_lead_to(&self, unit: &PathBuf) -> bool {
        self.definers.iter().any(|files| files.contains(unit))
    }

    fn are_served_by(&self, set: &[PathBuf]) -> bool {
        let keeps_one = |files: &Vec<PathBuf>| files.iter().any(|file| set.contains(file));
        self.definers.iter().all(keeps_one) && (self.own.is_empty() || keeps_one(&self.own))
    }
}
