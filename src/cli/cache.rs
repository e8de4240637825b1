//! `casejudge cache`, which shows the cache's folder and size, or clears it.

use clap::Args;

use super::{Exit, console};
use crate::checkers::visible::escape;
use crate::error::{Error, Result};
use crate::files;
use crate::store::{self, Inventory, SIZE_VARIABLE};
use crate::units::Bytes;

#[derive(Args)]
#[command(after_help = "Example:
  casejudge cache --clear

CASEJUDGE_CACHE_DIR moves the cache, and CASEJUDGE_CACHE_SIZE, such as 500M, sets its size.")]
pub(super) struct Arguments {
    /// Remove all builds and stored results
    #[arg(long)]
    clear: bool,
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let limit = store::size_limit()?;
        let Some(folder) = store::cache_folder() else {
            return Err(Error::setup("there is no home folder to keep a cache in; set CASEJUDGE_CACHE_DIR"));
        };
        if self.clear {
            console::print(&format!("Removed {}.\n", Inventory::clear(&folder)?));
        }
        let inventory = Inventory::of(&folder);
        let size = inventory.size();
        let results = inventory.size_of_results();
        let builds = Bytes(size.0 - results.0);
        console::print(&format!(
            "Folder: {}\nSize:   {size} ({builds} of builds, {results} of results)\nLimit:  {limit} ({SIZE_VARIABLE})\n",
            escape(&files::name_text(&folder))
        ));
        Ok(Exit::Passed)
    }
}
