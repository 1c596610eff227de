//! Claims, and what a worker changed in its checkout while it held one.
//!
//! Git is asked before the lock is taken, so that workers do not wait for each other's checkouts.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use planlog_format::EventId;
use planlog_workflow::*;

use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::tree::Tree;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::write::{Outcome, Request};

/// How many changed files an event lists.
const LISTED: usize = 200;

impl Ledger {
    pub fn claim(
        &self,
        name: Option<&PlanName>,
        writer: &Writer,
        unit: Option<String>,
        take_over: Option<TakeOver>,
    ) -> Result<Outcome> {
        self.env.check_claims_are_shared()?;
        let tree = self.env.tree(&self.env.repo.checkout, true)?;
        let claim = UnitCommand::Claim { unit, commit: tree.commit.clone(), take_over };
        let outcome = self.write(name, writer, &Request::Command(Command::Unit(claim)))?;
        if let Some((event, bytes)) = outcome.events.last().zip(serde_json::to_vec(&tree).ok()) {
            // Without it, files that were dirty before the claim are merely counted as changed.
            let path = self.baseline(event.id());
            let _ = path.parent().map(fs::create_dir_all).map(|_| fs::write(&path, bytes));
        }
        Ok(outcome)
    }

    /// The unit that `writer` means to finish, and what they have changed for it.
    pub fn evidence(
        &self,
        name: Option<&PlanName>,
        writer: &Writer,
        unit: &str,
    ) -> Result<(Unit, Evidence)> {
        let (plan, actor, other) = self.read(&Target::now(name.cloned()), |reader| {
            let plan = reader.log.load()?;
            let other = reader.log.other_work(&plan)?;
            Ok((plan, reader.log.session().identify(writer)?.0, other))
        })?;
        if writer.key.as_ref().is_some_and(|key| plan.keys.contains_key(key)) {
            return Ok((plan.unit(unit)?.clone(), Evidence::default()));
        }
        let (unit, claim) = Board::new(&plan, &other).held_unit(Some(&actor), unit)?;
        let (checkout, now) =
            (&self.env.repo.checkout, self.env.tree(&self.env.repo.checkout, true)?);
        let then = self.baseline_of(claim).filter(|then| then.root == *checkout);
        let then = match (then, &claim.commit) {
            (Some(then), _) => then,
            // A claim that was made in another clone may name a commit that this one lacks.
            (None, Some(commit)) if self.env.repo.tree.is_some() => {
                match Git::at(checkout).commit(commit)? {
                    Some(commit) => Tree { commit: Some(commit), ..Tree::default() },
                    None => Tree { commit: now.commit.clone(), ..Tree::default() },
                }
            }
            (None, _) => Tree::default(),
        };
        let mut files = self.env.changed_between(&then, &now)?;

        // In a shared checkout, or after a merge, the other workers' changes are here too.
        let mut theirs = Vec::new();
        for other in plan.spec.units().iter().filter(|other| other.id != unit.id) {
            let Some(progress) = plan.work.units.get(&other.id) else { continue };
            let is_here =
                |claim| self.baseline_of(claim).is_some_and(|tree| tree.root == *checkout);
            if progress.claims.iter().any(is_here)
                || progress.finished > Some(claim.since) && progress.commit == now.commit
            {
                theirs.push(other);
            }
        }
        let finished = plan.work.units.values().filter_map(|progress| progress.commit.as_deref());
        let mut own: BTreeSet<_> = now.changed.keys().cloned().collect();
        if let Some(new) = &now.commit {
            own.extend(Git::at(checkout).committed(new, finished.chain(then.commit.as_deref()))?);
        }
        files.retain(|file| {
            unit.owns(file) || (own.contains(file) && !theirs.iter().any(|other| other.owns(file)))
        });

        let outside = files.iter().filter(|file| !unit.files.is_empty() && !unit.owns(file));
        let evidence = Evidence {
            commit: now.commit,
            outside: outside.take(LISTED).cloned().collect(),
            unlisted: files.len().saturating_sub(LISTED),
            files: files.into_iter().take(LISTED).collect(),
            check: None,
        };
        Ok((unit.clone(), evidence))
    }

    /// Removes the baselines of the claims that `events` have ended.
    pub(crate) fn forget_claims(&self, events: &[Event]) {
        let about_units =
            events.iter().filter_map(Event::known).filter(|(_, action)| action.unit().is_some());
        for claim in about_units.flat_map(|(envelope, _)| &envelope.causes) {
            let _ = fs::remove_file(self.baseline(*claim));
        }
    }

    fn baseline_of(&self, claim: &Claim) -> Option<Tree> {
        serde_json::from_slice(&fs::read(self.baseline(claim.event)).ok()?).ok()
    }

    fn baseline(&self, claim: EventId) -> PathBuf {
        self.store_folder().join("claims").join(claim.to_string())
    }
}
