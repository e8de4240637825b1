//! Reads and writes `report.json`, and describes it as a JSON Schema.

use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content};
use crate::model::Report;
use crate::units::Bytes;

pub(super) const FILE_NAME: &str = "report.json";
const MAX_REPORT_SIZE: Bytes = Bytes::mib(1024);
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Returns the path of a report's JSON file. Users may name the file itself or the folder that holds it.
pub(crate) fn locate(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(FILE_NAME) } else { path.into() }
}

/// The only field that every format of report has, including future ones.
#[derive(Deserialize)]
struct FormatOnly {
    format: u64,
}

impl Report {
    /// Reads a `report.json`, or the one in a folder. Reports from every earlier release are accepted.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = locate(path.as_ref());
        let content = Content::open_argument(&path, MAX_REPORT_SIZE)?;
        if let Content::Large(file) = &content
            && file.metadata().cannot("read", &path)?.len() > MAX_REPORT_SIZE.0
        {
            let cause = format!("too large: over the limit of {MAX_REPORT_SIZE}");
            return Err(Error::content(&path, None, cause));
        }
        let mut report = Self::parse(&content, &path)?;
        if let Some(sheet) = &mut report.adjustment_sheet {
            sheet.path =
                files::normalize_lexically(&files::folder_of(&files::resolve(&path)).join(&sheet.path));
        }
        Ok(report)
    }

    /// Parses a report, with or without a byte order mark. `path` is used only in errors.
    pub(crate) fn parse(content: &Content, path: &Path) -> Result<Self> {
        let has_mark = content.head(3).cannot("read", path)? == BYTE_ORDER_MARK;
        let start = if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
        match deserialize::<Self>(content, start) {
            Ok(report) => {
                check_format(report.format.into(), path)?;
                Ok(report)
            }
            Err(error) => {
                // A newer format may not parse at all, and its version is the more useful thing to say.
                if let Ok(version) = deserialize::<FormatOnly>(content, start) {
                    check_format(version.format, path)?;
                }
                let line = error.line().max(1) as u64;
                Err(Error::content(path, Some(line), format!("not a casejudge report: {error}")))
            }
        }
    }
}

/// Reads the JSON that begins at byte `start`.
fn deserialize<T: DeserializeOwned>(content: &Content, start: usize) -> serde_json::Result<T> {
    let mut reader = BufReader::with_capacity(64 << 10, content.source().reader());
    reader.read_exact(&mut vec![0; start]).map_err(serde_json::Error::io)?;
    serde_json::from_reader(reader)
}

fn check_format(format: u64, path: &Path) -> Result<()> {
    let known = u64::from(Report::FORMAT);
    if format == known {
        return Ok(());
    }
    let advice = if format > known {
        "which is newer than this casejudge; upgrade it"
    } else {
        "which does not exist"
    };
    Err(Error::content(path, None, format!("the report has format {format}, {advice}")))
}

/// Writes `value` as JSON, with each item of its top-level lists on a separate line.
pub(super) fn write(value: &impl Serialize, output: &mut impl Write) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *output, ItemPerLine::default()))?;
    output.write_all(b"\n")
}

/// A JSON formatter that puts each item of a top-level list on its own line. That is nearly as small as
/// compact JSON, and still works with `grep` and `diff`.
#[derive(Default)]
struct ItemPerLine {
    /// How many lists are open.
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
        if !first {
            writer.write_all(b",")?;
        }
        if self.depth == 1 {
            writer.write_all(b"\n")?;
        }
        Ok(())
    }
}

/// Returns the JSON Schema of `report.json`.
pub(crate) fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Report).as_value())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Report> {
        Report::parse(&Content::Small(text.as_bytes().into()), Path::new("r.json"))
    }

    #[test]
    fn a_report_is_written_back_with_an_item_on_each_line() {
        let text = "{\"format\":1,\"complete\":true,\"notes\":[\n\"a\",\n\"b\"\n],\"results\":[\n]}\n";
        let mut written = Vec::new();
        write(&parse(&format!("\u{feff}{text}")).unwrap(), &mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), text);
    }

    #[test]
    fn another_format_is_named_whether_or_not_it_parses() {
        assert_eq!(
            parse(r#"{"format":2,"results":7}"#).unwrap_err().to_string(),
            "r.json: the report has format 2, which is newer than this casejudge; upgrade it"
        );
        assert_eq!(
            parse(r#"{"format":0,"complete":true,"results":[]}"#).unwrap_err().to_string(),
            "r.json: the report has format 0, which does not exist"
        );
    }
}
