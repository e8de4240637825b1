//! Works out from a [`SourceTree`] which programs it may hold, and how each is to be built.
//!
//! [`resolve`] is a pure function, and it does not choose between programs: the cases do that, in `run::candidates`.
//! It only separates the candidates that are always tried from the *fallbacks*, which are tried if none of the
//! others passes a case.

use std::path::{Path, PathBuf};

use super::entry::{self, Entry};
use super::languages::{Languages, Syntax, has_extension};
use super::scan::code;
use super::scan::manifests::{self, DeclaredStart};
use super::tree::{SourceTree, depth, parent, prefer};
use super::{BuildError, script};
use crate::files::{name_of, name_text};
use crate::model::Recipe;
use crate::units::list_first_few;

pub(crate) const BUILD_SCRIPT: &str = "build";
pub(crate) const RUN_SCRIPT: &str = "run";

/// The files that call for a build tool. Within one folder, the tools are tried in this order.
const BUILD_FILES: [(&str, BuildTool); 5] = [
    ("Cargo.toml", BuildTool::Cargo),
    ("GNUmakefile", BuildTool::Make),
    ("makefile", BuildTool::Make),
    ("Makefile", BuildTool::Make),
    ("CMakeLists.txt", BuildTool::CMake),
];

/// The extensions of common languages that are not built in. Such a file may be the program, so it rules out a zero.
const OTHER_LANGUAGES: [&str; 25] = [
    "adb", "clj", "cob", "cr", "dart", "erl", "ex", "exs", "f90", "fs", "groovy", "ipynb", "jl", "lisp",
    "lua", "ml", "nim", "php", "pl", "r", "rkt", "scala", "swift", "ts", "zig",
];
/// A file with one of these extensions may be named after a problem without being a program.
const DOCUMENTS: [&str; 12] =
    ["pdf", "txt", "md", "doc", "docx", "in", "out", "ans", "png", "jpg", "class", "o"];

/// How to build every program that a tree may hold.
#[derive(Debug, Default)]
pub(crate) struct BuildPlan {
    /// The build files to run, in order. One is skipped if a build file above it has made a program.
    pub(crate) build_files: Vec<BuildFile>,
    /// Whether the project's `run` script starts the program, provided that it exists after the build.
    pub(crate) has_run_script: bool,
    /// The files that can start a program.
    pub(crate) starts: Vec<StartFile>,
    /// The entry, if it names files. Its other files that can start a program are in `excluded`.
    pub(crate) entry: Option<String>,
    /// The files that can start a program, but not the one that the entry or the driver stands for.
    pub(crate) excluded: Vec<PathBuf>,
    /// The error to give if the plan makes no program.
    pub(crate) failure: Option<BuildError>,
    /// Tells the user about a file that might have been meant instead.
    pub(crate) note: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct BuildFile {
    pub(crate) path: PathBuf,
    pub(crate) tool: BuildTool,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum BuildTool {
    Script,
    Cargo,
    Make,
    CMake,
}

/// A file that can start a program.
#[derive(Clone, Debug)]
pub(crate) struct StartFile {
    pub(crate) path: PathBuf,
    /// It is `None` for an executable, for a script that is started by its `#!` line, and for an unknown language.
    pub(crate) language: Option<String>,
    pub(crate) is_fallback: bool,
    /// Why it is a candidate, as a clause of its own.
    pub(crate) reason: String,
    /// What a manifest says about starting it.
    pub(crate) declared: Option<DeclaredStart>,
}

/// Returns whether a file tells a tool which sources to compile, and how.
pub(crate) fn is_build_file(path: &Path) -> bool {
    let names = BUILD_FILES.iter().filter(|(_, tool)| *tool != BuildTool::Cargo).map(|(name, _)| *name);
    names.chain([BUILD_SCRIPT, RUN_SCRIPT]).any(|name| path.ends_with(name))
}

/// Returns whether a file has the name that package formats give to the start of a program.
pub(crate) fn is_named_main(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default();
    stem.eq_ignore_ascii_case("main") || stem == "__main__" || path.ends_with("index.js")
}

/// Returns whether a file is named as a test.
pub(crate) fn is_named_as_test(path: &Path) -> bool {
    let stem = name_text(path.file_stem().unwrap_or_default());
    let is_test =
        |word: &str| ["test", "tests", "tester", "spec"].contains(&word.trim_end_matches(char::is_numeric));
    let lowered = name_text(path).to_lowercase();
    lowered.split(|character: char| !character.is_alphanumeric()).any(is_test)
        || stem.trim_end_matches('s').ends_with("Test")
        || stem.strip_prefix("Test").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// Plans the build of `tree`, and marks the files of other problems in it as supporting ones.
///
/// `has_cases` is false for a program that no cases can choose, such as a checker.
pub(crate) fn resolve(
    tree: &mut SourceTree,
    recipe: &Recipe,
    languages: &Languages,
    has_cases: bool,
) -> BuildPlan {
    let mut plan = BuildPlan { starts: start_files(tree, recipe, languages), ..BuildPlan::default() };
    plan.build_files = build_files(tree, recipe, languages);
    let entry = recipe.entry.as_deref().map(|name| Entry { name, others: &recipe.other_entries, languages });
    if let Some(driver) = &tree.start {
        plan.excluded = plan.starts.drain(..).map(|start| start.path).filter(|path| path != driver).collect();
        plan.starts.push(start_file(tree, driver, recipe, languages, "it is the driver"));
        plan.build_files.retain(|file| tree.overlaid.contains(&file.path));
        let is_target =
            |name: &String| plan.build_files.iter().any(|file| declares_target(&tree.text(&file.path), name));
        plan.entry = recipe.entry.clone().filter(is_target);
    } else if let Some(entry) = entry {
        apply_entry(&mut plan, tree, entry, recipe);
    } else {
        apply_manifests(&mut plan.starts, tree);
        if recipe.is_jury_program || !has_cases {
            apply_conventions(&mut plan.starts, tree, has_cases);
        }
    }
    if plan.entry.is_none() {
        apply_scripts(&mut plan, tree);
    }
    let is_forbidden = |file: &mut StartFile| {
        let permitted = &recipe.permitted_languages;
        !permitted.is_empty() && file.language.as_ref().is_some_and(|name| !permitted.contains(name))
    };
    let forbidden: Vec<String> =
        plan.starts.extract_if(.., is_forbidden).filter_map(|file| file.language).collect();
    if let Some(name) = forbidden.first().filter(|_| plan.starts.is_empty() && !plan.has_run_script) {
        let failure = BuildError::Rejected(format!("the problem does not permit the language {name}"));
        return BuildPlan { failure: Some(failure), ..BuildPlan::default() };
    }
    plan.failure.get_or_insert_with(|| match &tree.withheld_link {
        Some(link) => {
            BuildError::Rejected(format!("{} is a link to cases or another program", name_text(link)))
        }
        None => BuildError::Unsupported("the folder holds no source file in a known language".into()),
    });
    plan
}

/// Lists the build files that may make a program, the topmost first.
fn build_files(tree: &SourceTree, recipe: &Recipe, languages: &Languages) -> Vec<BuildFile> {
    let mut files = Vec::new();
    for path in tree.own_paths() {
        let Some((_, tool)) = BUILD_FILES.iter().find(|(name, _)| path.ends_with(name)) else { continue };
        // A Makefile among scripts or Java classes has nothing to compile that their own command would not.
        let mut sources = tree.paths().filter(|source| source.starts_with(parent(path)));
        let compiles = sources.any(|source| {
            let language = languages.of_file(source).and_then(|name| languages.named(name));
            language.is_some_and(|language| language.run.tool().is_none())
                || has_extension(source, &OTHER_LANGUAGES)
                || has_extension(source, &["l", "y", "s", "asm"])
        });
        let is_named = recipe.entry.as_ref().is_some_and(|entry| declares_target(&tree.text(path), entry));
        let is_generated = tree.bytes(path).starts_with(b"# CMAKE generated file");
        if (compiles || is_named || tree.overlaid.contains(path)) && !is_generated {
            files.push(BuildFile { path: path.into(), tool: *tool });
        }
    }
    files.sort_by_key(|file| (depth(&file.path), file.tool));
    files
}

/// Returns whether a Makefile has a rule for `name`.
pub(crate) fn declares_target(makefile: &str, name: &str) -> bool {
    let mut rules =
        makefile.lines().filter(|line| !line.starts_with('\t')).filter_map(|line| line.split_once(':'));
    rules.any(|(targets, _)| targets.split_whitespace().any(|target| target == name))
}

fn start_file(
    tree: &SourceTree,
    path: &Path,
    recipe: &Recipe,
    languages: &Languages,
    reason: &str,
) -> StartFile {
    let language = languages.of_source(path, tree.bytes(path), recipe).map(String::from);
    StartFile { path: path.into(), language, is_fallback: false, reason: reason.into(), declared: None }
}

/// Lists every file that can start a program.
fn start_files(tree: &SourceTree, recipe: &Recipe, languages: &Languages) -> Vec<StartFile> {
    let start = |path: &Path| start_file(tree, path, recipe, languages, "no other file can start a program");
    let own = tree.own_paths().filter(|path| !tree.overlaid.contains(*path));
    let (sources, mut scripts): (Vec<&Path>, Vec<&Path>) =
        own.partition(|path| languages.of_source(path, tree.bytes(path), recipe).is_some());
    scripts.retain(|path| tree.bytes(path).starts_with(b"#!"));
    let mut starts: Vec<StartFile> = Vec::new();
    for path in sources.iter().chain(&scripts) {
        let mut file = start(path);
        let language = file.language.as_deref().and_then(|name| languages.named(name));
        let is_alone = sources.len() + scripts.len() == 1;
        if is_alone || code::may_start(Syntax::of(path), tree.bytes(path)) {
            let is_other = |source: &&Path| ![Syntax::of(path), Syntax::Shell].contains(&Syntax::of(source));
            let has_other_language = sources.iter().any(is_other);
            file.is_fallback = has_other_language && serves_other_files(tree, path);
        } else if language.is_some_and(|language| language.is_interpreted()) {
            file.is_fallback = true;
        } else {
            continue;
        }
        // A command that takes all sources alike makes one program of them.
        let takes_all =
            Syntax::of(path) == Syntax::Unknown && language.is_some_and(|known| !known.mentions("main"));
        if !(takes_all && starts.iter().any(|other| other.language == file.language)) {
            starts.push(file);
        }
    }
    // A header or a macro may hide a `main`. The compiler will find it, or say what is wrong.
    let has_main_candidate = starts.iter().any(|file| !file.is_fallback);
    for path in &sources {
        if starts.iter().all(|file| Syntax::of(&file.path) != Syntax::of(path)) {
            starts.push(StartFile { is_fallback: has_main_candidate, ..start(path) });
        }
    }
    // An executable beside sources is an old build of them.
    let is_executable = |path: &&Path| sources.is_empty() && script::is_runnable(path, tree.bytes(path));
    starts.extend(tree.own_paths().filter(is_executable).filter(|path| !scripts.contains(path)).map(start));
    let is_unknown = |path: &&Path| has_extension(path, &OTHER_LANGUAGES) && !languages.is_code(path);
    let unknown = tree.own_paths().filter(is_unknown).find(|path| !scripts.contains(path));
    starts.extend(unknown.map(|path| StartFile { is_fallback: true, ..start(path) }));
    starts
}

/// Returns whether a script is there to build, start or document the other files, and so is only a fallback.
fn serves_other_files(tree: &SourceTree, path: &Path) -> bool {
    if Syntax::of(path) == Syntax::JavaScript {
        // Generated documentation has dozens of scripts for its pages.
        let has_page = |folder: &Path| folder != Path::new("") && tree.has(folder.join("index.html"));
        return path.ancestors().skip(1).any(has_page);
    }
    let text = tree.text(path);
    let is_old_build = |word: &str| script::is_compiled(tree.bytes(parent(path).join(word)));
    (Syntax::of(path) == Syntax::Shell || script::is_shell_script(tree.bytes(path)))
        && (!script::tools_named_in(&text).is_empty()
            || text.split_whitespace().any(|word| is_old_build(word.trim_start_matches("./"))))
}

/// Narrows the plan to what `entry` names.
fn apply_entry(plan: &mut BuildPlan, tree: &mut SourceTree, entry: Entry, recipe: &Recipe) {
    let (name, languages) = (entry.name, entry.languages);
    let is_program =
        |path: &&Path| languages.of_file(path).is_some() || script::is_runnable(path, tree.bytes(path));
    let mut programs: Vec<&Path> = tree.own_paths().filter(is_program).collect();
    // An executable is meant only if no source has that name.
    let has_source = programs.iter().any(|path| languages.is_code(path) && entry.covers(path));
    programs.retain(|path| !has_source || !script::is_compiled(tree.bytes(path)));
    let matches = entry.matches(tree, &programs);
    let is_target = |file: &BuildFile| code::words(&tree.text(&file.path)).any(|word| word == name);
    // A single file is meant for these cases, whatever it is called.
    if matches.named.is_empty()
        && programs.len() == 1
        && entry.others.is_empty()
        && !plan.build_files.iter().any(is_target)
    {
        return;
    }
    let all = std::mem::take(&mut plan.starts);
    let reason = format!("the entry is `{name}`");
    for file in &all {
        let is_similar = matches.similar.contains(&file.path);
        if is_similar || matches.named.contains(&file.path) {
            let is_fallback = is_similar || (file.is_fallback && !entry.is_called(name, &file.path));
            plan.starts.push(StartFile { is_fallback, reason: reason.clone(), ..file.clone() });
        } else if !matches.named.is_empty() {
            plan.excluded.push(file.path.clone());
        }
    }
    if plan.starts.is_empty() {
        plan.starts
            .extend(matches.named.first().map(|path| start_file(tree, path, recipe, languages, &reason)));
    }
    let named = plan.starts.iter().find(|file| !file.is_fallback);
    let longer = plan.starts.iter().find(|file| file.is_fallback && entry.is_part_of_name(&file.path));
    if let Some((named, longer)) = named.zip(longer.filter(|file| !is_named_as_test(&file.path))) {
        plan.note = Some(format!(
            "{name} is taken to be {}, not {}",
            name_text(&named.path),
            name_text(&longer.path)
        ));
    }

    let is_above_a_start =
        |file: &BuildFile| plan.starts.iter().any(|start| start.path.starts_with(parent(&file.path)));
    plan.build_files.retain(|file| is_above_a_start(file) || (matches.named.is_empty() && is_target(file)));
    plan.build_files.sort_by_key(|file| std::cmp::Reverse(depth(&file.path)));
    plan.failure = Some(missing_entry(tree, entry, all.iter().map(|file| name_text(&file.path)).collect()));
    plan.entry = (!plan.starts.is_empty() || !plan.build_files.is_empty()).then(|| name.into());
    tree.supporting.extend(matches.others);
}

/// Words the error for an entry that means nothing in `tree`. A problem that was not submitted scores 0.
pub(crate) fn missing_entry(tree: &SourceTree, entry: Entry, candidates: Vec<String>) -> BuildError {
    if let Some(path) = tree.own_paths().find(|path| entry.covers(path) && !has_extension(path, &DOCUMENTS)) {
        return BuildError::unknown_language(&name_text(path));
    }
    if entry.others.is_empty() {
        return BuildError::unclear(&format!("found no entry point called `{}`", entry.name), candidates);
    }
    let files: Vec<String> =
        tree.own_paths().chain(tree.linked.keys().map(PathBuf::as_path)).map(name_text).collect();
    let found = if files.is_empty() { "nothing else".into() } else { list_first_few(files.iter(), 8) };
    BuildError::Missing(format!("{} is missing; the submission has {found}", entry.name))
}

/// Makes fallbacks of the files below a manifest that declares another start.
fn apply_manifests(starts: &mut [StartFile], tree: &SourceTree) {
    for manifest in tree.own_paths() {
        let declared = manifests::starts(tree, manifest);
        let declaration = |file: &StartFile| {
            let module = if file.path.ends_with("__init__.py") { parent(&file.path) } else { &file.path };
            declared.iter().find(|start| entry::names(&start.name, module)).cloned()
        };
        // A jar's manifest is in a folder of its own.
        let folder = if has_extension(manifest, &["mf"]) { Path::new("") } else { parent(manifest) };
        let mut below: Vec<&mut StartFile> =
            starts.iter_mut().filter(|file| file.path.starts_with(folder)).collect();
        if below.iter().all(|file| declaration(file).is_none()) {
            continue;
        }
        for file in below.iter_mut().filter(|file| file.declared.is_none()) {
            file.declared = declaration(file);
            file.is_fallback = file.declared.is_none();
            if file.declared.is_some() {
                file.reason = format!("{} names it", name_of(manifest));
            }
        }
    }
}

/// Follows the conventions for a setter's programs: `main` starts, and tests and imported modules do not.
fn apply_conventions(starts: &mut [StartFile], tree: &SourceTree, has_cases: bool) {
    // The package formats start a submission's Python `main` even if it only defines names.
    let is_python_main = |path: &Path| Syntax::of(path) == Syntax::Python && is_named_main(path);
    let may_start = |file: &&StartFile| !file.is_fallback || (has_cases && is_python_main(&file.path));
    let mut chosen: Vec<&Path> = starts.iter().filter(may_start).map(|file| &*file.path).collect();
    if chosen.len() < 2 {
        return;
    }
    if !has_cases {
        prefer(&mut chosen, |path| !is_named_as_test(path));
    }
    let top = chosen.iter().map(|path| depth(path)).min();
    let is_alone_at_top = |path: &Path| chosen.iter().all(|other| other.starts_with(parent(path)));
    let mains: Vec<&Path> = chosen
        .iter()
        .copied()
        .filter(|path| is_named_main(path) && Some(depth(path)) == top && is_alone_at_top(path))
        .collect();
    prefer(&mut chosen, |path| mains.contains(path));
    prefer(&mut chosen, |path| mains.contains(path) && path.ends_with("__main__.py"));
    if !has_cases {
        let imported: Vec<PathBuf> = chosen.iter().flat_map(|path| tree.imports(path)).collect();
        let is_imported = |path: &Path| imported.iter().any(|name| name.file_name() == path.file_name());
        prefer(&mut chosen, |path| Syntax::of(path) == Syntax::Java || !is_imported(path));
    }
    let chosen: Vec<PathBuf> = chosen.into_iter().map(PathBuf::from).collect();
    for file in starts.iter_mut() {
        file.is_fallback = !chosen.contains(&file.path);
        file.reason = "by convention it starts the program".into();
    }
}

/// Lets the project's `build` and `run` scripts take over, if it has them.
fn apply_scripts(plan: &mut BuildPlan, tree: &SourceTree) {
    // A student may have called the compiler's output `run`, and committed it.
    let has_sources = plan.starts.iter().any(|file| file.language.is_some());
    let has_script = |name: &str| {
        tree.has(name)
            && !(has_sources && script::is_compiled(tree.bytes(name)))
            && (tree.start.is_none() || tree.overlaid.contains(Path::new(name)))
    };
    plan.has_run_script = has_script(BUILD_SCRIPT) || has_script(RUN_SCRIPT);
    if has_script(BUILD_SCRIPT) {
        plan.build_files = vec![BuildFile { path: BUILD_SCRIPT.into(), tool: BuildTool::Script }];
        plan.starts.retain(|file| !is_build_file(&file.path));
        plan.failure = Some(BuildError::Rejected("the build script made no `run` file".into()));
    } else if plan.has_run_script {
        let makefiles = BUILD_FILES.iter().filter(|(name, tool)| *tool == BuildTool::Make && tree.has(name));
        plan.build_files =
            makefiles.map(|(name, tool)| BuildFile { path: name.into(), tool: *tool }).take(1).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAIN: &str = "int main(void) {}";

    /// Returns the start files of a plan, with each fallback in brackets.
    fn starts(files: &[(&str, &str)], entry: Option<&str>, has_cases: bool) -> String {
        let recipe = Recipe { entry: entry.map(String::from), ..Recipe::default() };
        let plan =
            resolve(&mut SourceTree::of(files), &recipe, &Languages::with(&Default::default()), has_cases);
        let show = |file: &StartFile| match file.is_fallback {
            true => format!("[{}]", file.path.display()),
            false => name_text(&file.path),
        };
        plan.starts.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_name_of_a_file_or_folder_rules_it_out() {
        let files =
            [("main.c", MAIN), ("old/test_gen.c", MAIN), ("part.c", "int x;"), ("tests/setup.py", "f()")];
        assert_eq!(starts(&files, None, true), "main.c old/test_gen.c tests/setup.py");
    }

    #[test]
    fn modules_wrappers_and_unknown_languages_are_fallbacks() {
        let files = [
            ("a.py", "f()"),
            ("b.py", "def f(): pass"),
            ("c.sh", "python3 a.py"),
            ("d.sh", "cat"),
            ("e.lua", ""),
        ];
        assert_eq!(starts(&files, None, true), "a.py [b.py] [c.sh] d.sh [e.lua]");
    }

    #[test]
    fn a_manifest_or_an_entry_says_what_starts() {
        let files = [("a.js", ""), ("b.js", ""), ("b_new.js", ""), ("package.json", r#"{"bin": "a.js"}"#)];
        assert_eq!(starts(&files, None, true), "a.js [b.js] [b_new.js]");
        assert_eq!(starts(&files, Some("B"), true), "b.js [b_new.js]");
    }

    #[test]
    fn without_cases_only_a_main_above_the_others_wins() {
        assert_eq!(starts(&[("main.py", "f()"), ("x/b.py", "f()")], None, false), "main.py [x/b.py]");
        assert_eq!(
            starts(&[("final/b.py", "f()"), ("v1/main.py", "f()")], None, false),
            "final/b.py v1/main.py"
        );
    }
}
