//! Holds made files against what their declaration says of them.

use std::path::Path;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use sha2::{Digest, Sha256};

use super::MadeCase;
use crate::error::{IoContext, Result};
use crate::files::{self, Content};
use crate::model::{Code, ContentCheck, Declaration, Finding, Severity};
use crate::units::Bytes;

/// A pattern is sought only this far into a file.
const LONGEST_SEARCH: Bytes = Bytes::mib(256);

impl MadeCase {
    pub(crate) fn broken_promises(&self, declaration: &Declaration) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for content_check in &declaration.content_checks {
            let (ContentCheck::Sha256 { part, .. } | ContentCheck::Matches { part, .. }) = content_check;
            let Some(file) = self.parts.get(part) else { continue };
            let place = declaration.place_of(part);
            match content_check {
                ContentCheck::Sha256 { hex, origin, .. } if !sha256(file)?.eq_ignore_ascii_case(hex) => {
                    let message =
                        format!("as it is made here, its SHA-256 is not the one in {}", origin.display());
                    let fix = "if the change is meant, update the list of hashes";
                    findings
                        .push(Finding { fix, ..Finding::new(Code::NotAsDeclared, &place, None, message) });
                }
                ContentCheck::Sha256 { .. } => {}
                ContentCheck::Matches { pattern, .. } => {
                    findings.extend(miss(pattern, file, &place, declaration)?)
                }
            }
        }
        Ok(findings)
    }
}

fn sha256(path: &Path) -> Result<String> {
    let mut hasher = Sha256::new();
    let add = |chunk: &[u8]| {
        hasher.update(chunk);
        Ok(())
    };
    files::for_each_chunk(Content::open(path)?.source(), add).cannot("read", path)?;
    Ok(format!("{:x}", hasher.finalize()))
}

fn miss(pattern: &str, file: &Path, place: &Path, declaration: &Declaration) -> Result<Option<Finding>> {
    let origin = &declaration.origin;
    let config = syntax::Config::new().multi_line(true).dot_matches_new_line(true).unicode(false).utf8(false);
    let Ok(regex) = Regex::builder().syntax(config).build(pattern) else {
        let message = format!("`{pattern}` was not sought: it is malformed, or looks around or back");
        return Ok(Some(Finding::new(Code::Unsupported, &origin.file, origin.line, message)));
    };
    let text = Content::open(file)?.head(LONGEST_SEARCH.0 as usize).cannot("read", file)?;
    if regex.is_match(&text) {
        return Ok(None);
    }
    let message = format!("nothing in it matches `{pattern}`, as {origin} wants");
    Ok(Some(Finding {
        severity: Severity::Warning,
        fix: "mend the generator, or the pattern",
        ..Finding::new(Code::NotAsDeclared, place, None, message)
    }))
}
