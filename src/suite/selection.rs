//! Narrows a suite to what a filter and a shard ask for.

use std::str::FromStr;

use globset::{Glob, GlobSet};

use super::Suite;
use crate::error::{Error, Result};

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShardChoice {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl FromStr for ShardChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        parts
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or_else(|| format!("`{text}` is not K/N with K from 1 to N"))
    }
}

impl ShardChoice {
    /// XXH3 of the id, which is the same on every machine and in every release.
    pub(crate) fn holds(self, id: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(id.as_bytes()) % u64::from(self.count) == u64::from(self.index - 1)
    }
}

impl Suite {
    /// Keeps the cases for which some glob matches the id, the id's last part, or a folder in it.
    pub(crate) fn filter(&mut self, globs: &[Glob], searched: &str) -> Result<()> {
        if globs.is_empty() {
            return Ok(());
        }
        let set = GlobSet::new(globs).map_err(Error::setup)?;
        for case in &mut self.cases {
            let id = &*case.id;
            let mut pieces =
                id.match_indices('/').flat_map(|(at, _)| [&id[..at], &id[at + 1..]]).chain(id.split('/'));
            case.selected &= set.is_match(id) || pieces.any(|piece| set.is_match(piece));
        }
        match self.cases.first() {
            Some(first) if !self.cases.iter().any(|case| case.selected) => Err(Error::setup(format!(
                "none of the {} cases under {searched} matches the filter `{}`; ids look like `{}`",
                self.cases.len(),
                globs.iter().map(Glob::glob).collect::<Vec<_>>().join("` or `"),
                first.id,
            ))),
            _ => Ok(()),
        }
    }
}
