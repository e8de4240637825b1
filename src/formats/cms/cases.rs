//! Turns a task's outline into cases and groups.

use std::path::Path;

use super::listing::input_place;
use super::outline::{Outline, Source};
use crate::error::{Error, Result};
use crate::formats::MOST_CASES;
use crate::formats::package::{Finish, ReadPackage};
use crate::model::{Case, CaseSpec, Declaration, Diagnostic, Group, INPUT, JuryProgram, PartSource, Scoring};

pub(super) fn add(outline: &Outline, base: &CaseSpec, finish: Finish, read: &mut ReadPackage) -> Result<()> {
    if outline.cases.is_empty() {
        return Err(Error::content(
            &outline.file,
            None,
            "the task has no cases: none is declared or in `input`",
        ));
    }
    read.groups.push(read.new_group("", ""));
    let mut is_listed = vec![false; outline.cases.len()];
    for (index, subtask) in outline.subtasks.iter().enumerate() {
        let numbers = outline.cases_of(index)?;
        let group = group(outline, index, numbers.len(), read)?;
        for number in numbers {
            // A case that counts in several subtasks has its own name in the first that lists it.
            let is_own = !is_listed[number] && subtask.cases.contains(&number);
            is_listed[number] |= is_own;
            let folder = if is_own { "input".into() } else { outline.group_name(index) };
            let mut spec = base.clone();
            spec.scoring.group = group.name.clone();
            spec.scoring.worth = Some(group.case_points);
            spec.validation.validators.extend(validator(outline, index, number));
            let id = read.full_name(&format!("{folder}/input{number}"));
            read.cases.push(Case::declared(
                id,
                declaration(outline, number, &read.package.path),
                finish(spec),
            ));
        }
        read.groups.push(group);
    }
    for number in (0..is_listed.len()).filter(|number| !is_listed[*number]) {
        read.errors.push(Diagnostic::new(
            &input_place(&read.package.path, number),
            "not judged: it is in no subtask",
        ));
    }
    Ok(())
}

fn group(outline: &Outline, index: usize, size: usize, read: &ReadPackage) -> Result<Group> {
    let subtask = &outline.subtasks[index];
    let name = outline.group_name(index);
    let group = read.new_group("", &name);
    if read.groups.contains(&group.name) {
        return Err(outline.fault(subtask.line, format!("there is already a {name}")));
    }
    if size == 0 && subtask.points > 0.0 {
        return Err(outline.fault(subtask.line, "this subtask has points and no cases"));
    }
    if read.cases.len() + size > MOST_CASES {
        return Err(
            outline.fault(subtask.line, format!("the subtasks have over {MOST_CASES} cases together"))
        );
    }
    let (scoring, shares) = if outline.is_summed { (Scoring::Sum, size.max(1)) } else { (Scoring::Min, 1) };
    Ok(Group {
        cases: size,
        scoring,
        points: Some(subtask.points),
        case_points: subtask.points / shares as f64,
        ..group
    })
}

/// task-maker also tells a validator where it is by variables.
fn validator(outline: &Outline, index: usize, number: usize) -> Option<JuryProgram> {
    let subtask = &outline.subtasks[index];
    let mut environment = vec![("TM_SUBTASK", index.to_string()), ("TM_TESTCASE", number.to_string())];
    environment.extend(subtask.name.clone().map(|name| ("TM_SUBTASK_NAME", name)));
    Some(JuryProgram { environment, ..subtask.validator.clone()? })
}

fn declaration(outline: &Outline, number: usize, folder: &Path) -> Declaration {
    let listed = &outline.cases[number];
    let input = input_place(folder, number);
    let answer = folder.join(format!("output/output{number}.txt"));
    let mut declaration = Declaration::new(outline.origin(listed.line), input.clone(), answer);
    match &listed.source {
        Source::Kept => _ = declaration.given.insert(INPUT, PartSource::Copy(input)),
        Source::Copy(path) => _ = declaration.given.insert(INPUT, PartSource::Copy(path.clone())),
        Source::Generator(call) => declaration.generator = Some(call.clone()),
    }
    declaration
}
