//! A task that declares nothing, and keeps its inputs in `input`.

use std::path::{Path, PathBuf};

use super::outline::{FULL_SCORE, Outline, Source};
use super::programs::Programs;
use super::settings::Settings;
use crate::error::{Error, Result};
use crate::files;
use crate::formats::MOST_CASES;
use crate::model::Diagnostic;

pub(super) fn input_place(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("input/input{number}.txt"))
}

/// `errors` gets the inputs that the numbering does not reach.
pub(super) fn read(
    folder: &Path,
    settings: &Settings,
    programs: &Programs,
    errors: &mut Vec<Diagnostic>,
) -> Result<Outline> {
    let on_disk = || (0..MOST_CASES).take_while(|number| input_place(folder, *number).exists()).count();
    let count = settings.input_count.unwrap_or_else(on_disk);
    let fault = |cause: String| Error::content(settings.path(), None, cause);
    let mut outline = Outline::new(settings.path());
    outline.add_subtask(1, &FULL_SCORE.to_string()).map_err(fault)?.validator = programs.usual_validator(1);
    for _ in 0..count {
        outline.add_case(1, Source::Kept).map_err(fault)?;
    }
    for path in files::visible_entries(&folder.join("input"))? {
        let name = files::name_of(&path);
        let Some(digits) = name.strip_prefix("input").and_then(|rest| rest.strip_suffix(".txt")) else {
            continue;
        };
        if !digits.parse().is_ok_and(|number| number < count && path == input_place(folder, number)) {
            let cause =
                format!("not judged: inputs are numbered from 0 without gaps, and this task has {count}");
            errors.push(Diagnostic::new(&path, cause));
        }
    }
    Ok(outline)
}
