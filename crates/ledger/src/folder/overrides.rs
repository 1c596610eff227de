//! `.claude/overrides.json`, which lists the overrides of all of a checkout's plans.

use planlog_documents::decode;
use planlog_render::overrides::Overrides;
use planlog_store::{Folder, Stamp};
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

/// A checkout's file beside its logs.
struct Comparison {
    folder: Folder,
    /// How they differ, if they do.
    problem: Option<&'static str>,
    /// The file as it should be.
    bytes: String,
    /// What it holds, if writing it would lose something that is not planlog's own.
    displaced: Option<Vec<u8>>,
    /// The rules that keep it out of git. There are none if other tools have entries in it.
    ignore_rules: Vec<String>,
}

const MISSING: &str = "it is missing";

impl Comparison {
    fn fault(&self) -> Option<Fault> {
        Some(Fault { file: format!(".claude/{FILE}"), problem: self.problem?.into() })
    }
}

impl<'a> Session<'a> {
    /// For `verify`. Git does not carry the file, so its absence is no fault.
    pub fn overrides_fault(&'a self) -> Result<Option<Fault>> {
        self.refresh_overrides(true)?;
        let comparison = self.compare_overrides(&self.here)?;
        Ok(comparison.filter(|it| it.problem != Some(MISSING)).and_then(|it| it.fault()))
    }

    /// Writes the file if planlog's entries in it are not those of the logs, and says why.
    pub fn write_overrides(&'a self, checkout: &Checkout) -> Result<Option<Fault>> {
        match self.compare_overrides(checkout)? {
            Some(comparison) => self.mend_overrides(checkout, &comparison),
            None => Ok(None),
        }
    }

    /// For the end of a command that has read a journal again. Only a failure of the store fails it.
    pub fn follow_overrides(&'a self) {
        if self.has_read_journal.get()
            && self.store.is_on_disk()
            && let Err(error) = self.refresh_overrides(self.has_seen_overrides.get())
            && self.store.check().is_ok()
        {
            self.env.warn(&error);
        }
    }

    /// For a read, which leaves the file alone if git tracks it or someone has edited it.
    pub fn refresh_overrides(&'a self, has_any: bool) -> Result<()> {
        if !self.store.is_on_disk() || (!has_any && folder(self, &self.here)?.stamp(FILE).is_none())
        {
            return Ok(());
        }
        let Some(comparison) = self.compare_overrides(&self.here)? else { return Ok(()) };
        if comparison.problem.is_none() || comparison.displaced.is_some() {
            return Ok(());
        }
        if let Some(git) = GitFolder::around(comparison.folder.path())? {
            let has_rules =
                IgnoreFile::read(&comparison.folder)?.has_rules(&comparison.ignore_rules);
            let tracks = |file| git.git().tracks(&git.path_of(file));
            if tracks(FILE)? || (!has_rules && tracks(GITIGNORE)?) {
                return Ok(());
            }
        }
        self.mend_overrides(&self.here, &comparison).map(drop)
    }

    fn mend_overrides(
        &self,
        checkout: &Checkout,
        comparison: &Comparison,
    ) -> Result<Option<Fault>> {
        let Comparison { folder, bytes, displaced, ignore_rules, .. } = comparison;
        IgnoreFile::read(folder)?.set_rules(folder, ignore_rules)?;
        let Some(fault) = comparison.fault() else { return Ok(None) };
        if let Some(old) = displaced {
            let kept = self.env.display(&self.store.salvage(".claude", FILE, old)?);
            self.env.notice(format!("What {} held is kept as {kept}.", fault.file));
        }
        folder.write(FILE, bytes.as_bytes())?;
        self.store.set_local(&stamp_key(checkout), &folder.stamp(FILE))?;
        Ok(Some(fault))
    }

    /// Nothing if planlog has no entry for the file, and none in it.
    fn compare_overrides(&'a self, checkout: &Checkout) -> Result<Option<Comparison>> {
        let (plans, unreadable) = self.overrides_in(checkout)?;
        let each =
            plans.iter().flat_map(|(name, made)| made.iter().map(|one| (name.as_str(), one)));
        let mut own: Vec<_> = each.collect();
        own.sort_by_key(|(name, made)| (made.at, made.event, *name));
        // A fork shares its earlier overrides with the plan that it came from.
        own.dedup_by_key(|(_, made)| made.event);

        let folder = folder(self, checkout)?;
        let actual = folder.read_document(FILE)?;
        let mut parsed = actual.as_deref().and_then(parse);
        parsed.iter_mut().for_each(|parsed| parsed.keep_entries_of(&unreadable));
        let (stray, absent) = parsed.as_ref().map_or((0, own.len()), |it| it.mismatches(&own));
        let has_markers = parsed.is_some() && actual.as_deref().is_some_and(is_conflicted);
        if own.is_empty() && stray == 0 && !has_markers {
            return Ok(None);
        }
        let problem = match (&actual, &parsed) {
            (None, _) => Some(MISSING),
            (Some(_), None) => Some("it is not valid JSON of the documented form"),
            _ if stray + absent > 0 || has_markers => Some("it does not match the logs"),
            _ => None,
        };
        let written = self.store.local::<Option<Stamp>>(&stamp_key(checkout))?;
        let is_lossy = (parsed.is_none() || stray > 0) && written != Some(folder.stamp(FILE));
        let parsed = parsed.unwrap_or_default();
        let is_for_git = parsed.foreign().next().is_some()
            || Settings::in_checkout(&checkout.root)?.commit_generated;
        Ok(Some(Comparison {
            folder,
            problem,
            bytes: parsed.render(&own),
            displaced: if is_lossy { actual } else { None },
            ignore_rules: if is_for_git { Vec::new() } else { vec![format!("/{FILE}")] },
        }))
    }

    /// The overrides of each plan in a checkout that git does not ignore, and the names of the
    /// plans whose overrides cannot be known.
    fn overrides_in(&'a self, checkout: &Checkout) -> Result<(Vec<PlanOverrides>, Vec<String>)> {
        let (mut plans, mut folders, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
        let mut names = checkout.folder_names()?;
        names.sort();
        names.dedup();
        for name in names.iter().filter_map(|name| name.parse::<PlanName>().ok()) {
            match Journal::open(self, &name, checkout, Trust::Caches) {
                Ok(Found::Plan(log)) if !log.journal.is_damaged() => {
                    let root = &log.journal.site.root;
                    let overrides = log.summary.position.overrides;
                    let is_listed = *root == checkout.roots.usual()
                        || root.path.as_str() == BuiltIn::DEFAULT.folder;
                    if is_listed && !overrides.is_empty() {
                        folders.push(log.journal.site.files.path().to_owned());
                        plans.push((name, overrides));
                    }
                }
                Ok(Found::Nothing(journal)) if journal.trouble().is_empty() => {}
                _ => unreadable.push(name.to_string()),
            }
            self.store.check()?;
        }
        let ignored = ignored_plans(&folders)?;
        let mut folders = folders.iter();
        plans.retain(|_| folders.next().is_some_and(|folder| !ignored.contains(folder)));
        Ok((plans, unreadable))
    }
}

type PlanOverrides = (PlanName, Vec<Override>);

fn stamp_key(checkout: &Checkout) -> String {
    format!("overrides/{}", checkout.id)
}

/// `.claude`, which holds the file wherever the plans are.
pub(crate) fn folder(session: &Session, checkout: &Checkout) -> Result<Folder> {
    let plans = checkout.path_of(&Root { path: BuiltIn::DEFAULT.root(), only_plan: None })?;
    let claude = plans.parent().unwrap_or(&checkout.root);
    Ok(session.for_writing(Folder::new(claude.canonicalize().unwrap_or_else(|_| claude.into()))))
}

pub(crate) fn parse(bytes: &[u8]) -> Option<Overrides> {
    Overrides::parse(&decode(bytes).ok()?)
}
