//! Reads Moodle's submissions zip, describes its offline grading worksheet, and writes its feedback zip.
//!
//! **The download** has a folder `NAME_ID_assignsubmission_file[_]` for each student, or else files named
//! `NAME_ID_assignsubmission_file_FILE`. ID is the participant number, which is valid for this assignment only. For
//! group work, NAME and ID are the group's.
//!
//! **The worksheet** has a row for each participant. Its headers are in the teacher's language, so this module knows
//! several translations, and otherwise goes by the position and contents of a column.
//!
//! **The feedback zip** has a folder for each participant, named as in the download.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::download::{Attribution, DownloadEntry, EntryContent, is_number};
use super::grades::feedback::{self, FeedbackFolders, FeedbackSummary};
use super::grades::roster::{GROUP_HEADERS, GradebookFormat, GradebookLayout, People, Person, Roster};
use super::grades::sheet::{CellAddress, Row, Sheet, parse_number, quoted_list};
use super::grades::{Destination, GradedSubmission, Matches, names};
use crate::error::{Error, Result};
use crate::model::{CourseSystem, Report, Solution, Student};
use crate::report::render::diff;

/// Attributes each entry whose name has Moodle's form. It fails if two names have one number, since the files of
/// two people would then be judged as one submission.
pub(super) fn read_download(_: &Path, entries: &mut [DownloadEntry], _: &mut Vec<String>) -> Result<()> {
    let mut owners = HashMap::new();
    for entry in entries {
        entry.attribution = parse_entry_name(&entry.name);
        if let Some(Attribution { student, solution_name, .. }) = &entry.attribution
            && let Some(other) = owners.insert(student.id.clone(), solution_name.clone())
            && other != *solution_name
        {
            return Err(Error::setup(format!(
                "{other} and {solution_name} have the same number, so they are not from one Moodle download; keep \
                 each download in its own folder, and judge each assignment by itself"
            )));
        }
    }
    Ok(())
}

fn parse_entry_name(entry: &str) -> Option<Attribution> {
    let (owner, rest) = entry.split_once("_assignsubmission_")?;
    let (name, id) = match owner.rsplit_once('_') {
        Some((name, id)) if is_number(id) => (name, id),
        // The default group has no number.
        _ => (owner, owner),
    };
    let content = match rest.split_once('_').unwrap_or((rest, "")) {
        ("file", "") => EntryContent::Folder,
        ("file", file) => EntryContent::File(file.into()),
        _ => EntryContent::OnlineText,
    };
    Some(Attribution::new(Student::new(CourseSystem::Moodle, id, name), owner.into(), content))
}

/// The format of the file from an assignment's "Download grading worksheet".
pub(super) struct MoodleWorksheet;

const IDENTIFIER_HEADERS: [&str; 5] = ["Identifier", "ID", "Identifiant", "Identificador", "Identificativo"];
const NAME_HEADERS: [&str; 6] =
    ["Full name", "Vollständiger Name", "Nom complet", "Nombre completo", "Nome completo", "Volledige naam"];
const GRADE_HEADERS: [&str; 10] = [
    "Grade",
    "Bewertung",
    "Note",
    "Calificación",
    "Qualificació",
    "Nota",
    "Valutazione",
    "Cijfer",
    "Ocena",
    "Оценка",
];
const MAXIMUM_HEADERS: [&str; 4] = ["Maximum Grade", "Bestwertung", "Note maximale", "Calificación máxima"];
const SCALE_HEADERS: [&str; 4] = ["Scale", "Skala", "Barème", "Escala"];
const KEY_HEADERS: [&str; 4] = ["ID number", "Username", "ID-Nummer", "Anmeldename"];
const EDITABLE_HEADERS: [&str; 2] = ["Grade can be changed", "Bewertung kann geändert werden"];

/// How far below the header the first participant may be. Blank rows and the teacher's notes may come between.
const MAX_ROWS_TO_FIRST_PARTICIPANT: usize = 20;

impl GradebookFormat for MoodleWorksheet {
    fn system(&self) -> CourseSystem {
        CourseSystem::Moodle
    }

    /// Looks among the rows that have three or more cells and come shortly before a participant. It prefers one with
    /// a known word for "Grade", and otherwise takes the first.
    fn find_header(&self, sheet: &Sheet) -> Option<usize> {
        let is_wide = |(_, row): &(usize, &Row)| row.cells().filter(|cell| !cell.is_empty()).count() >= 3;
        let precedes_participant = |(index, header): &(usize, &Row)| {
            let column = identifier_column(header);
            let mut below = sheet.rows[index + 1..].iter().take(MAX_ROWS_TO_FIRST_PARTICIPANT);
            participant_number(header.cell(column)).is_none()
                && below.any(|row| participant_number(row.cell(column)).is_some())
        };
        let candidates = || sheet.rows.iter().enumerate().filter(is_wide).filter(precedes_participant);
        let with_grade = candidates().find(|(_, row)| row.find_column(&GRADE_HEADERS).is_some());
        with_grade.or_else(|| candidates().next()).map(|(index, _)| index)
    }

    fn missing_header_help(&self) -> &'static str {
        "no column has identifiers like `Participant 123`; use the assignment's \"Download grading worksheet\""
    }

    fn read_layout(&self, sheet: &Sheet, header_row: usize, column: Option<&str>) -> Result<GradebookLayout> {
        let header = &sheet.rows[header_row];
        let id_column = identifier_column(header);
        let name_column = match header.find_column(&NAME_HEADERS) {
            Some(column) => column,
            // The language is known and there are no names, so the marking is blind.
            None if header.find_column(&IDENTIFIER_HEADERS).is_some() => id_column,
            None => 1,
        };
        let group_column = header.find_column(&GROUP_HEADERS);
        let status_column = header.find_column(&["Status"]);
        let editable_column = header.find_column(&EDITABLE_HEADERS);
        let key_columns: Vec<usize> =
            KEY_HEADERS.iter().filter_map(|name| header.find_column(&[name])).collect();

        let mut people = Vec::new();
        for (index, row) in sheet.rows.iter().enumerate().skip(header_row + 1) {
            let Some(id) = participant_number(row.cell(id_column)) else { continue };
            let email = row.cells().find(|cell| cell.contains('@') && !cell.contains(' '));
            let group = group_column.map_or("", |column| row.cell(column));
            people.push(Person {
                row: index,
                id: id.into(),
                identifier: row.cell(id_column).into(),
                name: row.cell(name_column).into(),
                keys: key_columns
                    .iter()
                    .map(|column| row.cell(*column))
                    .chain(email)
                    .map(String::from)
                    .collect(),
                group: group.into(),
                group_key: group_key(group),
                is_late: status_column.is_some_and(|column| row.cell(column).contains(" late")),
                is_locked: editable_column.is_some_and(|column| ["No", "Nein"].contains(&row.cell(column))),
            });
        }
        let grade_column = find_grade_column(header, column);
        let maximum_cell =
            grade_column.as_ref().ok().and_then(|column| find_maximum(sheet, header, &people, *column));
        Ok(GradebookLayout { grade_column, maximum_cell, people })
    }

    /// Returns the members of the group with the submission's name, or else the participant with its number.
    ///
    /// Moodle numbers groups and participants independently, and a download does not say which it has. So a number
    /// counts only if the name agrees with it.
    fn find_student(&self, roster: &Roster, student: &Student) -> People {
        let members = roster.in_group(&group_key(&student.name));
        let groups: BTreeSet<&str> = members.iter().map(|member| &*roster.person(*member).group).collect();
        match groups.len() {
            0 => {}
            1 => return members,
            _ => return People::new(),
        }
        let mut participants = roster.with_id(&student.id);
        participants.retain(|participant| name_agrees(student, roster.person(*participant)));
        participants
    }

    fn has_permanent_ids(&self) -> bool {
        false
    }

    fn allows_extra_credit(&self) -> bool {
        false
    }

    fn delimiter_warning(&self, delimiter: u8) -> Option<&'static str> {
        (delimiter != b',')
            .then_some("the sheet is not separated by commas, so choose its separator when you upload")
    }
}

/// Returns the number in an identifier such as `Participant 123`, whatever the language of the word.
fn participant_number(cell: &str) -> Option<&str> {
    let word = cell.trim_end_matches(|character: char| character.is_ascii_digit());
    // A delimiter in the cell means that the sheet is being tried with the wrong one.
    let is_word = word.contains(char::is_alphabetic)
        && !word.contains(|character: char| character.is_ascii_digit() || ",;\t".contains(character));
    (is_word && word.len() < cell.len()).then(|| &cell[word.len()..])
}

fn identifier_column(header: &Row) -> usize {
    header.find_column(&IDENTIFIER_HEADERS).unwrap_or(0)
}

/// Finds the one column that has the header `wanted`, or else a known word for "Grade".
fn find_grade_column(header: &Row, wanted: Option<&str>) -> Result<usize, String> {
    if header.find_column(&SCALE_HEADERS).is_some() {
        return Err("the assignment is graded on a scale of words; set its grade type to points".into());
    }
    let headers = quoted_list(header.cells());
    let names = wanted.as_ref().map_or(&GRADE_HEADERS[..], std::slice::from_ref);
    let columns: Vec<usize> = header.find_columns(names).collect();
    match (&columns[..], wanted) {
        ([column], _) => Ok(*column),
        ([], Some(name)) => Err(format!("no column is called `{name}`; there are {headers}")),
        ([], None) => Err(format!(
            "no header is `Grade` in a language that casejudge knows; name that column with --column: {headers}"
        )),
        (_, Some(name)) => {
            Err(format!("several columns are called `{name}`; rename the ones that you added"))
        }
        // For example, a teacher may add a column `Note`, which is also French for "Grade".
        (_, None) => Err(format!("several headers may mean `Grade`; choose one with --column: {headers}")),
    }
}

/// Finds a cell that holds the maximum grade. If no header is known for it, this relies on Moodle repeating the same
/// number in every row, directly after the grade.
fn find_maximum(sheet: &Sheet, header: &Row, people: &[Person], grade_column: usize) -> Option<CellAddress> {
    let known_column = header.find_column(&MAXIMUM_HEADERS);
    let column = known_column.unwrap_or(grade_column + 1);
    let cells = people.iter().map(|person| (person.row, sheet.rows[person.row].cell(column)));
    let mut filled = cells.filter(|(_, cell)| !cell.is_empty());
    let (row, first) = filled.next()?;
    let is_numeric = first
        .chars()
        .all(|character| character.is_ascii_digit() || ".,".contains(character) || character.is_whitespace());
    let is_repeated = filled.all(|(_, cell)| parse_number(cell) == parse_number(first));
    (known_column.is_some() || (is_numeric && is_repeated)).then_some(CellAddress { row, column })
}

/// Returns whether the name in the download is consistent with the worksheet's row for the same number.
fn name_agrees(student: &Student, person: &Person) -> bool {
    let Person { name, identifier, group, .. } = person;
    // Under blind marking, the download or the worksheet has only the word for "Participant".
    let download_is_anonymous =
        names::normalise(identifier) == names::normalise(&format!("{}{}", student.name, student.id));
    let row_has_no_usable_name = name == identifier || (names::is_garbled(name) && !student.name.is_ascii());
    // Two people may share a surname, so one common word is enough only where letters were lost.
    let is_same_name = if names::is_garbled(name) {
        names::share_a_word(&student.name, name)
    } else {
        names::is_same_name(&student.name, name)
    };
    download_is_anonymous || is_same_name || (row_has_no_usable_name && group.is_empty())
}

/// Normalises a group's name only as far as Moodle does when it makes a file name of it. All other characters count,
/// so `Team 1-12` differs from `Team 11-2`, and `C++` from `C#`.
fn group_key(name: &str) -> String {
    const REMOVED_BY_MOODLE: &str = "&<>\"`|':\\/";
    let kept: String = name.nfc().filter(|character| !REMOVED_BY_MOODLE.contains(*character)).collect();
    kept.replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Writes the zip that Moodle's "Upload multiple feedback files in a zip" takes.
///
/// With a `worksheet`, each matched participant gets a folder, so every member of a group gets the group's feedback.
/// Without one, the folders are named after the download's.
pub(super) fn write_feedback_zip(
    report: &Report,
    worksheet: Option<&Path>,
    out: Destination,
) -> Result<FeedbackSummary> {
    let class = GradedSubmission::all_in(report);
    let folders = match worksheet {
        Some(worksheet) => folders_for_participants(&class, worksheet)?,
        None => feedback::folder_for_each(&class, folder_as_downloaded, out)?,
    };
    out.write_zip(&feedback::render_files(&folders, report)?)?;

    let delivered: HashSet<&str> = folders.values().map(GradedSubmission::name).collect();
    let names = class.iter().map(GradedSubmission::name);
    let unmatched = names.filter(|name| !delivered.contains(name)).map(String::from).collect();
    Ok(FeedbackSummary { students: folders.len(), unmatched, outdated: Vec::new() })
}

fn folders_for_participants<'a>(
    class: &[GradedSubmission<'a>],
    worksheet: &Path,
) -> Result<FeedbackFolders<'a>> {
    let roster = Roster::read(worksheet, &MoodleWorksheet, None)?;
    let mut folders = FeedbackFolders::new();
    for (person, submission) in Matches::find(class, &roster)?.matched {
        let Person { name, id, .. } = roster.person(person);
        folders.insert(feedback_folder(name, id), submission);
    }
    Ok(folders)
}

fn folder_as_downloaded(solution: &Solution) -> String {
    match &solution.student {
        Some(student) if student.system == CourseSystem::Moodle => {
            feedback_folder(&student.name, &student.id)
        }
        _ => diff::solution_folder(&solution.name),
    }
}

/// Returns the name of a participant's folder in the feedback zip.
///
/// Moodle splits it at `_` and takes the second field for the participant number, so the name may not contain one.
/// Versions before 4.1 need the final `_`, and later ones allow it.
fn feedback_folder(name: &str, id: &str) -> String {
    let [name, id] = [name, id].map(|field| diff::solution_folder(field).replace('_', " "));
    format!("{name}_{id}_assignsubmission_file_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_names_the_same_participant() {
        for (suffix, content) in [
            ("file", EntryContent::Folder),
            ("file_", EntryContent::Folder),
            ("file_my_sum.c", EntryContent::File("my_sum.c".into())),
            ("onlinetext_", EntryContent::OnlineText),
        ] {
            let student = Student::new(CourseSystem::Moodle, "42", "A B");
            let expected = Attribution::new(student, "A B_42".into(), content);
            assert_eq!(parse_entry_name(&format!("A B_42_assignsubmission_{suffix}")), Some(expected));
        }
        assert_eq!(
            parse_entry_name("Default group_assignsubmission_file").unwrap().student.id,
            "Default group"
        );
        assert_eq!(parse_entry_name("A B_42"), None);
    }

    #[test]
    fn an_identifier_is_a_word_and_a_number() {
        for cell in ["Participant 42", "Teilnehmer/in42", "参加者42", "Participant_42"] {
            assert_eq!(participant_number(cell), Some("42"), "{cell}");
        }
        for cell in ["42", "Participant", "Participant 1;x;42", ""] {
            assert_eq!(participant_number(cell), None, "{cell}");
        }
    }

    #[test]
    fn a_group_key_drops_only_what_moodle_drops() {
        assert_eq!(group_key("R&D_team:  A/B"), "RD team AB");
        assert_ne!(group_key("C++"), group_key("C#"));
        assert_eq!(group_key("E\u{301}quipe 1"), group_key("\u{c9}quipe 1"));
    }
}
