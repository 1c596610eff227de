//! Maintains `.claude/overrides.json`, which lists the overrides of all of a checkout's plans.
//! Other tools may keep entries in the same file, and those entries stay.

use std::path::PathBuf;

use planlog_documents::decode;
use planlog_render::overrides::Overrides;
use planlog_store::{Folder, Stamp, real_path};
use planlog_workflow::{BuiltIn, Override};

use crate::env::git::GitFolder;
use crate::env::repo::Checkout;
use crate::env::roots::Root;
use crate::env::settings::Settings;
use crate::error::Result;
use crate::folder::{GITIGNORE, IgnoreFile, ignored_plans};
use crate::log::{Fault, Found, Journal, Session, Trust};
use crate::name::PlanName;
use crate::text::input::is_conflicted;

pub(crate) const FILE: &str = "overrides.json";

/// How one checkout's file compares with the logs of its plans.
struct Comparison {
    /// The folder that holds the file.
    folder: Folder,
    /// Absent if the file matches the logs.
    problem: Option<Problem>,
    /// The file as it should be.
    wanted: String,
    /// The file's present bytes, if writing `wanted` would lose something that planlog did not write.
    to_salvage: Option<Vec<u8>>,
    /// The rules that keep the file out of git. Empty if git is to track it.
    ignore_rules: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Problem {
    Missing,
    Malformed,
    Differs,
}

/// What the logs of one checkout say about overrides.
struct Recorded {
    /// The plans whose overrides belong in the file.
    plans: Vec<PlanOverrides>,
    /// The names of the plans whose logs cannot be read. Their entries in the file stay.
    unreadable: Vec<String>,
}

struct PlanOverrides {
    name: PlanName,
    folder: PathBuf,
    overrides: Vec<Override>,
}

impl<'a> Session<'a> {
    /// Writes the file if planlog's entries in it are not those of the logs, and returns what was
    /// wrong.
    pub fn write_overrides(&'a self, checkout: &Checkout) -> Result<Option<Fault>> {
        let Some(comparison) = self.compare_overrides(checkout)? else { return Ok(None) };
        self.repair_overrides(checkout, &comparison)?;
        Ok(comparison.problem.map(Problem::fault))
    }

    /// What `verify` reports about the file. Git does not carry it, so its absence is no fault.
    pub fn overrides_fault(&'a self) -> Result<Option<Fault>> {
        self.refresh_overrides()?;
        let Some(comparison) = self.compare_overrides(&self.here)? else { return Ok(None) };
        match comparison.problem {
            None | Some(Problem::Missing) => Ok(None),
            Some(problem) => Ok(Some(problem.fault())),
        }
    }

    /// Refreshes the file at the end of a command that found a journal changed. A failure gives
    /// only a warning, and a failure of the store is left for the store to report.
    pub fn follow_overrides(&'a self) {
        if !self.overrides_may_be_stale.get() || !self.store.is_on_disk() {
            return;
        }
        if let Err(error) = self.refresh_overrides_if_any()
            && self.store.check().is_ok()
        {
            self.env.warn(&error);
        }
    }

    /// Spares a checkout that has never had an override the opening of every plan.
    fn refresh_overrides_if_any(&'a self) -> Result<()> {
        if self.has_seen_overrides.get() || folder(self, &self.here)?.stamp(FILE).is_some() {
            self.refresh_overrides()?;
        }
        Ok(())
    }

    /// Writes the file for a command that only reads. The file is left alone if git tracks it, or
    /// if writing would lose someone's edit.
    fn refresh_overrides(&'a self) -> Result<()> {
        if !self.store.is_on_disk() {
            return Ok(());
        }
        let Some(comparison) = self.compare_overrides(&self.here)? else { return Ok(()) };
        if comparison.problem.is_none()
            || comparison.to_salvage.is_some()
            || comparison.would_change_tracked_file()?
        {
            return Ok(());
        }
        self.repair_overrides(&self.here, &comparison)
    }

    /// Sets the ignore rules, and then writes the file if it has a problem.
    fn repair_overrides(&self, checkout: &Checkout, comparison: &Comparison) -> Result<()> {
        let folder = &comparison.folder;
        IgnoreFile::read(folder)?.set_rules(folder, &comparison.ignore_rules)?;
        if comparison.problem.is_none() {
            return Ok(());
        }
        if let Some(old_bytes) = &comparison.to_salvage {
            let kept = self.env.display(&self.store.salvage(".claude", FILE, old_bytes)?);
            self.env.notice(format!("What .claude/{FILE} held is kept as {kept}."));
        }
        folder.write(FILE, comparison.wanted.as_bytes())?;
        Ok(self.store.set_local(&stamp_key(checkout), &folder.stamp(FILE))?)
    }

    /// Compares the file with the logs. There is no comparison if planlog has nothing to add to
    /// the file and nothing to take out, so a file that only other tools use is never written.
    fn compare_overrides(&'a self, checkout: &Checkout) -> Result<Option<Comparison>> {
        let recorded = self.recorded_overrides(checkout)?;
        let entries = recorded.entries();

        let folder = folder(self, checkout)?;
        let actual = folder.read_document(FILE)?;
        let mut parsed = actual.as_deref().and_then(parse);
        let mut unknown_entries = 0;
        let mut missing_entries = entries.len();
        let mut has_conflict_markers = false;
        if let Some(parsed) = &mut parsed {
            parsed.keep_entries_of(&recorded.unreadable);
            (unknown_entries, missing_entries) = parsed.mismatches(&entries);
            has_conflict_markers = actual.as_deref().is_some_and(is_conflicted);
        }
        if entries.is_empty() && unknown_entries == 0 && !has_conflict_markers {
            return Ok(None);
        }

        let problem = if actual.is_none() {
            Some(Problem::Missing)
        } else if parsed.is_none() {
            Some(Problem::Malformed)
        } else if unknown_entries > 0 || missing_entries > 0 || has_conflict_markers {
            Some(Problem::Differs)
        } else {
            None
        };

        // Whatever is dropped from a file that still has planlog's stamp, planlog wrote itself.
        let written_stamp = self.store.local::<Option<Stamp>>(&stamp_key(checkout))?;
        let drops_content = parsed.is_none() || unknown_entries > 0;
        let may_be_only_copy = drops_content && written_stamp != Some(folder.stamp(FILE));
        let to_salvage = if may_be_only_copy { actual } else { None };

        let parsed = parsed.unwrap_or_default();
        let ignore_rules = ignore_rules(checkout, &parsed)?;
        let wanted = parsed.render(&entries);
        Ok(Some(Comparison { folder, problem, wanted, to_salvage, ignore_rules }))
    }

    /// Opens every plan in `checkout` for its overrides. A plan that git ignores is left out.
    fn recorded_overrides(&'a self, checkout: &Checkout) -> Result<Recorded> {
        let mut names = checkout.folder_names()?;
        names.sort();
        names.dedup();

        let mut plans = Vec::new();
        let mut unreadable = Vec::new();
        for name in names.iter().filter_map(|name| name.parse::<PlanName>().ok()) {
            match Journal::open(self, &name, checkout, Trust::Caches) {
                Ok(Found::Plan(log)) if !log.journal.is_damaged() => {
                    let site = &log.journal.site;
                    let overrides = log.summary.position.overrides;
                    if is_listed(checkout, &site.root) && !overrides.is_empty() {
                        let folder = site.files.path().to_owned();
                        plans.push(PlanOverrides { name, folder, overrides });
                    }
                }
                Ok(Found::Nothing(journal)) if journal.trouble().is_empty() => {}
                _ => unreadable.push(name.to_string()),
            }
            self.store.check()?;
        }

        let folders: Vec<_> = plans.iter().map(|plan| plan.folder.clone()).collect();
        let ignored = ignored_plans(&folders)?;
        plans.retain(|plan| !ignored.contains(&plan.folder));
        Ok(Recorded { plans, unreadable })
    }
}

impl Comparison {
    /// Whether a repair would change a file that git tracks: the file itself, or its `.gitignore`.
    fn would_change_tracked_file(&self) -> Result<bool> {
        let Some(git) = GitFolder::around(self.folder.path())? else { return Ok(false) };
        let has_rules = IgnoreFile::read(&self.folder)?.has_rules(&self.ignore_rules);
        let is_tracked = |file| git.git().tracks(&git.path_of(file));
        Ok(is_tracked(FILE)? || (!has_rules && is_tracked(GITIGNORE)?))
    }
}

impl Problem {
    fn fault(self) -> Fault {
        let problem = match self {
            Self::Missing => "it is missing",
            Self::Malformed => "it is not valid JSON of the documented form",
            Self::Differs => "it does not match the logs",
        };
        Fault { file: format!(".claude/{FILE}"), problem: problem.into() }
    }
}

impl Recorded {
    /// Each override with the name of its plan, oldest first.
    fn entries(&self) -> Vec<(&str, &Override)> {
        let mut entries = Vec::new();
        for plan in &self.plans {
            for made in &plan.overrides {
                entries.push((plan.name.as_str(), made));
            }
        }
        entries.sort_by_key(|(name, made)| (made.at, made.event, *name));
        // A fork shares its earlier overrides with the plan that it came from.
        entries.dedup_by_key(|(_, made)| made.event);
        entries
    }
}

/// Whether the file lists the plans in `root`. It lists those in the default workflow's folder,
/// whether that is the built-in one or the one that `planlog.toml` names.
fn is_listed(checkout: &Checkout, root: &Root) -> bool {
    *root == checkout.roots.usual() || root.path.as_str() == BuiltIn::DEFAULT.folder
}

/// The rules that keep the file out of git. There are none if the file has other tools' entries,
/// which no log could give back, or if the settings ask for generated files to be committed.
fn ignore_rules(checkout: &Checkout, file: &Overrides) -> Result<Vec<String>> {
    let has_foreign_entries = file.foreign().next().is_some();
    if has_foreign_entries || Settings::in_checkout(&checkout.root)?.commit_generated {
        return Ok(Vec::new());
    }
    Ok(vec![format!("/{FILE}")])
}

/// The key under which the store keeps the stamp that the file had when planlog last wrote it.
fn stamp_key(checkout: &Checkout) -> String {
    format!("overrides/{}", checkout.id)
}

/// The checkout's `.claude` folder, which holds the file wherever the plans are.
pub(crate) fn folder(session: &Session, checkout: &Checkout) -> Result<Folder> {
    let plans = checkout.path_of(&Root::shared(BuiltIn::DEFAULT.root()))?;
    let claude = plans.parent().unwrap_or(&checkout.root);
    let without_links = real_path(claude).unwrap_or_else(|_| claude.into());
    Ok(session.for_writing(Folder::new(without_links)))
}

/// The entries in the bytes of an `overrides.json`. Absent if they are not of the documented form.
pub(crate) fn parse(bytes: &[u8]) -> Option<Overrides> {
    Overrides::parse(&decode(bytes).ok()?)
}
