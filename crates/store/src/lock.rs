//! The operating system's file lock, with a bounded wait. It ends with the process that holds
//! it, so there is never a stale lock to clear.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;

use crate::{Error, Result};

static WAITERS: AtomicUsize = AtomicUsize::new(0);

/// Whether any thread of this process is waiting for a store's lock.
pub fn is_waiting_for_lock() -> bool {
    WAITERS.load(Relaxed) > 0
}

/// Held until it is dropped.
#[derive(Debug)]
pub(crate) struct Lock(#[expect(dead_code, reason = "closing the file unlocks it")] File);

impl Lock {
    pub fn acquire(path: &Path, exclusive: bool, wait: Duration) -> Result<Self> {
        let open = || File::options().create(true).append(true).read(true).open(path);
        let file = open().map_err(Error::at(path))?;
        match if exclusive { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => return Ok(Self(file)),
            Err(TryLockError::Error(error)) => return Err(Error::at(path)(error)),
            Err(TryLockError::WouldBlock) => {}
        }
        // The kernel wakes a blocked waiter at once, which polling cannot match. If the wait runs
        // out, the thread finds nobody listening and lets the lock go.
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let locked = if exclusive { file.lock() } else { file.lock_shared() };
            let _ = sender.send(locked.map(|()| Self(file)));
        });
        WAITERS.fetch_add(1, Relaxed);
        let received = receiver.recv_timeout(wait);
        WAITERS.fetch_sub(1, Relaxed);
        received.map_err(|_| Error::Locked(wait))?.map_err(Error::at(path))
    }
}
