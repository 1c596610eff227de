//! How a checkout stood when a piece of work began in it. That is known only on this machine, and is
//! kept in a file beside the store, so that workers need no lock to read or write it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use planlog_format::{BlobHash, EventId, Timestamp};
use planlog_store::Stamp;
use planlog_workflow::{FileChange, Position};
use serde::{Deserialize, Serialize};

use super::lines::{Content, Version};
use super::own_commits::{Branches, legs};
use super::ticks::LastTicks;
use crate::env::Env;
use crate::env::git::{Git, HeadMove};
use crate::error::Result;
use crate::name::PlanName;

/// How many uncommitted files are read when work begins. Any more are known only by their stamps.
const MAX_FILES_READ: usize = 2_000;
/// How many baselines are kept after their work has ended, so that `undo` can take it up again.
const MAX_FINISHED: usize = 16;

/// How a checkout stood at one moment.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Start {
    /// The commit that was checked out. Absent before the first commit, and without git.
    pub commit: Option<String>,
    /// Absent if the log of `HEAD` is not known, or git keeps none.
    pub(super) head_log: Option<HeadLog>,
    /// The files that differed from the commit.
    pub(super) uncommitted: BTreeMap<String, Version>,
}

/// How far git's log of `HEAD` had come.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct HeadLog {
    pub length: usize,
    /// Absent before the first commit.
    pub last: Option<HeadMove>,
}

/// The start of the work on one unit, or of a plan's execution.
#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// The event that identifies the plan.
    pub plan: EventId,
    pub name: String,
    /// Absent for execution as a whole.
    pub unit: Option<String>,
    /// The index of the stage in which the work began.
    pub stage: Option<usize>,
    /// The unit's files, folders and globs.
    pub owned: Vec<String>,
    /// The claim under which the unit is being worked on. Absent once that has ended with no result.
    pub claim: Option<EventId>,
    pub start: Start,
    /// When the unit was first claimed here, if it has been given up and claimed again since.
    pub first_start: Option<Start>,
    /// When execution was paused, for as long as it is.
    pub pause: Option<Start>,
    pub is_finished: bool,
    /// In the execution of a checklist, the ticks at which `start` was taken.
    #[serde(default)]
    pub ticks: Option<LastTicks>,
}

/// The baselines of one checkout. If one cannot be written or read, the work is known from its
/// claim's commit alone, so no failure here stops a command.
pub(crate) struct Baselines {
    folder: PathBuf,
}

impl Start {
    /// How the caller's checkout stands now.
    pub fn now(env: &Env) -> Result<Self> {
        let root = env.checkout();
        let tree = env.tree(root, true)?;
        let mut uncommitted = BTreeMap::new();
        for (file, stamp) in tree.changed {
            let content = match stamp {
                Some(stamp) if uncommitted.len() >= MAX_FILES_READ => Content::Unread(stamp),
                _ => Content::read(&root.join(&file))?,
            };
            uncommitted.insert(file, content.version());
        }
        let head_log = if tree.commit.is_some() {
            let moves = Git::at(root).head_moves()?;
            moves.first().map(|last| HeadLog { length: moves.len(), last: Some(last.clone()) })
        } else {
            Some(HeadLog { length: 0, last: None })
        };
        Ok(Self { commit: tree.commit, head_log, uncommitted })
    }

    /// A start of which only the commit is known.
    pub fn at_commit(commit: Option<String>) -> Self {
        Self { commit, ..Self::default() }
    }

    /// A later start, which leaves out what was committed before `time`. Absent if nothing was.
    pub fn without_commits_before(&self, env: &Env, time: Timestamp) -> Result<Option<Self>> {
        let git = Git::at(env.checkout());
        let head = git.commit("HEAD")?;
        if head.is_none() || head == self.commit {
            return Ok(None);
        }
        let Some(then) = git.commit_as_of(time)? else { return Ok(None) };
        if let Some(own) = &self.commit
            && git.commit(own)?.is_some()
            && git.is_ancestor(&then.id, own)?
        {
            return Ok(None);
        }
        let mut later = Self::at_commit(Some(then.id));
        for (file, version) in &self.uncommitted {
            if Content::read(&env.checkout().join(file))?.version() == *version {
                later.uncommitted.insert(file.clone(), version.clone());
            }
        }
        Ok(Some(later))
    }

    /// The changes to `file` that have arrived since by a pull, a merge or a switch of branches, each
    /// as the file's bytes before and after. If this start was not seen here, all that it had counts too.
    pub fn arrivals(&self, env: &Env, file: &str) -> Result<Vec<[Vec<u8>; 2]>> {
        let git = Git::at(env.checkout());
        let Some(head) = git.commit("HEAD")? else { return Ok(Vec::new()) };
        let bytes_at = |commit: Option<&String>| -> Result<Vec<u8>> {
            let Some(commit) = commit else { return Ok(Vec::new()) };
            Ok(git.contents(&[format!("{commit}:{file}")])?.pop().flatten().unwrap_or_default())
        };
        let mut arrivals = Vec::new();
        let mut from = self.commit.as_ref();
        if self.head_log.is_none() {
            arrivals.push([Vec::new(), bytes_at(from)?]);
        }
        let legs = legs(git, self, &head, Branches::All)?;
        for leg in &legs {
            if !leg.is_own {
                arrivals.push([bytes_at(from)?, bytes_at(Some(&leg.to))?]);
            }
            from = Some(&leg.to);
        }
        Ok(arrivals)
    }

    /// Whether the file has not been touched since, as far as a stamp can tell.
    pub(super) fn has_stamp(&self, file: &str, stamp: Option<Stamp>) -> bool {
        stamp.is_some_and(|stamp| self.uncommitted.get(file) == Some(&Version::Unread(stamp)))
    }
}

impl Baseline {
    /// The baseline of the execution of the plan `name`, as a whole.
    pub fn new(name: &PlanName, position: &Position, start: Start) -> Self {
        Self {
            plan: position.origin,
            name: name.to_string(),
            unit: None,
            stage: position.current,
            owned: Vec::new(),
            claim: None,
            start,
            first_start: None,
            pause: None,
            is_finished: false,
            ticks: None,
        }
    }
}

impl Baselines {
    pub fn of(env: &Env) -> Self {
        let checkout = BlobHash::of(env.repo.here().id.as_bytes()).short();
        Self { folder: env.store_folder().join("baselines").join(checkout) }
    }

    /// The baseline of a plan's unit, or with no unit, of its execution.
    pub fn get(&self, plan: EventId, unit: Option<&str>) -> Option<Baseline> {
        serde_json::from_slice(&fs::read(self.path(plan, unit)).ok()?).ok()
    }

    pub fn all(&self) -> Vec<Baseline> {
        let files = self.paths().filter_map(|path| fs::read(path).ok());
        files.filter_map(|bytes| serde_json::from_slice(&bytes).ok()).collect()
    }

    /// Keeps the baseline of work that has nothing to do with any earlier work in its place.
    pub fn begin(&self, baseline: &Baseline) {
        self.remove(baseline);
        self.put(baseline);
    }

    pub fn put(&self, baseline: &Baseline) {
        let path = self.path(baseline.plan, baseline.unit.as_deref());
        let bytes = serde_json::to_vec(baseline).expect("a baseline serialises");
        let _ = fs::create_dir_all(&self.folder);
        // Another worker may be reading the file.
        let draft = path.with_extension("draft");
        let _ = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
    }

    /// Ends a piece of work that made `changes`. All other work here is told of them first, so that
    /// no worker sees those changes without their owner.
    pub fn finish(&self, plan: EventId, unit: Option<&str>, changes: &[FileChange]) {
        let mut finished = Vec::new();
        let mut own = None;
        for baseline in self.all() {
            if baseline.plan == plan && baseline.unit.as_deref() == unit {
                own = Some(baseline);
                continue;
            }
            self.tell(&baseline, changes);
            if baseline.is_finished {
                finished.push(baseline);
            }
        }
        if let Some(own) = own {
            self.put(&Baseline { is_finished: true, ..own });
        }
        finished.sort_by_cached_key(|baseline| {
            let file = fs::metadata(self.path(baseline.plan, baseline.unit.as_deref()));
            Reverse(file.and_then(|file| file.modified()).ok())
        });
        for oldest in finished.iter().skip(MAX_FINISHED - 1) {
            self.remove(oldest);
        }
    }

    /// Tells all work here, but for the execution of `plan` itself, that `changes` are that plan's.
    pub fn tell_others(&self, plan: EventId, changes: &[FileChange]) {
        for other in self.all().iter().filter(|it| it.plan != plan || it.unit.is_some()) {
            self.tell(other, changes);
        }
    }

    /// Tells the work of `baseline` that `changes` are not its own.
    pub fn tell(&self, baseline: &Baseline, changes: &[FileChange]) {
        if changes.is_empty() {
            return;
        }
        let line = serde_json::to_string(changes).expect("changes serialise") + "\n";
        let path = self.path(baseline.plan, baseline.unit.as_deref()).with_extension("others");
        let file = fs::File::options().create(true).append(true).open(path);
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }

    fn remove(&self, baseline: &Baseline) {
        let path = self.path(baseline.plan, baseline.unit.as_deref());
        let _ = fs::remove_file(&path);
        let _ = fs::remove_file(path.with_extension("others"));
    }

    /// What other work has changed here, and finished, since this work first began. Oldest first.
    pub fn changes_of_others(&self, plan: EventId, unit: Option<&str>) -> Vec<FileChange> {
        let path = self.path(plan, unit).with_extension("others");
        let text = fs::read_to_string(path).unwrap_or_default();
        let lists = text.lines().filter_map(|line| serde_json::from_str::<Vec<_>>(line).ok());
        lists.flatten().collect()
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.extension().is_none())
    }

    fn path(&self, plan: EventId, unit: Option<&str>) -> PathBuf {
        let unit = unit.map_or("execution".into(), |id| BlobHash::of(id.as_bytes()).short());
        self.folder.join(format!("{}-{unit}", plan.short()))
    }
}
