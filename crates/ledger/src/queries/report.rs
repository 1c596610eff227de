//! `report`: gathers what the page shows, writes it, and notices when it has gone stale.
//!
//! The lock is held only while one plan is read, and not while its page is made.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use planlog_documents::decode;
use planlog_format::{BlobHash, EventId, Timestamp};
use planlog_render::FileTable;
use planlog_render::pull_request::Description;
use planlog_render::report::{Page, Subject};
use planlog_store::{AfterPowerCut, Folder, replace, with_slashes};
use planlog_workflow::{Action, Audit, Code, OtherWork, Plan, count, list_some};

use crate::env::git::Git;
use crate::env::settings::Settings;
use crate::env::ssh::Signers;
use crate::env::{program, repo};
use crate::error::{Error, Result};
use crate::folder::ignored_plans;
use crate::log::{Listing, PlanLog, Trouble};
use crate::name::PlanName;
use crate::open::{Ledger, PlanStatus, Target};
use crate::queries::audit;
use crate::queries::histories::History;
use crate::queries::plans::Moment;
use crate::queries::seals::VerifyOptions;

/// What a report was made from. [`Ledger::is_stale`] compares it with the plans as they are now.
pub struct Reported {
    /// The plans that the page shows.
    pub plans: Vec<PlanStatus>,
    /// The size of the page.
    pub bytes: usize,
    /// The plan that was asked for, if the report is not of all.
    only: Option<PlanName>,
    fingerprints: Fingerprints,
}

/// The fingerprint of the journal in each plan's folder, or `None` if it could not be listed.
type Fingerprints = BTreeMap<PathBuf, Option<u64>>;

/// What git makes of the report's file, in whichever checkout that lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exposure {
    /// Git ignores the file, or it is in no working tree.
    Unseen,
    /// A `git add` would take the file.
    Untracked,
    Tracked,
}

/// Where a plan left the history of another.
struct Fork {
    name: PlanName,
    /// The event that began the fork.
    origin: EventId,
    /// The last event that it shares with its source.
    after: EventId,
}

/// What is read of one plan under the lock.
struct Reading {
    history: History,
    /// The text of each recorded version that is not private.
    texts: HashMap<BlobHash, String>,
    /// What is wrong with the journal, and the recorded versions that are not at hand.
    damage: Vec<String>,
    branch: Option<String>,
    other_work: OtherWork,
    /// Absent if the plan was read as of an earlier moment.
    read_at: Option<Timestamp>,
}

impl Ledger {
    /// Writes to `out` an HTML page of the target's plan, or with none named of every plan. With
    /// `follows`, the page looks for newer versions of its file while a browser has it open.
    ///
    /// Only an empty file or an earlier report is overwritten. If git would track `out`, the plans
    /// that git ignores are left out, and the call is refused if that leaves none.
    pub fn report(&self, target: &Target, out: &Path, follows: bool) -> Result<Reported> {
        check_replaceable(out)?;
        // Fingerprints come first, so that an event that arrives meanwhile makes the page stale.
        let mut fingerprints = self.fingerprints(target.plan.as_ref(), &[]);
        let named = if target.plan.is_some() { Some(self.status(target)?) } else { None };
        let all = self.list(None)?;
        for (path, fingerprint) in self.fingerprints(target.plan.as_ref(), &all) {
            fingerprints.entry(path).or_insert(fingerprint);
        }
        let exposure = Exposure::of(out)?;
        let hidden =
            if exposure == Exposure::Unseen { BTreeSet::new() } else { ignored_names(&all)? };
        let mut plans = match named {
            Some(plan) => vec![plan],
            None if target.at.is_some() => self.list(target.at.as_ref())?,
            None => all.clone(),
        };
        if plans.is_empty() {
            // This gives the usual error for a checkout that has no such plan.
            plans.push(self.status(target)?);
        }
        self.withhold(&mut plans, &hidden, out, exposure)?;
        let forks = self.forks(&all, &hidden)?;

        let html = self.page(&plans, target, &forks, exposure)?.html(follows);
        self.write_page(out, &html)?;
        Ok(Reported { plans, bytes: html.len(), only: target.plan.clone(), fingerprints })
    }

    /// Whether a journal has changed, or a plan's folder has appeared, since the report was made.
    /// This takes no lock, so it can be asked often.
    pub fn is_stale(&self, reported: &Reported) -> bool {
        let now = self.fingerprints(reported.only.as_ref(), &[]);
        reported.fingerprints.iter().any(|(folder, then)| fingerprint(folder) != *then)
            || now.keys().any(|folder| !reported.fingerprints.contains_key(folder))
    }

    fn page(
        &self,
        plans: &[PlanStatus],
        target: &Target,
        forks: &[Fork],
        exposure: Exposure,
    ) -> Result<Page> {
        let settings = self.env.settings(None)?;
        let signers = self.signers(&VerifyOptions::default())?;
        let mut page = Page::default();
        for PlanStatus { name, .. } in self.env.progress.over(plans) {
            let target = Target { plan: Some(name.clone()), at: target.at.clone() };
            let reading = self.read(&target, |reader| {
                if exposure != Exposure::Unseen {
                    reader.log.journal.check_can_be_copied()?;
                }
                let read_at = target.at.is_none().then(|| self.env.now());
                Reading::of(&mut reader.log, page.has_room(), read_at)
            })?;
            page.add(&reading.into_subject(name, &settings, &signers, forks)?);
        }
        Ok(page)
    }

    /// Replaces `out` in one step, by way of a temporary file. No lock is held, so that file has
    /// this process's id in its name.
    pub(super) fn write_page(&self, out: &Path, text: &str) -> Result<()> {
        let replace_by_way_of =
            |temporary: &Path| replace(out, &[temporary], text.as_bytes(), AfterPowerCut::Anything);
        let suffix = format!("{}.tmp", program::own_id());
        // In the store's folder git never sees the file, but that folder may be missing or
        // read-only.
        if replace_by_way_of(&self.store_folder().join("report").with_extension(&suffix)).is_err() {
            replace_by_way_of(&out.with_added_extension(&suffix))?;
        }
        Ok(())
    }

    /// The fingerprints of the plans' folders in every worktree, since units are claimed in any,
    /// and of `plans`. With `only`, those of other names are left out.
    fn fingerprints(&self, only: Option<&PlanName>, plans: &[PlanStatus]) -> Fingerprints {
        let linked = self.env.repo.checkouts().into_iter().flatten();
        let checkouts = self.env.checkouts().into_iter().chain(linked);
        let here = checkouts.flat_map(|checkout| checkout.folders()).flatten();
        let listed = plans.iter().map(|plan| (plan.name.to_string(), plan.folder.clone()));
        let mut fingerprints = Fingerprints::new();
        for (name, folder) in here.chain(listed) {
            if only.is_none_or(|only| only.as_str() == name) {
                fingerprints.insert(folder.clone(), fingerprint(&folder));
            }
        }
        fingerprints
    }

    /// Removes the `hidden` plans, which git ignores, from those that go in a file that git would
    /// track.
    pub(super) fn withhold(
        &self,
        plans: &mut Vec<PlanStatus>,
        hidden: &BTreeSet<PlanName>,
        out: &Path,
        exposure: Exposure,
    ) -> Result<()> {
        let file = out.display();
        // A folder that belongs to another program hides itself from git without being asked to. A
        // page of that plan alone is therefore allowed, with a notice.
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

    /// Where each fork among `plans` began, unless it is `hidden`.
    fn forks(&self, plans: &[PlanStatus], hidden: &BTreeSet<PlanName>) -> Result<Vec<Fork>> {
        let mut found = Vec::new();
        for PlanStatus { name, summary, .. } in plans {
            if !summary.position.forked || hidden.contains(name) {
                continue;
            }
            let Moment { events, .. } = self.moment(&Target::now(Some(name.clone())))?;
            if let Some(event) = events.iter().find(|event| event.id() == summary.position.origin)
                && let Some(Action::Forked { .. }) = event.action()
                && let Some(after) = event.entry.parents().last()
            {
                found.push(Fork { name: name.clone(), origin: event.id(), after: *after });
            }
        }
        Ok(found)
    }
}

impl Exposure {
    pub fn of(out: &Path) -> Result<Self> {
        let out = std::path::absolute(out).unwrap_or_else(|_| out.into());
        let folder = out.ancestors().skip(1).find(|folder| folder.is_dir());
        let Some(folder) = folder.filter(|folder| repo::is_in_work_tree(folder)) else {
            return Ok(Self::Unseen);
        };
        let git = Git::at(folder);
        let file = with_slashes(out.strip_prefix(folder).unwrap_or(&out));
        Ok(if git.ignores(&file)? {
            Self::Unseen
        } else if git.tracks(&file)? {
            Self::Tracked
        } else {
            Self::Untracked
        })
    }
}

impl Reading {
    /// Without `with_texts`, as when the page has no more room, no document's text is read, and
    /// no other branch.
    fn of(log: &mut PlanLog, with_texts: bool, read_at: Option<Timestamp>) -> Result<Self> {
        let history = History::of(log)?;
        let mut damage = Vec::new();
        for fault in log.journal.trouble().iter().map(Trouble::fault) {
            damage.push(format!("{}: {}", fault.file, fault.problem));
        }
        for (hash, is_private) in &history.moment.plan.blobs {
            if !is_private && log.blob(*hash).is_none() {
                let blob = hash.short();
                damage.push(format!("blob {blob}: it is a recorded version that no copy has"));
            }
        }
        let texts = if with_texts { public_texts(log, &history.moment) } else { HashMap::new() };
        let plan = &history.moment.plan;
        let mut other_work = OtherWork::default();
        let is_under_way = log.summary.work.is_some() && !plan.state().is_closed();
        if with_texts && read_at.is_some() && is_under_way {
            match work_on_other_branches(log, plan) {
                Ok(found) => other_work = found,
                Err(error) => log.session().env.warn(&error),
            }
        }
        let branch = log.journal.site.checkout.branch();
        Ok(Self { history, texts, damage, branch, other_work, read_at })
    }

    /// Adds what needs no lock: the audit's observations, and the forks that leave this plan.
    fn into_subject(
        self,
        name: &PlanName,
        settings: &Settings,
        signers: &Signers,
        forks: &[Fork],
    ) -> Result<Subject> {
        let Self { history, texts, damage, branch, other_work, read_at } = self;
        let mut observations = Audit::of(&history.moment.plan, &history.moment.events).observations;
        observations.extend(audit::ledger_observations(&history, signers)?);
        observations.retain(|observation| settings.reports(observation.concern));
        let Moment { plan, events, .. } = history.moment;
        let mut other_forks = Vec::new();
        for fork in forks {
            let is_own = fork.name == *name || events.iter().any(|event| event.id() == fork.origin);
            if !is_own {
                other_forks.push((fork.after, fork.name.to_string()));
            }
        }
        let name = name.to_string();
        Ok(Subject {
            name,
            plan,
            events,
            texts,
            observations,
            damage,
            forks: other_forks,
            branch,
            other_work,
            read_at,
        })
    }
}

/// What is claimed or finished elsewhere. A page gets passed on, so it names no worktree's path.
fn work_on_other_branches(log: &PlanLog, plan: &Plan) -> Result<OtherWork> {
    let mut other_work = log.other_work(plan)?;
    for checkout in log.session().env.repo.checkouts()? {
        for work in &mut other_work.units {
            if work.place == checkout.description() {
                work.place = match checkout.branch() {
                    Some(branch) => format!("branch {branch}"),
                    None => "a worktree with no branch".into(),
                };
            }
        }
    }
    Ok(other_work)
}

/// The text of each of the plan's recorded versions that is at hand, and is not private.
fn public_texts(log: &PlanLog, moment: &Moment) -> HashMap<BlobHash, String> {
    let documents = moment.events.iter().filter_map(|event| event.action()?.documents());
    let versions = documents.flat_map(BTreeMap::values).chain(moment.plan.spec.backups.values());
    let mut texts = HashMap::new();
    for version in versions {
        if !version.private
            && !texts.contains_key(&version.blob)
            && let Some(bytes) = log.blob(version.blob)
            && let Ok(text) = decode(&bytes)
        {
            texts.insert(version.blob, text.into());
        }
    }
    texts
}

/// The names of the plans that git ignores where they live, which may be in another worktree.
pub(super) fn ignored_names(plans: &[PlanStatus]) -> Result<BTreeSet<PlanName>> {
    let folders: Vec<_> = plans.iter().map(|plan| plan.folder.clone()).collect();
    let ignored = ignored_plans(&folders)?;
    let hidden = plans.iter().filter(|plan| ignored.contains(&plan.folder));
    Ok(hidden.map(|plan| plan.name.clone()).collect())
}

/// A number that changes with any segment of the journal in `folder`.
fn fingerprint(folder: &Path) -> Option<u64> {
    Listing::of(&Folder::new(folder.into())).ok().map(|listing| listing.fingerprint())
}

/// Refuses to overwrite anything but an empty file or an earlier report. People add to a pull
/// request's description, so one that was edited is theirs.
pub(super) fn check_replaceable(out: &Path) -> Result<()> {
    let Ok(metadata) = out.symlink_metadata() else { return Ok(()) };
    let mut problem = "exists and is not a planlog report";
    if metadata.is_file() {
        let start = start_of(out).map_err(Error::io(out))?;
        if start.is_empty() || Page::begins(&start) {
            return Ok(());
        }
        if begins_description(&start) {
            let bytes = fs::read(out).map_err(Error::io(out))?;
            if decode(&bytes).is_ok_and(|text| Description::is_unedited(&text)) {
                return Ok(());
            }
            problem = "was edited after planlog wrote it";
        }
    }
    let message = format!("{} {problem}", out.display());
    Err(Error::new(Code::Exists, message, "Give `--out` another file."))
}

/// Whether the file is a report in either format. An empty Markdown file counts, since that is what
/// a shell has made of `report > pr.md` while the command runs.
pub(super) fn is_report(file: &Path) -> bool {
    let is_start_of_one = |start: Vec<u8>| {
        Page::begins(&start)
            || begins_description(&start)
            || (start.is_empty() && is_markdown_name(file))
    };
    file.is_file() && start_of(file).is_ok_and(is_start_of_one)
}

/// Whether a file of this name is for a pull request's description, and not for the HTML page.
pub fn is_markdown_name(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

fn begins_description(start: &[u8]) -> bool {
    Description::begins(String::from_utf8_lossy(start).trim_start_matches('\u{feff}'))
}

/// Enough of a file's first bytes to tell whether it is a report.
fn start_of(file: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    fs::File::open(file)?.take(200).read_to_end(&mut start)?;
    Ok(start)
}
