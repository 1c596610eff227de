//! Finds teammates' changes that reached the checkout without their commits, as by `merge --squash`,
//! `cherry-pick`, or a merge that is not committed yet.

use planlog_workflow::{ChangeAction, FileChange};

use super::changed_file::Changed;
use super::{Content, Passages};
use crate::env::git::Git;
use crate::error::Result;

/// How many commits of other branches are looked at, and for how many files.
const MAX_COMMITS: usize = 100;
const MAX_FILES: usize = 200;

/// The changes that other authors made on other branches, most of whose lines are now among those
/// that were added to the `changed` files. There must be a commit.
pub(super) fn copied_changes(git: Git, changed: &[Changed]) -> Result<Vec<FileChange>> {
    let is_candidate = |file: &&Changed| file.added() > 0 && !file.path.contains('\n');
    let files: Vec<_> = changed.iter().filter(is_candidate).take(MAX_FILES).collect();
    let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let mut commits = git.unmerged_commits(&paths, MAX_COMMITS)?;
    if !commits.is_empty() {
        let user = git.setting("user.email")?;
        commits.retain(|commit| !commit.is_by(user.as_deref()));
    }
    let mut copied = Vec::new();
    for commit in commits.iter().rev() {
        let Some(parent) = commit.parents.first() else { continue };
        let touched = git.differing(Some(parent), &commit.id)?;
        for file in files.iter().filter(|file| touched.contains(&file.path)) {
            let names = [parent, &commit.id].map(|commit| format!("{commit}:{}", file.path));
            let versions = Content::read_from_git(git, &names)?;
            copied.extend(change_if_copied(file, &versions[0], &versions[1]));
        }
    }
    Ok(copied)
}

fn change_if_copied(file: &Changed, before: &Content, after: &Content) -> Option<FileChange> {
    let is_added = before.version().added_in(&after.version());
    let added = is_added.iter().filter(|is_added| **is_added).count();
    let passages = Passages::of(after.text()?, &is_added);
    let found = passages.find_in(file.now.text()?).added;
    let copied = found.into_iter().filter(|index| file.has_added(*index)).count();
    (copied * 2 >= added && copied > 0).then(|| FileChange {
        path: file.path.clone(),
        action: ChangeAction::Modify,
        from: None,
        added,
        lines: passages.to_string(),
        after: after.fingerprint(),
    })
}
