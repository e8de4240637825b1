//! Keeps the page small: compresses its data, shortens long text, and records what had to be left out.

use std::io::{self, BufWriter};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use crate::checkers::visible::{escape, shortened};

/// Level 1 makes pages half as large again, and levels above 2 gain little for the time that they take.
const GZIP_LEVEL: u32 = 2;
pub(super) const MAX_LINE_BYTES: usize = 500;

/// Encodes `value` as JSON, compressed with gzip, in Base64. Base64 is safe inside a `<script>` element,
/// whatever text the value holds.
pub(super) fn pack(value: &impl Serialize) -> io::Result<String> {
    let mut json = BufWriter::new(GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL)));
    serde_json::to_writer(&mut json, value)?;
    Ok(BASE64_STANDARD.encode(json.into_inner()?.finish()?))
}

/// Escapes `text`, and shortens it to `MAX_LINE_BYTES`.
pub(super) fn one_line(text: &str) -> String {
    shortened(&escape(text), MAX_LINE_BYTES)
}

/// The list of what did not fit in the page, which its header shows.
#[derive(Default)]
pub(super) struct Omissions(Vec<String>);

impl Omissions {
    /// Records that `count` of `what` were left out, unless the count is zero.
    pub(super) fn add(&mut self, count: usize, what: &str) {
        if count > 0 {
            self.push(format!("{count} {what}"));
        }
    }

    pub(super) fn push(&mut self, what: String) {
        self.0.push(what);
    }

    /// Returns the sentence for the header, or an empty string if nothing was left out.
    pub(super) fn sentence(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        format!("Left out to keep this page small: {}. See report.json and diffs/.", self.0.join("; "))
    }
}
