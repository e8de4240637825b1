//! The key under which a piece of work is cached.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::checkers::Source;
use crate::files;

/// A BLAKE3 hash of everything that is known to go into a piece of work, or of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// Computes the key for one `kind` of work from its `inputs`.
    ///
    /// Raise `version` whenever the same inputs could give another result, or the stored result changes its
    /// layout.
    ///
    /// The inputs are encoded by postcard, whose format is specified and the same on every machine. Each list
    /// is prefixed by its length, so no two values run together. Fields are not named, so a type must never
    /// skip one conditionally.
    pub(crate) fn of(kind: &str, version: u32, inputs: &impl Serialize) -> Self {
        let encoded = postcard::to_stdvec(&(kind, version, inputs)).expect("the inputs are plain data");
        Self(blake3::hash(&encoded).into())
    }

    /// Computes the key of the bytes in `source`.
    pub(crate) fn of_bytes(source: Source) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new_derive_key("casejudge bytes");
        files::for_each_chunk(source, |chunk| {
            hasher.update(chunk);
            Ok(())
        })?;
        Ok(Self(hasher.finalize().into()))
    }

    pub(crate) fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// The number of hexadecimal digits in a displayed key.
pub(super) const KEY_DIGITS: usize = 40;

/// Displays a prefix of the hash, which is short enough for a file name.
impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&blake3::Hash::from(self.0).to_hex()[..KEY_DIGITS])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_the_hash_of_a_fixed_encoding() {
        let key = Key::of("kind", 2, &(["a", "bc"].as_slice(), Some(300u32)));
        assert_eq!(key.as_bytes(), blake3::hash(b"\x04kind\x02\x02\x01a\x02bc\x01\xac\x02").as_bytes());
        assert_eq!(key.to_string().len(), 40);
    }
}
