//! The files of a zip that is being put together.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::cancel::Cancel;
use crate::checkers::Source;
use crate::error::{IoContext, Result};
use crate::files::{self, Content};
use crate::parallel::{self, Pace};

/// How many parts a zip is compressed in, at most.
const MAX_RUNS: usize = 64;

/// What is at one path of the zip.
#[derive(Clone)]
pub(super) enum Item {
    /// A copy of the file at this path.
    Copy(PathBuf),
    Text(String),
    /// A changed copy of a file.
    Edited {
        bytes: Vec<u8>,
        is_executable: bool,
    },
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
        write_zip(
            &Vec::from_iter(self.0.iter().map(|(place, item)| (Self::name_in_zip(&top, place), item))),
            path,
            cancel,
        )
    }
}

/// Writes a zip of `items`, each under its name, to a new file at `path`. The same items give the same bytes.
pub(super) fn write_zip(items: &[(PathBuf, &Item)], path: &Path, cancel: &Cancel) -> Result<()> {
    let mut zip = ZipWriter::new(BufWriter::new(File::create(path).cannot("write", path)?));
    let mut outcome = Ok(());
    // Compressing takes most of the time, so runs of items are compressed in parallel, each into a zip of its own.
    let runs = Vec::from_iter(items.chunks(items.len().div_ceil(MAX_RUNS).max(1)));
    parallel::in_order(
        runs.len(),
        Pace::Slow,
        cancel,
        |index| compress(runs[index], path),
        |_, part| {
            outcome =
                part.and_then(|part| zip.merge_archive(part).map_err(io::Error::from).cannot("write", path));
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    );
    outcome.and(cancel.check())?;
    zip.finish().map_err(io::Error::from).and_then(|mut file| file.flush()).cannot("write", path)
}

/// Makes a temporary zip of some `items` of the one at `path`.
fn compress(items: &[(PathBuf, &Item)], path: &Path) -> Result<ZipArchive<SpooledTempFile>> {
    let mut zip = ZipWriter::new(Content::empty_spool());
    for (name, item) in items {
        let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Deflated);
        let mut add = |source: Source, is_executable: bool| {
            zip.start_file(
                files::name_text(name),
                options.unix_permissions(if is_executable { 0o755 } else { 0o644 }),
            )?;
            io::copy(&mut source.reader(), &mut zip).map(drop)
        };
        let written = match item {
            Item::Copy(source) => add(Content::open(source)?.source(), files::is_executable(source)),
            Item::Text(text) => add(Source::Bytes(text.as_bytes()), false),
            Item::Edited { bytes, is_executable } => add(Source::Bytes(bytes), *is_executable),
            Item::EmptyFolder => zip.add_directory(files::name_text(name), options).map_err(Into::into),
        };
        written.cannot("pack", name)?;
    }
    zip.finish_into_readable().map_err(io::Error::from).cannot("write", path)
}
