//! Reads git's objects, many in one run of git.

use std::collections::BTreeMap;

use planlog_workflow::Code;

use super::{Git, words};
use crate::error::{Error, Result};

struct Object {
    /// In hex digits.
    id: String,
    bytes: Vec<u8>,
}

impl Git<'_> {
    /// Whether this clone has each object.
    pub fn has_objects(&self, names: &[String]) -> Result<Vec<bool>> {
        let output = self.run(&["cat-file", "--batch-check"], &lines(names))?;
        Ok(String::from_utf8_lossy(&output)
            .lines()
            .map(|line| !line.ends_with(" missing"))
            .collect())
    }

    /// The bytes of each object, or `None` for an object that this clone lacks.
    pub fn contents(&self, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        Ok(self.objects(names)?.into_iter().map(|object| Some(object?.bytes)).collect())
    }

    /// The files directly in each tree, with their objects. A tree that is not there has none.
    pub fn trees(&self, names: &[String]) -> Result<Vec<BTreeMap<String, String>>> {
        let mut trees = Vec::new();
        for object in self.objects(names)? {
            trees.push(match object {
                Some(tree) => tree_entries(&tree.bytes, tree.id.len() / 2),
                None => BTreeMap::new(),
            });
        }
        Ok(trees)
    }

    /// The paths and bytes of the `wanted` files that `commit` has at or below `paths`. It fails if
    /// such a file cannot be read.
    pub fn files_in(
        &self,
        commit: &str,
        paths: &[&str],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let arguments = [&words("--literal-pathspecs ls-tree -r -z", &[commit, "--"]), paths];
        let mut files = Vec::new();
        let mut objects = Vec::new();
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
        let mut read = Vec::new();
        for (path, bytes) in files.into_iter().zip(self.contents(&objects)?) {
            let Some(bytes) = bytes else {
                let message = format!("git could not read {path} in commit {commit:.12}");
                let hint =
                    "A partial clone needs its server for that. Try again once `git fetch` works.";
                return Err(Error::new(Code::Io, message, hint));
            };
            read.push((path, bytes));
        }
        Ok(read)
    }

    /// Each file that matches `patterns` and that this branch's history has deleted, newest first,
    /// with the last commit that had it. The history of the commit `known` is left out.
    pub fn deleted(
        &self,
        patterns: &[String],
        known: Option<&str>,
    ) -> Result<Vec<(String, String)>> {
        if self.commit("HEAD")?.is_none() {
            return Ok(Vec::new());
        }
        let options = "-c log.follow=false log --no-show-signature --full-history --diff-filter=D \
                       --no-renames --relative --name-only -z --format=%H --ignore-missing HEAD";
        let not_known = known.map(|commit| format!("^{commit}"));
        let mut arguments = words(options, &[]);
        arguments.extend(not_known.as_deref());
        arguments.push("--");
        arguments.extend(patterns.iter().map(String::as_str));
        let mut deleted = Vec::new();
        let mut commit = String::new();
        // Git lists each commit's id, and then the paths that the commit deleted.
        for item in self.list(&arguments, b"")? {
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
        Ok(names.iter().map(|_| take_object(&mut rest)).collect())
    }
}

/// Takes the next answer off the front of the output of `git cat-file --batch`. Returns `None` if
/// the answer is that the object is missing.
fn take_object(output: &mut &[u8]) -> Option<Object> {
    let header_length = memchr::memchr(b'\n', output)? + 1;
    let (header, after_header) = output.split_at(header_length);
    *output = after_header;
    // For a missing object, the header ends in `missing` and not in a size, and nothing follows.
    let (id, size) = str::from_utf8(header).ok()?.trim().rsplit_once(' ')?;
    let (bytes, after_bytes) = output.split_at_checked(size.parse().ok()?)?;
    // A newline follows the object's bytes.
    *output = after_bytes.get(1..)?;
    Some(Object { id: id.to_owned(), bytes: bytes.to_vec() })
}

fn lines(names: &[String]) -> Vec<u8> {
    (names.join("\n") + "\n").into()
}

/// The plain files in a tree object, with their objects' ids. Each entry of a tree is a mode, a
/// space, a name, a zero byte, and the `id_bytes` bytes of an id.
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
