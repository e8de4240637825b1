//! `casejudge init`

use std::path::{Path, PathBuf};

use clap::Args;
use include_dir::{Dir, include_dir};

use super::options::command_line;
use super::{Exit, console};
use crate::cancel::Cancel;
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::files::{self, FileData};

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static PROBLEM: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/cli/starter");

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge init && casejudge
  casejudge init --package my-problem && casejudge run my-problem")]
pub(super) struct Arguments {
    /// No file in it is overwritten [default: the current folder]
    dir: Option<PathBuf>,
    /// Make DIR a small problem to turn into your own, with a generator, a validator and two solutions in Python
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
    let wanted = embedded_files(&CASES, folder);
    files::create_all(&wanted, &Cancel::new())?;
    let count = wanted.iter().filter(|(path, _)| path.extension() == Some("in".as_ref())).count();
    let name = files::name_text(folder);
    let command = command_line(["run", &name]);
    console::print(&format!("Wrote {count} cases to {}. Judge them with:\n  {command}\n", escape(&name)));
    Ok(())
}

fn write_problem(folder: &Path) -> Result<()> {
    let wanted = embedded_files(&PROBLEM, folder);
    files::create_all(&wanted, &Cancel::new())?;
    let mut lines: Vec<String> =
        wanted.iter().map(|(path, _)| format!("  {}\n", escape(&files::name_text(path)))).collect();
    lines.sort();
    let name = files::name_text(folder);
    let [run, validate] = ["run", "validate"].map(|command| command_line([command, &name]));
    console::print(&format!(
        "Wrote a problem:\n{}Make it your own, and try it with:\n  {run}\n  {validate}\n",
        lines.concat()
    ));
    Ok(())
}

/// Each file of `top`, with its place under `folder`.
fn embedded_files(top: &'static Dir, folder: &Path) -> Vec<(PathBuf, FileData<'static>)> {
    let mut files = Vec::new();
    let mut pending = vec![top];
    while let Some(embedded) = pending.pop() {
        pending.extend(embedded.dirs());
        files.extend(
            embedded.files().map(|file| (folder.join(file.path()), FileData::Bytes(file.contents()))),
        );
    }
    files
}
