//! The switches in `config.json`, which choose the steps of a phase and how they are done.

use std::str::FromStr;

use planlog_format::Invalid;
use serde_json::Value;

use super::Role;
use crate::words::words;

words! {
    /// Whether the person is asked at each choice.
    #[derive(Default)]
    Interaction { #[default] Interactive = "interactive", Autonomous = "autonomous" }
}

words! {
    /// When the work is committed.
    #[derive(Default)]
    GitStrategy { #[default] PerTask = "per_task", PerPhase = "per_phase", Manual = "manual" }
}

words! {
    /// How much a plan's reviewer looks at.
    #[derive(Default)]
    ReviewDepth { #[default] Detailed = "detailed", Lightweight = "lightweight" }
}

words! {
    /// Whether the verifier validates infrastructure code.
    #[derive(Default)]
    IacValidation { #[default] Auto = "auto", Always = "true", Never = "false" }
}

words! {
    /// Whether a role takes part. A file may have it as a Boolean or as text.
    #[derive(Default)]
    Switch { #[default] On = "true", Off = "false" }
}

/// The roles that can be turned off, each with its key.
const OPTIONAL_ROLES: [(Role, &str); 3] = [
    (Role::Auditor, "security_audit"),
    (Role::Simplifier, "simplification_review"),
    (Role::Documenter, "documentation_generation"),
];

/// A project's switches. Each one that the file lacks has its default.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(super) interaction: Interaction,
    pub(super) git_strategy: GitStrategy,
    pub(super) review_depth: ReviewDepth,
    pub(super) iac_validation: IacValidation,
    pub(super) roles_turned_off: Vec<Role>,
}

impl Settings {
    /// Reads the switches. It fails on a value that its key cannot have, and names the key.
    pub fn read(config: &Value) -> Result<Self, Invalid> {
        let mut roles_turned_off = Vec::new();
        for (role, _) in OPTIONAL_ROLES {
            if !Self::is_on(config, role)? {
                roles_turned_off.push(role);
            }
        }
        Ok(Self {
            interaction: setting(config, "interaction_mode")?,
            git_strategy: setting(config, "git_strategy")?,
            review_depth: setting(config, "review_depth")?,
            iac_validation: setting(config, "iac_validation")?,
            roles_turned_off,
        })
    }

    /// Whether `config` lets `role` take part. No other switch is read.
    pub fn is_on(config: &Value, role: Role) -> Result<bool, Invalid> {
        match OPTIONAL_ROLES.iter().find(|(optional, _)| *optional == role) {
            Some((_, key)) => Ok(setting::<Switch>(config, key)? == Switch::On),
            None => Ok(true),
        }
    }

    /// Every switch with its default, as a new `config.json` has them.
    pub fn defaults() -> Value {
        let mut config = serde_json::json!({
            "interaction_mode": Interaction::default(),
            "git_strategy": GitStrategy::default(),
            "review_depth": ReviewDepth::default(),
            "iac_validation": IacValidation::default(),
        });
        for (_, key) in OPTIONAL_ROLES {
            config[key] = true.into();
        }
        config
    }
}

fn setting<T: FromStr<Err = Invalid> + Default>(config: &Value, key: &str) -> Result<T, Invalid> {
    let word = match &config[key] {
        Value::Null => return Ok(T::default()),
        Value::String(word) => word.clone(),
        other => other.to_string(),
    };
    word.parse().map_err(|Invalid(problem)| Invalid(format!("{key}: {problem}")))
}
