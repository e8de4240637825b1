//! The people in a gradebook, the ways to look them up, and the trait through which a course system describes its
//! gradebook.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::names;
use super::sheet::{CellAddress, Sheet};
use crate::error::{Error, Result};
use crate::model::{CourseSystem, Student};

/// What is specific to one course system's gradebook.
pub(crate) trait GradebookFormat {
    fn system(&self) -> CourseSystem;

    /// Returns the index of the header row, or `None` if the sheet does not look like this format.
    fn find_header(&self, sheet: &Sheet) -> Option<usize>;

    /// Returns the end of the error message for a file without such a header: what is missing, and how to get the
    /// right file.
    fn missing_header_help(&self) -> &'static str;

    /// Finds the people, the column of grades and the maximum grade. `column` is the value of `--column`.
    fn read_layout(&self, sheet: &Sheet, header_row: usize, column: Option<&str>) -> Result<GradebookLayout>;

    /// Returns the people who get the grade of a submission that was downloaded from this same system. That is
    /// several people only for group work, and nobody if the match is doubtful.
    fn find_student(&self, roster: &Roster, student: &Student) -> People;

    /// Returns whether a person has the same id in every assignment. Only then might a file be named after the id.
    fn has_permanent_ids(&self) -> bool;

    /// Returns whether the system imports a grade that is above the assignment's maximum.
    fn allows_extra_credit(&self) -> bool;

    /// Returns a note for the teacher if the system will not import a sheet with this delimiter as it is.
    fn delimiter_warning(&self, delimiter: u8) -> Option<&'static str>;
}

/// The headers of a column that names each person's group. Moodle writes one, and a teacher may add one to any sheet.
pub(crate) const GROUP_HEADERS: [&str; 8] =
    ["Group", "Group name", "Team", "Team name", "Gruppe", "Groupe", "Grupo", "Gruppo"];

/// Where things are in a gradebook.
pub(crate) struct GradebookLayout {
    /// The column to fill in, or the reason why it cannot be determined. That is not always an error, since feedback
    /// needs only the people.
    pub(crate) grade_column: Result<usize, String>,
    /// The cell that holds the assignment's maximum grade, if there is one.
    pub(crate) maximum_cell: Option<CellAddress>,
    pub(crate) people: Vec<Person>,
}

/// One student's row in a gradebook. A field that the sheet does not have is empty or false.
#[derive(Default)]
pub(crate) struct Person {
    /// The index of the row in the sheet.
    pub(crate) row: usize,
    /// The course system's id: Canvas's user id, or Moodle's participant number.
    pub(crate) id: String,
    /// The whole cell from which the id was taken, if it has more, such as `Participant 123`.
    pub(crate) identifier: String,
    pub(crate) name: String,
    /// The identifiers that also hold outside the course system: logins, student numbers and e-mail addresses.
    pub(crate) keys: Vec<String>,
    /// The name of the person's group, as the sheet has it.
    pub(crate) group: String,
    /// The name of the group as it would appear in a download. Different groups may have the same key.
    pub(crate) group_key: String,
    pub(crate) is_late: bool,
    /// Whether the course system will ignore a new grade.
    pub(crate) is_locked: bool,
}

/// A set of people, as indices into [`GradebookLayout::people`].
pub(crate) type People = BTreeSet<usize>;

/// A gradebook that has been read and indexed.
pub(crate) struct Roster {
    pub(crate) format: &'static dyn GradebookFormat,
    pub(crate) sheet: Sheet,
    pub(crate) header_row: usize,
    pub(crate) layout: GradebookLayout,
    by_id: PeopleIndex,
    by_key: PeopleIndex,
    by_name: PeopleIndex,
    by_group: PeopleIndex,
    by_group_name: PeopleIndex,
}

impl Roster {
    /// Reads the file that `--roster` names. `column` is the value of `--column`.
    pub(crate) fn read(
        path: &Path,
        format: &'static dyn GradebookFormat,
        column: Option<&str>,
    ) -> Result<Self> {
        let Some((sheet, header_row)) = Sheet::read(path, |sheet| format.find_header(sheet))? else {
            let cause = format!("not a {} gradebook: {}", format.system(), format.missing_header_help());
            return Err(Error::content(path, Some(1), cause));
        };
        let layout = format.read_layout(&sheet, header_row, column)?;
        let [mut by_id, mut by_key, mut by_name, mut by_group, mut by_group_name] =
            std::array::from_fn(|_| PeopleIndex::default());
        for (index, person) in layout.people.iter().enumerate() {
            by_id.add(normalise_key(&person.id), index);
            by_group.add(person.group_key.clone(), index);
            by_group_name.add(names::normalise(&person.group), index);
            for key in &person.keys {
                by_key.add(normalise_key(key), index);
                by_key.add(normalise_key(key.split('@').next().unwrap_or_default()), index);
            }
            for name in name_orders(&person.name) {
                by_name.add(names::normalise(&name), index);
            }
        }
        Ok(Self { format, sheet, header_row, layout, by_id, by_key, by_name, by_group, by_group_name })
    }

    pub(crate) fn person(&self, index: usize) -> &Person {
        &self.layout.people[index]
    }

    /// Returns the people who have this id in the course system.
    pub(crate) fn with_id(&self, id: &str) -> People {
        self.by_id.get(&normalise_key(id))
    }

    /// Returns the people who have this login, student number or e-mail address. The part of an address before the `@`
    /// counts as a login.
    pub(crate) fn with_key(&self, key: &str) -> People {
        self.by_key.get(&normalise_key(key))
    }

    /// Returns the people of whose name `name` is a spelling, as [`names::is_spelling_of`] defines that.
    pub(crate) fn with_name(&self, name: &str) -> People {
        let mut people = self.by_name.get(&names::normalise(name));
        people.retain(|person| {
            name_orders(&self.person(*person).name).any(|full| names::is_spelling_of(name, &full))
        });
        people
    }

    /// Returns the members of the one group of whose name `name` is a spelling. It is nobody if there are several.
    pub(crate) fn in_group_called(&self, name: &str) -> People {
        let mut members = self.by_group_name.get(&names::normalise(name));
        let group_of = |member: &usize| &self.person(*member).group;
        // Canvas runs all words together, so `Team 1-12` is `team112`.
        let is_run_together = names::normalise(name) == name;
        members.retain(|member| is_run_together || names::is_spelling_of(name, group_of(member)));
        let groups: BTreeSet<&String> = members.iter().map(group_of).collect();
        if groups.len() == 1 { members } else { People::new() }
    }

    /// Returns the people who have this [`Person::group_key`].
    pub(crate) fn in_group(&self, group_key: &str) -> People {
        self.by_group.get(group_key)
    }
}

/// A map from a string to the people who have it. The empty string matches nobody.
#[derive(Default)]
struct PeopleIndex(HashMap<String, People>);

impl PeopleIndex {
    fn add(&mut self, key: String, person: usize) {
        if !key.is_empty() {
            self.0.entry(key).or_default().insert(person);
        }
    }

    fn get(&self, key: &str) -> People {
        self.0.get(key).cloned().unwrap_or_default()
    }
}

/// Returns the name as the sheet has it and, if that is `Family, Given`, also with the given name first.
fn name_orders(name: &str) -> impl Iterator<Item = String> {
    let reversed = name.split_once(',').map(|(family, given)| format!("{given} {family}"));
    [name.to_string()].into_iter().chain(reversed)
}

/// Returns a key in lower case, or a number without the leading zeros that a spreadsheet program would drop.
fn normalise_key(key: &str) -> String {
    if is_numeric(key) { key.trim_start_matches('0').into() } else { key.to_lowercase() }
}

/// Returns whether both keys are student numbers, both are logins, or both are addresses at the same domain.
pub(super) fn are_same_kind_of_key(left: &str, right: &str) -> bool {
    let kind = |key: &str| (is_numeric(key), key.split_once('@').map(|(_, domain)| domain.to_lowercase()));
    !left.is_empty() && !right.is_empty() && kind(left) == kind(right)
}

fn is_numeric(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_digit())
}
