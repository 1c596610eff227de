//! The backend's rules, under orders of calls that the pinned redb may never use.

use redb::StorageBackend;

use super::header::{FLAGS_AT, HEADER_BYTES, Header, SLOTS};
use super::model_disk::ModelDisk;
use super::{Backend, mark_unclosed};

const PAGE_BYTES: usize = 4096;
const SECOND_PAGE_AT: u64 = PAGE_BYTES as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Header,
    Page,
    Grow,
    Sync,
}

/// A file that redb made and closed with no backend of ours in between.
fn closed_file() -> Vec<u8> {
    let disk = ModelDisk::default();
    drop(redb::Builder::new().create_with_backend(disk.clone()).unwrap());
    disk.live()
}

fn header_of(file: &[u8]) -> Header {
    Header::read(file.first_chunk::<HEADER_BYTES>().unwrap())
}

/// Makes the calls on a copy of `file`. Each write has bytes of its own.
fn run(file: &[u8], calls: &[Call]) -> (ModelDisk, Backend) {
    let disk = ModelDisk::holding(file.to_vec());
    let backend = disk.backend().unwrap();
    for (number, call) in (1..).zip(calls) {
        match call {
            Call::Header => backend.write(0, &[number; HEADER_BYTES]),
            Call::Page => backend.write(SECOND_PAGE_AT, &[number; PAGE_BYTES]),
            Call::Grow => backend.set_len(disk.len().unwrap() + PAGE_BYTES as u64),
            Call::Sync => backend.sync_data(),
        }
        .unwrap();
    }
    (disk, backend)
}

fn every_order(length: usize) -> Vec<Vec<Call>> {
    let mut orders = vec![Vec::new()];
    for _ in 0..length {
        let mut longer = Vec::new();
        for order in &orders {
            for call in [Call::Header, Call::Page, Call::Grow, Call::Sync] {
                longer.push([order.as_slice(), &[call]].concat());
            }
        }
        orders = longer;
    }
    orders
}

#[test]
fn a_flush_leaves_nothing_unsynced_after_any_order_of_calls() {
    let file = closed_file();
    for calls in every_order(5) {
        let (disk, backend) = run(&file, &calls);
        backend.flush().unwrap();
        assert!(disk.synced() == disk.live(), "{calls:?}");
        let syncs = disk.sync_count();
        backend.flush().unwrap();
        assert_eq!(disk.sync_count(), syncs, "{calls:?}");
    }
}

#[test]
fn no_page_is_written_before_a_sync_that_was_asked_for() {
    let file = closed_file();
    for before in every_order(3) {
        let asked_for = run(&file, &before).0.live();
        let (disk, _) = run(&file, &[before.as_slice(), &[Call::Sync, Call::Page]].concat());
        assert!(disk.synced() == asked_for, "{before:?}");
    }
}

#[test]
fn a_commit_that_ends_with_the_header_is_synced_by_the_flush() {
    let (disk, backend) = run(&closed_file(), &[Call::Page, Call::Sync, Call::Header, Call::Sync]);
    // The first sync is the one that the last writer left owing.
    assert_eq!(disk.trace(), ["sync", "page", "sync", "header"]);
    backend.flush().unwrap();
    assert_eq!(disk.trace(), ["sync", "page", "sync", "header", "sync"]);
}

#[test]
fn a_write_that_reaches_past_the_first_sector_is_not_taken_for_the_header() {
    let (disk, backend) = run(&closed_file(), &[]);
    backend.write(0, &[1; PAGE_BYTES]).unwrap();
    backend.sync_data().unwrap();
    assert!(disk.synced() == disk.live());
}

#[test]
fn the_first_sync_is_put_off_only_in_a_file_that_was_closed() {
    let mut file = closed_file();
    assert_eq!(run(&file, &[Call::Header, Call::Sync]).0.trace(), ["header"]);
    mark_unclosed(&mut file);
    assert_eq!(run(&file, &[Call::Header, Call::Sync]).0.trace(), ["header", "sync"]);
}

#[test]
fn nothing_is_written_or_confirmed_after_a_failed_sync() {
    let (disk, backend) = run(&closed_file(), &[Call::Page]);
    disk.fail_sync_after(0);
    assert!(backend.flush().is_err());
    let steps = disk.step_count();
    assert!(backend.flush().is_err());
    assert!(backend.sync_data().is_err());
    assert!(backend.write(0, &[0; HEADER_BYTES]).is_err());
    assert_eq!(disk.step_count(), steps);
}

#[test]
fn the_header_of_the_pinned_redb_gives_the_length_of_its_file() {
    let file = closed_file();
    assert_eq!(header_of(&file), Header::Closed { length: file.len() as u64 });
}

#[test]
fn a_header_with_a_wrong_magic_number_or_one_odd_version_is_not_relied_on() {
    let file = closed_file();
    for offset in (0..FLAGS_AT).chain(SLOTS) {
        for bit in 0..8 {
            let mut flipped = file.clone();
            flipped[offset] ^= 1 << bit;
            assert_eq!(header_of(&flipped), Header::Other, "byte {offset}, bit {bit}");
        }
    }
}

#[test]
fn a_later_version_is_told_from_overwritten_slots() {
    let mut file = closed_file();
    for (versions, version) in [([4, 4], 4), ([3, 4], 4), ([4, 3], 4), ([7, 7], 7)] {
        [file[SLOTS[0]], file[SLOTS[1]]] = versions;
        assert_eq!(header_of(&file), Header::Newer { version });
    }
    file[SLOTS[0]..HEADER_BYTES].fill(0xff);
    assert_eq!(header_of(&file), Header::Other);
}
