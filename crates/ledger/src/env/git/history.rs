//! Asks git how a checkout came to its commit, and which commits changed a file.

use std::collections::BTreeMap;

use planlog_format::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Git, trimmed_text, words};
use crate::error::Result;

/// One entry in the log that git keeps of `HEAD`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeadMove {
    /// The commit that `HEAD` moved to.
    pub commit: String,
    /// Git's words for what moved it, such as `commit: …` or `rebase (pick): …`.
    pub action: String,
}

/// A commit, as far as it tells whose work it is.
#[derive(Clone)]
pub(crate) struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// The author's email address.
    pub author: String,
}

impl Commit {
    /// Whether the person with this email address wrote it. With no address, anyone may have.
    pub fn is_by(&self, email: Option<&str>) -> bool {
        email.is_none_or(|email| email.eq_ignore_ascii_case(&self.author))
    }
}

/// The commit that brought a line, and the path that its file had then.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Blamed {
    pub commit: String,
    pub path: String,
}

/// A file that a commit changed.
pub(crate) struct ChangedFile {
    pub path: String,
    /// Its path in the commit's first parent, which differs if the commit renamed it.
    pub old_path: String,
}

impl Git<'_> {
    /// The moves of `HEAD` that git still has a log of, newest first. There must be a commit.
    pub fn head_moves(&self) -> Result<Vec<HeadMove>> {
        let options = "log --no-show-signature --walk-reflogs -z --format=%H%x20%gs HEAD --";
        let items = self.list(&words(options, &[]), b"")?;
        let moves = items.iter().filter_map(|item| item.split_once(' '));
        Ok(moves
            .map(|(commit, action)| HeadMove { commit: commit.into(), action: action.into() })
            .collect())
    }

    /// The commits from `tip` back along first parents, without those that `base` has.
    pub fn first_parent_line(&self, base: Option<&str>, tip: &str) -> Result<Vec<Commit>> {
        let range = range(base, tip);
        self.commits(&["--first-parent", &range, "--"])
    }

    /// The newest commits that changed one of `paths`, and are on other branches than `HEAD`'s.
    pub fn unmerged_commits(&self, paths: &[&str], at_most: usize) -> Result<Vec<Commit>> {
        let count = at_most.to_string();
        let literal: Vec<_> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        let mut arguments = words("--no-merges --branches --remotes ^HEAD -n", &[&count, "--"]);
        arguments.extend(literal.iter().map(String::as_str));
        self.commits(&arguments)
    }

    /// The first commit after `base` and up to `tip` that put `text` in a file that matches `patterns`.
    pub fn arrival_of(
        &self,
        text: &str,
        patterns: &[String],
        base: Option<&str>,
        tip: &str,
    ) -> Result<Option<Commit>> {
        let options = "--full-history --topo-order --diff-merges=first-parent --no-patch \
                       --no-renames --no-textconv -S";
        let range = range(base, tip);
        let mut arguments = words(options, &[text, &range, "--"]);
        arguments.extend(patterns.iter().map(String::as_str));
        Ok(self.commits(&arguments)?.pop())
    }

    /// Whether `commit` has a parent that this clone lacks. Git treats such a commit of a shallow
    /// clone as a first commit, and only its object tells otherwise.
    pub fn lacks_parent_of(&self, commit: &str) -> Result<bool> {
        if self.commit(&format!("{commit}^"))?.is_some() {
            return Ok(false);
        }
        let object = self.run(&["cat-file", "commit", commit], b"")?;
        let object = String::from_utf8_lossy(&object);
        let mut header = object.lines().take_while(|line| !line.is_empty());
        Ok(header.any(|line| line.starts_with("parent ")))
    }

    /// The commit that the present branch had at a time.
    pub fn commit_as_of(&self, time: Timestamp) -> Result<Option<Commit>> {
        let before = format!("--before=@{}", time.unix_seconds());
        Ok(self.commits(&["--first-parent", "-1", &before, "HEAD", "--"])?.pop())
    }

    /// The commits that `git log` lists with these arguments.
    fn commits(&self, arguments: &[&str]) -> Result<Vec<Commit>> {
        let options = "-c log.follow=false log --no-show-signature -z --format=%H%x20%P%n%ae";
        let mut commits = Vec::new();
        for item in self.list(&words(options, arguments), b"")? {
            let Some((ids, author)) = item.split_once('\n') else { continue };
            let mut ids = ids.split_whitespace().map(String::from);
            let Some(id) = ids.next() else { continue };
            commits.push(Commit { id, parents: ids.collect(), author: author.into() });
        }
        Ok(commits)
    }

    /// The commits that changed `path`, after `base` and up to `tip`, oldest first. Merges are left
    /// out.
    pub fn commits_changing(
        &self,
        path: &str,
        base: Option<&str>,
        tip: &str,
    ) -> Result<Vec<String>> {
        let range = range(base, tip);
        let options = "--literal-pathspecs rev-list --reverse --topo-order --no-merges";
        let output = self.run(&words(options, &[&range, "--", path]), b"")?;
        Ok(trimmed_text(&output).lines().map(String::from).collect())
    }

    /// Whether `descendant` is `ancestor`, or comes after it. This clone must have both.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", ancestor, descendant], b"")?.is_some())
    }

    /// What brought each line of a tracked file in the working tree, by the line's number. With
    /// `lines`, only those from the first to the last are asked for.
    pub fn blame(
        &self,
        path: &str,
        lines: Option<(usize, usize)>,
    ) -> Result<BTreeMap<usize, Blamed>> {
        let range = lines.map(|(first, last)| format!("-L{first},{last}"));
        let mut arguments = words("-c core.quotePath=false blame --incremental --no-textconv", &[]);
        arguments.extend(range.as_deref());
        arguments.extend(["--", path]);
        let output = self.run(&arguments, b"")?;
        let mut blamed = BTreeMap::new();
        // Each group begins with a commit, two line numbers and a count, and ends with the file's name.
        let mut group = None;
        for line in String::from_utf8_lossy(&output).lines() {
            let Some((commit, first, count)) = group else {
                group = group_header(line);
                continue;
            };
            if let Some(path) = line.strip_prefix("filename ") {
                let origin = Blamed { commit: commit.into(), path: path.into() };
                blamed.extend((first..first + count).map(|number| (number, origin.clone())));
                group = None;
            }
        }
        Ok(blamed)
    }

    /// The files in which `commit` differs from its first parent, or all of its files if it has none.
    pub fn changed_by(&self, commit: &str) -> Result<Vec<ChangedFile>> {
        let options =
            "diff-tree -r -z -M --root --no-commit-id --diff-merges=first-parent --name-status";
        let mut items = self.list(&words(options, &[commit]), b"")?.into_iter();
        let mut files = Vec::new();
        // Each file is a letter and its path. After an `R`, both of its paths follow.
        while let (Some(status), Some(old_path)) = (items.next(), items.next()) {
            let path = if status.starts_with('R') { items.next() } else { None };
            files.push(ChangedFile { path: path.unwrap_or_else(|| old_path.clone()), old_path });
        }
        Ok(files)
    }
}

/// Git's name for the commits up to `tip`, without those that `base` has.
fn range(base: Option<&str>, tip: &str) -> String {
    base.map_or(tip.into(), |base| format!("{base}..{tip}"))
}

/// The commit, the first line's number in the present file, and the number of lines.
fn group_header(line: &str) -> Option<(&str, usize, usize)> {
    let [commit, _, first, count] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    Some((commit, first.parse().ok()?, count.parse().ok()?))
}
