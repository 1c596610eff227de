//! Puts a journal right. This is the only code that changes a segment which git may track, or
//! brings one back, and only `rebuild` and `redact` call it.

use planlog_format::EventId;
use planlog_render::Story;
use planlog_workflow::{Action, Proposal, clip, count};

use super::split;
use crate::commands::redact;
use crate::commands::repair::Remedies;
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder::{self, IgnoreFile};
use crate::log::{
    Fault, Found, Journal, PlanLog, Repairs, Rewrite, Trouble, old_blob_path, segment_path,
};
use crate::open::PlanReader;
use crate::write::{Gathered, Transaction, make_event};

/// How many of the events that were put back are named.
const LISTED: usize = 10;

/// What was done to one journal.
#[derive(Default)]
pub(crate) struct Mending {
    pub faults: Vec<Fault>,
    pub put_back: Vec<EventId>,
}

impl Mending {
    /// Does all that `rebuild` does to a journal. A plan that git took away comes back only if it
    /// `is_named`.
    pub fn rebuild<'a>(
        &mut self,
        found: Found<'a>,
        remedies: Remedies,
        is_named: bool,
        writer: &Writer,
    ) -> Result<Found<'a>> {
        let found = self.deal_with_lost(found, remedies, is_named)?;
        let log = match found {
            Found::Plan(log) => log,
            Found::Nothing(journal) if journal.is_damaged() => {
                self.write_sound_copies(&journal, false)?;
                return journal.reopen();
            }
            Found::Nothing(_) => return Ok(found),
        };
        let mut accepted = None;
        if remedies.accept_gaps {
            let Repairs { missing_events, missing_blobs, .. } = log.journal.repairs();
            accepted = Some((missing_events.clone(), missing_blobs.clone()));
        }
        let mut found = self.mend_damage(log, remedies.accept_gaps, writer)?;
        if !found.journal().repairs().other_plans.is_empty()
            && let Found::Plan(log) = found
        {
            self.faults.push(Trouble::OtherPlans.fault());
            found = split::move_other_plans_out(log)?;
        }
        match (found, accepted) {
            (Found::Plan(log), Some((events, blobs))) if events.len() + blobs.len() > 0 => {
                let action = Action::GapsAccepted { events: events.into_iter().collect(), blobs };
                self.accept(log, action, writer)
            }
            (found, _) => Ok(found),
        }
    }

    fn deal_with_lost<'a>(
        &mut self,
        found: Found<'a>,
        remedies: Remedies,
        is_named: bool,
    ) -> Result<Found<'a>> {
        let Repairs { lost, departed, git_failure, .. } = found.journal().repairs();
        let departed = if is_named && !remedies.forget_lost { &departed[..] } else { &[] };
        if lost.is_empty() && departed.is_empty() {
            return Ok(found);
        }
        // Without git's answer, what looks lost may be another branch's.
        git_failure.clone().map_or(Ok(()), Err)?;
        if remedies.forget_lost {
            return self.forget_lost(found.into_journal());
        }
        for rewrite in departed.iter().chain(lost) {
            self.write(found.journal(), rewrite, "it was gone, and has been brought back")?;
        }
        found.into_journal().reopen()
    }

    fn forget_lost<'a>(&mut self, mut journal: Journal<'a>) -> Result<Found<'a>> {
        for lost in &journal.repairs().lost {
            let problem = "it was lost, and has been let go".into();
            self.faults.push(Fault { file: segment_path(&lost.segment), problem });
        }
        journal.forget_lost()?;
        // What is left of a plan with no journal is an ordinary folder, which can be imported.
        if journal.listing.segments.is_empty() && journal.site.files.exists() {
            IgnoreFile::read(&journal.site.files)?.set_rules(&journal.site.files, &[])?;
        }
        journal.reopen()
    }

    /// Writes each damaged file again from its sound copy. With `drops_lines`, so is one that has
    /// none, without the lines that cannot be read.
    pub fn mend_damage<'a>(
        &mut self,
        log: PlanLog<'a>,
        drops_lines: bool,
        writer: &Writer,
    ) -> Result<Found<'a>> {
        if !log.journal.is_damaged() || log.newer_event().is_some() {
            return Ok(Found::Plan(log));
        }
        let found = redact::complete_redactions(log, writer)?;
        self.write_sound_copies(found.journal(), drops_lines)?;
        found.into_journal().reopen()
    }

    fn write_sound_copies(&mut self, journal: &Journal, drops_lines: bool) -> Result<()> {
        let repairs = journal.repairs();
        let unreadable = if drops_lines { &repairs.unreadable[..] } else { &[] };
        for rewrite in repairs.damaged.iter().chain(unreadable) {
            let file = segment_path(&rewrite.segment);
            let mut faults =
                journal.trouble().iter().filter(|it| it.is_damage()).map(Trouble::fault);
            let problem = faults.find(|fault| fault.file == file).map(|fault| fault.problem);
            self.write(journal, rewrite, &problem.unwrap_or_default())?;
        }
        let files = &journal.site.files;
        for hash in &repairs.removed_blob_files {
            if let Some(blob) = journal.blob(*hash) {
                let file = old_blob_path(*hash);
                files.write(&file, &blob.bytes)?;
                self.faults.push(Fault { file, problem: "it is missing or damaged".into() });
            }
        }
        for file in repairs.redacted_blob_files.iter().map(|hash| old_blob_path(*hash)) {
            files.remove(&file)?;
            self.faults
                .push(Fault { file, problem: "it holds text that has been redacted".into() });
        }
        Ok(())
    }

    fn write(&mut self, journal: &Journal, rewrite: &Rewrite, problem: &str) -> Result<()> {
        let file = segment_path(&rewrite.segment);
        if rewrite.entries.is_empty() && journal.site.files.stamp(&file).is_none() {
            folder::restore_from_index(journal, &rewrite.segment)?;
        } else {
            folder::rewrite_segment(journal, &journal.site.files, rewrite)?;
        }
        self.put_back.extend(&rewrite.put_back);
        self.faults.push(Fault { file, problem: problem.into() });
        Ok(())
    }

    fn accept<'a>(
        &mut self,
        log: PlanLog<'a>,
        action: Action,
        writer: &Writer,
    ) -> Result<Found<'a>> {
        log.check_writable()?;
        let plan = log.load()?;
        let proposal = Proposal { action, causes: Vec::new() };
        let event = make_event(log.session(), writer, &plan.position.tip(), proposal, &[])?;
        let problem =
            format!("what it lacks is accepted as a gap, by event {}", plan.position.events + 1);
        let mut transaction = Transaction::for_repair(PlanReader::new(log)?)?;
        transaction.commit(plan, vec![event], &Gathered::default())?.require_files()?;
        self.faults.push(Fault { file: crate::log::LEDGER.into(), problem });
        transaction.into_reader().log.journal.reopen()
    }

    /// Names the events that are in the journal again, since someone may have meant them to go.
    pub fn announce(&self, log: &PlanLog) -> Result<()> {
        if self.put_back.is_empty() {
            return Ok(());
        }
        let plan = log.load()?;
        let back: std::collections::HashSet<_> = self.put_back.iter().collect();
        let mut notice = format!("Put back in {}: {}.", log.name(), count(back.len(), "event"));
        let events = (1..).zip(log.events()?).filter(|(_, event)| back.contains(&event.id()));
        for (number, event) in events.take(LISTED) {
            notice +=
                &format!("\n  {number}  {}", clip(&Story::of(event, &plan, &[]).headline, 100));
        }
        if back.len() > LISTED {
            notice += &format!("\n  and {} more, which `--json` lists", back.len() - LISTED);
        }
        notice += "\nIf one was removed because it holds a secret, run `planlog redact -` before you commit.";
        log.session().env.notice(notice);
        log.keep_replayed(plan);
        Ok(())
    }
}
