//! Moodle: a folder `NAME_ID_assignsubmission_file[_]`, or a file `NAME_ID_assignsubmission_file_FILE`.

use std::path::Path;

use super::download::Entry;
use super::{Content, Label, is_number};
use crate::error::Result;
use crate::model::{CourseSystem, Student};

pub(super) fn label(_: &Path, entries: &mut [Entry], _: &mut Vec<String>) -> Result<()> {
    for entry in entries {
        entry.label = parse(&entry.name);
    }
    Ok(())
}

fn parse(entry: &str) -> Option<Label> {
    let (owner, rest) = entry.split_once("_assignsubmission_")?;
    let (name, id) = match owner.rsplit_once('_') {
        Some((name, id)) if is_number(id) => (name, id),
        // The default group has no number.
        _ => (owner, owner),
    };
    let content = match rest.split_once('_').unwrap_or((rest, "")) {
        ("file", "") => Content::Folder,
        ("file", file) => Content::File(file.into()),
        _ => Content::Typed,
    };
    Some(Label::new(Student::new(CourseSystem::Moodle, id, name), owner.into(), content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_names_the_same_participant() {
        for (termination, content) in [
            ("file", Content::Folder),
            ("file_", Content::Folder),
            ("file_my_sum.c", Content::File("my_sum.c".into())),
            ("onlinetext_", Content::Typed),
        ] {
            let student = Student::new(CourseSystem::Moodle, "42", "A B");
            let expected = Label::new(student, "A B_42".into(), content);
            assert_eq!(parse(&format!("A B_42_assignsubmission_{termination}")), Some(expected));
        }
        assert_eq!(parse("Default group_assignsubmission_file").unwrap().student.id, "Default group");
        assert_eq!(parse("A B_42"), None);
    }
}
