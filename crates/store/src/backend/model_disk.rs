//! A file in memory that records every change, so that a test can cut the power after any of them.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use redb::{BackendError, StorageBackend};

use super::{Backend, Result, SECTOR_BYTES};

/// Clones share the file.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelDisk(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// The bytes before the first of `steps`, all of them synced.
    initial: Vec<u8>,
    /// The bytes that a read sees.
    live: Vec<u8>,
    steps: Vec<Step>,
    /// How many more syncs succeed before one fails.
    syncs_before_failure: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Write { offset: usize, bytes: Vec<u8> },
    SetLength(usize),
    Sync,
}

impl ModelDisk {
    pub fn holding(bytes: Vec<u8>) -> Self {
        let state = State { initial: bytes.clone(), live: bytes, ..State::default() };
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn backend(&self) -> crate::Result<Backend> {
        Backend::over(self.clone(), Path::new("model"))
    }

    pub fn live(&self) -> Vec<u8> {
        self.state().live.clone()
    }

    /// What is left if the power is cut now and nothing unsynced survives.
    pub fn synced(&self) -> Vec<u8> {
        self.after_power_cut(self.step_count(), || false)
    }

    pub fn step_count(&self) -> usize {
        self.state().steps.len()
    }

    /// The file if the power is cut after `step_count` steps. `survives` is asked about each
    /// unsynced sector and change of length.
    pub fn after_power_cut(
        &self,
        step_count: usize,
        mut survives: impl FnMut() -> bool,
    ) -> Vec<u8> {
        let sector_bytes = to_usize(SECTOR_BYTES);
        let state = self.state();
        let steps = &state.steps[..step_count];
        let last_sync = steps.iter().rposition(|step| *step == Step::Sync).unwrap_or(0);
        let mut image = state.initial.clone();
        for (index, step) in steps.iter().enumerate() {
            let is_synced = index < last_sync;
            match step {
                Step::SetLength(length) if is_synced || survives() => image.resize(*length, 0),
                Step::Write { offset, bytes } => {
                    let starts = (*offset..).step_by(sector_bytes);
                    for (start, sector) in starts.zip(bytes.chunks(sector_bytes)) {
                        let end = start + sector.len();
                        if end <= image.len() && (is_synced || survives()) {
                            image[start..end].copy_from_slice(sector);
                        }
                    }
                }
                _ => {}
            }
        }
        image
    }

    /// A disk on which the writer was killed after `step_count` steps. What it had not synced is
    /// visible, and still unsynced.
    pub fn after_kill(&self, step_count: usize) -> Self {
        let live = self.after_power_cut(step_count, || true);
        let state = self.state();
        let steps = state.steps[..step_count].to_vec();
        let state = State { initial: state.initial.clone(), live, steps, ..State::default() };
        Self(Arc::new(Mutex::new(state)))
    }

    /// The steps so far, a word for each.
    pub fn trace(&self) -> Vec<&'static str> {
        let word = |step: &Step| match step {
            Step::Write { offset: 0, .. } => "header",
            Step::Write { .. } => "page",
            Step::SetLength(_) => "length",
            Step::Sync => "sync",
        };
        self.state().steps.iter().map(word).collect()
    }

    pub fn sync_count(&self) -> usize {
        self.state().steps.iter().filter(|step| **step == Step::Sync).count()
    }

    /// Lets `count` syncs succeed, and fails the next one with the kind of error that `EINVAL` has.
    pub fn fail_sync_after(&self, count: usize) {
        self.state().syncs_before_failure = Some(count);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

impl StorageBackend for ModelDisk {
    fn len(&self) -> Result<u64> {
        Ok(self.state().live.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result {
        let state = self.state();
        let start = to_usize(offset);
        let Some(bytes) = state.live.get(start..start + out.len()) else {
            return Err(BackendError::Io(ErrorKind::UnexpectedEof.into()));
        };
        out.copy_from_slice(bytes);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result {
        let mut state = self.state();
        state.live.resize(to_usize(length), 0);
        state.steps.push(Step::SetLength(to_usize(length)));
        Ok(())
    }

    fn sync_data(&self) -> Result {
        let mut state = self.state();
        match state.syncs_before_failure.take() {
            Some(0) => return Err(BackendError::Io(io::Error::from(ErrorKind::InvalidInput))),
            Some(count) => state.syncs_before_failure = Some(count - 1),
            None => {}
        }
        state.steps.push(Step::Sync);
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result {
        let mut state = self.state();
        let offset = to_usize(offset);
        let Some(place) = state.live.get_mut(offset..offset + data.len()) else {
            return Err(BackendError::Io(ErrorKind::UnexpectedEof.into()));
        };
        place.copy_from_slice(data);
        state.steps.push(Step::Write { offset, bytes: data.to_vec() });
        Ok(())
    }
}

fn to_usize(number: u64) -> usize {
    usize::try_from(number).unwrap()
}
