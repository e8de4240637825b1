//! Reads Canvas's submissions zip, and describes its gradebook.
//!
//! **The download** is one flat folder. Each file is named `NAME[_LATE]_USERID_FILEID_FILE`, or
//! `[LATE_]anon_CODE_FILEID_FILE` under anonymous grading.
//!
//! Such a name can be ambiguous, because a group's name may end in a number and a file's name may start with one.
//! `lab_101_502_9002_a.c` is either `9002_a.c` from user 101, or `a.c` from user 502 of the group `lab_101`. The other
//! entries often show which. Otherwise the report keeps both ids, and the gradebook decides at export.
//!
//! **The gradebook** has the columns `Student, ID, …, Section`, and then a column `TITLE (ID)` for each assignment. A
//! `Points Possible` row above the students holds each assignment's maximum.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::download::{Attribution, DownloadEntry, EntryContent, covers_most, is_number};
use super::grades::names;
use super::grades::roster::{GROUP_HEADERS, GradebookFormat, GradebookLayout, People, Person, Roster};
use super::grades::sheet::{CellAddress, Row, Sheet, parse_id, quoted_list};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CourseSystem, Student};

/// How many times as many files one user may have as all others together, before the user's id is doubted.
const MAX_IMBALANCE: usize = 5;

/// Attributes each entry whose name has Canvas's form, if the folder as a whole is a download.
///
/// Ordinary files can have two numbers in their names too, as in `hw_3_1001_main.py`. Taking those for Canvas's would
/// make one student of a whole class.
pub(super) fn read_download(folder: &Path, entries: &mut [DownloadEntry], _: &mut Vec<String>) -> Result<()> {
    let attributions = attribute_all(entries.iter().map(|entry| &*entry.name));
    if !covers_most(entries, &attributions) {
        return Ok(());
    }
    let folder_name = files::name_of(&files::resolve(folder));
    match weigh(&attributions.iter().flatten().collect::<Vec<_>>()) {
        Evidence::Against => return Ok(()),
        Evidence::Unclear(_) if folder_name.to_lowercase().contains("canvas") => {}
        // Canvas makes no folders.
        Evidence::Unclear(_) if entries.iter().all(|entry| entry.path.is_dir()) => return Ok(()),
        Evidence::Unclear(user) => {
            return Err(Error::setup(format!(
                "{folder_name}: the files with _{user}_ in their names may be one Canvas user's, or the work of \
                 several students; if they are from Canvas, put `canvas` in the name of the folder or zip that \
                 holds them, and otherwise move each student's files into a folder named after the student"
            )));
        }
        Evidence::Firm => {}
    }
    for (entry, attribution) in entries.iter_mut().zip(attributions) {
        entry.attribution = attribution;
    }
    Ok(())
}

/// What names of Canvas's form show about where they come from.
#[derive(Debug, PartialEq)]
enum Evidence<'a> {
    Firm,
    /// They are not Canvas's, or nothing shows that they are and each file is a solution either way.
    Against,
    /// Nothing shows whether the files with this user id belong together.
    Unclear(&'a str),
}

fn weigh<'a>(entries: &[&'a Attribution]) -> Evidence<'a> {
    let mut by_user: BTreeMap<&str, Vec<&Attribution>> = BTreeMap::new();
    for entry in entries {
        by_user.entry(&entry.student.id).or_default().push(entry);
    }
    // Canvas gives each of a user's files its own id and name, though the teacher may have copied a few files.
    let has_repeats = |uploads: &&Vec<&Attribution>| {
        let file_names = count_distinct(uploads, |upload| match &upload.content {
            EntryContent::File(name) => Some(name),
            _ => None,
        });
        file_names < uploads.len() || count_distinct(uploads, |upload| upload.serial) * 2 <= uploads.len()
    };
    if by_user.values().filter(has_repeats).count() * 2 > by_user.len() {
        return Evidence::Against;
    }

    let is_marked = |entry: &&Attribution| {
        entry.student.late || entry.student.name == "anon" || entry.content == EntryContent::OnlineText
    };
    // One stray name beside many like `hw_3_…` does not make a second person.
    let most_files = by_user.values().map(Vec::len).max().unwrap_or(0);
    let has_several_people = most_files <= (entries.len() - most_files) * MAX_IMBALANCE
        && count_distinct(entries, |entry| &entry.student.name) > 1
        && count_distinct(entries, |entry| entry.serial) > 1;
    // A number that several names share is more likely a year or a section than a user's id.
    let is_shared = |uploads: &&Vec<&Attribution>| count_distinct(uploads, |upload| &upload.student.name) > 1;
    let shared = by_user.values().find(is_shared);
    if shared.is_none() && (has_several_people || entries.len() == 1 || entries.iter().any(is_marked)) {
        return Evidence::Firm;
    }
    let is_one_file_each = count_distinct(entries, |entry| &entry.solution_name) == entries.len();
    match shared.or(by_user.values().find(|uploads| uploads.len() > 1)) {
        Some(uploads) if !is_one_file_each => Evidence::Unclear(&uploads[0].student.id),
        _ => Evidence::Against,
    }
}

fn count_distinct<'a, K: Eq + std::hash::Hash>(
    entries: &[&'a Attribution],
    key: impl Fn(&'a Attribution) -> K,
) -> usize {
    entries.iter().map(|entry| key(entry)).collect::<HashSet<K>>().len()
}

/// Parses all names of a download, and resolves each ambiguous one in the light of the others.
fn attribute_all<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<Option<Attribution>> {
    let parsed: Vec<Option<ParsedName>> = names.into_iter().map(ParsedName::parse).collect();
    let all: Vec<&ParsedName> = parsed.iter().flatten().collect();
    parsed.iter().map(|name| name.as_ref().map(|name| name.resolve(&all))).collect()
}

/// The one or two ways to interpret the name of an entry.
struct ParsedName {
    /// The interpretation in which the first two numbers are the user id and the file id.
    plain: Attribution,
    /// The interpretation in which the first number ends a group's name. It exists only if there is a third number.
    as_group: Option<Attribution>,
}

impl ParsedName {
    fn parse(name: &str) -> Option<Self> {
        let fields: Vec<&str> = name.split('_').collect();
        let anonymous = |code: &str, is_late: bool, rest: &[&str]| {
            let plain = parse_upload(Student::new(CourseSystem::Canvas, code, "anon"), is_late, rest)?;
            Some(Self { plain, as_group: None })
        };
        let with_id_at = |position: usize| parse_named(&fields[..position], &fields[position..]);
        match fields[..] {
            ["LATE" | "late", "anon", code, ref rest @ ..] => anonymous(code, true, rest),
            ["anon", code, ref rest @ ..] if !is_late_mark(code) => anonymous(code, false, rest),
            _ => (1..fields.len()).find_map(|position| {
                Some(Self { plain: with_id_at(position)?, as_group: with_id_at(position + 1) })
            }),
        }
    }

    /// Chooses the likelier interpretation, given `all` names in the download. Unless the choice is certain, the
    /// student's `other_id` is set to the user id of the other interpretation.
    fn resolve(&self, all: &[&Self]) -> Attribution {
        let (plain, Some(as_group)) = (&self.plain, &self.as_group) else { return self.plain.clone() };
        // All files of a group would share the second number, and would all have a third.
        let confirms_plain = |other: &&Self| {
            other.plain.solution_name == plain.solution_name
                && (other.as_group.is_none() || other.plain.serial != plain.serial)
        };
        if all.iter().any(confirms_plain) {
            return plain.clone();
        }
        // Canvas numbers files as they are uploaded, so the ids in one download are within 10% of each other.
        let has_typical_file_id = |candidate: &Attribution| {
            let mut unambiguous = all.iter().filter(|other| other.as_group.is_none());
            unambiguous.any(|other| other.plain.serial.abs_diff(candidate.serial) < candidate.serial / 10)
        };
        let [plain_fits, group_fits] = [plain, as_group].map(has_typical_file_id);
        let plain_conflicts = all.iter().any(|other| self.plain_conflicts_with(other));
        if !plain_conflicts && plain_fits && !group_fits {
            return plain.clone();
        }
        let looks_like_group_number =
            plain.student.id.len() <= 2 && plain.serial >= 100 && as_group.serial >= 100;
        let is_group = plain_conflicts || looks_like_group_number || (group_fits && !plain_fits);
        let (mut chosen, other) =
            if is_group { (as_group.clone(), plain) } else { (plain.clone(), as_group) };
        chosen.student.other_id.clone_from(&other.student.id);
        chosen
    }

    /// Returns whether the plain interpretations of both names would give one id to two files, two names to one user,
    /// or one name to two users.
    fn plain_conflicts_with(&self, other: &Self) -> bool {
        let [student, other_student] = [self, other].map(|name| &name.plain.student);
        let [third_number, other_third_number] =
            [self, other].map(|name| name.as_group.as_ref().map(|as_group| as_group.serial));
        match (student.id == other_student.id, student.name == other_student.name) {
            (true, true) => third_number != other_third_number,
            (true, false) => true,
            (false, true) => other.as_group.is_some(),
            (false, false) => false,
        }
    }
}

fn is_late_mark(field: &str) -> bool {
    field.eq_ignore_ascii_case("late")
}

/// Parses a name that has been split into the fields `NAME[_LATE]` and the fields `USERID_FILEID_FILE`.
fn parse_named(name: &[&str], rest: &[&str]) -> Option<Attribution> {
    let (id, rest) = rest.split_first().filter(|(id, _)| is_number(id))?;
    let is_late = name.len() > 1 && name.last().is_some_and(|last| is_late_mark(last));
    let name = name[..name.len() - usize::from(is_late)].join("_");
    // Canvas writes names in lower case and without dots.
    if name.contains(|character: char| character.is_ascii_uppercase() || character == '.') {
        return None;
    }
    parse_upload(Student::new(CourseSystem::Canvas, id, &name), is_late, rest)
}

/// Parses the fields that follow the user id: `FILEID_FILE`, or the page that Canvas makes of typed text or a link.
fn parse_upload(student: Student, late: bool, fields: &[&str]) -> Option<Attribution> {
    let (content, serial) = match fields {
        ["text.html" | "link.html"] => (EntryContent::OnlineText, 0),
        [file_id, file @ ..] if is_number(file_id) && !file_id.starts_with('0') && !file.is_empty() => {
            (EntryContent::File(file.join("_")), file_id.parse().ok()?)
        }
        _ => return None,
    };
    let solution_name = format!("{}_{}", student.name, student.id);
    Some(Attribution { serial, ..Attribution::new(Student { late, ..student }, solution_name, content) })
}

/// The format of the gradebook that Canvas exports from its Grades page.
pub(super) struct CanvasGradebook;

/// The headers of the columns that hold a student's logins and student number.
const KEY_HEADERS: [&str; 3] = ["SIS User ID", "SIS Login ID", "Integration ID"];

impl GradebookFormat for CanvasGradebook {
    fn system(&self) -> CourseSystem {
        CourseSystem::Canvas
    }

    fn find_header(&self, sheet: &Sheet) -> Option<usize> {
        sheet.rows.iter().position(|row| {
            row.find_column(&["ID"]).is_some()
                && row.find_column(&["Student", "Student Name", "LastName", "Section"]).is_some()
        })
    }

    fn missing_header_help(&self) -> &'static str {
        "no row has the headers `Student` and `ID`; export the gradebook from Canvas's Grades page"
    }

    fn read_layout(&self, sheet: &Sheet, header_row: usize, column: Option<&str>) -> Result<GradebookLayout> {
        let header = &sheet.rows[header_row];
        let id_column = header.find_column(&["ID"]).unwrap_or(1);
        let name_columns = match [header.find_column(&["LastName"]), header.find_column(&["FirstName"])] {
            [Some(last), Some(first)] => vec![last, first],
            _ => vec![header.find_column(&["Student", "Student Name"]).unwrap_or(0)],
        };
        let key_columns: Vec<usize> =
            KEY_HEADERS.iter().filter_map(|name| header.find_column(&[name])).collect();

        let group_column = header.find_column(&GROUP_HEADERS);

        let mut people = Vec::new();
        let mut points_row = None;
        // Other labelled rows above the students are `Points Possible` in another language, or the teacher's notes.
        let mut labelled_rows = Vec::new();
        for (index, row) in sheet.rows.iter().enumerate().skip(header_row + 1) {
            let name = name_columns.iter().map(|column| row.cell(*column)).collect::<Vec<_>>().join(", ");
            let id = parse_id(row.cell(id_column)).map_err(|cause| sheet.error_at(index, cause))?;
            let has_name = !row.cell(name_columns[0]).is_empty();
            if id.is_empty() && row.cells().any(|cell| cell.to_lowercase().contains("points possible")) {
                points_row.get_or_insert(index);
            } else if id.is_empty() && has_name && people.is_empty() && !name.contains(',') {
                labelled_rows.push(index);
            } else if (has_name || !id.is_empty())
                && name != "Student, Test"
                && row.cells().ne(header.cells())
            {
                let keys = key_columns.iter().map(|column| row.cell(*column).into()).collect();
                let group = group_column.map_or("", |column| row.cell(column)).into();
                people.push(Person { row: index, id, name, keys, group, ..Person::default() });
            }
        }

        let grade_column = find_grade_column(header, points_row.map(|row| &sheet.rows[row]), column);
        let mut maximum_cell = None;
        if let Ok(column) = grade_column {
            labelled_rows.retain(|row| !sheet.rows[*row].cell(column).is_empty());
            if let (None, [_, second, ..]) = (points_row, &labelled_rows[..]) {
                let cause = "the maximum grade could be in this row or an earlier one; \
                    label the right row `Points Possible`";
                return Err(sheet.error_at(*second, cause));
            }
            maximum_cell =
                points_row.or(labelled_rows.first().copied()).map(|row| CellAddress { row, column });
        }
        Ok(GradebookLayout { grade_column, maximum_cell, people })
    }

    /// Canvas names a group's work after the group, and gives it one member's user id. The other members get the grade
    /// too if the sheet has a column of groups.
    fn find_student(&self, roster: &Roster, student: &Student) -> People {
        let (name, users) = find_user(roster, student);
        let is_in_group = |group: &str| users.iter().any(|user| roster.person(*user).group == group);
        let is_named = |group: &str| names::normalise(group) == names::normalise(&name);
        let people = roster.layout.people.iter().enumerate();
        let members = people.filter(|(_, person)| {
            is_in_group(&person.group) && !person.group.is_empty() && is_named(&person.group)
        });
        members.map(|(index, _)| index).chain(users.iter().copied()).collect()
    }

    fn has_permanent_ids(&self) -> bool {
        true
    }

    fn allows_extra_credit(&self) -> bool {
        true
    }

    fn delimiter_warning(&self, delimiter: u8) -> Option<&'static str> {
        (delimiter == b'\t')
            .then_some("Canvas does not accept tabs as separators, so save the sheet with commas")
    }
}

/// Looks up the user id, and also returns the name that goes with it in the download.
///
/// If the file's name was ambiguous, the first number is the user id only if it belongs to somebody with that name.
/// Otherwise it is the end of a group's name, and the second number is the user id.
fn find_user(roster: &Roster, student: &Student) -> (String, People) {
    if student.other_id.is_empty() {
        return (student.name.clone(), roster.with_id(&student.id));
    }
    let (name, first, second) = match student.name.strip_suffix(&format!("_{}", student.other_id)) {
        Some(name) => (name, &student.other_id, &student.id),
        None => (&*student.name, &student.id, &student.other_id),
    };
    let confirmed = &roster.with_id(first) & &roster.with_name(name);
    if confirmed.is_empty() {
        (format!("{name}_{first}"), roster.with_id(second))
    } else {
        (name.into(), confirmed)
    }
}

/// Finds the column of the assignment whose title, id or whole header is `wanted`, or else of the only assignment.
fn find_grade_column(header: &Row, points: Option<&Row>, wanted: Option<&str>) -> Result<usize, String> {
    let student_headers = ["ID", "Section", "Root Account"].iter().chain(&KEY_HEADERS);
    let last_student_column =
        student_headers.filter_map(|name| header.find_column(&[name])).max().unwrap_or(1);
    let groups = header.find_column(&GROUP_HEADERS);
    let takes_grades = |(column, cell): &(usize, &str)| {
        Some(*column) != groups && !is_total(cell, points.map(|row| row.cell(*column)))
    };
    let columns = || header.cells().enumerate().filter(takes_grades);
    let editable: Vec<(usize, &str)> =
        columns().skip(last_student_column + 1).filter(|(_, cell)| !cell.is_empty()).collect();
    let with_ids: Vec<(usize, &str)> =
        columns().filter(|(_, cell)| split_title_and_id(cell).is_some()).collect();
    // A column without an id is the teacher's note, or an assignment that Canvas will create on import.
    let assignments = if with_ids.is_empty() { &editable } else { &with_ids };
    let list = |columns: &[(usize, &str)]| quoted_list(columns.iter().map(|(_, cell)| *cell));

    let Some(wanted) = wanted else {
        return match assignments[..] {
            [(column, _)] => Ok(column),
            [] => Err(
                "the sheet has no column for an assignment; publish it in Canvas and export the sheet again"
                    .into(),
            ),
            _ => Err(format!(
                "the sheet has several assignments; choose one with --column: {}",
                list(assignments)
            )),
        };
    };
    let is_wanted = |(_, cell): &(usize, &str)| {
        let (title, id) = split_title_and_id(cell).unwrap_or((cell, cell));
        [cell, title, id].iter().any(|name| name.to_lowercase() == wanted.to_lowercase())
    };
    let mut matches: Vec<(usize, &str)> = assignments.iter().copied().filter(is_wanted).collect();
    if matches.is_empty() {
        matches = editable.iter().copied().filter(is_wanted).collect();
    }
    match matches[..] {
        [(column, _)] => Ok(column),
        [] => Err(format!("no assignment is called `{wanted}`; there are {}", list(assignments))),
        _ => Err(format!("several assignments are called `{wanted}`; give the number: {}", list(&matches))),
    }
}

/// Returns whether a column holds a total, such as `Current Score`, and not an assignment's grades. `points` is its cell
/// under `Points Possible`, if the sheet has that row.
///
/// That cell says `(read only)` in the teacher's language, except under an override. A total's header ends in the name of
/// any grading period, which may look like an assignment's id, as in `Final Score (2026)`.
fn is_total(header: &str, points: Option<&str>) -> bool {
    let title = header.rsplit_once(" (").map_or(header, |(title, _)| title).to_lowercase();
    let is_named_so = ["current", "final", "override"].iter().any(|kind| {
        ["score", "points", "grade", "status"].iter().any(|value| title.ends_with(&format!("{kind} {value}")))
    });
    points.is_some_and(|cell| cell.starts_with('('))
        || (is_named_so && (split_title_and_id(header).is_none() || points == Some("")))
}

/// Splits a header of the form `TITLE (ID)`.
fn split_title_and_id(header: &str) -> Option<(&str, &str)> {
    let (title, id) = header.strip_suffix(')')?.rsplit_once('(')?;
    id.parse::<u64>().is_ok().then_some((title.trim_end(), id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(entry: &str) -> Option<String> {
        let Attribution { student, solution_name, content, .. } = attribute_all([entry]).remove(0)?;
        Some(format!("{solution_name} {} {} {content:?}", student.id, student.late))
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
            ("ab_LATE_12_text.html", "ab_12 12 true OnlineText"),
        ] {
            assert_eq!(read(entry).as_deref(), Some(expected));
        }
    }

    #[test]
    fn other_entries_distinguish_a_group_number_from_a_user_id() {
        let owner = |entries: &[&str]| {
            let Student { id, other_id, .. } =
                attribute_all(entries.iter().copied()).remove(0).unwrap().student;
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
    fn a_download_needs_several_people_or_a_mark_of_canvas() {
        for (names, expected) in [
            ("ann_1_11_a.c ann_1_12_b.c bob_2_13_a.c", Evidence::Firm),
            ("ann_LATE_1_11_a.c ann_LATE_1_12_b.c", Evidence::Firm),
            ("anon_x1_11_a.c anon_x1_12_b.c anon_y2_13_a.c", Evidence::Firm),
            ("ann_1_11_a.c", Evidence::Firm),
            ("hw_3_1001_main.py hw_3_1002_main.py", Evidence::Against),
            ("hw_3_1_ann.py hw_3_1_bob.py", Evidence::Against),
            ("hw_1001_1_a.py hw_1002_2_a.py", Evidence::Against),
            ("ann_2026_10_a.py bob_2026_11_b.py cy_2025_12_c.py", Evidence::Against),
            ("hw_3_1001_ann.py hw_3_1002_bob.py", Evidence::Unclear("3")),
            ("hw_3_1001_ann.py hw_3_1002_bob.py hw_4_1003_cy.py", Evidence::Unclear("3")),
            ("h_3_1_a h_3_2_b h_3_3_c h_3_4_d h_3_5_e h_3_6_f model_1_1_g", Evidence::Unclear("3")),
            ("ann_1_11_a.c ann_1_12_b.c bob_2_13_a.c cy_2_14_b.c", Evidence::Unclear("2")),
        ] {
            let attributions = attribute_all(names.split(' '));
            assert_eq!(weigh(&attributions.iter().flatten().collect::<Vec<_>>()), expected, "{names}");
        }
    }

    #[test]
    fn other_names_with_numbers_are_not_attributed() {
        for entry in ["sum.c", "a_1_2.c", "Sol_1_2_x.c", "try_2024_01_old.c", "1_2_x.c", "a_1_2"] {
            assert_eq!(read(entry), None, "{entry}");
        }
    }
}
