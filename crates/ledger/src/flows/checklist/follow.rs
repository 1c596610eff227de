//! Follows another tool's folder: records how it stands, and that its tool has archived it.

use std::collections::BTreeMap;

use planlog_workflow::checklist::{Keeper, keeper};
use planlog_workflow::{
    Action, Code, Command, Due, Event, Next, Plan, Purpose, Schedule, UnitStatus,
};

use crate::commands::import::{
    Followed, ImportCounts, ImportJob, ImportOutcome, ImportReport, SharedFile,
};
use crate::commands::units::update_baselines;
use crate::env::identity::Writer;
use crate::error::{Error, Result};
use crate::log::{PlanLog, split_date};
use crate::open::PlanStatus;
use crate::write::{Outcome, Request, SpecTaken, Transaction, UnreadLine, check_expectation};

/// Records what the folder has and the log lacks, all in one commit.
pub(crate) fn follow(job: ImportJob, keeper: Keeper) -> Result<ImportReport> {
    let is_new = job.is_new();
    let ImportJob { mut transaction, plan, first_event, writer, dry_run, .. } = job;
    check_expectation(&plan.position, writer)?;
    let writer = &Writer { expect: None, ..writer.clone() };
    if !is_new && !dry_run {
        transaction.apply_pending_edits(&plan)?;
    }
    let mut gathered = transaction.gather(&plan, &Command::SAVE, writer)?;
    if !is_new && !dry_run {
        transaction.add_outside_facts(&plan, &Command::SAVE, writer, &mut gathered.facts)?;
        transaction.driver().add_work(&transaction, &plan, &Command::SAVE, writer, &mut gathered);
    }
    let mut after = plan.clone();
    let mut events = Vec::new();
    for command in [Command::SAVE].into_iter().chain(archiving(transaction.log())) {
        for event in transaction.propose(&after, writer, command, &gathered)? {
            after.apply(&event);
            events.push(event);
        }
    }

    let outcome = if is_new {
        ImportOutcome::Imported
    } else if events.is_empty() {
        ImportOutcome::Unchanged
    } else {
        ImportOutcome::Adopted
    };
    let counts = counts_of(&events);
    let mut unread = SpecTaken::by(&events, &after, &gathered).map_or(Vec::new(), |it| it.unread);
    unread.extend(UnreadLine::of_decisions(&events, &gathered.facts));
    let followed = Some(standing(&after, keeper));

    let report = if dry_run {
        counts.report(outcome, transaction.reader().status_with(after.summary()), None)
    } else {
        let events = first_event.into_iter().chain(events).collect();
        let written = transaction.commit(plan, events, &gathered)?;
        update_baselines(transaction.session().env, &written);
        if is_new {
            transaction.folder().warn_if_ignored();
        }
        counts.report(outcome, written.status, written.unwritten)
    };
    Ok(ImportReport { unread, followed, ..report })
}

/// What goes before any `request`: it records a move to the archive, with the edits made before it.
/// It gives the outcome of that, if there was such a move.
pub(super) fn catch_up(
    transaction: &mut Transaction,
    writer: &Writer,
    request: &Request,
) -> Result<Option<Outcome>> {
    let log = transaction.log();
    let site = &log.journal.site;
    if site.root.is_archive() && matches!(request, Request::Command(Command::Reopen)) {
        let back = log.session().env.display(&site.checkout.root.join(site.root.setting()));
        let hint = format!("Move its folder back to {back}, then reopen it.");
        return Err(Error::new(
            Code::Closed,
            format!("{} is in OpenSpec's archive", site.name),
            hint,
        ));
    }
    // A caller who archives the plan has a reason of their own.
    if !matches!(request, Request::Command(Command::Archive { .. }))
        && let Some(command) = archiving(log)
    {
        let outcome = transaction.request(&writer.unkeyed(), &Request::Command(command))?;
        outcome.require_files()?;
        return Ok(Some(outcome));
    }
    Ok(None)
}

/// Writing the list of another tool's plan is that tool's job.
pub(super) fn wait_for_list(status: &PlanStatus, next: Next) -> Next {
    let position = &status.summary.position;
    let Some(tool) = keeper(position).filter(|keeper| *keeper != Keeper::Planlog) else {
        return next;
    };
    if next.due != Due::Write || !position.is_in(Purpose::Specify) {
        return next;
    }
    let file = &position.spec_file;
    if status.path_of(file.as_str()).exists() {
        let instruction = format!("{file} is there now. Record it, and its tasks can be claimed.");
        return Next { instruction, output: None, ..next };
    }
    let instruction = format!(
        "The plan has no {file} yet. Have {tool} make it in its usual way, with a checkbox for each task."
    );
    Next { instruction, ..next }
}

/// The command that records a move to the archive, if one is still to be recorded.
fn archiving(log: &PlanLog) -> Option<Command> {
    if !log.is_archived_outside() {
        return None;
    }
    let when = split_date(log.name().as_str()).map(|(date, _)| format!(" as of {date}"));
    let reason = format!("it is in OpenSpec's archive{}", when.unwrap_or_default());
    Some(Command::Archive { reason: Some(reason) })
}

fn counts_of(events: &[Event]) -> ImportCounts {
    let mut counts = ImportCounts::default();
    for action in events.iter().filter_map(Event::action) {
        counts.files += action.documents().map_or(0, BTreeMap::len);
        if let Action::TasksChanged(change) = action {
            counts.decisions += change.decisions.len();
            counts.finished += change.finished.len();
        }
    }
    counts
}

fn standing(plan: &Plan, keeper: Keeper) -> Followed {
    let units = plan.spec.units();
    let is_open = |id: &String| plan.unit_status(id) != UnitStatus::Done;
    // Tasks that allow no order have their problem instead.
    let conflicts = Schedule::of(units).map_or(Vec::new(), |schedule| schedule.conflicts);
    let shared_files = conflicts.into_iter().map(|conflict| SharedFile {
        file: conflict.file,
        open: conflict.units.iter().filter(|id| is_open(id)).cloned().collect(),
        tasks: conflict.units,
    });
    Followed {
        tool: keeper.as_str(),
        tasks: plan.spec.settled.map(|_| units.len()),
        done: units.iter().filter(|unit| !is_open(&unit.id)).count(),
        problem: plan.spec.problem.clone(),
        shared_files: shared_files.collect(),
    }
}
