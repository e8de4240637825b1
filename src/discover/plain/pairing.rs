//! Pairs the inputs in one folder with their answers, by name alone.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::discover::case_files::{self, CaseFile, FileRole, FoldedKey, PairingKey};
use crate::discover::walk::FolderListing;
use crate::files;

/// An input and its answer. At least one of the two is present.
pub(super) struct FilePair {
    /// The last component of the case id. It is empty if the folder itself is the case.
    pub(super) stem: String,
    pub(super) input: Option<PathBuf>,
    pub(super) answer: Option<PathBuf>,
    /// A second answer file, which is not used because `answer` ranks higher.
    pub(super) unused_answer: Option<PathBuf>,
}

/// The pairs in one folder.
pub(super) struct PairedFolder {
    pub(super) pairs: Vec<FilePair>,
    /// Whether this is an `input` folder whose answers are in the `output` folder beside it.
    pub(super) is_input_folder: bool,
}

impl FilePair {
    fn new(stem: String, input: Option<&CaseFile>, answers: Option<AnswerFiles>) -> Self {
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

impl PairedFolder {
    /// Gives an input path to each declared case in `stems` that has no input on disk, so that its sidecars
    /// are still matched to it.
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
                None => self.pairs.push(FilePair::of_input(stem, input)),
            }
        }
    }
}

/// Pairs the files of `folder`, whose resolved path is `resolved`. The pairs are in no particular order.
pub(super) fn pair_up(folder: &FolderListing, resolved: &Path) -> PairedFolder {
    let answer_folder = case_files::answer_folder(&folder.path, resolved);
    let answer_paths = match &answer_folder {
        Some(path) => files::visible_entries(path).unwrap_or_default(),
        None => Vec::new(),
    };
    let mut classified = ClassifiedFiles::default();
    classified.answers.reserve(folder.files.len() / 2);
    let others = classified.add_folder_files(folder);
    if case_files::is_answer_folder(&folder.path, resolved) {
        // They are paired when the input folder is read.
        classified.answers.clear();
    }
    classified.add_answers(&answer_paths);
    classified.add_bare_inputs(&folder.path, &others);
    classified.add_argument_only_cases(&folder.path, others);
    PairedFolder { pairs: classified.into_pairs(), is_input_folder: answer_folder.is_some() }
}

/// The answer files that have the same key: the best one, and one other if there are several.
#[derive(Clone, Copy)]
struct AnswerFiles<'a> {
    best: CaseFile<'a>,
    second: Option<CaseFile<'a>>,
}

/// The answers whose key exactly matches no input, by lower-case key.
type UnmatchedAnswers<'a> = HashMap<FoldedKey, Vec<AnswerFiles<'a>>>;

/// The files of one folder, divided into inputs and answers.
#[derive(Default)]
struct ClassifiedFiles<'a> {
    inputs: Vec<CaseFile<'a>>,
    answers: HashMap<PairingKey<'a>, AnswerFiles<'a>>,
}

impl<'a> ClassifiedFiles<'a> {
    /// Adds the inputs and answers in `folder`, and returns the names of the other files.
    fn add_folder_files(&mut self, folder: &'a FolderListing) -> Vec<&'a OsStr> {
        let mut others = Vec::new();
        for name in &folder.files {
            match CaseFile::classify(&folder.path, name) {
                Some(file) if file.role == FileRole::Input => self.inputs.push(file),
                Some(file) => self.add_answer(file),
                None => others.push(&**name),
            }
        }
        others
    }

    /// Adds the answers among the `paths` of an `output` folder.
    fn add_answers(&mut self, paths: &'a [PathBuf]) {
        for path in paths {
            if let Some(file) =
                CaseFile::classify(files::folder_of(path), path.file_name().unwrap_or_default())
                && file.role != FileRole::Input
            {
                self.add_answer(file);
            }
        }
    }

    fn add_answer(&mut self, file: CaseFile<'a>) {
        match self.answers.entry(file.key) {
            Entry::Vacant(entry) => {
                entry.insert(AnswerFiles { best: file, second: None });
            }
            Entry::Occupied(entry) => {
                let answers = entry.into_mut();
                if file.is_better_answer_than(&answers.best) {
                    *answers = AnswerFiles { best: file, second: Some(answers.best) };
                } else {
                    answers.second = Some(file);
                }
            }
        }
    }

    /// Adds each of `names` as an input if it is a number or has a `NAME.a` beside it.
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

    /// Adds a case for each `NAME.args` among `names` that has no input.
    fn add_argument_only_cases(&mut self, folder: &'a Path, mut names: Vec<&'a OsStr>) {
        names.retain(|name| case_files::is_arguments_file(name));
        if names.is_empty() {
            return;
        }
        let stem_of = |file: &CaseFile| case_files::stem_for(&file.stem()).to_lowercase();
        let taken: HashSet<String> = self.inputs.iter().map(stem_of).collect();
        let files = names.into_iter().map(|name| CaseFile::standing_in_for_input(folder, name));
        self.inputs.extend(files.filter(|file| !taken.contains(&stem_of(file))));
    }

    /// Matches the inputs with the answers. An answer without an input gets a pair too, so that it is
    /// reported.
    fn into_pairs(self) -> Vec<FilePair> {
        let Self { inputs, mut answers } = self;
        let mut found: Vec<Option<AnswerFiles>> =
            inputs.iter().map(|input| answers.remove(&input.key)).collect();
        let mut leftovers = UnmatchedAnswers::new();
        for leftover in answers.into_values() {
            leftovers.entry(leftover.best.key.folded()).or_default().push(leftover);
        }
        if !leftovers.is_empty() {
            match_ignoring_case(&inputs, &mut found, &mut leftovers);
        }
        let mut pairs = Vec::with_capacity(inputs.len());
        for (input, answers) in inputs.iter().zip(found) {
            pairs.push(FilePair::new(input.stem(), Some(input), answers));
        }
        for leftover in leftovers.into_values().flatten() {
            if leftover.best.is_likely_answer() {
                pairs.push(FilePair::new(leftover.best.stem(), None, Some(leftover)));
            }
        }
        pairs
    }
}

/// Pairs the remaining files regardless of letter case, such as `A.in` with `a.ans`, where that is
/// unambiguous. `found` has the answers of each input.
fn match_ignoring_case<'a>(
    inputs: &[CaseFile],
    found: &mut [Option<AnswerFiles<'a>>],
    leftovers: &mut UnmatchedAnswers<'a>,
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

    /// Pairs the space-separated `names`, and formats each pair as `STEM:INPUT+ANSWER`.
    fn pairs(names: &str) -> Vec<String> {
        let path = Path::new("");
        let mut folder = FolderListing::new(path, path, None);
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
