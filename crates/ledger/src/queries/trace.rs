//! Traces the lines of a file to the work that added them, through the evidence of every plan.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use planlog_format::{EventId, Timestamp};
use planlog_store::Stamp;
use planlog_workflow::{Action, Event, Evidence, Fate, FileChange, Timeline};

use super::code_index::{
    CodeIndex, Entry, Freshness, LEAST_ANCHORS, Opened, Source, anchors_of, fingerprints,
};
use crate::code::{Passages, Text, hash};
use crate::env::git::{Blamed, Commit, Git};
use crate::error::Result;
use crate::log::{LEDGER, Session};
use crate::open::Ledger;

/// Looks through the plans that the index leads to, and opens each at most once.
pub(super) struct Tracer<'a> {
    ledger: &'a Ledger,
    session: &'a Session<'a>,
    /// The entries of the plans that are here, and then of those that are gone.
    entries: Vec<Entry>,
    /// The work in each entry that has been opened.
    opened: HashMap<usize, Vec<Rc<RecordedWork<'a>>>>,
    /// How each event of format 1 that has been asked about came into git.
    arrivals: HashMap<EventId, Option<Commit>>,
}

/// An event that recorded what some work had changed.
pub(super) struct RecordedWork<'a> {
    pub plan: Rc<Opened<'a>>,
    /// The event's index among the plan's events.
    pub index: usize,
    /// The plan may be another branch's, and so says nothing about a file that lacks its lines.
    is_only_in_store: bool,
    /// Each path that the work changed, with the index of its change if one was recorded.
    paths: OnceCell<HashMap<String, Option<usize>>>,
    /// The indices of the changes to files that are gone, by each of their anchors.
    lost_changes: OnceCell<HashMap<u32, Vec<usize>>>,
}

/// One piece of work's share in a file.
pub(super) struct Share<'a> {
    pub work: Rc<RecordedWork<'a>>,
    /// The path under which the work knew the file.
    pub path: String,
    /// The numbers of the file's lines that this work was the last to add.
    pub lines: BTreeSet<usize>,
    /// The fingerprint of the whole file as the work left it. Absent if it deleted the file.
    pub after: Option<String>,
}

/// A file whose lines are to be traced.
pub(super) struct File<'f> {
    pub path: &'f str,
    /// Absent if the file is not there, or is not text.
    pub text: Option<&'f Text>,
    /// The paths that git knows the file to have had.
    pub earlier_paths: Vec<String>,
    /// Whether to look for the text in the evidence of files that are no longer there, as after a
    /// rename that git never saw.
    pub may_be_renamed: bool,
}

impl<'a> Tracer<'a> {
    pub fn new(ledger: &'a Ledger, session: &'a Session<'a>) -> Result<Self> {
        let present = ledger.index_of_present(session, Freshness::Thorough)?;
        let CodeIndex { entries: gone, .. } = ledger.index_of_gone(session, &present)?;
        let mut entries = present.entries;
        entries.extend(gone);
        Ok(Self { ledger, session, entries, opened: HashMap::new(), arrivals: HashMap::new() })
    }

    /// Whether any plan may have to do with the file at `path`.
    pub fn knows(&self, path: &str) -> bool {
        self.entries.iter().any(|entry| entry.may_have(hash(path.as_bytes())))
    }

    /// The share of each piece of work that has changed the file, oldest first.
    pub fn shares(&mut self, file: &File) -> Result<Vec<Share<'a>>> {
        let mut paths = vec![file.path.to_owned()];
        paths.extend(file.earlier_paths.iter().filter(|path| *path != file.path).cloned());
        let mut shares = Vec::new();
        let mut next = 0;
        while let Some(path) = paths.get(next).cloned() {
            next += 1;
            let path_hash = hash(path.as_bytes());
            for work in self.work_in(|_, entry| entry.may_have(path_hash))? {
                let Some(share) = work.share_in(&path, file.text) else { continue };
                let old_path = work.change_to(&path).and_then(|change| change.from.clone());
                paths.extend(old_path.filter(|old| !paths.contains(old)));
                shares.push(share);
            }
        }
        if file.may_be_renamed
            && let Some(text) = file.text
        {
            shares.extend(self.shares_under_lost_paths(text, &paths)?);
        }
        Ok(settle(shares))
    }

    /// Gives the lines that are `blamed` on a commit to the work that made that commit, where the
    /// evidence has no fingerprints and no other work has the line.
    pub fn add_lines_by_commit(
        &mut self,
        shares: &mut [Share],
        blamed: &BTreeMap<usize, Blamed>,
    ) -> Result<()> {
        let mut taken: HashSet<_> = shares.iter().flat_map(|share| share.lines.clone()).collect();
        for share in shares {
            let commits = self.commits_of(share)?;
            for (number, Blamed { commit, path }) in blamed {
                if *path == share.path && commits.contains(commit) && taken.insert(*number) {
                    share.lines.insert(*number);
                }
            }
        }
        Ok(())
    }

    /// The commits that hold a unit's change to a file, if the unit recorded only its commit, as in
    /// format 1. They are the worker's own between its claim and its end. If there are none, the
    /// change was still to be committed, and is in the worker's next commit to the file, unless the
    /// event was committed before that. A squash or a rebase leaves none.
    pub fn commits_of(&mut self, Share { work, path, .. }: &Share) -> Result<Vec<String>> {
        let Some(Action::UnitDone(done)) = work.event().action() else { return Ok(Vec::new()) };
        if !done.evidence.changes.is_empty() || self.ledger.env.repo.tree.is_none() {
            return Ok(Vec::new());
        }
        let events = &work.plan.moment.events;
        let claim =
            events.iter().find(|event| Some(event.id()) == done.claim).and_then(Event::action);
        let (Some(Action::UnitClaimed { commit: start, .. }), Some(end)) =
            (claim, &done.evidence.commit)
        else {
            return Ok(Vec::new());
        };
        let git = Git::at(self.ledger.checkout());
        let Some(end) = git.commit(end)? else { return Ok(Vec::new()) };
        let start = match start {
            Some(start) => git.commit(start)?.or(Some(end.clone())),
            None => None,
        };
        if !git.is_ancestor(&end, "HEAD")? {
            return Ok(Vec::new());
        }
        // Whoever committed the event is the worker. An event that no commit has was written here.
        let (worker, last) = match self.arrival_of(work, &end)? {
            Some(Commit { id, author, .. }) => (author, id),
            None => (git.setting("user.email")?.unwrap_or_default(), "HEAD".into()),
        };
        let commits = own_commits_changing(git, &worker, path, start.as_deref(), &end)?;
        let is_rival =
            |other: &&Evidence| other.commit == done.evidence.commit && other.files.contains(path);
        let all_evidence = events.iter().filter_map(Event::action).filter_map(Action::evidence);
        if !commits.is_empty() || all_evidence.filter(is_rival).count() > 1 {
            return Ok(commits);
        }
        match own_commits_changing(git, &worker, path, Some(&end), &last)?.into_iter().next() {
            Some(next) if git.is_ancestor(&end, &next)? => Ok(vec![next]),
            _ => Ok(Vec::new()),
        }
    }

    /// The commit after `end` that brought the work's event into a journal.
    fn arrival_of(&mut self, work: &RecordedWork, end: &str) -> Result<Option<Commit>> {
        let id = work.event().id();
        if let Some(known) = self.arrivals.get(&id) {
            return Ok(known.clone());
        }
        let search = |plan: &str, tip: &str| {
            let roots = self.session.here.roots.iter();
            let journals: Vec<_> =
                roots.map(|root| format!("{}/{LEDGER}/*.jsonl", root.folder(plan))).collect();
            Git::at(self.ledger.checkout()).arrival_of(&id.to_string(), &journals, Some(end), tip)
        };
        // The plan may have had another name. Searching every journal is slow, so that search ends
        // where the event came under the present name.
        let under_name = search(work.plan.moment.name.as_str(), "HEAD")?;
        let arrival = search("*", under_name.as_ref().map_or("HEAD", |it| &it.id))?;
        self.arrivals.insert(id, arrival.clone());
        Ok(arrival)
    }

    /// The shares of work on files that are gone, and that `text` turns out to be.
    fn shares_under_lost_paths(&mut self, text: &Text, known: &[String]) -> Result<Vec<Share<'a>>> {
        let fingerprints = fingerprints(text);
        let mut lost_paths = BTreeSet::new();
        // The anchors in the index only save opening a plan. One that is open is quicker to ask.
        let open: HashSet<_> = self.opened.keys().copied().collect();
        let wanted =
            |place, entry: &Entry| open.contains(&place) || entry.may_have_written(&fingerprints);
        for work in self.work_in(wanted)? {
            for change in work.lost_changes_like(&fingerprints, self.ledger.checkout()) {
                if !known.contains(&change.path)
                    && Passages::parse(&change.lines).find_in(text).is_same_file
                {
                    lost_paths.insert(change.path.clone());
                }
            }
        }
        let mut shares = Vec::new();
        for path in lost_paths {
            let path_hash = hash(path.as_bytes());
            let works = self.work_in(|_, entry| entry.may_have(path_hash))?;
            shares.extend(works.iter().filter_map(|work| work.share_in(&path, Some(text))));
        }
        Ok(shares)
    }

    /// The work in the `wanted` plans. An event that several have, as a fork does, counts once, and
    /// as that of a plan which is here and is no fork.
    fn work_in(
        &mut self,
        wanted: impl Fn(usize, &Entry) -> bool,
    ) -> Result<Vec<Rc<RecordedWork<'a>>>> {
        let mut works = Vec::new();
        for (place, entry) in
            self.entries.iter().enumerate().filter(|(at, entry)| wanted(*at, entry))
        {
            if !self.opened.contains_key(&place) {
                let plans = self.ledger.open_indexed(self.session, &entry.name, &entry.source)?;
                let is_only_in_store = matches!(entry.source, Source::Store(_));
                let work =
                    plans.into_iter().flat_map(|plan| RecordedWork::all(plan, is_only_in_store));
                self.opened.insert(place, work.collect());
            }
            works.extend(self.opened[&place].iter().cloned());
        }
        works.sort_by_key(|work| (work.plan.log.is_none(), work.plan.moment.plan.position.forked));
        let mut seen = HashSet::new();
        works.retain(|work| seen.insert(work.event().id()));
        Ok(works)
    }
}

/// The commits by `author` that changed `path`, after `base` and up to `tip`, oldest first. Those
/// that a merge brought in are left out.
fn own_commits_changing(
    git: Git,
    author: &str,
    path: &str,
    base: Option<&str>,
    tip: &str,
) -> Result<Vec<String>> {
    let mut commits = git.commits_changing(path, base, tip)?;
    if !commits.is_empty() {
        let line = git.first_parent_line(base, tip)?.into_iter();
        let own: HashSet<_> = line.filter(|it| it.is_by(Some(author))).map(|it| it.id).collect();
        commits.retain(|commit| own.contains(commit));
    }
    Ok(commits)
}

/// Sorts the shares by time, and leaves each line to the last work that added it. A change that a
/// later event has taken over is dropped.
fn settle(mut shares: Vec<Share>) -> Vec<Share> {
    shares.sort_by_key(|share| share.work.order());
    let mut later_changes = HashSet::new();
    for index in (0..shares.len()).rev() {
        let Share { work, path, .. } = &shares[index];
        let is_repeated = work.change_to(path).is_some_and(|it| !later_changes.insert(it.clone()));
        if is_repeated && work.event().action().is_some_and(Action::has_inferred_evidence) {
            shares.remove(index);
        }
    }
    let mut taken = HashSet::new();
    for share in shares.iter_mut().rev() {
        share.lines.retain(|number| taken.insert(*number));
    }
    shares.retain(|share| !share.work.is_only_in_store || !share.lines.is_empty());
    shares
}

impl<'a> RecordedWork<'a> {
    /// The events of `plan` that have evidence, and were not undone.
    fn all(plan: Opened<'a>, is_only_in_store: bool) -> Vec<Rc<Self>> {
        let plan = Rc::new(plan);
        let events = &plan.moment.events;
        let timeline = Timeline::of_replayed(&plan.moment.plan, events);
        let mut works = Vec::new();
        for (index, event) in events.iter().enumerate() {
            if event.action().and_then(Action::evidence).is_some()
                && timeline.fate(event) != Fate::Undone
            {
                works.push(Rc::new(Self {
                    plan: plan.clone(),
                    index,
                    is_only_in_store,
                    paths: OnceCell::new(),
                    lost_changes: OnceCell::new(),
                }));
            }
        }
        works
    }

    pub fn event(&self) -> &Event {
        &self.plan.moment.events[self.index]
    }

    pub fn evidence(&self) -> &Evidence {
        self.event().action().and_then(Action::evidence).expect("only such events are work")
    }

    /// The unit that was finished. Absent for the work outside any unit.
    pub fn unit(&self) -> Option<&str> {
        self.event().action()?.unit()
    }

    /// Sorts work by when it was finished.
    pub fn order(&self) -> (Option<Timestamp>, usize, EventId) {
        (self.event().entry.envelope().map(|envelope| envelope.at), self.index, self.event().id())
    }

    /// How the work changed the file that was at `path`, if that was recorded.
    pub fn change_to(&self, path: &str) -> Option<&FileChange> {
        self.paths().get(path)?.map(|index| &self.evidence().changes[index])
    }

    fn paths(&self) -> &HashMap<String, Option<usize>> {
        self.paths.get_or_init(|| {
            let evidence = self.evidence();
            let mut paths: HashMap<_, _> =
                evidence.paths().map(|path| (path.clone(), None)).collect();
            for (index, change) in evidence.changes.iter().enumerate() {
                paths.insert(change.path.clone(), Some(index));
            }
            paths
        })
    }

    /// The changes to files that are gone from `checkout`, and that a text with these `fingerprints`
    /// may hold. The disk is asked once, however many texts are looked for.
    fn lost_changes_like(&self, fingerprints: &HashSet<u32>, checkout: &Path) -> Vec<&FileChange> {
        let changes = &self.evidence().changes;
        let by_anchor = self.lost_changes.get_or_init(|| {
            let mut by_anchor = HashMap::<_, Vec<_>>::new();
            for (index, change) in changes.iter().enumerate() {
                if Stamp::of(&checkout.join(&change.path)).is_none() {
                    for anchor in anchors_of(change).into_iter().flatten() {
                        by_anchor.entry(anchor).or_default().push(index);
                    }
                }
            }
            by_anchor
        });
        let mut hits: Vec<_> =
            fingerprints.iter().filter_map(|line| by_anchor.get(line)).flatten().collect();
        hits.sort_unstable();
        let likely = hits.chunk_by(|a, b| a == b).filter(|hits| hits.len() >= LEAST_ANCHORS);
        likely.map(|hits| &changes[*hits[0]]).collect()
    }

    /// Absent unless the work changed the file that was at `path`.
    fn share_in(self: &Rc<Self>, path: &str, text: Option<&Text>) -> Option<Share<'a>> {
        self.paths().get(path)?;
        let change = self.change_to(path);
        let mut lines = BTreeSet::new();
        if let (Some(change), Some(text)) = (change, text) {
            let found = Passages::parse(&change.lines).find_in(text);
            lines.extend(found.added.into_iter().map(|index| text.lines[index].number));
        }
        let after = change.and_then(|change| change.after.clone());
        Some(Share { work: self.clone(), path: path.into(), lines, after })
    }
}
