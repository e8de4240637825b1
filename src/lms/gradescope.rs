//! Gradescope: folders `submission_ID`, and a YAML file that says whose they are.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::download::Entry;
use super::{Content, Label};
use crate::error::Result;
use crate::formats::yaml;
use crate::model::{CourseSystem, Member, Student};
use crate::units::Bytes;

pub(super) const METADATA: &str = "submission_metadata.yml";
/// It holds the autograder's output for every attempt.
const LARGEST_METADATA: Bytes = Bytes::mib(128);

#[derive(Deserialize)]
struct Record {
    #[serde(rename = ":submitters", default)]
    submitters: Vec<Submitter>,
    #[serde(rename = ":created_at")]
    created_at: Option<String>,
}

#[derive(Deserialize)]
struct Submitter {
    #[serde(rename = ":name")]
    name: Option<String>,
    #[serde(rename = ":sid")]
    sid: Option<String>,
    #[serde(rename = ":email")]
    email: Option<String>,
}

pub(super) fn label(folder: &Path, entries: &mut [Entry], notes: &mut Vec<String>) -> Result<()> {
    if !entries.iter().any(|entry| entry.name == METADATA) {
        return Ok(());
    }
    let mut records: BTreeMap<String, Record> = yaml::read_large(&folder.join(METADATA), LARGEST_METADATA)?;
    for entry in entries {
        let Some(record) = records.remove(&entry.name) else { continue };
        let content = if entry.path.is_dir() { Content::Folder } else { Content::File(entry.name.clone()) };
        entry.label = label_of(record, &entry.name, content);
    }
    if !records.is_empty() {
        let names: Vec<String> =
            records.into_values().flat_map(|own| own.submitters).filter_map(|own| own.name).collect();
        notes.push(format!("{METADATA} lists work that is not there, of {}", names.join(", ")));
    }
    Ok(())
}

/// `None` if nobody's name is on it.
fn label_of(record: Record, entry: &str, content: Content) -> Option<Label> {
    let mut members = Vec::new();
    for Submitter { name, sid, email } in record.submitters {
        let [name, id, email] = [name, sid, email].map(Option::unwrap_or_default);
        members.push(Member { name, id, email });
    }
    // The same group is then the same student, whichever member uploaded.
    members.sort_by(|left, right| (&left.name, &left.email).cmp(&(&right.name, &right.email)));
    let first = members.first()?;
    let id = [&*first.id, &first.email, entry].into_iter().find(|id| !id.is_empty())?;
    let name = members.iter().map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ");
    let solution = format!("{name}_{id}");
    let student = Student::new(CourseSystem::Gradescope, id, &name);
    let label = Label::new(Student { members, ..student }, solution, content);
    // No two folders are one attempt, whatever their times.
    Some(Label { time: format!("{} {entry}", record.created_at.unwrap_or_default()), ..label })
}
