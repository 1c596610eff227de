//! A plan's home: the one checkout whose files commands act on, from any worktree.

use std::path::PathBuf;

use planlog_format::BlobHash;
use planlog_store::Access;
use planlog_workflow::{Code, DocName, Plan, count};

use crate::open::{Files, Open};
use crate::repair::NothingSetAside;
use crate::{Error, Ledger, PlanName, Result, facts, repo};

impl Ledger {
    /// The plan's home, after making it this checkout if `here`.
    pub fn home(&self, name: Option<&PlanName>, here: bool) -> Result<(PlanName, PathBuf)> {
        self.session(if here { Access::Write } else { Access::Read }, |session| {
            let (old, checkout) = (session.choose(name)?, &self.repo.checkout);
            if !here || old.record.home == *checkout {
                return Ok((old.name, old.record.home));
            }
            old.check_writable()?;
            // The plan goes on from where it stood, whatever this checkout's journal lacks.
            if let Some(mut moved) =
                Open::reconciled(session, &old.name, checkout, Files::default(), &NothingSetAside)?
            {
                let plan = moved.write_out()?;
                moved.update_documents(&plan)?;
            }
            Ok((old.name, checkout.clone()))
        })
    }
}

impl Open<'_, '_> {
    /// Refuses a write from another worktree that would not mean what its author thinks.
    pub fn check_from_elsewhere(&self, plan: &Plan) -> Result<()> {
        let (checkout, home) = (&self.session.ledger.repo.checkout, self.record.home.display());
        if self.record.home == *checkout {
            return Ok(());
        }
        if !self.record.just_set_aside.is_empty() {
            let events = count(self.record.just_set_aside.len(), "event");
            let message = format!(
                "the plan's home, {home}, has just set {events} aside, as a branch switch or a stash does"
            );
            let hint = "Switch back there, or run `planlog status` there to go on without them.";
            return Err(Error::new(Code::Elsewhere, message, hint));
        }
        let copy = repo::folder(checkout, &self.name)?;
        for name in plan.document_names() {
            let here = match copy.read_document(name.as_str()) {
                Ok(Some(here)) => here,
                Err(error @ planlog_store::Error::Io { .. }) => return Err(error.into()),
                _ => continue,
            };
            let there = self.folder.read_document(name.as_str()).ok().flatten();
            if !is_recorded(plan, name, &here)
                && there.and_then(|bytes| text(name, bytes)) != text(name, here)
            {
                let message = format!(
                    "this worktree's copy of {name} was edited, but the plan's files are those in {home}"
                );
                let hint = "Make the edit there too, or run `planlog home --here` to move the plan to this worktree.";
                return Err(Error::new(Code::Elsewhere, message, hint));
            }
        }
        Ok(())
    }

    /// A command in the home has seen, and so accepts, what a branch switch there has set aside.
    pub fn accept_set_aside(&mut self) -> Result<()> {
        let is_home = self.record.home == self.session.ledger.repo.checkout;
        if is_home && !self.record.just_set_aside.is_empty() {
            self.record.just_set_aside.clear();
            self.session.store().set_record(&self.record)?;
        }
        Ok(())
    }

    /// Replaces each document that is merely an older recorded version.
    fn update_documents(&self, plan: &Plan) -> Result<()> {
        for (name, (version, _)) in
            plan.documents.iter().filter(|(name, _)| !facts::has_region(name.as_str()))
        {
            let hash = self.folder.read_document(name.as_str())?.map(|bytes| BlobHash::of(&bytes));
            let is_older =
                hash.is_some_and(|hash| hash != version.blob && plan.blobs.contains_key(&hash));
            if let Some(bytes) = self.blob(version.blob).filter(|_| is_older) {
                self.folder.write(name.as_str(), &bytes)?;
            }
        }
        Ok(())
    }
}

fn text(name: &DocName, bytes: Vec<u8>) -> Option<BlobHash> {
    facts::read(name, bytes, None)
        .ok()
        .filter(|(draft, _)| !draft.blank)
        .map(|(draft, _)| draft.version.text)
}

/// Whether this is some version that the log has, or holds nothing of the author's.
fn is_recorded(plan: &Plan, name: &DocName, bytes: &[u8]) -> bool {
    facts::read(name, bytes.into(), None).is_ok_and(|(draft, _)| {
        let blob = draft.version.blob;
        let is_current =
            plan.document(name.as_str()).is_some_and(|known| known.text == draft.version.text);
        draft.blank
            || is_current
            || plan.blobs.contains_key(&blob)
            || plan.redacted.contains_key(&blob)
    })
}
