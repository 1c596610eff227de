//! `verify`: finds what is wrong with the plans, and mends no journal.

use planlog_store::Access;

use super::Inspection;
use crate::error::Result;
use crate::log::{Fault, Found, LEDGER, Session, Trouble};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader};
use crate::queries::seals::VerifyOptions;

impl Ledger {
    /// Checks every hash and seal, and compares every file with the log, in the named plan or in
    /// all.
    ///
    /// It returns one inspection for each plan, and one more if what the plans share has a fault.
    /// Damage is reported there, and is not an error of the call.
    pub fn verify(
        &self,
        name: Option<&PlanName>,
        options: &VerifyOptions,
    ) -> Result<Vec<Inspection>> {
        let trusted_commit = self.trusted_commit(options)?;
        let mut inspections = self.session(Access::Verify, |session| {
            let mut inspections = session.inspect(name, verify_plan)?;
            let mut shared = verify_shared(session)?;
            // With no plan to report it, a failure of git would pass for "there are no plans".
            if name.is_none()
                && inspections.is_empty()
                && let Err(failure) = session.tracked_names()
            {
                shared.add_git_failure(&failure);
            }
            if shared.has_faults() {
                inspections.push(shared);
            }
            Ok(inspections)
        })?;
        self.verify_seals(&mut inspections, options)?;
        if let Some(commit) = &trusted_commit {
            self.verify_growth(&mut inspections, name, commit)?;
        }
        Ok(inspections)
    }

    fn verify_seals(&self, inspections: &mut [Inspection], options: &VerifyOptions) -> Result<()> {
        if inspections.iter().all(|inspection| inspection.seals.is_empty()) {
            return Ok(());
        }
        let signers = self.signers(options)?;
        for inspection in inspections {
            for seal in &mut inspection.seals {
                seal.check(&signers)?;
                if let Some(problem) = seal.problem.clone() {
                    let file = format!("event {}", seal.n);
                    inspection.beyond_repair.push(Fault { file, problem });
                }
            }
        }
        Ok(())
    }

    /// Checks that each journal has only grown since `commit`. A plan that has been deleted since
    /// then gets an inspection of its own.
    fn verify_growth(
        &self,
        inspections: &mut Vec<Inspection>,
        named: Option<&PlanName>,
        commit: &str,
    ) -> Result<()> {
        for (name, growth) in self.growth_since(commit)? {
            if named.is_some_and(|named| *named != name) {
                continue;
            }
            let inspection = inspection_of(inspections, name);
            match growth {
                Ok(redacted) => inspection.redacted_since = redacted,
                Err(problem) => {
                    inspection.beyond_repair.push(Fault { file: LEDGER.into(), problem });
                }
            }
        }
        Ok(())
    }
}

fn verify_plan(found: Found, inspection: &mut Inspection) -> Result<()> {
    inspection.add_trouble(found.journal(), Trouble::is_mendable);
    if let Some(failure) = &found.journal().repairs().git_failure {
        inspection.add_git_failure(failure);
    }
    let Found::Plan(log) = found else { return Ok(()) };
    let mut reader = PlanReader::new(log)?;
    reader.folder.refresh(&mut reader.log)?;
    let plan = reader.log.load()?;
    inspection.set_head(&plan);
    if let Some(error) = reader.log.first_unreadable_event() {
        return Err(error);
    }
    // While the journal is damaged, the files that git tracks are left out of date on purpose.
    if !reader.log.journal.is_damaged() {
        inspection.faults.extend(reader.folder.faults(&reader.log, &plan)?);
    }
    inspection.add_details(&reader, &plan)
}

/// Inspects the store and `overrides.json`, which belong to no one plan.
fn verify_shared(session: &Session) -> Result<Inspection> {
    let mut shared = Inspection::new(None);
    if session.store.salvaged.is_some() {
        let problem = "it was damaged, and has been replaced".into();
        shared.faults.push(Fault { file: "the store".into(), problem });
    }
    shared.faults.extend(session.overrides_fault()?);
    Ok(shared)
}

/// The inspection of the named plan, which is added if there is none yet.
fn inspection_of(inspections: &mut Vec<Inspection>, name: PlanName) -> &mut Inspection {
    let known = inspections.iter().position(|inspection| inspection.plan.as_ref() == Some(&name));
    let index = known.unwrap_or(inspections.len());
    if known.is_none() {
        inspections.push(Inspection::new(Some(name)));
    }
    &mut inspections[index]
}
