//! How large and risky a change is, and the settings that follow from that.

use serde::{Deserialize, Serialize};

use crate::model::StageKey;
use crate::words::words;

words! {
    /// How many of the workflow's stages a plan goes through.
    TriagePath { Light = "light", Standard = "standard", Full = "full" }
}

words! {
    /// A reason to plan a change more carefully than its size suggests.
    Risk {
        DataMigration = "data-migration",
        Auth = "auth",
        Deletion = "deletion",
        ExternalApi = "external-api",
        Production = "production",
        Financial = "financial",
        UserFacing = "user-facing",
        Security = "security",
    }
}

words! {
    /// How the adversarial stages are run. Only imported plans have `family` or `critique`, which
    /// both run as a debate.
    #[derive(Default)]
    Mode {
        Vanilla = "vanilla",
        #[default]
        Debate = "debate",
        Team = "team",
        Family = "family",
        Critique = "critique",
    }
}

words! {
    /// What the author wants from execution, which steers the advice on working in parallel.
    #[derive(Default)]
    Preference { Speed = "speed", Simplicity = "simplicity", #[default] Auto = "auto" }
}

impl TriagePath {
    /// The path that suits a change with this many steps and these risks.
    pub fn recommended(steps: u32, risks: &[Risk]) -> Self {
        match (steps, risks.is_empty()) {
            (..=3, true) => Self::Light,
            (..=3, false) | (4..=7, true) => Self::Standard,
            _ => Self::Full,
        }
    }
}

/// The outcome of a triage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Triage {
    /// How many steps the change takes. Absent in an imported plan.
    pub steps: Option<u32>,
    /// The risks that the author named.
    pub risks: Vec<Risk>,
    /// The path that the steps and risks call for.
    pub recommended: TriagePath,
    /// The path that the plan takes.
    pub path: TriagePath,
    /// Why `path` is not the recommended path.
    pub reason: Option<String>,
    /// Stages to run although the path leaves them out.
    pub with: Vec<StageKey>,
}

impl Triage {
    /// Whether the author chose against the recommendation.
    pub fn is_override(&self) -> bool {
        self.path != self.recommended
    }
}
