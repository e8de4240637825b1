//! Gathers a program's files. The compiler sees this copy and nothing else, so its hash names the build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::languages::{Language, Languages};
use super::{BuildError, Recipe, companions, java};
use crate::checkers::encoding;
use crate::error::{IoContext, Result};
use crate::files::{self, Content, folder_of};
use crate::units::Bytes;

const LARGEST_PROGRAM: Bytes = Bytes::mib(32);
const MOST_FILES: usize = 5000;

/// Says whether a resolved path outside the program may be taken into it.
pub(super) type Permit<'a> = &'a dyn Fn(&Path) -> bool;

#[derive(Default)]
pub(super) struct Sources {
    /// By path within the program.
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
    /// Files that are there only because another includes them, and are not compiled by themselves.
    included: Vec<PathBuf>,
    /// Files named by an absolute path, which the compiler reads in place.
    outside: Vec<u8>,
    /// Set for a program that is one file.
    single: Option<PathBuf>,
    size: u64,
}

impl Sources {
    pub(super) fn of_folder(folder: &Path, permit: Permit) -> Result<Self, BuildError> {
        let mut sources = Self::default();
        sources.add_folder(folder, permit)?;
        Ok(sources)
    }

    pub(super) fn of_file(recipe: &Recipe, language: &str, permit: Permit) -> Result<Self, BuildError> {
        let name = recipe.path.file_name().unwrap_or_default();
        let main = files::resolve(folder_of(&recipe.path)).join(name);
        let mut sources = Self::default();
        let mut pending = vec![(main.clone(), main.clone())];
        while let Some((place, origin)) = pending.pop() {
            if sources.files.contains_key(&place) {
                continue;
            }
            let text = String::from_utf8_lossy(sources.add(place.clone(), &origin)?).into_owned();
            for mention in companions::mentioned(language, &text) {
                let beside = files::resolve(folder_of(&folder_of(&place).join(&mention)))
                    .join(mention.file_name().unwrap_or_default());
                let origins =
                    [Some(beside.clone()), recipe.headers.as_ref().map(|headers| headers.join(&mention))];
                match origins
                    .into_iter()
                    .flatten()
                    .find(|path| path.is_file() && permit(&files::resolve(path)))
                {
                    Some(origin) if mention.is_absolute() => {
                        let fingerprint = Content::open(&origin)?.fingerprint().cannot("read", &origin)?;
                        sources.outside.extend(fingerprint.to_le_bytes());
                    }
                    Some(origin) => pending.push((beside, origin)),
                    None => {}
                }
            }
        }
        let root = files::common_folder(sources.files.keys().map(|path| folder_of(path)));
        let within = |path: &Path| path.strip_prefix(&root).unwrap_or(path).to_path_buf();
        sources.files = sources.files.into_iter().map(|(path, bytes)| (within(&path), bytes)).collect();
        let main = within(&main);
        sources.included = sources.files.keys().filter(|path| **path != main).cloned().collect();
        sources.single = Some(main);
        Ok(sources)
    }

    /// Later files replace earlier ones of the same name.
    pub(super) fn add_folder(&mut self, folder: &Path, permit: Permit) -> Result<(), BuildError> {
        let root = files::resolve(folder);
        let walk =
            walkdir::WalkDir::new(&root).min_depth(1).follow_links(true).into_iter().filter_entry(|entry| {
                let is_allowed = |target: PathBuf| target.starts_with(&root) || permit(&target);
                entry.depth() == 0
                    || (!files::is_litter(entry.file_name()) && is_allowed(files::resolve(entry.path())))
            });
        for entry in walk {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    self.add(entry.path().strip_prefix(&root).unwrap_or(entry.path()).into(), entry.path())?;
                }
                // A dangling link or a loop is left for the compiler to miss.
                Err(error) if error.path().is_some_and(|path| !path.is_symlink()) => {
                    Err(error).cannot("read", folder)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add(&mut self, name: PathBuf, origin: &Path) -> Result<&[u8], BuildError> {
        let bytes = Content::open(origin)?.head(LARGEST_PROGRAM.0 as usize + 1).cannot("read", origin)?;
        self.size += bytes.len() as u64;
        if self.size > LARGEST_PROGRAM.0 || self.files.len() >= MOST_FILES {
            return Err(BuildError::Rejected(format!(
                "the program has over {LARGEST_PROGRAM} or {MOST_FILES} files"
            )));
        }
        Ok(self.files.entry(name).insert_entry(bytes).into_mut())
    }

    /// Whether the program brings its own `build` or `run` script.
    pub(super) fn is_scripted(&self) -> bool {
        self.single.is_none()
            && ["build", "run"].iter().any(|script| self.files.contains_key(Path::new(script)))
    }

    /// The one language of the files in a folder. C beside C++ is C++.
    pub(super) fn language<'a>(&self, languages: &'a Languages) -> Result<&'a str, BuildError> {
        let mut names: Vec<&str> =
            self.files.keys().filter_map(|path| Some(languages.of_file(path)?.0)).collect();
        names.sort_unstable();
        names.dedup();
        // A helper script beside the real program does not make it two programs.
        if names.len() > 1 {
            names.retain(|name| *name != "bash");
        }
        match names[..] {
            [name] | ["c", name @ "cpp"] => Ok(name),
            [] => Err(BuildError::Unsupported("the folder holds no source file in a known language".into())),
            _ => Err(BuildError::Unsupported(format!("the folder mixes languages: {}", names.join(", ")))),
        }
    }

    /// Makes the sources what the language's tools expect, whatever editor saved them.
    pub(super) fn adapt(&mut self, name: &str, language: &Language, recipe: &Recipe) {
        for (path, bytes) in &mut self.files {
            if language.owns(path) || companions::is_header(path) {
                *bytes = encoding::decode(bytes).into_owned();
            }
        }
        self.substitute_constants(recipe);
        let Some(single) = self.single.take() else { return };
        let text = String::from_utf8_lossy(&self.files[&single]);
        let renamed = match java::public_type(&text).filter(|_| name == "java") {
            Some(public) => single.with_file_name(format!("{public}.java")),
            None if language.owns(&single) || language.extensions.is_empty() => single.clone(),
            None => single.with_extension(&language.extensions[0]),
        };
        let moved = self.files.remove(&single).unwrap_or_default();
        self.files.entry(renamed.clone()).or_insert(moved);
        self.single = Some(renamed);
    }

    pub(super) fn substitute_constants(&mut self, recipe: &Recipe) {
        for bytes in self.files.values_mut().filter(|_| !recipe.constants.0.is_empty()) {
            if let Ok(text) = str::from_utf8(bytes) {
                *bytes = recipe.constants.substitute(text).into_bytes();
            }
        }
    }

    /// The files to compile.
    pub(super) fn units(&self, name: &str, language: &Language) -> Vec<&Path> {
        let is_c_in_cpp =
            |path: &Path| name == "cpp" && path.extension().is_some_and(|extension| extension == "c");
        let is_unit =
            |path: &&PathBuf| language.owns(path) || is_c_in_cpp(path) || Some(*path) == self.single.as_ref();
        self.files
            .keys()
            .filter(is_unit)
            .filter(|path| !self.included.contains(path))
            .map(PathBuf::as_path)
            .collect()
    }

    /// The file to start from: the one named, the one called `main`, or the only one.
    pub(super) fn main<'a>(&'a self, units: &[&'a Path], entry_point: Option<&str>) -> Option<&'a Path> {
        let is_main = |path: &&Path| {
            path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("main") || stem == "__main__")
        };
        let named = units.iter().copied().find(|path| entry_point.is_some_and(|entry| path.ends_with(entry)));
        let called_main = units.iter().copied().filter(is_main).min_by_key(|path| path.components().count());
        named
            .or(called_main)
            .or(self.single.as_deref())
            .or(units.first().copied().filter(|_| units.len() == 1))
    }

    pub(super) fn digest(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, bytes) in &self.files {
            hasher.update(format!("{path:?} {}\n", bytes.len()).as_bytes()).update(bytes);
        }
        hasher.update(&self.outside).finalize()
    }
}
