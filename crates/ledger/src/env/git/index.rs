//! What git's index says about the files in a folder.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::{Git, GitFolder, words};
use crate::error::Result;

/// How many plans' folders a command asks about one at a time. After that, one run of git answers
/// for all the folders in a root.
const SINGLE_QUESTIONS: usize = 2;

/// The files of a folder that git tracks or would track, by their paths within it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index(BTreeMap<String, File>);

#[derive(Clone, Debug, Default)]
struct File {
    /// The file's staged versions: none if it is untracked, and several in a conflict.
    objects: Vec<String>,
    is_modified: bool,
    is_deleted: bool,
    /// Whether a sparse checkout leaves the file out.
    is_sparse: bool,
}

impl Index {
    /// Asks git about everything at or below `paths`. Those paths start where git runs, and so do
    /// the paths in the result.
    pub fn read(git: Git, paths: &[&str]) -> Result<Self> {
        let options = "--literal-pathspecs ls-files -z -t --stage --cached --modified --deleted \
                       --others --exclude-standard --";
        let mut files = BTreeMap::<String, File>::new();
        for item in git.list(&words(options, paths), b"")? {
            if let Some(path) = item.strip_prefix("? ") {
                files.entry(path.into()).or_default();
                continue;
            }
            // A tag, the mode, the object and the stage come before the tab.
            let Some((fields, path)) = item.split_once('\t') else { continue };
            let fields: Vec<_> = fields.split(' ').collect();
            let [tag, _, object, _] = fields[..] else { continue };
            let file = files.entry(path.into()).or_default();
            if !file.objects.iter().any(|known| known == object) {
                file.objects.push(object.into());
            }
            match tag {
                "C" => file.is_modified = true,
                "R" => file.is_deleted = true,
                "S" => file.is_sparse = true,
                _ => {}
            }
        }
        Ok(Self(files))
    }

    /// The files that lie in `subfolder`, with paths that start there.
    pub fn within(&self, subfolder: &str) -> Self {
        let prefix = if subfolder.is_empty() { String::new() } else { format!("{subfolder}/") };
        let mut inside = BTreeMap::new();
        // The paths are sorted, so those with the prefix stand together.
        for (path, file) in self.0.range(prefix.clone()..) {
            let Some(rest) = path.strip_prefix(&prefix) else { break };
            inside.insert(rest.to_owned(), file.clone());
        }
        Self(inside)
    }

    pub fn tracked(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, file)| !file.objects.is_empty()).map(|(path, _)| path.as_str())
    }

    pub fn tracks(&self, path: &str) -> bool {
        !self.objects(path).is_empty()
    }

    /// Whether `git add -A` would begin to track the file.
    pub fn would_add(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.objects.is_empty())
    }

    /// The ids of the file's staged versions.
    pub fn objects(&self, path: &str) -> &[String] {
        self.0.get(path).map_or(&[], |file| &file.objects)
    }

    /// Whether the file is tracked, and is missing or differs from what is staged.
    pub fn is_modified(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.is_modified)
    }

    /// Whether the file is tracked and missing, with its deletion not staged.
    pub fn is_deleted(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.is_deleted)
    }

    /// Whether the file is tracked, and a sparse checkout leaves it out.
    pub fn is_sparse(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.is_sparse)
    }

    /// Whether git can give the file's bytes back: it is as staged, or as a merge left it.
    pub fn holds(&self, path: &str) -> bool {
        self.objects(path).len() > 1 || (self.tracks(path) && !self.is_modified(path))
    }
}

/// Spares a command that visits many plans from starting git for each of them.
#[derive(Default)]
pub(crate) struct Indexes {
    /// How many folders the command has asked about.
    asked: Cell<usize>,
    /// The index of each folder of plans that has been asked about as a whole.
    parents: RefCell<HashMap<PathBuf, Index>>,
}

impl Indexes {
    /// The folder's index, as it was at some moment during this command.
    pub fn of(&self, folder: &GitFolder) -> Result<Index> {
        self.asked.set(self.asked.get() + 1);
        let Some((parent, name)) = folder.path.rsplit_once('/') else { return folder.index() };
        if self.asked.get() <= SINGLE_QUESTIONS {
            return folder.index();
        }
        let key = folder.tree.root.join(parent);
        let mut parents = self.parents.borrow_mut();
        if !parents.contains_key(&key) {
            parents.insert(key.clone(), Index::read(folder.git(), &[parent])?.within(parent));
        }
        Ok(parents[&key].within(name))
    }

    /// Drops the remembered answers, for a command that has changed files which git may track.
    pub fn forget(&self) {
        self.asked.set(0);
        self.parents.borrow_mut().clear();
    }
}
