//! What to do now in a plan, with all that depends on the settings, other plans and the caller.

use planlog_documents::test_cases;
use planlog_format::{Actor, Channel};
use planlog_render::{Sources, brief};
use planlog_store::Access;
use planlog_workflow::{DocName, Due, Next, Purpose, Summary};

use crate::env::identity::Writer;
use crate::error::Result;
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};
use crate::registry;

/// A unit that is claimed, as its holder needs to see it.
pub struct HeldUnit {
    /// What to do, how the result is judged, and what is known that bears on it.
    pub brief: String,
    /// How to report the unit as finished, or as failed.
    pub next: Next,
    /// Who holds the unit.
    pub holder: Actor,
}

impl Ledger {
    /// What to do now in a plan. To [`PlanStatus::due`] it adds the assessments that the settings
    /// ask for.
    pub fn next(&self, status: &PlanStatus) -> Result<Next> {
        if let Some(assessment) = Next::assessment(&status.summary)
            && self.env.settings(None)?.assessments
        {
            return Ok(assessment);
        }
        Ok(status.due())
    }

    /// Adds to `next` what takes longer to find out: what its workflow reads from files and git, and
    /// advice from other plans. Its command stays the same.
    pub fn explained(&self, status: &PlanStatus, next: Next) -> Result<Next> {
        let summary = &status.summary;
        let mut next = registry::driver(&summary.position.flow).explain_next(self, status, next)?;
        if next.due == Due::Review
            && summary.position.is_in(Purpose::Premortem)
            && let Some(name) = self.plan_with_needless_premortem(summary)?
        {
            next.instruction += &format!(
                " In {name}, which had the same risks, earlier reviews had covered over 80% of this; \
                 consider skipping it."
            );
        }
        Ok(next)
    }

    /// The unit that `writer` holds, if work on it is what is due from them.
    pub fn unit_held_by(&self, status: &PlanStatus, writer: &Writer) -> Result<Option<HeldUnit>> {
        let summary = &status.summary;
        let Some(work) = &summary.work else { return Ok(None) };
        // An edit that would need approval does not count yet, and stops no work that is under way.
        let is_approved = summary.position.is_spec_up_for_approval();
        let due = if is_approved { status.due_by_the_log() } else { status.due() };
        if work.claims.is_empty() || due.due != Due::Execute {
            return Ok(None);
        }
        let (caller, _) = self.session(Access::Read, |session| session.identify(writer))?;
        let Some((id, claim)) = work.claims.iter().find(|(_, claim)| claim.holder == caller) else {
            return Ok(None);
        };
        let mut held = self.held_unit(status, id, &caller, writer.channel)?;
        if claim.outdated {
            held.next = Next::for_outdated_claim(id, &caller);
        }
        Ok(Some(held))
    }

    /// The unit `id`, for a `holder` who gives commands through `channel`.
    pub fn held_unit(
        &self,
        status: &PlanStatus,
        id: &str,
        holder: &Actor,
        channel: Channel,
    ) -> Result<HeldUnit> {
        self.read(&Target::now(Some(status.name.clone())), |reader| {
            let plan = reader.log.load()?;
            let unit = plan.unit(id)?;
            let tests = plan.document(DocName::TESTS);
            let sources = Sources {
                spec: self.display(&status.path_of(plan.position.spec_file.as_str())),
                criteria: reader.success_criteria(&plan),
                tests: tests.map(|_| self.display(&status.path_of(DocName::TESTS))),
                test_cases: test_cases(&reader.log.text(tests)),
            };
            // MCP starts no program, and so runs no check.
            let next = Next::for_holder(unit, holder, channel != Channel::Mcp);
            Ok(HeldUnit { brief: brief(&plan, unit, &sources), next, holder: holder.clone() })
        })
    }

    /// A plan with the same risks as `summary`, whose pre-mortem mostly repeated earlier reviews.
    fn plan_with_needless_premortem(&self, summary: &Summary) -> Result<Option<PlanName>> {
        let risks = summary.position.triage.as_ref().map(|triage| &triage.risks);
        let alike = self.list(None)?.into_iter().find(|other| {
            let their_risks = other.summary.position.triage.as_ref().map(|triage| &triage.risks);
            other.summary.high_overlap && their_risks == risks
        });
        Ok(alike.map(|status| status.name))
    }
}
