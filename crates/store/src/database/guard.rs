//! Calls into redb, which may panic on a damaged file.
//!
//! Only redb's code runs under the guard. A panic in planlog's own code is a bug, and must not
//! pass for damage and have a sound store replaced.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use crate::{Damage, Error, Result};

/// Calls into redb, and tells a damaged file from a failing disk.
pub(super) fn guarded<T>(path: &Path, call: impl FnOnce() -> Result<T, redb::Error>) -> Result<T> {
    match catch_quietly(call) {
        Some(Ok(value)) => Ok(value),
        Some(Err(error)) => Err(classify(path, error)),
        None => Err(Error::Damaged(Damage::UnreadablePages)),
    }
}

fn classify(path: &Path, error: redb::Error) -> Error {
    match error {
        redb::Error::RepairAborted => Error::NeedsWriter,
        // No error code of the system has either of these kinds. They mean that a page lies past
        // the end of the file, or that the file is not redb's.
        redb::Error::Io(ref cause)
            if matches!(cause.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidData) =>
        {
            Error::Damaged(Damage::Database(Box::new(error)))
        }
        redb::Error::Io(cause) => Error::at(path)(cause),
        redb::Error::PreviousIo | redb::Error::DatabaseAlreadyOpen => {
            Error::at(path)(io::Error::other(error))
        }
        _ => Error::Damaged(Damage::Database(Box::new(error))),
    }
}

thread_local! {
    static EXPECTING_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Gives `None` if `call` panics, and prints nothing about the panic.
fn catch_quietly<T>(call: impl FnOnce() -> T) -> Option<T> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !EXPECTING_PANIC.get() {
                report(info);
            }
        }));
    });
    let was_expecting = EXPECTING_PANIC.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    EXPECTING_PANIC.set(was_expecting);
    outcome.ok()
}

/// One of redb's values, kept between guarded calls. Dropping the value runs redb's code, so the
/// drop is guarded too. Damage that only the drop meets is left for the next call to find.
pub(super) struct Held<T>(Option<T>);

impl<T> Held<T> {
    /// Holds what a guarded call gives.
    pub fn new(path: &Path, call: impl FnOnce() -> Result<T, redb::Error>) -> Result<Self> {
        Ok(Self(Some(guarded(path, call)?)))
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("the value is there until it is dropped")
    }
}

impl<T> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("the value is there until it is dropped")
    }
}

impl<T> Drop for Held<T> {
    fn drop(&mut self) {
        let value = self.0.take();
        catch_quietly(|| drop(value));
    }
}
