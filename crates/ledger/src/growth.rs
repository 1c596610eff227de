//! `verify --since`: whether each journal has only grown since a commit.
//!
//! A chain can be rewritten whole by anyone who can write its file. What git already holds cannot.

use std::collections::{BTreeMap, HashMap};

use planlog_format::{BlobHash, Chain, Entry, EventId, Redaction, Segment};
use planlog_store::{Folder, JOURNAL};
use planlog_workflow::{Action, Event};
use serde_json::Value;

use crate::input::lossy_text;
use crate::needles::MASK;
use crate::redact::last_replacement;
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
        let mut names: Vec<PlanName> = repo::folder_names(checkout)
            .iter()
            .flatten()
            .filter_map(|name| name.parse().ok())
            .collect();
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
                Some((now, new)) => {
                    let blobs = self.check_blobs(commit, (&name, now), &old, &new);
                    (now.clone(), blobs.and_then(|()| growth(&old, &new, commit)))
                }
                None => {
                    (name, Err(format!("the plan was in {}, and has been deleted", &commit[..12])))
                }
            }
        };
        self.git(checkout).journals(commit).into_iter().map(compare).collect()
    }

    /// Each blob that the commit has, and that the journal now gives another for, must only have
    /// been masked.
    fn check_blobs(
        &self,
        commit: &str,
        (was, is): (&PlanName, &PlanName),
        old: &Chain,
        new: &Chain,
    ) -> Result<(), String> {
        let blobs = |entry: &Entry| {
            let event = Event::from(entry.clone());
            event
                .action()
                .into_iter()
                .flat_map(Action::versions)
                .map(|version| version.blob)
                .collect::<Vec<_>>()
        };
        let now: HashMap<_, _> = new.entries.iter().map(|entry| (entry.id(), entry)).collect();
        let replaced = old
            .entries
            .iter()
            .filter_map(|old| Some((old, *now.get(&old.id())?)))
            .filter(|(a, b)| a.hash() != b.hash());
        let mapped: BTreeMap<_, _> =
            new.entries.iter().filter_map(Redaction::of).flat_map(|made| made.blobs).collect();
        let swaps = replaced
            .flat_map(|(old, new)| blobs(old).into_iter().zip(blobs(new)))
            .chain(mapped.clone());
        let swaps: Vec<_> = swaps
            .map(|(old, new)| (old, last_replacement(&mapped, new)))
            .filter(|(old, new)| old != new)
            .collect();
        let folder = repo::folder(&self.repo.checkout, is).map_err(|error| error.to_string())?;
        let on_it = repo::candidates(&self.repo.checkout, is.as_str())
            .find(|(_, path)| path == folder.path());
        let old_folder = on_it.map(|(shelf, _)| shelf).unwrap_or_default().folder(was.as_str());
        let names: Vec<_> = swaps
            .iter()
            .map(|(old, _)| format!("{commit}:./{old_folder}/{}", Folder::blob_name(*old)))
            .collect();
        for ((old, new), before) in
            swaps.into_iter().zip(self.git(&self.repo.checkout).files(&names))
        {
            let is_only_masked = |before: &[u8]| {
                folder
                    .blob(new)
                    .is_some_and(|after| is_masked(&lossy_text(before), &lossy_text(&after)))
            };
            if before.is_some_and(|before| !is_only_masked(&before)) {
                return Err(format!("blob {} was changed by more than a redaction", old.short()));
            }
        }
        Ok(())
    }
}

/// Whether `new` is `old` with some stretches replaced by the mask.
fn is_masked(old: &str, new: &str) -> bool {
    let Some(((first, _), (_, last))) = new.split_once(MASK).zip(new.rsplit_once(MASK)) else {
        return old == new;
    };
    let middle = new[first.len()..new.len() - last.len()].split(MASK);
    let between = old.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between
        .and_then(|rest| {
            middle.into_iter().try_fold(rest, |rest, kept| Some(rest.split_once(kept)?.1))
        })
        .is_some()
}

pub(crate) fn chain(journal: &[u8]) -> Chain {
    Chain::new(Segment::parse(journal).entries)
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
            (Value::String(old), Value::String(new)) => is_masked(old, new),
            _ => old == new,
        }
    }
    let value = |entry: &Entry| serde_json::from_str::<Value>(entry.json()).unwrap_or_default();
    old.envelope() == new.envelope() && masks(&value(old), &value(new))
}
