//! Makes the changes that a survey calls for, keeping first any bytes that are not planlog's own.

use planlog_documents::decode;
use planlog_render::region::Parts;
use planlog_render::shipyard;
use planlog_render::{Mark, Projection, View};
use planlog_store::{BLOBS, JOURNAL, Survives};
use planlog_workflow::{Event, Plan};
use serde::Serialize;

use crate::input::unreadable;
use crate::name::quote;
use crate::open::{Open, Trust};
use crate::{Error, Result};

/// A file that is not as the log says.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    pub file: String,
    pub problem: String,
}

pub(crate) struct Fix {
    file: String,
    /// Absent when the file is right so far, and has only to follow newer events.
    problem: Option<String>,
    change: Change,
}

pub(crate) enum Change {
    /// It is right, and needs only a new stamp.
    Keep,
    Append(String),
    Write {
        bytes: Vec<u8>,
        displaced: Option<Vec<u8>>,
    },
    /// Removes it, after keeping these bytes.
    Discard(Option<Vec<u8>>),
    /// Nothing is left from which to make it.
    Lost,
    Failed(Error),
}

impl Fix {
    pub fn new(file: impl Into<String>, problem: Option<&str>, change: Change) -> Self {
        Self { file: file.into(), problem: problem.map(String::from), change }
    }

    pub fn unreadable(file: String, error: Error) -> Self {
        Self::new(file, Some("it cannot be read"), Change::Failed(error))
    }

    pub fn is_possible(&self) -> bool {
        !matches!(self.change, Change::Lost)
    }

    pub fn fault(&self) -> Option<Fault> {
        Some(Fault { file: self.file.clone(), problem: self.problem.clone()? })
    }
}

impl Open<'_, '_> {
    /// Whether the file is just as planlog last wrote or checked it.
    pub fn is_untouched(&self, file: &str) -> bool {
        self.cache
            .files
            .stamps
            .get(file)
            .is_some_and(|known| Some(*known) == self.folder.stamp(file))
    }

    /// Brings the folder in line with `plan`, of whose events `newer` have just been stored.
    /// It goes on past a file that cannot be written, and then fails with the first such error.
    pub fn align(&mut self, plan: &Plan, newer: &[Event], trust: Trust) -> Result<Vec<Fault>> {
        if self.cache.journal.has_strangers {
            self.split(plan)?;
        }

        if self.cache.journal.stamp.is_none() {
            self.folder.establish(&self.record.home)?;
        }
        let (mut repaired, mut failure) = (Vec::new(), self.catch_up(plan).err());
        let fixes = self.survey(plan, newer, trust)?;
        for fix in &fixes {
            match self.make(fix) {
                Ok(()) if !fix.is_possible() => {}
                Ok(()) => repaired.extend(fix.fault()),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if failure.is_none() && fixes.iter().any(|fix| fix.file.starts_with(BLOBS)) {
            self.restamp(BLOBS);
        }
        self.cache.files.written = failure.is_none().then(|| (plan.position.head, Mark::of(plan)));
        failure.map_or(Ok(repaired), Err)
    }

    /// The bytes of a projection; for a region, of that alone.
    pub fn render(&mut self, plan: &Plan, projection: Projection) -> Result<Option<Vec<u8>>> {
        if projection == Projection::History {
            let name = self.name.clone();
            let view = View { name: name.as_str(), plan, blob: &|_| None };
            return Ok(projection.render(view, self.events()?));
        }
        Ok(self.view(plan, |view| projection.render(view, &[])))
    }

    pub fn view<T>(&self, plan: &Plan, look: impl FnOnce(View) -> T) -> T {
        look(View { name: self.name.as_str(), plan, blob: &|hash| self.blob(hash) })
    }

    fn make(&mut self, Fix { file, change, .. }: &Fix) -> Result<()> {
        let written = match change {
            Change::Keep => Ok(()),
            Change::Lost => return Ok(()),
            Change::Failed(error) => return Err(error.clone()),
            Change::Append(text) => self.folder.append(file, text.as_bytes()),
            Change::Discard(displaced) => {
                displaced.iter().try_for_each(|old| self.keep(file, old))?;
                self.folder.remove(file)
            }
            Change::Write { bytes, displaced } => {
                displaced.iter().try_for_each(|old| self.keep(file, old))?;
                self.folder.replace(file, bytes, must_survive(file))
            }
        };
        if file == JOURNAL {
            let journal = &mut self.cache.journal;
            journal.exact = written.is_ok();
            if journal.exact {
                (journal.faults, journal.has_stray_bytes) = (Vec::new(), false);
                (journal.has_strangers, journal.is_short) = (false, false);
                journal.stamp = self.folder.stamp(JOURNAL);
            }
        } else if written.is_ok()
            && (Projection::named(file).is_some() || shipyard::File::named(file).is_some())
        {
            self.restamp(file);
        }
        Ok(written?)
    }

    pub fn restamp(&mut self, file: &str) {
        match self.folder.stamp(file) {
            Some(stamp) => self.cache.files.stamps.insert(file.into(), stamp),
            None => self.cache.files.stamps.remove(file),
        };
    }

    /// Puts bytes in `salvage/` before they are overwritten, and says where.
    pub fn keep(&self, file: &str, bytes: &[u8]) -> Result<()> {
        let ledger = self.session.ledger;
        // What a merge brought in may hold redacted text, and git has those bytes anyway.
        if self.cache.summary.position.redactions > 0 && ledger.git(self.folder.path()).holds(file)
        {
            return Ok(());
        }
        let kept =
            ledger.display(&self.session.store().salvage(self.name.as_str(), file, bytes)?);
        let mut notice = format!("What {file} held is kept as {kept}.");
        if file == "state.json" && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok() {
            let import = self.name.command(&format!("import {}", quote(&kept)));
            notice +=
                &format!(" An edit changes nothing by itself; `{import}` adopts it as an event.");
        }
        ledger.notice(notice);
        Ok(())
    }
}

/// Whether this is what a power cut leaves of a generated file: nothing, or a hole of zeros.
pub(crate) fn is_torn(bytes: &[u8]) -> bool {
    bytes.is_empty() || bytes.windows(4).any(|run| run == [0; 4])
}

/// Only a file that is planlog's alone needs no sync: the log shows when it is wrong.
fn must_survive(file: &str) -> Survives {
    match Projection::named(file).or(shipyard::File::named(file).map(Projection::Shipyard)) {
        Some(Projection::Shipyard(shipyard::File::Issues)) => Survives::New,
        Some(shared) if shared.is_region() || shared == Projection::Memory => Survives::OldOrNew,
        // The store may not have committed what it has just taken in from there.
        None if file == JOURNAL => Survives::OldOrNew,
        None if !file.starts_with(BLOBS) => Survives::New,
        _ => Survives::Anything,
    }
}

/// A file with a generated region, taken apart. UTF-8 is left exactly as it is, line ends included.
pub(crate) fn parts(file: &str, bytes: &[u8]) -> Result<Parts> {
    let text = str::from_utf8(bytes).map(Into::into).or_else(|_| decode(bytes));
    let text = text.map_err(|error| unreadable(file, error))?;
    Ok(Parts::of(&text))
}
