//! Lays the teacher's files over a student's.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use super::caller::{self, Caller};
use super::driver::Drivers;
use super::python_tests::{self, PYTHON_RUNNER};
use super::usage::{self, Usage};
use super::{SCRIPTS, completion, driver, java_packages, parts, python_packages, steers_the_build, versions};
use crate::build::build_dir::BuildDir;
use crate::build::evidence::{code, layout};
use crate::build::languages::{Languages, Syntax, is_header};
use crate::build::sources::{Sources, parent};
use crate::build::start::Start;
use crate::build::{BuildError, ProtectedPaths, script};
use crate::checkers::encoding::{self, Encoding};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, name_text};
use crate::model::{Driver, Recipe, ToolSettings};

/// Reads the overlay with its tests and their data, but without the cases, reports, hand-ins and other programs that
/// lie in its folder.
pub(super) fn read(
    folder: &Path,
    secrets: &ProtectedPaths,
    languages: &Languages,
) -> Result<Sources, BuildError> {
    let mut overlay = Sources::default();
    let root = files::resolve(folder);
    let is_taken = |entry: &DirEntry| {
        let path = entry.path();
        !files::is_junk(entry.file_name())
            && !secrets.is_kept_from_overlay(&root, path, languages.is_code(path) || steers_the_build(path))
    };
    for entry in WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_taken) {
        let entry = entry.cannot("read the overlay", folder)?;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        if entry.file_type().is_dir() {
            overlay.folders.insert(path.into());
        } else if entry.file_type().is_file() {
            // A fault in the teacher's files must not become the student's CE.
            let added = overlay.add(path.into(), entry.path(), languages.is_code(path));
            added.map_err(|error| Error::content(folder, None, error))?;
        }
    }
    if overlay.files.is_empty() {
        return Err(Error::content(
            folder,
            None,
            "the overlay holds no files, apart from any cases, reports, submissions and reference",
        )
        .into());
    }
    // Its Java files get their names here, so that they win over the student's under those too.
    overlay.adapt();
    Ok(overlay)
}

/// Makes plain text of the data files that were saved with a byte order mark, as a class's cases are made.
pub(super) fn decode_data(overlay: &mut Sources) {
    for bytes in overlay.files.values_mut().filter(|bytes| Encoding::detect(bytes) != Encoding::Plain) {
        let text = encoding::decode(bytes);
        // Binary data can start like a mark.
        if text.is_utf8() {
            *bytes = text.replace("\r\n", "\n");
        }
    }
}

/// The name and the text of each source file in the toolset's overlay. One that cannot be read has none.
pub(crate) fn overlay_code(tool_settings: &ToolSettings, secrets: &ProtectedPaths) -> Vec<(String, String)> {
    let Some(folder) = &tool_settings.overlay else { return Vec::new() };
    let languages = Languages::with(&tool_settings.languages);
    let overlay = read(folder, secrets, &languages).unwrap_or_default();
    let code = overlay.paths().filter(|path| languages.is_code(path));
    code.map(|path| (files::name_of(path), overlay.text(path).into())).collect()
}

pub(super) fn without_source() -> BuildError {
    BuildError::Unsupported("it has no source file in a known language to lay the overlay over".into())
}

pub(super) fn lay(
    mut overlay: Sources,
    sources: &mut Sources,
    recipe: &mut Recipe,
    languages: &Languages,
) -> Result<Usage, BuildError> {
    // C may be built with a driver in C++.
    if sources.single.take().is_some_and(|single| Syntax::of(&single) == Syntax::C) {
        recipe.language = None;
    }
    sources.adapt();
    let has_build_file = overlay.paths().any(steers_the_build);
    if let Some(entry) = &recipe.entry {
        versions::prefer_named(sources, entry, languages);
    }
    let own = own_code(sources, &overlay, languages);
    if own.is_empty() && !has_build_file {
        return Err(without_source());
    }
    let has_script = SCRIPTS.iter().any(|name| overlay.has(name));
    let mut drivers = Drivers::default();
    if !has_script && !own.is_empty() {
        drivers = driver::choose(&overlay, sources, &own, recipe, languages)?;
    }
    let tests_not_followed = driver::tests_not_followed(&overlay, &own, &drivers);
    // The teacher's own Makefile may count on all of them, and Python's tests may import any.
    let keeps_all = has_build_file || !drivers.python_tests.is_empty();
    overlay.files.retain(|path, _| keeps_all || !drivers.spare.contains(path));
    if !has_build_file {
        caller::rename_demos(&mut overlay, &drivers.libraries);
    }
    let driver = drivers.start().cloned();
    let mut anchor = anchor(sources, &own, &overlay, driver.as_deref());
    if let Some(driver) = &driver {
        let asked_for = driver::asked_for(&overlay, driver);
        versions::check_only_one(sources, &own, &asked_for, &anchor)?;
        versions::check_not_a_starter(&own, driver, &anchor)?;
        let caller = Caller { overlay: &overlay, driver, tests: &drivers.python_tests, anchor: &anchor };
        caller.name_files(sources, &own, recipe.entry.as_deref());
        match Syntax::of(driver) {
            syntax @ (Syntax::C | Syntax::Go) => caller::rename_mains(sources, syntax),
            Syntax::Java => java_packages::bring_together(sources, &mut overlay, &anchor),
            Syntax::Python => anchor = python_packages::place_for_driver(sources, &asked_for, &anchor),
            _ => {}
        }
    }
    if sources.paths().all(|path| path.starts_with(&anchor)) {
        sources.move_out_of(&std::mem::take(&mut anchor));
    }
    if driver.is_some() || has_build_file {
        sources.files.retain(|path, _| !steers_the_build(path));
    }
    let names_a_file =
        |entry: &str| [&*sources, &overlay].iter().any(|own| parts::has_file_called(own, entry));
    let may_name_a_target =
        has_build_file && recipe.entry.as_deref().is_some_and(|entry| !names_a_file(entry));
    if has_script {
        recipe.entry = None;
    } else if let Some(driver) = &driver
        && !may_name_a_target
    {
        recipe.entry = Some(name_text(anchor.join(driver)));
    }
    sources.has_driver = driver.is_some();
    let mut description = describe(&overlay, &own, &drivers, languages);
    description.has_assertions |= tests_not_followed.is_some();
    description.expects_no_output = recipe.expects_no_output;
    let mut runner = None;
    let replaced = remove_students_copies(sources, &overlay, &anchor);
    let usage = usage::of(&overlay, sources, &drivers, &replaced, languages)?;
    let must_finish = description.has_assertions || description.expects_no_output;
    match &driver {
        Some(driver) if languages.of_file(driver) == Some("python3") => {
            python_tests::remove_students_settings(sources);
            runner = Some(python_tests::runner(&overlay, drivers.chosen.as_deref(), &drivers.python_tests));
            description.writes_status = true;
        }
        Some(driver) => description.writes_status = completion::add_to(&mut overlay, driver, must_finish),
        None => {}
    }
    if recipe.expects_no_output {
        let start = driver.as_deref().or(SCRIPTS.iter().map(Path::new).rfind(|name| overlay.has(name)));
        let may_be_a_test = |path: &Path| {
            let is_script = matches!(Syntax::of(path), Syntax::Python | Syntax::JavaScript);
            layout::is_named_as_test(path)
                || (is_script && !driver::names_wanted(path, &overlay, path).is_empty())
        };
        let unrun = overlay.paths().find(|path| languages.is_code(path) && may_be_a_test(path));
        let silent_start = start.or(unrun).filter(|_| !description.writes_status);
        if let Some(path) = tests_not_followed.as_deref().or(silent_start) {
            return Err(cannot_follow(path));
        }
    }
    sources.driver = Some(Arc::new(description));
    put_over(sources, overlay, &anchor);
    if let Some(runner) = runner {
        sources.companions.insert(anchor.join(PYTHON_RUNNER));
        sources.files.insert(anchor.join(PYTHON_RUNNER), runner);
    }
    Ok(usage)
}

fn describe(overlay: &Sources, own: &[PathBuf], drivers: &Drivers, languages: &Languages) -> Driver {
    let is_text =
        |path: &&Path| languages.is_code(path) || steers_the_build(path) || path.ends_with("Cargo.toml");
    let start = drivers.start().map(PathBuf::as_path);
    let asserts = |path: &Path| {
        let code = code::bare(Syntax::of(path), &overlay.text(path)).to_lowercase();
        code.lines().any(|line| line.contains("assert") && !line.contains("#include"))
    };
    let mut alike = overlay.paths().filter(|path| start.map(Syntax::of) == Some(Syntax::of(path)));
    Driver {
        has_assertions: !drivers.python_tests.is_empty()
            || alike.any(|path| languages.is_code(path) && asserts(path)),
        file_names: overlay.paths().filter(is_text).map(files::name_of).collect(),
        text: overlay.paths().filter(is_text).map(|path| overlay.text(path) + "\n").collect(),
        student_modules: driver::student_modules(overlay, own, drivers),
        ..Driver::default()
    }
}

fn cannot_follow(path: &Path) -> BuildError {
    BuildError::Unsupported(format!(
        "nothing can show that the tests of the overlay's {} ran to their end, since every answer is empty; start \
         them from a `main` or a `run` script, have them print their result last, and make that the answer",
        name_text(path)
    ))
}

/// The student's sources, without copies of the teacher's unless those are all.
fn own_code(sources: &Sources, overlay: &Sources, languages: &Languages) -> Vec<PathBuf> {
    let mut own: Vec<&Path> = sources.own_paths().filter(|path| languages.is_code(path)).collect();
    let is_copy = |path: &Path| overlay.paths().any(|teachers| teachers.file_name() == path.file_name());
    let sieves: [&dyn Fn(&Path) -> bool; 2] = [&is_copy, &layout::is_aside];
    for is_surplus in sieves {
        if !own.iter().all(|path| is_surplus(path)) {
            own.retain(|path| !is_surplus(path));
        }
    }
    own.into_iter().map(PathBuf::from).collect()
}

/// The student's folder that stands for the top of the overlay: the one in which most of the overlay's files, and of
/// those that its driver asks for, are found.
fn anchor(sources: &Sources, own: &[PathBuf], overlay: &Sources, driver: Option<&Path>) -> PathBuf {
    let mut landmarks = driver.map(|driver| driver::asked_for(overlay, driver)).unwrap_or_default();
    landmarks.extend(overlay.paths().map(PathBuf::from));
    let fit = |folder: &Path| {
        // `from add import add` may mean `add/add.py`, but far likelier means `add.py`.
        let weight = |path: &PathBuf| if parent(path) == Path::new("") { 2 } else { 1 };
        let files: usize = landmarks.iter().filter(|path| sources.has(folder.join(path))).map(weight).sum();
        files + overlay.folders.iter().filter(|path| sources.folders.contains(&folder.join(path))).count()
    };
    let holds_all = |folder: &Path| own.iter().all(|path| path.starts_with(folder));
    let folders: BTreeSet<&Path> = own.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let best = folders.into_iter().max_by_key(|folder| {
        let depth = folder.iter().count();
        match fit(folder) {
            0 => (0, holds_all(folder), depth, Reverse(0)),
            found => (found, true, 0, Reverse(depth)),
        }
    });
    best.map(PathBuf::from).unwrap_or_default()
}

/// Takes out the student's files that the overlay has its own version of, also where another folder or a package
/// would let the student's win or clash. Gives the paths, within the overlay, of those whose versions differ.
fn remove_students_copies(sources: &mut Sources, overlay: &Sources, anchor: &Path) -> Vec<PathBuf> {
    let mut replaced = Vec::new();
    for (path, bytes) in &overlay.files {
        let place = anchor.join(path);
        let is_copy = |own: &&Path| {
            let is_namesake = own.file_name() == path.file_name();
            *own == place
                || match Syntax::of(path) {
                    Syntax::Python => *own == place.with_extension("").join("__init__.py"),
                    Syntax::Java if is_namesake => {
                        java_packages::package_of(&sources.text(own))
                            == java_packages::package_of(&overlay.text(path))
                    }
                    Syntax::C if is_namesake && !is_header(path) => {
                        usage::defines_nothing_more(&sources.text(own), &overlay.text(path))
                    }
                    _ => false,
                }
        };
        for own in sources.paths().filter(is_copy).map(PathBuf::from).collect::<Vec<_>>() {
            let words = |text: &[u8]| text.fields_with(char::is_whitespace).collect::<Vec<_>>().concat();
            sources.companions.remove(&own);
            if sources.files.remove(&own).is_some_and(|copy| words(&copy) != words(bytes)) {
                replaced.push(path.clone());
            }
        }
    }
    replaced
}

fn put_over(sources: &mut Sources, overlay: Sources, anchor: &Path) {
    for (path, bytes) in overlay.files {
        // The compiler would find a student's copy of a header first, wherever that lies.
        if is_header(&path) {
            let copies = sources.files.iter_mut().filter(|(own, _)| own.file_name() == path.file_name());
            for (own, copy) in copies.filter(|(own, _)| !sources.overlaid.contains(*own)) {
                copy.clone_from(&bytes);
                sources.companions.remove(own);
            }
        }
        let place = anchor.join(path);
        // A file of the student's may stand where the teacher has a folder, or the other way round.
        sources.files.retain(|own, _| !own.starts_with(&place) && !place.starts_with(own));
        sources.folders.retain(|own| !own.starts_with(&place));
        sources
            .folders
            .extend(parent(&place).ancestors().filter(|own| *own != Path::new("")).map(PathBuf::from));
        sources.companions.remove(&place);
        sources.overlaid.insert(place.clone());
        sources.files.insert(place, bytes);
    }
}

/// A compiled program has no need of the teacher's sources, and could print them.
pub(crate) fn remove_compiled_overlay(build_dir: &BuildDir, sources: &Sources, start: &Start) -> Result<()> {
    let languages = build_dir.policy.languages;
    let is_compiled = match start {
        Start::Language(start) => languages.named(&start.language).is_some_and(|own| !own.is_interpreted()),
        Start::File(path) => build_dir.start_of(path.as_ref()).is_some_and(|own| script::is_native(&own)),
        Start::Assembly(_) => true,
    };
    for path in sources.overlaid.iter().filter(|path| is_compiled && languages.is_code(path)) {
        if build_dir.start_of(path).is_some() {
            let path = build_dir.folder.join(path);
            fs::remove_file(&path).cannot("remove", &path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRIVER: &str = "#include \"stack.h\"\nint main() {}";

    /// The entry, and then the files. A star marks the teacher's.
    fn laid(overlay: &[(&str, &str)], student: &[(&str, &str)]) -> String {
        let mut sources = Sources::of(student);
        let mut recipe = Recipe::default();
        lay(Sources::of(overlay), &mut sources, &mut recipe, &Languages::with(&Default::default())).unwrap();
        let mark = |path: &Path| if sources.overlaid.contains(path) { "*" } else { "" };
        let files: Vec<String> =
            sources.paths().map(|path| format!("{}{}", path.display(), mark(path))).collect();
        format!("{}: {}", recipe.entry.unwrap_or_default(), files.join(" "))
    }

    #[test]
    fn the_overlay_goes_where_the_students_files_are() {
        let flat = [("main.c", DRIVER), ("stack.h", "")];
        assert_eq!(
            laid(&flat, &[("hw/stack.c", ""), ("hw/Makefile", "")]),
            "main.c: main.c* stack.c stack.h*"
        );
        assert_eq!(
            laid(&flat, &[("README", ""), ("src/main.c", ""), ("src/stack.c", "")]),
            "src/main.c: README src/main.c* src/stack.c src/stack.h*"
        );
        assert_eq!(laid(&flat, &[("main.c", "")]), "main.c: main.c* own-main.c stack.h*");
    }

    #[test]
    fn headers_alone_leave_the_start_to_the_student() {
        assert_eq!(laid(&[("kit.h", "")], &[("a.c", DRIVER), ("Makefile", "")]), ": Makefile a.c kit.h*");
    }
}
