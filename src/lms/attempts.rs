//! Puts each student's entries together, and keeps the latest attempt.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::Label;
use super::download::{Download, Entry};
use crate::files;
use crate::model::{CourseSystem, Student};
use crate::units::counted;

/// One student's work, as it lies in a download.
pub(super) struct Upload<'a> {
    /// See [`super::Submission::place`].
    pub(super) place: PathBuf,
    pub(super) student: Option<Student>,
    pub(super) entries: Vec<&'a Entry>,
    pub(super) remarks: Vec<String>,
}

/// What all files of one attempt share: their time, their late mark, and the index of their download.
type AttemptId<'a> = (&'a str, bool, usize);
type Attempts<'a> = BTreeMap<AttemptId<'a>, Vec<(&'a Entry, &'a Label)>>;

pub(super) fn latest(downloads: &[Download]) -> Vec<Upload<'_>> {
    let mut uploads = Vec::new();
    let mut students: BTreeMap<(CourseSystem, String), Attempts> = BTreeMap::new();
    for (index, download) in downloads.iter().enumerate() {
        for entry in &download.entries {
            match &entry.label {
                // Two folders of clones are two assignments, and not two attempts.
                Some(label) if label.student.system != CourseSystem::Git => {
                    let attempts = students
                        .entry((label.student.system, label.student.identity(&label.solution)))
                        .or_default();
                    attempts
                        .entry((&label.time, label.student.late, index))
                        .or_default()
                        .push((entry, label));
                }
                label => uploads.push(Upload {
                    place: download.path.join(entry.path.file_name().unwrap_or_default()),
                    student: label.as_ref().map(|label| label.student.clone()),
                    entries: vec![entry],
                    remarks: Vec::new(),
                }),
            }
        }
    }
    uploads.extend(students.into_values().filter_map(|attempts| latest_of(attempts, downloads)));
    agree_on_logins(&mut uploads);
    keep_places_apart(&mut uploads);
    uploads
}

fn latest_of<'a>(attempts: Attempts<'a>, downloads: &[Download]) -> Option<Upload<'a>> {
    let earlier = attempts.len() - 1;
    let ((_, _, download), labelled) =
        attempts.into_iter().max_by_key(|((time, is_late, download), own)| {
            let last_serial = own.iter().map(|(_, label)| label.serial).max();
            (*time, last_serial, *is_late, *download)
        })?;
    let (_, label) = labelled.first()?;
    let attempt = match labelled.iter().map(|(_, label)| label.serial).max() {
        Some(serial @ 1..) => format!("{serial:020}"),
        _ => label.time.clone(),
    };
    let mut remarks = Vec::new();
    if earlier > 0 {
        let which = if attempt.is_empty() { "the last that was given" } else { "the latest" };
        remarks.push(format!("{which} of {} was judged", counted(earlier + 1, "attempt")));
    }
    Some(Upload {
        place: downloads[download].path.join(label.solution.replace('/', " ")),
        student: Some(Student { attempt, ..label.student.clone() }),
        entries: labelled.iter().map(|(entry, _)| *entry).collect(),
        remarks,
    })
}

fn agree_on_logins(uploads: &mut [Upload]) {
    let name_of = |place: &Path| files::name_of(place);
    let prefix_of =
        |upload: &Upload| Some(upload.student.as_ref()?.prefix_in(&name_of(&upload.place))?.to_string());
    let prefixes = uploads.iter().filter_map(prefix_of).collect();
    for Upload { place, student, .. } in uploads {
        if let Some(student) = student {
            student.refit_login(&name_of(place), &prefixes);
        }
    }
}

/// A folder of the teacher's may be named just as a student is.
fn keep_places_apart(uploads: &mut [Upload]) {
    let mut taken = HashSet::new();
    for upload in uploads {
        while !taken.insert(upload.place.clone()) {
            upload.place.as_mut_os_string().push("+");
        }
    }
}
