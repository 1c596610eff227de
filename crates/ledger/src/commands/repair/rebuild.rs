//! `rebuild`: mends each journal, and then writes the plan's files again from its log.

use planlog_format::Channel;
use planlog_store::{Access, FORMAT_1_SEGMENT};

use super::{Inspection, Mending};
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder;
use crate::log::{Found, Trust};
use crate::name::PlanName;
use crate::open::{Ledger, PlanReader};
use crate::write::Transaction;

/// The losses that [`Ledger::rebuild`] may accept. By default it accepts none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Remedies {
    /// Let lost segments go, instead of bringing them back.
    pub forget_lost: bool,
    /// Record that the plan goes on without the events and blobs of which there is no copy.
    pub accept_gaps: bool,
}

impl Ledger {
    /// Mends the journal, brings back what is lost, and writes again each generated file that
    /// differs from the log, in the named plan or in all. A plan that git has taken away comes back
    /// only if it is named.
    ///
    /// It returns one inspection for each plan, and one more if `overrides.json` was put right.
    /// What could not be put right is reported there, and is not an error of the call.
    pub fn rebuild(
        &self,
        name: Option<&PlanName>,
        remedies: Remedies,
        writer: &Writer,
    ) -> Result<Vec<Inspection>> {
        let writer = Writer { key: None, expect: None, ..writer.clone() };
        self.session(Access::Verify, |session| {
            let mut inspections = session.inspect(name, |found, inspection| {
                let mut mending = Mending::default();
                let mended = mending.rebuild(found, remedies, name.is_some(), &writer);
                // What was done is reported even if a later part of the mending failed.
                inspection.faults.clone_from(&mending.faults);
                inspection.put_back.clone_from(&mending.put_back);
                rebuild_files(mended?, &mending, inspection)
            })?;
            if let Some(fault) = session.write_overrides(&session.here)? {
                let mut shared = Inspection::new(None);
                shared.faults.push(fault);
                inspections.push(shared);
            }
            Ok(inspections)
        })
    }
}

/// Brings a plan's folder in line with its log, once the journal has been mended.
fn rebuild_files(found: Found, mending: &Mending, inspection: &mut Inspection) -> Result<()> {
    // Any trouble that the mending has left is beyond repair.
    inspection.add_trouble(found.journal(), |_| false);
    let Found::Plan(mut log) = found else { return Ok(()) };
    mending.announce(&log)?;
    let mut plan = log.load()?;
    inspection.set_head(&plan);
    if let Some(error) = log.first_unreadable_event() {
        return Err(error);
    }

    let is_writable = log.obstacle().is_none();
    let has_format_2 = log.journal.listing.segments.keys().any(|name| name != FORMAT_1_SEGMENT);
    if has_format_2 {
        folder::write_attributes(&log.journal.site.files)?;
        if log.journal.needs_fence() {
            folder::close_old_journal(&mut log)?;
        }
    }
    let mut transaction = Transaction::for_repair(PlanReader::new(log)?)?;
    transaction.folder().files.remove_temporaries();
    if is_writable {
        let driver = transaction.driver();
        plan =
            driver.record_outside_edits(&mut transaction, plan, &Writer::new(Channel::Import))?;
        inspection.faults.extend(driver.mend(&mut transaction, &plan)?);
    }
    // The record of which files were written is saved even if one of them failed.
    let repaired = transaction.sync(&plan, &[], Trust::Nothing);
    transaction.save()?;
    inspection.faults.extend(repaired?);
    inspection.set_head(&plan);
    inspection.add_details(transaction.reader(), &plan)
}
