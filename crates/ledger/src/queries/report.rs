//! `report`: gathers what the page shows, writes it, and notices when it has gone stale.
//!
//! The lock is held only while one plan is read, and not while its page is made.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use planlog_documents::decode;
use planlog_format::EventId;
use planlog_render::FileTable;
use planlog_render::report::{Page, Subject};
use planlog_store::{AfterPowerCut, Folder, replace};
use planlog_workflow::{Action, Audit, Code, count, list_some};

use crate::env::git::Git;
use crate::env::{program, repo};
use crate::error::{Error, Result};
use crate::folder::ignored_plans;
use crate::log::{Listing, PlanLog};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};
use crate::queries::audit;
use crate::queries::histories::History;
use crate::queries::plans::Moment;
use crate::queries::seals::VerifyOptions;

/// What a report was made from.
pub struct Reported {
    pub plans: Vec<PlanStatus>,
    pub bytes: usize,
    only: Option<PlanName>,
    journals: BTreeMap<PathBuf, Option<u64>>,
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
    texts: HashMap<planlog_format::BlobHash, String>,
    /// What is wrong with the journal, and the recorded versions that are not at hand.
    damage: Vec<String>,
}

impl Ledger {
    /// Writes the page of the target's plan, or with none named of every plan. One that `follows`
    /// looks for newer versions of its file while it is open.
    pub fn report(&self, target: &Target, out: &Path, follows: bool) -> Result<Reported> {
        check_replaceable(out)?;
        // Stamps come first, so that an event that arrives meanwhile makes the page stale.
        let mut journals = self.journals(target.plan.as_ref(), []);
        let named = target.plan.as_ref().map(|_| self.status(target)).transpose()?;
        let mut all = self.list(None)?;
        for (path, stamp) in self.journals(target.plan.as_ref(), &all) {
            journals.entry(path).or_insert(stamp);
        }
        let exposure = Exposure::of(out)?;
        let hidden =
            if exposure == Exposure::None { BTreeSet::new() } else { Self::ignored(&all)? };
        let mut plans = match named {
            Some(plan) => vec![plan],
            None if target.at.is_some() => self.list(target.at.as_ref())?,
            None => all.clone(),
        };
        if plans.is_empty() {
            plans.push(self.status(target)?);
        }
        self.withhold(&mut plans, &hidden, out, exposure)?;
        all.retain(|plan| plan.summary.position.forked && !hidden.contains(&plan.name));
        let forks = self.forks(&all)?;

        let (settings, signers) =
            (self.env.settings(None)?, self.signers(&VerifyOptions::default())?);
        let mut page = Page::default();
        for PlanStatus { name, .. } in self.env.progress.over(&plans) {
            let target = Target { plan: Some(name.clone()), at: target.at.clone() };
            let Reading { history, texts, damage } = self.read(&target, |reader| {
                if exposure != Exposure::None {
                    reader.log.journal.check_can_be_copied()?;
                }
                Reading::of(&mut reader.log, page.has_room())
            })?;
            let Moment { plan, events, .. } = &history.moment;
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
        // No lock is held, so the name is this process's own. In the store's folder, git never sees it.
        let suffix = format!("{}.tmp", program::own_id());
        let in_store = self.store_folder().join("report").with_extension(&suffix);
        let temporaries = [in_store.as_path(), &out.with_added_extension(&suffix)];
        // The store's folder may be missing or read-only.
        replace(out, &temporaries[..1], html.as_bytes(), AfterPowerCut::Anything).or_else(
            |_| replace(out, &temporaries[1..], html.as_bytes(), AfterPowerCut::Anything),
        )?;
        Ok(Reported { plans, bytes: html.len(), only: target.plan.clone(), journals })
    }

    /// Whether a journal has changed since the report was made. This takes no lock.
    pub fn is_stale(&self, reported: &Reported) -> bool {
        let has_moved = |(folder, stamp): (&PathBuf, &Option<u64>)| fingerprint(folder) != *stamp;
        let now = self.journals(reported.only.as_ref(), []);
        reported.journals.iter().any(has_moved)
            || now.keys().any(|folder| !reported.journals.contains_key(folder))
    }

    /// The journal's stamp for each folder here, and for each of `plans` wherever it lives.
    fn journals<'a>(
        &self,
        only: Option<&PlanName>,
        plans: impl IntoIterator<Item = &'a PlanStatus>,
    ) -> BTreeMap<PathBuf, Option<u64>> {
        let elsewhere = plans.into_iter().map(|plan| (plan.name.to_string(), plan.folder.clone()));
        let folders =
            self.env.checkouts().into_iter().flat_map(|it| it.folders()).flatten().chain(elsewhere);
        let wanted = folders.filter(|(name, _)| only.is_none_or(|only| only.as_str() == name));
        wanted.map(|(_, path)| (path.clone(), fingerprint(&path))).collect()
    }

    /// The plans that git ignores where they live, which may be in another worktree.
    fn ignored(plans: &[PlanStatus]) -> Result<BTreeSet<PlanName>> {
        let folders: Vec<_> = plans.iter().map(|plan| plan.folder.clone()).collect();
        let ignored = ignored_plans(&folders)?;
        let hidden = plans.iter().filter(|plan| ignored.contains(&plan.folder));
        Ok(hidden.map(|plan| plan.name.clone()).collect())
    }

    /// Keeps what git ignores out of a file that it would track.
    fn withhold(
        &self,
        plans: &mut Vec<PlanStatus>,
        hidden: &BTreeSet<PlanName>,
        out: &Path,
        exposure: Exposure,
    ) -> Result<()> {
        let file = out.display();
        // Another program has hidden its folder unasked, and a page of that plan alone was asked for.
        if let [only] = &plans[..]
            && hidden.contains(&only.name)
            && FileTable::of(&only.summary.position).layout.is_guest
            && exposure == Exposure::Untracked
        {
            self.env.notice(format!("git ignores {}, but not {file}.", only.name));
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
        self.env.notice(format!(
            "{message}, so the page leaves out {}.",
            count(left_out.len(), "plan")
        ));
        Ok(())
    }

    fn forks(&self, forks: &[PlanStatus]) -> Result<Vec<Fork>> {
        let mut found = Vec::new();
        for PlanStatus { name, summary, .. } in forks {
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
        let Some(folder) = folder.filter(|folder| repo::is_in_work_tree(folder)) else {
            return Ok(Self::None);
        };
        let (git, file) =
            (Git::at(folder), out.strip_prefix(folder).unwrap_or(&out).to_string_lossy());
        Ok(if git.ignores(&file)? {
            Self::None
        } else if git.tracks(&file)? {
            Self::Tracked
        } else {
            Self::Untracked
        })
    }
}

impl Reading {
    fn of(log: &mut PlanLog, with_texts: bool) -> Result<Self> {
        let history = History::of(log)?;
        let Moment { plan, events, .. } = &history.moment;
        let faults = log.journal.trouble().iter().map(|trouble| trouble.fault());
        let mut damage: Vec<_> = faults.map(|it| format!("{}: {}", it.file, it.problem)).collect();
        for (hash, is_private) in &plan.blobs {
            if !is_private && log.blob(*hash).is_none() {
                damage.push(format!(
                    "blob {}: it is a recorded version that no copy has",
                    hash.short()
                ));
            }
        }
        let documents = events.iter().filter_map(|e| e.action()?.documents());
        let mut texts = HashMap::new();
        let versions = documents.flat_map(BTreeMap::values).chain(plan.spec.backups.values());
        for version in versions.filter(|version| with_texts && !version.private) {
            if !texts.contains_key(&version.blob)
                && let Some(bytes) = log.blob(version.blob)
            {
                texts.extend(decode(&bytes).ok().map(|text| (version.blob, text.into())));
            }
        }
        Ok(Self { history, texts, damage })
    }
}

/// Changes with any segment of the journal in `folder`.
fn fingerprint(folder: &Path) -> Option<u64> {
    Listing::of(&Folder::new(folder.into())).ok().map(|listing| listing.fingerprint())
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
