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
    LEDGER, Listing, blob_in_files, blob_in_segment, chain_of, has_journal, is_segment,
    last_replacement, old_blob_path,
};
use crate::name::PlanName;
use crate::open::Ledger;
use crate::text::input::lossy_text;
use crate::text::patterns::MASK;

/// The ids of the events that were redacted since the commit, or in words how the journal did more
/// than grow.
pub(crate) type Growth = Result<Vec<EventId>, String>;

/// A journal as one commit has it.
pub(super) struct CommittedJournal {
    pub name: PlanName,
    /// The plan's folder, from the top of the checkout.
    pub folder: String,
    /// Each segment's name and bytes.
    pub segments: Vec<(String, Vec<u8>)>,
}

/// The parts of a segment's path from the top of the checkout.
pub(super) struct SegmentPath<'a> {
    pub plan: PlanName,
    /// The plan's folder, from the top of the checkout.
    pub folder: &'a str,
    /// The segment's file name.
    pub segment: &'a str,
}

impl<'a> SegmentPath<'a> {
    /// It is `None` unless `path` is that of a segment in one of `roots`.
    pub fn parse(roots: &'a Roots, path: &'a str) -> Option<Self> {
        let (plan, file) = roots.plan_of(path)?;
        let segment = file.strip_prefix(LEDGER)?.strip_prefix('/')?;
        if !is_segment(segment) || segment.contains('/') {
            return None;
        }
        let folder = path.strip_suffix(file)?.trim_end_matches('/');
        Some(Self { plan: plan.parse().ok()?, folder, segment })
    }
}

/// A journal as the checkout's files have it.
struct PresentJournal {
    name: PlanName,
    folder: Folder,
    chain: Chain,
}

impl Ledger {
    /// Every journal that a commit has, in the folders that its own `planlog.toml` names.
    pub(super) fn journals_at(&self, commit: &str) -> Result<Vec<CommittedJournal>> {
        let settings = self.env.repository_file(settings::FILE, Some(commit))?;
        let roots = Roots::of_settings(&settings.unwrap_or_default())?;
        self.journals_in(commit, &roots, &roots.paths())
    }

    /// The journals that a commit has at or below `paths`.
    pub(super) fn journals_in(
        &self,
        commit: &str,
        roots: &Roots,
        paths: &[&str],
    ) -> Result<Vec<CommittedJournal>> {
        let git = Git::at(&self.env.repo.checkout).fetching();
        let mut journals = Vec::<CommittedJournal>::new();
        let is_segment_path = |path: &str| SegmentPath::parse(roots, path).is_some();
        for (path, bytes) in git.files_in(commit, paths, is_segment_path)? {
            let Some(SegmentPath { plan, folder, segment }) = SegmentPath::parse(roots, &path)
            else {
                continue;
            };
            let segment = (segment.to_owned(), bytes);
            match journals.last_mut() {
                Some(last) if last.folder == folder => last.segments.push(segment),
                _ => journals.push(CommittedJournal {
                    name: plan,
                    folder: folder.into(),
                    segments: vec![segment],
                }),
            }
        }
        Ok(journals)
    }

    /// How each journal in `commit` has changed, under the name that its plan has now. The files
    /// themselves are compared, since the store would fill in what they have lost.
    pub(crate) fn growth_since(&self, commit: &str) -> Result<Vec<(PlanName, Growth)>> {
        let mut growths = Vec::new();
        for committed in self.journals_at(commit)? {
            let old = chain_of(&committed.segments);
            let Some(present) = self.present_journal(&committed.name, &old)? else {
                let problem = self.why_absent(&committed, commit)?;
                growths.push((committed.name, Err(problem)));
                continue;
            };
            let mut growth = growth_of_events(&old, &present.chain, commit);
            for (old_blob, new_blob) in replaced_blobs(&old, &present.chain) {
                let Some(before) = self.committed_blob(commit, &committed, old_blob)? else {
                    continue;
                };
                let after = blob_in_files(&present.folder, new_blob);
                if !after.is_some_and(|after| is_masked(&lossy_text(&before), &lossy_text(&after)))
                {
                    let blob = old_blob.short();
                    growth = Err(format!("blob {blob} was changed by more than a redaction"));
                }
            }
            growths.push((present.name, growth));
        }
        Ok(growths)
    }

    /// Says why the checkout lacks a journal that `commit` has.
    fn why_absent(&self, journal: &CommittedJournal, commit: &str) -> Result<String> {
        let index = Index::read(Git::at(&self.env.repo.checkout), &[&journal.folder])?;
        if index.tracked().any(|file| index.is_sparse(file)) {
            return Ok("the sparse checkout leaves the plan out, so it cannot be compared".into());
        }
        if has_journal(&self.checkout().join(&journal.folder)) {
            return Ok(format!(
                "the plan is in {}, which planlog.toml no longer leads to",
                journal.folder
            ));
        }
        Ok(format!("the plan was in {commit:.12}, and has been deleted"))
    }

    /// The journal that has the plan of `old` now, under whatever name. Failing that, it is the
    /// journal that now has the plan's former `name`.
    fn present_journal(&self, name: &PlanName, old: &Chain) -> Result<Option<PresentJournal>> {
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
                return Ok(Some(PresentJournal { name: candidate, folder, chain }));
            }
            if candidate == *name && !segments.is_empty() {
                namesake = Some(PresentJournal { name: candidate, folder, chain });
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
        if let Some(bytes) =
            journal.segments.iter().find_map(|(_, bytes)| blob_in_segment(bytes, hash))
        {
            return Ok(Some(bytes));
        }
        let path = format!("{}/{}", journal.folder, old_blob_path(hash));
        let git = Git::at(&self.env.repo.checkout).fetching();
        Ok(git.files_in(commit, &[&path], |_| true)?.pop().map(|(_, bytes)| bytes))
    }
}

/// Checks that `new` has every event of `old`, unchanged or merely redacted.
fn growth_of_events(old: &Chain, new: &Chain, commit: &str) -> Growth {
    let new_entries = entries_by_id(new);
    let mut redacted = Vec::new();
    for (number, before) in (1..).zip(&old.entries) {
        let event = format!("event {number} of {} ({})", &commit[..12], before.id().short());
        let Some(after) = new_entries.get(&before.id()) else {
            return Err(format!("{event} is gone, so history was cut or rewritten"));
        };
        if after.hash() == before.hash() {
            continue;
        }
        if !after.is_replacement() || !is_redaction_of(before, after) {
            return Err(format!("{event} was changed by more than a redaction"));
        }
        redacted.push(before.id());
    }
    Ok(redacted)
}

/// Each blob that the new journal has replaced, with the blob that stands for it now.
fn replaced_blobs(old: &Chain, new: &Chain) -> Vec<(BlobHash, BlobHash)> {
    let redactions = new.entries.iter().filter_map(Redaction::of);
    let declared: BTreeMap<_, _> = redactions.flat_map(|redaction| redaction.blobs).collect();
    let mut pairs: Vec<_> = declared.clone().into_iter().collect();
    // A changed event may name another blob than its original did, with no redaction that says so.
    let new_entries = entries_by_id(new);
    for before in &old.entries {
        if let Some(after) = new_entries.get(&before.id())
            && after.hash() != before.hash()
        {
            pairs.extend(blobs_of(before).into_iter().zip(blobs_of(after)));
        }
    }
    let latest = pairs.into_iter().map(|(old, new)| (old, last_replacement(&declared, new)));
    latest.filter(|(old, new)| old != new).collect()
}

fn entries_by_id(chain: &Chain) -> HashMap<EventId, &Entry> {
    chain.entries.iter().map(|entry| (entry.id(), entry)).collect()
}

fn blobs_of(entry: &Entry) -> Vec<BlobHash> {
    let event = Event::from(entry.clone());
    event.action().into_iter().flat_map(Action::versions).map(|version| version.blob).collect()
}

/// Whether `new` is `old` with stretches of text masked, and the hashes of its blobs renewed.
fn is_redaction_of(old: &Entry, new: &Entry) -> bool {
    let json = |entry: &Entry| serde_json::from_str::<Value>(entry.json()).unwrap_or_default();
    old.envelope() == new.envelope() && is_redacted_value(&json(old), &json(new))
}

fn is_redacted_value(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len()
                && old.iter().zip(new).all(|(old, new)| is_redacted_value(old, new))
        }
        (Value::Object(old), Value::Object(new)) => {
            old.keys().eq(new.keys())
                && old.iter().zip(new.values()).all(|((key, old), new)| {
                    is_redacted_value(old, new) || is_renewed_hash(key, old, new)
                })
        }
        (Value::String(old), Value::String(new)) => is_masked(old, new),
        _ => old == new,
    }
}

/// Whether the field `key` is made from a blob's bytes, and holds a hash on both sides.
fn is_renewed_hash(key: &str, old: &Value, new: &Value) -> bool {
    let is_hash =
        |value: &Value| value.as_str().is_some_and(|text| text.parse::<BlobHash>().is_ok());
    matches!(key, "blob" | "text" | "checksum") && is_hash(old) && is_hash(new)
}

/// Whether `new` is `old` with some stretches replaced by the mask: the text before the first mask
/// and after the last is unchanged, and the pieces between masks occur in `old` in order.
fn is_masked(old: &str, new: &str) -> bool {
    let (Some((start, _)), Some((_, end))) = (new.split_once(MASK), new.rsplit_once(MASK)) else {
        return old == new;
    };
    let Some(mut rest) = old.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
        return false;
    };
    for kept in new[start.len()..new.len() - end.len()].split(MASK) {
        let Some((_, after)) = rest.split_once(kept) else { return false };
        rest = after;
    }
    true
}
