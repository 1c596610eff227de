//! Decides which task a changed file was changed for, when no claim says so.
//!
//! A file goes to a task only if no other is as likely. Otherwise it goes to the plan as a whole,
//! which says less and is not wrong.

use planlog_workflow::{FileChange, Unit};

use crate::code::Bare;

/// The first words of the tasks that, as a rule, change no code.
const LOOKING: &str = "ask check checkpoint commit confirm deploy explore inspect investigate \
    load-test manually push re-run read rerun review run smoke-test verification verify";

/// A task, as far as it tells which code is its own.
pub(super) struct Task {
    /// Its files are the ways in which a path may be one that the task names.
    pub unit: Unit,
    pub is_open: bool,
    /// It only looks at the code, or only groups other tasks.
    writes_nothing: bool,
}

/// The tasks among which some changes are shared out.
pub(super) struct Contest<'a> {
    all: &'a [Task],
    /// The tasks that were ticked after the changes.
    ticked: Vec<&'a Task>,
    /// The tasks that were ticked before the changes, and had no code then.
    bare: Vec<&'a Task>,
    bare_may_precede_code: bool,
    /// Whether a file was changed that only open tasks name.
    has_work_ahead: bool,
}

impl Task {
    /// `exists` says whether the checkout has a path. One that it lacks may be a file's bare name,
    /// or start from a package's folder.
    pub fn new(unit: &Unit, is_open: bool, is_parent: bool, exists: impl Fn(&str) -> bool) -> Self {
        let mut unit = unit.clone();
        let missing = unit.plain_paths().into_iter().filter(|path| !exists(path));
        unit.files.extend(missing.map(|path| format!("**/{path}")));
        let first_word = unit.description.split_whitespace().next().unwrap_or_default();
        let first_word = first_word.trim_end_matches([':', ',', '.']).to_lowercase();
        let only_looks = LOOKING.split(' ').any(|word| word == first_word);
        Self { unit, is_open, writes_nothing: is_parent || only_looks }
    }

    pub fn names(&self, change: &FileChange) -> bool {
        self.unit.owns(&change.path) || change.from.as_ref().is_some_and(|old| self.unit.owns(old))
    }
}

impl<'a> Contest<'a> {
    pub fn new(all: &'a [Task], ticked: &[String], bare: &Bare, changes: &[FileChange]) -> Self {
        let with_ids = |ids: &[String]| -> Vec<_> {
            all.iter().filter(|task| ids.contains(&task.unit.id)).collect()
        };
        let mut ticked = with_ids(ticked);
        if ticked.iter().any(|task| !task.writes_nothing) {
            ticked.retain(|task| !task.writes_nothing);
        }
        let mut contest = Self {
            all,
            ticked,
            bare: with_ids(&bare.tasks),
            bare_may_precede_code: bare.may_precede_code,
            has_work_ahead: false,
        };
        contest.has_work_ahead = changes.iter().any(|change| {
            contest.naming(change).next().is_none() && contest.is_named_by_open_task(change)
        });
        contest
    }

    /// The id of the task that `change` was made for. Absent if that is not certain enough.
    pub fn owner(&self, change: &FileChange) -> Option<String> {
        let naming: Vec<_> = self.naming(change).collect();
        let owner = match naming[..] {
            [] if self.is_named(change) || self.has_work_ahead => return None,
            [] => self.only_writer().filter(|task| task.unit.files.is_empty())?,
            [task] if self.is_bare(task) && self.is_named_by_open_task(change) => return None,
            [task] => task,
            _ => return None,
        };
        Some(owner.unit.id.clone())
    }

    /// Whether `change`, which no tick has followed yet, may be the code of an earlier tick.
    pub fn may_be_late(&self, change: &FileChange) -> bool {
        if self.naming(change).next().is_some() {
            return !self.is_named_by_open_task(change);
        }
        self.bare_may_precede_code && !self.is_named(change)
    }

    /// The ids of the ticked tasks that should have code, and have none among `allotted`.
    pub fn left_bare(&self, allotted: &[(Option<String>, FileChange)]) -> Vec<String> {
        let has_code = |task: &Task| {
            let is_own = |owner: &Option<String>| owner.as_ref() == Some(&task.unit.id);
            allotted.iter().any(|(owner, change)| is_own(owner) || task.names(change))
        };
        let bare = self.ticked.iter().filter(|task| !task.writes_nothing && !has_code(task));
        bare.map(|task| task.unit.id.clone()).collect()
    }

    /// Whether those are all of the ticked tasks that should have code, and there are any.
    pub fn are_all_writers(&self, ids: &[String]) -> bool {
        !ids.is_empty() && ids.len() == self.ticked.len()
    }

    fn naming(&self, change: &FileChange) -> impl Iterator<Item = &'a Task> {
        self.ticked.iter().chain(&self.bare).copied().filter(|task| task.names(change))
    }

    fn is_named(&self, change: &FileChange) -> bool {
        self.all.iter().any(|task| !task.writes_nothing && task.names(change))
    }

    fn is_named_by_open_task(&self, change: &FileChange) -> bool {
        self.all.iter().any(|task| task.is_open && !task.writes_nothing && task.names(change))
    }

    fn is_bare(&self, task: &Task) -> bool {
        self.bare.iter().any(|bare| bare.unit.id == task.unit.id)
    }

    /// The one task that can have changed a file which no task names.
    fn only_writer(&self) -> Option<&'a Task> {
        let bare = if self.bare_may_precede_code { &self.bare[..] } else { &[] };
        match (&self.ticked[..], bare) {
            ([task], []) => Some(task),
            ([], [task]) if !self.all.iter().any(|it| it.is_open && !it.writes_nothing) => {
                Some(task)
            }
            _ => None,
        }
    }
}
