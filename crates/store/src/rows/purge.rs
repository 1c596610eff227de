//! Removes redacted bytes from the store for good.

use std::collections::HashSet;

use planlog_format::{BlobHash, EventId};

use super::events::event_hash;
use super::places::is_cache;
use super::{BLOB, EVENT, NAME_HASH_BYTES, PLACE, key, name_prefix};
use crate::{Result, Store};

impl Store {
    /// Removes the event versions whose hashes are in `versions`, and the `blobs`. Caches may quote
    /// those bytes, so the caches of `plans` and of every plan that loses an event go too.
    ///
    /// redb leaves old bytes in its file, so this writes a new file. That also commits everything
    /// that has been put so far.
    pub fn purge(
        &self,
        plans: &[&str],
        versions: &HashSet<EventId>,
        blobs: &HashSet<BlobHash>,
    ) -> Result<()> {
        let mut stale_prefixes: HashSet<_> =
            plans.iter().map(|plan| name_prefix(PLACE, plan)).collect();
        let mut kept = Vec::new();
        for (row_key, value) in self.all_rows()? {
            if let Some(rest) = row_key.strip_prefix(&[EVENT])
                && event_hash(&value).is_some_and(|hash| versions.contains(&hash))
            {
                let name_hash = &rest[..NAME_HASH_BYTES];
                stale_prefixes.insert(key(PLACE, name_hash));
                continue;
            }
            if let Some(rest) = row_key.strip_prefix(&[BLOB])
                && postcard::from_bytes(rest).is_ok_and(|hash| blobs.contains(&hash))
            {
                continue;
            }
            kept.push((row_key, value));
        }
        kept.retain(|(row_key, _)| {
            let is_stale =
                is_cache(row_key) && stale_prefixes.contains(&row_key[..=NAME_HASH_BYTES]);
            !is_stale
        });
        self.rewrite(kept)
    }
}
