//! Tells the commits that a worker made from those that arrived by a pull, a merge or a rebase.

use super::Start;
use crate::env::git::{Git, HeadMove};
use crate::error::Result;

/// One stretch of the way from the commit at which work began to the present one.
pub(super) struct Leg {
    /// The commit at which the stretch ends.
    pub to: String,
    /// The worker committed what changed on it. Otherwise that arrived from elsewhere.
    pub is_own: bool,
}

/// Which of the commits that were made in this checkout count as the worker's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branches {
    /// Those made on the branch that is checked out now, or before it was branched off.
    Present,
    All,
}

/// The way from `start` to the commit `head`. Own and other legs take turns, so a rebase or a visit
/// to another branch is one leg, across which the worker's lines stay where they are.
pub(super) fn legs(git: Git, start: &Start, head: &str, branches: Branches) -> Result<Vec<Leg>> {
    if start.commit.as_deref() == Some(head) {
        return Ok(Vec::new());
    }
    let moves = moves_since(git, start)?;
    let mut legs = if moves.first().is_some_and(|last| last.commit == head) {
        from_head_moves(&moves, start, branches)
    } else {
        from_history(git, start, head)?
    };
    legs.dedup_by_key(|leg| leg.is_own);
    legs.reverse();
    Ok(legs)
}

/// The moves of `HEAD` since `start`, newest first. There are none if git has no log of them.
fn moves_since(git: Git, start: &Start) -> Result<Vec<HeadMove>> {
    let Some(mark) = &start.head_log else { return Ok(Vec::new()) };
    let mut moves = git.head_moves()?;
    let Some(last) = &mark.last else { return Ok(moves) };
    // Git drops old entries, so there may be more new ones than the log has grown by.
    let growth = moves.len().saturating_sub(mark.length);
    let new = (growth..moves.len()).find(|index| moves[*index] == *last);
    moves.truncate(new.unwrap_or(0));
    Ok(moves)
}

/// One leg for each move, newest first.
fn from_head_moves(moves: &[HeadMove], start: &Start, branches: Branches) -> Vec<Leg> {
    let mut legs = Vec::new();
    // Going back in time, this is the branch that was left, for as long as another is checked out.
    let mut left_branch = None;
    for (index, HeadMove { commit, action }) in moves.iter().enumerate() {
        let before = moves.get(index + 1).map(|earlier| &earlier.commit).or(start.commit.as_ref());
        let switch = action.strip_prefix("checkout: moving from ");
        if let Some((from, to)) = switch.and_then(|names| names.split_once(" to ")) {
            if left_branch == Some(from) {
                left_branch = None;
            } else if left_branch.is_none() && before != Some(commit) {
                left_branch = Some(to);
            }
        }
        let verb = action.split(':').next().unwrap_or_default();
        let is_commit = matches!(verb, "commit" | "commit (initial)" | "commit (amend)" | "revert");
        let is_own = is_commit && (left_branch.is_none() || branches == Branches::All);
        legs.push(Leg { to: commit.clone(), is_own });
    }
    legs
}

/// For a claim that was made elsewhere: one leg for each commit on the first-parent line, newest
/// first. A commit is the worker's if it is no merge and git's user here wrote it.
fn from_history(git: Git, start: &Start, head: &str) -> Result<Vec<Leg>> {
    let user = git.setting("user.email")?;
    let commits = git.first_parent_line(start.commit.as_deref(), head)?;
    let mut legs = Vec::new();
    for commit in &commits {
        let is_own = commit.parents.len() < 2 && commit.is_by(user.as_deref());
        legs.push(Leg { to: commit.id.clone(), is_own });
    }
    // After a rebase, the line does not begin at the start.
    let base =
        commits.last().map_or(Some(head), |oldest| oldest.parents.first().map(String::as_str));
    legs.extend(base.map(|base| Leg { to: base.into(), is_own: false }));
    Ok(legs)
}
