//! Works out what a piece of work has changed since it began, and makes the evidence of that.

use std::collections::BTreeSet;
use std::path::Path;

use planlog_store::Stamp;
use planlog_workflow::{Evidence, FileChange, Unit, list};

use super::Start;
use super::changed_file::{Changed, pair_renames, take};
use super::copied::copied_changes;
use super::lines::{Content, Version};
use super::own_commits::{Branches, Leg, legs};
use crate::env::Env;
use crate::env::git::Git;
use crate::env::tree::{Tree, without_planlogs};
use crate::error::Result;

/// How many changed files an event lists by name alone.
const MAX_LISTED_FILES: usize = 200;
/// How many changed files are compared line by line.
const MAX_COMPARED_FILES: usize = 2_000;
/// How many bytes of an event its files may take up, of the 1 MiB that it may have.
const MAX_EVIDENCE_BYTES: usize = 700_000;
/// What a file takes up in an event, besides its path and the fingerprints of its lines.
const BYTES_PER_FILE: usize = 100;

/// A piece of work that is ending: a unit, or execution outside any unit.
#[derive(Default)]
pub(crate) struct Work<'a> {
    /// Absent for the work outside any unit.
    pub unit: Option<&'a Unit>,
    pub start: Start,
    /// An earlier start, since which the changes to the unit's own files count too.
    pub first_start: Option<Start>,
    pub company: Company,
    /// What other work has changed here, and finished, in the meantime.
    pub changes_of_others: Vec<FileChange>,
}

/// The other work that is under way beside one piece of work.
#[derive(Default)]
pub(crate) struct Company {
    /// The files, folders and globs of the units that others are working on.
    pub owned: Vec<String>,
    /// Whether others are as likely to have changed a file that no unit owns.
    pub disputes_the_rest: bool,
    /// The other plans whose work disputes the rest.
    pub rival_plans: Vec<String>,
}

/// The evidence of `work`, from the caller's checkout as it is now. Without git there is none.
pub(crate) fn evidence_since(env: &Env, work: &Work) -> Result<Evidence> {
    if env.repo.tree.is_none() {
        return Ok(Evidence::default());
    }
    let root = env.checkout();
    let survey = Survey { root, tree: env.tree(root, true)?, work };
    let (mut changed, mut uncompared) = survey.changes(Branches::Present)?;
    // The worker may have built the unit on a branch of their own, and merged that before this.
    let has_own_files = |changed: &[Changed]| changed.iter().any(|file| work.owns(&file.path));
    if work.unit.is_some_and(|unit| !unit.files.is_empty()) && !has_own_files(&changed) {
        let on_all_branches = survey.changes(Branches::All)?;
        if has_own_files(&on_all_branches.0) {
            (changed, uncompared) = on_all_branches;
        }
    }

    pair_renames(&mut changed);
    changed.retain_mut(|file| file.leave_out_work_of_others(root, &work.changes_of_others));
    if survey.tree.commit.is_some() {
        let copied = copied_changes(Git::at(root), &changed)?;
        changed.retain_mut(|file| file.leave_out_work_of_others(root, &copied));
    }
    if !work.company.rival_plans.is_empty() && changed.iter().any(Changed::has_disputed_lines) {
        env.notice(format!(
            "Lines in files that no unit owns are recorded as nobody's, since this checkout is also executing {}. Pause a plan that is not being worked on.",
            list(&work.company.rival_plans)
        ));
    }
    uncompared.retain(|path| work.changes_of_others.iter().all(|other| other.path != *path));
    Ok(survey.evidence(changed, uncompared))
}

/// The evidence that consists of just these `changes`, which were seen at `commit`.
pub(crate) fn evidence_of(changes: Vec<FileChange>, commit: Option<String>) -> Evidence {
    let mut evidence = Evidence { commit, changes, ..Evidence::default() };
    let files: BTreeSet<_> = evidence.paths().cloned().collect();
    evidence.unlisted = files.len().saturating_sub(MAX_LISTED_FILES);
    evidence.files = files.into_iter().take(MAX_LISTED_FILES).collect();
    evidence
}

impl Work<'_> {
    fn owns(&self, path: &str) -> bool {
        self.unit.is_some_and(|unit| unit.owns(path))
    }
}

/// A look at the checkout, on behalf of one piece of work.
struct Survey<'a> {
    root: &'a Path,
    tree: Tree,
    work: &'a Work<'a>,
}

impl Survey<'_> {
    /// As [`Self::since`] the work's start, with what an earlier claim changed in the unit's files.
    fn changes(&self, branches: Branches) -> Result<(Vec<Changed>, Vec<String>)> {
        let (mut changed, uncompared) = self.since(&self.work.start, branches, &|_| true)?;
        if let Some(first_start) = &self.work.first_start {
            let is_owned = |path: &str| self.work.owns(path);
            changed.retain(|file| !is_owned(&file.path));
            changed.extend(self.since(first_start, branches, &is_owned)?.0);
        }
        Ok((changed, uncompared))
    }

    /// The `wanted` files that the worker has changed since `start`: those that were compared, and
    /// the paths of any that were too many for that.
    fn since(
        &self,
        start: &Start,
        branches: Branches,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Result<(Vec<Changed>, Vec<String>)> {
        let git = Git::at(self.root).fetching();
        let legs = match &self.tree.commit {
            Some(head) => legs(git, start, head, branches)?,
            None => Vec::new(),
        };
        let mut paths = self.candidates(start, &legs)?;
        paths.retain(|path| wanted(path));
        paths.sort_by_key(|path| !self.work.owns(path));
        let uncompared = paths.split_off(paths.len().min(MAX_COMPARED_FILES));

        let mut changed = Vec::new();
        for path in &paths {
            let now = Content::read(&self.root.join(path))?;
            let is_disputed = self.work.company.disputes_the_rest && !self.work.owns(path);
            changed.push(Changed::new(path.clone(), now, is_disputed));
        }
        let commits = start.commit.iter().chain(legs.iter().map(|leg| &leg.to));
        let mut committed = Vec::new();
        if start.commit.is_none() {
            committed.push(vec![Version::Absent; changed.len()]);
        }
        for commit in commits {
            committed.push(versions_in(git, commit, &changed)?);
        }
        let mut index = 0;
        changed.retain_mut(|file| {
            let history: Vec<_> = committed.iter().map(|versions| &versions[index]).collect();
            index += 1;
            file.compare(start, &history, &legs, self.work.owns(&file.path))
        });
        Ok((changed, uncompared))
    }

    /// The files that the worker may have changed, in the order of their paths.
    fn candidates(&self, start: &Start, legs: &[Leg]) -> Result<Vec<String>> {
        let mut paths: BTreeSet<_> =
            self.tree.changed.keys().chain(start.uncommitted.keys()).cloned().collect();
        let mut from = start.commit.as_deref();
        for leg in legs {
            if leg.is_own {
                paths.extend(Git::at(self.root).differing(from, &leg.to)?);
            }
            from = Some(&leg.to);
        }
        let others = Unit { files: self.work.company.owned.clone(), ..Unit::default() };
        paths.retain(|path| {
            let is_for_others = !self.work.owns(path) && others.owns(path);
            !is_for_others && !start.has_stamp(path, Stamp::of(&self.root.join(path)))
        });
        Ok(without_planlogs(self.root, paths).collect())
    }

    fn evidence(self, mut changed: Vec<Changed>, uncompared: Vec<String>) -> Evidence {
        let old_names = changed.iter().filter_map(|file| file.from.clone());
        let paths = changed.iter().map(|file| file.path.clone());
        let mut files: BTreeSet<_> = paths.chain(old_names).collect();
        files.extend(uncompared);
        let mut evidence = Evidence {
            commit: self.tree.commit,
            unlisted: files.len().saturating_sub(MAX_LISTED_FILES),
            changed_nothing: files.is_empty(),
            ..Evidence::default()
        };
        if let Some(unit) = self.work.unit {
            let outside = files.iter().filter(|file| !unit.files.is_empty() && !unit.owns(file));
            evidence.outside = outside.take(MAX_LISTED_FILES).cloned().collect();
            let is_missing = |path: &String| {
                let was_deleted = files.iter().any(|file| Path::new(file).starts_with(path));
                !was_deleted && Stamp::of(&self.root.join(path)).is_none()
            };
            evidence.missing = unit.plain_paths().into_iter().filter(is_missing).collect();
        }
        evidence.files = files.into_iter().take(MAX_LISTED_FILES).collect();

        // Where room is short, the unit's own files and the smaller changes get it first.
        changed.sort_by_key(|file| (!self.work.owns(&file.path), file.added()));
        let mut room = MAX_EVIDENCE_BYTES;
        changed.retain(|file| take(&mut room, 2 * file.path.len() + BYTES_PER_FILE));
        evidence.changes = changed.into_iter().map(|file| file.record(&mut room)).collect();
        evidence.changes.sort_by(|a, b| a.path.cmp(&b.path));
        evidence
    }
}

/// The version that `commit` has of each file. A file that is not read now is not read there either.
fn versions_in(git: Git, commit: &str, files: &[Changed]) -> Result<Vec<Version>> {
    // Git takes one name to a line.
    let is_read =
        |file: &Changed| !matches!(file.now, Content::Unread(_)) && !file.path.contains('\n');
    let read = files.iter().filter(|file| is_read(file));
    let names: Vec<_> = read.map(|file| format!("{commit}:{}", file.path)).collect();
    let mut contents = git.contents(&names)?.into_iter();
    let mut versions = Vec::new();
    for file in files {
        versions.push(if !is_read(file) {
            Version::Binary(String::new())
        } else if let Some(Some(bytes)) = contents.next() {
            Content::of(&bytes).version()
        } else {
            Version::Absent
        });
    }
    Ok(versions)
}
