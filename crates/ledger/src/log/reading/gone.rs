//! Decides whether a segment that has disappeared from a checkout was taken by git, or is lost.

use std::collections::HashSet;

use planlog_format::{Entry, EventId, Timestamp};
use planlog_store::{FORMAT_1_SEGMENT, Folder};

use super::git_lookup::GitLookup;
use crate::env::git::Versions;
use crate::error::Result;
use crate::log::memory::SeenSegment;
use crate::log::{Journal, LEDGER, segment_bytes, segment_path};
use crate::name::PlanName;

/// The most paths that are named in one run of git, which is few enough for a command line on
/// Windows.
const MAX_NAMED_PATHS: usize = 100;
/// How many versions of a file are read from git at a time.
const VERSIONS_PER_CALL: usize = 8;

/// Events that one segment had, and that the journal now lacks.
pub(super) struct GoneEvents {
    pub segment: String,
    pub seen: SeenSegment,
    /// The store's copy of every event that the segment had.
    pub entries: Vec<Entry>,
    /// The ids of the segment's events that are nowhere else in the journal.
    pub missing: Vec<EventId>,
}

/// What became of the events that are gone.
#[derive(Default)]
pub(super) struct Verdicts {
    /// The events that a commit or a stash holds, so that a switch, a reset or a revert took them.
    pub with_git: Vec<GoneEvents>,
    /// The events that git does not hold, or whose file was deleted while git still tracks it.
    pub lost: Vec<GoneEvents>,
}

/// Sorts the events that are `gone` into those that git took and those that are lost.
pub(super) fn judge(journal: &Journal, git_lookup: &GitLookup, gone: Vec<GoneEvents>) -> Verdicts {
    let mut verdicts = Verdicts::default();
    let mut doubtful = Vec::new();
    for each in gone {
        if git_lookup.index().is_some_and(|index| index.is_deleted(&segment_path(&each.segment))) {
            verdicts.lost.push(each);
        } else {
            doubtful.push(each);
        }
    }
    // After a switch, the last few commits that touched these files have them all. Before anything
    // is called lost, though, every commit is searched, since a clock can be wrong.
    if (1..=MAX_NAMED_PATHS).contains(&doubtful.len()) {
        let began = earliest(doubtful.iter().flat_map(|each| &each.entries));
        let versions = git_lookup.ask(|git| {
            let files = doubtful.iter().map(|each| git.path_of(&segment_path(&each.segment)));
            git.newest_versions(&files.collect::<Vec<_>>(), began, doubtful.len())
        });
        let held =
            doubtful.extract_if(.., |each| is_held_by_git(journal, git_lookup, &versions, each));
        verdicts.with_git.extend(held);
    }
    if !doubtful.is_empty() {
        let versions = git_lookup.ask(|git| git.versions(&journal_paths(journal, &git.path), None));
        let held =
            doubtful.extract_if(.., |each| is_held_by_git(journal, git_lookup, &versions, each));
        verdicts.with_git.extend(held);
    }
    verdicts.lost.append(&mut doubtful);
    verdicts
}

impl Verdicts {
    /// Counts as lost any segment that lost events follow, unless an unmerged branch has it. A lost
    /// event is of no use without its parents, and after a `reset` and a `clean` only a reflog or a
    /// stash may hold those.
    pub fn add_what_lost_events_follow(&mut self, git_lookup: &GitLookup) {
        if self.lost.is_empty() || self.with_git.is_empty() {
            return;
        }
        let branches = git_lookup.ask(|git| git.on_unmerged_branches(LEDGER));
        let mut next = 0;
        while let Some(lost) = self.lost.get(next) {
            let parents: HashSet<_> =
                lost.entries.iter().flat_map(Entry::parents).copied().collect();
            let is_needed = |each: &mut GoneEvents| {
                each.missing.iter().any(|id| parents.contains(id))
                    && !branches.iter().any(|branch| branch.files.contains_key(&each.segment))
            };
            self.lost.extend(self.with_git.extract_if(.., is_needed));
            next += 1;
        }
    }
}

/// The time of the oldest of `entries`.
pub(super) fn earliest<'e>(entries: impl Iterator<Item = &'e Entry>) -> Option<Timestamp> {
    entries.filter_map(|entry| Some(entry.envelope()?.at)).min()
}

/// The paths at which git may have had this journal: in `own`, its present folder, or under the
/// same name in another root.
fn journal_paths(journal: &Journal, own: &str) -> Vec<String> {
    let site = &journal.site;
    let mut folders = vec![own.to_owned()];
    if let Some(above) = own.strip_suffix(&site.root.folder(site.name.as_str())) {
        // A switch may have taken the last root out of `planlog.toml`, along with the segments.
        let last_root = journal.tail.root(&site.checkout, &site.name);
        let named_roots = site.checkout.candidates(site.name.as_str()).map(|(root, _)| root);
        for root in named_roots.chain(&last_root) {
            folders.push(above.to_owned() + &root.folder(site.name.as_str()));
        }
    }
    folders
        .iter()
        .map(|folder| format!("{folder}/{LEDGER}").trim_start_matches('/').into())
        .collect()
}

/// Whether any of git's `versions` of the segment has all of the events that are gone.
fn is_held_by_git(
    journal: &Journal,
    git_lookup: &GitLookup,
    versions: &Versions,
    gone: &GoneEvents,
) -> bool {
    let objects = versions.of(&gone.segment);
    if objects.is_empty() {
        return false;
    }
    if gone.seen.was_tracked && gone.segment != FORMAT_1_SEGMENT {
        return true;
    }
    // Git may have been given the segment before its last events were added.
    for batch in objects.chunks(VERSIONS_PER_CALL) {
        if git_lookup.contents(batch).iter().any(|bytes| has_lines_for(bytes, &gone.missing)) {
            return true;
        }
    }
    // A filter may have turned the bytes into others, as an encrypting one does.
    let bytes = segment_bytes(journal, &gone.segment, &gone.entries);
    objects.contains(&git_lookup.ask(|git| git.object_of(&segment_path(&gone.segment), &bytes)))
}

/// The other plan whose folder has `segment`, as after `mv`. Every journal of format 1 has the same
/// file name, so such a file must also have `events`.
pub(super) fn moved_to(
    journal: &Journal,
    segment: &str,
    events: &[EventId],
) -> Result<Option<PlanName>> {
    let file = segment_path(segment);
    for (name, path) in journal.site.checkout.folders()? {
        let files = Folder::new(path);
        if files.path() == journal.site.files.path() || files.stamp(&file).is_none() {
            continue;
        }
        if segment != FORMAT_1_SEGMENT
            || matches!(files.read(&file), Ok(Some(bytes)) if has_lines_for(&bytes, events))
        {
            return Ok(name.parse().ok());
        }
    }
    Ok(None)
}

/// Whether a segment has a line for each of these events, sound or not.
pub(super) fn has_lines_for(segment: &[u8], events: &[EventId]) -> bool {
    const BEFORE_ID: &[u8] = br#"{"id":""#;
    let mut ids = HashSet::new();
    for start in memchr::memmem::find_iter(segment, BEFORE_ID) {
        ids.extend(leading_id(&segment[start + BEFORE_ID.len()..]));
    }
    events.iter().all(|id| ids.contains(id))
}

/// The event id with which `bytes` begin, if they begin with one.
fn leading_id(bytes: &[u8]) -> Option<EventId> {
    const ID_DIGITS: usize = 64;
    str::from_utf8(bytes.get(..ID_DIGITS)?).ok()?.parse().ok()
}
