//! The history of every plan that there has been, deleted plans included, for reads across plans.

use std::collections::HashSet;

use indexmap::IndexMap;
use planlog_format::{Chain, Entry, EventId, Timestamp};
use planlog_store::Access;
use planlog_workflow::{Event, Plan, list_some};

use crate::env::git::Git;
use crate::error::Result;
use crate::log::{Journal, LEDGER, PlanLog, Session, Trouble, Trust, chain_of};
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::plans::Moment;
use crate::queries::verify_since::SegmentPath;

/// A stretch of time that includes both of its ends. The default is all time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    /// The earliest time, or `None` for no limit.
    pub from: Option<Timestamp>,
    /// The latest time, or `None` for no limit.
    pub to: Option<Timestamp>,
}

impl Period {
    /// Whether `at` lies in the period.
    pub fn holds(&self, at: Timestamp) -> bool {
        self.from.is_none_or(|from| from <= at) && self.to.is_none_or(|to| at <= to)
    }
}

/// A plan with its events, and what is known about its journal.
pub(super) struct History {
    pub moment: Moment,
    /// Whether the plan's folder is missing from the checkout.
    pub is_gone: bool,
    /// The events that do not count because they are lost or stray.
    pub left_out: Vec<Event>,
    /// The first damage in the journal, as a file's name and a problem.
    pub damage: Option<String>,
}

impl Ledger {
    /// Calls `keep` on the target's plan, or with no plan or moment named on every plan, deleted
    /// ones included, and returns the results. Only one plan is in memory at a time.
    ///
    /// A fork shares events with its source. So that they can be counted once, `keep` is also given
    /// a test that is true of the events which no earlier plan had. Forks come after other plans.
    pub fn map_plans<T>(
        &self,
        target: &Target,
        keep: impl Fn(&Moment, &dyn Fn(EventId) -> bool) -> T,
    ) -> Result<Vec<T>> {
        self.histories(target, |history, is_own| keep(&history.moment, is_own))
    }

    /// As [`Self::map_plans`], with each plan's whole [`History`].
    pub(super) fn histories<T>(
        &self,
        target: &Target,
        keep: impl Fn(&History, &dyn Fn(EventId) -> bool) -> T,
    ) -> Result<Vec<T>> {
        if target.at.is_some() {
            return self.read(target, |reader| {
                let history = History::of(&mut reader.log)?;
                Ok(vec![keep(&history, &|_| true)])
            });
        }
        let wanted = target.plan.as_ref();
        let deleted = self.plans_deleted_in_git(None)?;
        self.session(Access::Read, |session| {
            let mut results = Vec::new();
            let mut seen = Seen::default();
            session.each_history(wanted, &deleted, |history| {
                // A plan that is gone under one name, and is whole under another, was renamed.
                if history.is_gone && seen.has_all_of(&history.moment) {
                    return;
                }
                results.push(keep(&history, &|id| !seen.events.contains(&id)));
                seen.add(&history.moment);
            })?;
            if self.env.repo.shallow_stamp().is_some() && (wanted.is_none() || results.is_empty()) {
                self.env.notice(
                    "This clone is shallow, so plans that older commits deleted are left out. \
                     `git fetch --unshallow` brings them in."
                        .into(),
                );
            }
            match wanted {
                Some(name) if results.is_empty() => Err(session.no_such_plan(name)?),
                _ => Ok(results),
            }
        })
    }

    /// The plans that this branch's commits have deleted, as they last were, newest first. The
    /// history of the commit `known` is not searched.
    pub(super) fn plans_deleted_in_git(&self, known: Option<&str>) -> Result<Vec<DeletedPlan>> {
        if self.env.repo.common().is_none() {
            return Ok(Vec::new());
        }
        let roots = self.env.repo.here().roots;
        let patterns: Vec<_> =
            roots.iter().map(|root| format!("{}/{LEDGER}/*.jsonl", root.folder("*"))).collect();
        let mut deletions = IndexMap::<_, Vec<_>>::new();
        for (path, commit) in Git::at(&self.env.repo.checkout).deleted(&patterns, known)? {
            if let Some(SegmentPath { folder, segment, .. }) = SegmentPath::parse(&roots, &path) {
                deletions.entry((commit, folder.to_owned())).or_default().push(segment.to_owned());
            }
        }
        let mut plans = Vec::new();
        for ((commit, folder), deleted_segments) in deletions {
            for mut journal in self.journals_in(&commit, &roots, &[&folder])? {
                let entries = chain_of(&journal.segments).entries;
                // A commit that leaves the first event only took some events back.
                journal.segments.retain(|(segment, _)| !deleted_segments.contains(segment));
                if chain_of(&journal.segments).entries.is_empty() {
                    let (commit, folder) = (commit.clone(), folder.clone());
                    plans.push(DeletedPlan { name: journal.name, entries, commit, folder });
                }
            }
        }
        Ok(plans)
    }
}

/// A plan that a commit has deleted.
pub(super) struct DeletedPlan {
    pub name: PlanName,
    pub entries: Vec<Entry>,
    /// The last commit that had the plan.
    pub commit: String,
    /// The plan's folder in that commit.
    pub folder: String,
}

/// A plan whose folder is in the checkout.
pub(super) struct PresentPlan {
    name: PlanName,
    is_fork: bool,
    /// The id of the event that began the plan.
    origin: EventId,
    event_count: usize,
}

/// The plans and the events that have been visited.
#[derive(Default)]
struct Seen {
    origins: HashSet<EventId>,
    events: HashSet<EventId>,
}

impl Seen {
    fn has_all_of(&self, moment: &Moment) -> bool {
        self.origins.contains(&moment.plan.position.origin)
            && moment.events.iter().all(|event| self.events.contains(&event.id()))
    }

    fn add(&mut self, moment: &Moment) {
        self.origins.insert(moment.plan.position.origin);
        self.events.extend(moment.events.iter().map(Event::id));
    }
}

impl<'a> Session<'a> {
    /// Visits the plans in the checkout, then those that only the store has, and then the `deleted`
    /// ones. If a name is `wanted`, plans of other names are skipped.
    fn each_history(
        &'a self,
        wanted: Option<&PlanName>,
        deleted: &[DeletedPlan],
        mut visit: impl FnMut(History),
    ) -> Result<()> {
        let is_wanted = |name: &PlanName| wanted.is_none_or(|wanted| wanted == name);
        let present = self.present_plans(is_wanted)?;
        for plan in self.env.progress.over(&present) {
            let mut log = self.named(&plan.name)?;
            log.warn();
            let history = History::of(&mut log)?;
            visit(History { left_out: left_out(&log)?, ..history });
        }
        let stored_names = self.store.names()?;
        for name in stored_names.iter().filter_map(|name| name.parse().ok()).filter(is_wanted) {
            let namesake = present.iter().find(|plan| plan.name == name);
            self.each_plan_only_in_store(&name, namesake, &mut visit)?;
        }
        for DeletedPlan { name, entries, .. } in deleted {
            if is_wanted(name)
                && let Some(history) = History::of_gone_plan(name, entries.iter())
            {
                visit(history);
            }
        }
        Ok(())
    }

    /// Forks come last, so that the events which a fork shares count as its source's.
    fn present_plans(&'a self, is_wanted: impl Fn(&PlanName) -> bool) -> Result<Vec<PresentPlan>> {
        let mut plans = Vec::new();
        let mut archived = Vec::new();
        self.each_plan(|log| {
            let position = &log.summary.position;
            if is_wanted(log.name()) {
                archived.extend(log.is_archived_outside().then(|| log.name().clone()));
                plans.push(PresentPlan {
                    name: log.name().clone(),
                    is_fork: position.forked,
                    origin: position.origin,
                    event_count: position.events,
                });
            }
            Ok(())
        })?;
        if !archived.is_empty() {
            self.env.notice(format!(
                "OpenSpec has archived {}, which is not recorded yet. `planlog import` records that, and any open tasks.",
                list_some(archived, 8)
            ));
        }
        plans.sort_by(|a, b| a.is_fork.cmp(&b.is_fork).then_with(|| a.name.cmp(&b.name)));
        Ok(plans)
    }

    /// Visits each plan that the store has under `name`, except the one that is `present`.
    pub(super) fn each_plan_only_in_store(
        &self,
        name: &PlanName,
        present: Option<&PresentPlan>,
        mut visit: impl FnMut(History),
    ) -> Result<()> {
        let row_count = self.store.next_row(name.as_str())?;
        if present.is_some_and(|plan| plan.event_count as u64 == row_count) {
            return Ok(());
        }
        let rows = self.store.all_events(name.as_str())?;
        let chain = Chain::new(rows.into_iter().map(|row| row.entry).collect());
        for (origin, ids) in chain.plans() {
            if present.is_some_and(|plan| plan.origin == origin) {
                continue;
            }
            let entries = chain.entries.iter().filter(|entry| ids.contains(&entry.id()));
            if let Some(history) = History::of_gone_plan(name, entries) {
                visit(history);
            }
        }
        Ok(())
    }
}

impl History {
    /// The history of a plan that is in the checkout, without its `left_out` events.
    pub fn of(log: &mut PlanLog) -> Result<Self> {
        let moment = Moment::of(log)?;
        let damage = log.journal.trouble().iter().find(|trouble| trouble.is_damage());
        let damage =
            damage.map(Trouble::fault).map(|fault| format!("{}: {}", fault.file, fault.problem));
        Ok(Self { moment, is_gone: false, left_out: Vec::new(), damage })
    }

    /// It is `None` if the entries make no plan.
    pub fn of_gone_plan<'e>(
        name: &PlanName,
        entries: impl Iterator<Item = &'e Entry>,
    ) -> Option<Self> {
        let events: Vec<_> = entries.cloned().map(Event::from).collect();
        let moment = Moment { name: name.clone(), plan: Plan::replay(&events)?, events };
        Some(Self { moment, is_gone: true, left_out: Vec::new(), damage: None })
    }
}

/// The plan's lost and stray events. No cache has them, so the journal is read again if there are
/// any.
fn left_out(log: &PlanLog) -> Result<Vec<Event>> {
    let leaves_events_out =
        |trouble: &Trouble| matches!(trouble, Trouble::Lost { .. } | Trouble::Stray { .. });
    if !log.journal.trouble().iter().any(leaves_events_out) {
        return Ok(Vec::new());
    }
    let site = &log.journal.site;
    let found = Journal::open(log.session(), &site.name, &site.checkout, Trust::Nothing)?;
    Ok(found.journal().repairs().left_out.iter().cloned().map(Event::from).collect())
}
