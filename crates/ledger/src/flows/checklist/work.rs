//! Finds the code of ticks that were made with no claim.
//!
//! The plan's baseline moves on at each tick, so what has changed since it is the work between two
//! ticks. `allot` shares that out among the tasks.

use std::collections::BTreeMap;

use planlog_workflow::checklist::{CodeChanged, identify, newly_ticked};
use planlog_workflow::{
    Action, Command, Event, Evidence, Facts, FileChange, Plan, Unit, UnitCommand, UnitStatus,
};

use super::allot::{Contest, Task};
use super::boxes::ticked_in;
use crate::code::{Bare, Baseline, Baselines, LastTicks, Start, Work, evidence_of, evidence_since};
use crate::commands::units::work_on;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::{Env, walk};
use crate::error::Result;
use crate::integrations::EditsOfOthers;
use crate::log::{LEDGER, PlanLog};
use crate::write::Gathered;

/// A commit that is older than this is not taken for the work of a tick.
const RECENT_SECONDS: u32 = 12 * 60 * 60;
/// The same, for the files that the ticked task names.
const RECENT_SECONDS_IF_NAMED: u32 = 7 * 24 * 60 * 60;

/// Adds to `gathered` the code of the ticks that `command` will record, or else any code that has
/// come since for the last ones.
pub(super) fn add(
    log: &PlanLog,
    plan: &Plan,
    command: &Command,
    writer: &Writer,
    gathered: &mut Gathered,
) -> Result<()> {
    let env = log.session().env;
    let records_no_edits = matches!(command, Command::Undo | Command::Redo | Command::Seal { .. });
    if records_no_edits || plan.position.is_contested() || env.repo.tree.is_none() {
        return Ok(());
    }
    let ticked = ticks_without_evidence(plan, command, &gathered.facts);
    let kept = Baselines::of(env).get(plan.position.origin, None);
    let last = kept.as_ref().and_then(|baseline| baseline.ticks.as_ref());
    if ticked.is_empty() && !last.is_some_and(|last| last.awaits_code(env.now())) {
        return Ok(());
    }
    if let [unit] = &ticked[..]
        && let Some(evidence) = claimed_work(log, plan, unit)?
    {
        gathered.facts.work_of_ticks.insert(unit.id.clone(), evidence);
        return Ok(());
    }

    let mut ticked: Vec<_> = ticked.into_iter().map(|unit| unit.id).collect();
    let tasks = tasks(env, plan, &gathered.facts, &ticked);
    let mut trail = Trail::new(log, plan, writer, kept)?;
    if !ticked.is_empty() {
        let received = trail.received_ticks()?;
        ticked.retain(|id| !received.contains(id));
    }
    let shares =
        if ticked.is_empty() { trail.late_code(&tasks)? } else { trail.tick(&tasks, &ticked)? };
    if ticked.is_empty() && shares.is_empty() {
        return Ok(());
    }
    for code in by_owner(shares, Git::at(env.checkout()).commit("HEAD")?.as_ref()) {
        match code.unit {
            Some(id) if ticked.contains(&id) => {
                gathered.facts.work_of_ticks.insert(id, code.evidence);
            }
            _ => gathered.facts.work_beside_ticks.push(code),
        }
    }
    gathered.baseline = Some(trail.baseline);
    Ok(())
}

/// All that has changed since the last tick and is not recorded, as the work of the whole plan. A
/// later tick can still take it for its task.
pub(super) fn rest(log: &PlanLog, plan: &Plan, writer: &Writer) -> Result<Option<CodeChanged>> {
    let env = log.session().env;
    let Some(kept) = Baselines::of(env).get(plan.position.origin, None) else { return Ok(None) };
    let changes = Trail::new(log, plan, writer, Some(kept))?.changes(Vec::new())?;
    let shares = changes.into_iter().map(|change| (None, change)).collect();
    Ok(by_owner(shares, Git::at(env.checkout()).commit("HEAD")?.as_ref()).pop())
}

/// Changes, each with the id of its task, if it has one.
type Shares = Vec<(Option<String>, FileChange)>;

/// The work on one plan in this checkout, since its last tick.
struct Trail<'a> {
    log: &'a PlanLog<'a>,
    plan: &'a Plan,
    baseline: Baseline,
    /// The code that the plan's tasks have already. Some may have come here by a squash.
    recorded: Vec<FileChange>,
    edits_of_others: EditsOfOthers,
}

impl<'a> Trail<'a> {
    fn new(
        log: &'a PlanLog<'a>,
        plan: &'a Plan,
        writer: &Writer,
        kept: Option<Baseline>,
    ) -> Result<Self> {
        let env = log.session().env;
        let baseline = match kept {
            Some(kept) => kept,
            None => Baseline::new(log.name(), &plan.position, start_elsewhere(log)?),
        };
        let actions = log.events()?.iter().filter_map(Event::action);
        let of_tasks =
            actions.filter(|action| action.unit().is_some()).filter_map(Action::evidence);
        let recorded = of_tasks.flat_map(|evidence| evidence.changes.clone()).collect();
        let since = env.now().minus_seconds(RECENT_SECONDS);
        let edits_of_others = match &writer.conversation {
            Some(conversation) => EditsOfOthers::besides(env, conversation, since),
            None => EditsOfOthers::default(),
        };
        Ok(Self { log, plan, baseline, recorded, edits_of_others })
    }

    /// The ids of the tasks whose ticks have come by git. A teammate who has no planlog ticks boxes
    /// too, and their code is not what has changed here.
    fn received_ticks(&self) -> Result<Vec<String>> {
        let list = path_from_top(self.log, self.plan.position.spec_file.as_str());
        let mut received = Vec::new();
        for versions in self.baseline.start.arrivals(self.log.session().env, &list)? {
            let [before, after] = versions.map(|bytes| ticked_in(self.plan, &bytes));
            received.extend(after.difference(&before).cloned());
        }
        Ok(received)
    }

    /// Shares out the work before the ticks of the tasks `ticked`, and moves the baseline on.
    fn tick(&mut self, tasks: &[Task], ticked: &[String]) -> Result<Shares> {
        let env = self.log.session().env;
        let own_tasks = tasks.iter().filter(|task| ticked.contains(&task.unit.id));
        let mut changes = self.changes(own_tasks.flat_map(|it| it.unit.files.clone()).collect())?;
        let last = self.baseline.ticks.take().unwrap_or_default();
        let follows_no_code = changes.is_empty() && last.after.is_empty();

        // With no code between them, these ticks and the last have the same work to share.
        let mut ticks = LastTicks { at: env.now(), ..LastTicks::default() };
        let mut shared_before = Vec::new();
        if follows_no_code {
            changes = last.before.iter().map(|(_, change)| change.clone()).collect();
            shared_before = last.before;
            (ticks.tasks, ticks.earlier_bare) = (last.tasks, last.earlier_bare);
        } else {
            ticks.earlier_bare = last.bare;
        }
        ticks.tasks.extend_from_slice(ticked);
        ticks.earlier_bare.tasks.retain(|id| !ticked.contains(id));

        let contest = Contest::new(tasks, &ticks.tasks, &ticks.earlier_bare, &changes);
        ticks.before = changes.into_iter().map(|it| (contest.owner(&it), it)).collect();
        let bare = contest.left_bare(&ticks.before);
        let is_first_work = follows_no_code && ticks.before.is_empty() && self.recorded.is_empty();
        let is_habit =
            (is_first_work || ticks.earlier_bare.is_habit) && contest.are_all_writers(&bare);
        let may_precede_code =
            is_habit || (follows_no_code && bare.iter().any(|id| ticked.contains(id)));
        ticks.bare = Bare { tasks: bare, may_precede_code, is_habit };
        ticks.awaited = awaited_files(tasks, &ticks.bare);

        let mut shares = ticks.before.clone();
        shares.retain(|share| !shared_before.contains(share));
        self.baseline.start = Start::now(env)?;
        self.baseline.ticks = Some(ticks);
        self.baseline.is_finished = false;
        Ok(shares)
    }

    /// The code that has come for tasks which were ticked before it.
    fn late_code(&mut self, tasks: &[Task]) -> Result<Shares> {
        let mut changes = self.changes(Vec::new())?;
        let Some(last) = &mut self.baseline.ticks else { return Ok(Vec::new()) };
        let contest = Contest::new(tasks, &[], &last.bare, &changes);
        changes.retain(|change| last.awaits_file(&change.path) && contest.may_be_late(change));
        last.after.extend(changes.iter().cloned());
        Ok(changes.into_iter().map(|change| (contest.owner(&change), change)).collect())
    }

    /// What has changed since the baseline, and no other work accounts for. `named` are the files
    /// that the ticked tasks name.
    fn changes(&self, named: Vec<String>) -> Result<Vec<FileChange>> {
        let env = self.log.session().env;
        let Baseline { start, ticks, plan: origin, .. } = &self.baseline;
        let since = |seconds| start.without_commits_before(env, env.now().minus_seconds(seconds));
        let (start, first_start) = match since(RECENT_SECONDS)? {
            Some(recent) => {
                (recent, Some(since(RECENT_SECONDS_IF_NAMED)?.unwrap_or_else(|| start.clone())))
            }
            None => (start.clone(), None),
        };
        let mut changes_of_others = self.recorded.clone();
        changes_of_others.extend(Baselines::of(env).changes_of_others(*origin, None));
        changes_of_others.extend(ticks.iter().flat_map(|last| last.after.clone()));
        let unit = Unit { files: named, ..Unit::default() };
        let company = self.log.session().company(self.plan, Some(&unit))?;
        let work = Work { unit: Some(&unit), start, first_start, company, changes_of_others };
        let mut changes = evidence_since(env, &work)?.changes;
        changes.retain(|change| unit.owns(&change.path) || !self.edits_of_others.has(&change.path));
        Ok(changes)
    }
}

/// The tasks that this write finishes, and whose evidence `command` does not bring.
fn ticks_without_evidence(plan: &Plan, command: &Command, facts: &Facts) -> Vec<Unit> {
    let mut ticked = newly_ticked(plan, facts);
    if let Command::Unit(UnitCommand::Done { unit, evidence, .. }) = command
        && let Ok(unit) = plan.unit(unit)
    {
        ticked.retain(|other| other.id != unit.id);
        let has_failed = evidence.check.as_ref().is_some_and(|check| check.failure.is_some());
        if plan.unit_status(&unit.id) == UnitStatus::Pending && !has_failed {
            ticked.push(unit.clone());
        }
    }
    ticked
}

/// What has changed under a claim on `unit` that was made in this checkout, if anything has.
fn claimed_work(log: &PlanLog, plan: &Plan, unit: &Unit) -> Result<Option<Evidence>> {
    let env = log.session().env;
    let baseline = Baselines::of(env).get(plan.position.origin, Some(&unit.id));
    let made_here = baseline.and_then(|baseline| baseline.claim);
    let claims = plan.work.units.get(&unit.id).map_or(&[][..], |progress| &progress.claims);
    let Some(claim) = claims.iter().find(|claim| Some(claim.event) == made_here) else {
        return Ok(None);
    };
    let work = work_on(env, plan, unit, claim, log.session().company(plan, Some(unit))?)?;
    Ok(Some(evidence_since(env, &work)?).filter(|evidence| !evidence.changed_nothing))
}

/// The plan's tasks as they stand once the tasks `ticked` are done.
fn tasks(env: &Env, plan: &Plan, facts: &Facts, ticked: &[String]) -> Vec<Task> {
    let task = |unit: &Unit, is_done: bool, is_parent| {
        let is_open = !is_done && !ticked.contains(&unit.id);
        Task::new(unit, is_open, is_parent, |path| env.checkout().join(path).exists())
    };
    if let Some(Ok(list)) = facts.documents.get(&plan.position.spec_file)
        && let Some(reading) = &list.spec
    {
        let mut units = reading.units.clone();
        let done = identify(plan, &mut units, &list.tasks);
        let written = units.iter().zip(done).zip(&list.tasks);
        return written.map(|((unit, done), it)| task(unit, done, it.is_parent)).collect();
    }
    let units = plan.spec.units().iter();
    units.map(|unit| task(unit, plan.unit_status(&unit.id) == UnitStatus::Done, false)).collect()
}

/// Where the code of the `bare` tasks may still come. A file that they do not name is left for the
/// next tick, unless there will be none, or the author's habit is to tick first.
fn awaited_files(tasks: &[Task], bare: &Bare) -> Vec<String> {
    if bare.is_habit || (bare.may_precede_code && tasks.iter().all(|task| !task.is_open)) {
        return vec!["**/*".into()];
    }
    let bare = tasks.iter().filter(|task| bare.tasks.contains(&task.unit.id));
    bare.flat_map(|task| task.unit.files.clone()).collect()
}

/// Where work begins on a plan that came by git: at the last commit that changed its journal.
fn start_elsewhere(log: &PlanLog) -> Result<Start> {
    let git = Git::at(log.session().env.checkout());
    let Some(head) = git.commit("HEAD")? else { return Ok(Start::default()) };
    let last = git.commits_changing(&path_from_top(log, LEDGER), None, &head)?.pop();
    Ok(Start::at_commit(Some(last.unwrap_or(head))))
}

/// The path of one of the plan's files, from the top of its checkout.
fn path_from_top(log: &PlanLog, file: &str) -> String {
    let site = &log.journal.site;
    walk::name(&site.checkout.root, &site.files.path().join(file))
}

/// One piece of evidence for each owner. The plan's own comes first.
fn by_owner(shares: Shares, commit: Option<&String>) -> Vec<CodeChanged> {
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    for (owner, change) in shares {
        by_owner.entry(owner).or_default().push(change);
    }
    let code =
        |(unit, changes)| CodeChanged { unit, evidence: evidence_of(changes, commit.cloned()) };
    by_owner.into_iter().map(code).collect()
}
