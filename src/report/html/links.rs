//! Makes links from a page to other files on the same disk.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::files;

const ESCAPED_IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Returns the relative URL of `file` from a page in `page_folder`, which must be a resolved path. Returns
/// `None` if the file does not exist.
pub(crate) fn relative_url(file: &Path, page_folder: &Path) -> Option<String> {
    let relative = files::relative_path(page_folder, &file.canonicalize().ok()?);
    Some(percent_encode(relative.as_os_str().as_bytes(), ESCAPED_IN_URL).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_a_scheme_or_a_query() {
        let top = tempfile::tempdir().unwrap();
        let folder = files::resolve(top.path());
        let file = folder.join("javascript:a?b#.in");
        assert_eq!(relative_url(&file, &folder), None);
        std::fs::write(&file, "").unwrap();
        assert_eq!(relative_url(&file, &folder).unwrap(), "javascript%3Aa%3Fb%23.in");
    }
}
