//! Reads a folder of cloned Git repositories, each named `ASSIGNMENT-LOGIN`, as GitHub Classroom and Classroom 50
//! create it.

use std::path::Path;

use super::download::{Attribution, DownloadEntry, EntryContent, common_prefix};
use crate::error::Result;
use crate::files;
use crate::model::{CourseSystem, Student};

/// Attributes each subfolder to the login at the end of its name.
///
/// The folder is recognised if at least half of its subfolders start with the assignment that its own name gives, or
/// have a `.git`.
pub(super) fn read_download(folder: &Path, entries: &mut [DownloadEntry], _: &mut Vec<String>) -> Result<()> {
    let subfolders: Vec<&DownloadEntry> = entries.iter().filter(|entry| entry.path.is_dir()).collect();
    let names: Vec<String> = subfolders.iter().map(|entry| entry.name.clone()).collect();
    let clone_count = subfolders.iter().filter(|entry| entry.path.join(".git").exists()).count();
    let folder_name = files::name_text(files::resolve(folder).file_name().unwrap_or_default());
    let is_enough = |count: usize| count > 0 && count * 2 >= names.len();
    let named_count = |prefix: &str| names.iter().filter_map(|name| login_after(prefix, name)).count();
    let prefix = match assignment_prefix(&folder_name) {
        Some(prefix) if is_enough(named_count(&prefix)) => prefix,
        _ if !is_enough(clone_count) => return Ok(()),
        _ => common_prefix(&names, '-').into(),
    };
    for entry in entries.iter_mut().filter(|entry| entry.path.is_dir()) {
        let login = login_after(&prefix, &entry.name).unwrap_or(&entry.name);
        let student = Student::new(CourseSystem::Git, login, "");
        entry.attribution = Some(Attribution::new(student, entry.name.clone(), EntryContent::Folder));
    }
    Ok(())
}

/// Derives the prefix of the clones' names from the name of their folder. GitHub Classroom clones into
/// `SLUG-submissions`, and Classroom 50 into `CLASS-SLUG_submissions_TIME`.
fn assignment_prefix(folder_name: &str) -> Option<String> {
    let classroom_50 = folder_name.split_once("_submissions_").map(|(assignment, _)| assignment);
    let assignment = folder_name.strip_suffix("-submissions").or(classroom_50)?;
    Some(format!("{assignment}-"))
}

/// Returns the rest of `name` if it starts with `prefix`, in any letter case, and is longer.
fn login_after<'a>(prefix: &str, name: &'a str) -> Option<&'a str> {
    let (start, login) = name.split_at_checked(prefix.len())?;
    (start.eq_ignore_ascii_case(prefix) && !login.is_empty()).then_some(login)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_name_gives_the_prefix() {
        assert_eq!(assignment_prefix("lab-1-submissions").as_deref(), Some("lab-1-"));
        assert_eq!(assignment_prefix("CS-lab_submissions_2026_01_02_T_03_04_05").as_deref(), Some("CS-lab-"));
        assert_eq!(assignment_prefix("submissions"), None);
        assert_eq!(login_after("CS-lab-", "cs-lab-a-b"), Some("a-b"));
    }
}
