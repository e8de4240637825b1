//! The files of a zip that is being put together.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;

use crate::cancel::Cancel;
use crate::error::{IoContext, Result};
use crate::files::{self, Content};

/// What is at one path of the zip.
pub(super) enum Item {
    /// A copy of the file at this path.
    Copy(PathBuf),
    Text(String),
    EmptyFolder,
}

/// The items of a zip, each under its absolute place among the user's files.
///
/// The zip has the same layout below the folder that holds them all, so relative paths between them stay right.
#[derive(Default)]
pub(super) struct Contents(pub(super) BTreeMap<PathBuf, Item>);

/// Returns the place of `path`. Links are not followed, since the zip has a copy where a link is.
pub(super) fn place_of(path: &Path) -> PathBuf {
    files::normalize_lexically(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
}

impl Contents {
    /// Lists the places of the items that are copies of files.
    pub(super) fn copies(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(|(_, item)| matches!(item, Item::Copy(_))).map(|(place, _)| place)
    }

    /// Returns the innermost folder that holds every item.
    pub(super) fn top(&self) -> PathBuf {
        files::common_folder(self.0.keys().map(|place| files::folder_of(place)))
    }

    /// Returns the path in the zip of an item or a folder at `place`. It starts with a name for the `top` folder that none
    /// of a student's own folders is likely to have.
    pub(super) fn name_in_zip(top: &Path, place: &Path) -> PathBuf {
        let name = PathBuf::from(format!("{}-kit", files::name_of(top)));
        name.iter().chain(place.strip_prefix(top).unwrap_or(place)).collect()
    }

    /// Writes the zip to a new file at `path`. The same items give the same bytes.
    pub(super) fn write_zip(&self, path: &Path, cancel: &Cancel) -> Result<()> {
        let top = self.top();
        let mut zip = zip::ZipWriter::new(File::create(path).cannot("write", path)?);
        for (place, item) in &self.0 {
            cancel.check()?;
            let name = files::name_text(Self::name_in_zip(&top, place));
            let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated);
            let written: io::Result<()> = match item {
                Item::EmptyFolder => zip.add_directory(name, options).map_err(Into::into),
                Item::Text(text) => zip
                    .start_file(name, options)
                    .map_err(Into::into)
                    .and_then(|()| zip.write_all(text.as_bytes())),
                Item::Copy(source) => {
                    let content = Content::open(source)?;
                    let mode = if files::is_executable(source) { 0o755 } else { 0o644 };
                    let started = zip.start_file(name, options.unix_permissions(mode)).map_err(Into::into);
                    started.and_then(|()| io::copy(&mut content.source().reader(), &mut zip).map(drop))
                }
            };
            written.cannot("pack", place)?;
        }
        zip.finish().map_err(io::Error::from).cannot("write", path).map(drop)
    }
}
