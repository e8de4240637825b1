//! Narrows a suite to the cases that `--filter` and `--shard` select.

use std::str::FromStr;

use globset::{Glob, GlobSet};

use crate::error::{Error, Result};
use crate::model::Suite;

/// The value of `--shard`: shard `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShardChoice {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl FromStr for ShardChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Self::parse(text) {
            Some(shard) if (1..=shard.count).contains(&shard.index) => Ok(shard),
            _ => Err(format!("`{text}` is not K/N with K from 1 to N")),
        }
    }
}

impl ShardChoice {
    fn parse(text: &str) -> Option<Self> {
        let (index, count) = text.split_once('/')?;
        Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
    }

    /// Returns whether the case with this id belongs to the shard. The id is hashed with XXH3, which gives
    /// the same result on every machine and in every release.
    pub(crate) fn contains(self, id: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(id.as_bytes()) % u64::from(self.count) == u64::from(self.index - 1)
    }
}

impl Suite {
    /// Deselects the cases that match none of `globs`. A glob may match the whole id, a leading or trailing
    /// part of it, or one component.
    ///
    /// A glob that matches no case is an error. `searched` names the PATHs in that message.
    pub(crate) fn filter(&mut self, globs: &[Glob], searched: &str) -> Result<()> {
        if globs.is_empty() || self.cases.is_empty() {
            return Ok(());
        }
        // A typo in one glob would otherwise drop its cases from a run that passes on the rest.
        let mut unmatched = Vec::new();
        for glob in globs {
            let set = GlobSet::new([glob]).map_err(Error::setup)?;
            if !self.cases.iter().any(|case| case.selected && matches_some_part(&set, &case.id)) {
                unmatched.push(glob.glob());
            }
        }
        if !unmatched.is_empty() {
            return Err(Error::setup(format!(
                "none of the {} cases under {searched} matches the filter `{}`; ids look like `{}`",
                self.cases.len(),
                unmatched.join("` or `"),
                self.cases[0].id,
            )));
        }
        let set = GlobSet::new(globs).map_err(Error::setup)?;
        for case in &mut self.cases {
            case.selected &= matches_some_part(&set, &case.id);
        }
        Ok(())
    }
}

fn matches_some_part(set: &GlobSet, id: &str) -> bool {
    if set.is_match(id) {
        return true;
    }
    for (slash, _) in id.match_indices('/') {
        if set.is_match(&id[..slash]) || set.is_match(&id[slash + 1..]) {
            return true;
        }
    }
    id.split('/').any(|part| set.is_match(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_counted_from_one() {
        let shard: ShardChoice = "2/3".parse().unwrap();
        assert_eq!((shard.index, shard.count), (2, 3));
        for text in ["0/3", "4/3", "1/0", "1", "a/b"] {
            let error = text.parse::<ShardChoice>().unwrap_err();
            assert_eq!(error, format!("`{text}` is not K/N with K from 1 to N"));
        }
    }

    #[test]
    fn each_case_is_in_one_shard() {
        for id in ["", "1", "secret/10"] {
            assert_eq!((1..=5).filter(|&index| ShardChoice { index, count: 5 }.contains(id)).count(), 1);
        }
    }

    #[test]
    fn a_glob_matches_a_start_an_end_or_one_part() {
        let matches =
            |glob| matches_some_part(&GlobSet::new([Glob::new(glob).unwrap()]).unwrap(), "a/bb/c/d");
        for glob in ["a/bb/c/d", "a/bb", "c/d", "bb", "b?"] {
            assert!(matches(glob), "{glob}");
        }
        for glob in ["b", "bb/c", "e"] {
            assert!(!matches(glob), "{glob}");
        }
    }
}
