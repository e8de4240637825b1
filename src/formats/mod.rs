//! Finds cases. Each layout and package format is a reader that yields the same suite.

mod archive;
mod cms;
pub(crate) mod config;
mod contest;
mod context;
mod discovery;
pub(crate) mod icpc;
mod library_checker;
mod order;
mod package;
mod plain;
pub(crate) mod polygon;
mod roots;
pub(crate) mod selection;
mod setting;
mod settings_files;
mod tags;
mod walk;
mod words;
pub(crate) mod yaml;

pub(crate) use discovery::discover;
pub(crate) use order::natural_key;
use package::PackageFormat;
pub(crate) use plain::answer_path_for;
pub(crate) use setting::{Setting, setting_in};

/// That one file may declare.
const MOST_CASES: usize = 100_000;
const BAD_TIME_LIMIT: &str = "the time limit is not from 1 ms to a day";

/// A folder that has the markers of several formats is read as the first of them.
const PACKAGE_FORMATS: &[PackageFormat] =
    &[icpc::FORMAT, polygon::FORMAT, library_checker::FORMAT, cms::FORMAT];

/// Joins the parts of a case id or group name.
fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() || name.is_empty() { [parent, name].concat() } else { [parent, "/", name].concat() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_part_of_a_name_takes_no_slash() {
        assert_eq!(join("a", "b"), "a/b");
        assert_eq!(join("", "b"), "b");
        assert_eq!(join("a", ""), "a");
    }
}
