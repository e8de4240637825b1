//! Finds the cases of a package that are the same to a solution, as where subtasks repeat each other's.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use rayon::prelude::*;

use crate::engine::identity::{CaseKeys, Purpose};
use crate::files;
use crate::model::{Case, JuryProgram, Package, Suite};
use crate::store::{FileHashes, Key};

/// For each case that has an earlier twin, the first one. Cases are named by their indices.
#[derive(Default)]
pub(super) struct Twins(HashMap<usize, usize>);

impl Twins {
    pub(super) fn find(suite: &Suite, hashes: &FileHashes) -> Self {
        let mut twins = Self::default();
        for package in &suite.packages {
            twins.pair_up(suite, settings(suite, package, hashes));
        }
        twins
    }

    pub(super) fn first_of(&self, case: usize) -> usize {
        self.0.get(&case).copied().unwrap_or(case)
    }

    fn pair_up(&mut self, suite: &Suite, mut settings: Vec<(usize, Key)>) {
        settings.sort_unstable();
        let mut firsts: HashMap<Key, Vec<usize>> = HashMap::new();
        for (case, setting) in settings {
            let candidates = firsts.entry(setting).or_default();
            let twin = candidates.iter().find(|first| run_alike(&suite.cases[**first], &suite.cases[case]));
            if let Some(first) = twin {
                self.0.insert(case, *first);
            } else {
                candidates.push(case);
            }
        }
    }
}

/// A device, and a file on it.
type Inode = (u64, u64);

/// What tells an input from the others of its size.
#[derive(Clone, Copy)]
enum Mark {
    /// They are all links to this one file, so none has to be read.
    File(Inode),
    Bytes,
}

/// What each case hands to a solution. Those whose input is of a size of its own are left out unread.
fn settings(suite: &Suite, package: &Package, hashes: &FileHashes) -> Vec<(usize, Key)> {
    let mut by_size: HashMap<u64, Vec<(usize, Inode)>> = HashMap::new();
    for index in package.cases.clone() {
        let case = &suite.cases[index];
        if case.fault.is_none()
            && let Ok(input) = fs::metadata(&case.input)
        {
            by_size.entry(input.len()).or_default().push((index, (input.dev(), input.ino())));
        }
    }
    let mut candidates = Vec::new();
    for peers in by_size.values().filter(|peers| peers.len() > 1) {
        let (_, first) = peers[0];
        let mark =
            if peers.iter().all(|(_, inode)| *inode == first) { Mark::File(first) } else { Mark::Bytes };
        candidates.extend(peers.iter().map(|(index, _)| (*index, mark)));
    }
    let setting =
        |(index, mark): (usize, Mark)| Some((index, setting_of(&suite.cases[index], mark, hashes)?));
    candidates.into_par_iter().filter_map(setting).collect()
}

fn setting_of(case: &Case, mark: Mark, hashes: &FileHashes) -> Option<Key> {
    let input = match mark {
        Mark::File(inode) => Key::of("inode", 1, &inode),
        Mark::Bytes => hashes.of(&case.input)?,
    };
    // Within one run, a path is enough to tell programs apart.
    let identify_helper = &|helper: &JuryProgram| Some(Key::of("path", 1, &helper.recipe.path.as_os_str()));
    let keys = CaseKeys { purpose: Purpose::SharedRun, hashes, since: None, identify_helper };
    keys.with_input(&case.spec, input, case.answer.as_deref())
}

/// Whether two cases that have one key are the same even to programs that look at where their files are.
///
/// An interactor, or the checker of a multi-pass problem, is told the input's path. It may take a seed from the name,
/// or read another file of that name.
fn run_alike(left: &Case, right: &Case) -> bool {
    left.spec.tool_settings == right.spec.tool_settings
        && (left.spec.checks_one_output()
            || (left.input.file_name() == right.input.file_name()
                && !has_more_files(left)
                && !has_more_files(right)))
}

fn has_more_files(case: &Case) -> bool {
    let Ok(neighbours) = fs::read_dir(files::folder_of(&case.input)) else { return true };
    let mut start = case.input.file_stem().unwrap_or_default().to_os_string();
    start.push(".");
    let is_of_the_case =
        |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(start.as_encoded_bytes());
    neighbours.flatten().filter(is_of_the_case).count() > 1 + usize::from(case.answer.is_some())
}
