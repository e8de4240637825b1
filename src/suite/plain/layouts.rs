//! Pairs the inputs of one folder with their answers, by name alone.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::super::walk::Folder;
use crate::files::{self, name_text};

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

/// What an input and its answer have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    /// `NAME` in `NAME.in`.
    Stem(&'a [u8]),
    /// `0` in `input0.txt`.
    Suffix(&'a [u8]),
}

#[derive(Clone, Copy)]
struct File<'a> {
    folder: &'a Path,
    name: &'a OsStr,
    key: Key<'a>,
    /// `None` for an input. Among answers, the lowest wins.
    rank: Option<usize>,
}

const ANSWER_EXTENSIONS: [&str; 4] = ["ans", "expected", "out", "a"];
const INPUT_FOLDERS: &[&str] = &["input", "inputs"];
const OUTPUT_FOLDERS: &[&str] = &["output", "outputs"];
const DOT_A: Option<usize> = Some(3);
const ANSWER_PREFIXES: [&str; 4] = ["expected_output", "expected", "answer", "output"];

impl<'a> File<'a> {
    fn classify(folder: &'a Path, name: &'a OsStr) -> Option<Self> {
        let bytes = name.as_bytes();
        let (stem, extension) =
            memchr::memrchr(b'.', bytes).map_or((bytes, &[][..]), |dot| (&bytes[..dot], &bytes[dot + 1..]));
        let is = |text: &str| extension.eq_ignore_ascii_case(text.as_bytes());
        let suffix_after = |prefix: &str| {
            let (start, suffix) = stem.split_at_checked(prefix.len())?;
            let is_numbered =
                matches!(suffix, [] | [b'0'..=b'9', ..] | [b'_' | b'-' | b'.', b'0'..=b'9', ..]);
            (is("txt") && start.eq_ignore_ascii_case(prefix.as_bytes()) && is_numbered)
                .then_some(Key::Suffix(suffix))
        };
        let (key, rank) = if is("in") || is("inp") {
            (Key::Stem(stem), None)
        } else if let Some(rank) = ANSWER_EXTENSIONS.into_iter().position(is) {
            (Key::Stem(stem), Some(rank))
        } else if let Some(key) = suffix_after("input") {
            (key, None)
        } else {
            ANSWER_PREFIXES
                .into_iter()
                .enumerate()
                .find_map(|(rank, prefix)| Some((suffix_after(prefix)?, Some(rank))))?
        };
        Some(Self { folder, name, key, rank })
    }

    fn path(&self) -> PathBuf {
        let mut path = PathBuf::with_capacity(self.folder.as_os_str().len() + 1 + self.name.len());
        path.extend([self.folder, self.name.as_ref()]);
        path
    }

    fn stem(&self) -> String {
        match self.key {
            Key::Stem(stem) => name_text(OsStr::from_bytes(stem)),
            Key::Suffix([]) => String::new(),
            Key::Suffix(_) => name_text(Path::new(self.name).file_stem().unwrap_or_default()),
        }
    }

    fn folded_key(&self) -> (bool, String) {
        let (Key::Stem(text) | Key::Suffix(text)) = self.key;
        (matches!(self.key, Key::Stem(_)), name_text(OsStr::from_bytes(text)).to_lowercase())
    }

    /// A compiler's `a.out` and a library's `libm.a` are not answers that lost their input.
    fn is_likely_answer(&self) -> bool {
        self.name != "a.out"
            && (self.rank != DOT_A || !matches!(self.key, Key::Stem(stem) if !is_number(stem)))
    }
}

fn is_number(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

/// The folder beside this one whose name is one of `names`, if this one's is one of `own`.
fn partner(folder: &Path, resolved: &Path, own: &[&str], names: &[&str]) -> Option<PathBuf> {
    let is_called = |path: &Path, names: &[&str]| {
        path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
    };
    let parent = if folder.file_name().is_some() { files::folder_of(folder) } else { resolved.parent()? };
    let siblings = is_called(resolved, own).then(|| files::visible_entries(parent).ok())??;
    siblings.into_iter().find(|sibling| is_called(sibling, names) && sibling.is_dir())
}

pub(super) fn pair_up(folder: &Folder, resolved: &Path) -> Layout {
    let output_folder = partner(&folder.path, resolved, INPUT_FOLDERS, OUTPUT_FOLDERS);
    let outputs = output_folder
        .iter()
        .flat_map(|folder| files::visible_entries(folder).unwrap_or_default())
        .collect::<Vec<_>>();
    let is_output_folder = partner(&folder.path, resolved, OUTPUT_FOLDERS, INPUT_FOLDERS).is_some();
    let (mut inputs, mut answers, mut others) =
        (Vec::new(), HashMap::<Key, [Option<File>; 2]>::new(), Vec::new());
    answers.reserve(folder.files.len() / 2);
    let own = folder.files.iter().map(|name| (folder.path.as_path(), &**name));
    for (place, name) in
        own.chain(outputs.iter().filter_map(|path| Some((path.parent()?, path.file_name()?))))
    {
        let is_own = std::ptr::eq(place, folder.path.as_path());
        match File::classify(place, name) {
            Some(file) if file.rank.is_none() => inputs.extend(is_own.then_some(file)),
            Some(_) if is_output_folder => {}
            Some(file) => {
                let [best, second] = answers.entry(file.key).or_default();
                let is_better = best.is_none_or(|best| (file.rank, file.name) < (best.rank, best.name));
                *second = if is_better { best.replace(file) } else { Some(file) };
            }
            None => others.extend(is_own.then_some(name)),
        }
    }
    for name in others {
        let key = Key::Stem(name.as_bytes());
        let has_dot_a =
            answers.get(&key).is_some_and(|[best, _]| best.is_some_and(|best| best.rank == DOT_A));
        if has_dot_a || is_number(name.as_bytes()) {
            inputs.push(File { folder: &folder.path, name, key, rank: None });
        }
    }
    let mut found: Vec<_> = inputs.iter().map(|input| answers.remove(&input.key)).collect();
    let mut leftovers: HashMap<_, Vec<_>> = HashMap::new();
    for pair @ [best, _] in answers.into_values() {
        best.iter().for_each(|best| leftovers.entry(best.folded_key()).or_default().push(pair));
    }
    // `A.in` takes `a.ans`, unless there is a choice.
    let lonely: Vec<usize> =
        (0..inputs.len()).filter(|index| found[*index].is_none() && !leftovers.is_empty()).collect();
    let mut claims = HashMap::<_, Vec<usize>>::new();
    lonely.into_iter().for_each(|index| claims.entry(inputs[index].folded_key()).or_default().push(index));
    for (key, claimants) in claims {
        if let (Some(candidates), [index]) =
            (leftovers.get_mut(&key).filter(|candidates| candidates.len() == 1), &claimants[..])
        {
            found[*index] = candidates.pop();
        }
    }
    let pair = |named: &File, input: Option<&File>, [best, second]: [Option<File>; 2]| Pair {
        stem: named.stem(),
        input: input.map(File::path),
        answer: best.as_ref().map(File::path),
        unused_answer: second.as_ref().map(File::path),
    };
    let mut pairs: Vec<Pair> = inputs
        .iter()
        .zip(found)
        .map(|(input, answers)| pair(input, Some(input), answers.unwrap_or_default()))
        .collect();
    for answers @ [best, _] in leftovers.into_values().flatten() {
        pairs.extend(best.filter(File::is_likely_answer).map(|best| pair(&best, None, answers)));
    }
    Layout { pairs, is_input_folder: output_folder.is_some() }
}

/// Where the layout of `input` keeps its answer.
pub(crate) fn answer_path_for(input: &Path) -> PathBuf {
    let (folder, name) = (files::folder_of(input), input.file_name().unwrap_or_default());
    let answer = match File::classify(folder, name).map(|file| file.key) {
        Some(Key::Stem(_)) => input.with_extension("ans"),
        Some(Key::Suffix(suffix)) => {
            input.with_file_name(OsStr::from_bytes(&[b"output", suffix, b".txt"].concat()))
        }
        None => input.with_added_extension("a"),
    };
    let outputs = partner(folder, &files::resolve(folder), INPUT_FOLDERS, OUTPUT_FOLDERS);
    outputs.map_or(answer.clone(), |outputs| outputs.join(answer.file_name().unwrap_or_default()))
}
