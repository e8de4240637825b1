//! `casejudge init`: writes the example cases, or a starter problem, that are embedded in the executable.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use clap::Args;
use include_dir::{Dir, include_dir};

use super::options::command_line;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::files::{self, FileData};

static EXAMPLE_CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static STARTER_PROBLEM: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/cli/starter");
const SETTINGS: &str = "problem.yaml";

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge init && casejudge
  casejudge init --package my-problem && casejudge run my-problem")]
pub(super) struct Arguments {
    /// The folder to write to. No file in it is overwritten [default: the current folder]
    dir: Option<PathBuf>,
    /// Write a starter problem instead of the example cases: a statement, and a generator, validators and two
    /// solutions in Python
    #[arg(long)]
    package: bool,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        if self.package {
            write_problem(&self.dir.unwrap_or(".".into()))?;
        } else {
            write_cases(&self.dir.unwrap_or_default().join("cases"))?;
        }
        Ok(Exit::Passed)
    }
}

fn write_cases(folder: &Path) -> Result<()> {
    let new_files = embedded_files(&EXAMPLE_CASES, folder);
    files::create_all(&new_files, &Cancel::new())?;
    let count = new_files.iter().filter(|(path, _)| path.extension() == Some("in".as_ref())).count();
    let name = files::name_text(folder);
    let command = command_line(["run", &name]);
    console::print(&format!("Wrote {count} cases to {}. Judge them with:\n  {command}\n", escape(&name)));
    Ok(())
}

fn write_problem(folder: &Path) -> Result<()> {
    let template =
        STARTER_PROBLEM.get_file(SETTINGS).and_then(|file| file.contents_utf8()).unwrap_or_default();
    let settings = template.replace("NEW_UUID", &new_uuid());
    let mut new_files = embedded_files(&STARTER_PROBLEM, folder);
    new_files.retain(|(path, _)| !path.ends_with(SETTINGS));
    new_files.push((folder.join(SETTINGS), FileData::Bytes(settings.as_bytes())));
    files::create_all(&new_files, &Cancel::new())?;
    let mut lines: Vec<String> =
        new_files.iter().map(|(path, _)| format!("  {}\n", escape(&files::name_text(path)))).collect();
    lines.sort();
    let name = files::name_text(folder);
    let [run, validate] = ["run", "validate"].map(|command| command_line([command, &name]));
    console::print(&format!(
        "Wrote a problem:\n{}Edit it into your problem, and try it with:\n  {run}\n  {validate}\n",
        lines.concat()
    ));
    Ok(())
}

/// Returns a random UUID, of version 4. The standard library seeds each hasher from the system's random numbers.
fn new_uuid() -> String {
    let [high, low] = [(); 2].map(|()| u128::from(RandomState::new().hash_one(())));
    let digits = format!("{:032x}", (high << 64 | low) & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62);
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &digits[range]).join("-")
}

/// Lists every file under `root`, with the path that it gets under `folder`.
fn embedded_files(root: &'static Dir, folder: &Path) -> Vec<(PathBuf, FileData<'static>)> {
    let mut files = Vec::new();
    let mut pending = vec![root];
    while let Some(embedded) = pending.pop() {
        pending.extend(embedded.dirs());
        files.extend(
            embedded.files().map(|file| (folder.join(file.path()), FileData::Bytes(file.contents()))),
        );
    }
    files
}
