//! The store's file, with the fewest syncs that leave redb's writes in their order.
//!
//! To open, commit and close, redb asks for six or seven syncs. Those that follow a write of pages
//! are made at once, so a commit is durable when it returns. The others follow only a change of
//! the header or the length, and serve to keep that before later writes. They wait for such a
//! write, so two become one, and the last is never made. If what it covered is lost, the file
//! merely looks as if it had not been closed.
//!
//! The store has a lock of its own, so this takes none of redb's.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

type Result<T = ()> = std::result::Result<T, BackendError>;

#[derive(Debug)]
pub(crate) struct Backend {
    file: FileBackend,
    pending: Mutex<Pending>,
}

/// What has happened since the last sync.
#[derive(Debug, Default)]
struct Pending {
    pages: bool,
    /// The header was written, or the file grew. A file that is too long does no harm, so
    /// shrinking does not count.
    frame: bool,
    /// redb has asked for a sync of that.
    owed: bool,
}

impl Backend {
    pub fn open(path: &Path, writable: bool) -> io::Result<Self> {
        let file = File::options().read(true).write(writable).create(writable).open(path)?;
        Ok(Self { file: FileBackend::new(file), pending: Mutex::default() })
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sync_if(&self, is_due: impl Fn(&Pending) -> bool) -> Result<MutexGuard<'_, Pending>> {
        let mut pending = self.pending();
        if is_due(&pending) {
            self.file.sync_data()?;
            *pending = Pending::default();
        }
        Ok(pending)
    }
}

/// Whatever else fails, a commit is incomplete. If its sync fails, nobody can tell.
fn unconfirmed(error: BackendError) -> BackendError {
    let BackendError::Io(error) = error else { return error };
    let message = format!("{error}; the write may have been stored, so look at `planlog log`");
    BackendError::Io(io::Error::new(error.kind(), message))
}

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64> {
        self.file.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result {
        self.file.read(offset, out)
    }

    fn set_len(&self, length: u64) -> Result {
        if length > self.file.len()? {
            self.pending().frame = true;
            return self.file.set_len(length);
        }
        // redb shrinks the file after a commit, which a failure here must not seem to undo.
        drop(self.sync_if(|pending| pending.owed).map_err(unconfirmed)?);
        self.file.set_len(length).or(Ok(()))
    }

    fn sync_data(&self) -> Result {
        let mut pending = self.sync_if(|pending| pending.pages).map_err(unconfirmed)?;
        pending.owed = pending.frame;
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result {
        let mut pending = self.sync_if(|pending| pending.owed)?;
        *(if offset == 0 { &mut pending.frame } else { &mut pending.pages }) = true;
        self.file.write(offset, data)
    }
}
