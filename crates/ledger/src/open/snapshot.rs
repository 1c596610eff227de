//! A plan's cached state. Its findings and decisions are kept in pages of their own, so that a long
//! plan is decoded through a small buffer and its bytes are never all in memory beside it.

use indexmap::IndexMap;
use planlog_store::{Record, Result, Slot, Store};
use planlog_workflow::{FINGERPRINT, Plan, RecordId};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A cache that other code wrote is ignored. The workflow crate's part of this changes by
/// itself; the layout of the caches and of the projections changes only with a release.
pub(super) const VERSION: [&str; 2] = [FINGERPRINT, env!("CARGO_PKG_VERSION")];

const RECORDS_PER_PAGE: usize = 100;

pub(super) struct Snapshot<'a> {
    pub store: &'a mut Store,
    pub record: &'a Record,
}

impl Snapshot<'_> {
    pub fn save(&mut self, plan: &Plan) -> Result<()> {
        let state = (plan, plan.findings.len(), plan.decisions.len());
        self.store.cache(self.record, Slot::State, VERSION, &state)?;
        self.save_pages(Slot::Findings, &plan.findings)?;
        self.save_pages(Slot::Decisions, &plan.decisions)
    }

    /// Nothing, if any part is missing or is from other code.
    pub fn load(&mut self) -> Result<Option<Plan>> {
        let state = self.store.cached::<(Plan, _, _)>(self.record, Slot::State, VERSION)?;
        let Some((plan, findings, decisions)) = state else { return Ok(None) };
        let findings = self.load_pages(Slot::Findings, findings)?;
        let records = findings.zip(self.load_pages(Slot::Decisions, decisions)?);
        Ok(records.map(|(findings, decisions)| Plan { findings, decisions, ..plan }))
    }

    fn save_pages<T: Serialize>(
        &mut self,
        slot: fn(usize) -> Slot,
        records: &IndexMap<RecordId, T>,
    ) -> Result<()> {
        for (number, page) in Vec::from_iter(records).chunks(RECORDS_PER_PAGE).enumerate() {
            self.store.cache(self.record, slot(number), VERSION, &page)?;
        }
        Ok(())
    }

    fn load_pages<T: DeserializeOwned>(
        &mut self,
        slot: fn(usize) -> Slot,
        count: usize,
    ) -> Result<Option<IndexMap<RecordId, T>>> {
        // The room to spare is for the events since, which would otherwise move every record.
        let mut records = IndexMap::with_capacity(count + RECORDS_PER_PAGE);
        for number in 0..count.div_ceil(RECORDS_PER_PAGE) {
            let page = self.store.cached::<Vec<_>>(self.record, slot(number), VERSION)?;
            records.extend(page.into_iter().flatten());
        }
        Ok((records.len() == count).then_some(records))
    }
}
