//! A program's files, held in memory. The compiler sees only this copy, so its hash identifies the build.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::languages::Syntax;
use super::scan::imports;
use super::{BuildError, script};
use crate::checkers::encoding;
use crate::error::{Error, IoContext};
use crate::files::{self, Content, folder_of};
use crate::model::{Constants, Driver};
use crate::units::Bytes;

/// The names of casejudge's own files among a program's start with this.
pub(crate) const OWN_PREFIX: &str = ".casejudge";

const LARGEST_CODE: Bytes = Bytes::mib(32);
const MOST_CODE_FILES: usize = 5000;
const LARGEST_PROGRAM: Bytes = Bytes::mib(256);
const MOST_FILES: usize = 20_000;

/// The files of one program. All paths are relative to `root`.
#[derive(Clone, Default)]
pub(crate) struct SourceTree {
    /// The user's folder that holds the files, resolved.
    pub(crate) root: PathBuf,
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
    /// The folders, including empty ones, which a Makefile may rely on.
    pub(crate) folders: BTreeSet<PathBuf>,
    /// What is too large to copy, each with its resolved original and a hash. The program gets a read-only link.
    pub(crate) linked: BTreeMap<PathBuf, (PathBuf, u64)>,
    /// The files that are present only for others to use, such as a lone file's headers or another problem's solution.
    /// None of them is a candidate.
    pub(crate) supporting: BTreeSet<PathBuf>,
    /// The files that came from the teacher or the setter.
    pub(crate) overlaid: BTreeSet<PathBuf>,
    /// The overlaid file that starts the program, if there is one.
    pub(crate) start: Option<PathBuf>,
    /// What is known about the teacher's code, if there is an overlay.
    pub(crate) driver: Option<Arc<Driver>>,
    /// The folders that were left out because a tool made them.
    pub(crate) left_out: Vec<PathBuf>,
    /// The paths at which a source looked for a header in vain. `watch` waits for them.
    pub(crate) missing_headers: Vec<PathBuf>,
    /// The first source that was left out for being a link to something that the program may not use.
    pub(crate) withheld_link: Option<PathBuf>,
    size: u64,
    code_size: u64,
    code_files: usize,
}

impl SourceTree {
    pub(crate) fn at(root: PathBuf) -> Self {
        Self { root, ..Self::default() }
    }

    pub(crate) fn has(&self, path: impl AsRef<Path>) -> bool {
        self.files.contains_key(path.as_ref())
    }

    pub(crate) fn bytes(&self, path: impl AsRef<Path>) -> &[u8] {
        self.files.get(path.as_ref()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn text(&self, path: impl AsRef<Path>) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(path))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// Lists the files that are not merely supporting ones.
    pub(crate) fn own_paths(&self) -> impl Iterator<Item = &Path> {
        self.paths().filter(|path| !self.supporting.contains(*path))
    }

    /// Lists the local files that the source at `path` may include or import.
    pub(crate) fn imports(&self, path: &Path) -> Vec<PathBuf> {
        imports::of(Syntax::of(path), path, &self.text(path))
    }

    /// Reads the file `origin` in as `path`, replacing any file of that name.
    pub(crate) fn add(&mut self, path: PathBuf, origin: &Path, is_code: bool) -> Result<(), BuildError> {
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
        let bytes = content.head(length as usize).cannot("read", origin)?;
        self.files.insert(path, if is_code { encoding::decode(&bytes).into_owned() } else { bytes });
        Ok(())
    }

    /// Records a folder. Their number is limited, because links can turn a few folders into millions.
    pub(crate) fn add_folder(&mut self, path: PathBuf, origin: &Path) -> Result<(), BuildError> {
        if self.folders.len() >= MOST_FILES {
            let cause = format!("with this one the program has over {MOST_FILES} folders");
            return Err(Error::content(origin, None, cause).into());
        }
        self.folders.insert(path);
        Ok(())
    }

    /// Registers a supporting file at the absolute `location`, and returns its path in the tree.
    ///
    /// If it is outside the root, the root moves up to a folder that holds both.
    pub(crate) fn register_supporting(&mut self, location: &Path) -> PathBuf {
        let root = files::common_folder([self.root.as_path(), folder_of(location)]);
        if let Ok(folder) = self.root.clone().strip_prefix(&root) {
            self.move_all(|path| Some(folder.join(path)));
        }
        let path = location.strip_prefix(&root).unwrap_or(location).to_path_buf();
        self.root = root;
        self.supporting.insert(path.clone());
        path
    }

    /// Makes `folder`, which must hold every file, the root.
    pub(crate) fn descend_into(&mut self, folder: &Path) {
        self.move_all(|path| {
            Some(path.strip_prefix(folder).ok()?.into()).filter(|path| path != Path::new(""))
        });
        self.root.push(folder);
    }

    /// Takes out the files and folders that are not within `folder`, and returns them as a tree.
    pub(crate) fn split_off_outside(&mut self, folder: &Path) -> Self {
        use std::mem::take;
        let mut outside = Self::at(self.root.clone());
        (self.files, outside.files) =
            take(&mut self.files).into_iter().partition(|(path, _)| path.starts_with(folder));
        (self.linked, outside.linked) =
            take(&mut self.linked).into_iter().partition(|(path, _)| path.starts_with(folder));
        (self.folders, outside.folders) =
            take(&mut self.folders).into_iter().partition(|path| path.starts_with(folder));
        outside
    }

    /// Moves everything into `folder`, and puts the files of `outside` around it.
    pub(crate) fn surround_with(&mut self, outside: Self, folder: &Path) {
        self.move_all(|path| Some(folder.join(path)));
        self.root = outside.root;
        self.files.extend(outside.files);
        self.linked.extend(outside.linked);
        self.folders.extend(outside.folders.into_iter().chain([folder.into()]));
    }

    fn move_all(&mut self, to: impl Fn(&Path) -> Option<PathBuf>) {
        use std::mem::take;
        self.files =
            take(&mut self.files).into_iter().filter_map(|(path, bytes)| Some((to(&path)?, bytes))).collect();
        self.linked =
            take(&mut self.linked).into_iter().filter_map(|(path, link)| Some((to(&path)?, link))).collect();
        for paths in [&mut self.folders, &mut self.supporting, &mut self.overlaid] {
            *paths = paths.iter().filter_map(|path| to(path)).collect();
        }
    }

    /// Moves a file, replacing any that has the new path.
    pub(crate) fn rename(&mut self, old: &Path, new: PathBuf) {
        if let Some(bytes) = self.files.remove(old) {
            self.supporting.remove(&new);
            self.files.insert(new, bytes);
        }
    }

    /// Adds a file of the teacher's or the setter's, replacing whatever is in its way.
    pub(crate) fn put_over(&mut self, path: PathBuf, bytes: Vec<u8>) {
        let is_in_the_way = |other: &Path| other.starts_with(&path) || path.starts_with(other);
        self.files.retain(|other, _| !is_in_the_way(other));
        self.linked.retain(|other, _| !is_in_the_way(other));
        self.folders.retain(|other| !other.starts_with(&path));
        self.folders
            .extend(parent(&path).ancestors().filter(|folder| *folder != Path::new("")).map(PathBuf::from));
        self.supporting.remove(&path);
        self.overlaid.insert(path.clone());
        self.files.insert(path, bytes);
    }

    /// Replaces each `{{name}}` of a package's constants.
    pub(crate) fn fill_in(&mut self, constants: &Constants) {
        if !constants.0.is_empty() {
            self.files.values_mut().for_each(|bytes| *bytes = constants.substitute_in_bytes(bytes));
        }
    }

    /// Converts the encodings, line ends and included file names that work only on the author's system.
    pub(crate) fn normalize(&mut self) {
        let go_files: Vec<&Path> = self.own_paths().filter(|path| Syntax::of(path) == Syntax::Go).collect();
        // Go ignores the files with some names, even if there is no other.
        if let [only] = go_files[..]
            && (files::name_of(only).ends_with("_test.go") || files::name_of(only).starts_with(['_', '.']))
            && self.bytes(only).contains_str("func main(")
        {
            let only = only.to_path_buf();
            self.rename(&only, only.with_file_name("main.go"));
        }
        let c_files: Vec<String> = self
            .paths()
            .filter(|path| Syntax::of(path) == Syntax::C)
            .map(|path| format!("/{}", path.display()))
            .collect();
        for (path, bytes) in &mut self.files {
            match Syntax::of(path) {
                Syntax::Java | Syntax::Kotlin | Syntax::CSharp => {
                    // These compilers demand UTF-8 here, and read the system's code page on Windows.
                    let chunks = bytes.utf8_chunks().map(|chunk| {
                        let rest = encoding_rs::WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0;
                        [chunk.valid(), &rest].concat()
                    });
                    *bytes = chunks.collect::<String>().into_bytes();
                }
                Syntax::C if c_files.len() > 1 => {
                    let lines =
                        bytes.lines_with_terminator().map(|line| with_portable_include(line, &c_files));
                    *bytes = lines.collect::<Vec<_>>().concat();
                }
                _ if script::is_read_by_shell(path, bytes) => *bytes = bytes.replace(b"\r\n", b"\n"),
                _ => {}
            }
        }
    }

    /// Hashes the name and the content of every file.
    pub(crate) fn digest(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, bytes) in &self.files {
            hasher.update(format!("{path:?} {}\n", bytes.len()).as_bytes()).update(bytes);
        }
        for (path, (_, hash)) in &self.linked {
            hasher.update(format!("{path:?} -> {hash}\n").as_bytes());
        }
        hasher.finalize()
    }
}

/// Respells an `#include "…"` whose backslashes or letter case would find one of `files` only on Windows or macOS.
fn with_portable_include<'a>(line: &'a [u8], files: &[String]) -> Cow<'a, [u8]> {
    let text = if line.trim_ascii_start().starts_with(b"#") { line.to_str_lossy() } else { "".into() };
    let Some(name) = imports::included(&text).filter(|name| text.contains(&format!("\"{name}\""))) else {
        return line.into();
    };
    let with_slashes = name.replace('\\', "/");
    let below = with_slashes.trim_start_matches(['.', '/']);
    let endings = files
        .iter()
        .filter_map(|file| file.get(file.len().checked_sub(below.len() + 1)?..)?.strip_prefix('/'));
    let meant =
        endings.filter(|ending| ending.eq_ignore_ascii_case(below)).max_by_key(|ending| *ending == below);
    match meant {
        Some(meant) => line
            .replacen(format!("\"{name}\""), format!("\"{}\"", with_slashes.replace(below, meant)), 1)
            .into(),
        None => line.into(),
    }
}

/// Returns the folder of a path in a tree. At the top that is empty, and not `.`.
pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// Returns how many folders there are between the top of a tree and the file at `path`.
pub(crate) fn depth(path: &Path) -> usize {
    parent(path).iter().count()
}

/// Measures how near to each other two files are. The smaller value is the nearer.
pub(crate) fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let shared = parent(from).iter().zip(parent(to)).take_while(|(left, right)| left == right).count();
    (depth(from) - shared, depth(to) - shared)
}

/// Narrows `items` to those that fit, unless none does.
pub(crate) fn prefer<T>(items: &mut Vec<T>, fits: impl Fn(&T) -> bool) {
    if items.iter().any(&fits) {
        items.retain(fits);
    }
}

#[cfg(any(test, fuzzing))]
impl SourceTree {
    pub(crate) fn of(files: &[(&str, &str)]) -> Self {
        let files = files.iter().map(|(path, text)| (path.into(), text.as_bytes().into())).collect();
        Self { files, ..Self::default() }
    }
}
