//! The reviews that attack a spec: the challenge, the search for edge cases, and the pre-mortem.

use crate::decide::refuse;
use crate::model::{Mode, Purpose};
use crate::refusal::Code;
use crate::seam::Expected::{self, Findings, Notes};
use crate::seam::{Completion, Decided, StageRules, Step, Steps};
use crate::state::{Position, Stage};

pub(super) const VERDICT: Expected = Findings(
    r#"{"findings": [{"id": "F1", "finding": "…", "severity": "critical|high|medium|low", "convergence": "both-agreed|disputed|newly-identified", "addressed": "already-in-spec|needs-spec-update|needs-new-section"}], "verdict": "PASS|PASS_WITH_NOTES|REGRESS", "confidence": "0 to 1"}"#,
);

const EDGE_CASES: Expected = Findings(
    r#"{"findings": [{"id": "E1", "finding": "…", "impact": "critical|high|medium|low", "likelihood": "common|uncommon|rare|theoretical", "addressed": "yes|no", "architectural_change": false}], "confidence": "0 to 1"}"#,
);

const ATTACK: &str = "Look for the ways in which this spec would lead to a bad result. Test what it takes for granted: \
    about its users, who may be hostile; about load; about services that fail or stall; and about whatever it does not say.";

const PROBE_LIMITS: &str = "Find the edges of this spec: inputs that are empty, huge or malformed; first starts, restarts and \
    half-finished changes of state; things that happen at once or arrive late; clocks, zones and calendars.";
const FAILURES: Expected = Findings(
    r#"{"findings": [{"id": "PM-1", "finding": "…", "severity": "critical|high|medium|low", "status": "new|covered"}], "confidence": "0 to 1"}"#,
);

/// The challenge and the edge cases, each by one reviewer, a debate or a team.
pub(crate) struct Adversaries;

impl StageRules for Adversaries {
    fn steps(&self, position: &Position, stage: &Stage, teams: bool) -> Option<Steps> {
        let mode = mode_in(position, stage, teams);
        let mut rounds = adversaries(stage.def.purpose, mode);
        for step in rounds.iter_mut().flatten() {
            step.mode = Some(mode);
        }
        Some(Steps::Rounds(rounds))
    }

    fn check_done(&self, Completion { plan, stage, is_reviewed, .. }: &Completion) -> Decided<()> {
        if *is_reviewed {
            return Ok(());
        }
        let message = format!("{} needs a verdict or a finding from this pass", stage.def.key);
        refuse(plan, Code::NotReady, message)
    }
}

/// The search for failures in operation.
pub(crate) struct Premortem;

impl StageRules for Premortem {
    fn steps(&self, _: &Position, _: &Stage, _: bool) -> Option<Steps> {
        let task = "This plan shipped two weeks ago, and it has failed in operation. Write the review of that incident. \
            Keep to deployment, monitoring, rollback and support; the design has been reviewed already. \
            Mark a failure as covered if the spec or an earlier finding deals with it.";
        let step = Step {
            template: Some(include_str!("premortem.md")),
            ..Step::new("pre-mortem", task, FAILURES)
        };
        Some(Steps::Rounds(vec![vec![step]]))
    }
}

/// A pass keeps the mode that it began in, until a round runs out of time.
fn mode_in(position: &Position, stage: &Stage, teams: bool) -> Mode {
    let turns = &stage.pass.turns;
    let timed_out =
        turns.iter().any(|turn| turn.failure.as_ref().is_some_and(|failure| failure.timed_out));
    match turns
        .iter()
        .find(|turn| turn.reply.is_some())
        .and_then(|turn| turn.mode)
        .unwrap_or(position.mode)
    {
        _ if timed_out => Mode::Vanilla,
        Mode::Team if teams || turns.iter().any(|turn| turn.reply.is_some()) => Mode::Team,
        Mode::Vanilla => Mode::Vanilla,
        _ => Mode::Debate,
    }
}

fn adversaries(purpose: Purpose, mode: Mode) -> Vec<Vec<Step>> {
    let (search, form) =
        if purpose == Purpose::Challenge { (ATTACK, VERDICT) } else { (PROBE_LIMITS, EDGE_CASES) };
    let alone = |role, task: &str, reply| vec![Step::new(role, task, reply)];
    match (mode, purpose) {
        (Mode::Vanilla, _) => vec![alone(
            "reviewer",
            &format!("{search} Report each problem that is real, the worst first."),
            form,
        )],
        (Mode::Team, _) => {
            let members = [
                ("red-team", "attacks, trust boundaries and what is assumed to be safe"),
                ("skeptic", "needless complexity, hidden coupling and the cost of upkeep"),
                ("pragmatist", "deployment, monitoring and daily operation"),
            ];
            let first = members.map(|(role, field)| {
                Step::new(
                    role,
                    &format!("{search} Your field is {field}. Number your findings and rate each."),
                    Notes,
                )
            });
            let second = members.map(|(role, field)| {
                let task = format!("You reviewed this spec as the {role}, for {field}. Read the other two reviews. For each of their findings, agree, object or take it further.");
                Step::new(&format!("{role}-reply"), &task, Notes)
            });
            let task = "Three reviewers have reported, and answered each other. Write the list that they can agree on, and keep as disputed what they cannot.";
            vec![first.into(), second.into(), alone("lead", task, form)]
        }
        (_, Purpose::Challenge) => vec![
            alone("challenger", &format!("{ATTACK} Number your findings and rate each."), Notes),
            alone(
                "defender",
                "Answer each of the challenger's findings: it holds, and here is the remedy; it is exaggerated, and why; \
                 or it is mistaken, and why. Then add the problems that the challenger did not see.",
                Notes,
            ),
            alone(
                "judge",
                "Weigh the challenge against the defence, and give the findings that stand, the worst first. Rule REGRESS \
                 if a critical one needs the spec to change, PASS_WITH_NOTES if there are only lesser ones, and else PASS.",
                form,
            ),
        ],
        _ => vec![
            alone(
                "boundary-explorer",
                &format!("{PROBE_LIMITS} List each edge with what the spec says happens there."),
                Notes,
            ),
            alone(
                "stress-tester",
                "Take each edge in the list, and work out what happens just inside it, on it, just past it and far past it. \
                 Say which cases the spec leaves open, and which could lose data, leak it or corrupt it unnoticed.",
                Notes,
            ),
            alone(
                "synthesizer",
                "Turn the two reports into one list of edge cases, ranked by impact and likelihood. Mark any that the \
                 present architecture cannot handle.",
                form,
            ),
        ],
    }
}
