//! The work graph over time: each unit's place in it, and how far it has come.

use std::collections::{BTreeSet, HashMap, HashSet};

use planlog_format::{BlobHash, Timestamp};
use planlog_workflow::{
    Action, Board, Hindrance, OtherWork, Plan, Schedule, UnitStatus, WorkGraph, list,
};
use serde::Serialize;

use super::Subject;
use super::track::{Text, Texts, Track, Tracks};

/// How many digits of a commit's id are shown.
const COMMIT_DIGITS: usize = 10;

/// The work, as the page reads it.
#[derive(Default, Serialize)]
pub(super) struct WorkHistory {
    units: Vec<UnitRow>,
    conflicts: Track<Vec<FileConflict>>,
    sharing: Track<Vec<Sharing>>,
    /// Why the settled spec's units make no graph.
    problem: Track<Option<Text>>,
    /// The units that other branches have taken further than the last event has them.
    elsewhere: Vec<(Text, Progress)>,
}

/// Gathers a [`WorkHistory`] during a walk through the log.
#[derive(Default)]
pub(super) struct Work {
    history: WorkHistory,
    /// The graph as last seen.
    graph: Option<WorkGraph>,
    /// The ids of its units that have a file in common with another.
    in_conflict: BTreeSet<String>,
    /// Why a version of the spec gave no graph. The plan keeps that only if it had one before.
    problems: HashMap<BlobHash, String>,
    shapes: Tracks<String, Shape>,
    progress: Tracks<String, Progress>,
}

/// What a unit is, and where it stands in the graph.
#[derive(PartialEq, Serialize)]
struct Shape {
    /// The unit's index in the spec.
    place: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<Text>,
    description: Text,
    files: Vec<Text>,
    deps: Vec<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Text>,
    batch: usize,
    critical: bool,
}

/// A file, and the units that could change it at once.
type FileConflict = (Text, Vec<Text>);

/// A unit that cannot start, the file that holds it back, and the running unit that owns the file.
type Sharing = (Text, Text, Text);

#[derive(Default, PartialEq, Serialize)]
struct Progress {
    status: UnitStatus,
    /// Who holds the unit, or who finished it.
    #[serde(skip_serializing_if = "Option::is_none")]
    worker: Option<Text>,
    /// When the unit was claimed, or finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
    /// The commit at which it was finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<Text>,
    /// Why it failed or was sent back, or else the note of the worker who finished it.
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<Text>,
    /// The other branch that has this work.
    #[serde(skip_serializing_if = "Option::is_none")]
    branch: Option<Text>,
}

#[derive(Serialize)]
struct UnitRow {
    id: Text,
    shape: Track<Option<Shape>>,
    progress: Track<Option<Progress>>,
}

impl Work {
    /// Notes why the spec that `action` settled gives no graph, if so. `plan` is as it left it.
    pub(super) fn note_reading(&mut self, action: &Action, plan: &Plan) {
        if let Some(reading) = action.spec()
            && let Some(version) = plan.spec.settled
            && plan.spec.graph.is_none()
        {
            let problem = match &reading.problem {
                Some(problem) => Some(problem.clone()),
                None if reading.units.is_empty() => None,
                None => Schedule::of(&reading.units).err().map(|error| error.to_string()),
            };
            self.problems.extend(problem.map(|problem| (version.text, problem)));
        }
    }

    /// Notes the units after event `n`. `only` names the one unit that may have moved, if that is known.
    pub(super) fn observe(
        &mut self,
        n: usize,
        plan: &Plan,
        only: Option<&String>,
        texts: &mut Texts,
    ) {
        if let Some(id) = only {
            self.progress.set(n, id, Progress::of(plan, id, texts));
        } else {
            if self.graph != plan.spec.graph {
                self.graph.clone_from(&plan.spec.graph);
                self.note_graph(n, texts);
            }
            for unit in plan.spec.units() {
                self.progress.set(n, &unit.id, Progress::of(plan, &unit.id, texts));
            }
            let problem = match (&plan.spec.graph, plan.spec.settled) {
                (None, Some(version)) => self.problems.get(&version.text),
                _ => plan.spec.problem.as_ref(),
            };
            self.history.problem.set(n, texts.add_optional(problem));
        }
        self.note_sharing(n, &Board::new(plan, &OtherWork::default()), texts);
    }

    fn note_sharing(&mut self, n: usize, board: &Board, texts: &mut Texts) {
        let mut sharing = Vec::new();
        for id in &self.in_conflict {
            if board.status(id) == UnitStatus::Pending
                && let Some(unit) = board.plan.spec.unit(id)
                && let Some(Hindrance::Shares { file, with, .. }) = board.hindrance(unit)
            {
                sharing.push((texts.add(id), texts.add(file), texts.add(with)));
            }
        }
        self.history.sharing.set(n, sharing);
    }

    fn note_graph(&mut self, n: usize, texts: &mut Texts) {
        let mut shapes = Vec::new();
        let mut conflicts = Vec::new();
        self.in_conflict.clear();
        if let Some(WorkGraph { units, schedule, .. }) = &self.graph {
            let mut batch_of = HashMap::new();
            for (batch, ids) in schedule.batches.iter().enumerate() {
                batch_of.extend(ids.iter().map(|id| (id, batch)));
            }
            let critical: HashSet<_> = schedule.critical_path.iter().collect();
            for (place, unit) in units.iter().enumerate() {
                let shape = Shape {
                    place,
                    label: texts.add_optional(unit.label.as_ref()),
                    description: texts.add(&unit.description),
                    files: texts.add_all(&unit.files),
                    deps: texts.add_all(&unit.deps),
                    check: texts.add_optional(unit.verification.as_ref().map(|it| &it.command)),
                    batch: batch_of.get(&unit.id).copied().unwrap_or(0),
                    critical: critical.contains(&unit.id),
                };
                shapes.push((&unit.id, shape));
            }
            for conflict in &schedule.conflicts {
                conflicts.push((texts.add(&conflict.file), texts.add_all(&conflict.units)));
                self.in_conflict.extend(conflict.units.iter().cloned());
            }
        }
        self.shapes.set_all(n, shapes.into_iter());
        self.history.conflicts.set(n, conflicts);
    }

    /// Adds a row for each unit that the plan ever had, and the work on other branches.
    pub(super) fn finish(mut self, subject: &Subject, texts: &mut Texts) -> WorkHistory {
        let Subject { plan, events, other_work, .. } = subject;
        let board = Board::new(plan, other_work);
        self.note_sharing(events.len(), &board, texts);
        let mut history = self.history;
        for unit in plan.spec.units() {
            if let Some(progress) = Progress::elsewhere(&board, &unit.id, texts) {
                history.elsewhere.push((texts.add(&unit.id), progress));
            }
        }
        for (id, shape) in self.shapes.0 {
            let progress = self.progress.0.swap_remove(&id).unwrap_or_default();
            history.units.push(UnitRow { id: texts.add(&id), shape, progress });
        }
        history
    }
}

impl Progress {
    fn of(plan: &Plan, id: &str, texts: &mut Texts) -> Self {
        let mut progress = Self { status: plan.unit_status(id), ..Self::default() };
        let Some(unit) = plan.work.units.get(id) else { return progress };
        progress.remark = texts.add_optional(unit.feedback.as_ref().or(unit.note.as_ref()));
        if let Some(first) = unit.claims.first() {
            progress.worker = Some(texts.add(&list(unit.claims.iter().map(|it| &it.holder))));
            progress.since = Some(first.since.to_second());
        } else if let Some(first) = unit.results.first() {
            progress.worker = Some(texts.add(&list(unit.results.iter().map(|it| &it.worker))));
            progress.since = Some(first.at.to_second());
            let commit = unit.commit.as_ref().map(|id| format!("{id:.COMMIT_DIGITS$}"));
            progress.commit = texts.add_optional(commit);
        }
        progress
    }

    /// Absent unless another branch has claimed or finished the unit, or ended its claim here.
    fn elsewhere(board: &Board, id: &str, texts: &mut Texts) -> Option<Self> {
        let Some(work) = board.elsewhere(id).max_by_key(|work| work.is_finished) else {
            let status = board.status(id);
            let is_ended = status != board.plan.unit_status(id);
            return is_ended.then(|| Self { status, ..Self::default() });
        };
        Some(Self {
            status: if work.is_finished { UnitStatus::Done } else { UnitStatus::Claimed },
            worker: Some(texts.add(&work.holder.to_string())),
            since: Some(work.since.to_second()),
            branch: Some(texts.add(&work.place)),
            ..Self::default()
        })
    }
}
