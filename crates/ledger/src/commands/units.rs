//! Claims on work units, and what a worker changed in its checkout while it held a claim. Git is
//! asked outside the lock, so workers do not wait for each other's checkouts.

use planlog_format::EventId;
use planlog_workflow::{
    Action, Board, Claim, Command, Evidence, Plan, TakeOver, Unit, UnitCommand,
};

use crate::code::{Baseline, Baselines, Start, Work, evidence_since};
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::write::{Outcome, Request};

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
        let start = Start::now(&self.env)?;
        let claim = UnitCommand::Claim { unit, commit: start.commit.clone(), take_over };
        let outcome = self.write(name, writer, &Request::Command(Command::Unit(claim)))?;
        if let Some(event) = outcome.events.last()
            && let Some(Action::UnitClaimed { unit, replaces, .. }) = event.action()
            && let Ok(unit) = outcome.plan.unit(unit)
        {
            self.begin_work(outcome.plan.position.origin, unit, event.id(), replaces, start);
        }
        Ok(outcome)
    }

    /// The unit that the writer means to finish, and what they have changed since they claimed it.
    /// It stores nothing, and is refused unless the writer holds the unit.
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
        let evidence = evidence_since(&self.env, &self.work_on(&plan, unit, claim)?)?;
        Ok((unit.clone(), evidence))
    }

    /// Keeps the baseline of a new `claim`. What was written for the unit under an earlier claim in
    /// this checkout stays the unit's.
    fn begin_work(
        &self,
        plan: EventId,
        unit: &Unit,
        claim: EventId,
        replaces: &[EventId],
        now: Start,
    ) {
        let baselines = Baselines::of(&self.env);
        let (start, first_start) = match baselines.get(plan, Some(&unit.id)) {
            None => (now, None),
            Some(earlier) if earlier.claim.is_some_and(|claim| replaces.contains(&claim)) => {
                (earlier.start, earlier.first_start)
            }
            // Nobody held the unit meanwhile, so only its own files can be taken for its work.
            Some(earlier) => (now, earlier.first_start.or(Some(earlier.start))),
        };
        baselines.put(&Baseline {
            plan,
            unit: Some(unit.id.clone()),
            owned: unit.files.clone(),
            claim: Some(claim),
            start,
            first_start,
        });
    }

    fn work_on<'p>(&self, plan: &Plan, unit: &'p Unit, claim: &Claim) -> Result<Work<'p>> {
        let baselines = Baselines::of(&self.env);
        let origin = plan.position.origin;
        let mut own = None;
        let mut owned_by_others = Vec::new();
        let mut has_company = false;
        for baseline in baselines.all() {
            let (Some(other_claim), Some(other)) = (baseline.claim, &baseline.unit) else {
                continue;
            };
            if other_claim == claim.event {
                own = Some(baseline);
            } else if baseline.plan != origin {
                owned_by_others.extend(baseline.owned);
            } else if is_at_work(plan, other, other_claim) {
                has_company = true;
                owned_by_others.extend(baseline.owned);
            }
        }
        let (start, first_start) = match own {
            Some(own) => (own.start, own.first_start),
            None => (self.start_elsewhere(claim)?, None),
        };
        let changes_of_others = baselines.changes_of_others(origin, Some(&unit.id));
        Ok(Work {
            unit: Some(unit),
            start,
            first_start,
            owned_by_others,
            has_company,
            changes_of_others,
        })
    }

    /// The start of a claim that was made in another checkout. If this clone lacks its commit, only
    /// what is uncommitted can be known as the worker's.
    fn start_elsewhere(&self, claim: &Claim) -> Result<Start> {
        let (Some(commit), Some(_)) = (&claim.commit, &self.env.repo.tree) else {
            return Ok(Start::default());
        };
        let git = Git::at(self.checkout());
        Ok(Start::at_commit(match git.commit(commit)? {
            Some(known) => Some(known),
            None => git.commit("HEAD")?,
        }))
    }

    /// Ends or suspends the baselines of the work that a write has ended.
    pub(super) fn update_baselines(&self, Outcome { plan, events, status, .. }: &Outcome) {
        let origin = plan.position.origin;
        let mut actions = events.iter().filter_map(|event| event.action());
        let Some(action) = actions.rfind(|action| !action.only_records()) else { return };
        let baselines = Baselines::of(&self.env);
        if let Some(evidence) = action.evidence() {
            baselines.finish(origin, action.unit(), &evidence.changes);
        } else if let Action::UnitFailed { unit, .. } | Action::UnitReleased { unit, .. } = action
            && let Some(baseline) = baselines.get(origin, Some(unit))
        {
            baselines.put(&Baseline { claim: None, ..baseline });
        }
        if status.summary.state.is_closed() {
            for baseline in baselines.all().iter().filter(|baseline| baseline.plan == origin) {
                baselines.finish(origin, baseline.unit.as_deref(), &[]);
            }
        }
    }
}

/// Whether `claim` on the unit `id` is in force, or has only just been finished.
fn is_at_work(plan: &Plan, id: &str, claim: EventId) -> bool {
    plan.work.units.get(id).is_some_and(|progress| {
        progress.claims.iter().any(|held| held.event == claim)
            || progress.results.iter().any(|result| result.claim == claim)
    })
}
