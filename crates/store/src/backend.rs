//! The store's file, with the fewest syncs that keep a commit durable and the file sound.
//!
//! To open, commit and close, redb asks for six or seven syncs, and grows and trims the file.
//! Here that takes three, and no change of length:
//!
//! - A sync after a write of pages, or after the file has grown, is made at once. So a commit is
//!   durable when it returns.
//! - One after a write of the header alone waits for the next write of pages, which may reuse
//!   those of an older header. The header fits in a sector, so any version of it is whole, and if
//!   the last is lost the file merely looks as if it had not been closed.
//! - The first sync of a file that was not closed is made at once too. Its writer may have been
//!   killed before syncing pages that the repair is about to vouch for.
//! - The file never shrinks. redb is told the length that it last asked for.
//!
//! The store has a lock of its own, so this takes none of redb's.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

type Result<T = ()> = std::result::Result<T, BackendError>;

/// The byte and the bit by which redb marks a file that was not closed.
pub(crate) const UNCLOSED: (usize, u8) = (9, 2);

#[derive(Debug)]
pub(crate) struct Backend {
    file: FileBackend,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// As redb knows it.
    length: u64,
    /// Pages may have been written, or the file may have grown, since the last sync.
    is_urgent: bool,
    /// redb has asked for a sync that was not urgent.
    is_owed: bool,
}

impl Backend {
    pub fn open(path: &Path, writable: bool) -> Result<Self> {
        let file = File::options().read(true).write(writable).create(writable).open(path)?;
        let (whole, mut header) = (file.metadata()?.len(), [0; 32]);
        let file = FileBackend::new(file);
        if whole >= header.len() as u64 {
            file.read(0, &mut header)?;
        }
        let stated = stated_length(&header);
        let length = stated.map_or(whole, |stated| stated.min(whole));
        let state = State { length, is_urgent: stated.is_none(), is_owed: false };
        Ok(Self { file, state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sync(&self, state: &mut State) -> Result {
        (state.is_urgent, state.is_owed) = (false, false);
        self.file.sync_data()
    }
}

/// The length of a file that was closed, by the header that redb's design document lays out.
fn stated_length(header: &[u8; 32]) -> Option<u64> {
    let (words, _) = header[12..].as_chunks();
    let [page_bytes, region_head, region_pages, regions, rest] =
        std::array::from_fn(|index| u64::from(u32::from_le_bytes(words[index])));
    let last_region = if rest > 0 { region_head + rest } else { 0 };
    let pages = regions.checked_mul(region_head + region_pages)?.checked_add(1 + last_region)?;
    pages
        .checked_mul(page_bytes)
        .filter(|&length| length > 0 && header[UNCLOSED.0] & UNCLOSED.1 == 0)
}

/// The cause of an I/O error that came from a sync. Whatever else fails, a commit is incomplete;
/// after this, nobody can tell.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(crate) struct FailedSync(io::Error);

fn failed_sync(error: BackendError) -> BackendError {
    let BackendError::Io(error) = error else { return error };
    BackendError::Io(io::Error::new(error.kind(), FailedSync(error)))
}

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64> {
        Ok(self.state().length)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result {
        self.file.read(offset, out)
    }

    fn set_len(&self, length: u64) -> Result {
        let mut state = self.state();
        if length > state.length && length > self.file.len()? {
            state.is_urgent = true;
            self.file.set_len(length)?;
        }
        state.length = length;
        Ok(())
    }

    fn sync_data(&self) -> Result {
        let mut state = self.state();
        state.is_owed = true;
        if state.is_urgent { self.sync(&mut state).map_err(failed_sync) } else { Ok(()) }
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result {
        let mut state = self.state();
        if offset > 0 {
            if state.is_owed {
                self.sync(&mut state)?;
            }
            state.is_urgent = true;
        }
        self.file.write(offset, data)
    }
}
