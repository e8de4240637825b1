//! A page and a text file for each student, in a folder or in the zip that Moodle takes back.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write as _;
use std::io::{self, Cursor, Write};
use std::path::Path;

use askama::Template;
use unicode_width::UnicodeWidthStr;

use super::letter::Letter;
use super::work::Work;
use super::{Destination, gradebook};
use crate::error::{Error, IoContext, Result};
use crate::model::{CourseSystem, Report};
use crate::report::render::diff;

/// The last line of each file.
const SIGNATURE: &str = "Made by casejudge.";

#[derive(Template)]
#[template(config = "src/askama.toml", path = "lms/export/feedback.html")]
struct Page<'a> {
    letter: &'a Letter,
    heading: [&'static str; 3],
    signature: &'static str,
}

/// Each line of a failure's text, with its class in the style sheet.
fn coloured(body: &str) -> Vec<(&'static str, &str)> {
    let mut lines = Vec::new();
    let mut is_in_diff = false;
    for line in body.lines() {
        is_in_diff = line == "--- expected" || (is_in_diff && !line.is_empty());
        let class = match line.chars().next() {
            Some('-') if is_in_diff => "wanted",
            Some('+') if is_in_diff => "got",
            _ => "",
        };
        lines.push((class, line));
    }
    lines
}

const HEADING: [&str; 3] = ["Part", "Cases passed", "Points"];

/// A path below `--out`, and what it is to hold.
type File = (String, String);

pub(crate) struct Outcome {
    /// How many get feedback.
    pub(crate) students: usize,
    /// The solutions that nobody in the roster gets feedback for.
    pub(crate) strangers: Vec<String>,
}

/// With Moodle's `roster`, each member of a group gets the group's feedback.
pub(crate) fn export(report: &Report, out: Destination, roster: Option<&Path>) -> Result<Outcome> {
    let is_zip = out.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    let class = Work::all_in(report);
    let mut folders: BTreeMap<String, Work> = BTreeMap::new();
    match roster {
        Some(_) if !is_zip => {
            return Err(Error::setup("for feedback, --roster goes with an --out that ends in .zip"));
        }
        Some(roster) => {
            for (name, id, work) in gradebook::participants(&class, roster)? {
                folders.insert(moodle_folder(&name, &id), work);
            }
        }
        None => {
            for work in &class {
                if let Some(other) = folders.insert(own_folder(*work, is_zip), *work) {
                    let [first, second] = [other, *work].map(|own| &own.solution.name);
                    let cause =
                        format!("`{first}` and `{second}` would share a folder of feedback; rename one");
                    return Err(Error::content(out.path, None, cause));
                }
            }
        }
    }
    let mut files = Vec::new();
    for (folder, work) in &folders {
        let letter = Letter::to(*work, report);
        let page = Page { letter: &letter, heading: HEADING, signature: SIGNATURE };
        files.push((format!("{folder}/feedback.html"), page.render().map_err(Error::setup)?));
        files.push((format!("{folder}/feedback.txt"), plain_text(&letter)));
    }
    if is_zip {
        out.write_file(&zipped(&files).cannot("write", out.path)?)?;
    } else {
        out.write_folder(&files)?;
    }
    let served: HashSet<&str> = folders.values().map(|work| &*work.solution.name).collect();
    let names = class.iter().map(|work| &*work.solution.name);
    let strangers = names.filter(|name| !served.contains(name)).map(String::from).collect();
    Ok(Outcome { students: folders.len(), strangers })
}

fn own_folder(work: Work, is_zip: bool) -> String {
    match &work.solution.student {
        Some(student) if is_zip && student.system == CourseSystem::Moodle => {
            moodle_folder(&student.name, &student.id)
        }
        _ => diff::solution_folder(&work.solution.name),
    }
}

/// Moodle takes the second part for the participant. Versions before 4.1 need the last `_`, and later ones allow it.
fn moodle_folder(name: &str, id: &str) -> String {
    let [name, id] = [name, id].map(|part| diff::solution_folder(part).replace('_', " "));
    format!("{name}_{id}_assignsubmission_file_")
}

fn plain_text(letter: &Letter) -> String {
    let mut text = format!("Feedback for {}\n\n{}\n", letter.name, letter.headline);
    for notice in &letter.notices {
        let _ = writeln!(text, "{notice}");
    }
    if !letter.parts.is_empty() {
        let rows = || {
            [HEADING].into_iter().chain(letter.parts.iter().map(|part| part.each_ref().map(String::as_str)))
        };
        let widest = rows().map(|[name, ..]| name.width()).max().unwrap_or(0);
        text.push('\n');
        for [name, passed, points] in rows() {
            let _ = writeln!(text, "{name}{}   {passed:<12}   {points}", " ".repeat(widest - name.width()));
        }
    }
    for topic in &letter.topics {
        let _ = writeln!(text, "\n{}", topic.title);
        for line in topic.body.lines() {
            let _ = writeln!(text, "{}", format!("    {line}").trim_end());
        }
    }
    for line in letter.closing.iter().map(String::as_str).chain([SIGNATURE]) {
        let _ = writeln!(text, "\n{line}");
    }
    text
}

fn zipped(files: &[File]) -> io::Result<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default())?;
        zip.write_all(text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
