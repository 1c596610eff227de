//! The work graph of a document, which needs no ledger.

use planlog_documents::{Flaw, WorkDocument, WorkFormat, decode, read_work, read_work_file};
use planlog_workflow::{
    Advice, Analysis, Code, Forecast, GraphError, GraphProblem, Obstacle, Plan, Preference,
    ProblemKind, Refusal, Schedule, Unit, Unread, Workers,
};

use crate::error::{Error, Result};
use crate::registry;

const MAX_FILE_UNITS: usize = 100_000;
const MAX_OBSTACLES: usize = 10;

/// Work units, the order that they allow, and what is wrong with them.
pub struct Graph {
    /// The document's name and kind, if the units came from one.
    pub source: Option<(String, WorkFormat)>,
    /// The units, in the order of the document.
    pub units: Vec<Unit>,
    /// Each unit's line in that document. It is empty if there is no document.
    pub lines: Vec<usize>,
    /// Whether each unit is ticked. It is empty unless the document is a task list.
    pub done: Vec<bool>,
    /// The batches in which the units can be done, and the critical path.
    pub schedule: Schedule,
    /// Whether the work is worth doing in parallel, given the stated preference.
    pub advice: Advice,
    /// How many workers the units can keep busy.
    pub workers: Workers,
    /// How long the work would take. It is absent if no unit has an estimate.
    pub forecast: Option<Forecast>,
    /// What is doubtful about the units, though it does not stop them from being ordered.
    pub problems: Vec<GraphProblem>,
    /// How many more problems there are than are listed.
    pub unlisted: usize,
    /// The document's lines that look like a task, a dependency or a file, and were not taken.
    pub unread: Vec<Unread>,
}

/// Units that were read, but allow no order.
pub struct InvalidGraph {
    /// The document's name, if the units came from one.
    pub file: Option<String>,
    /// The first cycles, unknown dependencies and repeated ids. It is empty if there are no units.
    pub problems: Vec<GraphProblem>,
    /// How many more problems there are than are listed.
    pub unlisted: usize,
}

/// The graph of some units, or why they allow no order.
pub type CheckedGraph = Result<Graph, InvalidGraph>;

impl Graph {
    /// The graph of the work in `bytes`, which may be any document that can be a plan's spec.
    /// `name` stands for the document in messages. The outer error is for a document that cannot be read.
    pub fn of_spec(name: &str, bytes: &[u8], preference: Preference) -> Result<CheckedGraph> {
        let text = decode(bytes).map_err(|error| no_graph(name, &error.0))?;
        Self::of_document(name, read_work(&text), preference)
    }

    /// The graph of a version of the spec of `plan`, read as its workflow reads it.
    pub(super) fn of_plan(plan: &Plan, name: &str, bytes: &[u8]) -> Result<CheckedGraph> {
        let text = decode(bytes).map_err(|error| no_graph(name, &error.0))?;
        let work = registry::driver(&plan.position.flow).work_in(plan, &text);
        Self::of_document(name, work, plan.position.preference())
    }

    /// As [`Self::of_spec`], but the file at `path` may also be a task list.
    pub fn of_file(path: &str, bytes: &[u8]) -> Result<CheckedGraph> {
        let text = decode(bytes).map_err(|error| no_graph(path, &error.0))?;
        Self::of_document(path, read_work_file(path, &text), Preference::Auto)
    }

    fn of_document(
        name: &str,
        mut work: WorkDocument,
        preference: Preference,
    ) -> Result<CheckedGraph> {
        if let Some(Flaw { line, message }) = work.flaw.take() {
            let mut refusal = no_graph(name, &located(line, &message));
            if work.checksum.is_none() {
                refusal.hint =
                    "`planlog graph FILE` reads a task list, a spec, a delegation plan, \
                                a design, work-graph.json or task-graph.json."
                        .into();
            }
            return Err(refusal.into());
        }
        if work.units.len() > MAX_FILE_UNITS {
            let found = work.units.len();
            let message =
                format!("{name} has {found} work units, and the limit is {MAX_FILE_UNITS}");
            return Err(Error::new(Code::TooLarge, message, "Split the file."));
        }
        Ok(Self::of(Some(name), work, preference))
    }

    /// The graph of units that come from no document.
    pub(super) fn of_units(units: Vec<Unit>, preference: Preference) -> CheckedGraph {
        Self::of(None, WorkDocument { units, ..WorkDocument::default() }, preference)
    }

    fn of(name: Option<&str>, work: WorkDocument, preference: Preference) -> CheckedGraph {
        let WorkDocument { format, units, lines, done, placements, unread, .. } = work;
        let Analysis { schedule, workers, forecast, problems, unlisted } =
            Analysis::of(&units, &lines, &placements)
                .map_err(|all| InvalidGraph::new(name, &all, &lines))?;
        let source = name.map(|name| (name.into(), format));
        let advice = schedule.advice(preference);
        Ok(Self {
            source,
            units,
            lines,
            done,
            schedule,
            advice,
            workers,
            forecast,
            problems,
            unlisted,
            unread,
        })
    }
}

impl InvalidGraph {
    fn new(file: Option<&str>, obstacles: &[Obstacle], lines: &[usize]) -> Self {
        let mut problems = Vec::new();
        for (unit, error) in obstacles.iter().take(MAX_OBSTACLES) {
            let kind = match error {
                GraphError::Cycle(_) => ProblemKind::Cycle,
                GraphError::UnknownDependency { .. } => ProblemKind::UnknownDependency,
                GraphError::DuplicateId(_) => ProblemKind::DuplicateId,
                GraphError::NoUnits => continue,
            };
            let line = lines.get(*unit).copied();
            problems.push(GraphProblem { kind, message: error.to_string(), line });
        }
        let unlisted = obstacles.len().saturating_sub(MAX_OBSTACLES);
        Self { file: file.map(String::from), problems, unlisted }
    }

    /// The problems as one refusal, with a line for each.
    pub fn error(&self) -> Error {
        let mut shown: Vec<_> =
            self.problems.iter().map(|problem| located(problem.line, &problem.message)).collect();
        if shown.is_empty() {
            shown.push(GraphError::NoUnits.to_string());
        }
        if self.unlisted > 0 {
            shown.push(format!("and {} more", self.unlisted));
        }
        no_graph(self.file.as_deref().unwrap_or("the plan"), &shown.join("\n")).into()
    }
}

fn located(line: Option<usize>, message: &str) -> String {
    match line {
        Some(line) => format!("line {line}: {message}"),
        None => message.into(),
    }
}

fn no_graph(name: &str, why: &str) -> Refusal {
    let hint = "Correct that, then run the command again.";
    Code::NoGraph.because(format!("{name} gives no work graph: {why}"), hint)
}
