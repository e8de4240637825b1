//! A program's files. The compiler sees this copy and nothing else of the user's, so its hash names the build.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::assignment::steers_the_build;
use super::evidence::java;
use super::languages::{Syntax, is_header};
use super::{BuildError, script};
use crate::checkers::encoding;
use crate::error::{Error, IoContext};
use crate::files::{self, Content, folder_of};
use crate::model::{Constants, Driver, Language};
use crate::units::Bytes;

const LARGEST_CODE: Bytes = Bytes::mib(32);
const MOST_CODE_FILES: usize = 5000;
const LARGEST_PROGRAM: Bytes = Bytes::mib(256);
const MOST_FILES: usize = 20_000;

#[derive(Clone, Default)]
pub(super) struct Sources {
    /// The user's folder that the paths below are relative to, resolved.
    pub(super) root: PathBuf,
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
    /// A Makefile may count on an empty one.
    pub(super) folders: BTreeSet<PathBuf>,
    /// Files that are there only because another asks for them, and are not compiled by themselves.
    pub(super) companions: BTreeSet<PathBuf>,
    /// Set for a program that was given as one file.
    pub(super) single: Option<PathBuf>,
    /// Whether `single` is the setter's grader, and is built together with all else.
    pub(super) has_grader: bool,
    /// The files that an overlay brought.
    pub(super) overlaid: BTreeSet<PathBuf>,
    /// Whether one of those starts the program.
    pub(super) has_driver: bool,
    /// What is known of the teacher's code, if there is an overlay.
    pub(super) driver: Option<Arc<Driver>>,
    /// Whether only the compiler's first message is wanted, so that no other way of building is tried.
    pub(super) is_built_for_messages: bool,
    /// The first source file that was left out for being a link to what the program may not have.
    pub(super) withheld_link: Option<PathBuf>,
    size: u64,
    code_size: u64,
    code_files: usize,
}

impl Sources {
    pub(super) fn at(root: PathBuf) -> Self {
        Self { root, ..Self::default() }
    }

    pub(super) fn has(&self, path: impl AsRef<Path>) -> bool {
        self.files.contains_key(path.as_ref())
    }

    pub(super) fn text(&self, path: impl AsRef<Path>) -> Cow<'_, str> {
        self.files.get(path.as_ref()).map(|bytes| String::from_utf8_lossy(bytes)).unwrap_or_default()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// Reads `origin` in as `path`, in place of any file of that name.
    pub(super) fn add(&mut self, path: PathBuf, origin: &Path, is_code: bool) -> Result<(), BuildError> {
        let content = Content::open(origin)?;
        let length = content.length().cannot("read", origin)?;
        self.size += length;
        if is_code {
            self.code_size += length;
            self.code_files += 1;
        }
        if self.code_size > LARGEST_CODE.0 || self.code_files > MOST_CODE_FILES {
            let cause = format!("the program has over {LARGEST_CODE} or {MOST_CODE_FILES} files of source");
            return Err(BuildError::Rejected(cause));
        }
        if self.size > LARGEST_PROGRAM.0 || self.files.len() >= MOST_FILES {
            let cause = format!(
                "with this file the program's folder is over {LARGEST_PROGRAM} or {MOST_FILES} files; move what it \
                 does not need out of it"
            );
            return Err(Error::content(origin, None, cause).into());
        }
        let mut bytes = content.head(length as usize).cannot("read", origin)?;
        if is_code {
            bytes = encoding::decode(&bytes).into_owned();
        }
        self.files.insert(path, bytes);
        Ok(())
    }

    /// Links can make a few folders into millions.
    pub(super) fn add_folder(&mut self, path: PathBuf, origin: &Path) -> Result<(), BuildError> {
        if self.folders.len() >= MOST_FILES {
            let cause = format!("with this one the program has over {MOST_FILES} folders");
            return Err(Error::content(origin, None, cause).into());
        }
        self.folders.insert(path);
        Ok(())
    }

    /// Takes in a file that another asks for. `place` is absolute, and may lie above the root.
    pub(super) fn add_companion(&mut self, place: &Path, origin: &Path) -> Result<(), BuildError> {
        let path = self.make_room_for_companion(place);
        self.add(path, origin, true)
    }

    /// Gives the path that the absolute `place` has among the files.
    pub(super) fn make_room_for_companion(&mut self, place: &Path) -> PathBuf {
        let root = files::common_folder([self.root.as_path(), folder_of(place)]);
        if let Ok(lift) = self.root.clone().strip_prefix(&root) {
            self.move_into(lift);
        }
        let path = place.strip_prefix(&root).unwrap_or(place).to_path_buf();
        self.root = root;
        self.companions.insert(path.clone());
        path
    }

    /// Puts everything inside `folder`.
    pub(super) fn move_into(&mut self, folder: &Path) {
        if folder.as_os_str().is_empty() {
            return;
        }
        let files = std::mem::take(&mut self.files);
        self.files = files.into_iter().map(|(path, bytes)| (folder.join(path), bytes)).collect();
        self.folders = self.folders.iter().map(|path| folder.join(path)).collect();
        self.companions = self.companions.iter().map(|path| folder.join(path)).collect();
        self.overlaid = self.overlaid.iter().map(|path| folder.join(path)).collect();
        self.single = self.single.as_ref().map(|path| folder.join(path));
    }

    /// Makes `folder`, which holds every file, the top.
    pub(super) fn move_out_of(&mut self, folder: &Path) {
        let lifted = |path: &PathBuf| path.strip_prefix(folder).ok().map(PathBuf::from);
        let files = std::mem::take(&mut self.files);
        self.files = files.into_iter().filter_map(|(path, bytes)| Some((lifted(&path)?, bytes))).collect();
        self.folders = self.folders.iter().filter_map(lifted).filter(|path| path != Path::new("")).collect();
        self.companions = self.companions.iter().filter_map(lifted).collect();
        self.root.push(folder);
    }

    /// Whether an overlay brought the Makefile or the like.
    pub(super) fn has_teachers_build(&self) -> bool {
        self.overlaid.iter().any(|path| steers_the_build(path))
    }

    /// The files that are not there only for another's sake.
    pub(super) fn own_paths(&self) -> impl Iterator<Item = &Path> {
        self.paths().filter(|path| !self.companions.contains(*path))
    }

    pub(super) fn fill_in(&mut self, constants: &Constants) {
        if !constants.0.is_empty() {
            self.files.values_mut().for_each(|bytes| *bytes = constants.substitute_in_bytes(bytes));
        }
    }

    /// Makes the sources what their tools expect, whichever system and editor saved them.
    pub(super) fn adapt(&mut self) {
        for (path, bytes) in &mut self.files {
            // These compilers read the system's code page on Windows, so such a file builds for its author.
            if matches!(Syntax::of(path), Syntax::Java | Syntax::Kotlin | Syntax::CSharp)
                && str::from_utf8(bytes).is_err()
            {
                *bytes = encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned().into_bytes();
            }
            if Syntax::of(path) == Syntax::C && bytes.lines().any(is_windows_include) {
                *bytes = bytes.lines_with_terminator().flat_map(with_slashes).collect();
            }
            if script::is_read_by_shell(path, bytes) {
                *bytes = script::without_carriage_returns(bytes);
            }
        }
        let java_files: Vec<PathBuf> =
            self.paths().filter(|path| Syntax::of(path) == Syntax::Java).map(PathBuf::from).collect();
        for path in java_files {
            self.rename(&path, self.required_path(&path));
        }
    }

    /// Java wants a file to be named for its public class.
    pub(super) fn required_path(&self, path: &Path) -> PathBuf {
        let public =
            if Syntax::of(path) == Syntax::Java { java::public_type(&self.text(path)) } else { None };
        public.map_or(path.into(), |public| path.with_file_name(format!("{public}.java")))
    }

    /// Gives a lone file a name that the language's tools accept.
    pub(super) fn name_for(&mut self, language: &Language) {
        let Some(single) = self.single.clone() else { return };
        let name = files::name_of(&single);
        if Syntax::of(&single) == Syntax::Go && (name.ends_with("_test.go") || name.starts_with(['_', '.'])) {
            self.rename(&single, single.with_file_name("main.go"));
        } else if let Some(extension) = language.extensions.first()
            && (!language.has_extension_of(&single) || is_header(&single))
        {
            self.rename(&single, single.with_extension(extension));
        }
    }

    /// A file that has the new name already keeps it. It then stands in for a lone file, as an overlay's does.
    fn rename(&mut self, old: &Path, new: PathBuf) {
        let is_single = self.single.as_deref() == Some(old);
        if old == new || self.companions.contains(old) || (self.has(&new) && !is_single) {
            return;
        }
        let bytes = self.files.remove(old).unwrap_or_default();
        if self.companions.remove(&new) || !self.has(&new) {
            self.files.insert(new.clone(), bytes);
        }
        if is_single {
            self.single = Some(new);
        }
    }

    pub(super) fn digest(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, bytes) in &self.files {
            hasher.update(format!("{path:?} {}\n", bytes.len()).as_bytes()).update(bytes);
        }
        hasher.finalize()
    }
}

/// As in `#include "..\include\a.h"`.
fn is_windows_include(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.starts_with(b"#include") && line.contains(&b'\\') && !line.ends_with(b"\\")
}

fn with_slashes(line: &[u8]) -> Vec<u8> {
    if is_windows_include(line) { line.replace("\\", "/") } else { line.into() }
}

/// The folder of a path within a program: empty, and not `.`, at the top.
pub(super) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

#[cfg(test)]
impl Sources {
    pub(super) fn of(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|(path, text)| (path.into(), text.as_bytes().into())).collect();
        Self { files, ..Self::default() }
    }
}
