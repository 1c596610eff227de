//! The store's file, with the fewest syncs that keep a commit durable and the file sound.
//!
//! To open, commit and close, redb asks for six or seven syncs, and grows and trims the file.
//! Here that takes three, and no change of length. These rules hold in whatever order redb writes:
//!
//! - A sync is made at once if pages were written since the last, or the file has grown.
//! - A sync of the header alone is owed, and is made before the next write of pages, which may
//!   reuse those of an older header. The header fits in a sector, so any version of it is whole.
//!   Losing the last versions is therefore the same as a power cut a little earlier.
//! - A durable commit ends with [`Backend::flush`], which leaves nothing unsynced.
//! - The sync that is owed on closing is left to the next writer. If that header is lost, the file
//!   merely looks as if it had not been closed.
//! - A file that was not closed counts as having unsynced pages. Its writer may have been killed
//!   before syncing those that the repair is about to vouch for.
//! - After a failed sync nothing more is written. The system may have dropped the unsynced bytes,
//!   so a second sync would prove nothing.
//! - The file never shrinks. redb is told the length that it last asked for.
//!
//! The store has a lock of its own, so the backend takes none of redb's.

mod header;
#[cfg(test)]
pub(crate) mod model_disk;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use crate::{Error, NewerFormat};
pub(crate) use header::mark_closed;
#[cfg(test)]
pub(crate) use header::mark_unclosed;
use header::{HEADER_BYTES, Header};

type Result<T = ()> = std::result::Result<T, BackendError>;

/// A write within one sector is whole or absent after a power cut.
const SECTOR_BYTES: u64 = 512;

/// The store's file as redb sees it. Clones share the file, so that planlog can keep a clone after
/// redb has taken the backend.
#[derive(Clone, Debug)]
pub(crate) struct Backend {
    file: Arc<dyn StorageBackend>,
    state: Arc<Mutex<State>>,
    /// The file is not new, and its last writer did not close it.
    pub was_left_open: bool,
}

#[derive(Debug)]
struct State {
    /// The file's length as redb knows it.
    length: u64,
    unsynced: Unsynced,
    /// A sync was asked for and has not been made.
    is_sync_owed: bool,
    has_sync_failed: bool,
}

/// What a power cut could lose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unsynced {
    Nothing,
    Header,
    /// Pages or the file's length, and perhaps the header too.
    Pages,
}

/// Marks the error of a sync that may have ended a commit. After any other failure the commit is
/// known to be incomplete, but after this failure nobody can tell.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct FailedSync(io::Error);

/// Whether an error came from a sync that may have ended a commit.
pub(crate) fn is_failed_sync(error: &io::Error) -> bool {
    matches!(error.get_ref(), Some(cause) if cause.is::<FailedSync>())
}

impl Backend {
    pub fn for_reading(path: &Path) -> crate::Result<Self> {
        let file = File::open(path).map_err(Error::at(path))?;
        Self::over(FileBackend::new(file), path)
    }

    /// Creates the file if it is missing.
    pub fn for_writing(path: &Path) -> crate::Result<Self> {
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(path);
        Self::over(FileBackend::new(opened.map_err(Error::at(path))?), path)
    }

    /// Wraps a file that is open, and that `path` names in errors. Fails with [`Error::Newer`],
    /// having written nothing, if a later redb wrote the file.
    pub fn over(file: impl StorageBackend, path: &Path) -> crate::Result<Self> {
        let failed = |error: BackendError| Error::at(path)(error.into());
        let file_length = file.len().map_err(failed)?;
        let mut header = [0; HEADER_BYTES];
        if file_length >= HEADER_BYTES as u64 {
            file.read(0, &mut header).map_err(failed)?;
        }
        let header = Header::read(&header);
        let was_left_open = file_length > 0 && header == Header::Other;
        let (length, unsynced) = match header {
            Header::Closed { length } => (length.min(file_length), Unsynced::Header),
            Header::Other => (file_length, Unsynced::Pages),
            Header::Newer { version } => {
                return Err(Error::Newer(NewerFormat::File(version)));
            }
        };
        let state = State { length, unsynced, is_sync_owed: true, has_sync_failed: false };
        Ok(Self { file: Arc::new(file), state: Arc::new(Mutex::new(state)), was_left_open })
    }

    /// Once this returns, everything written so far is on disk. If nothing is unsynced, no sync is
    /// made.
    pub fn flush(&self) -> Result {
        let mut state = self.state_for_writing()?;
        if state.unsynced == Unsynced::Nothing {
            return Ok(());
        }
        self.sync(&mut state).map_err(failed_sync)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn state_for_writing(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state();
        if state.has_sync_failed {
            return Err(BackendError::Io(io::Error::other("an earlier sync failed")));
        }
        Ok(state)
    }

    fn sync(&self, state: &mut State) -> Result {
        if let Err(error) = self.file.sync_data() {
            state.has_sync_failed = true;
            return Err(error);
        }
        state.unsynced = Unsynced::Nothing;
        state.is_sync_owed = false;
        Ok(())
    }
}

fn failed_sync(error: BackendError) -> BackendError {
    let error = io::Error::from(error);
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
        let mut state = self.state_for_writing()?;
        if length > state.length && length > self.file.len()? {
            state.unsynced = Unsynced::Pages;
            self.file.set_len(length)?;
        }
        state.length = length;
        Ok(())
    }

    fn sync_data(&self) -> Result {
        let mut state = self.state_for_writing()?;
        match state.unsynced {
            Unsynced::Nothing => {}
            Unsynced::Header => state.is_sync_owed = true,
            Unsynced::Pages => self.sync(&mut state).map_err(failed_sync)?,
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result {
        let mut state = self.state_for_writing()?;
        let is_header = offset.saturating_add(data.len() as u64) <= SECTOR_BYTES;
        if !is_header {
            if state.is_sync_owed {
                // This is no `FailedSync`: with a page still to be written, no commit is whole.
                self.sync(&mut state)?;
            }
            state.unsynced = Unsynced::Pages;
        } else if state.unsynced == Unsynced::Nothing {
            state.unsynced = Unsynced::Header;
        }
        self.file.write(offset, data)
    }
}
