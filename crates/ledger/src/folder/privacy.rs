//! Keeps the text of files that git ignores out of those that it tracks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use planlog_store::{real_path, with_slashes};
use planlog_workflow::{Code, DocName};

use super::{IgnoreFile, PlanFolder};
use crate::env::Env;
use crate::env::git::Git;
use crate::env::identity::Writer;
use crate::env::repo::{WorkTree, is_in_work_tree};
use crate::error::{Error, ErrorKind, Result};

/// A made-up segment's path, for asking git whether it would ignore a real one.
const SEGMENT_PROBE: &str = ".ledger/0000-0000000000000000.jsonl";
/// One path for each kind of file to which a plan's text goes. If git ignores all of these, it
/// ignores the plan as a whole.
const PROBES: [&str; 2] = [SEGMENT_PROBE, DocName::FINDINGS];
/// A made-up folder beside a plan's, where the user's ignore rules hold and planlog's own do not.
const SIBLING_FOLDER: &str = "../.planlog-probe/";

/// Whether git ignores a plan's folder as a whole, so that nothing recorded in it is shared.
pub(crate) fn is_plan_ignored(folder: &Path) -> Result<bool> {
    Ok(Git::at(folder).ignored(PROBES)?.len() == PROBES.len())
}

/// The plans' `folders` that git ignores as a whole. Git is asked once for each parent folder.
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
    let real = real_path(file).map_err(Error::io(file))?;
    let mut spellings = vec![real.as_path()];
    if file.is_symlink() {
        spellings.push(file);
    }
    for path in spellings {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { continue };
        let is_ignored =
            Git::at(parent).ignores(&name.to_string_lossy()).map_err(ignored_unknown)?;
        let is_repository_ignored = is_in_ignored_repository(env, parent)?;
        if (is_ignored || is_repository_ignored)
            && !is_plan_ignored(folder).map_err(ignored_unknown)?
        {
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

/// Whether `folder` is in a repository that lies inside the checkout, and that the checkout ignores.
fn is_in_ignored_repository(env: &Env, folder: &Path) -> Result<bool> {
    let Some((inner, _)) = WorkTree::around(folder)? else { return Ok(false) };
    if inner.root == env.checkout() {
        return Ok(false);
    }
    let Ok(nested) = inner.root.strip_prefix(env.checkout()) else { return Ok(false) };
    Git::at(env.checkout()).ignores(&format!("{}/", with_slashes(nested))).map_err(ignored_unknown)
}

impl PlanFolder<'_> {
    /// The documents among `names` that are private: git ignores them, though it does not ignore
    /// the whole plan. Their versions stay in the store and never reach the journal. planlog's own
    /// ignore rules make nothing private.
    pub fn private_among<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
        writer: &Writer,
    ) -> Result<BTreeSet<String>> {
        let mut asked = Vec::new();
        for name in names {
            asked.push((name, self.path_to_ask_about(name)?));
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

    /// The path about which to ask git, so that only the user's own rules decide about `name`.
    fn path_to_ask_about(&self, name: &str) -> Result<String> {
        let has_own_rule =
            self.table.owner(name).is_kept_out_of_git() && IgnoreFile::read(&self.files)?.has_block;
        Ok(if has_own_rule { format!("{SIBLING_FOLDER}{name}") } else { name.into() })
    }

    /// As [`Self::private`], for one document.
    pub fn is_private(&self, name: &str, writer: &Writer) -> Result<bool> {
        Ok(!self.private_among([name], writer)?.is_empty())
    }

    /// Whether git is sure not to pick `file` up, so that a private document can be written there.
    pub(super) fn is_out_of_gits_sight(&self, file: &str) -> bool {
        !is_in_work_tree(self.files.path())
            || Git::at(self.files.path()).ignores(file).unwrap_or(false)
    }

    /// Tells the user if git ignores a new plan, or just its journal.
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
        } else if ignored.contains(SEGMENT_PROBE) {
            self.session.env.notice(format!(
                "Git ignores the journal of {name}, so only its documents will travel with commits. The rule `!**/.ledger/*.jsonl` lets the journal through."
            ));
        }
    }
}

fn ignored_unknown(cause: Error) -> Error {
    ErrorKind::IgnoredUnknown(cause).into()
}
