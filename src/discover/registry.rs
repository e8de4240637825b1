//! The list of supported package formats.

use std::ffi::OsStr;
use std::path::Path;

use super::package::PackageFormat;
use super::{cms, icpc, library_checker, polygon};

/// All package formats. A folder that has the marker files of several is read as the first of them.
pub(super) const PACKAGE_FORMATS: &[PackageFormat] =
    &[icpc::FORMAT, polygon::FORMAT, library_checker::FORMAT, cms::FORMAT];

/// Returns whether `folder` is a package in any supported format.
pub(super) fn is_package(folder: &Path) -> bool {
    PACKAGE_FORMATS.iter().any(|format| format.is_format_of(folder))
}

/// Returns whether `name` is the name of any format's marker file, such as `problem.yaml`.
pub(super) fn is_marker(name: &OsStr) -> bool {
    PACKAGE_FORMATS.iter().any(|format| format.is_marker(name))
}
