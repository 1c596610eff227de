//! The real redb on a model disk: what it syncs, and what is left after a power cut or damage.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::{Database, Durability, PageCheck};
use crate::backend::model_disk::ModelDisk;
use crate::backend::{is_failed_sync, mark_closed, mark_unclosed};
use crate::{Damage, Error, Result};

type Rows = BTreeMap<Vec<u8>, Vec<u8>>;

/// Where the header's two slots state the file's version.
const VERSION_OFFSETS: [usize; 2] = [64, 192];
const PAGE_BYTES: usize = 4096;

fn reader(disk: &ModelDisk) -> Result<Database> {
    Database::reader_of(disk.backend()?, Path::new("model"))
}

fn writer(disk: &ModelDisk) -> Result<Database> {
    Database::writer_of(disk.backend()?, Path::new("model"), PageCheck::IfLeftOpen)
}

/// The rows of one write: some of its own, and one that every write replaces.
fn batch(number: u8, count: u8, value_bytes: usize) -> Rows {
    let mut rows = Rows::from([(vec![0], vec![number])]);
    for index in 0..count {
        rows.insert(vec![number, index], vec![number ^ index; value_bytes]);
    }
    rows
}

/// Opens, commits and closes, as a command does.
fn write(disk: &ModelDisk, rows: Rows) -> Result<()> {
    let mut database = writer(disk)?;
    database.put(rows)?;
    database.commit(Durability::Synced)
}

/// A closed store with its rows, on a disk that has recorded no step yet. Several writes made it,
/// so it has free pages for the next to reuse.
fn used_store() -> (ModelDisk, Rows) {
    let disk = ModelDisk::default();
    let mut rows = Rows::new();
    for number in 1..=6 {
        write(&disk, batch(number, 4, 400)).unwrap();
        rows.extend(batch(number, 4, 400));
    }
    (ModelDisk::holding(disk.live()), rows)
}

fn all_rows(mut database: Database) -> Result<Rows> {
    let mut rows = Rows::new();
    let mut is_sound = true;
    database.scan(&[], &[u8::MAX], |key, value| match value {
        Some(value) => drop(rows.insert(key.to_vec(), value.to_vec())),
        None => is_sound = false,
    })?;
    if is_sound { Ok(rows) } else { Err(Error::Damaged(Damage::BadRow(None))) }
}

/// What the next command finds in a file. A writer, which checks every page, must find the same.
fn recovered(image: Vec<u8>) -> Rows {
    let disk = ModelDisk::holding(image);
    let read = reader(&disk).and_then(all_rows);
    let checked =
        Database::writer_of(disk.backend().unwrap(), Path::new("model"), PageCheck::Always);
    let rows = all_rows(checked.unwrap()).unwrap();
    match read {
        Ok(read) => assert!(read == rows, "a reader and a writer disagree"),
        Err(error) => assert!(matches!(error, Error::NeedsWriter), "{error}"),
    }
    rows
}

/// Files that a power cut after this step may leave. Of what is unsynced there survives nothing,
/// everything, all but one sector, or a seeded choice of sectors.
fn crash_images(disk: &ModelDisk, step: usize) -> Vec<Vec<u8>> {
    let mut images =
        vec![disk.after_power_cut(step, || false), disk.after_power_cut(step, || true)];
    for seed in 0..3 {
        let mut random =
            blake3::Hasher::new().update(&[seed, step.to_le_bytes()[0]]).finalize_xof();
        let mut next_byte = move || {
            let mut byte = [0];
            random.fill(&mut byte);
            byte[0]
        };
        let lost = usize::from(next_byte() % 32);
        let mut sectors = 0..;
        images.push(disk.after_power_cut(step, || sectors.next() != Some(lost)));
        images.push(disk.after_power_cut(step, || next_byte() < 128));
    }
    images.sort();
    images.dedup();
    images
}

/// Writes `added` to a store that holds `old`, and cuts the power after each step of that.
fn check_power_cuts(disk: &ModelDisk, mut database: Database, old: &Rows, added: Rows) -> Rows {
    let mut new = old.clone();
    new.extend(added.clone());
    let first_step = disk.step_count();
    database.put(added).unwrap();
    database.commit(Durability::Synced).unwrap();
    let committed_at = disk.step_count();
    drop(database);
    for step in first_step..=disk.step_count() {
        for image in crash_images(disk, step) {
            let found = recovered(image);
            let may_be_old = step < committed_at;
            assert!(found == new || (may_be_old && found == *old), "{:?}", &disk.trace()[..step]);
        }
    }
    new
}

#[test]
fn a_write_syncs_before_its_first_page_at_its_commit_and_on_closing() {
    let (disk, _) = used_store();
    let mut database = writer(&disk).unwrap();
    database.put(batch(7, 1, 100)).unwrap();
    database.commit(Durability::Synced).unwrap();
    let trace = disk.trace();
    let first = |word| trace.iter().position(|step| *step == word).unwrap();
    assert!(first("header") < first("sync") && first("sync") < first("page"), "{trace:?}");
    assert_eq!(trace.last(), Some(&"sync"));
    assert_eq!(disk.sync_count(), 2, "{trace:?}");

    database.put(batch(8, 1, 100)).unwrap();
    database.commit(Durability::Unsynced).unwrap();
    drop(database);
    assert_eq!(disk.sync_count(), 3, "{:?}", disk.trace());
    assert!(!disk.trace().contains(&"length"));
}

#[test]
fn a_reader_neither_writes_nor_syncs() {
    let (disk, rows) = used_store();
    assert_eq!(all_rows(reader(&disk).unwrap()).unwrap(), rows);
    assert_eq!(disk.step_count(), 0);
}

#[test]
fn the_last_key_is_the_last_within_the_range() {
    let (disk, _) = used_store();
    for open in [reader, writer] {
        let mut database = open(&disk).unwrap();
        assert_eq!(database.last_key(&[2], &[3]).unwrap(), Some(vec![2, 3]));
        assert_eq!(database.last_key(&[7], &[8]).unwrap(), None);
    }
}

#[test]
fn a_durable_commit_covers_an_earlier_one_that_was_not() {
    let (disk, mut rows) = used_store();
    let mut database = writer(&disk).unwrap();
    database.put(batch(7, 1, 100)).unwrap();
    database.commit(Durability::Unsynced).unwrap();
    assert_eq!(recovered(disk.synced()), rows);
    database.commit(Durability::Synced).unwrap();
    rows.extend(batch(7, 1, 100));
    assert_eq!(recovered(disk.synced()), rows);
}

#[test]
fn a_commit_is_on_disk_even_if_redb_writes_its_header_last() {
    let (disk, mut rows) = used_store();
    let mut database = writer(&disk).unwrap();
    database.put(batch(7, 1, 100)).unwrap();
    let super::Handle::Writer(open) = &mut *database.handle else { panic!("it is a writer") };
    open.transaction.as_mut().unwrap().set_two_phase_commit(true);
    database.commit(Durability::Synced).unwrap();
    assert!(disk.trace().ends_with(&["sync", "header", "sync"]), "{:?}", disk.trace());
    rows.extend(batch(7, 1, 100));
    assert_eq!(recovered(disk.synced()), rows);
}

#[test]
fn a_power_cut_leaves_the_old_rows_or_the_new_and_after_a_commit_the_new() {
    let (disk, mut rows) = used_store();
    for number in 7..10 {
        rows = check_power_cuts(&disk, writer(&disk).unwrap(), &rows, batch(number, 3, 900));
    }
}

#[test]
fn a_power_cut_while_the_file_grows_loses_no_commit() {
    let (disk, rows) = used_store();
    let large = batch(7, 1, disk.live().len());
    check_power_cuts(&disk, writer(&disk).unwrap(), &rows, large);
    assert!(disk.trace().contains(&"length"));
}

/// The backend never shrinks the file, so space that redb grows into may hold old bytes.
#[test]
fn redb_needs_no_zeros_in_space_that_it_grows_into() {
    let (disk, rows) = used_store();
    let mut file = disk.live();
    let stated_length = file.len();
    file.resize(8 * stated_length, 0xa5);
    let disk = ModelDisk::holding(file);
    let rows = check_power_cuts(&disk, writer(&disk).unwrap(), &rows, batch(7, 1, stated_length));
    assert!(!disk.trace().contains(&"length"), "the old bytes were not grown into");
    assert_eq!(all_rows(reader(&disk).unwrap()).unwrap(), rows);
    let mut plain = redb::Builder::new().create_with_backend(disk.backend().unwrap()).unwrap();
    assert!(plain.check_integrity().unwrap());
}

#[test]
fn what_a_writer_finds_after_a_kill_outlasts_a_power_cut() {
    let (whole, old) = used_store();
    write(&whole, batch(7, 3, 900)).unwrap();
    let new = recovered(whole.live());
    for killed_at in 0..=whole.step_count() {
        let disk = whole.after_kill(killed_at);
        let found = all_rows(writer(&disk).unwrap()).unwrap();
        assert!(found == old || found == new, "killed at {killed_at}");
        assert!(recovered(disk.synced()) == found, "killed at {killed_at}");
        for step in killed_at..=disk.step_count() {
            let mut is_kept = step % 2 == 0;
            let found = recovered(disk.after_power_cut(step, || {
                is_kept = !is_kept;
                is_kept
            }));
            assert!(found == old || found == new, "killed at {killed_at}, cut at {step}");
        }
    }
}

#[test]
fn a_failed_sync_is_an_io_error_that_says_whether_the_commit_may_be_stored() {
    for (good_syncs, may_be_stored) in [(0, false), (1, true)] {
        let (disk, old) = used_store();
        disk.fail_sync_after(good_syncs);
        let error = write(&disk, batch(7, 1, 100)).unwrap_err();
        let Error::Io { source, .. } = error else { panic!("{error}") };
        assert_eq!(is_failed_sync(&source), may_be_stored);
        assert_eq!(recovered(disk.live()) != old, may_be_stored);
    }
}

#[test]
fn a_file_of_a_newer_format_is_refused_untouched() {
    let mut file = used_store().0.live();
    for offset in VERSION_OFFSETS {
        file[offset] += 1;
    }
    let disk = ModelDisk::holding(file);
    assert!(matches!(reader(&disk), Err(Error::Newer(_))));
    assert!(matches!(writer(&disk), Err(Error::Newer(_))));
    assert_eq!(disk.step_count(), 0);
}

#[test]
fn a_flipped_bit_in_the_version_or_the_magic_number_is_damage() {
    let file = used_store().0.live();
    for offset in [0, VERSION_OFFSETS[0], VERSION_OFFSETS[1]] {
        for bit in 0..8 {
            let mut flipped = file.clone();
            flipped[offset] ^= 1 << bit;
            let opened = writer(&ModelDisk::holding(flipped));
            assert!(matches!(opened, Err(Error::Damaged(_))), "byte {offset}, bit {bit}");
        }
    }
}

/// Copies of `file`, each with one bit flipped near the start of a page that `is_chosen`.
fn with_flipped_bits(file: &[u8], is_chosen: impl Fn(&[u8]) -> bool) -> Vec<ModelDisk> {
    let mut disks = Vec::new();
    for (number, page) in file.chunks(PAGE_BYTES).enumerate().skip(1) {
        if !is_chosen(page) {
            continue;
        }
        for offset in 0..12 {
            let mut flipped = file.to_vec();
            flipped[number * PAGE_BYTES + offset] ^= 0x40;
            disks.push(ModelDisk::holding(flipped));
        }
    }
    disks
}

/// Whether a call met damage. It may fail in no other way.
fn met_damage<T>(outcome: Result<T>) -> bool {
    match outcome {
        Ok(_) => false,
        Err(Error::Damaged(_)) => true,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn a_flipped_bit_in_a_page_of_rows_lets_no_panic_out() {
    let (disk, rows) = used_store();
    let value = &rows[&vec![6, 3]];
    let holds_row = |page: &[u8]| page.windows(value.len()).any(|bytes| bytes == value);
    let mut damage_count = 0;
    for disk in with_flipped_bits(&disk.live(), holds_row) {
        damage_count += usize::from(met_damage(reader(&disk).and_then(all_rows)));
        damage_count += usize::from(met_damage(writer(&disk).and_then(all_rows)));
        damage_count += usize::from(met_damage(write(&disk, batch(7, 1, 100))));
    }
    assert!(damage_count > 0);
}

#[test]
fn damage_in_a_file_that_was_left_open_is_found_before_any_commit() {
    let (disk, rows) = used_store();
    let mut file = disk.live();
    mark_unclosed(&mut file);
    let mut damage_count = 0;
    for disk in with_flipped_bits(&file, |page| page.iter().any(|&byte| byte != 0)) {
        let opened = writer(&disk);
        if let Ok(database) = opened {
            assert_eq!(all_rows(database).unwrap(), rows);
        } else {
            assert!(met_damage(opened));
            damage_count += 1;
        }
    }
    assert!(damage_count > 0);
}

#[test]
fn a_file_that_states_too_short_a_length_is_read_once_it_is_marked_as_closed() {
    const LAST_REGION_PAGES: std::ops::Range<usize> = 28..32;
    let (disk, rows) = used_store();
    // This is the header of a commit that was to trim the file, and never wrote its pages.
    let mut file = disk.live();
    mark_unclosed(&mut file);
    file[LAST_REGION_PAGES].copy_from_slice(&2_u32.to_le_bytes());
    mark_closed(&mut file);
    assert_eq!(reader(&ModelDisk::holding(file)).and_then(all_rows).unwrap(), rows);
}

#[test]
fn a_panic_in_the_callers_code_is_not_taken_for_damage() {
    let (disk, rows) = used_store();
    let mut database = reader(&disk).unwrap();
    for last in [0, u8::MAX] {
        let scan = || database.scan(&[0], &[last], |_, _| panic!("a bug in decoding"));
        assert!(catch_unwind(AssertUnwindSafe(scan)).is_err());
    }
    assert_eq!(all_rows(database).unwrap(), rows);

    let mut database = writer(&disk).unwrap();
    let rows = batch(7, 1, 100).into_iter().chain(std::iter::from_fn(|| panic!("a bug in a row")));
    assert!(catch_unwind(AssertUnwindSafe(|| database.put(rows))).is_err());
}
