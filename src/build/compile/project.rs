//! Runs a project's own build tool: Make, CMake, Cargo or a script. Each runs offline and confined.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::build::BuildError;
use crate::build::build_dir::{BuildDir, OUTPUT_PREFIX};
use crate::build::sanitize::{self, C_COMPILERS};
use crate::error::IoContext;
use crate::exec::Command;
use crate::files::{self, name_text};
use crate::resolve::languages::{Syntax, has_extension, is_header};
use crate::resolve::plan::{BuildFile, BuildTool, declares_target};
use crate::resolve::script;
use crate::resolve::tree::OWN_PREFIX;
use crate::resolve::tree::{SourceTree, parent, prefer};
use crate::store::content_hash;

/// This file gets a line for each argument of each call of a C or C++ compiler, with the working folder.
const CALL_LOG: &str = ".casejudge-compilers/calls";
const LONGEST_CALL_LOG: usize = 16 << 20;
const CMAKE_FILE: &str = "CMakeLists.txt";
const CMAKE_FOLDER: &str = "cmake-build";

/// What came of running one tool.
#[derive(Default)]
pub(super) struct ToolRun {
    /// The executables and scripts that it made. A tool that fails may still have made some.
    pub(super) programs: Vec<PathBuf>,
    pub(super) error: Option<BuildError>,
    pub(super) steps: Vec<String>,
    /// Whether it was asked for the target that the entry names.
    pub(super) has_named_target: bool,
}

pub(super) fn tool_name(tool: BuildTool) -> &'static str {
    match tool {
        BuildTool::Script => "its script",
        BuildTool::Cargo => "cargo",
        BuildTool::Make => "make",
        BuildTool::CMake => "cmake",
    }
}

/// Runs the tool of `file`. An `Err` is a failure of the judge, and not of the tool.
pub(super) fn run(
    dir: &mut BuildDir,
    tree: &SourceTree,
    file: &BuildFile,
    entry: Option<&str>,
) -> Result<ToolRun, BuildError> {
    // A `build` script may rely on any file that came with it.
    if file.tool != BuildTool::Script {
        remove_old_programs(dir, tree, parent(&file.path));
    }
    let earlier = programs_made(dir, tree);
    let new_programs = |dir: &BuildDir| {
        let mut contents = HashSet::new();
        let mut programs = programs_made(dir, tree);
        programs
            .retain(|path| !earlier.contains(path) && contents.insert(content_hash(&dir.folder.join(path))));
        programs
    };
    let has_target =
        |name: &&str| file.tool == BuildTool::Make && declares_target(&tree.text(&file.path), name);
    let target = entry.filter(has_target);
    let mut result = match file.tool {
        BuildTool::Script => run_script(dir, tree, &file.path),
        BuildTool::Cargo => cargo(dir, tree, &file.path),
        BuildTool::Make => make(dir, tree, &file.path, target),
        BuildTool::CMake => cmake(dir, tree, &file.path),
    };
    let mut programs = new_programs(dir);
    // The first target may be `help` or `clean`.
    if let (Ok(()), [], None, Some(goal)) =
        (&result, &programs[..], target, ["all", "build"].into_iter().find(has_target))
    {
        result = make(dir, tree, &file.path, Some(goal));
        programs = new_programs(dir);
    }
    match result {
        Err(BuildError::Failed(error)) => Err(error.into()),
        result => Ok(ToolRun {
            programs,
            error: result.err(),
            steps: dir.take_steps(),
            has_named_target: target.is_some(),
        }),
    }
}

fn programs_made(dir: &BuildDir, tree: &SourceTree) -> Vec<PathBuf> {
    let is_internal =
        |path: &Path| path.iter().any(|part| part == "CMakeFiles" || name_text(part).starts_with(OWN_PREFIX));
    let mut programs = dir.new_files(tree);
    programs.retain(|path| {
        !is_internal(path) && dir.head_of(path).is_some_and(|head| script::is_runnable(path, &head))
    });
    programs
}

/// Lists the paths in the tree that the project's tools have given to a C or C++ compiler.
pub(super) fn compiled_paths(dir: &BuildDir) -> HashSet<PathBuf> {
    let calls = dir.read(CALL_LOG.as_ref(), LONGEST_CALL_LOG).unwrap_or_default();
    let argument = |line: &str| {
        let (folder, name) = line.split_once('\t')?;
        Some(files::normalize_lexically(&Path::new(folder).join(name)).strip_prefix(&dir.folder).ok()?.into())
    };
    String::from_utf8_lossy(&calls).lines().filter_map(argument).collect()
}

/// Narrows `sources` to those that `program` was made from.
///
/// Compilers put each source's name in the symbol table. Only their calls tell two files of one name apart.
pub(super) fn sources_of<'a>(dir: &BuildDir, program: &Path, mut sources: Vec<&'a Path>) -> Vec<&'a Path> {
    let compiled = compiled_paths(dir);
    prefer(&mut sources, |source| compiled.contains(*source));
    let bytes = std::fs::read(dir.folder.join(program)).unwrap_or_default();
    sources.retain(|source| {
        let symbol = [b"\0", source.file_name().unwrap_or_default().as_encoded_bytes(), b"\0"].concat();
        memchr::memmem::find(&bytes, &symbol).is_some()
    });
    sources
}

/// Removes the committed executables below `folder`, and the libraries that were made of its sources. `make` would
/// take them for up to date.
fn remove_old_programs(dir: &BuildDir, tree: &SourceTree, folder: &Path) {
    for (path, bytes) in
        tree.files.iter().filter(|(path, _)| path.starts_with(folder) && !tree.overlaid.contains(*path))
    {
        let has_member = |source: &Path| {
            let member = format!("{}.o/", source.file_stem().unwrap_or_default().display());
            Syntax::of(source) == Syntax::C
                && !is_header(source)
                && memchr::memmem::find(bytes, member.as_bytes()).is_some()
        };
        let is_old_library = has_extension(path, &["a"]) && tree.paths().any(has_member);
        if is_old_library
            || (script::is_compiled(bytes)
                && !script::is_shared_library(path)
                && !has_extension(path, &["o"]))
        {
            dir.remove(path);
        }
    }
}

/// Puts back the committed executables that no tool has made again, and returns whether there were any.
pub(super) fn restore_missing_files(dir: &BuildDir, tree: &SourceTree) -> bool {
    let missing =
        tree.files.iter().filter(|(path, bytes)| script::is_native(bytes) && dir.head_of(path).is_none());
    missing.filter(|(path, bytes)| dir.write(path, bytes).is_ok()).count() > 0
}

/// Spells a path in the build folder as an argument.
pub(super) fn as_argument(path: &Path) -> String {
    name_text(Path::new(".").join(path)).trim_end_matches('/').into()
}

fn run_script(dir: &mut BuildDir, tree: &SourceTree, script: &Path) -> Result<(), BuildError> {
    let mut command =
        dir.builder.script_command(tree.bytes(script), Path::new(".").join(script), dir.policy)?.0;
    // The ICPC package format lets scripts rely on Python.
    dir.offer_tools(&format!("python3 {}", tree.text(script)), &mut command);
    offer_compilers(dir, &mut command)?;
    dir.run(command)
}

fn make(
    dir: &mut BuildDir,
    tree: &SourceTree,
    makefile: &Path,
    goal: Option<&str>,
) -> Result<(), BuildError> {
    let mut command = dir.tool("make")?.command(&["--keep-going", "--no-print-directory"]);
    if parent(makefile) != Path::new("") {
        command.push("-C");
        command.push(as_argument(parent(makefile)));
    }
    goal.into_iter().for_each(|goal| command.push(goal));
    for path in tree.paths().filter(|path| files::name_of(path).to_lowercase().ends_with("makefile")) {
        dir.offer_tools(&tree.text(path), &mut command);
    }
    offer_compilers(dir, &mut command)?;
    dir.run(command)
}

/// Puts scripts first on the search path that call the C and C++ compilers with `ONLINE_JUDGE` defined. No variable
/// would reach a compiler that a Makefile calls by name.
fn offer_compilers(dir: &mut BuildDir, command: &mut Command) -> Result<(), BuildError> {
    let folder = parent(CALL_LOG.as_ref());
    let quote = |path: &Path| shell_words::quote(&path.to_string_lossy()).into_owned();
    let log = format!(
        "for word; do printf '%s\\t%s\\n' \"$PWD\" \"$word\"; done >> {}",
        quote(&dir.folder.join(CALL_LOG))
    );
    // The JVM does not heed `TMPDIR`.
    let jar = ("jar", "-J-XX:-UsePerfData -J-Djava.io.tmpdir=\"${TMPDIR:-.}\"");
    for (name, flags) in C_COMPILERS.map(|name| (name, "-DONLINE_JUDGE")).into_iter().chain([jar]) {
        let Ok(tool) = dir.tool(name) else { continue };
        let sanitizers =
            if dir.recipe.is_sanitized && name != jar.0 { sanitize::script_lines() } else { String::new() };
        let script = format!("#!/bin/sh\n{log}\n{sanitizers}exec {} {flags} \"$@\"\n", quote(&tool.path));
        dir.write(folder.join(name), script.as_bytes())?;
        tool.offer_to(command);
    }
    command.needs.search_path.insert(0, dir.folder.join(folder));
    dir.inputs.built_at = Some(dir.folder.clone().into());
    Ok(())
}

fn cmake(dir: &mut BuildDir, tree: &SourceTree, file: &Path) -> Result<(), BuildError> {
    let cmake = dir.tool("cmake")?;
    let output = as_argument(&parent(file).join(CMAKE_FOLDER));
    let mut configure = cmake.command(&["-S", &as_argument(parent(file)), "-B", &output, "-Wno-dev"]);
    configure.push("-DFETCHCONTENT_FULLY_DISCONNECTED=ON");
    dir.tool("make")?.offer_to(&mut configure);
    // The `Release` type would also switch assertions off.
    configure.set("CFLAGS", "-O2");
    configure.set("CXXFLAGS", "-O2");
    // CMake 4 refuses the old versions that many projects still name.
    configure.set("CMAKE_POLICY_VERSION_MINIMUM", "3.5");
    configure.set("CMAKE_GENERATOR", "Unix Makefiles");
    offer_compilers(dir, &mut configure)?;
    tree.paths().filter(|path| path.ends_with("CMakeCache.txt")).for_each(|path| dir.remove(path));

    let mut changed = HashSet::new();
    while let Err(error) = dir.run(configure.clone()) {
        // CMake names the file at which it gave up. That may be the top one, asking for the version that the author's
        // IDE happened to have, or that of a subfolder, asking for a test framework.
        let log = error.to_string();
        let place = log
            .split_once("CMake Error at ")
            .and_then(|(_, rest)| Some(parent(file).join(rest.split_once(':')?.0)));
        let caller = log
            .lines()
            .filter_map(|line| Some(parent(file).join(line.strip_prefix("  ")?.split_once(':')?.0)));
        let mut places =
            place.into_iter().chain(caller).filter(|path| path.ends_with(CMAKE_FILE) && tree.has(path));
        let (text, path) = match places.next() {
            Some(path) if !changed.insert(path.clone()) || changed.len() > 4 => return Err(error),
            Some(path) if log.contains("(cmake_minimum_required)") => {
                (with_old_minimum(&tree.text(&path)), path)
            }
            Some(path) if path != file => (String::new(), path),
            _ => return Err(error),
        };
        dir.write(path, text.as_bytes())?;
        dir.take_steps();
    }
    dir.run(Command { argv: cmake.command(&["--build", &output, "--", "--keep-going"]).argv, ..configure })
}

fn with_old_minimum(text: &str) -> String {
    let is_minimum = |line: &str| {
        line.trim_start().to_lowercase().starts_with("cmake_minimum_required") && line.contains(')')
    };
    let lines = text.split_inclusive('\n');
    lines.map(|line| if is_minimum(line) { "cmake_minimum_required(VERSION 3.13)\n" } else { line }).collect()
}

fn cargo(dir: &mut BuildDir, tree: &SourceTree, file: &Path) -> Result<(), BuildError> {
    let mut command =
        dir.tool("cargo")?.command(&["build", "--release", "--offline", "--quiet", "--manifest-path"]);
    command.push(as_argument(file));
    dir.tool("rustc")?.offer_to(&mut command);
    dir.offer_tools("cc", &mut command);
    let target = PathBuf::from(format!("{OWN_PREFIX}-target"));
    command.set("CARGO_TARGET_DIR", dir.folder.join(&target));
    command.set("CARGO_HOME", dir.folder.join(format!("{OWN_PREFIX}-cargo")));
    dir.inputs.built_at = Some(dir.folder.clone().into());

    let mut needs_registry = false;
    for path in
        tree.paths().filter(|path| path.ends_with("Cargo.toml") && !path.iter().any(|part| part == "vendor"))
    {
        let mut manifest: Table = tree.text(path).parse().unwrap_or_default();
        let lists = ["dependencies", "build-dependencies"]
            .into_iter()
            .filter_map(|key| manifest.get(key)?.as_table());
        needs_registry |= lists.flat_map(Table::values).any(|dependency| dependency.get("path").is_none());
        if let Some(name) =
            manifest.get("package").and_then(|package| package.get("default-run")).and_then(Value::as_str)
            && path == file
            && dir.recipe.entry.is_none()
        {
            command.push(format!("--bin={name}"));
        }
        // Cargo looks even these up before it builds anything.
        if manifest.remove("dev-dependencies").is_some() {
            manifest.retain(|key, _| !["test", "bench"].contains(&key));
            dir.write(path, manifest.to_string().as_bytes())?;
        }
    }
    let result = dir.run(command);
    let output = parent(file).join(OUTPUT_PREFIX);
    for path in dir.new_files(tree).into_iter().filter(|path| parent(path) == target.join("release")) {
        if dir.head_of(&path).is_some_and(|head| script::is_runnable(&path, &head)) {
            let kept = output.join(path.file_name().unwrap_or_default());
            dir.write(&kept, &std::fs::read(dir.folder.join(&path)).cannot("read", &kept)?)?;
            dir.remove(&path);
        }
    }
    match result {
        Err(BuildError::Rejected(log)) if needs_registry && !log.contains("could not compile") => {
            Err(BuildError::Unsupported(format!(
                "Cargo.toml asks for crates, which are not fetched; `cargo vendor` puts them in the folder. Without them, {log}"
            )))
        }
        result => result,
    }
}
