//! Reads Blackboard's assignment download.
//!
//! The download is one flat folder. Each uploaded file is named `ASSIGNMENT_LOGIN_attempt_TIME_FILE`, and each attempt
//! has a text receipt named `ASSIGNMENT_LOGIN_attempt_TIME.txt`. Both the assignment and the login may contain `_`, so
//! only the receipts say for certain where the login starts. Without receipts it is guessed from what the names share.

use std::collections::HashMap;
use std::path::Path;

use super::download::{Attribution, DownloadEntry, EntryContent, common_prefix};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CourseSystem, Student};

/// The shape of the time in a name. Each `0` stands for a digit.
const TIME_SHAPE: &str = "0000-00-00-00-00-00";

/// The name of an entry, split into its fields.
struct EntryName<'a> {
    /// The part `ASSIGNMENT_LOGIN`.
    owner: &'a str,
    time: &'a str,
    /// The uploaded file's name as Blackboard encoded it, or `None` if the entry is the receipt.
    file: Option<&'a str>,
}

/// The information in all receipts of a download.
#[derive(Default)]
struct Receipts {
    /// The student for each `ASSIGNMENT_LOGIN`.
    students: HashMap<String, Student>,
    /// For the name of each entry, the name under which the file was uploaded.
    original_names: HashMap<String, String>,
}

/// Attributes each entry whose name has Blackboard's form. It fails if one login has work for two assignments, since
/// the later would pass for a new attempt at the earlier.
pub(super) fn read_download(_: &Path, entries: &mut [DownloadEntry], _: &mut Vec<String>) -> Result<()> {
    let mut receipts = Receipts::default();
    let mut owners = Vec::new();
    for entry in entries.iter() {
        let Some(name) = EntryName::parse(&entry.name) else { continue };
        owners.push(name.owner.to_string());
        // An unreadable receipt is no error, since the names alone are enough to judge the work.
        if name.file.is_none()
            && let Ok(text) = files::read_text(&entry.path)
        {
            receipts.add(name.owner, &text);
        }
    }
    owners.dedup();
    let known_prefix = receipts.assignment_prefix();
    let prefix = known_prefix.as_deref().unwrap_or_else(|| common_prefix(&owners, '_'));
    let mut owner_by_solution = HashMap::new();
    for entry in entries {
        let Some(EntryName { owner, time, file }) = EntryName::parse(&entry.name) else { continue };
        let student = receipts.students.get(owner).cloned().unwrap_or_else(|| {
            Student::new(CourseSystem::Blackboard, owner.strip_prefix(prefix).unwrap_or(owner), "")
        });
        let content = match (file, receipts.original_names.get(&entry.name)) {
            (Some(_), Some(original)) => EntryContent::File(original.clone()),
            (Some(file), None) => EntryContent::File(file.into()),
            (None, _) => EntryContent::Receipt,
        };
        // A guessed login may be wrong, so the solution is named by it only if a receipt confirmed the prefix.
        let solution_name = if known_prefix.is_some() { student.id.clone() } else { owner.into() };
        if let Some(other) = owner_by_solution.insert(solution_name.clone(), owner.to_string())
            && other != owner
        {
            return Err(Error::setup(format!(
                "{other} and {owner} are one student's work for two Blackboard assignments; keep each download in \
                 its own folder, and judge each assignment by itself"
            )));
        }
        entry.attribution =
            Some(Attribution { time: time.into(), ..Attribution::new(student, solution_name, content) });
    }
    Ok(())
}

impl<'a> EntryName<'a> {
    /// Splits a name at the first `_attempt_` that is followed by a time.
    fn parse(name: &'a str) -> Option<Self> {
        name.match_indices("_attempt_").find_map(|(start, marker)| {
            let (time, rest) = name[start + marker.len()..].split_at_checked(TIME_SHAPE.len())?;
            let file = if rest == ".txt" { None } else { Some(rest.strip_prefix('_')?) };
            let shape = time.replace(|character: char| character.is_ascii_digit(), "0");
            (shape == TIME_SHAPE).then_some(Self { owner: &name[..start], time, file })
        })
    }
}

impl Receipts {
    /// Reads one receipt. Its first line is `Name: FULL NAME (LOGIN)`, and each uploaded file has the two lines
    /// `Original filename: …` and `Filename: …`.
    fn add(&mut self, owner: &str, text: &str) {
        if let Some((_, person)) = text.lines().next().and_then(|line| line.split_once(": "))
            && let Some((name, login)) =
                person.trim().strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("))
            && owner.ends_with(&format!("_{login}"))
        {
            self.students.insert(owner.into(), Student::new(CourseSystem::Blackboard, login, name));
        }
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        for [first, second] in lines.array_windows() {
            // The receipt also quotes the student's comment, so it must not be able to rename another student's file.
            if let Some(original) = first.strip_prefix("Original filename: ")
                && let Some(entry) = second.strip_prefix("Filename: ")
                && EntryName::parse(entry).is_some_and(|name| name.owner == owner)
            {
                self.original_names.insert(entry.into(), original.into());
            }
        }
    }

    /// Returns the `ASSIGNMENT_` that starts each name, if any receipt gave a login.
    fn assignment_prefix(&self) -> Option<String> {
        let (owner, student) = self.students.iter().min_by_key(|(owner, _)| *owner)?;
        owner.strip_suffix(&student.id).map(String::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_split_at_the_time_of_the_attempt() {
        let attempt = EntryName::parse("Last_attempt_lab_ab1_attempt_2026-01-02-03-04-05_my_sum.c").unwrap();
        assert_eq!(attempt.owner, "Last_attempt_lab_ab1");
        assert_eq!(attempt.file, Some("my_sum.c"));
        assert_eq!(EntryName::parse("Lab_ab1_attempt_2026-01-02-03-04-05.txt").unwrap().file, None);
        assert!(EntryName::parse("first_attempt_at_the_problem_today_.c").is_none());
    }

    #[test]
    fn a_receipt_gives_the_login_and_renames_only_that_students_files() {
        let pair =
            |login| format!("Original filename: a b.c\n\tFilename: L_{login}_attempt_{TIME_SHAPE}_a20b.c\n");
        let mut receipts = Receipts::default();
        receipts.add("L_a_b", &format!("Name: A (Al) B (a_b)\n{}{}", pair("a_b"), pair("other")));
        assert_eq!(receipts.students["L_a_b"], Student::new(CourseSystem::Blackboard, "a_b", "A (Al) B"));
        assert_eq!(receipts.assignment_prefix().as_deref(), Some("L_"));
        assert_eq!(receipts.original_names.values().collect::<Vec<_>>(), ["a b.c"]);
    }
}
