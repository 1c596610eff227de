//! `report`: gathers what the page shows, writes it, and notices when it has gone stale.
//!
//! The lock is held only while one plan is read, and not while its page is made.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use planlog_documents::decode;
use planlog_format::{Entry, EventId, Journal};
use planlog_render::report::{Page, Subject};
use planlog_store::{Folder, JOURNAL, Stamp};
use planlog_workflow::{Action, Audit, Code, Event, count, list_some};

use crate::histories::History;
use crate::open::Open;
use crate::{Error, Ledger, Moment, PlanName, Result, Standard, Standing, Target, audit, repo};

/// What a report was made from.
pub struct Reported {
    pub plans: Vec<Standing>,
    pub bytes: usize,
    only: Option<PlanName>,
    journals: BTreeMap<PathBuf, Option<Stamp>>,
}

/// What is read of one plan under the lock.
struct Reading {
    history: History,
    journal: Vec<u8>,
    texts: HashMap<planlog_format::BlobHash, String>,
    damage: Vec<String>,
}

impl Ledger {
    /// Writes the page of the target's plan, or with none named of every plan. One that `follows`
    /// looks for newer versions of its file while it is open.
    pub fn report(&self, target: &Target, out: &Path, follows: bool) -> Result<Reported> {
        check_replaceable(out)?;
        // Stamps come first, so that an event that arrives meanwhile makes the page stale.
        let mut journals = self.journals(target.plan.as_ref(), []);
        let named = target.plan.as_ref().map(|_| self.standing(target)).transpose()?;
        let mut all = self.list(None)?;
        for (path, stamp) in self.journals(target.plan.as_ref(), &all) {
            journals.entry(path).or_insert(stamp);
        }
        let hidden = self.hidden_from(out, &all);
        let mut plans = match named {
            Some(plan) => vec![plan],
            None if target.at.is_some() => self.list(target.at.as_ref())?,
            None => all.clone(),
        };
        if plans.is_empty() {
            plans.push(self.standing(target)?);
        }
        self.withhold(&mut plans, &hidden, out)?;
        all.retain(|plan| plan.summary.position.forked && !hidden.contains(&plan.name));
        let forks = self.forks(&all)?;

        let (settings, signers) = (self.settings(None)?, self.signers(&Standard::default())?);
        let mut page = Page::default();
        for Standing { name, .. } in &plans {
            let target = Target { plan: Some(name.clone()), at: target.at.clone() };
            let Reading { history, journal, texts, mut damage } =
                self.read(&target, |open| open.reading(page.has_room()))?;
            let Moment { plan, events, .. } = &history.moment;
            damage.extend(journal_faults(&journal, events));
            let mut observations = Audit::of(plan, events).observations;
            observations.extend(audit::ledger_observations(&history, signers.as_deref())?);
            observations.retain(|seen| settings.reports(seen.concern));
            let Moment { plan, events, .. } = history.moment;
            let forks = forks.iter().filter(|(origin, ..)| *origin != plan.position.origin);
            let forks = forks.filter(|(_, from, ..)| from == name.as_str());
            let forks = forks.map(|(_, _, after, name)| (*after, name.to_string())).collect();
            let name = name.to_string();
            page.add(&Subject { name, plan, events, texts, observations, damage, forks });
        }
        let html = page.html(follows);
        replace(out, &html).map_err(Error::io(out))?;
        Ok(Reported { plans, bytes: html.len(), only: target.plan.clone(), journals })
    }

    /// Whether a journal has changed since the report was made. This takes no lock.
    pub fn is_stale(&self, reported: &Reported) -> bool {
        let has_moved = |(folder, stamp): (&PathBuf, &Option<Stamp>)| {
            Folder::new(folder.clone()).stamp(JOURNAL) != *stamp
        };
        let now = self.journals(reported.only.as_ref(), []);
        reported.journals.iter().any(has_moved)
            || now.keys().any(|folder| !reported.journals.contains_key(folder))
    }

    /// The journal's stamp for each folder here, and for each of `plans` wherever it lives.
    fn journals<'a>(
        &self,
        only: Option<&PlanName>,
        plans: impl IntoIterator<Item = &'a Standing>,
    ) -> BTreeMap<PathBuf, Option<Stamp>> {
        let elsewhere = plans.into_iter().map(|plan| (plan.name.to_string(), plan.folder.clone()));
        let folders = self.checkouts().flat_map(repo::folders).chain(elsewhere);
        let wanted = folders.filter(|(name, _)| only.is_none_or(|only| only.as_str() == name));
        wanted.map(|(_, path)| (path.clone(), Folder::new(path).stamp(JOURNAL))).collect()
    }

    /// The plans that git ignores, unless it could not track `out` anyway.
    fn hidden_from(&self, out: &Path, plans: &[Standing]) -> BTreeSet<PlanName> {
        let Some(file) = self.in_checkout(out) else { return BTreeSet::new() };
        let journal =
            |plan: &Standing| repo::journal_path(plan.summary.position.shelf, plan.name.as_str());
        let journals: Vec<_> = plans.iter().map(journal).collect();
        let names = journals.iter().chain([&file]).map(String::as_str);
        let ignored = self.git(&self.repo.checkout).ignored(names);
        let is_hidden =
            |plan: &&Standing| !ignored.contains(&file) && ignored.contains(&journal(plan));
        plans.iter().filter(is_hidden).map(|plan| plan.name.clone()).collect()
    }

    fn in_checkout(&self, out: &Path) -> Option<String> {
        let out = std::path::absolute(out).ok()?;
        let (known, real) = out.ancestors().find_map(|up| Some((up, up.canonicalize().ok()?)))?;
        let real: PathBuf =
            real.components().chain(out.strip_prefix(known).ok()?.components()).collect();
        Some(real.strip_prefix(&self.repo.checkout).ok()?.to_string_lossy().into())
    }

    /// Keeps what git ignores out of a file that it would track.
    fn withhold(
        &self,
        plans: &mut Vec<Standing>,
        hidden: &BTreeSet<PlanName>,
        out: &Path,
    ) -> Result<()> {
        let file = out.display();
        // Shipyard hides its folder unasked, and a page of that plan alone was asked for.
        if let [only] = &plans[..]
            && hidden.contains(&only.name)
            && only.summary.position.shelf == planlog_workflow::Shelf::Shipyard
            && self
                .in_checkout(out)
                .is_some_and(|file| !self.git(&self.repo.checkout).tracks(&file))
        {
            self.notice(format!("git ignores {}, but not {file}.", only.name));
            return Ok(());
        }
        let left_out: Vec<_> = plans.extract_if(.., |plan| hidden.contains(&plan.name)).collect();
        let Some(first) = left_out.first() else { return Ok(()) };
        let names = list_some(left_out.iter().map(|plan| &plan.name), 8);
        let message = format!("git ignores {names} but would track {file}");
        if plans.is_empty() {
            let beside = self.display(&first.folder.join("report.html"));
            let hint = format!(
                "Give `--out` a file elsewhere, or one that git ignores, such as {beside}."
            );
            return Err(Error::new(Code::NotAllowed, message, hint));
        }
        self.notice(format!(
            "{message}, so the page leaves out {}.",
            count(left_out.len(), "plan")
        ));
        Ok(())
    }

    /// For each fork: its first own event, its source's name, the event that it follows, its name.
    fn forks(&self, forks: &[Standing]) -> Result<Vec<(EventId, String, EventId, PlanName)>> {
        let mut found = Vec::new();
        for Standing { name, summary, .. } in forks {
            let Moment { events, .. } =
                self.moment(&Target { plan: Some(name.clone()), at: None })?;
            if let Some(event) = events.iter().find(|event| event.id() == summary.position.origin)
                && let Some(Action::Forked { from }) = event.action()
                && let Some(after) = event.entry.parents().last()
            {
                found.push((event.id(), from.clone(), *after, name.clone()));
            }
        }
        Ok(found)
    }
}

impl Open<'_, '_> {
    fn reading(&mut self, with_texts: bool) -> Result<Reading> {
        let history = self.history(false)?;
        let Moment { plan, events, .. } = &history.moment;
        let lost = self.lost_blobs(plan).into_iter();
        let lost = lost.map(|fault| format!("{}: {}", fault.file, fault.problem));
        let damage = history.damage.clone().into_iter().chain(lost).collect();
        let documents = events.iter().filter_map(|e| e.action()?.documents());
        let mut texts = HashMap::new();
        let versions = documents.flat_map(BTreeMap::values).chain(plan.spec.backups.values());
        for version in versions.filter(|version| with_texts && !version.private) {
            if !texts.contains_key(&version.blob)
                && let Some(bytes) = self.blob(version.blob)
            {
                texts.extend(decode(&bytes).ok().map(|text| (version.blob, text.into())));
            }
        }
        let journal = self.folder.read(JOURNAL)?.unwrap_or_default();
        Ok(Reading { history, journal, texts, damage })
    }
}

/// Checks the hash of every line, and that the journal has each of `events`.
fn journal_faults(bytes: &[u8], events: &[Event]) -> Vec<String> {
    let Journal { entries, damaged } = Journal::parse(bytes);
    let written: HashSet<_> = entries.iter().map(Entry::hash).collect();
    let damaged =
        damaged.first().map(|line| format!("line {} of the journal is damaged", line.number));
    let missing = events.iter().position(|event| !written.contains(&event.entry.hash()));
    damaged
        .into_iter()
        .chain(missing.map(|at| format!("the journal lacks event {}", at + 1)))
        .collect()
}

/// Only an earlier report is overwritten.
fn check_replaceable(out: &Path) -> Result<()> {
    let Ok(metadata) = out.symlink_metadata() else { return Ok(()) };
    let mut start = Vec::new();
    if metadata.is_file() {
        let file = fs::File::open(out).map_err(Error::io(out))?;
        file.take(200).read_to_end(&mut start).map_err(Error::io(out))?;
        if start.is_empty() || Page::begins(&start) {
            return Ok(());
        }
    }
    let message = format!("{} exists and is not a planlog report", out.display());
    Err(Error::new(Code::Exists, message, "Give `--out` another file."))
}

/// In one step, so that an open page never reads half of it.
fn replace(out: &Path, html: &str) -> io::Result<()> {
    let temporary = out.with_added_extension(format!("{}.tmp", std::process::id()));
    out.parent().into_iter().try_for_each(fs::create_dir_all)?;
    let written = fs::write(&temporary, html).and_then(|()| fs::rename(&temporary, out));
    written.inspect_err(|_| drop(fs::remove_file(&temporary)))
}
