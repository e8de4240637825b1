//! Makes a kit for students, step by step.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::{Contents, Item};
use super::needed::NeededFiles;
use super::settings;
use super::verify::{self, JuryTrial};
use super::visible::VisiblePart;
use crate::context::{Context, FileAccess};
use crate::discover;
use crate::error::{Error, IoContext, Result};
use crate::exec::Pool;
use crate::files::{self, Content};
use crate::generate::{self, ExistingFiles};
use crate::lms::export::Destination;
use crate::model::{KIT_MARKER, SettingsLayer, Suite};

const README: &str = "README.md";

/// What a kit holds.
pub(crate) struct KitSummary {
    pub(crate) cases: usize,
    pub(crate) tests: usize,
    pub(crate) hidden_cases: usize,
    pub(crate) hidden_suites: usize,
    /// The paths in the zip of the teacher's files that are not part of a case, for the teacher to look over.
    pub(crate) other_files: Vec<String>,
    /// The command with which a student uses the kit.
    pub(crate) command: String,
}

/// Writes the kit for the assignment in the folder `path`.
pub(crate) fn write_kit(path: &Path, out: Destination, pool: Arc<Pool>) -> Result<KitSummary> {
    let root = files::resolve(path);
    let mut suite = read_assignment(path, &root)?;
    let context = Context::new(Arc::clone(&pool), &suite, FileAccess::default())?;
    let mut declared = suite.selected_declared();
    declared.retain(|index| !suite.cases[*index].spec.hidden);
    let existing = ExistingFiles::Verify { judged_solutions: &[] };
    generate::prepare_cases(&context, &mut suite, &declared, existing, &mut |_| {})?;
    let visible = VisiblePart::of(&root, &suite, &context)?;
    if visible.cases.is_empty() && visible.suites.is_empty() {
        let cause = "every case and test here is hidden, so a kit would be empty";
        return Err(Error::content(path, None, cause));
    }

    let mut needed = NeededFiles::of_cases(&visible)?;
    // A new context has built nothing else, so its list of sources is that of the checkers and interactors alone.
    let jury_context = Context::new(Arc::clone(&pool), &suite, FileAccess::default())?;
    let trial = JuryTrial::run(&jury_context, &visible.cases)?;
    trial.check_for_errors(&visible.cases)?;
    let other_files = add_the_rest(&mut needed, &visible, &trial)?;

    let mut contents = needed.contents;
    let top = contents.top();
    let folder = Contents::name_in_zip(&top, &root);
    let command = command_for(out.path, &folder);
    contents.0.entry(top.join(README)).or_insert_with(|| Item::Text(readme(&command)));
    let names = contents.0.keys().filter_map(|place| place.strip_prefix(&top).ok());
    let list = names.map(|name| files::name_text(name) + "\n").collect();
    contents.0.insert(top.join(KIT_MARKER), Item::Text(list));
    let scratch = tempfile::tempdir().cannot("make a temporary folder for", out.path)?;
    let zip = scratch.path().join("kit.zip");
    contents.write_zip(&zip, context.cancel())?;
    verify::compare(&zip, &folder, &visible, &jury_context, &trial)?;
    out.write_from(Content::open(&zip)?.source())?;

    let name_in_zip = |place: &PathBuf| files::name_text(Contents::name_in_zip(&top, place));
    Ok(KitSummary {
        cases: visible.cases.len(),
        tests: visible.suites.iter().map(|tests| tests.list.tests.len()).sum(),
        hidden_cases: suite.cases.len() - visible.cases.len(),
        hidden_suites: suite.test_suites.len() - visible.suites.len(),
        other_files: other_files.iter().map(name_in_zip).collect(),
        command,
    })
}

/// Reads the assignment at `path`, which resolves to `root`, as a run of a class does.
fn read_assignment(path: &Path, root: &Path) -> Result<Suite> {
    if !path.metadata().cannot("read", path)?.is_dir() {
        return Err(Error::content(path, None, "this is not a folder; name the folder of the assignment"));
    }
    let flags = SettingsLayer { decodes_text: Some(true), ..SettingsLayer::default() };
    let suite = discover::discover(&[root.into()], &flags, &[])?;
    if let Some(package) = suite.packages.first() {
        let cause = "this is a problem package, and a kit is made only of plain cases and unit tests";
        return Err(Error::content(files::relative_to_current_dir(&package.path), None, cause));
    }
    match suite.errors.first() {
        Some(error) => Err(Error::setup(&error.text)),
        None => Ok(suite),
    }
}

/// Adds the programs, folders and settings that the cases are judged with. It returns the places of the files that it has
/// copied.
fn add_the_rest(needed: &mut NeededFiles, visible: &VisiblePart, trial: &JuryTrial) -> Result<Vec<PathBuf>> {
    let of_cases: HashSet<PathBuf> = needed.contents.copies().cloned().collect();
    let settings = settings::rewrite(visible)?;
    for folder in visible.teachers_folders().chain(&settings.allowed) {
        needed.check_is_for_students(folder, visible.root)?;
    }
    needed.add_teachers_folders(visible)?;
    needed.add_jury(visible, trial)?;
    settings.allowed.iter().try_for_each(|path| needed.add_allowed(path))?;
    needed.contents.0.extend(settings.files.into_iter().map(|(place, text)| (place, Item::Text(text))));
    Ok(needed.contents.copies().filter(|place| !of_cases.contains(*place)).cloned().collect())
}

/// Returns the command that judges a student's work. `folder` is the assignment's in the zip at `out`.
fn command_for(out: &Path, folder: &Path) -> String {
    let zip = shell_words::quote(&files::name_of(out)).into_owned();
    // The folders around the assignment are not to be searched for cases.
    match folder.iter().count() {
        1 => format!("casejudge run {zip} --solution YOUR_WORK"),
        _ => format!(
            "unzip -qo {zip} && casejudge run {} --solution YOUR_WORK",
            shell_words::quote(&files::name_text(folder))
        ),
    }
}

fn readme(command: &str) -> String {
    format!(
        "# Checking your work\n\n\
         Install casejudge as your teacher describes. Then run this where you saved the zip file:\n\n    {command}\n\n\
         YOUR_WORK is the file, folder or zip that you will hand in. `AC` means that a case or a test has passed.\n\
         Open `reports/latest/index.html` to see what each failure expected.\n\n\
         If you get a new kit, delete the folder that you unpacked this one into.\n\
         Your work may also be graded on cases and tests that are not in this kit.\n"
    )
}
