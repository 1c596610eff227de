//! What to do now, in words and as commands.

use serde::Serialize;

use crate::words::words;
use crate::*;

const VERDICT_FORM: &str = r#"{"findings": [{"id": "F1", "finding": "…", "severity": "critical|high|medium|low", "convergence": "both-agreed|disputed|newly-identified", "addressed": "already-in-spec|needs-spec-update|needs-new-section"}], "verdict": "PASS|PASS_WITH_NOTES|REGRESS"}"#;
const EDGE_CASE_FORM: &str = r#"{"findings": [{"id": "E1", "finding": "…", "impact": "critical|high|medium|low", "likelihood": "common|uncommon|rare|theoretical", "addressed": "yes|no", "architectural_change": false}]}"#;
const PREMORTEM_FORM: &str = r#"{"findings": [{"id": "PM-1", "finding": "…", "severity": "critical|high|medium|low", "status": "new|covered"}]}"#;
const COMPLETE: &str = "complete --confidence C";

words! {
    /// The kind of thing that is due.
    Due {
        Triage = "triage",
        Assess = "assess",
        Write = "write",
        Review = "review",
        Complete = "complete",
        Execute = "execute",
        Answer = "answer",
        Resolve = "resolve",
        Amend = "amend",
        Resume = "resume",
        Nothing = "nothing",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Next {
    pub due: Due,
    pub instruction: String,
    /// The documents to read first.
    pub inputs: Vec<DocName>,
    /// The document to write.
    pub output: Option<DocName>,
    /// The JSON that a reviewer's reply should follow.
    pub reply_form: Option<&'static str>,
    /// The arguments of the command that records the work.
    pub command: Option<String>,
    /// The arguments of other commands that are legal here.
    pub alternatives: Vec<String>,
}

impl Next {
    pub fn of(summary: &Summary) -> Self {
        let position = &summary.position;
        match (summary.state, position.stage(), position.gate()) {
            (State::Paused, ..) => Self::new(Due::Resume, "The plan is paused.", "resume"),
            (State::Waiting | State::Halted, _, Some(gate)) => {
                let instruction = format!(
                    "{} A person chooses one of: {}.",
                    gate.question(),
                    list(&gate.options)
                );
                Self::new(Due::Answer, instruction, "answer OPTION --reason TEXT")
            }
            (State::Blocked, ..) => {
                let command = format!("finding resolve {} --note TEXT", summary.blocking.labels());
                Self::new(Due::Resolve, "Deal with the findings that block the plan.", command)
            }
            (State::Active, Some(stage), _) => Self::at_stage(summary, stage),
            (state, ..) => {
                let nothing = Self::new(Due::Nothing, format!("The plan is {state}."), "");
                Self { command: None, ..nothing }
            }
        }
    }

    /// The self-assessment that is due now. Each is asked for at one point only, and holds
    /// nothing up.
    pub fn assessment(summary: &Summary) -> Option<Self> {
        let position = &summary.position;
        let describing = position.stage().is_some_and(|s| s.def.purpose == Purpose::Describe);
        let (phase, when) = match summary.state {
            State::Active if describing && position.regressions == 0 => {
                (Phase::Preflight, "begins")
            }
            State::Complete | State::Abandoned => (Phase::Postflight, "has ended"),
            _ => return None,
        };
        let vectors: Vec<_> = Vector::WORDS.iter().map(|name| format!("{name}=V")).collect();
        let instruction = format!("Rate yourself from 0 to 1 on each vector, as the work {when}.");
        let mut next =
            Self::new(Due::Assess, instruction, format!("assess {phase} {}", vectors.join(" ")));
        next.alternatives.extend(Self::of(summary).command);
        (position.path()? != Path::Light && !position.assessed.contains(&phase)).then_some(next)
    }

    /// One sentence for a refusal.
    pub fn hint(&self) -> String {
        match &self.command {
            Some(command) => format!("Next: `planlog {command}`. `planlog next` explains."),
            None => "`planlog status` shows where the plan stands.".into(),
        }
    }

    fn new(due: Due, instruction: impl Into<String>, command: impl Into<String>) -> Self {
        let (instruction, command) = (instruction.into(), Some(command.into()));
        let (inputs, alternatives) = (Vec::new(), Vec::new());
        Self { due, instruction, inputs, output: None, reply_form: None, command, alternatives }
    }

    fn at_stage(summary: &Summary, stage: &Stage) -> Self {
        if let Some(amendment) = Self::amendment(summary) {
            return amendment;
        }
        let position = &summary.position;
        if stage.def.purpose == Purpose::Describe && position.triage.is_none() {
            let risks = list(Risk::WORDS);
            let instruction =
                format!("Count the steps of the change, and name each risk that applies: {risks}.");
            return Self::new(Due::Triage, instruction, "triage --steps N [--risk FLAG]...");
        }
        let mut next = Self::stage_work(stage);
        let earlier = position.stages.iter().take_while(|other| other.def.key != stage.def.key);
        let inputs: Vec<_> = earlier.flat_map(|other| other.def.documents.first()).collect();
        next.inputs =
            summary.documents.iter().filter(|name| inputs.contains(name)).cloned().collect();
        if stage.def.key.as_str() == "test" {
            next.inputs.retain(|name| name.as_str() == DocName::SPEC);
        } else if summary.findings > 0
            && next.inputs.iter().all(|n| n.as_str() != DocName::FINDINGS)
        {
            next.inputs.push(DocName::known(DocName::FINDINGS));
        }
        let regression =
            position.regression_log.last().filter(|last| last.to_stage == stage.def.key);
        if let Some(last) = regression.filter(|_| stage.pass.cause.is_some()) {
            let reason = clip(&last.reason, 300);
            next.instruction +=
                &format!(" Update the earlier work; the plan came back for: {reason}");
        }
        if stage.pass.can_carry {
            let start = if stage.confidence.is_some() { "complete" } else { COMPLETE };
            next.alternatives.push(format!("{start} --carry --reason TEXT"));
        }
        if stage.def.skippable {
            next.alternatives.push("skip --reason TEXT".into());
        }
        next
    }

    /// What holds execution back comes first, since later reviews should see the amended spec.
    fn amendment(summary: &Summary) -> Option<Self> {
        let mut next = match &summary.graph_problem {
            _ if !summary.position.is_specified() => return None,
            Some(problem) => {
                Self::new(Due::Amend, format!("Mend the work units: {problem}."), "save")
            }
            None if summary.awaiting_amendment.count == 0 => return None,
            None => {
                let command = format!("save --fixes {}", summary.awaiting_amendment.labels());
                Self::new(
                    Due::Amend,
                    "Amend the spec for the findings that execution waits on.",
                    command,
                )
            }
        };
        next.output = Some(DocName::known(DocName::SPEC));
        Some(next)
    }

    fn stage_work(stage: &Stage) -> Self {
        let write = |instruction: &str| Self {
            output: stage.def.documents.first().cloned(),
            ..Self::new(Due::Write, instruction, COMPLETE)
        };
        let review = |instruction: &str, form| Self {
            reply_form: Some(form),
            alternatives: vec!["finding add TEXT --severity S".into()],
            ..Self::new(Due::Review, instruction, "verdict FILE")
        };
        match stage.def.purpose {
            purpose if purpose.is_review() && stage.pass.reviewed => {
                let instruction = "The review is recorded. Say how far you trust it, from 0 to 1.";
                Self::new(Due::Complete, instruction, COMPLETE)
            }
            Purpose::Describe => write("Say what is to change, why, and what is left out."),
            Purpose::Specify => write(
                "Write the spec: summary, changes, what must be preserved, success criteria, \
                 failure modes, rollback, and a `## Work Units` table with the columns ID, \
                 Description, Files, Dependencies and Complexity.",
            ),
            Purpose::Challenge => review(
                "Have the spec attacked: its assumptions, abuse, scale, failure and omissions.",
                VERDICT_FORM,
            ),
            Purpose::EdgeCases => review(
                "Have the spec's boundaries probed: input, state, concurrency and time.",
                EDGE_CASE_FORM,
            ),
            Purpose::Premortem => review(
                "Suppose that the change shipped and failed in operation. Name the causes, and \
                 mark those that the spec or an earlier finding covers.",
                PREMORTEM_FORM,
            ),
            Purpose::Review => review(
                "Have a reviewer of another model family read the spec and the findings. This \
                 stage is optional, and its findings are advice.",
                VERDICT_FORM,
            ),
            Purpose::Write if stage.def.key.as_str() == "test" => {
                write("Derive test cases from the spec alone, without reading any implementation.")
            }
            Purpose::Write => write(&format!("Write up the {} stage.", stage.def.title)),
            Purpose::Execute => Self {
                alternatives: vec!["graph".into()],
                ..Self::new(Due::Execute, "Planning is done. Carry the plan out.", COMPLETE)
            },
        }
    }
}

impl Gate {
    /// What the gate asks, as a sentence.
    pub fn question(&self) -> String {
        let stages = list(&self.stages);
        match (self.kind, &self.target) {
            (GateKind::Regression, Some(target)) => {
                let why: Vec<_> = self.triggers.iter().map(|trigger| trigger.meaning()).collect();
                format!("Going back from {stages} to {target} is suggested: {}.", why.join("; "))
            }
            (GateKind::Merge, _) => {
                "The merged histories moved this plan in different ways. Which side holds? Findings, decisions and notes from all sides stay.".into()
            }
            _ if stages.is_empty() => "The plan was halted before it was imported.".into(),
            _ => {
                format!("Every regression is spent, and confidence is still under 0.5 in {stages}.")
            }
        }
    }
}
