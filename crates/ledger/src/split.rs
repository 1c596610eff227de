//! Two clones gave one name to different plans, and a merge put both in one folder. The plan
//! with the lower id keeps the name, and the other becomes `NAME-2`.

use planlog_format::{Entry, EventId};
use planlog_render::Projection;
use planlog_store::{Folder, JOURNAL};
use planlog_workflow::{DocName, Event, Plan};

use crate::input::is_conflicted;
use crate::open::{Files, Open, Trust};
use crate::repair::NothingSetAside;
use crate::{PlanName, Result, growth, repo};

impl Open<'_, '_> {
    /// Moves every other plan out of this folder. The journal is left for last, by the caller, so
    /// that an interrupted split starts again.
    pub fn split(&mut self, own: &Plan) -> Result<()> {
        let chain = growth::chain(&self.folder.read(JOURNAL)?.unwrap_or_default());
        for (origin, ids) in chain.plans().into_iter().skip(1) {
            let entries = || chain.entries.iter().filter(|entry| ids.contains(&entry.id()));
            let Some(other) =
                Plan::replay(&entries().cloned().map(Event::from).collect::<Vec<_>>())
            else {
                continue;
            };
            let (name, home) = (self.name_for(origin)?, &self.record.home);
            let folder = repo::folder_on(home, other.position.shelf, &name)?;
            for (hash, bytes) in
                other.blobs.keys().filter_map(|&hash| Some((hash, self.blob(hash)?)))
            {
                if !other.blobs[&hash] {
                    folder.write(&Folder::blob_name(hash), &bytes)?;
                }
            }
            if folder.stamp(JOURNAL).is_none() {
                folder.write(JOURNAL, entries().map(Entry::line).collect::<String>().as_bytes())?;
            }
            self.part_with(own, &other, &folder)?;
            if let Some(mut moved) =
                Open::reconciled(self.session, &name, home, Files::default(), &NothingSetAside)?
            {
                moved.write_out()?;
            }
            self.session
                .ledger
                .notice(format!("Two plans were named {}. One of them is now {name}.", self.name));
        }
        Ok(())
    }

    /// `NAME-2` or the next free name, unless an earlier split gave this plan one already.
    fn name_for(&self, origin: EventId) -> Result<PlanName> {
        for name in self
            .session
            .names()?
            .into_iter()
            .filter(|name| name.as_str().starts_with(self.name.as_str()))
        {
            if name != self.name
                && Open::find(self.session, &name, Trust::Caches)?
                    .is_some_and(|open| open.record.origin == origin)
            {
                return Ok(name);
            }
        }
        self.session.free_name(&self.name, "")
    }

    /// Hands over the files that only `other` has. Where git mixed two plans' documents, each
    /// gets its recorded one back.
    fn part_with(&self, own: &Plan, other: &Plan, theirs: &Folder) -> Result<()> {
        for name in other.documents.keys().map(DocName::as_str) {
            let Some(bytes) = self.folder.read_document(name)? else { continue };
            if is_conflicted(&bytes) {
                self.keep(name, &bytes)?;
            } else if own.document(name).is_none() {
                theirs.write(name, &bytes)?;
            } else {
                continue;
            }
            self.folder.remove(name)?;
        }
        let blobs = other
            .blobs
            .keys()
            .filter(|hash| !own.blobs.contains_key(hash))
            .map(|hash| Folder::blob_name(*hash));
        let backups =
            other.spec.backups.keys().filter(|revision| !own.spec.backups.contains_key(revision));
        let files = blobs.chain(backups.map(|revision| Projection::Backup(*revision).file_name()));
        for file in files.filter(|file| self.folder.stamp(file).is_some()) {
            self.folder.remove(&file)?;
        }
        Ok(())
    }
}
