//! Formats a finding of `validate` or `strength` for the terminal.

use super::terminal::{BAD, ODD};
use crate::checkers::visible::{escape, escape_block};
use crate::model::{Finding, Severity};

/// A longer message is cut to this many bytes.
const MAX_MESSAGE_BYTES: usize = 8192;

/// Formats a finding as a compiler would: its severity, code, location and message, and then how to fix it.
pub(crate) fn terminal(finding: &Finding) -> String {
    let code = finding.code;
    let label = match finding.severity {
        Severity::Error => format!("{BAD}error[{code}]{BAD:#}"),
        Severity::Warning => format!("{ODD}warning[{code}]{ODD:#}"),
    };
    let message = escape_block(finding.message.as_bytes(), MAX_MESSAGE_BYTES).replace('\n', "\n  | ");
    format!("{label} {}: {message}\n  fix: {}\n", location(finding), finding.fix)
}

/// Returns `FILE:LINE`, or the file alone, with control characters escaped.
pub(crate) fn location(finding: &Finding) -> String {
    let file = escape(&finding.file);
    match finding.line {
        Some(line) => format!("{file}:{line}"),
        None => file.into(),
    }
}
