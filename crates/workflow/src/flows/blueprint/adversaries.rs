//! The reviews that attack a spec: the challenge, the search for edge cases, and the pre-mortem.

use crate::decide::refuse;
use crate::model::{Mode, Purpose, StageDef};
use crate::refusal::Code;
use crate::seam::Expected::{self, Findings, Notes};
use crate::seam::{Completion, Decided, StageRules, Step, Steps};
use crate::state::{Position, Stage};

pub(super) const VERDICT_FORM: Expected = Findings(
    r#"{"findings": [{"id": "R1", "finding": "…", "severity": "critical|high|medium|low", "convergence": "both-agreed|disputed|newly-identified", "addressed": "already-in-spec|needs-spec-update|needs-new-section"}], "verdict": "PASS|PASS_WITH_NOTES|REGRESS", "confidence": "0 to 1"}"#,
);

const EDGE_CASES_FORM: Expected = Findings(
    r#"{"findings": [{"id": "E1", "finding": "…", "impact": "critical|high|medium|low", "likelihood": "common|uncommon|rare|theoretical", "addressed": "yes|no", "architectural_change": false}], "confidence": "0 to 1"}"#,
);

const ATTACK: &str = "Look for the ways in which this spec would lead to a bad result. Test what \
    it takes for granted: about its users, who may be hostile; about load; about services that \
    fail or stall; and about whatever it does not say.";

const FIND_EDGES: &str = "Find the edges of this spec: inputs that are empty, huge or malformed; \
    first starts, restarts and half-finished changes of state; things that happen at once or \
    arrive late; clocks, zones and calendars.";

const FAILURES_FORM: Expected = Findings(
    r#"{"findings": [{"id": "PM-1", "finding": "…", "severity": "critical|high|medium|low", "status": "new|covered"}], "confidence": "0 to 1"}"#,
);

/// The challenge and the edge cases, each by one reviewer, a debate or a team.
pub(crate) struct Adversaries;

impl StageRules for Adversaries {
    fn steps(&self, position: &Position, stage: &Stage, teams: bool) -> Option<Steps> {
        let mode = mode_of_pass(position, stage, teams);
        let mut rounds = rounds(stage.def.purpose, mode);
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

    fn usually_catches(&self, def: &StageDef) -> Option<&'static str> {
        if def.purpose == Purpose::Challenge {
            Some("wrong assumptions, ways to misuse the change, and what the spec does not say")
        } else {
            Some("empty, huge and malformed input, races, restarts and clocks")
        }
    }
}

/// The search for failures in operation.
pub(crate) struct Premortem;

impl StageRules for Premortem {
    fn steps(&self, _: &Position, _: &Stage, _teams: bool) -> Option<Steps> {
        let task = "This plan shipped two weeks ago, and it has failed in operation. Write the \
            review of that incident. Keep to deployment, monitoring, rollback and support; the \
            design has been reviewed already. Mark a failure as covered if the spec or an earlier \
            finding deals with it.";
        let step = Step {
            template: Some(include_str!("premortem.md")),
            ..Step::new("pre-mortem", task, FAILURES_FORM)
        };
        Some(Steps::Rounds(vec![vec![step]]))
    }

    fn usually_catches(&self, _: &StageDef) -> Option<&'static str> {
        Some("failures of deployment, monitoring and rollback")
    }
}

/// A pass keeps the mode in which its first reply was given. Once a step has run out of time, one
/// reviewer takes over.
fn mode_of_pass(position: &Position, stage: &Stage, teams: bool) -> Mode {
    let turns = &stage.pass.turns;
    let mut failures = turns.iter().filter_map(|turn| turn.failure.as_ref());
    if failures.any(|failure| failure.timed_out) {
        return Mode::Vanilla;
    }
    let first_reply = turns.iter().find(|turn| turn.reply.is_some());
    match first_reply.and_then(|turn| turn.mode).unwrap_or(position.mode) {
        Mode::Vanilla => Mode::Vanilla,
        Mode::Team if teams || first_reply.is_some() => Mode::Team,
        Mode::Team | Mode::Debate | Mode::Family | Mode::Critique => Mode::Debate,
    }
}

fn rounds(purpose: Purpose, mode: Mode) -> Vec<Vec<Step>> {
    let is_challenge = purpose == Purpose::Challenge;
    let search = if is_challenge { ATTACK } else { FIND_EDGES };
    let form = if is_challenge { VERDICT_FORM } else { EDGE_CASES_FORM };
    match mode {
        Mode::Vanilla => {
            let task = format!("{search} Report each problem that is real, the worst first.");
            vec![vec![Step::new("reviewer", &task, form)]]
        }
        Mode::Team => team_rounds(search, form),
        Mode::Debate | Mode::Family | Mode::Critique => {
            let debate = if is_challenge { challenge_debate() } else { edge_case_debate() };
            debate.into_iter().map(|step| vec![step]).collect()
        }
    }
}

/// Three reviewers `search` at once and then answer each other, and a lead sums up in `form`.
fn team_rounds(search: &str, form: Expected) -> Vec<Vec<Step>> {
    let members = [
        ("red-team", "attacks, trust boundaries and what is assumed to be safe"),
        ("skeptic", "needless complexity, hidden coupling and the cost of upkeep"),
        ("pragmatist", "deployment, monitoring and daily operation"),
    ];
    let mut reviews = Vec::new();
    let mut answers = Vec::new();
    for (role, field) in members {
        let task = format!("{search} Your field is {field}. Number your findings and rate each.");
        reviews.push(Step::new(role, &task, Notes));
        let task = format!(
            "You reviewed this spec as the {role}, for {field}. Read the other two reviews. \
             For each of their findings, agree, object or take it further."
        );
        answers.push(Step::new(&format!("{role}-reply"), &task, Notes));
    }
    let task = "Three reviewers have reported, and answered each other. Write the list that they \
                can agree on, and keep as disputed what they cannot.";
    vec![reviews, answers, vec![Step::new("lead", task, form)]]
}

fn challenge_debate() -> [Step; 3] {
    let attack = format!("{ATTACK} Number your findings and rate each.");
    let defend = "Answer each of the challenger's findings: it holds, and here is the remedy; \
                  it is exaggerated, and why; or it is mistaken, and why. \
                  Then add the problems that the challenger did not see.";
    let judge = "Weigh the challenge against the defence, and give the findings that stand, \
                 the worst first. Rule REGRESS if a critical one needs the spec to change, \
                 PASS_WITH_NOTES if there are only lesser ones, and else PASS.";
    [
        Step::new("challenger", &attack, Notes),
        Step::new("defender", defend, Notes),
        Step::new("judge", judge, VERDICT_FORM),
    ]
}

fn edge_case_debate() -> [Step; 3] {
    let explore = format!("{FIND_EDGES} List each edge with what the spec says happens there.");
    let stress = "Take each edge in the list, and work out what happens just inside it, on it, \
                  just past it and far past it. Say which cases the spec leaves open, \
                  and which could lose data, leak it or corrupt it unnoticed.";
    let synthesize = "Turn the two reports into one list of edge cases, ranked by impact and \
                      likelihood. Mark any that the present architecture cannot handle.";
    [
        Step::new("boundary-explorer", &explore, Notes),
        Step::new("stress-tester", stress, Notes),
        Step::new("synthesizer", synthesize, EDGE_CASES_FORM),
    ]
}
