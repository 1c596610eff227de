//! A plan's cached state. Its findings and decisions are kept in pages of their own, so that a long
//! plan is decoded through a small buffer and its bytes are never all in memory beside it.

use indexmap::IndexMap;
use planlog_store::{CacheSlot, Place, Result, Store};
use planlog_workflow::{Plan, RecordId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::memory::CACHE_VERSION;

const RECORDS_PER_PAGE: usize = 100;

/// Where in the store one plan's cached state is.
pub(super) struct Snapshot<'a> {
    pub store: &'a Store,
    pub place: &'a Place,
}

impl Snapshot<'_> {
    pub fn save(&self, plan: &Plan) -> Result<()> {
        let state = (plan, plan.findings.len(), plan.decisions.len());
        self.store.cache(self.place, CacheSlot::State, CACHE_VERSION, &state)?;
        self.save_pages(CacheSlot::Findings, &plan.findings)?;
        self.save_pages(CacheSlot::Decisions, &plan.decisions)
    }

    /// The cached state. Absent if any part of it is missing, or was written by other code.
    pub fn load(&self) -> Result<Option<Plan>> {
        let state =
            self.store.cached::<(Plan, _, _)>(self.place, CacheSlot::State, CACHE_VERSION)?;
        let Some((plan, finding_count, decision_count)) = state else { return Ok(None) };
        let findings = self.load_pages(CacheSlot::Findings, finding_count)?;
        let decisions = self.load_pages(CacheSlot::Decisions, decision_count)?;
        match (findings, decisions) {
            (Some(findings), Some(decisions)) => Ok(Some(Plan { findings, decisions, ..plan })),
            _ => Ok(None),
        }
    }

    fn save_pages<T: Serialize>(
        &self,
        slot: fn(usize) -> CacheSlot,
        records: &IndexMap<RecordId, T>,
    ) -> Result<()> {
        let records: Vec<_> = records.iter().collect();
        for (number, page) in records.chunks(RECORDS_PER_PAGE).enumerate() {
            self.store.cache(self.place, slot(number), CACHE_VERSION, &page)?;
        }
        Ok(())
    }

    fn load_pages<T: DeserializeOwned>(
        &self,
        slot: fn(usize) -> CacheSlot,
        count: usize,
    ) -> Result<Option<IndexMap<RecordId, T>>> {
        // The spare room is for newer events' records, which would otherwise move all the others.
        let mut records = IndexMap::with_capacity(count + RECORDS_PER_PAGE);
        for number in 0..count.div_ceil(RECORDS_PER_PAGE) {
            let page = self.store.cached::<Vec<_>>(self.place, slot(number), CACHE_VERSION)?;
            records.extend(page.into_iter().flatten());
        }
        Ok(if records.len() == count { Some(records) } else { None })
    }
}
