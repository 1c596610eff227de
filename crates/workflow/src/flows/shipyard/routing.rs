//! Which model each of Shipyard's roles gets, and for how many turns.

use crate::words::words;

words! {
    /// An agent that Shipyard dispatches.
    Role {
        Builder = "builder",
        Reviewer = "reviewer",
        Verifier = "verifier",
        Auditor = "auditor",
        Simplifier = "simplifier",
        Documenter = "documenter",
        Researcher = "researcher",
        Architect = "architect",
        Debugger = "debugger",
        Mapper = "mapper",
    }
}

words! {
    /// A model, from the smallest to the largest.
    Model { Haiku = "haiku", Sonnet = "sonnet", Opus = "opus" }
}

words! {
    /// How demanding a piece of work is.
    Tier { Light = "light", Standard = "standard", Heavy = "heavy" }
}

impl Role {
    /// The role's key under `model_routing`, its default model, and its limit of turns if it has
    /// one.
    pub fn defaults(self) -> (&'static str, Model, Option<u32>) {
        use Model::{Haiku, Opus, Sonnet};
        match self {
            Self::Builder => ("building", Sonnet, Some(30)),
            Self::Reviewer => ("review", Sonnet, Some(15)),
            Self::Verifier => ("validation", Haiku, Some(15)),
            Self::Auditor => ("security_audit", Sonnet, Some(15)),
            Self::Simplifier => ("simplification", Sonnet, Some(10)),
            Self::Documenter => ("documentation", Sonnet, Some(20)),
            Self::Researcher => ("planning", Sonnet, Some(15)),
            Self::Architect => ("architecture", Opus, Some(15)),
            Self::Debugger => ("debugging", Sonnet, None),
            Self::Mapper => ("mapping", Sonnet, Some(20)),
        }
    }

    /// Whether the role works on what a phase's plans describe. The other roles work before those
    /// plans exist, or apart from them.
    pub fn follows_plans(self) -> bool {
        !matches!(self, Self::Researcher | Self::Architect | Self::Debugger | Self::Mapper)
    }

    /// Whether several agents in this role can work at once, as a team.
    pub fn is_parallel(self) -> bool {
        matches!(self, Self::Builder | Self::Reviewer | Self::Mapper)
    }
}

/// How much work an agent is about to get.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Scope {
    /// How many files the work touches, if that is known.
    pub files: Option<usize>,
    /// How many plans the work covers.
    pub plans: usize,
    /// The work involves security or personal data, and so is heavy whatever its size.
    pub sensitive: bool,
    /// The work spans several phases, and so is heavy whatever its size.
    pub cross_phase: bool,
}

impl Scope {
    /// How demanding this much work is.
    pub fn tier(self) -> Tier {
        if self.sensitive || self.cross_phase {
            return Tier::Heavy;
        }
        match self.files {
            Some(21..) => Tier::Heavy,
            Some(..5) if self.plans <= 1 => Tier::Light,
            _ => Tier::Standard,
        }
    }
}

impl Model {
    /// The next smaller model for light work, and the next larger for heavy work, if there is one.
    pub fn for_tier(self, tier: Tier) -> Self {
        match (tier, self) {
            (Tier::Standard, _) => self,
            (Tier::Light, Self::Opus) | (Tier::Heavy, Self::Haiku) => Self::Sonnet,
            (Tier::Light, _) => Self::Haiku,
            (Tier::Heavy, _) => Self::Opus,
        }
    }
}
