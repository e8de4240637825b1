//! A folder with a `CMakeLists.txt`.

use std::path::Path;

use super::{Project, ToolOutcome, as_word, make, programs};
use crate::build::BuildError;
use crate::build::build_dir::BuildDir;
use crate::build::evidence::layout;
use crate::build::sources::{Sources, parent};

const FILE_NAME: &str = "CMakeLists.txt";
const BUILD_FOLDER: &str = "cmake-build";

pub(super) fn build(build_dir: &mut BuildDir, project: &Project) -> Result<ToolOutcome, BuildError> {
    let Some(file) = project.file_called(&[FILE_NAME]) else { return Ok(ToolOutcome::NotItsKind) };
    let root = parent(&file);
    let mut sources = make::without_old_products(project.sources);
    sources.files.retain(|path, _| !path.ends_with("CMakeCache.txt"));
    let as_written = try_with(build_dir, project, &sources, root);
    if !matches!(as_written, Err(BuildError::Rejected(_))) || build_dir.was_stopped || !relax(&mut sources) {
        return as_written;
    }
    try_with(build_dir, project, &sources, root)
}

fn try_with(
    build_dir: &mut BuildDir,
    project: &Project,
    sources: &Sources,
    root: &Path,
) -> Result<ToolOutcome, BuildError> {
    let cmake = build_dir.tool("cmake")?;
    let mut configure = cmake.command(&["-S", &as_word(root), "-B", BUILD_FOLDER, "-Wno-dev"]);
    configure.push("-DFETCHCONTENT_FULLY_DISCONNECTED=ON");
    build_dir.tool("make")?.offer_to(&mut configure);
    // The `Release` type would also switch assertions off.
    configure.set("CFLAGS", "-O2");
    configure.set("CXXFLAGS", "-O2");
    // CMake 4 refuses the old versions that many projects still name.
    configure.set("CMAKE_POLICY_VERSION_MINIMUM", "3.5");
    configure.set("CMAKE_GENERATOR", "Unix Makefiles");
    build_dir.lay_out(sources)?;
    make::offer_compilers(build_dir, &mut configure)?;
    let mut compile = configure.clone();
    compile.argv = cmake.command(&["--build", BUILD_FOLDER, "--", "--keep-going"]).argv;
    let ran = build_dir.run(configure).and_then(|()| build_dir.run(compile));
    project.settle(build_dir, root, programs::made(build_dir, sources), ran)
}

/// Drops what commonly fails here and is not the program: the tests, and the version of the author's own CMake,
/// which IDEs write down as the least. Says whether anything changed.
pub(super) fn relax(sources: &mut Sources) -> bool {
    let mut has_changed = false;
    for (path, bytes) in sources.files.iter_mut().filter(|(path, _)| path.ends_with(FILE_NAME)) {
        let mut relaxed = String::new();
        for line in String::from_utf8_lossy(bytes).split_inclusive('\n') {
            let is_version =
                line.trim_start().to_lowercase().starts_with("cmake_minimum_required") && line.contains(')');
            relaxed += if is_version { "cmake_minimum_required(VERSION 3.13)\n" } else { line };
        }
        if layout::is_in_tests(path) {
            relaxed.clear();
        }
        has_changed |= relaxed.as_bytes() != bytes;
        *bytes = relaxed.into_bytes();
    }
    has_changed
}
