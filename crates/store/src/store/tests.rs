//! What [`Store::with`] answers when the disk fails during a command.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use super::{Access, Store};
use crate::backend::model_disk::ModelDisk;
use crate::database::{Database, PageCheck};
use crate::{Error, Result};

fn run(access: Access, command: impl FnMut(&Store) -> Result<()>) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    Store::with(&folder.path().join("store"), access, Duration::from_secs(1), command)
}

/// Moves the store to a disk on which the next sync fails.
fn fail_next_sync(store: &Store) {
    let disk = ModelDisk::default();
    let opened =
        Database::writer_of(disk.backend().unwrap(), Path::new("model"), PageCheck::IfLeftOpen);
    store.database.replace(opened.unwrap());
    disk.fail_sync_after(0);
}

#[test]
fn a_command_fails_if_the_rows_that_it_took_in_cannot_be_committed() {
    for access in [Access::Read, Access::Write] {
        let outcome = run(access, |store| {
            fail_next_sync(store);
            store.set_local("taken in", &true)
        });
        let Err(Error::Io { source, .. }) = outcome else { panic!("{access:?}: {outcome:?}") };
        assert_eq!(source.kind(), ErrorKind::InvalidInput);
    }
}

#[test]
fn a_command_that_drops_an_error_of_the_store_still_fails_if_its_rows_are_lost() {
    for access in [Access::Read, Access::Write] {
        let outcome = run(access, |store| {
            store.set_local("taken in", &true)?;
            fail_a_read(store);
            Ok(())
        });
        assert!(outcome.is_err(), "{access:?}");
    }
}

#[test]
fn a_failure_after_the_commit_point_does_not_fail_the_command() {
    let outcome = run(Access::Write, |store| {
        store.commit()?;
        fail_a_read(store);
        Ok(())
    });
    outcome.unwrap();
}

/// Fails one operation and drops its error, as a caller does with work that is optional.
fn fail_a_read(store: &Store) {
    let error = Error::at(Path::new("model"))(ErrorKind::Other.into());
    assert!(store.attempt::<()>(|_| Err(error)).is_err());
}
