//! Reads and writes `report.json`.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Report;
use crate::error::{Error, IoContext, Result};
use crate::files::Content;
use crate::units::Bytes;

pub(super) const FILE_NAME: &str = "report.json";
const LARGEST_REPORT: Bytes = Bytes::mib(1024);

/// A report is named by its file or by the folder that holds it.
pub(super) fn locate(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(FILE_NAME) } else { path.into() }
}

impl Report {
    /// Reads a `report.json`, or the one in a folder. Reports from every earlier release are accepted.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = locate(path.as_ref());
        let content = Content::open_argument(&path, LARGEST_REPORT)?;
        if let Content::Large(file) = &content
            && File::metadata(file).cannot("read", &path)?.len() > LARGEST_REPORT.0
        {
            return Err(Error::content(
                &path,
                None,
                format!("too large: over the limit of {LARGEST_REPORT}"),
            ));
        }
        Self::parse(&content, &path)
    }

    pub(crate) fn parse(content: &Content, path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let has_mark = content.head(3).cannot("read", path)? == b"\xEF\xBB\xBF";
        let reader = || {
            let mut reader = BufReader::with_capacity(64 << 10, content.source().reader());
            if has_mark {
                let _ = reader.read_exact(&mut [0; 3]);
            }
            reader
        };
        let parsed = serde_json::from_reader::<_, Self>(reader());
        // A newer format may not parse at all, and its version is the more useful thing to say.
        let format = match &parsed {
            Ok(report) => Some(report.format.into()),
            Err(_) => serde_json::from_reader::<_, Version>(reader()).ok().map(|version| version.format),
        };
        if let Some(format) = format.filter(|format| *format != u64::from(Self::FORMAT)) {
            let advice = if format > Self::FORMAT.into() {
                "which is newer than this casejudge; upgrade it"
            } else {
                "which does not exist"
            };
            return Err(Error::content(path, None, format!("the report has format {format}, {advice}")));
        }
        parsed.map_err(|error| {
            Error::content(path, Some(error.line().max(1) as u64), format!("not a casejudge report: {error}"))
        })
    }

    pub(super) fn write_json(&self, writer: &mut impl Write) -> io::Result<()> {
        serde::Serialize::serialize(
            self,
            &mut serde_json::Serializer::with_formatter(&mut *writer, ItemPerLine::default()),
        )?;
        writer.write_all(b"\n")
    }
}

/// Puts each item of a top-level list on a line, which keeps reports small, greppable and diffable.
#[derive(Default)]
struct ItemPerLine {
    depth: usize,
}

impl serde_json::ser::Formatter for ItemPerLine {
    fn begin_array<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth += 1;
        writer.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        writer.write_all(if self.depth == 0 { b"\n]" } else { b"]" })
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        let separator: &[u8] = if self.depth == 1 { b",\n" } else { b"," };
        writer.write_all(&separator[usize::from(first)..])
    }
}

/// The JSON Schema of `report.json`.
pub(crate) fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Report).as_value())
}
