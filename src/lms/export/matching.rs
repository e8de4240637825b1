//! Finds each student's row in a sheet. A doubtful match is none, since it would give one student another's grade.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use super::gradebook::Person;
use super::names::{group_key, have_a_common_word, is_garbled, is_one_name, is_spelling_of};
use super::sheet::letters;
use super::work::Work;
use crate::build::languages::{Languages, has_extension};
use crate::files::{archive, name_text};
use crate::model::{CourseSystem, Member, Solution, Student};

/// All hold indices into the class and into the sheet's people.
#[derive(Default)]
pub(super) struct Matches {
    /// By person, whose work it is.
    pub(super) by_person: BTreeMap<usize, usize>,
    /// People whom several solutions fit.
    pub(super) disputed: BTreeMap<usize, Vec<usize>>,
    /// The solutions, and members of groups, that fit nobody or several people.
    pub(super) strangers: Vec<String>,
}

/// Indices into the sheet's people.
type Rows = BTreeSet<usize>;

#[derive(Default)]
struct Index(HashMap<String, Rows>);

impl Index {
    fn add(&mut self, key: String, row: usize) {
        if !key.is_empty() {
            self.0.entry(key).or_default().insert(row);
        }
    }

    fn get(&self, key: &str) -> Rows {
        self.0.get(key).cloned().unwrap_or_default()
    }
}

/// The people of a sheet, and the ways to look them up.
struct Directory<'a> {
    people: &'a [Person],
    system: CourseSystem,
    by_id: Index,
    by_group: Index,
    /// Logins, student numbers and e-mail addresses.
    by_key: Index,
    by_name: Index,
}

/// `system` is the sheet's.
pub(super) fn find(class: &[Work], people: &[Person], system: CourseSystem) -> Matches {
    let directory = Directory::of(people, system);
    let mut matches = Matches::default();
    let mut claims: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, work) in class.iter().enumerate() {
        for person in directory.people_for(work.solution, &mut matches.strangers) {
            claims.entry(person).or_default().push(index);
        }
    }
    for (person, works) in claims {
        match works[..] {
            [only] => _ = matches.by_person.insert(person, only),
            _ => _ = matches.disputed.insert(person, works),
        }
    }
    matches
}

impl<'a> Directory<'a> {
    fn of(people: &'a [Person], system: CourseSystem) -> Self {
        let [mut by_id, mut by_group, mut by_key, mut by_name] = std::array::from_fn(|_| Index::default());
        for (row, person) in people.iter().enumerate() {
            by_id.add(plain_key(&person.id), row);
            by_group.add(group_key(&person.group), row);
            for key in &person.keys {
                by_key.add(plain_key(key), row);
                by_key.add(plain_key(key.split('@').next().unwrap_or_default()), row);
            }
            for name in name_orders(&person.name) {
                by_name.add(letters(&name), row);
            }
        }
        Self { people, system, by_id, by_group, by_key, by_name }
    }

    fn people_for(&self, solution: &Solution, strangers: &mut Vec<String>) -> Rows {
        let people = match &solution.student {
            None => self.owner_of_file(&solution.name).into_iter().collect(),
            Some(student) if !student.members.is_empty() => {
                let mut people = Rows::new();
                for member in &student.members {
                    match self.member(member) {
                        Some(person) => _ = people.insert(person),
                        None => strangers.push(format!("{} (of {})", member.name, solution.name)),
                    }
                }
                return people;
            }
            Some(student) => match (student.system, self.system) {
                (CourseSystem::Canvas, CourseSystem::Canvas) => self.canvas_user(student),
                (CourseSystem::Moodle, CourseSystem::Moodle) => self.moodle_participants(student),
                // The ids of these two mean nothing in another system.
                (CourseSystem::Canvas | CourseSystem::Moodle, _) => {
                    agreed([self.named(&student.name)]).into_iter().collect()
                }
                _ => self.owner_of_login(student, &solution.name).into_iter().collect(),
            },
        };
        if people.is_empty() {
            strangers.push(solution.name.to_string());
        }
        people
    }

    /// Where the download left two numbers that could be the user's id, the sheet has to tell which it is.
    fn canvas_user(&self, student: &Student) -> Rows {
        let with_id = |id: &str| self.by_id.get(&plain_key(id));
        if student.other_id.is_empty() {
            return with_id(&student.id);
        }
        let (name, first, second) = match student.name.strip_suffix(&format!("_{}", student.other_id)) {
            Some(name) => (name, &student.other_id, &student.id),
            None => (&*student.name, &student.id, &student.other_id),
        };
        // Unless the first number belongs to somebody of that name, it is the end of a group's name.
        let named = &with_id(first) & &self.named(name);
        if named.is_empty() { with_id(second) } else { named }
    }

    /// Moodle numbers groups as it does participants, so a number counts only together with its name.
    fn moodle_participants(&self, student: &Student) -> Rows {
        let members = self.by_group.get(&group_key(&student.name));
        let groups: BTreeSet<&str> = members.iter().map(|row| &*self.people[*row].group).collect();
        match groups.len() {
            0 => {}
            1 => return members,
            _ => return Rows::new(),
        }
        let mut rows = self.by_id.get(&plain_key(&student.id));
        rows.retain(|row| {
            let Person { name, identifier, group, .. } = &self.people[*row];
            // Under blind marking, the download or the sheet has only the word for a participant.
            let is_anonymous = letters(identifier) == letters(&format!("{}{}", student.name, student.id));
            let has_no_name = name == identifier || (is_garbled(name) && !student.name.is_ascii());
            // Two people may share a surname, so one common word is enough only where letters were lost.
            let is_same_name = if is_garbled(name) {
                have_a_common_word(&student.name, name)
            } else {
                is_one_name(&student.name, name)
            };
            is_anonymous || is_same_name || (has_no_name && group.is_empty())
        });
        rows
    }

    /// Gradescope knows the address from the login. The student number is typed in, and may be somebody else's.
    fn member(&self, member: &Member) -> Option<usize> {
        let by_address = self.with_key(&member.email);
        if by_address.len() == 1 {
            return by_address.first().copied();
        }
        let row = self.person(&[&member.email, &member.id], &member.name)?;
        let name = &self.people[row].name;
        (member.name.is_empty() || have_a_common_word(&member.name, name)).then_some(row)
    }

    /// Where the login starts in the solution's name may be a guess, so each longer ending is tried as well.
    fn owner_of_login(&self, student: &Student, solution: &str) -> Option<usize> {
        let starts = solution.match_indices(['-', '_']).map(|(position, _)| position + 1).chain([0]);
        let mut logins: Vec<&str> = starts.map(|start| &solution[start..]).collect();
        logins.retain(|login| login.len() > student.id.len());
        logins.push(&student.id);
        self.person(&logins, &student.name)
    }

    /// A file's or folder's name may be any of a person's keys, or the person's name.
    fn owner_of_file(&self, name: &str) -> Option<usize> {
        let stem = without_ending(name);
        let mut by_key = &self.with_key(name) | &self.with_key(&stem);
        // Nobody names a file by a Moodle participant number, which holds for one assignment only.
        if self.system == CourseSystem::Canvas {
            by_key.extend(self.by_id.get(&plain_key(&stem)));
        }
        agreed([by_key, self.named(&stem)])
    }

    /// The one person on whom the keys and the name agree.
    fn person(&self, keys: &[&str], name: &str) -> Option<usize> {
        let mut evidence: Vec<Rows> = keys.iter().map(|key| self.with_key(key)).collect();
        let is_by_name_alone = evidence.iter().all(Rows::is_empty);
        evidence.push(self.named(name));
        let row = agreed(evidence)?;
        let is_namesake =
            || self.people[row].keys.iter().any(|own| keys.iter().any(|key| are_of_one_kind(own, key)));
        (!is_by_name_alone || !is_namesake()).then_some(row)
    }

    fn with_key(&self, key: &str) -> Rows {
        self.by_key.get(&plain_key(key))
    }

    fn named(&self, name: &str) -> Rows {
        let mut rows = self.by_name.get(&letters(name));
        rows.retain(|row| name_orders(&self.people[*row].name).any(|full| is_spelling_of(name, &full)));
        rows
    }
}

/// The one row that is in each of the sets. An empty set says nothing.
fn agreed(evidence: impl IntoIterator<Item = Rows>) -> Option<usize> {
    let common = evidence.into_iter().filter(|rows| !rows.is_empty()).reduce(|left, right| &left & &right)?;
    common.first().copied().filter(|_| common.len() == 1)
}

/// The name as the sheet has it, and with the given name first if the sheet has `Family, PartSource`.
fn name_orders(name: &str) -> impl Iterator<Item = String> {
    let reversed = name.split_once(',').map(|(family, given)| format!("{given} {family}"));
    [name.to_string()].into_iter().chain(reversed)
}

/// Whether both are student numbers, both are logins, or both are addresses at one domain.
/// A person has only one key of each kind.
fn are_of_one_kind(left: &str, right: &str) -> bool {
    let kind = |key: &str| {
        let domain = key.split_once('@').map(|(_, domain)| domain.to_lowercase());
        (!key.is_empty()).then(|| (is_number(key), domain))
    };
    kind(left).is_some() && kind(left) == kind(right)
}

/// What follows the dot in a folder's name, such as `ann.lee`, is part of that name.
fn without_ending(name: &str) -> String {
    static LANGUAGES: LazyLock<Languages> = LazyLock::new(|| Languages::with(&BTreeMap::new()));
    let path = Path::new(archive::without_ending(name));
    let is_program = LANGUAGES.is_code(path) || has_extension(path, &["jar"]);
    let stem = if is_program { path.file_stem() } else { path.file_name() };
    name_text(stem.unwrap_or_default())
}

fn is_number(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_digit())
}

/// A spreadsheet drops a number's leading zeros.
fn plain_key(key: &str) -> String {
    if is_number(key) { key.trim_start_matches('0').into() } else { key.to_lowercase() }
}
