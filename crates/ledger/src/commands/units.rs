//! Claims on work units, and what a worker changed in its checkout while it held a claim. Git is
//! asked outside the lock, so workers do not wait for each other's checkouts.

use planlog_format::EventId;
use planlog_workflow::{
    Action, Board, Claim, Command, Evidence, Plan, TakeOver, Unit, UnitCommand,
};

use crate::code::{Baseline, Baselines, Company, Start, Work, evidence_since};
use crate::env::Env;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::write::{Outcome, Request, outside_units};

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
            self.begin_work(&outcome, unit, event.id(), replaces, start);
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
        let (plan, actor, other_work, company) =
            self.read(&Target::now(name.cloned()), |reader| {
                let plan = reader.log.load()?;
                let other_work = reader.log.other_work(&plan)?;
                let (actor, _) = reader.log.session().identify(writer)?;
                let company = reader.log.session().company(&plan, Some(plan.unit(unit)?))?;
                Ok((plan, actor, other_work, company))
            })?;
        if writer.key.as_ref().is_some_and(|key| plan.keys.contains_key(key)) {
            return Ok((plan.unit(unit)?.clone(), Evidence::default()));
        }
        let (unit, claim) = Board::new(&plan, &other_work).unit_to_finish(Some(&actor), unit)?;
        let Some(claim) = claim else { return Ok((unit.clone(), Evidence::default())) };
        let evidence =
            evidence_since(&self.env, &work_on(&self.env, &plan, unit, claim, company)?)?;
        Ok((unit.clone(), evidence))
    }

    /// Keeps the baseline of a new `claim`. What was written for the unit under an earlier claim in
    /// this checkout stays the unit's.
    fn begin_work(
        &self,
        Outcome { plan, status, .. }: &Outcome,
        unit: &Unit,
        claim: EventId,
        replaces: &[EventId],
        now: Start,
    ) {
        let baselines = Baselines::of(&self.env);
        let mut baseline = Baseline {
            unit: Some(unit.id.clone()),
            owned: unit.files.clone(),
            claim: Some(claim),
            ..Baseline::new(&status.name, &plan.position, now)
        };
        let earlier = baselines.get(baseline.plan, Some(&unit.id));
        let Some(earlier) = earlier.filter(|earlier| !earlier.is_finished) else {
            return baselines.begin(&baseline);
        };
        if earlier.claim.is_some_and(|claim| replaces.contains(&claim)) {
            (baseline.start, baseline.first_start) = (earlier.start, earlier.first_start);
        } else {
            // Nobody held the unit meanwhile, so only its own files can be taken for its work.
            baseline.first_start = earlier.first_start.or(Some(earlier.start));
        }
        baselines.put(&baseline);
    }
}

/// Ends, suspends or takes up again the baselines of the work that a write has touched.
pub(crate) fn update_baselines(env: &Env, Outcome { plan, events, status, .. }: &Outcome) {
    let origin = plan.position.origin;
    let actions = events.iter().filter_map(|event| event.action());
    let last_change = actions.clone().rfind(|action| !action.only_records());
    let baselines = Baselines::of(env);
    let mut unclaimed = Vec::new();
    for action in actions {
        let Some(evidence) = action.evidence() else { continue };
        if action.has_inferred_evidence() {
            unclaimed.extend(evidence.changes.iter().cloned());
        } else {
            baselines.finish(origin, action.unit(), &evidence.changes);
        }
    }
    if !unclaimed.is_empty() {
        baselines.tell_others(origin, &unclaimed);
    }
    let Some(action) = last_change else {
        return;
    };
    let of_plan = || baselines.all().into_iter().filter(|baseline| baseline.plan == origin);
    if let Action::UnitFailed { unit, .. } | Action::UnitReleased { unit, .. } = action
        && let Some(baseline) = baselines.get(origin, Some(unit))
    {
        baselines.put(&Baseline { claim: None, ..baseline });
    } else if let Action::Undone { .. } = action {
        for baseline in of_plan() {
            if let Some(claim) = claim_taken_up_again(plan, &baseline) {
                baselines.put(&Baseline { claim: Some(claim), is_finished: false, ..baseline });
            }
        }
    }
    outside_units::follow_pause(env, plan);
    if status.summary.state.is_closed() {
        for baseline in of_plan().filter(|baseline| !baseline.is_finished) {
            baselines.finish(origin, baseline.unit.as_deref(), &[]);
        }
    }
}

/// The work that has been done on `unit` under `claim`.
pub(crate) fn work_on<'p>(
    env: &Env,
    plan: &Plan,
    unit: &'p Unit,
    claim: &Claim,
    company: Company,
) -> Result<Work<'p>> {
    let baselines = Baselines::of(env);
    let origin = plan.position.origin;
    let own = baselines.get(origin, Some(&unit.id));
    let (start, first_start) = match own.filter(|own| own.claim == Some(claim.event)) {
        Some(own) => (own.start, own.first_start),
        None => (start_elsewhere(env, claim)?, None),
    };
    let changes_of_others = baselines.changes_of_others(origin, Some(&unit.id));
    Ok(Work { unit: Some(unit), start, first_start, company, changes_of_others })
}

/// The start of a claim that was made in another checkout. If this clone lacks its commit, only
/// what is uncommitted can be known as the worker's.
fn start_elsewhere(env: &Env, claim: &Claim) -> Result<Start> {
    let (Some(commit), Some(_)) = (&claim.commit, &env.repo.tree) else {
        return Ok(Start::default());
    };
    let git = Git::at(env.checkout());
    Ok(Start::at_commit(match git.commit(commit)? {
        Some(known) => Some(known),
        None => git.commit("HEAD")?,
    }))
}

/// The claim of a unit's baseline, if its end has been undone.
fn claim_taken_up_again(plan: &Plan, baseline: &Baseline) -> Option<EventId> {
    let claims = &plan.work.units.get(baseline.unit.as_ref()?)?.claims;
    let is_same = |held: &&Claim| match baseline.claim {
        Some(claim) => claim == held.event,
        None => baseline.start.commit == held.commit,
    };
    claims.iter().find(is_same).map(|held| held.event)
}
