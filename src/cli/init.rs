//! `casejudge init`

use std::path::PathBuf;

use clap::Args;
use include_dir::{Dir, include_dir};

use super::options::command_line;
use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::Result;
use crate::files;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");

#[derive(Args)]
#[command(after_help = "Example:\n  casejudge init && casejudge")]
pub(super) struct Arguments {
    /// No file in it is overwritten [default: the current folder]
    dir: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let folder = self.dir.clone().unwrap_or_default().join("cases");
        let (mut wanted, mut pending) = (Vec::new(), vec![&CASES]);
        while let Some(embedded) = pending.pop() {
            pending.extend(embedded.dirs());
            wanted.extend(embedded.files().map(|file| (folder.join(file.path()), file.contents())));
        }
        files::create_all(&wanted)?;
        let count = wanted
            .iter()
            .filter(|(path, _)| path.extension().is_some_and(|extension| extension == "in"))
            .count();
        let name = files::name_text(folder);
        console::print(&format!(
            "Wrote {count} cases to {}. Judge them with:\n  {}\n",
            escape(&name),
            command_line(["run", &name])
        ));
        Ok(Exit::Passed)
    }
}
