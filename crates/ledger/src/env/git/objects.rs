//! Reading git's objects, many to one process.

use std::collections::BTreeMap;

use planlog_workflow::Code;

use super::{Git, words};
use crate::error::{Error, Result};

/// An object's id and bytes.
type Object = (String, Vec<u8>);

impl Git<'_> {
    /// Whether this clone has each object.
    pub fn has_objects(&self, names: &[String]) -> Result<Vec<bool>> {
        let output = self.run(&["cat-file", "--batch-check"], &lines(names))?;
        Ok(String::from_utf8_lossy(&output).lines().map(|l| !l.ends_with(" missing")).collect())
    }

    /// The bytes of each object, or nothing for one that this clone lacks.
    pub fn contents(&self, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(self.objects(names)?.into_iter().map(|object| Some(object?.1)).collect())
    }

    /// The files directly in each tree, with their objects. A tree that is not there has none.
    pub fn trees(&self, names: &[String]) -> Result<Vec<BTreeMap<String, String>>> {
        let read = |(id, bytes): Object| tree_entries(&bytes, id.len() / 2);
        Ok(self
            .objects(names)?
            .into_iter()
            .map(|tree| tree.map(read).unwrap_or_default())
            .collect())
    }

    /// The files of a commit at or below `paths` that are `wanted`, with their bytes. One that the
    /// commit has and that cannot be read is an error.
    pub fn files_in(
        &self,
        commit: &str,
        paths: &[&str],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let arguments = [&words("--literal-pathspecs ls-tree -r -z", &[commit, "--"]), paths];
        let (mut files, mut objects) = (Vec::new(), Vec::new());
        for item in self.list(&arguments.concat(), b"")? {
            // The mode, the type and the object come before the tab.
            if let Some((fields, path)) = item.split_once('\t')
                && let [_, "blob", object] = fields.split(' ').collect::<Vec<_>>()[..]
                && wanted(path)
            {
                files.push(path.to_owned());
                objects.push(object.to_owned());
            }
        }
        let read = |(path, bytes): (String, Option<Vec<u8>>)| match bytes {
            Some(bytes) => Ok((path, bytes)),
            None => Err(Error::new(
                Code::Io,
                format!("git could not read {path} in commit {commit:.12}"),
                "A partial clone needs its server for that. Try again once `git fetch` works.",
            )),
        };
        files.into_iter().zip(self.contents(&objects)?).map(read).collect()
    }

    /// Each file that matches `patterns` and that this branch's history has deleted, newest first,
    /// with the last commit that had it.
    pub fn deleted(&self, patterns: &[String]) -> Result<Vec<(String, String)>> {
        if self.commit("HEAD")?.is_none() {
            return Ok(Vec::new());
        }
        let options = "-c log.follow=false log --no-show-signature --full-history --diff-filter=D \
                       --no-renames --relative --name-only -z --format=%H --";
        let patterns: Vec<_> = patterns.iter().map(String::as_str).collect();
        let (mut deleted, mut commit) = (Vec::new(), String::new());
        for item in self.list(&words(options, &patterns), b"")? {
            for item in item.split('\n').filter(|item| !item.is_empty()) {
                if item.contains('/') {
                    deleted.push((item.to_owned(), format!("{commit}^")));
                } else {
                    commit = item.into();
                }
            }
        }
        Ok(deleted)
    }

    fn objects(&self, names: &[String]) -> Result<Vec<Option<Object>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let output =
            self.run(&["cat-file", "--batch=%(objectname) %(objectsize)"], &lines(names))?;
        let mut rest = &output[..];
        let next = |_| {
            let (header, after) = rest.split_at_checked(memchr::memchr(b'\n', rest)? + 1)?;
            rest = after;
            // For an object that is not there, the last word is `missing` and nothing follows.
            let (id, size) = str::from_utf8(header).ok()?.trim().rsplit_once(' ')?;
            let (content, after) = rest.split_at_checked(size.parse().ok()?)?;
            rest = after.get(1..)?;
            Some((id.to_owned(), content.to_vec()))
        };
        Ok(names.iter().map(next).collect())
    }
}

fn lines(names: &[String]) -> Vec<u8> {
    (names.join("\n") + "\n").into()
}

/// Each entry of a tree is its mode, a space, its name, a zero byte, and the bytes of its id.
fn tree_entries(mut tree: &[u8], id_bytes: usize) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    while let Some(end) = memchr::memchr(0, tree)
        && let Some((id, rest)) = tree[end + 1..].split_at_checked(id_bytes)
    {
        if let Some((mode, name)) = String::from_utf8_lossy(&tree[..end]).split_once(' ')
            && mode.starts_with("100")
        {
            files.insert(name.to_owned(), const_hex::encode(id));
        }
        tree = rest;
    }
    files
}
