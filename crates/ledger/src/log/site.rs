//! Where a plan's journal is, and which files it has.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use planlog_format::{BlobHash, Chain, Segment};
use planlog_store::{Folder, Place, Stamp};

use crate::env::repo::Checkout;
use crate::env::roots::{LEDGER, Root};
use crate::error::Result;
use crate::log::Session;
use crate::name::PlanName;

/// Format 1 keeps each blob in a file of its own, in this folder of the journal's.
const OLD_BLOBS: &str = "blobs";

/// A plan's folder in one checkout. It need not exist.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub name: PlanName,
    pub checkout: Checkout,
    pub root: Root,
    pub files: Folder,
}

impl Site {
    pub fn new(
        session: &Session,
        name: &PlanName,
        checkout: &Checkout,
        root: Root,
    ) -> Result<Self> {
        let files = session.for_writing(checkout.folder_in(&root, name)?);
        Ok(Self { name: name.clone(), checkout: checkout.clone(), root, files })
    }

    /// The key under which the store remembers the plan `name` in `checkout`.
    pub fn place_of(name: &PlanName, checkout: &Checkout) -> Place {
        Place { plan: name.to_string(), checkout: checkout.id.clone() }
    }
}

/// A journal's segments and their stamps, at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Listing {
    pub segments: BTreeMap<String, Stamp>,
    /// The stamp of the folder in which format 1 keeps blobs, if there is such a folder.
    old_blobs: Option<Stamp>,
}

impl Listing {
    pub fn of(files: &Folder) -> Result<Self> {
        let mut listing = Self::default();
        for (name, stamp) in files.list(LEDGER)? {
            if is_segment(&name) {
                listing.segments.insert(name, stamp);
            } else if name == OLD_BLOBS {
                listing.old_blobs = Some(stamp);
            }
        }
        Ok(listing)
    }

    /// A number that changes when any segment is added, removed or touched.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.segments, self.old_blobs).hash(&mut hasher);
        hasher.finish()
    }

    /// Each segment's name and bytes. A segment that git has removed since the listing is left out.
    pub fn read(&self, files: &Folder) -> Result<Vec<(String, Vec<u8>)>> {
        let mut read = Vec::new();
        for name in self.segments.keys() {
            if let Some(bytes) = files.read(&segment_path(name))? {
                read.push((name.clone(), bytes));
            }
        }
        Ok(read)
    }
}

/// Whether a file of this name, directly in the journal's folder, is a segment. Hidden files belong
/// to editors and file systems.
#[expect(
    clippy::case_sensitive_file_extension_comparisons,
    reason = "the format names segments in lower case, and every system must see the same ones"
)]
pub(crate) fn is_segment(name: &str) -> bool {
    name.ends_with(".jsonl") && !name.starts_with('.')
}

/// Whether a plan's folder has any segment. If the folder cannot be listed, the answer is yes.
pub(crate) fn has_journal(folder: &Path) -> bool {
    match Listing::of(&Folder::new(folder.into())) {
        Ok(listing) => !listing.segments.is_empty(),
        Err(_) => true,
    }
}

/// A segment's path within its plan's folder.
pub(crate) fn segment_path(segment: &str) -> String {
    format!("{LEDGER}/{segment}")
}

/// The path, within a plan's folder, at which format 1 keeps a blob.
pub(crate) fn old_blob_path(hash: BlobHash) -> String {
    format!("{LEDGER}/{OLD_BLOBS}/{hash}")
}

/// The sound events of these segments, with nothing mended.
pub(crate) fn chain_of(segments: &[(String, Vec<u8>)]) -> Chain {
    let bytes: Vec<_> = segments.iter().map(|(_, bytes)| &bytes[..]).collect();
    let parsed = Segment::parse_all(&bytes);
    Chain::new(parsed.into_iter().flat_map(|segment| segment.entries).collect())
}
