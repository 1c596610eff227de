//! The operating system's file lock, with a bounded wait. The lock ends with the process that
//! holds it, so there is never a stale lock to clear.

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

/// Who else may hold a lock at the same time.
#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    WithReaders,
    Exclusive,
}

/// A lock that is held until this value is dropped.
#[derive(Debug)]
pub(crate) struct Lock(#[expect(dead_code, reason = "closing the file unlocks it")] File);

impl Lock {
    /// Locks the file at `path`, which is created if it is missing.
    pub fn acquire(path: &Path, sharing: Sharing, wait: Duration) -> Result<Self> {
        let opened = File::options().create(true).append(true).read(true).open(path);
        let file = opened.map_err(Error::at(path))?;
        let attempt = match sharing {
            Sharing::WithReaders => file.try_lock_shared(),
            Sharing::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Self::wait_for(file, path, sharing, wait),
            Err(TryLockError::Error(error)) => Err(Error::at(path)(error)),
        }
    }

    /// Blocks on another thread, because the kernel wakes a blocked waiter sooner than polling
    /// could. If the wait runs out, that thread later finds nobody listening and drops the lock.
    fn wait_for(file: File, path: &Path, sharing: Sharing, wait: Duration) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let locked = match sharing {
                Sharing::WithReaders => file.lock_shared(),
                Sharing::Exclusive => file.lock(),
            };
            let _ = sender.send(locked.map(|()| Self(file)));
        });
        WAITERS.fetch_add(1, Relaxed);
        let answer = receiver.recv_timeout(wait);
        WAITERS.fetch_sub(1, Relaxed);
        match answer {
            Ok(locked) => locked.map_err(Error::at(path)),
            Err(_) => Err(Error::Locked(wait)),
        }
    }
}
