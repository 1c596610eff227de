//! The step that chooses which events count: no strays, and none of another plan.

use std::collections::HashSet;

use planlog_format::{Chain, Entry, EventId};
use planlog_workflow::Event;

use super::{Reading, strays};
use crate::error::Result;
use crate::log::Trouble;
use crate::log::trouble::StrayHome;

/// The events that count, and the versions that do not.
pub(super) struct Choice {
    /// In replay order.
    pub events: Vec<Event>,
    /// Other versions of those events, which a redacted version has displaced.
    pub superseded: Vec<Entry>,
}

impl Reading<'_> {
    /// Chooses the events that count, and notes the strays, the gaps and any other plans.
    pub(super) fn choose_events(&mut self) -> Result<Choice> {
        let is_unreadable =
            self.segments.iter().any(|segment| segment.unmendable_problem().is_some());
        let mut stray_ids = HashSet::new();
        if !is_unreadable && !self.missing_parents(self.entries()).is_empty() {
            let known = &self.present | &self.accepted_gaps().events;
            stray_ids = strays::find(&self.git_lookup, &self.segments, &self.owed, &known);
        }
        let versions = self.entries().chain(&self.other_versions);
        let mut chain = Chain::new(
            versions.filter(|entry| !stray_ids.contains(&entry.id())).cloned().collect(),
        );
        self.set_other_plans_aside(&mut chain);
        stray_ids.extend(chain.orphans.iter().map(Entry::id));

        // An unreadable line, or a lost segment that only git's index knows, may hold any event.
        // Strays and gaps are then likely to be its effects, and are not reported on their own.
        let has_unknown_loss =
            is_unreadable || self.repairs.lost.iter().any(|lost| lost.entries.is_empty());
        let lost: HashSet<_> = self.repairs.left_out.iter().map(Entry::id).collect();
        if !has_unknown_loss {
            self.list_strays(&stray_ids, &lost)?;
        }
        self.repairs.missing_events = self.missing_parents(chain.entries.iter());
        self.repairs.missing_events.retain(|id| !lost.contains(id));
        if !has_unknown_loss && !self.repairs.missing_events.is_empty() {
            let missing = self.repairs.missing_events.iter().copied().collect();
            self.trouble.push(Trouble::Gap { missing });
        }
        let events = chain.entries.into_iter().map(Event::from).collect();
        Ok(Choice { events, superseded: chain.superseded })
    }

    /// If `chain` holds several plans, leaves in it only the plan whose first event has the lowest
    /// id, and notes the others for `rebuild`.
    fn set_other_plans_aside(&mut self, chain: &mut Chain) {
        // Events in one unbranched run are one plan, and that is cheap to see.
        if chain.entries.windows(2).all(|pair| pair[1].parents() == [pair[0].id()]) {
            return;
        }
        let mut plans = chain.plans();
        let Some((_, own_ids)) = plans.pop_first() else { return };
        if plans.is_empty() {
            return;
        }
        self.trouble.push(Trouble::OtherPlans);
        for (origin, ids) in plans {
            let entries = chain.entries.iter().filter(|entry| ids.contains(&entry.id()));
            self.repairs.other_plans.insert(origin, entries.cloned().collect());
        }
        chain.entries.retain(|entry| own_ids.contains(&entry.id()));
    }

    /// Notes that `strays` are left out, and reports each segment that has any of them.
    fn list_strays(&mut self, strays: &HashSet<EventId>, lost: &HashSet<EventId>) -> Result<()> {
        let entries: Vec<_> =
            self.entries().filter(|entry| strays.contains(&entry.id())).cloned().collect();
        let parents = entries.iter().flat_map(Entry::parents).copied();
        let missing: Vec<_> = parents.filter(|id| !self.present.contains(id)).collect();
        // Strays that follow only lost events need no report: they count again when those are back.
        if !missing.iter().all(|id| lost.contains(id)) {
            let belongs = self.home_of(&missing)?;
            for segment in &self.segments {
                let events = segment.ids().filter(|id| strays.contains(id)).count();
                if events > 0 {
                    let segment = segment.name.clone();
                    self.trouble.push(Trouble::Stray { segment, events, belongs: belongs.clone() });
                }
            }
        }
        self.repairs.left_out.extend(entries);
        Ok(())
    }

    /// Where the `missing` events are, which strays follow.
    fn home_of(&self, missing: &[EventId]) -> Result<StrayHome> {
        if missing.iter().any(|id| self.stashed.contains(id)) {
            return Ok(StrayHome::Stash);
        }
        if let Some(index) = self.git_lookup.index()
            && index.tracked().any(|file| index.is_sparse(file))
        {
            return Ok(StrayHome::OutsideSparseCheckout);
        }
        strays::home_of(self.journal, &self.git_lookup, &self.stored, missing)
    }
}
