//! Who does what in each stage, round by round.

use crate::model::{DocName, Mode, OUTSIDER, PROBE, Purpose};
use crate::refusal::{Code, Refusal};
use crate::seam::Expected::{self, Document, Findings, Notes};
use crate::seam::{Command, Step};
use crate::state::{Pass, Position, Rerun, Roster, Stage};
use crate::words::list;

const VERDICT: Expected = Findings(
    r#"{"findings": [{"id": "F1", "finding": "…", "severity": "critical|high|medium|low", "convergence": "both-agreed|disputed|newly-identified", "addressed": "already-in-spec|needs-spec-update|needs-new-section"}], "verdict": "PASS|PASS_WITH_NOTES|REGRESS", "confidence": "0 to 1"}"#,
);
const EDGE_CASES: Expected = Findings(
    r#"{"findings": [{"id": "E1", "finding": "…", "impact": "critical|high|medium|low", "likelihood": "common|uncommon|rare|theoretical", "addressed": "yes|no", "architectural_change": false}], "confidence": "0 to 1"}"#,
);
const FAILURES: Expected = Findings(
    r#"{"findings": [{"id": "PM-1", "finding": "…", "severity": "critical|high|medium|low", "status": "new|covered"}], "confidence": "0 to 1"}"#,
);

const OBJECTIONS: &str =
    r#"{"findings": [{"id": "F1", "finding": "…", "severity": "critical|high|medium|low"}]}"#;

const ATTACK: &str = "Look for the ways in which this spec would lead to a bad result. Test what it takes for granted: \
    about its users, who may be hostile; about load; about services that fail or stall; and about whatever it does not say.";
const PROBE_LIMITS: &str = "Find the edges of this spec: inputs that are empty, huge or malformed; first starts, restarts and \
    half-finished changes of state; things that happen at once or arrive late; clocks, zones and calendars.";

/// The rounds of a stage, in order. The steps of one round can be done at once.
pub(crate) fn rounds(position: &Position, stage: &Stage, mode: Mode) -> Vec<Vec<Step>> {
    let def = &stage.def;
    let write = |role: &str, task: &str, template| {
        let role = def.roles.first().map_or(role, String::as_str);
        let task = def.task.as_deref().unwrap_or(task);
        let steps = def.documents.first().map(|name| Step {
            template: form_of(name).or(template),
            by_author: role == "author",
            ..Step::new(role, task, Document(name.clone()))
        });
        Vec::from_iter(steps.map(|step| vec![step]))
    };
    let mut rounds = match def.purpose {
        Purpose::Describe => write(
            "author",
            "Say what is to change, why, and what is left out.",
            Some(include_str!("templates/describe.md")),
        ),
        Purpose::Specify => write(
            "author",
            "Write a spec that someone else could build from, and divide the work into units.",
            Some(include_str!("templates/spec.md")),
        ),
        Purpose::Challenge | Purpose::EdgeCases => adversaries(def.purpose, mode),
        Purpose::Premortem => {
            let task = "This plan shipped two weeks ago, and it has failed in operation. Write the review of that incident. \
                Keep to deployment, monitoring, rollback and support; the design has been reviewed already. \
                Mark a failure as covered if the spec or an earlier finding deals with it.";
            vec![vec![Step {
                template: Some(include_str!("templates/premortem.md")),
                ..Step::new("pre-mortem", task, FAILURES)
            }]]
        }
        Purpose::Review => reviewers(&stage.pass),
        Purpose::Write if def.key.as_str() == "test" && position.is_blueprint() => {
            let task = "Derive test cases from the spec alone. Do not read the implementation or its tests: a test that \
                was taken from the code can only agree with it.";
            write("tester", task, Some(include_str!("templates/tests.md")))
        }
        Purpose::Write => write("author", &format!("Write up the {} stage.", def.title), None),
        Purpose::Team | Purpose::Reviewers if stage.pass.roster.rerun == Rerun::Due => {
            vec![vec![rerun(stage)]]
        }
        Purpose::Team => {
            let task = format!(
                "Decide which specialists should be consulted before this is planned, and what to ask each. Choose few, from: {}.",
                list(&def.pool)
            );
            write("meta-planner", &task, Some(include_str!("templates/metaplan.md")))
        }
        Purpose::Consult => {
            let task = "Answer the question that the meta-plan puts to you or, if it has none, the one that your field raises. \
                Recommend tasks, name their risks, and say who else should be heard. Plan only; build nothing.";
            let step =
                |name: &String| Some(Step::new(name, task, Document(DocName::contribution(name)?)));
            vec![position.roster(Purpose::Team).filter_map(step).collect()]
        }
        Purpose::Panel => {
            let task = "Review this plan from your own field. Rule APPROVE if you have no concern, ADVISE if your concerns \
                can be dealt with along the way, and BLOCK if it must be revised before work begins.";
            let panel: indexmap::IndexSet<_> =
                def.roles.iter().chain(position.roster(Purpose::Reviewers)).collect();
            vec![
                panel
                    .into_iter()
                    .map(|name| Step::new(name, task, Expected::Vote(OBJECTIONS)))
                    .collect(),
            ]
        }
        _ => Vec::new(),
    };
    let inputs = inputs(position, stage);
    for step in rounds.iter_mut().flatten() {
        step.blind = step.role == "tester";
        step.mode = Some(mode).filter(|_| def.purpose.needs_verdict());
        step.inputs = inputs
            .iter()
            .filter(|name| {
                !step.blind || name.as_str() == DocName::SPEC || def.documents.contains(name)
            })
            .cloned()
            .collect();
    }
    rounds
}

/// The documents that a stage works from, the spec first.
fn inputs(position: &Position, stage: &Stage) -> Vec<DocName> {
    let def = &stage.def;
    let earlier = position.stages.iter().take_while(|other| other.def.key != def.key);
    let mut inputs = Vec::new();
    for (index, other) in earlier.enumerate() {
        let wanted = match other.def.purpose {
            Purpose::Describe | Purpose::Consult if def.purpose != Purpose::Specify => 0,
            Purpose::Team | Purpose::Consult | Purpose::Specify => usize::MAX,
            _ => 1,
        };
        inputs.extend(position.documents_of(index).into_iter().take(wanted));
    }
    if stage.pass.roster.rerun == Rerun::Due {
        inputs.extend(def.documents.first().cloned());
    }
    if stage.pass.cause.is_some() {
        inputs.extend(
            def.documents.first().cloned().into_iter().chain([DocName::known(DocName::FINDINGS)]),
        );
    }
    inputs.sort_by_key(|name| (*name != position.spec_file, name.clone()));
    inputs.dedup();
    inputs
}

/// The form of a document that planlog reads, where it is not a Blueprint spec.
fn form_of(name: &DocName) -> Option<&'static str> {
    match name.as_str() {
        "phase3-synthesis.md" => Some(include_str!("templates/delegation.md")),
        "design.md" => Some(include_str!("templates/design.md")),
        _ => None,
    }
}

/// The step that proposes a roster afresh, after a person has adjusted it.
fn rerun(stage: &Stage) -> Step {
    let Roster { members, added, removed, .. } = &stage.pass.roster;
    let or_nobody = |names: &[String]| if names.is_empty() { "nobody".into() } else { list(names) };
    let change = format!(
        "A person has added {} and removed {}; that is settled.",
        or_nobody(added),
        or_nobody(removed)
    );
    match stage.def.documents.get(1) {
        Some(name) => {
            let task = format!(
                "{change} The team is now {}. Write the meta-plan again for this team, with a question for each member. \
                 Keep its scope and its depth.",
                list(members)
            );
            Step {
                template: Some(include_str!("templates/metaplan.md")),
                ..Step::new("re-planner", &task, Document(name.clone()))
            }
        }
        None => {
            let task = format!(
                "{change} Weigh each of these afresh as a further reviewer of the plan: {}. For each that should review, \
                 write a line `Agent: NAME`, and below it the part of the plan that calls for them.",
                list(&stage.def.pool)
            );
            Step::new("reviewer-picker", &task, Notes)
        }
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

/// The chosen reviewers. If a plugin's probe fails, the outside reviewer takes its place.
fn reviewers(pass: &Pass) -> Vec<Vec<Step>> {
    let step = |role: &str| match role.split_once(':') {
        Some((_, PROBE)) => Step::new(role, "Reply with the word ready.", Notes),
        Some(_) => Step::new(
            role,
            "Review this plan from your own speciality. Nothing is built yet. Your findings are advice.",
            VERDICT,
        ),
        None => Step::new(
            role,
            "Other reviewers, of another model family, have been over this plan. Say what they and its author all missed \
             or took for granted. Your findings are advice.",
            VERDICT,
        ),
    };
    let probe_failed =
        pass.turns.iter().any(|turn| turn.role.ends_with(PROBE) && turn.failure.is_some());
    let stand_in = (pass.reviewers.is_empty() || probe_failed)
        && !pass.reviewers.iter().any(|role| role == OUTSIDER);
    let roles = pass.reviewers.iter().map(String::as_str).chain(stand_in.then_some(OUTSIDER));
    let (probes, reviews): (Vec<_>, Vec<_>) = roles.map(step).partition(Step::is_probe);
    vec![probes, reviews]
}

/// One entry in the review stage's menu.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ReviewOption {
    pub title: &'static str,
    /// Empty for the last entry, which skips the stage.
    pub roles: Vec<String>,
}

/// The review stage's menu, given the names of the installed plugins. It is numbered from 1.
pub fn review_menu(installed: &[String]) -> Vec<ReviewOption> {
    const TOOLKIT: &[&str] = &[
        PROBE,
        "silent-failure-hunter",
        "type-design-analyzer",
        "pr-test-analyzer",
        "comment-analyzer",
        "code-simplifier",
        "code-reviewer",
    ];
    let offers: [(&str, &[&str], &[&str]); 5] = [
        ("Deep dive: six specialised reviewers", &["pr-review-toolkit"], TOOLKIT),
        ("Consensus of several models", &["frontend"], &["reviewer"]),
        ("Security audit", &["security-pro"], &["security-auditor"]),
        ("Performance audit", &["performance-optimizer"], &["performance-engineer"]),
        ("Code quality review", &["superpowers", "feature-dev"], &["code-reviewer"]),
    ];
    let from_plugins = offers.into_iter().map(|(title, plugins, agents)| {
        let present = plugins.iter().filter(|plugin| installed.iter().any(|name| name == *plugin));
        ReviewOption {
            title,
            roles: present
                .flat_map(|plugin| agents.iter().map(move |agent| format!("{plugin}:{agent}")))
                .collect(),
        }
    });
    let mut menu = vec![ReviewOption {
        title: "A reviewer of another model family",
        roles: vec![OUTSIDER.into()],
    }];
    menu.extend(from_plugins.filter(|option| !option.roles.is_empty()));
    menu.push(ReviewOption { title: "Skip: the earlier reviews were enough", roles: Vec::new() });
    menu
}

/// The command that some numbers from the review menu stand for.
pub fn review_choice(
    menu: &[ReviewOption],
    numbers: &[usize],
    reason: Option<String>,
) -> Result<Command, Refusal> {
    let hint = "`planlog review` shows the menu; its last option needs `--reason`.";
    if let Some(wrong) = numbers.iter().find(|number| !(1..=menu.len()).contains(number)) {
        return Err(Code::Invalid.because(format!("the menu has no option {wrong}"), hint));
    }
    match (numbers.contains(&menu.len()), reason) {
        (false, _) => {
            let chosen = menu.iter().zip(1..).filter(|(_, number)| numbers.contains(number));
            let roles = chosen.flat_map(|(option, _)| option.roles.clone()).collect();
            Ok(Command::ChooseReviewers { roles })
        }
        (true, Some(reason)) if numbers.len() == 1 => {
            Ok(Command::Skip { stage: Some("review".into()), reason, confidence: None })
        }
        (true, _) => {
            Err(Code::Invalid
                .because("skipping the review is chosen alone, and with a reason", hint))
        }
    }
}
