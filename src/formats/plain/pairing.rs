//! Pairs the inputs of one folder with their answers, by name alone.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::layouts::{self, CaseFile, FoldedKey, Key, Role};
use super::sidecars;
use crate::files;
use crate::formats::walk::Folder;

/// At least one of `input` and `answer` is present.
pub(super) struct Pair {
    /// The last part of the case id; empty if the folder is the case.
    pub(super) stem: String,
    pub(super) input: Option<PathBuf>,
    pub(super) answer: Option<PathBuf>,
    /// An answer file that lost to a better one.
    pub(super) unused_answer: Option<PathBuf>,
}

pub(super) struct Layout {
    pub(super) pairs: Vec<Pair>,
    /// Whether this is the `input` of an `input` and `output` pair.
    pub(super) is_input_folder: bool,
}

impl Pair {
    fn new(stem: String, input: Option<&CaseFile>, answers: Option<Answers>) -> Self {
        Self {
            stem,
            input: input.map(CaseFile::path),
            answer: answers.map(|answers| answers.best.path()),
            unused_answer: answers.and_then(|answers| answers.second).map(|second| second.path()),
        }
    }

    pub(super) fn of_input(stem: &str, input: PathBuf) -> Self {
        Self { stem: stem.into(), input: Some(input), answer: None, unused_answer: None }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.input.iter().chain(&self.answer)
    }
}

impl Layout {
    /// Gives an input to each of the declared `stems` that has none on disk, so that it gets its other files.
    pub(super) fn add_declared(&mut self, folder: &Path, stems: &[&str]) {
        if stems.is_empty() {
            return;
        }
        let known: HashMap<String, usize> =
            self.pairs.iter().map(|pair| pair.stem.clone()).zip(0..).collect();
        for stem in stems {
            let input = folder.join(format!("{stem}.in"));
            match known.get(*stem) {
                Some(index) => _ = self.pairs[*index].input.get_or_insert(input),
                None => self.pairs.push(Pair::of_input(stem, input)),
            }
        }
    }
}

pub(super) fn pair_up(folder: &Folder, resolved: &Path) -> Layout {
    let answer_folder = layouts::answer_folder(&folder.path, resolved);
    let answer_paths = match &answer_folder {
        Some(path) => files::visible_entries(path).unwrap_or_default(),
        None => Vec::new(),
    };
    let mut sorted = SortedFiles::default();
    sorted.answers.reserve(folder.files.len() / 2);
    let others = sorted.add_own_files(folder);
    if layouts::is_answer_folder(&folder.path, resolved) {
        // They are paired when the input folder is read.
        sorted.answers.clear();
    }
    sorted.add_answers(&answer_paths);
    sorted.add_bare_inputs(&folder.path, &others);
    sorted.add_lone_arguments(&folder.path, others);
    Layout { pairs: sorted.into_pairs(), is_input_folder: answer_folder.is_some() }
}

/// The answer files that have one key.
#[derive(Clone, Copy)]
struct Answers<'a> {
    best: CaseFile<'a>,
    second: Option<CaseFile<'a>>,
}

/// Answers that no input has taken.
type Leftovers<'a> = HashMap<FoldedKey, Vec<Answers<'a>>>;

#[derive(Default)]
struct SortedFiles<'a> {
    inputs: Vec<CaseFile<'a>>,
    answers: HashMap<Key<'a>, Answers<'a>>,
}

impl<'a> SortedFiles<'a> {
    /// Gives the names that are neither an input's nor an answer's.
    fn add_own_files(&mut self, folder: &'a Folder) -> Vec<&'a OsStr> {
        let mut others = Vec::new();
        for name in &folder.files {
            match CaseFile::classify(&folder.path, name) {
                Some(file) if file.role == Role::Input => self.inputs.push(file),
                Some(file) => self.add_answer(file),
                None => others.push(&**name),
            }
        }
        others
    }

    fn add_answers(&mut self, paths: &'a [PathBuf]) {
        for path in paths {
            if let Some(file) =
                CaseFile::classify(files::folder_of(path), path.file_name().unwrap_or_default())
                && file.role != Role::Input
            {
                self.add_answer(file);
            }
        }
    }

    fn add_answer(&mut self, file: CaseFile<'a>) {
        match self.answers.entry(file.key) {
            Entry::Vacant(entry) => {
                entry.insert(Answers { best: file, second: None });
            }
            Entry::Occupied(entry) => {
                let answers = entry.into_mut();
                if file.is_better_answer_than(&answers.best) {
                    *answers = Answers { best: file, second: Some(answers.best) };
                } else {
                    answers.second = Some(file);
                }
            }
        }
    }

    /// Any other file is an input if its name is a number, or there is a `NAME.a` for it.
    fn add_bare_inputs(&mut self, folder: &'a Path, names: &[&'a OsStr]) {
        for name in names {
            let file = CaseFile::bare_input(folder, name);
            if file.is_numbered()
                || self.answers.get(&file.key).is_some_and(|answers| answers.best.is_dot_a())
            {
                self.inputs.push(file);
            }
        }
    }

    /// `NAME.args` stands in for the input of a case that has none.
    fn add_lone_arguments(&mut self, folder: &'a Path, mut names: Vec<&'a OsStr>) {
        names.retain(|name| sidecars::holds_arguments(name));
        if names.is_empty() {
            return;
        }
        let stem_of = |file: &CaseFile| sidecars::stem_for(&file.stem()).to_lowercase();
        let taken: HashSet<String> = self.inputs.iter().map(stem_of).collect();
        let files = names.into_iter().map(|name| CaseFile::in_place_of_input(folder, name));
        self.inputs.extend(files.filter(|file| !taken.contains(&stem_of(file))));
    }

    fn into_pairs(self) -> Vec<Pair> {
        let Self { inputs, mut answers } = self;
        let mut found: Vec<Option<Answers>> = inputs.iter().map(|input| answers.remove(&input.key)).collect();
        let mut leftovers = Leftovers::new();
        for leftover in answers.into_values() {
            leftovers.entry(leftover.best.key.folded()).or_default().push(leftover);
        }
        if !leftovers.is_empty() {
            match_ignoring_case(&inputs, &mut found, &mut leftovers);
        }
        let mut pairs = Vec::with_capacity(inputs.len());
        for (input, answers) in inputs.iter().zip(found) {
            pairs.push(Pair::new(input.stem(), Some(input), answers));
        }
        for leftover in leftovers.into_values().flatten() {
            if leftover.best.is_likely_answer() {
                pairs.push(Pair::new(leftover.best.stem(), None, Some(leftover)));
            }
        }
        pairs
    }
}

/// `A.in` takes `a.ans`, unless there is a choice. `found` has the answers of each input.
fn match_ignoring_case<'a>(
    inputs: &[CaseFile],
    found: &mut [Option<Answers<'a>>],
    leftovers: &mut Leftovers<'a>,
) {
    let mut claims: HashMap<FoldedKey, Vec<usize>> = HashMap::new();
    for (index, input) in inputs.iter().enumerate() {
        if found[index].is_none() {
            claims.entry(input.key.folded()).or_default().push(index);
        }
    }
    for (key, claimants) in claims {
        if let [index] = claimants[..]
            && let Some(candidates) = leftovers.get_mut(&key)
            && candidates.len() == 1
        {
            found[index] = candidates.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pair of the space-separated `names`, as `STEM:INPUT+ANSWER`.
    fn pairs(names: &str) -> Vec<String> {
        let path = Path::new("");
        let mut folder = Folder::new(path, path, None);
        folder.files = names.split(' ').map(|name| OsStr::new(name).into()).collect();
        let text = |file: Option<PathBuf>| file.unwrap_or_default().display().to_string();
        let mut pairs = Vec::new();
        for pair in pair_up(&folder, path).pairs {
            pairs.push(format!("{}:{}+{}", pair.stem, text(pair.input), text(pair.answer)));
        }
        pairs.sort();
        pairs
    }

    #[test]
    fn each_layout_pairs_up() {
        assert_eq!(pairs("1.in 1.ans b.INP b.out"), ["1:1.in+1.ans", "b:b.INP+b.out"]);
        assert_eq!(pairs("01 01.a big big.a 02"), ["01:01+01.a", "02:02+", "big:big+big.a"]);
        assert_eq!(pairs("input.txt answer.txt"), [":input.txt+answer.txt"]);
        assert_eq!(pairs("input_1.txt output_1.txt"), ["input_1:input_1.txt+output_1.txt"]);
    }

    #[test]
    fn the_best_answer_wins_in_any_order() {
        assert_eq!(pairs("1.in 1.out 1.ans 1.a"), ["1:1.in+1.ans"]);
        assert_eq!(pairs("1.in 1.expected 1.out"), ["1:1.in+1.expected"]);
        assert_eq!(pairs("output.txt expected_output.txt input.txt"), [":input.txt+expected_output.txt"]);
    }

    #[test]
    fn letter_case_is_ignored_unless_there_is_a_choice() {
        assert_eq!(pairs("A.in a.ans"), ["A:A.in+a.ans"]);
        assert_eq!(pairs("Ab.in aB.in ab.ans"), ["Ab:Ab.in+", "aB:aB.in+", "ab:+ab.ans"]);
        assert_eq!(pairs("AB.in aB.ans ab.ans"), ["AB:AB.in+", "aB:+aB.ans", "ab:+ab.ans"]);
    }

    #[test]
    fn arguments_make_a_case_where_there_is_no_input() {
        assert_eq!(
            pairs("1.in 1.args 1.ans a.args a.out b.ARGS"),
            ["1:1.in+1.ans", "a:a.args+a.out", "b:b.ARGS+"]
        );
    }

    #[test]
    fn other_files_are_not_halves_of_cases() {
        assert_eq!(pairs("a.out libm.a notes.txt inputs.txt Makefile 7.a"), ["7:+7.a"]);
    }
}
