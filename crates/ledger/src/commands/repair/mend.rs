//! Puts a journal right. This is the only code that changes a segment which git may track, or
//! brings one back, and only `rebuild` and `redact` call it.

use std::collections::HashSet;

use planlog_format::EventId;
use planlog_render::Story;
use planlog_workflow::{Action, Proposal, clip, count};

use super::{Remedies, split};
use crate::commands::redact;
use crate::env::identity::Writer;
use crate::error::Result;
use crate::folder::{self, IgnoreFile};
use crate::log::{
    Fault, Found, Journal, LEDGER, PlanLog, Repairs, Rewrite, Trouble, old_blob_path, segment_path,
};
use crate::open::PlanReader;
use crate::write::{Gathered, Transaction, make_event};

/// How many of the events that were put back are named.
const MAX_LISTED_EVENTS: usize = 10;

/// What was done to one journal.
#[derive(Default)]
pub(crate) struct Mending {
    /// What was wrong, and has been put right.
    pub faults: Vec<Fault>,
    /// The events that the journal had lost, and has again.
    pub put_back: Vec<EventId>,
}

/// What becomes of a segment with damaged lines of which there is no sound copy.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnreadableLines {
    /// The segment is left as it is.
    Keep,
    /// The segment is written again without those lines.
    Drop,
}

impl Mending {
    /// Does all that `rebuild` does to a journal. Segments that git took away, as on a switch of
    /// branch, come back only if the user named the plan.
    pub(super) fn rebuild<'a>(
        &mut self,
        found: Found<'a>,
        remedies: Remedies,
        is_named: bool,
        writer: &Writer,
    ) -> Result<Found<'a>> {
        let found = self.restore_or_forget_lost(found, remedies, is_named)?;
        let log = match found {
            Found::Plan(log) => log,
            Found::Nothing(journal) if journal.is_damaged() => {
                self.write_sound_copies(&journal, UnreadableLines::Keep)?;
                return journal.reopen();
            }
            Found::Nothing(_) => return Ok(found),
        };
        // The gaps are noted before the mending, which drops the lines that name some of them.
        let (acceptance, unreadable) = if remedies.accept_gaps {
            (gaps_accepted(log.journal.repairs()), UnreadableLines::Drop)
        } else {
            (None, UnreadableLines::Keep)
        };
        let mut found = self.mend_damage(log, unreadable, writer)?;
        if !found.journal().repairs().other_plans.is_empty()
            && let Found::Plan(log) = found
        {
            self.faults.push(Trouble::OtherPlans.fault());
            found = split::move_other_plans_out(log)?;
        }
        match (found, acceptance) {
            (Found::Plan(log), Some(action)) => self.record_gaps(log, action, writer),
            (found, _) => Ok(found),
        }
    }

    fn restore_or_forget_lost<'a>(
        &mut self,
        found: Found<'a>,
        remedies: Remedies,
        is_named: bool,
    ) -> Result<Found<'a>> {
        let Repairs { lost, departed, git_failure, .. } = found.journal().repairs();
        let departed = if is_named && !remedies.forget_lost { departed.as_slice() } else { &[] };
        if lost.is_empty() && departed.is_empty() {
            return Ok(found);
        }
        // Without git's answer, what looks lost may be another branch's.
        if let Some(failure) = git_failure {
            return Err(failure.clone());
        }
        if remedies.forget_lost {
            return self.forget_lost(found.into_journal());
        }
        for rewrite in departed.iter().chain(lost) {
            self.write_segment(found.journal(), rewrite, "it was gone, and has been brought back")?;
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

    /// Writes each damaged file of the journal again from its sound copy. A journal with an event
    /// of a newer format is left as it is.
    pub fn mend_damage<'a>(
        &mut self,
        log: PlanLog<'a>,
        unreadable: UnreadableLines,
        writer: &Writer,
    ) -> Result<Found<'a>> {
        if !log.journal.is_damaged() || log.first_unreadable_event().is_some() {
            return Ok(Found::Plan(log));
        }
        let found = redact::complete_redactions(log, writer)?;
        self.write_sound_copies(found.journal(), unreadable)?;
        found.into_journal().reopen()
    }

    fn write_sound_copies(&mut self, journal: &Journal, unreadable: UnreadableLines) -> Result<()> {
        let repairs = journal.repairs();
        let without_copy = match unreadable {
            UnreadableLines::Keep => &[],
            UnreadableLines::Drop => repairs.unreadable.as_slice(),
        };
        for rewrite in repairs.damaged.iter().chain(without_copy) {
            let file = segment_path(&rewrite.segment);
            let damage = journal.trouble().iter().filter(|trouble| trouble.is_damage());
            let fault = damage.map(Trouble::fault).find(|fault| fault.file == file);
            let problem = fault.map(|fault| fault.problem).unwrap_or_default();
            self.write_segment(journal, rewrite, &problem)?;
        }
        self.mend_blob_files(journal)
    }

    /// A journal of format 1 keeps each blob in a file of its own.
    fn mend_blob_files(&mut self, journal: &Journal) -> Result<()> {
        let repairs = journal.repairs();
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

    /// A deleted segment whose events the store never had is taken from git's index.
    fn write_segment(&mut self, journal: &Journal, rewrite: &Rewrite, problem: &str) -> Result<()> {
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

    fn record_gaps<'a>(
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
        self.faults.push(Fault { file: LEDGER.into(), problem });
        transaction.into_reader().log.journal.reopen()
    }

    /// Names the events that are in the journal again, since someone may have meant them to go.
    pub fn announce(&self, log: &PlanLog) -> Result<()> {
        if self.put_back.is_empty() {
            return Ok(());
        }
        let plan = log.load()?;
        let back: HashSet<_> = self.put_back.iter().collect();
        let mut notice = format!("Put back in {}: {}.", log.name(), count(back.len(), "event"));
        let events = (1..).zip(log.events()?).filter(|(_, event)| back.contains(&event.id()));
        for (number, event) in events.take(MAX_LISTED_EVENTS) {
            let headline = Story::of(event, &plan, &[]).headline;
            notice += &format!("\n  {number}  {}", clip(&headline, 100));
        }
        if back.len() > MAX_LISTED_EVENTS {
            notice +=
                &format!("\n  and {} more, which `--json` lists", back.len() - MAX_LISTED_EVENTS);
        }
        notice += "\nIf one was removed because it holds a secret, run `planlog redact -` before you commit.";
        log.session().env.notice(notice);
        log.keep_replayed(plan);
        Ok(())
    }
}

/// The action that accepts the loss of all that the journal lacks, if it lacks anything.
fn gaps_accepted(repairs: &Repairs) -> Option<Action> {
    let Repairs { missing_events, missing_blobs, .. } = repairs;
    if missing_events.is_empty() && missing_blobs.is_empty() {
        return None;
    }
    let events = missing_events.iter().copied().collect();
    Some(Action::GapsAccepted { events, blobs: missing_blobs.clone() })
}
