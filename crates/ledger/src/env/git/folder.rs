//! A plan's folder as git sees it: what is staged, and what commits and branches hold.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use planlog_format::Timestamp;
use planlog_store::Stamp;

use super::{Git, Index, file_name, trimmed_text, words};
use crate::env::repo::WorkTree;
use crate::env::walk;
use crate::error::Result;

/// A commit may be dated this long before an event that it holds.
const CLOCK_SLACK_SECONDS: i64 = 24 * 60 * 60;

/// A folder in a working tree. It need not exist.
#[derive(Clone, Debug)]
pub(crate) struct GitFolder {
    pub tree: WorkTree,
    /// The folder's path from the top of the tree, with `/` between its parts.
    pub path: String,
}

/// The ids of the objects that commits have held, newest first, by the name of the file without its
/// folder.
#[derive(Debug, Default)]
pub(crate) struct Versions(HashMap<String, Vec<String>>);

/// The files that one branch has directly in one folder.
pub(crate) struct BranchFiles {
    /// The branch's short name.
    pub name: String,
    /// The id of each file's object, by the file's name.
    pub files: BTreeMap<String, String>,
}

impl Versions {
    /// The objects that files called `file_name` have been, newest first.
    pub fn of(&self, file_name: &str) -> &[String] {
        self.0.get(file_name).map_or(&[], Vec::as_slice)
    }

    /// Reads the items that `git log --raw -z` lists.
    fn from_raw_log(items: Vec<String>) -> Self {
        let mut versions = HashMap::<String, Vec<String>>::new();
        let mut items = items.into_iter();
        while let Some(item) = items.next() {
            // A change has two modes, the old and the new object, and a letter. Its path follows.
            let fields: Vec<_> = item.split_whitespace().collect();
            let [_, _, old, new, _] = fields[..] else { continue };
            let Some(path) = items.next() else { break };
            let objects = versions.entry(file_name(&path).into()).or_default();
            for object in [new, old] {
                // An id of zeros stands for a file that was added or deleted by the change.
                let is_absent = object.bytes().all(|digit| digit == b'0');
                if !is_absent && !objects.iter().any(|known| known == object) {
                    objects.push(object.into());
                }
            }
        }
        Self(versions)
    }
}

impl GitFolder {
    /// `folder` as git sees it. Absent if no working tree holds it. The tree may be a submodule's.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let Some((tree, real)) = WorkTree::around(folder)? else { return Ok(None) };
        let path = walk::name(&tree.root, &real);
        Ok(Some(Self { tree, path }))
    }

    pub fn git(&self) -> Git<'_> {
        Git::at(&self.tree.root)
    }

    /// A file of this folder, as git names it.
    pub fn path_of(&self, file: &str) -> String {
        if self.path.is_empty() { file.into() } else { format!("{}/{file}", self.path) }
    }

    /// Asks git what its index says about the folder's files.
    pub fn index(&self) -> Result<Index> {
        let path = if self.path.is_empty() { "." } else { &self.path };
        Ok(Index::read(self.git(), &[path])?.within(&self.path))
    }

    /// A stamp that changes whenever git stages, commits or checks out anything.
    pub fn index_stamp(&self) -> Option<Stamp> {
        Stamp::of(&self.tree.own.join("index"))
    }

    /// Whether git is changing the index at this moment.
    pub fn is_index_locked(&self) -> bool {
        Stamp::of(&self.tree.own.join("index.lock")).is_some()
    }

    /// The object that git would make of these bytes as `file`, after its filters.
    pub fn object_of(&self, file: &str, bytes: &[u8]) -> Result<String> {
        let path = self.path_of(file);
        Ok(trimmed_text(&self.git().run(&["hash-object", "--stdin", "--path", &path], bytes)?))
    }

    /// Whether git has ever been given these bytes as `file`, even if no commit holds them.
    pub fn has_bytes(&self, file: &str, bytes: &[u8]) -> Result<bool> {
        let object = self.object_of(file, bytes)?;
        Ok(self.git().has_objects(&[object])? == [true])
    }

    /// The versions that any commit or stash, reflogs included, has had at or below `paths`, which
    /// start at the top of the tree. No file's content is read, and with `since` no older commit
    /// is.
    pub fn versions(&self, paths: &[String], since: Option<Timestamp>) -> Result<Versions> {
        self.log_versions(paths, since, None)
    }

    /// As [`Self::versions`], for only the newest `commits` that have changed any of `paths`.
    pub fn newest_versions(
        &self,
        paths: &[String],
        since: Option<Timestamp>,
        commits: usize,
    ) -> Result<Versions> {
        self.log_versions(paths, since, Some(&format!("--max-count={commits}")))
    }

    fn log_versions(
        &self,
        paths: &[String],
        since: Option<Timestamp>,
        limit: Option<&str>,
    ) -> Result<Versions> {
        let options = "--literal-pathspecs -c log.follow=false log --all --reflog --full-history \
                       --root --diff-merges=separate --raw --no-abbrev --no-renames \
                       --no-show-signature -z --format=";
        let since =
            since.map(|at| format!("--max-age={}", at.unix_seconds() - CLOCK_SLACK_SECONDS));
        let mut arguments = words(options, &[]);
        arguments.extend(since.as_deref().into_iter().chain(limit));
        arguments.push("--");
        arguments.extend(paths.iter().map(String::as_str));

        Ok(Versions::from_raw_log(self.git().list(&arguments, b"")?))
    }

    /// The names, without their folders, of the files matching `paths` that a commit on this branch
    /// has changed.
    pub fn ever_modified(&self, paths: &[String]) -> Result<HashSet<String>> {
        if self.git().commit("HEAD")?.is_none() {
            return Ok(HashSet::new());
        }
        let options = "-c log.follow=false log --full-history --diff-filter=M --no-renames \
                       --no-show-signature --name-only -z --format= --";
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let changed = self.git().list(&words(options, &paths), b"")?;
        Ok(changed.iter().map(|path| file_name(path).to_owned()).collect())
    }

    /// A stamp that changes whenever a stash is made or dropped. If it is absent, there is no
    /// stash.
    pub fn stash_stamp(&self) -> Option<Stamp> {
        let common = self.tree.common.as_ref()?;
        Stamp::of(&common.join("logs/refs/stash")).or_else(|| Stamp::of(&common.join("reftable")))
    }

    /// The `files` that some stash has, and that the commit under that stash lacks.
    pub fn stashed<'f>(&self, files: &[&'f str]) -> Result<HashSet<&'f str>> {
        let git = self.git();
        if files.is_empty() || self.stash_stamp().is_none() || git.commit("refs/stash")?.is_none() {
            return Ok(HashSet::new());
        }
        let stashes = git.run(&["rev-list", "--walk-reflogs", "refs/stash", "--"], b"")?;
        let mut names = Vec::new();
        for stash in trimmed_text(&stashes).lines() {
            for file in files {
                // A stash's first parent is the commit under it, and its third has the untracked files.
                let path = self.path_of(file);
                names.push(format!("{stash}^1:{path}"));
                names.push(format!("{stash}:{path}"));
                names.push(format!("{stash}^3:{path}"));
            }
        }
        let answers = git.has_objects(&names)?;
        let mut only_in_stash = HashSet::new();
        for (file, answer) in files.iter().cycle().zip(answers.chunks(3)) {
            if let [in_commit, among_tracked, among_untracked] = *answer
                && !in_commit
                && (among_tracked || among_untracked)
            {
                only_in_stash.insert(*file);
            }
        }
        Ok(only_in_stash)
    }

    /// What each local branch that is not merged here has directly in `subfolder`, with the most
    /// recently committed branch first.
    pub fn on_unmerged_branches(&self, subfolder: &str) -> Result<Vec<BranchFiles>> {
        let git = self.git();
        let options = "for-each-ref --sort=-committerdate --format=%(objectname):%(refname:short)";
        let listing = match git.run(&words(options, &["--no-merged=HEAD", "refs/heads"]), b"") {
            // Before its first commit, a branch has merged nothing.
            Err(_) if git.commit("HEAD")?.is_none() => {
                git.run(&words(options, &["refs/heads"]), b"")?
            }
            listing => listing?,
        };
        let listing = String::from_utf8_lossy(&listing);
        let branches: Vec<_> = listing.lines().filter_map(|line| line.split_once(':')).collect();
        let path = self.path_of(subfolder);
        let trees: Vec<_> = branches.iter().map(|(commit, _)| format!("{commit}:{path}")).collect();
        let names = branches.iter().map(|(_, name)| (*name).to_owned());
        Ok(names.zip(git.trees(&trees)?).map(|(name, files)| BranchFiles { name, files }).collect())
    }
}
