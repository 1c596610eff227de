//! Which plans have to do with which files of code. The index is kept in the store, so that `why`
//! and the hook open only the plans that matter. It holds hashes and no text, and it only narrows a
//! search: whatever it finds is then read from the plan itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use planlog_format::{Chain, EventId, Redaction, Timestamp};
use planlog_store::Stamp;
use planlog_workflow::{Action, Event, FileChange, Unit};
use serde::{Deserialize, Serialize};

use super::histories::History;
use crate::code::{Passages, Text, hash, last_change};
use crate::env::git::Git;
use crate::error::Result;
use crate::log::{LEDGER, PlanLog, Session, chain_of};
use crate::name::PlanName;
use crate::open::Ledger;
use crate::queries::plans::Moment;

/// A text that has fewer of a change's four anchors is not searched for that change.
pub(super) const LEAST_ANCHORS: usize = 2;

/// The index of the plans in a checkout, or of those that are gone from it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct CodeIndex {
    /// How things stood when the index was last brought up to date.
    signs: Signs,
    /// The commit whose history has been searched for deleted plans.
    searched: Option<String>,
    /// Where that history was cut off, in a shallow clone.
    shallow: Option<Stamp>,
    pub entries: Vec<Entry>,
}

/// What changes whenever git or planlog changes a plan's files of code.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Signs {
    /// The stamps of git's index and of the folders that hold plans.
    stamps: Vec<Option<Stamp>>,
    last_change: Option<EventId>,
}

/// How hard to look for plans that have changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Freshness {
    /// Trust the index unless git or planlog has changed something. This takes the same time
    /// however many plans there are.
    Quick,
    /// Look at every plan's journal folder too, which another program may have changed.
    Thorough,
}

/// One plan's part of the index.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub name: String,
    pub source: Source,
    /// The time of the plan's last event when it was indexed.
    pub updated: Timestamp,
    /// The sorted hashes of the paths that the plan has changed or that its units own, and the
    /// [`glob_hash`] of each of their globs.
    paths: Vec<u32>,
    /// For each change, the fingerprints of a few of its lines. They find a file that was renamed.
    anchors: Vec<[u32; 4]>,
}

/// Where a plan is read from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Source {
    /// Its folder, whose journal had this stamp and this last change.
    Folder(Stamp, Option<EventId>),
    /// The last commit that had its folder.
    Commit { commit: String, folder: String },
    /// The store, which had this many of its events. It was deleted, or is on another branch.
    Store(u64),
}

/// A plan that the index has led to.
pub(super) struct Opened<'a> {
    pub moment: Moment,
    /// Absent for a plan that is gone, whose documents are not at hand.
    pub log: Option<PlanLog<'a>>,
}

impl Ledger {
    /// The index of the plans in this checkout.
    pub(super) fn index_of_present<'a>(
        &self,
        session: &'a Session<'a>,
        freshness: Freshness,
    ) -> Result<CodeIndex> {
        let key = key("present", session);
        let mut index: CodeIndex = session.store.index(&key)?.unwrap_or_default();
        let signs = self.signs(session)?;
        if index.signs == signs && freshness == Freshness::Quick {
            return Ok(index);
        }
        let has_marks = index.signs.last_change != signs.last_change;
        let mut has_changed = index.signs != signs;
        let mut known: HashMap<_, _> =
            index.entries.drain(..).map(|entry| (entry.name.clone(), entry)).collect();
        for (name, stamp) in self.journal_stamps()? {
            let entry = known.remove(&name);
            let mark = match &entry {
                Some(Entry { source: Source::Folder(_, mark), .. }) if !has_marks => *mark,
                _ => last_change(session.store, Some(&name))?,
            };
            let source = Source::Folder(stamp, mark);
            if let Some(entry) = entry.filter(|entry| entry.source == source) {
                index.entries.push(entry);
                continue;
            }
            has_changed = true;
            index.entries.push(self.make_entry(session, name, source)?);
        }
        if has_changed || !known.is_empty() {
            index.signs = signs;
            session.store.set_index(&key, &index)?;
        }
        Ok(index)
    }

    /// The index of the plans that commits have deleted, and of those that only the store has.
    pub(super) fn index_of_gone<'a>(
        &self,
        session: &'a Session<'a>,
        present: &CodeIndex,
    ) -> Result<CodeIndex> {
        let key = key("gone", session);
        let mut index: CodeIndex = session.store.index(&key)?.unwrap_or_default();
        let shallow = self.env.repo.shallow_stamp();
        if index.signs == present.signs && index.shallow == shallow {
            return Ok(index);
        }
        session.store.require_writer()?;
        if index.shallow != shallow {
            index.shallow = shallow;
            index.searched = None;
        }
        if self.env.repo.common().is_some() {
            let head = Git::at(self.checkout()).commit("HEAD")?;
            if head != index.searched {
                for plan in self.plans_deleted_in_git(index.searched.as_deref())? {
                    let source = Source::Commit { commit: plan.commit, folder: plan.folder };
                    let history = History::of_gone_plan(&plan.name, plan.entries.iter());
                    if index.entries.iter().all(|entry| entry.source != source) {
                        index.entries.push(Entry::of(
                            plan.name.to_string(),
                            source,
                            history.iter().map(|it| &it.moment),
                        ));
                    }
                }
                index.searched = head;
            }
        }
        let here: HashSet<_> = present.entries.iter().map(|entry| &entry.name).collect();
        let (mut stored, committed): (Vec<_>, _) =
            index.entries.into_iter().partition(|entry| matches!(entry.source, Source::Store(_)));
        index.entries = committed;
        for name in session.store.names()?.into_iter().filter(|name| !here.contains(name)) {
            let source = Source::Store(session.store.next_row(&name)?);
            let known =
                stored.iter().position(|entry| entry.name == name && entry.source == source);
            index.entries.push(match known {
                Some(place) => stored.swap_remove(place),
                None => self.make_entry(session, name, source)?,
            });
        }
        index.signs = self.signs(session)?;
        session.store.set_index(&key, &index)?;
        Ok(index)
    }

    /// The plan that an entry stands for. The store may have had several of one name, and a folder
    /// may hold none that counts.
    pub(super) fn open_indexed<'a>(
        &self,
        session: &'a Session<'a>,
        name: &str,
        source: &Source,
    ) -> Result<Vec<Opened<'a>>> {
        let Ok(name) = name.parse::<PlanName>() else { return Ok(Vec::new()) };
        let mut opened = Vec::new();
        let mut add_gone =
            |history: History| opened.push(Opened { moment: history.moment, log: None });
        match source {
            Source::Folder(..) => {
                if let Some(mut log) = session.find_or_leave_out(&name)? {
                    opened.push(Opened { moment: Moment::of(&mut log)?, log: Some(log) });
                }
            }
            Source::Commit { commit, folder } => {
                // A commit of another branch may have been pruned since.
                if Git::at(self.checkout()).commit(commit)?.is_some() {
                    for journal in self.journals_in(commit, &session.here.roots, &[folder])? {
                        let committed = chain_of(&journal.segments).entries;
                        let entries = with_redactions(session, name.as_str(), committed)?;
                        History::of_gone_plan(&name, entries.iter())
                            .into_iter()
                            .for_each(&mut add_gone);
                    }
                }
            }
            Source::Store(_) => session.each_plan_only_in_store(&name, None, add_gone)?,
        }
        Ok(opened)
    }

    fn make_entry<'a>(
        &self,
        session: &'a Session<'a>,
        name: String,
        source: Source,
    ) -> Result<Entry> {
        session.store.require_writer()?;
        let opened = self.open_indexed(session, &name, &source)?;
        Ok(Entry::of(name, source, opened.iter().map(|plan| &plan.moment)))
    }

    fn signs(&self, session: &Session) -> Result<Signs> {
        let git_index = self.env.repo.tree.as_ref().map(|tree| tree.own.join("index"));
        let mut stamps = vec![git_index.and_then(|path| Stamp::of(&path))];
        let roots = session.here.roots.iter();
        stamps.extend(roots.map(|root| Stamp::of(&session.here.root.join(root.path.as_str()))));
        Ok(Signs { stamps, last_change: last_change(session.store, None)? })
    }

    /// The stamp of each plan's journal folder, which changes when a segment comes or goes.
    fn journal_stamps(&self) -> Result<BTreeMap<String, Stamp>> {
        let mut stamps = BTreeMap::new();
        for checkout in self.env.checkouts() {
            for (name, folder) in checkout.folders()? {
                if let Some(stamp) = Stamp::of(&folder.join(LEDGER)) {
                    stamps.entry(name).or_insert(stamp);
                }
            }
        }
        Ok(stamps)
    }
}

/// The `committed` events of a deleted plan, as the store has redacted them since. A redaction does
/// not reach git's history. A version that the commit knows of is no newer than the commit's own.
fn with_redactions(
    session: &Session,
    name: &str,
    committed: Vec<planlog_format::Entry>,
) -> Result<Vec<planlog_format::Entry>> {
    let redactions = committed.iter().filter_map(Redaction::of);
    let known: HashSet<_> = redactions.flat_map(|it| it.events.into_values()).collect();
    let mut newer = HashMap::new();
    for row in session.store.all_events(name)? {
        if row.entry.is_replacement() && !known.contains(&row.entry.hash()) {
            newer.insert(row.entry.id(), row.entry);
        }
    }
    let entries = committed.into_iter().map(|entry| newer.remove(&entry.id()).unwrap_or(entry));
    Ok(Chain::new(entries.collect()).entries)
}

/// The number in the key is raised when the form of the index changes.
fn key(which: &str, session: &Session) -> String {
    format!("code-index-2/{which}/{}", session.here.id)
}

impl Entry {
    fn of<'m>(name: String, source: Source, moments: impl Iterator<Item = &'m Moment>) -> Self {
        let mut entry = Self {
            name,
            source,
            updated: Timestamp::default(),
            paths: Vec::new(),
            anchors: Vec::new(),
        };
        for Moment { plan, events, .. } in moments {
            entry.updated = entry.updated.max(plan.position.updated);
            let owned = plan.spec.units().iter().flat_map(Unit::plain_paths);
            entry.paths.extend(owned.map(|path| hash(path.as_bytes())));
            let globs = plan.spec.units().iter().flat_map(Unit::glob_ends);
            entry.paths.extend(globs.map(|(folder, ending)| glob_hash(&folder, &ending)));
            for evidence in events.iter().filter_map(Event::action).filter_map(Action::evidence) {
                entry.paths.extend(evidence.paths().map(|path| hash(path.as_bytes())));
                entry.anchors.extend(evidence.changes.iter().filter_map(anchors_of));
            }
        }
        entry.paths.sort_unstable();
        entry.paths.dedup();
        entry
    }

    /// Whether the plan may have changed a path with this hash, or may own it.
    pub fn may_have(&self, path_hash: u32) -> bool {
        self.paths.binary_search(&path_hash).is_ok()
    }

    /// Whether the plan may have written some of a text that has these `fingerprints`.
    pub fn may_have_written(&self, fingerprints: &HashSet<u32>) -> bool {
        let found =
            |anchors: &[u32; 4]| anchors.iter().filter(|line| fingerprints.contains(line)).count();
        self.anchors.iter().any(|anchors| found(anchors) >= LEAST_ANCHORS)
    }
}

/// Stands for the globs below `folder` whose matches have the extension that `ending` has, or any
/// extension if it has none.
pub(super) fn glob_hash(folder: &str, ending: &str) -> u32 {
    let extension = ending.rsplit_once('.').map_or("", |(_, extension)| extension);
    hash(format!("{folder}/*.{extension}").as_bytes())
}

/// The fingerprints of all of a text's lines.
pub(super) fn fingerprints(text: &Text) -> HashSet<u32> {
    text.lines.iter().map(|line| line.fingerprint).collect()
}

/// Four of a change's lines, spread over it. A short change gives some of them twice.
pub(super) fn anchors_of(change: &FileChange) -> Option<[u32; 4]> {
    let lines: Vec<_> = Passages::parse(&change.lines).unique_lines().collect();
    if lines.is_empty() {
        return None;
    }
    Some([1, 3, 5, 7].map(|eighths| lines[lines.len() * eighths / 8].0))
}
