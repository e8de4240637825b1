//! Which of a student's files or folders is one problem's part.

use std::path::{Path, PathBuf};

use crate::build::evidence::{self, layout};
use crate::build::languages::Languages;
use crate::build::sources::Sources;
use crate::files::{name_of, name_text, normalize_lexically};

pub(super) enum Part {
    Files(Vec<PathBuf>),
    Folder(PathBuf),
}

impl Part {
    pub(super) fn places(&self) -> &[PathBuf] {
        match self {
            Self::Files(files) => files,
            Self::Folder(folder) => std::slice::from_ref(folder),
        }
    }

    pub(super) fn holds(&self, path: &Path) -> bool {
        self.places().iter().any(|place| path.starts_with(place))
    }
}

pub(super) struct Finder<'a> {
    sources: &'a Sources,
    languages: &'a Languages,
    code: Vec<&'a Path>,
    /// Of all problems.
    entries: &'a [String],
}

impl<'a> Finder<'a> {
    pub(super) fn new(sources: &'a Sources, languages: &'a Languages, entries: &'a [String]) -> Self {
        let code = sources.own_paths().filter(|path| languages.is_code(path)).collect();
        Self { sources, languages, code, entries }
    }

    pub(super) fn part(&self, entry: &str) -> Option<Part> {
        let files = self.files(entry);
        match self.folder(entry) {
            Some(folder) if files.iter().all(|file| self.is_a_stray(file, &folder)) => {
                Some(Part::Folder(folder))
            }
            _ if files.is_empty() => None,
            _ => Some(Part::Files(files)),
        }
    }

    /// An example, a starter or an old try that is named for the problem, outside the problem's own folder.
    fn is_a_stray(&self, file: &Path, folder: &Path) -> bool {
        let rank = |place: &Path, holder: &Path| {
            (layout::is_aside(holder) || layout::is_in_a_starter(holder), place.iter().count())
        };
        !file.starts_with(folder) && rank(folder, &folder.join("x")) < rank(file, file)
    }

    pub(super) fn files(&self, entry: &str) -> Vec<PathBuf> {
        let tests: [&dyn Fn(&Path) -> bool; 4] = [
            &|path| evidence::names(entry, path),
            &|path| is_called(entry, path),
            &|path| is_called(entry, &self.sources.required_path(path)),
            &|path| self.owns(entry, path) && gist(&self.stem(path)) == gist(&self.stem(entry.as_ref())),
        ];
        let mut found = tests.into_iter().map(|is_meant| self.code.iter().filter(move |path| is_meant(path)));
        let first = found.find(|files| files.clone().next().is_some());
        first.into_iter().flatten().map(PathBuf::from).collect()
    }

    pub(super) fn folder(&self, entry: &str) -> Option<PathBuf> {
        let wanted = normalize_lexically(entry.to_lowercase().as_ref());
        let is_exact = |folder: &Path| Path::new(&name_text(folder).to_lowercase()).ends_with(&wanted);
        let mut folders: Vec<&Path> = self.code.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        folders.sort();
        folders.dedup();
        folders.retain(|folder| folder.file_name().is_some());
        folders.retain(|folder| is_exact(folder) || gist(&name_of(folder)) == gist(entry));
        let rank = |folder: &&Path| {
            (!is_exact(folder), self.holds_another_part(folder, entry), folder.iter().count())
        };
        folders.into_iter().min_by_key(rank).map(PathBuf::from)
    }

    /// An IDE's project may be named for the first of the problems in it.
    fn holds_another_part(&self, folder: &Path, entry: &str) -> bool {
        let mut inside =
            self.code.iter().filter_map(|path| path.strip_prefix(folder).ok()).flat_map(Path::ancestors);
        inside.any(|place| self.entries.iter().any(|other| other != entry && is_called(other, place)))
    }

    /// The sources whose names have that of `entry` among other words, as `smith_p1.c` does.
    pub(super) fn lookalikes(&self, entry: &str) -> Vec<&'a Path> {
        let wanted = gist(&self.stem(entry.as_ref()));
        let has_the_name = |path: &&Path| {
            let stem = self.stem(path);
            let words: Vec<&str> = stem.split(|character: char| !character.is_alphanumeric()).collect();
            (1..=words.len()).flat_map(|count| words.windows(count)).any(|run| gist(&run.join(" ")) == wanted)
        };
        let is_of_a_problem = |path: &Path| self.entries.iter().any(|own| is_called(own, path));
        let free = self.code.iter().copied().filter(|path| !layout::is_aside(path) && !is_of_a_problem(path));
        free.filter(|path| self.owns(entry, path) && has_the_name(path)).collect()
    }

    /// Windows hides a file's ending, so students add a second one.
    fn stem(&self, path: &Path) -> String {
        let mut name = PathBuf::from(name_of(path));
        while name.extension().is_some() && self.languages.is_code(&name) {
            name.set_extension("");
        }
        name_text(name)
    }

    fn owns(&self, entry: &str, path: &Path) -> bool {
        let entry = Path::new(entry);
        let is_bare = entry.iter().count() == 1;
        is_bare && (!self.languages.is_code(entry) || entry.extension() == path.extension())
    }
}

/// In any letter case, since the student's system may not tell, and without what a browser adds to a second copy.
pub(super) fn is_called(entry: &str, path: &Path) -> bool {
    evidence::names(&entry.to_lowercase(), without_copy_number(path).to_lowercase().as_ref())
}

pub(super) fn without_copy_number(path: &Path) -> String {
    (1..10).fold(name_text(path), |name, copy| name.replace(&format!(" ({copy})"), ""))
}

/// The letters and numbers of a name. It is the same for `Problem 1`, `problem_1` and `problem01`.
fn gist(name: &str) -> String {
    let characters: Vec<char> = name.to_lowercase().chars().collect();
    let mut gist = String::new();
    for run in characters.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        let text: String = run.iter().filter(|character| character.is_alphanumeric()).collect();
        if run[0].is_ascii_digit() {
            gist += &format!("({})", text.trim_start_matches('0'));
        } else {
            gist += &text;
        }
    }
    gist
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_count_only_between_numbers() {
        for name in ["Problem 1", "problem_1", "problem01"] {
            assert_eq!(gist(name), gist("problem1"), "{name}");
        }
        for name in ["q12", "q1_20", "q1"] {
            assert_ne!(gist(name), gist("q1_2"), "{name}");
        }
    }
}
