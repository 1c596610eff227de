//! The list of workflows. Shared code reaches `flows/` only through this file.

use serde::{Deserialize, Serialize};

use crate::audit::Flag;
use crate::event::kiln::KilnSettings;
use crate::event::{Action, Created};
use crate::flows::checklist::{self, ChecklistDigest, ChecklistState, Keeper};
use crate::flows::kiln::{self, KilnState};
use crate::flows::shipyard::{self, ShipyardCommand, ShipyardState};
use crate::flows::{blueprint, delegation};
use crate::model::{DocName, PlanRoot, Purpose, StageDef};
use crate::seam::{Decided, Facts, Habits, Rules, StageRules};
use crate::state::{Plan, State};

// Commands that any plan can be given, and that a single workflow's code decides.
pub(crate) use crate::flows::blueprint::{choose_reviewers, triage};
pub(crate) use crate::flows::delegation::adjust_roster;

// Guidance that a single workflow's code gives in any kind of stage.
pub(crate) use crate::flows::delegation::ask_for_task;

/// A workflow that comes with planlog.
#[derive(Debug)]
pub struct BuiltIn {
    /// The name that `new --workflow` takes.
    pub name: &'static str,
    /// Where the workflow's plans are kept, unless `planlog.toml` moves them.
    pub folder: &'static str,
    /// If a repository can have only one such plan, that plan's name. `folder` is then the plan's
    /// own folder.
    pub only_plan: Option<&'static str>,
    /// The files by which `import` knows a hand-kept folder of this workflow.
    pub signs: &'static [&'static str],
    /// The stage table, in the form that a team's own table has in `planlog.toml`.
    pub(crate) table: &'static str,
}

/// Every built-in workflow. The first is the default, and `import` looks for their signs in this
/// order.
pub const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: blueprint::NAME,
        folder: ".claude/plans",
        only_plan: None,
        signs: &["state.json"],
        table: include_str!("flows/blueprint/table.toml"),
    },
    BuiltIn {
        name: checklist::NAME,
        folder: ".claude/plans",
        only_plan: None,
        signs: &[],
        table: include_str!("flows/checklist/table.toml"),
    },
    BuiltIn {
        name: "delegation",
        folder: ".claude/plans",
        only_plan: None,
        signs: &["phase3-synthesis.md", "phase1-metaplan.md"],
        table: include_str!("flows/delegation/table.toml"),
    },
    BuiltIn {
        name: "design",
        folder: ".gsd/specs",
        only_plan: None,
        signs: &["requirements.md", "design.md", "task-graph.json"],
        table: include_str!("flows/design/table.toml"),
    },
    BuiltIn {
        name: "brainstorm",
        folder: ".gsd/specs",
        only_plan: None,
        signs: &["issues.md", "transcript.md", "research.md"],
        table: include_str!("flows/brainstorm/table.toml"),
    },
    BuiltIn {
        name: kiln::NAME,
        folder: ".kiln",
        only_plan: Some(kiln::PLAN),
        signs: &[],
        table: include_str!("flows/kiln/table.toml"),
    },
    BuiltIn {
        name: shipyard::NAME,
        folder: ".shipyard",
        only_plan: Some(shipyard::PLAN),
        signs: &[],
        table: include_str!("flows/shipyard/table.toml"),
    },
];

impl BuiltIn {
    /// The workflow of a plan for which none is named.
    pub const DEFAULT: &Self = &BUILT_IN[0];

    /// The built-in workflow with exactly this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|built_in| built_in.name == name)
    }

    /// [`Self::folder`], as a checked path.
    #[expect(clippy::missing_panics_doc, reason = "a test defines every built-in workflow")]
    pub fn root(&self) -> PlanRoot {
        self.folder.parse().expect("a built-in folder is valid")
    }
}

/// Whose code a plan follows, besides its stage table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Flow {
    /// The shared rules only.
    Plain,
    /// The code of `blueprint`.
    Blueprint,
    /// The code of `checklist`, with whose folder the plan is kept in.
    Checklist(Keeper),
    /// The code of `dual-plan`, with the plan's settings. Their `earlier_events` are left out.
    Kiln(KilnSettings),
    /// The code of `phases`.
    Shipyard,
}

impl Flow {
    /// The flow of the plan that this event begins. A later release must give the same answer for
    /// every event that an earlier one wrote.
    pub fn of(created: &Created) -> Self {
        if let Some(settings) = &created.kiln {
            Self::Kiln(KilnSettings { earlier_events: Vec::new(), ..settings.clone() })
        } else if let Some(keeper) = created.checklist {
            Self::Checklist(keeper)
        } else if created.workflow.name == shipyard::NAME {
            Self::Shipyard
        } else if created.workflow.has_triage() {
            Self::Blueprint
        } else {
            Self::Plain
        }
    }

    /// The rules that hold for the whole plan.
    pub(crate) fn rules(&self) -> &'static dyn Rules {
        match self {
            Self::Plain => &Plain,
            Self::Blueprint => &blueprint::Blueprint,
            Self::Checklist(_) => &checklist::Checklist,
            Self::Kiln(_) => &kiln::Kiln,
            Self::Shipyard => &shipyard::Shipyard,
        }
    }

    /// The ways in which such a plan differs from one that has only a table.
    pub fn habits(&self) -> Habits {
        self.rules().habits()
    }

    /// The word with which a plan in this state tells its caller that it has ended, if it has one.
    pub fn signal(&self, state: State) -> Option<&'static str> {
        self.rules().signal(state)
    }

    /// The rules that hold for one stage: the workflow's own, or else those of the stage's purpose.
    pub(crate) fn stage_rules(&self, def: &StageDef) -> &'static dyn StageRules {
        if let Some(own) = self.rules().stage_rules(def) {
            return own;
        }
        match def.purpose {
            Purpose::Describe => &blueprint::Describe,
            Purpose::Challenge | Purpose::EdgeCases => &blueprint::Adversaries,
            Purpose::Premortem => &blueprint::Premortem,
            Purpose::Review => &blueprint::OutsideReview,
            Purpose::Team => &delegation::Team,
            Purpose::Consult => &delegation::Consult,
            Purpose::Reviewers => &delegation::Reviewers,
            Purpose::Panel => &delegation::Panel,
            Purpose::Draft
            | Purpose::Debate
            | Purpose::Synthesis
            | Purpose::Validate
            | Purpose::Operator => &kiln::Kiln,
            Purpose::Specify
            | Purpose::Write
            | Purpose::Approve
            | Purpose::Stop
            | Purpose::Execute => &Plain,
        }
    }

    /// Adds this flow's settings to `created`, so that a plan which begins with it has this flow.
    pub fn restore_settings(&self, created: Created) -> Created {
        match self {
            Self::Kiln(settings) => Created { kiln: Some(settings.clone()), ..created },
            Self::Checklist(keeper) => keeper.begin(created),
            Self::Plain | Self::Blueprint | Self::Shipyard => created,
        }
    }
}

/// The shared rules, with nothing added.
struct Plain;

impl Rules for Plain {}
impl StageRules for Plain {}

/// The state that a workflow keeps besides the shared one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extension {
    /// The workflow keeps no state of its own.
    None,
    /// The state of a `checklist` plan.
    Checklist(ChecklistState),
    /// The state of a `dual-plan` plan.
    Kiln(KilnState),
    /// The state of a `phases` plan.
    Shipyard(ShipyardState),
}

/// What a summary keeps of an [`Extension`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum OwnDigest {
    /// Everyday reads need nothing of it.
    None,
    /// A checklist's boxes, and its next task.
    Checklist(ChecklistDigest),
    /// How far the current phase of a `phases` plan has come.
    Shipyard(Box<shipyard::Progress>),
}

/// A command that only one workflow has.
#[derive(Clone, Debug)]
pub enum OwnCommand {
    /// A command of the `phases` workflow.
    Shipyard(ShipyardCommand),
}

impl OwnCommand {
    pub(crate) fn decide(self, plan: &Plan, facts: &Facts) -> Decided {
        match self {
            Self::Shipyard(command) => shipyard::decide(plan, facts, command),
        }
    }

    /// Whether this command, given to `plan`, is the one that made `action`.
    pub(crate) fn repeats(self, plan: &Plan, action: &Action) -> bool {
        match self {
            Self::Shipyard(command) => shipyard::is_retry(plan, command, action),
        }
    }
}

/// What an audit reports about `action` in this workflow only. `before` is the plan before it.
pub(crate) fn own_concerns(before: &Plan, action: &Action) -> Vec<Flag> {
    match before.position.flow {
        Flow::Checklist(_) => checklist::concerns(before, action),
        Flow::Plain | Flow::Blueprint | Flow::Kiln(_) | Flow::Shipyard => Vec::new(),
    }
}

/// The only workflow whose table may have a stage with this purpose. Nothing, if any table may.
pub(crate) fn sole_owner(purpose: Purpose) -> Option<&'static str> {
    if purpose == Purpose::Describe {
        Some(blueprint::NAME)
    } else if purpose.is_dual_plan() {
        Some(kiln::NAME)
    } else {
        None
    }
}

/// A form for a document of this name, in whichever workflow's stage it is written.
pub(crate) fn form_of(name: &DocName) -> Option<&'static str> {
    match name.as_str() {
        "phase3-synthesis.md" => Some(include_str!("flows/delegation/synthesis.md")),
        "design.md" => Some(include_str!("flows/design/design.md")),
        "requirements.md" => Some(include_str!("flows/design/requirements.md")),
        "infrastructure.md" => Some(include_str!("flows/design/infrastructure.md")),
        "issues.md" => Some(include_str!("flows/brainstorm/issues.md")),
        "research.md" => Some(include_str!("flows/brainstorm/research.md")),
        "transcript.md" => Some(include_str!("flows/brainstorm/transcript.md")),
        _ => None,
    }
}

/// What is asked of the author for a document of this name, when it is not its stage's first.
pub(crate) fn task_for(name: &DocName) -> Option<&'static str> {
    match name.as_str() {
        "infrastructure.md" => Some(
            "Go through the plan's requirements.md for what it needs besides code: services, \
             packages, settings, secrets and changes to the build. Look up which of these the \
             project has already. If it needs nothing new, say so. Install nothing, and name a \
             secret without giving its value.",
        ),
        "research.md" => Some(
            "Write up the research: what others have done, where they fall short, and your \
             sources. If there was none, say so, and invent nothing.",
        ),
        "transcript.md" => Some(
            "Write down the conversation: each question with the person's answer, the choices \
             that they made, and what they struck out. `planlog decisions` has their choices.",
        ),
        _ => None,
    }
}
