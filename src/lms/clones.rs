//! A folder of cloned repositories, each named by the assignment and a login.

use std::path::Path;

use super::download::Entry;
use super::{Content, Label};
use crate::error::Result;
use crate::files;
use crate::model::{CourseSystem, Student};

pub(super) fn label(folder: &Path, entries: &mut [Entry], _: &mut Vec<String>) -> Result<()> {
    let folders: Vec<&Entry> = entries.iter().filter(|entry| entry.path.is_dir()).collect();
    let names: Vec<String> = folders.iter().map(|entry| entry.name.clone()).collect();
    let clones = folders.iter().filter(|entry| entry.path.join(".git").exists()).count();
    let own_name = files::name_text(files::resolve(folder).file_name().unwrap_or_default());
    let prefix = match stated_prefix(&own_name) {
        Some(prefix) if names.iter().any(|name| after(name, &prefix).is_some()) => prefix,
        _ if clones == 0 || clones * 2 < folders.len() => return Ok(()),
        // Of one name alone, nobody can tell where the login starts.
        _ if names.len() == 1 => String::new(),
        _ => common_prefix(&names, '-').into(),
    };
    for entry in entries.iter_mut().filter(|entry| entry.path.is_dir()) {
        let student = Student::new(CourseSystem::Git, after(&entry.name, &prefix).unwrap_or(&entry.name), "");
        entry.label = Some(Label::new(student, entry.name.clone(), Content::Folder));
    }
    Ok(())
}

/// GitHub Classroom clones into `SLUG-submissions`, and Classroom 50 into `CLASS-SLUG_submissions_TIME`.
fn stated_prefix(folder: &str) -> Option<String> {
    let start =
        folder.strip_suffix("-submissions").or(folder.split_once("_submissions_").map(|cut| cut.0))?;
    Some(format!("{start}-"))
}

fn after<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    (start.eq_ignore_ascii_case(prefix) && !rest.is_empty()).then_some(rest)
}

/// The longest start that all names share, that ends in `separator`, and that is not the whole of any.
pub(super) fn common_prefix(names: &[String], separator: char) -> &str {
    let Some(first) = names.first() else { return "" };
    let mut starts = first.rmatch_indices(separator).map(|(position, _)| &first[..=position]);
    let is_common =
        |start: &&str| names.iter().all(|name| name.len() > start.len() && name.starts_with(start));
    starts.find(is_common).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_names_the_prefix() {
        assert_eq!(stated_prefix("lab-1-submissions").as_deref(), Some("lab-1-"));
        assert_eq!(stated_prefix("CS-lab_submissions_2026_01_02_T_03_04_05").as_deref(), Some("CS-lab-"));
        assert_eq!(stated_prefix("submissions"), None);
        assert_eq!(after("cs-lab-a-b", "CS-lab-"), Some("a-b"));
    }

    #[test]
    fn a_common_prefix_is_made_of_whole_parts() {
        let prefix = |names: &[&str]| {
            common_prefix(&names.iter().map(ToString::to_string).collect::<Vec<_>>(), '-').to_string()
        };
        assert_eq!(prefix(&["lab-1-ab-c", "lab-1-ad"]), "lab-1-");
        assert_eq!(prefix(&["lab-a", "other"]), "");
    }
}
