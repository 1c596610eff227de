//! One file that a piece of work has changed, and which of its lines are that work's.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use planlog_store::Stamp;
use planlog_workflow::{ChangeAction, FileChange};

use super::lines::{Content, Version};
use super::own_commits::Leg;
use super::{Passages, Start};

/// A file that the work has changed.
pub(super) struct Changed {
    pub path: String,
    /// Its earlier path, if the work renamed it.
    pub from: Option<String>,
    before: Version,
    pub now: Content,
    /// For each line of `now`, whether the work added it.
    is_added: Vec<bool>,
    /// Whether someone else may have added those lines.
    is_disputed: bool,
}

impl Changed {
    /// A file that has not been compared yet.
    pub fn new(path: String, now: Content, is_disputed: bool) -> Self {
        Self { path, from: None, before: Version::Absent, now, is_added: Vec::new(), is_disputed }
    }

    /// Finds the lines that the worker added, and says whether the worker changed the file at all.
    /// `history` is the file's version at the start's commit, and then after each of the `legs`.
    pub fn compare(
        &mut self,
        start: &Start,
        history: &[&Version],
        legs: &[Leg],
        is_owned: bool,
    ) -> bool {
        let now = self.now.version();
        self.before = start.uncommitted.get(&self.path).unwrap_or(history[0]).clone();
        if self.before == now {
            // Git saw a change that no line shows, such as one of mode or of blank lines.
            self.is_added = vec![false; now.lines().len()];
            return !start.uncommitted.contains_key(&self.path)
                && now != Version::Absent
                && history.iter().all(|version| **version == now);
        }
        self.is_disputed |= matches!(self.before, Version::Unread(_) | Version::Binary(_));
        self.is_added = self.before.added_in(&now);

        let mut steps: Vec<_> =
            history[1..].iter().zip(legs).map(|(to, leg)| (*to, leg.is_own)).collect();
        let has_own_commit =
            steps.iter().zip(history).any(|((to, is_own), from)| *is_own && to != from);
        if start.uncommitted.contains_key(&self.path)
            && history.last() == Some(&&now)
            && !has_own_commit
        {
            // Earlier work has only been put away, as by a stash or a switch of branches.
            return false;
        }
        let has_arrivals =
            steps.iter().zip(history).any(|((to, is_own), from)| !is_own && to != from);
        if !has_arrivals {
            return true;
        }
        steps.push((&now, true));
        let is_own = own_lines(history[0], &steps);
        for (is_added, is_own) in self.is_added.iter_mut().zip(is_own) {
            *is_added &= is_own;
        }
        is_owned || self.is_added.contains(&true)
    }

    /// Takes out the lines that `others` have recorded as theirs, and says whether anything is left
    /// of this change.
    pub fn leave_out_work_of_others(&mut self, root: &Path, others: &[FileChange]) -> bool {
        let Some(text) = self.now.text() else {
            let last = others
                .iter()
                .rfind(|other| other.path == self.path || other.from.as_ref() == Some(&self.path));
            return last
                .is_none_or(|last| last.path == self.path && last.after != self.now.fingerprint());
        };
        let mut last = None;
        for other in others {
            let may_be_renamed =
                self.before == Version::Absent && Stamp::of(&root.join(&other.path)).is_none();
            let is_same_path = other.path == self.path || self.from.as_ref() == Some(&other.path);
            if !is_same_path && !may_be_renamed {
                continue;
            }
            let passages = Passages::parse(&other.lines);
            let found = passages.find_in(text);
            if !is_same_path {
                if !found.is_same_file {
                    continue;
                }
                self.from = Some(other.path.clone());
            }
            last = Some(other);
            self.is_disputed |= other.added > 0 && other.lines.is_empty();
            for index in found.added {
                self.is_added[index] = false;
            }
            let theirs: HashSet<_> = passages
                .unique_lines()
                .filter(|(_, is_added)| *is_added)
                .map(|(line, _)| line)
                .collect();
            for (line, is_added) in text.lines.iter().zip(&mut self.is_added) {
                *is_added &= !(line.is_significant && theirs.contains(&line.fingerprint));
            }
        }
        let Some(last) = last else { return true };
        let mut lines = text.lines.iter().zip(&self.is_added);
        let has_own_lines =
            !self.is_disputed && lines.any(|(line, is_added)| *is_added && line.is_significant);
        has_own_lines || last.path != self.path || last.after != self.now.fingerprint()
    }

    /// Whether the work added the line with this index among those of the present text.
    pub fn has_added(&self, index: usize) -> bool {
        self.is_added[index]
    }

    /// Whether it has lines that would be the work's, if nobody else could have added them.
    pub fn has_disputed_lines(&self) -> bool {
        self.is_disputed && self.added() > 0
    }

    pub fn added(&self) -> usize {
        self.is_added.iter().filter(|is_added| **is_added).count()
    }

    /// The change as an event holds it, with the fingerprints of its lines if there is `room`.
    pub fn record(self, room: &mut usize) -> FileChange {
        let mut lines = match self.now.text() {
            Some(text) if !self.is_disputed => Passages::of(text, &self.is_added).to_string(),
            _ => String::new(),
        };
        if !take(room, lines.len()) {
            lines.clear();
        }
        let action = match (&self.before, &self.now) {
            (_, Content::Absent) => ChangeAction::Delete,
            (Version::Absent, _) if self.from.is_none() => ChangeAction::Create,
            _ => ChangeAction::Modify,
        };
        let added = self.added();
        FileChange {
            after: self.now.fingerprint(),
            path: self.path,
            action,
            from: self.from,
            added,
            lines,
        }
    }
}

/// For each line of the last version, whether an own step brought it. Each of the `steps` after
/// `first` is a version, and whether the worker made it.
fn own_lines(first: &Version, steps: &[(&Version, bool)]) -> Vec<bool> {
    let mut version = first;
    let mut is_own = vec![false; first.lines().len()];
    for &(next, is_own_step) in steps {
        let origins = version.origins_of(next).into_iter();
        is_own = origins.map(|origin| origin.map_or(is_own_step, |index| is_own[index])).collect();
        version = next;
    }
    is_own
}

/// Joins each new file with the deleted one that had most of its lines, so that the worker who
/// renames a file is not taken for its author.
pub(super) fn pair_renames(changed: &mut Vec<Changed>) {
    let mut deleted_with_line = HashMap::<u32, Vec<usize>>::new();
    for (index, file) in
        changed.iter().enumerate().filter(|(_, file)| matches!(file.now, Content::Absent))
    {
        for line in file.before.lines().iter().collect::<HashSet<_>>() {
            deleted_with_line.entry(*line).or_default().push(index);
        }
    }
    let mut renamed = HashSet::new();
    for index in 0..changed.len() {
        if changed[index].before != Version::Absent || deleted_with_line.is_empty() {
            continue;
        }
        let now = changed[index].now.version();
        let mut shared_lines = HashMap::<usize, usize>::new();
        for old in now.lines().iter().filter_map(|line| deleted_with_line.get(line)).flatten() {
            *shared_lines.entry(*old).or_default() += 1;
        }
        let free = shared_lines.into_iter().filter(|(old, _)| !renamed.contains(old));
        let Some((old, shared)) = free.max_by_key(|&(old, shared)| (shared, old)) else { continue };
        let before = changed[old].before.clone();
        if shared * 2 < before.lines().len().max(now.lines().len()) {
            continue;
        }
        renamed.insert(old);
        let from = Some(changed[old].path.clone());
        let file = &mut changed[index];
        for (is_added, is_new) in file.is_added.iter_mut().zip(before.added_in(&now)) {
            *is_added &= is_new;
        }
        file.from = from;
        file.before = before;
    }
    let mut indices = 0..;
    changed.retain(|_| indices.next().is_some_and(|index| !renamed.contains(&index)));
}

/// Takes `bytes` from the `room` that is left, if there are so many.
pub(super) fn take(room: &mut usize, bytes: usize) -> bool {
    let fits = bytes <= *room;
    if fits {
        *room -= bytes;
    }
    fits
}
