//! The short hashes by which reports identify cases, paths and machines.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A 64-bit hash, as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(with = "String")]
pub(crate) struct Fingerprint(NonZeroU64);

impl Fingerprint {
    /// Hashes `bytes`. Saved baselines store these hashes, so the function must never change.
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(NonZeroU64::new(xxhash_rust::xxh3::xxh3_64(bytes)).unwrap_or(NonZeroU64::MIN))
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits: [u8; 16] =
            std::array::from_fn(|at| b"0123456789abcdef"[(self.0.get() >> (60 - 4 * at)) as usize % 16]);
        serializer.serialize_str(str::from_utf8(&digits).unwrap_or_default())
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value =
            u64::from_str_radix(&String::deserialize(deserializer)?, 16).map_err(serde::de::Error::custom)?;
        Ok(Self(NonZeroU64::new(value).unwrap_or(NonZeroU64::MIN)))
    }
}
