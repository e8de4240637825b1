//! Matches the `entry` setting, or a name in a manifest, with the files that it means.

use std::path::{Path, PathBuf};

use super::languages::{Languages, Syntax};
use super::scan::code;
use super::tree::SourceTree;
use crate::files::{name_of, name_text, normalize_lexically};

/// Returns whether `name` is exactly the end of `path`, with or without the extension, or as a dotted class or module.
pub(crate) fn names(name: &str, path: &Path) -> bool {
    let as_path = normalize_lexically(Path::new(name));
    let as_class = PathBuf::from(name.trim_end_matches("Kt").replace('.', "/"));
    let stem = path.with_extension("");
    let is_empty = as_path.as_os_str().is_empty() || as_class.as_os_str().is_empty();
    !is_empty && (path.ends_with(&as_path) || stem.ends_with(&as_path) || stem.ends_with(as_class))
}

/// Returns a path as text, without the ` (1)` that a browser adds to a second copy.
pub(crate) fn without_copy_number(path: &Path) -> String {
    (1..10).fold(name_text(path), |name, copy| name.replace(&format!(" ({copy})"), ""))
}

/// Reduces a name to its letters and numbers, so that `Problem 1`, `problem_1` and `problem01` are equal.
fn essence(name: &str) -> String {
    let characters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = characters.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.map(|run| {
        let text: String = run.iter().filter(|character| character.is_alphanumeric()).collect();
        if run[0].is_ascii_digit() { format!("({})", text.trim_start_matches('0')) } else { text }
    })
    .collect()
}

/// The `entry` of one problem, with those of the assignment's other problems.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) name: &'a str,
    pub(crate) others: &'a [String],
    pub(crate) languages: &'a Languages,
}

/// The files that an entry means.
#[derive(Default)]
pub(crate) struct Matches {
    /// The files that it names, and those in a folder that it names.
    pub(crate) named: Vec<PathBuf>,
    /// Files that might be meant instead: those beside a named file in the entry's folder, and those with a longer
    /// name, such as `p1_final.c`.
    pub(crate) similar: Vec<PathBuf>,
    /// The files that belong to other problems.
    pub(crate) others: Vec<PathBuf>,
}

impl Entry<'_> {
    /// Sorts the `paths` of `tree` by how they match.
    pub(crate) fn matches(self, tree: &SourceTree, paths: &[&Path]) -> Matches {
        let level = |name: &str, path: &Path| {
            let declares_class = matches!(Syntax::of(path), Syntax::Java | Syntax::Kotlin) && {
                let code = code::blanked(Syntax::of(path), tree.bytes(path));
                code::top_level_types(&code).iter().any(|found| name.rsplit('.').next() == Some(found.name))
            };
            self.level(name, path).or(declares_class.then_some(0))
        };
        let mut matches = Matches::default();
        for &path in paths {
            // A project may be named after the first of the problems in it, so the innermost name decides.
            let other = self.others.iter().filter_map(|other| level(other, path)).max();
            match level(self.name, path) {
                own @ Some(_) if own >= other => matches.named.push(path.into()),
                _ if other.is_some() => matches.others.push(path.into()),
                _ if self.is_part_of_name(path) => matches.similar.push(path.into()),
                _ => {}
            }
        }
        // An entry that spells a whole path means that file alone.
        if let Some(exact) =
            matches.named.iter().position(|path| *path == normalize_lexically(self.name.as_ref()))
        {
            matches.named = vec![matches.named.swap_remove(exact)];
        }
        let by_name: Vec<PathBuf> =
            matches.named.iter().filter(|path| self.is_called(self.name, path)).cloned().collect();
        let is_beside_named = |path: &mut PathBuf| {
            let folder = path.ancestors().skip(1).find(|folder| self.is_called(self.name, folder));
            !by_name.contains(path)
                && folder.is_some_and(|folder| by_name.iter().any(|file| file.starts_with(folder)))
        };
        matches.similar.extend(matches.named.extract_if(.., is_beside_named));
        matches
    }

    /// Returns whether the entry names `path` or a folder above it.
    pub(crate) fn covers(self, path: &Path) -> bool {
        self.level(self.name, path).is_some()
    }

    /// Returns the depth of the innermost part of `path` that is called `name`.
    fn level(self, name: &str, path: &Path) -> Option<usize> {
        path.ancestors().find(|part| self.is_called(name, part)).map(|part| part.iter().count())
    }

    /// Compares names as people mean them: in any letter case, and with any separators.
    pub(crate) fn is_called(self, name: &str, path: &Path) -> bool {
        let plain = without_copy_number(path);
        path.file_name().is_some()
            && (names(&name.to_lowercase(), plain.to_lowercase().as_ref())
                || (self.fits_extension(name, path) && self.stem(name.as_ref()) == self.stem(plain.as_ref())))
    }

    /// Returns whether the entry is among the words of the file's name, as in `smith_p1.c`.
    pub(crate) fn is_part_of_name(self, path: &Path) -> bool {
        let stem = name_text(path.file_stem().unwrap_or_default());
        let words: Vec<&str> = stem.split(|character: char| !character.is_alphanumeric()).collect();
        let mut runs = (1..=words.len()).flat_map(|count| words.windows(count));
        let wanted = self.stem(self.name.as_ref());
        self.fits_extension(self.name, path) && runs.any(|run| essence(&run.join(" ")) == wanted)
    }

    fn fits_extension(self, name: &str, path: &Path) -> bool {
        let name = Path::new(name);
        name.iter().count() == 1 && (!self.languages.is_code(name) || name.extension() == path.extension())
    }

    /// Returns the essence of a file's name without its extensions. Windows hides the first, so people add a second.
    fn stem(self, path: &Path) -> String {
        let mut name = PathBuf::from(name_of(path));
        while name.extension().is_some() && self.languages.is_code(&name) {
            name.set_extension("");
        }
        essence(&name_text(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_as_people_spell_it_but_never_another_number() {
        let languages = Languages::with(&Default::default());
        let entry = Entry { name: "problem_1", others: &[], languages: &languages };
        for path in
            ["Problem 1.py", "src/problem01.c", "problem-1.py.py", "problem_1 (2).py", "PROBLEM1/main.c"]
        {
            assert!(entry.covers(path.as_ref()), "{path}");
        }
        for path in ["problem_10.py", "problem_1_2.py", "problem.py", "my_problem_1.py"] {
            assert!(!entry.covers(path.as_ref()), "{path}");
        }
    }
}
