//! Canvas: `NAME[_LATE]_USERID_FILEID_FILE`, or `[LATE_]anon_CODE_FILEID_FILE`.
//!
//! A group's name may end in a number, and a file's name may start with one. So `lab_101_502_9002_a.c` is either
//! `a.c` of the group `lab_101` under user 502, or `9002_a.c` of user 101. The other entries often tell which.
//! Otherwise the report keeps both ids, and `export` lets the gradebook decide.

use std::collections::HashSet;
use std::path::Path;

use super::download::Entry;
use super::{Content, Label, is_number};
use crate::error::Result;
use crate::model::{CourseSystem, Student};

/// Other files have two numbers in their names too, so the folder as a whole has to look like a download.
pub(super) fn label(_: &Path, entries: &mut [Entry], _: &mut Vec<String>) -> Result<()> {
    let labels = labels_of(entries.iter().map(|entry| &*entry.name));
    let uploads = || labels.iter().flatten().filter(|label| label.serial > 0);
    let file_ids: HashSet<(&str, u64)> = uploads().map(|label| (&*label.student.id, label.serial)).collect();
    // No two of a student's files share an id, but for a few copies that the teacher has made.
    let are_repeated = file_ids.len() * 2 <= uploads().count() && !file_ids.is_empty();
    if labels.iter().flatten().count() * 2 < entries.len() || are_repeated {
        return Ok(());
    }
    for (entry, label) in entries.iter_mut().zip(labels) {
        entry.label = label;
    }
    Ok(())
}

/// The ways to read an entry's name.
struct Readings {
    /// The reading that takes the first two numbers for the user and the file.
    first: Label,
    /// The reading that takes the first number for the end of a group's name, if a third number follows.
    second: Option<Label>,
}

fn labels_of<'a>(entries: impl IntoIterator<Item = &'a str>) -> Vec<Option<Label>> {
    let readings: Vec<Option<Readings>> = entries.into_iter().map(parse).collect();
    let all: Vec<&Readings> = readings.iter().flatten().collect();
    readings.iter().map(|own| own.as_ref().map(|own| own.choose(&all))).collect()
}

impl Readings {
    /// The likelier reading, given all the entries of the download. It has the other's id unless it is certain.
    fn choose(&self, all: &[&Readings]) -> Label {
        let (first, Some(second)) = (&self.first, &self.second) else { return self.first.clone() };
        let is_confirmed_by = |other: &&Readings| {
            other.first.solution == first.solution
                && (other.second.is_none() || other.first.serial != first.serial)
        };
        if all.iter().any(is_confirmed_by) {
            return first.clone();
        }
        // Canvas numbers files as they are uploaded, so the ids in one download lie close together.
        let has_usual_file_id = |label: &Label| {
            let mut certain = all.iter().filter(|other| other.second.is_none());
            certain.any(|other| other.first.serial.abs_diff(label.serial) < label.serial / 10)
        };
        let [first_fits, second_fits] = [first, second].map(has_usual_file_id);
        let is_contradicted = all.iter().any(|other| self.first_reading_conflicts_with(other));
        if !is_contradicted && first_fits && !second_fits {
            return first.clone();
        }
        let is_small_number = first.student.id.len() <= 2 && first.serial >= 100 && second.serial >= 100;
        let is_group = is_contradicted || is_small_number || (second_fits && !first_fits);
        let (mut chosen, other) = if is_group { (second.clone(), first) } else { (first.clone(), second) };
        chosen.student.other_id.clone_from(&other.student.id);
        chosen
    }

    /// Whether the first readings would give one user two names, one name to two users, or one id to two files.
    fn first_reading_conflicts_with(&self, other: &Self) -> bool {
        let [own_student, other_student] = [self, other].map(|readings| &readings.first.student);
        let [own_file, other_file] =
            [self, other].map(|readings| readings.second.as_ref().map(|own| own.serial));
        match (own_student.id == other_student.id, own_student.name == other_student.name) {
            (true, true) => own_file != other_file,
            (true, false) => true,
            (false, true) => other.second.is_some(),
            (false, false) => false,
        }
    }
}

fn parse(entry: &str) -> Option<Readings> {
    let parts: Vec<&str> = entry.split('_').collect();
    let only = |first: Label| Readings { first, second: None };
    let cut_at = |position: usize| named(&parts[..position], &parts[position..]);
    match parts[..] {
        ["LATE" | "late", "anon", code, ref rest @ ..] => upload(anonymous(code), true, rest).map(only),
        ["anon", code, ref rest @ ..] if !is_late_mark(code) => {
            upload(anonymous(code), false, rest).map(only)
        }
        _ => (1..parts.len())
            .find_map(|position| Some(Readings { first: cut_at(position)?, second: cut_at(position + 1) })),
    }
}

fn anonymous(code: &str) -> Student {
    Student::new(CourseSystem::Canvas, code, "anon")
}

fn is_late_mark(part: &str) -> bool {
    part.eq_ignore_ascii_case("late")
}

/// `rest` starts with the user's id, if the entry is cut in the right place.
fn named(name: &[&str], rest: &[&str]) -> Option<Label> {
    let (id, rest) = rest.split_first().filter(|(id, _)| is_number(id))?;
    let is_late = name.len() > 1 && name.last().is_some_and(|last| is_late_mark(last));
    let name = name[..name.len() - usize::from(is_late)].join("_");
    if name.contains(|character: char| character.is_ascii_uppercase() || character == '.') {
        return None;
    }
    upload(Student::new(CourseSystem::Canvas, id, &name), is_late, rest)
}

/// `rest` is what follows the student's id.
fn upload(student: Student, late: bool, rest: &[&str]) -> Option<Label> {
    let (content, serial) = match rest {
        ["text.html" | "link.html"] => (Content::Typed, 0),
        [file_id, file @ ..] if is_number(file_id) && !file_id.starts_with('0') && !file.is_empty() => {
            (Content::File(file.join("_")), file_id.parse().ok()?)
        }
        _ => return None,
    };
    let solution = format!("{}_{}", student.name, student.id);
    Some(Label { serial, ..Label::new(Student { late, ..student }, solution, content) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(entry: &str) -> Option<String> {
        let Label { student, solution, content, .. } = labels_of([entry]).remove(0)?;
        Some(format!("{solution} {} {} {content:?}", student.id, student.late))
    }

    #[test]
    fn the_first_two_numbers_are_the_user_and_the_file() {
        for (entry, expected) in [
            ("ab_12_345_Main.java", r#"ab_12 12 false File("Main.java")"#),
            ("ab_LATE_12_345_my 1_2_3.c", r#"ab_12 12 true File("my 1_2_3.c")"#),
            ("a_b_late_12_345_x", r#"a_b_12 12 true File("x")"#),
            ("late_12_345_x", r#"late_12 12 false File("x")"#),
            ("李é_12_345_x", r#"李é_12 12 false File("x")"#),
            ("LATE_anon_aB3x9_345_x", r#"anon_aB3x9 aB3x9 true File("x")"#),
            ("team_1_201_9002_x", r#"team_1_201 201 false File("x")"#),
            ("ab_LATE_12_text.html", "ab_12 12 true Typed"),
        ] {
            assert_eq!(read(entry).as_deref(), Some(expected));
        }
    }

    #[test]
    fn the_other_entries_tell_a_groups_number_from_a_user_id() {
        let owner = |entries: &[&str]| {
            let Student { id, other_id, .. } = labels_of(entries.iter().copied()).remove(0).unwrap().student;
            format!("{id} {other_id}")
        };
        let entry = "lab_101_502_9002_a.c";
        assert_eq!(owner(&[entry]), "101 502");
        assert_eq!(owner(&[entry, "lab_101_777777_b.c"]), "101 ");
        assert_eq!(owner(&[entry, "other_7_510_a.c"]), "101 ");
        for other in ["lab_101_502_9003_b.c", "ada_101_3_a.c", "lab_102_600_9003_a.c", "other_7_9010_a.c"] {
            assert_eq!(owner(&[entry, other]), "502 101", "{other}");
        }
    }

    #[test]
    fn other_names_with_numbers_are_not_taken() {
        for entry in ["sum.c", "a_1_2.c", "Sol_1_2_x.c", "try_2024_01_old.c", "1_2_x.c", "a_1_2"] {
            assert_eq!(read(entry), None, "{entry}");
        }
    }
}
