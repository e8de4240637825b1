//! The content-addressed store of built programs.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{IoContext, Result};
use crate::files;

/// `$CASEJUDGE_CACHE_DIR`, or `casejudge` in the user's cache folder.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = if cfg!(target_vendor = "apple") { "Library/Caches" } else { ".cache" };
    let user_cache = || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(usual)));
    variable("CASEJUDGE_CACHE_DIR").or_else(|| Some(user_cache()?.join("casejudge")))
}

pub(super) struct Cache {
    folder: PathBuf,
    /// Stands in for one run where the user's cache cannot be written.
    _temporary: Option<TempDir>,
}

impl Cache {
    pub(super) fn open() -> Result<Self> {
        let is_usable = |folder: &PathBuf| {
            fs::create_dir_all(folder).is_ok()
                && rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
        };
        if let Some(folder) = cache_folder().filter(is_usable) {
            return Ok(Self { folder: files::resolve(&folder), _temporary: None });
        }
        let temporary = tempfile::tempdir().cannot("make a build folder in", std::env::temp_dir())?;
        Ok(Self { folder: files::resolve(temporary.path()), _temporary: Some(temporary) })
    }

    pub(super) fn entry(&self, key: &str) -> PathBuf {
        self.folder.join(key)
    }

    /// Copies `built` to the entry in one step. Links are left out: they could lead anywhere.
    pub(super) fn store(&self, entry: &Path, built: &Path) -> Result<()> {
        let store = || {
            let staging = tempfile::Builder::new().prefix(".new-").tempdir_in(&self.folder)?;
            for file in walkdir::WalkDir::new(built) {
                let file = file?;
                if let Some(name) =
                    file.path().strip_prefix(built).ok().filter(|_| file.file_type().is_file())
                {
                    io::copy(
                        &mut fs::File::open(file.path())?,
                        &mut create_executable(&staging.path().join(name))?,
                    )?;
                }
            }
            // Another judge may have stored the same program meanwhile.
            fs::rename(staging.path(), entry)
                .or_else(|error| if entry.is_dir() { Ok(()) } else { Err(error) })
        };
        store().cannot("store a built program in", &self.folder)
    }
}

pub(super) fn write_executable(path: &Path, bytes: &[u8]) -> Result<()> {
    create_executable(path).and_then(|mut file| file.write_all(bytes)).cannot("write", path)
}

fn create_executable(path: &Path) -> io::Result<fs::File> {
    fs::create_dir_all(files::folder_of(path))?;
    fs::File::options().write(true).create_new(true).mode(0o755).open(path)
}
