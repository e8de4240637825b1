//! Finds, among the files that a tool made, the program that is meant.

use std::path::{Path, PathBuf};

use super::{Project, ToolOutcome};
use crate::build::build_dir::{BuildDir, OWN_PREFIX};
use crate::build::evidence::{self, SourceFile, layout};
use crate::build::sources::Sources;
use crate::build::start::Start;
use crate::build::{BuildError, script};
use crate::error::IoContext;
use crate::files;

fn is_tools_own(path: &Path) -> bool {
    path.iter().any(|part| part == "CMakeFiles" || part.as_encoded_bytes().starts_with(OWN_PREFIX.as_bytes()))
}

pub(super) fn is_runnable(build_dir: &BuildDir, path: &Path) -> bool {
    build_dir.start_of(path).is_some_and(|start| script::is_runnable(path, &start))
}

/// The executables and scripts that a build has made of `laid_out`.
pub(super) fn made(build_dir: &BuildDir, laid_out: &Sources) -> Vec<PathBuf> {
    let mut programs = build_dir.products(laid_out);
    programs.retain(|path| !is_tools_own(path) && is_runnable(build_dir, path));
    programs
}

/// What a build has made that the program may need, such as a header or a library.
pub(super) fn parts(
    build_dir: &mut BuildDir,
    sources: &Sources,
) -> Result<Vec<(PathBuf, Vec<u8>)>, BuildError> {
    build_dir.tidy(sources)?;
    let mut parts = Vec::new();
    for path in build_dir.products(sources) {
        // The compiler makes classes again, and must be seen to.
        if !sources.has(&path) && path.extension().is_none_or(|extension| extension != "class") {
            let bytes = std::fs::read(build_dir.folder.join(&path)).cannot("read", &path)?;
            parts.push((path, bytes));
        }
    }
    Ok(parts)
}

impl Project<'_> {
    /// The sources in a compiled language, below `root`, that define `main`.
    fn mains(&self, build_dir: &BuildDir, root: &Path) -> Vec<&SourceFile<'_>> {
        let is_main = |file: &&SourceFile| {
            file.can_start && !file.is_aside && file.path.starts_with(root) && !is_script(build_dir, file)
        };
        self.survey.files.iter().filter(is_main).collect()
    }

    /// What a tool that ran in `root` has come to. `ran` is how it ended.
    ///
    /// A tool that fails may still have made the program, and only then have run it or built its tests.
    pub(super) fn settle(
        &self,
        build_dir: &BuildDir,
        root: &Path,
        programs: Vec<PathBuf>,
        ran: Result<(), BuildError>,
    ) -> Result<ToolOutcome, BuildError> {
        let mains = self.mains(build_dir, root).len();
        let is_whole = programs.iter().filter(|path| !is_test_or_tool(path)).count() >= mains;
        let chosen = self.choose(build_dir, root, programs);
        match (ran, chosen) {
            (Ok(()), chosen) => {
                Ok(chosen?.map_or(ToolOutcome::Parts, |path| ToolOutcome::Program(Start::File(path.into()))))
            }
            (Err(BuildError::Rejected(_)), Ok(Some(path))) if is_whole || self.is_named_for_entry(&path) => {
                Ok(ToolOutcome::Program(Start::File(path.into())))
            }
            (Err(error), _) => Err(error),
        }
    }

    fn is_named_for_entry(&self, program: &Path) -> bool {
        self.wanted.is_some_and(|name| evidence::names(name, program))
            || self.entry.file().is_some_and(|file| file.path.file_stem() == program.file_stem())
    }

    /// A tool that also builds another problem's part may have made only that one, so the name or the symbols of a
    /// program have to prove it to be the entry's.
    fn is_surely_the_entrys(&self, build_dir: &BuildDir, program: &Path) -> bool {
        let has_own_name = |entry: &SourceFile| {
            let mut others = self.sources.companions.iter();
            others.all(|path| path.file_stem() != entry.path.file_stem())
        };
        let is_named_for_it = self.wanted.is_some_and(|name| evidence::names(name, program));
        let Some(entry) = self.entry.file() else { return is_named_for_it };
        // An IDE's project keeps its name when the student turns to the next problem.
        let holds = |source: &Path| has_among_symbols(build_dir, program, source);
        if !holds(entry.path) && self.sources.companions.iter().any(|other| holds(other)) {
            return false;
        }
        is_named_for_it || (has_own_name(entry) && is_made_from(build_dir, program, entry))
    }

    fn choose(
        &self,
        build_dir: &BuildDir,
        root: &Path,
        mut programs: Vec<PathBuf>,
    ) -> Result<Option<PathBuf>, BuildError> {
        let is_other_part =
            |path: &PathBuf| path.starts_with(root) && build_dir.policy.languages.is_code(path);
        let has_other_parts =
            !build_dir.recipe.other_entries.is_empty() && self.sources.companions.iter().any(is_other_part);
        if has_other_parts && !self.entry.is_missing && !self.sources.has_teachers_build() {
            programs.retain(|path| self.is_surely_the_entrys(build_dir, path));
        }
        let named = programs.iter().filter(|path| self.is_named_for_entry(path));
        if let Some(program) = named.min_by_key(|path| {
            (!self.wanted.is_some_and(|name| evidence::names(name, path)), path.iter().count())
        }) {
            return Ok(Some(program.clone()));
        }
        let entry = self.entry.file();
        // With one `main` in all, even a program called `test` is made of it.
        let has_one_main = self.survey.files.iter().filter(|file| file.can_start).count() == 1;
        let is_all_aside = programs.iter().all(|path| is_test_or_tool(path));
        let is_entry = |path: &PathBuf| entry.is_some_and(|file| is_made_from(build_dir, path, file));
        let is_misnamed = has_one_main && is_all_aside && programs.iter().all(is_entry);
        if !is_misnamed && !entry.is_some_and(|file| file.is_aside) {
            programs.retain(|path| !is_test_or_tool(path));
        }
        let unclear = |programs: &[PathBuf]| {
            let wanted = if self.entry.is_missing { self.wanted } else { None };
            BuildError::unclear(wanted, programs.iter().map(|path| files::name_of(path)))
        };
        if self.entry.is_missing && !programs.is_empty() {
            return Err(unclear(&programs));
        }
        let mut mains = self.mains(build_dir, root);
        if let Some(entry) = entry {
            // A script that is the entry only uses what was made.
            if is_script(build_dir, entry) && !mains.is_empty() {
                return Ok(None);
            }
            let is_others = |path: &Path| {
                let mut others = mains.iter().filter(|file| file.path != entry.path);
                !is_made_from(build_dir, path, entry)
                    && others.any(|file| is_made_from(build_dir, path, file))
            };
            programs.retain(|path| !is_others(path));
            if programs.iter().any(|path| is_made_from(build_dir, path, entry)) {
                programs.retain(|path| is_made_from(build_dir, path, entry));
                mains.retain(|file| file.path == entry.path);
            }
        }
        // Several programs from one `main` are builds of it, such as `sum` and `sum_debug`.
        if programs.len() > 1 && mains.len() > 1 {
            return Err(unclear(&programs));
        }
        Ok(programs.into_iter().min_by_key(|path| path.as_os_str().len()))
    }
}

/// Whether a program is named for a source, or has the source's name among its symbols.
fn is_made_from(build_dir: &BuildDir, program: &Path, source: &SourceFile) -> bool {
    program.file_stem() == source.path.file_stem() || has_among_symbols(build_dir, program, source.path)
}

fn has_among_symbols(build_dir: &BuildDir, program: &Path, source: &Path) -> bool {
    let name = source.file_name().unwrap_or_default().as_encoded_bytes();
    let symbol = [b"\0", name, b"\0"].concat();
    let bytes = std::fs::read(build_dir.folder.join(program)).unwrap_or_default();
    memchr::memmem::find(&bytes, &symbol).is_some()
}

pub(super) fn is_script(build_dir: &BuildDir, file: &SourceFile) -> bool {
    build_dir.policy.languages.named(file.language).is_some_and(|language| language.is_interpreted())
}

fn is_test_or_tool(program: &Path) -> bool {
    layout::is_named_as_aside(program) || layout::is_in_tests(program)
}
