//! A folder with a Makefile.

use std::path::Path;

use super::{Project, ToolOutcome, as_word, programs};
use crate::build::build_dir::{BuildDir, OWN_PREFIX};
use crate::build::languages::has_extension;
use crate::build::sources::{Sources, parent};
use crate::build::{BuildError, script};
use crate::exec::Command;

pub(crate) const FILE_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];

pub(super) fn build(build_dir: &mut BuildDir, project: &Project) -> Result<ToolOutcome, BuildError> {
    let Some(makefile) = project.file_called(&FILE_NAMES) else { return Ok(ToolOutcome::NotItsKind) };
    let text = project.sources.text(&makefile);
    if text.starts_with("# CMAKE generated file") {
        return Ok(ToolOutcome::NotItsKind);
    }
    let has_target = |name: &&str| {
        let mut rules =
            text.lines().filter(|line| !line.starts_with('\t')).filter_map(|line| line.split_once(':'));
        rules.any(|(targets, _)| targets.split_whitespace().any(|target| target == *name))
    };
    // The first target may be `help` or `clean`.
    let goals = match project.wanted.filter(has_target) {
        Some(target) => vec![Some(target)],
        None => [None].into_iter().chain(["all", "build"].into_iter().find(has_target).map(Some)).collect(),
    };
    let sources = without_old_products(project.sources);
    for goal in goals {
        let ran = run(build_dir, &sources, &makefile, goal);
        let programs = programs::made(build_dir, &sources);
        if let (Ok(()), [only], true) = (&ran, &programs[..], goal.is_some() && goal == project.wanted) {
            return Ok(ToolOutcome::Program(crate::build::start::Start::File(only.into())));
        }
        if let made @ ToolOutcome::Program(_) = project.settle(build_dir, parent(&makefile), programs, ran)? {
            return Ok(made);
        }
    }
    Ok(ToolOutcome::Parts)
}

pub(super) fn run(
    build_dir: &mut BuildDir,
    sources: &Sources,
    makefile: &Path,
    goal: Option<&str>,
) -> Result<(), BuildError> {
    let mut command = build_dir.tool("make")?.command(&["--keep-going", "--no-print-directory"]);
    if parent(makefile) != Path::new("") {
        command.push("-C");
        command.push(as_word(parent(makefile)));
    }
    if let Some(goal) = goal {
        command.push(goal);
    }
    build_dir.lay_out(sources)?;
    for path in sources.paths().filter(|path| FILE_NAMES.iter().any(|name| path.ends_with(name))) {
        build_dir.offer_tools(&sources.text(path), &mut command);
    }
    offer_compilers(build_dir, &mut command)?;
    build_dir.run(command)
}

/// A committed executable or object would pass for up to date, though it may be old or for another system.
pub(super) fn without_old_products(sources: &Sources) -> Sources {
    let has_source = |product: &Path| {
        let mut namesakes = sources.paths().filter(|path| path.file_stem() == product.file_stem());
        namesakes.any(|path| has_extension(path, &["c", "cc", "cpp", "cxx", "s", "hs", "pas", "java"]))
    };
    let mut fresh = sources.clone();
    fresh.files.retain(|path, bytes| {
        let is_program = script::is_compiled(bytes) && !script::is_shared_library(path);
        !(is_program || (has_extension(path, &["o", "d", "hi", "class"]) && has_source(path)))
    });
    fresh
}

/// Puts scripts first on the search path that call the C and C++ compilers with `ONLINE_JUDGE` defined.
/// No variable would reach a compiler that a Makefile calls by name.
pub(super) fn offer_compilers(build_dir: &mut BuildDir, command: &mut Command) -> Result<(), BuildError> {
    let folder = build_dir.folder.join(format!("{OWN_PREFIX}-compilers"));
    for name in COMPILERS {
        let Ok(compiler) = build_dir.tool(name) else { continue };
        let path = compiler.path.to_string_lossy();
        let script = format!("#!/bin/sh\nexec {} -DONLINE_JUDGE \"$@\"\n", shell_words::quote(&path));
        build_dir.write(folder.join(name), script.as_bytes())?;
        compiler.offer_to(command);
    }
    if let Ok(jar) = build_dir.tool("jar") {
        // The JVM does not heed `TMPDIR`.
        let path = jar.path.to_string_lossy();
        let flags = "-J-XX:-UsePerfData -J-Djava.io.tmpdir=\"${TMPDIR:-.}\"";
        let script = format!("#!/bin/sh\nexec {} {flags} \"$@\"\n", shell_words::quote(&path));
        build_dir.write(folder.join("jar"), script.as_bytes())?;
    }
    command.needs.search_path.insert(0, folder);
    build_dir.inputs.built_at = Some(build_dir.folder.clone().into());
    Ok(())
}
