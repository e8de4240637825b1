//! The files in which a contest lists its problems. A listed problem that was not found must stop the pass.

use std::ffi::OsStr;
use std::path::Path;

use super::polygon::xml;
use super::settings_files;
use super::yaml::{Document, Value};
use crate::error::Result;
use crate::files;
use crate::model::Diagnostic;

const POLYGON_LISTING: &str = "contest.xml";
/// Those of DOMjudge, BAPCtools, PC^2 and CMS. JSON is read as the YAML that it also is.
const LISTINGS: [&str; 5] =
    ["problems.yaml", "problems.json", "problemset.yaml", "contest.yaml", POLYGON_LISTING];
/// Where the list is not the whole file, it stands under one of these keys.
const LIST_KEYS: [&str; 4] = ["problems", "problemset", "tasks", "problemi"];
/// The keys whose values a problem's folder or archive may be named for, the likeliest first.
const NAME_KEYS: [&str; 4] = ["short-name", "id", "label", "letter"];

/// The names that a listed problem goes by. There is at least one.
type Names = Vec<String>;

pub(super) fn is_listing(name: &OsStr) -> bool {
    LISTINGS.iter().any(|listing| settings_files::is_called(name, listing))
}

/// An error for each problem that the file at `path` lists and that was not found.
///
/// `packages` are the names of the packages in and below its folder, and `plain_folders` those of the folders of
/// plain cases there. Other tools have files with the same names, so a file with no package beside it counts only
/// if it names one of those folders.
pub(super) fn missing_problems(path: &Path, packages: &[&str], plain_folders: &[&str]) -> Vec<Diagnostic> {
    let listed = match read(path) {
        Ok(listed) => listed,
        Err(_) if packages.is_empty() => Vec::new(),
        Err(error) => return vec![Diagnostic { text: error.to_string(), ..Diagnostic::new(path, "") }],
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

/// Polygon names a package's archive such as `sum-7$linux.zip`, after the problem and its revision.
fn is_named_for(found: &str, name: &str) -> bool {
    let without_revision = found.split_once('$').and_then(|(start, _)| Some(start.rsplit_once('-')?.0));
    without_revision.unwrap_or(found).eq_ignore_ascii_case(name)
}

fn read(path: &Path) -> Result<Vec<Names>> {
    let text = files::read_text(path)?;
    let mut listed: Vec<Names> =
        if settings_files::is_called(path.file_name().unwrap_or_default(), POLYGON_LISTING) {
            let document = xml::Document::parse(&text, path)?;
            let names = |problem: xml::Element| {
                let names = ["url", "index"].into_iter().filter_map(|key| problem.attribute(key));
                names.map(last_part).collect()
            };
            document.root().items("problems", "problem").map(names).collect()
        } else {
            let root: Value = Document::new(path, text).parse()?;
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
