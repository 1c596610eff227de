//! The review by another model family or by plugins' agents, and the menu that chooses them.

use super::adversaries::VERDICT;
use crate::decide::lifecycle::movable;
use crate::decide::refuse;
use crate::event::Action;
use crate::model::{PROBE, Purpose};
use crate::refusal::{Code, Refusal};
use crate::seam::Expected::Notes;
use crate::seam::{Command, Decided, Due, Next, StageRules, Step, Steps};
use crate::state::{Pass, Plan, Position, Stage, Summary};

/// The reviewer of another model family.
const OUTSIDER: &str = "external-reviewer";

pub(crate) struct OutsideReview;

impl StageRules for OutsideReview {
    fn steps(&self, _: &Position, stage: &Stage, _: bool) -> Option<Steps> {
        Some(Steps::Rounds(reviewers(&stage.pass)))
    }

    fn next(&self, summary: &Summary, stage: &Stage) -> Option<Next> {
        if stage.pass.reviewed || !summary.position.steps(false).is_empty() {
            return None;
        }
        let instruction = "No reviewer answered. Choose again; `planlog review` shows the menu.";
        Some(
            Next::new(Due::Review, instruction, "review N")
                .with_shortcuts(&summary.position, stage),
        )
    }
}

pub(crate) fn choose_reviewers(plan: &Plan, roles: Vec<String>) -> Decided<Option<Action>> {
    let stage = &plan.position.stages[movable(plan, true)?];
    if stage.def.purpose != Purpose::Review {
        return refuse(
            plan,
            Code::WrongStage,
            format!("the plan is at {}, and reviewers are chosen at review", stage.def.key),
        );
    }
    let retries = stage.pass.turns.iter().any(|turn| turn.failure.is_some());
    Ok((retries || roles != stage.pass.reviewers)
        .then(|| Action::ReviewersChosen { stage: stage.def.key.clone(), roles }))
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
        None => Step {
            wants_other_family: true,
            ..Step::new(
                role,
                "Other reviewers, of another model family, have been over this plan. Say what they and its author all missed \
             or took for granted. Your findings are advice.",
                VERDICT,
            )
        },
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
