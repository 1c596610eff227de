//! Every plan that there has been, for reads across plans.

use std::collections::HashSet;

use indexmap::IndexMap;
use planlog_format::{Chain, Entry, EventId, Timestamp};
use planlog_store::Access;
use planlog_workflow::{Event, Plan};

use crate::env::git::Git;
use crate::env::roots::Root;
use crate::error::Result;
use crate::log::{Journal, LEDGER, PlanLog, Trouble, Trust, chain_of};
use crate::name::PlanName;
use crate::open::{Ledger, Target};
use crate::queries::plans::Moment;
use crate::queries::verify_since::split_segment_path;

/// A stretch of time. An end that is absent is open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}

impl Period {
    pub fn holds(&self, at: Timestamp) -> bool {
        self.from.is_none_or(|from| from <= at) && self.to.is_none_or(|to| at <= to)
    }
}

pub(crate) struct History {
    pub moment: Moment,
    /// Its folder is not in the checkout.
    pub is_gone: bool,
    /// The events that are lost or stray.
    pub left_out: Vec<Event>,
    /// What is damaged in its journal.
    pub damage: Option<String>,
}

impl Ledger {
    /// Maps the target's plan, or with none named every plan, deleted ones included. `keep` sees
    /// one plan at a time, and is told which of its events no earlier plan shared.
    pub fn across<T>(
        &self,
        target: &Target,
        keep: impl Fn(&Moment, &dyn Fn(EventId) -> bool) -> T,
    ) -> Result<Vec<T>> {
        self.histories(target, |history, is_own| keep(&history.moment, is_own))
    }

    pub(crate) fn histories<T>(
        &self,
        target: &Target,
        keep: impl Fn(&History, &dyn Fn(EventId) -> bool) -> T,
    ) -> Result<Vec<T>> {
        if target.at.is_some() {
            return self
                .read(target, |reader| Ok(vec![keep(&History::of(&mut reader.log)?, &|_| true)]));
        }
        let is_wanted = |name: &PlanName| target.plan.as_ref().is_none_or(|wanted| wanted == name);
        let deleted = self.deleted_journals()?;
        self.session(Access::Read, |session| {
            let (mut kept, mut seen, mut origins) = (Vec::new(), HashSet::new(), HashSet::new());
            let mut visit = |history: History| {
                let Moment { plan, events, .. } = &history.moment;
                // A plan that is gone under one name, and is whole under another, was renamed.
                let is_new = origins.insert(plan.position.origin)
                    || events.iter().any(|e| !seen.contains(&e.id()));
                if is_new || !history.is_gone {
                    kept.push(keep(&history, &|id| !seen.contains(&id)));
                    seen.extend(events.iter().map(Event::id));
                }
            };
            // The older plan comes first, so that shared events are told as its own.
            let mut live = Vec::new();
            session.each_plan(|log| {
                let position = &log.summary.position;
                if is_wanted(log.name()) {
                    live.push((
                        position.forked,
                        log.name().clone(),
                        position.origin,
                        position.events,
                    ));
                }
                Ok(())
            })?;
            live.sort();
            for (_, name, ..) in self.env.progress.over(&live) {
                let mut log = session.named(name)?;
                log.warn();
                let history = History::of(&mut log)?;
                visit(History { left_out: left_out(&log)?, ..history });
            }
            let stored = session.store.names()?;
            for name in stored.iter().filter_map(|name| name.parse().ok()).filter(is_wanted) {
                let here = live.iter().find(|(_, known, ..)| *known == name);
                let here = here.map(|(_, _, origin, events)| (*origin, *events as u64));
                if Some(session.store.next_row(name.as_str())?) == here.map(|(_, events)| events) {
                    continue;
                }
                let rows = session.store.all_events(name.as_str())?;
                let chain = Chain::new(rows.into_iter().map(|row| row.entry).collect());
                for (origin, ids) in chain.plans() {
                    if Some(origin) != here.map(|(origin, _)| origin) {
                        let entries = chain.entries.iter().filter(|it| ids.contains(&it.id()));
                        gone(name.clone(), entries.cloned().collect())
                            .into_iter()
                            .for_each(&mut visit);
                    }
                }
            }
            for (name, entries) in deleted.iter().filter(|(name, _)| is_wanted(name)) {
                gone(name.clone(), entries.clone()).into_iter().for_each(&mut visit);
            }
            match &target.plan {
                Some(name) if kept.is_empty() => Err(session.no_such_plan(name)?),
                _ => Ok(kept),
            }
        })
    }

    /// The plans that this branch's history has deleted, as they last were, newest first.
    fn deleted_journals(&self) -> Result<Vec<(PlanName, Vec<Entry>)>> {
        if self.env.repo.common().is_none() {
            return Ok(Vec::new());
        }
        let roots = self.env.repo.here().roots;
        let pattern = |root: &Root| format!("{}/{LEDGER}/*.jsonl", root.folder("*"));
        let patterns: Vec<_> = roots.iter().map(pattern).collect();
        let mut deletions = IndexMap::<_, Vec<_>>::new();
        for (path, commit) in Git::at(&self.env.repo.checkout).deleted(&patterns)? {
            if let Some((_, folder, segment)) = split_segment_path(&roots, &path) {
                deletions.entry((commit, folder.to_owned())).or_default().push(segment.to_owned());
            }
        }
        let mut plans = Vec::new();
        for ((commit, folder), deleted) in deletions {
            for mut journal in self.journals_in(&commit, &roots, &[&folder])? {
                let entries = chain_of(&journal.segments).entries;
                // A commit that leaves the first event only took some events back.
                journal.segments.retain(|(segment, _)| !deleted.contains(segment));
                if chain_of(&journal.segments).entries.is_empty() {
                    plans.push((journal.name, entries));
                }
            }
        }
        Ok(plans)
    }
}

impl History {
    pub fn of(log: &mut PlanLog) -> Result<Self> {
        let moment =
            Moment { name: log.name().clone(), plan: log.load()?, events: log.take_events()? };
        let damage = log.journal.trouble().iter().find(|it| it.is_damage()).map(Trouble::fault);
        let damage = damage.map(|fault| format!("{}: {}", fault.file, fault.problem));
        Ok(Self { moment, is_gone: false, left_out: Vec::new(), damage })
    }
}

fn left_out(log: &PlanLog) -> Result<Vec<Event>> {
    let leaves_out = |it: &Trouble| matches!(it, Trouble::Lost { .. } | Trouble::Stray { .. });
    if !log.journal.trouble().iter().any(leaves_out) {
        return Ok(Vec::new());
    }
    let site = &log.journal.site;
    let read = Journal::open(log.session(), &site.name, &site.checkout, Trust::Nothing)?;
    Ok(read.journal().repairs().left_out.iter().cloned().map(Event::from).collect())
}

fn gone(name: PlanName, entries: Vec<Entry>) -> Option<History> {
    let events: Vec<_> = entries.into_iter().map(Event::from).collect();
    let moment = Moment { name, plan: Plan::replay(&events)?, events };
    Some(History { moment, is_gone: true, left_out: Vec::new(), damage: None })
}
