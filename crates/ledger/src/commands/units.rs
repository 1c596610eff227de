//! Claims on work units, and what a worker changed in its checkout while it held a claim.
//!
//! A claim's baseline is how the checkout stood when the claim was made. It is a file in the
//! store's folder. Git is asked outside the lock, so workers do not wait for each other's
//! checkouts.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use planlog_format::EventId;
use planlog_workflow::{Board, Claim, Command, Event, Evidence, Plan, TakeOver, Unit, UnitCommand};

use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::tree::Tree;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::write::{Outcome, Request};

/// How many changed files an event lists.
const MAX_LISTED_FILES: usize = 200;

impl Ledger {
    /// Claims `unit` for the writer, or with `None` a unit that is ready. `take_over` is for a unit
    /// that another worker holds. The checkout's present state is noted, for [`Self::evidence`].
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
        if let Some(event) = outcome.events.last() {
            self.save_baseline(event.id(), &tree);
        }
        Ok(outcome)
    }

    /// The unit that the writer means to finish, and the files that they have changed since they
    /// claimed it. It stores nothing, and is refused unless the writer holds the unit.
    ///
    /// The evidence is empty if the writer's key has been used, since the write will be a repeat.
    pub fn evidence(
        &self,
        name: Option<&PlanName>,
        writer: &Writer,
        unit: &str,
    ) -> Result<(Unit, Evidence)> {
        let (plan, actor, other_work) = self.read(&Target::now(name.cloned()), |reader| {
            let plan = reader.log.load()?;
            let other_work = reader.log.other_work(&plan)?;
            let (actor, _) = reader.log.session().identify(writer)?;
            Ok((plan, actor, other_work))
        })?;
        if writer.key.as_ref().is_some_and(|key| plan.keys.contains_key(key)) {
            return Ok((plan.unit(unit)?.clone(), Evidence::default()));
        }
        let (unit, claim) = Board::new(&plan, &other_work).held_unit(Some(&actor), unit)?;
        let now = self.env.tree(&self.env.repo.checkout, true)?;
        let at_claim = self.tree_at_claim(claim, &now)?;
        let mut files = now.changed_since(&at_claim)?;

        // In a shared checkout, or after a merge, the other workers' changes are here too.
        let neighbours = self.units_worked_on_here(&plan, unit, claim, &now);
        let own_changes = self.own_changes(&plan, &at_claim, &now)?;
        files.retain(|file| {
            unit.owns(file)
                || (own_changes.contains(file) && !neighbours.iter().any(|other| other.owns(file)))
        });

        let outside = files.iter().filter(|file| !unit.files.is_empty() && !unit.owns(file));
        let evidence = Evidence {
            commit: now.commit,
            outside: outside.take(MAX_LISTED_FILES).cloned().collect(),
            unlisted: files.len().saturating_sub(MAX_LISTED_FILES),
            files: files.into_iter().take(MAX_LISTED_FILES).collect(),
            ..Evidence::default()
        };
        Ok((unit.clone(), evidence))
    }

    /// The claim's baseline, if the claim was made in this checkout. Otherwise only the claim's
    /// commit is known.
    fn tree_at_claim(&self, claim: &Claim, now: &Tree) -> Result<Tree> {
        if let Some(baseline) = self.baseline_here(claim) {
            return Ok(baseline);
        }
        match &claim.commit {
            Some(commit) if self.env.repo.tree.is_some() => {
                // A claim that was made in another clone may name a commit that this one lacks.
                let known = Git::at(&self.env.repo.checkout).commit(commit)?;
                Ok(Tree { commit: known.or_else(|| now.commit.clone()), ..Tree::default() })
            }
            _ => Ok(Tree::default()),
        }
    }

    /// The units other than `own` that are claimed in this checkout, or that were finished on its
    /// present commit since `claim` was made.
    fn units_worked_on_here<'p>(
        &self,
        plan: &'p Plan,
        own: &Unit,
        claim: &Claim,
        now: &Tree,
    ) -> Vec<&'p Unit> {
        let mut units = Vec::new();
        for other in plan.spec.units().iter().filter(|other| other.id != own.id) {
            let Some(progress) = plan.work.units.get(&other.id) else { continue };
            let is_claimed_here =
                progress.claims.iter().any(|claim| self.baseline_here(claim).is_some());
            let was_finished_here =
                progress.finished > Some(claim.since) && progress.commit == now.commit;
            if is_claimed_here || was_finished_here {
                units.push(other);
            }
        }
        units
    }

    /// The files with uncommitted changes, and those changed by commits that neither the claim nor
    /// any finished unit had.
    fn own_changes(&self, plan: &Plan, at_claim: &Tree, now: &Tree) -> Result<BTreeSet<String>> {
        let mut files: BTreeSet<_> = now.changed.keys().cloned().collect();
        if let Some(tip) = &now.commit {
            let finished = plan.work.units.values().filter_map(|unit| unit.commit.as_deref());
            let others = finished.chain(at_claim.commit.as_deref());
            files.extend(Git::at(&self.env.repo.checkout).committed(tip, others)?);
        }
        Ok(files)
    }

    /// A failure is ignored: with no baseline, files that were already changed before the claim are
    /// merely counted as the worker's.
    fn save_baseline(&self, claim: EventId, tree: &Tree) {
        let Ok(bytes) = serde_json::to_vec(tree) else { return };
        let path = self.baseline_path(claim);
        if let Some(folder) = path.parent() {
            let _ = fs::create_dir_all(folder);
        }
        let _ = fs::write(&path, bytes);
    }

    /// Removes the baselines of the claims that `events` have ended.
    pub(super) fn remove_baselines(&self, events: &[Event]) {
        for (envelope, action) in events.iter().filter_map(Event::known) {
            if action.unit().is_some() {
                for claim in &envelope.causes {
                    let _ = fs::remove_file(self.baseline_path(*claim));
                }
            }
        }
    }

    /// The claim's baseline, unless it is missing or is of another checkout.
    fn baseline_here(&self, claim: &Claim) -> Option<Tree> {
        let bytes = fs::read(self.baseline_path(claim.event)).ok()?;
        let baseline: Option<Tree> = serde_json::from_slice(&bytes).ok();
        baseline.filter(|tree| tree.root == self.env.repo.checkout)
    }

    fn baseline_path(&self, claim: EventId) -> PathBuf {
        self.store_folder().join("claims").join(claim.to_string())
    }
}
