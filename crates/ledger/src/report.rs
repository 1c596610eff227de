//! `report`: gathers what the page shows, writes it, and notices when it has gone stale.
//!
//! The lock is held only while one plan is read, and not while its page is made.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use planlog_documents::decode;
use planlog_format::{Entry, EventId, Segment};
use planlog_render::report::{Page, Subject};
use planlog_store::{Folder, JOURNAL, Stamp, Survives, replace};
use planlog_workflow::{Action, Audit, Code, Event, Shelf, count, list_some};

use crate::git::Git;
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

/// What git makes of the report's file, in whichever checkout that lies.
#[derive(Clone, Copy, PartialEq)]
enum Exposure {
    None,
    Untracked,
    Tracked,
}

/// Where a plan left the history of another.
struct Fork {
    name: PlanName,
    event: EventId,
    after: EventId,
}

/// What is read of one plan under the lock.
struct Reading {
    history: History,
    journal: Vec<u8>,
    texts: HashMap<planlog_format::BlobHash, String>,
    /// Recorded versions that are not at hand.
    lost: Vec<String>,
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
        let exposure = Exposure::of(out)?;
        let hidden = if exposure == Exposure::None { BTreeSet::new() } else { self.ignored(&all)? };
        let mut plans = match named {
            Some(plan) => vec![plan],
            None if target.at.is_some() => self.list(target.at.as_ref())?,
            None => all.clone(),
        };
        if plans.is_empty() {
            plans.push(self.standing(target)?);
        }
        self.withhold(&mut plans, &hidden, out, exposure)?;
        all.retain(|plan| plan.summary.position.forked && !hidden.contains(&plan.name));
        let forks = self.forks(&all)?;

        let (settings, signers) = (self.settings(None)?, self.signers(&Standard::default())?);
        let mut page = Page::default();
        for Standing { name, .. } in self.progress.over(&plans) {
            let target = Target { plan: Some(name.clone()), at: target.at.clone() };
            let Reading { history, journal, texts, lost } =
                self.read(&target, |open| open.reading(page.has_room()))?;
            let Moment { plan, events, .. } = &history.moment;
            let mut damage = journal_faults(&journal, events);
            damage.extend(history.damage.clone().filter(|_| damage.is_empty()));
            damage.extend(lost);
            let mut observations = Audit::of(plan, events).observations;
            observations.extend(audit::ledger_observations(&history, signers.as_deref())?);
            observations.retain(|seen| settings.reports(seen.concern));
            let Moment { plan, events, .. } = history.moment;
            let is_own = |fork: &Fork| {
                fork.name == *name || events.iter().any(|event| event.id() == fork.event)
            };
            let forks = forks.iter().filter(|fork| !is_own(fork));
            let forks = forks.map(|fork| (fork.after, fork.name.to_string())).collect();
            let name = name.to_string();
            page.add(&Subject { name, plan, events, texts, observations, damage, forks });
        }
        let html = page.html(follows);
        let temporary = out.with_added_extension(format!("{}.tmp", std::process::id()));
        replace(out, &temporary, html.as_bytes(), Survives::Anything)?;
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
        let folders = self.checkouts().flat_map(repo::folders).flatten().chain(elsewhere);
        let wanted = folders.filter(|(name, _)| only.is_none_or(|only| only.as_str() == name));
        wanted.map(|(_, path)| (path.clone(), Folder::new(path).stamp(JOURNAL))).collect()
    }

    /// The plans that git ignores where they live, which may be in another worktree.
    fn ignored(&self, plans: &[Standing]) -> Result<BTreeSet<PlanName>> {
        let mut shelves = BTreeMap::<_, BTreeMap<_, _>>::new();
        for Standing { name, folder, .. } in plans {
            let Some((shelf, own)) = folder.parent().zip(folder.file_name()) else { continue };
            shelves.entry(shelf).or_default().insert(format!("{}/{JOURNAL}", own.display()), name);
        }
        let mut hidden = BTreeSet::new();
        for (shelf, journals) in shelves {
            let ignored = self.git(shelf).ignored(journals.keys().map(String::as_str))?;
            hidden.extend(ignored.iter().filter_map(|file| journals.get(file).copied().cloned()));
        }
        Ok(hidden)
    }

    /// Keeps what git ignores out of a file that it would track.
    fn withhold(
        &self,
        plans: &mut Vec<Standing>,
        hidden: &BTreeSet<PlanName>,
        out: &Path,
        exposure: Exposure,
    ) -> Result<()> {
        let file = out.display();
        // Shipyard hides its folder unasked, and a page of that plan alone was asked for.
        if let [only] = &plans[..]
            && hidden.contains(&only.name)
            && only.summary.position.shelf == Shelf::Shipyard
            && exposure == Exposure::Untracked
        {
            self.notice(format!("git ignores {}, but not {file}.", only.name));
            return Ok(());
        }
        let left_out: Vec<_> = plans.extract_if(.., |plan| hidden.contains(&plan.name)).collect();
        if left_out.is_empty() {
            return Ok(());
        }
        let names = list_some(left_out.iter().map(|plan| &plan.name), 8);
        let message = format!("git ignores {names} but would track {file}");
        if plans.is_empty() {
            let hint = "Give `--out` a file that git ignores, or one outside the checkout.";
            return Err(Error::new(Code::NotAllowed, message, hint));
        }
        self.notice(format!(
            "{message}, so the page leaves out {}.",
            count(left_out.len(), "plan")
        ));
        Ok(())
    }

    fn forks(&self, forks: &[Standing]) -> Result<Vec<Fork>> {
        let mut found = Vec::new();
        for Standing { name, summary, .. } in forks {
            let Moment { events, .. } = self.moment(&Target::now(Some(name.clone())))?;
            if let Some(event) = events.iter().find(|event| event.id() == summary.position.origin)
                && let Some(Action::Forked { .. }) = event.action()
                && let Some(after) = event.entry.parents().last()
            {
                found.push(Fork { name: name.clone(), event: event.id(), after: *after });
            }
        }
        Ok(found)
    }
}

impl Exposure {
    fn of(out: &Path) -> Result<Self> {
        let out = std::path::absolute(out).unwrap_or_else(|_| out.into());
        let folder = out.ancestors().skip(1).find(|folder| folder.is_dir());
        let file = folder.and_then(|folder| out.strip_prefix(folder).ok()).unwrap_or(&out);
        let (git, file) = (Git(folder), file.to_string_lossy());
        Ok(if !folder.is_some_and(repo::is_in_work_tree) || git.ignores(&file)? {
            Self::None
        } else if git.tracks(&file) {
            Self::Tracked
        } else {
            Self::Untracked
        })
    }
}

impl Open<'_, '_> {
    fn reading(&mut self, with_texts: bool) -> Result<Reading> {
        let history = self.history(false)?;
        let Moment { plan, events, .. } = &history.moment;
        let lost = self.lost_blobs(plan).into_iter();
        let lost = lost.map(|fault| format!("{}: {}", fault.file, fault.problem)).collect();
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
        Ok(Reading { history, journal, texts, lost })
    }
}

/// Checks the hash of every line, and that the journal has each of `events`.
fn journal_faults(bytes: &[u8], events: &[Event]) -> Vec<String> {
    let Segment { entries, damaged, .. } = Segment::parse(bytes);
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
