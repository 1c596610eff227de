//! `verify --since`: whether each journal has only grown since a commit.
//!
//! A chain can be rewritten whole by anyone who can write its file. What git already holds cannot.

use std::collections::{BTreeMap, HashMap};

use planlog_format::{BlobHash, Chain, Entry, EventId, Redaction};
use planlog_store::Folder;
use planlog_workflow::{Action, Event};
use serde_json::Value;

use crate::env::git::{Git, Index};
use crate::env::roots::Roots;
use crate::env::settings;
use crate::error::Result;
use crate::log::{
    LEDGER, Listing, blob_in_files, blob_in_segment, chain_of, is_segment, last_replacement,
    old_blob_path,
};
use crate::name::PlanName;
use crate::open::Ledger;
use crate::text::input::lossy_text;
use crate::text::patterns::MASK;

/// The events that were redacted, or how the journal did more than grow.
pub(crate) type Growth = Result<Vec<EventId>, String>;

/// A journal as one commit has it.
pub(crate) struct CommittedJournal {
    pub name: PlanName,
    /// The plan's folder, from the top of the checkout.
    pub folder: String,
    /// Each segment's name and bytes.
    pub segments: Vec<(String, Vec<u8>)>,
}

/// The plan, its folder and the segment, if `path` is that of a segment.
pub(crate) fn split_segment_path<'a>(
    roots: &'a Roots,
    path: &'a str,
) -> Option<(PlanName, &'a str, &'a str)> {
    let (name, file) = roots.plan_of(path)?;
    let segment = file.strip_prefix(LEDGER)?.strip_prefix('/')?;
    let folder = path.strip_suffix(file)?.trim_end_matches('/');
    (is_segment(segment) && !segment.contains('/')).then_some((name.parse().ok()?, folder, segment))
}

impl Ledger {
    /// Every journal that a commit has, in the folders that its own `planlog.toml` names.
    pub(crate) fn journals_at(&self, commit: &str) -> Result<Vec<CommittedJournal>> {
        let settings = self.env.repository_file(settings::FILE, Some(commit))?;
        let roots = Roots::of_settings(&settings.unwrap_or_default())?;
        self.journals_in(commit, &roots, &roots.paths())
    }

    /// The journals that a commit has at or below `paths`.
    pub(crate) fn journals_in(
        &self,
        commit: &str,
        roots: &Roots,
        paths: &[&str],
    ) -> Result<Vec<CommittedJournal>> {
        let git = Git::at(&self.env.repo.checkout).fetching();
        let mut journals = Vec::<CommittedJournal>::new();
        for (path, bytes) in
            git.files_in(commit, paths, |it| split_segment_path(roots, it).is_some())?
        {
            let Some((name, folder, segment)) = split_segment_path(roots, &path) else { continue };
            let segment = (segment.to_owned(), bytes);
            match journals.last_mut() {
                Some(last) if last.folder == folder => last.segments.push(segment),
                _ => journals.push(CommittedJournal {
                    name,
                    folder: folder.into(),
                    segments: vec![segment],
                }),
            }
        }
        Ok(journals)
    }

    /// Compares the files themselves, since the store would fill in what they have lost.
    pub(crate) fn growth_since(&self, commit: &str) -> Result<Vec<(PlanName, Growth)>> {
        let mut found = Vec::new();
        for then in self.journals_at(commit)? {
            let old = chain_of(&then.segments);
            let Some((name, folder, new)) = self.follow(&then.name, &old)? else {
                let index = Index::read(Git::at(&self.env.repo.checkout), &[&then.folder])?;
                let problem = match index.tracked().any(|file| index.is_sparse(file)) {
                    true => {
                        "the sparse checkout leaves the plan out, so it cannot be compared".into()
                    }
                    false => format!("the plan was in {commit:.12}, and has been deleted"),
                };
                found.push((then.name, Err(problem)));
                continue;
            };
            let mut outcome = growth(&old, &new, commit);
            for (was, is) in replaced_blobs(&old, &new) {
                let Some(before) = self.committed_blob(commit, &then, was)? else { continue };
                let is_masking =
                    |after: Vec<u8>| is_masked(&lossy_text(&before), &lossy_text(&after));
                if !blob_in_files(&folder, is).is_some_and(is_masking) {
                    outcome =
                        Err(format!("blob {} was changed by more than a redaction", was.short()));
                }
            }
            found.push((name, outcome));
        }
        Ok(found)
    }

    /// Where the plan of `old` is now, as it may have been renamed; or else what has its name.
    fn follow(&self, name: &PlanName, old: &Chain) -> Result<Option<(PlanName, Folder, Chain)>> {
        let checkout = self.env.repo.here();
        let origin = old.plans().into_keys().next();
        let mut others: Vec<PlanName> =
            checkout.folder_names()?.iter().filter_map(|name| name.parse().ok()).collect();
        others.sort();
        let mut namesake = None;
        for candidate in std::iter::once(name.clone()).chain(others) {
            let folder = checkout.folder(&candidate)?;
            let segments = Listing::of(&folder)?.read(&folder)?;
            let chain = chain_of(&segments);
            if origin.is_some_and(|origin| chain.plans().contains_key(&origin)) {
                return Ok(Some((candidate, folder, chain)));
            }
            if candidate == *name && !segments.is_empty() {
                namesake = Some((candidate, folder, chain));
            }
        }
        Ok(namesake)
    }

    fn committed_blob(
        &self,
        commit: &str,
        journal: &CommittedJournal,
        hash: BlobHash,
    ) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = journal.segments.iter().find_map(|(_, it)| blob_in_segment(it, hash)) {
            return Ok(Some(bytes));
        }
        let path = format!("{}/{}", journal.folder, old_blob_path(hash));
        let git = Git::at(&self.env.repo.checkout).fetching();
        Ok(git.files_in(commit, &[&path], |_| true)?.pop().map(|(_, bytes)| bytes))
    }
}

/// Each blob for which the new journal gives another, with that one.
fn replaced_blobs(old: &Chain, new: &Chain) -> Vec<(BlobHash, BlobHash)> {
    let blobs = |entry: &Entry| -> Vec<_> {
        let event = Event::from(entry.clone());
        event.action().into_iter().flat_map(Action::versions).map(|it| it.blob).collect()
    };
    let now: HashMap<_, _> = new.entries.iter().map(|entry| (entry.id(), entry)).collect();
    let mapped: BTreeMap<_, _> =
        new.entries.iter().filter_map(Redaction::of).flat_map(|made| made.blobs).collect();
    let mut swaps: Vec<_> = mapped.clone().into_iter().collect();
    for was in &old.entries {
        if let Some(is) = now.get(&was.id()).filter(|is| is.hash() != was.hash()) {
            swaps.extend(blobs(was).into_iter().zip(blobs(is)));
        }
    }
    let swaps = swaps.into_iter().map(|(was, is)| (was, last_replacement(&mapped, is)));
    swaps.filter(|(was, is)| was != is).collect()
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
