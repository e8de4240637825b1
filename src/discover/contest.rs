//! Checks a contest's list of problems against the problems that were found, so that a missing problem
//! prevents a pass.

use std::ffi::OsStr;
use std::path::Path;

use super::package::unreadable;
use super::yaml::{Value, YamlFile};
use super::{settings_files, xml};
use crate::error::Result;
use crate::files;
use crate::model::Diagnostic;

const POLYGON_LISTING: &str = "contest.xml";
/// The files in which DOMjudge, BAPCtools, PC^2, CMS and Polygon list a contest's problems. JSON is parsed as
/// YAML, of which it is a subset.
const LISTINGS: [&str; 5] =
    ["problems.yaml", "problems.json", "problemset.yaml", "contest.yaml", POLYGON_LISTING];
/// The keys that may hold the list, when it is not the whole file.
const LIST_KEYS: [&str; 4] = ["problems", "problemset", "tasks", "problemi"];
/// The keys whose value a problem's folder or archive may be named after, most likely first.
const NAME_KEYS: [&str; 4] = ["short-name", "id", "label", "letter"];

/// All names of one listed problem. There is at least one.
type Names = Vec<String>;

pub(super) fn is_listing(name: &OsStr) -> bool {
    LISTINGS.iter().any(|listing| settings_files::name_matches(name, listing))
}

/// Returns an error for each problem that the file at `path` lists and that was not found.
///
/// `packages` has the names of the packages in and below the file's folder, and `plain_folders` has the names
/// of the folders of plain cases there. Other tools use the same file names, so a list with no package near
/// it counts only if it names one of those plain folders.
pub(super) fn missing_problems(path: &Path, packages: &[&str], plain_folders: &[&str]) -> Vec<Diagnostic> {
    let listed = match read(path) {
        Ok(listed) => listed,
        Err(_) if packages.is_empty() => Vec::new(),
        Err(error) => return vec![unreadable(path, &error)],
    };
    let is_found = |names: &&Names| {
        packages.iter().chain(plain_folders).any(|found| names.iter().any(|name| is_named_for(found, name)))
    };
    let (found, missing): (Vec<&Names>, Vec<&Names>) = listed.iter().partition(is_found);
    if packages.is_empty() && found.is_empty() {
        return Vec::new();
    }
    let cause = |name| format!("not judged: it lists the problem `{name}`, and no package has that name");
    missing.into_iter().map(|names| Diagnostic::new(path, cause(&names[0]))).collect()
}

/// Returns whether the folder or archive `found` belongs to the problem `name`. Polygon adds a revision and a
/// platform to an archive's name, as in `sum-7$linux.zip`.
fn is_named_for(found: &str, name: &str) -> bool {
    let without_revision = found.split_once('$').and_then(|(start, _)| Some(start.rsplit_once('-')?.0));
    without_revision.unwrap_or(found).eq_ignore_ascii_case(name)
}

/// Reads the problems that a listing file names.
fn read(path: &Path) -> Result<Vec<Names>> {
    let text = files::read_text(path)?;
    let mut listed: Vec<Names> =
        if settings_files::name_matches(path.file_name().unwrap_or_default(), POLYGON_LISTING) {
            let document = xml::XmlFile::parse(&text, path)?;
            let names = |problem: xml::Element| {
                let names = ["url", "index"].into_iter().filter_map(|key| problem.attribute(key));
                names.map(last_part).collect()
            };
            document.root().items("problems", "problem").map(names).collect()
        } else {
            let root: Value = YamlFile::new(path, text).parse()?;
            match LIST_KEYS.iter().find_map(|key| root.get(key)).unwrap_or(&root) {
                Value::List(problems) => problems.iter().map(names_in_yaml).collect(),
                _ => Vec::new(),
            }
        };
    listed.retain(|names| !names.is_empty());
    Ok(listed)
}

fn names_in_yaml(problem: &Value) -> Names {
    let of_keys = NAME_KEYS.iter().filter_map(|key| problem.get(key)?.text());
    problem.text().into_iter().chain(of_keys).map(last_part).collect()
}

fn last_part(path_or_url: &str) -> String {
    files::name_of(Path::new(path_or_url))
}
