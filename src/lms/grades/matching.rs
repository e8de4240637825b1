//! Pairs the submissions in a report with the people in a gradebook.
//!
//! A wrong match would give one student another's grade, so a doubtful match is treated as no match, and the teacher
//! is told. The rules for a submission from the gradebook's own system are in that system's module. This file has the
//! rules for everything else, which rely on logins, student numbers, e-mail addresses and names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use super::names;
use super::roster::{People, Person, Roster, are_same_kind_of_key};
use super::submission::GradedSubmission;
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::files::{self, archive, name_text};
use crate::lms::students::Students;
use crate::model::{AdjustmentSheet, CourseSystem, Member, Solution, Student};
use crate::resolve::languages::{Languages, has_extension};

/// The result of matching a class against a roster. The keys of both maps are indices of the roster's people.
#[derive(Default)]
pub(crate) struct Matches<'a> {
    /// The people who match exactly one submission.
    pub(crate) matched: BTreeMap<usize, GradedSubmission<'a>>,
    /// The people who match several submissions, and so get no grade.
    pub(crate) ambiguous: BTreeMap<usize, Vec<GradedSubmission<'a>>>,
    /// The names of the submissions, and of the members of groups, for whom no single person was found.
    pub(crate) unmatched: Vec<String>,
    /// The names of the submissions that are the work of several people.
    groups: BTreeSet<&'a str>,
    /// The solutions that were handed in.
    students: Students<'a>,
}

impl<'a> Matches<'a> {
    /// Matches each submission. It is an error if none matches anybody, since the sheet is then likely the wrong one.
    pub(crate) fn find(class: &[GradedSubmission<'a>], roster: &Roster) -> Result<Self> {
        let handed_in = class.iter().filter(|submission| !submission.solution.absent);
        let students = Students::new(handed_in.clone().map(|submission| submission.solution));
        let mut matches = Self { students, ..Self::default() };
        let mut candidates: BTreeMap<usize, Vec<GradedSubmission>> = BTreeMap::new();
        let mut in_groups = People::new();
        for submission in handed_in {
            let authors = find_authors(roster, submission.solution, &mut matches.unmatched);
            if authors.len() > 1 {
                in_groups.extend(&authors);
                matches.groups.insert(submission.name());
            }
            for person in authors {
                candidates.entry(person).or_default().push(*submission);
            }
        }
        for submission in class.iter().filter(|submission| submission.solution.absent) {
            let name = submission.name();
            let refuse = |cause: String| {
                let cause =
                    format!("the adjustments give `{}` a score, but {}", escape(name), escape(&cause));
                Err(Error::content(&roster.sheet.path, None, cause))
            };
            let Some(person) = only_person_in_all(look_up(roster, name)) else {
                return refuse("that is no student of the download, and no single row here".into());
            };
            // One member's own score comes before the group's.
            if let Some(other) = candidates.insert(person, vec![*submission])
                && !in_groups.remove(&person)
            {
                return refuse(format!(
                    "that student has handed in {0}; delete the row, or write {0} there if the score is for that work",
                    other[0].name()
                ));
            }
        }
        if candidates.is_empty() {
            let example =
                matches.unmatched.first().map(|name| format!(", such as {name},")).unwrap_or_default();
            let cause =
                format!("none of the report's students{example} is in the sheet; is it for this assignment?");
            return Err(Error::content(&roster.sheet.path, None, cause));
        }
        for (person, mut submissions) in candidates {
            keep_latest_of_group(&mut submissions);
            match submissions[..] {
                [only] => _ = matches.matched.insert(person, only),
                _ => _ = matches.ambiguous.insert(person, submissions),
            }
        }
        Ok(matches)
    }

    /// Refuses a row of the adjustments that was taken for one submission, but names other people in the roster.
    ///
    /// Only the roster shows that a name has a namesake, or that an id is that of one member of a group.
    pub(crate) fn check_names_in(&self, sheet: &AdjustmentSheet, roster: &Roster) -> Result<()> {
        for (text, solution) in &sheet.other_names {
            let named = people_in_all(look_up(roster, text));
            let is_author = |person: &usize| match self.matched.get(person) {
                Some(submission) => submission.name() == &**solution,
                None => self.ambiguous.contains_key(person),
            };
            if named.iter().all(is_author) && (named.is_empty() || !self.groups.contains(&**solution)) {
                continue;
            }
            let describe = |person: &usize| match self.name_for(*person, roster) {
                Some(name) => {
                    format!("{} (for a `score` of their own, write {name})", roster.person(*person).name)
                }
                None => roster.person(*person).name.clone(),
            };
            let people = Vec::from_iter(named.iter().map(describe)).join(" and ");
            let cause = format!(
                "`{text}` may mean the submission {solution}, or in the gradebook {people}; \
                 for everyone who gets that submission's grade, write {solution}"
            );
            return Err(Error::content(files::relative_to_current_dir(&sheet.path), None, escape(&cause)));
        }
        Ok(())
    }

    /// Returns a text by which the adjustments can give a score to `person` and nobody else, if there is one.
    pub(crate) fn name_for<'r>(&self, person: usize, roster: &'r Roster) -> Option<&'r str>
    where
        'a: 'r,
    {
        let own = self.matched.get(&person).map(GradedSubmission::name);
        if let Some(name) = own.filter(|name| !self.groups.contains(name)) {
            return Some(name);
        }

        let Person { id, identifier, keys, name, .. } = roster.person(person);
        // A name with a comma would need quotes in the sheet.
        let texts = [name, identifier, id].into_iter().chain(keys).filter(|text| !text.contains(','));
        texts.chain([name]).map(String::as_str).find(|text| {
            self.students.find(text) == Ok(None) && only_person_in_all(look_up(roster, text)) == Some(person)
        })
    }
}

/// Canvas may name another member in each download of a group's work. Of such submissions, only the latest counts.
fn keep_latest_of_group(submissions: &mut Vec<GradedSubmission>) {
    let upload = |submission: &GradedSubmission| {
        let student = submission.solution.student.as_ref()?;
        let is_dated = student.system == CourseSystem::Canvas && !student.attempt.is_empty();
        is_dated.then(|| (student.name.clone(), student.attempt.clone()))
    };
    let uploads: Vec<_> = submissions.iter().filter_map(upload).collect();
    // One that the teacher has decided something about is not dropped unasked.
    submissions.retain(|submission| {
        let is_replaced = |(name, attempt)| uploads.iter().any(|other| other.0 == name && other.1 > attempt);
        !upload(submission).is_some_and(is_replaced) || !submission.solution.adjustments.is_empty()
    });
}

/// Returns the people who should get a solution's grade, and adds to `unmatched` the authors who were not found.
fn find_authors(roster: &Roster, solution: &Solution, unmatched: &mut Vec<String>) -> People {
    let mut authors = match &solution.student {
        None => People::from_iter(find_by_file_name(roster, &solution.name)),
        Some(student) if !student.members.is_empty() => {
            let mut authors = People::new();
            for member in &student.members {
                match find_member(roster, member) {
                    Some(person) => _ = authors.insert(person),
                    None => unmatched.push(format!("{} (of {})", member.name, solution.name)),
                }
            }
            return authors;
        }
        Some(student) if student.system == roster.format.system() => {
            roster.format.find_student(roster, student)
        }
        // The ids of these two systems mean nothing in another one, so only the name is left.
        Some(student @ Student { system: CourseSystem::Canvas | CourseSystem::Moodle, .. }) => {
            People::from_iter(only_person_in_all([roster.with_name(&student.name)]))
        }
        Some(student) => People::from_iter(find_by_login(roster, student, &solution.name)),
    };
    if authors.is_empty() {
        authors = find_group(roster, solution);
    }
    if authors.is_empty() {
        unmatched.push(solution.name.to_string());
    }
    authors
}

/// Finds the members of the group that a submission is named after. A system's own gradebook has its own rules for that.
fn find_group(roster: &Roster, solution: &Solution) -> People {
    let names = match &solution.student {
        None => vec![strip_program_extension(&solution.name)],
        Some(student) if student.system == roster.format.system() => Vec::new(),
        Some(student @ Student { system: CourseSystem::Canvas | CourseSystem::Moodle, .. }) => {
            vec![student.name.clone()]
        }
        Some(student) => possible_logins(student, &solution.name)
            .into_iter()
            .chain([&*student.name])
            .map(String::from)
            .collect(),
    };
    let groups: BTreeSet<People> =
        names.iter().map(|name| roster.in_group_called(name)).filter(|members| !members.is_empty()).collect();
    if groups.len() == 1 { groups.into_iter().flatten().collect() } else { People::new() }
}

/// Looks up what the teacher wrote in the adjustments, first as a key or an id and then as a name.
fn look_up(roster: &Roster, text: &str) -> [People; 2] {
    let mut by_key = &roster.with_key(text) | &roster.with_id(text);
    let people = roster.layout.people.iter().enumerate();
    by_key.extend(people.filter(|(_, person)| person.identifier == text).map(|(index, _)| index));
    [by_key, roster.with_name(text)]
}

/// Finds one author of a Gradescope submission.
///
/// The e-mail address is the student's Gradescope login, so it is trusted by itself. The student number is typed in
/// and may be somebody else's, so it counts only if the names have a word in common.
fn find_member(roster: &Roster, member: &Member) -> Option<usize> {
    if let Some(person) = only_person_in_all([roster.with_key(&member.email)]) {
        return Some(person);
    }
    let person = find_by_keys_and_name(roster, &[&member.email, &member.id], &member.name)?;
    (member.name.is_empty() || names::share_a_word(&member.name, &roster.person(person).name))
        .then_some(person)
}

/// Finds the author of a solution named `ASSIGNMENT-LOGIN`.
///
/// Where the login starts may have been guessed, so each longer suffix of the name is looked up too. If `lee` and
/// `ann-lee` are different people, `lab-ann-lee` matches neither.
fn find_by_login(roster: &Roster, student: &Student, solution_name: &str) -> Option<usize> {
    find_by_keys_and_name(roster, &possible_logins(student, solution_name), &student.name)
}

fn possible_logins<'a>(student: &'a Student, solution_name: &'a str) -> Vec<&'a str> {
    let starts = solution_name.match_indices(['-', '_']).map(|(position, _)| position + 1).chain([0]);
    let mut logins: Vec<&str> = starts.map(|start| &solution_name[start..]).collect();
    logins.retain(|login| login.len() > student.id.len());
    logins.push(&student.id);
    logins
}

/// Finds the author of a plain file or folder, which may be named after any of a person's keys, id or name.
fn find_by_file_name(roster: &Roster, file_name: &str) -> Option<usize> {
    let stem = strip_program_extension(file_name);
    let mut by_key = &roster.with_key(file_name) | &roster.with_key(&stem);
    if roster.format.has_permanent_ids() {
        by_key.extend(roster.with_id(&stem));
    }
    only_person_in_all([by_key, roster.with_name(&stem)])
}

/// Finds the one person on whom all known `keys` and the name agree.
fn find_by_keys_and_name(roster: &Roster, keys: &[&str], name: &str) -> Option<usize> {
    let mut lookups: Vec<People> = keys.iter().map(|key| roster.with_key(key)).collect();
    let no_key_matches = lookups.iter().all(People::is_empty);
    lookups.push(roster.with_name(name));
    let person = only_person_in_all(lookups)?;
    // A person has only one key of each kind. If the row has another, it belongs to somebody else with the same name.
    let has_key_of_same_kind = |row_key: &String| keys.iter().any(|key| are_same_kind_of_key(row_key, key));
    let is_somebody_else = no_key_matches && roster.person(person).keys.iter().any(has_key_of_same_kind);
    (!is_somebody_else).then_some(person)
}

/// Returns the people who are in every lookup's result. Lookups that found nobody are ignored.
fn people_in_all(lookups: impl IntoIterator<Item = People>) -> People {
    let found = lookups.into_iter().filter(|people| !people.is_empty());
    found.reduce(|left, right| &left & &right).unwrap_or_default()
}

/// Returns the one person of [`people_in_all`], if there is exactly one.
fn only_person_in_all(lookups: impl IntoIterator<Item = People>) -> Option<usize> {
    let common = people_in_all(lookups);
    common.first().copied().filter(|_| common.len() == 1)
}

/// Removes the extension of an archive or a program. Any other is kept, since a folder may be called `ann.lee`.
pub(crate) fn strip_program_extension(name: &str) -> String {
    static LANGUAGES: LazyLock<Languages> = LazyLock::new(|| Languages::with(&BTreeMap::new()));
    let path = Path::new(archive::without_extension(name));
    let is_program = LANGUAGES.is_code(path) || has_extension(path, &["jar"]);
    let stem = if is_program { path.file_stem() } else { path.file_name() };
    name_text(stem.unwrap_or_default())
}
