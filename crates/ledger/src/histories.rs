//! Every plan that there has been, for reads across plans.

use std::collections::HashSet;

use planlog_format::{Chain, Entry, EventId, Timestamp};
use planlog_store::{Access, Record};
use planlog_workflow::{Event, Plan};

use crate::open::Open;
use crate::session::Session;
use crate::{Ledger, Moment, PlanName, Result, Target, growth};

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
    pub set_aside: Vec<Event>,
    /// Why its journal cannot be read whole.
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
            return self.read(target, |open| Ok(vec![keep(&open.history(false)?, &|_| true)]));
        }
        let is_wanted = |name: &PlanName| target.plan.as_ref().is_none_or(|wanted| wanted == name);
        let deleted = self.git(&self.repo.checkout).deleted_journals();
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
            session.each_plan(|open| {
                let is_fork = open.cache.summary.position.forked;
                live.extend(is_wanted(&open.name).then_some((
                    is_fork,
                    open.name,
                    open.record.origin,
                )));
                Ok(())
            })?;
            live.sort();
            for (_, name, _) in self.progress.over(&live) {
                let mut open = session.choose(Some(name))?;
                open.warn();
                visit(open.history(true)?);
            }
            let records = session.store().all_records()?;
            for (record, name) in
                records.iter().filter_map(|record| Some((record, record.name.parse().ok()?)))
            {
                if is_wanted(&name)
                    && !live
                        .iter()
                        .any(|(_, known, origin)| (known, *origin) == (&name, record.origin))
                {
                    let entries = session.store().entries(record)?.0;
                    gone(name, Chain::new(entries).entries).into_iter().for_each(&mut visit);
                }
            }
            for (name, journal) in deleted.iter().filter(|(name, _)| is_wanted(name)) {
                gone(name.clone(), growth::chain(journal).entries).into_iter().for_each(&mut visit);
            }
            match &target.plan {
                Some(name) if kept.is_empty() => Err(session.no_such_plan(name)),
                _ => Ok(kept),
            }
        })
    }
}

impl Open<'_, '_> {
    pub fn history(&mut self, with_set_aside: bool) -> Result<History> {
        let moment =
            Moment { name: self.name.clone(), plan: self.load()?, events: self.take_events()? };
        let set_aside = if with_set_aside {
            self.session.set_aside(&self.record, &moment.events)?
        } else {
            Vec::new()
        };
        Ok(History { moment, is_gone: false, set_aside, damage: self.cache.journal.loss.clone() })
    }
}

impl Session<'_> {
    fn set_aside(&self, record: &Record, counted: &[Event]) -> Result<Vec<Event>> {
        if record.set_aside.is_empty() {
            return Ok(Vec::new());
        }
        let counted: HashSet<_> = counted.iter().map(Event::id).collect();
        let all = Chain::new(self.store().entries(record)?.0).entries;
        Ok(all
            .into_iter()
            .filter(|entry| !counted.contains(&entry.id()))
            .map(Event::from)
            .collect())
    }
}

fn gone(name: PlanName, entries: Vec<Entry>) -> Option<History> {
    let events: Vec<_> = entries.into_iter().map(Event::from).collect();
    let moment = Moment { name, plan: Plan::replay(&events)?, events };
    Some(History { moment, is_gone: true, set_aside: Vec::new(), damage: None })
}
