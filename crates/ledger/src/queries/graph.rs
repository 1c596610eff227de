//! The work graph of a document, which needs no ledger.

use planlog_documents::{Flaw, WorkDocument, WorkFormat, decode, read_work};
use planlog_workflow::{
    Advice, Analysis, Code, Forecast, GraphError, GraphProblem, Obstacle, Preference, ProblemKind,
    Refusal, Schedule, Unit, Workers,
};

use crate::error::{Error, Result};

const MAX_FILE_UNITS: usize = 100_000;
const MAX_OBSTACLES: usize = 10;

/// Work units, the order that they allow, and what is wrong with them.
pub struct Graph {
    /// The document's name and kind, if the units came from one.
    pub source: Option<(String, WorkFormat)>,
    pub units: Vec<Unit>,
    /// Each unit's line in that document.
    pub lines: Vec<usize>,
    pub schedule: Schedule,
    pub advice: Advice,
    pub workers: Workers,
    pub forecast: Option<Forecast>,
    pub problems: Vec<GraphProblem>,
    /// How many more problems there are than are listed.
    pub unlisted: usize,
}

/// Units that were read, but allow no order.
pub struct InvalidGraph {
    pub file: Option<String>,
    pub problems: Vec<GraphProblem>,
    /// How many more problems there are than are listed.
    pub unlisted: usize,
}

pub type CheckedGraph = Result<Graph, InvalidGraph>;

impl Graph {
    /// The graph of the document in `bytes`, of any kind, which `name` stands for in messages.
    pub fn of_spec(name: &str, bytes: &[u8], preference: Preference) -> Result<CheckedGraph> {
        let mut work = read_work(&decode(bytes).map_err(|error| no_graph(name, &error.0))?);
        if let Some(Flaw { line, message }) = work.flaw.take() {
            let mut refusal = no_graph(name, &located(line, &message));
            if work.checksum.is_none() {
                refusal.hint = "`planlog graph` reads a spec, a delegation plan, a design, \
                                work-graph.json or task-graph.json."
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

    pub fn of_units(units: Vec<Unit>, preference: Preference) -> CheckedGraph {
        Self::of(None, WorkDocument { units, ..WorkDocument::default() }, preference)
    }

    fn of(name: Option<&str>, work: WorkDocument, preference: Preference) -> CheckedGraph {
        let WorkDocument { format, units, lines, placements, .. } = work;
        let Analysis { schedule, workers, forecast, problems, unlisted } =
            Analysis::of(&units, &lines, &placements)
                .map_err(|all| InvalidGraph::new(name, &all, &lines))?;
        let (source, advice) =
            (name.map(|name| (name.into(), format)), schedule.advice(preference));
        Ok(Self { source, units, lines, schedule, advice, workers, forecast, problems, unlisted })
    }
}

impl InvalidGraph {
    fn new(file: Option<&str>, obstacles: &[Obstacle], lines: &[usize]) -> Self {
        let problem = |(unit, error): &Obstacle| {
            let kind = match error {
                GraphError::Cycle(_) => ProblemKind::Cycle,
                GraphError::UnknownDependency { .. } => ProblemKind::UnknownDependency,
                GraphError::DuplicateId(_) => ProblemKind::DuplicateId,
                GraphError::NoUnits => return None,
            };
            Some(GraphProblem { kind, message: error.to_string(), line: lines.get(*unit).copied() })
        };
        let problems = obstacles.iter().take(MAX_OBSTACLES).filter_map(problem).collect();
        let unlisted = obstacles.len().saturating_sub(MAX_OBSTACLES);
        Self { file: file.map(String::from), problems, unlisted }
    }

    pub fn error(&self) -> Error {
        let mut shown =
            Vec::from_iter(self.problems.iter().map(|it| located(it.line, &it.message)));
        shown.extend(shown.is_empty().then(|| GraphError::NoUnits.to_string()));
        shown.extend((self.unlisted > 0).then(|| format!("and {} more", self.unlisted)));
        no_graph(self.file.as_deref().unwrap_or("the plan"), &shown.join("\n")).into()
    }
}

fn located(line: Option<usize>, message: &str) -> String {
    line.map_or_else(|| message.into(), |line| format!("line {line}: {message}"))
}

fn no_graph(name: &str, why: &str) -> Refusal {
    let hint = "Correct that, then run the command again.";
    Code::NoGraph.because(format!("{name} gives no work graph: {why}"), hint)
}
