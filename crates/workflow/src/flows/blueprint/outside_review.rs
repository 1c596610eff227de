//! The review by another model family or by plugins' agents, and the menu that chooses them.

use super::adversaries::VERDICT_FORM;
use crate::decide::lifecycle::{Movement, current_stage};
use crate::decide::refuse;
use crate::event::Action;
use crate::model::{PROBE, Purpose, StageDef};
use crate::refusal::{Code, Refusal};
use crate::seam::Expected::Notes;
use crate::seam::{Command, Decided, Due, Next, StageRules, Step, Steps, WITHOUT_TEAMS};
use crate::state::{Pass, Plan, Position, Stage, Summary};

/// The reviewer of another model family.
const OUTSIDER: &str = "external-reviewer";

/// The stage whose reviewers are chosen from a menu, and whose findings are advice.
pub(crate) struct OutsideReview;

impl StageRules for OutsideReview {
    fn usually_catches(&self, _: &StageDef) -> Option<&'static str> {
        Some("what the author and the earlier reviewers, being one model, all overlook")
    }

    fn steps(&self, _: &Position, stage: &Stage, _teams: bool) -> Option<Steps> {
        Some(Steps::Rounds(rounds(&stage.pass)))
    }

    fn next(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        if stage.pass.reviewed || !summary.position.steps(WITHOUT_TEAMS).is_empty() {
            return None;
        }
        let instruction = "No reviewer answered. Choose again; `planlog review` shows the menu.";
        Some(
            Next::new(Due::Review, instruction, "review N")
                .with_shortcuts(&summary.position, stage),
        )
    }
}

/// Records who is to review. Choosing the same roles again does nothing, unless a step has failed.
pub(crate) fn choose_reviewers(plan: &Plan, roles: Vec<String>) -> Decided<Option<Action>> {
    let stage = &plan.position.stages[current_stage(plan, Movement::Forward)?];
    let key = &stage.def.key;
    if stage.def.purpose != Purpose::Review {
        let message = format!("the plan is at {key}, and reviewers are chosen at review");
        return refuse(plan, Code::WrongStage, message);
    }
    let has_failure = stage.pass.turns.iter().any(|turn| turn.failure.is_some());
    if roles == stage.pass.reviewers && !has_failure {
        return Ok(None);
    }
    Ok(Some(Action::ReviewersChosen { stage: key.clone(), roles }))
}

/// The probes, and then the chosen reviewers. The outside reviewer stands in if nobody was chosen,
/// or if a plugin's probe has failed.
fn rounds(pass: &Pass) -> Vec<Vec<Step>> {
    let mut roles: Vec<_> = pass.reviewers.iter().map(String::as_str).collect();
    let probe_failed =
        pass.turns.iter().any(|turn| turn.role.ends_with(PROBE) && turn.failure.is_some());
    if (roles.is_empty() || probe_failed) && !roles.contains(&OUTSIDER) {
        roles.push(OUTSIDER);
    }
    let (probes, reviews) = roles.into_iter().map(step_for).partition(Step::is_probe);
    vec![probes, reviews]
}

fn step_for(role: &str) -> Step {
    match role.split_once(':') {
        Some((_, PROBE)) => Step::new(role, "Reply with the word ready.", Notes),
        Some(_) => {
            let task = "Review this plan from your own speciality. Nothing is built yet. \
                        Your findings are advice.";
            Step::new(role, task, VERDICT_FORM)
        }
        None => {
            let task = "Other reviewers have been over this plan. \
                        Say what they and its author all missed or took for granted. \
                        Your findings are advice.";
            Step { wants_other_family: true, ..Step::new(role, task, VERDICT_FORM) }
        }
    }
}

/// One entry in the review stage's menu.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ReviewOption {
    /// What the menu calls the entry.
    pub title: &'static str,
    /// The roles that review. Empty for the last entry, which skips the stage.
    pub roles: Vec<String>,
}

/// An entry of the menu that is shown only if one of its plugins is installed.
struct PluginReview {
    title: &'static str,
    plugins: &'static [&'static str],
    /// The agents that each of the plugins sends.
    agents: &'static [&'static str],
}

const PLUGIN_REVIEWS: [PluginReview; 5] = [
    PluginReview {
        title: "Deep dive: six specialised reviewers",
        plugins: &["pr-review-toolkit"],
        agents: &[
            PROBE,
            "silent-failure-hunter",
            "type-design-analyzer",
            "pr-test-analyzer",
            "comment-analyzer",
            "code-simplifier",
            "code-reviewer",
        ],
    },
    PluginReview {
        title: "Consensus of several models",
        plugins: &["frontend"],
        agents: &["reviewer"],
    },
    PluginReview {
        title: "Security audit",
        plugins: &["security-pro"],
        agents: &["security-auditor"],
    },
    PluginReview {
        title: "Performance audit",
        plugins: &["performance-optimizer"],
        agents: &["performance-engineer"],
    },
    PluginReview {
        title: "Code quality review",
        plugins: &["superpowers", "feature-dev"],
        agents: &["code-reviewer"],
    },
];

/// The review stage's menu, given the names of the installed plugins. It is numbered from 1.
pub fn review_menu(installed: &[String]) -> Vec<ReviewOption> {
    let mut menu = vec![ReviewOption {
        title: "A reviewer of another model family",
        roles: vec![OUTSIDER.into()],
    }];
    for review in &PLUGIN_REVIEWS {
        let mut roles = Vec::new();
        for plugin in review.plugins {
            if installed.iter().any(|name| name == plugin) {
                roles.extend(review.agents.iter().map(|agent| format!("{plugin}:{agent}")));
            }
        }
        if !roles.is_empty() {
            menu.push(ReviewOption { title: review.title, roles });
        }
    }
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
    let skip_number = menu.len();
    if !numbers.contains(&skip_number) {
        let chosen = menu.iter().zip(1..).filter(|(_, number)| numbers.contains(number));
        let roles = chosen.flat_map(|(option, _)| option.roles.clone()).collect();
        return Ok(Command::ChooseReviewers { roles });
    }
    if numbers.len() == 1
        && let Some(reason) = reason
    {
        return Ok(Command::Skip { stage: Some("review".into()), reason, confidence: None });
    }
    Err(Code::Invalid.because("skipping the review is chosen alone, and with a reason", hint))
}
