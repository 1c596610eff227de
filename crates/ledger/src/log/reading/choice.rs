//! The step that chooses which events count: no strays, and none of another plan.

use std::collections::{BTreeMap, HashSet};

use planlog_format::{Chain, Entry, EventId};
use planlog_workflow::Event;

use super::{Reading, strays};
use crate::env::git::Index;
use crate::error::Result;
use crate::log::Trouble;
use crate::log::trouble::StrayHome;

impl Reading<'_> {
    /// The events that count, in replay order, and the versions of them that have lost to others.
    pub(super) fn choose_events(&mut self) -> Result<(Vec<Event>, Vec<Entry>)> {
        let is_unreadable =
            self.segments.iter().any(|segment| segment.unmendable_problem().is_some());
        let mut stray_ids = HashSet::new();
        if !is_unreadable && !self.missing_parents(self.entries()).is_empty() {
            let known = &self.present | &self.accepted().0;
            stray_ids = strays::find(&self.git_lookup, &self.segments, &self.owed, &known);
        }
        let versions = self.entries().chain(&self.other_versions);
        let chain =
            Chain::new(versions.filter(|e| !stray_ids.contains(&e.id())).cloned().collect());
        let has_one_start = chain.entries.windows(2).all(|two| two[1].parents() == [two[0].id()]);
        let mut plans = if has_one_start { BTreeMap::new() } else { chain.plans() };
        let Chain { entries: mut counted, orphans, superseded } = chain;
        if let Some((_, own)) = plans.pop_first()
            && !plans.is_empty()
        {
            self.trouble.push(Trouble::OtherPlans);
            for (origin, ids) in plans {
                let entries = counted.iter().filter(|entry| ids.contains(&entry.id()));
                self.repairs.other_plans.insert(origin, entries.cloned().collect());
            }
            counted.retain(|entry| own.contains(&entry.id()));
        }

        stray_ids.extend(orphans.iter().map(Entry::id));
        let lost: HashSet<_> = self.repairs.left_out.iter().map(Entry::id).collect();
        // What only the index has is lost too, but its events are not known.
        let explains_all = is_unreadable || self.repairs.lost.iter().any(|l| l.entries.is_empty());
        if !explains_all {
            self.list_strays(&stray_ids, &lost)?;
        }
        self.repairs.missing_events = self.missing_parents(counted.iter());
        self.repairs.missing_events.retain(|id| !lost.contains(id));
        if !explains_all && !self.repairs.missing_events.is_empty() {
            let missing = self.repairs.missing_events.iter().copied().collect();
            self.trouble.push(Trouble::Gap { missing });
        }
        Ok((counted.into_iter().map(Event::from).collect(), superseded))
    }

    fn list_strays(&mut self, strays: &HashSet<EventId>, lost: &HashSet<EventId>) -> Result<()> {
        let entries: Vec<_> =
            self.entries().filter(|e| strays.contains(&e.id())).cloned().collect();
        let parents = entries.iter().flat_map(Entry::parents).copied();
        let missing: Vec<_> = parents.filter(|id| !self.present.contains(id)).collect();
        // Events that wait for lost ones count again when those are back.
        if !missing.iter().all(|id| lost.contains(id)) {
            let is_sparse = |index: &Index| index.tracked().any(|file| index.is_sparse(file));
            let belongs = if missing.iter().any(|id| self.stashed.contains(id)) {
                StrayHome::Stash
            } else if self.git_lookup.index().is_some_and(is_sparse) {
                StrayHome::OutsideSparseCheckout
            } else {
                strays::home_of(self.journal, &self.git_lookup, &self.stored, &missing)?
            };
            for segment in &self.segments {
                let events = segment.ids().filter(|id| strays.contains(id)).count();
                if events > 0 {
                    let (segment, belongs) = (segment.name.clone(), belongs.clone());
                    self.trouble.push(Trouble::Stray { segment, events, belongs });
                }
            }
        }
        self.repairs.left_out.extend(entries);
        Ok(())
    }
}
