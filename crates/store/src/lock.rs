//! The operating system's file lock, with a bounded wait. It ends with the process that holds
//! it, so there is never a stale lock to clear.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use crate::{Error, Result};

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
        receiver.recv_timeout(wait).map_err(|_| Error::Locked(wait))?.map_err(Error::at(path))
    }
}
