//! Lays one student's work out as its author had it. What needs no change is judged where it lies.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::attempts::Upload;
use super::download::Entry;
use super::unpacking::{self, Unpacking};
use super::{Assignment, Content, Submission, file_names};
use crate::files::archive::UnpackBudget;
use crate::files::{self, SMALL_FILE};
use crate::model::CourseSystem;
use crate::units::Bytes;

/// As for any project folder.
const ALLOWANCE: UnpackBudget = UnpackBudget::new(Bytes::mib(256), 20_000);

const DOCUMENT_EXTENSIONS: [&str; 7] = ["pdf", "doc", "docx", "odt", "rtf", "png", "jpg"];

/// Whatever goes wrong is this student's fault alone.
pub(super) fn hand_in(upload: &Upload, folder: &Path, assignment: &Assignment) -> Submission {
    let mut stage = Stage { upload, folder, assignment, remarks: upload.remarks.clone() };
    let (path, fault) = match stage.lay_out() {
        Ok(path) => (path, None),
        Err(error) => (folder.into(), Some(error.to_string())),
    };
    Submission {
        place: upload.place.clone(),
        path,
        student: upload.student.clone(),
        fault,
        remarks: stage.remarks,
    }
}

struct Stage<'a> {
    upload: &'a Upload<'a>,
    /// Not yet made.
    folder: &'a Path,
    assignment: &'a Assignment<'a>,
    remarks: Vec<String>,
}

impl Stage<'_> {
    /// Gives the file or folder to build.
    fn lay_out(&mut self) -> io::Result<PathBuf> {
        if let Some(damage) = self.upload.entries.iter().find_map(|entry| entry.damage.as_deref()) {
            return Err(io::Error::other(damage));
        }
        let is_work = |entry: &&Entry| !matches!(content_of(entry), Some(Content::Typed | Content::Receipt));
        let work: Vec<&Entry> = self.upload.entries.iter().copied().filter(is_work).collect();
        // The builder judges a hand-in that is itself a link. Here, copying or listing one would follow it unseen.
        let is_judged_in_place =
            matches!(work[..], [only] if self.is_ready(only)) && !self.is_from_a_course_system();
        if let Some(link) = work.iter().find(|entry| !is_judged_in_place && entry.path.is_symlink()) {
            return Err(io::Error::other(format!(
                "{} is a link; put what was handed in in its place",
                link.name
            )));
        }
        match work[..] {
            [] => return Err(io::Error::other("no file was handed in, only text, a link or a comment")),
            [only] if self.is_ready(only) && self.is_from_a_course_system() => {
                return sole_file_or_folder(&only.path);
            }
            [only] if self.is_ready(only) => return Ok(only.path.clone()),
            _ => {}
        }
        let mut allowance = ALLOWANCE;
        fs::create_dir_all(self.folder)?;
        self.copy(&work, &mut allowance)?;
        let Self { folder, assignment, .. } = *self;
        Unpacking { folder, allowance, assignment, remarks: &mut self.remarks }.unpack_all()?;
        sole_file_or_folder(self.folder)
    }

    fn system(&self) -> Option<CourseSystem> {
        self.upload.student.as_ref().map(|student| student.system)
    }

    fn is_from_a_course_system(&self) -> bool {
        self.system().is_some_and(|system| system != CourseSystem::Git)
    }

    /// An archive in a repository or a project folder is the program's data, unless there is no other program.
    fn is_ready(&self, entry: &Entry) -> bool {
        if matches!(content_of(entry), Some(Content::File(_))) {
            return false;
        }
        // A link is the builder's to judge, since it may lead to another student's work.
        if entry.path.is_symlink() {
            return true;
        }
        if !entry.path.is_dir() {
            return !unpacking::is_archive(&entry.path);
        }
        unpacking::archives_in(&entry.path).is_empty()
            || (!self.is_from_a_course_system()
                && unpacking::holds_code(&entry.path, self.assignment.is_code))
    }

    fn copy(&mut self, work: &[&Entry], allowance: &mut UnpackBudget) -> io::Result<()> {
        let (folders, mut loose): (Vec<&Entry>, Vec<&Entry>) =
            work.iter().partition(|entry| entry.path.is_dir());
        for entry in folders {
            copy_folder(&entry.path, self.folder, allowance)?;
        }
        loose.sort_by_key(|entry| entry.label.as_ref().map(|label| label.serial));
        let uploaded: Vec<&str> = loose.iter().map(|entry| uploaded_name(entry)).collect();
        let code: Vec<String> = loose.iter().filter_map(|entry| self.code_of(entry)).collect();
        let texts: Vec<&str> = code.iter().chain([&self.assignment.own_words]).map(String::as_str).collect();
        let names = file_names::restore(&uploaded, self.system() == Some(CourseSystem::Canvas), &texts);
        for (entry, name) in loose.iter().zip(names) {
            match name {
                Some(name) => copy_file(&entry.path, &self.folder.join(name), allowance)?,
                None => {
                    self.remarks.push(format!("{} was not used: a later upload has its name", entry.name))
                }
            }
        }
        Ok(())
    }

    fn code_of(&self, entry: &Entry) -> Option<String> {
        if !(self.assignment.is_code)(&entry.path) {
            return None;
        }
        let start = files::Content::open(&entry.path).ok()?.head(SMALL_FILE.0 as usize).ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    }
}

fn content_of(entry: &Entry) -> Option<&Content> {
    entry.label.as_ref().map(|label| &label.content)
}

/// Without any folder, which a student may have typed into it.
fn uploaded_name(entry: &Entry) -> &str {
    let Some(Content::File(name)) = content_of(entry) else { return &entry.name };
    match name.rsplit(['/', '\\']).next() {
        Some("" | "." | "..") | None => &entry.name,
        Some(last) => last,
    }
}

/// One file is judged as a file, so that it may have any name.
fn sole_file_or_folder(folder: &Path) -> io::Result<PathBuf> {
    match &files::visible_entries(folder).map_err(io::Error::other)?[..] {
        [] => Err(io::Error::other("no file was handed in")),
        [only]
            if DOCUMENT_EXTENSIONS
                .iter()
                .any(|own| only.extension().unwrap_or_default().eq_ignore_ascii_case(own)) =>
        {
            let name = only.file_name().unwrap_or_default().display();
            Err(io::Error::other(format!("only {name} was handed in, which is no program")))
        }
        [only] if only.is_file() && !only.is_symlink() => Ok(only.clone()),
        _ => Ok(folder.into()),
    }
}

fn copy_folder(original: &Path, folder: &Path, allowance: &mut UnpackBudget) -> io::Result<()> {
    let is_wanted = |entry: &walkdir::DirEntry| entry.file_name() != ".git";
    for entry in walkdir::WalkDir::new(original).min_depth(1).into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        let target = folder.join(entry.path().strip_prefix(original).unwrap_or(entry.path()));
        if entry.file_type().is_dir() {
            allowance.spend(0, 1)?;
            fs::create_dir_all(target)?;
        } else if entry.file_type().is_file() {
            copy_file(entry.path(), &target, allowance)?;
        }
    }
    Ok(())
}

fn copy_file(original: &Path, target: &Path, allowance: &mut UnpackBudget) -> io::Result<()> {
    let copy = |allowance: &mut UnpackBudget| {
        let metadata = original.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        allowance.spend(metadata.len(), 1)?;
        fs::copy(original, target).map(drop)
    };
    let name = target.file_name().unwrap_or_default().display();
    copy(allowance).map_err(|error| io::Error::other(format!("cannot take {name}: {error}")))
}
