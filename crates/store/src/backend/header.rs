//! What planlog reads of redb's header: which format the file has, and how long it is.

/// The header ends with its second commit slot.
pub(super) const HEADER_BYTES: usize = 320;
/// Where the byte of flags is. It follows the magic number.
pub(super) const FLAGS_AT: usize = 9;
/// The flag by which redb marks a file that was not closed.
const UNCLOSED: u8 = 2;

const MAGIC: &[u8] = b"redb\x1a\n\xa9\r\n";
/// The file format of the pinned redb. The offsets here hold for no other format.
const VERSION: u8 = 3;
/// Where each of the two commit slots starts. A slot's first byte is the file's version.
pub(super) const SLOTS: [usize; 2] = [64, 192];

const PAGE_BYTES_AT: usize = 12;
const REGION_HEAD_PAGES_AT: usize = 16;
const REGION_DATA_PAGES_AT: usize = 20;
const FULL_REGIONS_AT: usize = 24;
const LAST_REGION_DATA_PAGES_AT: usize = 28;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Header {
    /// The last writer closed the file, and stated this length in bytes.
    Closed { length: u64 },
    /// A later redb wrote the file.
    Newer { version: u8 },
    /// The file is empty, was not closed, or is damaged. redb finds out which.
    Other,
}

impl Header {
    pub fn read(bytes: &[u8; HEADER_BYTES]) -> Self {
        if !bytes.starts_with(MAGIC) {
            return Self::Other;
        }
        if let Some(version) = newer_version(bytes) {
            return Self::Newer { version };
        }
        let is_known = SLOTS.iter().all(|&slot| bytes[slot] == VERSION);
        let is_closed = bytes[FLAGS_AT] & UNCLOSED == 0;
        match stated_length(bytes) {
            Some(length) if is_known && is_closed && length > 0 => Self::Closed { length },
            _ => Self::Other,
        }
    }
}

/// The file's version, if it is newer than ours.
///
/// A newer file must be left alone and a damaged file replaced, so one odd byte is not believed.
/// The slots' checksums cannot decide this, since a newer format is free to change them.
fn newer_version(bytes: &[u8; HEADER_BYTES]) -> Option<u8> {
    let [first, second] = SLOTS.map(|slot| bytes[slot]);
    // Slots are written in turn, so a file that is being upgraded has the next version in only
    // one slot. No single flipped bit turns the current version into the next.
    if first == VERSION + 1 || second == VERSION + 1 {
        return Some(VERSION + 1);
    }
    // The slots also agree if a run of one byte was written over both.
    let is_overwritten = bytes[SLOTS[0]..SLOTS[1]].iter().all(|&byte| byte == first);
    if first > VERSION && first == second && !is_overwritten {
        return Some(first);
    }
    None
}

/// Makes a copy of a file that was not closed look as if it had been, so that a reader takes it.
///
/// The length that such a file states cannot be believed: a commit that trims the file states the
/// new length before its pages are written, while the last commit may still use pages beyond it.
/// So the copy is made to state all of its length.
pub(crate) fn mark_closed(file: &mut [u8]) {
    let length = file.len() as u64;
    let Some(header) = file.first_chunk_mut::<HEADER_BYTES>() else { return };
    if header[FLAGS_AT] & UNCLOSED == 0 {
        return;
    }
    header[FLAGS_AT] &= !UNCLOSED;
    let head_pages = number_at(header, REGION_HEAD_PAGES_AT);
    let full_region_pages = head_pages + number_at(header, REGION_DATA_PAGES_AT);
    let Some(pages) = length.checked_div(number_at(header, PAGE_BYTES_AT)) else { return };
    let region_pages = pages.saturating_sub(1);
    let Some(full_regions) = region_pages.checked_div(full_region_pages) else { return };
    let last_pages = (region_pages % full_region_pages).saturating_sub(head_pages);
    for (at, number) in [(FULL_REGIONS_AT, full_regions), (LAST_REGION_DATA_PAGES_AT, last_pages)] {
        #[expect(clippy::cast_possible_truncation, reason = "only a damaged header overflows")]
        let number = number as u32;
        header[at..at + 4].copy_from_slice(&number.to_le_bytes());
    }
}

/// Makes a file look as if its writer had been killed.
#[cfg(test)]
pub(crate) fn mark_unclosed(file: &mut [u8]) {
    file[FLAGS_AT] |= UNCLOSED;
}

fn number_at(bytes: &[u8; HEADER_BYTES], at: usize) -> u64 {
    u64::from(u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]))
}

/// The file is one page for the header, then full regions, then perhaps a shorter region.
fn stated_length(bytes: &[u8; HEADER_BYTES]) -> Option<u64> {
    let number = |at| number_at(bytes, at);
    let head_pages = number(REGION_HEAD_PAGES_AT);
    let full_region_pages = head_pages + number(REGION_DATA_PAGES_AT);
    let last_region_pages = match number(LAST_REGION_DATA_PAGES_AT) {
        0 => 0,
        data_pages => head_pages + data_pages,
    };
    let full_pages = number(FULL_REGIONS_AT).checked_mul(full_region_pages)?;
    full_pages.checked_add(1 + last_region_pages)?.checked_mul(number(PAGE_BYTES_AT))
}
