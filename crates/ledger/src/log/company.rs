//! Who else is at work in a checkout, and so may have changed its files.

use planlog_format::EventId;
use planlog_workflow::{Plan, Purpose, Unit};

use super::Session;
use crate::code::{Baseline, Baselines, Company};
use crate::error::Result;

/// Nobody is taken to be working on a plan that has had no event for this long.
const IDLE_SECONDS: u64 = 12 * 60 * 60;

impl<'a> Session<'a> {
    /// The company of the work on `unit`, or with no unit, of the plan's execution as a whole.
    pub fn company(&'a self, plan: &Plan, unit: Option<&Unit>) -> Result<Company> {
        let mut company = Company::default();
        for other in Baselines::of(self.env).all() {
            let is_given_up = other.unit.is_some() && other.claim.is_none();
            if other.is_finished || is_given_up {
                continue;
            }
            if other.plan != plan.position.origin {
                self.add_other_plan(&mut company, other, unit.is_some())?;
            } else if let (Some(own), Some(id), Some(claim)) = (unit, &other.unit, other.claim)
                && own.id != *id
                && is_at_work(plan, id, claim)
            {
                company.disputes_the_rest = true;
                company.owned.extend(other.owned);
            }
        }
        company.rival_plans.sort();
        company.rival_plans.dedup();
        Ok(company)
    }

    fn add_other_plan(
        &'a self,
        company: &mut Company,
        other: Baseline,
        is_for_unit: bool,
    ) -> Result<()> {
        let Ok(name) = other.name.parse() else { return Ok(()) };
        let Some(log) = self.find_or_leave_out(&name)? else { return Ok(()) };
        let position = &log.summary.position;
        if position.origin != other.plan
            || !position.is_in(Purpose::Execute)
            || log.summary.state.is_closed()
        {
            return Ok(());
        }
        let is_rival = match other.unit {
            // A unit that names its files strays from them less than work that names none.
            Some(_) => is_for_unit || other.owned.is_empty(),
            None => log.summary.work.is_none(),
        };
        let is_idle = self.env.now().seconds_since(position.updated) > IDLE_SECONDS;
        if is_rival && !position.paused && !is_idle {
            company.disputes_the_rest = true;
            company.rival_plans.push(other.name);
        }
        company.owned.extend(other.owned);
        Ok(())
    }
}

/// Whether `claim` on the unit `id` is in force, or has only just been finished.
fn is_at_work(plan: &Plan, id: &str, claim: EventId) -> bool {
    plan.work.units.get(id).is_some_and(|progress| {
        progress.claims.iter().any(|held| held.event == claim)
            || progress.results.iter().any(|result| result.claim == claim)
    })
}
