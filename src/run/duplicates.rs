//! Finds the cases of a package that are the same to a solution, so that it is run only once for all of them.
//!
//! Subtasks often repeat each other's cases, as copies or as links.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use rayon::prelude::*;

use super::builds::Builds;
use crate::files;
use crate::identity::{CaseKeys, Purpose};
use crate::judge::{self, BuiltSolution};
use crate::model::{Case, JuryProgram, Package, Suite};
use crate::plan::Job;
use crate::store::{FileHashes, Key};

/// The numbers of a device and of a file on it.
type Inode = (u64, u64);

/// The cases that repeat an earlier one.
pub(super) struct DuplicateCases<'a> {
    builds: &'a Builds<'a>,
    /// By the index of each such case, the index of the first case that is the same.
    originals: HashMap<usize, usize>,
}

impl<'a> DuplicateCases<'a> {
    pub(super) fn find(builds: &'a Builds<'a>) -> Self {
        let suite = &builds.plan.suite;
        let mut originals = HashMap::new();
        for package in suite.packages.iter().filter(|_| builds.has_program_solutions()) {
            let mut keys = candidate_keys(suite, package, &builds.context.hashes);
            keys.sort_unstable();
            let mut firsts_by_key: HashMap<Key, Vec<usize>> = HashMap::new();
            for (case, key) in keys {
                let firsts = firsts_by_key.entry(key).or_default();
                match firsts
                    .iter()
                    .find(|first| are_indistinguishable(&suite.cases[**first], &suite.cases[case]))
                {
                    Some(first) => drop(originals.insert(case, *first)),
                    None => firsts.push(case),
                }
            }
        }
        Self { builds, originals }
    }

    /// Groups the jobs of one solution by the execution that they can share, keeping the order of their first jobs.
    ///
    /// The tests of a suite share one. Any other job for which `will_run` is false stays by itself.
    pub(super) fn group(&self, jobs: &[Job], will_run: impl Fn(Job) -> bool) -> Vec<Vec<Job>> {
        let mut groups: Vec<Vec<Job>> = Vec::new();
        let (mut group_by_execution, mut group_by_suite) = (HashMap::new(), HashMap::new());
        for &job in jobs {
            let mut group = groups.len();
            if let Some(test) = &self.builds.case_of(job).spec.unit_test {
                group = *group_by_suite.entry(&test.list.suite).or_insert(group);
            }
            if !self.originals.is_empty()
                && self.builds.case_of(job).spec.unit_test.is_none()
                && let BuiltSolution::Program(program) = self.builds.solution_of(job)
                && will_run(job)
            {
                let case = self.builds.case_of(job);
                let original = self.originals.get(&job.case()).copied().unwrap_or(job.case());
                // A program that is given the path of its input can tell equal cases apart by their names.
                let input_name = judge::input_copy_path(&case.spec, &case.input, program);
                group = *group_by_execution.entry((original, input_name)).or_insert(group);
            }
            match groups.get_mut(group) {
                Some(jobs) => jobs.push(job),
                None => groups.push(vec![job]),
            }
        }
        groups
    }
}

/// The keys of the package's cases that may have a duplicate. A case whose input has a unique size is not even read.
fn candidate_keys(suite: &Suite, package: &Package, hashes: &FileHashes) -> Vec<(usize, Key)> {
    let mut by_size: HashMap<u64, Vec<(usize, Inode)>> = HashMap::new();
    for index in package.cases.clone() {
        let case = &suite.cases[index];
        if case.error.is_none()
            && let Ok(input) = fs::metadata(&case.input)
        {
            by_size.entry(input.len()).or_default().push((index, (input.dev(), input.ino())));
        }
    }

    let mut candidates = Vec::new();
    for same_size in by_size.values().filter(|cases| cases.len() > 1) {
        // If they are all links to one file, that need not be read either.
        let (_, first_inode) = same_size[0];
        let shared_inode = same_size.iter().all(|(_, inode)| *inode == first_inode).then_some(first_inode);
        candidates.extend(same_size.iter().map(|(index, _)| (*index, shared_inode)));
    }

    // Within one run, a path is enough to tell jury programs apart.
    let jury_key = &|jury: &JuryProgram| Some(Key::of("path", 1, &jury.recipe.path.as_os_str()));
    let keys = CaseKeys { purpose: Purpose::SharedRun, hashes, since: None, jury_key };
    let key_of = |(index, shared_inode): (usize, Option<Inode>)| {
        let case = &suite.cases[index];
        let input = match shared_inode {
            Some(inode) => Key::of("inode", 1, &inode),
            None => hashes.of(&case.input)?,
        };
        Some((index, keys.with_input(&case.spec, input, case.answer.as_deref())?))
    };
    candidates.into_par_iter().filter_map(key_of).collect()
}

/// Whether two cases with the same key are the same even to programs that look at where their files are.
///
/// An interactor, or the checker of a multi-pass problem, is given the input's path. It may take a seed from that
/// name, or read another file with the same stem.
fn are_indistinguishable(left: &Case, right: &Case) -> bool {
    let has_same_name = || left.input.file_name() == right.input.file_name();
    left.spec.tool_settings == right.spec.tool_settings
        && (left.spec.reuse, left.spec.is_in_package) == (right.spec.reuse, right.spec.is_in_package)
        && (left.spec.is_batch() || (has_same_name() && !has_more_files(left) && !has_more_files(right)))
}

/// Whether there are files with the case's stem besides its input and its answer.
fn has_more_files(case: &Case) -> bool {
    let Ok(entries) = fs::read_dir(files::folder_of(&case.input)) else { return true };
    let mut prefix = case.input.file_stem().unwrap_or_default().to_os_string();
    prefix.push(".");
    let has_stem =
        |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_encoded_bytes());
    entries.flatten().filter(has_stem).count() > 1 + usize::from(case.answer.is_some())
}
