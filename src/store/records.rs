//! Entries that are one file each, as stored results are. Any of them may vanish at any time.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sealing::{seal, unseal};
use super::{Cache, Key, disk};
use crate::checkers::Source;
use crate::files::{self, Content};

pub(super) const RECORDS_FOLDER: &str = "results";
/// The start of the name of a record that is still being written.
pub(super) const UNFINISHED_PREFIX: &str = ".casejudge-new-";

impl Cache {
    /// `None` if it is absent or damaged.
    pub(crate) fn record<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let path = self.record_path(key);
        let value = unseal(Content::open(&path).ok()?.small(&path).ok()?)?;
        disk::mark_used(&path);
        Some(value)
    }

    pub(crate) fn put_record(&self, key: Key, value: &impl Serialize) -> io::Result<()> {
        self.write(key, Source::Bytes(&seal(value)))
    }

    /// Like [`Cache::record`], for one of any size.
    pub(crate) fn large_record<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let path = self.record_path(key);
        // Damage may have left a pipe here, which would block.
        let value = unseal(&fs::read(Some(&path).filter(|path| path.is_file())?).ok()?)?;
        disk::mark_used(&path);
        Some(value)
    }

    /// Bytes that replace those before under the same key. Whoever reads them has to check them.
    pub(crate) fn put_unchecked(&self, key: Key, bytes: Source) -> io::Result<()> {
        self.write(key, bytes)
    }

    pub(crate) fn unchecked(&self, key: Key) -> Option<fs::File> {
        fs::File::open(self.record_path(key)).ok()
    }

    /// The bytes whose [`Key::of_bytes`] is `key`. `None` if they are absent or damaged.
    pub(crate) fn blob(&self, key: Key) -> Option<Content> {
        let path = self.record_path(key);
        let content = Content::open(&path).ok()?;
        if Key::of_bytes(content.source()).ok()? != key {
            let _ = fs::remove_file(&path);
            return None;
        }
        disk::mark_used(&path);
        Some(content)
    }

    /// Right solutions all print the same, and that is stored once.
    pub(crate) fn put_blob(&self, key: Key, bytes: Source) -> io::Result<()> {
        let path = self.record_path(key);
        if path.is_file() {
            disk::mark_used(&path);
            return Ok(());
        }
        self.write(key, bytes)
    }

    fn write(&self, key: Key, bytes: Source) -> io::Result<()> {
        if self.tenancy.has_filled_the_cache() {
            return Err(io::Error::other("this run alone has filled it"));
        }
        let path = self.record_path(key);
        let shelf = files::folder_of(&path);
        let begin = || tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(shelf);
        let mut file = begin().or_else(|_| {
            // Outputs give hidden cases' answers away.
            DirBuilder::new().recursive(true).mode(0o700).create(shelf)?;
            begin()
        })?;
        files::for_each_chunk(bytes, |chunk| file.write_all(chunk))?;
        self.tenancy.add(disk::blocks_of(&file.persist(&path)?.metadata()?));
        Ok(())
    }

    /// The first digits name a subfolder, so that none grows large.
    fn record_path(&self, key: Key) -> PathBuf {
        let name = key.to_string();
        self.folder.join(RECORDS_FOLDER).join(&name[..2]).join(name)
    }
}
