//! A program that is a folder, less what its tools and its tests have left in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::node_modules;
use crate::build::BuildError;
use crate::build::access_policy::AccessPolicy;
use crate::build::evidence::layout;
use crate::build::sources::Sources;
use crate::error::IoContext;
use crate::files;
use crate::model::REPORT_MARKER;

/// A folder that holds one of these was made by a tool.
const MARKS_OF_TOOLS: [&str; 5] =
    ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt", REPORT_MARKER];
const FOLDERS_OF_TOOLS: [&str; 5] =
    ["node_modules", "site-packages", "CMakeFiles", "dist-newstyle", "nbproject"];
const ENDINGS_OF_TOOLS: [&str; 4] = [".xcodeproj", ".xcworkspace", ".dSYM", ".egg-info"];

pub(crate) fn of_folder(policy: &AccessPolicy) -> Result<Sources, BuildError> {
    let mut sources = Sources::at(policy.home.clone());
    add_folder(&mut sources, &policy.home, Path::new(""), policy)?;
    node_modules::add_required(&mut sources, policy)?;
    Ok(sources)
}

/// Adds what `folder` holds below `place`. Later files replace earlier ones of the same name.
pub(super) fn add_folder(
    sources: &mut Sources,
    folder: &Path,
    place: &Path,
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A dangling link or a loop is left for the compiler to miss.
            Err(error) if error.path().is_none_or(Path::is_symlink) => continue,
            Err(error) => return Ok(Err(error).cannot("read", folder)?),
        };
        let path = place.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        let is_package = place.ends_with("node_modules") || place.parent().is_some_and(in_node_modules);
        let is_wanted = !is_left_by_tools(&entry, is_package);
        let is_admitted = is_wanted && admits(policy, &entry);
        if entry.file_type().is_dir() {
            if is_admitted {
                sources.add_folder(path, entry.path())?;
            } else {
                entries.skip_current_dir();
                keep_cmake_working(sources, &entry, path);
            }
        } else if entry.file_type().is_file() && is_admitted {
            let is_code = !is_package && policy.languages.is_code(&path);
            if is_code || is_package || !layout::is_surplus(&path) {
                sources.companions.remove(&path);
                sources.add(path, entry.path(), is_code)?;
            }
        } else if is_wanted && entry.path_is_symlink() && policy.languages.is_code(&path) {
            sources.withheld_link.get_or_insert(path);
        }
    }
    Ok(())
}

fn in_node_modules(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}

/// A link to a folder above the program would take in all its neighbours.
fn admits(policy: &AccessPolicy, entry: &DirEntry) -> bool {
    let resolved = files::resolve(entry.path());
    let is_borrowed = policy.has_setters_links
        && entry.path_is_symlink()
        && entry.file_type().is_file()
        && policy.languages.is_code(&resolved);
    (is_borrowed || policy.admits(&resolved)) && !policy.home.starts_with(&resolved)
}

fn is_left_by_tools(entry: &DirEntry, is_package: bool) -> bool {
    let name = entry.file_name();
    // Cargo's settings and checksums are hidden files, and so are the program's own in `.env`.
    let is_setting =
        name.as_encoded_bytes().starts_with(b".cargo") || (name == ".env" && entry.file_type().is_file());
    if files::is_junk(name) && !is_setting {
        return true;
    }
    if is_package {
        return false;
    }
    let is_marked = || MARKS_OF_TOOLS.iter().any(|mark| entry.path().join(mark).exists());
    has_a_tools_name(name) || (entry.file_type().is_dir() && is_marked() && !holds_a_project(entry.path()))
}

fn has_a_tools_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    FOLDERS_OF_TOOLS.contains(&&*name)
        || name.to_lowercase().trim_end_matches(".txt") == "casejudge.toml"
        || name.starts_with("cmake-build-")
        || ENDINGS_OF_TOOLS.iter().any(|termination| name.ends_with(termination))
}

/// CMake may have been run in the source folder itself.
fn holds_a_project(folder: &Path) -> bool {
    folder.join("CMakeLists.txt").exists()
}

/// A withheld folder of tests may still be named in `add_subdirectory`.
fn keep_cmake_working(sources: &mut Sources, entry: &DirEntry, path: PathBuf) {
    if holds_a_project(entry.path()) && !files::is_junk(entry.file_name()) {
        sources.files.insert(path.join("CMakeLists.txt"), Vec::new());
    }
}
