//! A plan's folder as git sees it: what is staged, and what commits and branches hold.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use planlog_format::Timestamp;
use planlog_store::Stamp;

use super::{Git, Index, line, words};
use crate::env::repo::WorkTree;
use crate::env::walk;
use crate::error::Result;

/// A commit may be dated this long before an event that it holds.
const CLOCK_SLACK_SECONDS: i64 = 24 * 60 * 60;

/// A folder in a working tree. It need not exist.
#[derive(Clone, Debug)]
pub(crate) struct GitFolder {
    pub tree: WorkTree,
    /// From the top of the tree, with `/` between its parts.
    pub path: String,
}

/// The objects that files have been in any commit, newest first, by each file's last name.
#[derive(Debug, Default)]
pub(crate) struct Versions(HashMap<String, Vec<String>>);

impl Versions {
    pub fn of(&self, file_name: &str) -> &[String] {
        self.0.get(file_name).map_or(&[], Vec::as_slice)
    }
}

impl GitFolder {
    /// Nothing if no working tree holds `folder`. That tree may be a submodule's.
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

    pub fn index(&self) -> Result<Index> {
        let path = if self.path.is_empty() { "." } else { &self.path };
        Ok(Index::read(self.git(), &[path])?.within(&self.path))
    }

    /// Changes whenever git stages, commits or checks out anything.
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
        Ok(line(&self.git().run(&["hash-object", "--stdin", "--path", &path], bytes)?))
    }

    /// Whether git has ever been given these bytes as `file`, even if no commit holds them.
    pub fn has_bytes(&self, file: &str, bytes: &[u8]) -> Result<bool> {
        let object = self.object_of(file, bytes)?;
        Ok(self.git().has_objects(&[object])? == [true])
    }

    /// What any commit or stash, reflogs included, has had at or below `paths`. They start at the
    /// top of the tree. This reads trees alone, and with `since` no older commits.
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
        self.log_versions(paths, since, Some(format!("--max-count={commits}")).as_deref())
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

        let mut versions = HashMap::<String, Vec<String>>::new();
        let mut items = self.git().list(&arguments, b"")?.into_iter();
        while let Some(item) = items.next() {
            // A change has two modes, the old and the new object, and a letter. Its path follows.
            let fields: Vec<_> = item.split_whitespace().collect();
            let [_, _, old, new, _] = fields[..] else { continue };
            let Some(path) = items.next() else { break };
            let name = path.rsplit('/').next().unwrap_or(&path);
            let known = versions.entry(name.into()).or_default();
            for object in [new, old] {
                let is_nothing = object.bytes().all(|digit| digit == b'0');
                if !is_nothing && !known.iter().any(|known| known == object) {
                    known.push(object.into());
                }
            }
        }
        Ok(Versions(versions))
    }

    /// The last names of the files below `paths` that a commit on this branch has changed.
    pub fn ever_modified(&self, paths: &[String]) -> Result<HashSet<String>> {
        if self.git().commit("HEAD")?.is_none() {
            return Ok(HashSet::new());
        }
        let options = "-c log.follow=false log --full-history --diff-filter=M --no-renames \
                       --no-show-signature --name-only -z --format= --";
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let changed = self.git().list(&words(options, &paths), b"")?;
        Ok(changed.iter().filter_map(|path| path.rsplit('/').next()).map(String::from).collect())
    }

    /// Changes whenever a stash is made or dropped. Nothing if there is none.
    pub fn stash_stamp(&self) -> Option<Stamp> {
        let common = self.tree.common.as_ref()?;
        Stamp::of(&common.join("logs/refs/stash")).or_else(|| Stamp::of(&common.join("reftable")))
    }

    /// Those of `files` that a stash has and the commit under it has not.
    pub fn stashed<'f>(&self, files: &[&'f str]) -> Result<HashSet<&'f str>> {
        let git = self.git();
        if files.is_empty() || self.stash_stamp().is_none() || git.commit("refs/stash")?.is_none() {
            return Ok(HashSet::new());
        }
        let stashes = line(&git.run(&["rev-list", "--walk-reflogs", "refs/stash", "--"], b"")?);
        let (mut names, mut asked) = (Vec::new(), Vec::new());
        for stash in stashes.lines() {
            for file in files {
                // The first parent is the commit under the stash, and the third its untracked files.
                names.extend(
                    ["^1", "", "^3"].map(|it| format!("{stash}{it}:{}", self.path_of(file))),
                );
                asked.push(*file);
            }
        }
        let answers = git.has_objects(&names)?;
        let is_stashed = |has: &[bool]| matches!(has, [false, true, _] | [false, _, true]);
        let stashed = asked.into_iter().zip(answers.chunks(3)).filter(|(_, has)| is_stashed(has));
        Ok(stashed.map(|(file, _)| file).collect())
    }

    /// Each local branch that is not merged here, with the files directly in `subfolder` there
    /// and their objects.
    pub fn on_unmerged_branches(
        &self,
        subfolder: &str,
    ) -> Result<Vec<(String, BTreeMap<String, String>)>> {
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
        Ok(names.zip(git.trees(&trees)?).collect())
    }
}
