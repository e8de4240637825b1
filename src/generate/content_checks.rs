//! Checks generated files against the hashes and patterns that their declaration gives for them.

use std::path::Path;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use sha2::{Digest, Sha256};

use super::pipeline::PartFiles;
use crate::error::{IoContext, Result};
use crate::files::{self, Content};
use crate::model::{ContentCheck, Declaration, Finding, FindingCode, Severity, SourceLocation};
use crate::units::Bytes;

/// Only this much of the start of a file is searched for a pattern.
const MAX_SEARCHED: Bytes = Bytes::mib(256);

/// Returns a finding for each of the declaration's checks that the generated `parts` fail.
///
/// A finding names the path that the file would have in the package, since its path in the cache means nothing to the
/// setter.
pub(crate) fn check_contents(declaration: &Declaration, parts: &PartFiles) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for check in &declaration.content_checks {
        let (ContentCheck::Sha256 { part, .. } | ContentCheck::Matches { part, .. }) = check;
        let Some(file) = parts.get(part) else { continue };
        let shown_path = declaration.location_of(part);
        findings.extend(match check {
            ContentCheck::Sha256 { hex, origin, .. } => check_hash(file, &shown_path, hex, origin)?,
            ContentCheck::Matches { pattern, .. } => {
                check_pattern(file, &shown_path, pattern, &declaration.origin)?
            }
        });
    }
    Ok(findings)
}

/// Compares the SHA-256 of `file` with `expected`, which was read from the file `hash_list`.
fn check_hash(file: &Path, shown_path: &Path, expected: &str, hash_list: &Path) -> Result<Option<Finding>> {
    let mut hasher = Sha256::new();
    let add = |chunk: &[u8]| {
        hasher.update(chunk);
        Ok(())
    };
    files::for_each_chunk(Content::open(file)?.source(), add).cannot("read", file)?;
    if format!("{:x}", hasher.finalize()).eq_ignore_ascii_case(expected) {
        return Ok(None);
    }
    let message = format!("the generated file's SHA-256 is not the one in {}", hash_list.display());
    let fix = "if the change is intended, update the list of hashes";
    Ok(Some(Finding { fix, ..Finding::new(FindingCode::NotAsDeclared, shown_path, None, message) }))
}

/// Searches `file` for a regular expression, which is declared at `origin`.
fn check_pattern(
    file: &Path,
    shown_path: &Path,
    pattern: &str,
    origin: &SourceLocation,
) -> Result<Option<Finding>> {
    let config = syntax::Config::new().multi_line(true).dot_matches_new_line(true).unicode(false).utf8(false);
    let Ok(regex) = Regex::builder().syntax(config).build(pattern) else {
        let message = format!(
            "the pattern `{pattern}` was not checked: it is malformed, or uses look-around or a backreference"
        );
        return Ok(Some(Finding::new(FindingCode::Unsupported, &origin.file, origin.line, message)));
    };
    let text = Content::open(file)?.head(MAX_SEARCHED.0 as usize).cannot("read", file)?;
    if regex.is_match(&text) {
        return Ok(None);
    }
    let message = format!("the generated file does not match the pattern `{pattern}` of {origin}");
    Ok(Some(Finding {
        severity: Severity::Warning,
        fix: "fix the generator, or the pattern",
        ..Finding::new(FindingCode::NotAsDeclared, shown_path, None, message)
    }))
}
