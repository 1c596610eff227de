//! Keeps the text of files that git ignores out of those that it tracks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use planlog_workflow::{Code, DocName};

use super::{IgnoreFile, PlanFolder};
use crate::env::Env;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::repo::WorkTree;
use crate::error::{Error, ErrorKind, Result};

/// Names that stand for the places to which a plan's text goes: a new segment, and a document.
const PROBES: [&str; 2] = [".ledger/0000-0000000000000000.jsonl", DocName::FINDINGS];
/// A folder beside a plan's, where the user's rules hold and planlog's own do not.
const BESIDE: &str = "../.planlog-probe/";

/// Whether git ignores a plan's folder as a whole, so that nothing recorded in it is shared.
pub(crate) fn is_plan_ignored(folder: &Path) -> Result<bool> {
    Ok(Git::at(folder).ignored(PROBES)?.len() == PROBES.len())
}

/// Those of the plans' `folders` that git ignores as a whole. Git is asked once for each root.
pub(crate) fn ignored_plans(folders: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
    let mut names_by_parent = BTreeMap::<&Path, Vec<String>>::new();
    for folder in folders {
        if let Some((parent, name)) = folder.parent().zip(folder.file_name()) {
            names_by_parent.entry(parent).or_default().push(name.to_string_lossy().into());
        }
    }
    let probes = |name: &String| PROBES.map(|probe| format!("{name}/{probe}"));
    let mut found = BTreeSet::new();
    for (parent, names) in names_by_parent {
        let paths: Vec<_> = names.iter().flat_map(probes).collect();
        let ignored = Git::at(parent).ignored(paths.iter().map(String::as_str))?;
        for name in names {
            if probes(&name).iter().all(|path| ignored.contains(path)) {
                found.insert(parent.join(name));
            }
        }
    }
    Ok(found)
}

/// Refuses to take the text of an ignored `file` into the plan in `folder`, unless the writer has
/// asked for that.
pub(crate) fn check_shareable(
    env: &Env,
    folder: &Path,
    file: &Path,
    writer: &Writer,
) -> Result<()> {
    if writer.shares_ignored {
        return Ok(());
    }
    // A link can have a harmless name, and so can the file that an ignored link leads to.
    let real = file.canonicalize().map_err(Error::io(file))?;
    let mut spellings = vec![real.as_path()];
    if file.is_symlink() {
        spellings.push(file);
    }
    for path in spellings {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { continue };
        let mut is_ignored =
            Git::at(parent).ignores(&name.to_string_lossy()).map_err(ignored_unknown)?;
        // This repository may ignore the whole of another that lies inside it.
        if let Some((inner, _)) = WorkTree::around(parent)?
            && inner.root != env.checkout()
            && let Ok(nested) = inner.root.strip_prefix(env.checkout())
        {
            let nested = format!("{}/", nested.display());
            is_ignored |= Git::at(env.checkout()).ignores(&nested).map_err(ignored_unknown)?;
        }
        if is_ignored && !is_plan_ignored(folder).map_err(ignored_unknown)? {
            let message = format!(
                "git ignores {}, and its text would go into files that git tracks",
                env.display(path)
            );
            let hint = "If that is meant, run the command again with `--share-ignored`.";
            return Err(Error::new(Code::NotAllowed, message, hint));
        }
    }
    Ok(())
}

impl PlanFolder<'_> {
    /// Those of `names` that git ignores while it would track other files of the plan. Their
    /// versions stay in the store. planlog's own rules make nothing private.
    pub fn private<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
        writer: &Writer,
    ) -> Result<BTreeSet<String>> {
        let mut asked = Vec::new();
        for name in names {
            let is_own_rule = self.table.owner(name).is_kept_out_of_git()
                && IgnoreFile::read(&self.files)?.has_block;
            asked.push((name, if is_own_rule { format!("{BESIDE}{name}") } else { name.into() }));
        }
        if asked.is_empty() {
            return Ok(BTreeSet::new());
        }
        let paths = asked.iter().map(|(_, path)| path.as_str()).chain(PROBES);
        let ignored = match Git::at(self.files.path()).ignored(paths) {
            Ok(ignored) => ignored,
            Err(_) if writer.shares_ignored => return Ok(BTreeSet::new()),
            Err(error) => return Err(ignored_unknown(error)),
        };
        if PROBES.iter().all(|probe| ignored.contains(*probe)) {
            return Ok(BTreeSet::new());
        }
        asked.retain(|(_, path)| ignored.contains(path));
        Ok(asked.into_iter().map(|(name, _)| name.to_owned()).collect())
    }

    pub fn is_private(&self, name: &str, writer: &Writer) -> Result<bool> {
        Ok(!self.private([name], writer)?.is_empty())
    }

    /// Whether a private document can be written here. If git cannot say, it cannot.
    pub(super) fn is_out_of_gits_sight(&self, file: &str) -> bool {
        !crate::env::repo::is_in_work_tree(self.files.path())
            || Git::at(self.files.path()).ignores(file).unwrap_or(false)
    }

    /// Says so if git ignores a new plan's journal.
    pub fn warn_if_ignored(&self) {
        let name = &self.name;
        let ignored = match Git::at(self.files.path()).ignored(PROBES) {
            Ok(ignored) => ignored,
            Err(error) => return self.session.env.warn(&error),
        };
        if ignored.len() == PROBES.len() {
            self.session.env.notice(format!(
                "Git ignores {name}, so it stays on this machine and will not travel with commits."
            ));
        } else if ignored.contains(PROBES[0]) {
            self.session.env.notice(format!(
                "Git ignores the journal of {name}, so only its documents will travel with commits. The rule `!**/.ledger/*.jsonl` lets the journal through."
            ));
        }
    }
}

fn ignored_unknown(cause: Error) -> Error {
    ErrorKind::IgnoredUnknown(cause).into()
}
