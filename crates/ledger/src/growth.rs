//! `verify --since`: whether each journal has only grown since a commit.
//!
//! A chain can be rewritten whole by anyone who can write its file. What git already holds cannot.

use std::collections::HashMap;

use planlog_format::{BlobHash, Chain, Entry, EventId, Journal};
use planlog_store::JOURNAL;
use serde_json::Value;

use crate::needles::MASK;
use crate::{Ledger, PlanName, repo};

/// The events that were redacted, or how the journal did more than grow.
pub(crate) type Growth = Result<Vec<EventId>, String>;

impl Ledger {
    /// Compares the files themselves, since the store would fill in what they have lost. A plan
    /// is followed by its identity, so it may have been renamed.
    pub(crate) fn growth_since(&self, commit: &str) -> Vec<(PlanName, Growth)> {
        let checkout = &self.repo.checkout;
        let read =
            |name: &PlanName| Some(chain(&repo::folder(checkout, name).ok()?.read(JOURNAL).ok()??));
        let mut names: Vec<PlanName> =
            repo::folder_names(checkout).iter().filter_map(|name| name.parse().ok()).collect();
        names.sort();
        let compare = |(name, bytes): (PlanName, Vec<u8>)| {
            let old = chain(&bytes);
            let origin = old.plans().into_keys().next();
            let is_same_plan =
                |new: &Chain| origin.is_some_and(|origin| new.plans().contains_key(&origin));
            let mut candidates =
                std::iter::once(&name).chain(&names).filter_map(|name| Some((name, read(name)?)));
            match candidates
                .find(|(_, new)| is_same_plan(new))
                .or_else(|| Some((&name, read(&name)?)))
            {
                Some((now, new)) => (now.clone(), growth(&old, &new, commit)),
                None => {
                    (name, Err(format!("the plan was in {}, and has been deleted", &commit[..12])))
                }
            }
        };
        self.git(checkout).journals(commit).into_iter().map(compare).collect()
    }
}

pub(crate) fn chain(journal: &[u8]) -> Chain {
    Chain::new(Journal::parse(journal).entries)
}

fn growth(old: &Chain, new: &Chain, commit: &str) -> Growth {
    let now: HashMap<_, _> = new.entries.iter().map(|entry| (entry.id(), entry)).collect();
    let mut redacted = Vec::new();
    for (was, number) in old.entries.iter().zip(1..) {
        let event = format!("event {number} of {} ({})", &commit[..12], was.id().short());
        match now.get(&was.id()) {
            None => return Err(format!("{event} is gone, so history was cut or rewritten")),
            Some(is) if is.hash() == was.hash() => {}
            Some(is) if is.is_replacement() && is_redaction_of(was, is) => redacted.push(was.id()),
            Some(_) => return Err(format!("{event} was changed by more than a redaction")),
        }
    }
    Ok(redacted)
}

/// Whether `new` is `old` with stretches of text masked, and the hashes of its blobs renewed.
fn is_redaction_of(old: &Entry, new: &Entry) -> bool {
    fn masks(old: &Value, new: &Value) -> bool {
        match (old, new) {
            (Value::Array(old), Value::Array(new)) => {
                old.len() == new.len() && old.iter().zip(new).all(|(a, b)| masks(a, b))
            }
            (Value::Object(old), Value::Object(new)) => {
                old.keys().eq(new.keys())
                    && old.iter().zip(new.values()).all(|((key, a), b)| {
                        let is_hash = |value: &Value| {
                            value.as_str().is_some_and(|text| text.parse::<BlobHash>().is_ok())
                        };
                        masks(a, b)
                            || (["blob", "text", "checksum"].contains(&key.as_str())
                                && is_hash(a)
                                && is_hash(b))
                    })
            }
            (Value::String(old), Value::String(new)) if new.contains(MASK) => new
                .split(MASK)
                .try_fold(old.as_str(), |rest, kept| Some(rest.split_once(kept)?.1))
                .is_some(),
            _ => old == new,
        }
    }
    let value = |entry: &Entry| serde_json::from_str::<Value>(entry.json()).unwrap_or_default();
    old.envelope() == new.envelope() && masks(&value(old), &value(new))
}
