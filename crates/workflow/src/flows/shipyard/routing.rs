//! Which model each of Shipyard's roles gets, and for how many turns.

use crate::words::words;

words! {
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
    Model { Haiku = "haiku", Sonnet = "sonnet", Opus = "opus" }
}

words! {
    Tier { Light = "light", Standard = "standard", Heavy = "heavy" }
}

impl Role {
    /// Its key under `model_routing`, its default model and its limit of turns.
    pub fn defaults(self) -> (&'static str, Model, Option<u32>) {
        use Model::*;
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

    /// Whether its work is what a phase's plans describe. The others come before them, or apart.
    pub fn follows_plans(self) -> bool {
        !matches!(self, Self::Researcher | Self::Architect | Self::Debugger | Self::Mapper)
    }

    /// Whether several of it can work at once, as a team.
    pub fn is_parallel(self) -> bool {
        matches!(self, Self::Builder | Self::Reviewer | Self::Mapper)
    }
}

/// How much work an agent is about to get.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Scope {
    pub files: Option<usize>,
    pub plans: usize,
    pub sensitive: bool,
    pub cross_phase: bool,
}

impl Scope {
    pub fn tier(self) -> Tier {
        match self.files {
            _ if self.sensitive || self.cross_phase => Tier::Heavy,
            Some(21..) => Tier::Heavy,
            Some(..5) if self.plans <= 1 => Tier::Light,
            _ => Tier::Standard,
        }
    }
}

impl Model {
    pub fn for_tier(self, tier: Tier) -> Self {
        match (tier, self) {
            (Tier::Standard, _) => self,
            (Tier::Light, Self::Opus) | (Tier::Heavy, Self::Haiku) => Self::Sonnet,
            (Tier::Light, _) => Self::Haiku,
            (Tier::Heavy, _) => Self::Opus,
        }
    }
}
