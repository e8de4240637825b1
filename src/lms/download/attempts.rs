//! Groups the entries of all downloads by student and attempt, and selects each student's latest attempt.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::{Attribution, DownloadEntry};
use super::listing::Download;
use crate::files;
use crate::model::{CourseSystem, Student};
use crate::units::counted;

/// The entries that one student submitted together, still as they are in the download.
pub(crate) struct Attempt<'a> {
    /// The path to show to the user: the download's path joined with the solution's name.
    pub(super) display_path: PathBuf,
    pub(super) student: Option<Student>,
    pub(super) entries: Vec<&'a DownloadEntry>,
    /// A note that there were earlier attempts, if there were.
    pub(super) note: Option<String>,
}

impl<'a> Attempt<'a> {
    /// Creates the attempt for a solution that the user named as `path`, outside any download.
    pub(crate) fn named(path: &Path, entry: &'a DownloadEntry) -> Self {
        Self { display_path: path.into(), student: None, entries: vec![entry], note: None }
    }
}

/// What all entries of one attempt have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct AttemptKey<'a> {
    time: &'a str,
    is_late: bool,
    /// The index of the download.
    download: usize,
}

/// One student's entries, grouped by attempt.
type AttemptHistory<'a> = BTreeMap<AttemptKey<'a>, Vec<(&'a DownloadEntry, &'a Attribution)>>;

/// Returns each student's latest attempt, and an attempt for each entry that belongs to no student. No two of them
/// have the same `display_path`.
pub(crate) fn latest_attempts(downloads: &[Download]) -> Vec<Attempt<'_>> {
    let mut attempts = Vec::new();
    let mut histories: BTreeMap<(CourseSystem, String), AttemptHistory> = BTreeMap::new();
    for (index, download) in downloads.iter().enumerate() {
        for entry in &download.entries {
            match &entry.attribution {
                // Clones are not grouped: two folders of clones are two assignments rather than two attempts.
                Some(attribution) if attribution.student.system != CourseSystem::Git => {
                    let Attribution { student, solution_name, time, .. } = attribution;
                    let history =
                        histories.entry((student.system, student.identity(solution_name))).or_default();
                    let key = AttemptKey { time, is_late: student.late, download: index };
                    history.entry(key).or_default().push((entry, attribution));
                }
                attribution => attempts.push(Attempt {
                    display_path: download.path.join(entry.path.file_name().unwrap_or_default()),
                    student: attribution.as_ref().map(|attribution| attribution.student.clone()),
                    entries: vec![entry],
                    note: None,
                }),
            }
        }
    }
    attempts.extend(histories.into_values().filter_map(|history| latest_in(history, downloads)));
    reconcile_logins(&mut attempts);
    make_paths_unique(&mut attempts);
    attempts
}

/// Selects the latest attempt by its time, then by its files' serial numbers, then by the late mark. Where the course
/// system gives none of those, the last of `downloads` wins.
fn latest_in<'a>(history: AttemptHistory<'a>, downloads: &[Download]) -> Option<Attempt<'a>> {
    let last_serial = |entries: &[(&DownloadEntry, &Attribution)]| {
        entries.iter().map(|(_, attribution)| attribution.serial).max()
    };
    let attempt_count = history.len();
    let (key, entries) = history
        .into_iter()
        .max_by_key(|(key, entries)| (key.time, last_serial(entries), key.is_late, key.download))?;
    let (_, attribution) = entries.first()?;
    // The report stores this so that a regrade can see which of two attempts is newer. It must sort as text.
    let attempt = match last_serial(&entries) {
        Some(serial @ 1..) => format!("{serial:020}"),
        _ => attribution.time.clone(),
    };
    let note = (attempt_count > 1).then(|| {
        let attempts = counted(attempt_count, "attempt");
        if attempt.is_empty() {
            let download = files::name_of(&downloads[key.download].path);
            format!("of {attempts}, the one in {download} was judged")
        } else {
            format!("the latest of {attempts} was judged")
        }
    });
    let attempt = match downloads[key.download].time {
        Some(time) if attribution.student.system == CourseSystem::Moodle => format!("{time:020}"),
        _ => attempt,
    };
    Some(Attempt {
        display_path: downloads[key.download].path.join(attribution.solution_name.replace('/', " ")),
        student: Some(Student { attempt, ..attribution.student.clone() }),
        entries: entries.iter().map(|(entry, _)| *entry).collect(),
        note,
    })
}

/// Corrects the logins that were guessed from `ASSIGNMENT-LOGIN` names.
///
/// Each download guesses the assignment's prefix by itself, and a download of only a few students may guess too long
/// a prefix, or none. The prefixes found in the other downloads correct that.
fn reconcile_logins(attempts: &mut [Attempt]) {
    let prefix_of = |attempt: &Attempt| {
        Some(attempt.student.as_ref()?.prefix_in(&files::name_of(&attempt.display_path))?.to_string())
    };
    let prefixes = attempts.iter().filter_map(prefix_of).collect();
    for Attempt { display_path, student, .. } in attempts {
        if let Some(student) = student {
            student.recompute_login(&files::name_of(display_path), &prefixes);
        }
    }
}

/// Appends `+` to a path that is already taken, as happens when a plain folder has the name of a student's solution.
fn make_paths_unique(attempts: &mut [Attempt]) {
    let mut taken = HashSet::new();
    for attempt in attempts {
        while !taken.insert(attempt.display_path.clone()) {
            attempt.display_path.as_mut_os_string().push("+");
        }
    }
}
