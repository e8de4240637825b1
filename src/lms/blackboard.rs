//! Blackboard: `ASSIGNMENT_LOGIN_attempt_TIME_FILE`, beside a receipt `ASSIGNMENT_LOGIN_attempt_TIME.txt`.

use std::collections::HashMap;
use std::path::Path;

use super::clones::common_prefix;
use super::download::Entry;
use super::{Content, Label};
use crate::error::Result;
use crate::files;
use crate::model::{CourseSystem, Student};

/// Each `0` stands for a digit.
const TIME_SHAPE: &str = "0000-00-00-00-00-00";

struct Attempt<'a> {
    /// The assignment and the login. Both may hold `_`.
    owner: &'a str,
    time: &'a str,
    /// `None` for the receipt.
    file: Option<&'a str>,
}

/// What the receipts say.
#[derive(Default)]
struct Receipts {
    by_owner: HashMap<String, Student>,
    /// By the name of its entry, the name that a file was uploaded under.
    original_names: HashMap<String, String>,
}

pub(super) fn label(_: &Path, entries: &mut [Entry], _: &mut Vec<String>) -> Result<()> {
    let mut receipts = Receipts::default();
    let mut owners = Vec::new();
    for entry in entries.iter() {
        let Some(attempt) = parse(&entry.name) else { continue };
        owners.push(attempt.owner.to_string());
        // A receipt only adds to what the names say.
        if attempt.file.is_none()
            && let Ok(text) = files::read_text(&entry.path)
        {
            receipts.read(attempt.owner, &text);
        }
    }
    owners.dedup();
    let stated = receipts.assignment();
    // Of one name alone, nobody can tell where the login starts.
    let guessed = if owners.len() > 1 { common_prefix(&owners, '_') } else { "" };
    let assignment = stated.as_deref().unwrap_or(guessed);
    for entry in entries {
        let Some(Attempt { owner, time, file }) = parse(&entry.name) else { continue };
        let login = owner.strip_prefix(assignment).unwrap_or(owner);
        let unnamed = || Student::new(CourseSystem::Blackboard, login, "");
        let student = receipts.by_owner.get(owner).cloned().unwrap_or_else(unnamed);
        let content = match (file, receipts.original_names.get(&entry.name)) {
            (Some(_), Some(original)) => Content::File(original.clone()),
            (Some(file), None) => Content::File(file.into()),
            (None, _) => Content::Receipt,
        };
        let solution = if stated.is_some() { student.id.clone() } else { owner.into() };
        entry.label = Some(Label { time: time.into(), ..Label::new(student, solution, content) });
    }
    Ok(())
}

fn parse(entry: &str) -> Option<Attempt<'_>> {
    entry.match_indices("_attempt_").find_map(|(start, mark)| {
        let (time, rest) = entry[start + mark.len()..].split_at_checked(TIME_SHAPE.len())?;
        let shape: String = time.chars().map(|own| if own.is_ascii_digit() { '0' } else { own }).collect();
        let file = if rest == ".txt" { None } else { Some(rest.strip_prefix('_')?) };
        (shape == TIME_SHAPE).then_some(Attempt { owner: &entry[..start], time, file })
    })
}

impl Receipts {
    fn read(&mut self, owner: &str, text: &str) {
        if let Some((_, person)) = text.lines().next().and_then(|line| line.split_once(": "))
            && let Some((name, login)) = person.trim().strip_suffix(')').and_then(|own| own.rsplit_once(" ("))
            && owner.ends_with(&format!("_{login}"))
        {
            self.by_owner.insert(owner.into(), Student::new(CourseSystem::Blackboard, login, name));
        }
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        for [first, second] in lines.array_windows() {
            // A student's comment is in the receipt too, so it may speak only of that student's files.
            if let Some(original) = first.strip_prefix("Original filename: ")
                && let Some(entry) = second.strip_prefix("Filename: ")
                && parse(entry).is_some_and(|attempt| attempt.owner == owner)
            {
                self.original_names.insert(entry.into(), original.into());
            }
        }
    }

    /// With the `_` after it.
    fn assignment(&self) -> Option<String> {
        let (owner, student) = self.by_owner.iter().min_by_key(|(owner, _)| *owner)?;
        owner.strip_suffix(&student.id).map(String::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attempt_is_known_by_its_time() {
        let attempt = parse("Last_attempt_lab_ab1_attempt_2026-01-02-03-04-05_my_sum.c").unwrap();
        assert_eq!(attempt.owner, "Last_attempt_lab_ab1");
        assert_eq!(attempt.file, Some("my_sum.c"));
        assert_eq!(parse("Lab_ab1_attempt_2026-01-02-03-04-05.txt").unwrap().file, None);
        assert!(parse("first_attempt_at_the_problem_today_.c").is_none());
    }

    #[test]
    fn a_receipt_tells_the_login_and_renames_only_its_own_files() {
        let pair =
            |login| format!("Original filename: a b.c\n\tFilename: L_{login}_attempt_{TIME_SHAPE}_a20b.c\n");
        let mut receipts = Receipts::default();
        receipts.read("L_a_b", &format!("Name: A (Al) B (a_b)\n{}{}", pair("a_b"), pair("other")));
        assert_eq!(receipts.by_owner["L_a_b"], Student::new(CourseSystem::Blackboard, "a_b", "A (Al) B"));
        assert_eq!(receipts.assignment().as_deref(), Some("L_"));
        assert_eq!(receipts.original_names.values().collect::<Vec<_>>(), ["a b.c"]);
    }
}
