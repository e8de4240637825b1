//! The error type for whatever prevents judging. A solution's failure is not an error: it is a verdict.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason why something could not be read, written or judged. Its message names the file, the line and
/// the cause, as far as they apply.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<ErrorKind>);

/// The cause of an [`Error`]. It is boxed there to keep `Result`s small.
#[derive(Debug, thiserror::Error)]
enum ErrorKind {
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{}: {cause}", location(path, *line))]
    Content { path: PathBuf, line: Option<u64>, cause: String },
    #[error("{0}")]
    Setup(String),
    #[error("interrupted")]
    Interrupted,
}

/// Formats `PATH:LINE`, or only `PATH` if the line is not known.
fn location(path: &Path, line: Option<u64>) -> String {
    match line {
        Some(line) => format!("{}:{line}", path.display()),
        None => path.display().to_string(),
    }
}

impl Error {
    fn new(kind: ErrorKind) -> Self {
        Self(Box::new(kind))
    }

    /// Creates an error about the content of a file.
    pub(crate) fn content(path: &Path, line: Option<u64>, cause: impl ToString) -> Self {
        Self::new(ErrorKind::Content { path: path.into(), line, cause: cause.to_string() })
    }

    /// Creates an error about the command line or the machine.
    pub(crate) fn setup(cause: impl ToString) -> Self {
        Self::new(ErrorKind::Setup(cause.to_string()))
    }

    /// Creates the error by which work stops after it has been cancelled.
    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted)
    }

    /// Returns the file if this is an error about a file's content.
    pub(crate) fn file(&self) -> Option<&Path> {
        match &*self.0 {
            ErrorKind::Content { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Returns the line and the cause, for a caller that shows the file separately.
    pub(crate) fn without_file(&self) -> (Option<u64>, String) {
        match &*self.0 {
            ErrorKind::Content { line, cause, .. } => (*line, cause.clone()),
            other => (None, other.to_string()),
        }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        matches!(*self.0, ErrorKind::Interrupted)
    }
}

/// Adds the action and the path to an I/O error.
pub(crate) trait IoContext<T> {
    /// Converts an error to `cannot ACTION PATH: CAUSE`, as in `file.read(..).cannot("read", path)?`.
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| {
            Error::new(ErrorKind::Io { action, path: path.as_ref().into(), source: source.into() })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_content_error_names_its_line_if_it_has_one() {
        let path = Path::new("1.in");
        assert_eq!(Error::content(path, None, "bad").to_string(), "1.in: bad");
        let error = Error::content(path, Some(3), "bad");
        assert_eq!(error.to_string(), "1.in:3: bad");
        assert_eq!(error.without_file(), (Some(3), "bad".into()));
    }

    #[test]
    fn an_io_error_names_the_action() {
        let error = Err::<(), _>(io::Error::other("it is a folder")).cannot("read", "1.in").unwrap_err();
        assert_eq!(error.to_string(), "cannot read 1.in: it is a folder");
    }
}
