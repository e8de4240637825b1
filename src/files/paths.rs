//! Resolves, compares and displays paths.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use crate::checkers::visible;

/// The parent folder of `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Makes `path` absolute and resolves its links. Unlike `fs::canonicalize`, it accepts a path whose end does
/// not exist.
///
/// Comments throughout the crate call the result a *resolved* path.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    if let Ok(resolved) = fs::canonicalize(path) {
        return resolved;
    }
    match path.file_name() {
        Some(name) => resolve(folder_of(path)).join(name),
        None => std::path::absolute(path).unwrap_or_else(|_| path.into()),
    }
}

/// Like [`resolve`], but if `path` itself is a link, that link is not followed.
pub(crate) fn resolve_parent(path: &Path) -> PathBuf {
    match path.file_name() {
        Some(name) => resolve(folder_of(path)).join(name),
        None => resolve(path),
    }
}

/// Removes each `.`, and each `..` together with the name before it, without consulting the file system.
pub(crate) fn normalize_lexically(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            _ => plain.push(part),
        }
    }
    plain
}

/// The deepest folder that contains all of `folders`, which must be absolute.
pub(crate) fn common_folder<'a>(folders: impl IntoIterator<Item = &'a Path>) -> PathBuf {
    let root = Path::new("/");
    let mut folders = folders.into_iter();
    let mut common = folders.next().unwrap_or(root);
    for folder in folders {
        common = common.ancestors().find(|ancestor| folder.starts_with(ancestor)).unwrap_or(root);
    }
    common.into()
}

/// The relative path from `folder` to `target`. Both must be resolved.
pub(crate) fn relative_path(folder: &Path, target: &Path) -> PathBuf {
    let shared =
        folder.components().zip(target.components()).take_while(|(left, right)| left == right).count();
    let upwards = folder.components().skip(shared).map(|_| Component::ParentDir);
    upwards.chain(target.components().skip(shared)).collect()
}

/// Whether the file's owner has permission to execute it.
pub(crate) fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
}

/// Shortens `path` for display: it becomes relative if it is inside the current folder.
pub(crate) fn relative_to_current_dir(path: &Path) -> &Path {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}

/// The last component of `path`, converted by [`name_text`].
pub(crate) fn name_of(path: &Path) -> String {
    name_text(path.file_name().unwrap_or_default())
}

/// Converts a file name or path to text. Bytes that are not UTF-8 become `\xNN`, so that different names stay
/// different.
pub(crate) fn name_text(name: impl AsRef<OsStr>) -> String {
    // Case ids come from this, so it must not change. `bstr` escapes spaces and backslashes too, in upper
    // case.
    let mut text = String::new();
    for chunk in name.as_ref().as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// A path as text that is safe to print on a terminal, with control characters escaped.
pub(crate) fn escaped(path: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, str> {
    visible::escape(path.as_ref().as_bytes())
}

/// Whether `name` is that of a hidden file, a backup, or something that an archiver or file manager left
/// behind.
pub(crate) fn is_junk(name: &OsStr) -> bool {
    let name = name.as_bytes();
    let is_backup = [&b".bak"[..], b".orig", b".swp"].iter().any(|extension| name.ends_with(extension));
    is_backup
        || matches!(name, [b'.', ..] | [.., b'~'] | [b'#', .., b'#'] | [b'~', b'$', ..])
        || matches!(name, b"__MACOSX" | b"__pycache__" | b"Thumbs.db" | b"desktop.ini")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_is_in_the_current_folder() {
        assert_eq!(folder_of(Path::new("1.in")), Path::new("."));
        assert_eq!(folder_of(Path::new("cases/1.in")), Path::new("cases"));
    }

    #[test]
    fn a_relative_path_goes_up_and_then_down() {
        assert_eq!(
            relative_path(Path::new("/a/reports/latest"), Path::new("/a/cases/1.in")),
            Path::new("../../cases/1.in")
        );
    }

    #[test]
    fn dots_are_removed_unless_they_lead_out() {
        for (path, plain) in [("./a/./b", "a/b"), ("a/b/../c", "a/c"), ("a/../../b", "../b"), ("a/..", "")] {
            assert_eq!(normalize_lexically(Path::new(path)).as_os_str(), plain);
        }
    }

    #[test]
    fn a_common_folder_is_made_of_whole_names() {
        let common = |folders: &[&str]| common_folder(folders.iter().map(Path::new));
        assert_eq!(common(&["/a/b/c", "/a/b", "/a/b/d"]), Path::new("/a/b"));
        assert_eq!(common(&["/a/bc", "/a/bd"]), Path::new("/a"));
        assert_eq!(common(&[]), Path::new("/"));
    }

    #[test]
    fn only_bytes_that_are_not_utf8_are_escaped() {
        assert_eq!(name_text("é 1\\2\t"), "é 1\\2\t");
        assert_eq!(name_text(OsStr::from_bytes(b"a\xff\xe2\x82.in")), r"a\xff\xe2\x82.in");
    }

    #[test]
    fn junk_files_are_recognised_by_name() {
        for name in [".git", "1.in~", "#1.in#", "~$notes", "1.in.bak", "__MACOSX"] {
            assert!(is_junk(name.as_ref()), "{name}");
        }
        for name in ["1.in", "#1.in", "~1.in", "bak"] {
            assert!(!is_junk(name.as_ref()), "{name}");
        }
    }
}
